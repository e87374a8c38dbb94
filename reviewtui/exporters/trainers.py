"""Fits rows of training data to one trainer's format."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from reviewtui.records import Message
from reviewtui.text import JsonObject, to_json
from reviewtui.transcript.messages import content_text

_CONVERSATIONS = ("messages", "prompt", "chosen", "rejected")


class _UnfitError(Exception):
    """The trainer's format cannot hold the row. The message says what the row has."""


def _as_text(message: Message) -> Message:
    content = message["content"]
    if isinstance(content, list) and any("image" in part["type"] for part in content):
        raise _UnfitError("an image")
    return {**message, "content": content_text(content)}


def _with_arguments_read(call: JsonObject) -> JsonObject:
    try:
        arguments = json.loads(call["function"]["arguments"].strip() or "{}")
        json.dumps(arguments, allow_nan=False)
    except (ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise _UnfitError("a tool call whose arguments are not a JSON object")
    return {**call, "function": {**call["function"], "arguments": arguments}}


def _trl_messages(messages: list[Message]) -> Iterator[Message]:
    names: dict[str, str] = {}
    for message in map(_as_text, messages):
        if calls := message.get("tool_calls"):
            message["tool_calls"] = list(map(_with_arguments_read, calls))
            names |= {call["id"]: call["function"]["name"] for call in calls}
        elif message.get("tool_call_id") and message["tool_call_id"] in names:
            message["name"] = names[message["tool_call_id"]]
        yield message


def _for_trl(row: JsonObject) -> JsonObject:
    made = row | {name: list(_trl_messages(row[name])) for name in _CONVERSATIONS if name in row}
    # TRL reads this column as text too, and a dataset's loader then cannot merge the tools' schemas.
    return made | ({"tools": to_json(row["tools"])} if "tools" in row else {})


def _for_openai(row: JsonObject) -> JsonObject:
    messages = [message for name in _CONVERSATIONS for message in row.get(name, ())]
    if not all(call["id"] for message in messages for call in message.get("tool_calls", ())):
        raise _UnfitError("a tool call without an id")
    if "messages" in row:
        return row
    prompt, chosen, rejected = (list(map(_as_text, row[name])) for name in ("prompt", "chosen", "rejected"))
    if chosen[:-1] != rejected[:-1]:
        raise _UnfitError("conversations that differ before their last reply")
    return {
        "input": {"messages": prompt + chosen[:-1], **({"tools": row["tools"]} if "tools" in row else {})},
        "preferred_output": chosen[-1:],
        "non_preferred_output": rejected[-1:],
    }


TRAINERS: dict[str, Callable[[JsonObject], JsonObject]] = {"trl": _for_trl, "openai": _for_openai}


def fitted(rows: Iterable[JsonObject], trainer: str | None, left_out: Counter[str]) -> Iterator[JsonObject]:
    """The rows that the trainer can take whole. The others are counted in `left_out`, by what they have."""
    for row in rows:
        try:
            yield TRAINERS[trainer](row) if trainer else row
        except _UnfitError as error:
            left_out[str(error)] += 1
