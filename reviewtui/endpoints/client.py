"""Asks one endpoint, with retries. No error from httpx, and no key, gets past this module."""

import asyncio
import json
import random
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
from httpx_sse import EventSource

from reviewtui.endpoints.endpoint import Endpoint
from reviewtui.endpoints.faults import (
    MAX_ERROR,
    HaltError,
    RequestError,
    RetryError,
    UnreachableError,
    fault_of,
)
from reviewtui.endpoints.reply import Reply, Stream, read_reply
from reviewtui.errors import UserError
from reviewtui.importers.batch import MAX_ANSWER_BYTES
from reviewtui.records import Message
from reviewtui.text import MB, one_line, to_json

ATTEMPTS = 5
FIRST_WAIT = 0.25
CONNECT_SECONDS = 15
LONG_WAIT = 10
_TOO_LARGE = f"The reply is over the limit of {MAX_ANSWER_BYTES // MB} MB"


class Client:
    def __init__(self, endpoint: Endpoint, warn: Callable[[str], None]) -> None:
        self.endpoint = endpoint
        self.settings = endpoint.sent_settings
        self.spent: float | None = None
        self.unpriced = 0
        self.halted = ""
        self._warn, self._warned = warn, set[str]()
        key = endpoint.key()
        # Some endpoints take their key in the query.
        queried = re.findall(r"(?<!version)=([^&]{16,})", urlsplit(endpoint.base_url).query)
        self._secrets = [secret for secret in (key, *queried, *map(unquote, queried)) if secret]
        self._headers = {
            "Content-Type": "application/json",
            **({"Authorization": f"Bearer {key}"} if key else {}),
        }
        self._idle: list[httpx.AsyncClient] = []
        try:
            # Loading certificates is slow, and plain HTTP has no use for them.
            self._verify = endpoint.url.startswith("https") and httpx.create_ssl_context()
            self._idle.append(self._connection())
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise UserError(
                "The proxy or certificate settings in the environment cannot be used.", type(error).__name__
            ) from None

    def _connection(self) -> httpx.AsyncClient:
        # One for each request in flight: a shared pool's bookkeeping grows with the square of its size.
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        return httpx.AsyncClient(verify=self._verify, trust_env=not self.endpoint.is_local, timeout=timeout)

    async def close(self) -> None:
        for connection in self._idle:
            await connection.aclose()

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            self._warn(f"{self.endpoint.name}: {message}")

    async def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = ()) -> Reply:
        attempt = 1
        while not self.halted:
            settings = self.settings
            try:
                return self._accounted(await self._attempt(messages, tools, settings))
            except RequestError as error:
                if error.param in settings:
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

    def _safe(self, error: RequestError) -> str:
        cause = one_line(_redacted(str(error), self._secrets)).rstrip(".")
        return f"{cause[:400]}…" if len(cause) > 400 else f"{cause}."

    def _reply_in(self, body: Any) -> Reply:
        """Takes the whole body, since a stream's chunks and JSON's escapes can hide a key."""
        # A short key, such as a local server's "ollama", is a word that an answer may need.
        secrets = [json.dumps(secret)[1:-1] for secret in self._secrets if len(secret) > 11]
        return read_reply(_parsed(_redacted(json.dumps(body), secrets)) if secrets else body)

    def _do_without(self, param: str) -> None:
        """Other requests in flight may have found out first."""
        if param in self.settings:
            self.settings = dict(self.settings)
            value = self.settings.pop(param)
            if param == "max_tokens":
                self.settings["max_completion_tokens"] = value
            instead = "is sent as max_completion_tokens" if param == "max_tokens" else "is left out"
            self.warn_once(f"the endpoint refuses {param}, so it {instead}.")

    async def _attempt(
        self, messages: Sequence[Message], tools: Sequence[object], settings: dict[str, Any]
    ) -> Reply:
        endpoint = self.endpoint
        body: dict[str, object] = {
            "model": endpoint.model,
            "messages": messages,
            **({"tools": tools} if tools else {}),
        }
        body |= {"stream": True, "stream_options": {"include_usage": True}} if endpoint.stream else {}
        content = to_json(body | settings).encode()
        connection = self._idle.pop() if self._idle else self._connection()
        started = time.perf_counter()
        try:
            async with (
                asyncio.timeout(endpoint.timeout),
                connection.stream("POST", endpoint.url, content=content, headers=self._headers) as response,
            ):
                reply = await self._read(response, started)
        except TimeoutError:
            raise RequestError(f"No whole reply within {endpoint.timeout:g} s") from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise UnreachableError(f"Cannot connect to {endpoint.origin}: {_cause(error)}") from None
        except (httpx.InvalidURL, UnicodeError) as error:
            raise HaltError(f"The base URL is not valid: {_cause(error)}") from None
        except (httpx.HTTPError, OSError) as error:
            raise RetryError(f"The connection broke: {_cause(error)}") from None
        finally:
            self._idle.append(connection)
        reply.latency_ms, reply.settings = reply.latency_ms or _since(started), settings
        return reply

    async def _read(self, response: httpx.Response, started: float) -> Reply:
        if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
            return await self._read_stream(response, started)
        body = bytearray()
        async for chunk in response.aiter_bytes():
            body += chunk
            if len(body) > MAX_ANSWER_BYTES:
                raise RequestError(_TOO_LARGE)
        if not response.is_success:
            raise fault_of(response.status_code, bytes(body), response.headers)
        return self._reply_in(_parsed(body.decode("utf-8-sig", "replace")))

    async def _read_stream(self, response: httpx.Response, started: float) -> Reply:
        stream, first_token_ms = Stream(), None
        events = EventSource(response).aiter_sse()
        async for event in events:
            if event.data.strip() == "[DONE]":
                stream.done = True
                break
            if event.data.strip():
                stream.add(_parsed(event.data))
            if stream.size > MAX_ANSWER_BYTES:
                raise RequestError(_TOO_LARGE)
            if first_token_ms is None and stream.size:
                first_token_ms = _since(started)
        latency_ms = _since(started)
        # Only a reply that is read to its end leaves its connection open for the next.
        with suppress(OSError, httpx.HTTPError):
            async with asyncio.timeout(0.2):
                async for _ in events:
                    pass
        reply = self._reply_in(stream.body())
        reply.latency_ms, reply.first_token_ms = latency_ms, first_token_ms
        return reply

    def _accounted(self, reply: Reply) -> Reply:
        price = self.endpoint.price
        if (
            reply.cost is None
            and price
            and reply.input_tokens is not None
            and reply.output_tokens is not None
        ):
            reply.cost = (price.input * reply.input_tokens + price.output * reply.output_tokens) / 1e6
        if reply.cost is None:
            self.unpriced += 1
        else:
            self.spent = (self.spent or 0) + reply.cost
        if reply.served_by and not are_related(self.endpoint.model, reply.served_by):
            self.warn_once(f"asked for '{self.endpoint.model}', but '{one_line(reply.served_by)}' replied.")
        return reply


def _redacted(text: str, secrets: Sequence[str]) -> str:
    for secret in secrets:
        text = text.replace(secret, "[key]")
    return text


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise RetryError(f"The reply is not JSON: {text[:MAX_ERROR].strip() or 'it is empty'}") from None


def _cause(error: BaseException) -> str:
    """Many of httpx's errors have no message."""
    return str(error) or type(error).__name__


def _since(started: float) -> float:
    return round(1000 * (time.perf_counter() - started), 1)


def are_related(asked: str, replied: str) -> bool:
    """Endpoints add dates, makers and file endings to a name."""
    a, b = (re.sub(r"[\W_]|latest$|free$", "", name.lower().rpartition("/")[2]) for name in (asked, replied))
    return a in b or b in a
