"""What one reading of an answer comes to, from what its commands really did."""

import re
import shlex
from collections.abc import Callable, Collection, Mapping
from importlib.resources import files as package_files
from itertools import islice
from pathlib import PurePosixPath

from msgspec.structs import replace

from reviewtui.cases.model import Case, Check
from reviewtui.checks.missing import HINT, missing_file_hint, missing_package
from reviewtui.checks.must_pass import Reference, ReferenceFailsError, is_inline, is_usable
from reviewtui.checks.runners import Test
from reviewtui.checks.trial import Run, Trial
from reviewtui.checks.verdict import Verdict, in_doubt
from reviewtui.records import Baseline, Cause, Tests
from reviewtui.text import listing

# Finds out whether a check passed only because the answer ended the program before the tests had run.
#
# The check itself runs on the answer as written. If it passes, and the answer could have ended it, a second
# run watches a marked copy. That run can show an early end and nothing else, so the marks change no result.

ENDED_EARLY = "The answer ended the program before the tests had run to their end."
# What an exit with success is changed to in a language that has no guard.
_TELLING_CODE = 113

_GUARDS = ("guard.py", "guard.cjs", "guard.sh")
_MAY_END = re.compile(
    r"exit|quit\b|halt|\.main\(|exec|eval|getattr|__import__"
    r"|import_module|argparse|click|typer|fire",
    re.IGNORECASE,
)
_SUCCESS = re.compile(
    r"\b(_{0,2}[Ee]xit!?|halt|quit|exitProcess)"
    r"(?: ?\( ?(?:0|EXIT_SUCCESS|true)? ?\)| 0\b|(?=;|$| (?:if|unless) ))",
    re.MULTILINE,
)
_UNWATCHED_EXIT = re.compile(
    r"\b(?:_{0,2}[Ee]xit!?|quick_exit|halt|[Ee]xitProcess|(?:thrd|pthread)_exit|exec[lv]p?e?)"
    r" ?\((?! ?(?:-?[1-9]\d?|EXIT_FAILURE|false) ?\))"
)
_MAIN = re.compile(r"\b[Mm]ain ?\(")
_SHELL_EXIT = re.compile(r"""'[^']*+'|"(?:\\.|[^"\\])*+"|\\.|(?<!\S)#.*|(?<![\w$./-])(exit)(?![\w=./-])""")
_FUTURE = re.compile(r"^from __future__ import (?:\([^)]*\)|.*)\n", re.MULTILINE)
# Tests that source the answer, other than to capture its output, or that are joined to it in one script.
_JOINED = re.compile(
    r"""(?:^|[\s;&|({'"])(?:\.|source) +[^\s;)]*\.\w*sh["']?+(?! *\))"""
    r"""|\bcat +[\w./-]+ +[\w./-]+\.\w|\beval\b""",
    re.MULTILINE,
)
_WATCHED = """export REVIEWTUI_GUARDS="$PWD/.guards" REVIEWTUI_ENDED="$TMPDIR/.ended"
export REVIEWTUI_JOINED={joined} REVIEWTUI_RUNNER='{runner}'
export NODE_OPTIONS="--require \\"$REVIEWTUI_GUARDS/guard.cjs\\""
sh -c {command} >/dev/null 2>&1
[ $? = {code} ] && {is_changed} || [ -e "$REVIEWTUI_ENDED" ]"""


def _marked_python(code: str) -> str:
    start = max((found.end() for found in _FUTURE.finditer(code)), default=0)
    if not start and code.startswith("#!"):
        start = code.find("\n") + 1
    guard = "__import__('runpy').run_path(__import__('os').environ['REVIEWTUI_GUARDS'] + '/guard.py')"
    call = f"{guard}['watch'](__import__('sys')._getframe(), {code.count(chr(10), start) + 1})"
    return f"{code[:start]}{call}\n{code[start:]}\n"


def _after_shebang(code: str, first: str, last: str) -> str:
    start = code.find("\n") + 1 if code.startswith("#!") else 0
    return f"{code[:start]}{first}\n{code[start:]}\n{last} end of the answer\n"


