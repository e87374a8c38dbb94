"""How a built-in check ends."""

from typing import NamedTuple


class Finding(NamedTuple):
    passed: bool
    output: str


class UnreadableError(Exception):
    """The text does not hold what is looked for. In an answer, this fails the check."""


class FaultyCheckError(Exception):
    """The check itself is wrong, so it says nothing about any answer."""


def quoted(text: str, limit: int = 100) -> str:
    shown = " ".join(text[: limit * 4].split())
    return f"'{shown[: limit - 1]}…'" if len(shown) > limit else f"'{shown}'"
