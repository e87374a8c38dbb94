"""One text can meet the reviewer in several pairings and repeats."""

import pytest

from reviewtui.answers.masking import MASK, NameMask
from reviewtui.cases.model import Case
from reviewtui.records import Failure, Ref
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, cards
from tests.ui.review.sessions import finish, focus, sit


@pytest.fixture
def root(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "same", "m2": "first", "m3": "third"}})
    add_answers(tmp_path, {"c1": {"m1": "same", "m2": "second"}}, repeat=2)
    return tmp_path


def test_a_revealed_text_is_not_blind_against_anyone(root):
    session = sit(root)
    session.marking.reveal()
    session.go_to(1)
    assert not session.pairing.revealed
    assert [each.is_blind for each in (session, sit(root, ("m1", "m3")), sit(root, ("m1", "m3"), "r2"))] == [
        False,
        False,
        True,
    ]


def test_a_withdrawal_reaches_the_copies(root):
    focus(sit(root), "m1").marking.confabulate("same")
    sit(root, ("m1",))
    session = sit(root)
    session.go_to(0)
    focus(session, "m1").marking.withdraw_confabulation("same")
    sit(root, ("m1",))
    assert not cards(root)["general"]["models"][0]["disqualified"]


def test_an_undone_mark_does_not_block_a_later_copy(root):
    session = sit(root)
    session.go_to(1)
    session.marking.score_row(True, True)
    session.undo()
    session.go_to(0)
    session.marking.score_row(True, True)
    sit(root, ("m1",))
    assert cards(root)["general"]["models"][0]["passed"] == 2


def test_a_model_that_only_failed_does_not_raise_the_bar(tmp_path):
    for number in range(8):
        add_case(tmp_path, f"c{number}", prompt=f"Why {number}?")
    add_answers(tmp_path, {f"c{number}": {"m1": "a", "m2": "b"} for number in range(8)})
    for number in range(8):
        finish(sit(tmp_path, case=f"c{number}"), "m1")
    Workspace(tmp_path).store.append(["c0"], [Failure(ref=Ref("typo", 1, ""), cause="HTTP 400.")])
    assert cards(tmp_path)["general"]["pick"]["basis"] == "proven"


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("Sonnet here", f"{MASK} here"),
        ("ask ClaudeAI", f"ask {MASK}"),
        ('"Regards,\\nClaude"', f'"Regards,\\n{MASK}"'),
    ],
)
def test_other_spellings_of_a_name(text, masked):
    assert NameMask(["claude-sonnet-4"], "")(text) == masked


def test_a_case_has_each_id_once():
    assert Case("a", "general", "?", was=("a", "b", "b")).ids == ("b", "a")
