"""An answer, a reference or a commit, made ready to run commands on."""

import errno
import re
import shlex
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from reviewtui.cases.model import Case, Check
from reviewtui.checks.blocks import Files, answer_files
from reviewtui.checks.runner_reports import TestReport, TestState
from reviewtui.checks.runners import JUNIT, REPORT_NAME, ReportingCommand
from reviewtui.sandbox.fresh_tree import fresh_trees_for
from reviewtui.sandbox.git import FILE, PROGRAM, Entries
from reviewtui.sandbox.limits import Ran, shortened
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.project import Project, text_entries
from reviewtui.sandbox.shell import Shell
from reviewtui.secrets import blanked, secret_values

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]{0,40}[A-Za-z]")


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

    def has_runner(self, check: Check) -> bool:
        return bool(ReportingCommand(check.value, self.read).runners)

    def run(self, check: Check, *, by_test: bool = True) -> Run:
        plan = ReportingCommand(check.value, self.read if by_test else None)
        with self.folder_with(plan.files) as (folder, size):
            ran = self._execute(plan.command, folder, size, check.timeout)
            # Some projects force colour, whose codes would litter the review and a prompt.
            output, place = _TERMINAL_CODE.sub("", ran.whole), self.shell.places_of(folder)[0]
            report = plan.report(output, folder, place)
        output = shortened(plan.shown(output, report).replace(str(place), "/check"), check.expect or "")
        return Run(ran._replace(output=output, whole=""), plan, report and _with_safe_names(report))

    def succeeds(self, script: str, files: Mapping[str, str], timeout: float) -> bool:
        with self.folder_with(files) as (folder, size):
            return self._execute(script, folder, size, timeout).exit_code == 0

    def _execute(self, command: str, folder: Path, size: int, timeout: float) -> Ran:
        report = shlex.quote(str(self.shell.places_of(folder)[1] / REPORT_NAME))
        ran = self.shell.run(command.replace(JUNIT, report), folder, timeout, given_size=size)
        if ran.is_out_of_disk and ran.exit_code != 0:
            raise OSError(errno.ENOSPC, f"the disk of {folder.parents[2]} is full")
        return ran


def _with_safe_names(report: TestReport) -> TestReport:
    """Blanks secrets in the tests' names, which are stored. If two names become one, a failure wins."""
    if not (secrets := secret_values("\n".join(report))):
        return report
    failures_last = sorted(report.items(), key=lambda each: each[1].state != "passed")
    return {blanked(name, secrets): test for name, test in failures_last}


def code_for(case: Case, check: Check, text: str) -> list[Files]:
    prompt = case.all_prompts
    return answer_files(text, check.value, case.check_files, check.block, prompt)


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
    trees = fresh_trees_for(shell, git)

    def read(name: str) -> str:
        is_file = name in tree and tree[name].mode in (FILE, PROGRAM)
        return next(git.contents([tree[name]])).decode(errors="replace") if is_file else ""

    @contextmanager
    def opened(more: Mapping[str, str]) -> Iterator[tuple[Path, int]]:
        with trees.tree(tree | text_entries(more)) as checkout:
            yield checkout.folder, checkout.size

    return Trial(trees.shell, tree, read, opened)
