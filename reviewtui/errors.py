"""Errors that a user can cause, each with a place and a remedy."""

from collections.abc import Iterable
from difflib import SequenceMatcher, get_close_matches

from msgspec import Struct

INSTALL_SCIENCE = "Run: pip install pint sympy scikit-learn (in a checkout: pip install '.[science]')"


class Problem(Struct, frozen=True):
    """One fault in one input. `where` is a path, with `:line` when that is known."""

    where: str
    message: str
    warning: bool = False

    def __str__(self) -> str:
        return f"{self.where}: {'warning: ' if self.warning else ''}{self.message}"


class UserError(Exception):
    """Shown as a title and a remedy, never as a traceback."""

    def __init__(self, title: str, remedy: str = "") -> None:
        super().__init__(f"{title}\n{remedy}".strip())
        self.title = title
        self.remedy = remedy


class StoreError(UserError):
    """The store could not be read or written."""


class InputError(UserError):
    """A fault in a file. Readers catch it, list its problem and go on."""

    def __init__(self, where: str, message: str) -> None:
        self.problem = Problem(where, message)
        super().__init__(str(self.problem))


def with_path(error: OSError) -> str:
    """The system's error as a sentence that says where."""
    return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}."


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, with a leading space, or nothing."""
    by_folded = {name.casefold(): name for name in known}
    typed = word.casefold()
    for name in get_close_matches(typed, by_folded, n=5, cutoff=0.5):
        if _is_slip(typed, name):
            return f" Did you mean '{by_folded[name]}'?"
    return ""


def _is_slip(typed: str, name: str) -> bool:
    """Whether a word is nearly the name, a part of it or more than it, or has a key wrong or two swapped."""
    if typed in name or typed.startswith(name) or SequenceMatcher(None, name, typed).ratio() >= 0.75:
        return True
    wrong_keys = sum(a != b for a, b in zip(typed, name, strict=False))
    is_swap = wrong_keys == 2 and sorted(typed) == sorted(name)
    return is_swap or (len(typed) == len(name) > 2 and wrong_keys == 1)
