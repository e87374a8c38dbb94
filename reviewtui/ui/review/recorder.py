"""Stores a reviewer's labels as steps that can be undone and redone."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import NamedTuple

from reviewtui.errors import StoreError
from reviewtui.records import Label
from reviewtui.store.evidence import Evidence
from reviewtui.store.store import with_models
from reviewtui.ui.review.copies import verdict_of
from reviewtui.ui.review.cursor import Cursor
from reviewtui.ui.review.queue import Queue


class UndoStep(NamedTuple):
    position: int
    row: int
    done: list[Label]
    undone: list[Label]
    # Given for a step that changes case files. It is told whether to make the change or take it back.
    rewrite: Callable[[bool], None] | None = None


class Recorder:
    """A method that cannot store raises StoreError, with nothing changed."""

    def __init__(self, queue: Queue, cursor: Cursor) -> None:
        self._queue, self._cursor = queue, cursor
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self.guard: Callable[[], None] = lambda: None  # Raises while no key may be stored.

    def store(self, labels: list[Label]) -> None:
        """Stores labels of the pairing on screen. Undo does not take them back."""
        queue, pairing = self._queue, self._cursor.pairing
        self.guard()
        queue.workspace.record(pairing.evidence, labels)
        if queue.reach_other_items(labels, pairing):
            queue.recount(pairing.case.id)
        queue.update(self._cursor.position, pairing)

    def take_step(self, done: list[Label]) -> None:
        if not done:
            return
        stored = self._stored_labels()
        undone = [stored.held(label) or label.cleared() for label in done]
        self.store(done)
        if ties := self._cursor.pairing.ties():
            # A tie that cannot be stored now is made when the review next opens.
            with suppress(StoreError):
                self.store(ties)
                done, undone = [*done, *ties], [*undone, *(tie.cleared() for tie in ties)]
        self._add(UndoStep(self._cursor.position, self._cursor.row, done, undone))

    def rewrite_cases(self, rewrite: Callable[[bool], None], row: int) -> None:
        self.guard()
        rewrite(True)
        self._add(UndoStep(self._cursor.position, row, [], [], rewrite))

    def _add(self, step: UndoStep) -> None:
        self._done.append(step)
        self._undone.clear()

    def next_step(self, *, forward: bool) -> UndoStep | None:
        """The step to redo or to undo."""
        steps = self._undone if forward else self._done
        return steps[-1] if steps else None

    def replay(self, *, forward: bool) -> list[Label]:
        """Redoes or undoes `next_step`, whose pairing must be on screen. Returns what it stored."""
        source, target = (self._undone, self._done) if forward else (self._done, self._undone)
        step, unchanged = source[-1], []
        if step.rewrite:
            step.rewrite(forward)
        else:
            labels, expected = (step.done, step.undone) if forward else (step.undone, step.done)
            unchanged = _unless_changed(labels, expected, self._stored_labels())
            self.store(unchanged)
        target.append(source.pop())
        return unchanged

    def _stored_labels(self) -> Evidence:
        """This case's labels as they are on disk, where another window may have added to them."""
        return self._queue.workspace.evidence(self._cursor.pairing.case, ["reviews"])

    def carry_over(self, positions: Mapping[int, int], names: Mapping[str, str]) -> None:
        """Keeps the steps whose pairings are still queued, at their new places and under new model names."""

        def renamed(labels: list[Label]) -> list[Label]:
            return (
                [with_models(each, lambda old: names.get(old, old)) for each in labels] if names else labels
            )

        for steps in (self._done, self._undone):
            steps[:] = [
                UndoStep(positions[position], row, renamed(done), renamed(undone), rewrite)
                for position, row, done, undone, rewrite in steps
                if position in positions
            ]


def _unless_changed(labels: list[Label], expected: list[Label], stored: Evidence) -> list[Label]:
    """The labels whose slots still hold what a step left there. A later mark from elsewhere is kept."""
    left = {label.slot: verdict_of(label) for label in expected}
    return [
        label for label in labels if (held := stored.held(label)) and verdict_of(held) == left.get(label.slot)
    ]
