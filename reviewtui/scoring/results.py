"""One category's outcomes, case by case: what every figure on a card is computed from."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations
from statistics import fmean

from reviewtui.cases.model import Case
from reviewtui.cases.setups import is_same_model
from reviewtui.records import Confabulation, Preference
from reviewtui.scoring.card import Interval, ModelCard, Slice
from reviewtui.scoring.contest import bounds_of, contest_of, is_guided
from reviewtui.scoring.outcomes import Outcome, outcome_of
from reviewtui.scoring.rule import Contest
from reviewtui.scoring.statistics import clopper_pearson
from reviewtui.store.evidence import Evidence
from reviewtui.text import listing

# Whether a case's repeat may be shown. The scorecard screen hides what the reviewer has not finished.
Shown = Callable[[str, int], bool]


def natural_key(text: str) -> tuple[list[str], str]:
    """A sort key that puts case 9 before case 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", text)], text


def mean_of(values: Iterable[float | None], digits: int) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), digits) if known else None


def rounded_rate(rate: float) -> float:
    """A rate from 0 to 1, rounded, but never to all or nothing when it is neither."""
    return min(max(round(rate, 4), 0.0001), 0.9999) if 0 < round(rate, 12) < 1 else round(rate, 4)


def mean_rate(rates: list[float]) -> float | None:
    return rounded_rate(fmean(rates)) if rates else None


def rounded_score(score: float) -> float:
    """A score from 0 to 100, rounded in the same way."""
    return min(max(round(score, 1), 0.1), 99.9) if 0 < score < 100 else round(score, 1)


def interval_of(rates: list[float]) -> Interval | None:
    if not rates:
        return None
    low, high = clopper_pearson(sum(rates), len(rates))
    return rounded_rate(low), rounded_rate(high)


def units_of(cases: Sequence[Case]) -> dict[str, str]:
    """By id, a name that a case shares with its variants and with the cases that have its prompt."""
    joined: dict[str, str] = {}

    def root(name: str) -> str:
        while name in joined:
            name = joined[name]
        return name

    first_with: dict[str, str] = {}
    for case in cases:
        if prompt := case.prompt_hash:
            first, second = sorted((root(case.family), root(first_with.setdefault(prompt, case.family))))
            if first != second:
                joined[second] = first
                first_with[prompt] = first
    return {case.id: root(case.family) for case in cases}


def families_of(unit_of: Mapping[str, str]) -> list[list[str]]:
    families = defaultdict(list)
    for case_id, unit in unit_of.items():
        families[unit].append(case_id)
    return list(families.values())


def by_category(evidence: Iterable[Evidence]) -> dict[str, list[Evidence]]:
    grouped = defaultdict(list)
    for each in evidence:
        grouped[each.case.category].append(each)
    return {name: grouped[name] for name in sorted(grouped, key=str.casefold)}


