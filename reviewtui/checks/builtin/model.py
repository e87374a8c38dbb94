"""What a built-in check is given, and how it ends."""

from collections.abc import Callable
from typing import NamedTuple


class AnswerText(NamedTuple):
    """The answer under check, with the prompt that it answers."""

    text: str
    prompt: str = ""
    is_cut_off: bool = False


class Assessment(NamedTuple):
    """Whether one reading of an answer passes, and why."""

    passed: bool
    output: str
    doubt: str = ""  # The reading by which it would end the other way.

    @property
    def is_sure(self) -> bool:
        return self.passed and not self.doubt


# Each fair reading of a reply: a few words on what was read, and what the check makes of it.
Readings = list[tuple[str, Assessment]]
Judge = Callable[[AnswerText], Readings]


class UnreadableError(Exception):
    """The text does not hold what is looked for. In an answer, this fails the check."""


class FaultyCheckError(Exception):
    """The check itself is wrong, so it says nothing about any answer."""


def quoted(text: str, limit: int = 100) -> str:
    shown = " ".join(text[: limit * 4].split())
    return f"'{shown[: limit - 1]}…'" if len(shown) > limit else f"'{shown}'"
