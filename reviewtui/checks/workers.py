"""Runs built-in checks in child processes, which can be killed when a check takes too long."""

import atexit
import json
import os
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from reviewtui.cases.model import BUILT_IN, DEFAULT_TIMEOUT, Case, Check
from reviewtui.checks.verdict import Verdict
from reviewtui.errors import UserError
from reviewtui.records import MAX_ANSWER_BYTES
from reviewtui.sandbox.process import Process

TIME_LIMIT = 10.0
START_LIMIT = 120.0


class _Child(Process):
    def __init__(self) -> None:
        # A relative entry would let a file in the workspace stand in for a library.
        entries = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        paths = [entry for entry in entries if Path(entry).is_absolute()]
        paths.append(str(Path(__file__).resolve().parents[2]))
        # numpy, which pint imports, reserves memory for each of its threads.
        variables = {**os.environ, "PYTHONPATH": os.pathsep.join(paths), "OPENBLAS_NUM_THREADS": "1"}
        program = [sys.executable, "-P", "-m", "reviewtui.checks.builtin.worker"]
        super().__init__(program, Path(os.sep), variables, subprocess.PIPE, MAX_ANSWER_BYTES)
        self.interrupted = False


# A thread holds one child for the length of a check, so there are never more children than threads.
_lock = threading.Lock()
_idle: list[_Child] = []
_busy: set[_Child] = set()


def _take_child() -> _Child:
    with _lock:
        while _idle and not _idle[-1].is_running:
            _idle.pop().end()
        child = _idle.pop() if _idle else _Child()
        _busy.add(child)
        return child


def _ask(check: Check, request: dict[str, Any]) -> Verdict:
    if check.kind not in BUILT_IN:
        raise UserError(f"There is no check of the kind '{check.kind}'.")
    has_own_limit = check.asks_default_timeout or check.timeout != DEFAULT_TIMEOUT
    seconds = check.timeout if has_own_limit else TIME_LIMIT
    definition = {name: getattr(check, name) for name in ("kind", "value", "field", "tolerance")}
    try:
        child = _take_child()
    except OSError as error:
        return Verdict("not_run", f"The check could not be started: {error.strerror}.")
    started = reusable = False
    try:
        child.send(json.dumps({"check": definition, "seconds": seconds, **request}).encode())
        child.receive(START_LIMIT)
        started = True
        verdict = msgspec.convert(json.loads(child.receive(seconds)), Verdict)
        reusable = True
        return verdict
    except (OSError, ValueError) as error:
        if child.interrupted:
            return Verdict("not_run", "The check was interrupted.")
        if started and isinstance(error, TimeoutError):
            return Verdict("failed", f"Timed out after {seconds:g} s.", cause="timeout")
        return Verdict("not_run", "The check's process ended without a result.")
    finally:
        with _lock:
            _busy.discard(child)
            if reusable and not child.interrupted:
                _idle.append(child)
            else:
                child.end()


def run_built_in(check: Check, text: str, case: Case | None = None, *, is_cut_off: bool = False) -> Verdict:
    asked = "\n".join((case.prompt, *case.follow_ups)) if case else ""
    reply = {"text": text, "prompt": asked, "is_cut_off": is_cut_off}
    verdict = _ask(check, {"reply": reply, "unit": case and case.unit_beside(check)})
    has_basis = check.kind in ("number", "unit")
    return replace(verdict, basis=case.basis_of(check)) if case and has_basis else verdict


def validate(check: Check) -> Verdict:
    """Tries the check's own definition: `failed` if it is faulty, `not_run` if that cannot be told."""
    return _ask(check, {"reply": None, "unit": None})


@atexit.register
def stop_children() -> None:
    """Ends every worker. Checks in progress come back as `not_run`; a later one starts afresh."""
    with _lock:
        for child in _busy:
            child.interrupted = True
            child.kill()
        while _idle:
            _idle.pop().end()
