"""Finding an invention in an answer, and quoting it."""

from typing import NamedTuple

from textual.geometry import Offset

from reviewtui.records import Confabulation, Ref
from reviewtui.reports.render.lines import Line, Steps
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.screens.pane_area import JUMPS
from reviewtui.ui.screens.panes import Panes
from reviewtui.ui.widgets.pages import QUOTABLE, SuspectSpot, pattern_of


class QuoteCursor:
    """The line cursor that picks a confabulation's quote."""

    def __init__(self, viewport: Viewport) -> None:
        self.viewport = viewport
        self.other_end: int | None = None
        self.cursor: int | None = None

    def start(self) -> Steps[None]:
        """Puts the cursor on the first line in view that has text, or else on the nearest."""
        first = self.viewport.top[0]
        yield from self.place(first)
        if self.cursor is None:
            yield from self.place(first, -1)

    def _quotable(self, start: int, step: int, most: int) -> Steps[list[int]]:
        def has_text(line: Line) -> bool:
            return bool(line.source.strip() and line.rows(self.viewport.width))

        return self.viewport.find(has_text, start, step, most)

    @property
    def lines(self) -> range:
        ends = [end for end in (self.cursor, self.other_end) if end is not None]
        return range(min(ends), max(ends) + 1) if ends else range(0)

    @property
    def quote(self) -> str:
        return self.viewport.source(self.lines[0], self.lines[-1])

    def move(self, lines: int) -> Steps[None]:
        assert self.cursor is not None
        step = 1 if lines > 0 else -1
        onwards = yield from self._quotable(self.cursor + step, step, abs(lines))
        self.cursor = [self.cursor, *onwards][-1]
        self.viewport.reveal(self.cursor)

    def place(self, index: int, step: int = 1) -> Steps[None]:
        found = yield from self._quotable(index, step, 1)
        self.cursor = found[0] if found else self.cursor

    def toggle_extending(self) -> None:
        self.other_end = self.cursor if self.other_end is None else None


_PAGES = ("patch", *QUOTABLE)


class _Stop(NamedTuple):
    case: str
    ref: Ref
    side: int
    spot: SuspectSpot


