"""An answer, a reference or a commit, made ready to run commands on."""

import errno
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reviewtui.cases.model import Case, Check
from reviewtui.checks.blocks import Files, answer_files
from reviewtui.checks.runner_reports import TestReport, TestState
from reviewtui.checks.runners import JUNIT, REPORT_NAME, ReportingCommand, texts_left
from reviewtui.sandbox.fresh_tree import fresh_trees_for
from reviewtui.sandbox.git import FILE, PROGRAM, Entries
from reviewtui.sandbox.limits import Ran, shortened
from reviewtui.sandbox.line_ends import conversions
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.project import Project, text_entries
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import blanked, secret_values
from reviewtui.text import TERMINAL_CODE

# Its output is still at .setup unless it succeeded. The subshell keeps a `wait` from waiting for a server.
_AFTER_SETUP = """_start=$PWD _log=$TMPDIR/.setup
{{ eval {setup}; _code=$?; set +eux; }} >"$_log" 2>&1 </dev/null
[ $_code = 0 ] && cd "$_start" || exit $_code
command -p mv "$_log" "$_log.log"
({command}
)"""


class Run(NamedTuple):
    ran: Ran
    plan: ReportingCommand
    report: TestReport | None = None  # None if no runner is known, or none got as far as its report.
    setup_failed: bool = False  # The output is then the setup's.

    def tests(self, state: TestState) -> set[str]:
        return {name for name, test in (self.report or {}).items() if test.state == state}


@dataclass
class Trial:
    """One set of files. Each command runs on a fresh copy of them."""

    shell: Shell
    files: Collection[str]
    read: Callable[[str], str]
    # A `scratch_folder` with these files added or replaced, and the size that it starts at.
    folder_with: Callable[[Mapping[str, str]], AbstractContextManager[tuple[Path, int]]]
    written: dict[str, str] = field(default_factory=dict)  # The answer's files,
    added: dict[str, str] = field(default_factory=dict)  # and the lines that are new in each.
    rewrites_tests: bool = False  # Those inside a source file, which cannot be dropped.
    dir: str = ""
    setup: str = ""

    @property
    def lacks_dir(self) -> bool:
        return bool(self.dir) and not any(path.startswith(f"{self.dir}/") for path in self.files)

    def has_runner(self, check: Check) -> bool:
        return bool(ReportingCommand(check.value, self.read, self.dir).runners)

    def run(self, check: Check, *, by_test: bool = True) -> Run:
        plan = ReportingCommand(check.value, self.read if by_test else None, self.dir)
        if self.lacks_dir:
            return Run(Ran(1, f"There is no folder {self.dir}, which is the case's 'dir'."), plan, None, True)
        with self.folder_with(plan.files) as (folder, size):
            ran, setup_failed = self._execute(self.script(plan.command), folder, size, check.timeout)
            # Some projects force colour, whose codes would litter the review and a prompt.
            output, place = TERMINAL_CODE.sub("", ran.whole), self.shell.places_of(folder)[0]
            report = None if setup_failed else plan.report(output, folder, place)
        output = shortened(plan.shown(output, report).replace(str(place), "/check"), check.expect or "")
        return Run(
            ran._replace(output=output, whole=""), plan, report and _with_safe_names(report), setup_failed
        )

    def patient_run(self, check: Check, *, by_test: bool = True) -> Run:
        """As `run`, but a setup that fails is tried once more."""
        run = self.run(check, by_test=by_test)
        return self.run(check, by_test=by_test) if run.setup_failed else run

    def script(self, command: str) -> str:
        """What runs the command in its folder, after the setup."""
        if self.setup:
            command = _AFTER_SETUP.format(setup=shlex.quote(self.setup), command=f" {command}")
        return f"cd ./{shlex.quote(self.dir)} || exit\n{command}" if self.dir else command

    def succeeds(self, script: str, files: Mapping[str, str], timeout: float) -> bool | None:
        """None if the setup within it fails, twice."""
        for _ in range(2):
            with self.folder_with(files) as (folder, size):
                ran, setup_failed = self._execute(script, folder, size, timeout)
            if not setup_failed:
                return ran.exit_code == 0
        return None

    def _execute(self, command: str, folder: Path, size: int, timeout: float) -> tuple[Ran, bool]:
        """How it ended, and whether that was in the setup."""
        report = shlex.quote(str(self.shell.places_of(folder)[1] / REPORT_NAME))
        ran = self.shell.run(
            command.replace(JUNIT, report), folder, timeout, given_size=size, has_server=bool(self.setup)
        )
        if ran.is_out_of_disk and ran.exit_code != 0:
            raise OSError(errno.ENOSPC, f"the disk of {folder.parents[2]} is full")
        for said in texts_left([folder.with_name("tmp") / ".setup"] if self.setup else [], folder.parent):
            # A setup that says `exit 0` has kept the tests from running.
            code = 1 if ran.exit_code == 0 else ran.exit_code
            return ran._replace(exit_code=code, whole=said + ran.whole), True
        return ran, False


def _with_safe_names(report: TestReport) -> TestReport:
    """Blanks secrets in the tests' names, which are stored. If two names become one, a failure wins."""
    if not (secrets := secret_values("\n".join(report))):
        return report
    failures_last = sorted(report.items(), key=lambda each: each[1].state != "passed")
    return {blanked(name, secrets): test for name, test in failures_last}


def code_for(case: Case, check: Check, text: str) -> list[Files]:
    return answer_files(text, check.value, case.check_files, check.block, case.all_prompts)


def in_folder(shell: Shell, case: Case, code: Files) -> Trial:
    written = {name: each.code for name, each in code.items()}
    files = {**case.check_files, **written}

    @contextmanager
    def opened(more: Mapping[str, str]) -> Iterator[tuple[Path, int]]:
        with scratch_folder({**files, **more}) as folder:
            yield folder, 0

    del written["answer.md"]
    return Trial(shell, files, lambda name: files.get(name, ""), opened, written, written)


def in_tree(shell: Shell, project: Project, tree: Entries) -> Trial:
    git = project.git
    trees = fresh_trees_for(shell, git, project.repo.dir, git.checked_out(tree))
    converted = conversions(git, tree)

    def read(name: str) -> str:
        is_file = name in tree and tree[name].mode in (FILE, PROGRAM)
        return next(git.contents([tree[name]])).decode(errors="replace") if is_file else ""

    @contextmanager
    def opened(more: Mapping[str, str]) -> Iterator[tuple[Path, int]]:
        with trees.tree(tree | text_entries(more), converted) as checkout:
            yield checkout.folder, checkout.size

    return Trial(trees.shell, tree, read, opened, dir=project.repo.dir, setup=project.repo.setup)
