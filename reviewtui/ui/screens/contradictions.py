"""Says when a finished pairing contradicts the reviewer's hidden marks, and restores those."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reviewtui.text import count
from reviewtui.ui.review.opinions import contradicted
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.review.session import Session

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp


class Contradictions:
    def __init__(self, app: "ReviewApp", session: Session) -> None:
        self._app, self._session = app, session
        self._just_told: Pairing | None = None

    @contextmanager
    def around_action(self) -> Iterator[None]:
        session, told = self._session, self._just_told
        before, was_finished = session.pairing, session.pairing.finished
        yield
        self._just_told, key = None, self._app.keymap.label
        if session.pairing is not before:
            if told and told.refs == before.refs != session.pairing.refs:
                # Enter often follows the last mark too soon for the message to be read.
                back = f"Go back to '{told.case.id}', where {key('restore')} restores it."
                self._app.tell(f"You had marked an answer there otherwise in another pairing. {back}")
        elif not was_finished and (marks := contradicted(session.workspace, before)):
            self._just_told, first = before, marks[0]
            said = f"{SIDES[before.refs.index(first.ref)]} {'meets' if first.met else 'misses'}"
            wording = first.criterion if len(first.criterion) <= 60 else f"{first.criterion[:59]}…"
            more = f", and {count(len(marks) - 1, 'more mark')} differed" if marks[1:] else ""
            self._app.tell(
                f"In another pairing you said that {said} '{wording}'{more}. "
                f"{key('restore')} restores {'them' if more else 'that'}."
            )

    def restore(self) -> None:
        if marks := contradicted(self._session.workspace, self._session.pairing):
            self._session.marking.apply(marks)
            self._app.tell(f"Restored {count(len(marks), 'earlier mark')}.")
        else:
            self._app.tell("There is no earlier mark to restore.")
