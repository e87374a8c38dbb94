"""What every model is to the rest of the program: messages and tools in, and a reply or an error out."""

import json
import math
import re
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import Repo
from reviewtui.records import Message
from reviewtui.text import JsonObject, as_object, objects

CACHE = "cache_control"  # The setting without which Anthropic caches nothing.
MAX_COST = "max_cost"  # The setting that tells an agent how much it may spend.


@dataclass
class Reply:
    message: Message  # As it came, which is how a tool loop sends it back.
    text: str
    reasoning: str | None = None
    finish_reason: str | None = None
    served_by: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    latency_ms: float = 0
    first_token_ms: float | None = None
    settings: JsonObject = field(default_factory=dict)
    cached_tokens: int | None = None  # The part of input_tokens that was read from a cache.
    cache_writes: int | None = None  # The part that was written to one.
    fingerprint: str = ""  # Names the server's software.
    has_blanks: bool = False  # A secret was taken out of what a command printed.
    last_error: str = ""  # Of a command that ran out of time with no answer.
    steps: Sequence[Message] = ()  # An agent's calls of its own tools, with their results.

    @property
    def is_self_hosted(self) -> bool:
        """Whether it came from Ollama or llama.cpp, where no provider's price holds."""
        return bool(re.fullmatch(r"fp_ollama|b\d+-\w+", self.fingerprint))


# One attempt: messages and tools in OpenAI's chat form, and settings. It raises `RequestError`.
SendRequest = Callable[[Sequence[Message], Sequence[JsonObject], JsonObject], Awaitable[Reply]]


class Model(Protocol):
    """An HTTP endpoint or a command. It makes single attempts: the `Client` adds retries and cost."""

    secrets: list[str]  # What must never be shown, should an error repeat it.

    def conversation(self, repo: Repo | None) -> AbstractAsyncContextManager[SendRequest]: ...

    async def close(self) -> None: ...


def object_in(text: str) -> JsonObject | None:
    """The JSON object that a text spells, if it does."""
    with suppress(ValueError, RecursionError):
        if isinstance(data := json.loads(text), dict):
            return data
    return None


def ms_since(started: float) -> float:
    """The milliseconds since a reading of `time.perf_counter`."""
    return round(1000 * (time.perf_counter() - started), 1)


# Why a request gave no answer, and what to do about it.

_MAX_WAIT = 300
MAX_ERROR = 100_000  # Far more than is shown, so that no key is cut before it is redacted.
_BAD_CALL_CODES = ("tool_use_failed", "MALFORMED_FUNCTION_CALL")
_BAD_CALL_WORDS = re.compile(
    r"MALFORMED_FUNCTION_CALL|See 'failed_generation'|[Tt]ool call validation failed"
)
_OUT_OF_MONEY = re.compile("insufficient_quota|spend_limit|usage_limit|credit_balance|billing_")
# For these, Anthropic gives no code of their own.
_SAYS_OUT_OF_MONEY = re.compile(
    "credit balance is too low|specified (?:workspace )?API usage limits|spend limit"
)
_REFUSES_TEMPERATURE = re.compile(
    r"""['`"]temperature['`"]|invalid temperature|top_p must be 1|"""
    r"\btemperature\b.{0,40}\b(only|must be|not supported|deprecated)\b",
    re.IGNORECASE,
)


class RequestError(Exception):
    """A request failed, for this one case."""

    param = ""  # The setting that the endpoint refused, if it did.
    status = 0  # Of an error that came in place of a reply.
    is_blocked = False  # By the provider's policy. To send it again can get an account closed.
    cost: float | None = None  # What an agent had spent by then.
    halts: bool = False  # Every later request would fail too.

    @property
    def is_free(self) -> bool:
        """Whether it was turned away before a model worked on it. After a time-out nobody knows."""
        return self.status not in (0, 408, 504, 524) and not self.is_blocked


class RetryError(RequestError):
    wait: float | None = None
    is_busy = False  # The endpoint says that this will pass.


class UnreachableError(RetryError):
    is_free = True


class HaltError(RequestError):
    """Every request to this model would fail."""


class BadCallError(RequestError):
    """The endpoint could not read the model's tool call. That is the model's answer."""

    written = ""
    is_free = False


