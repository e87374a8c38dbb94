"""OpenAI's chat completions: the request, and the reply from a whole body or from a stream's chunks."""

from collections.abc import Sequence
from typing import Any

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.answers.turns import content_text, reasoning_text
from reviewtui.cases.setups import CAPS
from reviewtui.models.http import HttpModel, Stream
from reviewtui.models.model import BadCallError, Reply, RetryError, fault_of, object_in
from reviewtui.records import BAD_CALL, Message
from reviewtui.text import JsonObject, amount, as_object, objects, whole_amount

# Reasoning keeps the name that it came under: endpoints refuse each other's.
_TEXTS = ("content", "refusal", "reasoning_content", "reasoning")
_ABOUT = ("model", "usage", "system_fingerprint")


def joined_chunks(pieces: list[str]) -> str:
    """One text from a stream's pieces. A pair of surrogates can be split between two of them."""
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")


class _Stream(Stream):
    def __init__(self) -> None:
        self._body: JsonObject = {}
        self._finish_reason = None
        self._texts: dict[str, list[str]] = {"content": []}
        self._thinking: list[str] = []  # Mistral's, which is a part of the content.
        self._details: list[JsonObject] = []
        self._calls: list[JsonObject] = []
        self._open: dict[str, JsonObject] = {}  # Each call by its index and id, and the last by its index.

    def add(self, chunk: Any) -> None:
        choice = _first_choice(chunk)
        # Groq has a place of its own for the usage.
        for holder in (as_object(as_object(chunk).get("x_groq")), as_object(chunk)):
            self._body |= {name: holder[name] for name in _ABOUT if holder.get(name)}
        if self._finish_reason != BAD_CALL:
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        delta = as_object(choice.get("delta"))
        texts = {name: delta.get(name) for name in _TEXTS}
        texts["content"] = content_text(texts["content"])
        if texts["reasoning"] and not isinstance(texts["reasoning"], str):
            texts["reasoning"] = reasoning_text({"reasoning": texts["reasoning"]})
        for name, text in texts.items():
            if isinstance(text, str):
                self._texts.setdefault(name, []).append(text)
                self.size += len(text)
        if isinstance(delta.get("content"), list):
            self._thinking.append(reasoning_text({"content": delta["content"]}))
            self.size += len(self._thinking[-1])
        for detail in objects(delta.get("reasoning_details")):
            self._add_detail(detail)
        for part in objects(delta.get("tool_calls")):
            self._add_call(part)

    def _add_detail(self, part: JsonObject) -> None:
        """A block of text comes in pieces, and its signature last. An encrypted block comes whole."""
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(part.get("type")))
        last = self._details[-1] if self._details else {}
        self.size += len(str(part.get(name or "data") or ""))
        is_same = all(last.get(key) == part.get(key) for key in ("type", "index"))
        if name and is_same and not last.get("signature"):
            text = content_text(last.get(name)) + content_text(part.get(name))
            last |= {key: value for key, value in part.items() if value} | {name: text}
        else:
            self._details.append(dict(part))

    def _add_call(self, part: JsonObject) -> None:
        function = as_object(part.get("function"))
        name, arguments = function.get("name"), content_text(function.get("arguments"))
        place, call_id = str(part.get("index")), part.get("id")
        call = self._open.get(f"{place} {call_id}") or self._open.get(place)
        if call and name and call["function"]["name"]:
            # Gemini gives every call the index 0, and at times no id.
            has_new_id = call_id and call.get("id") not in (None, call_id)
            so_far = call["function"]["arguments"] if arguments.startswith("{") else ""
            if has_new_id or (so_far.rstrip().endswith("}") and object_in(so_far) is not None):
                call = None
        if call is None:
            call = {"type": "function", "function": {"name": "", "arguments": ""}}
            self._calls.append(call)
        self._open |= {place: call} | ({f"{place} {call_id}": call} if call_id else {})
        call |= {key: value for key, value in part.items() if value and key not in ("index", "function")}
        call["function"]["name"] = name or call["function"]["name"]
        call["function"]["arguments"] += arguments
        self.size += len(arguments) + 1

    def body(self) -> JsonObject | None:
        if not (self.done or self._finish_reason):
            return None
        texts = {name: joined_chunks(pieces) for name, pieces in self._texts.items()}
        message: Message = {"role": "assistant", **texts}
        if thinking := joined_chunks(self._thinking):
            thought = {"type": "thinking", "thinking": [{"type": "text", "text": thinking}]}
            said = [{"type": "text", "text": texts["content"]}] if texts["content"] else []
            message["content"] = [thought, *said]
        lists = {"reasoning_details": self._details, "tool_calls": self._calls}
        message |= {name: value for name, value in lists.items() if value}
        return {**self._body, "choices": [{"message": message, "finish_reason": self._finish_reason}]}


