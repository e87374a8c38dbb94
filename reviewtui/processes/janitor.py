"""Tells `cleanup`, in a process of its own, what it must clear away if this one is killed."""

import atexit
import contextlib
import json
import os
import subprocess
import sys
import threading
from functools import cache

from reviewtui.processes import cleanup

_lock = threading.Lock()


@cache
def _janitor() -> "subprocess.Popen[bytes]":
    janitor = subprocess.Popen(
        [sys.executable, "-I", "-S", cleanup.__file__],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd=os.sep,
        start_new_session=True,
    )
    atexit.register(janitor.communicate)
    return janitor


def note(thing: int | str, *, is_there: bool) -> None:
    """`thing` is a session's leader or a scratch folder."""
    # Once the janitor has done its work at the program's exit, its pipe is closed.
    with _lock, contextlib.suppress(OSError, ValueError):
        pipe = _janitor().stdin
        assert pipe
        pipe.write(json.dumps([is_there, thing]).encode() + b"\n")
