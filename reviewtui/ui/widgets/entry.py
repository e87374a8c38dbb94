"""One line of typing: a note, a search or a filter."""

import re
from collections.abc import Callable

from reviewtui.render.spans import Row, between_cells, cells, fitted, width_of
from reviewtui.text import visible

# What terminals send for Alt with Left, Right and Backspace. Taken as Esc, they would discard the text.
WORD_KEYS = ("alt+b", "alt+f", "alt+left", "alt+right", "alt+backspace")


class Entry:
    def __init__(self, label: str, text: str = "", submit: Callable[[str], None] = lambda text: None) -> None:
        self.label, self.submit = label, submit
        self._before, self._after = text, ""

    @property
    def text(self) -> str:
        return self._before + self._after

    def insert(self, text: str) -> None:
        self._before += re.sub(r"[\r\n\t]+", " ", text)

    def press(self, key: str) -> None:
        before, after = self._before, self._after
        if len(key) == 1 or key == "space":
            self.insert(" " if key == "space" else key)
            return
        start = before.rstrip().rfind(" ") + 1
        end = (after + " ").find(" ", len(after) - len(after.lstrip()))
        self._before, self._after = {
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "ctrl+u": ("", after),
            "ctrl+k": (before, ""),
            **dict.fromkeys(("ctrl+w", "alt+backspace"), (before[:start], after)),
            **dict.fromkeys(("ctrl+left", "alt+left", "alt+b"), (before[:start], before[start:] + after)),
            **dict.fromkeys(("ctrl+right", "alt+right", "alt+f"), (before + after[:end], after[end:])),
            **dict.fromkeys(("home", "ctrl+a"), ("", before + after)),
            **dict.fromkeys(("end", "ctrl+e"), (before + after, "")),
        }.get(key, (before, after))

    def draw(self, width: int, hint: str = "") -> Row:
        label = f" {self.label} "
        before, after = (
            visible(text).replace("\n", "↵").replace("\t", " ") for text in (self._before, self._after)
        )
        room = max(1, width - cells(label) - 4)
        shown = between_cells([(before, "bar")], max(0, cells(before) - room), cells(before))
        row = [(label, "bar key"), *shown, (after[:1] or " ", "badge"), (after[1:], "bar")]
        if width_of(row) + cells(hint) >= width:
            return fitted(row, width, "bar")
        return [*fitted(row, width - cells(hint), "bar"), (hint, "bar dim")]
