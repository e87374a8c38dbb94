"""Chooses what is worth reading next: only what can still change a pick or a decision, the worst first."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from reviewtui.cases.model import Case
from reviewtui.records import OVERALL, Confabulation, Mark, Ref
from reviewtui.scoring.contest import CaseBounds, bounds_of, contest_of, mean_price, not_looked_at
from reviewtui.scoring.outcomes import outcome_of, weighted_score
from reviewtui.scoring.pick import Family, PassTotals, Prospect, prospect_of
from reviewtui.scoring.results import families_of, units_of
from reviewtui.scoring.rule import MeanPrice, Side, decide
from reviewtui.store.evidence import Evidence
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.selection import shuffled_place

Models = tuple[str, ...]
NewAndOld = tuple[str, str]  # NEW and OLD, whose decision the review settles.
Spot = tuple[int, int]  # A case's place in the shuffled order, and a repeat.
_DOUBT, _NO_DOUBT = 0.8, 0.1  # How likely an answer is taken to fail.


class Screen(NamedTuple):
    case: str
    repeat: int
    models: Models
    preference_only: bool = False


class CaseStanding(Struct, array_like=True, gc=False):
    """What the guide needs of one case, small enough to keep thousands in an index."""

    disqualifies: set[str]
    preferred: set[tuple[str, str, int]]  # Two models in name order, and a repeat.
    prospects: dict[str, Prospect] = {}
    # Each answer's model and repeat, with "answered", "doubted", "unread", or "open": it may pass or fail.
    facts: list[tuple[str, int, str]] = []
    begun: list[Screen] = []  # Screens that this reviewer left half scored.
    has_uncopied: bool = False
    bounds: list[CaseBounds | None] = []  # For each match, as is the next.
    not_looked_at: list[list[int]] = []
    prices: dict[str, list[MeanPrice]] = {}
    disputed: int = 0  # Answers on which reviewers are split, and that are not among the unread.


def _is_doubted(evidence: Evidence, ref: Ref, pass_at: float) -> bool:
    """Whether the answer has a suspect, or would fail by what judges say of it."""
    missed = {mark.criterion for mark in evidence.labels(Mark, ref, judge=True) if not mark.met}
    if evidence.suspects.get(ref) or evidence.labels(Confabulation, ref, judge=True) or OVERALL in missed:
        return True
    met = [True] * len(evidence.case.checks) + [each.text not in missed for each in evidence.case.criteria]
    return bool(missed) and weighted_score(evidence, met) < pass_at


def standing_of(
    evidence: Evidence, models: Sequence[str], matches: Sequence[NewAndOld], reviewer: str, pass_at: float
) -> CaseStanding:
    given = [(sorted((each.ref.model, each.second.model)), each) for each in evidence.preferences()]
    fatal = {mark.ref.model for mark in evidence.labels(Confabulation)}
    found = CaseStanding(fatal, {(a, b, each.ref.repeat) for (a, b), each in given})
    by_model = {
        model: [outcome_of(evidence, each, pass_at, to_decide=True) for each in evidence.answers_of(model)]
        for model in models
    }
    for new, old in matches:
        between = (each for pair, each in given if {*pair} == {new, old})
        found.bounds.append(bounds_of(evidence, (new, old), (by_model[new], by_model[old]), between))
        found.not_looked_at.append(not_looked_at(evidence, by_model[new], old))
    for model, outcomes in (each for each in by_model.items() if each[1]):
        found.prices[model] = [MeanPrice(x.answer.cost, x.answer.latency_ms) for x in outcomes if matches]
        unread = 0
        for outcome in outcomes:
            ref = outcome.answer.ref
            alone = Pairing(evidence, [model], [ref.repeat], reviewer)
            found.has_uncopied |= any(alone.uncopied())
            # Where colleagues are split, this reviewer's marks may decide.
            is_split = "disputed" in outcome.criteria and not alone.is_marked(0)
            unread += (waits := outcome.is_unread or outcome.is_unsure or is_split)
            is_doubted = "failed" not in outcome.checks and _is_doubted(evidence, ref, pass_at)
            holds = {"answered": True, "doubted": is_doubted, "unread": waits}
            holds["open"] = waits and outcome.can_pass and outcome.can_fail
            found.facts += [(model, ref.repeat, fact) for fact in holds if holds[fact]]
            found.disputed += outcome.is_disputed and not (outcome.scored or waits)
            for beside in filter(None, (mark.beside for mark in alone.own(Mark, 0)[-1:] if waits)):
                found.begun.append(Screen(evidence.case.id, ref.repeat, tuple(sorted({model, beside.model}))))
        found.prospects[model] = prospect_of(outcomes)._replace(unread=unread)
    return found


class Guide:
    """One category. After a key only that case is counted again."""

    def __init__(
        self,
        cases: Sequence[Case],
        standings: Mapping[str, CaseStanding],
        models: Sequence[str],
        matches: Sequence[NewAndOld],
        reviewer: str,
    ) -> None:
        """`cases` include the retired ones, whose confabulations stand."""
        self._standings, self._matches = {case.id: standings[case.id] for case in cases}, matches
        self._families = families_of(units_of([case for case in cases if not case.retired]))
        self._family_of = {case: at for at, family in enumerate(self._families) for case in family}
        self._cases = sorted(self._family_of, key=lambda case: shuffled_place(reviewer, case, 1))
        self._places = {case: place for place, case in enumerate(self._cases)}
        # Names would otherwise choose who goes first, and so tell whose answer is on screen.
        self._models = sorted(models, key=lambda model: shuffled_place(reviewer, cases[0].id + model, 1))
        self._race = PassTotals({m: [self._family(m, each) for each in self._families] for m in models})
        self._fatal, self.disputed = Counter[str](), 0
        self._spots: dict[tuple[str, str], set[Spot]] = defaultdict(set)  # By fact and model.
        self._preferred: dict[Models, set[Spot]] = defaultdict(set)
        for case_id in self._standings:
            self._count(case_id, 1)

    def update(self, case_id: str, standing: CaseStanding) -> None:
        if standing == self._standings[case_id]:
            return
        vars(self).pop("_undecided", None)
        self._count(case_id, -1)
        self._standings[case_id] = standing
        self._count(case_id, 1)
        if (at := self._family_of.get(case_id)) is not None:
            for model in self._models:
                self._race.change(model, at, self._family(model, self._families[at]))

    def _count(self, case_id: str, times: int) -> None:
        standing, change = self._standings[case_id], set.add if times > 0 else set.discard
        self._fatal.update(dict.fromkeys(standing.disqualifies, times))
        if (place := self._places.get(case_id)) is not None:
            self.disputed += times * standing.disputed
            for model, repeat, fact in standing.facts:
                change(self._spots[fact, model], (place, repeat))
            for a, b, repeat in standing.preferred:
                change(self._preferred[a, b], (place, repeat))

    def _family(self, model: str, cases: Sequence[str]) -> Family:
        return tuple(self._standings[case].prospects.get(model) for case in cases)

    def _screen(self, spot: Spot, *models: str, preference_only: bool = False) -> Screen:
        return Screen(self._cases[spot[0]], spot[1], tuple(sorted(models)), preference_only)

    def next_screen(self) -> Screen | None:
        if live := self._live():
            return self._worst_first(live)
        if ties := self._ties():
            pair = min(ties, key=lambda pair: (min(ties[pair]), sorted(map(self._models.index, pair))))
            return self._screen(min(ties[pair]), *pair, preference_only=True)
        return next(iter(self._undecided), None)

    def _worst_first(self, live: list[str]) -> Screen:
        """An answer of the model with the least failures, beside the favourite's.

        Doubt chooses only pairs, and never the favourite's answer. Otherwise one that stood alone would be
        known for doubted, or for not doubted.
        """
        spots, reach = self._spots, self._race.reach
        doubted = {model: spots["doubted", model] & spots["open", model] for model in live}

        def expected(model: str) -> float:
            doubt = _NO_DOUBT * len(spots["open", model]) + (_DOUBT - _NO_DOUBT) * len(doubted[model])
            return reach[model] - doubt / len(spots["answered", model])

        favourite, *_ = ranked = sorted(live, key=expected, reverse=True)
        model = max(reversed(ranked), key=lambda each: (reach[each], bool(spots["open", each])))
        others = [each for each in ranked if each != model]
        # An answer whose outcome is known is read last, and only to see a winner to the end.
        own = spots["open", model] or spots["unread", model]
        if model != favourite:
            beside = [(favourite, spots["open", favourite]), *((each, doubted[each]) for each in others[1:])]
            for other, theirs in (*beside, *((each, spots["open", each]) for each in others[1:])):
                if both := doubted[model] & theirs:
                    return self._screen(min(both), model, other)
        if len(self._models) == 2:
            # Where their decision needs both, one screen saves a second reading for the preference.
            both_models = self._screen(min(own), *self._models)
            has_no_doubt = others and not any(spots["doubted", each] for each in live)
            if has_no_doubt or both_models in self._undecided:
                return self._screen(min(own), *self._having("unread", both_models))
        if model != favourite and (both := own & spots["open", favourite]):
            return self._screen(min(both), model, favourite)
        return self._screen(min(own), model)

    def begun(self) -> Screen | None:
        """A screen that was left half scored, and that is still due."""
        screens = (screen for case in self._cases for screen in self._standings[case].begun)
        return next((x for x in screens if self._having("unread", x) == x.models and self.is_due(x)), None)

    def _having(self, fact: str, screen: Screen) -> Models:
        spot = self._places[screen.case], screen.repeat
        return tuple(model for model in screen.models if spot in self._spots[fact, model])

    def is_due(self, screen: Screen) -> bool:
        """Whether a row on it can still change an outcome. No doubt goes into this."""
        if set(self._having("open", screen)) & set(self._live()):
            return True
        # Of two models, a preference that the decision needs is asked now, and not on a second reading.
        spot = self._places[screen.case], screen.repeat
        lacks = len(screen.models) == len(self._models) == 2 and spot not in self._preferred[screen.models]
        return lacks and screen._replace(preference_only=True) in self._undecided

    def unread(self) -> int:
        """The most answers that can still be shown, unless a leader falls."""
        return sum(len(self._spots["unread", model]) for model in self._live())

    def tie_breaks(self) -> int:
        return sum(map(len, self._ties().values()))

    def to_decide(self) -> int:
        """The most screens that the decisions still need, once the pick is settled."""
        return len(self._undecided)

    @cached_property
    def _undecided(self) -> dict[Screen, None]:
        return dict.fromkeys(x for each in enumerate(self._matches) for x in self._to_decide(*each))

    def _to_decide(self, index: int, match: NewAndOld) -> Iterator[Screen]:
        """What can still change the decision between NEW and OLD, the likeliest to settle it first."""
        spots, standings, (new, old) = self._spots, [self._standings[case] for case in self._cases], match
        units = (
            tuple(filter(None, (self._standings[x].bounds[index] for x in each))) for each in self._families
        )
        contest = contest_of(Counter(units).items(), can_ask=True)
        prices = (mean_price([x for each in standings for x in each.prices.get(m, ())]) for m in match)
        ours, theirs = (Side(self._fatal[model] > 0, next(prices)) for model in match)

        def reading(wanted: set[Spot], models: Models = match) -> Iterator[Screen]:
            return (self._screen(x, *(m for m in models if x in spots["unread", m])) for x in sorted(wanted))

        if (advice := decide(contest, ours, theirs, is_looked_at=True)[0]) == "undecided":
            yield from reading(spots["open", new] | spots["open", old])
            for spot in sorted(self._unpreferred(*sorted(match))):
                if (bounds := standings[spot[0]].bounds[index]) and len(set(bounds.preference or ())) > 1:
                    yield self._screen(spot, *match, preference_only=True)
            yield from reading(spots["unread", new] | spots["unread", old])
            return
        if advice in ("switch", "promising"):
            for spot in ((at, x) for at, each in enumerate(standings) for x in each.not_looked_at[index]):
                there = [model for model in match if spot in spots["answered", model]]
                if spot in spots["unread", new]:
                    yield self._screen(spot, new)
                elif new in there:
                    yield self._screen(spot, *there, preference_only=len(there) == 2)
        # A confabulation in what is left of OLD would change the advice on the model that leads.
        if_fatal = decide(contest, ours, theirs._replace(disqualified=True), is_looked_at=True)[0]
        if if_fatal != advice and new in self._contenders():
            yield from reading(spots["unread", old], (old,))

    def repeats(self) -> set[tuple[str, int]]:
        """Every case and repeat that one of the models answered."""
        return {(self._cases[at], x) for model in self._models for at, x in self._spots["answered", model]}

    def _contenders(self) -> list[str]:
        standing = [model for model in self._models if not self._fatal[model]]
        behind = self._race.behind(standing)
        return [model for model in standing if model not in behind]

    def _live(self) -> list[str]:
        return [model for model in self._contenders() if self._spots["unread", model]]

    def _unpreferred(self, a: str, b: str) -> set[Spot]:
        return (self._spots["answered", a] & self._spots["answered", b]) - self._preferred[a, b]

    def _ties(self) -> dict[Models, set[Spot]]:
        """The pairs that passes do not separate, with where they lack a preference."""
        race, standing = self._race, [model for model in self._models if not self._fatal[model]]
        level = {
            tuple(sorted((leader, other)))
            for leader in race.leaders(standing)
            for other in standing
            if other != leader and race.reach[leader] and not self._spots["unread", other]
            if not race.lead(leader, other)[0]
        }
        return {pair: lacking for pair in level if (lacking := self._unpreferred(*pair))}
