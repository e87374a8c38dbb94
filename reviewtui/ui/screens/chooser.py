"""The screens that are a list to choose from. Only the rows in view are drawn."""

from collections.abc import Callable, Mapping
from typing import ClassVar, Generic, TypeVar

from textual.fuzzy import Matcher
from textual.geometry import Offset

from reviewtui.cases.keys import ACTIONS, Action
from reviewtui.reports.render.spans import Row, fitted, spread, tinted, wrap
from reviewtui.text import count, one_line
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.bars import hint, key_bar, title_bar
from reviewtui.ui.widgets.line_input import LineInput

T = TypeVar("T")


class Chooser(View, Generic[T]):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.items: list[T] = []
        self.cursor = self._top = 0

    def heading(self, width: int) -> list[Row]:
        raise NotImplementedError

    def hints(self) -> list[tuple[str, str] | Row]:
        raise NotImplementedError

    def item_row(self, item: T, width: int) -> Row:
        raise NotImplementedError

    def choose(self, item: T) -> None:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> list[Row]:
        rows = self.heading(width)
        room = max(1, height - len(rows) - 1)
        self._top = max(0, min(self._top, self.cursor, len(self.items) - room), self.cursor - room + 1)
        for index in range(self._top, min(self._top + room, len(self.items))):
            pointer = (" ▶ " if index == self.cursor else "   ", "accent")
            row = fitted([pointer, *self.item_row(self.items[index], width - 4)], width)
            rows.append(tinted(row, f"@item:{index}{' cursor' if index == self.cursor else ''}"))
        rows += [] if self.items else [[("   Nothing matches.", "dim em")]]
        rows += [[] for _ in range(height - 1 - len(rows))]
        return [*rows, key_bar(self.keymap, self.hints(), width)]

    def scroll(self, rows: int) -> None:
        self.cursor = max(0, min(len(self.items) - 1, self.cursor + rows))

    def do_row_down(self) -> None:
        self.scroll(1)

    def do_row_up(self) -> None:
        self.scroll(-1)

    def do_top(self) -> None:
        self.cursor = 0

    def do_bottom(self) -> None:
        self.scroll(len(self.items))

    def do_next_unfinished(self) -> None:
        if self.items:
            self.choose(self.items[self.cursor])

    def click(self, at: Offset, spot: str) -> None:
        if spot.startswith("item:"):
            self.cursor = int(spot.removeprefix("item:"))
            self.do_next_unfinished()
        elif spot.startswith("key:"):
            self.press(spot.removeprefix("key:"))
        else:
            super().click(at, spot)


class SearchChooser(Chooser[T]):
    """A list that narrows as you type. Letters are the search, so only `KEYS` are actions."""

    KEYS: ClassVar[Mapping[str, str]]
    entry: LineInput

    def narrow(self) -> None:
        """Sets `items` from the entry's text."""
        raise NotImplementedError

    def press(self, key: str) -> None:
        if key in self.KEYS:
            self.do(self.KEYS[key])
        else:
            self.entry.press(key)
            self.narrow()

    def paste(self, text: str) -> None:
        self.entry.insert(text)
        self.narrow()


_GUIDED_KEY = "a"


class Picker(Chooser[str]):
    """Chooses the models to review."""

    def __init__(self, host: Host, start: Callable[[list[str], Selection], None]) -> None:
        super().__init__(host)
        self._cases = host.workspace.models_in(host.selection.category) or host.workspace.models
        self.items, self._start = list(self._cases), start
        self.picked: list[str] = []
        selection = host.selection
        is_rebound = hasattr(self, f"do_{self.keymap.actions.get(_GUIDED_KEY)}")
        self._offers_guided = not (selection.by_results or selection.prefer or selection.case or is_rebound)

    def heading(self, width: int) -> list[Row]:
        question = (
            "Which two models meet?",
            "And against which? The same one again reviews it alone.",
            f"Ready: {self.keymap.label('next_unfinished')} starts the review.",
        )
        asked = wrap([(question[len(self.picked)], "heading")], width, [("   ", "")], [("   ", "")])
        words = "for a guided review of all: only what can change a pick."
        offer = [("Or press", "dim"), *hint(_GUIDED_KEY, words, f"@key:{_GUIDED_KEY}")]
        offered = wrap(offer, width, [("   ", "")], [("   ", "")]) if self._offers_guided else []
        return [title_bar([("reviewtui", "strong")], [], width), [], *asked, *offered, []]

    def hints(self) -> list[tuple[str, str] | Row]:
        return [hint("↑ ↓", "move"), ("next_unfinished", "choose"), ("back", "start over"), ("quit", "quit")]

    def item_row(self, item: str, width: int) -> Row:
        name = [("● ", "accent") if item in self.picked else ("○ ", "faint"), (one_line(item), "strong")]
        return spread(name, [(f"  {count(self._cases[item], 'case')}", "dim")], min(width, 64))

    def choose(self, item: str) -> None:
        if not self.picked:
            self.picked = [item]
            self.cursor = (self.cursor + 1) % len(self.items)
            return
        models, self.picked = list(dict.fromkeys([*self.picked, item]))[:2], []
        self._start(models, self.host.selection)

    def press(self, key: str) -> None:
        """Space ticks a model, as in other lists."""
        if key == _GUIDED_KEY and self._offers_guided:
            self._start(self.items, self.host.selection._replace(guided=True))
            return
        if key != "space":
            super().press(key)
            return
        item = self.items[self.cursor]
        others = [each for each in self.picked if each != item]
        self.picked = others if item in self.picked else [*others, item][-2:]

    def do_back(self) -> None:
        self.picked = []


_ALL = [action for group in reversed(ACTIONS.values()) for action in group if action.id != "palette"]
_KEYS = {"up": "row_up", "down": "row_down", "enter": "next_unfinished", "escape": "back", "ctrl+c": "quit"}


class CommandPalette(SearchChooser[Action]):
    """Every action by name."""

    KEYS = _KEYS

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.entry = LineInput("›")
        self.items = self._possible = [action for action in _ALL if hasattr(host.view, f"do_{action.id}")]

    def narrow(self) -> None:
        query = self.entry.text.strip().lower()[:40]
        words = {action: f"{action.id.replace('_', ' ')} {action.does}".lower() for action in self._possible}
        exact = [action for action in self._possible if all(word in words[action] for word in query.split())]
        exact.sort(key=lambda action: not words[action].startswith(query))
        self.items = exact or [
            action for action in self._possible if Matcher(query).match(action.id.replace("_", " "))
        ]
        self.cursor = 0

    def heading(self, width: int) -> list[Row]:
        return [title_bar([("Commands", "strong")], [], width), self.entry.draw(width), []]

    def hints(self) -> list[tuple[str, str] | Row]:
        return [hint("↑ ↓", "move"), hint("enter", "run", "@key:enter"), hint("esc", "back", "@key:escape")]

    def item_row(self, item: Action, width: int) -> Row:
        return spread([(item.does, "")], [(f"  {self.keymap.labels(item.id)}", "key")], min(width, 90))

    def choose(self, item: Action) -> None:
        self.host.close()
        self.host.view.do(item.id)
