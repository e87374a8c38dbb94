"""How often two voters say the same, and how much of that is chance."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import TypeVar

from reviewtui.audit.ballots import Ballots, Item
from reviewtui.audit.report import Agreed, Agreement, Share
from reviewtui.scoring.statistics import clopper_pearson

V = TypeVar("V", bool, int)
MARKS = {True: "met", False: "missed"}
LEANS = {1: "a", -1: "b", 0: "tie"}


def kappa(pairs: Sequence[tuple[V, V]]) -> float | None:
    """Cohen's. None where chance alone would agree every time."""
    ones, others = Counter(one for one, _ in pairs), Counter(other for _, other in pairs)
    by_chance, total = sum(ones[label] * others[label] for label in ones), len(pairs) ** 2
    agreed = len(pairs) * sum(one == other for one, other in pairs)
    return None if by_chance == total else round((agreed - by_chance) / (total - by_chance), 4)


def _agreed(pairs: Sequence[tuple[V, V]], names: Mapping[V, str]) -> Agreed:
    agree, tally = sum(one == other for one, other in pairs), Counter(pairs)
    low, high = clopper_pearson(agree, len(pairs))
    confusion = {names[other]: {names[one]: tally[one, other] for one in names} for other in names}
    return Agreed(
        agree, len(pairs), (round(low, 4), round(high, 4)) if pairs else None, kappa(pairs), confusion
    )


def _agreement(marks: list[tuple[bool, bool]], leans: list[tuple[int, int]]) -> Agreement:
    on_fails = [one for one, other in marks if not other]
    decided = [pair for pair in leans if all(pair)]
    return Agreement(
        marks=_agreed(marks, MARKS),
        preferences=_agreed(leans, LEANS),
        preferences_without_ties=_agreed(decided, {1: LEANS[1], -1: LEANS[-1]}),
        fails_passed=Share(sum(on_fails), len(on_fails)),
    )


def _by_item(verdicts: Iterable[Mapping[Item, V]]) -> dict[Item, list[V]]:
    grouped: dict[Item, list[V]] = defaultdict(list)
    for own in verdicts:
        for item, verdict in own.items():
            grouped[item].append(verdict)
    return grouped


class Panel:
    """Several voters' verdicts, by what they are on."""

    def __init__(self, members: Iterable[Ballots]) -> None:
        self.members = list(members)
        self.marks = _by_item({**each.overall, **each.marks} for each in self.members)
        self.leans = _by_item(each.leans for each in self.members)

    def agreement_with(self, one: Ballots) -> Agreement:
        marks = [(met, other) for item, met in one.marks.items() for other in self.marks.get(item, ())]
        leans = [(lean, other) for item, lean in one.leans.items() for other in self.leans.get(item, ())]
        return _agreement(marks, leans)

    def own_agreement(self) -> Agreement:
        """Of every two members."""
        marks = _by_item(each.marks for each in self.members)
        return _agreement(
            [pair for said in marks.values() for pair in combinations(said, 2)],
            [pair for said in self.leans.values() for pair in combinations(said, 2)],
        )

    def splits(self) -> list[Item]:
        marks = _by_item(each.marks for each in self.members)
        split = [item for item, said in marks.items() if len(set(said)) > 1]
        return split + [item for item, said in self.leans.items() if len(set(said)) > 1]

    def disputes(self, one: Ballots) -> list[Item]:
        marks = [item for item, met in one.marks.items() if set(self.marks.get(item, ())) - {met}]
        return marks + [item for item, lean in one.leans.items() if set(self.leans.get(item, ())) - {lean}]
