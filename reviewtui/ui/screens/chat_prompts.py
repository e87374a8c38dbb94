"""`capture --chats`: the user's own prompts, to search and tick."""

from collections.abc import Sequence

from reviewtui.capture.chats.drafts import remarks_on
from reviewtui.capture.chats.history import Prompt
from reviewtui.reports.render.lines import Line, caption, plain_lines
from reviewtui.reports.render.spans import Row, fitted
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, one_line
from reviewtui.ui.screens.chooser import SearchChooser
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint, title_bar
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.widgets.pane import FRAME_HEIGHT, FRAME_WIDTH, box

_KEYS = {
    **{"up": "row_up", "down": "row_down", "pageup": "page_up", "pagedown": "page_down"},
    **{"tab": "tick", "ctrl+a": "tick_all", "enter": "take", "escape": "back", "ctrl+c": "quit"},
}
_PREVIEW = 5000


class ChatPrompts(SearchChooser[Prompt]):
    KEYS = _KEYS

    def __init__(self, host: Host, prompts: Sequence[Prompt], ticked: int, taken: list[Prompt]) -> None:
        """Starts with the first `ticked` prompts ticked. Enter puts the ticked ones into `taken`."""
        super().__init__(host)
        self._prompts, self._taken, self._ticked = prompts, taken, set(prompts[:ticked])
        self._words = {
            each: f"{each.day} {each.turn.model} {each.turn.prompt}".casefold() for each in prompts
        }
        self.items, self.entry = list(prompts), LineInput("Search")
        self._query, self._is_warned = "", False

    def press(self, key: str) -> None:
        self._is_warned &= key == "escape"
        if key == "space" and not self.entry.text:
            self.do_tick()
        else:
            super().press(key)

    def narrow(self) -> None:
        if (query := self.entry.text.casefold()) != self._query:
            found = self.items if query.startswith(self._query) else list(self._prompts)
            for word in query.split():
                found = [each for each in found if word in self._words[each]]
            self.items, self._query, self.cursor = found, query, 0

    def choose(self, item: Prompt) -> None:
        self._ticked ^= {item}

    def do_tick(self) -> None:
        self.do_next_unfinished()
        self.scroll(1)

    def do_tick_all(self) -> None:
        shown = set(self.items)
        self._ticked = self._ticked - shown if shown <= self._ticked else self._ticked | shown

    def do_take(self) -> None:
        if self._ticked:
            self._taken += [each for each in self._prompts if each in self._ticked]
            self.host.exit()
        else:
            self.host.tell("Nothing is ticked. Tab ticks a prompt.")

    def do_back(self) -> None:
        if self.entry.text:
            self.entry.replace("")
            self.narrow()
        elif self._ticked and not self._is_warned:
            self._is_warned = True
            self.host.tell(f"Esc again drops {count(len(self._ticked), 'tick')}. Enter makes the drafts.")
        else:
            self.host.exit()

    def heading(self, width: int) -> list[Row]:
        shown = f"{len(self.items):,} of {len(self._prompts):,}"
        counts = [(f"{len(self._ticked):,} ticked", "accent"), (f" · {shown}", "dim")]
        return [title_bar([("Your prompts", "strong")], counts, width), self.entry.draw(width)]

    def hints(self) -> list[tuple[str, str] | Row]:
        keys = (
            ("tab", "tick", "tab"),
            ("^A", "tick all shown", "ctrl+a"),
            ("enter", f"make {count(len(self._ticked), 'draft')}", "enter"),
            ("esc", "clear the search" if self.entry.text else "leave", "escape"),
        )
        return [hint(label, does, f"@key:{key}") for label, does, key in keys]

    def item_row(self, item: Prompt, width: int) -> Row:
        model = [*fitted([(one_line(item.turn.model), "dim")], 26), ("  ", "")] if width > 110 else []
        return [
            ("✓ ", "good") if item in self._ticked else ("· ", "faint"),
            (f"{item.day:<12}", "dim"),
            *model,
            ("! " if item.lacks else "  ", "warn"),
            (f"↳{item.number} " if item.before else "", "accent"),
            (one_line(item.turn.prompt[: 4 * width]), "strong" if item in self._ticked else ""),
        ]

    def draw(self, width: int, height: int) -> list[Row]:
        room = height * 2 // 5
        if not self.items or room < 5:
            return super().draw(width, height)
        *rows, keys = super().draw(width, height - room)
        item = self.items[self.cursor]
        view = Viewport(_preview(item))
        view.resize(width - FRAME_WIDTH, room - FRAME_HEIGHT)
        title = (
            f"Turn {item.number}, with {count(item.number - 1, 'earlier turn')}" if item.before else "Prompt"
        )
        origin = f"{item.source} · {one_line(item.turn.model)}"
        return [*rows, *box(view, focused=False, title=([(title, "strong")], [(origin, "dim")])), keys]


def _preview(item: Prompt) -> list[Line]:
    lines = [caption([(f"! {remark}", "warn")]) for remark in remarks_on(item)]
    if item.before:
        lines.append(caption([(f"The chat began: {one_line(item.turns[0].prompt[:55])}…", "dim")]))
    lines += plain_lines(item.turn.prompt[:_PREVIEW])
    if item.has_answer:
        lines += [
            caption([("", "")]),
            caption([("Reply", "accent")]),
            *plain_lines(item.turn.reply[:_PREVIEW]),
        ]
    return lines
