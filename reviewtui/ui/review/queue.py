"""Which pairings a reviewer gets, and in what order."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec import Struct

from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.records import Confabulation, Mark, Preference, Ref, tags_in
from reviewtui.scoring.outcomes import votes_on
from reviewtui.scoring.voters import is_doubted
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import listing
from reviewtui.ui.review.pairing import Pairing, PreferenceOnly, meetings


class Entry(Struct, array_like=True, gc=False):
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
    doubted: bool
    # In a guided review these differ from screen to screen.
    models: tuple[str, ...] = ()
    preference_only: bool = False
    tags: tuple[str, ...] = ()  # Of the notes that the screen shows.
    unsure: bool = False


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

    def takes(self, entry: Entry) -> bool:
        if self.case not in (None, entry.case) or (self.unsure and not entry.unsure):
            return False
        if self.unscored and entry.scored_by_others and not (entry.finished or entry.unsure):
            return False
        return (entry.disputed or not self.disputed) and (entry.doubted or not self.doubts)


def shuffled_place(reviewer: str, name: str, repeat: int) -> int:
    """A number to sort by, which is random but always the same."""
    seed = f"{reviewer}\n{name}\n{repeat}".encode(errors="replace")
    return int.from_bytes(hashlib.sha256(seed).digest()[:6])


def entry_for(pairing: Pairing) -> Entry:
    finished = pairing.finished
    return Entry(
        order=shuffled_place(pairing.reviewer, pairing.case.id, pairing.repeats[0]),
        case=pairing.case.id,
        repeats=pairing.repeats,
        finished=finished,
        fatal=any(map(pairing.is_fatal, pairing.sides)),
        differ=_differ(pairing),
        scored_by_others=_scored_by_others(pairing),
        disputed=any(_is_disputed(pairing.evidence, ref) for ref in pairing.refs),
        has_uncopied=any(pairing.uncopied()),
        doubted=is_doubted(pairing.evidence, pairing.refs),
        tags=tuple(sorted({tag for side in pairing.sides for tag in tags_in(pairing.note(side))})),
        unsure=pairing.is_unsure,
    )


def _is_disputed(evidence: Evidence, ref: Ref) -> bool:
    return not evidence.labels(Confabulation, ref) and (
        any(votes and 2 * sum(votes) == len(votes) for votes in votes_on(evidence, ref).values())
        or any(evidence.ruling(ref, check).is_disputed for check in evidence.case.checks)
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


def _scored_by_others(pairing: Pairing) -> bool:
    """Whether colleagues have left nothing pending in it."""
    evidence, wanted = pairing.evidence, {criterion.text for criterion in pairing.case.criteria}
    if not wanted or isinstance(pairing, PreferenceOnly):
        given = evidence.labels(Preference, pairing.refs[0])
        if isinstance(pairing, PreferenceOnly):
            given = [each for each in given if pairing.refs[1] in (each.ref, each.second)]
        return any(each.by != pairing.reviewer for each in given)
    return all(
        any(mark.by != pairing.reviewer for mark in evidence.labels(Confabulation, ref))
        or wanted <= {mark.criterion for mark in evidence.labels(Mark, ref) if mark.by != pairing.reviewer}
        for ref in pairing.refs
    )


def all_entries(workspace: Workspace, models: Sequence[str], kind: type[Pairing] = Pairing) -> list[Entry]:
    """Every pairing, shuffled the same way each time for one reviewer, with first repeats first."""

    def entries_of(case: Case) -> list[Entry]:
        evidence = workspace.evidence(case)
        groups = meetings(evidence, models)
        return [entry_for(kind(evidence, models, repeats, workspace.reviewer)) for repeats in groups]

    by_case = workspace.survey(
        f"queue {kind.__name__} {[workspace.reviewer, *sorted(models)]}", list[Entry], entries_of
    )
    entries = [entry for found in by_case.values() for entry in found]
    return sorted(entries, key=lambda entry: (entry.repeats[0] << 48) + entry.order)


class NothingToReview(UserError):
    """An empty queue, which is news and not a fault."""


def nothing_to_review(models: list[str], selection: Selection, any_entries: bool) -> NothingToReview:
    names = " and ".join(models)
    if not any_entries:
        return NothingToReview(
            f"{names} have answered no case in common.",
            "Review each alone: 'reviewtui review MODEL'. 'reviewtui status' lists any stale answers.",
        )
    if selection.case:
        return NothingToReview(f"There is nothing by {names} to review in the case '{selection.case}'.")
    if selection.doubts:
        return NothingToReview(f"No judge has doubts about {names}.", "'reviewtui judge MODEL' asks one.")
    if selection.unsure:
        return NothingToReview(f"No check is unsure for {listing(models)}.")
    if selection.disputed:
        return NothingToReview(f"Nothing is disputed for {names}.")
    if selection.unscored:
        return NothingToReview(
            f"Colleagues have scored everything for {names}.", "Next: 'reviewtui scorecard'."
        )
    return NothingToReview(f"There is nothing by {names} to review in '{selection.category}'.")


# A sitting's queue as the store now has it, and how the earlier one carries over.


@dataclass
class Outlook:
    models: list[str]  # Under today's names.
    kept: dict[int, Entry]  # By earlier position, in that order.
    added: list[Entry] = field(default_factory=list)
    unqueued: list[Entry] = field(default_factory=list)
    beyond_limit: int = 0
    earlier_size: int = 0


def current_ids(cases: Mapping[str, Case]) -> dict[str, str]:
    """Today's id for every id that a case has had."""
    return {each: case.id for case in cases.values() for each in case.ids}


