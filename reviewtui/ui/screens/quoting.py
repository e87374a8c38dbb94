"""The line cursor that picks a confabulation's quote."""

from itertools import islice

from reviewtui.render.lines import Line
from reviewtui.render.viewport import Viewport


class Quoting:
    def __init__(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.anchor: int | None = None
        first = viewport.top[0]
        onwards = self._quotable(first, 1, 1) or self._quotable(first, -1, 1)
        self.cursor = onwards[0] if onwards else None

    def _quotable(self, start: int, step: int, most: int) -> list[int]:
        def has_text(line: Line) -> bool:
            return bool(line.source.strip() and line.rows(self.viewport.width))

        return list(
            islice((index for index, line in self.viewport.lines_from(start, step) if has_text(line)), most)
        )

    @property
    def lines(self) -> range:
        ends = [end for end in (self.cursor, self.anchor) if end is not None]
        return range(min(ends), max(ends) + 1) if ends else range(0)

    @property
    def quote(self) -> str:
        return self.viewport.source(self.lines[0], self.lines[-1])

    def move(self, lines: int) -> None:
        assert self.cursor is not None
        step = 1 if lines > 0 else -1
        self.cursor = [self.cursor, *self._quotable(self.cursor + step, step, abs(lines))][-1]
        self.viewport.reveal(self.cursor)

    def place(self, index: int, step: int = 1) -> None:
        self.cursor = [*self._quotable(index, step, 1), self.cursor][0]

    def toggle_extending(self) -> None:
        self.anchor = self.cursor if self.anchor is None else None
