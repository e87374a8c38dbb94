"""A case's command checks on its answers: in a folder with the answer's code, or on its repository."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial

from msgspec.structs import replace

from reviewtui.answers.edits.model import EditError, FileChange, NoEditError, edit_hash
from reviewtui.cases.model import Check
from reviewtui.checks.blocks import Files, NoCodeError, explanation, line_numbers
from reviewtui.checks.grading import PASSES, Grading
from reviewtui.checks.missing import why_not_runnable
from reviewtui.checks.must_pass import Reference, ReferenceFailsError
from reviewtui.checks.trial import Trial, code_for, in_folder, in_tree
from reviewtui.checks.verdict import CUT_OFF, Verdict, agreed, in_doubt
from reviewtui.errors import UserError, with_path
from reviewtui.records import Baseline, Cause
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import without_secrets
from reviewtui.store.evidence import Evidence
from reviewtui.text import listing

MOST_READINGS = 8


class CommandChecks:
    def __init__(self, shell: Shell, evidence: Evidence, stored: Iterable[Baseline], *, again: bool) -> None:
        """With `again`, no stored result is taken over. Raises UserError if the repository is not here."""
        self._shell, self._evidence, self._case, self._again = shell, evidence, evidence.case, again
        self._project = project_of(shell.workspace, self._case.repo) if self._case.repo else None
        self.reference = Reference(shell, self._case, self._project, stored)
        self._locks: dict[str, threading.Lock] = {}
        self._by_edit: dict[tuple[Check, str], Verdict] = {}

    def verdicts(self, checks: Sequence[Check], text: str, *, is_cut_off: bool = False) -> list[Verdict]:
        if not self._project:
            return [_guarded(partial(self._on_code, check, text, is_cut_off)) for check in checks]
        verdicts, readings = [], self._readings_of_edits(checks, text)
        for at, verdict in enumerate(readings[0][1]):
            if readings[1:]:
                verdict = replace(agreed([(what, each[at]) for what, each in readings]), edit="")
            if is_cut_off and verdict.status == "passed":
                verdict = in_doubt(verdict, "its edits", CUT_OFF)
            verdicts.append(_without_secrets(verdict, self._project.secrets_anywhere, text))
        return verdicts

    def _readings_of_edits(self, checks: Sequence[Check], text: str) -> list[tuple[str, list[Verdict]]]:
        """Each way to take the answer's edits, in a few words and with a verdict for each check."""
        case, project = self._case, self._project
        assert project
        try:
            changes, dropped = project.graded_changes(case, text)
        except EditError as error:
            cause: Cause = "no_edit" if isinstance(error, NoEditError) else "edit_failed"
            failure = Verdict("failed", str(error), cause=cause)
            readings = [("all its edits together", [failure] * len(checks))]
            for version in ("first", "last"):
                with suppress(EditError):
                    verdicts = self._on_changes(checks, *project.graded_changes(case, text, version))
                    if all(each.status != "failed" for each in verdicts):
                        readings.append((f"the {version} version of its edits", verdicts))
            return readings
        named = project.dropped_in_doubt(case, changes, dropped)
        readings = [(f"without its edit to {listing(named)}", self._on_changes(checks, changes, dropped))]
        if named:
            with suppress(EditError):
                verdicts = self._on_changes(checks, *project.graded_changes(case, text, kept=named))
                readings.append(("the edit as it is", verdicts))
        return readings

    def _on_changes(
        self, checks: Sequence[Check], changes: list[FileChange], dropped: list[str]
    ) -> list[Verdict]:
        edit = edit_hash(changes)
        why = f"Edited: {listing([change.path for change in changes]) or 'nothing else'}."
        why = f"Dropped, as tests or their setup: {listing(dropped)}. {why}" if dropped else why
        with self._locks.setdefault(edit, threading.Lock()):
            due = [check for check in checks if not self._is_known(check, edit)]
            trial = self._edited(changes)
            grading = Grading(self._case, self.reference, trial, due)
            for check in due:
                self._by_edit[check, edit] = _guarded(partial(self._on_edit, grading, trial, changes, check))
            return [replace(self._by_edit[check, edit], why=why, edit=edit) for check in checks]

    def _is_known(self, check: Check, edit: str) -> bool:
        """Whether this edit has a result. Equal edits share one, so a flaky test cannot set them apart."""
        if not self._again and (result := self._evidence.result_of_edit(check, edit)):
            fields = {name: getattr(result, name) for name in Verdict.__struct_fields__}
            self._by_edit.setdefault((check, edit), Verdict(**fields))
        return (check, edit) in self._by_edit

    def _on_code(self, check: Check, text: str, is_cut_off: bool) -> Verdict:
        case = self._case
        readings = code_for(case, check, text)
        if reason := why_not_runnable(self._shell, case, check.value):
            return Verdict("not_run", reason)

        def tried(code: Files) -> tuple[str, Verdict]:
            trial = in_folder(self._shell, case, code)
            verdict = Grading(case, self.reference, trial, [check]).verdict(check)
            lines = tuple(sorted({line for each in code.values() for line in each.lines}))
            what = f"the code at {line_numbers(lines)}" if lines else "the code"
            return what, replace(verdict, blocks=lines, why=explanation(code))

        results = list(map(tried, readings[:MOST_READINGS]))
        verdict, what = agreed(results), results[0][0]
        if verdict.cause == "tests" or (verdict.cause == "crashed" and verdict.exit_code):
            lenient = {
                name: each._replace(code=each.lenient or each.code) for name, each in readings[0].items()
            }
            if lenient != readings[0] and (other := tried(lenient)[1]).status == "passed":
                return agreed([*results, ("that code without its examples, beside the prompt's", other)])
        if readings[1:] and verdict.status in ("passed", "failed"):
            if left := len(readings[MOST_READINGS:]):
                untried = Verdict("failed" if verdict.status == "passed" else "passed")
                return agreed([*results, (f"{left} more versions, not tried", untried)])
            why = f"{verdict.why}\nThe other readings of its blocks end the same way."
            verdict = replace(verdict, why=why)
        return in_doubt(verdict, what, CUT_OFF) if is_cut_off and verdict.status == "passed" else verdict

    def _edited(self, changes: Sequence[FileChange]) -> Trial:
        project = self._project
        assert project
        tree = project.with_tests(project.edited(changes), self._case.check_files)
        trial = in_tree(self._shell, project, tree)
        trial.rewrites_tests = any(map(project.rewrites_inline_tests, changes))
        for change in changes:
            if change.after and change.path in tree and tree[change.path].content == change.after:
                added = set(change.after.splitlines()) - set((change.before or b"").splitlines())
                trial.written[change.path] = change.after.decode("utf-8-sig", "replace")
                trial.added[change.path] = b"\n".join(added).decode(errors="replace")
        return trial

    def _on_edit(
        self, grading: Grading, trial: Trial, changes: Sequence[FileChange], check: Check
    ) -> Verdict:
        """Grades an edit. One that changes the tests' settings must also pass without that change."""
        assert self._project
        if reason := why_not_runnable(trial.shell, self._case, check.value, trial.files):
            return Verdict("not_run", reason)
        verdict = grading.verdict(check)
        if not (settings := self._project.settings_among(changes, check.value)):
            return verdict
        if verdict.status != "passed":
            return replace(verdict, rests_on_tests=False)
        named = listing([change.path for change in settings])
        if verdict.tests is None:
            return in_doubt(verdict, PASSES, f"its edit to {named} may have changed what runs")
        without = self._edited([change for change in changes if change not in settings])
        other = Grading(self._case, self.reference, without, [check]).verdict(check)
        return agreed([("the edit as it is", verdict), (f"without its edit to {named}", other)])


def _without_secrets(verdict: Verdict, secrets: set[str], answer: str) -> Verdict:
    """Blanks the repository's secrets, since a traceback may quote them and the store is shared."""
    clean = partial(without_secrets, known=secrets, kept=answer)
    return replace(
        verdict,
        output=clean(verdict.output),
        messages={name: clean(message) for name, message in verdict.messages.items()},
        readings=tuple(replace(each, output=clean(each.output)) for each in verdict.readings),
    )


def _guarded(grade: Callable[[], Verdict]) -> Verdict:
    """The verdict of `grade`, or the one that its error stands for."""
    try:
        return grade()
    except NoCodeError as error:
        return Verdict("failed", str(error), cause="no_code")
    except ReferenceFailsError as error:
        return Verdict("not_run", str(error))
    except UserError as error:
        return Verdict("not_run", error.title)
    except OSError as error:
        return Verdict("not_run", f"The check could not be run: {with_path(error)}")
