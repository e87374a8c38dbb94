import pytest

from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.pairs import pair_progress
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import NothingToReview
from tests.models.judging import MODELS, always_first, build, invention, judge, load, mark, preference, truth
from tests.support import add_answers, run
from tests.ui.driving import reviewing
from tests.ui.review.sessions import cards_of, finish, sit


async def test_a_judges_opinion_waits_until_the_case_is_finished_and_names_nobody(tmp_path):
    build(tmp_path)
    add_answers(tmp_path, {"c0": {MODELS[1]: "Trust zenith-2 on this."}})
    judge(tmp_path, always_first, name=MODELS[0])
    load(tmp_path, [invention("c0", MODELS[1], "Trust zenith-2", judge=MODELS[0])])
    async with reviewing(tmp_path, MODELS, size=(140, 40), doubts=True) as screen:
        assert "judge" not in screen.text + await screen.press("3")
        text = await screen.press("3")
        assert "judge 1 (model-labelled)" in text
        assert "flips: whichever is shown first" in text
        assert "“Trust ▒▒▒▒▒”" in text
        assert not any(name in text for name in ("acme", "zenith"))
        assert "judge acme-7b" in await screen.press("R")
        assert "judge" not in await screen.press("backspace")


async def test_the_audit_screen_spoils_nothing_and_opens_receipts(tmp_path):
    build(tmp_path, 2)
    judge(tmp_path, always_first)
    async with reviewing(tmp_path, MODELS, size=(120, 60)) as screen:
        text = await screen.press("a")
        assert "No judge has labelled a case that you have finished" in text
        assert "acme" not in text
        await screen.press("escape", "1", "1")
        done = screen.case
        other = {"c0": "c1", "c1": "c0"}[done]
        text = await screen.press("a")
        assert f"{done} " in text
        assert f"{other} " not in text
        text = await screen.press("enter")
        for words in (f"Receipts · {done}", "I compared them.", '"winner": "first"', "A GOOD one."):
            assert words in text
        assert "always picks the answer shown first" in await screen.press("escape", "R")
        await screen.click(screen.find(f"{other} "))
        assert f"Receipts · {other}" in screen.text
        await screen.press("escape", "escape", "enter", "1", "1")
        assert not screen.app.session.pairing.preference.blind


def test_doubts_queue_each_kind_and_prove_nothing(tmp_path):
    build(tmp_path, 8)
    a, b = MODELS
    with pytest.raises(NothingToReview):
        sit(tmp_path, MODELS, doubts=True)
    doubts = [
        (preference("c0", "first", judge="j1"), preference("c0", "first", (b, a), judge="j1")),
        (mark("c1", a, True, judge="j1"), mark("c1", a, False, reviewer="r2")),
        (preference("c2", "first", judge="j1"), preference("c2", "second", judge="j2")),
        (invention("c3", a, "poor one", judge="j1"),),
        (mark("c4", b, True, judge="j1"), invention("c4", b, "poor one", reviewer="r2")),
        (mark("c5", a, True, judge="j1", criterion="passes overall"), mark("c5", a, False, reviewer="r2")),
    ]
    agreed = [*truth(6, judge="j1"), *truth(6, judge="j2"), *truth(6, reviewer="r2")[:2]]
    load(tmp_path, [*agreed, *(label for labels in doubts for label in labels)])
    session = sit(tmp_path, MODELS, doubts=True)
    assert sorted(entry.case for entry in session.queue) == [f"c{number}" for number in range(6)]
    for position in range(6):
        session.go_to(position)
        finish(session, a)
    [pair] = cards_of(tmp_path)["general"].pairs
    assert (pair.a_wins, pair.not_blind, pair.preference) == (6, 6, None)


async def test_doubts_on_pass_or_fail_come_first_and_flips_last(tmp_path):
    build(tmp_path, 7, by_eye=["right", "brief"])
    a, b = MODELS

    def flip(case):
        return [preference(case, "first", order, judge="j1") for order in ((a, b), (b, a))]

    def both(case, criterion, by_judge, by_person):
        marks = ((by_judge, {"judge": "j1"}), (by_person, {"reviewer": "r2"}))
        return [mark(case, a, met, criterion=criterion, **who) for met, who in marks]

    labels = [
        *(*flip("c0"), preference("c0", "first", reviewer="r2")),
        *(preference("c1", "first", judge="j1"), preference("c1", "second", reviewer="r2")),
        *(*both("c2", "right", False, False), *both("c2", "brief", True, False)),
        invention("c3", a, "poor one", judge="j1"),
        *(*flip("c4"), *both("c4", "right", True, False)),
        *(mark("c5", a, True, judge="j1"), invention("c5", a, "poor one", reviewer="r2")),
    ]
    load(tmp_path, labels)
    async with reviewing(tmp_path, MODELS, doubts=True) as screen:
        order = []
        for _ in range(6):
            order.append(screen.case)
            await screen.press("]")
    assert (sorted(order[:2]), order[2:]) == (["c4", "c5"], ["c3", "c2", "c1", "c0"])
    assert sorted(each.case for each in sit(tmp_path, MODELS, doubts=True, limit=2).queue) == ["c4", "c5"]


def test_the_picker_offers_a_disagreement_on_pass_or_fail_before_many_flips(tmp_path):
    build(tmp_path, 3)
    add_answers(tmp_path, {"c0": {"m3": "A third."}})
    flips = [
        preference(f"c{n}", "first", order, judge="j1") for n in range(3) for order in (MODELS, MODELS[::-1])
    ]
    load(tmp_path, [*flips, mark("c0", "m3", True, judge="j1"), mark("c0", "m3", False, reviewer="r2")])
    pairs = pair_progress(Workspace(tmp_path), Selection(doubts=True))
    assert [("m3" in each.models, each.doubted) for each in pairs] == [(True, 1), (True, 1), (False, 3)]


def test_with_no_doubts_the_command_says_so(tmp_path):
    build(tmp_path)
    assert "No judge has doubts" in run(tmp_path, "review", "--doubts").stderr
