"""Suspects in the review."""

from reviewtui.records import Confabulation, Lookup, Suspect
from reviewtui.store.workspace import Workspace
from tests.patch_sample import SLY, build_patches
from tests.support import write
from tests.ui.driving import build, reviewing, stored

LONG = "Start.\n\n" + "Filler.\n\n" * 60 + "```python\nx = 1\nos.walk_up(x)\n```\n\nThen `os.climb` it.\n"
TEXTS = {"m1": LONG, "m2": "First.\n\nRun `ls --newest`.\n"}


def suspect(root, model, *names):
    workspace = Workspace(root)
    (evidence,) = workspace.all_evidence()
    answer = evidence.answers[model, 1]
    lines = list(enumerate(answer.text.split("\n")))
    found = [Suspect(name, f"nothing has {name}", at) for name in names for at, line in lines if name in line]
    workspace.record(evidence, [Lookup(ref=answer.ref, suspects=tuple(found))])


def build_suspects(root):
    build(root, texts=TEXTS)
    suspect(root, "m1", "os.walk_up", "os.climb")
    suspect(root, "m2", "--newest")


def marked(ui):
    return [row for row in ui.rows if "┃?" in row or "│?" in row]


async def test_they_are_counted_marked_and_visited_in_both_panes(tmp_path):
    build_suspects(tmp_path)
    async with reviewing(tmp_path) as ui:
        assert "? 2 suspects" in ui.half(ui.sides.index("m1"))
        assert "? 1 suspect " in ui.half(ui.sides.index("m2"))
        assert ["--newest" in row for row in marked(ui)] == [True]
        await ui.focus("m1")
        for name, model in (
            ("os.walk_up", "m1"),
            ("os.climb", "m1"),
            ("--newest", "m2"),
            ("os.walk_up", "m1"),
        ):
            assert f"nothing has {name}" in await ui.press("S")
            assert ui.sides[ui.app.session.cursor.side] == model
            assert any(name in row for row in marked(ui))
            assert "m1" not in ui.text and "m2" not in ui.text
        await ui.press("r", "S")
        assert any("`os.climb`" in row for row in marked(ui))
    assert stored(tmp_path, Confabulation) == []


async def test_f_starts_on_the_suspect_and_keeps_the_quote_before(tmp_path):
    build_suspects(tmp_path)
    async with reviewing(tmp_path) as ui:
        await ui.focus("m1")
        await ui.press("x", "S", "f", "enter")
        assert [mark.quote for mark in stored(tmp_path, Confabulation)] == ["os.walk_up(x)"]
        await ui.press("S", "f", "enter")
        await ui.press("g", "f", "enter")
    quotes = {mark.quote for mark in stored(tmp_path, Confabulation)}
    assert quotes == {"os.walk_up(x)", "Then `os.climb` it.", "Start."}


async def test_a_patch_shows_them_and_quotes_the_answers_own_line(tmp_path):
    sly = SLY.replace("config.option.maxfail = 1", "os.walk_up()")
    build_patches(tmp_path, texts=(sly, "No edits."))
    suspect(tmp_path, "m1", "os.walk_up")
    async with reviewing(tmp_path, size=(160, 40)) as ui:
        assert "patch · P text" in await ui.press("S")
        assert ["os.walk_up" in row for row in marked(ui)] == [True]
        await ui.press("f", "enter")
    assert [mark.quote for mark in stored(tmp_path, Confabulation, "large-coupon")] == ["+    os.walk_up()"]


async def test_those_found_meanwhile_appear(tmp_path):
    build(tmp_path, texts=TEXTS)
    async with reviewing(tmp_path) as ui:
        assert "No suspects here" in await ui.press("S")
        suspect(tmp_path, "m2", "--newest")
        assert "nothing has --newest" in await ui.press("S")


async def test_the_setting_hides_them_and_a_users_binding_wins(tmp_path):
    build_suspects(tmp_path)
    write(tmp_path / "reviewtui.yaml", "suspects: false\n")
    async with reviewing(tmp_path) as ui:
        assert "suspect" not in ui.text and not marked(ui)
        assert "turned off" in await ui.press("S")
    write(tmp_path / "reviewtui.yaml", "keys: {zoom: S}\n")
    async with reviewing(tmp_path) as ui:
        assert "zoomed" in await ui.press("S")
