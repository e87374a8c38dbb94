import shutil

import pytest
from textual import events

from reviewtui.records import Confabulation, Hedge, Mark, Note, Preference
from tests.support import add_answers, add_case, run, write
from tests.ui.driving import build, key, mouse, reviewing, stored
from tests.ui.review.sessions import outcomes


def marks(root, case="c1"):
    return {(mark.ref.model, mark.criterion): mark.met for mark in stored(root, Mark, case)}


async def test_a_case_with_two_criteria_takes_four_keys(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path) as screen:
        first, (a, b) = screen.case, screen.sides
        assert "2/2" in await screen.press("1", "3", "1", "enter")
    assert marks(tmp_path, first) == {
        (a, "right"): True,
        (b, "right"): False,
        (a, "brief"): True,
        (b, "brief"): True,
    }
    [preference] = stored(tmp_path, Preference, first)
    assert (preference.lean(a), preference.blind) == (1, True)


@pytest.mark.parametrize(
    ("digit", "met", "winner"),
    [
        ("1", [True, False], "first"),
        ("2", [False, True], "second"),
        ("3", [True, True], "tie"),
        ("4", [False, False], "both_bad"),
    ],
)
async def test_a_digit_scores_both_answers(tmp_path, digit, met, winner):
    build(tmp_path, by_eye=["right"])
    async with reviewing(tmp_path) as screen:
        assert "✓ finished" in await screen.press(digit, digit)
        assert [marks(tmp_path)[model, "right"] for model in screen.sides] == met
        assert [(each.ref.model, each.winner) for each in stored(tmp_path, Preference)] == [
            (screen.sides[0], winner)
        ]
        assert "▶" in screen.rows[screen.find("rather have")[1]]


