"""The fixture is frozen. It is never regenerated, since users' stores are not."""

import shutil

import pytest

from reviewtui.records import Reveal
from reviewtui.scoring.audit import audit_of
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.workspace import WITH_RECEIPTS, Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.support import REPOSITORY


@pytest.fixture
def workspace(tmp_path):
    return Workspace(shutil.copytree(REPOSITORY / "tests/fixtures/store-format-1", tmp_path / "work"))


def test_it_opens_whole(workspace):
    assert (workspace.problems, workspace.models) == ([], {"acme/m2": 2, "m1": 2})
    facts, shell = scorecards(workspace.all_evidence(), workspace.settings.thresholds)
    figures = {
        (card.name, each.name): (each.passed, each.score, each.checks.passed, each.checks.failed, each.hedged)
        for card in (facts, shell)
        for each in card.models
    }
    assert figures == {
        ("facts", "acme/m2"): (1, 100, 0, 0, 1),
        ("facts", "m1"): (0, 0, 0, 0, 0),
        ("shell", "acme/m2"): (0, 50, 0, 1, 0),
        ("shell", "m1"): (1, 100, 1, 0, 0),
    }
    [quote] = facts.models[1].confabulations
    assert (quote.case, quote.quote, quote.note) == ("Flag 1.10", "Pass --undo-all.", "no such flag")
    assert [(next(iter(card.pairs)).a_wins, next(iter(card.pairs)).not_blind) for card in (facts, shell)] == [
        (1, 1),
        (0, 0),
    ]
    assert (facts.pick.model, shell.pick.model, next(iter(shell.pairs)).b_wins) == ("acme/m2", "m1", 1)
    assert [(each.mean_cost, each.earlier_wording) for each in shell.models] == [(0.002, 0)] * 2
    assert len(workspace.evidence(workspace.cases["Flag 1.10"]).labels(Reveal)) == 2


def test_its_review_resumes_and_takes_new_marks(workspace):
    session = Session(workspace, ["m1", "acme/m2"], Selection())
    assert session.queue.finished_count == 2
    session.marking.write_note("later")
    assert session.queue.pairing_at(session.cursor.position).note(0) == "later"


def test_a_store_with_a_run_and_a_judge_opens_whole(tmp_path):
    workspace = Workspace(
        shutil.copytree(REPOSITORY / "tests/fixtures/store-format-1-run", tmp_path / "work")
    )
    (evidence,) = workspace.all_evidence(areas=WITH_RECEIPTS)
    (card,) = scorecards([evidence], workspace.settings.thresholds)
    m1, m2, m3 = card.models
    assert (m1.checks.passed, m1.mean_tool_calls, m1.recovery_rate, m1.earlier_wording) == (1, 2, 1, 0)
    assert (m2.checks.failed, m2.settings, m3.failed_requests[0].cause) == (
        1,
        [{"temperature": 0}],
        "HTTP 400: Too long.",
    )
    assert [(each.passed, each.suspected) for each in card.judges[0].models] == [(1, 0), (0, 1), (0, 0)]
    (judge,) = audit_of([evidence]).judges
    assert (judge.position.first_both_times, judge.unreadable.of) == (1, 4)
    assert evidence.imported_commands == {"cat n.txt"}