def _marked(name: str, code: str) -> str | None:
    """The code with its language's guard, if there is one."""
    suffix = PurePosixPath(name).suffix
    if suffix == ".py":
        return _marked_python(code)
    if suffix in (".js", ".mjs", ".cjs", ".ts"):
        return _after_shebang(code, f";Object(process).answerIsHere({code.count(chr(10)) + 1});", "//")
    if suffix in (".sh", ".bash", ".zsh", ".ksh"):
        code = _SHELL_EXIT.sub(lambda found: "_answer_exit" if found[1] else found[0], code)
        return _after_shebang(code, '. "$REVIEWTUI_GUARDS/guard.sh"', "_answer_is_loading= #")
    return None


def _is_called_by_tests(name: str, code: str, given: Mapping[str, str]) -> bool:
    tests = [text for each, text in given.items() if PurePosixPath(each).suffix == PurePosixPath(name).suffix]
    return bool(tests) and (not _MAIN.search(code) or any(map(_MAIN.search, tests)))


def could_end(code: str) -> bool:
    return bool(_MAY_END.search(code))


def may_end_unwatched(given: Mapping[str, str], written: Mapping[str, str]) -> str | None:
    """A file of the answer that can end the tests with success, in a way that `ended_early` cannot see."""
    for name, code in written.items():
        is_exposed = _marked(name, "") is None and _is_called_by_tests(name, code, given)
        if is_exposed and _UNWATCHED_EXIT.search(_SUCCESS.sub("", code)):
            return name
    return None


def ended_early(
    succeeds: Callable[[Mapping[str, str], str], bool],
    command: str,
    given: Mapping[str, str],
    written: Mapping[str, str],
    runner: str = ".",
) -> bool:
    """Whether the answer's files, `written`, end a program of the check's own files, `given`.

    `succeeds` runs a script where the check ran, with some files replaced. Only a program whose name holds
    the pattern `runner` is watched.
    """
    marked = {name: copy for name, code in written.items() if (copy := _marked(name, code))}
    changed = {
        name: _SUCCESS.sub(rf"\1({_TELLING_CODE})", code)
        for name, code in written.items()
        if name not in marked and _SUCCESS.search(code) and _is_called_by_tests(name, code, given)
    }
    if not marked and not changed:
        return False
    folder = package_files("reviewtui.sandbox.guards")
    guards = {f".guards/{name}": (folder / name).read_text("utf-8") for name in _GUARDS}
    script = _WATCHED.format(
        joined="1" * any(map(_JOINED.search, (command, *given.values()))),
        runner=runner,
        command=shlex.quote(command),
        code=_TELLING_CODE,
        is_changed=str(bool(changed)).lower(),
    )
    return succeeds({**marked, **changed, **guards}, script)


# What one reading of an answer comes to, from what its commands really did.

RETRIES = 2
MOST_NAMES = 500
MOST_MESSAGES = 10
_MESSAGE_LENGTH = 800
_EXIT = re.compile(r"(?i)exit\b|\bquit\b|\.main\(")
_SKIP = re.compile(r"(?i)skip|xfail|expectedFailure|\btodo\b")
_RAISES_SKIP = re.compile(
    r"SkipTest|skipTest|pytest\.(?:skip|xfail|importorskip)|from pytest import .*(?:skip|xfail)"
)
# A project's tests may well start its own programs, which are meant to exit. So only these are watched.
_RUNNERS = "test|spec|mocha|ava|tap|manage"
PASSES = "the command passes"


