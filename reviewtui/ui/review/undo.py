"""The steps that undo and redo go through, and what becomes of them when the store changes."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from reviewtui.records import Label
from reviewtui.store.evidence import Evidence
from reviewtui.store.store import with_models
from reviewtui.ui.review.copies import verdict_of


class Step(NamedTuple):
    position: int
    row: int
    done: list[Label]
    undone: list[Label]
    # Given for a step that changes case files. It is told whether to make the change or take it back.
    rewrite: Callable[[bool], None] | None = None


class History:
    def __init__(self) -> None:
        self._done: list[Step] = []
        self._undone: list[Step] = []

    def add(self, step: Step) -> None:
        self._done.append(step)
        self._undone.clear()

    def next(self, *, forward: bool) -> Step | None:
        """The step to redo or to undo. It stays there until `move`, since storing it may fail."""
        steps = self._undone if forward else self._done
        return steps[-1] if steps else None

    def move(self, *, forward: bool) -> None:
        if forward:
            self._done.append(self._undone.pop())
        else:
            self._undone.append(self._done.pop())

    def carry_over(self, positions: Mapping[int, int], names: Mapping[str, str]) -> None:
        self._done = _carried_over(self._done, positions, names)
        self._undone = _carried_over(self._undone, positions, names)


def unless_changed(labels: list[Label], expected: list[Label], stored: Evidence) -> list[Label]:
    """The labels whose slots still hold what a step left there. A later mark from elsewhere is kept."""
    left = {label.slot: verdict_of(label) for label in expected}
    return [
        label for label in labels if (held := stored.held(label)) and verdict_of(held) == left.get(label.slot)
    ]


def _carried_over(steps: list[Step], positions: Mapping[int, int], names: Mapping[str, str]) -> list[Step]:
    """The steps whose pairings are still in the queue, at their new places and under new model names."""

    def renamed(labels: list[Label]) -> list[Label]:
        return [with_models(each, lambda name: names.get(name, name)) for each in labels] if names else labels

    return [
        step._replace(position=positions[step.position], done=renamed(step.done), undone=renamed(step.undone))
        for step in steps
        if step.position in positions
    ]
