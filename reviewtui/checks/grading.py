"""Grades one reading of an answer, from what the check's command did with it."""

import re
from collections.abc import Collection
from itertools import islice

from msgspec.structs import replace

from reviewtui.cases.model import Case, Check
from reviewtui.checks.early_exit import ENDED_EARLY, could_end, ended_early, may_end_unwatched
from reviewtui.checks.missing import HINT, missing_file_hint, missing_package
from reviewtui.checks.must_pass import Reference, ReferenceFailsError, is_inline, is_usable
from reviewtui.checks.runner_reports import TestResult
from reviewtui.checks.trial import Run, Trial
from reviewtui.checks.verdict import Verdict, in_doubt
from reviewtui.records import Baseline, Cause, Tests
from reviewtui.text import listing

RETRIES = 2
MOST_NAMES = 500
MOST_MESSAGES = 10
_MESSAGE_LENGTH = 800
_SKIP = re.compile(r"(?i)skip|xfail|expectedFailure|\btodo\b")
_RAISES_SKIP = re.compile(
    r"SkipTest|skipTest|pytest\.(?:skip|xfail|importorskip)|from pytest import .*(?:skip|xfail)"
)
PASSES = "the command passes"
SETUP_FAILS = "The case's setup fails, through no fault of the answer."
SETUP_BROKEN = "The answer's edit broke the case's setup, so the tests did not run."


class _SetupFailedError(Exception):
    def __init__(self, run: Run) -> None:
        self.run = run