def fault_of(status: int, body: bytes | JsonObject, headers: Mapping[str, str]) -> RequestError:
    """The exception for an endpoint's error. Its class says whether to retry, fail the case or halt."""
    error = _error_object(body)
    code = str(error.get("status_code") or error.get("code"))
    if status == 200 and re.fullmatch("[45][0-9][0-9]", code):
        status = int(code)
    fault = _fault(status, error, headers)
    # After the status 200, only a busy endpoint is known to have done no work.
    fault.status = status if status != 200 else 503 * (isinstance(fault, RetryError) and fault.is_busy)
    return fault


def _fault(status: int, error: JsonObject, headers: Mapping[str, str]) -> RequestError:
    error = _with_provider_cause(error)
    said = _said(error)
    title = "The endpoint reported an error" if status == 200 else f"HTTP {status}"
    cause = f"{title}: {said}" if said else title
    if error.get("code") in _BAD_CALL_CODES or _BAD_CALL_WORDS.search(said):
        bad_call = BadCallError(cause)
        bad_call.written = content_text(error.get("failed_generation"))
        return bad_call
    if status in (400, 404) and re.search("(use|only supported in) /?v1/responses", said):
        kind = HaltError if status == 404 else RequestError
        return kind(f"{cause.rstrip('.')}. Give the model 'api: responses', or add --api responses")
    codes = f"{error.get('type')} {error.get('code')} {as_object(error.get('details')).get('error_code')}"
    if status in (401, 402) or _OUT_OF_MONEY.search(codes) or _SAYS_OUT_OF_MONEY.search(said):
        return HaltError(cause)
    if re.search("policy|content_filter|moderation", codes):
        blocked = RequestError(cause)
        blocked.is_blocked = True
        return blocked
    if status in (404, 405):
        return HaltError(f"{cause.rstrip('.')}. Check the model's name, and the base URL: most end in /v1")
    if 300 <= status < 400:
        return HaltError(f"{cause}. Redirects are not followed; use the final address as the base URL")
    told = {"true": True, "false": False}.get(headers.get("x-should-retry", ""))
    if told or (told is None and (status in (200, 408, 409, 429) or status >= 500)):
        retry = RetryError(cause)
        retry.is_busy = bool(told or status in (429, 503, 529) or re.search("overloaded|rate_limit", codes))
        retry.wait = _asked_wait({**_retry_info(error), **headers})
        if (retry.wait or 0) > _MAX_WAIT:
            return HaltError(f"{cause}. It asks to wait {retry.wait:,.0f} s")
        return retry
    failure = RequestError(cause)
    # A cap that is only too large gets a 400 that names it too.
    unsupported = error.get("code") == "unsupported_parameter" or re.search(
        "unsupported|not supported", said.lower()
    )
    if status == 400 and unsupported and (error.get("param") == "max_tokens" or "max_tokens" in said):
        failure.param = "max_tokens"
    elif status == 400 and (error.get("param") == "temperature" or _REFUSES_TEMPERATURE.search(said)):
        failure.param = "temperature"
    return failure


def _said(error: JsonObject) -> str:
    return str(error.get("message") or error.get("type") or error.get("code") or "")


def _with_provider_cause(error: JsonObject) -> JsonObject:
    """OpenRouter's error, with that of the provider behind it."""
    raw = as_object(error.get("metadata")).get("raw")
    if not raw:
        return error
    inner = _error_object(raw if isinstance(raw, dict) else str(raw).encode(errors="replace"))
    return error | inner | {"message": ": ".join(filter(None, map(_said, (error, inner))))}


def _retry_info(error: JsonObject) -> dict[str, str]:
    """The wait that Gemini gives in the body, as the header that others send."""
    delays = [each["retryDelay"] for each in objects(error.get("details")) if "retryDelay" in each]
    return {"retry-after": str(delays[0]).removesuffix("s")} if delays else {}


def _error_object(body: bytes | JsonObject) -> JsonObject:
    found: Any = body
    if isinstance(body, bytes):
        text = body[:MAX_ERROR].decode(errors="replace")
        try:
            found = json.loads(text)
        except (ValueError, RecursionError):
            found = re.sub(r"<(?:style|script)\b[^>]*>[^<]*|<[^<>]*>", " ", text)
    if isinstance(found, list) and found:
        found = found[0]
    if isinstance(found, dict):
        found = found.get("error") or found.get("detail") or found
    return found if isinstance(found, dict) else {"message": " ".join(str(found or "").split())}


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    for name, read in (
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    ):
        with suppress(KeyError, ValueError, OverflowError):
            if math.isfinite(seconds := float(read(headers[name]))):
                return max(0.0, seconds)
    return None
