"""The one Textual widget: it draws rows through the Line API, and reads the mouse."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from rich.segment import Segment
from textual import events
from textual.geometry import Offset, Region
from textual.strip import Strip
from textual.widget import Widget

from reviewtui.reports.render.spans import JOINS, Row, between_cells, text_of, tinted, width_of
from reviewtui.reports.render.themes import Palette
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.pane import SCROLLBAR

WHEEL_ROWS = 3


class Drawn(Host, Protocol):
    """What the canvas asks of the app, besides what screens do."""

    def frame(self, width: int, height: int) -> list[Row]: ...
    def handle(self, action: Callable[[View], None]) -> None: ...


class _Thumb(NamedTuple):
    """A scrollbar that is held: what it moves, its rows, and how far below the window's start it is held."""

    viewports: list[Viewport]
    track: range
    grip: float

    def move_to(self, y: int) -> None:
        for viewport in self.viewports:
            if y <= self.track[0]:
                viewport.to_top()
            elif y >= self.track[-1]:
                viewport.to_bottom()
            else:
                viewport.to_share((y - self.track[0]) / len(self.track) - self.grip)


class Canvas(Widget):
    DEFAULT_CSS = "Canvas { width: 100%; height: 100%; }"

    def __init__(self, host: Drawn, palette: Palette) -> None:
        super().__init__()
        self.host, self.palette = host, palette
        self.rows: list[Row] = []
        self._drawn_at = (0, 0)
        self._stale = False
        self._drag: tuple[Region, Offset, Offset] | None = None
        self._thumb: _Thumb | None = None

    def use(self, palette: Palette) -> None:
        self.palette = palette
        self.refresh()

    def invalidate(self) -> None:
        """Asks for a new frame, once for however many keys come before it is made."""
        if not self._stale:
            self._stale = True
            self.app.call_later(self._update)

    def _update(self) -> None:
        old, self._stale = self.rows, False
        self._draw()
        changed = [y for y, row in enumerate(self.rows) if y >= len(old) or row != old[y]]
        if changed:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def _draw(self) -> None:
        self._drawn_at = width, height = self.size
        self.rows = self.host.frame(width, height) if width and height else []
        for y, start, end in self._selected():
            row = self.rows[y]
            inside = tinted(between_cells(row, start, end), "selected")
            self.rows[y] = between_cells(row, 0, start) + inside + between_cells(row, end, width)

    def render_line(self, y: int) -> Strip:
        if self._drawn_at != self.size:
            self._draw()
        row, width, style = self.rows[y] if y < len(self.rows) else [], self._drawn_at[0], self.palette.style
        strip = Strip([Segment(text, style(role)) for text, role in row if text], width_of(row))
        return strip.adjust_cell_length(width, style(""))

    def _selected(self) -> list[tuple[int, int, int]]:
        """Each row of the selection, with its first cell and its end."""
        if self._drag is None or self._drag[1] == self._drag[2]:
            return []
        area, *ends = self._drag
        first, last = sorted(ends, key=lambda point: (point.y, point.x))
        return [
            (y, first.x if y == first.y else area.x, last.x + 1 if y == last.y else area.right)
            for y in range(first.y, min(last.y + 1, len(self.rows)))
        ]

    def mouse(self, event: events.MouseEvent) -> None:
        at = event.offset
        if isinstance(event, events.MouseScrollDown | events.MouseScrollUp):
            rows = WHEEL_ROWS if isinstance(event, events.MouseScrollDown) else -WHEEL_ROWS
            self.host.handle(lambda view: view.wheel(at, rows))
        elif self._thumb and isinstance(event, events.MouseUp):
            self._thumb = None
        elif (thumb := self._thumb) and isinstance(event, events.MouseMove) and event.button == 1:
            self.host.handle(lambda view: thumb.move_to(at.y))
        elif isinstance(event, events.MouseDown):
            self._thumb = self._grab(at) if event.button == 1 else None
            area = self.host.view.area_at(at) or self.size.region
            self._drag = (area, at, at) if event.button == 1 and not self._thumb else None
        elif isinstance(event, events.MouseUp):
            self._release(event)
        elif isinstance(event, events.MouseMove) and self._drag and event.button == 1:
            area, start, _ = self._drag
            self._drag = (area, start, area.offset + (at - area.offset).clamp(*area.size))
            self.invalidate()

    def _spot(self, x: int, y: int) -> str:
        """The role that starts with @ in that cell."""
        row = self.rows[y] if 0 <= y < len(self.rows) else []
        roles = " ".join(role for _, role in between_cells(row, x, x + 1))
        return next((word for word in roles.split() if word[0] == "@"), "")

    def _grab(self, at: Offset) -> _Thumb | None:
        """Takes hold of any scrollbar here. Off its thumb, the thumb comes to the pointer."""
        self.host.view.size = self.host.size
        if self._spot(*at) != SCROLLBAR or not (viewports := self.host.view.viewports_at(at)):
            return None
        top = at.y
        while self._spot(at.x, top - 1) == SCROLLBAR:
            top -= 1
        height, (start, end) = viewports[0].height, viewports[0].extent() or (0, 1)
        share = (at.y - top) / height
        is_on_thumb = start - 1 / height < share <= end
        thumb = _Thumb(
            viewports, range(top, top + height), share - start if is_on_thumb else (end - start) / 2
        )
        if not is_on_thumb:
            self.host.handle(lambda view: thumb.move_to(at.y))
        return thumb

    def _release(self, event: events.MouseUp) -> None:
        selected, pressed, self._drag = self._selected(), self._drag, None
        self._draw()
        self.refresh()
        if selected:
            text = text_of(self._piece(*each) for each in selected)
            self.host.handle(lambda view: self._copy(text))
        elif pressed and event.y < len(self.rows):
            spot = self._spot(event.x, event.y).removeprefix("@")
            self.host.handle(lambda view: view.click(event.offset, spot))

    def _piece(self, y: int, start: int, end: int) -> Row:
        row = self.rows[y]
        marked = (index for index, (_, role) in enumerate(row) if JOINS[1] in role)
        joints = [row[index] for index in marked if start < width_of(row[:index]) <= end]
        return [span for span in between_cells(row, start, end) if span[0]] + joints

    def _copy(self, text: str) -> None:
        self.host.copy(text)
        self.host.tell(f"Copied {count(len(text), 'character')}.")
