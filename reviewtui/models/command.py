"""A command as a model: the prompt goes to its standard input, and its standard output is the answer."""

import os
import re
import shlex
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.model import Repo
from reviewtui.cases.model_settings import Endpoint
from reviewtui.errors import UserError
from reviewtui.models.model import HaltError, Reply, RequestError, SendRequest
from reviewtui.models.workdir import Ended, Workdir, too_large
from reviewtui.records import MAX_ANSWER_BYTES, OUT_OF_TIME, Message
from reviewtui.sandbox.confinement import Confinement, scripts_of
from reviewtui.secrets import BLANK, keys_in_environment, secret_values, without_secrets
from reviewtui.text import TERMINAL_CODE, JsonObject

_PROMPT_FILE = re.compile(r"""(['"]?)\{prompt_file\}\1""")
# Git's other variables can name a repository, and ours name the user's clones and workspace.
_WITHHELD = re.compile(
    r"GIT_(?!SSH|SSL|ASKPASS|EXEC_PATH|CONFIG_(GLOBAL|SYSTEM|NOSYSTEM))|REVIEWTUI_|OLDPWD$"
)
_CANNOT_START = (126, 127)  # The shell's exit codes.
_SHOWN_ERROR = 280
_SO_FAR = "This is a conversation so far. You are the assistant. Reply to the user's last message."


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
        with Workdir(self._confinement) as workdir:
            await workdir.in_thread(partial(workdir.fill, repo, self.endpoint.laid))

            async def send(
                messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
            ) -> Reply:
                if tools:
                    raise RequestError("A command cannot call a case's tools")
                return await workdir.in_thread(partial(self.ask, workdir, _as_one_text(messages), settings))

            yield send

    def known_secrets(self, workdir: Workdir) -> list[str]:
        return [*self.secrets, *(workdir.project.secrets_anywhere if workdir.project else ())]

    def ask(self, workdir: Workdir, prompt: str, settings: JsonObject) -> Reply:
        folder, project, confinement = workdir.folder, workdir.project, self._confinement
        command = confinement.with_full_paths(self.endpoint.command, folder, project.git if project else None)
        command, by_file = _PROMPT_FILE.subn(lambda _: shlex.quote(str(workdir.prompt_file)), command)
        workdir.prompt_file.write_bytes(prompt.encode(errors="replace"))
        variables = {name: value for name, value in os.environ.items() if not _WITHHELD.match(name)}
        sandbox = confinement.sandbox(command, folder, project)
        if (copy := workdir.copy) and sandbox:
            # To show a script of the user's there, bubblewrap leaves an empty file in the checkout.
            copy.leave_out(scripts_of(copy.project.git, command, copy.project))
        arguments, known = [*sandbox, "/bin/sh", "-c", command], self.known_secrets(workdir)
        ended = workdir.run(
            arguments, variables, self.endpoint.timeout, MAX_ANSWER_BYTES, reads_file=bool(by_file)
        )
        if ended.code:
            raise _fault(ended.code, workdir.without_place(error_tail(ended, known)))
        return self.reply(workdir, ended.output, prompt, known, ended)

    def reply(self, workdir: Workdir, said: str, prompt: str, known: Sequence[str], ended: Ended) -> Reply:
        """What the program said, with what it changed."""
        (printed, reasoning), copy = split_reasoning(workdir.without_place(said).rstrip("\r\n")), workdir.copy
        if copy:
            text = copy.answer(printed, prompt, known, must_edit=bool(self.endpoint.agent))
        else:
            text = without_secrets(printed, known, prompt)
        if len(text.encode()) > MAX_ANSWER_BYTES:
            raise too_large(MAX_ANSWER_BYTES)
        return Reply(
            message={"role": "assistant", "content": text},
            text=text,
            reasoning=reasoning and without_secrets(reasoning, known, prompt),
            finish_reason=OUT_OF_TIME if ended.code is None else None,
            cost=0.0 if self.endpoint.is_free else None,
            latency_ms=ended.latency_ms,
            has_blanks=text.count(BLANK) > printed.count(BLANK),
            last_error=error_tail(ended, known) if ended.code is None and not text else "",
        )


def error_tail(ended: Ended, known: Sequence[str]) -> str:
    # Some agents print their errors as they would an answer.
    said = without_secrets(TERMINAL_CODE.sub("", ended.errors.strip() or ended.output.strip()), known)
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
