"""Long work, written as a generator that a Textual worker runs in slices, so that keys are read in between.

Esc can cancel it, so change things only after the last `yield`. A thread would not do: a regular expression
holds the interpreter's lock, and cannot be stopped.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import TypeVar

from reviewtui.reports.render.lines import Steps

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
class Job:
    label: str
    steps: Steps[None]
    # Whether an action's meaning rests on the result. Its key then waits, and so does all that follows it.
    holds: Callable[[str], bool] = lambda action: False
    is_wanted: Callable[[], bool] = lambda: True
    on_cancel: Callable[[], None] = lambda: None
    percent: int | None = None
    _has_begun = False

    def advance(self) -> bool:
        """Works for one slice, and says whether any is left."""
        end = time.monotonic() + (SLICE_SECONDS if self._has_begun else FIRST_SLICE_SECONDS)
        self._has_begun = True
        for progress in self.steps:
            if progress and progress[1]:
                self.percent = 100 * progress[0] // progress[1]
            if time.monotonic() >= end:
                return True
        return False
