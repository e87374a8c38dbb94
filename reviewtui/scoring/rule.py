"""Switch or stay: the rule, as a pure function. The manual's page on compare has it as a table."""

import math
from collections.abc import Iterable
from typing import Literal, NamedTuple

Advice = Literal["switch", "promising", "stay", "neither", "undecided"]
Reason = Literal["passes", "preference", "cost", "latency", "disqualified", "level", "low", "incomplete"]

CLEAR = 2  # Luck gives a lead beyond this z about once in 40.
LOW = 1 / 4  # A model that passes less does not do the work.
ENOUGH = 1 / 2  # What a model must pass to be advised only because the other confabulated.
FEW = 5  # Fewer cases show no lead, and no saving.
_NOISE_MS = 50  # Starting one program twice differs by this much.


class Margin(NamedTuple):
    """The sum of NEW's leads, each case's from -1 to 1, and the sum of their squares."""

    total: float
    squares: float

    @property
    def z(self) -> float:
        # Rounded, since four equal leads give exactly 2, which is not clear.
        return round(self.total / math.sqrt(self.squares), 6) if self.squares else 0.0


def margin_of(leads: Iterable[float]) -> Margin:
    leads = list(leads)
    return Margin(round(math.fsum(leads), 9), round(math.fsum(lead * lead for lead in leads), 9))


class Totals(NamedTuple):
    """One way that the cases can end."""

    cases: float
    new_rate: float
    old_rate: float
    passes: Margin
    preference: Margin


class MeanPrice(NamedTuple):
    """A model's mean for an answer, where it is known."""

    cost: float | None = None
    latency_ms: float | None = None

    def is_cheaper(self, other: "MeanPrice") -> bool:
        if self.cost is None or not other.cost or other._times_faster(self) > 2:
            return False
        return round(self.cost / other.cost, 9) <= round(2 / 3, 9)

    def is_faster(self, other: "MeanPrice") -> bool:
        return self._times_faster(other) >= 2

    def _times_faster(self, other: "MeanPrice") -> float:
        """How many times as long the other takes, if that is more than noise."""
        ours, theirs = self.latency_ms, other.latency_ms
        if ours is None or theirs is None or theirs - ours < _NOISE_MS:
            return 1
        return round(theirs / ours, 9) if ours else math.inf


class Side(NamedTuple):
    """What the rule needs to know of one model, besides its results."""

    disqualified: bool = False
    price: MeanPrice = MeanPrice()


class Contest(NamedTuple):
    """The totals if every unknown answer goes NEW's way, and if every one goes OLD's."""

    best: Totals  # For NEW.
    worst: Totals
    has_results: bool  # Some case has an outcome for both.
    is_whole: bool = True  # Each case is passed or failed outright, so a rate is a count of cases.


def decide(contest: Contest, new: Side, old: Side, *, is_looked_at: bool) -> tuple[Advice, Reason]:
    """The decision that holds at both ends. `is_looked_at`: a person has looked for NEW's confabulations."""
    best, worst = (_rule(totals, new, old) for totals in (contest.best, contest.worst))
    favours_new = best[0] in ("switch", "promising")
    if best[0] != worst[0] or not (contest.has_results or new.disqualified):
        return "undecided", "incomplete"
    if favours_new and not is_looked_at:
        return "undecided", "incomplete"
    return worst if favours_new else best


def _rule(totals: Totals, new: Side, old: Side) -> tuple[Advice, Reason]:
    """The decision if the cases end this way. The first line that holds decides."""
    cases, lead = totals.cases, totals.passes.total
    z, z_preference = totals.passes.z, totals.preference.z
    is_cheaper, is_near = new.price.is_cheaper(old.price), round(lead + cases / 20, 9) >= 0
    if new.disqualified:
        return "neither" if old.disqualified else "stay", "disqualified"
    if old.disqualified:
        return "switch" if totals.new_rate >= ENOUGH and z >= -CLEAR else "neither", "disqualified"
    if z > CLEAR:
        return "switch", "passes"
    if min(z, z_preference) < -CLEAR:
        return "stay", "passes" if z < -CLEAR else "preference"
    if max(totals.new_rate, totals.old_rate) < LOW:
        return "neither", "low"
    if z_preference > CLEAR and lead >= 0:
        return "switch", "preference"
    if is_cheaper and _is_about_as_good(totals):
        return "switch", "cost"
    if z > 1 or (z_preference > 1 and lead >= 0):
        return "promising", "passes" if z > 1 else "preference"
    if (is_cheaper or new.price.is_faster(old.price)) and cases >= FEW and is_near:
        return "promising", "cost" if is_cheaper else "latency"
    return "stay", "passes" if z < -1 else "level"


def _is_about_as_good(totals: Totals) -> bool:
    """Whether NEW is clearly less than 10 points behind."""
    return (
        round(totals.passes.total + totals.cases / 10 - CLEAR * math.sqrt(totals.passes.squares + 1), 9) >= 0
    )


def cases_to_tell(totals: Totals, new: Side, old: Side) -> int:
    """How many more cases would settle a promising result, if they went as these did."""
    lead = {"passes": totals.passes, "preference": totals.preference}.get(_rule(totals, new, old)[1])
    # A lead grows by whole cases, so not before one more goes to NEW.
    more = math.ceil(totals.cases / max(lead.total, 1)) if lead else 0
    while True:
        times = 1 + more / totals.cases
        passes, preference = (
            Margin(total * times, squares * times) for total, squares in (totals.passes, totals.preference)
        )
        later = totals._replace(cases=totals.cases + more, passes=passes, preference=preference)
        advice, reason = _rule(later, new, old)
        if advice != "promising" or (reason == "latency" and _is_about_as_good(later)):
            return more
        more += 1
