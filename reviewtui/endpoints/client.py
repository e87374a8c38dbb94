"""Asks one model with retries, and keeps count of what it costs. No key gets past this module."""

import asyncio
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from pkgutil import resolve_name

from reviewtui.cases.model import Repo
from reviewtui.endings import BAD_CALL, is_at_cap, is_trouble, why_failed
from reviewtui.endpoints.budget import Account, Budget, BudgetError
from reviewtui.endpoints.faults import BadCallError, HaltError, RequestError, RetryError, UnreachableError
from reviewtui.endpoints.images import TAKES_NO_IMAGES, has_images, refusal_in, without_image_data
from reviewtui.endpoints.model import CACHE, Ask, Model, Reply
from reviewtui.endpoints.prices import context_of
from reviewtui.endpoints.request_settings import RequestSettings
from reviewtui.endpoints.tokens import CutWatch
from reviewtui.records import Message
from reviewtui.secrets import blanked
from reviewtui.secrets.named import BLANK, SHORTEST_KEY
from reviewtui.settings.models import APIS, OWN_CAP, Endpoint
from reviewtui.text import JsonObject, digest, one_line

ATTEMPTS = 5
FIRST_WAIT = 0.25
LONG_WAIT = 10
PATIENCE = 60  # In seconds of waiting for one request, while the endpoint says that it is busy.

Complete = Callable[[Sequence[Message], Sequence[JsonObject]], Awaitable[Reply]]


