"""Turns two models' evidence into what the rule takes. An unread answer may still go either way."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewtui.records import Answer, Confabulation, Preference
from reviewtui.scoring.outcomes import Outcome, is_looked_at
from reviewtui.scoring.rule import Contest, MeanPrice, Totals, margin_of
from reviewtui.store.evidence import Evidence

_Bounds = tuple[float, float]  # The least and the most.


class CaseBounds(NamedTuple):
    """The least and the most that NEW and OLD can score on one case, whatever its unread answers hold."""

    new: _Bounds
    old: _Bounds
    preference: _Bounds | None  # For NEW, from -1 to 1.
    has_results: bool


def bounds_of(
    evidence: Evidence,
    models: tuple[str, str],
    outcomes: Sequence[Sequence[Outcome]],
    preferences: Iterable[Preference],
) -> CaseBounds | None:
    """One case's bounds, or None if neither model was asked. NEW comes first in `models` and `outcomes`."""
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
    return CaseBounds(
        _passes(new.values()), _passes(old.values()), _mean(spans) if spans else None, has_results
    )


def _passes(outcomes: Iterable[Outcome | None]) -> _Bounds:
    return _mean([(not each.can_fail, each.can_pass) if each else (0, 1) for each in outcomes])


def _mean(spans: Sequence[tuple[float, ...]]) -> _Bounds:
    return sum(span[0] for span in spans) / len(spans), sum(span[1] for span in spans) / len(spans)


def contest_of(units: Iterable[tuple[CaseBounds, ...]]) -> Contest:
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
