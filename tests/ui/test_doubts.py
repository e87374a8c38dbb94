"""Unsure checks and unfair tests in the review. The answers are samples."""

import pytest

from reviewtui.records import Mark, Overrule, Reveal
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, cards, needs_sandbox, run
from tests.ui.driving import build, reviewing, stored

TORN, SURE = "The answer is 4 or 5.", "The answer is 4."
FOUR = {"mechanical": {"number": "4", "name": "is four"}}


def settled(root):
    return sorted((each.ref.model, each.passed) for each in stored(root, Overrule))


def passes(root):
    return [(each["passed"], each["pending"]) for each in cards(root)["general"]["models"]]


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_one_key_settles_it_whichever_answer_has_the_focus(tmp_path, size):
    build(tmp_path, by_eye=(), texts={"m1": TORN, "m2": SURE}, checks=FOUR)
    run(tmp_path, "check")
    assert passes(tmp_path) == [(0, 1), (1, 0)]
    async with reviewing(tmp_path, size=size) as screen:
        for words in ("does it pass 'is four'?", "✓ '4'", "✗ '5'", "blind"):
            assert words in screen.text
        await screen.focus("m2")
        assert "settled, was ?" in await screen.press("n")
        assert settled(tmp_path) == [("m1", False)]
        await screen.press("u")
        assert settled(tmp_path) == []
        await screen.press("y")
    assert (settled(tmp_path), passes(tmp_path)) == ([("m1", True)], [(1, 0), (1, 0)])


async def test_a_doubt_comes_before_the_criteria_and_takes_the_same_keys(tmp_path):
    build(tmp_path, by_eye=("brief",), texts={"m1": TORN, "m2": "The answer is 3 or 4."}, checks=FOUR)
    run(tmp_path, "check")
    async with reviewing(tmp_path) as screen:
        first, second = screen.sides
        await screen.press("1", "3")
        assert settled(tmp_path) == sorted([(first, True), (second, False)])
        assert [each.met for each in stored(tmp_path, Mark)] == [True, True]
        await screen.press("up", "up", "backspace")
    assert (settled(tmp_path), len(stored(tmp_path, Mark))) == ([], 2)


@needs_sandbox
async def test_each_reading_can_be_told_by_its_block(tmp_path):
    texts = {"m1": "```sh\ntrue\n```\nOr:\n```sh\nfalse\n```", "m2": "```sh\ntrue\n```"}
    build(tmp_path, texts=texts, checks={"mechanical": "sh answer.sh"})
    run(tmp_path, "check")
    async with reviewing(tmp_path) as screen:
        for words in ("checked, line 1", "checked, line 5", "✓ the code at line 1", "✗ the code at line 5"):
            assert words in screen.text


async def test_every_models_doubts_take_one_key_each_and_stay_blind(tmp_path):
    for case_id, texts in (("c1", (SURE, SURE, TORN)), ("c2", (TORN, TORN, "The answer is 3 or 4."))):
        add_case(tmp_path, case_id, checks=FOUR)
        add_answers(tmp_path, {case_id: dict(zip(("m1", "m2", "m3"), texts, strict=True))})
    run(tmp_path, "check")
    async with reviewing(tmp_path, ("m1", "m2", "m3"), unsure=True) as screen:
        assert "1/4" in screen.text and "blind" in screen.text and "right" not in screen.text
        first = screen.case, screen.sides
        await screen.press("n", "u")
        assert (screen.case, screen.sides) == first and not stored(tmp_path, Overrule, screen.case)
        # The two equal texts are settled together.
        await screen.press("y", "y", "y")
        assert screen.app.session.queue.is_complete() and "Scorecards" in screen.text
    assert [len(stored(tmp_path, Overrule, case)) for case in ("c1", "c2")] == [1, 3]
    assert not stored(tmp_path, Reveal, "c1") + stored(tmp_path, Reveal, "c2")


@needs_sandbox
async def test_a_test_that_every_model_fails_is_waived_with_one_key(tmp_path):
    tests = "from answer import f\n" + "".join(f"def test_{n}(): assert f({n}) == {n}\n" for n in (1, 2, 3))
    right, near, far = (f"```python\ndef f(n): return {body}\n```" for body in ("n", "min(n, 2)", "1"))
    checks = {"mechanical": "pytest -q", "files": {"test_f.py": tests}}
    build(tmp_path, by_eye=(), texts={"m1": near, "m2": far}, checks=checks, reference=right)
    run(tmp_path, "check")
    async with reviewing(tmp_path, size=(80, 24)) as screen:
        for words in ("2 of 3 tests", "1 of 3 tests", "possibly unfair: every model fails test_3"):
            assert words in screen.text
        assert "✗ test_f.py::test_3" in await screen.press("x")
        shown = await screen.press("V")
        assert "1 of 2 tests" in shown and "possibly unfair" not in shown
        assert Workspace(tmp_path).cases["c1"].waive == ("test_f.py::test_3",)
        assert passes(tmp_path) == [(1, 0), (0, 0)]
        assert "possibly unfair" in await screen.press("u")
    assert (Workspace(tmp_path).cases["c1"].waive, passes(tmp_path)) == ((), [(0, 0), (0, 0)])
