"""A review in progress: it joins the queue, the cursor and the marks, and keeps them in step."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from reviewtui.errors import StoreError, UserError
from reviewtui.records import ALONE
from reviewtui.store.workspace import Workspace
from reviewtui.text import one_line
from reviewtui.ui.review.blindness import Blindness
from reviewtui.ui.review.cursor import Cursor
from reviewtui.ui.review.marking import Marking
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.queue import FixedQueue, Queue, QueueUpdate
from reviewtui.ui.review.recorder import Recorder
from reviewtui.ui.review.seen import remember_seen
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.steps import in_words


def _queue_for(workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str) -> Queue:
    if selection.prefer and len(models) != 2:
        raise UserError("A preference needs two models.", "Choose two, or leave out --prefer.")
    if selection.guided:
        from reviewtui.ui.review.guided import GuidedQueue  # Its statistics would slow every start.

        return GuidedQueue(workspace, models, selection)
    return FixedQueue(workspace, models, selection, first_case)


class Session:
    def __init__(
        self, workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
    ) -> None:
        self.workspace, self.selection = workspace, selection
        self.queue = _queue_for(workspace, models, selection, first_case)
        position = self.queue.first_position()
        self.cursor = Cursor(position, self.queue.pairing_at(position))
        self.blindness = Blindness()
        self.recorder = Recorder(self.queue, self.cursor)
        self.marking = Marking(self.cursor, self.recorder, self.blindness, selection.is_shuffled)
        self.go_to(position, self.pairing)

    @property
    def pairing(self) -> Pairing:
        """The one on screen."""
        return self.cursor.pairing

    @property
    def is_blind(self) -> bool:
        return self.blindness.holds_for(self.pairing)

    def go_to(self, position: int, loaded: Pairing | None = None) -> None:
        self.cursor.enter(position, loaded or self.queue.pairing_at(position))
        self._remember_if_alone()
        self.queue.update(position, self.pairing)

    def onward(self) -> int | None:
        """Where the reviewer goes on to, or None at the end."""
        return self.queue.onward(self.cursor.position, self.pairing)

    def _remember_if_alone(self) -> None:
        # With no row to score, this is also the only record that a person looked at the answer.
        if len(self.queue.models) == 1 or not (self.pairing.rows or self.selection.unsure):
            # A store that cannot be written can still be read; the first mark says what is wrong.
            with suppress(StoreError):
                remember_seen(self.workspace, self.pairing.evidence, self.pairing.refs, ALONE)

    def amend(self, rewrite: Callable[[bool], None], row: int) -> None:
        """Changes case files, as a step that can be undone. `row` is the criterion that it is about."""
        self.recorder.rewrite_cases(rewrite, row)
        self.refresh()
        self.cursor.go_to_row(row)

    def undo(self) -> str | None:
        """Says what it undid. That is "" for a rewrite, which speaks for itself, and None for nothing."""
        return self._replay(forward=False)

    def redo(self) -> str | None:
        return self._replay(forward=True)

    def _replay(self, *, forward: bool) -> str | None:
        if not (step := self.recorder.next_step(forward=forward)):
            return None
        self.recorder.guard()
        left = self.pairing.case.id
        if step.position != self.cursor.position:
            self.go_to(step.position)
        stored = self.recorder.replay(forward=forward)
        if step.rewrite:
            self.refresh()
        self.cursor.go_to_row(step.row)
        if step.rewrite:
            return ""
        self.cursor.focus_on_doubt()
        if forward and self.cursor.row == step.row < self.pairing.rows:
            self.cursor.leave_filled_row()
        verb, case = "redone" if forward else "undone", self.pairing.case.id
        head = (verb if stored else f"not {verb}").capitalize() + f" in '{one_line(case)}'" * (case != left)
        kept = " A later mark from elsewhere was kept." * (len(stored) < len(step.done))
        return f"{head}: {in_words(step.done, self.pairing)}.{kept}"

    def reload(self) -> None:
        """Reads this pairing again, after the store was changed from outside this session."""
        self._stay_on(self.cursor.position, self.queue.pairing_at(self.cursor.position))

    def _stay_on(self, position: int, pairing: Pairing) -> None:
        earlier = self.pairing
        self.cursor.stay_on(position, pairing)
        # Only for a new text: a needless record would keep `git stash pop` from restoring the store.
        if earlier.refs != pairing.refs:
            self._remember_if_alone()
        self.blindness.saw_change(earlier, pairing)
        self.queue.update(position, pairing)

    def refresh(self, update: QueueUpdate | None = None) -> None:
        """Rebuilds the queue after `Workspace.reload`, keeping the reviewer's place and what can be undone.

        Pairings keep their order, and new ones come last. If none is left it raises, with nothing changed.
        """
        queue, here = self.queue, self.cursor.position
        update = update or queue.prepare_update(self.workspace)
        if not (items := [*update.kept.values(), *update.added]):
            raise NothingToReview(
                "The cases or answers under review have left the workspace, or are stale.",
                "'reviewtui status' says more.",
            )
        positions = {old: new for new, old in enumerate(update.kept)}
        position = positions.get(here, sum(old < here for old in positions) % len(items))
        pairing = queue.load(items[position], update.models)
        names = {old: new for old, new in zip(queue.models, update.models, strict=True) if old != new}
        self.recorder.carry_over(positions, names)
        self.blindness.carry_over(queue, update)
        queue.adopt(update)
        (self._stay_on if here in positions else self.go_to)(position, pairing)
