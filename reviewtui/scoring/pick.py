"""The pick, which is the candidate that is ahead of every other, and the models that cannot catch up."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import permutations
from typing import NamedTuple, get_args

from reviewtui.scoring.card import Ahead, Decision, Favourite, Measure, ModelCard, Pair, Pick
from reviewtui.scoring.outcomes import Outcome
from reviewtui.scoring.results import Results
from reviewtui.scoring.rule import CLEAR, LOW, MeanPrice

_MEASURES: tuple[Measure, ...] = get_args(Measure)


def candidate_models(models: Iterable[ModelCard]) -> list[ModelCard]:
    """The models that are neither disqualified nor stopped, and are scored on half as many cases as any."""
    eligible = [
        each for each in models if each.scored_cases and not (each.disqualified or each.stopped_early)
    ]
    most = max((model.scored_cases for model in eligible), default=0)
    return [model for model in eligible if 2 * model.scored_cases >= most]


def pairs_of(model: str, pairs: Iterable[Pair]) -> dict[str, Pair]:
    """This model's pairs, by the other model's name."""
    return {pair.other(model): pair for pair in pairs if model in (pair.a, pair.b)}


def beaten_by(model: ModelCard, models: Iterable[ModelCard], pairs: Iterable[Pair]) -> list[ModelCard]:
    """The models that are ahead of this one: clearly, or as candidates if they stood beside it alone."""
    own = pairs_of(model.name, pairs)

    def beats(other: ModelCard, pair: Pair) -> bool:
        if pair.passes and pair.passes.leader == other.name and abs(pair.passes.z) > CLEAR:
            return not other.disqualified
        return pair.is_ahead(other.name) and other in candidate_models((model, other))

    return [other for other in models if other.name in own and beats(other, own[other.name])]


def pick_among(models: Sequence[ModelCard], pairs: Sequence[Pair]) -> Pick | None:
    running = candidate_models(models)
    for model in running:
        own = pairs_of(model.name, pairs)
        others = [(other, own[other.name]) for other in running if other is not model]
        is_first = all(pair.is_ahead(model.name) for _, pair in others)
        # A better model may be no candidate only because a third has more cases. Then there is no pick.
        if (
            is_first
            and _passes_enough(model, [pair for _, pair in others])
            and not beaten_by(model, models, pairs)
        ):
            # A stopped model cannot take the pick, but "proven" must hold against it too.
            stopped = [each for each in models if each.stopped_early and not each.disqualified]
            return _pick(model, others + [(each, own[each.name]) for each in stopped if each.scored_cases])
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


def _passes_enough(model: ModelCard, pairs: list[Pair]) -> bool:
    is_clear = bool(pairs) and all(pair.clear.get("passes") == model.name for pair in pairs)
    return is_clear or (model.pass_rate or 0) >= LOW


def _pick(model: ModelCard, others: list[tuple[ModelCard, Pair]]) -> Pick:
    """The pick, which is as sure as its closest comparison."""
    if not others:
        return Pick(model.name, "only_candidate", model.scored_cases)
    leads = {other.name: _lead_over(other, model, pair) for other, pair in others}
    gaps = {other.name: abs(pair.passes.mean) if pair.passes else 1.0 for other, pair in others}
    # A stopped model shares few cases because it fell behind, not because it is close.
    stopped = {other.name for other, _ in others if other.stopped_early and not leads[other.name].proven}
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
        for other, pair in others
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
    return on_shared and MeanPrice(model.mean_cost).is_cheaper(MeanPrice(than.mean_cost))


# Which models can still be a category's pick, whatever their unread answers hold.

_ROUNDING = 1e-7


class Prospect(NamedTuple):
    """What one model's answers to one case can still come to."""

    unread: int
    # The pass rate if every unread answer passes that can. Like a card's, it leaves out answers that
    # wait for a check or are disputed; `worst` and `best` count those, as failing and as passing.
    reach: float | None
    worst: float
    best: float


