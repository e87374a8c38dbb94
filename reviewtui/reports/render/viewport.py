"""A window on lines that are made only as they are needed.

Its place is a line and a row within it, so neither scrolling nor a resize needs the height of the whole.
"""

import gc
import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from itertools import count, islice

from reviewtui.reports.render.lines import Line, Steps, run_steps
from reviewtui.reports.render.spans import Row, text_of, with_matches

_LINES_A_STEP = 50
# Lines are frozen out of garbage collection, which over millions of them would block keys for seconds.
_LINES_TO_FREEZE = 20_000


class Viewport:
    def __init__(self, lines: Iterable[Line], length: int = 0) -> None:
        """`length` is roughly that of all the lines' source, for the scrollbar."""
        self._pending, self._length = iter(lines), length
        self._lines: list[Line] = []
        self._offsets = [0]
        self._landmarks: list[int] = []
        self._complete = False
        self.width, self.height = 80, 24
        self.top = (0, 0)

    def line(self, index: int) -> Line | None:
        while len(self._lines) <= index and not self._complete:
            if (line := next(self._pending, None)) is None:
                self._complete = True
            else:
                if line.landmark:
                    self._landmarks.append(len(self._lines))
                self._lines.append(line)
                if len(self._lines) % _LINES_TO_FREEZE == 0:
                    gc.freeze()
                self._offsets.append(self._offsets[-1] + max(len(line.source), 1))
        return self._lines[index] if 0 <= index < len(self._lines) else None

    def lines_from(self, index: int, step: int = 1) -> Iterator[tuple[int, Line]]:
        for position in count(index, step):
            if (line := self.line(position)) is None:
                return
            yield position, line

    def _progress(self, index: int) -> tuple[int, int]:
        return self._offsets[index], max(self._length, self._offsets[-1])

    def read(self, until: Callable[[], bool] = lambda: False) -> Steps[None]:
        """Makes the rest of the lines, after which any jump is quick."""
        while not self._complete and not until():
            self.line(len(self._lines) + _LINES_A_STEP)
            yield self._progress(len(self._lines))

    def read_to_landmark(self, number: int) -> Steps[None]:
        """Reads as far as a landmark, counted from 1."""
        return self.read(until=lambda: len(self._landmarks) >= number)

    def find(
        self, test: Callable[[Line], object], start: int = 0, step: int = 1, most: int | None = None
    ) -> Steps[list[int]]:
        """The lines from there on that pass the test."""
        found = []
        for index, line in self.lines_from(start, step):
            if test(line):
                found.append(index)
                if len(found) == most:
                    break
            yield self._progress(index)
        return found

    def _places(self, start: tuple[int, int]) -> Iterator[tuple[int, int]]:
        """Every row from there on."""
        for index, line in self.lines_from(start[0]):
            yield from (
                (index, row) for row in range(start[1] * (index == start[0]), len(line.rows(self.width)))
            )

    def _places_before(self, end: tuple[int, int]) -> Iterator[tuple[int, int]]:
        yield from ((end[0], row) for row in reversed(range(end[1])))
        for index, line in self.lines_from(end[0] - 1, -1):
            yield from ((index, row) for row in reversed(range(len(line.rows(self.width)))))

    def resize(self, width: int, height: int) -> None:
        width, height = max(width, 4), max(height, 1)
        if (width, height) != (self.width, self.height):
            self.top = (self.top[0], self.top[1] if width == self.width else 0)
            self.width, self.height = width, height
            self.scroll(0)

    def rows_up_to(self, width: int, most: int) -> int:
        """How many rows the whole takes at this width, or `most` if more."""
        rows = 0
        for _, line in self.lines_from(0):
            if (rows := rows + len(line.rows(width))) >= most:
                return most
        return rows

    def visible(self) -> list[tuple[int, int]]:
        return list(islice(self._places(self.top), self.height))

    def row(self, place: tuple[int, int]) -> Row:
        return self._lines[place[0]].rows(self.width)[place[1]]

    def scroll(self, rows: int) -> None:
        if rows > 0:
            self.top = [self.top, *islice(self._places(self.top), rows + 1)][-1]
        if self.top != (0, 0):
            back = max(-rows, self.height - len(self.visible()))
            self.top = [self.top, *islice(self._places_before(self.top), back)][-1]

    def to_top(self) -> None:
        self.top = (0, 0)

    def to_bottom(self) -> None:
        self.line(1 << 62)
        self.top = (len(self._lines), 0)
        self.scroll(0)

    def to_share(self, share: float) -> None:
        """Starts the window that far down, from 0 to 1, as `extent` measures it."""
        while not self._complete and self._offsets[-1] <= share * max(self._length, self._offsets[-1] + 1):
            self.line(len(self._lines))
        if not self._lines:
            return
        offset = max(0, share) * (
            self._offsets[-1] if self._complete else max(self._length, self._offsets[-1])
        )
        index = min(bisect_right(self._offsets, offset), len(self._lines)) - 1
        start, end = self._offsets[index : index + 2]
        self.top = (index, 0)
        self.scroll(int((offset - start) / (end - start) * len(self._lines[index].rows(self.width))))

    def jump(self, index: int, context: int = 0) -> None:
        self.top = (index, 0)
        self.scroll(-context)

    def reveal(self, index: int, rows: range | None = None) -> None:
        """Scrolls as little as it takes to show the line, or these rows of it."""
        rows = rows or range(len(self._lines[index].rows(self.width)))
        first, last = (index, rows.start), (index, rows.stop - 1)
        if first < self.top or len(rows) > self.height:
            self.top = first
            self.scroll(0)
        elif rows and last not in self.visible():
            self.top = last
            self.scroll(1 - self.height)

    def show_match(self, index: int, pattern: re.Pattern[str]) -> None:
        rows = with_matches(self._lines[index].rows(self.width), pattern)
        matching = (number for number, row in enumerate(rows) if any("match" in role for _, role in row))
        place = index, next(matching, 0)
        if place not in self.visible():
            self.top = place
            self.scroll(-(self.height // 3))

    def to_landmark(self, step: int) -> None:
        if step > 0:
            run_steps(self.read_to_landmark(number := self.landmarks_above() + 1))
        else:
            number = bisect_left(self._landmarks, self.top[0] + bool(self.top[1]))
        if 0 < number <= len(self._landmarks):
            self.jump(self._landmarks[number - 1])

    def landmarks_above(self) -> int:
        self.line(self.top[0])
        return bisect_right(self._landmarks, self.top[0])

    def to_nth_landmark(self, number: int) -> None:
        """Scrolls to a landmark, counted from 1; 0 is the top, and -1 the last."""
        run_steps(self.read() if number < 0 else self.read_to_landmark(number))
        self.jump([0, *self._landmarks[: None if number < 0 else number]][-1])

    def extent(self) -> tuple[float, float] | None:
        """Where the window starts and ends, from 0 to 1; None if it shows everything."""
        places = list(islice(self._places(self.top), self.height + 1))
        at_top = next(self._places_before(self.top), None) is None
        if not places or (at_top and len(places) <= self.height):
            return None
        whole = self._offsets[-1] if self._complete else max(self._length, self._offsets[-1] + 1)

        def share(place: tuple[int, int]) -> float:
            start, end = self._offsets[place[0] : place[0] + 2]
            return (start + (end - start) * place[1] / len(self._lines[place[0]].rows(self.width))) / whole

        return 0 if at_top else share(places[0]), 1 if len(places) <= self.height else share(places[-1])

    def search(self, pattern: re.Pattern[str]) -> Steps[list[int]]:
        """The lines that show a match. What is masked is not found."""

        def shows(line: Line) -> object:
            source = line.source
            may_show = (
                not source
                or line.insets
                or (not line.code and ("$" in source or "\\" in source))  # A formula shows other signs.
                or pattern.search(source)
                or pattern.search(source.replace("*", "").replace("`", ""))
            )
            return may_show and pattern.search(text_of(line.rows(self.width)))

        return self.find(shows)
