"""Which tests an answer must pass: those that always pass with the case's reference."""

import re
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial

from msgspec.structs import replace

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.edits.model import EditError
from reviewtui.answers.edits.roles import is_source, is_test
from reviewtui.answers.fences import start_of_code
from reviewtui.cases.model import Case, Check, names_test
from reviewtui.checks.blocks import NoCodeError
from reviewtui.checks.missing import missing_package
from reviewtui.checks.trial import Run, Trial, code_for, in_folder, in_tree
from reviewtui.records import GRADER, Baseline
from reviewtui.sandbox.git import Entries
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from reviewtui.text import listing, one_line

REFERENCE_FAILS = "The reference fails this check too, so it says nothing of an answer."


class ReferenceFailsError(Exception):
    def __init__(self, run: Run) -> None:
        super().__init__(f"{REFERENCE_FAILS}\n{run.ran.output}")


def is_inline(name: str, given: Collection[str]) -> bool:
    """Whether a test stands in the source that answers write, as a doctest does, and not in a given file."""
    file, is_named, _ = name.partition("::")
    return bool(is_named) and is_source(file) and not any(path.endswith(file) for path in given)


def is_usable(run: Run) -> bool:
    """Whether it got to its end, with tests that pass and no fault but failing tests."""
    code = run.ran.exit_code
    return code is not None and bool(run.tests("passed")) and (code == 0 or bool(run.tests("failed")))


def baseline_of(
    case: Case, check: Check, runs: Sequence[Run], before: Iterable[Run], is_fair: Callable[[str], bool]
) -> Baseline:
    """Sorts tests by how they end in the reference's `runs`, and in those `before` the real change."""
    seen = dict.fromkeys(name for run in runs for name in run.report or ())
    passed, skipped = (
        set.intersection(*(run.tests(state) for run in runs)) for state in ("passed", "skipped")
    )
    tests, earlier = [name for name in seen if name in passed and is_fair(name)], list(before)
    passed_before = {name for run in earlier for name in run.tests("passed")}
    return Baseline(
        check=case.check_hash(check),
        grader=GRADER,
        basis=case.basis_of(check),
        tests=tuple(tests),
        own=tuple(name for name in tests if earlier and name not in passed_before),
        red=tuple(name for name in seen if name not in passed and name not in skipped),
        skipped=tuple(name for name in seen if name in skipped),
    )


def waiver_warning(case: Case, baselines: Collection[Baseline]) -> str:
    """What is wrong with the case's `waive`, or nothing."""
    names = [name for each in baselines for name in (*each.tests, *each.red, *each.skipped)]
    unmatched = [each for each in case.waive if names and not any(names_test(each, name) for name in names)]
    if (own := [name for each in baselines for name in each.own]) and all(map(case.is_waived, own)):
        return "every test that needs the change is waived, so an answer that changes nothing passes."
    return f"'waive' names no test with {listing(list(map(one_line, unmatched)), 3)}." if unmatched else ""


def fair_on(
    project: Project, untouched: Callable[[], Run], given: Collection[str] = ()
) -> Callable[[str], bool]:
    """Tells whether a test may be asked of an answer.

    No answer can guess a test that the real change put in its source, so such a test must pass `untouched`.
    """
    passed = cache(lambda: untouched().tests("passed"))
    return lambda name: not is_inline(name, (*project.tests, *given)) or name in passed()


