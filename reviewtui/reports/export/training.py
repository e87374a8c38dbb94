"""People's verdicts as training data: preference pairs, and conversations that passed."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from reviewtui.answers.turns import content_text, portable_message
from reviewtui.cases.settings import Thresholds
from reviewtui.errors import UserError
from reviewtui.models.briefing import first_message
from reviewtui.records import Answer, Confabulation, Message, Ref
from reviewtui.reports.export.records import why_confabulated
from reviewtui.scoring.outcomes import has_unseen_suspect, outcome_of
from reviewtui.store.evidence import Evidence
from reviewtui.text import JsonObject, to_json

# Fits rows of training data to one trainer's format.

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


def _for_trainer(
    by_case: Iterable[Iterator[JsonObject]], trainer: str | None, left_out: Counter[str]
) -> Iterator[JsonObject]:
    """The rows that the trainer can take whole. The others are counted in `left_out`, by what they have."""
    for rows in by_case:
        try:
            for row in rows:
                try:
                    yield TRAINERS[trainer](row) if trainer else row
                except _UnfitError as error:
                    left_out[str(error)] += 1
        except UserError:
            left_out["files under 'show' that cannot be read here, and any others of those cases"] += 1


# Chooses the answers that make rows.


def _conversation(root: Path, evidence: Evidence, answer: Answer) -> tuple[list[Message], list[Message]]:
    """What was asked, and everything from the first reply on."""
    case, messages = evidence.case, list(map(portable_message, answer.messages))
    first = next((at for at, message in enumerate(messages) if message["role"] == "assistant"), len(messages))
    system = [{"role": "system", "content": case.system}] if case.system else []
    opening = messages[:first] or [*system, {"role": "user", "content": case.prompt}]
    if opening[-1] == {"role": "user", "content": case.prompt} and not answer.explored:
        opening[-1] = {"role": "user", "content": first_message(root, case)}
    replies = messages[first:] or [{"role": "assistant", "content": answer.text}]
    # Training needs the model to have the last word.
    while replies[-1]["role"] != "assistant":
        replies.pop()
    return opening, replies


def _tools(evidence: Evidence) -> JsonObject:
    return {"tools": [tool.definition for tool in evidence.case.tools]} if evidence.case.tools else {}


def _usable(evidence: Evidence, answer: Answer) -> bool:
    """Whether it is known what this answer was an answer to, and a row can hold all of that."""
    case = evidence.case
    has_every_turn = bool(answer.messages or not case.follow_ups)
    return bool(case.prompt_hash) and not evidence.is_reworded(answer) and has_every_turn and not case.images


def _is_fatal(evidence: Evidence, answer: Answer) -> bool:
    """Whether this text, under any repeat or model, is marked as confabulated."""
    return any(mark.ref.hash == answer.ref.hash for mark in evidence.labels(Confabulation))


def _preferred(evidence: Evidence) -> Iterator[tuple[Answer, Answer]]:
    leans: dict[tuple[Ref, Ref], int] = defaultdict(int)
    for preference in evidence.preferences():
        a, b = sorted((preference.ref, preference.second))
        leans[a, b] += preference.lean(a.model)
    seen = set()
    for refs, lean in sorted(leans.items()):
        chosen, rejected = (evidence.history[ref] for ref in (refs if lean > 0 else refs[::-1]))
        texts = (chosen.ref.hash, rejected.ref.hash)
        usable = _usable(evidence, chosen) and _usable(evidence, rejected) and not _is_fatal(evidence, chosen)
        if lean and usable and texts[0] != texts[1] and texts not in seen:
            seen.add(texts)
            yield chosen, rejected


def _is_plain(messages: list[Message]) -> bool:
    return len(messages) == 1 and isinstance(messages[0]["content"], str) and "tool_calls" not in messages[0]


def _pairs(root: Path, evidence: Evidence) -> Iterator[JsonObject]:
    for chosen, rejected in _preferred(evidence):
        prompt, better = _conversation(root, evidence, chosen)
        other, worse = _conversation(root, evidence, rejected)
        # A simulated user may have opened the two conversations differently, and a row has one prompt.
        if content_text(prompt[-1]["content"]).split() != content_text(other[-1]["content"]).split():
            continue
        about = {"case": evidence.case.id, "category": evidence.case.category}
        models = {"chosen_model": chosen.ref.model, "rejected_model": rejected.ref.model}
        # Text in every row, since a dataset's loader takes a column's type from the first rows.
        why = {"rejected_confabulations": why_confabulated(evidence.same_text(Confabulation, rejected.ref))}
        texts = {"prompt": prompt, "chosen": better, "rejected": worse}
        yield texts | _tools(evidence) | about | models | why


def _chats(
    root: Path, evidence: Evidence, thresholds: Callable[[str], Thresholds], left_out: Counter[str]
) -> Iterator[JsonObject]:
    pass_at, seen = thresholds(evidence.case.category).pass_at, set()
    answers = [answer for _, answer in sorted(evidence.answers.items())]
    for answer in filter(None, (evidence.composed, *answers)):
        # A composed answer always passes: its case's expected value was taken from it.
        is_good = answer is evidence.composed or outcome_of(evidence, answer, pass_at).passed
        is_good = is_good and not answer.truncated and not _is_fatal(evidence, answer)
        if is_good and _usable(evidence, answer) and answer.ref.hash not in seen:
            seen.add(answer.ref.hash)
            if has_unseen_suspect(evidence, answer.ref):
                left_out["a suspect that nobody has looked at"] += 1
                continue
            opening, replies = _conversation(root, evidence, answer)
            yield {"messages": opening + replies, **_tools(evidence)}


def preference_rows(
    evidence: Iterable[Evidence], root: Path, trainer: str | None, left_out: Counter[str]
) -> list[JsonObject]:
    rows = list(_for_trainer((_pairs(root, each) for each in evidence), trainer, left_out))
    # Trainers take text or lists of messages, but a file cannot mix the two.
    columns = ("prompt", "chosen", "rejected")
    if not trainer and all(_is_plain(row[name]) for row in rows for name in columns):
        return [row | {name: row[name][0]["content"] for name in columns} for row in rows]
    return rows


def chat_rows(
    evidence: Iterable[Evidence],
    thresholds: Callable[[str], Thresholds],
    root: Path,
    trainer: str | None,
    left_out: Counter[str],
) -> Iterator[JsonObject]:
    return _for_trainer((_chats(root, each, thresholds, left_out) for each in evidence), trainer, left_out)
