"""What a terminal sends as Textual's events, and key events as the keymap's names.

A terminal sends Alt and a key as Esc and that key, so Esc with a quick key after it looks the same.
Both are an `EscThen`, and the screen that gets it decides which it was.
"""

import re
from collections.abc import Generator, Iterable, Iterator
from typing import Literal, NamedTuple

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._keyboard_protocol import FUNCTIONAL_KEYS, MODIFIER_FUNCTIONAL_KEYS
from textual._xterm_parser import XTermParser
from textual.message import Message

from reviewtui.ui.screens.view import View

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


class Piece(NamedTuple):
    """`alt` follows Esc at once, and `after_esc` a little later. `not_esc` takes back the last Esc."""

    kind: Literal["text", "sequence", "paste", "alt", "after_esc", "not_esc"]
    text: str = ""


class Splitter:
    """Cuts what a terminal sends into keys, sequences and pastes, wherever the reads happen to end.

    A sequence is found by its grammar (ECMA-48), so no part of an unknown one is taken for a key.
    """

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


# The mouse, the focus, a mode that Textual asked about, and the window's size.
_REPORT = re.compile(
    r"\x1b\[(?:<\d{1,3}(?:;\d{1,5}){2}[Mm]|[IO]|\?\d{1,5};[0-4]\$y|48(?:;[1-9]\d{0,4}){2}(?:;\d{1,5}){2}t)"
)
_NUMBERED = re.compile(r"\x1b\[\d+~")
_OTHER_KEY = re.compile(r"\x1b\[27;(\d+);(\d+)~")
# A press or a repeat, in the form of xterm or of kitty: the key, its modifiers, its text and the last letter.
_KEY = re.compile(
    r"\x1b\[(\d{0,7})(?::[\d:]*)?(?:;(\d{0,3})(?::[12])?(;\d{1,7}(?::\d{1,7})*)?)?([u~A-FHPQS])"
)
# Only Konsole sends the first, since the keypad is never switched to application mode.
_OWN_NAMES = {"\x1bOM": "shift+enter", "\x1b[57409u": ".", "\x1b[3^": "ctrl+delete"}
_LINES = re.compile(r"[^\x00-\x08\x0b\x0c\x0e-\x1f\x7f]*")
# A line break with more after it than a quick typist gets into one read.
_GOES_ON = re.compile(r"[\r\n][^\r\n]{4}|[\r\n][^\r\n]+[\r\n]+[^\r\n]|\r\n")
_EDITS_WITH_ALT = ("enter", "backspace", "b", "d", "f", "left", "right")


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


class Decoder:
    """Textual's parser is given only whole sequences that it knows: it reads any other as keys."""

    def __init__(self) -> None:
        self._parser = XTermParser()

    def messages(self, pieces: Iterable[Piece]) -> Iterator[Message]:
        for kind, text in pieces:
            if kind == "paste":
                yield events.Paste(text.replace("\0", ""))
            elif kind == "not_esc":
                yield NotEsc()
            elif kind == "text":
                keys = [key for character in text for key in self._keys(character)]
                yield from [Burst(text, keys)] if _GOES_ON.search(text) and _LINES.fullmatch(text) else keys
            elif kind == "sequence":
                yield from self._parser.feed(text) if _REPORT.fullmatch(text) else self._keys(text)
            elif keys := self._keys(text):
                chord = EscThen(keys[0].key, keys[0].character)
                chord.is_apart = kind == "after_esc"
                yield chord
            elif len(text) > 1:
                yield from self.messages([Piece("text", ESC), Piece("sequence", text)])

    def _keys(self, sequence: str) -> list[events.Key]:
        if sequence in _OWN_NAMES:
            return [events.Key(_OWN_NAMES[sequence], None)]
        if len(sequence) > 1:
            sequence = _OTHER_KEY.sub("\x1b[\\2;\\1u", sequence)
        if _NUMBERED.fullmatch(sequence) and isinstance(named := ANSI_SEQUENCES_KEYS.get(sequence), tuple):
            # The parser would take the number of F13 and above for a character's.
            return [events.Key(key.value, None) for key in named]
        if len(sequence) > 1 and sequence not in ANSI_SEQUENCES_KEYS:
            if not (found := _KEY.fullmatch(sequence)):
                return []
            code, modifiers, text, end = found.groups("")
            if end != "u" and (text or f"{code or 1}{end}" not in FUNCTIONAL_KEYS):
                return []
            sequence = f"\x1b[{code or 1};{modifiers or 1}{text}{end}"
        try:
            keys = list(self._parser._sequence_to_key_events(sequence))
        except ValueError:
            # Its number is no character's.
            return []
        return [key for key in keys if key.key not in MODIFIER_FUNCTIONAL_KEYS and key.key != "<ignore>"]


def _name_of(event: events.Key) -> str:
    """The key as the keymap spells it."""
    if event.is_printable and event.character not in (None, " ") and not event.key.startswith("alt+"):
        return str(event.character)
    letter = event.key.removeprefix("shift+")
    return letter.upper() if len(letter) == 1 and letter != event.key else event.key


def keys_on(view: View, event: events.Key) -> list[str]:
    """The keys that an event stands for on this screen."""
    key = _name_of(event)
    if not isinstance(event, EscThen):
        return [key]
    with_alt = f"alt+shift+{key.lower()}" if len(key) == 1 and key.isupper() else f"alt+{event.key}"
    if view.is_typing():
        is_esc = event.is_apart and key not in _EDITS_WITH_ALT
    else:
        is_esc = with_alt not in view.keymap.actions and (event.is_apart or view.can_go_back())
    return ["escape", key] if is_esc else [with_alt]
