"""The screens that are one scrolling page. A line may open a stored answer."""

from collections.abc import Iterable, Iterator
from functools import partial

from textual.geometry import Offset

from reviewtui.cases.keys import ACTIONS, Keymap
from reviewtui.reports.parts import Target
from reviewtui.reports.render.lines import Line, blank, caption
from reviewtui.reports.render.spans import Row, padded, wrap
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.bars import key_bar, title_bar
from reviewtui.ui.widgets.pane import BARE, FRAME_WIDTH, Highlights, body_rows

# Prose is hard to read in longer rows.
WIDEST = 150


class Document(View):
    def __init__(self, host: Host, lines: Iterable[Line] = ()) -> None:
        super().__init__(host)
        self.show(lines)

    def show(self, lines: Iterable[Line]) -> None:
        self.viewport = Viewport(list(lines))
        self.viewport.line(1 << 62)
        self.chosen: int | None = None

    def heading(self, width: int) -> list[Row]:
        raise NotImplementedError

    def hints(self) -> list[tuple[str, str] | Row]:
        return [("scroll_down", "down"), ("scroll_up", "up"), ("back", "back")]

    def highlights(self) -> Highlights:
        return Highlights(cursor=() if self.chosen is None else (self.chosen,), cursor_role="cursor")

    def _fit(self, width: int, height: int) -> list[Row]:
        heading = self.heading(width)
        self.viewport.resize(min(width - FRAME_WIDTH, WIDEST), height - len(heading) - 1)
        return heading

    def draw(self, width: int, height: int) -> list[Row]:
        heading = self._fit(width, height)
        body = body_rows(self.viewport, BARE, "", self.highlights())
        return [*heading, *body, key_bar(self.keymap, self.hints(), width)]

    def do(self, action: str) -> None:
        self._fit(*self.size)
        super().do(action)

    def scroll(self, rows: int) -> None:
        self.viewport.scroll(rows)

    def do_top(self) -> None:
        self.viewport.to_top()

    def do_bottom(self) -> None:
        self.viewport.to_bottom()

    def _choose(self, step: int) -> None:
        shown = [index for index, _ in self.viewport.visible()]
        start = (
            self.chosen + step if self.chosen is not None and self.chosen in shown else self.viewport.top[0]
        )
        found = next((index for index, line in self.viewport.lines_from(start, step) if line.target), None)
        if found is None:
            self.scroll(step)
        else:
            self.chosen = found
            self.viewport.reveal(found + 1 if self.viewport.line(found + 1) else found)
            self.viewport.reveal(found)

    def do_row_down(self) -> None:
        self._choose(1)

    def do_row_up(self) -> None:
        self._choose(-1)

    def do_next_unfinished(self) -> None:
        if self.chosen is None:
            self._choose(1)
        if self.chosen is not None and (line := self.viewport.line(self.chosen)) and line.target:
            self.open_target(line.target)

    def open_target(self, target: Target) -> None:
        """Opens what a line rests on, where the screen has more to show."""

    def viewports_at(self, at: Offset) -> list[Viewport]:
        return [self.viewport]

    def click(self, at: Offset, spot: str) -> None:
        places, y = self.viewport.visible(), at.y - len(self.heading(self.size.width))
        if 0 <= y < len(places) and (line := self.viewport.line(places[y][0])) and line.target:
            self.chosen = places[y][0]
            self.open_target(line.target)
        else:
            super().click(at, spot)


_LOOP = (
    (("only_a", "only_b", "both", "neither"), "Score the row: only A, only B, both or neither"),
    (("confabulation",), "Quote something that an answer invented"),
    (("next_unfinished",), "Go on to the next case"),
    (("undo",), "Undo"),
    (("quit",), "Quit. Everything is already saved"),
)
_QUOTING = (
    "While quoting, {scroll_down} and {scroll_up} move the line cursor, v extends it, "
    "{next_unfinished} confirms and {back} cancels."
)
_SAVING = "There is no save key: a mark is on disk before you see it. 'reviewtui help review' says more."


def _lines(keymap: Keymap) -> Iterator[Line]:
    def layout(keys: str, does: str, width: int) -> list[Row]:
        return wrap([(does, "")], width, padded([(f"  {keys} ", "key")], 18), padded([], 18))

    yield blank()
    yield caption([("All that a review needs", "strong")])
    yield from (Line("", partial(layout, " ".join(map(keymap.label, ids)), does)) for ids, does in _LOOP)
    for group, actions in ACTIONS.items():
        yield blank()
        yield caption([(group, "strong")])
        yield from (Line("", partial(layout, keymap.labels(action.id), action.does)) for action in actions)
    yield blank()
    yield caption([(_QUOTING.format_map({action: keymap.label(action) for action in keymap.keys}), "dim")])
    yield caption([(_SAVING, "dim")])


class Help(Document):
    """The few keys that a review needs, and then every key."""

    def __init__(self, host: Host) -> None:
        super().__init__(host, _lines(host.keymap))

    def heading(self, width: int) -> list[Row]:
        return [title_bar([("Keys", "strong")], [], width)]

    def do_help(self) -> None:
        self.host.close()
