"""The pick, which is the candidate that is ahead of every other, and the models that cannot catch up."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, get_args

from reviewtui.scoring.card import Ahead, Decision, Favourite, Measure, ModelCard, Pair, Pairs, Pick
from reviewtui.scoring.outcomes import Outcome
from reviewtui.scoring.results import Results
from reviewtui.scoring.rule import CLEAR, LOW, MeanPrice

_MEASURES: tuple[Measure, ...] = get_args(Measure)


def candidate_models(models: Iterable[ModelCard]) -> list[ModelCard]:
    """The models that have a rate, are not disqualified, and are scored on half as many cases as any."""
    eligible = [each for each in models if each.pass_rate is not None and not each.disqualified]
    most = max((model.scored_cases for model in eligible), default=0)
    return [model for model in eligible if 2 * model.scored_cases >= most]


def _best_first(models: Iterable[ModelCard]) -> list[ModelCard]:
    """The order in which a model soonest meets one that it is not ahead of."""
    return sorted(
        models, key=lambda each: (-(each.pass_rate or 0), each.mean_cost or 0, each.mean_latency_ms or 0)
    )


def beaten_by(model: ModelCard, models: Iterable[ModelCard], pairs: Pairs) -> Iterator[ModelCard]:
    """The models that are ahead of this one: clearly, or as candidates if they stood beside it alone."""

    def beats(other: ModelCard) -> bool:
        pair = pairs.between(model.name, other.name)
        if pair.passes and pair.passes.leader == other.name and abs(pair.passes.z) > CLEAR:
            return not other.disqualified
        return pair.is_ahead(other.name) and other in candidate_models((model, other))

    return (other for other in _best_first(models) if other.name != model.name and beats(other))


def pick_among(models: Sequence[ModelCard], pairs: Pairs) -> Pick | None:
    if any(each.is_part_read for each in models):
        return None
    running = candidate_models(models)
    ranked = _best_first(running)

    def is_first(model: ModelCard) -> bool:
        return all(
            pairs.between(model.name, each.name).is_ahead(model.name) for each in ranked if each is not model
        )

    if (model := next(filter(is_first, ranked), None)) is None:
        return None
    own = pairs.of(model.name)
    others = [(other, own[other.name]) for other in running if other is not model]
    # A better model may be no candidate only because a third has more cases. Then there is no pick.
    if not _passes_enough(model, others) or any(beaten_by(model, models, pairs)):
        return None
    # A stopped model cannot take the pick, and nothing is proven against it.
    stopped = [each for each in models if each.stopped_early and each.contends]
    return _pick(model, others + [(each, own[each.name]) for each in stopped])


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


def _passes_enough(model: ModelCard, others: list[tuple[ModelCard, Pair]]) -> bool:
    is_clear = bool(others) and all(pair.clear.get("passes") == model.name for _, pair in others)
    return is_clear or (model.pass_rate or 0) >= LOW


def _pick(model: ModelCard, others: list[tuple[ModelCard, Pair]]) -> Pick:
    """The pick, which is as sure as its closest comparison."""
    if not others:
        return Pick(model.name, "only_candidate", model.scored_cases)
    behind = Ahead(model.name, "passes", model.scored_cases)  # For a stopped model, which has no figures.
    leads = {other.name: pair.ahead or behind for other, pair in others}
    gaps = {other.name: abs(pair.passes.mean) if pair.passes else 1.0 for other, pair in others}
    stopped = {other.name for other, _ in others if other.stopped_early}  # Behind for certain, so not close.
    against = min(leads, key=lambda x: (leads[x].proven, x in stopped, _strength(leads[x]), gaps[x]))
    lead = leads[against]
    if lead.on == "cost" or lead.on == "latency":
        return Pick(model.name, lead.on, lead.cases, against=against)
    if lead.proven:
        return Pick(model.name, "proven", lead.cases, None, lead.on, against)
    cheaper = {
        other.name: other.mean_cost or 0.0
        for other, pair in others
        if other.passed
        and not (leads[other.name].proven or other.stopped_early)
        and _costs_less(other, model, pair)
    }
    cheapest = min(cheaper, key=cheaper.__getitem__, default=None)
    return Pick(model.name, "leading", lead.cases, cheapest, lead.on, against)


def _strength(lead: Ahead) -> tuple[int, ...]:
    return (1, lead.cases) if lead.proven else (0, -_MEASURES.index(lead.on), lead.cases)


def _costs_less(model: ModelCard, than: ModelCard, pair: Pair) -> bool:
    """Whether it does on the cases that they share, and by the card's means too."""
    on_shared = pair.price(model.name).is_cheaper(pair.price(than.name))
    return on_shared and MeanPrice(model.mean_cost).is_cheaper(MeanPrice(than.mean_cost))


# Which models can still be a category's pick, whatever their unread answers hold.


class Prospect(NamedTuple):
    """What one model's answers to one case can still come to."""

    unread: int
    # The pass rate if every unread answer passes that can. Like a card's, it leaves out answers that
    # wait for a check or are disputed; `worst` and `best` count those, as failing and as passing.
    reach: float | None
    worst: float
    best: float


Family = tuple[Prospect | None, ...]  # One model's prospects on a case and its variants.


def prospect_of(outcomes: Sequence[Outcome]) -> Prospect:
    best, worst = [each.can_pass for each in outcomes], [not each.can_fail for each in outcomes]
    counted = [
        passes
        for each, passes in zip(outcomes, best, strict=True)
        if each.scored or (each.has_every_result and "disputed" not in each.criteria)
    ]
    reach = _mean(counted) if counted else None
    return Prospect(sum(each.is_unread for each in outcomes), reach, _mean(worst), _mean(best))


