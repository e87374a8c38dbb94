"""A change to the criteria as a step of the review, and what it leaves to do."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.cases import amend
from reviewtui.cases.load import category_key
from reviewtui.cases.model import DEFAULT_CRITERION, Case
from reviewtui.checks.jobs import jobs_for
from reviewtui.errors import StoreError
from reviewtui.records import Mark
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.scoring.progress import dropping
from reviewtui.store.workspace import Workspace
from reviewtui.text import count


class CaseEdit(NamedTuple):
    """What `+` or `W` does to one case."""

    case: Case
    amendment: amend.Amendment | None  # None for a case that only reviewtui.yaml changes.
    # Marks on the old wording as they stood, and as they say that they were given up on purpose.
    kept: tuple[Mark, ...] = ()
    dropped: tuple[Mark, ...] = ()
    same_meaning: tuple[str, str] | None = None  # The old and the new wording, if marks hold across them.
    others: tuple[amend.Amendment, ...] = ()  # To other files.


def _whole_category(workspace: Workspace, case: Case) -> list[Case]:
    """With the retired cases, which the settings reach too."""
    key = category_key(case.category)
    return [each for each in workspace.cases.values() if category_key(each.category) == key]


def is_of_category(workspace: Workspace, case: Case, text: str) -> bool:
    """Whether the criterion is in reviewtui.yaml, so that it cannot be reworded for one case."""
    return workspace.settings.shared_in(case.category).asks(text)


def addition(workspace: Workspace, case: Case, text: str, *, whole_category: bool) -> CaseEdit:
    root, shared = workspace.root, workspace.settings.shared_in(case.category)
    if not whole_category:
        return CaseEdit(case, amend.added(root, case, text, shared=shared))
    # The default criterion would give way to the category's, so it is written down: once, if all have it.
    cases = _whole_category(workspace, case)
    bare = [each for each in cases if not (each.by_eye or each.checks or text == DEFAULT_CRITERION)]
    if len(bare) == len(cases):
        return CaseEdit(case, amend.added_to_category(root, case.category, [DEFAULT_CRITERION, text]))
    others = tuple(amend.added(root, each) for each in bare)
    return CaseEdit(case, amend.added_to_category(root, case.category, [text]), others=others)


def rewordings(
    workspace: Workspace, cases: Sequence[Case], old: str, new: str, *, marks_hold: bool
) -> list[CaseEdit]:
    """An edit for each of these cases, or for all of their category's if the settings have the criterion."""
    if not is_of_category(workspace, cases[0], old):
        return [_rewording(workspace, case, old, new, marks_hold) for case in cases]
    once = amend.reworded_in_category(workspace.root, cases[0].category, old, new, marks_hold=marks_hold)
    first, *rest = (
        _rewording(workspace, case, old, new, marks_hold) for case in _whole_category(workspace, cases[0])
    )
    return [first._replace(others=(once,)), *rest]


def _rewording(workspace: Workspace, case: Case, old: str, new: str, marks_hold: bool) -> CaseEdit:
    shared = workspace.settings.shared_in(case.category)
    change = CaseEdit(
        case, amend.reworded(workspace.root, case, old, new, marks_hold=marks_hold, shared=shared)
    )
    if marks_hold:
        return change._replace(same_meaning=(old, new))
    evidence = workspace.evidence(case)
    if not (marks := [mark for mark in evidence.labels(Mark) if mark.criterion == old]):
        return change
    # The reviewer's own mark again, or an empty one: no value changes, so `was` can still bring all back.
    empty = Mark(ref=marks[0].ref, by=workspace.reviewer, criterion=old, met=None)
    own = next((mark for mark in marks if mark.by == workspace.reviewer), empty)
    wordings = next((old, *each.was) for each in case.criteria if each.text == old)
    return change._replace(kept=(own,), dropped=(dropping(own, wordings),))


def sharing(workspace: Workspace, case: Case, text: str) -> list[Case]:
    """The cases of this one's category that have the criterion."""
    cases = workspace.cases_in(case.category)
    return [each for each in cases if any(criterion.text == text for criterion in each.criteria)]


def write_changes(workspace: Workspace, changes: Sequence[CaseEdit], forward: bool) -> str:
    """Makes the changes or takes them back, loads the cases again, and says what it means for the answers."""
    workspace.store.location.require()
    before = workspace.cases
    amendments = [one for each in changes for one in (*each.others, each.amendment) if one]
    workspace.amend_and_reload(amendments, forward=forward)
    for each in changes:
        # Without this record, `status` only reports marks that it need not.
        with suppress(StoreError):
            marks = each.dropped if forward else (*each.kept, *_back_on_old_wording(workspace, each))
            workspace.store.append(each.case.ids, list(marks))
    categories = {each.case.category for each in changes}
    reached = (each for each in workspace.cases_in(None) if each.category in categories and each.id in before)
    return consequences(workspace, [(before[each.id], each) for each in reached if each != before[each.id]])


def _back_on_old_wording(workspace: Workspace, change: CaseEdit) -> Iterator[Mark]:
    """Moves the marks that undo restored under the new wording, which would else be left on no criterion."""
    if change.same_meaning and (case := workspace.cases.get(change.case.id)):
        old, new = change.same_meaning
        for mark in workspace.evidence(case).labels(Mark):
            if mark.by == workspace.reviewer and mark.criterion == new:
                yield from (mark.cleared(), replace(mark, criterion=old))


def _scored(workspace: Workspace, case: Case) -> Iterator[tuple[str, int]]:
    evidence, pass_at = workspace.evidence(case), workspace.settings.thresholds(case.category).pass_at
    return (slot for slot, answer in evidence.answers.items() if outcome_of(evidence, answer, pass_at).scored)


def consequences(
    workspace: Workspace, pairs: Iterable[tuple[Case, Case]], *, with_checks: bool = False
) -> str:
    """What it means for the stored answers that each first case has become the second."""
    pending = unchecked = stale = 0
    for before, after in pairs:
        evidence = workspace.evidence(after)
        pending += len(set(_scored(workspace, before)) - {*_scored(workspace, after), *evidence.stale})
        if with_checks:
            unchecked += sum(job.size for job in jobs_for(evidence, evidence.answers.values()))
        if before.prompt_hash != after.prompt_hash:
            stale += len(evidence.stale)
    said = [f"{count(pending, 'answer') if pending else 'No answer'} became pending."]
    if stale:
        said = [f"{count(stale, 'answer')} became stale: 'reviewtui run' asks again."]
    if unchecked:
        said.append(f"'reviewtui check' has {count(unchecked, 'check')} to run.")
    return " ".join(said)
