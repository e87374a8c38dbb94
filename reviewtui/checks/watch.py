"""Follows a check's command until it ends or passes a cap."""

import threading
from pathlib import Path
from typing import IO, NamedTuple

from reviewtui.checks.usage import Usage
from reviewtui.processes.runner import Process
from reviewtui.text import MB

MAX_OUTPUT = 10 * MB
KEPT_OUTPUT = 16_000


class Ran(NamedTuple):
    exit_code: int | None  # None if it was stopped at a limit.
    output: str  # Its start and its end, if it is long.
    whole: str = ""
    is_out_of_disk: bool = False  # The machine's own, not the command's share.

    @property
    def timed_out(self) -> bool:
        return self.exit_code is None and self.output.rpartition("Stopped: ")[2].startswith("timed out")


def watch(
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
