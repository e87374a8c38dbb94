"""People's verdicts as training data: preference pairs, and conversations that passed."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from reviewtui.evidence import Evidence
from reviewtui.exporters.trainers import fitted
from reviewtui.records import Answer, Confabulation, Message, Ref
from reviewtui.scoring.outcomes import has_unseen_suspect, outcome_of
from reviewtui.settings.thresholds import Thresholds
from reviewtui.text import JsonObject
from reviewtui.transcript.messages import content_text, portable_message


def _conversation(evidence: Evidence, answer: Answer) -> tuple[list[Message], list[Message]]:
    """What was asked, and everything from the first reply on."""
    case, messages = evidence.case, list(map(portable_message, answer.messages))
    first = next((at for at, message in enumerate(messages) if message["role"] == "assistant"), len(messages))
    system = [{"role": "system", "content": case.system}] if case.system else []
    opening = messages[:first] or [*system, {"role": "user", "content": case.prompt}]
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
    """Whether this text, under any repeat or model, is marked as an invention."""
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


def _pairs(evidence: Evidence) -> Iterator[JsonObject]:
    for chosen, rejected in _preferred(evidence):
        (prompt, better), (other, worse) = _conversation(evidence, chosen), _conversation(evidence, rejected)
        # A simulated user opens each conversation in other words.
        if content_text(prompt[-1]["content"]).split() != content_text(other[-1]["content"]).split():
            continue
        about = {"case": evidence.case.id, "category": evidence.case.category}
        models = {"chosen_model": chosen.ref.model, "rejected_model": rejected.ref.model}
        yield {"prompt": prompt, "chosen": better, "rejected": worse, **_tools(evidence), **about, **models}


def _chats(
    evidence: Evidence, thresholds: Callable[[str], Thresholds], left_out: Counter[str]
) -> Iterator[JsonObject]:
    pass_at, seen = thresholds(evidence.case.category).pass_at, set()
    answers = [answer for _, answer in sorted(evidence.answers.items())]
    for answer in filter(None, (evidence.composed, *answers)):
        # A composed path is where its case's expected value came from.
        is_good = answer is evidence.composed or outcome_of(evidence, answer, pass_at).passed
        is_good = is_good and not answer.truncated and not _is_fatal(evidence, answer)
        if is_good and _usable(evidence, answer) and answer.ref.hash not in seen:
            seen.add(answer.ref.hash)
            if has_unseen_suspect(evidence, answer.ref):
                left_out["a suspect that nobody has looked at"] += 1
                continue
            opening, replies = _conversation(evidence, answer)
            yield {"messages": opening + replies, **_tools(evidence)}


def preference_rows(
    evidence: Iterable[Evidence], trainer: str | None, left_out: Counter[str]
) -> list[JsonObject]:
    rows = list(fitted((row for each in evidence for row in _pairs(each)), trainer, left_out))
    # Trainers take text or lists of messages, but a file cannot mix the two.
    columns = ("prompt", "chosen", "rejected")
    if not trainer and all(_is_plain(row[name]) for row in rows for name in columns):
        return [row | {name: row[name][0]["content"] for name in columns} for row in rows]
    return rows


def chat_rows(
    evidence: Iterable[Evidence],
    thresholds: Callable[[str], Thresholds],
    trainer: str | None,
    left_out: Counter[str],
) -> Iterator[JsonObject]:
    return fitted((row for each in evidence for row in _chats(each, thresholds, left_out)), trainer, left_out)
