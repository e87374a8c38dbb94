"""Reviewing a repository case, on a real repository."""

import shutil

from reviewtui.models.briefing import HOW_TO_REPLY
from reviewtui.records import Confabulation
from reviewtui.sandbox.git import Git
from tests.patch_sample import GOOD, NEW, OLD, SLY, build_patches, replacing
from tests.support import write
from tests.ui.driving import build, reviewing, stored

WIDE = (160, 40)


async def test_each_pane_shows_its_change_whatever_the_form(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=WIDE) as ui:
        good, sly = (ui.half(ui.sides.index(model)) for model in ("m1", "m2"))
        assert "19    −         due -= coupon.amount" in good
        assert "   19 +         due = max(0, due - coupon.amount)" in good
        assert "⋯ def total(items, coupon=None):" in good
        assert "2 files +3 −1" in sly and "new +2" in sly
        assert "SEARCH" not in ui.text and "@@" not in ui.text
        assert "m1" not in ui.text and "m2" not in ui.text
        assert "Never charge less" in ui.text and "import Decimal" not in ui.text
        assert "import Decimal" in await ui.press("p")


async def test_the_choice_of_text_holds_for_the_next_case(tmp_path):
    build_patches(tmp_path, cases=("c1", "c2"))
    async with reviewing(tmp_path) as ui:
        assert "patch · P text" in ui.text
        assert "SEARCH" in await ui.press("P")
        assert "SEARCH" in await ui.press("]", "x", "escape")
        assert "SEARCH" not in await ui.press("P", "]")


async def test_a_diagnosis_opens_on_the_text(tmp_path):
    build_patches(tmp_path, by_eye=["Names the real cause"])
    async with reviewing(tmp_path) as ui:
        assert "A large coupon takes" in ui.text


async def test_quoting_from_the_patch_gives_the_answers_own_line(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path) as ui:
        for model in ("m1", "m2"):
            await ui.focus(model)
            await ui.press("f", "enter", "escape")
    quotes = {mark.ref.model: mark.quote for mark in stored(tmp_path, Confabulation, "large-coupon")}
    assert quotes == {"m1": NEW.rstrip(), "m2": "+    tax = max(due, 0) * VAT"}


async def test_an_edit_that_does_not_apply_shows_why_above_its_text(tmp_path):
    build_patches(tmp_path, (GOOD, "Try this.\n\n" + replacing("shop/prices.py", "no_such_line()\n", NEW)))
    async with reviewing(tmp_path, size=WIDE) as ui:
        failed = ui.half(ui.sides.index("m2"))
        assert failed.index("⚠ does not apply") < failed.index("no_such_line()") < failed.index("Try this.")
        assert "SEARCH" not in ui.half(ui.sides.index("m1"))
        assert "one has no result" in await ui.press("d")
        await ui.focus("m2")
        await ui.press("d", "f", "enter")
    assert [mark.quote for mark in stored(tmp_path, Confabulation, "large-coupon")] == ["Try this."]


async def test_the_results_are_compared_file_by_file(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=WIDE) as ui:
        await ui.press("d")
        good, sly = (ui.half(ui.sides.index(model)) for model in ("m1", "m2"))
        assert "absent" in good and "maxfail" in sly and "maxfail" not in good
        assert any(OLD.strip() in row and NEW.strip() in row for row in ui.rows)


async def test_the_real_commit_shows_without_its_tests(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=WIDE) as ui:
        text = await ui.press("e")
        assert "The real commit" in text and "+         due -= min(coupon.amount, due)" in text
        assert "renamed" in text and "from NOTES" in text and "HIDDEN" not in text


async def test_the_checks_open_at_the_failure(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=(80, 24)) as ui:
        await ui.focus("m2")
        assert "60 of 61 tests" in ui.half(ui.sides.index("m2"))
        half = await ui.press("z", "x")
        assert half.index("✗ tests/test_prices.py::test_large_coupon") < half.index(
            "assert Decimal('-3.00') == 0"
        )


async def test_an_edit_to_the_runners_settings_is_flagged_in_every_view(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=(80, 24)) as ui:
        await ui.focus("m2")
        assert "⚠" in (await ui.press("}")).partition("conftest.py")[2]
        for key in "PrxdtR":
            await ui.press(key)
            assert "⚠ test setup" in ui.half(ui.sides.index("m2"))
            assert "⚠" not in ui.half(ui.sides.index("m1"))


async def test_a_missing_clone_says_what_to_set(tmp_path):
    build_patches(tmp_path, reference="What was really done.")
    shutil.rmtree(tmp_path / "shop")
    async with reviewing(tmp_path, size=WIDE) as ui:
        assert "REVIEWTUI_REPOS" in ui.text and "A large coupon takes" in ui.text
        assert "What was really done." in await ui.press("e")
        assert "no patch to show" in await ui.press("d", "x", "P")


async def test_a_new_files_name_does_not_tell_its_author(tmp_path):
    named = "```diff\n--- /dev/null\n+++ b/CLAUDE.md\n@@ -0,0 +1 @@\n+By Claude\n```\n"
    build_patches(tmp_path, (named, SLY), models=("claude", "m2"))
    async with reviewing(tmp_path, ("claude", "m2")) as ui:
        assert "▒▒▒▒▒.md" in ui.text and "By ▒▒▒▒▒" in ui.text
        assert "CLAUDE" not in await ui.press("d")


async def test_drawing_and_scoring_run_no_git(tmp_path, monkeypatch):
    build_patches(tmp_path)
    async with reviewing(tmp_path) as ui:
        await ui.press("e", "e")
        monkeypatch.delattr(Git, "run")
        assert "The real commit" in await ui.press(*"jkdjxPP1e")


async def test_a_new_action_gives_its_key_up_and_stays_in_the_palette(tmp_path):
    build_patches(tmp_path)
    write(tmp_path / "reviewtui.yaml", "keys: {zoom: P}")
    async with reviewing(tmp_path) as ui:
        assert "zoomed" in await ui.press("P")
        assert "ctrl+p text" in ui.text
        assert "SEARCH" in await ui.press("P", "ctrl+p", *"patch", "enter")


async def test_another_case_has_no_patch(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as ui:
        assert "not on a repository" in await ui.press("P")


async def test_the_preview_leaves_out_how_to_reply(tmp_path):
    build_patches(tmp_path, prompt=f"Never charge less.\n\n{HOW_TO_REPLY}")
    async with reviewing(tmp_path, size=WIDE) as ui:
        assert "Never charge less" in ui.text and "Reply with" not in ui.text
        assert "Reply with" in await ui.press("p")


async def test_code_comes_before_documents(tmp_path):
    notes = "```diff\n--- /dev/null\n+++ b/CHANGES.md\n@@ -0,0 +1 @@\n+Mended.\n```\n\n"
    build_patches(tmp_path, (notes + GOOD, notes + SLY))
    async with reviewing(tmp_path, size=WIDE) as ui:
        assert ui.text.index("prices.py ") < ui.text.index("conftest.py") < ui.text.rindex("CHANGES.md")


async def test_the_real_commit_fills_a_small_screen(tmp_path):
    build_patches(tmp_path)
    async with reviewing(tmp_path, size=(80, 24)) as ui:
        assert "min(coupon.amount, due)" in await ui.press("e")
        assert "┏━  A " in await ui.press("escape") and "min(coupon.amount, due)" in ui.text
