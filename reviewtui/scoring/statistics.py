"""Intervals and a winner rule that stay honest on few cases, however often one looks."""

import math
from collections import Counter
from collections.abc import Callable, Iterable

# `Lead` averages the gain from betting these shares on A. That e-value holds however often one looks.
_BETS = [tenth / 10 for tenth in range(1, 10)]
_PROOF = 40  # The e-value that luck reaches at most once in 40.


def _bisect(holds: Callable[[float], bool], low: float, high: float) -> float:
    """The point up to which `holds` is true."""
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if holds(middle) else (low, middle)
    return low


def _beta_cdf(x: float, a: float, b: float) -> float:
    """The beta distribution, by its continued fraction, which spares every user the import of SciPy."""
    if x > (a + 1) / (a + b + 2):
        return 1 - _beta_cdf(1 - x, b, a)
    fraction, upper, lower = 1.0, 1.0, 0.0
    for step in range(1, 100_000):
        m = step // 2
        top = -(a + m) * (a + b + m) if step % 2 else m * (b - m)
        term = top * x / ((a + step - 1) * (a + step))
        lower = 1 / (1 + term * lower or 1e-300)
        upper = 1 + term / upper or 1e-300
        fraction *= upper * lower
        if abs(upper * lower - 1) < 1e-13:
            break
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    return math.exp(a * math.log(x) + b * math.log1p(-x) - log_beta) / (a * fraction)


def clopper_pearson(successes: float, trials: int) -> tuple[float, float]:
    """The 95% interval. `successes` may be a sum of case means."""
    failures = trials - successes
    low = _bisect(lambda x: _beta_cdf(x, successes, failures + 1) < 0.025, 0, 1) if successes > 1e-9 else 0.0
    high = _bisect(lambda x: _beta_cdf(x, successes + 1, failures) < 0.975, 0, 1) if failures > 1e-9 else 1.0
    return low, high


class Lead:
    """The evidence that A is better, from each case's difference in [-1, 1]."""

    def __init__(self, differences: Iterable[float], model_pairs: int = 1) -> None:
        self._tally = Counter(differences)
        self._pairs = model_pairs
        self._needed = math.log(_PROOF * model_pairs)

    def mirrored(self) -> "Lead":
        return Lead((-difference for difference in self._tally.elements()), self._pairs)

    def log_e(self, margin: float = 0.0, more_wins: int = 0) -> float:
        logs = [
            more_wins * math.log1p(bet)
            + sum(times * math.log1p(bet * (d - margin) / (1 + margin)) for d, times in self._tally.items())
            for bet in _BETS
        ]
        top = max(logs)
        return top + math.log(sum(math.exp(value - top) for value in logs) / len(logs))

    @property
    def proven(self) -> bool:
        return self.log_e() >= self._needed

    def wins_needed(self) -> int:
        """How many more straight wins would prove it."""
        wins = 0
        while self.log_e(more_wins=wins) < self._needed:
            wins += 1
        return wins

    def interval(self) -> tuple[float, float]:
        """The interval for the mean difference."""
        return self._lower_end(), -self.mirrored()._lower_end()

    def _lower_end(self) -> float:
        return _bisect(lambda margin: self.log_e(margin) >= self._needed, -1, 1)
