"""Long work that a screen does in slices, so that keys are read in between."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from typing import TypeVar

from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.spans import Row
from reviewtui.text import count
from reviewtui.ui.widgets.bars import hint, progress_bar

T = TypeVar("T")
U = TypeVar("U")

# Work that ends within its first slice is part of the key that asked for it, and shows no progress.
FIRST_SLICE_SECONDS = 0.1
SLICE_SECONDS = 0.015


def each_of(items: Collection[T], do: Callable[[T], U]) -> Steps[list[U]]:
    """What `do` gives for each item, at one step an item."""
    results = []
    for done, item in enumerate(items):
        yield done, len(items)
        results.append(do(item))
    return results


@dataclass(eq=False)
class Work:
    """It runs while its `view` is on top, and Esc cancels it. With no view, it runs to its end."""

    label: str
    steps: Steps[None]
    view: object = None
    on_cancel: Callable[[], None] = lambda: None
    progress: tuple[int, int] | None = None
    # Whether a key's meaning rests on the result. It then waits for the end, and so does all that follows it.
    holds: Callable[[str], bool] = lambda key: False
    is_wanted: Callable[[], bool] = lambda: True
    held: list[Callable[[], None]] = field(default_factory=list)

    def advance(self, seconds: float) -> bool:
        """Works for about so long, and says whether any is left."""
        end = time.monotonic() + seconds
        for progress in self.steps:
            self.progress = progress or self.progress
            if time.monotonic() >= end:
                return True
        return False

    def row(self) -> Row:
        row = [(f"{self.label}… ", "accent")]
        if self.progress and self.progress[1]:
            done, total = self.progress
            row += [*progress_bar(done, total, 16), (f" {100 * done // total}% ", "dim")]
        row += [(f"{count(len(self.held), 'key')} waiting ", "warn")] if self.held else []
        row += hint("esc", "cancel") if self.view else []
        return [(text, f"bar {role}") for text, role in row]
