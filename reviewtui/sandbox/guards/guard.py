"""Notes whether an answer's code ends, with success, a Python program that it is only a part of.

The answer's first line calls `watch`. It runs on the check's own Python.
"""

from __future__ import annotations

import dis
import os
import re
import sys
import traceback
from types import CodeType, FrameType, TracebackType
from typing import Any

_DOES_NOTHING = ("POP_TOP", "LOAD_CONST", "RETURN_VALUE", "RETURN_CONST", "NOP")


def watch(answer: FrameType, lines: int) -> None:
    """Starts watching. An answer's further files join the first one's watch."""
    places = vars(sys).setdefault("answer_places", {})
    is_first, own_lines = not places, range(answer.f_lineno, answer.f_lineno + lines + 1)
    places.update({id(code): (code, own_lines) for code in _within(answer.f_code)})
    frames = [frame for frame, _ in traceback.walk_stack(answer)]
    is_followed = max(line or 0 for _, line in dis.findlinestarts(answer.f_code)) > own_lines[-1]
    is_script = all(map(_only_launches, frames[1:])) and not is_followed
    is_watched = re.search(os.environ["REVIEWTUI_RUNNER"], "/".join(sys.argv[0].split("/")[-2:]) or "-")
    if is_script or not is_first or not is_watched:
        return
    process, really_exit, cut_short = os.getpid(), os._exit, False

    def is_answers(frame: FrameType, line: int) -> bool:
        return id(frame.f_code) in places and line in places[id(frame.f_code)][1]

    def note() -> None:
        if os.getpid() == process:
            os.close(os.open(os.environ["REVIEWTUI_ENDED"], os.O_CREAT))

    def exit_now(status: int) -> None:
        caller = sys._getframe().f_back
        if status == 0 and (caller is None or is_answers(caller, caller.f_lineno)):
            note()
        really_exit(status)

    def skips_tests(step: TracebackType | None) -> bool:
        """Whether the answer raised this, at a point where the tests had more to do."""
        skips = is_followed
        while step and not is_answers(step.tb_frame, step.tb_lineno):
            skips = skips or _has_more_to_do(step.tb_frame, step.tb_lasti)
            step = step.tb_next
        return step is not None and skips

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        nonlocal cut_short
        if event == "exception":
            _, error, steps = argument
            cut_short = isinstance(error, SystemExit) and not error.code and skips_tests(steps)
        is_unwinding = event == "return" and "RETURN" not in dis.opname[frame.f_code.co_code[frame.f_lasti]]
        if cut_short and is_unwinding:
            note()
        return trace

    vars(os)["_exit"] = exit_now
    sys.addaudithook(lambda event, _: note() if event == "os.exec" else None)
    # Only the outermost frame is traced: what leaves it ends the program.
    frames[-1].f_trace = trace
    sys.settrace(lambda frame, event, argument: None)


def _within(code: CodeType) -> list[CodeType]:
    return [
        code,
        *(each for inner in code.co_consts if isinstance(inner, CodeType) for each in _within(inner)),
    ]


def _only_launches(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__") == "runpy"


def _has_more_to_do(frame: FrameType, offset: int) -> bool:
    """Whether anything but returning is left after the call that a test is in."""
    left = (step.opname for step in dis.get_instructions(frame.f_code) if step.offset > offset)
    return not _only_launches(frame) and any(name not in _DOES_NOTHING for name in left)
