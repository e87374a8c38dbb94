"""Asks one model with retries, and keeps count of what it costs. No key gets past this module."""

import asyncio
import base64
import random
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, nullcontext
from functools import partial
from pkgutil import resolve_name

from reviewtui.cases.images import image_bytes
from reviewtui.cases.model import Image, Repo
from reviewtui.cases.model_settings import APIS, OWN_CAP, Endpoint
from reviewtui.cases.setups import CAPS, cap_in
from reviewtui.errors import InputError
from reviewtui.models.budget import Account, Budget, BudgetError
from reviewtui.models.model import (
    CACHE,
    MAX_COST,
    BadCallError,
    HaltError,
    Model,
    Reply,
    RequestError,
    RetryError,
    SendRequest,
    UnreachableError,
    ms_since,
)
from reviewtui.models.prices import CutDetector, context_of
from reviewtui.records import BAD_CALL, Message, is_at_cap, is_trouble, why_failed
from reviewtui.secrets import BLANK, SHORTEST_KEY, blanked
from reviewtui.text import JsonObject, digest, one_line, whole_amount

# Images as parts of a message, and the replies by which an endpoint says that it takes none.

_TAKES_NO_IMAGES = "This model takes no images"
# About images as such. A refusal of one image's format, size or number must not match.
_REFUSALS = (
    r"image inputs? (is|are) not (supported|enabled)",  # llama.cpp
    r"(not|n't) support (images?|vision|multimodal)( inputs?| content| requests)?\s*($|[.,;:(\"])",  # Ollama
    r"missing data required for image input",  # Ollama
    r"not a multi-?modal model|at most 0 image",  # vLLM
    r"image_url\W* is only supported by certain models",  # OpenAI
    r"no endpoints found that support image input",  # OpenRouter
    r"\.content\W* must be a string",  # Groq
    r"unknown variant \W?image_url",  # DeepSeek
    r"unsupported content part type\W+image_url",  # Older llama.cpp
)


def user_message(text: str, images: Sequence[Image]) -> Message:
    """A turn in OpenAI's chat form. Its images come first, as models' makers advise."""
    if not images:
        return {"role": "user", "content": text}
    parts = [{"type": "image_url", "image_url": {"url": _data_url(image)}} for image in images]
    return {"role": "user", "content": [*parts, {"type": "text", "text": text}]}


def _data_url(image: Image) -> str:
    try:
        return f"data:{image.media_type};base64,{base64.b64encode(image_bytes(image)).decode()}"
    except InputError as error:
        raise RequestError(f"The image {image.path} {error.problem.message}") from None


def _has_images(messages: Sequence[Message]) -> bool:
    contents = (message["content"] for message in messages if message["role"] == "user")
    return any(part["type"] == "image_url" for each in contents if isinstance(each, list) for part in each)


def refusal_in(error: str) -> str:
    """The words of an error that say that the model takes no images, if there are any."""
    found = re.search("|".join(_REFUSALS), error, re.IGNORECASE)
    return found[0].strip(' .,;:("') if found else ""


def _without_image_data(error: str) -> str:
    """An error without the images that it may quote from the request."""
    return re.sub(r"[A-Za-z0-9+/\\]{80,}=*|(?<=;base64,)[A-Za-z0-9+/\\]+=*", "…", error)


_SMALLEST_OWN_CAP = 1000
_NAMES_THE_CAP = re.compile(r"max\w*tokens|in the completion", re.IGNORECASE)


