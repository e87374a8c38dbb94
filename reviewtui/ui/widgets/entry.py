"""One line of typing: a note, a search or a filter."""

import re
from collections.abc import Callable

from reviewtui.render.spans import Row, between_cells, cells, fitted
from reviewtui.text import visible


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
        self._before, self._after = {
            "backspace": (before[:-1], after),
            "delete": (before, after[1:]),
            "left": (before[:-1], before[-1:] + after),
            "right": (before + after[:1], after[1:]),
            "ctrl+w": (before[: before.rstrip().rfind(" ") + 1], after),
            "ctrl+u": ("", after),
            "ctrl+k": (before, ""),
            **dict.fromkeys(("home", "ctrl+a"), ("", before + after)),
            **dict.fromkeys(("end", "ctrl+e"), (before + after, "")),
        }.get(key, (before, after))

    def draw(self, width: int) -> Row:
        label = f" {self.label} "
        before, after = (
            visible(text).replace("\n", "↵").replace("\t", " ") for text in (self._before, self._after)
        )
        room = max(1, width - cells(label) - 4)
        shown = between_cells([(before, "bar")], max(0, cells(before) - room), cells(before))
        return fitted(
            [(label, "bar key"), *shown, (after[:1] or " ", "badge"), (after[1:], "bar")], width, "bar"
        )
