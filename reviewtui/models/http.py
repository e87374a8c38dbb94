"""What every protocol over HTTP shares. No error from httpx gets past this module."""

import asyncio
import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import httpx
from httpx_sse import EventSource

from reviewtui.cases.model import Repo
from reviewtui.cases.model_settings import Endpoint
from reviewtui.errors import UserError
from reviewtui.models.model import (
    MAX_ERROR,
    HaltError,
    Reply,
    RequestError,
    RetryError,
    SendRequest,
    UnreachableError,
    fault_of,
    ms_since,
)
from reviewtui.records import MAX_ANSWER_BYTES, Message
from reviewtui.secrets import SHORTEST_KEY, blanked
from reviewtui.text import MB, JsonObject, to_json

_CONNECT_SECONDS = 15
_TOO_LARGE = f"The reply is over the limit of {MAX_ANSWER_BYTES // MB} MB"


class Stream(ABC):
    """Puts a stream's events together into the body that would have come without streaming."""

    done = False
    size = 0  # Of the reply's texts so far.

    @abstractmethod
    def add(self, chunk: Any) -> None: ...

    @abstractmethod
    def body(self) -> JsonObject | None:
        """None if the answer has not ended."""


class HttpModel(ABC):
    """A `Model` at a URL. Each protocol gives its route, its request, and the readers of its replies."""

    ROUTE: str
    KEY_HEADER = "Authorization"
    new_stream: Callable[[], Stream]
    read: Callable[[Any], Reply]

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint, key, parts = endpoint, endpoint.key(), urlsplit(endpoint.base_url)
        # Some endpoints take their key in the query.
        queried = re.findall(r"(?<!version)=([^&]{16,})", parts.query)
        self.secrets = [secret for secret in (key, *queried, *map(unquote, queried)) if secret]
        self._headers = {"Content-Type": "application/json", **self.headers(key)}
        self._url = endpoint.url_of(self.ROUTE)
        self._idle: list[httpx.AsyncClient] = []
        try:
            # Loading certificates is slow, and plain HTTP has no use for them.
            self._verify = parts.scheme == "https" and httpx.create_ssl_context()
            self._idle.append(self._connection())
        except (ImportError, ValueError, OSError, httpx.InvalidURL) as error:
            raise UserError(
                "The proxy or certificate settings in the environment cannot be used.", type(error).__name__
            ) from None

    def headers(self, key: str | None) -> dict[str, str]:
        name = self.endpoint.key_header or self.KEY_HEADER
        return {name: f"Bearer {key}" if name.lower() == "authorization" else key} if key else {}

    @abstractmethod
    def request(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> JsonObject: ...

    def _connection(self) -> httpx.AsyncClient:
        # One for each request in flight: a shared pool's bookkeeping grows with the square of its size.
        timeout = httpx.Timeout(None, connect=_CONNECT_SECONDS)
        return httpx.AsyncClient(verify=self._verify, trust_env=not self.endpoint.is_local, timeout=timeout)

    async def close(self) -> None:
        for connection in self._idle:
            await connection.aclose()

    def conversation(self, repo: Repo | None) -> AbstractAsyncContextManager[SendRequest]:
        return nullcontext(self.ask)

    async def ask(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        endpoint, content = self.endpoint, to_json(self.request(messages, tools, settings)).encode()
        connection = self._idle.pop() if self._idle else self._connection()
        started = time.perf_counter()
        try:
            async with (
                asyncio.timeout(endpoint.timeout),
                connection.stream("POST", self._url, content=content, headers=self._headers) as response,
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
        reply.latency_ms = reply.latency_ms or ms_since(started)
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
        stream, first_token_ms = self.new_stream(), None
        unread = 0

        async def counted() -> AsyncIterator[bytes]:
            """Caps the bytes that bring no text, since the parser holds an event that may never end."""
            nonlocal unread
            async for chunk in response.aiter_bytes():
                if (unread := unread + len(chunk)) > MAX_ANSWER_BYTES:
                    raise RequestError(_TOO_LARGE)
                yield chunk

        kind = {"content-type": response.headers["content-type"]}
        events = EventSource(httpx.Response(200, headers=kind, content=counted())).aiter_sse()
        async for event in events:
            size = stream.size
            if event.data.strip() == "[DONE]":
                stream.done = True
            elif event.data.strip():
                try:
                    stream.add(_parsed(event.data))
                except RequestError as error:
                    error.status = 0 if stream.size else error.status  # Some of the reply has been made.
                    raise
            # An event is many times the size of its text, so one that brought text resets the count.
            unread = 0 if stream.size > size else unread
            if stream.size > MAX_ANSWER_BYTES:
                raise RequestError(_TOO_LARGE)
            if first_token_ms is None and stream.size:
                first_token_ms = ms_since(started)
            if stream.done:
                break
        latency_ms = ms_since(started)
        # Only a reply that is read to its end leaves its connection open for the next.
        with suppress(OSError, httpx.HTTPError, RequestError):
            async with asyncio.timeout(0.2):
                async for _ in events:
                    pass
        if (body := stream.body()) is None:
            raise RetryError("The stream ended before the answer did")
        reply = self._reply_in(body)
        reply.latency_ms, reply.first_token_ms = latency_ms, first_token_ms
        return reply

    def _reply_in(self, body: Any) -> Reply:
        """The reply in a whole body, with keys taken out: chunks and JSON's escapes could hide one."""
        secrets = [json.dumps(secret)[1:-1] for secret in self.secrets if len(secret) >= SHORTEST_KEY]
        return self.read(_parsed(blanked(json.dumps(body), secrets)) if secrets else body)


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise RetryError(f"The reply is not JSON: {text[:MAX_ERROR].strip() or 'it is empty'}") from None


def _cause(error: BaseException) -> str:
    """An error's message, or its type, since many of httpx's have none."""
    return str(error) or type(error).__name__
