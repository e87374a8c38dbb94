"""A command as a model: the prompt goes to its standard input, and its standard output is the answer."""

import asyncio
import os
import re
import shlex
import subprocess
import threading
import time
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from functools import partial
from typing import NamedTuple, TypeVar

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.model import Repo
from reviewtui.cases.model_settings import Endpoint
from reviewtui.errors import UserError, with_path
from reviewtui.models.model import HaltError, Reply, RequestError, SendRequest, ms_since
from reviewtui.models.working_copy import WorkingCopy
from reviewtui.records import MAX_ANSWER_BYTES, OUT_OF_TIME, Message
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.confinement import Confinement, scripts_of
from reviewtui.sandbox.process import Process, scratch_folder
from reviewtui.secrets import BLANK, keys_in_environment, secret_values, without_secrets
from reviewtui.text import MB, JsonObject

T = TypeVar("T")
_TOO_LARGE = f"The command's answer is over the limit of {MAX_ANSWER_BYTES // MB} MB"
_PROMPT_FILE = re.compile(r"""(['"]?)\{prompt_file\}\1""")
# Git's other variables can name a repository, and ours name the user's clones and workspace.
_WITHHELD = re.compile(
    r"GIT_(?!SSH|SSL|ASKPASS|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))|REVIEWTUI_|OLDPWD$"
)
_CANNOT_START = (126, 127)  # The shell's exit codes.
_SHOWN_ERROR = 280
_SO_FAR = "This is a conversation so far. You are the assistant. Reply to the user's last message."


class _Ended(NamedTuple):
    code: int | None  # None if its time ran out.
    output: str
    errors: str  # Only the end.
    latency_ms: float


class _Workdir(ExitStack):
    """Where a command works through one conversation: an empty folder, or a checkout of the case's base.

    All of its work is done on one thread of its own, which has ended before its folders go.
    """

    def __init__(self, confinement: Confinement) -> None:
        super().__init__()
        self._confinement, self._leaving = confinement, threading.Event()
        self.copy: WorkingCopy | None = None
        self._folder = self._place = self.enter_context(scratch_folder({}))
        self._spare = self.enter_context(scratch_folder({}))
        self._thread = self.enter_context(ThreadPoolExecutor(1))
        self.callback(self._leaving.set)

    async def in_thread(self, work: Callable[[], T]) -> T:
        try:
            return await asyncio.wrap_future(self._thread.submit(work))
        except UserError as error:
            raise RequestError(f"The checkout failed: {error}") from None
        except OSError as error:
            raise RequestError(f"The command could not be run: {with_path(error)}") from None

    def check_out(self, repo: Repo) -> None:
        project, confinement = project_of(self._confinement.workspace, repo), self._confinement
        self.copy = WorkingCopy(project, self._folder, self._spare, confinement.kept_out_of(project.git))
        # An editable install and a script's #! line name the clone, so the checkout takes its place.
        self._place = project.git.root if confinement.is_sandboxed else self._folder

    def run(self, command: str, prompt: str, timeout: float) -> _Ended:
        file = self._folder.with_name("prompt.md")
        file.write_bytes(prompt.encode(errors="replace"))
        project = self.copy.project if self.copy else None
        command = self._confinement.with_full_paths(command, self._folder, project.git if project else None)
        command, by_file = _PROMPT_FILE.subn(lambda _: shlex.quote(str(file)), command)
        variables = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name)}
        variables |= {"PWD": str(self._place), "GIT_CEILING_DIRECTORIES": str(self._place.parent)}
        variables |= self.copy.variables(self._place) if self.copy else {}
        sandbox = self._confinement.sandbox(command, self._folder, project)
        arguments, started = [*sandbox, "/bin/sh", "-c", command], time.perf_counter()
        if (copy := self.copy) and sandbox:
            # To show a script of the user's there, bubblewrap leaves an empty file in the checkout.
            copy.leave_out(scripts_of(copy.project.git, command, copy.project))
        # A file, unlike a pipe, blocks nobody if the command never reads it.
        with file.open("rb") as typed:
            stdin = subprocess.DEVNULL if by_file else typed
            with Process(arguments, self._folder, variables, stdin, MAX_ANSWER_BYTES) as process:
                process.wait(timeout, lambda: "interrupted" * self._leaving.is_set())
                latency_ms = ms_since(started)
                # What it prints once its time is up is no part of its answer.
                printed = bytes(process.output)
                process.ask_to_end(is_wrapped=bool(sandbox))
        if process.is_flooding:
            raise RequestError(_TOO_LARGE)
        output, errors = (each.decode("utf-8-sig", "replace") for each in (printed, process.errors))
        return _Ended(process.code, self._without_place(output), self._without_place(errors), latency_ms)

    def _without_place(self, text: str) -> str:
        """Makes paths in the working folder relative, so that a shared store shows none of this machine."""
        if len(self._place.parts) < 4:
            return text  # A path such as /app or /srv/app may well be a part of the answer.
        return re.sub(
            rf"(?<![\w./-]){re.escape(str(self._place))}(/|(?![\w-]))", lambda at: "" if at[1] else ".", text
        )


