"""The columns to offer as the prompt and the answer. A guess goes into a message, and is never acted on."""

import re

from reviewtui.errors import InputError
from reviewtui.importers.tables.cells import are_options, messages_in
from reviewtui.importers.tables.clues import (
    candidates,
    hinted,
    holds_addresses,
    holds_prose,
    holds_questions,
    holds_replies,
    is_called,
    is_constant,
    is_other_json,
    is_remark,
    is_text,
    length,
    variety,
    words,
)
from reviewtui.importers.tables.columns import Reading, Sample, folded, named, value_at
from reviewtui.importers.tables.questions import column_question

_ASKS = re.compile(
    "prompts?|questions?|instructions?|query|stimulus|user|human|q|pregunta|pergunta|frage|domanda|вопрос|запрос"
    "|.*(问题|提问|質問|질문).*"
)
_MAY_ASK = re.compile("inputs?|task|problem|request|message|source|src|scenario|utterance|article|document")
_REPLIES = re.compile(
    "assistant|bot|ai|llm|a|respuesta|resposta|réponse|antwort|risposta|ответ|.*(回答|回复|答案|답변).*"
)
_MAY_REPLY = re.compile("results?|solution|summary|translation|hypothesis|hyp|mt|text|content|code|value")
# Forms of one answer, from the model's own words to what a program made of them.
_STAGES = ("raw", "full", "original", "final", "clean", "cleaned", "processed", "parsed", "extracted")
_CLEAR = 2  # A lead in points that makes the runner-up not worth offering.


def longest_first(sample: Sample, paths: list[str]) -> list[str]:
    return sorted((path for path in paths if is_text(sample, path)), key=lambda path: -length(sample, path))


def _leaders(points: dict[str, float]) -> list[str]:
    """The best, and the next if it is close."""
    ranked = sorted(points, key=lambda path: -points[path])
    return [path for path in ranked[:2] if points[ranked[0]] - points[path] < _CLEAR]


def _place(sample: Sample, path: str) -> int:
    name = path if path in sample.header else path.partition(".")[0]
    return sample.header.index(name) if name in sample.header else 0


def prompts_among(sample: Sample, paths: list[str], answers: list[str]) -> list[str]:
    """The likeliest prompt and a close second, or nothing if no column looks like one."""
    points: dict[str, float] = {}
    for path in paths:
        if not is_text(sample, path) or holds_addresses(sample, path):
            continue
        is_prose, asks = holds_prose(sample, path), holds_questions(sample, path)
        is_first = all(_place(sample, path) <= _place(sample, each) for each in answers)
        by_name = (
            5 * bool(named("prompt", [path.rpartition(".")[2]]))
            or 4 * is_called(path, _ASKS)
            or 3 * (is_called(path, _MAY_ASK) and is_prose)
        )
        is_reply = hinted(sample, [path]) or is_called(path, _REPLIES) or named("reference", [path])
        if not by_name and (is_remark(path) or is_reply or not (asks or (is_prose and is_first))):
            continue
        if is_constant(sample, path) and not asks and by_name < 5:
            continue
        # A prompt comes again for each model or trial, where the replies differ.
        repeats = any(1 < variety(sample, path) < variety(sample, each) for each in answers)
        points[path] = by_name + 2 * asks + is_prose + is_first + repeats / 2 - 3 * is_constant(sample, path)
        points[path] -= 2 * bool({"rendered", "formatted"}.intersection(words(path)))
    return _leaders(points)


def answers_among(sample: Sample, paths: list[str], *, has_prompt: bool) -> list[str]:
    """The likeliest answer and a close second, among columns whose names do not suggest one."""
    # A log may end with the user's turn, and still be all that the model said.
    for path in paths:
        if any(
            turn["role"] == "assistant" for cell in sample.filled(path)[:20] for turn in messages_in(cell)
        ):
            return [path]
    if len(sample.header) == 1 and not any(holds_prose(sample, path) for path in paths):
        return []
    prompt = [] if has_prompt or len(paths) < 2 else _prompt_of(sample, paths)
    longest = max((length(sample, path) for path in paths), default=0) or 1
    points = {
        path: 4 * is_called(path, _REPLIES)
        + 3 * is_called(path, _MAY_REPLY)
        + 2 * holds_prose(sample, path)
        + length(sample, path) / longest
        + any(_place(sample, path) > _place(sample, each) for each in prompt)
        - 2 * is_remark(path)
        - 4 * (is_constant(sample, path) or is_called(path, _ASKS))
        for path in paths
        if path not in prompt and not holds_addresses(sample, path)
    }
    return _leaders(points)


def side_by_side(sample: Sample, best: list[str], paths: list[str]) -> list[str]:
    """Columns so like the best that each is probably a model's: the same key under other names, or a twin."""
    if not best or named("model", sample.header):
        return []
    _, dot, key = best[0].rpartition(".")
    siblings = [path for path in paths if dot and path.endswith(f".{key}")]
    alike = [
        path
        for path in (siblings if siblings[1:] else best)
        if holds_prose(sample, path) and not is_remark(path)
        if 0.5 < length(sample, path) / length(sample, best[0]) < 2
    ]
    return alike if alike[1:] else []


