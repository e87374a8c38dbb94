import json

from reviewtui.records import Mark, Overrule
from tests.support import run
from tests.ui.driving import build, reviewing, stored

FIRST, WORDS = {"contains": "first", "name": "says first"}, {"contains": "words", "name": "says words"}


def checked(root, *checks, **case):
    build(root, by_eye=(), checks={"mechanical": list(checks)}, **case)
    run(root, "check")


def said(root):
    return sorted((each.ref.model, each.passed, each.reason) for each in stored(root, Overrule))


def store_format(root):
    return json.loads((root / "store/format.json").read_text())["format"]


async def test_an_overrule_is_made_shown_undone_and_withdrawn(tmp_path):
    checked(tmp_path, FIRST)
    async with reviewing(tmp_path, size=(160, 30)) as screen:
        await screen.focus("m2")
        assert "passes 'says first' because" in await screen.press("x", "X")
        shown = await screen.press(*"fair", "enter")
        for words in ("passed by overrule (machine: failed)", "r1 passes it: fair", "overruled, was ✗"):
            assert words in shown
        assert (said(tmp_path), store_format(tmp_path)) == ([("m2", True, "fair")], 2)
        assert "overrule" not in await screen.press("u")
        assert said(tmp_path) == []
        assert "r1 passes it: fair" in await screen.press("ctrl+r")
        assert "Withdrew" in await screen.press("X")
        assert said(tmp_path) == []
        await screen.press("u")
    assert said(tmp_path) == [("m2", True, "fair")]


async def test_an_empty_reason_is_refused_and_the_next_keys_stay_in_the_entry(tmp_path):
    build(tmp_path, checks={"mechanical": FIRST})
    run(tmp_path, "check")
    async with reviewing(tmp_path) as screen:
        assert "needs a reason" in await screen.press("X", "space", "enter")
        await screen.press("y", "1", "escape")
    assert (said(tmp_path), stored(tmp_path, Mark), store_format(tmp_path)) == ([], [], 1)


async def test_ctrl_c_quits_from_a_reason_that_was_not_begun(tmp_path):
    checked(tmp_path, FIRST)
    async with reviewing(tmp_path) as screen:
        await screen.press("X", "ctrl+c")
        assert screen.app.return_code == 0
    assert said(tmp_path) == []


async def test_among_several_checks_the_choice_starts_on_the_failed_one(tmp_path):
    checked(tmp_path, WORDS, FIRST)
    async with reviewing(tmp_path) as screen:
        await screen.focus("m2")
        assert "✗ says first (failed)  → pass it" in await screen.press("X")
        await screen.press("enter", *"ok", "enter")
        assert said(tmp_path) == [("m2", True, "ok")]
        assert "withdraw your overrule" in await screen.press("X")
        await screen.press("X")
    assert said(tmp_path) == []


async def test_a_check_that_did_not_run_offers_both_verdicts(tmp_path):
    build(tmp_path, by_eye=(), checks={"mechanical": FIRST})
    async with reviewing(tmp_path) as screen:
        await screen.focus("m1")
        assert "overruled, was ○" in await screen.press("X", "down", "enter", *"no", "enter")
    assert said(tmp_path) == [("m1", False, "no")]


async def test_equal_texts_take_the_overrule_and_its_withdrawal(tmp_path):
    checked(tmp_path, FIRST, texts={"m1": "same", "m2": "other", "m3": "same"})
    async with reviewing(tmp_path) as screen:
        await screen.focus("m1")
        await screen.press("X", *"ok", "enter")
        assert said(tmp_path) == [("m1", True, "ok"), ("m3", True, "ok")]
        await screen.press("X")
    assert said(tmp_path) == []


async def test_a_case_without_checks_says_so(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        assert "no check to overrule" in await screen.press("X")
