"""Each reviewer's and each judge's current verdicts, in one form that can be compared."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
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
    def flips(self) -> list[Item]:
        return [item for item, by_order in self.orders.items() if len(set(by_order.values())) > 1]

    def noticed(self, others: Iterable["Ballots"]) -> dict[Item, bool]:
        """For each answer that it marked and others call confabulated, whether it suspects that too."""
        marked = {item._replace(criterion="") for item in self.marks if item.criterion != OVERALL}
        once = {
            each.without_copies(item): item for each in others for item in each.suspects if item in marked
        }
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
        # Sorted, since a judge's replies are stored in whatever order they arrive.
        given = (choice for choice in each.preferences() if not _is_automatic_tie(choice))
        choices = (*given, *each.preferences(judge=True))
        for choice in sorted(choices, key=lambda choice: sorted((choice.ref, choice.second))):
            if shown is None or shown(each.case.id, choice.ref.repeat):
                item = Item(each.case.id, tuple(sorted((choice.ref, choice.second))))
                by_order = ballots[Voter(choice.by, choice.judge)].orders.setdefault(item, {})
                by_order[choice.ref] = choice.lean(item.refs[0].model)
    return dict(sorted(ballots.items()))


def _is_automatic_tie(choice: Preference) -> bool:
    return choice.copied_from is not None and choice.ref.hash == choice.second.hash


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


def doubted(evidence: Evidence, repeat: int) -> set[frozenset[Ref]]:
    """The answers and pairs that a judge flipped on, suspects, or disagrees with anyone about."""
    found: set[frozenset[Ref]] = set()
    if not evidence.has_judgements:
        return found
    ballots = ballots_of([evidence], lambda case_id, each: each == repeat)
    verdicts = {voter: {**own.overall, **own.marks, **own.leans} for voter, own in ballots.items()}
    for judge in (voter for voter in ballots if voter.is_judge):
        its, own = ballots[judge], verdicts[judge]
        disputed = (
            item for theirs in verdicts.values() for item in own if theirs.get(item, own[item]) != own[item]
        )
        doubts = (*its.flips, *its.suspects, *its.noticed(ballots.values()), *disputed)
        found.update(frozenset(item.refs) for item in doubts)
    return found
