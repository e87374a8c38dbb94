"""Asks one model with retries, and keeps count of what it costs. No key gets past this module."""

import asyncio
import random
import re
import time
from collections.abc import Callable, Sequence
from functools import partial
from pkgutil import resolve_name
from typing import Any

from reviewtui.endpoints.cut_prompt import is_context_limit, shortfall
from reviewtui.endpoints.faults import (
    BadCallError,
    HaltError,
    RequestError,
    RetryError,
    UnreachableError,
    redacted,
)
from reviewtui.endpoints.images import TAKES_NO_IMAGES, has_images, refusal_in, without_image_data
from reviewtui.endpoints.model import BAD_CALL, Model, Reply
from reviewtui.records import Message
from reviewtui.settings.models import Endpoint
from reviewtui.text import JsonObject, one_line

ATTEMPTS = 5
FIRST_WAIT = 0.25
LONG_WAIT = 10
_ENDED_EARLY = ("content_filter", "insufficient_system_resource")


class Client:
    def __init__(self, endpoint: Endpoint, warn: Callable[[str], None]) -> None:
        self.endpoint = endpoint
        self.settings = endpoint.sent_settings
        self.spent: float | None = None
        self.unpriced = 0
        self.halted, self._has_stalled = "", False
        self._no_images = endpoint.why_no_images
        self._warn, self._warned = warn, set[str]()
        self._model: Model = resolve_name(endpoint.adapter)(endpoint)

    async def close(self) -> None:
        await self._model.close()

    def warn_once(self, message: str, *, is_named: bool = True) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self.endpoint.name}: {message}" if is_named else message)

    async def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        attempt, messages = 1, _with_system(self.endpoint.system, messages)
        with_images = has_images(messages)
        while not self.halted:
            if with_images and self._no_images:
                raise RequestError(f"{TAKES_NO_IMAGES}: {self._no_images}.")
            settings = self.settings
            try:
                return self._checked(messages, self._accounted(await self._ask(messages, tools, settings)))
            except RequestError as error:
                if with_images and (words := refusal_in(str(error))):
                    self._no_images = self._no_images or f"its endpoint says '{one_line(words)}'"
                elif error.param in settings:
                    self._do_without(error.param)
                elif isinstance(error, RetryError) and attempt < ATTEMPTS:
                    backoff = FIRST_WAIT * 2**attempt * random.uniform(0.5, 1)
                    if (error.wait or 0) >= LONG_WAIT:
                        self.warn_once("the endpoint asks to wait. A lower --concurrency may help.")
                    await asyncio.sleep(backoff if error.wait is None else error.wait)
                    attempt += 1
                elif isinstance(error, HaltError | UnreachableError):
                    self.halted = self.halted or self._safe(error)
                else:
                    raise RequestError(self._safe(error)) from None
        raise HaltError(self.halted)

    async def _ask(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        started = time.perf_counter()
        try:
            return await self._model.ask(messages, tools, settings)
        except BadCallError as error:
            text = redacted(error.written, [secret for secret in self._model.secrets if len(secret) > 11])
            message = {"role": "assistant", "content": text}
            reply = Reply(message, text, None, BAD_CALL, None, None, None, None, settings=settings)
            reply.latency_ms = round(1000 * (time.perf_counter() - started), 1)
            return reply

    def _checked(self, messages: Sequence[Message], reply: Reply) -> Reply:
        """The reply, unless it answers only a part of the prompt."""
        if too_few := shortfall(messages, reply):
            if is_context_limit(reply):
                raise RequestError(
                    f"The endpoint cut the prompt: {too_few}. Give the model a longer context; "
                    "for Ollama, set OLLAMA_CONTEXT_LENGTH and restart it"
                )
            self.warn_once("the endpoint counts far fewer tokens than were sent. It may be cutting prompts.")
        # The review shows each of these beside its answer, so a name here would give the author away.
        warn = partial(self.warn_once, is_named=False)
        if reply.last_error and not self._has_stalled:
            self._has_stalled = True
            warn(f"A command ran out of time with no answer. Its standard error ended{reply.last_error}.")
        if reply.finish_reason in _ENDED_EARLY:
            warn(f"An endpoint ended an answer with '{reply.finish_reason}', so it is cut off.")
            # Every version that reads the store takes this reason for cut off.
            reply.finish_reason = "length"
        elif reply.finish_reason == BAD_CALL:
            warn("An endpoint could not read a tool call. What the model wrote is its answer.")
        return reply

    def _safe(self, error: RequestError) -> str:
        cause = one_line(without_image_data(redacted(str(error), self._model.secrets))).rstrip(".")
        return f"{cause[:400]}…" if len(cause) > 400 else f"{cause}."

    def _do_without(self, param: str) -> None:
        """Stops sending a refused setting, unless another request in flight found out first."""
        if param in self.settings:
            self.settings = dict(self.settings)
            value = self.settings.pop(param)
            if param == "max_tokens":
                self.settings["max_completion_tokens"] = value
            instead = "is sent as max_completion_tokens" if param == "max_tokens" else "is left out"
            self.warn_once(f"the endpoint refuses {param}, so it {instead}.")

    def _accounted(self, reply: Reply) -> Reply:
        price = self.endpoint.price
        if (
            reply.cost is None
            and price
            and reply.input_tokens is not None
            and reply.output_tokens is not None
        ):
            reply.cost = price.cost(reply.input_tokens, reply.output_tokens, reply.cached_tokens or 0)
        if reply.cost is None:
            # An error holds no usage, which must not stop a model whose other replies have a cost.
            self.unpriced += reply.finish_reason != BAD_CALL
        else:
            self.spent = (self.spent or 0) + reply.cost
        reply.settings = self.endpoint.recorded(reply.settings)
        if reply.served_by and not are_related(self.endpoint.model, reply.served_by):
            self.warn_once(f"asked for '{self.endpoint.model}', but '{one_line(reply.served_by)}' replied.")
        return reply


def _with_system(own: str | None, messages: Sequence[Message]) -> Sequence[Message]:
    """One system message, the model's text first: many chat templates refuse a second."""
    if not own:
        return messages
    theirs = [messages[0]["content"]] if messages[0]["role"] == "system" else []
    return [{"role": "system", "content": "\n\n".join([own, *theirs])}, *messages[len(theirs) :]]


def are_related(asked: str, replied: str) -> bool:
    """Whether two names mean one model, given the dates, makers and endings that endpoints add."""
    a, b = (re.sub(r"[\W_]|latest$|free$", "", name.lower().rpartition("/")[2]) for name in (asked, replied))
    # OpenRouter answers for claude-sonnet-4-5 as claude-4.5-sonnet-20250929.
    words, numbers = ([re.sub(other, "", name) for name in (a, b)] for other in (r"\d", r"\D"))
    is_reordered = words[0] == words[1] and max(numbers).startswith(min(numbers))
    return a in b or b in a or is_reordered
