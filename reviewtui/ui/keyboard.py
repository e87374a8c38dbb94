"""Cuts what a terminal sends into keys, sequences and pastes, so that no report is ever taken for a key.

A terminal sends Alt and a key as Esc and that key, so Esc with a quick key after it looks the same.
Both are an `EscThen`, and the input queue decides which it was.
"""

import re
from collections.abc import Generator, Iterator
from typing import Literal, NamedTuple

from textual import events

from reviewtui.text import visible

ESC = "\x1b"
# Seconds. A finger cannot follow Esc with a key sooner, so what does is Alt with that key.
_ALT_GAP = 0.04
# How long the rest is awaited: after Esc, after one more character, and after more than that.
_WAITS = (0.1, 0.5, 2.0)
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"

# OSC, DCS and APC, as terminals begin their replies. Esc ] and Esc P alone are also keys with Alt.
_STRING = r"(?:\]\d+;|P\d?[$+!>=][|r~]|_G)[^\x07\x1b\x9c]*"
# A minus is no part of the grammar, but some terminals report a mouse outside the window with one.
_SEQUENCE = re.compile(
    r"\x1b(?:\[M[^\x1b]{3}"  # an old mouse report
    r"|\[\[[A-E]|\[\d{1,2}\$"  # the Linux console and rxvt
    r"|\[(?![M\[])[-0-?]*[ -/]*[@-~]|O[\d;]*[@-~]"
    rf"|{_STRING}(?:\x07|\x1b\\|\x9c))"
)
_BEGINNING = re.compile(
    rf"\x1b(?:{_STRING}\x1b?|\[M[^\x1b]{{0,2}}|\[\[|\[[-0-?]*[ -/]*|O[\d;]*|\]\d*|P\d?[$+!>=]?|_)?"
)
# Once Esc has counted as a key, `[` and a letter are more likely two keys than an unknown sequence.
_TWO_KEYS = re.compile(r"\x1b\[[^A-FHIMOZ\d<>?\[]")
_TEXT = re.compile("[^\x1b]+")


def as_one_line(text: str) -> str:
    """Text that an `Input` can hold and draw."""
    return visible(re.sub(r"[\r\n\t\v\f\x85\u2028\u2029]+", " ", text))


class Piece(NamedTuple):
    """`alt` follows Esc at once, and `after_esc` a little later. `not_esc` takes back the last Esc."""

    kind: Literal["text", "sequence", "paste", "alt", "after_esc", "not_esc"]
    text: str = ""


class Splitter:
    """A sequence is found by its grammar (ECMA-48), wherever the reads happen to end."""

    def __init__(self) -> None:
        self._held, self._heard = "", 0.0
        # What is held begins with an Esc that has been given out as a key, or that stood alone for a while.
        self._is_given = self._is_apart = False
        self._pasted: list[str] | None = None

    @property
    def is_waiting(self) -> bool:
        return bool(self._held) or self._pasted is not None

    def feed(self, text: str, now: float) -> list[Piece]:
        if self._held == ESC:
            self._is_apart = now - self._heard >= _ALT_GAP
        self._held, self._heard = self._held + text, now
        return list(self._pieces())

    def silence(self, now: float) -> list[Piece]:
        """What a wait without input has settled."""
        held, waited = self._held, now - self._heard
        if self._pasted is not None:
            # A paste whose end was lost must not hold the keyboard for ever.
            return self.feed(_PASTE_END, now) if waited >= 2 * _WAITS[-1] else []
        if held in (ESC, ESC * 2) and not self._is_given:
            if waited < _WAITS[0]:
                return []
            self._held, self._is_given = ESC, True
            return [Piece("text" if held == ESC else self._chord(), ESC)]
        if not held or waited < _WAITS[1 if len(held) == 2 else 2]:
            return []
        pieces = list(self._unfinished(held))
        self._drop(len(held))
        return pieces

    def _chord(self) -> Literal["alt", "after_esc"]:
        return "after_esc" if self._is_apart else "alt"

    def _drop(self, length: int) -> None:
        self._held, self._is_given, self._is_apart = self._held[length:], False, False

    def _unfinished(self, start: str) -> Iterator[Piece]:
        """A beginning that led nowhere. A long one was cut short, and a short one was typed."""
        if self._is_given and 1 < len(start) <= 3:
            yield Piece("text", start[1:])
        elif len(start) == 2 and not self._is_given:
            yield Piece(self._chord(), start[1])

    def _pieces(self) -> Iterator[Piece]:
        while held := self._held:
            if self._pasted is not None:
                text, end, self._held = held.partition(_PASTE_END)
                if not end:
                    self._pasted.append(held[: -len(_PASTE_END)])
                    self._held = held[-len(_PASTE_END) :]
                    return
                yield Piece("paste", "".join([*self._pasted, text]))
                self._pasted = None
            elif found := _TEXT.match(held):
                yield Piece("text", found[0])
                self._drop(found.end())
            elif length := (yield from self._escape(held)):
                self._drop(length)
            else:
                return

    def _escape(self, held: str) -> Generator[Piece, None, int]:
        """Reads what begins with Esc, and returns its length, or 0 if more must come."""
        if self._is_given and (held[1:2] == ESC or _TWO_KEYS.match(held)):
            return 1
        if found := _SEQUENCE.match(held):
            if self._is_given:
                yield Piece("not_esc")
            if found[0] == _PASTE_START:
                self._pasted = []
            else:
                yield Piece("sequence", found[0])
            return found.end()
        if held[1:2] == ESC:
            # Some terminals send Alt with an arrow as Esc and the arrow's whole sequence.
            if (found := _SEQUENCE.match(held, 1)) and found[0] != _PASTE_START:
                yield Piece(self._chord(), found[0])
                return found.end()
            if _BEGINNING.fullmatch(held, 1):
                return 0
            yield Piece("text", ESC)
            return 1
        start = _BEGINNING.match(held)
        assert start
        if start.end() == len(held):
            return 0
        length = max(2, start.end())
        yield from self._unfinished(held[:length])
        return length


class EscThen(events.Key):
    """Alt with this key, or Esc and then it. `is_apart` says that a finger could have been that quick."""

    is_apart = False


class NotEsc(events.Event):
    """The last Esc was the start of a sequence, whose rest came late."""


class Burst(events.Event):
    """Lines that came at once: a paste that the terminal did not mark, if something is being typed."""

    def __init__(self, text: str, keys: list[events.Key]) -> None:
        super().__init__()
        self.text, self.keys = text, keys