# A case and its variants: for each, every model's prospect, in the order of `Race.models`.
Family = tuple[tuple[Prospect | None, ...], ...]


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
    """Running sums over a category's families, so that one changed case costs the same at any size."""

    def __init__(self, models: Sequence[str], families: Iterable[Family]) -> None:
        self.models = list(models)
        self.unread: Counter[str] = Counter()
        self._units: Counter[str] = Counter()
        self._reach: dict[str, float] = defaultdict(float)
        # The first model's lead over the second, on the cases that both answered, as the pick compares them.
        self._lead: dict[tuple[str, str], float] = defaultdict(float)
        self._least_lead: dict[tuple[str, str], float] = defaultdict(float)
        for family, times in Counter(families).items():
            self.add(family, times)

    def add(self, family: Family, times: int = 1) -> None:
        """Counts a family, or with -1 takes it out again."""
        columns = dict(zip(self.models, zip(*family, strict=True), strict=True))
        for model, column in columns.items():
            self.unread[model] += times * sum(each.unread for each in column if each)
            if rates := [each.reach for each in column if each and each.reach is not None]:
                self._units[model] += times
                self._reach[model] += times * _mean(rates)
        for a, b in permutations(self.models, 2):
            shared = [(x, y) for x, y in zip(columns[a], columns[b], strict=True) if x and y]
            if leads := [x.reach - y.reach for x, y in shared if x.reach is not None and y.reach is not None]:
                self._lead[a, b] += times * _mean(leads)
            if shared:
                self._least_lead[a, b] += times * _mean([x.worst - y.best for x, y in shared])

    def reach(self, model: str) -> float:
        return round(self._reach[model] / self._units[model], 9) if self._units[model] else 0.0

    def is_level(self, a: str, b: str) -> bool:
        return abs(self._lead[a, b]) <= _ROUNDING

    def leaders(self, eligible: Collection[str]) -> list[str]:
        """The fully read candidates that no other fully read model is ahead of on passes."""
        read = [model for model in eligible if not self.unread[model] and self._units[model]]
        return [
            model
            for model in read
            if all(self._can_meet(model, other) for other in read)
            and not any(
                self._lead[other, model] > _ROUNDING and self._can_meet(other, model) for other in read
            )
        ]

    def behind(self, eligible: Collection[str]) -> set[str]:
        """Those of the models that are not disqualified that can neither be the pick nor change it."""
        if not (leaders := self.leaders(eligible)):
            return set()
        most = max(self._units[model] for model in leaders)

        def raises_the_bar(model: str) -> bool:
            """Whether it has so many cases that it decides which of the others are candidates."""
            return self._units[model] > most and not all(self._can_meet(other, model) for other in eligible)

        # Where models answered different cases, being behind one leader is not being behind the next.
        return {
            model
            for model in eligible
            if all(
                min(self._lead[each, model], self._least_lead[each, model]) > _ROUNDING for each in leaders
            )
            and not (self.unread[model] and raises_the_bar(model))
        }

    def _can_meet(self, model: str, other: str) -> bool:
        """Whether it has enough cases to be a candidate beside the other."""
        return 2 * self._units[model] >= self._units[other]


def mark_out_of_reach(results: Results, cards: Sequence[ModelCard]) -> None:
    """Marks the cards of the models that cannot catch up with another of these."""
    eligible = [card.name for card in cards if not card.disqualified]
    behind: set[str] = set()
    if eligible[1:] and any(card.scored and not card.waiting.unreviewed for card in cards):
        families = defaultdict(list)
        for case_id in results.cases:
            answered = (results.outcomes[model].get(case_id) for model in eligible)
            row = tuple(prospect_of(each) if each else None for each in answered)
            families[results.unit_of[case_id]].append(row)
        behind = PassTotals(eligible, map(tuple, families.values())).behind(eligible)
    for card in cards:
        card.out_of_reach = card.disqualified or card.name in behind


def most_preferred(models: Sequence[ModelCard], pairs: Sequence[Pair]) -> list[Favourite]:
    """The models in the running with the most preferences won beyond those lost."""
    won, lost = Counter[str](), Counter[str]()
    for pair in pairs:
        if pair.a_wins + pair.b_wins + pair.ties:
            won.update({pair.a: pair.a_wins, pair.b: pair.b_wins})
            lost.update({pair.a: pair.b_wins, pair.b: pair.a_wins})
    names = [each.name for each in models if each.name in won and not each.disqualified]
    most = max((won[name] - lost[name] for name in names), default=0)
    return [Favourite(name, won[name], lost[name]) for name in names if won[name] - lost[name] == most]


def favourite(models: Sequence[ModelCard], pairs: Sequence[Pair]) -> Favourite | None:
    """With nothing scored, the one model that preferences put ahead."""
    if any(model.scored for model in models if not model.disqualified):
        return None
    best = most_preferred(models, pairs)
    return best[0] if len(best) == 1 and best[0].won > best[0].lost else None
