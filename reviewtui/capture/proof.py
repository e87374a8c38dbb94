"""Makes a graded case of one commit, by proving that its tests fail on its parent and pass with it."""

import math
import re
import shlex
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import PurePosixPath
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.answers.edits import roles
from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError, FileChange
from reviewtui.capture import tasks
from reviewtui.capture.commits import ChangedFile, Commit, Draft, Repository, old_paths, reference_of
from reviewtui.cases.model import Case, Check, Criterion, Repo
from reviewtui.checks.must_pass import baseline_of, fair_on, is_usable
from reviewtui.checks.trial import Run, in_tree
from reviewtui.errors import InputError
from reviewtui.records import Baseline
from reviewtui.sandbox.git import Entries
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import secret_values, without_secrets
from reviewtui.text import count, listing, one_line

FAIL_BOTH = "fail their tests before and after"
PASS_BEFORE = "pass their tests even without the change"
SKIP_AFTER = "skip their tests after the change"
SETUP_FAILS = "fail in their setup"
NO_PARENT = "have no parent in this clone"
NO_SUITE = "it has no check that nothing else breaks"
_UNWRITABLE = "make a change that an answer cannot write"
_NEED_LEFT_OUT = "need a binary, generated or secret file"
DIAGNOSIS_CRITERIA = ("names the real cause", "fixes the cause, not just what the tests show")
_LEAST_TIMEOUT = 120
# An answer may be slower than the real change, and a machine busier.
_SLACK = 5


class Recipe(NamedTuple):
    """The options of `capture --git`."""

    command: str = ""
    repo_path: str = ""
    dir: str = ""
    setup: str = ""
    category: str = "general"
    ask: str = "change"
    paths: tuple[str, ...] = ()
    excluded: tuple[str, ...] = ()
    criteria: tuple[str, ...] = ()
    timeout: float = 600
    # What the run at the newest commit has shown.
    by_test: bool = True
    suite_ends: bool = True

    def repo(self, base: str, fix: str | None = None, tests: Sequence[str] = ()) -> Repo:
        return Repo(self.repo_path, base, fix, tuple(tests), self.dir, self.setup)

    def inside(self, path: str) -> str:
        return path.removeprefix(f"{self.dir}/")

    def allows(self, path: str) -> bool:
        """Whether --path and --exclude let the prompt show a file."""
        chosen, excluded = (
            roles.matches(path, globs) or roles.matches(self.inside(path), globs)
            for globs in (self.paths, self.excluded)
        )
        return (chosen or not self.paths) and not excluded

    def shows(self, file: ChangedFile) -> bool:
        """Documents, version numbers and other packages are shown only if --path asks for them."""
        path = self.inside(file.change.new)
        is_elsewhere = self.dir and path == file.change.new
        is_aside = is_elsewhere or roles.is_document(path) or roles.is_version_bump(file.diff)
        return self.allows(file.change.new) and bool(self.paths or not is_aside)

    def command_for(self, tests: list[str]) -> str:
        """The test command for these files, or with none for the whole suite."""
        tests = list(map(self.inside, tests))
        if re.search(r"\bgo test\b", self.command):
            # Go tests a package, not a file.
            tests = list(dict.fromkeys(f"./{PurePosixPath(test).parent}" for test in tests)) or ["./..."]
        elif re.search(r"\bmanage\.py test\b", self.command):
            tests = [test.removesuffix(".py").replace("/", ".") for test in tests]
        named = shlex.join(f"./{test}" if test.startswith("-") else test for test in tests)
        return re.sub(r"""(["']?)\{tests\}\1""", lambda _: named, self.command).strip()


class UnprovenError(Exception):
    """A commit makes no case. `reason` finishes the sentence "N commits …"."""

    def __init__(self, reason: str, command: str = "", output: str = "", remark: str = "") -> None:
        super().__init__(reason)
        self.reason, self.command, self.output = reason, command, output
        self.remarks = [remark] * bool(remark)


def works(run: Run) -> bool:
    return run.ran.exit_code == 0 if run.report is None else is_usable(run)


