"""The counts that the public data's README gives."""

import json
from collections import Counter
from functools import cache

import pytest

from tests.importers.samples import records, said, take, take_file
from tests.support import SHARED_DATA, cards, needs_shared_data, run
from tests.ui.review.sessions import cards_of

pytestmark = needs_shared_data


@pytest.fixture(scope="module")
def imported(tmp_path_factory):
    """Gives the workspace of a source, imported once. The tests only read it."""

    @cache
    def workspace_of(source):
        root = tmp_path_factory.mktemp("imported")
        assert said(take(root, SHARED_DATA / source)) == ""
        return root

    return workspace_of


def counts(root):
    """Cases, categories, and answers by model."""
    rows = records(root)
    cases = [row["category"] for row in rows if row["type"] == "case"]
    return len(cases), len(set(cases)), Counter(row["model"] for row in rows if row["type"] == "answer")


def named(rows, name):
    [row] = [each for each in rows if each["name"] == name]
    return row


def test_fastchat(imported):
    root = imported("fastchat")
    assert counts(root) == (80, 8, {"gpt-3.5-turbo": 80, "gpt-4": 80, "llama-13b": 80})
    turns = [(row["model"], each["content"]) for row in records(root, "answer") for each in row["messages"]]
    assert len(turns) == 4 * 240 and [model for model, text in turns if not text] == ["llama-13b"]


@pytest.mark.parametrize(
    "forms", [("promptfoo/results.json", "promptfoo/results.jsonl"), ("inspect/eval", "inspect/json")]
)
def test_one_run_in_either_form(tmp_path, forms):
    for form in forms:
        assert said(take(tmp_path / form, SHARED_DATA / form)) == ""
        cases, categories, answers = counts(tmp_path / form)
        assert (cases, categories, list(answers.values())) == (12, 4, [24, 24])
    assert +take(tmp_path / forms[0], SHARED_DATA / forms[1]).counts == {"unchanged": 48}
    assert {row["outcome"] for row in records(tmp_path / forms[0], "answer")} == {"pending"}


def test_a_rating_from_promptfoos_viewer_is_a_note(imported):
    root = imported("promptfoo/results-mock-human-rated.json")
    assert {row["text"].partition(".")[0] for row in records(root, "note")} == {
        "Rated pass",
        "Rated fail",
    }
    assert all("judge" in row for row in records(root, "mark"))


def test_an_older_inspect_log(imported):
    assert counts(imported("inspect/older"))[2].total() == 4


def test_judge_study(imported):
    root = imported("judge-study")
    cases, _, answers = counts(root)
    assert (cases, list(answers.values())) == (20, [40] * 5)
    judges = json.loads(run(root, "audit", "--json").stdout)["judges"]

    def part(judge, category):
        return named(named(judges, judge)["categories"], category)

    assert (
        part("llama3.2", "easy")["position"].items()
        >= {"pairs": 100, "flips": 45, "first_both_times": 42}.items()
    )
    assert part("gpt-5.6-luna", "easy")["position"]["flips"] == 19
    assert [
        (row["met"], row["of"])
        for judge in ("llama3.2", "gpt-5.6-luna")
        for category in ("easy", "hard")
        for row in part(judge, category)["marks"]
        if row["model"] == "llama3.2"
    ] == [(19, 20), (20, 20), (18, 20), (17, 20)]
    row = named(cards(root)["easy"]["models"], "claude-sonnet-5")
    means = [row[f"mean_{name}"] for name in ("cost", "latency_ms", "output_tokens")]
    assert means == pytest.approx([0.002426, 4093, 238.55], rel=3e-4)


def test_mt_bench_votes(tmp_path):
    assert said(take(tmp_path, SHARED_DATA / "mt-bench-votes")) == ""
    audit = json.loads(run(tmp_path, "audit", "--json").stdout)
    assert [
        (each["agreement"][name]["agree"], each["agreement"][name]["of"])
        for each in (*audit["judges"], audit["reviewers"])
        for name in ("preferences", "preferences_without_ties")
    ] == [(886, 1343), (727, 859), (454, 721), (388, 479)]


def test_sciagentgym(imported):
    root = imported("sciagentgym")
    assert counts(root)[0] == 14
    calls, passes, spl = Counter(), Counter(), Counter()
    for row in records(root, "answer"):
        calls[row["model"]] += sum(len(each.get("tool_calls") or ()) for each in row.get("messages", ()))
    for row in (row for card in cards(root).values() for row in card["judges"][0]["models"]):
        passes[row["name"]] += row["passed"]
        spl[row["name"]] += row["spl"] * row["labelled"]
    models = ("gpt-5", "claude-sonnet-4-20250514")
    assert [(calls[each], passes[each]) for each in models] == [(45, 7), (70, 7)]
    assert [spl[each] for each in models] == pytest.approx([4.952, 4.644], abs=2e-3)


def test_tau_bench(tmp_path):
    assert said(take(tmp_path, SHARED_DATA / "tau-bench", model="m1")) == ""
    assert counts(tmp_path) == (12, 1, {"m1": 48})
    assert sum(row["met"] for row in records(tmp_path, "mark")) == 6


@pytest.mark.parametrize("source", ["sciagentgym", "inspect/older", "promptfoo", "judge-study"])
def test_records_of_real_imports_give_the_same_scorecards(tmp_path, imported, source):
    assert said(take_file(tmp_path, "all.jsonl", records(imported(source)))) == ""
    assert cards_of(tmp_path) == cards_of(imported(source))
