"""The columns to offer as the prompt and the answer. A guess goes into a message, and is never acted on."""

import re

from reviewtui.importers.tables.cells import messages_in
from reviewtui.importers.tables.clues import (
    answer_candidates,
    hinted_answers,
    holds_addresses,
    holds_prose,
    holds_questions,
    is_called,
    is_constant,
    is_metadata,
    is_text,
    mean_length,
    variety,
    words,
)
from reviewtui.importers.tables.columns import Sample, named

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
    return sorted(
        (path for path in paths if is_text(sample, path)), key=lambda path: -mean_length(sample, path)
    )


def _leaders(points: dict[str, float]) -> list[str]:
    """The column with the most points, and the next if it is close."""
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
        is_reply = hinted_answers(sample, [path]) or is_called(path, _REPLIES) or named("reference", [path])
        if not by_name and (is_metadata(path) or is_reply or not (asks or (is_prose and is_first))):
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
    longest = max((mean_length(sample, path) for path in paths), default=0) or 1
    points = {
        path: 4 * is_called(path, _REPLIES)
        + 3 * is_called(path, _MAY_REPLY)
        + 2 * holds_prose(sample, path)
        + mean_length(sample, path) / longest
        + any(_place(sample, path) > _place(sample, each) for each in prompt)
        - 2 * is_metadata(path)
        - 4 * (is_constant(sample, path) or is_called(path, _ASKS))
        for path in paths
        if path not in prompt and not holds_addresses(sample, path)
    }
    return _leaders(points)


def side_by_side(sample: Sample, best: list[str], paths: list[str]) -> list[str]:
    """Columns so like the best that each is probably another model's answer, as a.text and b.text are."""
    if not best or named("model", sample.header):
        return []
    _, dot, key = best[0].rpartition(".")
    siblings = [path for path in paths if dot and path.endswith(f".{key}")]
    alike = [
        path
        for path in (siblings if siblings[1:] else best)
        if holds_prose(sample, path) and not is_metadata(path)
        if 0.5 < mean_length(sample, path) / mean_length(sample, best[0]) < 2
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
        for path in hinted_answers(sample, paths)
        if not answer_candidates(sample, [path])
        and 20 * mean_length(sample, path) > mean_length(sample, first[0])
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
