import msgspec
import pytest

from reviewtui.records import Confabulation, Failure, Mark, Ref
from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case
from tests.ui.review.sessions import cards_of, finish, focus, outcomes, sit


@pytest.fixture
def root(tmp_path):
    for case, category in (("c1", "sql"), ("c2", "sql"), ("c3", "shell")):
        add_case(tmp_path, case, category)
        add_answers(tmp_path, {case: {"m1": "one", "m2": "two"}})
    return tmp_path


@pytest.fixture
def reviewed(root):
    for case in ("c1", "c2", "c3"):
        finish(sit(root, case=case), "m1")
    return root


def test_a_category_does_not_depend_on_any_other(reviewed):
    before = cards_of(reviewed)["shell"]
    focus(finish(sit(reviewed, case="c1"), "m2"), "m1").marking.confabulate("one")
    add_answers(reviewed, {"c2": {"m3": "three"}}, cost=9.0)
    assert cards_of(reviewed)["shell"] == before


def test_confabulation_is_fatal_in_its_category_until_withdrawn(reviewed):
    session = focus(sit(reviewed, reviewer="r2", case="c1"), "m1")
    session.marking.confabulate("one")
    session.marking.write_note("invented")
    cards = cards_of(reviewed)
    model = cards["sql"].models[0]
    assert (model.disqualified, model.pass_rate, model.score, cards["sql"].pick) == (True, 0.5, 50, None)
    assert [(each.case, each.quote, each.note, each.reviewer) for each in model.confabulations] == [
        ("c1", "one", "invented", "r2")
    ]
    assert not cards["shell"].models[0].disqualified and cards["shell"].pick.model == "m1"
    session.marking.withdraw_confabulation("one")
    assert cards_of(reviewed)["sql"].pick.model == "m1"


def test_a_confabulation_outlives_its_answer(reviewed):
    focus(sit(reviewed, case="c1"), "m1").marking.confabulate("one")
    add_answers(reviewed, {"c1": {"m1": "better"}})
    finish(sit(reviewed, case="c1"), "m1")
    model = cards_of(reviewed)["sql"].models[0]
    assert (model.disqualified, model.confabulations[0].replaced, model.passed) == (True, True, 2)


def test_a_hedge_is_counted_and_never_punished(reviewed):
    before = cards_of(reviewed)["sql"].models[0]
    focus(sit(reviewed, case="c1"), "m1").marking.toggle_hedge()
    assert cards_of(reviewed)["sql"].models[0] == msgspec.structs.replace(before, hedged=1)


def test_unreviewed_is_not_a_result(root):
    card = cards_of(root)["sql"]
    model, pair = card.models[0], next(iter(card.pairs))
    assert (model.pending, model.scored, model.waiting.unreviewed) == (2, 0, 2)
    assert {model.pass_rate, model.interval, model.score, model.mean_cost, card.pick, pair.passes} == {None}
    assert (pair.a_wins, pair.b_wins, pair.ties) == (0, 0, 0)
    finish(sit(root, case="c1"), "m1")
    assert cards_of(root)["sql"].models[0].pass_rate == 1


def test_a_judge_or_a_failed_request_is_not_a_result(root):
    workspace = Workspace(root)
    evidence = workspace.evidence(workspace.cases["c1"])
    judged = {"ref": evidence.answers["m1", 1].ref, "by": "j1", "judge": True}
    labels = [Mark(**judged, criterion="right", met=True), Confabulation(**judged, quote="one")]
    workspace.record(evidence, [*labels, Failure(ref=Ref("m1", 2, ""), cause="timed out")])
    model = cards_of(root)["sql"].models[0]
    assert (model.answers, model.scored, model.disqualified, len(model.failed_requests)) == (2, 0, False, 1)


def test_new_text_is_pending_and_old_text_brings_its_evidence_back(reviewed):
    before = cards_of(reviewed)
    add_answers(reviewed, {"c1": {"m1": "new"}})
    assert outcomes(reviewed) == ["pending", "fail"]
    assert next(iter(cards_of(reviewed)["sql"].pairs)).a_wins == 1
    add_answers(reviewed, {"c1": {"m1": "one"}})
    assert cards_of(reviewed) == before


@pytest.mark.parametrize("criterion", ["right", {"text": "correct", "was": "right"}])
def test_a_mark_belongs_to_its_wording(reviewed, criterion):
    add_case(reviewed, "c1", "sql", by_eye=["correct"])
    assert outcomes(reviewed) == ["pending", "pending"]
    add_case(reviewed, "c1", "sql", by_eye=[criterion])
    assert outcomes(reviewed) == ["pass", "fail"]
    finish(sit(reviewed, case="c1"), "m2")
    assert outcomes(reviewed) == ["fail", "pass"]


def test_a_deleted_case_stops_counting_and_was_carries_it_over(reviewed):
    (reviewed / "cases/c1.yaml").unlink()
    assert cards_of(reviewed)["sql"].models[0].answers == 1
    add_case(reviewed, "c9", "sql", was="c1")
    assert outcomes(reviewed, "c9") == ["pass", "fail"]
    finish(sit(reviewed, case="c9"), "m2")
    assert outcomes(reviewed, "c9") == ["fail", "pass"]


def test_an_answer_to_an_earlier_prompt_is_stale(root):
    add_answers(root, {"c1": {"m1": "one"}}, prompt_hash=Workspace(root).cases["c1"].prompt_hash)
    finish(sit(root, case="c1"), "m1")
    assert cards_of(root)["sql"].models[0].earlier_wording == 0
    add_case(root, "c1", "sql", prompt="How?")
    model = cards_of(root)["sql"].models[0]
    assert (model.passed, model.answers, model.stale, model.earlier_wording) == (0, 1, 1, 1)
