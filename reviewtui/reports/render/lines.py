"""Lazy lines: each has its source and is laid out when it comes into view. Long work runs in steps."""

import re
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from threading import Thread
from typing import NamedTuple, TypeVar

from reviewtui.reports.parts import Target
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.spans import GUTTER, Row, padded, tinted, wrap
from reviewtui.text import visible

# A longer line is laid out in pieces, so that showing its start costs the same at any length.
PIECE = 6000
# Where a piece may end: never within a name, which would slip past the mask.
_PIECE_END = re.compile(r".*[。、，]|.*[.,;] |.* |.*[^!-~\r]")
_FENCE_LINE = re.compile(r"[\s>]*+(?:(?:```|~~~)\S*)?")

Range = tuple[int, int]


def whole_line(source: str) -> list[Range]:
    """One part, unless the line is blank or a fence inside another."""
    end = len(source.rstrip())
    return [] if _FENCE_LINE.fullmatch(source, 0, end) else [(0, end)]


def no_parts(source: str) -> list[Range]:
    return []


class Inset(NamedTuple):
    """A line that is drawn within another, in whose source it may be written with escapes."""

    line: "Line"
    offsets: Sequence[int]  # Where each of its characters is in that source, and where the last ends.


@dataclass(slots=True, eq=False)
class Line:
    source: str  # As written, with its line break. A quote is made of these.
    layout: Callable[[int], list[Row]]
    code: Callable[[], str] | None = None  # The whole block that this line belongs to.
    target: Target | None = None
    landmark: bool = False  # A place to jump to.
    parts: Callable[[str], list[Range]] = whole_line  # What of its source can be quoted, each on its own.
    insets: Sequence[Inset] = ()
    width: int = 0  # As last laid out.
    _rows: list[Row] | None = None

    def rows(self, width: int) -> list[Row]:
        if self._rows is None or self.width != width:
            self.width, self._rows = width, self.layout(width)
        return self._rows


def line_pieces(text: str, start: int = 0, end: int | None = None) -> Iterator[str]:
    """Each line with its line break; a very long one in parts."""
    end = len(text) if end is None else end
    while start < end:
        limit = min(start + PIECE, end)
        stop = text.find("\n", start, limit) + 1
        if not stop:
            pause = _PIECE_END.match(text, limit - 200, limit) if limit < end else None
            stop = pause.end() if pause else limit - (limit < end and text[limit - 1] == "\r")
        yield text[start:stop]
        start = stop


def drawable(source: str) -> str:
    """A source line without its line break, tabs or control characters."""
    return visible(source.removesuffix("\n").removesuffix("\r")).expandtabs(4)


def blank() -> Line:
    return Line("", lambda width: [padded([], width)])


def caption(row: Row, *, landmark: bool = False) -> Line:
    """A line of the program's own words. It has no source, so it cannot be quoted."""
    return Line("", lambda width: wrap(row, width, [], []), landmark=landmark)


def code_rows(row: Row, width: int, edge: Row, background: str = "code") -> list[Row]:
    """Code on its background, behind an edge of one cell or more."""
    first = tinted(edge, f"{GUTTER} {background}")
    rest = [*first, ("↪ ", f"{GUTTER} faint {background}")]
    rows = wrap([(text, f"{background} {role}") for text, role in row], width, first, rest, code=True)
    return [padded(each, width, background) for each in rows]


def plain_lines(text: str, mask: Mask = unmasked, role: str = "", edge: Row | None = None) -> Iterator[Line]:
    def layout(source: str, width: int) -> list[Row]:
        prefix = tinted(edge or [], GUTTER)
        return wrap([(mask(drawable(source)), role)], width, prefix, prefix)

    return (Line(source, partial(layout, source)) for source in line_pieces(text))


# Long work as a generator, so that a screen can read keys between its steps.

T = TypeVar("T")
# It yields wherever a key may be read: (done, total), or None if it cannot tell.
Steps = Generator[tuple[int, int] | None, None, T]
_WAIT_SECONDS = 0.005


def in_thread(compute: Callable[[], T]) -> Steps[T]:
    """Waits for one long call, made in a thread. It cannot be stopped, so it must change nothing."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(compute())
        except Exception as error:
            result.set_exception(error)

    thread = Thread(target=run, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(_WAIT_SECONDS)
        yield None
    return result.result()


def run_steps(steps: Steps[T]) -> T:
    """The work's result, with no pause."""
    while True:
        try:
            next(steps)
        except StopIteration as end:
            result: T = end.value
            return result
