from functools import partial
from pathlib import Path

import click

from reviewtui.checks.runner import jobs_for
from reviewtui.cli.checking import consent, no_sandbox_option, run_checks
from reviewtui.cli.names import Name
from reviewtui.cli.output import say, say_problems, show, tracked
from reviewtui.cli.place import Place
from reviewtui.exporters.sheet import listing
from reviewtui.importers.batch import Options
from reviewtui.importers.discover import read_paths
from reviewtui.intake import Intake, Report
from reviewtui.text import count


@click.command("import")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--model", type=Name(), help="The model's name, where the path does not give it.")
@click.option("--category", type=Name(), help="The category of new cases that have none.")
@click.option("--create-cases", is_flag=True, help="Make a case for each answer file that matches none.")
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--no-check", is_flag=True, help="Store the answers without running their checks.")
@no_sandbox_option
@click.pass_obj
def importing(
    place: Place,
    paths: tuple[Path, ...],
    model: str | None,
    category: str | None,
    create_cases: bool,
    dry_run: bool,
    no_check: bool,
    no_sandbox: bool,
) -> int:
    """Store answers, and run their checks.

    PATH is a folder of answers/<model>/<case id>.md, or one model's folder.
    """
    if create_cases and not category:
        raise click.UsageError("--create-cases needs --category, so that unrelated work is never pooled.")
    workspace = place.workspace(may_be_new=True)
    batch = read_paths(paths, workspace.cases, Options(model, category, create_cases))
    if not batch.cases and place.root() is None:
        say_problems([problem for problem in batch.problems if "no case has the id" not in problem.message])
        place.workspace()
    report = Intake(workspace, batch, dry_run=dry_run).run(partial(tracked, "Storing"))
    say_problems(report.problems)
    show(_summary(report, dry_run))
    if not dry_run and not no_check:
        jobs = [job for each in report.to_check for job in jobs_for(each, each.answers.values())]
        if jobs:
            show(f"Ran {count(run_checks(workspace, jobs, consent(no_sandbox)), 'check')}.")
    if report.models and not dry_run:
        say("Next: 'reviewtui' opens the review.")
    return int(any(not problem.warning for problem in report.problems))


def _summary(report: Report, dry_run: bool) -> str:
    counts = report.counts
    total = counts["new"] + counts["replaced"] + counts["unchanged"]
    by = f" by {listing(sorted(report.models))}" if report.models else ""
    lines = [
        f"{count(total, 'answer')}{by}: "
        f"{counts['new']:,} new, {counts['replaced']:,} replaced, {counts['unchanged']:,} unchanged."
    ]
    lines += [f"{count(counts[key], noun)}." for key, noun in (("cases", "new case"),) if counts[key]]
    lines += [f"{model} was forgotten, and is back with its marks." for model in report.restored]
    return "\n".join([*lines, "Dry run: nothing was stored."] if dry_run else lines)
