"""What the protocols that are translated to and from chat completions share."""

from typing import Any

from reviewtui.endpoints.chat import read_reply
from reviewtui.endpoints.model import Reply
from reviewtui.setups import CAPS
from reviewtui.text import JsonObject, as_object

# The key of a message that holds the protocol's own blocks. They may be signed, so they go back unchanged.
AS_IT_CAME = "as_it_came"


def capped(settings: JsonObject, cap: str) -> JsonObject:
    """The settings, with the cap on a reply under this protocol's name for it."""
    return {cap if name in CAPS else name: value for name, value in settings.items()}


def tool_call(call_id: Any, name: Any, arguments: Any) -> JsonObject:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def chat_reply(
    body: JsonObject,
    blocks: list[JsonObject],
    *,
    text: str,
    thoughts: list[str],
    calls: list[JsonObject],
    ending: Any,
    input_tokens: Any,
    cached_tokens: Any,
    cache_writes: Any,
) -> Reply:
    """Reads the parts as a chat completion, so that an empty or filtered reply means the same everywhere."""
    message = {
        "role": "assistant",
        "content": text,
        "reasoning": "\n\n".join(filter(None, thoughts)),
        "tool_calls": calls,
        AS_IT_CAME: blocks,
    }
    usage = as_object(body.get("usage"))
    counts = {
        "prompt_tokens": input_tokens,
        "completion_tokens": usage.get("output_tokens"),
        "prompt_tokens_details": {"cached_tokens": cached_tokens, "cache_write_tokens": cache_writes},
    }
    choice = {"message": message, "finish_reason": ending}
    return read_reply({"model": body.get("model"), "choices": [choice], "usage": usage | counts})
