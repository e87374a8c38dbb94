"""Textual's terminal driver, with our own reading of input. It ends the app when the terminal is gone."""

import codecs
import contextlib
import os
import select
import signal
import time
from pathlib import Path
from typing import IO, Any

from textual.drivers.linux_driver import LinuxDriver

from reviewtui.ui.keyboard import Decoder, Splitter

# A read this long is no typing, so the rest of it is awaited, up to a size that is still quick to take in.
_LONG_READ, _REST_SECONDS, _MOST_BYTES = 256, 0.02, 1 << 16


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
