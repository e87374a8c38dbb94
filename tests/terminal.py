"""The real program in a real pty, with pyte as the terminal."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import time
import uuid

import pyte

from tests.support import PROGRAM, REPOSITORY

# Only a hung test waits this long.
PATIENCE = 60


class Terminal:
    def __init__(self, root, *arguments, size=(80, 24), env=None, program=PROGRAM):
        self.screen = pyte.Screen(*size)
        self.received = b""
        self._stream = pyte.ByteStream(self.screen)
        self._master, slave = os.openpty()
        self.resize(*size)
        self.process = subprocess.Popen(
            [*program, *map(str, arguments)],
            cwd=root,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            env={**os.environ, "PYTHONPATH": str(REPOSITORY), "TERM": "xterm-256color", **(env or {})},
            start_new_session=True,
            # As its controlling terminal, the pty sends the signals of Ctrl+C and of a resize.
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        os.close(self._master)

    @property
    def text(self):
        lines = self.screen.buffer
        return "\n".join(
            "".join(lines[y][x].data for x in range(self.screen.columns)) for y in range(self.screen.lines)
        )

    def resize(self, columns, lines):
        self.screen.resize(lines, columns)
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", lines, columns, 0, 0))

    def send(self, keys):
        """All in one write, so faster than any frame."""
        os.write(self._master, keys.encode())

    def read(self, timeout=0.05):
        """Takes in what has come. False once the program has let go of the terminal."""
        if not select.select([self._master], [], [], timeout)[0]:
            return True
        try:
            data = os.read(self._master, 1 << 16)
        except OSError:
            return False
        self.received += data
        self._stream.feed(data)
        return bool(data)

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert time.monotonic() < deadline, self.text
            assert self.read() or condition(), self.text

    def wait_for(self, text):
        self.wait_until(lambda: text in self.text)

    def exit_code(self):
        deadline = time.monotonic() + PATIENCE
        while self.read():
            assert time.monotonic() < deadline, self.text
        assert b"Traceback" not in self.received, self.text
        return self.process.wait(PATIENCE)


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


class Sleeper:
    """A command that is known by its words, since in a sandbox it has another process id."""

    def __init__(self):
        self.command = f"sleep 900.{uuid.uuid4().int % 10**12}"

    def is_running(self):
        return self.command in subprocess.check_output(["ps", "-eo", "args"], text=True).splitlines()

    def has_ended(self):
        return eventually(lambda: not self.is_running())