class Grading:
    """`checks` are all that are due, so that one run can serve two."""

    def __init__(self, case: Case, reference: Reference, trial: Trial, checks: Collection[Check]) -> None:
        self._case, self._reference, self._trial, self._checks = case, reference, trial, checks
        self._runs: dict[tuple[Check, int], Run] = {}
        self._ended_early: dict[Check, bool] = {}

    def verdict(self, check: Check) -> Verdict:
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
        if (check, attempt) not in self._runs:
            self._runs[check, attempt] = self._trial.run(check, by_test=self._reference.can_report(check))
        return self._runs[check, attempt]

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
        source = self._source(check, baseline)
        narrower = filter(None, map(self._baseline, self._case.covered_by(check)))
        elsewhere = {name for each in narrower for name in (*each.tests, *each.skipped)}
        listed = [name for name in baseline.tests if name not in elsewhere]
        own = set(baseline.own) if self._case.repo else set(listed)
        first = last = self._run(source)
        failed = set(listed) - first.tests("passed")
        for attempt in range(1, RETRIES + 1):
            if failed - own and first.tests("passed") and first.ran.exit_code is not None:
                last = self._run(source, attempt)
                failed -= last.tests("passed") - own
        if first.report is None or first.ran.exit_code is None:
            self._again(check, failed)
            return _ended(first, "crashed")
        # What the reference never met: a teardown, or parameters that depend on chance or on the answer.
        unknown = set(last.report or ()).difference(baseline.tests, baseline.red, baseline.skipped)
        strays = {each for each in unknown & last.tests("failed") if not self._is_inline(each)}
        has_crashed, lost = last.ran.exit_code != 0 and not last.tests("failed"), set()
        if (failed or strays or has_crashed) and (again := self._again(check, failed)):
            lost, strays = failed - again.tests("passed"), strays - again.tests("failed")
        # Those count only where no listed test explains them, and only for the check that was run.
        if source != check or not last.tests("passed").issuperset(set(baseline.tests) - lost):
            strays, has_crashed = set(), False
        if has_crashed:
            return _ended(last, "tests" if last.plan.has_later_steps else "crashed")
        listed, failed = (
            [name for name in listed if name not in lost] + sorted(strays),
            failed - lost | strays,
        )
        verdict = self._confirmed(self._of_tests(first, listed, failed), check, source, last)
        if failed.isdisjoint(last.report or ()) and 0 < len(failed) <= len(unknown & last.tests("passed")):
            return in_doubt(verdict, "some listed tests did not run", "as many passed under other names")
        if verdict.status == "passed" and (woken := last.tests("failed") & set(baseline.skipped) - elsewhere):
            return in_doubt(verdict, "the listed tests pass", f"{min(woken)} fails; the reference skips it")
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
            lost, baseline = failed - again.tests("passed"), self._baseline(check)
            is_lacking = lost and not self._case.repo and missing_package(self._case, again.ran.output)
            if not is_usable(again) or is_lacking or (baseline and lost & set(baseline.own)):
                raise ReferenceFailsError(again)
        return again

    def _of_tests(self, run: Run, listed: Collection[str], failed: Collection[str]) -> Verdict:
        names, report = [name for name in listed if name in failed], run.report or {}
        messages = {}
        for name in islice(names, MOST_MESSAGES):
            test = report.get(name) or report.get(name.partition("::")[0]) or Test(name, "failed")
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
            hint = missing_file_hint(check.value, self._trial.files, ran)
            verdict = _ended(run, "crashed" if has_crashed else "tests", hint)
        else:
            verdict = self._confirmed(verdict if listed else replace(verdict, tests=None), check, check, run)
        if verdict.status == "failed":
            again = self._reference.again(check)
            if again and not _succeeds(check, again):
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
        """A command that seems to pass has still failed if it lacks its text, or was ended by the answer."""
        trial, case = self._trial, self._case
        can_end = _EXIT.search if case.repo or run.report else could_end
        exiting = {name: trial.written[name] for name, lines in trial.added.items() if can_end(lines)}
        given = (
            dict.fromkeys((*case.repo.tests, *case.check_files), "main(") if case.repo else case.check_files
        )
        lacks_text = bool(check.expect and check.expect not in run.ran.output)
        is_cut_short = source == check and run.plan.has_later_steps and run.ran.exit_code != 0
        if verdict.status == "failed":
            return replace(verdict, rests_on_tests=not (lacks_text or is_cut_short or exiting))
        if exiting and source not in self._ended_early:
            self._ended_early[source] = ended_early(
                # Watching slows Python down.
                lambda files, script: trial.succeeds(script, {**run.plan.files, **files}, 3 * source.timeout),
                *(run.plan.command, given, exiting, _RUNNERS if case.repo else "."),
            )
        if self._ended_early.get(source):
            return Verdict("failed", _with(verdict.output, ENDED_EARLY), verdict.exit_code, cause="crashed")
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


def _succeeds(check: Check, run: Run) -> bool:
    return run.ran.exit_code == 0 and (check.expect or "") in run.ran.output


def _ended(run: Run, cause: Cause, remark: str = "") -> Verdict:
    """A failure that no test's result accounts for."""
    ran = run.ran
    return Verdict(
        "failed", _with(ran.output, remark), ran.exit_code, cause="timeout" if ran.timed_out else cause
    )


def _with(output: str, remark: str) -> str:
    return f"{output}\n{remark.strip()}\n".lstrip("\n") if remark else output
