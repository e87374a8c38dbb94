"""What a cell holds besides plain text: messages, an API's reply, several replies, options."""

import ast
import json
import re
import warnings
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

from reviewtui.answers.turns import call_parts, content_text, tool_call
from reviewtui.errors import InputError
from reviewtui.files.json_rows import loads
from reviewtui.importers.chats import ROLES
from reviewtui.records import Message
from reviewtui.text import as_object, objects, to_json

_ROLE_NAMES = {
    **{role: role for role in ROLES},
    **dict.fromkeys(("human", "prompter"), "user"),
    **dict.fromkeys(("gpt", "chatgpt", "model", "bot", "ai", "function_call"), "assistant"),
    "observation": "tool",
}
# Logs that have no 'role' often name the speakers like this.
_SPEAKERS = {
    **_ROLE_NAMES,
    **dict.fromkeys(("student", "customer", "client", "patient"), "user"),
    **dict.fromkeys(("teacher", "tutor", "agent", "chatbot", "llm", "doctor", "therapist"), "assistant"),
}
_WHO = ("speaker", "sender", "author", "from")
_WHAT = ("content", "text", "message", "utterance", "value")
_MAX_LITERAL = 1_000_000
_NOT_SPELLED = (InputError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def decoded(cell: Any) -> Any:
    """The list or object that a text spells, as JSON or as pandas writes it; else the cell itself."""
    is_spelled = isinstance(cell, str) and cell[:9].lstrip()[:1] + cell[-9:].rstrip()[-1:] in ("[]", "{}")
    return _parsed(cell) if is_spelled and len(cell) <= _MAX_LITERAL else cell


@lru_cache(2048)
def _parsed(cell: str) -> Any:
    for as_json in (str, lambda text: json.dumps(ast.literal_eval(text.strip()))):
        with suppress(*_NOT_SPELLED), warnings.catch_warnings(action="ignore"):
            return loads(as_json(cell), "")
    return cell


def has_several_words(text: str) -> bool:
    """Whether a text has several words, in a script with spaces or without."""
    return len(text.split(maxsplit=3)) > 2 or bool(
        re.search(r"\w[?？]|[\u0e00-\u0e7f\u3040-\u9fff]{6}", text)
    )


def _spoken(turn: dict[str, Any]) -> Message | None:
    who = next((str(turn[key]).lower() for key in _WHO if key in turn), "")
    what = next((turn[key] for key in _WHAT if key in turn), None)
    return {"role": _SPEAKERS[who], "content": what} if who in _SPEAKERS and isinstance(what, str) else None


def messages_in(cell: Any) -> list[Message]:
    """A cell's conversation, from OpenAI's form, ShareGPT's or a log's. Empty if it holds none."""
    turns = decoded(cell) if isinstance(cell, str) else cell
    if not isinstance(turns, list) or not all(isinstance(each, dict) for each in turns):
        return []
    # A log's form counts only as real JSON. As text, it is more likely a dialogue that a model wrote.
    if turns is cell and not any(map(_has_role, turns)):
        spoken = list(takewhile(bool, map(_spoken, turns)))
        return list(filter(None, spoken)) if len(spoken) == len(turns) else []
    if not all(map(_has_role, turns)):
        return []
    messages = [_message(each) for each in turns]
    # A model's own JSON may have a 'role' too.
    has_spoken = any(
        each["role"] in ROLES and (each["content"] is not None or "tool_calls" in each) for each in messages
    )
    return messages if has_spoken else []


def _has_role(turn: dict[str, Any]) -> bool:
    return "role" in turn or {"from", "value"} <= turn.keys()


def _message(turn: dict[str, Any]) -> Message:
    if "role" not in turn:
        turn = {"role": turn["from"], "content": turn["value"]}
    role = _ROLE_NAMES.get(str(turn["role"]).lower(), turn["role"])
    content = next((turn[key] for key in ("content", "text", "prompt", "message") if key in turn), None)
    # Arena-Hard keeps a reply apart from the thoughts that led to it.
    if isinstance(content, dict) and "answer" in content and content.keys() <= {"answer", "thought"}:
        return {"role": role, "content": content["answer"], "reasoning": content.get("thought")}
    return turn | {"role": role, "content": content}


def with_plain_calls(turn: dict[str, Any]) -> Message:
    """A message whose tool calls are in OpenAI's form, without its logger's other fields."""
    made: Message = {"role": turn.get("role"), "content": turn.get("content")}
    if calls := objects(turn.get("tool_calls")):
        made["tool_calls"] = [tool_call(call.get("id"), *call_parts(call)) for call in calls]
    return made | ({"tool_call_id": turn.get("id")} if made["role"] == "tool" else {})


def replies_in(cell: Any) -> list[Any] | None:
    """Each reply in a cell: a text, a conversation, or None for a failure. None if it is other JSON."""
    if isinstance(cell, str) and (messages := messages_in(cell)):
        return [messages if any(each["role"] == "assistant" for each in messages) else cell]
    if not isinstance(cell, dict | list):
        return [cell]
    if isinstance(cell, dict):
        if message := messages_in([cell]):
            return [message]
        if isinstance(cell.get("message"), dict):
            return replies_in(cell["message"])
        if isinstance(cell.get("text"), str) and "finish_reason" in cell:
            return [cell["text"]]
        choices = cell.get("choices")
        is_completion = isinstance(choices, list) and all(isinstance(each, dict) for each in choices)
        return replies_in(choices) if is_completion else None
    if not cell:
        return [None]
    if messages := messages_in(cell):
        return [messages]
    if isinstance(cell[0], dict) and (text := content_text(cell)) != to_json(cell, indent=2):
        return [text]
    inner = [None if isinstance(each, int | float) else replies_in(each) for each in cell]
    return None if None in inner else [reply for each in inner for reply in each or ()]


def is_api_reply(cell: Any) -> bool:
    """Whether a text spells a chat API's reply, as opposed to JSON that a model wrote."""
    body = as_object(decoded(cell))
    is_turn = "assistant" in (body.get("role"), as_object(body.get("message")).get("role"))
    return (is_turn or "choices" in body) and all(replies_in(body) or [None])


def cell_text(cell: Any) -> str:
    """A cell as a person would read it: of a conversation, the last message."""
    first = messages_in(cell) or next(iter(replies_in(cell) or [cell]))
    return content_text(first[-1].get("content") if isinstance(first, list) and messages_in(first) else first)


def options_in(cell: Any) -> dict[str, str]:
    """A question's options by their labels, from a list or an object."""
    cell = decoded(cell)
    if isinstance(cell, dict) and isinstance(cell.get("text"), list) and isinstance(cell.get("label"), list):
        cell = dict(zip(map(str, cell["label"]), cell["text"], strict=False))
    if isinstance(cell, list) and all(isinstance(each, dict) and "text" in each for each in cell):
        cell = {str(each.get("label", at)): each["text"] for at, each in enumerate(cell, 1)}
    if isinstance(cell, list):
        labels = ascii_uppercase if len(cell) <= len(ascii_uppercase) else map(str, range(1, len(cell) + 1))
        cell = dict(zip(labels, cell, strict=False))
    given = cell if isinstance(cell, dict) else {"": cell}
    return {label: text for label, each in given.items() if (text := content_text(each).strip())}


def are_options(cell: Any) -> bool:
    """Whether a cell is a question's options, and not a request's settings or an API's choices."""
    cell = decoded(cell)
    if isinstance(cell, dict):
        return {"text", "label"} <= cell.keys() or all(len(label) <= 2 for label in cell)
    if isinstance(cell, list):
        return all(not isinstance(each, dict) or {"text", "label"} <= each.keys() for each in cell)
    return isinstance(cell, str) and len(cell.split()) > 1


def with_options(prompt: str, options: dict[str, str]) -> str:
    """The prompt with its options below it, unless it lists them already."""
    below = prompt.strip().partition("\n")[2]
    if all(
        text in below or f"{label}) {text}" in prompt or f"{label}. {text}" in prompt
        for label, text in options.items()
    ):
        return prompt
    lines = [prompt.rstrip(), ""]
    for label, text in options.items():
        has_label = text.startswith((f"{label}. ", f"{label})", f"({label})", f"{label}: "))
        lines.append(text if has_label or not label else f"{label}. {text}")
    return "\n".join(lines)
