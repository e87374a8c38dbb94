"""Going through cases, with no terminal: which one is open, and each change to their files."""

from collections.abc import Sequence
from typing import NamedTuple

from reviewtui.capture.doubts import baselines_of
from reviewtui.cases import amend
from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.cases.parse import valid_name
from reviewtui.errors import UserError
from reviewtui.scoring.faults import failed_by_all, faults_of
from reviewtui.store.workspace import Workspace
from reviewtui.text import count


class _Step(NamedTuple):
    case_id: str
    amendments: Sequence[amend.Amendment]
    said: str


def _waits(case: Case) -> bool:
    return not (case.kept or case.retired)


class Sorting:
    def __init__(self, workspace: Workspace, cases: Sequence[Case]) -> None:
        """A case stays in the list when it is retired or moved, so that no key lands on another."""
        self.workspace, self.cases = workspace, sorted(cases, key=lambda case: (case.retired, case.path))
        self.index = next((at for at, case in enumerate(self.cases) if _waits(case)), 0)
        self._steps: list[_Step] = []
        self.fault = ""  # Why the last edit does not load.

    @property
    def case(self) -> Case:
        return self.cases[self.index]

    @property
    def left(self) -> int:
        return sum(map(_waits, self.cases))

    @property
    def categories(self) -> list[str]:
        """Those that this case could move to."""
        return sorted({case.category for case in self.workspace.cases.values()} - {self.case.category})

    def summary(self) -> str:
        retired = sum(each.retired for each in self.cases)
        kept = len(self.cases) - retired - self.left
        return f"{count(len(self.cases), 'case')}: {kept:,} kept, {retired:,} retired, {self.left:,} left."

    def follow_files(self) -> None:
        """Takes the cases as the workspace now has them."""
        now = self.workspace.cases
        by_path = {case.path: case for case in now.values()}
        self.cases = [now.get(case.id) or by_path.get(case.path, case) for case in self.cases]

    def _require_as_shown(self) -> None:
        """A key is meant for the case on the screen, which another program may have changed since."""
        shown = self.case
        if errors := self.workspace.reload():
            raise UserError("Not saved: the workspace has an error.", str(errors[0]))
        self.fault = ""
        self.follow_files()
        if self.case != shown:
            raise UserError(f"Not saved: {shown.path} has changed on disk.", "This is how it is now.")

    def keep(self) -> str:
        values = {"kept": True} | ({"retired": False} if self.case.retired else {})
        return self._settle(values, f"Kept {self.case.id}.")

    def retire(self) -> str:
        return self._settle({"retired": True}, f"Retired {self.case.id}.")

    def _settle(self, values: dict[str, bool], said: str) -> str:
        """Makes the change, and goes on to the next case that waits."""
        self._require_as_shown()
        if any(getattr(self.case, name) != value for name, value in values.items()):
            self._apply([amend.setting(self.workspace.root, self.case, **values)], said)
        order = (*range(self.index, len(self.cases)), *range(self.index))
        self.index = next((at for at in order if _waits(self.cases[at])), self.index)
        return said if self.left else f"{said} That was the last."

    def move(self, typed: str) -> str:
        """Moves the case with its variants, which are compared only within one category."""
        name = valid_name(typed, "The category")
        self._require_as_shown()
        every, case = self.workspace.cases.values(), self.case
        name = next(
            (each.category for each in every if category_key(each.category) == category_key(name)), name
        )
        if name == case.category:
            return f"It is in {name} already."
        family = [each for each in every if each.family == case.family and each.category == case.category]
        changes = [change for each in family for change in amend.moving(self.workspace.root, each, name)]
        said = f"Moved to {name}" + f", with {count(len(family) - 1, 'variant')}" * bool(family[1:]) + "."
        self._apply(changes, said)
        has_new_system = self.case.prompt_hash != case.prompt_hash
        return said + " Its system prompt differs there, so earlier answers are stale." * has_new_system

    def waivable(self) -> list[str]:
        """The tests that every model fails, then those that the commit mends, then those that any fails."""
        evidence = self.workspace.evidence(self.case)
        own = (name for each in baselines_of(self.workspace, self.case) for name in each.own)
        faults = (fault for answer in evidence.answers.values() for fault in faults_of(evidence, answer.ref))
        failing = sorted(name for fault in faults if fault.tests for name in fault.tests.failed)
        tests = dict.fromkeys((*failed_by_all(evidence), *own, *failing))
        return [name for name in tests if not self.case.is_waived(name)]

    def waive(self, test: str) -> str:
        said = f"Waived {test} for every model."
        self._apply([amend.waiving(self.workspace.root, self.case, [test])], said)
        return said

    def undo(self) -> str:
        if not self._steps:
            return "There is nothing to undo."
        step = self._steps[-1]
        self._write(step.amendments, forward=False)
        self._steps.pop()
        self.index = next((at for at, case in enumerate(self.cases) if case.id == step.case_id), self.index)
        return f"Undone: {step.said}"

    def saved(self) -> bytes | None:
        path = self.workspace.root / self.case.path
        return path.read_bytes() if path.is_file() else None

    def take_edit(self, before: bytes | None) -> None:
        """Loads what was done in an editor, which `undo` can take back. `fault` says if it does not load."""
        case, after = self.case, self.saved()
        last = self._steps[-1].amendments[0] if self._steps else None
        if self.fault and last and (last.path, last.after) == (case.path, before):
            before = self._steps.pop().amendments[0].before  # No undo may stop at a faulty file.
        if before != after:
            change = amend.Amendment(self.workspace.root, case.path, before, after)
            self._steps.append(_Step(case.id, [change], f"Edited {case.path}."))
        self.fault = str(next(iter(self.workspace.reload()), ""))
        self.follow_files()

    def _apply(self, amendments: Sequence[amend.Amendment], said: str) -> None:
        self._write(amendments)
        self._steps.append(_Step(self.case.id, amendments, said))

    def _write(self, amendments: Sequence[amend.Amendment], *, forward: bool = True) -> None:
        self.workspace.amend_and_reload(amendments, forward=forward)
        self.fault = ""
        self.follow_files()
