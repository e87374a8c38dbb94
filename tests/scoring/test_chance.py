"""The rates that the manual gives for `compare`, on fewer runs than tests/benchmarks/decisions.py."""

import pytest

from tests.scoring.chance import shares


@pytest.mark.parametrize(("cases", "runs"), [(12, 150), (40, 100), (200, 40)])
def test_equal_models_seldom_get_a_switch(tmp_path, cases, runs):
    assert shares(tmp_path, cases, (0.7, 0.7), runs)["switch"] <= 0.05


def test_a_model_that_is_20_points_better_mostly_does_on_40_cases(tmp_path):
    assert shares(tmp_path, 40, (0.8, 0.6), 100)["switch"] >= 0.6


def test_with_three_repeats_equal_models_seldom_turn_the_gate_red(tmp_path):
    assert shares(tmp_path, 20, (0.9, 0.9), 100, repeats=3, alike=0)[3] <= 0.08
