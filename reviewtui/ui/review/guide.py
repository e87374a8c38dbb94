"""Chooses what is worth reading next: only what can still change a category's pick or decision."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from reviewtui.cases.model import Case
from reviewtui.records import Confabulation, Mark
from reviewtui.scoring.contest import CaseBounds, bounds_of, contest_of, mean_price, not_looked_at
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.scoring.pick import Family, PassTotals, Prospect, prospect_of
from reviewtui.scoring.results import units_of
from reviewtui.scoring.rule import MeanPrice, Side, decide
from reviewtui.store.evidence import Evidence
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.selection import shuffled_place

Models = tuple[str, ...]
NewAndOld = tuple[str, str]  # NEW and OLD, whose decision the review settles.


class Screen(NamedTuple):
    case: str
    repeat: int
    models: Models
    preference_only: bool = False  # Both answers are scored, and only the preference is asked.


class CaseStanding(Struct, array_like=True, gc=False):
    """What the guide needs of one case, small enough to keep thousands in an index."""

    prospects: dict[str, Prospect]
    answered: dict[str, list[int]]  # By model, the repeats, as is the next.
    unread: dict[str, list[int]]
    disqualifies: set[str]
    preferred: set[tuple[str, str, int]]  # Two models in name order, and a repeat.
    begun: list[Screen]  # Screens that this reviewer left half scored.
    has_uncopied: bool = False
    bounds: list[CaseBounds | None] = []  # For each match, as is the next.
    not_looked_at: list[list[int]] = []
    prices: dict[str, list[MeanPrice]] = {}
    disputed: int = 0  # Answers on which reviewers are split, and that are not among the unread.


def standing_of(
    evidence: Evidence, models: Sequence[str], matches: Sequence[NewAndOld], reviewer: str, pass_at: float
) -> CaseStanding:
    fatal = {mark.ref.model for mark in evidence.labels(Confabulation)}
    preferred = {
        (min(each.ref.model, each.second.model), max(each.ref.model, each.second.model), each.ref.repeat)
        for each in evidence.preferences()
    }
    found = CaseStanding({}, {}, {}, fatal, preferred, [])
    by_model = {
        model: [
            outcome_of(evidence, answer, pass_at, to_decide=True) for answer in evidence.answers_of(model)
        ]
        for model in models
    }
    for new, old in matches:
        between = (
            each for each in evidence.preferences() if {each.ref.model, each.second.model} == {new, old}
        )
        found.bounds.append(bounds_of(evidence, (new, old), (by_model[new], by_model[old]), between))
        found.not_looked_at.append(not_looked_at(evidence, by_model[new], old))
    for model, outcomes in by_model.items():
        if not outcomes:
            continue
        found.answered[model] = [each.answer.ref.repeat for each in outcomes]
        if matches:
            found.prices[model] = [MeanPrice(each.answer.cost, each.answer.latency_ms) for each in outcomes]
        found.unread[model] = unread = []
        for outcome in outcomes:
            ref = outcome.answer.ref
            alone = Pairing(evidence, [model], [ref.repeat], reviewer)
            found.has_uncopied |= any(alone.uncopied())
            # Where colleagues are split, this reviewer's marks may decide.
            if (
                outcome.is_unread
                or outcome.is_unsure
                or ("disputed" in outcome.criteria and not alone.is_marked(0))
            ):
                unread.append(ref.repeat)
                found.begun += [
                    Screen(evidence.case.id, ref.repeat, tuple(sorted({model, mark.beside.model})))
                    for mark in alone.own(Mark, 0)[-1:]
                    if mark.beside
                ]
            else:
                found.disputed += outcome.is_disputed and not outcome.scored
        found.prospects[model] = prospect_of(outcomes)._replace(unread=len(unread))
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
        self._retired = {case.id: standings[case.id].disqualifies for case in cases if case.retired}
        cases, self._matches = [case for case in cases if not case.retired], matches
        self._unit_of = units_of(cases)
        # Variants stay together, so that any two models have read the same first units of one order.
        self._cases = sorted(
            cases, key=lambda case: (shuffled_place(reviewer, self._unit_of[case.id], 1), case.id)
        )
        self._places = {case.id: place for place, case in enumerate(self._cases)}
        self._standings = [standings[case.id] for case in self._cases]
        self._families: dict[str, list[int]] = defaultdict(list)
        for place, case in enumerate(self._cases):
            self._families[self._unit_of[case.id]].append(place)
        # Names would otherwise choose who goes first, and so tell whose answer is on screen.
        self._models = sorted(
            models, key=lambda model: shuffled_place(reviewer, self._cases[0].id + model, 1)
        )
        self._race = PassTotals(self._models, map(self._family, self._families))
        self._fatal = Counter(model for each in self._standings for model in each.disqualifies)
        self.disputed = sum(each.disputed for each in self._standings)
        # For a model or a pair, the places of the cases that lack its marks or its preference.
        self._open: dict[Models, set[int]] = {}
        for model in models:
            self._open_places((model,))

    def update(self, case_id: str, standing: CaseStanding) -> None:
        if case_id in self._places and standing == self._standings[self._places[case_id]]:
            return
        vars(self).pop("_undecided", None)
        if case_id in self._retired:
            self._retired[case_id] = standing.disqualifies
            return
        place, family = self._places[case_id], self._unit_of[case_id]
        self._race.add(self._family(family), -1)
        self._fatal.subtract(self._standings[place].disqualifies)
        self.disputed += standing.disputed - self._standings[place].disputed
        self._standings[place] = standing
        self._race.add(self._family(family))
        self._fatal.update(standing.disqualifies)
        for models, places in self._open.items():
            (places.add if self._open_repeats(models, place) else places.discard)(place)

    def next_screen(self) -> Screen | None:
        """The first unread answer of the model with the highest reach, beside the best other there."""
        fronts = [self._front((model,)) for model in self._in_reach()]
        if not fronts:
            return next(map(self._front, self._ties()), None) or next(iter(self._undecided), None)
        first = fronts[0]
        there = [each.models[0] for each in fronts if (each.case, each.repeat) == (first.case, first.repeat)]
        return first._replace(models=tuple(sorted(there[:2])))

    def begun(self) -> Screen | None:
        """A screen that was left half scored, and that is still due."""
        screens = (screen for each in self._standings for screen in each.begun)
        return next((screen for screen in screens if self.due(screen) == screen.models), None)

    def due(self, screen: Screen) -> Models:
        """The screen's models that are in reach, and whose next answer to read is on it."""
        in_reach = self._in_reach()
        return tuple(
            model
            for model in screen.models
            if model in in_reach and self._front((model,)) == Screen(screen.case, screen.repeat, (model,))
        )

    def unread(self) -> int:
        """The most answers that can still be shown, unless a leader falls."""
        return sum(self._race.unread[model] for model in self._in_reach())

    def tie_breaks(self) -> int:
        return sum(len(self._open_places(pair)) for pair in self._ties())

    def to_decide(self) -> int:
        """The most screens that the decisions still need, once the pick is settled."""
        return len(self._undecided)

    @cached_property
    def _undecided(self) -> list[Screen]:
        """What is left to read of the matches that the rule cannot yet decide."""
        screens: dict[Screen, None] = {}
        standing = self._not_disqualified()
        for index, match in enumerate(self._matches):
            if not (wanted := list(self._to_read(index, match))):
                continue
            bounds = [each.bounds[index] for each in self._standings]
            contest = contest_of(
                tuple(filter(None, (bounds[place] for place in places))) for places in self._families.values()
            )
            new, old = (Side(model not in standing, self._prices[model]) for model in match)
            if decide(contest, new, old, is_looked_at=True)[0] == "undecided":
                screens |= dict.fromkeys(screen for screen, is_unread, _ in wanted if is_unread)
            elif decide(contest, new, old, is_looked_at=False)[0] == "undecided":
                screens |= dict.fromkeys(screen for screen, _, is_a_look in wanted if is_a_look)
        return list(screens)

    def _to_read(self, index: int, match: NewAndOld) -> Iterator[tuple[Screen, bool, bool]]:
        """Each screen that is open, whether it has an unread answer, and whether NEW's needs a look."""
        for case, standing in zip(self._cases, self._standings, strict=True):
            unread, looks = standing.unread, standing.not_looked_at[index]
            for repeat in sorted({*looks, *(each for model in match for each in unread.get(model, ()))}):
                there = [model for model in sorted(match) if repeat in standing.answered.get(model, ())]
                if open_ := tuple(model for model in there if repeat in unread[model]):
                    yield Screen(case.id, repeat, open_), True, repeat in looks and match[0] in open_
                elif match[0] in there:
                    yield Screen(case.id, repeat, tuple(there), len(there) == 2), False, True

    @cached_property
    def _prices(self) -> dict[str, MeanPrice]:
        return {
            model: mean_price([price for each in self._standings for price in each.prices.get(model, ())])
            for model in self._models
        }

    def repeats(self) -> set[tuple[str, int]]:
        """Every case and repeat that one of the models answered."""
        return {
            (case.id, repeat)
            for case, standing in zip(self._cases, self._standings, strict=True)
            for repeats in standing.answered.values()
            for repeat in repeats
        }

    def _family(self, name: str) -> Family:
        standings = (self._standings[place] for place in self._families[name])
        return tuple(tuple(map(each.prospects.get, self._models)) for each in standings)

    def _not_disqualified(self) -> list[str]:
        retired = {model for models in self._retired.values() for model in models}
        return [model for model in self._models if not self._fatal[model] and model not in retired]

    def _in_reach(self) -> list[str]:
        """The models with answers that are still worth reading, the highest reach first."""
        race, standing = self._race, self._not_disqualified()
        behind = race.behind(standing)
        waiting = [model for model in standing if race.unread[model] and model not in behind]
        return sorted(waiting, key=lambda model: -race.reach(model))

    def _ties(self) -> list[Models]:
        """The pairs that passes do not separate, and that lack a preference on some case."""
        race, standing = self._race, self._not_disqualified()
        level = {
            tuple(sorted((leader, other)))
            for leader in race.leaders(standing)
            for other in standing
            if other != leader
            and race.reach(leader)
            and not race.unread[other]
            and race.is_level(leader, other)
        }
        unsettled = [pair for pair in level if self._open_places(pair)]
        return sorted(
            unsettled, key=lambda pair: (min(self._open[pair]), sorted(map(self._models.index, pair)))
        )

    def _front(self, models: Models) -> Screen:
        place = min(self._open_places(models))
        return Screen(self._cases[place].id, self._open_repeats(models, place)[0], models, len(models) == 2)

    def _open_places(self, models: Models) -> set[int]:
        if models not in self._open:
            self._open[models] = {
                each for each in range(len(self._cases)) if self._open_repeats(models, each)
            }
        return self._open[models]

    def _open_repeats(self, models: Models, place: int) -> list[int]:
        standing = self._standings[place]
        if len(models) == 1:
            return standing.unread.get(models[0], [])
        a, b = models
        return [
            repeat
            for repeat in standing.answered.get(a, ())
            if repeat in standing.answered.get(b, ()) and (a, b, repeat) not in standing.preferred
        ]