def _prompt_of(sample: Sample, paths: list[str]) -> list[str]:
    unnamed = [path for path in paths if not is_called(path, _MAY_REPLY)]
    # With no name to go by, the question comes before the answer.
    return prompts_among(sample, unnamed, paths[-1:])[:1]


def with_other_models(sample: Sample, best: list[str], paths: list[str]) -> list[str]:
    """The longest of the best, with the columns that look like other models' beside it."""
    if not (first := (longest_first(sample, best) or best)[:1]):
        return []
    alike = [
        path
        for path in hinted(sample, paths)
        if not candidates(sample, [path]) and 20 * length(sample, path) > length(sample, first[0])
    ]
    if first[0] not in alike:
        return first
    forms: dict[tuple[str, ...], list[str]] = {}
    for path in alike:
        forms.setdefault(tuple(word for word in words(path) if word not in _STAGES), []).append(path)
    rawest = {min(same, key=_stage): same for same in forms.values()}
    is_long_form = bool(named("model", sample.header))
    return [path for path, same in rawest.items() if first[0] in same or not is_long_form]


def _stage(path: str) -> float:
    return next((_STAGES.index(word) for word in words(path) if word in _STAGES), 2.5)


# Which column holds the prompt, where no usual name says so.

# These name a case only where no prompt does.
_LAST_IDS = re.compile("(instance|custom|doc|problem|example|item|query)id|idx|index|key")

_ASKING = re.compile("prompt|question|instruction|query|input|task|problem|request|user|source|^q$")
_UNNAMED = "no column is named as the prompt. Name it with --column prompt=NAME."


def find_prompt(where: str, sample: Sample, reading: Reading, free: list[str], *, may_take_id: bool) -> None:
    fields, remedy = reading.fields, "Name it with --column prompt=NAME."
    if (prompt := fields.get("prompt")) and is_other_json(sample, prompt):
        paths = sample.leaves([prompt])
        message = f"'{prompt}' holds JSON, in which the prompt could be one of these. {remedy}"
        best = prompts_among(sample, paths, []) or longest_first(sample, paths)
        raise column_question(where, message, "prompt", sample, best[:1], [*paths, prompt])
    if prompt:
        return
    paths = [path for path in sample.leaves(sample.header) if path not in reading.paths]
    chats = [
        path
        for path in [*paths, *reading.answers]
        if any(each["role"] == "user" for cell in sample.filled(path)[:20] for each in messages_in(cell))
    ]
    own = [path for path in chats if path in reading.answers and holds_replies(sample, path)]
    if own or len(chats) == 1:
        fields["prompt"] = (own or chats)[0]
        return
    inner = [path for path in paths if folded(path.rpartition(".")[2]) in ("prompt", "question")]
    if len(inner) == 1 and "id" not in fields and "*" not in inner[0]:
        fields["prompt"] = inner[0]
        return
    ids = [name for name in free if _LAST_IDS.fullmatch(folded(name))]
    asking = [
        path for path in paths if _ASKING.search(path.lower()) and is_text(sample, path) and path not in ids
    ]
    if may_take_id and "id" not in fields and ids and not asking:
        fields["id"] = ids[0]
    if "id" in fields:
        return
    if question := prompt_question(where, sample, reading):
        raise question
    if any(is_text(sample, path) for path in paths):
        message = f"{_UNNAMED} None looks like one, and --column prompt= says that there is none."
        raise column_question(where, message, "prompt", sample, [""], paths)


def beside_prompt(sample: Sample, reading: Reading) -> dict[str, str]:
    """The options and the gold in the object that holds the prompt, which is a data set's own row."""
    prompt = reading.fields.get("prompt", "")
    parent = "" if prompt in sample.header else prompt.rpartition(".")[0]
    first = next(iter(sample.filled(parent)), None) if parent else None
    names = (
        [name for name in first if f"{parent}.{name}" not in reading.paths] if isinstance(first, dict) else []
    )
    found = {
        "options": [name for name in named("options", names) if are_options(value_at(first, name))],
        "reference": named("reference", names) or [name for name in names if folded(name) == "answer"],
    }
    return {ours: f"{parent}.{each[0]}" for ours, each in found.items() if each}


def prompt_question(where: str, sample: Sample, reading: Reading) -> InputError | None:
    """Asks for the prompt, if an unread column looks like one."""
    paths = [path for path in sample.leaves(sample.header) if path not in reading.paths]
    best = prompts_among(sample, paths, reading.answers)
    return column_question(where, _UNNAMED, "prompt", sample, best[:1], paths, best[1:]) if best else None


def context_column(sample: Sample, reading: Reading, free: list[str]) -> str | None:
    """The column with the text that the question is about, if the question is surely not whole without it.

    A 'context' may also be what a retriever found, or what a grader saw.
    """
    found, prompt = named("context", free), reading.fields.get("prompt")
    if not found or not prompt or not holds_prose(sample, found[0]):
        return None
    seen: dict[tuple[str, ...], str] = {}
    is_needed = folded(found[0]) == "passage"
    asked = [prompt, *(reading.fields[ours] for ours in ("id", "model") if ours in reading.fields)]
    for context, *key in sample.every([found[0], *asked]):
        if context and context in key[0]:
            return None
        is_needed |= seen.setdefault(tuple(key), context) != context
    # One model, asked the same about two texts. A prompt's own name says that it is all that was sent.
    return found[0] if is_needed and folded(prompt) != "prompt" else None