def _first_choice(body: Any) -> JsonObject:
    """The body's first choice. Raises the error that a body with status 200 may carry."""
    choices = as_object(body).get("choices")
    choice = as_object(choices[0]) if isinstance(choices, list) and choices else {}
    if "MALFORMED_FUNCTION_CALL" in f"{choice.get('finish_reason')} {choice.get('native_finish_reason')}":
        return {**choice, "message": as_object(choice.get("message")), "finish_reason": BAD_CALL}
    for holder in (as_object(body), choice):
        if holder.get("error") or holder.get("finish_reason") == "error":
            fault = fault_of(200, {"error": holder.get("error") or {}}, {})
            if not isinstance(fault, BadCallError):
                raise fault
            said = {"content": fault.written}
            return {"message": said, "delta": said, "finish_reason": BAD_CALL}
    return choice


def read_reply(body: Any) -> Reply:
    choice = _first_choice(body)
    if not isinstance(message := choice.get("message"), dict):
        raise RetryError("The reply holds no message")
    said = content_text(message.get("content")) or content_text(message.get("refusal"))
    text, inline = split_reasoning(said)
    finish_reason = str(choice["finish_reason"]) if choice.get("finish_reason") else None
    if finish_reason == BAD_CALL:
        message = {name: value for name, value in message.items() if name != "tool_calls"}
    reasoning = reasoning_text(message).strip() or inline
    if not (text or reasoning or finish_reason or message.get("tool_calls")):
        raise RetryError("The reply holds no message")
    usage = as_object(body.get("usage"))
    details = as_object(usage.get("prompt_tokens_details"))
    cached = details.get("cached_tokens", usage.get("prompt_cache_hit_tokens"))
    return Reply(
        message=message,
        text=text,
        reasoning=reasoning,
        finish_reason=finish_reason,
        served_by=str(body["model"]) if body.get("model") else None,
        input_tokens=whole_amount(usage.get("prompt_tokens")),
        output_tokens=_output_tokens(usage),
        cost=_cost(usage),
        cached_tokens=whole_amount(usage.get("cached_tokens") if cached is None else cached),
        cache_writes=whole_amount(details.get("cache_write_tokens")),
        fingerprint=str(body.get("system_fingerprint") or ""),
    )


def _output_tokens(usage: JsonObject) -> int | None:
    """With the thinking, which Gemini counts only in the total."""
    read, written, total = (
        whole_amount(usage.get(f"{name}_tokens")) for name in ("prompt", "completion", "total")
    )
    return max(written or 0, total - read) if read and total else written


def _cost(usage: JsonObject) -> float | None:
    """With the user's own key, OpenRouter's `cost` is only its fee. Without one it is the whole."""
    cost = amount(usage.get("cost"))
    upstream = amount(as_object(usage.get("cost_details")).get("upstream_inference_cost"))
    if upstream and usage.get("is_byok", (cost or 0) < upstream):
        return (cost or 0) + upstream
    return cost


class ChatCompletions(HttpModel):
    ROUTE = "/chat/completions"
    new_stream = _Stream
    read = staticmethod(read_reply)

    def request(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> JsonObject:
        body: JsonObject = {"model": self.endpoint.model, "messages": messages}
        body |= {"tools": tools} if tools else {}
        if self.endpoint.streams:
            body |= {"stream": True, "stream_options": {"include_usage": True}}
        # This route would pass over the other one's name for the cap, and so have none.
        named = {name.replace("max_output_tokens", "max_tokens"): value for name, value in settings.items()}
        return body | named


# What the protocols that are translated to and from chat completions share.

# The key of a message that holds the protocol's own blocks. They may be signed, so they go back unchanged.
AS_IT_CAME = "as_it_came"


def capped(settings: JsonObject, cap: str) -> JsonObject:
    """The settings, with the cap on a reply under this protocol's name for it."""
    return {cap if name in CAPS else name: value for name, value in settings.items()}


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
