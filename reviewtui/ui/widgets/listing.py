"""Textual's table, for a list of any length."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from rich.text import Text
from textual import events
from textual.message import Message
from textual.widgets import DataTable

from reviewtui.reports.render.spans import Row, clipped
from reviewtui.ui.bindings import SCROLLING, bindings

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp


class Listing(DataTable[Text], inherit_bindings=False):
    """A table measures every cell that it holds, so this one holds only the rows in view."""

    BINDINGS = bindings(*SCROLLING, "row_up", "row_down", next_unfinished="open")
    if TYPE_CHECKING:
        app: ReviewApp

    @dataclass
    class Chosen(Message):
        index: int

    def __init__(self) -> None:
        super().__init__(cursor_type="row", cursor_foreground_priority="renderable")
        self.index = self.length = self._top = 0
        self._height = 1
        self._held: object = None

    def show(
        self, columns: Sequence[tuple[str, int]], cells: Callable[[int], list[Row]], height: int
    ) -> None:
        """Each column has a heading and a width. `cells` makes the row at an index below `length`."""
        self._height = room = max(1, height - 1)
        self.move(0)
        self._top = max(0, min(self._top, self.index, self.length - room), self.index - room + 1)
        rows = [cells(index) for index in range(self._top, min(self._top + room, self.length))]
        if self._held != (held := (columns, rows, self.app.theme)):
            self._held = held
            self.clear(columns=True)
            for heading, width in columns:
                self.add_column(Text(heading), width=max(1, width))
            widths = [width for _, width in columns]
            self.add_rows(
                [self.app.text(clipped(*each)) for each in zip(row, widths, strict=True)] for row in rows
            )
        self.move_cursor(row=self.index - self._top, scroll=False)

    def move(self, rows: int) -> None:
        self.index = max(0, min(self.length - 1, self.index + rows))

    def action_row_down(self) -> None:
        self.move(1)

    def action_row_up(self) -> None:
        self.move(-1)

    action_scroll_down = on_mouse_scroll_down = action_row_down
    action_scroll_up = on_mouse_scroll_up = action_row_up

    def action_page_down(self) -> None:
        self.move(self._height)

    def action_page_up(self) -> None:
        self.move(-self._height)

    def action_top(self) -> None:
        self.index = 0

    def action_bottom(self) -> None:
        self.move(self.length)

    def action_next_unfinished(self) -> None:
        if self.length:
            self.post_message(self.Chosen(self.index))

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if 0 < event.y <= self.row_count:
            self.index = self._top + event.y - 1
            self.action_next_unfinished()
