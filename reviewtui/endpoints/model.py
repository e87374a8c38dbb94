"""What every model is to the rest of the program: messages and tools in, a reply out."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from reviewtui.records import Message
from reviewtui.text import JsonObject

BAD_CALL = "malformed_call"  # The finish reason of a tool call that the endpoint could not read.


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
    fingerprint: str = ""  # Names the server's software.
    last_error: str = ""  # Of a command that ran out of time with no answer.


class Model(Protocol):
    """Makes one attempt at a time. Retries and cost are the `Client`'s."""

    secrets: list[str]  # What must never be shown, should an error repeat it.

    async def ask(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        """The reply, or a `RequestError`. Messages and tools are in OpenAI's chat form."""

    async def close(self) -> None: ...