def outlook_of(
    models: list[str],
    queue: Sequence[Entry],
    entries: Sequence[Entry],
    cases: Mapping[str, Case],
    selection: Selection,
) -> Outlook:
    """What was queued stays, though scoring it may have changed what the selection would take."""
    found = _matches(queue, entries, cases)
    kept = {id(entry) for entry in found.values()}
    outlook = Outlook(models, found)
    wanted = selection.category and category_key(selection.category)
    for entry in entries:
        if id(entry) not in kept:
            in_category = not wanted or wanted == category_key(cases[entry.case].category)
            is_taken = in_category and selection.takes(entry)
            (outlook.added if is_taken and not selection.limit else outlook.unqueued).append(entry)
            outlook.beyond_limit += bool(is_taken and selection.limit and not entry.finished)
    return outlook


def _matches(queue: Sequence[Entry], entries: Sequence[Entry], cases: Mapping[str, Case]) -> dict[int, Entry]:
    """By position in the queue, the entry that it has become. Two that became one keep the first place."""
    ids = current_ids(cases)
    places = {
        (entry.case, repeat, entry.models): index
        for index, entry in enumerate(entries)
        for repeat in entry.repeats
    }
    positions: dict[int, int] = {}
    for position, old in enumerate(queue):
        if (index := places.get((ids.get(old.case, ""), old.repeats[0], old.models))) is not None:
            positions.setdefault(index, position)
    return {position: entries[index] for index, position in positions.items()}


def row_after(before: Pairing, row: int, after: Pairing) -> int:
    """Where the cursor belongs in a newer reading of a pairing: on the criterion that it was on."""
    if sorted(ref.hash for ref in before.refs) != sorted(ref.hash for ref in after.refs):
        return after.first_open_row()
    if row < 0:
        check, doubts = before.doubts[row], after.doubts
        return doubts.index(check) - len(doubts) if check in doubts else after.first_open_row()
    if row >= len(before.case.criteria):
        return max(0, after.rows - 1) if before.is_pair else 0
    text = before.case.criteria[row].text
    rows = (index for index, each in enumerate(after.case.criteria) if text in (each.text, *each.was))
    return next(rows, max(0, min(row, after.rows - 1)))
