"""Where in an answer its result is looked for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewtui.checks.builtin.findings import UnreadableError, quoted
from reviewtui.checks.builtin.json_field import read_field
from reviewtui.checks.builtin.notation import Plain, plain
from reviewtui.checks.builtin.wording import GIVING_UP

MAX_LENGTH = 4000
MAX_LINES = 2000
_BOX = re.compile(r"\\(?:boxed|fbox)\s*\{")
_LINE_MARKER = re.compile(r"^[\s>#]*(?:[-*+•]\s+|\d{1,2}[.)]\s+(?=\S)|\(\d{1,2}\)\s+(?=\S))?")
_DISPLAY = re.compile(r"\$\$[^$]{1,1000}\$\$|\\\[.{1,1000}?\\\]", re.DOTALL)
_BULLET = r"(?:[-*+•]|\d{1,2}[.)]) "
_ITEM = r"-?\d[^\n=:]{0,20}"
_LISTED_NUMBERS = re.compile(rf"^({_BULLET}{_ITEM})\n{_BULLET}(?={_ITEM}(?:\s*\Z|\n\n))", re.MULTILINE)
_BROKEN_HEDGE = re.compile(r"\n\s{0,9}(?=[*(]{0,2}or\b)|(?<=\bor)[*:]{0,3}\s{0,9}\n\s{0,9}", re.IGNORECASE)


class Passage(NamedTuple):
    plain: Plain
    where: str
    unit: str = ""


def _last_box(text: str) -> str | None:
    """The last box with the rest of its line, which may hold its unit or a rival."""
    start = max((box.start() for box in _BOX.finditer(text)), default=-1)
    if start < 0:
        return None
    depth = 0
    for brace in re.finditer(r"\\.|[{}]", text[start : start + MAX_LENGTH]):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if brace[0] == "}" and not depth:
            end = start + brace.end()
            before = _joined(text[max(0, start - 500) : start]).rpartition("\n")[2]
            return before + text[start:end] + _joined(text[end : end + 500]).partition("\n")[0]
    raise UnreadableError("Nothing to read: the last \\boxed{} is never closed, or is too long.")


def _joined(text: str) -> str:
    """A displayed formula is one line, and so are alternatives and listed numbers that line breaks part."""
    text = _LISTED_NUMBERS.sub(r"\1, ", text)
    return _BROKEN_HEDGE.sub(" ", _DISPLAY.sub(lambda shown: shown[0].replace("\n", " "), text))


def passages(answer: str, field: str | None) -> Iterator[Passage]:
    """The field, else the last box, else each line from the last to the first."""
    if field:
        text, unit, where = read_field(answer, field, single=True)
        if len(text) + len(unit) > MAX_LENGTH:
            raise UnreadableError(f"Nothing to read: {where} is longer than {MAX_LENGTH:,} characters.")
        yield Passage(plain(text), where, plain(unit).text)
    elif box := _last_box(answer):
        yield Passage(plain(box), "the last \\boxed{}")
    else:
        tail = answer[-MAX_LENGTH * 50 :]
        for line in _joined(tail).split("\n")[: -MAX_LINES - 1 : -1]:
            if len(line) > MAX_LENGTH:
                line = line[-MAX_LENGTH:].partition(" ")[2]
                if not line:
                    raise UnreadableError(f"Nothing to read: a word is over {MAX_LENGTH:,} characters long.")
            if line.strip():
                yield Passage(plain(_LINE_MARKER.sub("", line)), "the last line that holds a value")
            # Only a line with no value gets this far. What stands above it was working, not a result.
            if GIVING_UP.search(line):
                raise UnreadableError(
                    f"Nothing to read: the answer ends with no result: {quoted(line, 200)}."
                )
