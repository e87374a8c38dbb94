"""Runs a check's command until it ends or passes a cap on time, output, memory or disk.

It measures real use. A limit on address space would stop right code: sanitizers, JVMs and threads reserve
far more than they use.
"""

import contextlib
import os
import shutil
import threading
import time
from pathlib import Path
from typing import IO, NamedTuple

from reviewtui.sandbox.cleanup import all_processes, processes_of
from reviewtui.sandbox.process import Process
from reviewtui.text import MB

GB = 1000 * MB
MAX_DISK = 1 * GB
MAX_PROCESS_MEMORY = 2 * GB
MAX_MEMORY = 4 * GB
MAX_OUTPUT = 10 * MB
KEPT_OUTPUT = 16_000

_SMALLEST_FILE = 4096  # So that empty files are not free.
_NEARLY_FULL = 1 * MB
_INTERVAL = 0.1
_REST = 10  # A measurement that took long waits this many times as long, so a large tree costs little.
_CALM_INTERVAL = 2  # Between walks of the folder, while the disk's free space holds.


def _memory_of(process: int, *, divides_shared: bool = False) -> int:
    """Its resident bytes. To divide shared pages among their users is exact, but slower."""
    import psutil

    try:
        found = psutil.Process(process)
        return int(found.memory_full_info().pss if divides_shared else found.memory_info().rss)
    except (psutil.Error, OSError):
        return 0


def _deleted_files(process: int) -> list[os.stat_result]:
    """The files that it has deleted and still holds open. psutil's `open_files` leaves these out."""
    held = []
    with contextlib.suppress(OSError):
        for link in list(Path(f"/proc/{process}/fd").iterdir()):
            with contextlib.suppress(OSError):
                held.append(link.stat())
    return [stat for stat in held if stat.st_nlink == 0]


class Usage:
    """The memory and disk of a command that writes under `folder`. It is made before that starts."""

    def __init__(self, folder: Path, given_size: int = 0) -> None:
        self._folder, self._given_size, self._size = folder, given_size, 0
        # Older processes are skipped: none is the command's, and there are too many to read so often.
        self._older = all_processes()
        self._free_at_start = self._free_at_walk = self._free()
        self._walked = time.monotonic()
        self._look_due = self._walk_due = self._walked + _INTERVAL

    def excess(self, leader: int) -> str:
        """Which cap is passed, if it is time to look."""
        if (now := time.monotonic()) < self._look_due:
            return ""
        self._look_due = now + _INTERVAL
        running = all_processes()
        self._older &= running
        processes = processes_of(leader, running - self._older)
        is_filling = self._size + self._free_at_walk - self._free() > MAX_DISK / 2
        if now >= self._walk_due and (is_filling or now >= self._walked + _CALM_INTERVAL):
            self._walk()
        return self._memory_excess(processes) or self._disk_excess(processes)

    def excess_at_end(self) -> str:
        self._walk()
        return self._disk_excess([])

    def is_out_of_disk(self, output: str) -> bool:
        """Whether the disk gave out before the command could have reached its own cap."""
        is_said = "No space left on device" in output or "ENOSPC" in output
        return self._free_at_start < MAX_DISK and (is_said or self._free_at_walk < _NEARLY_FULL)

    def _free(self) -> int:
        return shutil.disk_usage(self._folder.parent).free

    def _walk(self) -> None:
        self._walked, self._free_at_walk = time.monotonic(), self._free()
        self._size = self._folder_size()
        self._walk_due = self._walked + _REST * (time.monotonic() - self._walked)

    def _memory_excess(self, processes: list[int]) -> str:
        sizes = [_memory_of(process) for process in processes]
        if max(sizes, default=0) > MAX_PROCESS_MEMORY:
            return f"more than {MAX_PROCESS_MEMORY / GB:g} GB of memory in one process"
        shares = (_memory_of(process, divides_shared=True) for process in processes)
        if sum(sizes) > MAX_MEMORY and sum(shares) > MAX_MEMORY:
            return f"more than {MAX_MEMORY / GB:g} GB of memory"
        return ""

    def _disk_excess(self, processes: list[int]) -> str:
        held = {stat.st_ino: stat.st_blocks for process in processes for stat in _deleted_files(process)}
        used = 512 * sum(held.values()) + self._size
        return f"more than {MAX_DISK / GB:g} GB on disk" if used > MAX_DISK else ""

    def _folder_size(self) -> int:
        """Without the given files. It uses no `os.walk`, which before Python 3.12 fails on a deep tree."""
        size, is_whole, waiting = -self._given_size, True, [str(self._folder)]
        counted: set[int] = set()
        while waiting and size <= MAX_DISK:
            try:
                for entry in list(os.scandir(waiting.pop())):
                    try:
                        stat = entry.stat(follow_symlinks=False)
                    except FileNotFoundError:
                        continue
                    size += max(0 if stat.st_ino in counted else 512 * stat.st_blocks, _SMALLEST_FILE)
                    counted.add(stat.st_ino)
                    if entry.is_dir(follow_symlinks=False):
                        waiting.append(entry.path)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                is_whole = False
        if is_whole:
            return size
        # A folder that is locked, or too deep for a path, is charged with all that the disk has lost.
        return max(size, self._free_at_start - self._free())


class Ran(NamedTuple):
    """How a command ended, and what it printed."""

    exit_code: int | None  # None if it was stopped at a limit.
    output: str  # Its start and its end, if it is long.
    whole: str = ""
    is_out_of_disk: bool = False  # The machine's disk is full, which is not the command's fault.

    @property
    def timed_out(self) -> bool:
        return self.exit_code is None and self.output.rpartition("Stopped: ")[2].startswith("timed out")


def run_limited(
    arguments: list[str],
    folder: Path,
    variables: dict[str, str],
    stdin: IO[bytes],
    timeout: float,
    stopping: threading.Event,
    given_size: int = 0,
) -> Ran:
    """Runs a program in a `scratch_folder`. Nothing that it started is left running."""
    usage = Usage(folder.parent, given_size)
    with Process(arguments, folder, variables, stdin, MAX_OUTPUT, merges_errors=True) as process:
        stopped = process.wait(
            timeout, lambda: "interrupted" * stopping.is_set() or usage.excess(process.pid)
        )
    stopped = stopped or usage.excess_at_end()
    whole = process.output.decode(errors="replace") + f"\nStopped: {stopped}." * bool(stopped)
    whole = whole if process.output else whole.lstrip("\n")
    exit_code = None if stopped else process.code
    return Ran(exit_code, shortened(whole), whole, usage.is_out_of_disk(whole))


def shortened(output: str, keep: str = "") -> str:
    if len(output) <= KEPT_OUTPUT:
        return output
    start, end = output[: KEPT_OUTPUT // 2], output[-KEPT_OUTPUT // 2 :]
    kept = f", with: {keep}" if keep in output and keep not in start and keep not in end else ""
    return f"{start}\n[… {len(output) - KEPT_OUTPUT:,} characters left out{kept} …]\n{end}"
