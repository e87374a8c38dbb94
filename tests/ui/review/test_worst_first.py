"""What a guided review asks for, what its order gives away, and what may be made of a part-read model."""

import json
from collections import Counter

import pytest
from msgspec import to_builtins

from reviewtui.cases.settings import Thresholds
from reviewtui.records import GRADER, OVERALL, CheckResult, Confabulation, Lookup, Mark, Preference, Suspect
from reviewtui.scoring.decision import decision_on
from reviewtui.scoring.results import Results
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from tests.support import add_case, run, write
from tests.ui.driving import build, reviewing
from tests.ui.review.simulated import (
    InMemory,
    add_verdict,
    answers_in,
    card_of,
    deal,
    deal_one_sided,
    review,
    review_fully,
    score,
)
from tests.ui.review.test_guided import SPREAD, on_disk, plain_cases, sit


def is_failed_by_judge(pairing, side):
    return any(not mark.met for mark in pairing.evidence.labels(Mark, pairing.refs[side], judge=True))


def decision(workspace):
    return decision_on("general", Results(workspace.all_evidence(), 100), Thresholds(), "new", "old")


@pytest.mark.parametrize(
    "doubt",
    [
        lambda ref: Mark(ref=ref, by="j", judge=True, criterion="right", met=False),
        lambda ref: Mark(ref=ref, by="j", judge=True, criterion=OVERALL, met=False),
        lambda ref: Confabulation(ref=ref, by="j", judge=True, quote="pass"),
        lambda ref: Lookup(ref=ref, suspects=(Suspect("pass", "It is not there.", 0),)),
    ],
)
def test_a_doubted_answer_comes_first_and_never_alone(tmp_path, doubt):
    workspace = plain_cases(tmp_path, 8)
    for case, model in (("c1", "a"), ("c4", "b"), ("c6", "c")):
        deal(workspace, dict.fromkeys("abc", 1), 0)
        ref = workspace.evidence(workspace.cases[case]).answers[model, 1].ref
        workspace.records[case].append(doubt(ref))
        first = next(
            each
            for each in review(workspace, "abc", guided=True)
            if ref.model in {x.model for x in each.refs}
        )
        assert (first.case.id, first.is_pair) == (case, True)


def test_neither_the_side_nor_a_lone_answer_tells_what_the_judge_failed(tmp_path):
    workspace, sides, alone = plain_cases(tmp_path, 20), Counter(), Counter()
    for seed in range(30):
        deal(workspace, SPREAD, seed, judge=0.85)
        for pairing in review(workspace, SPREAD, guided=True):
            failed = [side for side in pairing.sides if is_failed_by_judge(pairing, side)]
            if pairing.is_pair:
                sides.update(failed if len(failed) == 1 else [])
            else:
                alone[bool(failed)] += 1
    assert sides.total() > 200 and 0.43 < sides[0] / sides.total() < 0.57
    assert (
        alone.total() > 100 and 0.15 < alone[True] / alone.total() < 0.3
    )  # As of all the best model's: 0.22.


async def test_a_screen_is_the_same_whichever_side_the_judge_failed(tmp_path):
    seen = []
    for doubted in ("m1", "m2"):
        build(root := tmp_path / doubted, ("c1", "c2", "c3"))
        workspace = Workspace(root)
        evidence = workspace.evidence(workspace.cases["c2"])
        ref = evidence.answers[doubted, 1].ref
        workspace.record(evidence, [Mark(ref=ref, by="arbiter", judge=True, criterion="right", met=False)])
        async with reviewing(root, size=(80, 24), guided=True) as screen:
            seen.append(
                [screen.text, *[await screen.press(key) for key in ("3", "o", "escape", "3", "3", "s")]]
            )
    assert seen[0] == seen[1] and "c2" in seen[0][0] and " blind" in seen[0][0] and "Cases" in seen[0][2]
    assert not any(word in text for text in seen[0] for word in ("arbiter", "judge", "m1", "m2"))


def test_two_models_with_no_doubt_share_every_screen(tmp_path):
    workspace = plain_cases(tmp_path, 12)
    deal(workspace, {"a": 0.9, "b": 0.3}, 0)
    assert [each.is_pair for each in review(workspace, "ab", guided=True)] == [True] * 12
    deal(workspace, {"a": 0.9, "b": 0.3}, 0, judge=1)
    assert len(answers_in(review(workspace, "ab", guided=True))) < 18


def test_an_answer_that_failed_a_check_is_read_only_if_it_is_the_winners(tmp_path):
    for number in range(5):
        add_case(tmp_path, f"c{number}", prompt=f"Why {number}?", checks={"mechanical": [{"contains": "x"}]})
    deal(workspace := InMemory(tmp_path), dict.fromkeys("abc", 1), 0)
    failing = [("c0", "a"), ("c1", "b"), ("c2", "b"), ("c3", "c"), ("c4", "c")]
    for case_id, model in failing:
        case = workspace.cases[case_id]
        ref, check = workspace.evidence(case).answers[model, 1].ref, case.check_hash(case.checks[0])
        workspace.records[case_id].append(CheckResult(ref=ref, check=check, status="failed", grader=GRADER))
    read = [(each.case.id, ref.model) for each in review(workspace, "abc", guided=True) for ref in each.refs]
    assert (len(read), {model for _, model in read}, read[-1]) == (5, {"a"}, ("c0", "a"))
    assert (card_of(workspace).pick.model, card_of(workspace).model("a").pass_rate) == ("a", 0.8)


def test_enter_goes_on_once_no_row_can_change_an_outcome(tmp_path):
    for case in on_disk(tmp_path, a="ppp", b="ppp", c="ppp").cases:
        add_case(tmp_path, case, by_eye=("right", "brief"))
    session = sit(tmp_path, "abc")
    session.marking.score_row(False, False)
    assert session.onward() != session.cursor.position


