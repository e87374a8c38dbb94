"""What an importer found, before any of it is stored."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from reviewtui.cases.model import Case
from reviewtui.errors import InputError, Problem
from reviewtui.reasoning import split_reasoning
from reviewtui.records import Answer, Message, Record, Ref, answer_hash
from reviewtui.text import MB

MAX_ANSWER_BYTES = 20 * MB
MAX_REPEAT = 10_000


class Options(NamedTuple):
    model: str | None = None
    category: str | None = None
    create_cases: bool = False


class Found(NamedTuple):
    where: str
    case_id: str
    record: Record
    text_only: bool = False  # A file in an answer folder holds only the last reply.


@dataclass
class Batch:
    cases: dict[str, tuple[str, Case]] = field(default_factory=dict)  # With where each was found.
    records: list[Found] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)


def make_answer(
    where: str,
    model: str,
    repeat: int,
    reply: str,
    *,
    reasoning: str | None = None,
    messages: tuple[Message, ...] = (),
    **facts: Any,
) -> Answer:
    """An answer with its inline reasoning taken out of the text."""
    if len(reply) > MAX_ANSWER_BYTES:
        raise InputError(where, f"the answer is over the limit of {MAX_ANSWER_BYTES // MB} MB. Shorten it.")
    if not 1 <= repeat <= MAX_REPEAT:
        raise InputError(where, f"the repeat must be from 1 to {MAX_REPEAT:,}, not {repeat}.")
    text, inline = split_reasoning(reply)
    ref = Ref(model, repeat, answer_hash(text, messages))
    return Answer(ref=ref, text=text, reasoning=reasoning or inline, messages=messages, **facts)
