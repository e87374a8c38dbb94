"""Keeps the review screen true to the disk, and keeps keys off what the reviewer has not yet seen.

Before each key it asks whether another process has written to the store, and if so reads the case on screen
again. The `Watcher` does the rest in a thread. A screen that changes files itself calls `Workspace.reload`
and then `Session.refresh`.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from reviewtui.errors import StoreError, UserError
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.watcher import Watcher
from reviewtui.ui.screens.view import Host

# After the screen changes by itself, marks are refused until keys have paused for this long.
HOLD_SECONDS = 1.0


class UpdatedScreen(Protocol):
    @property
    def is_composing(self) -> bool: ...
    def show_newer(self, *, same_texts: bool, same_pages: bool) -> None: ...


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


class LiveUpdates:
    def __init__(self, host: Host, session: Session, screen: UpdatedScreen) -> None:
        self._host, self._session, self._screen = host, session, screen
        self._store, self._watcher = session.workspace.store, Watcher(session)
        self._store_count = self._count_while_composing = 0
        self._halt: UserError | None = None
        self._change, self._held_until = "", 0.0
        self._fault = ""
        session.recorder.guard = self._guard

    def tick(self) -> bool:
        """Takes in what has changed, and says whether the screen may have. It never waits for a look."""
        if self._screen.is_composing:
            return self._warn_the_writer()
        halt, changed = self._halt, self.catch_up()
        try:
            self._store.location.require()
            if news := self._watcher.poll():
                with self._noticing():
                    errors = self._watcher.take_in(news)
                self._resume()
                self._report(str(errors[0]) if errors else "")
                changed = True
        except UserError as error:
            self._stop(error)
        return changed or halt is not self._halt

    def catch_up(self, *, always: bool = False) -> bool:
        """Reads the case on screen again if others have written to the store. It runs before every key."""
        if self._screen.is_composing:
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
        self._screen.show_newer(
            same_texts=before.case.id in after.case.ids and _texts(before) == _texts(after),
            same_pages=_pages(before) == _pages(after),
        )
        if change := _what_changed(before, after) or (
            "The cursor has moved." if row != session.cursor.row else ""
        ):
            self._hold(change)

    def notice_texts(self, shown: Pairing) -> None:
        """For a session that refreshed itself: an import may have come in with the reviewer's own edit."""
        current = self._session.pairing
        if shown.case.id in current.case.ids and _texts(shown) != _texts(current):
            self._hold(_what_changed(shown, current))

    def _hold(self, change: str) -> None:
        self._change, self._held_until = change, time.monotonic() + HOLD_SECONDS
        self._host.warn(UserError(change, "Read it before you score."))

    def _warn_the_writer(self) -> bool:
        """A note or a quote keeps the text that it is about on screen until it is done."""
        earlier, self._count_while_composing = self._count_while_composing, self._store.outside_changes()
        if self._count_while_composing in (earlier, self._store_count):
            return False
        try:
            if _texts(self._session.queue.pairing_at(self._session.cursor.position)) == _texts(
                self._session.pairing
            ):
                return False
        except UserError:
            pass
        self._host.warn(UserError("These answers have changed.", "What you write stays with the old text."))
        return True

    def _guard(self) -> None:
        if self._halt:
            cause = self._halt.title
            title = cause if cause.startswith("Not saved") else f"Not saved. {cause}"
            self._refuse(StoreError(title, self._halt.remedy))
        if time.monotonic() < self._held_until:
            self._held_until = time.monotonic() + HOLD_SECONDS
            self._refuse(StoreError(f"Not saved. {self._change}", "Read it, then score again."))

    def _refuse(self, error: StoreError) -> None:
        self._host.warn(error)
        raise error

    def _stop(self, error: UserError) -> None:
        # A store file that is mended in place changes no folder, so the looks go on until one works.
        self._watcher.look_again()
        if str(error) != str(self._halt):
            self._halt = error
            self._host.warn(error)

    def _resume(self) -> None:
        if self._halt:
            self._halt = None
            if time.monotonic() < self._held_until:
                self._hold(self._change)
            else:
                self._host.warn(None)

    def _report(self, fault: str) -> None:
        """A file in the middle of an edit stops nothing: the review goes on with the cases as they were."""
        if fault != self._fault:
            self._fault = fault
            self._host.tell(
                f"The cases stay as they were. {fault}" if fault else "The files are valid again."
            )
