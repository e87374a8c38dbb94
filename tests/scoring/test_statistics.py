import math
import random

import pytest
from scipy.stats import beta

from reviewtui.scoring.statistics import Lead, clopper_pearson


@pytest.mark.parametrize(
    ("passes", "cases", "interval"),
    [
        (0, 3, (0, 0.7076)),
        (3, 3, (0.2924, 1)),
        (2.4, 3, (0.1579, 0.9994)),
        (8, 10, (0.4439, 0.9748)),
        (27, 30, (0.7347, 0.9789)),
        (700, 1000, (0.6705, 0.7283)),
    ],
)
def test_known_intervals(passes, cases, interval):
    assert clopper_pearson(passes, cases) == pytest.approx(interval, abs=5e-5)


def test_intervals_agree_with_scipy():
    rng = random.Random(1)
    for _ in range(200):
        cases = rng.choice([1, 2, 3, 12, 100, 10_000, 100_000])
        passes = rng.choice([rng.uniform(0, cases), rng.uniform(0, 0.1), cases - rng.uniform(0, 0.1)])
        expected = beta.ppf(0.025, passes, cases - passes + 1), beta.ppf(0.975, passes + 1, cases - passes)
        assert clopper_pearson(passes, cases) == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize(
    ("wins", "losses", "ties", "e", "interval"),
    [
        (3, 0, 0, 3.675, (-0.613, 1)),
        (7, 0, 0, 28.66, (-0.055, 1)),
        (8, 0, 0, 49.75, (0.033, 1)),
        (20, 5, 5, 53.84, (0.018, 0.836)),
        (60, 40, 0, 1.909, (-0.119, 0.5)),
    ],
)
def test_known_leads(wins, losses, ties, e, interval):
    lead = Lead([1] * wins + [-1] * losses + [0] * ties)
    assert math.exp(lead.log_e()) == pytest.approx(e, rel=3e-4)
    assert lead.interval() == pytest.approx(interval, abs=1e-3)
    assert (lead.proven, lead.mirrored().proven) == (e >= 40, False)


@pytest.mark.parametrize(("differences", "pairs"), [([1] * 3, 1), ([1, -1, 0.5], 3), ([-1] * 2000, 1)])
def test_the_wins_needed_are_just_enough(differences, pairs):
    needed = Lead(differences, pairs).wins_needed()
    assert [Lead(differences + [1] * wins, pairs).proven for wins in (needed - 1, needed)] == [False, True]


def test_equal_models_rarely_get_a_winner_however_often_one_looks():
    def ever_proven(differences):
        leads = (Lead(differences[:seen]) for seen in range(8, len(differences)))
        return any(lead.proven or lead.mirrored().proven for lead in leads)

    rng = random.Random(1)
    assert sum(ever_proven(rng.choices([1, -1], k=60)) for _ in range(200)) <= 10
