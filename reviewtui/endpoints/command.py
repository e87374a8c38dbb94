"""A command as a model: the prompt goes to its standard input, and its standard output is the answer."""

import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from reviewtui.endpoints.command_process import TOO_LARGE, Ended, run_command
from reviewtui.endpoints.faults import HaltError, RequestError, redacted
from reviewtui.endpoints.model import Reply
from reviewtui.errors import UserError
from reviewtui.records import MAX_ANSWER_BYTES, OUT_OF_TIME, Message
from reviewtui.settings.command_keys import keys_around
from reviewtui.settings.models import Endpoint
from reviewtui.text import JsonObject

_PROMPT_FILE = re.compile(r"""(['"]?)\{prompt_file\}\1""")
# Git's other variables can name a repository, and ours name the user's clones and workspace.
_WITHHELD = re.compile(
    r"GIT_(?!SSH|SSL|ASKPASS|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))|REVIEWTUI_|OLDPWD$"
)
_CANNOT_START = (126, 127)
_SHOWN_ERROR = 280
_SO_FAR = "This is a conversation so far. You are the assistant. Reply to the user's last message."


class Desk(NamedTuple):
    """Where a command works, through all the turns of one conversation."""

    folder: Path
    variables: Mapping[str, str] = {}
    changes: Callable[[], Awaitable[str]] | None = None  # What to add to its answer.


# Set by the task that holds the conversation. Without it, each request gets an empty folder.
DESK = ContextVar[Desk | None]("desk", default=None)


class Command:
    def __init__(self, endpoint: Endpoint) -> None:
        if not hasattr(os, "killpg"):
            raise UserError("Commands cannot run on Windows.", "Run reviewtui in WSL.")
        endpoint.key()
        self.endpoint = endpoint
        self.secrets = keys_around(endpoint.command, endpoint.key_env)

    async def close(self) -> None:
        pass

    async def ask(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        if tools:
            raise RequestError("A command cannot call a case's tools")
        with tempfile.TemporaryDirectory(prefix="reviewtui-", ignore_cleanup_errors=True) as scratch:
            prompt, empty = Path(scratch, "prompt.md"), Path(scratch, "work").resolve()
            prompt.write_bytes(as_one_text(messages).encode(errors="replace"))
            empty.mkdir()
            desk, started = DESK.get() or Desk(empty), time.perf_counter()
            ended = await self._run(prompt, desk)
            latency_ms = round(1000 * (time.perf_counter() - started), 1)
        if ended.code:
            raise self._fault(ended.code, ended, desk)
        text = self._shown(ended.output, desk).rstrip("\r\n")
        if desk.changes and (changes := await desk.changes()):
            # With the key blanked out, the edit that is graded would not be the one that was made.
            if redacted(changes, self.secrets) != changes:
                raise RequestError("The diff of the checkout holds one of your keys, so it is not stored")
            text = f"{text}\n\n{changes}".lstrip("\n")
        if len(text.encode()) > MAX_ANSWER_BYTES:
            raise RequestError(TOO_LARGE)
        return Reply(
            message={"role": "assistant", "content": text},
            text=text,
            reasoning=None,
            finish_reason=OUT_OF_TIME if ended.code is None else None,
            served_by=None,
            input_tokens=None,
            output_tokens=None,
            cost=0.0 if self.endpoint.is_free else None,
            latency_ms=latency_ms,
            last_error=self._last_words(ended, desk) if ended.code is None and not text else "",
        )

    async def _run(self, prompt: Path, desk: Desk) -> Ended:
        command, by_file = _PROMPT_FILE.subn(lambda _: shlex.quote(str(prompt)), self.endpoint.command)
        variables = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name)}
        variables |= {"PWD": str(desk.folder), "GIT_CEILING_DIRECTORIES": str(desk.folder.parent)}
        variables |= desk.variables
        # A file, unlike a pipe, need not be read.
        with prompt.open("rb") as file:
            stdin = subprocess.DEVNULL if by_file else file
            try:
                return await run_command(command, desk.folder, variables, stdin, self.endpoint.timeout)
            except (OSError, ValueError) as error:
                raise RequestError(f"The command could not be started: {error}") from None

    def _shown(self, text: str, desk: Desk) -> str:
        """Without keys, and without the name of a folder that differs every time."""
        return redacted(text, self.secrets).replace(f"{desk.folder}/", "").replace(str(desk.folder), ".")

    def _last_words(self, ended: Ended, desk: Desk) -> str:
        # Some agents print their errors as they would an answer.
        said = self._shown(ended.errors.strip() or ended.output.strip(), desk)
        said = " ".join(re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", said[-10 * _SHOWN_ERROR :]).split())
        return f": {'…' * (len(said) > _SHOWN_ERROR)}{said[-_SHOWN_ERROR:].rstrip('.')}" if said else ""

    def _fault(self, code: int, ended: Ended, desk: Desk) -> RequestError:
        said = self._last_words(ended, desk)
        if code in _CANNOT_START:
            return HaltError(
                f"The command cannot be run{said}. It starts in a folder of its own, "
                "so a program must be on the PATH or have its full path"
            )
        how = f"was ended by signal {-code}" if code < 0 else f"failed with exit code {code}"
        return RequestError(f"The command {how}{said}")


def as_one_text(messages: Sequence[Message]) -> str:
    """The system prompt, then the prompt. A command remembers nothing, so a later turn repeats them all."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    if len(turns) == 1:
        return "\n\n".join([*system, turns[0]["content"]])
    tagged = (f"<{turn['role']}>\n{turn['content']}\n</{turn['role']}>" for turn in turns)
    return "\n\n".join([*system, _SO_FAR, *tagged])
