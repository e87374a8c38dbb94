"""`capture --chats`: the user's own prompts, to search and tick."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding

from reviewtui.capture.chats.drafts import remarks_on
from reviewtui.capture.chats.history import Prompt
from reviewtui.reports.render.lines import Line, blank, caption, plain_lines
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, one_line
from reviewtui.ui.bindings import fixed
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.dialogs import LineInput
from reviewtui.ui.widgets.bars import hint
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, box
from reviewtui.ui.widgets.listing import Listing
from reviewtui.ui.widgets.rows import Rows

_PREVIEW = 5000
_MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10}


class ChatPrompts(Page, inherit_bindings=False):
    """Letters are the search, so its keys are its own."""

    BINDINGS = fixed(tick=("tab", "tick"), tick_all=("ctrl+a", "tick all shown"))
    BINDINGS += fixed(take=("enter", "make drafts"), back=("escape", ""))
    BINDINGS += [Binding(key, f"move({rows})") for key, rows in _MOVES.items()]

    def __init__(self, prompts: Sequence[Prompt], ticked: int, taken: list[Prompt]) -> None:
        """Starts with the first `ticked` prompts ticked. Enter puts the ticked ones into `taken`."""
        super().__init__()
        self._prompts, self._taken, self._ticked = prompts, taken, set(prompts[:ticked])
        self._words = {
            each: f"{each.day} {each.turn.model} {each.turn.prompt}".casefold() for each in prompts
        }
        self._found, self._query = list(prompts), ""
        self._search, self._listing = LineInput(placeholder="Type to search", compact=True), Listing()
        self._listing.can_focus, self._listing.length = False, len(prompts)
        self._warned_of: set[Prompt] = set()

    def body(self) -> ComposeResult:
        yield from (self._search, self._listing, Rows(id="preview"))

    def on_input_changed(self) -> None:
        if (query := self._search.value.casefold()) == " ":
            self._search.clear()
            self.action_tick()
        elif query != self._query:
            found = self._found if query.startswith(self._query) else list(self._prompts)
            for word in query.split():
                found = [each for each in found if word in self._words[each]]
            self._found, self._query, self._listing.index, self._listing.length = found, query, 0, len(found)

    def on_listing_chosen(self, event: Listing.Chosen) -> None:
        self._ticked ^= {self._found[event.index]}

    def action_move(self, rows: int) -> None:
        self._listing.move(rows)

    def action_tick(self) -> None:
        self._ticked ^= set(self._found[self._listing.index :][:1])
        self._listing.move(1)

    def action_tick_all(self) -> None:
        shown = set(self._found)
        self._ticked = self._ticked - shown if shown <= self._ticked else self._ticked | shown

    def action_take(self) -> None:
        if self._ticked:
            self._taken += [each for each in self._prompts if each in self._ticked]
            self.app.exit()
        else:
            self.app.tell("Nothing is ticked. Tab ticks a prompt.")

    def action_back(self) -> None:
        if self._search.value:
            self._search.clear()
        elif self._ticked and self._ticked != self._warned_of:
            self._warned_of = set(self._ticked)
            self.app.tell(f"Esc again drops {count(len(self._ticked), 'tick')}. Enter makes the drafts.")
        else:
            self.app.exit()

    def draw(self, width: int, height: int) -> None:
        shown = f" · {len(self._found):,} of {len(self._prompts):,}"
        counts = [(f"{len(self._ticked):,} ticked", "accent"), (shown, "dim")]
        self.show_title([("Your prompts", "strong")], counts)
        room = height * 2 // 5 if self._found and height >= 13 else 0
        self.show("preview", _panel(self._found[self._listing.index], width, room) if room else [])
        model = 26 if width > 110 else 0
        columns = [("", 1), ("day", 10), *[("model", model)] * bool(model), ("prompt", width - 21 - model)]
        self._listing.show(columns, lambda index: self._row(self._found[index], width), height - 3 - room)
        leave = hint("esc", "clear the search" if self._query else "leave", "@do:back")
        self.offer(["tick", "tick_all", "take"], leave)

    def _row(self, item: Prompt, width: int) -> list[Row]:
        is_ticked = item in self._ticked
        flags = [("! " * bool(item.lacks), "warn"), (f"↳{item.number} " if item.before else "", "accent")]
        return [
            [("✓", "good") if is_ticked else ("·", "faint")],
            [(str(item.day), "dim")],
            *([[(one_line(item.turn.model), "dim")]] if width > 110 else []),
            [*flags, (one_line(item.turn.prompt[: 4 * width]), "strong" if is_ticked else "")],
        ]


def _panel(item: Prompt, width: int, height: int) -> list[Row]:
    view = Viewport(_preview(item))
    view.resize(width - FRAME_WIDTH, height - FRAME_HEIGHT)
    title = f"Turn {item.number}, with {count(item.number - 1, 'earlier turn')}" if item.before else "Prompt"
    origin = f"{item.source} · {one_line(item.turn.model)}"
    return box(view, ([(title, "strong")], [(origin, "dim")]))


def _preview(item: Prompt) -> list[Line]:
    lines = [caption([(f"! {remark}", "warn")]) for remark in remarks_on(item)]
    if item.before:
        lines.append(caption([(f"The chat began: {one_line(item.turns[0].prompt[:55])}…", "dim")]))
    lines += plain_lines(item.turn.prompt[:_PREVIEW])
    if item.has_answer:
        lines += [blank(), caption([("Reply", "accent")]), *plain_lines(item.turn.reply[:_PREVIEW])]
    return lines
