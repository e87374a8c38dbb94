import pytest

from reviewtui.cases.model import Case, Check, Criterion
from reviewtui.cases.settings import Thresholds
from reviewtui.importers.batch import make_answer
from reviewtui.records import GRADER, CheckResult, Confabulation, Mark, Preference
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence


@pytest.mark.parametrize(
    ("status", "votes", "pass_at", "expected"),
    [
        ("passed", [True], 100, ("pass", 100)),
        ("passed", [False], 100, ("fail", 75)),
        ("passed", [False], 75, ("pass", 75)),
        ("failed", [True], 100, ("fail", 25)),
        ("failed", [], 100, ("pending", None)),
        ("not_run", [False], 100, ("pending", None)),
        ("passed", [True, False], 100, ("pending", None)),
        ("passed", [True, None], 100, ("pass", 100)),
        ("passed", [True, False, True], 100, ("pass", 100)),
    ],
)
def test_outcomes(status, votes, pass_at, expected):
    case = Case("c1", "sql", "Why?", checks=(Check("run", "x", weight=3),), by_eye=(Criterion("right"),))
    answer = make_answer("test", "m1", 1, "text")
    result = CheckResult(ref=answer.ref, check=case.check_hash(case.checks[0]), status=status, grader=GRADER)
    marks = [Mark(ref=answer.ref, by=f"r{n}", criterion="right", met=met) for n, met in enumerate(votes)]
    evidence = Evidence(case, [answer, result, *marks])
    outcome = outcome_of(evidence, answer, pass_at)
    assert (outcome.name, outcome.score) == expected
    evidence.add([Confabulation(ref=answer.ref, by="r9", quote="text")])
    outcome = outcome_of(evidence, answer, 0)
    assert (outcome.name, outcome.score) == ("fatal", 0)


def card(results, prefer="", **facts):
    """For m1, m2…, a word of cases: pass, fail, X fatal or . pending. A + starts the next repeat.

    `prefer` has 1, 2, t (tie) or b (both bad) for each case, between m1 and m2.
    """
    evidence = {}
    for index, word in enumerate(results.split()):
        own = {name: values[index] for name, values in facts.items()}
        for repeat, letters in enumerate(word.split("+"), 1):
            for number, letter in enumerate(letters):
                case = Case(f"c{number}", "sql", f"Why {number}?", by_eye=(Criterion("right"),))
                answer = make_answer("test", f"m{index + 1}", repeat, "text", **own)
                met = {"p": True, "f": False}.get(letter)
                records = [answer, Mark(ref=answer.ref, by="r1", criterion="right", met=met)]
                records += [Confabulation(ref=answer.ref, by="r1", quote="text")] * (letter == "X")
                evidence.setdefault(number, Evidence(case)).add(records)
    for each, letter in zip(evidence.values(), prefer, strict=False):
        winner = {"1": "second", "2": "first", "t": "tie", "b": "both_bad"}[letter]
        first, second = each.answers["m2", 1].ref, each.answers["m1", 1].ref
        each.add([Preference(ref=first, second=second, by="r1", winner=winner)])
    [found] = scorecards(evidence.values(), lambda category: Thresholds())
    return found


@pytest.mark.parametrize(
    ("results", "given", "expected"),
    [
        ("pppppppp ffffffff", {}, ("m1", "proven", 8, None)),
        ("ppppppp fffffff", {}, ("m1", "leading", 7, None)),
        ("pppppppp ffffffff ffffffff", {}, ("m1", "leading", 8, None)),
        ("pppppppp pppppppp", {"prefer": "2" * 8}, ("m2", "proven", 8, None)),
        ("pp pp", {"prefer": "2t", "cost": [1, 2]}, ("m2", "leading", 2, "m1")),
        ("pp pf", {"prefer": "22"}, ("m1", "leading", 2, None)),
        ("pp pf pf", {"cost": [30, 2, 1]}, ("m1", "leading", 2, "m3")),
        ("pp pf", {"cost": [1, 1]}, ("m1", "leading", 2, None)),
        ("pp pf", {"cost": [1, None]}, ("m1", "leading", 2, None)),
        ("pp ff", {"cost": [2, 1]}, ("m1", "leading", 2, None)),
        ("pp pp", {"cost": [2, 0], "latency_ms": [100, 200]}, ("m2", "cost", 2, None)),
        ("pp pp pf", {"cost": [3, 2, 1]}, ("m2", "cost", 2, None)),
        ("pp pp", {"cost": [1, None], "latency_ms": [200, 100]}, ("m2", "latency", 2, None)),
        ("pp pp", {"cost": [1, 0.7], "latency_ms": [1000, 600]}, None),
        ("pp pp", {"latency_ms": [40, 10]}, None),
        ("pp pp", {"cost": [0, 0]}, None),
        ("pp pp", {"cost": [9, 1], "latency_ms": [100, 201]}, ("m1", "latency", 2, None)),
        ("pffff Xpppp", {}, None),
        ("p" * 5 + "f" * 25 + " " + "f" * 30, {}, ("m1", "leading", 30, None)),
        ("ppX pff", {}, ("m2", "only_candidate", 3, None)),
        ("ppfff pp...", {}, ("m1", "only_candidate", 5, None)),
        ("ppff pf..", {}, ("m1", "leading", 2, None)),
        ("pp pp", {}, None),
        ("pp.. ..pp", {"cost": [1, 2]}, None),
        ("ff ff", {"prefer": "11", "cost": [1, 2]}, None),
        ("ff", {}, None),
        ("pX pX", {}, None),
    ],
)
def test_the_pick(results, given, expected):
    pick = card(results, **given).pick
    assert (pick and (pick.model, pick.basis, pick.compared_on, pick.cheaper)) == expected


def test_a_rate_is_the_mean_over_cases_of_their_scored_repeats():
    [model] = card("pf+p.+f+p").models
    assert (model.answers, model.scored, model.passed, model.pending) == (6, 5, 3, 1)
    assert (model.pass_rate, model.repeats_disagree) == (0.375, ["c0"])


def test_a_models_figures():
    [model] = card("ppf.", cost=[0.5], finish_reason=["length"]).models
    assert (model.pass_rate, model.interval, model.score) == (0.6667, (0.0943, 0.9916), 66.7)
    assert (model.mean_cost, model.mean_latency_ms, model.truncated) == (0.5, None, 4)


def test_pairs_count_cases_by_preference_and_both_bad_is_a_tie():
    [pair] = card("...... ......", prefer="112tb").pairs
    assert (pair.a, pair.b, pair.a_wins, pair.b_wins, pair.ties, pair.proven) == ("m1", "m2", 2, 1, 2, None)


def test_repeats_do_not_add_up_to_a_proof():
    [pair] = card("+".join("p" * 20) + " " + "+".join("f" * 20)).pairs
    assert (pair.proven, pair.passes.cases, pair.passes.wins_needed) == (None, 1, 7)
