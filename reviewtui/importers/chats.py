"""What importers share: conversations as cases and answers, with their notes, tools and settings."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.answers.turns import content_text, reasoning_text
from reviewtui.cases.model import Case, Check, Criterion, Tool
from reviewtui.errors import InputError
from reviewtui.importers.batch import make_answer
from reviewtui.records import Answer, Message
from reviewtui.text import as_object, digest, objects

# Only these are kept of a tool's configuration, which may also hold keys.
_SETTINGS = ("temperature", "top_p", "max_tokens", "max_completion_tokens", "seed", "reasoning_effort")
_SYSTEM_ROLES = ("system", "developer")
ROLES = (*_SYSTEM_ROLES, "user", "assistant", "tool", "function")


def checked_messages(where: str, messages: Sequence[Message]) -> tuple[Message, ...]:
    for number, message in enumerate(messages, 1):
        calls = message.get("tool_calls") or []
        if message.get("role") not in ROLES:
            raise InputError(where, f"the 'role' of message {number} must be one of {', '.join(ROLES)}.")
        if not isinstance(calls, list) or not all(isinstance(call, dict) for call in calls):
            raise InputError(where, f"'tool_calls' in message {number} must be a list of objects.")
    return tuple(messages)


def is_chat(value: Any) -> bool:
    turns = value if isinstance(value, list) else []
    return bool(turns) and all(isinstance(each, dict) and "role" in each for each in turns)


def _is_image(part: Any) -> bool:
    return isinstance(part, dict) and "image" in str(part.get("type"))


def _holds_image(content: Any) -> bool:
    return isinstance(content, list) and any(map(_is_image, content))


def _prompt_text(content: Any) -> str:
    """A prompt's text, with a fingerprint for each image so that other images make another case."""
    if _holds_image(content):
        content = [
            {"type": "text", "text": f"[image {digest(part)[:8]}]"} if _is_image(part) else part
            for part in content
        ]
    return content_text(content)


def asked_in(opening: Sequence[Message]) -> Case:
    """A case, still without id or category, from the messages that came before the first reply."""
    said = [(message.get("role"), _prompt_text(message.get("content"))) for message in opening]
    system = "\n\n".join(text for role, text in said if role in _SYSTEM_ROLES)
    turns = [(role, text) for role, text in said if role not in _SYSTEM_ROLES]
    if not turns:
        return Case("", "", system)
    # Example replies were given, not asked for, so they are part of the prompt.
    prompt = turns[0][1] if len(turns) == 1 else "\n\n".join(f"{role}: {text}" for role, text in turns)
    return Case("", "", prompt, system=system or None)


def conversation_answer(
    where: str,
    model: str,
    repeat: int,
    messages: Sequence[Message],
    submitted: str = "",
    *,
    keeps_messages: bool = False,
    **facts: Any,
) -> Answer:
    """An answer whose text is the last reply, or else `submitted`.

    It keeps the messages if it has several replies, tool calls or images, and always with `keeps_messages`.
    """
    kept, thoughts, replies = [], [], []
    for message in checked_messages(where, messages):
        if message["role"] == "assistant":
            text, inline = split_reasoning(content_text(message.get("content")))
            thoughts.append(reasoning_text(message).strip() or inline)
            replies.append(text)
            message = {**message, "content": text} if inline else message
        kept.append(message)
    keeps_messages |= len(replies) > 1 or any(
        each.get("tool_calls") or _holds_image(each.get("content")) for each in kept
    )
    return make_answer(
        where,
        model,
        repeat,
        (replies[-1] if replies else "") or submitted,
        reasoning="\n\n".join(filter(None, thoughts)) or None,
        messages=tuple(kept) if keeps_messages else (),
        is_split=True,
        **facts,
    )


def texts_in(value: Any) -> list[str]:
    """The texts and numbers in a value or a list, stripped, without the empty ones."""
    found = value if isinstance(value, list) else [value]
    return [text for each in found if isinstance(each, str | int | float) and (text := str(each).strip())]


def annotated(
    case: Case, notes: Mapping[str, Any], criteria: Iterable[str] = (), commands: Iterable[str] = ()
) -> Case:
    """The case with the criteria, commands and level that its metadata gives."""
    own = (text for name in ("by_eye", "criteria", "rubric") for text in texts_in(notes.get(name)))
    return replace(
        case,
        by_eye=tuple(map(Criterion, dict.fromkeys([*own, *criteria]))),
        checks=tuple(
            Check("run", each) for each in dict.fromkeys([*texts_in(notes.get("mechanical")), *commands])
        ),
        level=next(iter(texts_in(notes.get("level"))), None),
    )


def tools_in(definitions: Any) -> tuple[Tool, ...]:
    """Tools as they were offered to the model. They have no command, so they cannot be run."""
    found = (each.get("function", each) for each in objects(definitions))
    tools = {
        each["name"]: Tool(each["name"], str(each.get("description") or ""), each.get("parameters") or {})
        for each in found
        if isinstance(each, dict) and isinstance(each.get("name"), str)
    }
    return tuple(tools.values())


def settings_in(configuration: Any) -> dict[str, Any] | None:
    given = as_object(configuration)
    return {name: given[name] for name in _SETTINGS if given.get(name) is not None} or None
