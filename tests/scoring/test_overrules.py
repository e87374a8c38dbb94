"""An overrule through the real commands: import, outcomes, every report, and export."""

import csv
import json

import pytest

from reviewtui.scoring.outcomes import outcome_of
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.support import add_answers, add_case, cards, run, write

CHECK = {"contains": "yes", "name": "agrees"}


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "work"
    add_case(root, "c1", by_eye=(), checks={"mechanical": CHECK})
    add_answers(root, {"c1": {"old": "yes", "new": "Aye"}})
    run(root, "check")
    return root


def overrule(root, expect=0, **fields):
    record = {"type": "overrule", "case": "c1", "model": "new", "check": "agrees", "passed": True}
    record |= {"reason": "aye <b>means</b> yes", "reviewer": "r1", **fields}
    done = run(root, "import", write(root.parent / "in.jsonl", json.dumps(record)), expect=expect)
    return done.stdout + done.stderr


def outcome(root, model="new"):
    (evidence,) = Workspace(root).all_evidence()
    return outcome_of(evidence, evidence.answers[model, 1], 100).name


def test_it_replaces_the_result_and_every_report_says_so(root):
    gate = ("compare", "new", "--against", "old", "--gate")
    assert "fails 'agrees'" in run(root, *gate, expect=3).stdout
    overrule(root)
    run(root, "check", "--again")
    card = cards(root)["general"]
    new = card["models"][0]
    assert (new["passed"], new["checks"]["passed"], card["reviewers"]) == (1, 1, ["r1"])
    (listed,) = new["overrules"]
    assert (listed["machine"], listed["passed"], listed["counts_as"]) == ("failed", True, "passed")
    for command in (gate, ("scorecard",)):
        assert "People overruled 1 check result" in run(root, *command).stdout
    run(root, "export", "pages")
    for name, kind in (("a.html", "html"), ("a.csv", "csv"), ("a.jsonl", "chats")):
        run(root, "export", name, "--format", kind)
    for page in ("pages/evidence/c1/new.md", "a.html", "a.csv"):
        assert "passed by overrule" in (root / page).read_text()
    assert "Overruled checks" in (root / "pages/general.md").read_text()
    assert "<b>means" not in (root / "a.html").read_text()
    assert (
        next(csv.DictReader((root / "a.csv").read_text(encoding="utf-8-sig").splitlines()))["outcome"]
        == "pass"
    )
    assert "Aye" in (root / "a.jsonl").read_text()


def test_it_is_bound_to_the_text_and_the_check(root):
    overrule(root)
    add_case(root, "c1", by_eye=(), checks={"mechanical": {**CHECK, "contains": "yes!"}})
    run(root, "check")
    assert outcome(root) == "fail"
    add_case(root, "c1", by_eye=(), checks={"mechanical": CHECK})
    assert outcome(root) == "pass"
    add_answers(root, {"c1": {"new": "Nay"}})
    run(root, "check")
    assert outcome(root) == "fail"


def test_reviewers_who_disagree_leave_it_disputed_until_a_majority(root):
    overrule(root)
    overrule(root, passed=False, reviewer="r2")
    new = cards(root)["general"]["models"][0]
    assert (new["pending"], new["disputed"], new["waiting"]["unchecked"]) == (1, 1, 0)
    assert "reviewers disagree" in run(root, "compare", "new", "--against", "old", "--json").stdout
    assert Session(Workspace(root, "r3"), ["old", "new"], Selection(disputed=True)).queue
    overrule(root, reviewer="r3")
    assert outcome(root) == "pass"
    assert "(outvoted)" in run(root, "scorecard").stdout


def test_it_goes_through_export_and_import(root, tmp_path):
    overrule(root)
    run(root, "export", "all.jsonl", "--format", "jsonl")
    (other := tmp_path / "other").mkdir()
    assert "warning" not in run(other, "import", root / "all.jsonl").stderr
    assert cards(other) == cards(root)
    overrule(other, passed=None, reason=None)
    assert outcome(other) == "fail"


def test_a_later_equal_text_is_announced_and_takes_it_when_the_review_opens(root):
    overrule(root)
    add_answers(root, {"c1": {"later": "Aye"}})
    run(root, "check")
    done = run(root, "scorecard", env={"REVIEWTUI_REVIEWER": "r1"})
    assert "Opening the review copies" in done.stdout + done.stderr
    Session(Workspace(root, "r1"), ["old", "later"], Selection())
    assert outcome(root, "later") == "pass"


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"reason": " "}, "needs a 'reason'"),
        ({"check": "agree"}, "Did you mean"),
        ({"definition": "0123"}, "has changed"),
        ({"reviewer": None, "judge": "j1"}, "a person"),
        ({"passed": "maybe"}, "passed"),
        ({"model": "nobody"}, "has no answer"),
    ],
)
def test_a_faulty_record_is_refused_and_leaves_the_format(root, fields, message):
    assert message in overrule(root, expect=1, **fields)
    assert (outcome(root), (root / "store/format.json").read_text()) == ("fail", '{"format": 1}\n')
