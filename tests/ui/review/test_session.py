import os
import random

import pytest

from reviewtui.errors import StoreError
from reviewtui.files.cache import WORTH_KEEPING
from reviewtui.records import Label, Mark
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.session import Session
from tests.support import add_answers, add_case
from tests.ui.review.sessions import cards_of, favour, finish, focus, outcomes, sit


def make(root, cases=1):
    ids = [f"c{number + 1}" for number in range(cases)]
    for case in ids:
        add_case(root, case, by_eye=("right", "brief"))
    add_answers(root, {case: {"m1": "one", "m2": "two", "m3": "three"} for case in ids})
    return root


def standing(root):
    return {
        label.slot: [getattr(label, name, None) for name in ("met", "winner", "text", "note")]
        for evidence in Workspace(root).all_evidence()
        for label in evidence.labels(Label)
    }


def test_two_criteria_take_four_keys_and_each_is_on_disk_at_once(tmp_path):
    session = sit(make(tmp_path, 2))
    for row in range(3):
        assert (session.cursor.row, session.pairing.finished) == (row, False)
        favour(session, "m1")
        assert session.queue.pairing_at(0).is_filled(row)
    assert (
        session.cursor.row,
        session.queue.finished_count,
        session.queue.next_unfinished(session.cursor.position),
    ) == (2, 1, 1)
    assert outcomes(tmp_path, session.pairing.case.id) == ["pass", "fail", "pending"]


def test_one_sided_marks_move_down_once_the_row_is_full(tmp_path):
    session = sit(make(tmp_path))
    session.marking.score_focused(True)
    assert session.cursor.row == 0
    session.cursor.side = 1
    session.marking.score_focused(False)
    assert (session.cursor.row, session.pairing.met(0, 0), session.pairing.met(0, 1)) == (1, True, False)


def test_mark_change_clear_and_note_is_unscored_with_its_history(tmp_path):
    session = sit(make(tmp_path), ["m1"])
    finish(finish(session, "m1"))
    session.marking.clear_row()
    session.marking.write_note("unsure\u2028\ud800")
    assert outcomes(tmp_path)[0] == "pending"
    records = session.workspace.store.read(["c1"], ["reviews"])
    assert [each.met for each in records if isinstance(each, Mark)] == [True, True, False, False, None]
    assert sit(tmp_path, ["m1"]).pairing.note(0) == "unsure\u2028\ud800"


def test_a_mark_that_was_not_saved_is_not_shown(tmp_path):
    session = sit(make(tmp_path))
    favour(session, "m1")
    obstacle = tmp_path / "store/.local/partial"
    obstacle.mkdir()
    for attempt in (lambda: favour(session, "m1"), session.undo, session.marking.reveal):
        with pytest.raises(StoreError, match="Not saved"):
            attempt()
    assert (
        session.cursor.row,
        session.pairing.first_open_row(),
        session.is_blind,
    ) == (1, 1, True)
    obstacle.rmdir()
    assert session.undo() and standing(tmp_path) == {}


def test_a_fatal_answer_needs_no_further_marks(tmp_path):
    session = sit(make(tmp_path))
    focus(session, "m2").marking.confabulate("two")
    for _ in range(3):
        focus(session, "m1").marking.score_focused(True)
    assert session.pairing.finished and outcomes(tmp_path)[:2] == ["pass", "fatal"]


@pytest.mark.parametrize("seed", range(4))
def test_undo_and_redo_retrace_any_sitting(tmp_path, seed):
    rng, session = random.Random(seed), sit(make(tmp_path, 3))
    actions = [
        lambda: session.marking.score_row(rng.random() < 0.5, rng.random() < 0.5),
        lambda: session.marking.score_focused(rng.random() < 0.5),
        lambda: session.marking.confabulate(rng.choice("ab"), rng.choice(["", "x", "y"])),
        lambda: session.marking.withdraw_confabulation(rng.choice("ab")),
        lambda: session.marking.write_note(rng.choice(["", "x", "y"])),
        *(session.marking.clear_row, session.marking.toggle_hedge),
    ]
    states = [{}]
    for _ in range(30):
        session.go_to(rng.randrange(3))
        session.cursor.row, session.cursor.side = rng.randrange(3), rng.randrange(2)
        writes = session.workspace.store.appends
        rng.choice(actions)()
        if session.workspace.store.appends > writes:
            states.append(standing(tmp_path))
    for state in reversed(states[:-1]):
        assert session.undo() and standing(tmp_path) == state
    assert not session.undo() and session.queue.finished_count == 0
    for state in states[1:]:
        assert session.redo() and standing(tmp_path) == state
    assert not session.redo()


def test_a_review_resumes_at_the_first_open_row(tmp_path):
    session = finish(sit(make(tmp_path, 3)), "m1")
    session.go_to(1)
    favour(session, "m1")
    resumed = sit(tmp_path)
    assert (resumed.cursor.position, resumed.cursor.row, resumed.queue.finished_count) == (1, 1, 1)
    assert sit(tmp_path, reviewer="r2").queue.finished_count == 0


