import pytest

from reviewtui.ui.review.selection import NothingToReview
from tests.support import add_answers, add_case, run
from tests.ui.review.sessions import finish, sit


def split(root, cases):
    for case in cases:
        add_case(root, case)
        add_answers(root, {case: {"m1": "one", "m2": "two"}})
        finish(sit(root, reviewer="r2", case=case), "m1")
        session = finish(sit(root, case=case), "m1", "m2")
    return session


def test_a_dispute_is_not_finished_until_it_is_settled(tmp_path):
    for session in (split(tmp_path, ["c1"]), sit(tmp_path), sit(tmp_path, disputed=True)):
        queue = session.queue
        assert session.pairing.finished and session.pairing.state == queue[0].state == "disputed"
        assert (queue.progress(0), queue.is_read(), queue.is_complete()) == (
            ("1/1, 1 disputed", 0, 1),
            True,
            False,
        )
        assert queue.summary().startswith("0 of 1 finished and saved. 1 is disputed, until one reviewer")
    assert "Pending, reviewers are split: 1 by m2" in run(tmp_path, "status").stdout
    assert sit(tmp_path, reviewer="r3").pairing.state == "open"
    finish(session, "m1")
    assert (queue.is_complete(), queue.summary()) == (True, "1 of 1 finished and saved.")
    session.undo()
    session.undo()
    assert (queue[0].state, queue.finished_count) == ("disputed", 0)


def test_a_limit_hides_no_dispute(tmp_path):
    split(tmp_path, ["c1", "c2"])
    for _ in range(2):
        assert not sit(tmp_path, limit=1).queue.is_complete()
        session = finish(sit(tmp_path, limit=1), "m1")
        session.refresh()
        assert session.queue.is_complete() == (sit(tmp_path).queue.disputed_count == 0)
    assert session.queue.is_complete()


def test_a_guided_review_does_not_end_on_a_dispute(tmp_path):
    split(tmp_path, ["c1"])
    add_case(tmp_path, "c2", "other")
    add_answers(tmp_path, {"c2": {"m1": "one", "m2": "two"}})
    queue = finish(sit(tmp_path, guided=True), "m1").queue
    assert (queue.progress(0), queue.is_complete()) == (("nothing to read, 1 disputed", 1, 2), False)
    assert queue.summary().startswith("Guided review: nothing to read. 1 is disputed")
    with pytest.raises(NothingToReview, match="1 is disputed"):
        sit(tmp_path, guided=True)
