"""OpenAI's chat completions: the request, and the reply from a whole body or from a stream's chunks."""

from collections.abc import Sequence
from typing import Any

from reviewtui.endings import BAD_CALL
from reviewtui.endpoints.chat_stream import Deltas
from reviewtui.endpoints.faults import BadCallError, RetryError, fault_of
from reviewtui.endpoints.http import HttpModel
from reviewtui.endpoints.model import Reply
from reviewtui.records import Message
from reviewtui.text import JsonObject, amount, as_object, whole_amount
from reviewtui.transcript.messages import content_text, reasoning_text
from reviewtui.transcript.reasoning import split_reasoning

_ABOUT = ("model", "usage", "system_fingerprint")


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
    text, inline = split_reasoning(
        content_text(message.get("content")) or content_text(message.get("refusal"))
    )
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


class Stream:
    def __init__(self) -> None:
        self.done = False
        self.size = 0
        self._body: JsonObject = {}
        self._finish_reason = None
        self._deltas = Deltas()

    def add(self, chunk: Any) -> None:
        choice = _first_choice(chunk)
        # Groq has a place of its own for the usage.
        for holder in (as_object(as_object(chunk).get("x_groq")), as_object(chunk)):
            self._body |= {name: holder[name] for name in _ABOUT if holder.get(name)}
        if self._finish_reason != BAD_CALL:
            self._finish_reason = choice.get("finish_reason") or self._finish_reason
        self._deltas.add(as_object(choice.get("delta")))
        self.size = self._deltas.size

    def body(self) -> JsonObject:
        """The reply as it would be without streaming."""
        if not self.done and not self._finish_reason:
            raise RetryError("The stream ended before the answer did")
        choice = {"message": self._deltas.message(), "finish_reason": self._finish_reason}
        return {**self._body, "choices": [choice]}


class ChatCompletions(HttpModel):
    ROUTE = "/chat/completions"
    new_stream = Stream
    read = staticmethod(read_reply)

    def request(
        self, messages: Sequence[Message], tools: Sequence[JsonObject], settings: JsonObject
    ) -> JsonObject:
        body = {"model": self.endpoint.model, "messages": messages, **({"tools": tools} if tools else {})}
        streamed = (
            {"stream": True, "stream_options": {"include_usage": True}} if self.endpoint.streams else {}
        )
        # This route would pass over the other one's name for the cap, and so have none.
        named = {name.replace("max_output_tokens", "max_tokens"): value for name, value in settings.items()}
        return body | streamed | named