def test_order_and_sides_are_shuffled_and_stable_for_one_reviewer(tmp_path):
    def dealt(session):
        pairings = map(session.queue.pairing_at, range(len(session.queue)))
        return [(pairing.case.id, pairing.refs[0].model) for pairing in pairings]

    first = dealt(sit(make(tmp_path, 30)))
    assert first == dealt(sit(tmp_path, ["m2", "m1"])) != dealt(sit(tmp_path, reviewer="r2"))
    assert first != sorted(first) and 8 <= [model for _, model in first].count("m1") <= 22


def test_first_repeats_come_first_and_meet_their_own_number(tmp_path):
    add_answers(make(tmp_path, 3), {"c1": {"m1": "x", "m2": "y"}, "c2": {"m1": "alone"}}, repeat=2)
    assert [entry.repeats for entry in sit(tmp_path).queue] == [[1], [1], [1], [2]]


@pytest.mark.parametrize("rows_before", [0, 1, 3])
def test_a_repeat_with_the_same_texts_is_not_asked_again(tmp_path, rows_before):
    session = sit(make(tmp_path))
    for _ in range(rows_before):
        favour(session, "m1")
    add_answers(tmp_path, {"c1": {"m1": "one", "m2": "two"}}, repeat=2)
    session = sit(tmp_path)
    for _ in range(3 - rows_before):
        favour(session, "m1")
    assert (len(session.queue), session.queue.finished_count) == (1, 1)
    assert outcomes(tmp_path) == ["pass", "pass", "fail", "fail", "pending"]


def test_marks_of_another_pairing_stay_hidden_until_this_one_is_finished(tmp_path):
    session = focus(finish(sit(make(tmp_path)), "m1"), "m1")
    session.marking.toggle_hedge()
    session.marking.write_note("telling")
    session.marking.confabulate("one")
    session = focus(sit(tmp_path, ["m1", "m3"]), "m1")
    pairing, side = session.pairing, session.cursor.side

    def seen():
        return pairing.met(0, side), pairing.is_hedged(side), pairing.note(side), pairing.is_fatal(side)

    assert seen() == (None, False, "", False) and not session.queue[0].fatal and not session.queue[0].differ
    finish(session, "m3")
    assert seen() == (False, True, "telling", True)


def test_a_colleagues_marks_are_not_shown(tmp_path):
    finish(sit(make(tmp_path), reviewer="r2"), "m1").marking.confabulate("x")
    pairing = sit(tmp_path).pairing
    assert [(pairing.met(0, side), pairing.is_fatal(side)) for side in (0, 1)] == [(None, False)] * 2


def test_a_preference_after_a_reveal_is_counted_but_proves_nothing(tmp_path):
    sit(make(tmp_path)).marking.reveal()
    session = sit(tmp_path)
    assert not session.is_blind and not sit(tmp_path, ["m1", "m3"]).pairing.revealed
    finish(session, "m1")
    pair = cards_of(tmp_path)["general"].pairs.between("m1", "m2")
    assert (pair.a_wins, pair.not_blind, pair.preference) == (1, 1, None)


def test_the_scorecard_screen_counts_only_finished_cases_while_any_remain(tmp_path):
    session = finish(sit(make(tmp_path, 2)), "m1")
    session.go_to(1)
    session.marking.confabulate("x")
    done = session.queue.finished_repeats()
    card = cards_of(tmp_path, shown=lambda *place: place in done)["general"]
    assert [(model.answers, model.disqualified) for model in card.models] == [(1, False)] * 3
    assert finish(session).queue.finished_repeats() is None


def test_unscored_and_disputed_queues(tmp_path):
    finish(sit(make(tmp_path, 2), reviewer="r2", case="c1"), "m1")
    assert [entry.case for entry in sit(tmp_path, unscored=True).queue] == ["c2"]
    with pytest.raises(NothingToReview, match="Nothing is disputed"):
        sit(tmp_path, disputed=True)
    finish(sit(tmp_path, case="c1"), "m2")
    session = finish(sit(tmp_path, reviewer="r3", disputed=True), "m2")
    assert [entry.case for entry in session.queue] == ["c1"] and not session.pairing.preference.shuffled
    assert outcomes(tmp_path)[:2] == ["fail", "pass"]


def test_the_index_of_a_large_workspace_follows_new_marks(tmp_path):
    for path in make(tmp_path, WORTH_KEEPING).glob("cases/*"):
        os.utime(path, (1, 1))
    session = finish(sit(tmp_path), "m1")
    assert Session(session.workspace, ["m1", "m2"], Selection()).queue.finished_count == 1
    assert sit(tmp_path).queue.finished_count == 1
    add_case(tmp_path, session.pairing.case.id, by_eye=["reworded"])
    assert sit(tmp_path).queue.finished_count == 0