class _RequestSettings:
    """The settings that go with a request, less those that the endpoint has refused."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._refused = endpoint, set[str]()
        self.kept = endpoint.sent_settings  # What an answer keeps. The rest changes no whole answer.

    def to_send(self, *caps: int | None, is_long: bool) -> JsonObject:
        """The settings, with the lowest of reviewtui's own `caps` on the reply unless the user set one."""
        caches = is_long and self._endpoint.api == "anthropic" and CACHE not in self._refused
        sent = ({CACHE: {"type": "ephemeral"}} if caches else {}) | self.kept
        if self._endpoint.cap or not any(caps):
            return sent
        usual = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        return sent | {next((name for name in CAPS if name in sent), usual): min(filter(None, caps))}

    def own_cap_in(self, sent: JsonObject) -> int | None:
        return None if self._endpoint.cap else whole_amount(cap_in(sent))

    def lower_cap(self, error: RequestError, sent: JsonObject) -> int | None:
        """Half of the cap that was sent, if it is reviewtui's own and the error says that it is too high."""
        half = (self.own_cap_in(sent) or 0) // 2
        is_too_high = error.status in (400, 422) and _NAMES_THE_CAP.search(str(error))
        return half if is_too_high and half >= _SMALLEST_OWN_CAP else None

    def do_without(self, param: str) -> str:
        """Stops sending a refused setting, and says so, unless another request in flight found out first."""
        self._refused.add(param)
        if param not in self.kept:
            return ""
        self.kept = dict(self.kept)
        value = self.kept.pop(param)
        if param == "max_tokens":
            self.kept["max_completion_tokens"] = value
        instead = "is sent as max_completion_tokens" if param == "max_tokens" else "is left out"
        return f"the endpoint refuses {param}, so it {instead}."


_ATTEMPTS = 5
FIRST_WAIT = 0.25
_LONG_WAIT = 10
_PATIENCE = 60  # In seconds of waiting for one request, while the endpoint says that it is busy.

Complete = Callable[[Sequence[Message], Sequence[JsonObject]], Awaitable[Reply]]


class Turns:
    """One request at a time for Ollama and llama.cpp, which queue the rest: that wait is no model's time."""

    def __init__(self) -> None:
        self._lock, self._has_asked, self.is_queued = asyncio.Lock(), False, False

    @asynccontextmanager
    async def take(self) -> AsyncIterator[None]:
        """The first request goes alone too, since only its reply says what the server is."""
        async with self._lock:
            if self.is_queued or not self._has_asked:
                self._has_asked = True
                yield
                return
        yield


