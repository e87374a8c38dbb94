"""A sitting takes in what has changed on disk, and keeps its place."""

import gc
import shutil

import psutil
import pytest

from reviewtui.errors import StoreError
from reviewtui.records import Mark, Preference
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.session import Session
from tests.support import add_answers, add_case, run, write
from tests.ui.driving import PAIR, build, stored
from tests.ui.review.sessions import sit

WAYS = pytest.mark.parametrize("way", [{}, {"prefer": True}, {"guided": True}, {"limit": 2}], ids=str)


def sitting(root, **way):
    return Session(Workspace(root, "r1"), PAIR, Selection(**way))


def refresh(session):
    assert session.workspace.reload() == []
    session.refresh()


@WAYS
def test_the_place_and_the_undo_outlast_new_cases_criteria_and_names(tmp_path, way):
    build(tmp_path, ("c1", "c2", "c3"))
    session = sitting(tmp_path, **way)
    session.marking.score_row(True, False)
    here, row = session.pairing.case.id, session.cursor.row
    build(tmp_path, ("c4", "c5"))
    add_case(tmp_path, here, by_eye=("new", "right", "brief"))
    run(tmp_path, "rename", "m1", "z1")
    refresh(session)
    assert (session.pairing.case.id, session.cursor.row, session.queue.models) == (
        here,
        row + 1,
        ["z1", "m2"],
    )
    assert len(session.queue) == way.get("limit", 1 if "guided" in way else 5)
    assert stored(tmp_path, Mark | Preference, here)
    assert session.undo()
    assert not stored(tmp_path, Mark | Preference, here)


@WAYS
def test_a_deleted_case_gives_way_to_another(tmp_path, way):
    build(tmp_path, ("c1", "c2", "c3"))
    session = sitting(tmp_path, **way)
    session.marking.score_row(True, False)
    gone = session.pairing.case.id
    (tmp_path / "cases" / f"{gone}.yaml").unlink()
    refresh(session)
    assert session.pairing.case.id != gone
    assert not session.undo()


def test_with_nothing_left_the_sitting_is_unchanged(tmp_path):
    build(tmp_path)
    session = sitting(tmp_path)
    run(tmp_path, "forget", "m1")
    with pytest.raises(NothingToReview):
        refresh(session)
    assert [entry.case for entry in session.queue] == ["c1"]


def test_invalid_cases_are_reported_and_the_earlier_ones_kept(tmp_path):
    build(tmp_path)
    workspace = Workspace(tmp_path)
    write(tmp_path / "cases" / "c1.yaml", "prompt: [\n")
    assert "cases/c1.yaml" in str(workspace.reload()[0])
    assert workspace.cases["c1"].prompt == "Why?"


@pytest.mark.parametrize("fate", ["moved", "deleted", "replaced", "store moved"])
def test_nothing_is_written_to_a_path_that_is_gone(tmp_path, fate):
    root = tmp_path / "work"
    build(root)
    session = sitting(root)
    session.marking.score_row(True, True)
    if "moved" in fate:
        (root / "store" if "store" in fate else root).rename(tmp_path / "elsewhere")
    else:
        shutil.rmtree(root)
    if fate == "replaced":
        build(root)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(StoreError, match="Not saved"):
        session.marking.score_row(True, True)
    assert sorted(tmp_path.rglob("*")) == before


def test_refreshing_leaves_no_folder_open(tmp_path):
    add_case(tmp_path, "c1")
    add_answers(tmp_path, {"c1": {"m1": "one", "m2": "two"}})
    session = sit(tmp_path)
    gc.disable()  # In the program it comes so seldom that the open files would run out first.
    try:
        before = psutil.Process().num_fds()
        for _ in range(20):
            session.workspace.reload()
            session.refresh()
        assert psutil.Process().num_fds() <= before
    finally:
        gc.enable()