class Reference:
    """A case's reference. What is learnt from running it serves every answer and every thread."""

    def __init__(self, shell: Shell, case: Case, project: Project | None, stored: Iterable[Baseline]) -> None:
        self._shell, self._case, self._project = shell, case, project
        self._lock = threading.RLock()
        self._stored = {(each.check, each.basis): each for each in stored if each.grader == GRADER}
        self._trials, self._measured = cache(self._make_trials), cache(self._measure)
        self._again, self._untouched = cache(self._run), cache(self._run_untouched)
        self._cannot_report = set[Check]()
        self._failed_setup: Run | None = None
        self.learnt: list[Baseline] = []  # For the caller to store.

    def baseline(self, check: Check) -> Baseline | None:
        """None if there is no reference or no known runner. Raises ReferenceFailsError."""
        key = (self._case.check_hash(check), self._case.basis_of(check))
        if key not in self._stored:
            with self._lock:
                found, run = self._measured(check)
                if run and (found is None or self._tests_nothing(check, found)):
                    raise ReferenceFailsError(run)
                if found and key not in self._stored:
                    self._stored[key] = found
                    self.learnt.append(found)
        return self._stored.get(key)

    def again(self, check: Check) -> Run | None:
        """The reference's run on this machine today, which tells whether a failure is the answer's."""
        with self._lock:
            return self._again(check)

    def failed_setup(self, check: Check, *, lacks_dir: bool) -> Run | None:
        """The setup's run with the reference, or else on the base, if it fails there now or did before."""
        assert self._project
        with self._lock:
            base = self._with_tests(self._project.base.entries)
            if lacks_dir and base.lacks_dir:
                return base.run(check)
            run = self._failed_setup or [*self._trials(check), base][0].run(replace(check, value=":"))
            self._failed_setup = run if run.setup_failed else None
            return self._failed_setup

    def can_report(self, check: Check) -> bool:
        """False where the reference runs only without the options that ask for a report."""
        return check not in self._cannot_report

    def lacking_package(self, run: Run) -> str | None:
        """As `missing_package`, with those tests of the repository that the run names."""
        if not self._project:
            return missing_package(self._case, run.ran.output)
        base, repo = self._project.base, self._project.repo
        named = [path for path in base.paths if is_test(path) and repo.from_dir(path) in run.ran.output]
        tests = [base.read(path).decode(errors="replace") for path in named if base.is_file(path)]
        # Another package of the repository has to be installed, like any other.
        own = base.under([repo.dir]) if repo.dir else base.paths
        return missing_package(self._case, run.ran.output, tests, own)

    def _make_trials(self, check: Check) -> list[Trial]:
        case, project, text = self._case, self._project, self._case.reference or ""
        try:
            if project:
                tree = project.reference_tree(case)
                return [self._with_tests(tree)] if tree else []
            if blocks_of(text) or start_of_code(text, len(text)) is not None:
                return [in_folder(self._shell, case, code) for code in code_for(case, check, text)]
        except (NoCodeError, EditError):
            pass
        return []

    def _with_tests(self, tree: Entries) -> Trial:
        assert self._project
        return in_tree(self._shell, self._project, self._project.with_tests(tree, self._case.check_files))

    def _run(self, check: Check) -> Run | None:
        """Of a reference with several versions, the first that passes is meant."""
        runs = []
        for trial in self._trials(check):
            runs.append(trial.patient_run(check, by_test=self.can_report(check)))
            if runs[-1].ran.exit_code == 0:
                break
        return runs[-1] if runs else None

    def _run_untouched(self, check: Check) -> Run:
        assert self._project
        return in_tree(self._shell, self._project, self._project.base.entries).patient_run(check)

    def _measure(self, check: Check) -> tuple[Baseline | None, Run | None]:
        """The baseline and the run that gave it. A run with no baseline means that the reference fails."""
        case, project, trials = self._case, self._project, self._trials(check)
        if not (trials and trials[0].has_runner(check) and (run := self._run(check))):
            return None, None
        lacks_report = run.report is None and not run.setup_failed
        if lacks_report and trials[0].patient_run(check, by_test=False).ran.exit_code == 0:
            self._cannot_report.add(check)
            return None, None
        if not is_usable(run) or (not project and missing_package(case, run.ran.output)):
            return None, run
        if project is None:
            found = baseline_of(case, check, [run], (), partial(self._is_the_cases, check))
        else:
            base = self._with_tests(project.base.entries)
            before = () if case.covered_by(check) else [base.patient_run(check)]
            is_fair = fair_on(project, partial(self._untouched, check), case.check_files)
            found = baseline_of(case, check, [run], before, is_fair)
        # With nothing on the list, the answer was asked to bring the tests.
        return (found, run) if found.tests else (None, None)

    def _is_the_cases(self, check: Check, name: str) -> bool:
        """False for a test that the reference brings along."""
        word = re.findall(r"\w*", name.partition("[")[0])[-2:][0]
        given = "\n".join((check.value, *self._case.check_files.values()))
        is_brought = word in (self._case.reference or "") and word not in given
        return not (is_brought or name.startswith("answer."))

    def _tests_nothing(self, check: Check, found: Baseline) -> bool:
        """Whether the tests that would tell the change from no change cannot run on this machine."""
        case = self._case
        red = [name for name in found.red if not case.is_waived(name)]
        if not case.repo or found.own or case.covered_by(check) or not (red or found.skipped):
            return False
        others = (self._measured(each)[0] for each in case.checks if each.kind == "run" and each != check)
        if any(each and each.own for each in others):
            return False
        return bool(red or set(found.skipped) - self._untouched(check).tests("skipped"))
