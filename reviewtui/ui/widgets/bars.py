"""The rows at the top and the bottom of a screen."""

from collections.abc import Iterable
from typing import Any

from textual.app import ComposeResult
from textual.screen import Screen
from textual.widgets import Footer

from reviewtui.cases.keys import Keymap
from reviewtui.reports.render.spans import Row, cells, clipped, padded, spread, wrap
from reviewtui.ui.bindings import UNBOUND

_MOST_BANNER_ROWS = 4


def on_bar(row: Row) -> Row:
    return [(text, f"bar {role}") for text, role in row]


def title_bar(left: Row, right: Row, width: int) -> Row:
    return on_bar(spread([(" ", ""), *left], [("  ", ""), *right, (" ", "")], width))


def progress_bar(done: int, total: int, size: int) -> Row:
    size = min(size, total)
    filled = size if done == total else min(size - 1, -(-done * size // total))
    return [("▰" * filled, "good" if done == total else "accent"), ("▱" * (size - filled), "faint")]


def hint(key: str, does: str, spot: str = "") -> Row:
    return [(f" {key}", f"key {spot}"), (f" {does} ", f"dim {spot}")]


def frame_hint(keymap: Keymap, action: str, does: str) -> Row:
    """A hint for a frame's edge, which has its own padding."""
    return [(keymap.label(action), f"key @do:{action}"), (f" {does}", f"dim @do:{action}")]


def flagged(sign: str, items: list[Row], width: int, most: int) -> list[Row]:
    """One row or more for each item, behind the sign. Where room is short, each is cut to one."""
    lead = [(f" {sign} ", "warn strong")]
    rows = [row for each in items for row in wrap(each, width - 1, lead, [("   ", "")])]
    return rows if len(rows) <= most else [clipped(lead + each, width - 1) for each in items]


def banner(row: Row, width: int) -> list[Row]:
    rows = wrap(row, width, [(" ", "bar")], [(" ", "bar")]) if row else []
    return [padded(each, width, "bar") for each in rows[:_MOST_BANNER_ROWS]]


class Keys(Footer):
    """Textual's footer, with the keys in order of need and none cut in half.

    Making its keys takes longer than a frame, so they are made once, and then shown or hidden.
    """

    _asked: tuple[list[str], int] = ([], 0)
    _is_made = False

    def bindings_changed(self, screen: Screen[object]) -> None:
        if not self._is_made:
            self._is_made = self.app.app_focus and screen is self.screen
            super().bindings_changed(screen)

    def compose(self) -> ComposeResult:
        yield from self._fitted(list(super().compose()))

    def offer(self, actions: Iterable[str], room: int) -> None:
        if (asked := (list(actions), room)) != self._asked:
            self._asked = asked
            self.sort_children(key=self._fitted(list(self.children)).index)

    def _fitted(self, keys: list[Any]) -> list[Any]:
        actions, room = self._asked
        keys = sorted(keys, key=lambda key: [*actions, key.action].index(key.action))
        for key in keys:
            is_offered = key.action in actions and not key.key.startswith(UNBOUND)
            room -= (cells(key.key_display + key.description) + 3) * is_offered
            key.display = is_offered and room >= 0
        return keys
