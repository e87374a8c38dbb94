"""Child processes and their scratch folders. Neither outlives reviewtui, even if that is killed."""

import atexit
import contextlib
import errno
import json
import os
import signal
import stat
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import IO, Self

from reviewtui.files.atomic import naming
from reviewtui.sandbox import cleanup
from reviewtui.sandbox.cleanup import kill_session, processes_of, remove_scratch, signal_together
from reviewtui.text import MB

_KEPT_ERRORS = 100_000  # Far more than is shown, so that no key is cut before it is blanked.
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 1
_lock = threading.Lock()


@cache
def _cleaner() -> "subprocess.Popen[bytes]":
    """Starts `cleanup` as a process of its own, which clears away what this one leaves."""
    cleaner = subprocess.Popen(
        [sys.executable, "-I", "-S", cleanup.__file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        start_new_session=True,
    )
    atexit.register(cleaner.communicate)
    return cleaner


def _tell_cleaner(thing: int | str, *, is_there: bool) -> None:
    """Says that a session, given by its leader's id, or a scratch folder has come or gone."""
    # Once the cleaner has done its work at the program's exit, its pipe is closed.
    with _lock, contextlib.suppress(OSError, ValueError):
        pipe = _cleaner().stdin
        assert pipe
        pipe.write(json.dumps([is_there, thing]).encode() + b"\n")


class Process:
    """A program in a session of its own. Threads read its pipes, since Windows cannot wait on one."""

    def __init__(
        self,
        arguments: Sequence[str],
        folder: Path | None,
        variables: Mapping[str, str],
        stdin: IO[bytes] | int,
        most_output: int,
        *,
        merges_errors: bool = False,
    ) -> None:
        self.output, self.errors = bytearray(), bytearray()  # Of the errors, only the end is kept.
        self.last_errors = b""  # The end of those that came after all of its output so far.
        self.code: int | None = None  # None while it runs, and if it was stopped.
        self._most_output, self._is_closed, self._news = most_output, False, threading.Condition()
        self._child = child = subprocess.Popen(
            arguments,
            cwd=folder,
            env=variables,
            stdin=stdin,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if merges_errors else subprocess.PIPE,
            start_new_session=True,
        )
        self.pid, self._is_ended = child.pid, False
        _tell_cleaner(self.pid, is_there=True)
        readers = (self._read_output, *[self._read_errors] * (not merges_errors))
        self._readers = [threading.Thread(target=read, daemon=True) for read in readers]
        for reader in self._readers:
            reader.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.end()

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    @property
    def is_flooding(self) -> bool:
        return len(self.output) > self._most_output

    def _read_output(self) -> None:
        assert self._child.stdout
        with self._child.stdout as pipe:
            while not self._is_closed:
                chunk = os.read(pipe.fileno(), 1 << 16)
                with self._news:
                    self.output += chunk
                    self.last_errors = b""
                    self._is_closed = not chunk or self.is_flooding
                    self._news.notify_all()

    def _read_errors(self) -> None:
        assert self._child.stderr
        with self._child.stderr as pipe:
            while chunk := os.read(pipe.fileno(), 1 << 16):
                self.errors = (self.errors + chunk)[-_KEPT_ERRORS:]
                self.last_errors = (self.last_errors + chunk)[-_KEPT_ERRORS:]

    def send(self, line: bytes) -> None:
        assert self._child.stdin
        self._child.stdin.write(line + b"\n")
        self._child.stdin.flush()

    def receive(self, seconds: float) -> bytes:
        """Takes the next line of its output."""
        with self._news:
            if not self._news.wait_for(lambda: self._is_closed or b"\n" in self.output, seconds):
                raise TimeoutError
            line, end, self.output = self.output.partition(b"\n")
        if not end:
            raise BrokenPipeError
        return bytes(line)

    def wait(self, seconds: float, stop: Callable[[], str] = str) -> str:
        """Waits for it to end, or else says which limit it reached. `stop` gives a further reason to stop.

        It does not wait for the pipes to close: a background process may hold them for ever.
        """
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if (code := self._poll()) is not None:
                self.end()
            if self.is_flooding:
                return f"more than {self._most_output // MB} MB of output"
            if code is not None:
                self.code = code
                return ""
            if reason := stop():
                return reason
        return f"timed out after {seconds:g} s"

    def _poll(self) -> int | None:
        """Its exit code, if it ends within a moment."""
        with self._news:
            is_closed = self._news.wait_for(lambda: self._is_closed, _POLL_SECONDS)
        try:
            return self._child.wait(_POLL_SECONDS * is_closed)
        except subprocess.TimeoutExpired:
            return None

    def ask_to_end(self, *, is_wrapped: bool) -> None:
        """Sends SIGTERM and waits a second. A bubblewrap wrapper gets none, since it would kill the rest."""
        if self.is_running:
            inner = [each for each in processes_of(self.pid) if each != self.pid]
            signal_together(inner if is_wrapped else [-self.pid], signal.SIGTERM)
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(_GRACE_SECONDS)

    def kill(self) -> None:
        """Kills the program alone. Unlike `end`, any thread may call this."""
        self._child.kill()

    def end(self) -> None:
        """Kills the program and all that it started, and waits for the rest of its output."""
        if self._is_ended:
            return
        self._is_ended = True
        kill_session(self.pid)
        self._child.kill()
        self._child.wait()
        _tell_cleaner(self.pid, is_there=False)
        if self._child.stdin:
            with contextlib.suppress(OSError):
                self._child.stdin.close()
        for reader in self._readers:
            reader.join(_GRACE_SECONDS)


def scratch_home() -> Path:
    """The one folder that holds this user's scratch folders, so that a sandbox can hide them all."""
    return Path(tempfile.gettempdir()).resolve() / f"reviewtui-{getattr(os, 'getuid', str)()}"


def _new_folder() -> Path:
    home = scratch_home()
    while True:
        with contextlib.suppress(FileExistsError):
            home.mkdir(0o700)
        # Another reviewtui removes it whenever it is empty.
        with contextlib.suppress(FileNotFoundError):
            facts = home.lstat()
            if not stat.S_ISDIR(facts.st_mode) or (hasattr(os, "getuid") and facts.st_uid != os.getuid()):
                raise OSError(errno.EACCES, "it is not your own folder. Remove it, or set TMPDIR", str(home))
            return Path(tempfile.mkdtemp(prefix="", dir=home))


@contextlib.contextmanager
def scratch_folder(files: Mapping[str, str]) -> Iterator[Path]:
    """A fresh folder that holds these files. Its parent holds all that a command can write."""
    scratch = _new_folder()
    try:
        _tell_cleaner(str(scratch), is_there=True)
        work = scratch / "work"
        work.mkdir()
        (scratch / "tmp").mkdir()
        for name, text in files.items():
            with naming(path := work / name):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode("utf-8", "replace"))
            path.chmod(0o755)
        yield work
    finally:
        remove_scratch(scratch)
        _tell_cleaner(str(scratch), is_there=False)
