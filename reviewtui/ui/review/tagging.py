"""Completes a #tag from those in use."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from threading import Thread

from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.records import Note
from reviewtui.scoring.tags import folded_tag, opens_tag, tags_in
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.session import Session

MOST_READ_AT_ONCE = 200  # More cases are read in a thread, so that no key waits.


def stored_tags(workspace: Workspace) -> dict[str, list[str]]:
    """By case, the tags in everyone's notes."""

    def tags_of(case: Case) -> list[str]:
        notes = workspace.evidence(case, ["reviews"]).labels(Note)
        return sorted({tag for note in notes for tag in tags_in(note.text)})

    return {case: tags for case, tags in workspace.survey("tags", list[str], tags_of).items() if tags}


class TagsInUse:
    """The tags in the queue, and those in the store when the session's first note was begun."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._stored: dict[str, list[str]] = {}
        self._has_begun = False

    def _read(self, workspace: Callable[[], Workspace]) -> None:
        # A note can do without suggestions, and saving it says what is wrong with the store.
        with suppress(UserError, OSError):
            self._stored = stored_tags(workspace())

    def _begin_reading(self) -> None:
        self._has_begun, workspace = True, self._session.workspace
        if len(workspace.cases) <= MOST_READ_AT_ONCE:
            self._read(lambda: workspace)
        else:
            Thread(target=self._read, args=[workspace.read_afresh], daemon=True).start()

    def _commonest_first(self) -> list[str]:
        session = self._session
        # Notes on this case that the screen hides would hint at who wrote its answers.
        here = session.pairing.case.id
        uses = {(case, tag) for case, tags in self._stored.items() if case != here for tag in tags}
        uses |= {(item.case, tag) for item in session.queue for tag in item.tags}
        cases = Counter(tag for _, tag in uses)
        return sorted(cases, key=lambda tag: (-cases[tag], tag))

    def completer(self) -> Callable[[str], list[str]]:
        """For one note: from the word before the cursor to the words that it may become."""
        if not self._has_begun:
            self._begin_reading()

        # Kept by word, so that Tab takes what was shown even if the thread ends in between.
        @cache
        def complete(word: str) -> list[str]:
            before, sign, begun = word.rpartition("#")
            if not sign or not opens_tag(before) or "`" in before:
                return []
            start = folded_tag(begun)
            return [f"{before}#{tag}" for tag in self._commonest_first() if tag.startswith(start)]

        return complete
