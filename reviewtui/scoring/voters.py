"""Each reviewer's and each judge's current verdicts, in one form that can be compared."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from reviewtui.records import OVERALL, Confabulation, Label, Mark, Preference, Ref
from reviewtui.scoring.results import Shown
from reviewtui.store.evidence import Evidence


class Voter(NamedTuple):
    name: str
    is_judge: bool


class Item(NamedTuple):
    """What a verdict is on: one answer and a criterion, or two answers in name order."""

    case: str
    refs: tuple[Ref, ...]
    criterion: str = ""


@dataclass
class Ballots:
    """One voter's verdicts. A lean is +1 for the item's first answer, -1 for its second, else 0."""

    marks: dict[Item, bool] = field(default_factory=dict)
    orders: dict[Item, dict[Ref, int]] = field(default_factory=dict)  # Leans, by the answer shown first.
    suspects: dict[Item, list[str]] = field(default_factory=dict)  # By answer, its quotes.
    # A person's verdict on a whole answer, to hold against a tool that gives only that.
    overall: dict[Item, bool] = field(default_factory=dict)
    # By case and answer, the first of the equal texts among which this person's labels were copied.
    read_as: dict[tuple[str, Ref], Ref] = field(default_factory=dict)

    def without_copies(self, item: Item) -> Item:
        """One value for all the items that share a single verdict through copies."""
        if not self.read_as:
            return item
        return item._replace(refs=tuple(sorted(self.read_as.get((item.case, ref), ref) for ref in item.refs)))

    @property
    def leans(self) -> dict[Item, int]:
        """The winner of both orders, or a tie where they differ."""
        said = ((item, set(by_order.values())) for item, by_order in self.orders.items())
        return {item: leans.pop() if len(leans) == 1 else 0 for item, leans in said}

    @property
    def verdicts(self) -> dict[Item, int]:
        """Its marks, then its leans."""
        return {**self.marks, **self.leans}

    @property
    def flips(self) -> list[Item]:
        return [item for item, by_order in self.orders.items() if len(set(by_order.values())) > 1]

    @property
    def marked(self) -> set[Item]:
        """The answers that it was asked to read for confabulations too."""
        return {item._replace(criterion="") for item in self.marks if item.criterion != OVERALL}

    def noticed(self, others: Iterable["Ballots"]) -> dict[Item, bool]:
        """For each answer that it marked and others call confabulated, whether it suspects that too."""
        marked = self.marked
        once = {one.without_copies(item): item for one in others for item in one.suspects if item in marked}
        return {item: item in self.suspects for item in once.values()}


def ballots_of(evidence: Iterable[Evidence], shown: Shown | None = None) -> dict[Voter, Ballots]:
    """Each voter's verdicts, on current answers and current criteria only."""
    ballots: dict[Voter, Ballots] = defaultdict(Ballots)
    for each in evidence:
        for _, answer in sorted(each.answers.items()):
            if shown is None or shown(each.case.id, answer.ref.repeat):
                _add_marks(ballots, each, answer.ref)
        for copy in (label for label in each.labels(Label) if label.copied_from):
            if shown is None or shown(each.case.id, copy.ref.repeat):
                _add_copy(ballots, each, copy)
        # A tie of equal texts is automatic. A judge's replies are stored as they arrive, so they are sorted.
        given = (one for one in each.preferences() if not one.copied_from or one.ref.hash != one.second.hash)
        choices = (*given, *each.preferences(judge=True))
        for choice in sorted(choices, key=lambda choice: sorted((choice.ref, choice.second))):
            if shown is None or shown(each.case.id, choice.ref.repeat):
                item = Item(each.case.id, tuple(sorted((choice.ref, choice.second))))
                by_order = ballots[Voter(choice.by, choice.judge)].orders.setdefault(item, {})
                by_order[choice.ref] = choice.lean(item.refs[0].model)
    return dict(sorted(ballots.items()))


def _add_copy(ballots: dict[Voter, Ballots], evidence: Evidence, copy: Label) -> None:
    own = ballots[Voter(copy.by, False)]
    for ref in (copy.ref, copy.second) if isinstance(copy, Preference) else (copy.ref,):
        equals = evidence.equals(ref)
        own.read_as |= {(evidence.case.id, each): equals[0] for each in equals}


def _add_marks(ballots: dict[Voter, Ballots], evidence: Evidence, ref: Ref) -> None:
    criteria = {criterion.text for criterion in evidence.case.criteria}
    whole = Item(evidence.case.id, (ref,), OVERALL)
    by_person: dict[str, list[bool]] = defaultdict(list)
    for mark in (*evidence.labels(Mark, ref), *evidence.labels(Mark, ref, judge=True)):
        if mark.criterion in criteria or (mark.judge and mark.criterion == OVERALL):
            own = ballots[Voter(mark.by, mark.judge)]
            own.marks[whole._replace(criterion=mark.criterion)] = bool(mark.met)
            by_person[mark.by] += [] if mark.judge else [bool(mark.met)]
    for name, marks in by_person.items():
        if marks and len(marks) == len(criteria):
            ballots[Voter(name, False)].overall[whole] = all(marks)
    for flag in (*evidence.labels(Confabulation, ref), *evidence.labels(Confabulation, ref, judge=True)):
        own = ballots[Voter(flag.by, flag.judge)]
        own.suspects.setdefault(whole._replace(criterion=""), []).append(flag.quote)
        if not flag.judge:
            own.overall[whole] = False


class Doubt(IntEnum):
    """Why a judge's verdict is in doubt, from the least reason to the gravest."""

    NONE, FLIP, PREFERENCE, CRITERION, SUSPECT, PASS_OR_FAIL = range(6)


def doubted(evidence: Evidence, repeat: int) -> dict[frozenset[Ref], Doubt]:
    """The answers and pairs that a judge flipped on, suspects, or disagrees with anyone about."""
    if not evidence.has_judgements:
        return {}
    ballots = ballots_of([evidence], lambda case_id, each: each == repeat)
    said = {voter: {**own.overall, **own.verdicts} for voter, own in ballots.items()}
    failed = {
        who: {item.refs for item, met in said[who].items() if item.criterion and not met} for who in said
    }
    found: list[tuple[Doubt, Item]] = []
    for judge, its in (each for each in ballots.items() if each[0].is_judge):
        found += [(Doubt.FLIP, item) for item in its.flips] + [(Doubt.SUSPECT, item) for item in its.suspects]
        for other, theirs in ballots.items():
            differ = {item for item, _ in said[judge].items() - said[other].items() if item in said[other]}
            differ |= set() if other.is_judge else its.noticed([theirs]).keys() - its.suspects.keys()
            # A flip counts as a tie, which must not pass for a disagreement.
            for item in differ.difference(its.flips, theirs.flips):
                is_split = item.refs in failed[judge] ^ failed[other]
                lesser = Doubt.PREFERENCE if item.refs[1:] else Doubt.CRITERION
                found.append((Doubt.PASS_OR_FAIL if is_split else lesser, item))
    return {frozenset(item.refs): doubt for doubt, item in sorted(found)}
