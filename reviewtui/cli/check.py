import click

from reviewtui.checks.jobs import jobs_for
from reviewtui.cli.checking import (
    ask_about_clones,
    consent,
    find_suspects,
    no_sandbox_option,
    run_checks,
    trust_option,
)
from reviewtui.cli.global_options import Place
from reviewtui.cli.output import show
from reviewtui.text import count


@click.command("check")
@click.option("--again", is_flag=True, help="Also run the checks that have a result.")
@no_sandbox_option
@trust_option
@click.pass_obj
def check(place: Place, again: bool, no_sandbox: bool, trust_commands: bool) -> None:
    """Run the checks that have no current result, and look for suspects."""
    workspace = place.workspace()
    agreed = consent(no_sandbox, trust_commands)
    ask_about_clones(workspace, agreed, workspace.cases_in(None))
    checked = (
        workspace.evidence(case, ("answers", "checks")) for case in workspace.cases_in(None) if case.checks
    )
    jobs = [job for each in checked for job in jobs_for(each, each.answers.values(), again=again)]
    if jobs:
        ran = run_checks(workspace, jobs, agreed, again=again)
        show(f"Ran {count(ran, 'check')}.")
    else:
        show("No check is waiting to run.")
    cases = workspace.cases_in(None)
    find_suspects(
        workspace, (workspace.evidence(case, ["answers"]) for case in cases), len(cases), again=again
    )
