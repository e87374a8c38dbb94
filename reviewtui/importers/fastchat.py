"""FastChat and MT-Bench: question.jsonl, beside model_answer/, reference_answer/ and model_judgment/."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import Case
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, read_rows
from reviewtui.importers.batch import Batch
from reviewtui.importers.chats import conversation_answer, texts_in
from reviewtui.records import Ref, Winner

QUESTIONS, REFERENCES = "question.jsonl", "reference_answer"
# What FastChat writes in place of an answer when a request fails.
_FAILED = ("$ERROR$", "ERROR")


class _Question(Struct):
    question_id: str | int | float
    turns: list[Any]
    category: Any = None
    reference: Any = None


class _Choice(Struct):
    turns: list[Any]


class _Answers(Struct):
    question_id: str | int | float
    choices: list[_Choice]
    model_id: str | None = None


class _Judgement(Struct):
    question_id: str | int | float
    model_1: str
    model_2: str
    judge: list[str]
    g1_winner: str
    g2_winner: str
    g1_judgment: str | None = None
    g2_judgment: str | None = None
    turn: int = 1


def recognises(rows: list[JsonRow]) -> bool:
    # A table of multiple-choice answers has a 'question_id' and 'choices' too.
    first = rows[0]
    is_table = first.has("question") or first.has("prompt")
    return not is_table and any(first.has("question_id", key) for key in ("turns", "choices", "judge"))


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    if rows[0].has("turns"):
        _questions(path, batch)
        return
    # Reference answers are not a model.
    if path.absolute().parent.name == REFERENCES:
        return
    above = (folder / QUESTIONS for folder in path.absolute().parents[:6])
    if nearest := next(filter(Path.is_file, above), None):
        _questions(nearest, batch)
    if rows[0].has("judge") and not rows[0].has("g1_winner"):
        batch.warn(str(path), "grades from 1 to 10 say neither pass nor fail, so they are not imported.")
        return
    keys = ("model_id", "model_1", "model_2")
    batch.require_one_model(str(path), {str(row.data[key]) for row in rows for key in keys if row.has(key)})
    for row in rows:
        with batch.reporting():
            if rows[0].has("judge"):
                _judgement(row, batch)
            else:
                _answers(row, path, batch)


def _text(turn: Any) -> str:
    return content_text(turn["content"] if isinstance(turn, dict) and "content" in turn else turn)


def _questions(path: Path, batch: Batch) -> None:
    source = str(path.resolve())
    if source in batch.read_already:
        return
    batch.read_already.add(source)
    references = {}
    for file in sorted((path.parent / REFERENCES).glob("[!.]*.jsonl")):
        with batch.reporting():
            for given in (row.as_a(_Answers) for row in read_rows(file, batch.problems)):
                references[batch.case_id(given.question_id)] = [
                    _text(turn) for each in given.choices[:1] for turn in each.turns
                ]
    for row in read_rows(path, batch.problems):
        with batch.reporting():
            question = row.as_a(_Question)
            case_id = batch.case_id(question.question_id)
            prompt, *follow_ups = [*map(_text, question.turns)] or [""]
            own = question.reference if isinstance(question.reference, list) else [question.reference]
            reference = _reference(own if texts_in(own) else references.get(case_id, []))
            category = batch.category(question.category, path.resolve().parent.name)
            batch.refused.add(case_id)
            batch.add_case(
                row.where, Case(case_id, category, prompt, follow_ups=tuple(follow_ups), reference=reference)
            )
            batch.refused.discard(case_id)


def _reference(turns: list[Any]) -> str | None:
    given = [(number, _text(turn)) for number, turn in enumerate(turns, 1) if _text(turn).strip()]
    parts = (f"**Turn {number}**\n\n{text}" if len(turns) > 1 else text for number, text in given)
    return "\n\n".join(parts) or None


def _case_of(row: JsonRow, question_id: object, batch: Batch) -> Case | None:
    case_id = batch.case_id(question_id)
    if case_id in batch.refused:
        return None
    if (case := batch.known(case_id)) is None:
        raise InputError(row.where, f"no {QUESTIONS} here or above has the question '{case_id}'.")
    return case


def _answers(row: JsonRow, path: Path, batch: Batch) -> None:
    given = row.as_a(_Answers)
    if (case := _case_of(row, given.question_id, batch)) is None:
        return
    model, asked = batch.model(row.where, given.model_id or path.stem), (case.prompt, *case.follow_ups)
    for repeat, choice in enumerate(given.choices or [_Choice([])], 1):
        replies = [_text(turn) for turn in choice.turns]
        if len(replies) > len(asked):
            raise InputError(
                row.where, f"the answer has {len(replies)} turns, but its question has {len(asked)}."
            )
        if len(replies) < len(asked) or set(replies) & set(_FAILED):
            batch.add_failure(row.where, case, model, repeat, "FastChat got no reply to one of the turns.")
            continue
        messages = []
        for question, reply in zip(asked, replies, strict=True):
            messages += [{"role": "user", "content": question}, {"role": "assistant", "content": reply}]
        batch.add_answer(row.where, case, conversation_answer(row.where, model, repeat, messages))


def _judgement(row: JsonRow, batch: Batch) -> None:
    given = row.as_a(_Judgement)
    case = _case_of(row, given.question_id, batch)
    # Only the last turn's verdict is about the whole conversation.
    if case is None or given.turn != 1 + len(case.follow_ups):
        return
    refs = {name: Ref(batch.model(row.where, getattr(given, name)), 1, "") for name in ("model_1", "model_2")}
    games = (
        ("model_1", "model_2", given.g1_winner, given.g1_judgment),
        ("model_2", "model_1", given.g2_winner, given.g2_judgment),
    )
    for first, second, said, reason in games:
        winners: dict[str, Winner] = {first: "first", second: "second", "tie": "tie"}
        if said in winners:
            judge = batch.model(row.where, next(iter(given.judge), "FastChat"))
            batch.add_preference(
                row.where, case, refs[first], refs[second], judge, winners[said], reason or ""
            )
