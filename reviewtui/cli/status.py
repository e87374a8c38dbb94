import click

from reviewtui.cli.options import Invocation
from reviewtui.cli.output import show_report
from reviewtui.reports.status import status_sheet
from reviewtui.scoring.progress import workspace_progress


@click.command("status")
@click.pass_obj
def status(invocation: Invocation) -> None:
    """Show the cases, models and reviewers, what is pending and why, and the next command to run."""
    workspace = invocation.workspace()
    progress = workspace_progress(workspace)
    deleted, forgotten = workspace.deleted_cases(), sorted(workspace.store.roster.forgotten)
    in_use = workspace.settings.in_use.values()
    retired = [case.id for case in workspace.retired]
    show_report(
        status_sheet(progress, workspace.setups, workspace.reviewer, deleted, forgotten, in_use, retired)
    )
