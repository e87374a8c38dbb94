"""OpenAI's responses: the request from a chat, and the reply as a chat completion."""

from collections.abc import Sequence
from typing import Any

from reviewtui.answers.turns import content_text, tool_call
from reviewtui.models.chat import AS_IT_CAME, capped, chat_reply
from reviewtui.models.http import HttpModel, Stream
from reviewtui.models.model import Reply, RequestError, RetryError, fault_of
from reviewtui.records import Message, why_failed
from reviewtui.text import JsonObject, as_object, objects, whole_amount

_CAP = "max_output_tokens"
_ENCRYPTED = "reasoning.encrypted_content"
_LASTING_FAULTS = ("invalid", "context_length", "image_", "unsupported", "data_residency")


def _part(part: JsonObject) -> JsonObject:
    if part["type"] == "image_url":
        return {"type": "input_image", "image_url": part["image_url"]["url"], "detail": "auto"}
    return {"type": "input_text", "text": part["text"]}


def _items(message: Message) -> list[JsonObject]:
    content = message["content"]
    if AS_IT_CAME in message:
        return list(message[AS_IT_CAME])
    if message["role"] == "tool":
        return [{"type": "function_call_output", "call_id": message["tool_call_id"], "output": content}]
    parts = list(map(_part, content)) if isinstance(content, list) else content
    return [{"type": "message", "role": message["role"], "content": parts}]


def _fault(error: Any) -> RequestError:
    """An error that came after the status 200."""
    code = str(as_object(error).get("code") or as_object(error).get("type"))
    return fault_of(400 if code.startswith(_LASTING_FAULTS) else 200, {"error": error}, {})


def _texts(parts: Any) -> list[str]:
    return [content_text(part.get("text") or part.get("refusal")) for part in objects(parts)]


def _ending(body: JsonObject, has_calls: bool) -> str | None:
    if body.get("status") == "incomplete":
        reason = str(as_object(body.get("incomplete_details")).get("reason"))
        return reason if why_failed(reason) else "length"
    if body.get("status") in ("failed", "cancelled", "queued", "in_progress"):
        raise RetryError(f"The reply's status is '{body['status']}'")
    return "tool_calls" if has_calls else "stop" if body.get("status") else None


def _read_reply(body: Any) -> Reply:
    body = as_object(body)
    if body.get("error"):
        raise _fault(body["error"])
    if not isinstance(body.get("output"), list):
        raise RetryError("The reply holds no message")
    items, usage = objects(body["output"]), as_object(body.get("usage"))
    has_final = any(item.get("phase") == "final_answer" for item in items)
    texts, thoughts, calls = [], [], []
    for item in items:
        if item.get("type") == "function_call":
            calls.append(tool_call(item.get("call_id"), item.get("name"), item.get("arguments", "")))
        elif item.get("type") == "reasoning" or (has_final and item.get("phase") == "commentary"):
            thoughts += _texts(item.get("content") or item.get("summary"))
        elif item.get("type") == "message":
            texts.append("".join(_texts(item.get("content"))))
    return chat_reply(
        body,
        items,
        text="\n\n".join(filter(None, texts)),
        thoughts=thoughts,
        calls=calls,
        ending=_ending(body, bool(calls)),
        input_tokens=usage.get("input_tokens"),
        cached_tokens=as_object(usage.get("input_tokens_details")).get("cached_tokens"),
        cache_writes=as_object(usage.get("input_tokens_details")).get("cache_write_tokens"),
    )


class _Stream(Stream):
    def __init__(self) -> None:
        self._body: JsonObject = {}
        self._items: list[Any] = []

    def add(self, chunk: Any) -> None:
        event = as_object(chunk)
        kind = event.get("type")
        if kind == "error" or event.get("error"):
            raise _fault(event.get("error") or event)
        if kind == "response.output_item.done":
            self._items.append(event.get("item"))
        elif kind in ("response.completed", "response.incomplete", "response.failed"):
            self._body = {"status": kind.removeprefix("response."), **as_object(event.get("response"))}
            self.done = True
        self.size += len(content_text(event.get("delta")))

    def body(self) -> JsonObject | None:
        if not self._body:
            return None
        # The last event may leave the items out, and an item that was cut off may have no event of its own.
        return {**self._body, "output": max(self._items, objects(self._body.get("output")), key=len)}


class Responses(HttpModel):
    ROUTE = "/responses"
    new_stream = _Stream
    read = staticmethod(_read_reply)
    _encrypts = True

    def request(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> JsonObject:
        system = [message["content"] for message in messages if message["role"] == "system"]
        own = {
            "model": self.endpoint.model,
            "instructions": "\n\n".join(system),
            "input": [item for each in messages if each["role"] != "system" for item in _items(each)],
            # Unlike chat completions, this route would make a schema strict, and so every argument required.
            "tools": [{"type": "function", **tool["function"], "strict": False} for tool in tools],
            "stream": self.endpoint.streams,
        }
        # Nothing is stored, so reasoning can go back only with its content.
        included = settings.get("include", [])
        if tools and self._encrypts and isinstance(included, list) and _ENCRYPTED not in included:
            own["include"] = [*included, _ENCRYPTED]
        sent = {name: value for name, value in own.items() if value}
        return capped(settings, _CAP) | sent | {"store": False}

    async def ask(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> Reply:
        asked_to_encrypt = tools and self._encrypts
        try:
            reply = await super().ask(messages, tools, settings)
        except RequestError as error:
            if not (asked_to_encrypt and "encrypted content is not supported" in str(error).lower()):
                raise
            self._encrypts = False  # The model has no reasoning to encrypt.
            reply = await super().ask(messages, tools, settings)
        # llama.cpp calls a reply completed even when the cap ended it.
        cap = whole_amount(capped(settings, _CAP).get(_CAP))
        if reply.finish_reason == "stop" and cap and (reply.output_tokens or 0) >= cap:
            reply.finish_reason = "length"
        return reply