def test_two_models_are_asked_at_once_for_a_preference_that_their_decision_needs(tmp_path):
    session = Session(
        on_disk(tmp_path, old="ppp", new="ppp"), ["old", "new"], Selection(guided=True, old_then_new=True)
    )
    session.marking.score_row(True, True)
    assert session.onward() == session.cursor.position
    session.marking.score_row(True, True)
    assert session.onward() != session.cursor.position


def test_a_switch_waits_for_a_look_at_the_rest_of_new(tmp_path):
    write(tmp_path / "reviewtui.yaml", "current: old")
    deal(workspace := plain_cases(tmp_path, 24), {"best": 1, "new": 0.8, "old": 0}, 1, judge=1)
    review(workspace, ["best", "new", "old"], guided=True)
    card = card_of(workspace)
    assert card.decisions == {"best": "switch", "new": "switch"}
    assert [(each.out_of_reach, each.stopped_early) for each in card.models] == [
        (False, False),
        (True, False),
        (True, True),
    ]


RATES = (
    "pass_rate",
    "interval",
    "score",
    "band",
    "spl",
    "recovery_rate",
    "by_level",
    "variants",
    "pass_k",
    "by_steps",
)


def test_a_part_read_model_has_no_rate_and_no_proof_at_any_time(tmp_path):
    workspace, rates, looks = plain_cases(tmp_path, 40), {"old": 0.5, "new": 0.5}, []

    def look():
        card, found = card_of(workspace), decision(workspace)
        if unread := [each for each in card.models if each.waiting.unreviewed]:
            assert not any(to_builtins(each)[key] for each in unread for key in RATES)
            for pair in (*card.pairs, found.pair):
                assert not (pair.passes or pair.preference or pair.proven or pair.pass_rates or pair.ahead)
                assert pair.a_wins + pair.b_wins + pair.ties == 0
            assert not found.pass_rates and found.sure != "proven"
            assert card.pick is None or all(each.stopped_early for each in unread)
            looks.append(card)

    deal_one_sided(workspace, rates, 0)
    review(workspace, rates, look, guided=True, limit=9)
    # An ordinary review's card shows only finished cases, which are then the guide's.
    read = {each.case.id for each in workspace.all_evidence() if each.preferences()}
    [card] = scorecards(
        workspace.all_evidence(), workspace.settings.thresholds, shown=lambda case, _: case in read
    )
    assert [(each.scored > 3, each.pass_rate) for each in card.models] == [(True, None)] * 2
    review(workspace, rates, look, guided=True)
    assert len(looks) > 30
    review_fully(workspace, rates)
    assert all(each.pass_rate for each in card_of(workspace).models)


def test_preferences_where_a_one_sided_judge_pointed_bring_no_switch(tmp_path):
    workspace = on_disk(tmp_path, old="f" * 8 + "p" * 8, new="p" * 8 + "f" * 8)
    for evidence in workspace.all_evidence():
        old, new = (evidence.answers[model, 1] for model in ("old", "new"))
        if old.text.startswith("fail"):
            workspace.record(
                evidence, [Preference(ref=new.ref, second=old.ref, by="r1", winner="first", shuffled=False)]
            )
    for model in ("old", "new"):
        review(Workspace(tmp_path), [model], guided=True)
    assert (decision(Workspace(tmp_path)).decision, decision(Workspace(tmp_path)).reason) == ("stay", "level")


def test_a_copy_of_the_records_is_still_known_to_be_part_read(tmp_path):
    on_disk(tmp_path / "one", a="ppp", b="ppp")
    score(sit(tmp_path / "one", "ab"))
    write(
        tmp_path / "two" / "records.jsonl", run(tmp_path / "one", "export", "-", "--format", "jsonl").stdout
    )
    run(tmp_path / "two", "import", "records.jsonl")
    [card] = json.loads(run(tmp_path / "two", "scorecard", "--json").stdout)["categories"]
    assert [(each["scored"], each["pass_rate"]) for each in card["models"]] == [(1, None)] * 2


def test_the_card_of_an_unfinished_guided_review_says_so(tmp_path):
    on_disk(tmp_path, a="ppp", b="ppp")
    score(sit(tmp_path, "ab"))
    said = " ".join(run(tmp_path, "scorecard").stdout.split())
    assert "No pick: the guided review is not finished" in said and "%" not in said


def test_a_one_sided_judge_puts_no_equal_model_behind(tmp_path):
    deal_one_sided(workspace := plain_cases(tmp_path, 40), {"new": 0.5, "old": 0.5}, 0)
    looks = []
    review(workspace, ["new", "old"], lambda: looks.append(decision(workspace).behind), guided=True)
    assert looks[20:] and not any(looks)


def test_doubts_on_failed_answers_cost_two_models_no_more_screens_than_a_full_review(tmp_path):
    for number in range(8):
        add_case(tmp_path, f"c{number}", prompt=f"Why {number}?", checks={"mechanical": [{"contains": "x"}]})
    write(tmp_path / "reviewtui.yaml", "current: old")
    workspace = InMemory(tmp_path)
    for seed in range(30):
        deal(workspace, {"new": 0.7, "old": 0.3}, seed)
        for each in workspace.all_evidence():
            failed = [
                x for x in each.answers.values() if each.ruling(x.ref, each.case.checks[0]).status == "failed"
            ]
            for answer in failed:
                add_verdict(workspace, each.case, answer, False)
        assert len(review(workspace, ["new", "old"], guided=True)) <= 8, seed
        assert card_of(workspace).decision.decision != "undecided"
