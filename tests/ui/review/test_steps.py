import pytest

from tests.support import add_answers, add_case
from tests.ui.review.sessions import sit

MODELS = ("zenith-2", "aurora-9")


@pytest.fixture
def root(tmp_path):
    for case in ("mean", "other"):
        add_case(tmp_path, case, by_eye=["is short"], checks={"mechanical": {"number": "1"}})
        add_answers(tmp_path, {case: dict(zip(MODELS, ("One.", "Two."), strict=True))})
    return tmp_path


@pytest.mark.parametrize(
    ("row", "keys", "words"),
    [
        (0, [("score_row", True, False)], "only A meets 'is short'"),
        (0, [("score_row", False, True)], "only B meets 'is short'"),
        (0, [("score_row", True, True)], "both meet 'is short'"),
        (0, [("score_row", False, False)], "neither meets 'is short'"),
        (0, [("score_focused", False)], "A misses 'is short'"),
        (0, [("score_focused", True), ("clear_row",)], "you cleared 'is short' for A"),
        (1, [("score_row", False, True)], "you preferred B"),
        (1, [("score_row", True, True)], "you called it a tie"),
        (1, [("score_row", False, False)], "you called both bad"),
        (1, [("score_row", True, True), ("clear_row",)], "you cleared the preference"),
        (0, [("confabulate", "x\ny", "no")], "confabulation in A, “x y” (no)"),
        (0, [("confabulate", "x" * 36 + " zenith-2 z")], f"confabulation in A, “{'x' * 36} ▒▒▒…”"),
        (
            0,
            [("confabulate", "x"), ("withdraw_confabulation", "x")],
            "you withdrew the confabulation in A, “x”",
        ),
        (0, [("confabulate", "x = 1  # Claude")], "confabulation in A, “x = 1 # ▒▒▒▒▒”"),
        (0, [("toggle_hedge",)], "hedge in A"),
        (0, [("toggle_hedge",)] * 2, "you withdrew the hedge in A"),
        (0, [("write_note", "zenith-2")], "your note on A"),
    ],
)
def test_undo_and_redo_say_what_they_did(root, row, keys, words):
    session = sit(root, MODELS)
    session.cursor.row = row
    for name, *arguments in keys:
        getattr(session.marking, name)(*arguments)
    assert (session.undo(), session.redo(), session.redo()) == (
        f"Undone: {words}.",
        f"Redone: {words}.",
        None,
    )


def test_the_case_is_named_only_when_undo_goes_to_another(root):
    session = sit(root, MODELS, case="mean")
    session.marking.score_row(True, False)
    session.marking.score_row(False, True)
    session.go_to(1 - session.cursor.position)
    assert [session.undo() for _ in range(3)] == [
        "Undone in 'mean': you preferred B.",
        "Undone: only A meets 'is short'.",
        None,
    ]


def test_one_answer_has_no_side(root):
    session = sit(root, MODELS[:1])
    session.marking.overrule(check := session.pairing.case.checks[0], False, "no")
    assert session.undo() == f"Undone: the answer fails '{check.label}'."


def test_a_later_mark_from_elsewhere_is_named(root):
    session = sit(root, MODELS)
    session.marking.score_row(True, False)
    other = sit(root, MODELS)
    other.cursor.row = 0
    other.marking.score_focused(False)
    assert session.undo() == "Undone: only A meets 'is short'. A later mark from elsewhere was kept."


def test_the_tie_of_equal_texts_is_not_taken_for_the_step(root):
    add_answers(root, {"mean": {MODELS[1]: "One."}})
    session = sit(root, MODELS, case="mean")
    session.marking.score_row(True, True)
    assert session.undo() == "Undone: both meet 'is short'."


def test_a_step_on_replaced_answers_and_a_rewrite(root):
    session = sit(root, MODELS, case="mean")
    session.marking.score_row(True, True)
    add_answers(root, {"mean": dict(zip(MODELS, "xy", strict=True))})
    session.reload()
    assert session.undo() == "Undone: a mark on an answer that has since been replaced."
    session.amend(lambda forward: None, 0)
    assert (session.undo(), session.redo()) == ("", "")
