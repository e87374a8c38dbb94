import pytest

from reviewtui.reports.wording import percent, percent_range
from reviewtui.scoring.results import interval_of, mean_rate, rounded_score


@pytest.mark.parametrize(
    ("rate", "shown"),
    [
        *((0, "0%"), (0.5, "50%"), (1, "100%"), (0.996, "99.6%"), (0.004, "0.4%")),
        *((0.9996, "99.96%"), (0.0004, "0.04%"), (0.9999999, "99.99%"), (1e-9, "0.01%")),
    ],
)
def test_a_rate_is_all_or_nothing_only_if_it_is(rate, shown):
    assert percent(rate) == shown


def test_nor_is_a_stored_figure_rounded_to_all_or_nothing():
    rates = [1.0] * 30_000 + [0.0]
    assert (mean_rate(rates), mean_rate([1 - rate for rate in rates]), mean_rate([1.0])) == (
        0.9999,
        0.0001,
        1,
    )
    assert percent_range(interval_of(rates)) == "99.98–99.99%"
    assert [rounded_score(score) for score in (0, 0.04, 66.66, 99.96, 100)] == [0, 0.1, 66.7, 99.9, 100]
