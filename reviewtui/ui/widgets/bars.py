"""The rows at the top and the bottom of a screen."""

from collections.abc import Iterable

from reviewtui.cases.keys import Keymap
from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row, fitted, padded, spread, width_of, wrap
from reviewtui.text import one_line


def on_bar(row: Row) -> Row:
    return [(text, f"bar {role}") for text, role in row]


def title_bar(left: Row, right: Row, width: int) -> Row:
    return on_bar(spread([(" ", ""), *left], [("  ", ""), *right, (" ", "")], width))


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
    return fitted(on_bar(spread(shown, last, width)), width, "bar")


_MOST_BANNER_ROWS = 4


def alarm(error: UserError) -> Row:
    return [(f" {one_line(error.title)} ", "alarm"), (f" {one_line(error.remedy)}", "bar")]


class Banners:
    """The rows laid over a screen: a warning at the top, a message and progress at the foot."""

    def __init__(self) -> None:
        self.message: Row = []  # Stays until the next key.
        # Stays until Esc or a save that works, or the next key of a quick run would hide it.
        self.warning: Row = []

    def tell(self, message: str) -> None:
        self.message = [(one_line(message), "bar accent")]

    def over(self, rows: list[Row], progress: Row, width: int, height: int) -> list[Row]:
        def banner(row: Row) -> list[Row]:
            wrapped = wrap(row, width, [(" ", "bar")], [(" ", "bar")]) if row else []
            return [padded(each, width, "bar") for each in wrapped[: min(_MOST_BANNER_ROWS, height)]]

        above, below = banner(self.warning), banner(self.message)
        if progress:
            # Above the key bar, since the keys still work.
            below = [*banner(progress), *(below or rows[height - 1 :])]
        return [*above, *rows[len(above) : height - len(below)], *below][:height]