class Proof:
    def __init__(self, repository: Repository, shell: Shell, recipe: Recipe, commit: Commit) -> None:
        """Raises UnprovenError if the commit cannot be a case, whatever its tests do."""
        if not commit.parents:
            raise UnprovenError(NO_PARENT)
        self._shell, self._recipe, self._commit, self._slowest = shell, recipe, commit, 0.0
        base = commit.parents[0]
        changes = repository.changes(base, commit.hash)
        if not (own := [change for change in changes if repository.holds(change.new)]) and recipe.dir:
            raise UnprovenError(f"change nothing in {one_line(recipe.dir)}")
        of_tests = [change for change in own if roles.is_test(change.new)]
        tests = sorted({path for change in of_tests for path in change.paths if roles.is_test(path)})
        if not tests:
            raise UnprovenError("change no test")
        self._remarks: list[str] = []
        source = [change for change in changes if not roles.is_test(change.new)]
        self._project = project = Project(repository.git, recipe.repo(base, commit.hash, tests))
        try:
            self._files = repository.files(project, source, self._remarks)
        except InputError:
            raise UnprovenError("are too large for a case") from None
        self._shown = list(filter(recipe.shows, self._files))
        self._left_out = " ".join(self._remarks)
        if not self._files and source:
            raise UnprovenError(_NEED_LEFT_OUT, remark=self._left_out)
        if not self._shown:
            chosen = recipe.paths or recipe.excluded
            raise UnprovenError("change no source file" + " that --path and --exclude show" * bool(chosen))
        self._remarks += [file.remark for file in self._shown if file.remark]
        self._is_whole = len(self._files) == len(source)
        left = [change.new for change in changes if change.status != "D" and change.new in tests]
        self._command = recipe.command_for(roles.runnable(left))
        self._fair = cache(self._fairness_of)

    def _run(self, entries: Entries, command: str) -> Run:
        started, check = time.monotonic(), Check("run", command, timeout=self._recipe.timeout)
        run = in_tree(self._shell, self._project, entries).run(check, by_test=self._recipe.by_test)
        self._slowest = max(self._slowest, time.monotonic() - started if works(run) else 0)
        return run

    def _test(self, entries: Entries, command: str = "") -> Run:
        return self._run(self._project.with_tests(entries), command or self._command)

    def _changes(self, files: list[ChangedFile]) -> list[FileChange]:
        """The change as a check would apply it, so that the reference is known to pass."""
        try:
            changes = changes_in(reference_of(files), self._project.base)
        except EditError as error:
            raise UnprovenError(_UNWRITABLE, "", str(error)) from None
        real = {each.path: each.after for each in self._project.changes_at(one.path for one in changes)}
        for change in changes:
            wanted = real.get(change.path, change.after) or b""
            if (change.after or b"").splitlines() != wanted.splitlines():
                raise UnprovenError(_UNWRITABLE, "", f"Its diff does not give its {change.path}.")
        return changes

    def _newly_passing(self, after: Run, before: Run) -> set[str]:
        """The tests that the change makes pass. With an unknown runner, the command is the one test."""
        if not works(after):
            return set()
        if after.report is None:
            return {self._command} if before.ran.exit_code != 0 else set()
        return set(filter(self._fair(self._command), after.tests("passed") - before.tests("passed")))

    def _fairness_of(self, command: str) -> Callable[[str], bool]:
        return fair_on(self._project, partial(self._run, self._project.base.entries, command))

    def _first_runs(self) -> tuple[Entries, Run, Run]:
        """The changed tree, its run and the one before. Raises UnprovenError unless it mends a test."""
        project, command = self._project, self._command
        before = self._test(project.base.entries)
        if before.setup_failed:
            raise UnprovenError(SETUP_FAILS, self._recipe.setup, before.ran.output)
        if before.ran.exit_code == 0 and not before.tests("skipped"):
            raise UnprovenError(PASS_BEFORE, command, before.ran.output)
        fixed = project.edited(self._changes(self._files))
        # With all of the commit first, so that one which does not flip costs no third run.
        after = self._test(fixed if self._is_whole else project.latest.entries)
        if self._newly_passing(after, before):
            if not self._is_whole and not self._newly_passing(after := self._test(fixed), before):
                raise UnprovenError(_NEED_LEFT_OUT, remark=self._left_out)
            return fixed, after, before
        is_skipped = after.tests("skipped") and (before.ran.exit_code != 0 or not after.tests("passed"))
        reasons = {None: "pass a limit in their tests", 0: SKIP_AFTER if is_skipped else PASS_BEFORE}
        raise UnprovenError(reasons.get(after.ran.exit_code, FAIL_BOTH), command, after.ran.output)

    def draft(self) -> Draft:
        """Runs the tests. Raises UnprovenError unless they fail before and pass after, twice."""
        project, command = self._project, self._command
        fixed, after, before = self._first_runs()
        # The second time, with only what the prompt shows: that also tells whether the prompt is fair.
        left_out = [file.change.new for file in self._files if file not in self._shown]
        shown = project.edited(self._changes(self._shown)) if left_out else fixed
        again, passing = self._test(shown), self._newly_passing(after, before)
        if left_out and not passing <= self._newly_passing(again, before):
            self._shown = [file for file in self._files if self._recipe.allows(file.change.new)]
            if unseen := [file.change.new for file in self._files if file not in self._shown]:
                self._remarks.append(f"its tests need the change to {listing(unseen)}, which is not shown.")
            shown, again = fixed, self._test(fixed)
        befores = [before, self._test(project.base.entries)]
        if not passing & self._newly_passing(again, befores[1]):
            raise UnprovenError("have tests that give another result the second time", command)
        checks = {self._check("the commit's tests", command, after): ([after, again], befores)}
        waived = sorted(after.tests("passed") - again.tests("passed")) if shown is not fixed else []
        everything = self._recipe.command_for([])
        if everything != command and self._recipe.suite_ends and (suite := self._suite(everything, fixed)):
            # Examples in the documents are tests too, and an answer cannot mend a file that it never saw.
            unaided = self._test(shown, everything) if shown is not fixed else suite
            needed = f"the other tests need a change in {listing(left_out)}, which the prompt does not show."
            if works(unaided):
                checks[self._check("nothing else breaks", everything, suite)] = ([suite], [])
                waived += sorted(suite.tests("passed") - unaided.tests("passed") - set(waived))
                self._remarks += [f"{count(len(waived), 'test')} waived: {needed}"] * bool(waived)
            else:
                why = needed if unaided.ran.exit_code else "it did not finish."
                self._remarks.append(f"{NO_SUITE}: {why}")
        case = replace(self._case(before.ran.output, tuple(checks)), waive=tuple(waived))
        baselines = [
            baseline_of(case, check, runs, earlier, self._fair(check.value))
            for check, (runs, earlier) in checks.items()
            if runs[0].report is not None
        ]
        listed = "\n".join(name for each in baselines for name in (*each.tests, *each.red, *each.skipped))
        self._refuse_secrets("\n".join([listed, *waived]), "the name of a test")
        if red := list(dict.fromkeys(name for each in baselines for name in each.red)):
            self._remarks.append(f"no answer has to pass {listing(red, 3)}, which fails with the commit too.")
        return Draft(self._with_hints(case, baselines), self._remarks, baselines)

    def _refuse_secrets(self, text: str, where: str) -> None:
        if secret_values(text, known=self._project.secrets_anywhere):
            remark = f"it is left out: {where} holds a secret, and blanking that would alter the test."
            raise UnprovenError("have a secret in their tests", remark=remark)

    def _suite(self, command: str, fixed: Entries) -> Run | None:
        """The whole suite's run with the change, if it can serve as a check. Otherwise a remark says why."""
        if works(run := self._test(fixed, command)):
            return run
        fails = "fails with the commit too, and gives no results by test"
        why = fails if run.ran.exit_code else "did not finish"
        self._remarks.append(f"{NO_SUITE}: '{command}' {why}.")
        return None

    def _check(self, name: str, command: str, passed: Run) -> Check:
        timeout = min(3600, max(_LEAST_TIMEOUT, 60 * math.ceil(_SLACK * self._slowest / 60)))
        # An unknown runner that skips every test also exits 0.
        said = passed.report is None and re.search(r"\b[1-9]\d* (passed|passing)\b", passed.ran.output)
        # The timeout is a float, as it is when read back, so that the check's hash and its baselines match.
        return Check("run", command, name, float(timeout), expect=said[1] if said else None)

    def _case(self, failure: str, checks: tuple[Check, ...]) -> Case:
        recipe, commit, project = self._recipe, self._commit, self._project
        if recipe.ask == "diagnose":
            # The id is not made from the message, since it is on screen and may name the cause.
            case_id, criteria = f"diagnose-{commit.hash[:7]}", (*DIAGNOSIS_CRITERIA, *recipe.criteria)
            output = without_secrets(failure, project.secrets_anywhere)
            self._remarks += ["a secret is blanked in its tests' output."] * (output != failure)
            task = tasks.for_diagnosis(output)
        else:
            commit = commit.without_secrets(project, self._remarks)
            case_id, criteria, task = commit.case_id, recipe.criteria, tasks.for_change(commit.message)
        return Case(
            case_id,
            recipe.category,
            task,
            reference=reference_of(self._files),
            checks=checks,
            by_eye=tuple(map(Criterion, dict.fromkeys(criteria))),
            repo=replace(project.repo, show=old_paths(self._shown)),
        )

    def _with_hints(self, case: Case, baselines: Sequence[Baseline]) -> Case:
        """The case with the other files that it needs, and with the names that its tests do."""
        assert case.repo and case.repo.show is not None
        project = Project(self._project.git, case.repo)
        comparison = tasks.comparison_of(project, case, baselines)
        others = tasks.files_that_define(project, case.prompt, comparison)
        if more := tuple(filter(self._recipe.allows, others)):
            project = Project(project.git, replace(case.repo, show=case.repo.show + more))
            comparison = tasks.comparison_of(project, case, baselines)
        needs = comparison.needs()
        self._refuse_secrets("\n".join(need.hint for need in needs), "a text that the tests rely on")
        return replace(case, prompt=tasks.with_hints(case.prompt, needs), repo=project.repo)
