"""Textual's terminal driver, reading through our filter. No other file uses a private name of Textual."""

import codecs
import contextlib
import os
import re
import select
import signal
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any

from textual import events
from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._keyboard_protocol import FUNCTIONAL_KEYS, MODIFIER_FUNCTIONAL_KEYS
from textual._xterm_parser import XTermParser
from textual.drivers.linux_driver import LinuxDriver
from textual.keys import _character_to_key
from textual.message import Message

from reviewtui.ui.keyboard import ESC, Burst, EscThen, NotEsc, Piece, Splitter

# The mouse, a mode that Textual asked about, and the window's size.
_REPORT = re.compile(
    r"\x1b\[(?:<\d{1,3}(?:;\d{1,5}){2}[Mm]|\?\d{1,5};[0-4]\$y|48(?:;[1-9]\d{0,4}){2}(?:;\d{1,5}){2}t)"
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
# A read this long is no typing, so the rest of it is awaited, up to a size that is still quick to take in.
_LONG_READ, _REST_SECONDS, _MOST_BYTES = 256, 0.02, 1 << 16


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
        return [_as_typed(key) for key in keys if key.key not in (*MODIFIER_FUNCTIONAL_KEYS, "<ignore>")]


def _as_typed(event: events.Key) -> events.Key:
    """Names a key by what it types. Some terminals report Shift and the key below instead."""
    letter = event.key.removeprefix("shift+")
    typed = event.character if event.is_printable and "alt+" not in event.key else None
    typed = typed or (letter.upper() if len(letter) == 1 and letter != event.key else None)
    return events.Key(_character_to_key(typed), typed) if typed else event


class _Output:
    """Textual's writer would die of an error, and the app would then wait for it for ever."""

    def __init__(self, file: IO[str]) -> None:
        self._file, self.fileno = file, file.fileno

    def write(self, text: str) -> None:
        with contextlib.suppress(OSError):
            self._file.write(text)

    def flush(self) -> None:
        with contextlib.suppress(OSError):
            self._file.flush()


class TerminalDriver(LinuxDriver):
    """It also ends the app when the terminal is gone."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        assert self._file
        self._file = _Output(self._file)  # type: ignore[assignment]

    def run_input_thread(self) -> None:
        splitter, decoder = Splitter(), Decoder()
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        while not self.exit_event.is_set():
            if not self._has_input(0.02 if splitter.is_waiting else 0.1):
                pieces = splitter.silence(time.monotonic())
            elif data := self._read():
                pieces = splitter.feed(decode(data), time.monotonic())
            else:
                self._hang_up()
                return
            for message in decoder.messages(pieces):
                self.process_message(message)

    def _has_input(self, seconds: float) -> bool:
        return bool(select.select([self.fileno], [], [], seconds)[0])

    def _read(self) -> bytes:
        """All that came together. Nothing means that the terminal is gone."""
        data = b""
        with contextlib.suppress(OSError):
            while more := os.read(self.fileno, _MOST_BYTES):
                data += more
                if not _LONG_READ <= len(data) < _MOST_BYTES or not self._has_input(_REST_SECONDS):
                    break
        return data

    def _hang_up(self) -> None:
        # What is printed on the way out must not fail.
        with Path(os.devnull).open("wb") as nowhere:
            for output in (1, 2):
                os.dup2(nowhere.fileno(), output)
        self._app.call_later(self._app.exit, return_code=128 + signal.SIGHUP)
