"""The child process. For each request line it writes one line when its imports are done, then the verdict."""

import contextlib
import faulthandler
import importlib
import json
import sys
from collections.abc import Callable

import msgspec

from reviewtui.cases.model import BUILT_IN, Check
from reviewtui.checks.builtin.model import AnswerText, FaultyCheckError, Judge, UnreadableError, quoted
from reviewtui.checks.verdict import CUT_OFF, Verdict, agreed, in_doubt
from reviewtui.errors import INSTALL_SCIENCE
from reviewtui.text import encodable

MEMORY_LIMIT = 2 * 1024**3
GRACE_SECONDS = 5
NO_EXTRA = f"It needs the science extra. {INSTALL_SCIENCE}"

_Prepare = Callable[[Check, str | None], Judge]
_READS_A_RESULT = ("number", "unit", "expression", "choice")


def _verdict(prepare: _Prepare, check: Check, unit: str | None, reply: AnswerText | None) -> Verdict:
    try:
        judge = prepare(check, unit)
    except (FaultyCheckError, UnreadableError) as fault:
        if reply is None:
            return Verdict("failed", str(fault))
        return Verdict("not_run", f"The check {quoted(check.label)} is faulty: {fault}")
    if reply is None:
        return Verdict("passed")
    try:
        readings = judge(reply)
    except UnreadableError as error:
        return Verdict("failed", str(error), cause="value")
    except (MemoryError, RecursionError, OverflowError):
        return Verdict("failed", "The answer is too large or too deeply nested to check.", cause="value")
    verdicts = []
    for what, (passed, output, doubt) in readings:
        verdict = Verdict(
            "passed" if passed else "failed", encodable(output), cause=None if passed else "value"
        )
        doubt = CUT_OFF if passed and reply.is_cut_off and check.kind in _READS_A_RESULT else doubt
        what, doubt = encodable(what), encodable(doubt)
        verdicts.append((what, in_doubt(verdict, what, doubt) if doubt else verdict))
    return agreed(verdicts)


def _say(message: object) -> None:
    print(json.dumps(msgspec.to_builtins(message)), flush=True)


def _serve(line: bytes) -> Verdict:
    request = json.loads(line)
    check = Check(**request["check"])
    try:
        module = importlib.import_module(f"{__package__}.{BUILT_IN[check.kind].module}")
    except ImportError as error:
        return Verdict("not_run", f"{NO_EXTRA}\n{error}")
    finally:
        _say("ready")
    # Ends this process even if its parent is no longer there to kill it.
    faulthandler.dump_traceback_later(request["seconds"] + GRACE_SECONDS, exit=True)
    try:
        return _verdict(
            module.prepare, check, request["unit"], request["reply"] and AnswerText(**request["reply"])
        )
    except Exception as error:  # pint and sympy raise errors of every kind.
        return Verdict(
            "not_run", encodable(f"The check broke down: {type(error).__name__} {quoted(str(error))}.")
        )
    finally:
        faulthandler.cancel_dump_traceback_later()


def main() -> None:
    # Windows has no such limit, and macOS refuses it.
    with contextlib.suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_LIMIT, MEMORY_LIMIT))
    for line in sys.stdin.buffer:
        _say(_serve(line))


if __name__ == "__main__":
    main()
