"""A command as a model: the prompt goes to its standard input, and its standard output is the answer."""

import os
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from functools import partial

from reviewtui.cases.model import Repo
from reviewtui.endings import OUT_OF_TIME
from reviewtui.endpoints.confinement import Confinement
from reviewtui.endpoints.faults import HaltError, RequestError
from reviewtui.endpoints.model import Ask, Reply
from reviewtui.endpoints.workdir import TOO_LARGE, Ended, Workdir
from reviewtui.errors import UserError
from reviewtui.records import MAX_ANSWER_BYTES, Message
from reviewtui.secrets import keys_in_environment, values_in, without_secrets
from reviewtui.secrets.named import BLANK
from reviewtui.settings.models import Endpoint
from reviewtui.text import JsonObject
from reviewtui.transcript.reasoning import split_reasoning

_CANNOT_START = (126, 127)
_SHOWN_ERROR = 280
_SO_FAR = "This is a conversation so far. You are the assistant. Reply to the user's last message."


class Command:
    def __init__(self, endpoint: Endpoint, confinement: Confinement) -> None:
        if not hasattr(os, "killpg"):
            raise UserError("Commands cannot run on Windows.", "Run reviewtui in WSL.")
        endpoint.key()
        self.endpoint, self._confinement = endpoint, confinement
        known = keys_in_environment(endpoint.key_env) | values_in(endpoint.command)
        self.secrets = sorted(known, key=len, reverse=True)

    async def close(self) -> None:
        pass

    @asynccontextmanager
    async def conversation(self, repo: Repo | None) -> AsyncIterator[Ask]:
        with Workdir(self._confinement) as workdir:
            if repo:
                await workdir.aside(partial(workdir.check_out, repo))
            yield lambda messages, tools, _: workdir.aside(partial(self._ask, workdir, messages, tools))

    def _ask(self, workdir: Workdir, messages: Sequence[Message], tools: Sequence[JsonObject]) -> Reply:
        if tools:
            raise RequestError("A command cannot call a case's tools")
        prompt, copy = as_one_text(messages), workdir.copy
        ended = workdir.run(self.endpoint.command, prompt, self.endpoint.timeout)
        known = [*self.secrets, *(copy.project.secrets_anywhere if copy else ())]
        if ended.code:
            raise _fault(ended.code, _last_words(ended, known))
        printed, reasoning = split_reasoning(ended.output.rstrip("\r\n"))
        text = copy.answer(printed, prompt, known) if copy else without_secrets(printed, known, prompt)
        if len(text.encode()) > MAX_ANSWER_BYTES:
            raise RequestError(TOO_LARGE)
        return Reply(
            message={"role": "assistant", "content": text},
            text=text,
            reasoning=reasoning and without_secrets(reasoning, known, prompt),
            finish_reason=OUT_OF_TIME if ended.code is None else None,
            served_by=None,
            input_tokens=None,
            output_tokens=None,
            cost=0.0 if self.endpoint.is_free else None,
            latency_ms=ended.latency_ms,
            has_blanks=text.count(BLANK) > printed.count(BLANK),
            last_error=_last_words(ended, known) if ended.code is None and not text else "",
        )


def _last_words(ended: Ended, known: Sequence[str]) -> str:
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


def as_one_text(messages: Sequence[Message]) -> str:
    """The system prompt, then the prompt. A command remembers nothing, so a later turn repeats them all."""
    system = [message["content"] for message in messages if message["role"] == "system"]
    turns = [message for message in messages if message["role"] != "system"]
    if len(turns) == 1:
        return "\n\n".join([*system, turns[0]["content"]])
    tagged = (f"<{turn['role']}>\n{turn['content']}\n</{turn['role']}>" for turn in turns)
    return "\n\n".join([*system, _SO_FAR, *tagged])
