import re

import pytest
from textual import events

from reviewtui.cases.keys import ACTIONS, DEFAULT_KEYS
from reviewtui.records import Confabulation, Hedge, Mark, Preference
from reviewtui.ui.screens.review import Review
from reviewtui.ui.widgets.answers import Answers
from tests.support import write
from tests.ui.driving import build, mouse, reviewing, stored
from tests.ui.review.sessions import finish, sit

THREE = {"m1": "a", "m2": "b", "m3": "c"}


@pytest.mark.parametrize(
    ("keys", "models"),
    [(["enter"], ["m1", "m2"]), (["j", "down", "enter"], ["m2", "m3"]), (["G", "escape", "enter"], ["m3"])],
)
async def test_the_picker_starts_a_review(tmp_path, keys, models):
    build(tmp_path, texts=THREE)
    async with reviewing(tmp_path, models=()) as screen:
        assert "which two models" in screen.text
        assert "blind" in await screen.press(*keys)
        assert sorted(screen.sides) == models


async def test_the_picker_tells_two_versions_of_a_long_name_apart(tmp_path):
    dates = ("20250514", "20250929", "20251001")
    build(tmp_path, texts={f"a-makers-large-model-4-5-{date}": date for date in dates})
    async with reviewing(tmp_path, models=(), size=(80, 24)) as screen:
        table = "\n".join(screen.rows[3:])
        assert [table.count(f"4-5-{date}") for date in dates] == [3, 3, 3]
        assert table.count("a-maker") == 9 and "doubted" in table


async def test_the_picker_names_the_chosen_pair_in_full_if_a_name_is_cut(tmp_path):
    a, b, c = (f"a-makers-model-{size}B-instruct-turbo-latest" for size in (1, 2, 3))
    build(tmp_path, texts={a: "a", b: "b", c: "c"})
    async with reviewing(tmp_path, models=(), size=(80, 24)) as screen:
        assert a in screen.text and b in screen.text and c not in screen.text
        assert c in await screen.press("G") and a not in screen.text


async def test_the_picker_counts_what_is_left_and_disputed(tmp_path):
    build(tmp_path, ("c1", "c2"), THREE)
    finish(sit(tmp_path, case="c1"), "m1")
    finish(sit(tmp_path, case="c1", reviewer="r2"), "m2")
    async with reviewing(tmp_path, models=()) as screen:
        assert screen.row("m1     m2").startswith("m1 m2 1 of 2 1 ·")
        assert screen.row("m1     m3").startswith("m1 m3 2 of 2 1 ·")
        await screen.click(screen.find("m2     m3"))
        assert sorted(screen.sides) == ["m2", "m3"]


async def test_the_only_pair_with_anything_left_opens_at_once(tmp_path):
    build(tmp_path, ["c1"], {"m1": "a"})
    build(tmp_path, ["c2"], {"m2": "b", "m3": "c"})
    async with reviewing(tmp_path, models=()) as screen:
        assert (screen.case, "blind" in screen.rows[0]) == ("c2", True)


async def test_a_dispute_is_not_shown_as_finished(tmp_path):
    build(tmp_path)
    finish(sit(tmp_path, reviewer="r2"), "m2")
    async with reviewing(tmp_path) as screen:
        assert "! disputed" in await screen.press(*"333")
        assert "finished" not in screen.text and "▰" not in screen.rows[0]
        await screen.press("o")
        assert screen.row("c1").startswith("!")


async def test_the_case_list_filters_and_opens(tmp_path):
    build(tmp_path, ["c1", "c2"], category="alpha")
    build(tmp_path, ["c3"], category="beta")
    async with reviewing(tmp_path) as screen:

        async def listed(*keys):
            await screen.press(*keys)
            return [case for case in ("c1", "c2", "c3") if case in screen.text]

        for case, keys in (("c1", "333"), ("c3", "1")):
            await screen.press("o")
            await screen.click(screen.find(case))
            await screen.press(*keys)
        assert await listed("o", "c") == ["c1", "c2"]
        assert await listed("s") == ["c2"]
        assert await listed("s") == ["c1"]
        assert await listed("s", "enter") == []
        assert await listed(*"ssccd") == ["c3"]
        assert await listed("d", "c", "s", "enter") == ["c2"]
        assert screen.case == "c2"


