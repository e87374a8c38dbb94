"""A question at the foot of another screen. Only its own keys answer it, and none gets past it."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from textual.geometry import Offset

from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row, padded, wrap
from reviewtui.text import one_line
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.bars import hint, key_bar


class Option(NamedTuple):
    key: str
    words: str
    choose: Callable[[], None]


CANCEL = Option("escape", "cancel", lambda: None)


class QuestionBar(View):
    def __init__(
        self, host: Host, lines: Sequence[tuple[str, str]], options: Sequence[Option], leave: Option = CANCEL
    ) -> None:
        """Each line is a text and its tone. `leave` is what Esc does."""
        super().__init__(host)
        self.below, self.lines, self.options, self.leave = host.view, lines, options, leave

    def draw(self, width: int, height: int) -> list[Row]:
        margin = [(" ", "bar")]
        foot = [
            padded(row, width, "bar")
            for text, tone in self.lines
            for row in wrap([(one_line(text), f"bar {tone}")], width, margin, margin)[:3]
        ]
        hints = [hint(each.key, each.words, f"@key:{each.key}") for each in self.options]
        foot.append(key_bar(self.keymap, [*hints, hint("esc", self.leave.words, "@key:escape")], width))
        self.below.size = self.size
        return [*self.below.draw(width, max(1, height - len(foot) + 1))[:-1], *foot][-height:]

    def press(self, key: str) -> None:
        if key in ("ctrl+c", "ctrl+z"):
            super().press(key)
        elif chosen := next((each for each in (*self.options, self.leave) if each.key == key.lower()), None):
            # The answer counts even if the screen below has lost its case.
            with suppress(UserError):
                self.host.close()
            chosen.choose()

    def click(self, at: Offset, spot: str) -> None:
        if spot.startswith("key:"):
            self.press(spot.removeprefix("key:"))

    def scroll(self, rows: int) -> None:
        self.below.scroll(rows)
