"""Turns two models' evidence into what the rule takes. An unread answer may still go either way."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

from reviewtui.records import Answer, Confabulation, Mark, Preference
from reviewtui.scoring.outcomes import Outcome, is_looked_at
from reviewtui.scoring.rule import Contest, Margin, MeanPrice, Totals
from reviewtui.store.evidence import Evidence

_Bounds = tuple[float, ...]  # The least and the most.
_UNREAD, _PARTED = (-1, 1, -1, 1), (-1, 1, 1, -1)  # As `CaseBounds.preference`, of a pair that has none.
GUIDED = "in a guided review"  # The `reason` of a mark on an answer that chance alone did not choose.


class CaseBounds(NamedTuple):
    """The least and the most that NEW and OLD can score on one case, whatever its unread answers hold."""

    new: _Bounds
    old: _Bounds
    # For NEW, from -1 to 1. Then both again, with the pairs that a guide parted going the other way.
    preference: _Bounds | None
    has_results: bool


def is_guided(evidence: Evidence, outcome: Outcome) -> bool:
    return any(mark.reason == GUIDED for mark in evidence.labels(Mark, outcome.answer.ref))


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
    spans = [(sum(given) / len(given),) * 4 for given in leans.values() if given]
    # Where checks alone decide, nobody is waiting to give a preference.
    for repeat in (new.keys() & old.keys()) - leans.keys() if evidence.case.criteria else ():
        read = [each for each in (new[repeat], old[repeat]) if each and not each.is_unread]
        if len(read) < 2:
            spans.append(_UNREAD)
        elif any(is_guided(evidence, each) for each in read):
            spans.append(_PARTED)
    has_results = all(any(each.can_pass != each.can_fail for each in own) for own in outcomes)
    preference = _mean(spans) if spans else None
    return CaseBounds(_passes(new.values()), _passes(old.values()), preference, has_results)


def _passes(outcomes: Iterable[Outcome | None]) -> _Bounds:
    return _mean([(not each.can_fail, each.can_pass) if each else (0, 1) for each in outcomes])


def _mean(spans: Sequence[_Bounds]) -> _Bounds:
    return tuple(sum(ends) / len(spans) for ends in zip(*spans, strict=True))


def _margin(leads: Sequence[tuple[float, int]]) -> Margin:
    return Margin(*(round(fsum(times * lead**power for lead, times in leads), 9) for power in (1, 2)))


def contest_of(units: Iterable[tuple[Sequence[CaseBounds], int]], *, can_ask: bool = False) -> Contest:
    """Each unit is a case with its variants, and comes with the number of units that are like it.

    A guide brings likely differences together, so a lead in preference is only what the pairs that it parted
    could not undo. With `can_ask`, their preferences are yet to come, and widen the bounds.
    """
    passes, leans, has_results = [], [], False
    for unit, times in (each for each in units if each[0]):
        passes.append((_mean([each.new for each in unit]), _mean([each.old for each in unit]), times))
        has_results |= any(each.has_results for each in unit)
        if given := [each.preference for each in unit if each.preference]:
            leans.append((_mean(given), times))
    cases = sum(times for _, _, times in passes)

    def totals(end: int) -> Totals:
        ends = [(new[end], old[1 - end], times) for new, old, times in passes]
        ours, theirs = (round(sum(each[at] * each[2] for each in ends) / (cases or 1), 9) for at in (0, 1))
        far, near = (_margin([(span[at], times) for span, times in leans]) for at in (end, end + 2))
        # The middle one: the lead nearer to none, or none if the parted pairs could turn it round.
        lean = far if can_ask else sorted((far, near, Margin(0, 0)), key=lambda each: each.z)[1]
        return Totals(cases, ours, theirs, _margin([(a - b, times) for a, b, times in ends]), lean)

    is_whole = {span for each in passes for span in each[:2]} <= {(0, 0), (0, 1), (1, 1)}
    return Contest(totals(1), totals(0), has_results, is_whole)


def not_looked_at(evidence: Evidence, outcomes: Sequence[Outcome], old: str) -> list[int]:
    """The repeats of NEW in which a person has yet to look for a confabulation."""
    if evidence.case.criteria and outcomes:
        return [each.answer.ref.repeat for each in outcomes if each.is_unread]
    old_was_marked = any(mark.ref.model == old for mark in evidence.labels(Confabulation))
    if not outcomes:
        return [1] if old_was_marked else []
    refs = [each.answer.ref for each in outcomes if old_was_marked or evidence.suspects.get(each.answer.ref)]
    return [ref.repeat for ref in refs if not is_looked_at(evidence, ref)]


def mean_price(answers: Sequence[Answer | MeanPrice]) -> MeanPrice:
    """The means of the answers that report them, unless most report none."""

    def mean(values: list[float | None]) -> float | None:
        known = [value for value in values if value is not None]
        return round(sum(known) / len(known), 12) if known and 2 * len(known) >= len(values) else None

    return MeanPrice(mean([each.cost for each in answers]), mean([each.latency_ms for each in answers]))
