"""What the answers to a repository case changed, and what the real commit did."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError, FileChange, NoEditError
from reviewtui.answers.edits.paths import has_prose_extension
from reviewtui.answers.edits.roles import changes_settings
from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.project import Project


class Patch(NamedTuple):
    changes: Sequence[FileChange] = ()
    warnings: Mapping[str, str] = {}  # By path.
    sways_tests: bool = False  # Whether it edits the test runner's settings, or tests that are not hidden.
    problem: str = ""  # Why there are no changes to show, in a few words.
    reason: str = ""


class Patches:
    """Reads a case's repository. What goes wrong becomes a patch's problem, so the review goes on."""

    def __init__(self, workspace: Path, case: Case) -> None:
        assert case.repo
        self._case = case
        self._project: Project | None = None
        try:
            self._project = project_of(workspace, case.repo)
        except UserError as error:
            self._missing = _unreadable(error)

    def of_answer(self, text: str) -> Patch:
        if not (project := self._project):
            return self._missing
        try:
            changes, dropped = project.graded_changes(self._case, text)
            with suppress(EditError):
                changes = changes_in(text, project.base) if dropped else changes
        except NoEditError:
            return Patch(problem="edits no file")
        except EditError as error:
            return Patch(problem="does not apply", reason=str(error))
        except UserError as error:
            return _unreadable(error)
        if not changes:
            return Patch(problem="changes nothing")
        warnings = {
            each.path: "changes the test runner's settings" for each in changes if changes_settings(each)
        }
        warnings |= dict.fromkeys(dropped, "dropped before grading")
        sways_tests = any(not project.is_hidden(path) for path in warnings)
        return Patch(_in_order(changes), warnings, sways_tests)

    def real(self) -> Patch:
        if not self._project:
            return self._missing
        try:
            changes = _with_moves(self._project.real_changes())
        except UserError as error:
            return _unreadable(error)
        return Patch(_in_order(changes)) if changes else Patch(problem="the commit changes only its tests")


def _in_order(changes: list[FileChange]) -> list[FileChange]:
    """One order for both answers and the real commit, so that they line up and start at the code."""
    return sorted(changes, key=lambda each: (has_prose_extension(each.path), each.before is None, each.path))


def _unreadable(error: UserError) -> Patch:
    return Patch(problem="repository not read", reason=f"{error.title} {error.remedy}".strip())


def _with_moves(changes: list[FileChange]) -> list[FileChange]:
    """Joins a deleted file and a new one with the same contents."""
    deleted = {change.before: change.path for change in changes if change.after is None and change.before}
    moves = {
        change.path: deleted.pop(change.after)
        for change in changes
        if change.before is None and change.after in deleted
    }
    gone = set(moves.values())
    return [
        FileChange(each.path, each.after, each.after, moves[each.path]) if each.path in moves else each
        for each in changes
        if each.path not in gone
    ]