class Grading:
    """Grades one trial. `checks` are all those that are due, so that one run can serve two of them."""

    def __init__(self, case: Case, reference: Reference, trial: Trial, checks: Collection[Check]) -> None:
        self._case, self._reference, self._trial, self._checks = case, reference, trial, checks
        self._runs: dict[tuple[Check, int], Run] = {}
        self._ended_early: dict[Check, bool | None] = {}

    def verdict(self, check: Check) -> Verdict:
        try:
            return self._verdict(check)
        except _SetupFailedError as error:
            # If it has worked with this edit, the edit is not what broke it.
            is_flaky = not all(run.setup_failed for run in self._runs.values())
            lacks_dir = self._trial.lacks_dir
            other = error.run if is_flaky else self._reference.failed_setup(check, lacks_dir=lacks_dir)
            if not other:
                return _ended(error.run, "crashed", SETUP_BROKEN)
            last_line = other.ran.output.strip().rpartition("\n")[2][:_MESSAGE_LENGTH]
            return Verdict("not_run", f"{SETUP_FAILS} {last_line}".strip() + f"\n{other.ran.output}")

    def _verdict(self, check: Check) -> Verdict:
        try:
            baseline = self._reference.baseline(check)
        except ReferenceFailsError:
            # An answer that passes every test needs no reference to vouch for it.
            run = self._run(check)
            if run.ran.exit_code != 0 or run.tests("skipped") or not run.tests("passed"):
                raise
            baseline = None
        verdict = self._by_list(check, baseline) if baseline else self._by_itself(check)
        return replace(verdict, basis=self._case.basis_of(check)) if verdict.tests or baseline else verdict

    def _run(self, check: Check, attempt: int = 0) -> Run:
        if (key := (check, attempt)) not in self._runs:
            self._runs[key] = self._trial.patient_run(check, by_test=self._reference.can_report(check))
        if self._runs[key].setup_failed:
            raise _SetupFailedError(self._runs[key])
        return self._runs[key]

    def _baseline(self, check: Check) -> Baseline | None:
        try:
            return self._reference.baseline(check)
        except ReferenceFailsError:
            return None

    def _source(self, check: Check, baseline: Baseline) -> Check:
        """The check whose run gives this one's results: the whole suite's, if that holds all of its tests."""
        for wide in self._checks:
            theirs = (
                check in self._case.covered_by(wide) and wide.expect == check.expect and self._baseline(wide)
            )
            if theirs and set(baseline.tests) <= set(theirs.tests):
                run = self._run(wide)
                # Another test may have ended the run before its turn.
                is_reached = not run.tests("failed").isdisjoint(baseline.tests) or not run.tests("passed")
                is_whole = is_reached or set(baseline.tests) <= set(run.report or ())
                return wide if run.ran.exit_code is not None and run.report and is_whole else check
        return check

    def _by_list(self, check: Check, baseline: Baseline) -> Verdict:
        """Grades by the tests that pass with the reference. All but those that it mended are retried."""
        source = self._source(check, baseline)
        narrower = filter(None, map(self._baseline, self._case.covered_by(check)))
        elsewhere = {name for each in narrower for name in (*each.tests, *each.skipped)}
        listed = [name for name in baseline.tests if name not in elsewhere]
        mended = set(baseline.own) if self._case.repo else set(listed)
        first = last = self._run(source)
        # A suite may hang now and then. If the commit's own tests hang too, it is the answer that does.
        own = self._case.covered_by(check) if first.ran.timed_out else []
        if own and not any(self._run(each).ran.timed_out for each in own):
            first = last = self._run(source, RETRIES + 1)
        failed = set(listed) - first.tests("passed")
        for attempt in range(1, RETRIES + 1):
            if failed - mended and first.tests("passed") and first.ran.exit_code is not None:
                last = self._run(source, attempt)
                failed -= last.tests("passed") - mended
        if first.report is None or first.ran.exit_code is None:
            self._again(check, failed)
            return _ended(first, "crashed")
        # Tests that the reference never ran: a teardown, or parameters that depend on chance or the answer.
        unknown = set(last.report or ()).difference(baseline.tests, baseline.red, baseline.skipped)
        unlisted = {each for each in unknown & last.tests("failed") if not self._is_inline(each)}
        has_crashed = last.ran.exit_code != 0 and not last.tests("failed")
        broken = set()  # Listed tests that now fail with the reference too.
        if (failed or unlisted or has_crashed) and (again := self._again(check, failed)):
            broken, unlisted = failed - again.tests("passed"), unlisted - again.tests("failed")
        # A crash or an unlisted failure counts only if no listed test fails, and for the check that was run.
        if source != check or not last.tests("passed").issuperset(set(baseline.tests) - broken):
            unlisted, has_crashed = set(), False
        if has_crashed:
            return _ended(last, "tests" if last.plan.has_later_steps else "crashed")
        listed = [name for name in listed if name not in broken] + sorted(unlisted)
        failed = failed - broken | unlisted
        verdict = self._confirmed(self._of_tests(first, listed, failed), check, source, last)
        if failed.isdisjoint(last.report or ()) and 0 < len(failed) <= len(unknown & last.tests("passed")):
            return in_doubt(verdict, "some listed tests did not run", "as many passed under other names")
        unskipped = last.tests("failed") & set(baseline.skipped) - elsewhere
        if verdict.status == "passed" and unskipped:
            doubt = f"{min(unskipped)} fails; the reference skips it"
            return in_doubt(verdict, "the listed tests pass", doubt)
        if verdict.status == "passed" and self._trial.rewrites_tests and any(map(self._is_inline, listed)):
            return in_doubt(verdict, "the listed tests pass", "it rewrites tests that stand in the source")
        output = f"These tests ran within '{source.value}':\n" * (source != check) + verdict.output
        left_out = () if self._case.repo else (*baseline.red, *baseline.skipped)
        hint = f"{HINT}no answer has to pass {listing(left_out, 3)}, since the reference does not."
        return replace(verdict, output=_with(output, hint * bool(left_out)))

    def _is_inline(self, name: str) -> bool:
        return is_inline(name, self._case.check_files)

    def _again(self, check: Check, failed: set[str]) -> Run | None:
        """The reference's run of today. Raises ReferenceFailsError if the machine is at fault."""
        if again := self._reference.again(check):
            broken, baseline = failed - again.tests("passed"), self._baseline(check)
            is_lacking = broken and not self._case.repo and missing_package(self._case, again.ran.output)
            if not is_usable(again) or is_lacking or (baseline and broken & set(baseline.own)):
                raise ReferenceFailsError(again)
        return again

    def _of_tests(self, run: Run, listed: Collection[str], failed: Collection[str]) -> Verdict:
        """A verdict that counts the listed tests, with the messages of the first that failed."""
        names, report = [name for name in listed if name in failed], run.report or {}
        messages = {}
        for name in islice(names, MOST_MESSAGES):
            test = report.get(name) or report.get(name.partition("::")[0]) or TestResult(name, "failed")
            heading = "Skipped. " if test.state == "skipped" else "" if name in report else "It did not run. "
            said = test.message.strip()
            messages[name] = heading + (said[:_MESSAGE_LENGTH] if name in report else said[-_MESSAGE_LENGTH:])
        tests = Tests(len(listed) - len(names), len(listed), tuple(names[:MOST_NAMES]))
        verdict = Verdict("passed", run.ran.output, run.ran.exit_code, tests=tests, messages=messages)
        return replace(verdict, status="failed", cause="tests") if names else verdict

    def _by_itself(self, check: Check) -> Verdict:
        """With no list, the run's own report decides, or else its exit code."""
        run = self._run(check)
        ran, passed, failed = run.ran, run.tests("passed"), run.tests("failed")
        if (ran.exit_code != 0 or failed) and (lacking := self._reference.lacking_package(run)):
            return Verdict("not_run", f"{lacking}\n{ran.output}")
        raised, doubtful = self._skips_by_answer(run)
        listed = [name for name in run.report or () if name in passed or name in failed or name in raised]
        verdict = self._of_tests(run, listed, failed | raised)
        if ran.exit_code is None or (ran.exit_code != 0 and not failed and (passed or run.report is None)):
            is_killed = not 0 < (ran.exit_code or 0) < 128
            has_crashed = is_killed or (run.plan.runners and not (passed and run.plan.has_later_steps))
            hint = missing_file_hint(check.value, self._trial.files, ran, self._trial.dir)
            verdict = _ended(run, "crashed" if has_crashed else "tests", hint)
        else:
            verdict = self._confirmed(verdict if listed else replace(verdict, tests=None), check, check, run)
        if verdict.status == "failed":
            again = self._reference.again(check)
            if again and (again.ran.exit_code != 0 or (check.expect or "") not in again.ran.output):
                raise ReferenceFailsError(again)
        elif verdict.status == "passed" and run.plan.runners and not passed:
            return in_doubt(verdict, "no test failed", "no test passed either")
        elif verdict.status == "passed" and doubtful:
            return in_doubt(verdict, PASSES, "the answer's code can skip a test")
        return verdict

    def _skips_by_answer(self, run: Run) -> tuple[set[str], bool]:
        """The skips that only the answer can have raised, and whether it could have raised any other."""
        code, skipped = "\n".join(self._trial.added.values()), run.tests("skipped")
        if run.report is None:
            return set(), bool(_RAISES_SKIP.search(code))
        skipped = {name for name in skipped if not self._is_inline(name)}
        quoted = {name for name in skipped if f'"{run.report[name].message}"' in code.replace("'", '"')}
        can_raise, may_raise = bool(_RAISES_SKIP.search(code)), bool(_SKIP.search(code))
        if self._case.repo or _SKIP.search("\n".join(self._case.check_files.values())):
            return quoted if may_raise else set(), bool(skipped) and can_raise
        return skipped if can_raise else set(), bool(skipped) and may_raise

    def _confirmed(self, verdict: Verdict, check: Check, source: Check, run: Run) -> Verdict:
        """Takes a pass back if the output lacks the expected text, or the answer ended the tests early."""
        trial, case = self._trial, self._case
        is_plain_script = not (case.repo or run.report)
        exiting = {
            name: trial.written[name]
            for name, lines in trial.added.items()
            if could_end(lines, indirectly=is_plain_script)
        }
        # A repository's tests are not read here, so each is taken to call the answer's `main`.
        given = (
            dict.fromkeys((*case.repo.tests, *case.check_files), "main(") if case.repo else case.check_files
        )
        lacks_text = bool(check.expect and check.expect not in run.ran.output)
        is_cut_short = source == check and run.plan.has_later_steps and run.ran.exit_code != 0
        if verdict.status == "failed":
            return replace(verdict, rests_on_tests=not (lacks_text or is_cut_short or exiting))
        if exiting and source not in self._ended_early:
            self._ended_early[source] = ended_early(
                trial, run.plan, given, exiting, source.timeout, in_repository=bool(case.repo)
            )
        if self._ended_early.get(source):
            return Verdict("failed", _with(verdict.output, ENDED_EARLY), verdict.exit_code, cause="crashed")
        if self._ended_early.get(source, False) is None:
            return in_doubt(
                verdict, PASSES, "it can end the tests early, and the setup failed when that was tried"
            )
        if is_cut_short:
            return in_doubt(verdict, "the tests that must pass do", "the command's later steps did not run")
        if lacks_text and (verdict.tests is None or verdict.tests.of):
            if (again := self._reference.again(check)) and str(check.expect) not in again.ran.output:
                raise ReferenceFailsError(again)
            lacking = _with(verdict.output, f"The output does not hold '{check.expect}'.")
            return Verdict("failed", lacking, verdict.exit_code, cause="tests")
        if not (check.expect or run.report) and (name := may_end_unwatched(given, exiting)):
            return in_doubt(verdict, PASSES, f"{name} can end the program before the tests do")
        return verdict


def _ended(run: Run, cause: Cause, remark: str = "") -> Verdict:
    """A failure that no test's result accounts for."""
    ran = run.ran
    return Verdict(
        "failed", _with(ran.output, remark), ran.exit_code, cause="timeout" if ran.timed_out else cause
    )


def _with(output: str, remark: str) -> str:
    return f"{output}\n{remark.strip()}\n".lstrip("\n") if remark else output
