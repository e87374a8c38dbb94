"""Reads messages in OpenAI's chat form as turns: replies, the user's words, and an agent's steps."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Protocol

from reviewtui.records import Answer, Message
from reviewtui.text import JsonObject, to_json

_IMAGE = "[image]"
# Each type of a message's parts, with the key that holds its text.
_PARTS = {
    **dict.fromkeys(("text", "input_text", "output_text"), "text"),
    **dict.fromkeys(("image", "image_url", "input_image", "reasoning", "thinking", "redacted_thinking"), ""),
    "refusal": "refusal",
}


def content_text(content: Any) -> str:
    """A message's content as text, whether it is a string, a list of parts or other JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    if isinstance(content, list) and all(map(_is_part, content)):
        return "\n".join(filter(None, map(_part_text, content)))
    return to_json(content, indent=2)


def call_parts(call: dict[str, Any]) -> tuple[str, str]:
    """A tool call's name, and its arguments as text, which need not be valid JSON."""
    function = call.get("function")
    function = function if isinstance(function, dict) else {**call, "name": function or call.get("name")}
    arguments = function.get("arguments", "")
    return str(function.get("name") or ""), arguments if isinstance(arguments, str) else to_json(arguments)


def portable_message(message: dict[str, Any]) -> dict[str, Any]:
    """The message with only what every trainer reads: no reasoning, and tool results as text."""
    content = message.get("content")
    keeps_parts = message["role"] == "user" and isinstance(content, list) and all(map(_is_part, content))
    made = {"role": message["role"], "content": content if keeps_parts else content_text(content)}
    if calls := message.get("tool_calls"):
        made["tool_calls"] = [tool_call(call.get("id"), *call_parts(call)) for call in calls]
    return made | ({"tool_call_id": message["tool_call_id"]} if "tool_call_id" in message else {})


def reasoning_text(message: dict[str, Any]) -> str:
    """A message's reasoning, from the first place that holds it, since some endpoints fill several."""
    places = [message.get(name) for name in ("reasoning_content", "reasoning", "reasoning_details")]
    content = message.get("content")
    parts = content if isinstance(content, list) else []
    places.append([part for part in parts if _is_part(part) and part["type"] in ("thinking", "reasoning")])
    return next(filter(None, map(_thoughts, places)), "")


def _thoughts(value: Any) -> str:
    if isinstance(value, list):
        return "".join(map(_thoughts, value))
    if isinstance(value, dict) and not value.get("redacted"):
        found = (_thoughts(value.get(name)) for name in ("text", "thinking", "reasoning", "summary"))
        return next(filter(None, found), "")
    return value if isinstance(value, str) else ""


def _is_part(part: Any) -> bool:
    kind = part.get("type") if isinstance(part, dict) else None
    # A tool's own data may have a "type" too.
    return isinstance(kind, str) and kind in _PARTS and (not _PARTS[kind] or _PARTS[kind] in part)


def _part_text(part: dict[str, Any]) -> str:
    return _IMAGE if "image" in part["type"] else str(part.get(_PARTS[part["type"]]) or "")


# An agent's path: its tool calls, each with its result.

_ERROR_TEXT = re.compile(
    r"\s*\[?(error\b(?! (rate|bar|margin))|traceback \(|exception\b|[a-z]+error:"
    r"|错误|(工具)?(执行|调用)(失败|出错))",
    re.IGNORECASE,
)
_INLINE_IMAGE = re.compile(
    r"data:image/[\w.+-]+;base64,[A-Za-z0-9+/=]+|(?:iVBORw0KGgo|/9j/)[A-Za-z0-9+/=]{200,}"
)
_ONE_LINE_JSON = 160


class Step(NamedTuple):
    number: int
    called_in: int  # The indexes of the call's message and of the result's.
    answered_in: int | None
    name: str
    arguments: str
    result: Any
    failed: bool
    repeats: int | None  # The earlier step with the very same call.
    is_brief: bool = False  # Its arguments are a few words, and its result is not shown.


