"""The pick: the candidate that is ahead of every other. It reads only what the card holds."""

from collections.abc import Iterable, Sequence
from typing import get_args

from reviewtui.scoring.card import Ahead, Decision, Measure, ModelCard, Pair, Pick
from reviewtui.scoring.rule import CLEAR, LOW, Price

_MEASURES: tuple[Measure, ...] = get_args(Measure)


def candidates(models: Iterable[ModelCard]) -> list[ModelCard]:
    """The models that are neither disqualified nor stopped, and are scored on half as many cases as any."""
    standing = [
        each for each in models if each.scored_cases and not (each.disqualified or each.stopped_early)
    ]
    most = max((model.scored_cases for model in standing), default=0)
    return [model for model in standing if 2 * model.scored_cases >= most]


def pairs_of(model: str, pairs: Iterable[Pair]) -> dict[str, Pair]:
    """This model's pairs, by the other model's name."""
    return {pair.b if pair.a == model else pair.a: pair for pair in pairs if model in (pair.a, pair.b)}


def beaten_by(model: ModelCard, models: Iterable[ModelCard], pairs: Iterable[Pair]) -> list[ModelCard]:
    """The models that are ahead of this one: clearly, or as candidates if they stood beside it alone."""
    own = pairs_of(model.name, pairs)

    def beats(other: ModelCard, pair: Pair) -> bool:
        if pair.passes and pair.passes.leader == other.name and abs(pair.passes.z) > CLEAR:
            return not other.disqualified
        return pair.is_ahead(other.name) and other in candidates((model, other))

    return [other for other in models if other.name in own and beats(other, own[other.name])]


def pick_among(models: Sequence[ModelCard], pairs: Sequence[Pair]) -> Pick | None:
    field = candidates(models)
    for model in field:
        own = pairs_of(model.name, pairs)
        rivals = [(other, own[other.name]) for other in field if other is not model]
        is_first = all(pair.is_ahead(model.name) for _, pair in rivals)
        # A third model with more cases can push a better one out of the field, but not hand this the pick.
        if (
            is_first
            and _does_the_work(model, [pair for _, pair in rivals])
            and not beaten_by(model, models, pairs)
        ):
            # A stopped model cannot take the pick, but "proven" must hold against it too.
            stopped = [each for each in models if each.stopped_early and not each.disqualified]
            return _pick(model, rivals + [(each, own[each.name]) for each in stopped if each.scored_cases])
    return None


def pick_that_agrees(pick: Pick | None, found: Decision) -> Pick | None:
    """Beside a decision, the pick is the model that it advises, or there is none."""
    advised = {"switch": found.new, "promising": found.new, "stay": found.current}.get(found.decision)
    if pick and pick.model == advised:
        return pick
    if advised is None or advised == found.current:
        return None
    if found.reason == "passes" or found.reason == "preference":
        return Pick(advised, "leading", found.cases, None, found.reason, found.current)
    if found.reason == "cost" or found.reason == "latency":
        return Pick(advised, found.reason, found.cases, against=found.current)
    return Pick(advised, "only_candidate", found.cases)


def _does_the_work(model: ModelCard, pairs: list[Pair]) -> bool:
    is_clear = bool(pairs) and all(pair.clear.get("passes") == model.name for pair in pairs)
    return is_clear or (model.pass_rate or 0) >= LOW


def _pick(model: ModelCard, rivals: list[tuple[ModelCard, Pair]]) -> Pick:
    """The pick, which is as sure as its closest comparison."""
    if not rivals:
        return Pick(model.name, "only_candidate", model.scored_cases)
    leads = {other.name: _lead_over(other, model, pair) for other, pair in rivals}
    gaps = {other.name: abs(pair.passes.mean) if pair.passes else 1.0 for other, pair in rivals}
    # A stopped model shares few cases because it fell behind, not because it is close.
    stopped = {other.name for other, _ in rivals if other.stopped_early and not leads[other.name].proven}
    against = min(
        leads, key=lambda name: (leads[name].proven, name in stopped, _strength(leads[name]), gaps[name])
    )
    lead = leads[against]
    if lead.on == "cost" or lead.on == "latency":
        return Pick(model.name, lead.on, lead.cases, against=against)
    if lead.proven:
        return Pick(model.name, "proven", lead.cases, None, lead.on, against)
    cheaper = {
        other.name: other.mean_cost or 0.0
        for other, pair in rivals
        if other.passed
        and not (leads[other.name].proven or other.stopped_early)
        and _costs_less(other, model, pair)
    }
    cheapest = min(cheaper, key=cheaper.__getitem__, default=None)
    return Pick(model.name, "leading", lead.cases, cheapest, lead.on, against)


def _lead_over(other: ModelCard, model: ModelCard, pair: Pair) -> Ahead:
    lead = pair.ahead
    if lead and lead.model == model.name and (lead.on == "passes" or not other.stopped_early):
        return lead
    # Failed checks on its unread answers put it behind, and the scored cases do not show those.
    return Ahead(model.name, "passes", model.scored_cases)


def _strength(lead: Ahead) -> tuple[int, ...]:
    if lead.proven:
        return (1, lead.cases)
    return (0, -_MEASURES.index(lead.on), lead.cases)


def _costs_less(model: ModelCard, than: ModelCard, pair: Pair) -> bool:
    """Whether it does on the cases that they share, and by the card's means too."""
    on_shared = pair.price(model.name).is_cheaper(pair.price(than.name))
    return on_shared and Price(model.mean_cost).is_cheaper(Price(than.mean_cost))