class Client:
    def __init__(
        self,
        endpoint: Endpoint,
        warn: Callable[[str], None],
        budget: Budget | None = None,
        model: Model | None = None,
        turns: Turns | None = None,
    ) -> None:
        """`model` is needed for a command. Otherwise it is that of the endpoint's protocol."""
        self.endpoint, self._turns = endpoint, turns
        self._settings = _RequestSettings(endpoint)
        self.account = Account(endpoint, budget)
        self.halted, self._has_stalled = "", False
        self._no_images = endpoint.why_no_images
        self._warn, self._warned = warn, set[str]()
        self._model: Model = model or resolve_name(APIS[endpoint.api])(endpoint)
        self._blocked: dict[str, str] = {}  # Why, by the fingerprint of the messages.

    async def close(self) -> None:
        await self._model.close()

    def _warn_once(self, message: str, *, is_named: bool = True) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self.endpoint.name}: {message}" if is_named else message)

    @asynccontextmanager
    async def conversation(
        self, repo: Repo | None = None, *, is_long: bool = False
    ) -> AsyncIterator[Complete]:
        """`is_long` if it has tools or follow-ups, so that its start is sent again and is worth caching."""
        async with self._model.conversation(repo) as ask:
            yield partial(self._complete, ask, CutDetector(partial(context_of, self.endpoint)), is_long)

    async def complete(self, messages: Sequence[Message]) -> Reply:
        async with self.conversation() as complete:
            return await complete(messages, ())

    async def _complete(
        self,
        ask: SendRequest,
        detector: CutDetector,
        is_long: bool,
        messages: Sequence[Message],
        tools: Sequence[JsonObject],
    ) -> Reply:
        attempt, waited, lowered = 1, 0.0, None
        messages = _with_system(self.endpoint.system, messages)
        while True:
            self._require_askable(messages)
            sent: JsonObject = {}
            try:
                turn = self._turns.take() if self._turns else nullcontext()
                async with turn, self.account.charged(messages, tools) as charge:
                    # Much may have been learnt while this waited for the budget.
                    self._require_askable(messages)
                    kept = self._settings.kept
                    sent = self._settings.to_send(charge.cap, lowered, is_long=is_long)
                    sent |= {MAX_COST: charge.most} if self.endpoint.agent and charge.most else {}
                    reply = await charge.of(self._ask(ask, messages, tools, sent))
                    if self._turns:
                        self._turns.is_queued |= reply.is_self_hosted
                reply.settings = self.endpoint.recorded(kept) | reply.settings
                return self._checked(
                    messages, reply, detector, self._settings.own_cap_in(sent), bool(lowered)
                )
            except BudgetError:
                raise
            except RequestError as error:
                refused = CACHE if error.status == 400 and CACHE in str(error) else error.param
                if _has_images(messages) and (words := refusal_in(str(error))):
                    self._no_images = self._no_images or f"its endpoint says '{one_line(words)}'"
                elif refused in sent:
                    if news := self._settings.do_without(refused):
                        self._warn_once(news)
                elif lower := self._settings.lower_cap(error, sent):
                    lowered = lower
                elif isinstance(error, RetryError) and (
                    attempt < _ATTEMPTS or (error.is_busy and waited < _PATIENCE)
                ):
                    waited += await self._wait(error, attempt, _PATIENCE - waited)
                    attempt += 1
                elif isinstance(error, HaltError | UnreachableError):
                    self.halted = self.halted or self._safe(error)
                else:
                    if error.halts:
                        self.halted = self.halted or self._safe(error)
                    if error.is_blocked:
                        self._blocked[digest(messages)] = self._safe(error)
                    raise RequestError(self._safe(error)) from None

    def _require_askable(self, messages: Sequence[Message]) -> None:
        if self.halted:
            raise HaltError(self.halted)
        if self._no_images and _has_images(messages):
            raise RequestError(f"{_TAKES_NO_IMAGES}: {self._no_images}.")
        if self._blocked and (why := self._blocked.get(digest(messages))):
            raise RequestError(why)

    async def _wait(self, error: RetryError, attempt: int, patience: float) -> float:
        seconds = min(FIRST_WAIT * 2**attempt, _LONG_WAIT) * random.uniform(0.5, 1)
        if error.wait or (error.wait is not None and attempt < _ATTEMPTS):
            seconds = error.wait
        elif attempt >= _ATTEMPTS:
            seconds = min(seconds, patience)
        if seconds >= _LONG_WAIT or attempt == _ATTEMPTS:
            self._warn_once("the endpoint asks to wait. A lower --concurrency may help.")
        await asyncio.sleep(seconds)
        return max(seconds, FIRST_WAIT)

    async def _ask(
        self, ask: SendRequest, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        started = time.perf_counter()
        try:
            return await ask(messages, tools, settings)
        except BadCallError as error:
            text = blanked(error.written, [each for each in self._model.secrets if len(each) >= SHORTEST_KEY])
            message = {"role": "assistant", "content": text}
            return Reply(message, text, finish_reason=BAD_CALL, latency_ms=ms_since(started))

    def _checked(
        self,
        messages: Sequence[Message],
        reply: Reply,
        detector: CutDetector,
        cap: int | None,
        is_lowered: bool,
    ) -> Reply:
        """The reply, unless it is not the model's own answer to the whole prompt. `cap` is one of ours."""
        if why := why_failed(reply.finish_reason):
            raise (RetryError if is_trouble(reply.finish_reason) else RequestError)(why)
        if cut := not self.endpoint.agent and detector.cut(messages, reply):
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
            self._warn_once(f"asked for '{self.endpoint.model}', but '{one_line(reply.served_by)}' replied.")
        # The review shows each of these beside its answer, so a name here would give the author away.
        warn = partial(self._warn_once, is_named=False)
        if reply.last_error and not self._has_stalled:
            self._has_stalled = True
            warn(f"A command ran out of time with no answer. Its standard error ended{reply.last_error}.")
        if reply.has_blanks:
            warn(f"A command printed a secret. Its answer has {BLANK} in that place.")
        if reply.finish_reason == BAD_CALL:
            warn("An endpoint could not read a tool call. What the model wrote is its answer.")
        return reply

    def _safe(self, error: RequestError) -> str:
        """The error as one short line, with no key and no image data."""
        cause = str(error)
        for secret in self._model.secrets:
            cause = cause.replace(secret, BLANK)
        cause = one_line(_without_image_data(cause)).rstrip(".")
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
