from collections import Counter

import click

from reviewtui.checks.runner import Job, permit_for, run_jobs
from reviewtui.cli.checking import consent, no_sandbox_option, say_not_run
from reviewtui.cli.output import show, tracked
from reviewtui.cli.place import Place
from reviewtui.errors import Problem
from reviewtui.text import count, one_line


@click.command("lint")
@no_sandbox_option
@click.pass_obj
def lint(place: Place, no_sandbox: bool) -> int:
    """Validate the cases and the settings, and run each case's checks on its reference."""
    workspace = place.workspace(may_be_invalid=True)
    jobs = [
        Job(workspace.evidence(case, ["checks"]), check, case.reference)
        for case in workspace.cases.values()
        if case.reference
        for check in case.checks
    ]
    allowed = permit_for(workspace, consent(no_sandbox), jobs)
    failures, not_run = [], Counter[str]()
    for job, verdict in tracked("Checking references", run_jobs(allowed, jobs), len(jobs)):
        if verdict.status == "failed":
            ending = "".join(f"\n    {line}" for line in verdict.output.splitlines()[-6:])
            message = f"the reference fails its own check '{one_line(job.check.label)}'.{ending}"
            failures.append(Problem(job.evidence.case.path, message))
        elif verdict.status == "not_run":
            not_run[verdict.output.partition("\n")[0]] += 1
    for problem in (*workspace.problems, *sorted(failures, key=str)):
        show(str(problem))
    say_not_run(not_run)
    errors = sum(not problem.warning for problem in workspace.problems)
    warnings = len(workspace.problems) - errors
    totals = (count(len(workspace.cases), "valid case"), count(errors, "error"), count(warnings, "warning"))
    show(f"{', '.join(totals)}.")
    if ran := len(jobs) - not_run.total():
        show(f"References pass {ran - len(failures):,} of {count(ran, 'check')}.")
    return 2 if errors else int(bool(failures))