async def test_the_scorecards_count_only_finished_cases_until_asked(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path, reviewer="r2") as screen:
        await screen.press(*"333", "enter", *"333")
    async with reviewing(tmp_path, size=(120, 70)) as screen:
        done = screen.case
        [other] = {"c1", "c2"} - {done}
        assert "Only the cases you have scored" in await screen.press(*"333s")
        assert done in screen.text
        assert other not in screen.text
        assert other in await screen.press("R")
        await screen.press("escape", "enter", *"331")
    assert [each.blind for each in stored(tmp_path, Preference, other) if each.by == "r1"] == [False]


async def test_each_category_has_its_own_card(tmp_path):
    build(tmp_path, ["c1"], category="alpha")
    build(tmp_path, ["c2", "c3"], category="beta")
    async with reviewing(tmp_path, size=(120, 70), category="alpha") as screen:
        assert (await screen.press("s")).count("under review") == 2
        assert re.search(r"beta +No pick yet +2 pending +2 pending", await screen.press("R"))
        assert "1 case." in await screen.press("enter")
        assert "2 cases " in await screen.press("l")
        await screen.click(screen.find("alpha"))
        assert "1 case." in screen.text


async def test_a_quote_opens_its_answer_and_withdrawing_it_reopens_the_case(tmp_path):
    build(tmp_path, ("c1", "c2"), {"m1": "Invented.\n\nThe rest.", "m2": "True."})
    async with reviewing(tmp_path, size=(120, 50)) as screen:
        marked = screen.case
        await screen.focus("m1")
        await screen.press("f", "enter", "tab", *"yy3", "enter", *"333")
        assert "▎ Invented." in await screen.press("enter")
        assert "The rest." in await screen.press("down", "enter")
        await screen.press("f")
        assert stored(tmp_path, Confabulation, marked) == []
        await screen.press("u")
        assert len(stored(tmp_path, Confabulation, marked)) == 1
        assert "Invented." not in await screen.press("f", "escape")
        await screen.press("escape", "enter")
        assert screen.case == marked


async def test_the_palette_runs_an_action_by_name(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("ctrl+p", *"qqq1", "enter")
        assert "≈ hedged" in await screen.press("ctrl+u", *"warned", "enter")
    assert len(stored(tmp_path, Hedge)) == 1


async def test_help_lists_every_action_and_the_review_has_each(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path, size=(120, 80)) as screen:
        shown = await screen.press("?")
        assert [action for group in ACTIONS.values() for action in group if action.does not in shown] == []
        assert "blind" in await screen.press("?")
    assert [
        action
        for action in DEFAULT_KEYS
        if not hasattr(Review, f"action_{action}") and not hasattr(Answers, f"action_{action}")
    ] == []


async def test_the_palette_offers_what_the_screen_below_can_do(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("s", "ctrl+p", "down")
        assert "Audit" in screen.text and "Only A" not in screen.text
        assert "how far judges" in await screen.press(*"audit", "enter")


async def test_a_damaged_store_is_said_in_the_picker_and_q_still_quits(tmp_path):
    build(tmp_path, texts=THREE)
    finish(sit(tmp_path), "m1")
    write(next(tmp_path.glob("store/reviews/**/c1.json")), "{")
    async with reviewing(tmp_path, models=()) as screen:
        assert "damaged" in screen.text
        await screen.press("enter", "q")
        assert screen.app.return_code == 0


async def test_paging_a_palette_that_is_refilling_is_safe(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("ctrl+p", *"zzzz", "enter", "ctrl+u", "pagedown", "pageup", "enter")
        assert "revealed" in screen.rows[0]


async def test_a_double_click_on_a_dialog_does_not_reach_the_marks_below(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path, size=(80, 24)) as screen:
        await screen.press("+", "x", "enter")
        at = screen.find("this case")[0] + 2, screen.find("this case")[1]
        await screen.post(*(mouse(kind, at) for kind in [events.MouseDown, events.MouseUp] * 2))
        assert "Added a criterion" in screen.text
    assert stored(tmp_path, Mark) == []