class Client:
    def __init__(
        self,
        endpoint: Endpoint,
        warn: Callable[[str], None],
        budget: Budget | None = None,
        model: Model | None = None,
    ) -> None:
        """`model` is needed for a command. Otherwise it is that of the endpoint's protocol."""
        self.endpoint = endpoint
        self._settings = RequestSettings(endpoint)
        self.account = Account(endpoint, budget)
        self.halted, self._has_stalled = "", False
        self._no_images = endpoint.why_no_images
        self._warn, self._warned = warn, set[str]()
        self._model: Model = model or resolve_name(APIS[endpoint.api])(endpoint)
        self._blocked: dict[str, str] = {}  # Why, by the fingerprint of the messages.

    async def close(self) -> None:
        await self._model.close()

    def warn_once(self, message: str, *, is_named: bool = True) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self.endpoint.name}: {message}" if is_named else message)

    @asynccontextmanager
    async def conversation(
        self, repo: Repo | None = None, *, is_long: bool = False
    ) -> AsyncIterator[Complete]:
        """`is_long` if it has tools or follow-ups, so that its start is sent again and is worth caching."""
        async with self._model.conversation(repo) as ask:
            yield partial(self._complete, ask, CutWatch(partial(context_of, self.endpoint)), is_long)

    async def complete(self, messages: Sequence[Message]) -> Reply:
        async with self.conversation() as complete:
            return await complete(messages, ())

    async def _complete(
        self,
        ask: Ask,
        watch: CutWatch,
        is_long: bool,
        messages: Sequence[Message],
        tools: Sequence[JsonObject],
    ) -> Reply:
        attempt, waited, lowered = 1, 0.0, None
        messages = _with_system(self.endpoint.system, messages)
        while True:
            self._require_askable(messages)
            kept, sent = self._settings.kept, {}
            try:
                async with self.account.charged(messages, tools) as charge:
                    # Much may have been learnt while this waited for the budget.
                    self._require_askable(messages)
                    kept, sent = (
                        self._settings.kept,
                        self._settings.to_send(charge.cap, lowered, is_long=is_long),
                    )
                    reply = await charge.of(self._ask(ask, messages, tools, sent))
                reply.settings = self.endpoint.recorded(kept)
                return self._checked(messages, reply, watch, self._settings.own_cap_in(sent), bool(lowered))
            except BudgetError:
                raise
            except RequestError as error:
                refused = CACHE if error.status == 400 and CACHE in str(error) else error.param
                if has_images(messages) and (words := refusal_in(str(error))):
                    self._no_images = self._no_images or f"its endpoint says '{one_line(words)}'"
                elif refused in sent:
                    if news := self._settings.do_without(refused):
                        self.warn_once(news)
                elif lower := self._settings.lower_cap(error, sent):
                    lowered = lower
                elif isinstance(error, RetryError) and (
                    attempt < ATTEMPTS or (error.is_busy and waited < PATIENCE)
                ):
                    waited += await self._wait(error, attempt, PATIENCE - waited)
                    attempt += 1
                elif isinstance(error, HaltError | UnreachableError):
                    self.halted = self.halted or self._safe(error)
                else:
                    if error.is_blocked:
                        self._blocked[digest(messages)] = self._safe(error)
                    raise RequestError(self._safe(error)) from None

    def _require_askable(self, messages: Sequence[Message]) -> None:
        if self.halted:
            raise HaltError(self.halted)
        if self._no_images and has_images(messages):
            raise RequestError(f"{TAKES_NO_IMAGES}: {self._no_images}.")
        if self._blocked and (why := self._blocked.get(digest(messages))):
            raise RequestError(why)

    async def _wait(self, error: RetryError, attempt: int, patience: float) -> float:
        seconds = min(FIRST_WAIT * 2**attempt, LONG_WAIT) * random.uniform(0.5, 1)
        if error.wait or (error.wait is not None and attempt < ATTEMPTS):
            seconds = error.wait
        elif attempt >= ATTEMPTS:
            seconds = min(seconds, patience)
        if seconds >= LONG_WAIT or attempt == ATTEMPTS:
            self.warn_once("the endpoint asks to wait. A lower --concurrency may help.")
        await asyncio.sleep(seconds)
        return max(seconds, FIRST_WAIT)

    async def _ask(
        self, ask: Ask, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        started = time.perf_counter()
        try:
            return await ask(messages, tools, settings)
        except BadCallError as error:
            text = blanked(error.written, [each for each in self._model.secrets if len(each) >= SHORTEST_KEY])
            reply = Reply(
                {"role": "assistant", "content": text}, text, None, BAD_CALL, None, None, None, None
            )
            reply.latency_ms = round(1000 * (time.perf_counter() - started), 1)
            return reply

    def _checked(
        self, messages: Sequence[Message], reply: Reply, watch: CutWatch, cap: int | None, is_lowered: bool
    ) -> Reply:
        """The reply, unless it is not the model's own answer to the whole prompt. `cap` is one of ours."""
        if why := why_failed(reply.finish_reason):
            raise (RetryError if is_trouble(reply.finish_reason) else RequestError)(why)
        if cut := watch.cut(messages, reply):
            remedy = "; for Ollama, set OLLAMA_CONTEXT_LENGTH and restart it"
            raise RequestError(f"The endpoint cut the prompt: {cut}. Give the model a longer context{remedy}")
        # In the other protocols, a full context ends a reply with the same word.
        is_near = cap and (self.endpoint.api == "anthropic" or (reply.output_tokens or cap) >= 0.9 * cap)
        if cap and is_near and is_at_cap(reply.finish_reason):
            remedy = (
                "Raise --max-cost" if cap < OWN_CAP and not is_lowered else "Set your own with --max-tokens"
            )
            raise RequestError(f"The reply reached a cap of {cap:,} tokens that you did not set. {remedy}")
        if reply.served_by and not are_related(self.endpoint.model, reply.served_by):
            self.warn_once(f"asked for '{self.endpoint.model}', but '{one_line(reply.served_by)}' replied.")
        # The review shows each of these beside its answer, so a name here would give the author away.
        warn = partial(self.warn_once, is_named=False)
        if reply.last_error and not self._has_stalled:
            self._has_stalled = True
            warn(f"A command ran out of time with no answer. Its standard error ended{reply.last_error}.")
        if reply.has_blanks:
            warn(f"A command printed a secret. Its answer has {BLANK} in that place.")
        if reply.finish_reason == BAD_CALL:
            warn("An endpoint could not read a tool call. What the model wrote is its answer.")
        return reply

    def _safe(self, error: RequestError) -> str:
        cause = str(error)
        for secret in self._model.secrets:
            cause = cause.replace(secret, BLANK)
        cause = one_line(without_image_data(cause)).rstrip(".")
        return f"{cause[:400]}…" if len(cause) > 400 else f"{cause}."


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
