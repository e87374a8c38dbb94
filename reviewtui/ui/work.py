"""Long work that a screen does in slices, so that keys are read in between.

Write it as a generator, with `each_of` for many small steps and `in_thread` for one long call, and give it to
`Host.begin` as a `Work`. Esc can cancel it, so change things only after the last `yield`. A thread does not
help with a regular expression, which holds the interpreter's lock.
"""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from reviewtui.errors import UserError
from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.spans import Row
from reviewtui.text import count
from reviewtui.ui.widgets.bars import Banners, alarm, hint, on_bar, progress_bar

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
        return on_bar(row)


class Backlog:
    """The work in progress, and the keys that wait for it."""

    def __init__(self, banners: Banners) -> None:
        self._banners = banners
        self._works: list[Work] = []

    def __iter__(self) -> Iterator[Work]:
        return iter(self._works)

    def __len__(self) -> int:
        return len(self._works)

    def begin(self, new: Work) -> None:
        """Starts the work, in place of any that its screen has."""
        self._drop(lambda each: each.view is not None and each.view is new.view)
        if new.advance(FIRST_SLICE_SECONDS):
            self._works.append(new)

    def first(self, top: object) -> Work | None:
        """The top screen's own work comes first."""
        return next((each for view in (top, None) for each in self._works if each.view is view), None)

    def run_slice(self, views: Sequence[object]) -> bool:
        """Works for a moment, and says whether the screen may have changed."""
        self.keep_for(views)
        self.drop_unwanted()
        if not (busy := self.first(views[-1])):
            return False
        shown = busy.row()
        try:
            if busy.advance(SLICE_SECONDS):
                return busy.row() != shown
        except UserError as error:
            busy.on_cancel()
            busy.held.clear()
            self._banners.message = alarm(error)
        self._works = [each for each in self._works if each is not busy]
        for typed_ahead in busy.held:
            typed_ahead()
        return True

    def cancel(self, busy: Work) -> None:
        self._drop(lambda each: each is busy)
        busy.on_cancel()

    def keep_for(self, views: Sequence[object]) -> None:
        """Forgets the work of every other screen."""
        self._works = [each for each in self._works if each.view is None or each.view in views]

    def drop_unwanted(self) -> None:
        self._drop(lambda each: not each.is_wanted())

    def finish(self) -> None:
        """Runs the work that must not be cancelled to its end."""
        self.keep_for(())
        for each in self._works:
            each.advance(float("inf"))

    def _drop(self, is_over: Callable[[Work], bool]) -> None:
        """Ends work early. The keys that waited for it would mean something else without it."""
        if lost := sum(len(each.held) for each in self._works if is_over(each)):
            self._banners.tell(f"Cancelled, with the {count(lost, 'key')} typed ahead.")
        self._works = [each for each in self._works if not is_over(each)]