class CommandModel:
    def __init__(self, endpoint: Endpoint, confinement: Confinement) -> None:
        if not hasattr(os, "killpg"):
            raise UserError("Commands cannot run on Windows.", "Run reviewtui in WSL.")
        endpoint.key()
        self.endpoint, self._confinement = endpoint, confinement
        known = keys_in_environment(endpoint.key_env) | secret_values(endpoint.command)
        self.secrets = sorted(known, key=len, reverse=True)

    async def close(self) -> None:
        pass

    @asynccontextmanager
    async def conversation(self, repo: Repo | None) -> AsyncIterator[SendRequest]:
        with _Workdir(self._confinement) as workdir:
            if repo:
                await workdir.in_thread(partial(workdir.check_out, repo))
            yield lambda messages, tools, _: workdir.in_thread(partial(self._ask, workdir, messages, tools))

    def _ask(self, workdir: _Workdir, messages: Sequence[Message], tools: Sequence[JsonObject]) -> Reply:
        if tools:
            raise RequestError("A command cannot call a case's tools")
        prompt, copy = _as_one_text(messages), workdir.copy
        ended = workdir.run(self.endpoint.command, prompt, self.endpoint.timeout)
        known = [*self.secrets, *(copy.project.secrets_anywhere if copy else ())]
        if ended.code:
            raise _fault(ended.code, _error_tail(ended, known))
        printed, reasoning = split_reasoning(ended.output.rstrip("\r\n"))
        text = copy.answer(printed, prompt, known) if copy else without_secrets(printed, known, prompt)
        if len(text.encode()) > MAX_ANSWER_BYTES:
            raise RequestError(_TOO_LARGE)
        return Reply(
            message={"role": "assistant", "content": text},
            text=text,
            reasoning=reasoning and without_secrets(reasoning, known, prompt),
            finish_reason=OUT_OF_TIME if ended.code is None else None,
            cost=0.0 if self.endpoint.is_free else None,
            latency_ms=ended.latency_ms,
            has_blanks=text.count(BLANK) > printed.count(BLANK),
            last_error=_error_tail(ended, known) if ended.code is None and not text else "",
        )


def _error_tail(ended: _Ended, known: Sequence[str]) -> str:
    # Some agents print their errors as they would an answer.
    said = without_secrets(
        re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", ended.errors.strip() or ended.output.strip()), known
    )
    said = " ".join(said[-10 * _SHOWN_ERROR :].split())
    return f": {'…' * (len(said) > _SHOWN_ERROR)}{said[-_SHOWN_ERROR:].rstrip('.')}" if said else ""


def _fault(code: int, said: str) -> RequestError:
    if code in _CANNOT_START:
        return HaltError(
            f"The command cannot be run{said}. It starts in a folder of its own, "
            "so name a script by its full path. See 'reviewtui help programs'"
        )
    how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
    return RequestError(f"The command {how}{said}")


def _as_one_text(messages: Sequence[Message]) -> str:
    """The system prompt, then the prompt. A command remembers nothing, so a later turn repeats them all."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    if len(turns) == 1:
        return "\n\n".join([*system, turns[0]["content"]])
    tagged = (f"<{turn['role']}>\n{turn['content']}\n</{turn['role']}>" for turn in turns)
    return "\n\n".join([*system, _SO_FAR, *tagged])