class SuspectNavigator:
    """Goes from suspect to suspect, through both panes."""

    def __init__(self, screen: Panes) -> None:
        self._screen = screen
        self._last: _Stop | None = None
        self._line: int | None = None  # Where it was found, which tells it from a line that reads the same.

    def _stops(self) -> list[_Stop]:
        reading, pairing = self._screen.reading, self._screen.reading.pairing
        return [
            _Stop(pairing.case.id, ref, side, spot)
            for side, ref in enumerate(pairing.refs)
            for spot in reading.spots(side).distinct
        ]

    def go_to_next(self) -> Steps[None]:
        screen, side = self._screen, self._screen.session.cursor.side
        if not (stops := self._stops()):
            is_on = screen.session.workspace.settings.suspects
            none = "No suspects here. Not every name can be looked up."
            screen.host.tell(none if is_on else "Suspects are turned off in reviewtui.yaml.")
            return
        if self._last and self._last in stops and self._last.side == side:
            number = (stops.index(self._last) + 1) % len(stops)
        else:
            number = next((at for at, stop in enumerate(stops) if stop.side == side), 0)
        stop = stops[number]
        yield from self._show(stop)
        place = f", {number + 1} of {len(stops)}" if stops[1:] else ""
        # Like the code that it speaks of, it is not masked: a masked package would tell who is running.
        quotes = f" · {screen.keymap.label('confabulation')} quotes it" if self.in_view(stop.side) else ""
        screen.host.tell(f"Suspect in {SIDES[stop.side]}{place}: {stop.spot.suspect.why}{quotes}")

    def _show(self, stop: _Stop) -> Steps[None]:
        screen = self._screen
        for page in (*([screen.page] if screen.page in _PAGES else []), "answer"):
            if (line := (yield from stop.spot.line_in(screen.reading.page(page, stop.side)))) is not None:
                break
        self._last, self._line = stop, line
        screen.page, screen.opened = page, ""
        screen.focus(stop.side)
        screen.fit(*screen.size)
        if line is not None:
            viewport = screen.viewport(stop.side)
            # The reason may cover the last rows.
            if (line, 0) not in viewport.visible()[:-2]:
                viewport.jump(line, context=viewport.height // 3)
            if names := pattern_of([stop.spot]):
                viewport.show_match(line, names)

    def in_view(self, side: int) -> tuple[SuspectSpot, int] | None:
        """The suspect that was last gone to, with its line, while it is on screen and not yet quoted."""
        screen, last = self._screen, self._last
        if not last or not last.side == side == screen.session.cursor.side or screen.page not in _PAGES:
            return None
        quotes = (mark.quote for mark in screen.reading.pairing.shown(Confabulation, side))
        if last not in self._stops() or any(last.spot.suspect.text in quote for quote in quotes):
            return None
        viewport = screen.viewport(side)
        lines = ((at, viewport.line(at)) for at, _ in viewport.visible())
        shown = [at for at, line in lines if line and last.spot.is_on(line.source)]
        return (last.spot, next((at for at in shown if at == self._line), shown[0])) if shown else None


class ConfabulationMarker:
    """Chooses where the line cursor starts, and takes the keys while it shows."""

    def __init__(self, screen: Panes, suspects: SuspectNavigator) -> None:
        self._screen, self._suspects = screen, suspects
        self.quoting: QuoteCursor | None = None

    def would_withdraw(self) -> bool:
        """On another suspect in a marked answer, the key moves the quote there."""
        screen = self._screen
        side = screen.session.cursor.side
        return screen.session.pairing.is_fatal(side) and not self._suspects.in_view(side)

    def start(self) -> Steps[None]:
        screen = self._screen
        side = screen.session.cursor.side
        if screen.page == "patch":
            yield from screen.reading.page("answer", side).read()
        screen.opened = screen.opened if screen.fit(*screen.size)[0].panes else ""
        screen.fit(*screen.size)
        suspect = self._suspects.in_view(side)
        start = screen.reading.line_to_quote(screen.session.cursor.side) if screen.page == "patch" else None
        screen.page = screen.page if screen.page in QUOTABLE else "answer"
        screen.fit(*screen.size)
        quoting = QuoteCursor(screen.viewport(screen.session.cursor.side))
        yield from quoting.start()
        if suspect and (line := (yield from suspect[0].line_in(quoting.viewport))) is not None:
            yield from quoting.place(line)
        elif start is not None:
            yield from quoting.place(start)
            quoting.viewport.jump(start, context=quoting.viewport.height // 3)
        screen.focus(side)  # A click may have moved it meanwhile.
        if quoting.cursor is None:
            screen.host.tell("This answer has no line to quote.")
        else:
            self.quoting = quoting
            quoting.viewport.reveal(quoting.cursor)

    def do(self, quoting: QuoteCursor, action: str) -> None:
        screen = self._screen
        page = max(1, quoting.viewport.height // 2)
        steps = {"scroll_down": 1, "row_down": 1, "scroll_up": -1, "row_up": -1}
        steps |= {"page_down": page, "page_up": -page}
        if action in steps:
            screen.work("Reading", quoting.move(steps[action]), holds_all=True)
        elif action in JUMPS:
            screen.work("Reading", self._quote_after(quoting, action), holds_all=True)
        elif action == "next_unfinished":
            screen.session.marking.confabulate(quoting.quote)
        if action in ("next_unfinished", "back", "confabulation"):
            self.quoting = None

    def _quote_after(self, quoting: QuoteCursor, jump: str) -> Steps[None]:
        screen = self._screen
        yield from screen.jump(jump)
        at_end = jump == "bottom"
        yield from quoting.place(quoting.viewport.visible()[-1 if at_end else 0][0], -1 if at_end else 1)

    def click(self, quoting: QuoteCursor, at: Offset) -> None:
        screen = self._screen
        area, places = (
            screen.fit(*screen.size)[0].panes[screen.session.cursor.side],
            quoting.viewport.visible(),
        )
        clicked = places[max(0, min(at.y - area.y - 1, len(places) - 1))][0]
        screen.work("Reading", quoting.place(clicked), holds_all=True)
