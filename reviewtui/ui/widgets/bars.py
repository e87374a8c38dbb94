"""The rows at the top and the bottom of a screen."""

from collections.abc import Iterable

from textual.app import ComposeResult
from textual.widgets import Footer

from reviewtui.reports.render.spans import Row, cells, padded, spread, wrap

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


def banner(row: Row, width: int) -> list[Row]:
    rows = wrap(row, width, [(" ", "bar")], [(" ", "bar")]) if row else []
    return [padded(each, width, "bar") for each in rows[:_MOST_BANNER_ROWS]]


class Keys(Footer):
    """Textual's footer, with the keys in order of need and none cut in half."""

    _asked: tuple[list[str], int] = ([], 0)
    _fitting: tuple[str, ...] = ()

    def offer(self, actions: Iterable[str], room: int) -> None:
        if (asked := (list(actions), room)) != self._asked:
            self._asked = asked
            if self.children and self._that_fit() != self._fitting:
                self.screen.refresh_bindings()

    def _that_fit(self) -> tuple[str, ...]:
        (actions, room), fitting = self._asked, []
        bound = {each.binding.action: each.binding for each in reversed(self.screen.active_bindings.values())}
        for binding in (bound[action] for action in actions if not bound[action].key.startswith("unbound")):
            if (room := room - cells(self.app.get_key_display(binding) + binding.description) - 3) < 0:
                break
            fitting.append(binding.action)
        return tuple(fitting)

    def compose(self) -> ComposeResult:
        if keys := {getattr(key, "action", ""): key for key in super().compose()}:
            self._fitting = self._that_fit()
            yield from (keys[action] for action in self._fitting)
