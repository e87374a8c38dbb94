"""Removes folders and ends processes. Run as a program, it does so for a reviewtui that was killed.

Given a command, it runs that instead, and ends what it leaves, as a sandbox would.
It runs under `python -I -S`, to start at once, so it can import only the standard library.
"""

import contextlib
import itertools
import json
import os
import signal
import sys
import time
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

CAN_SEE_PROCESSES = Path("/proc/self/statm").exists()
_REMOVAL_TRIES = 20
_ADOPT_ORPHANS = 36  # Linux's PR_SET_CHILD_SUBREAPER.


def _status_of(process: int) -> list[bytes]:
    """Its state, parent, group, session and more, or nothing if it has ended."""
    try:
        with open(f"/proc/{process}/stat", "rb", buffering=0) as file:  # noqa: PTH123
            return file.read().rpartition(b")")[2].split()
    except OSError:
        return []


def all_processes() -> set[int]:
    return set(map(int, filter(str.isdigit, os.listdir("/proc") if CAN_SEE_PROCESSES else ())))  # noqa: PTH208


def processes_of(leader: int, among: set[int] | None = None) -> list[int]:
    """The living processes of a session and all that they started, parents first.

    psutil's `children` misses orphans.
    """
    children: dict[int, list[int]] = defaultdict(list)
    members: dict[int, int] = {}  # Each with its parent.
    for process in all_processes() if among is None else among:
        facts = _status_of(process)
        if facts and facts[0] != b"Z":
            parent, session = int(facts[1]), int(facts[3])
            children[parent].append(process)
            if leader in (session, parent):
                members[process] = parent
    found = [process for process, parent in members.items() if parent not in members]
    for process in found:
        found += children.pop(process, [])
    return list(dict.fromkeys(found))


def send_signal(targets: Iterable[int], number: int) -> None:
    for target in targets:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.kill(target, number)


def signal_together(targets: list[int], number: int) -> None:
    """Holds them all still meanwhile, lest one see another end, say so, and go on to its next step."""
    for each in (signal.SIGSTOP, number, signal.SIGCONT):
        send_signal(targets, each)


def kill_session(leader: int) -> None:
    if hasattr(os, "killpg"):
        # Some processes may have left the leader's group.
        signal_together([-leader, *processes_of(leader)], signal.SIGKILL)


def remove_scratch(folder: Path) -> None:
    """Removes the folder, whatever is left in it, and its parent too if that is then empty."""
    # A process that was just killed may write for a moment longer.
    for attempt in range(_REMOVAL_TRIES):
        with contextlib.suppress(OSError):
            _remove(folder, attempt)
        if not os.path.lexists(folder):
            break
        time.sleep(0.01 * attempt)
    with contextlib.suppress(OSError):
        folder.parent.rmdir()


def _remove(root: Path, attempt: int) -> None:
    """Removes a tree of any depth and any modes, which `shutil.rmtree` cannot.

    Each folder is moved to the top, so no path grows long.
    """
    places = (root / f"removing-{attempt}-{number}" for number in itertools.count())
    root.chmod(0o700)
    waiting = [root]
    while waiting:
        folder = waiting.pop()
        for entry in list(os.scandir(folder)):
            if entry.is_dir(follow_symlinks=False):
                Path(entry).chmod(0o700)
                waiting.append(Path(entry).rename(next(places)))
            else:
                Path(entry).unlink()
        if folder != root:
            folder.rmdir()
    root.rmdir()


def run_and_end_daemons(command: list[str]) -> int:
    """A daemon leaves its session and its parent. Adopted, it is still among `processes_of` this one."""
    import ctypes
    import subprocess

    with contextlib.suppress(AttributeError, OSError):
        ctypes.CDLL(None).prctl(_ADOPT_ORPHANS, 1, 0, 0, 0)
    own, child = os.getpid(), subprocess.Popen(command)
    # Orphans are waited for too, or a test that stops a daemon would find it still there.
    while (ended := os.wait())[0] != child.pid:
        pass
    # A database that is killed outright leaves its shared memory behind.
    for number in (signal.SIGTERM, *[0] * 100, *[signal.SIGKILL] * 100):
        if not (left := set(processes_of(own)) - {own}):
            break
        send_signal(left, number)
        time.sleep(0.01)
    # A server holds its port until its last thread has ended.
    with contextlib.suppress(ChildProcessError):
        while not left:
            os.wait()
    return code if (code := os.waitstatus_to_exitcode(ended[1])) >= 0 else 128 - code


def main() -> None:
    """Reads which sessions and folders come and go until reviewtui ends, then clears away those left."""
    left: set[int | str] = set()
    for line in sys.stdin.buffer:
        is_there, thing = json.loads(line)
        (left.add if is_there else left.discard)(thing)
    for leader in (each for each in left if isinstance(each, int)):
        kill_session(leader)
    for folder in (each for each in left if isinstance(each, str)):
        remove_scratch(Path(folder))


if __name__ == "__main__":
    if sys.argv[1:]:
        sys.exit(run_and_end_daemons(sys.argv[1:]))
    main()
