"""Picks a quote by its parts, such as sentences and lines of code, and shows where a stored one stands."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate, islice
from typing import NamedTuple

from reviewtui.reports.render.lines import Line, Range, Steps, whole_line
from reviewtui.reports.render.spans import GUTTER, Row, between_cells, text_of, with_ranges
from reviewtui.reports.render.viewport import Viewport

# By a line's index, ranges in its source.
Ranges = dict[int, list[Range]]
_Covered = tuple[int, Line, Range]

# From a line's source to the text of its rows.

# Apart from formulas, masks and the pictures of control characters, what is drawn is in the source, in order.
_TOKEN = re.compile(r"<U\+\w{4}>|[▒␀-␟]|(\d+(?:\.\d+)*|[A-Za-z]+|\S)")


@lru_cache(maxsize=256)
def _parts(line: Line) -> list[Range]:
    return line.parts(line.source)


@lru_cache(maxsize=256)
def _alignment(line: Line, width: int) -> tuple[str, list[tuple[int, int, int]]]:
    """The drawn text, and for each word: its start in the source, its size and its start in that text."""
    rows, source = line.rows(width), line.source.replace("•", "*")
    drawn, words, read, shown = text_of(rows), [(0, 0, 0)], 0, 0
    for text, role in (span for row in rows for span in row if GUTTER not in span[1]):
        shown = drawn.index(text, shown)
        for token in _TOKEN.finditer(text.replace("•", "*")) if "maths" not in role else ():
            if token[1] and (at := source.find(token[1], read)) >= 0:
                words.append((at, len(token[1]), shown + token.start()))
                read = at + len(token[1])
        shown += len(text)
    return drawn, [*words, (len(source), 0, len(drawn))]


@lru_cache(maxsize=4096)
def _drawn(line: Line, width: int, start: int, end: int) -> Range:
    """Where this range of the source is in the text of the line's rows."""
    if line.insets:
        found, position = [], 0
        for inner, offsets in line.insets:
            if rows := inner.rows(width):
                if start < offsets[-1] and offsets[0] < end:
                    inside = bisect_left(offsets, start), min(bisect_left(offsets, end), len(inner.source))
                    found += [position + at for at in _drawn(inner, inner.width, *inside)]
                position += len(text_of(rows)) + 1
        return (found[0], found[-1]) if found else (0, 0)
    if line.parts is whole_line:
        return 0, len(text_of(line.rows(width)))
    drawn, words = _alignment(line, width)
    at, size, shown = words[max(0, bisect_left(words, (start,)) - 1)]
    first = shown + min(size, start - at)
    following = max(1, bisect_left(words, (end,)))
    at, size, shown = words[following - 1]
    ends_in_formula_or_mask = line.source[at + size : end].strip("*` \t\r\n")
    last = words[following][2] if ends_in_formula_or_mask else shown + min(size, end - at)
    text = drawn[first:last]
    return last - len(text.lstrip()), first + len(text.rstrip())


def highlighted(line: Line, rows: list[Row], ranges_in_line: Iterable[Range], role: str) -> list[Row]:
    """The line's rows, as last laid out, with the role on the cells that show those ranges of its source."""
    return with_ranges(rows, [_drawn(line, line.width, *each) for each in ranges_in_line], role)


# From a stored quote to the lines.

# So many characters around the lines in view are searched too.
_AROUND = 3000


def _spread(viewport: Viewport, first: int, start: int, end: int) -> Iterator[_Covered]:
    """A range that is counted from the start of a line, as the ranges in each line that it covers."""
    for index, line in viewport.lines_from(first):
        if line.source:
            yield index, line, (max(start, 0), min(end, len(line.source)))
        start, end = start - len(line.source), end - len(line.source)
        if end <= 0:
            return


def _cuts_a_part(line: Line, at: int) -> bool:
    parts = _parts(line)
    start, end = parts[number - 1] if (number := bisect_left(parts, (at,))) else (0, 0)
    return at < end and not line.source[start:at].isspace()


def _beyond(viewport: Viewport, index: int, step: int, size: int) -> int:
    """The line that is so many characters past this one, or the last that there is."""
    while size > 0 and (line := viewport.line(index + step)):
        index, size = index + step, size - len(line.source) - 1
    return index


def ranges_of(viewport: Viewport, quotes: Iterable[str], near: range) -> Ranges:
    """Where the quotes stand in these lines.

    A mark holds words and no place, so a sentence that is said twice is marked twice. The same words inside
    a longer sentence or line count only if they stand alone nowhere around.
    """
    wanted = tuple(filter(None, map(str.strip, quotes)))
    return _ranges_of(viewport, wanted, near) if wanted else {}


@lru_cache(maxsize=8)
def _ranges_of(viewport: Viewport, quotes: tuple[str, ...], near: range) -> Ranges:
    reach = _AROUND + max(map(len, quotes))
    first, last = _beyond(viewport, near.start, -1, reach), _beyond(viewport, near.stop - 1, 1, reach)
    sources = [line.source for _, line in islice(viewport.lines_from(first), last + 1 - first)]
    text, starts = "".join(sources), [0, *accumulate(map(len, sources))]
    ranges: Ranges = {}
    for quote in quotes:
        alone, inside, at = list[_Covered](), list[_Covered](), text.find(quote)
        while at >= 0:
            number = bisect_right(starts, at) - 1
            start = at - starts[number]
            found = list(_spread(viewport, first + number, start, start + len(quote)))
            is_inside = _cuts_a_part(found[0][1], start) or _cuts_a_part(found[-1][1], found[-1][2][1])
            (inside if is_inside else alone).extend(found)
            at = text.find(quote, at + len(quote))
        for index, _, each in alone or inside:
            if index in near:
                ranges.setdefault(index, []).append(each)
    return ranges


