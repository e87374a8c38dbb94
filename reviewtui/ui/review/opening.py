"""Starts the kind of sitting that a selection asks for."""

from collections.abc import Sequence

from reviewtui.errors import UserError
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.doubts import DoubtSession
from reviewtui.ui.review.queue import Selection
from reviewtui.ui.review.session import Session


def open_session(
    workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
) -> Session:
    if selection.prefer and len(models) != 2:
        raise UserError("A preference needs two models.", "Choose two, or leave out --prefer.")
    if selection.guided:
        from reviewtui.ui.review.guided import GuidedSession

        return GuidedSession(workspace, models, selection)
    return (DoubtSession if selection.unsure else Session)(workspace, models, selection, first_case)
