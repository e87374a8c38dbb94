"""The winner rule, for a reviewer who looks after every case. `pytest -s` prints the figures."""

import random
from functools import cache
from itertools import combinations
from math import comb
from statistics import median

import pytest

from reviewtui.scoring.statistics import Lead
from tests.models.judging import MODELS, build, load, preference
from tests.ui.review.sessions import cards_of


@cache
def is_proven(wins, losses, pairs):
    """A tie leaves the e-value as it is."""
    return Lead([1] * wins + [-1] * losses, pairs).proven


def first_proof(chance, rates, cases):
    """The first winner to be proven among models with these pass rates, and after how many cases."""
    pairs = list(combinations(range(len(rates)), 2))
    wins = [[0] * len(rates) for _ in rates]
    for seen in range(1, cases + 1):
        passed = [chance.random() < rate for rate in rates]
        for a, b in pairs:
            if passed[a] != passed[b]:
                winner, loser = (a, b) if passed[a] else (b, a)
                wins[winner][loser] += 1
                if is_proven(wins[winner][loser], wins[loser][winner], comb(len(rates), 2)):
                    return winner, seen
    return None


@pytest.mark.parametrize(("rates", "cases"), [((0.5, 0.5), 1000), ((0.9, 0.9), 300), ((0.7,) * 4, 200)])
def test_equal_models_seldom_get_a_winner(rates, cases):
    chance, runs = random.Random(1), 1000
    false = sum(first_proof(chance, rates, cases) is not None for _ in range(runs))
    print(f"{rates}, {cases} cases: a false winner in {false} of {runs}")
    assert false <= 0.05 * runs


@pytest.mark.parametrize(("rates", "cases"), [((0.9, 0.5), 100), ((0.8, 0.6), 300)])
def test_a_real_lead_is_found(rates, cases):
    chance, runs = random.Random(1), 1000
    proofs = [first_proof(chance, rates, cases) for _ in range(runs)]
    found = [seen for winner, seen in filter(None, proofs) if winner == 0]
    print(f"{rates}, {cases} cases: found in {len(found)} of {runs}, after a median of {median(found)}")
    assert len(found) >= 0.9 * runs


def test_the_head_to_head_follows_that_rule_and_says_what_would_settle_it(tmp_path):
    build(tmp_path, 8)
    for wins, needed in ((3, 5), (8, 0)):
        load(tmp_path, [preference(f"c{number}", "first", reviewer="r1") for number in range(wins)])
        [pair] = cards_of(tmp_path)["general"].pairs
        assert (pair.proven == MODELS[0]) == is_proven(wins, 0, 1)
        assert (pair.preference.interval[0] > 0) == is_proven(wins, 0, 1)
        assert pair.preference.wins_needed == needed