async def test_y_and_n_score_the_focused_answer_and_backspace_clears(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        a, b = screen.sides
        await screen.press("y")
        assert screen.row("▶") == "▶ ✓ right ·"
        await screen.press("tab", "n")
        assert screen.row("▶") == "▶ · brief ·"
        assert marks(tmp_path) == {(a, "right"): True, (b, "right"): False}
        await screen.press("up", "backspace")
        assert screen.row("▶") == "▶ · right ·"
        assert marks(tmp_path) == {}


async def test_a_confabulation_quotes_source_text_and_f_on_it_withdraws_it(tmp_path):
    text = "Fine.\n\nUse **`--magic`**, says AcmeBot.\n- since $x^2$\n\nThe end.\n"
    build(tmp_path, texts={"acmebot": text, "m2": "other"})
    async with reviewing(tmp_path, ("acmebot", "m2")) as screen:
        await screen.focus("acmebot")
        await screen.press("f", "j", "1", "escape")
        assert stored(tmp_path, Confabulation) == stored(tmp_path, Mark) == []
        assert "✖ CONFABULATED" in await screen.press("f", "j", "v", "j", "enter")
        [mark] = stored(tmp_path, Confabulation)
        assert (mark.ref.model, mark.quote) == ("acmebot", "Use **`--magic`**, says AcmeBot.\n- since $x^2$")
        assert outcomes(tmp_path) == ["fatal", "pending"]
        assert "CONFABULATED" not in await screen.press("f", "j", "f")
        assert stored(tmp_path, Confabulation) == []


async def test_the_line_cursor_starts_on_the_first_visible_line(tmp_path):
    items = "".join(f"- item {n}\n" for n in range(99))
    build(tmp_path, texts={"m1": items, "m2": items.replace("item 50", "item L")})
    async with reviewing(tmp_path) as screen:
        await screen.press(*"jjjf", "enter", *"lfG", "enter")
    assert {mark.quote for mark in stored(tmp_path, Confabulation)} == {"item 3", "item 98"}


async def test_an_empty_answer_has_nothing_to_quote(tmp_path):
    build(tmp_path, texts={"m1": "", "m2": ""})
    async with reviewing(tmp_path) as screen:
        assert "(empty answer)" in screen.text
        assert "nothing to quote" in await screen.press("f")


async def test_hedge_and_note_go_to_the_focused_answer(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("l", "w", "c", *"q1", "space", *"end", "alt+b", "X")
        await screen.post(events.Paste("a\nb"))
        await screen.press("enter", "c", *"dropped", "escape")
        assert "hedged" in screen.half(1)
        assert "✎ q1 Xa bend" in screen.half(1)
        assert [each.ref.model for each in stored(tmp_path, Hedge)] == [screen.sides[1]]
        assert [(each.ref.model, each.text) for each in stored(tmp_path, Note)] == [
            (screen.sides[1], "q1 Xa bend")
        ]
        await screen.post(events.Paste("1234"))
        await screen.press("w")
        assert stored(tmp_path, Hedge) == stored(tmp_path, Mark) == []


async def test_ctrl_c_keeps_a_note_that_is_being_typed(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.pilot.press("c", "h", "i", "ctrl+c")
    assert [note.text for note in stored(tmp_path, Note)] == ["hi"]
    assert screen.app.return_code == 0


async def test_undo_and_redo_cross_cases(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path) as screen:
        first = screen.case
        await screen.press(*"331", "enter", "4")
        second = screen.case
        assert first in await screen.press("u", "u")
        assert (stored(tmp_path, Preference, first), marks(tmp_path, second)) == ([], {})
        assert second in await screen.press("ctrl+r", "ctrl+r")
        assert (len(stored(tmp_path, Preference, first)), len(marks(tmp_path, second))) == (1, 2)
        assert "Nothing to redo" in await screen.press("ctrl+r")


async def test_a_review_resumes_at_the_first_open_row_and_ends_at_the_scorecards(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path) as screen:
        await screen.press(*"333", "enter", "1")
        left = screen.text
    async with reviewing(tmp_path) as screen:
        assert screen.text == left
        assert "1/2" in await screen.press("[")
        assert "2/2" in await screen.press("]")
        assert "Scorecards" in await screen.press(*"33", "enter")
        assert "Only the cases" not in screen.text


async def test_first_repeats_come_first_and_the_same_texts_are_not_asked_again(tmp_path):
    build(tmp_path, ("c1", "c2"))
    same, other = {"m1": "first words", "m2": "second words"}, {"m1": "new", "m2": "newer"}
    add_answers(tmp_path, {"c1": same, "c2": other}, repeat=2)
    async with reviewing(tmp_path) as screen:
        assert "c2 · repeat 2" in await screen.press(*"333", "enter", *"333", "enter")
        assert "3/3" in screen.rows[0]
    assert outcomes(tmp_path, "c1") == ["pass"] * 4
    assert outcomes(tmp_path, "c2") == ["pass", "pending"] * 2


async def test_one_model_has_one_pane_and_no_preference(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path, ["m2"]) as screen:
        assert "second words" in screen.text
        assert "first words" not in screen.text
        assert "rather have" not in screen.text
        assert "✓ finished" in await screen.press("tab", "y", "l", "n")
    assert marks(tmp_path) == {("m2", "right"): True, ("m2", "brief"): False}


async def test_the_mouse_scores_in_order_with_the_keys(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path) as screen:
        first, (a, b) = screen.case, screen.sides
        y = screen.find("brief")[1]
        x = screen.rows[y].rindex("·")
        await screen.click((x, y))
        assert marks(tmp_path, first) == {(b, "brief"): True}
        await screen.click((x, y))
        assert marks(tmp_path, first) == {(b, "brief"): False}
        await screen.click(screen.find("right"))
        at = screen.find("only A")
        await screen.post(mouse(events.MouseDown, at), mouse(events.MouseUp, at), key("]"))
        assert screen.case != first
        assert marks(tmp_path, first) == {(a, "right"): True, (b, "right"): False, (b, "brief"): False}


async def test_long_criteria_wrap_and_many_scroll(tmp_path):
    long = " ".join(f"word{n}" for n in range(30))
    build(tmp_path, by_eye=[long, *(f"rule {n}." for n in range(40))])
    async with reviewing(tmp_path, size=(80, 24)) as screen:
        assert all(word in screen.text for word in long.split())
        for number in range(40):
            await screen.press("3")
            assert screen.row("▶") == f"▶ · rule {number}. ·"
            assert "first words" in screen.text
    assert len(marks(tmp_path)) == 80


async def test_a_mark_that_cannot_be_stored_is_not_shown(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        before = screen.rows
        # A file where a folder must be stops even root.
        blocker = write(tmp_path / "store" / "reviews", "")
        for keys in ("1", "w", ["f", "enter"]):
            assert "Not saved" in await screen.press(*keys)
            await screen.press("escape")
            assert screen.rows == before
        assert "Not saved" in await screen.press("1", "]", "j")
        assert "│ kept" in await screen.press("c", *"kept", "enter")
        blocker.unlink()
        assert "Not saved" not in await screen.press("enter", "1")
    assert len(marks(tmp_path)) == 2
    assert [note.text for note in stored(tmp_path, Note)] == ["kept"]


async def test_a_case_whose_answers_have_gone_is_a_message(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        shutil.rmtree(tmp_path / "store" / "answers")
        assert "have left the store" in await screen.press("]")


async def test_colleagues_marks_show_only_in_a_dispute(tmp_path):
    build(tmp_path, by_eye=["right"])
    add_case(tmp_path, "unanswered")
    for reviewer, digit in (("r1", "3"), ("r2", "4")):
        async with reviewing(tmp_path, reviewer=reviewer) as screen:
            assert "↳" not in await screen.press(digit, digit)
    async with reviewing(tmp_path, disputed=True) as screen:
        assert "↳ r2: A ✗, B ✗" in screen.text


async def test_a_users_binding_wins_over_any_default(tmp_path):
    build(tmp_path)
    (tmp_path / "reviewtui.yaml").write_text('keys: {both: ["1", ctrl+p]}')
    async with reviewing(tmp_path) as screen:
        assert "(no key) only A" in await screen.press("1")
    assert [mark.met for mark in stored(tmp_path, Mark)] == [True, True]


def quotes(root):
    return {mark.quote: mark.note for mark in stored(root, Confabulation)}


async def test_an_answer_takes_several_sentences_each_with_why(tmp_path):
    text = "It is red. It is round. It is cold.\n\n```sh\nls --newest\n```\n"
    build(tmp_path, texts={"m1": text, "m2": "other"})
    async with reviewing(tmp_path) as screen:
        await screen.focus("m1")
        await screen.press("f", "j", "c", *"flat", "enter", "f", "G", "enter")
        assert quotes(tmp_path) == {"It is round.": "flat", "ls --newest": ""}
        assert "✖ “It is round.” flat" in screen.half(screen.sides.index("m1"))
        assert "Why: flat" in await screen.press("f", "j")
        await screen.press("c", "!", "enter")
        assert quotes(tmp_path)["It is round."] == "flat!"
        assert "Withdrew" in await screen.press("f", "j", "f")
        assert quotes(tmp_path) == {"ls --newest": ""}
        assert "Undone" in await screen.press("u")
    assert quotes(tmp_path) == {"It is round.": "flat!", "ls --newest": ""}


@pytest.mark.parametrize("text", ["One. Two.", "Only one."])
async def test_f_pressed_again_and_again_withdraws_nothing(tmp_path, text):
    build(tmp_path, texts={"m1": text})
    async with reviewing(tmp_path, ["m1"]) as screen:
        await screen.press("f", "enter")
        for _ in range(4):
            await screen.press("f")
            assert len(quotes(tmp_path)) == 1
        await screen.press(*("fkf" if "Two" in text else "y"))
    assert quotes(tmp_path) == {}


async def test_enter_stays_on_an_unfinished_case_and_points_at_its_open_row(tmp_path):
    build(tmp_path, ("c1", "c2"))
    async with reviewing(tmp_path) as screen:
        first = screen.case
        assert "Still open: right. ] skips the case." in await screen.press("down", "3", "3", "enter")
        assert (screen.case, screen.row("▶")) == (first, "▶ · right ·")
        await screen.press("]")
        assert screen.case != first
    assert {criterion for _, criterion in marks(tmp_path, first)} == {"brief"}


async def test_undo_says_what_it_undid(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        assert "Undone: only A meets 'right'." in await screen.press("1", "u")
        assert "Undone: you preferred B." in await screen.press(*"33222u")
        assert stored(tmp_path, Preference) == []


async def test_a_note_on_the_answer_is_not_given_as_why_a_quote_is_false(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.press("c", *"long", "enter", "f", "enter")
    assert "whose note on the answer is: long" in " ".join(run(tmp_path, "scorecard").stdout.split())


async def test_ctrl_c_quits_though_quit_has_another_key(tmp_path):
    build(tmp_path)
    write(tmp_path / "reviewtui.yaml", "keys: {quit: Q}")
    async with reviewing(tmp_path) as screen:
        await screen.press("c", "a", "shift+home", "ctrl+c")
        assert screen.app.return_code == 0
    assert [note.text for note in stored(tmp_path, Note)] == ["a"]


@pytest.mark.parametrize("size", [(56, 20), (80, 24), (160, 50)])
async def test_each_mark_stands_under_its_answer(tmp_path, size):
    build(tmp_path)
    async with reviewing(tmp_path, size=size) as screen:
        await screen.press("1")
        assert ["✓" in screen.half(0), "✗" in screen.half(0), "✗" in screen.half(1)] == [True, False, True]


async def test_swapped_keys_and_signs_work_on_every_screen(tmp_path):
    build(tmp_path)
    write(tmp_path / "reviewtui.yaml", 'keys: {only_a: "2", only_b: "1", hedge: [",", q], both: "/"}')
    async with reviewing(tmp_path) as screen:
        assert "Keys" in await screen.press("2", "/", ",", "?", "q")
        a, b = screen.sides
    assert [marks(tmp_path)[each] for each in ((a, "right"), (b, "right"), (b, "brief"))] == [
        True,
        False,
        True,
    ]
    assert len(stored(tmp_path, Hedge)) == 1