def _mean(values: Sequence[float]) -> float:
    return sum(values) / len(values)


class PassTotals:
    """Sums over a category's families. Equal families share a number, and each kind is added up once."""

    def __init__(self, families: Mapping[str, Iterable[Family]]) -> None:
        self._numbers: dict[Family, int] = {}
        self._columns = {model: list(map(self._number, own)) for model, own in families.items()}
        self._leads: dict[tuple[str, str], tuple[float, float]] = {}
        self._unread, self._units, self.reach = Counter[str](), Counter[str](), dict[str, float]()
        for model in families:
            self._add_up(model)

    def _number(self, family: Family) -> int:
        return self._numbers.setdefault(family, len(self._numbers))

    def change(self, model: str, place: int, family: Family) -> None:
        if self._columns[model][place] != self._number(family):
            self._columns[model][place] = self._number(family)
            self._leads = {pair: leads for pair, leads in self._leads.items() if model not in pair}
            self._add_up(model)

    def _add_up(self, model: str) -> None:
        kinds, rates, self._unread[model] = list(self._numbers), [], 0
        for kind, times in Counter(self._columns[model]).items():
            self._unread[model] += times * sum(each.unread for each in kinds[kind] if each)
            if own := [each.reach for each in kinds[kind] if each and each.reach is not None]:
                rates += [_mean(own)] * times
        self._units[model], self.reach[model] = len(rates), round(_mean(rates or [0]), 9)

    def lead(self, a: str, b: str) -> tuple[float, float]:
        """A's lead on the cases that both answered: in reach, as the pick compares them, and at the least."""
        if (a, b) not in self._leads:
            kinds, lead, least = list(self._numbers), 0.0, 0.0
            meetings = Counter(zip(self._columns[a], self._columns[b], strict=True))
            for (ours, theirs), times in meetings.items():
                shared = [(x, y) for x, y in zip(kinds[ours], kinds[theirs], strict=True) if x and y]
                leads = [x.reach - y.reach for x, y in shared if x.reach is not None and y.reach is not None]
                lead += times * _mean(leads or [0])
                least += times * _mean([x.worst - y.best for x, y in shared] or [0])
            self._leads[a, b] = round(lead, 7), round(least, 7)
        return self._leads[a, b]

    def leaders(self, eligible: Collection[str]) -> list[str]:
        """The fully read candidates that no other fully read model is ahead of on passes."""
        read = [model for model in eligible if not self._unread[model] and self._units[model]]
        return [
            model
            for model in read
            if all(self._can_meet(model, other) for other in read)
            and not any(self.lead(other, model)[0] > 0 and self._can_meet(other, model) for other in read)
        ]

    def behind(self, eligible: Collection[str]) -> set[str]:
        """Those of the models that are not disqualified that can neither be the pick nor change it."""
        if not (leaders := self.leaders(eligible)):
            return set()
        most = max(self._units[model] for model in leaders)

        # So poor a leader is the pick only if it is clearly ahead of every candidate.
        is_low = any(self.reach[model] < LOW for model in leaders)

        def raises_the_bar(model: str) -> bool:
            """Whether it has so many cases that it decides which of the others are candidates."""
            return self._units[model] > most and not all(self._can_meet(other, model) for other in eligible)

        # Where models answered different cases, being behind one leader is not being behind the next.
        behind = (model for model in eligible if all(min(self.lead(each, model)) > 0 for each in leaders))
        return {model for model in behind if not (self._unread[model] and (is_low or raises_the_bar(model)))}

    def _can_meet(self, model: str, other: str) -> bool:
        """Whether it has enough cases to be a candidate beside the other."""
        return 2 * self._units[model] >= self._units[other]


def mark_out_of_reach(results: Results, cards: Sequence[ModelCard]) -> None:
    """Marks those that cannot catch up with another of these, and takes away the rates of the partly read."""

    def families(own: Mapping[str, Sequence[Outcome]]) -> list[Family]:
        return [
            tuple(prospect_of(own[at]) if at in own else None for at in each) for each in results.families
        ]

    eligible = {card.name: families(results.outcomes[card.name]) for card in cards if not card.disqualified}
    behind = PassTotals(eligible).behind(eligible)
    for card in cards:
        card.out_of_reach = card.disqualified or card.name in behind
        if card.stopped_early:
            results.unrated.add(card.name)
            results.pass_rates[card.name] = {}
            card.pass_rate = card.interval = card.score = card.band = card.spl = card.recovery_rate = None
            card.by_level, card.variants, card.pass_k, card.by_steps = [], [], [], []


def most_preferred(models: Sequence[ModelCard], pairs: Pairs) -> list[Favourite]:
    """The models in the running with the most preferences won beyond those lost."""
    won, lost = Counter[str](), Counter[str]()
    for (a, b), leans in pairs.leans.items():
        for_a, for_b = sum(lean > 0 for lean in leans.values()), sum(lean < 0 for lean in leans.values())
        won.update({a: for_a, b: for_b})
        lost.update({a: for_b, b: for_a})
    names = [each.name for each in models if each.name in won and not each.disqualified]
    most = max((won[name] - lost[name] for name in names), default=0)
    return [Favourite(name, won[name], lost[name]) for name in names if won[name] - lost[name] == most]


def favourite(models: Sequence[ModelCard], pairs: Pairs) -> Favourite | None:
    """With nothing scored, the one model that preferences put ahead."""
    if any(model.scored for model in models if not model.disqualified):
        return None
    best = most_preferred(models, pairs)
    return best[0] if len(best) == 1 and best[0].won > best[0].lost else None