def _as_data(value: Any) -> Any:
    """Text that holds JSON, as that JSON."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            data = json.loads(value)
            # Fails on what is too deep to be written again.
            json.dumps(data, indent=0 if value.count("[") + value.count("{") > 200 else None)
            return data
        except (ValueError, RecursionError):
            return value
    return value


def shown_value(value: object) -> tuple[str, str]:
    """A value as text, with its language. A long object has a line for each of its entries."""
    data = _as_data(value)
    text = content_text(data)
    if not isinstance(data, dict | list) or text != to_json(data, indent=2):
        return _INLINE_IMAGE.sub(_IMAGE, text).rstrip(), ""
    text = to_json(data)
    if len(text) > _ONE_LINE_JSON:
        entries = data.items() if isinstance(data, dict) else ()
        named = [f"{to_json(name)}: {to_json(each)}" for name, each in entries]
        text = "\n".join(named or map(to_json, data))
    return _INLINE_IMAGE.sub(_IMAGE, text), "json"


def is_error(result: Message) -> bool:
    """Whether a tool's result is an error, by how tools usually say so: the chat form has no flag."""
    data = _as_data(result.get("content"))
    if isinstance(data, dict):
        said = data.get("error") or data.get("is_error") or data.get("isError")
        # A number under "error" is a measurement.
        is_said = bool(said) and not isinstance(said, float)
        return is_said or data.get("status") in ("error", "failed") or data.get("success") is False
    return bool(result.get("is_error")) or bool(_ERROR_TEXT.match(content_text(data)))


def steps_of(messages: Sequence[Message]) -> list[Step]:
    steps: list[Step] = []
    earliest: dict[tuple[str, str], int] = {}
    waiting: list[tuple[object, int]] = []
    for place, message in enumerate(messages):
        if message.get("role") == "assistant":
            waiting = []
            for call in message.get("tool_calls") or ():
                name, arguments = call_parts(call)
                number = len(steps) + 1
                first = earliest.setdefault((name, json.dumps(_as_data(arguments), sort_keys=True)), number)
                waiting.append((call.get("id"), len(steps)))
                repeats = None if first == number else first
                steps.append(Step(number, place, None, name, arguments, None, False, repeats))
        elif message.get("role") == "tool" and waiting:
            # Some sources reuse ids or leave them out; then results come in the calls' order.
            found = next((each for each in waiting if each[0] == message.get("tool_call_id")), waiting[0])
            waiting.remove(found)
            steps[found[1]] = steps[found[1]]._replace(
                answered_in=place, result=message.get("content"), failed=is_error(message)
            )
    return steps


def _in_brief(subject: str) -> str:
    # Harbor's tasks are in /app, which only some agents spell out.
    return " ".join(re.sub("^/app(/|$)", "", word) or "." for word in subject.split())[:_ONE_LINE_JSON]


def path_of(answer: Answer) -> list[Step]:
    """The answer's steps. Those of a coding agent are put in plain words."""
    return _plain_path(_Known(answer)) if answer.agent else steps_of(answer.messages)


class _Known:
    """An answer as a key. Its hash will not do, since a masked copy keeps that."""

    def __init__(self, answer: Answer) -> None:
        self.answer = answer

    def __hash__(self) -> int:
        return id(self.answer.messages)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Known) and other.answer.messages is self.answer.messages


