"""The same cases, run each quarter."""

import json

import pytest

from tests.reports.export.test_page import exported
from tests.support import add_answers, add_case, run

QUARTERS = {  # Neither their names nor their dates' text is in the order of time.
    "zeta": ("2026-01-01T01:00:00+09:00", 1, 0.04),
    "mid": ("2025-12-31T20:00:00+00:00", 7, 0.02),
    "alpha": ("2026-07-01T00:00:00+00:00", 8, 0.01),
}


def add_run(root, model, cases, passes, **facts):
    answers = {f"c{n}": {model: "good" if n < passes else "poor"} for n in range(cases)}
    add_answers(root, answers, **facts)


@pytest.fixture
def root(tmp_path):
    for n in range(10):
        add_case(tmp_path, f"c{n}", prompt=f"{n}?", by_eye=(), checks={"mechanical": [{"contains": "good"}]})
    for model, (ran_at, passes, cost) in QUARTERS.items():
        cases = 10 if model == "alpha" else 8
        add_run(tmp_path, model, cases, passes, ran_at=ran_at, cost=cost, latency_ms=1500.0, output_tokens=90)
    run(tmp_path, "check")
    return tmp_path


def history(root, *models):
    (found,) = json.loads(run(root, "scorecard", *models, "--history", "--json").stdout)["categories"]
    return found


def test_models_come_in_the_order_of_their_runs_on_the_cases_that_all_have(root):
    found = history(root, "alpha", "mid", "zeta")
    assert (found["cases"], found["left_out"]) == (8, ["c8", "c9"])
    keys = ("model", "ran_on", "pass_rate", "change", "is_clear", "mean_cost", "mean_output_tokens")
    assert [[each[key] for key in keys] for each in found["runs"]] == [
        ["zeta", "2025-12-31", 0.125, None, None, 0.04, 90],
        ["mid", "2025-12-31", 0.875, 0.75, True, 0.02, 90],
        ["alpha", "2026-07-01", 1, 0.125, False, 0.01, 90],
    ]
    assert history(root, "alpha")["runs"][0]["pass_rate"] == 0.8


def test_a_model_with_no_date_comes_last_as_it_was_named_and_that_is_said(root):
    add_run(root, "b", 8, 4)
    add_run(root, "a", 8, 4, ran_at="last spring")
    run(root, "check")
    assert [each["model"] for each in history(root, "b", "a", "mid")["runs"]] == ["mid", "b", "a"]
    assert "no date is stored: b, a." in run(root, "scorecard", "b", "a", "mid", "--history").stdout


def test_a_model_with_nothing_scored_has_no_figure_and_hides_no_other(root):
    add_run(root, "unchecked", 8, 8, ran_at="2026-04-01", cost=9.0)
    assert [(each["pass_rate"], each["mean_cost"]) for each in history(root)["runs"]][1:] == [
        (0.875, 0.02),
        (None, None),
        (1, 0.01),
    ]


def test_it_is_drawn_in_the_terminal_and_on_the_page(root):
    printed = run(root, "scorecard", "--history", env={"COLUMNS": "100"}).stdout
    assert all(each in printed for each in ("▂▇█", "█▅▃", "+75, clear", "1.5 s", "Left out"))
    assert exported(root, "--history").values("class").count("trend") == 4
    assert "Over time" not in exported(root).text


def test_a_model_with_few_cases_shrinks_the_rows_only_if_it_is_named(root):
    add_run(root, "stray", 1, 1)
    run(root, "check")
    assert (history(root)["cases"], history(root, "mid", "stray")["cases"]) == (8, 1)
    assert "too few cases" in run(root, "scorecard", "--history").stdout


def test_no_change_is_clear_while_answers_are_pending(root):
    add_answers(root, {case: {"mid": "unchecked"} for case in ("c8", "c9")})
    mid = history(root)["runs"][1]
    assert (mid["change"], mid["is_clear"], mid["pending"]) == (0.75, False, 2)
