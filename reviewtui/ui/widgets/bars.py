"""The rows at the top and the bottom of a screen."""

from collections.abc import Iterable

from reviewtui.cases.keys import Keymap
from reviewtui.reports.render.spans import Row, fitted, spread, width_of


def _on_bar(row: Row) -> Row:
    return [(text, f"bar {role}") for text, role in row]


def title_bar(left: Row, right: Row, width: int) -> Row:
    return _on_bar(spread([(" ", ""), *left], [("  ", ""), *right, (" ", "")], width))


def progress_bar(done: int, total: int, size: int) -> Row:
    size = min(size, total)
    filled = size if done == total else min(size - 1, -(-done * size // total))
    return [("▰" * filled, "good" if done == total else "accent"), ("▱" * (size - filled), "faint")]


def hint(key: str, does: str, spot: str = "", role: str = "dim") -> Row:
    return [(f" {key}", f"key {spot}"), (f" {does} ", f"{role} {spot}")]


def key_bar(keymap: Keymap, hints: Iterable[tuple[str, str] | Row], width: int) -> Row:
    """As many hints as fit, and always the last. A hint is a row, or an action and its words."""
    rows = [
        hint(keymap.label(each[0]), each[1], f"@do:{each[0]}") if isinstance(each, tuple) else each
        for each in hints
    ]
    *others, last = rows
    room, shown = width - width_of(last), []
    for row in others:
        if (room := room - width_of(row)) < 0:
            break
        shown += row
    return fitted(_on_bar(spread(shown, last, width)), width, "bar")
