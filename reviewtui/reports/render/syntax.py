"""Highlights code with Pygments, only as far as it is read, and stops a lexer that takes too long."""

import gc
import signal
import threading
import time
from collections.abc import Callable, Iterator
from functools import cache
from itertools import islice
from types import FrameType
from typing import Any

from reviewtui.answers.fences import lexer_alias
from reviewtui.reports.render.spans import Row, plain

# Stops a call that takes too much processor time. Only a signal can stop a regular expression.

_TICK_SECONDS = 0.01
# Loading a module or a lexer's patterns is paid once, whatever the text, and must not be left half done.
_LOADING = ("_find_and_load", "process_tokendef")


class _Overdue(BaseException):
    """No `except Exception` in a library may swallow it."""


def can_interrupt() -> bool:
    """Windows has no such timer, and only the main thread gets signals."""
    return hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()


def _is_loading(frame: FrameType | None, caller: Callable[..., object]) -> bool:
    while frame and frame.f_code is not caller.__code__:
        if frame.f_code.co_name in _LOADING:
            return True
        frame = frame.f_back
    return False


def _time_left(seconds: float, call: Callable[[], object]) -> float:
    """Makes the call, and returns what is left of the time: nothing, if it was stopped or ran over.

    Only this thread's processor time counts, so a busy machine changes little.
    """
    end, last_tick = time.thread_time() + seconds, time.thread_time()
    if not can_interrupt():
        call()
        return max(0, end - time.thread_time())
    running = True

    def tick(_: int, frame: FrameType | None) -> None:
        nonlocal end, last_tick, running
        now = time.thread_time()
        end, last_tick = end + (now - last_tick) * _is_loading(frame, _time_left), now
        if running and now > end:
            running = False
            raise _Overdue

    # A collection of garbage would count against the call.
    collects, earlier = gc.isenabled(), signal.signal(signal.SIGVTALRM, tick)
    gc.disable()
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK_SECONDS, _TICK_SECONDS)
        call()
        running = False
    except _Overdue:
        return 0
    finally:
        running = False
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        # A last tick may be on its way to another thread, and by default it would end the program.
        signal.signal(signal.SIGVTALRM, earlier or signal.SIG_IGN)
        if collects:
            gc.enable()
    return max(0, end - time.thread_time())


# Colours lines within that limit.

# Some lexers take quadratic time on a long line.
_MAX_HIGHLIGHTED_LINE = 1000
# A lexer's budget of processor time. Each character that it colours adds a little back.
BUDGET_SECONDS = 0.06
_SECONDS_A_CHARACTER = 20e-6
_ROWS_AT_ONCE = 8
# Where a lexer cannot be stopped, it sees only so many lines at a time, and only short ones.
_UNGUARDED_LINES, _UNGUARDED_LINE = 40, 160

_ROLES = {
    "Comment.Preproc": "keyword",
    "Comment": "comment",
    "Keyword.Constant": "number",
    "Keyword.Type": "type",
    "Keyword": "keyword",
    "Operator.Word": "keyword",
    "Operator": "operator",
    "Literal.String.Interpol": "operator",
    "Literal.String": "string",
    "Literal": "number",
    "Name.Function": "function",
    "Name.Decorator": "function",
    "Name.Tag": "function",
    "Name.Class": "type",
    "Name.Exception": "type",
    "Name.Builtin": "type",
    "Name.Attribute": "type",
    "Name.Variable": "variable",
    "Generic.Inserted": "good",
    "Generic.Deleted": "bad",
    "Generic.Error": "bad",
    "Generic.Prompt": "comment",
    "Generic.Heading": "function",
    "Generic.Subheading": "function",
}


@cache
def _role(token: Any) -> str:
    name = str(token).removeprefix("Token.")
    return next((role for prefix, role in _ROLES.items() if name.startswith(prefix)), "")


@cache
def _lexer(alias: str) -> Any:
    from pygments.lexers import get_lexer_by_name

    return get_lexer_by_name(alias, startinline=True)


@cache
def language_of(path: str) -> str:
    """The language of a file, by its name; nothing if Pygments knows none."""
    from pygments.lexers import find_lexer_class_for_filename

    name = path.rpartition("/")[2]
    # Searching every lexer's patterns is slow, so it is left for names such as Makefile.
    if "." in name and (alias := lexer_alias(name.rpartition(".")[2].lower())):
        return alias
    lexer = find_lexer_class_for_filename(name)
    return lexer.aliases[0] if lexer and lexer.aliases else ""


class Highlighter:
    """Colours lines that are ready to draw: with no tabs, line breaks or control characters.

    From where the lexer runs out of time, the lines are plain.
    """

    def __init__(self, lines: list[str], language: str, seconds: float = BUDGET_SECONDS) -> None:
        self._lines, self._most = lines, seconds
        self._rows: list[Row] = []
        alias = lexer_alias(language) if language else None
        self._seconds = seconds if alias else 0
        self._pending = _highlighted(lines, _lexer(alias)) if alias else iter(())

    def _colour_more(self) -> None:
        done = len(self._rows)
        earned = _SECONDS_A_CHARACTER * sum(map(len, self._lines[done : done + _ROWS_AT_ONCE]))
        left = _time_left(
            self._seconds + min(earned, self._most),
            lambda: self._rows.extend(islice(self._pending, _ROWS_AT_ONCE)),
        )
        self._seconds = min(left, self._most) if len(self._rows) > done else 0

    def row(self, index: int) -> Row:
        while len(self._rows) <= index and self._seconds:
            self._colour_more()
        # A lexer may drop or change text, and the text matters more than its colours.
        if index < len(self._rows) and plain(self._rows[index]) == self._lines[index]:
            return self._rows[index]
        return [(self._lines[index], "")]


def _highlighted(lines: list[str], lexer: Any) -> Iterator[Row]:
    guarded = can_interrupt()
    size, longest = (len(lines), _MAX_HIGHLIGHTED_LINE) if guarded else (_UNGUARDED_LINES, _UNGUARDED_LINE)
    for start in range(0, len(lines), size):
        # Spaces alone have no colour, and are what most slow patterns stick on.
        shown = (
            line if len(line) <= longest and line.strip() else "" for line in lines[start : start + size]
        )
        yield from _rows("".join(f"{line}\n" for line in shown), lexer)


def _rows(code: str, lexer: Any) -> Iterator[Row]:
    row: Row = []
    for _, token, text in lexer.get_tokens_unprocessed(code):
        role = _role(token)
        for number, piece in enumerate(text.split("\n")):
            if number:
                yield row
                row = []
            if row and (row[-1][1] == role or piece.isspace()):
                row[-1] = (row[-1][0] + piece, row[-1][1])
            elif piece:
                row.append((piece, role))
