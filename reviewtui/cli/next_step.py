"""What to do once new answers are stored."""

from collections.abc import Collection, Iterable

from reviewtui.cli.output import say
from reviewtui.errors import UserError
from reviewtui.reports.decision import compare_command
from reviewtui.scoring.progress import workspace_progress
from reviewtui.store.workspace import Workspace
from reviewtui.text import count


def say_next_step(workspace: Workspace, models: Iterable[str]) -> None:
    models = list(models)
    say_already_scored(workspace, models)
    in_use = workspace.settings.in_use.values()
    if command := compare_command(models, in_use):
        say(f"Next: '{command}' says whether to switch.")
    elif any(case.criteria for case in workspace.cases.values()):
        say("Next: 'reviewtui' opens the review.")
    elif unsure := workspace_progress(workspace).total("unsure"):
        say(f"Next: 'reviewtui review --unsure'. The checks leave {count(unsure, 'answer')} to you.")
    else:
        say("Next: 'reviewtui scorecard'. The checks decide every case, so nothing waits for your marks.")


def say_already_scored(workspace: Workspace, models: Collection[str], category: str | None = None) -> None:
    """Says how many unscored answers by these models equal one that the reviewer has scored, if any do."""
    if not (workspace.store.folder / "reviews").is_dir():
        return
    from reviewtui.ui.review.copies import scored_elsewhere

    by_case = workspace.survey(
        "equal texts",
        list[tuple[str, str]],
        lambda case: scored_elsewhere(workspace.evidence(case, ("answers", "reviews"))),
    )
    waiting = (each for case in workspace.cases_in(category) for each in by_case.get(case.id, ()))
    try:
        number = sum(model in models and by == workspace.reviewer for by, model in waiting)
    except UserError:  # An account with no name has scored nothing.
        return
    if number:
        equal = f"{count(number, 'answer')} {'equals' if number == 1 else 'equal'}"
        say(f"{equal} one that you have scored. Opening the review copies your marks.")
