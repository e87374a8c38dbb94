"""Anthropic's messages: the request from a chat, and the reply as a chat completion."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from reviewtui.answers.turns import content_text, tool_call
from reviewtui.models.chat import AS_IT_CAME, capped, chat_reply, joined_chunks
from reviewtui.models.http import HttpModel, Stream
from reviewtui.models.model import CACHE, Reply, RetryError, fault_of, object_in
from reviewtui.records import Message
from reviewtui.text import JsonObject, as_object, objects, to_json, whole_amount

_ENDINGS = {
    **dict.fromkeys(("end_turn", "stop_sequence"), "stop"),
    "max_tokens": "length",
    "model_context_window_exceeded": "model_length",
    "tool_use": "tool_calls",
    "refusal": "content_filter",  # A classifier's doing. A model that declines ends its turn as usual.
}
# An error in a stream comes after the status 200. Any other kind is worth another attempt.
_STATUSES = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}


def _block(part: JsonObject) -> JsonObject:
    if part["type"] != "image_url":
        return part
    header, _, data = part["image_url"]["url"].partition(";base64,")
    source = {"type": "base64", "media_type": header.removeprefix("data:"), "data": data}
    return {"type": "image", "source": source}


def _blocks(message: Message) -> list[JsonObject]:
    content = message["content"]
    if AS_IT_CAME in message:
        blocks = message[AS_IT_CAME]
    elif message["role"] == "tool":
        blocks = [{"type": "tool_result", "tool_use_id": message["tool_call_id"], "content": content}]
    else:
        blocks = map(_block, content) if isinstance(content, list) else [{"type": "text", "text": content}]
    # The endpoint refuses a blank text, even one that it wrote.
    return [each for each in blocks if each.get("type") != "text" or content_text(each.get("text")).strip()]


def _turns(messages: Sequence[Message]) -> Iterator[Message]:
    """The two sides in turn, so the results of parallel calls share one user message."""
    said = [(each["role"] == "assistant", block) for each in messages for block in _blocks(each)]
    for is_reply, turn in groupby(said, lambda each: each[0]):
        yield {"role": "assistant" if is_reply else "user", "content": [block for _, block in turn]}


def _checked(body: Any) -> JsonObject:
    if error := as_object(body).get("error"):
        raise fault_of(_STATUSES.get(str(as_object(error).get("type")), 200), {"error": error}, {})
    return as_object(body)


def _read_reply(body: Any) -> Reply:
    body = _checked(body)
    if not isinstance(body.get("content"), list):
        raise RetryError("The reply holds no message")
    blocks, usage, ending = objects(body["content"]), as_object(body.get("usage")), body.get("stop_reason")
    calls = []
    for call in (block for block in blocks if block.get("type") == "tool_use"):
        arguments = call.pop("partial_json", None) or to_json(call.get("input", {}))
        calls.append(tool_call(call.get("id"), call.get("name"), arguments))
    fresh, cached, written = (
        whole_amount(usage.get(f"{kind}input_tokens")) for kind in ("", "cache_read_", "cache_creation_")
    )
    return chat_reply(
        body,
        blocks,
        text="".join(content_text(block.get("text")) for block in blocks if block.get("type") == "text"),
        thoughts=[content_text(block.get("thinking")) for block in blocks],
        calls=calls,
        ending=_ENDINGS.get(str(ending), ending),
        input_tokens=None if fresh is None else fresh + (cached or 0) + (written or 0),
        cached_tokens=cached,
        cache_writes=written,
    )


class _Stream(Stream):
    def __init__(self) -> None:
        self._body: JsonObject = {}
        self._usage: JsonObject = {}
        self._blocks: defaultdict[str, JsonObject] = defaultdict(dict)
        self._pieces: defaultdict[tuple[str, str], list[str]] = defaultdict(list)

    def add(self, chunk: Any) -> None:
        event = _checked(chunk)
        kind, index, delta = event.get("type"), str(event.get("index")), as_object(event.get("delta"))
        if kind in ("message_start", "message_delta"):
            self._body |= as_object(event.get("message")) | delta
            # Counts are running totals, and one that is null has not changed.
            usage = as_object(event.get("usage") or as_object(event.get("message")).get("usage"))
            self._usage |= {name: count for name, count in usage.items() if count is not None}
        elif kind == "content_block_start":
            self._blocks[index] = as_object(event.get("content_block"))
        elif kind == "content_block_delta":
            for name in ("text", "thinking", "signature", "partial_json"):
                if piece := content_text(delta.get(name)):
                    self._pieces[index, name].append(piece)
                    self.size += len(piece)
        elif kind == "message_stop":
            self.done = True

    def body(self) -> JsonObject | None:
        if not self._body.get("stop_reason"):
            return None
        for (index, name), pieces in self._pieces.items():
            block = self._blocks[index]
            if "type" not in block:
                raise RetryError("The stream left out the start of a block")
            block[name] = joined_chunks([content_text(block.get(name)), *pieces])
            if name == "partial_json":
                block.setdefault("input", {})
                # Arguments that are no JSON object stay as text: they are a mistake, or were cut off.
                if (given := object_in(block[name])) is not None:
                    block["input"] = given
                    del block[name]
        return {**self._body, "content": list(self._blocks.values()), "usage": self._usage}


class Messages(HttpModel):
    ROUTE = "/messages"
    KEY_HEADER = "x-api-key"
    new_stream = _Stream
    read = staticmethod(_read_reply)

    def headers(self, key: str | None) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **super().headers(key)}

    def request(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> JsonObject:
        system = [message["content"] for message in messages if message["role"] == "system"]
        turns = list(_turns([message for message in messages if message["role"] != "system"]))
        if CACHE in settings and turns:
            # On a block, gateways know it too. All up to that block is cached.
            turns[-1]["content"][-1] = {**turns[-1]["content"][-1], CACHE: settings[CACHE]}
        settings = {name: value for name, value in settings.items() if name != CACHE}
        own = {
            "model": self.endpoint.model,
            "system": "\n\n".join(system),
            "messages": turns,
            "tools": [
                {"name": each["name"], "description": each["description"], "input_schema": each["parameters"]}
                for each in (tool["function"] for tool in tools)
            ],
            "stream": self.endpoint.streams,
        }
        return capped(settings, "max_tokens") | {name: value for name, value in own.items() if value}
