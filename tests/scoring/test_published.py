"""Public studies give their published figures."""

import pytest

from tests.models.judging import audit_of, judges_of
from tests.support import SHARED_DATA, cards, needs_shared_data, run

pytestmark = needs_shared_data


def imported(root, study):
    (root / "cases").mkdir()
    run(root, "import", SHARED_DATA / study / "records.jsonl")
    return root


def named(entries, name, key="name"):
    return next(each for each in entries if each[key] == name)


def test_the_judge_study(tmp_path):
    judges = judges_of(imported(tmp_path, "judge-study"))
    cheap, other = judges["llama3.2"], judges["gpt-5.6-luna"]
    position = named(cheap["categories"], "easy")["position"]
    assert (position["pairs"], position["flips"], position["first_both_times"]) == (100, 45, 42)
    position = named(other["categories"], "easy")["position"]
    assert (position["pairs"], position["flips"]) == (100, 19)
    for judge, passed in ((cheap, [19, 20]), (other, [18, 17])):
        found = [named(each["marks"], "llama3.2", "model") for each in judge["categories"]]
        assert [(each["met"], each["of"]) for each in found] == [(met, 20) for met in passed]
    assert (cheap["is_contestant"], cheap["trust"], other["trust"]) == (True, "no", "unknown")
    assert [(each["self_preference"], each["cost"]["total"]) for each in (cheap, other)] == [(None, None)] * 2
    model = named(cards(tmp_path)["easy"]["models"], "claude-sonnet-5")
    assert model["mean_cost"] == pytest.approx(0.002426, abs=5e-7)
    assert model["mean_latency_ms"] == pytest.approx(4093, abs=0.5)
    assert model["mean_output_tokens"] == 238.55
    assert model["scored"] == 0


def test_the_mt_bench_votes(tmp_path):
    found = audit_of(imported(tmp_path, "mt-bench-votes"))

    def figures(voter):
        both = (voter["agreement"][key] for key in ("preferences", "preferences_without_ties"))
        return [(each["agree"], each["of"]) for each in both]

    assert figures(named(found["judges"], "gpt-4")) == [(886, 1343), (727, 859)]
    assert figures(found["reviewers"]) == [(454, 721), (388, 479)]
