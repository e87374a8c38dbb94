"""The screens that are one scrolling page. A line may open a stored answer."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from functools import partialmethod

from textual.app import ComposeResult

from reviewtui.cases.keys import ACTIONS, Keymap
from reviewtui.reports.parts import Target
from reviewtui.reports.render.lines import Line, blank, caption
from reviewtui.reports.render.spans import Row, padded, wrap
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.bindings import SCROLLING, Scrolls, bindings
from reviewtui.ui.screens.base import Page
from reviewtui.ui.widgets.bars import title_bar
from reviewtui.ui.widgets.frame import BARE, FRAME_WIDTH, Highlights, body_rows
from reviewtui.ui.widgets.rows import Pane, Rows

# Prose is hard to read in longer rows.
WIDEST = 150


class Document(Scrolls, Page):
    BINDINGS = bindings(
        *SCROLLING,
        "row_up",
        scroll_down="down",
        scroll_up="up",
        row_down="choose",
        next_unfinished="open",
        quit="quit",
    )

    def __init__(self, lines: Iterable[Line] = ()) -> None:
        super().__init__()
        self.fill(lines)

    def fill(self, lines: Iterable[Line]) -> None:
        self.viewport = Viewport(list(lines))
        self.viewport.line(1 << 62)
        self.chosen: int | None = None

    def body(self) -> ComposeResult:
        yield Pane("page", self.scrolled)

    def heading(self, width: int) -> list[Row]:
        raise NotImplementedError

    def footer_keys(self) -> list[str]:
        return ["scroll_down", "scroll_up"]

    def highlights(self) -> Highlights:
        return Highlights(chosen=self.chosen)

    def fit(self) -> list[Row]:
        """Gives the viewport its size, and returns the rows above it."""
        width, height = self.app.size
        heading = self.heading(width)
        self.viewport.resize(min(width - FRAME_WIDTH, WIDEST), height - len(heading) - 1)
        return heading

    def draw(self, width: int, height: int) -> None:
        self.show("heading", self.fit())
        self.show("page", body_rows(self.viewport, BARE, "", self.highlights()))
        self.offer(self.footer_keys(), self.hint("back", "back"))

    def around_action(self) -> AbstractContextManager[None]:
        self.fit()
        return super().around_action()

    def scrolled(self) -> list[Viewport]:
        return [self.viewport]

    def _choose(self, step: int) -> None:
        shown = [index for index, _ in self.viewport.visible()]
        start = (
            self.chosen + step if self.chosen is not None and self.chosen in shown else self.viewport.top[0]
        )
        found = next((index for index, line in self.viewport.lines_from(start, step) if line.target), None)
        if found is None:
            self.viewport.scroll(step)
        else:
            self.chosen = found
            self.viewport.reveal(found + 1 if self.viewport.line(found + 1) else found)
            self.viewport.reveal(found)

    action_row_down, action_row_up = partialmethod(_choose, 1), partialmethod(_choose, -1)

    def action_next_unfinished(self) -> None:
        if self.chosen is None:
            self._choose(1)
        if self.chosen is not None and (line := self.viewport.line(self.chosen)) and line.target:
            self.open_target(line.target)

    def open_target(self, target: Target) -> None:
        """Opens what a line rests on, where the screen has more to show."""

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        places = self.viewport.visible()[event.at.y :] if event.widget.id == "page" else []
        if places and (line := self.viewport.line(places[0][0])) and line.target:
            with self.app.attempt():
                self.chosen = places[0][0]
                self.open_target(line.target)


_LOOP = (
    ("only_a only_b both neither", "Score the row: only A, only B, both or neither"),
    ("confabulation", "Quote a confabulation: something that an answer made up"),
    ("next_unfinished", "Go on, once every row is scored"),
    ("undo", "Undo"),
    ("quit", "Quit. Everything is already saved"),
)
_QUOTING = (
    "While quoting, {scroll_down} and {scroll_up} move by a sentence or a line of code, v extends, "
    "{next_unfinished} marks, {note} adds why it is false, and {confabulation} withdraws a marked one."
)
_SAVING = "There is no save key: a mark is on disk before you see it. 'reviewtui help review' says more."


def _key_line(keys: str, does: str) -> Line:
    return Line(
        "", lambda width: wrap([(does, "")], width, padded([(f"  {keys} ", "key")], 18), padded([], 18))
    )


def _key_lines(keymap: Keymap, listed: Sequence[tuple[str, str]]) -> Iterator[Line]:
    for ids, does in listed:
        labels = (keymap.label(each) if each in keymap.keys else each for each in ids.split())
        yield _key_line(" ".join(labels), does)


def _lines(keymap: Keymap) -> Iterator[Line]:
    yield blank()
    yield caption([("All that a review needs", "strong")])
    yield from _key_lines(keymap, _LOOP)
    for group, actions in ACTIONS.items():
        yield blank()
        yield caption([(group, "strong")])
        yield from (_key_line(keymap.labels(action.id), action.does) for action in actions)
    yield blank()
    yield caption([(_QUOTING.format_map({action: keymap.label(action) for action in keymap.keys}), "dim")])
    yield caption([(_SAVING, "dim")])


class Help(Document):
    """The few keys that a review needs, and then every key."""

    def __init__(self, own: Sequence[tuple[str, str]] = ()) -> None:
        """With `own`, only those: each some actions or keys, and what they do on the screen below."""
        super().__init__()
        self.fill([blank(), *_key_lines(self.app.keymap, own)] if own else _lines(self.app.keymap))

    def heading(self, width: int) -> list[Row]:
        return [title_bar([("Keys", "strong")], [], width)]

    action_help = Page.action_back
