"""What every model is to the rest of the program: messages and tools in, a reply out."""

import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import Any, Protocol

from reviewtui.cases.model import Repo
from reviewtui.records import Message
from reviewtui.text import JsonObject

CACHE = "cache_control"  # The setting without which Anthropic caches nothing.


@dataclass
class Reply:
    message: Message  # As it came, which is how a tool loop sends it back.
    text: str
    reasoning: str | None
    finish_reason: str | None
    served_by: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    latency_ms: float = 0
    first_token_ms: float | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    cached_tokens: int | None = None  # The part of input_tokens that was read from a cache.
    cache_writes: int | None = None  # The part that was written to one.
    fingerprint: str = ""  # Names the server's software.
    has_blanks: bool = False  # A secret was taken out of what a command printed.
    last_error: str = ""  # Of a command that ran out of time with no answer.

    @property
    def is_self_hosted(self) -> bool:
        """Whether it came from Ollama or llama.cpp, where no provider's price holds."""
        return bool(re.fullmatch(r"fp_ollama|b\d+-\w+", self.fingerprint))


# One attempt: messages and tools in OpenAI's chat form, and settings. It raises `RequestError`.
Ask = Callable[[Sequence[Message], Sequence[JsonObject], JsonObject], Awaitable[Reply]]


class Model(Protocol):
    """Retries and cost are the `Client`'s."""

    secrets: list[str]  # What must never be shown, should an error repeat it.

    def conversation(self, repo: Repo | None) -> AbstractAsyncContextManager[Ask]: ...

    async def close(self) -> None: ...
