"""Which pairings a reviewer gets, and in what order."""

import hashlib
from collections.abc import Sequence
from typing import NamedTuple

from msgspec import Struct

from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.records import Confabulation, Mark, Preference
from reviewtui.scoring.tags import tags_in
from reviewtui.scoring.voters import Doubt, doubted
from reviewtui.store.workspace import Workspace
from reviewtui.text import listing
from reviewtui.ui.review.pairing import Pairing, PreferenceOnly, State, meetings, state_of


class QueueItem(Struct, array_like=True, gc=False):
    """A pairing, small enough to keep thousands of them in an index."""

    order: int
    case: str
    repeats: list[int]
    finished: bool
    fatal: bool  # Known to this reviewer, as is the next.
    differ: bool
    scored_by_others: bool
    disputed: bool
    has_uncopied: bool
    doubt: Doubt
    # In a guided review these differ from screen to screen.
    models: tuple[str, ...] = ()
    preference_only: bool = False
    tags: tuple[str, ...] = ()  # Of the notes that the screen shows.
    unsure: bool = False

    @property
    def state(self) -> State:
        return state_of(self.finished, self.disputed)


class Meeting(Struct, array_like=True, gc=False):
    """As much of a `QueueItem` as a selection chooses by, for two of a case's models, given by number."""

    first: int
    second: int
    finished: bool
    unsure: bool
    scored_by_others: bool
    disputed: bool
    doubt: Doubt


class Selection(NamedTuple):
    category: str | None = None
    unscored: bool = False
    disputed: bool = False
    doubts: bool = False
    unsure: bool = False
    guided: bool = False
    prefer: bool = False
    limit: int | None = None
    case: str | None = None
    old_then_new: bool = False  # A guided review of two named models also settles the decision between them.

    @property
    def by_results(self) -> bool:
        """Whether results chose the queue. It is then no fair sample, so its preferences prove nothing."""
        return self.disputed or self.doubts or self.unsure

    @property
    def moves_on(self) -> bool:
        """Whether a screen takes one key, which also leads to the next."""
        return self.prefer or self.unsure

    @property
    def is_shuffled(self) -> bool:
        """Whether chance alone chose what is shown, as a proof by preferences needs."""
        return not (self.by_results or self.guided or self.case)

    def takes(self, item: QueueItem) -> bool:
        return self.case in (None, item.case) and self.takes_in_any_case(item)

    def takes_in_any_case(self, item: QueueItem | Meeting) -> bool:
        if self.unsure and not item.unsure:
            return False
        if self.unscored and item.scored_by_others and not (item.finished or item.unsure):
            return False
        return (item.disputed or not self.disputed) and (bool(item.doubt) or not self.doubts)


def shuffled_place(reviewer: str, name: str, repeat: int) -> int:
    """A number to sort by, which is random but always the same."""
    seed = f"{reviewer}\n{name}\n{repeat}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(seed).digest()[:6])


def item_for(pairing: Pairing) -> QueueItem:
    doubts, refs = doubted(pairing.evidence, pairing.repeats[0]), set(pairing.refs)
    return QueueItem(
        order=shuffled_place(pairing.reviewer, pairing.case.id, pairing.repeats[0]),
        case=pairing.case.id,
        repeats=pairing.repeats,
        finished=pairing.finished,
        fatal=any(map(pairing.is_fatal, pairing.sides)),
        differ=_differ(pairing),
        scored_by_others=is_scored_by_others(pairing),
        disputed=pairing.is_disputed,
        has_uncopied=any(pairing.uncopied()),
        doubt=max((doubts[each] for each in doubts if each <= refs), default=Doubt.NONE),
        tags=tuple(sorted({tag for side in pairing.sides for tag in tags_in(pairing.note(side))})),
        unsure=pairing.is_unsure,
    )


def _differ(pairing: Pairing) -> bool:
    """Whether the screen shows a difference in checks, marks or preference."""
    if not pairing.is_pair:
        return False

    def standing(side: int) -> list[object]:
        checks = (pairing.evidence.ruling(pairing.refs[side], check).status for check in pairing.case.checks)
        marks = (pairing.met(row, side) for row in range(len(pairing.case.criteria)))
        return [pairing.is_fatal(side), *checks, *marks]

    preferred = pairing.preference is not None and pairing.preference.winner in ("first", "second")
    return preferred or standing(0) != standing(1)


def is_scored_by_others(pairing: Pairing) -> bool:
    """Whether colleagues have left nothing pending in it."""
    evidence, wanted = pairing.evidence, {criterion.text for criterion in pairing.case.criteria}
    if not wanted or isinstance(pairing, PreferenceOnly):
        given = evidence.labels(Preference, pairing.refs[0])
        if pairing.is_pair:
            given = [each for each in given if pairing.refs[1] in (each.ref, each.second)]
        return any(each.by != pairing.reviewer for each in given)
    return all(
        any(mark.by != pairing.reviewer for mark in evidence.labels(Confabulation, ref))
        or wanted <= {mark.criterion for mark in evidence.labels(Mark, ref) if mark.by != pairing.reviewer}
        for ref in pairing.refs
    )


def all_items(workspace: Workspace, models: Sequence[str], kind: type[Pairing] = Pairing) -> list[QueueItem]:
    """Every pairing, shuffled the same way each time for one reviewer, with first repeats first."""

    def items_of(case: Case) -> list[QueueItem]:
        evidence = workspace.evidence(case)
        groups = meetings(evidence, models)
        return [item_for(kind(evidence, models, repeats, workspace.reviewer)) for repeats in groups]

    by_case = workspace.survey(
        f"queue {kind.__name__} {[workspace.reviewer, *sorted(models)]}", list[QueueItem], items_of
    )
    items = [item for found in by_case.values() for item in found]
    return sorted(items, key=lambda item: (item.repeats[0] << 48) + item.order)


class NothingToReview(UserError):
    """An empty queue, which is news and not a fault."""


def nothing_to_review(models: list[str], selection: Selection, any_items: bool) -> NothingToReview:
    names = " and ".join(models)
    if not any_items:
        hint = "Review each alone: 'reviewtui review MODEL'. 'reviewtui status' lists any stale answers."
        return NothingToReview(f"{names} have answered no case in common.", hint)
    if selection.case:
        return NothingToReview(f"There is nothing by {names} to review in the case '{selection.case}'.")
    if selection.doubts:
        return NothingToReview(f"No judge has doubts about {names}.", "'reviewtui judge MODEL' asks one.")
    if selection.unsure:
        return NothingToReview(f"No check is unsure for {listing(models)}.")
    if selection.disputed:
        return NothingToReview(f"Nothing is disputed for {names}.")
    if selection.unscored:
        hint = "Next: 'reviewtui scorecard'."
        return NothingToReview(f"Colleagues have scored everything for {names}.", hint)
    return NothingToReview(f"There is nothing by {names} to review in '{selection.category}'.")
