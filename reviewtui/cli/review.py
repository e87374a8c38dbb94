import gc
import sys
from collections.abc import Sequence
from typing import Any

import click

from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import can_ask, say
from reviewtui.errors import UserError, did_you_mean
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import NothingToReview, Selection
from reviewtui.ui.review.session import Session


@click.command("review")
@click.argument("models", metavar="[MODEL]...", nargs=-1, type=NameType())
@click.option("--category", type=NameType(), help="Only this category.")
@click.option("--case", metavar="ID", type=NameType(), help="Only this case.")
@click.option("--limit", metavar="N", type=click.IntRange(min=1), help="At most N screens.")
@click.option("--guided", is_flag=True, help="Any number of models: only what can still change a pick.")
@click.option("--prefer", is_flag=True, help="Only which answer you would rather have: one key a case.")
@click.option("--unscored", is_flag=True, help="Leave out what a colleague has scored.")
@click.option("--disputed", is_flag=True, help="Only where reviewers are split, with everyone's marks.")
@click.option("--unsure", is_flag=True, help="Only where a check is unsure: one key settles each.")
@click.option("--doubts", is_flag=True, help="Only where a judge is in doubt, pass or fail first.")
@click.pass_obj
def review(invocation: Invocation, /, models: tuple[str, ...], **options: Any) -> None:
    """Score answers blind, from the first case that you have not finished.

    Name two models for side by side, or one to review it alone. With --guided, name any number, or
    none for all. '?' shows the keys.
    """
    selection = Selection(**options)
    selection = selection._replace(old_then_new=selection.guided and len(models) == 2)
    _require_sense(models, selection)
    workspace = invocation.workspace()
    workspace.require_models(models)
    _require_cases(workspace, selection)
    if not workspace.models:
        from reviewtui.reports.status import ALL_RETIRED, NO_ANSWERS, NO_CASES

        why = NO_ANSWERS if workspace.cases_in(None) else ALL_RETIRED if workspace.cases else NO_CASES
        say(f"There is nothing to review yet.\n{why}")
        return
    try:
        session = open_review(workspace, models, selection)
    except NothingToReview as news:
        say(str(news))
        return
    if session and session.queue.is_complete():
        say(_after(session))
    elif session and not session.queue.is_read():
        command = "The same command" if session.selection == selection else "'reviewtui review --guided'"
        say(f"{command} goes on from here.")


def _after(session: Session) -> str:
    if session.selection.guided:
        unread = "What is unread can change nothing."
        return (
            f"{unread} Next: 'reviewtui scorecard --reveal', which also names the authors of those answers."
        )
    return "Next: 'reviewtui scorecard' gives the results, and 'reviewtui export cards' writes them."


def _require_sense(models: Sequence[str], selection: Selection) -> None:
    if selection.unsure and selection.prefer:
        raise click.UsageError("--prefer asks only for a preference, so it does not go with --unsure.")
    if selection.guided:
        for name in ("prefer", "case", "disputed", "doubts", "unsure"):
            if getattr(selection, name):
                raise click.UsageError(f"--guided chooses what to show, so it does not go with --{name}.")
        if len(set(models)) < len(models):
            raise click.UsageError("Name each model once.")
    elif len(models) > 2 or len(set(models)) < len(models):
        raise click.UsageError("Name one model, or two different ones. --guided takes any number.")


def _require_cases(workspace: Workspace, selection: Selection) -> None:
    workspace.refuse_retired(selection.case or "")
    known = [case.id for case in workspace.cases_in(selection.category)]
    if selection.case is not None and selection.case not in known:
        where = f" in '{selection.category}'" if selection.category else ""
        raise UserError(f"There is no case '{selection.case}'{where}.{did_you_mean(selection.case, known)}")


def open_review(
    workspace: Workspace, models: Sequence[str], selection: Selection, first_case: str = ""
) -> Session | None:
    present = workspace.models_in(selection.category) or workspace.models
    models = models or (list(present) if len(present) <= 2 or selection.guided or selection.unsure else ())
    session = Session(workspace, models, selection, first_case) if models else None
    if not can_ask():
        if session and session.queue.news and session.queue.is_read():
            raise NothingToReview(session.queue.news)
        raise UserError(
            "The review needs a terminal.", "'reviewtui status' and 'reviewtui scorecard' do not."
        )
    # Until the first frame, when the app turns it on again. Starting leaves next to no garbage.
    gc.disable()
    from reviewtui.ui.app import review_app

    app = review_app(workspace, selection, session)
    app.run()
    if app.return_code:
        sys.exit(app.return_code)
    if session := app.session:
        say(session.queue.summary())
    return session
