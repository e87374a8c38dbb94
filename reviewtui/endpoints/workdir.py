"""Where a command works through one conversation: an empty folder, or a checkout of the case's base."""

import asyncio
import os
import re
import shlex
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from typing import NamedTuple, TypeVar

from reviewtui.cases.model import Repo
from reviewtui.endpoints.confinement import Confinement, scripts_of
from reviewtui.endpoints.faults import RequestError
from reviewtui.endpoints.working_copy import WorkingCopy
from reviewtui.errors import UserError, with_path
from reviewtui.processes.runner import Process
from reviewtui.processes.scratch import scratch_folder
from reviewtui.records import MAX_ANSWER_BYTES
from reviewtui.repos.project import project_of
from reviewtui.text import MB

T = TypeVar("T")
TOO_LARGE = f"The command's answer is over the limit of {MAX_ANSWER_BYTES // MB} MB"
_PROMPT_FILE = re.compile(r"""(['"]?)\{prompt_file\}\1""")
# Git's other variables can name a repository, and ours name the user's clones and workspace.
_WITHHELD = re.compile(
    r"GIT_(?!SSH|SSL|ASKPASS|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))|REVIEWTUI_|OLDPWD$"
)


class Ended(NamedTuple):
    code: int | None  # None if its time ran out.
    output: str
    errors: str  # Only the end.
    latency_ms: float


class Workdir(ExitStack):
    """All of its work is done on one thread of its own, which has ended before its folders go."""

    def __init__(self, confinement: Confinement) -> None:
        super().__init__()
        self._confinement, self._leaving = confinement, threading.Event()
        self.copy: WorkingCopy | None = None
        self._folder = self._place = self.enter_context(scratch_folder({}))
        self._record = self.enter_context(scratch_folder({}))
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self.callback(self._leaving.set)

    async def aside(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        except UserError as error:
            raise RequestError(f"The checkout failed: {error}") from None
        except OSError as error:
            raise RequestError(f"The command could not be run: {with_path(error)}") from None

    def check_out(self, repo: Repo) -> None:
        project, confinement = project_of(self._confinement.workspace, repo), self._confinement
        self.copy = WorkingCopy(project, self._folder, self._record, confinement.kept_out_of(project.git))
        # An editable install and a script's #! line name the clone, so the checkout takes its place.
        self._place = project.git.root if confinement.is_sandboxed else self._folder

    def run(self, command: str, prompt: str, timeout: float) -> Ended:
        file = self._folder.with_name("prompt.md")
        file.write_bytes(prompt.encode(errors="replace"))
        command = self._confinement.completed(
            command, self._folder, self.copy.project.git if self.copy else None
        )
        command, by_file = _PROMPT_FILE.subn(lambda _: shlex.quote(str(file)), command)
        variables = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name)}
        variables |= {"PWD": str(self._place), "GIT_CEILING_DIRECTORIES": str(self._place.parent)}
        variables |= self.copy.variables(self._place) if self.copy else {}
        sandbox = self._confinement.sandbox(command, self._folder, self.copy.project if self.copy else None)
        arguments, started = [*sandbox, "/bin/sh", "-c", command], time.perf_counter()
        if (copy := self.copy) and sandbox:
            # To show a script of the user's there, bubblewrap leaves an empty file in the checkout.
            copy.leave_out(scripts_of(copy.project.git, command, copy.project))
        # A file, unlike a pipe, need not be read.
        with file.open("rb") as typed:
            stdin = subprocess.DEVNULL if by_file else typed
            with Process(arguments, self._folder, variables, stdin, MAX_ANSWER_BYTES) as process:
                process.wait(timeout, lambda: "interrupted" * self._leaving.is_set())
                latency_ms = round(1000 * (time.perf_counter() - started), 1)
                # What it prints once its time is up is no part of its answer.
                printed = bytes(process.output)
                process.ask_to_end(is_wrapped=bool(sandbox))
        if process.is_flooding:
            raise RequestError(TOO_LARGE)
        output, errors = (each.decode("utf-8-sig", "replace") for each in (printed, process.errors))
        return Ended(process.code, self._without_place(output), self._without_place(errors), latency_ms)

    def _without_place(self, text: str) -> str:
        """The store is shared, and should not say where this machine keeps things."""
        if len(self._place.parts) < 4:
            return text  # A path such as /app or /srv/app may well be a part of the answer.
        return re.sub(
            rf"(?<![\w./-]){re.escape(str(self._place))}(/|(?![\w-]))", lambda at: "" if at[1] else ".", text
        )
