"""A sitting for unsure checks. It shows each such answer alone, whichever model gave it."""

from collections.abc import Sequence

from reviewtui.records import Label
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.pairing import DoubtsOnly, Pairing
from reviewtui.ui.review.queue import Entry, all_entries, shuffled_place
from reviewtui.ui.review.session import Session


class DoubtSession(Session):
    def _entries(self, workspace: Workspace, models: Sequence[str]) -> list[Entry]:
        entries = []
        for model in models:
            for entry in all_entries(workspace, [model], DoubtsOnly):
                entry.models = (model,)
                entries.append(entry)
        # A case's answers come together, in an order that tells nothing of their authors.
        return sorted(
            entries,
            key=lambda each: (each.order, shuffled_place(workspace.reviewer, each.models[0], each.order)),
        )

    def _load(self, entry: Entry) -> Pairing:
        return self._meeting(entry.case, entry.repeats[0], entry.models, DoubtsOnly)

    def _entry_for(self, pairing: Pairing) -> Entry:
        entry = super()._entry_for(pairing)
        entry.models = (pairing.refs[0].model,)
        return entry

    def _reach_other_screens(self, labels: list[Label]) -> bool:
        return True