class Results:
    def __init__(
        self,
        evidence: Iterable[Evidence],
        pass_at: float,
        shown: Shown | None = None,
        unnamed: Collection[str] = (),
        *,
        to_decide: bool = False,
    ) -> None:
        """The cases in `unnamed` count, but no detail says which model did what in them."""
        self.with_retired = sorted(evidence, key=lambda each: natural_key(each.case.id))
        self.cases = {each.case.id: each for each in self.with_retired if not each.case.retired}
        self.unit_of, self.unnamed = units_of([each.case for each in self.cases.values()]), unnamed
        self.confabulated = [each for each in self.with_retired if each.labels(Confabulation)]
        self.families = families_of(self.unit_of)
        self._kinds: dict[str, list[int]] = {}
        self._pass_at, self._is_to_decide = pass_at, to_decide
        self.shown = shown or (lambda case_id, repeat: True)
        self.outcomes: dict[str, dict[str, list[Outcome]]] = defaultdict(dict)  # By model, then case.
        self.preferences: dict[tuple[str, str], dict[str, list[Preference]]] = defaultdict(dict)
        models: set[str] = set()
        for case_id, each in self.cases.items():
            models.update(model for model, _ in (*each.answers, *each.stale, *each.failures))
            for (model, repeat), answer in sorted(each.answers.items()):
                if self.shown(case_id, repeat):
                    outcome = outcome_of(each, answer, pass_at, to_decide=to_decide)
                    self.outcomes[model].setdefault(case_id, []).append(outcome)
            for preference in each.preferences():
                if self.shown(case_id, preference.ref.repeat):
                    a, b = sorted((preference.ref.model, preference.second.model))
                    self.preferences[a, b].setdefault(case_id, []).append(preference)
        self.models = sorted(models)
        answers = Counter(model for each in self.cases.values() for model, _ in each.answers)
        self.contestants = len(answers)
        self.guided = {model for model in models if self._is_guided(model)}
        # What a guided review has read of these is no fair sample, since likely failures came first.
        self.part_read = {model for model in self.guided if not self._is_read(model, answers[model])}
        self.unrated = set(self.part_read)  # With those that `mark_out_of_reach` finds stopped early.
        self.pass_rates: dict[str, dict[str, float]] = defaultdict(dict)  # Empty for the unrated.
        for model in models - self.part_read:
            self.pass_rates[model] = self.case_means(model, lambda each: each.passed)

    def _is_guided(self, model: str) -> bool:
        return any(
            is_guided(self.cases[case], each) for case, own in self.outcomes[model].items() for each in own
        )

    def _is_read(self, model: str, answers: int) -> bool:
        shown = self.outcomes_of(model)
        return len(shown) == answers and not any(each.is_unread for each in shown)

    @cached_property
    def to_decide(self) -> "Results":
        """These results without those that wait to be redone."""
        outcomes = (each for own in self.outcomes.values() for case in own.values() for each in case)
        if self._is_to_decide or not any(each.outdated for each in outcomes):
            return self
        return Results(self.with_retired, self._pass_at, self.shown, self.unnamed, to_decide=True)

    def outcomes_of(self, model: str) -> list[Outcome]:
        return [each for own in self.outcomes[model].values() for each in own]

    def case_means(self, model: str, measure: Callable[[Outcome], float | None]) -> dict[str, float]:
        """For each case with a scored answer, the mean over its scored repeats."""
        known = ((case, [measure(x) for x in own if x.scored]) for case, own in self.outcomes[model].items())
        return {case: fmean(values) for case, own in known if (values := [x for x in own if x is not None])}

    def leans(
        self, a: str, b: str, counts: Callable[[Preference], bool] = lambda preference: True
    ) -> dict[str, float]:
        """By case, the mean preference for `a`: over reviewers first, then over repeats."""
        leans = {}
        for case_id, preferences in self.preferences.get((min(a, b), max(a, b)), {}).items():
            by_repeat = defaultdict(list)
            for preference in preferences:
                if counts(preference):
                    by_repeat[preference.ref.repeat].append(preference.lean(a))
            if by_repeat:
                leans[case_id] = round(fmean(map(fmean, by_repeat.values())), 12)
        return leans

    def contest(self, new: str, old: str) -> Contest:
        """Most units are alike, so each kind is worked out once."""
        results, given = self.to_decide, self.preferences.get((min(new, old), max(new, old)), {})
        kinds = list(zip(results._kinds_of(new), results._kinds_of(old), strict=True))
        for at, family in enumerate(self.families if given else ()):
            kinds[at] = kinds[at] if given.keys().isdisjoint(family) else (-1, at)
        examples, units = dict(zip(kinds, self.families, strict=True)), []
        for kind, times in Counter(kinds).items():
            own = {case: [results.outcomes[m].get(case, ()) for m in (new, old)] for case in examples[kind]}
            found = (bounds_of(self.cases[case], (new, old), own[case], given.get(case, ())) for case in own)
            units.append((list(filter(None, found)), times))
        return contest_of(units)

    def _kinds_of(self, model: str) -> list[int]:
        """A number for each unit, equal where all that `bounds_of` reads of this model is equal."""

        def told(evidence: Evidence) -> object:
            own = {x.answer.ref.repeat: x for x in self.outcomes[model].get(evidence.case.id, ())}
            facts = (
                (at, x.can_pass, x.can_fail, x.is_unread, is_guided(evidence, x)) for at, x in own.items()
            )
            return *facts, frozenset(evidence.absent_repeats(model)), bool(evidence.case.criteria)

        if model not in self._kinds:
            units = [tuple(told(self.cases[case]) for case in family) for family in self.families]
            numbers = {unit: at for at, unit in enumerate(units)}
            self._kinds[model] = [numbers[unit] for unit in units]
        return self._kinds[model]

    def units(self, by_case: Mapping[str, float]) -> list[float]:
        """One mean for each unit. A case and its variants are one unit, since they are not independent."""
        if len(self.families) == len(self.cases):
            return list(by_case.values())
        families = families_of({case_id: self.unit_of[case_id] for case_id in by_case})
        return [sum(map(by_case.__getitem__, family)) / len(family) for family in families]

    def shared_units(self, a: Mapping[str, float], b: Mapping[str, float]) -> list[list[float]]:
        """The units of `a`, then those of `b`, over the cases that both have."""
        return [self.units({case: own[case] for case in a if case in b}) for own in (a, b)]

    def slice(self, name: str, pass_rates: Mapping[str, float]) -> Slice:
        units = self.units(pass_rates)
        return Slice(name, len(units), rounded_rate(fmean(units)), interval_of(units))


# Two names can hide one model, since llama.cpp answers to any name.
MIX_UP_REMEDY = "Load the right model, run it under a new name with --as, and 'forget' the old name."


def mix_ups(results: Results, cards: Sequence[ModelCard]) -> list[str]:
    """A sentence for each contestant that two models served, and for each model that served several."""
    setups = next((each.setups for each in results.cases.values()), {})
    found = [
        f"{card.name} was answered by more than one model ({listing(card.served_by)}). {MIX_UP_REMEDY}"
        for card in cards
        if not all(is_same_model(*two) for two in combinations(card.served_by, 2))
    ]
    names_of: dict[str, set[str]] = defaultdict(set)
    for a, b in combinations(cards, 2):
        asked = [setups[each.name].model for each in (a, b) if each.name in setups]
        for served in set(a.served_by) & set(b.served_by):
            # One model may well be entered twice, as with two system prompts.
            is_meant = len(set(asked)) == 1 or all(is_same_model(each, served) for each in asked)
            has_agent = any("agent" in each for each in (*a.settings, *b.settings))
            is_meant |= has_agent and a.settings != b.settings
            if not (is_meant if len(asked) == 2 else a.settings != b.settings):
                names_of[served] |= {a.name, b.name}
    return found + [
        f"One model, {served}, answered for {listing(sorted(names))}. {MIX_UP_REMEDY} "
        "To compare two set-ups of one model, give both the same 'model'."
        for served, names in sorted(names_of.items())
    ]
