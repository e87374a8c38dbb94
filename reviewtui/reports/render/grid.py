"""Tables: columns that share the width, or one record under another where they cannot."""

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import zip_longest

from reviewtui.reports.render.spans import GUTTER, Row, cells, padded, plain, width_of, wrap

_MIN_COLUMN = 8
_MAX_WORD = 36
_EMPTY: Row = []


class Grid:
    """A table, whose first row is the header."""

    def __init__(self, rows: Sequence[Sequence[Row]], gap: str = " │ ", right: Collection[int] = ()) -> None:
        self._rows, self._gap, self._right = rows, gap, right
        self._widths: dict[int, list[int] | None] = {}

    @cached_property
    def _natural(self) -> list[int]:
        return [max(1, *map(width_of, column)) for column in zip_longest(*self._rows, fillvalue=_EMPTY)]

    @cached_property
    def _unbroken(self) -> list[int]:
        """Each column's least width at which no word is broken."""
        columns = zip_longest(*self._rows, fillvalue=_EMPTY)
        words = ((word for cell in column for word in plain(cell).split()) for column in columns)
        return [min(_MAX_WORD, max(map(cells, column), default=1)) for column in words]

    def least(self, wrap_at: int) -> list[int]:
        """The columns' widths with no word broken, if only those wider than `wrap_at` wrap."""
        return [
            max(word, min(size, wrap_at)) for size, word in zip(self._natural, self._unbroken, strict=True)
        ]

    def fits(self, width: int, wrap_at: int) -> bool:
        return sum(size + len(self._gap) for size in self.least(wrap_at)) - len(self._gap) <= width

    def widths(self, width: int) -> list[int] | None:
        """The columns' widths, of which the widest give way first. None if they get too narrow."""
        if width not in self._widths:
            room = width - len(self._gap) * (len(self._natural) - 1)
            choices = (
                [max(floor, min(size, cap)) for size, floor in zip(self._natural, floors, strict=True)]
                for floors in (self._unbroken, [1] * len(self._natural))
                for cap in range(max(_MIN_COLUMN, min(max(self._natural), width)), _MIN_COLUMN - 1, -1)
            )
            self._widths[width] = next((sizes for sizes in choices if sum(sizes) <= room), None)
        return self._widths[width]

    def rule(self, width: int) -> list[Row]:
        widths = self.widths(width)
        joint = self._gap.replace(" ", "─").replace("│", "┼")
        return [[(joint.join("─" * size for size in widths) if widths else "─" * width, f"{GUTTER} faint")]]

    def row(self, index: int, width: int) -> list[Row]:
        widths = self.widths(width)
        if widths is None:
            return self._stacked(index, width)
        columns = [
            [[span for span in row if span[0]] for row in wrap(cell, size, [], [])]
            for cell, size in zip([*self._rows[index], *[_EMPTY] * len(widths)], widths, strict=False)
        ]
        rows = []
        for parts in zip_longest(*columns, fillvalue=_EMPTY):
            row: Row = []
            for column, (part, size) in enumerate(zip(parts, widths, strict=True)):
                row += [(self._gap, "faint")] if column else []
                spare = size - width_of(part)
                row += [(" " * spare, ""), *part] if column in self._right else [*part, (" " * spare, "")]
            rows.append(row)
        return rows

    def _stacked(self, index: int, width: int) -> list[Row]:
        indent = [("  ", GUTTER)]
        if index == 0:
            names = [span for cell in self._rows[0] if cell for span in ((" · ", "faint"), *cell)]
            return wrap(names[1:], width, [], [])
        rows = []
        for column, cell in enumerate(self._rows[index]):
            name = plain(self._rows[0][column]) if column < len(self._rows[0]) else ""
            label = [(f"{name}: ", "dim")] if name and column else []
            if cell:
                rows += wrap(label + cell, width, indent if column else [], indent)
        return rows or [padded([], width)]
