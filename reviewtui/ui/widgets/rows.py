"""The widgets that draw rows through Textual's Line API. They are as large as their rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

from rich.segment import Segment
from textual import events
from textual.geometry import Offset, Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from reviewtui.reports.render.spans import JOINS, Row, Span, between_cells, text_of, tinted, width_of
from reviewtui.reports.render.themes import Palette
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp

WHEEL_ROWS = 3
SCROLLBAR = "@scrollbar"


@lru_cache(maxsize=512)
def _strip(row: tuple[Span, ...], width: int, palette: Palette) -> Strip:
    segments = [Segment(text, palette.style(role)) for text, role in row if text]
    return Strip(segments, width_of(row)).adjust_cell_length(width, palette.style(""))


class Rows(Widget):
    """A role that starts with @ makes a span clickable, and `@do:x` runs the action x. Dragging copies."""

    if TYPE_CHECKING:
        app: ReviewApp

    @dataclass
    class Clicked(Message):
        widget: "Rows"
        at: Offset
        spot: str

    def __init__(self, id: str) -> None:
        super().__init__(id=id)
        self.rows: list[Row] = []
        self._extent = Size(0, 0)
        self._drag: tuple[Offset, Offset] | None = None

    def show(self, rows: list[Row]) -> None:
        old, self.rows = self.rows, rows
        if rows == old:
            return
        extent = Size(max(map(width_of, rows), default=0), len(rows))
        if extent != self._extent:
            self._extent = extent
            self.refresh(layout=True)
        else:
            self.refresh(*(Region(0, y, extent.width, 1) for y, row in enumerate(rows) if row != old[y]))

    def get_content_width(self, container: Size, viewport: Size) -> int:
        return self._extent.width

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self._extent.height

    def render_lines(self, crop: Region) -> list[Strip]:
        """Rows have no border or padding, so Textual's pass for those is spared."""
        return [self.render_line(y).crop(*crop.column_span) for y in crop.line_range]

    def render_line(self, y: int) -> Strip:
        row, width = self.rows[y] if y < len(self.rows) else [], self._extent.width
        if self._drag and y in (selected := self._selected()):
            start, end = selected[y]
            inside = tinted(between_cells(row, start, end), "selected")
            row = between_cells(row, 0, start) + inside + between_cells(row, end, width)
        return _strip(tuple(row), width, self.app.palette)

    def _selected(self) -> dict[int, tuple[int, int]]:
        """By row, the selection's first cell and its end."""
        if self._drag is None or self._drag[0] == self._drag[1]:
            return {}
        first, last = sorted(self._drag, key=lambda point: (point.y, point.x))
        return {
            y: (first.x if y == first.y else 0, last.x + 1 if y == last.y else self._extent.width)
            for y in range(max(0, first.y), min(last.y + 1, len(self.rows)))
        }

    def spot_at(self, x: int, y: int) -> str:
        row = self.rows[y] if 0 <= y < len(self.rows) else []
        roles = " ".join(role for _, role in between_cells(row, x, x + 1))
        return next((word for word in roles.split() if word[0] == "@"), "")

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if event.button == 1:
            self._drag = (event.offset, event.offset)
            self.capture_mouse()

    def on_mouse_move(self, event: events.MouseMove) -> None:
        if self._drag and event.button == 1:
            self._drag = (self._drag[0], event.offset.clamp(*self._extent))
            self.refresh()

    def on_mouse_up(self, event: events.MouseUp) -> None:
        selected, pressed, self._drag = self._selected(), self._drag, None
        self.release_mouse()
        if selected:
            text = text_of(self._piece(y, *cells) for y, cells in selected.items())
            self.app.copy_to_clipboard(text)
            self.app.tell(f"Copied {count(len(text), 'character')}.")
            self.refresh()
        elif pressed:
            spot = self.spot_at(*event.offset).removeprefix("@")
            self.post_message(self.Clicked(self, event.offset, spot))

    def on_mouse_release(self) -> None:
        self._drag = None

    def _piece(self, y: int, start: int, end: int) -> Row:
        row = self.rows[y]
        marked = (index for index, (_, role) in enumerate(row) if JOINS[1] in role)
        joints = [row[index] for index in marked if start < width_of(row[:index]) <= end]
        return [span for span in between_cells(row, start, end) if span[0]] + joints


class Pane(Rows):
    """Rows that show a lazy viewport, which the wheel and the scrollbar move."""

    def __init__(self, id: str, viewports: Callable[[], list[Viewport]]) -> None:
        """`viewports` gives all that scroll together, this pane's own first."""
        super().__init__(id)
        self._viewports = viewports
        self._thumb: tuple[range, float] | None = None  # The track's rows, and how far down it is held.

    def on_mouse_scroll_down(self) -> None:
        for viewport in self._viewports():
            viewport.scroll(WHEEL_ROWS)

    def on_mouse_scroll_up(self) -> None:
        for viewport in self._viewports():
            viewport.scroll(-WHEEL_ROWS)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        """Off its thumb, the scrollbar's thumb comes to the pointer."""
        if event.button != 1 or self.spot_at(event.x, event.y) != SCROLLBAR:
            return
        event.prevent_default()
        own = self._viewports()[0]
        top = next(y for y in range(event.y + 1) if self.spot_at(event.x, y) == SCROLLBAR)
        (start, end), share = own.extent() or (0, 1), (event.y - top) / own.height
        is_on_thumb = start - 1 / own.height < share <= end
        self._thumb = range(top, top + own.height), share - start if is_on_thumb else (end - start) / 2
        self.capture_mouse()
        if not is_on_thumb:
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if not (self._thumb and event.button == 1):
            return
        track, grip = self._thumb
        for viewport in self._viewports():
            if event.y <= track[0]:
                viewport.to_top()
            elif event.y >= track[-1]:
                viewport.to_bottom()
            else:
                viewport.to_share((event.y - track[0]) / len(track) - grip)

    def on_mouse_release(self) -> None:
        self._thumb = None
