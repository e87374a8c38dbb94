"""Reviews by model name, whichever side each was dealt."""

from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session


def sit(root, models=("m1", "m2"), reviewer="r1", case=None, **selection):
    session = Session(Workspace(root, reviewer), models, Selection(**selection))
    if case:
        session.go_to([entry.case for entry in session.queue].index(case))
    return session


def focus(session, model):
    session.cursor.side = [ref.model for ref in session.pairing.refs].index(model)
    return session


def favour(session, *models):
    """Scores the row for these models and against the others."""
    chosen = [ref.model in models for ref in session.pairing.refs]
    session.marking.score_row(chosen[0], chosen[-1])


def finish(session, *models):
    session.cursor.row = 0
    for _ in range(session.pairing.rows):
        favour(session, *models)
    return session


def cards_of(root, **options):
    workspace = Workspace(root)
    return {
        card.name: card
        for card in scorecards(workspace.all_evidence(), workspace.settings.thresholds, **options)
    }


def outcomes(root, case="c1"):
    [row] = [row for card in cards_of(root).values() for row in card.rows if row.id == case]
    return [answer.outcome for answer in row.answers]