class _Part(NamedTuple):
    line: int
    start: int
    end: int


class QuoteCursor:
    """Stands on one part of an answer, or reaches from one to another."""

    def __init__(self, viewport: Viewport) -> None:
        self._viewport = viewport
        self._at: _Part | None = None
        self._other_end: _Part | None = None

    @property
    def viewport(self) -> Viewport:
        return self._viewport

    @viewport.setter
    def viewport(self, new: Viewport) -> None:
        """Keeps the place in the text, which the raw page may cut into other lines."""

        def moved(part: _Part) -> _Part | None:
            above = sum(len(line.source) for _, line in islice(self._viewport.lines_from(0), part.line))
            for index, line, (start, end) in _spread(new, 0, above + part.start, above + part.end):
                for each in _parts(line) if start < end else ():
                    if start < each[1] and each[0] < end:
                        return _Part(index, *each)
            return None

        if new is not self._viewport:
            self._at, self._other_end = (each and moved(each) for each in (self._at, self._other_end))
            self._viewport = new

    @property
    def is_placed(self) -> bool:
        return self._at is not None

    def _covered(self) -> Iterator[_Covered]:
        if self._at:
            first, last = sorted((self._at, self._other_end or self._at))
            for index, line in islice(self.viewport.lines_from(first.line), last.line + 1 - first.line):
                start = first.start if index == first.line else 0
                yield index, line, (start, last.end if index == last.line else len(line.source))

    @property
    def quote(self) -> str:
        return "".join(line.source[start:end] for _, line, (start, end) in self._covered())

    @property
    def ranges(self) -> Ranges:
        return {index: [each] for index, line, each in self._covered() if line.source}

    def marked(self, quotes: Iterable[str]) -> str | None:
        """The stored quote that the cursor's part overlaps. Of several, the shortest."""
        if not (at := self._at):
            return None
        for quote in sorted(quotes, key=len):
            found = ranges_of(self.viewport, [quote], range(at.line, at.line + 1)).get(at.line, ())
            if any(start < at.end and at.start < end for start, end in found):
                return quote
        return None

    def toggle_extending(self) -> None:
        self._other_end = None if self._other_end else self._at

    def _parts_in(self, index: int) -> list[_Part]:
        line = self.viewport.line(index)
        has_parts = line and _parts(line) and line.rows(self.viewport.width)
        return [_Part(index, *each) for each in _parts(line)] if line and has_parts else []

    def _shown(self, part: _Part) -> tuple[list[Row], Range]:
        """The rows of a part's line, and where the part is in their text."""
        line, width = self.viewport.line(part.line), self.viewport.width
        assert line
        return line.rows(width), _drawn(line, width, part.start, part.end)

    def _rows_of(self, part: _Part) -> range:
        rows, shown = self._shown(part)
        marked = enumerate(with_ranges(rows, [shown], "@part"))
        found = [number for number, row in marked if any("@part" in role for _, role in row)] or [0]
        return range(found[0], found[-1] + 1)

    def start(self) -> Steps[None]:
        """Goes to the first part that starts in view, or else to the nearest."""
        (top, row), places = self.viewport.top, self.viewport.visible()
        for index in dict.fromkeys(index for index, _ in places):
            parts = self._parts_in(index)
            hidden = bisect_left(parts, row, key=lambda each: self._rows_of(each)[0]) if index == top else 0
            if parts[hidden:] and (index, self._rows_of(parts[hidden])[0]) in places:
                self._at = parts[hidden]
                return
        yield from self.place(top, row=row)
        if not self._at:
            yield from self.place(top, -1)

    def place(
        self, index: int, step: int = 1, *, row: int = 0, column: int = 0, containing: str = ""
    ) -> Steps[None]:
        """Goes to a line, or to the next that can be quoted. It scrolls only if the part is out of view."""
        for number, line in self.viewport.lines_from(index, step):
            if parts := self._parts_in(number):
                self._at = parts[0 if step > 0 else -1]
                if number == index and (row or column):
                    *above, own = line.rows(self.viewport.width)[: row + 1]
                    before = len(text_of([between_cells(own, 0, column + 1)])) - 1
                    at = len(text_of([*above, []])) + max(0, before)
                    later = bisect_right(parts, at, 1, key=lambda each: self._shown(each)[1][0])
                    self._at = parts[later - 1]
                holding = (
                    each for each in parts if containing and containing in line.source[each.start : each.end]
                )
                self._at = next(holding, self._at)
                if {(number, each) for each in self._rows_of(self._at)}.isdisjoint(self.viewport.visible()):
                    yield from self.move(0)
                return
            yield None

    def move(self, parts: int) -> Steps[None]:
        """Goes so many parts on or back, and scrolls the one that it stops at into view."""
        if not (at := self._at):
            return
        step, left = 1 if parts > 0 else -1, abs(parts)
        for index, _ in self.viewport.lines_from(at.line, step):
            onwards = [each for each in self._parts_in(index) if (each > at if step > 0 else each < at)]
            taken = onwards[::step][:left]
            at, left = [at, *taken][-1], left - len(taken)
            if not left:
                break
            yield None
        self._at = at
        self.viewport.reveal(at.line, self._rows_of(at))
