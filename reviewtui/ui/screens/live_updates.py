"""Keeps the screens true to the disk, and keeps keys off what the reviewer has not yet seen.

Before each key it asks whether another process has written to the store, and if so reads the case on screen
again. The `Watcher` does the rest in a thread. A screen that changes files itself calls `Workspace.reload`
and then `Session.refresh`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from reviewtui.errors import StoreError, UserError
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.watcher import Watcher
from reviewtui.ui.screens.base import BaseScreen

if TYPE_CHECKING:
    from reviewtui.ui.screens.review import Review

# After the screen changes by itself, marks are refused until keys have paused for this long.
HOLD_SECONDS = 1.0


def _texts(pairing: Pairing) -> object:
    return [ref.hash for ref in pairing.refs]


def _question(pairing: Pairing) -> object:
    case = pairing.case
    return case.prompt_hash, case.reference, [criterion.text for criterion in case.criteria]


def _pages(pairing: Pairing) -> object:
    """All that the panes' text is made from."""
    evidence, checks = pairing.evidence, pairing.case.checks
    results = [
        (evidence.result(ref, each), evidence.ruling(ref, each)) for ref in pairing.refs for each in checks
    ]
    return pairing.case, pairing.answers, results, pairing.revealed


def _what_changed(before: Pairing, after: Pairing) -> str:
    if before.case.id not in after.case.ids:
        return "The case that you were on has left the review, and this is another."
    if _texts(before) != _texts(after):
        swapped = sorted(ref.hash for ref in before.refs) == sorted(ref.hash for ref in after.refs)
        return "A and B have changed sides." if swapped else "An answer on screen was replaced."
    return "This case was edited." if _question(before) != _question(after) else ""


def _not_saved(error: UserError) -> StoreError:
    title = error.title if error.title.startswith("Not saved") else f"Not saved. {error.title}"
    return StoreError(title, error.remedy)


class LiveUpdates:
    def __init__(self, review: "Review") -> None:
        self._review, self._app, self._session = review, review.app, review.session
        self._store, self._watcher = self._app.workspace.store, Watcher(review.session)
        self._store_count = self._count_while_composing = 0
        self._halt: UserError | None = None
        self._has_refused = False  # Whether a key was lost to this halt, which the banner must keep saying.
        self._change, self._held_until = "", 0.0
        self._fault = self._unseen_change = ""
        self._session.recorder.guard = self._guard

    @property
    def _is_composing(self) -> bool:
        """A dialog is about the text that it was opened on."""
        return any(screen.is_modal for screen in self._app.screen_stack)

    def tick(self) -> None:
        """Takes in what has changed. It never waits for a look."""
        app, shown = self._app, (self._app.warning, self._halt)
        screens = [screen for screen in app.screen_stack if isinstance(screen, BaseScreen)]
        # A key or a job in progress rests on the workspace as it was.
        if app.inputs.is_busy or app.saving or self._review.job or screens[-1].job:
            return
        changed = self._warn_the_writer() if self._is_composing else self.catch_up()
        try:
            self._store.location.require()
            if not self._is_composing and (news := self._watcher.poll()):
                with self._noticing():
                    errors = self._watcher.take_in(news)
                self._end_halt()
                self._report(str(errors[0]) if errors else "")
                screens[-1].follow()
                changed = True
        except UserError as error:
            self._stop(error)
        if changed or shown != (app.warning, self._halt):
            app.inputs.wake()

    def resume(self) -> None:
        """For a review that comes back into view, or has refreshed itself: an import may have come in too."""
        shown, current = self._review.answers.pages.pairing, self._session.pairing
        is_same_case = shown.case.id in current.case.ids
        is_replaced = is_same_case and _texts(shown) != _texts(current)
        if change := _what_changed(shown, current) if is_replaced else self._unseen_change:
            self._hold(change)
        self._review.show_newer(same_texts=is_same_case and not is_replaced)
        self.catch_up(always=True)

    def catch_up(self, *, always: bool = False) -> bool:
        """Reads the case on screen again if others have written to the store. It runs before every key."""
        if self._is_composing:
            return False
        try:
            self._store.location.require()
            earlier, self._store_count = self._store_count, self._store.outside_changes()
        except UserError as error:
            self._stop(error)
            return False
        if earlier == self._store_count and not always:
            return False
        try:
            with self._noticing():
                self._session.reload()
        except UserError as error:
            self._stop(error)
        return True

    @contextmanager
    def _noticing(self) -> Iterator[None]:
        session = self._session
        before, row = session.pairing, session.cursor.row
        yield
        after = session.pairing
        self._review.show_newer(
            same_texts=before.case.id in after.case.ids and _texts(before) == _texts(after),
            same_pages=_pages(before) == _pages(after),
        )
        if change := _what_changed(before, after) or "The cursor has moved." * (row != session.cursor.row):
            self._hold(change)

    def _hold(self, change: str) -> None:
        self._unseen_change = "" if self._app.screen is self._review or self._is_composing else change
        if self._unseen_change:
            return
        self._change, self._held_until = change, time.monotonic() + HOLD_SECONDS
        self._app.warn(UserError(change, "Read it before you score."))

    def _warn_the_writer(self) -> bool:
        """The old text stays on screen until the dialog is done."""
        earlier, self._count_while_composing = self._count_while_composing, self._store.outside_changes()
        if self._count_while_composing in (earlier, self._store_count):
            return False
        session = self._session
        with suppress(UserError):
            if _texts(session.queue.pairing_at(session.cursor.position)) == _texts(session.pairing):
                return False
        self._app.warn(UserError("These answers have changed.", "What you write stays with the old text."))
        return True

    def _guard(self) -> None:
        if self._halt:
            self._has_refused = True
            self._refuse(_not_saved(self._halt))
        if time.monotonic() < self._held_until:
            self._held_until = time.monotonic() + HOLD_SECONDS
            self._refuse(StoreError(f"Not saved. {self._change}", "Read it, then score again."))

    def _refuse(self, error: StoreError) -> None:
        self._app.warn(error)
        raise error

    def _stop(self, error: UserError) -> None:
        # A store file that is mended in place changes no folder, so the looks go on until one works.
        self._watcher.look_again()
        if str(error) != str(self._halt):
            self._halt = error
            self._app.warn(_not_saved(error) if self._has_refused else error)

    def _end_halt(self) -> None:
        if self._halt:
            self._halt, self._has_refused = None, False
            if time.monotonic() < self._held_until:
                self._hold(self._change)
            else:
                self._app.warn(None)

    def _report(self, fault: str) -> None:
        """A file in the middle of an edit stops nothing: the review goes on with the cases as they were."""
        if fault != self._fault:
            self._fault = fault
            self._app.tell(f"The cases stay as they were. {fault}" if fault else "The files are valid again.")