@lru_cache(maxsize=16)
def _plain_path(known: _Known) -> list[Step]:
    from reviewtui.answers.actions import REFUSED, action_of, output_of, tests_passed  # Not at every start.

    steps, plain = steps_of(known.answer.messages), list[Step]()
    for step in steps:
        kind, subject = action_of(step.name, _as_data(step.arguments))
        output, failed = None, step.failed and kind == "edit"
        if kind == "run":
            # Only what it printed counts, since not every agent tells an exit code.
            output = output_of(content_text(step.result), _as_data(step.result))
            failed = tests_passed(output) is False or output == REFUSED or bool(_ERROR_TEXT.match(output))
        # To run the tests again after an edit is no loop.
        is_again = plain and steps[step.number - 2][3:6] == step[3:6]
        subject = subject if kind == "run" else _in_brief(subject)
        repeats = (plain[-1].repeats or plain[-1].number) if is_again else None
        plain.append(Step(*step[:3], kind, subject, output, failed, repeats, kind != "run"))
    # Tools that come with a task are the same for every agent.
    is_coder = re.match("claude|codex|gemini|opencode", known.answer.agent or "")
    return plain if is_coder or any(each.name in ("run", "look", "edit") for each in plain) else steps


# A whole answer, turn by turn.


class Prompted(Protocol):
    """What a model was asked, as a case has it."""

    @property
    def prompt(self) -> str: ...
    @property
    def all_prompts(self) -> str: ...


class Turn(NamedTuple):
    kind: Literal["reply", "final", "user", "step"]
    title: str
    text: str  # For a step, the thought that came with its call.
    step: Step | None = None


def turns_of(answer: Answer, prompt: str) -> Iterator[Turn]:
    """The answer's turns, without the prompt, which is shown apart."""
    messages, steps = answer.messages, defaultdict(list)
    for step in path_of(answer):
        steps[step.called_in].append(step)
    results = {step.answered_in for called in steps.values() for step in called}
    texts = [content_text(each.get("content")) for each in messages]
    replies = [place for place, each in enumerate(messages) if each.get("role") == "assistant"]
    first, last = (replies[0], replies[-1]) if replies else (len(messages), None)
    has_text = last is not None and (texts[last].strip() == answer.text.strip() or last == len(messages) - 1)
    number, total = 0, len(replies) - len(steps) + (not has_text)

    def final() -> Turn:
        return Turn(
            "final", "final answer" if steps else f"reply {total} of {total}" if number else "", answer.text
        )

    for place, (message, text) in enumerate(zip(messages, texts, strict=True)):
        role = str(message.get("role"))
        if place < first:
            if role == "user" and (added := text.replace(prompt.strip(), "").strip()) and added not in prompt:
                yield Turn("user", role, added)
        elif place in steps:
            for step in steps[place]:
                yield Turn("step", f"step {step.number}", text if step is steps[place][0] else "", step)
        elif place == last and has_text:
            yield final()
        elif role == "assistant":
            number += 1
            yield Turn("reply", f"reply {number} of {total}", text)
        elif place not in results:
            yield Turn("user", role, text)
    if not has_text:
        yield final()
    elif last in steps:
        yield Turn(
            "final", "no final answer", "" if texts[last or 0].strip() == answer.text.strip() else answer.text
        )


def replies_of(answer: Answer) -> list[str]:
    """All that the model said, turn by turn."""
    if not answer.messages:
        return [answer.text]
    return [turn.text for turn in turns_of(answer, "") if turn.kind != "user" and turn.text]


def lines_of(answer: Answer) -> list[str]:
    """The lines that a suspect can be on: those of the replies, then those of an agent's calls."""
    calls = (step.arguments for step in path_of(answer)) if answer.agent else ()
    return "\n".join([*replies_of(answer), *calls]).split("\n")


def transcript(answer: Answer, case: Prompted) -> str:
    """The whole answer as plain text."""
    if not answer.messages:
        return answer.text
    parts = []
    for turn in turns_of(answer, case.prompt):
        parts.append(f"[{turn.title or 'reply'}]\n{turn.text}".rstrip())
        if step := turn.step:
            result = shown_value(step.result)[0] if step.answered_in else "(none)"
            call = f"Call: {step.name}\n{shown_value(step.arguments)[0]}"
            parts.append(call.rstrip() if step.is_brief else f"{call}\nResult:\n{result}")
    return "\n\n".join(parts) + "\n"


def tool_call(call_id: object, name: object, arguments: object) -> JsonObject:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}
