"""--guided, --prefer, --limit and --case, through the real app and the real command."""

import pytest

from reviewtui.records import Mark, Preference
from tests.scoring.test_pick import opening
from tests.support import run
from tests.ui.driving import build, reviewing, stored
from tests.ui.review.sessions import cards_of, finish, sit

CASES = ("c1", "c2", "c3")
THREE = {"m1": "first words", "m2": "second words", "m3": "third words"}


async def test_the_picker_offers_a_guided_review_that_names_nobody(tmp_path):
    build(tmp_path, CASES, THREE)
    async with reviewing(tmp_path, models=()) as screen:
        assert "guided review" in screen.text
        assert "at most 9 to read" in await screen.press("a")
        assert "Still open: right. A guided review skips no case." in await screen.press("enter")
        assert "not settled yet" in await screen.press("s")
        await screen.press("escape")
        while "Scorecards" not in screen.text:
            assert " blind" in screen.rows[0]
            assert "not blind" not in screen.text
            assert not any(name in screen.text for name in THREE)
            await screen.press(
                *("3" if "m2" in screen.sides else "4") * 2, "3" * len(screen.sides[1:]) or "j", "enter"
            )
    assert not cards_of(tmp_path)["general"].models[1].pending


async def test_prefer_takes_one_key_a_case(tmp_path):
    build(tmp_path, CASES)
    async with reviewing(tmp_path, prefer=True) as screen:
        assert "rather have" in screen.text
        assert "brief" not in screen.text
        for _ in CASES:
            await screen.press("up", "12"[screen.sides.index("m2")])
        assert "Scorecards" in await screen.press("1")
    assert [(len(stored(tmp_path, Preference, case)), stored(tmp_path, Mark, case)) for case in CASES] == [
        (1, [])
    ] * 3
    card = cards_of(tmp_path)["general"]
    assert (card.pick, card.preferred.model, card.preferred.won) == (None, "m2", 3)
    assert "preferred m2 most" in opening(card)
    assert "only a preference" in opening(card)


async def test_in_prefer_no_key_lands_on_another_case(tmp_path):
    build(tmp_path, CASES)
    async with reviewing(tmp_path, prefer=True) as screen:
        first, second, third = (entry.case for entry in screen.app.session.queue)
        await screen.press("1", "enter", "2", "u")
        assert screen.case == second
        await screen.press("3")
        assert screen.case == third
        y = screen.find("which would you")[1]
        x = screen.rows[y].index("·")
        for _ in range(2):
            await screen.click((x, y))
        assert screen.case == third
    winners = [stored(tmp_path, Preference, case)[0].winner for case in (first, second, third)]
    assert winners == ["first", "tie", "first"]


def test_a_limit_takes_the_next_unfinished_cases(tmp_path):
    build(tmp_path, CASES)
    order = [entry.case for entry in sit(tmp_path).queue]
    session = finish(sit(tmp_path, limit=1), "m1")
    assert (session.onward(), session.queue.is_complete()) == (None, False)
    assert [entry.case for entry in sit(tmp_path, limit=5).queue] == order[1:]


async def test_one_chosen_case_is_no_fair_sample(tmp_path):
    build(tmp_path, CASES)
    async with reviewing(tmp_path, case="c2") as screen:
        assert "Scorecards" in await screen.press("3", "3", "1", "enter")
    assert [each.shuffled for each in stored(tmp_path, Preference, "c2")] == [False]


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        ("m1 m2 m3", 2, "--guided takes any number"),
        ("--guided m1 m1", 2, "once"),
        ("--guided --prefer", 2, "does not go with --prefer"),
        ("m1 m2 --limit 0", 2, "--limit"),
        ("m1 --prefer", 2, "needs two models"),
        ("m1 m2 --case c4", 2, "There is no case 'c4'"),
    ],
)
def test_what_makes_no_sense_is_refused(tmp_path, arguments, code, words):
    build(tmp_path, CASES, THREE)
    assert words in run(tmp_path, "review", *arguments.split(), expect=code).stderr
