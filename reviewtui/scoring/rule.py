"""Switch or stay: the rule, as a pure function. The manual's page on compare has it as a table."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from reviewtui.records import Answer, Confabulation, Preference
from reviewtui.scoring.outcomes import Outcome, is_looked_at
from reviewtui.store.evidence import Evidence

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
        if self.cost is None or not other.cost or other._time_saved(self) > 2:
            return False
        return round(self.cost / other.cost, 9) <= round(2 / 3, 9)

    def is_faster(self, other: "MeanPrice") -> bool:
        return self._time_saved(other) >= 2

    def _time_saved(self, other: "MeanPrice") -> float:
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
    cases, lead, z, zp = totals.cases, totals.passes.total, totals.passes.z, totals.preference.z
    is_cheaper, is_near = new.price.is_cheaper(old.price), round(lead + cases / 20, 9) >= 0
    if new.disqualified:
        return "neither" if old.disqualified else "stay", "disqualified"
    if old.disqualified:
        return "switch" if totals.new_rate >= ENOUGH and z >= -CLEAR else "neither", "disqualified"
    if z > CLEAR:
        return "switch", "passes"
    if min(z, zp) < -CLEAR:
        return "stay", "passes" if z < -CLEAR else "preference"
    if max(totals.new_rate, totals.old_rate) < LOW:
        return "neither", "low"
    if zp > CLEAR and lead >= 0:
        return "switch", "preference"
    if is_cheaper and _is_about_as_good(totals):
        return "switch", "cost"
    if z > 1 or (zp > 1 and lead >= 0):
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


# Two models' cases as the rule takes them: each with the least and the most that it can come to.

_Bounds = tuple[float, float]  # The least and the most.


class Stake(NamedTuple):
    """The least and the most that one case can still give to NEW and to OLD."""

    new: _Bounds
    old: _Bounds
    preference: _Bounds | None  # For NEW, from -1 to 1.
    has_results: bool


def stake_of(
    evidence: Evidence,
    models: tuple[str, str],
    outcomes: Sequence[Sequence[Outcome]],
    preferences: Iterable[Preference],
) -> Stake | None:
    """One case's stake, or None if neither model was asked. NEW comes first in `models` and `outcomes`."""
    new, old = (
        dict.fromkeys(evidence.absent_repeats(model)) | {each.answer.ref.repeat: each for each in own}
        for model, own in zip(models, outcomes, strict=True)
    )
    if not (new or old):
        return None
    new, old = new or dict.fromkeys(old), old or dict.fromkeys(new)
    leans: dict[int, list[int]] = defaultdict(list)
    for each in preferences:
        leans[each.ref.repeat] += [each.lean(models[0])] * each.blind
    spans = [(sum(given) / len(given),) * 2 for given in leans.values() if given]
    # Where checks alone decide, nobody is waiting to give a preference.
    for repeat in (new.keys() & old.keys()) - leans.keys() if evidence.case.criteria else ():
        if any(each is None or each.is_unread for each in (new[repeat], old[repeat])):
            spans.append((-1, 1))
    has_results = all(any(each.can_pass != each.can_fail for each in own) for own in outcomes)
    return Stake(_passes(new.values()), _passes(old.values()), _mean(spans) if spans else None, has_results)


def _passes(outcomes: Iterable[Outcome | None]) -> _Bounds:
    return _mean([(not each.can_fail, each.can_pass) if each else (0, 1) for each in outcomes])


def _mean(spans: Sequence[tuple[float, ...]]) -> _Bounds:
    return sum(span[0] for span in spans) / len(spans), sum(span[1] for span in spans) / len(spans)


def contest_of(units: Iterable[tuple[Stake, ...]]) -> Contest:
    """Each unit is a case with its variants. Most units are alike, so each kind is worked out once."""
    new: list[_Bounds] = []
    old: list[_Bounds] = []
    leans: list[_Bounds] = []
    kinds = Counter(unit for unit in units if unit)
    for unit, times in kinds.items():
        new += [_mean([each.new for each in unit])] * times
        old += [_mean([each.old for each in unit])] * times
        if given := [each.preference for each in unit if each.preference]:
            leans += [_mean(given)] * times

    def totals(end: int) -> Totals:
        ours, theirs = [span[end] for span in new], [span[1 - end] for span in old]
        rates = (round(sum(own) / max(len(own), 1), 9) for own in (ours, theirs))
        passes = margin_of(a - b for a, b in zip(ours, theirs, strict=True))
        return Totals(len(new), next(rates), next(rates), passes, margin_of(span[end] for span in leans))

    has_results = any(each.has_results for unit in kinds for each in unit)
    return Contest(totals(1), totals(0), has_results, {*new, *old} <= {(0, 0), (0, 1), (1, 1)})


def not_looked_at(evidence: Evidence, outcomes: Sequence[Outcome], old: str) -> list[int]:
    """The repeats of NEW in which a person has yet to look for a confabulation."""
    old_was_marked = any(mark.ref.model == old for mark in evidence.labels(Confabulation))
    if old_was_marked and not outcomes:
        return [1]

    def waits(outcome: Outcome) -> bool:
        if evidence.case.criteria:
            return outcome.is_unread
        ref = outcome.answer.ref
        return bool(old_was_marked or evidence.suspects.get(ref)) and not is_looked_at(evidence, ref)

    return [each.answer.ref.repeat for each in outcomes if waits(each)]


def mean_price(answers: Sequence[Answer | MeanPrice]) -> MeanPrice:
    """The means of the answers that report them, unless most report none."""

    def mean(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(sum(known) / len(known), 12) if known and 2 * len(known) >= len(values) else None

    return MeanPrice(mean([each.cost for each in answers]), mean([each.latency_ms for each in answers]))
