"""`import`: stores answers from files, and shows a table whose columns are unclear."""

import gc
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
import msgspec

from reviewtui.cases.settings import FILE_NAME
from reviewtui.checks.jobs import jobs_for, outdated_jobs
from reviewtui.cli.check import ask_about_clones, consent, find_suspects, no_sandbox_option, run_checks
from reviewtui.cli.next_step import say_next_step
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import can_ask, say, say_problems, show, tracked
from reviewtui.errors import UserError
from reviewtui.files.user_choices import note_answer_places
from reviewtui.importers.archives import is_member
from reviewtui.importers.batch import Batch, Confirmed, ImportOptions
from reviewtui.importers.discover import IMPORTERS, read_paths
from reviewtui.importers.folders import STANDARD_INPUT
from reviewtui.importers.intake import ImportReport, Intake
from reviewtui.importers.tables.columns import CONDITIONS, NAMES, PLURAL
from reviewtui.importers.tables.read import Reading
from reviewtui.importers.tables.wording import excerpt
from reviewtui.records import Answer
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing, to_json

_PREVIEW_WIDTH = 200
_REMEMBERED = "tables.json"


def _show(workspace: Workspace, reading: Reading) -> Reading | None:
    from reviewtui.cli.screen import show_screen
    from reviewtui.ui.review.import_draft import ImportDraft
    from reviewtui.ui.screens.import_preview import ImportPreview

    draft = ImportDraft(reading)
    show_screen(workspace, lambda: ImportPreview(draft))
    if draft.outcome is None:
        raise UserError("Nothing was imported.")
    return draft.reading if draft.outcome == "import" else None


def _remembered(workspace: Workspace) -> dict[str, Confirmed]:
    with suppress(msgspec.DecodeError, UnicodeError):
        return msgspec.json.decode(workspace.store.own_note(_REMEMBERED), type=dict[str, Confirmed])
    return {}


def _preview(batch: Batch) -> list[str]:
    """The first answer with its case, by which to see that the columns are the right ones."""
    first = next((each for each in batch.records if isinstance(each.record, Answer)), None)
    case = batch.known(first.case_id) if first else None
    if not first or not case or not batch.readings or not isinstance(first.record, Answer):
        return []
    model, answer = first.record.ref.model, first.record.text
    texts = {"prompt:": case.prompt, "reference:": case.reference, "model:": model, "answer:": answer}
    lines = [
        f"  {name:<11}{excerpt(text, _PREVIEW_WIDTH)}" for name, text in texts.items() if text is not None
    ]
    return [f"The first case is {case.id}, in {case.category}:", *lines]


@click.command(
    "import",
    epilog=f"It reads {', '.join(IMPORTERS)}, and tables in CSV, TSV, JSON, spreadsheets or Parquet.",
)
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--model", type=NameType(), help="The model's name, where the path does not give it.")
@click.option("--category", type=NameType(), help="The category of new cases that have none.")
@click.option("--create-cases", is_flag=True, help="Make a case for each answer that matches none.")
@click.option("--id-prefix", metavar="TEXT", default="", help="Put this before the ids that a file gives.")
@click.option(
    "--column",
    "columns",
    metavar="OURS=THEIRS",
    multiple=True,
    help="Name a table's column, or a path, as in answer=choices.0.text. With id= none is used. "
    "Each of several answer columns is a model.",
)
@click.option(
    "--contestants-by", metavar="COLUMN", multiple=True, help="Make a contestant of each value: m/cot."
)
@click.option("--categories-by", metavar="COLUMN", multiple=True, help="Make a category of each value.")
@click.option(
    "--repeats-by", metavar="COLUMN", multiple=True, help="Take rows that differ by it for repeats."
)
@click.option("--rows", metavar="PATH", help="The list of rows inside a JSON document, or a sheet.")
@click.option("--preview", is_flag=True, help="Show a table's columns to confirm, also if they are plain.")
@click.option("--layout", metavar="PATTERN", help='How a folder names answers, as in "{case}/{model}.md".')
@click.option("--prompts", metavar="PATTERN", help='How it names prompts, as in "{case}/prompt.md".')
@click.option(
    "--case", metavar="ID", type=NameType(), help="The case of one answer. The PATH - is standard input."
)
@click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")
@click.option("--no-check", is_flag=True, help="Store the answers without running their checks.")
@no_sandbox_option
@click.pass_obj
def importing(
    invocation: Invocation,
    /,
    paths: tuple[Path, ...],
    columns: tuple[str, ...],
    dry_run: bool,
    no_check: bool,
    no_sandbox: bool,
    **given: Any,
) -> int:
    """Store answers, and run their checks. PATH is a folder of answers/<model>/<case id>.md, or a file."""
    for path in paths:
        if not (path == STANDARD_INPUT or path.exists() or is_member(path)):
            raise UserError(
                f"{path} does not exist.",
                "Save each answer as answers/<model>/<case id>.md, or name another tool's results.",
            )
    conditions = {ours: names for ours in CONDITIONS if (names := given.pop(f"{ours}_by"))}
    options = ImportOptions(**given)
    if options.create_cases and not options.category:
        raise click.UsageError("--create-cases needs --category, so that unrelated work is never pooled.")
    if options.case and (len(paths) > 1 or paths[0].is_dir() or options.layout or options.prompts or columns):
        raise click.UsageError("--case is for one answer: a single file, or - for standard input.")
    workspace = invocation.workspace(may_be_new=True)
    if not (can_show := can_ask() and sys.stdout.isatty()) and options.preview:
        raise click.UsageError("--preview needs a terminal. Elsewhere, --dry-run says how a table is read.")
    switches = {"--dry-run": dry_run, "--no-check": no_check, "--no-sandbox": no_sandbox}
    options = options._replace(
        columns=_columns(columns) | conditions,
        track=partial(tracked, "Reading"),
        command=("reviewtui", *(("-C", str(invocation.folder)) if invocation.folder else ()), "import"),
        flags=tuple(flag for flag, is_on in switches.items() if is_on),
        ask=partial(_show, workspace) if can_show else None,
    )
    known = _remembered(workspace)
    batch = read_paths(paths, workspace.cases, options, workspace.root, workspace.settings, known)
    gc.collect()  # A table's rows would otherwise stay in memory while its answers are stored.
    for reading, files in batch.readings.items():
        say(f"Read {listing(files, 3)} as {reading}")
    if not batch.cases and invocation.root() is None:
        say_problems(batch.problems[:5])
        if any(not problem.warning for problem in batch.problems) and paths[0].is_file():
            return 2  # Once the file is read, it starts the workspace.
        invocation.workspace()
    if not dry_run:
        note_answer_places(workspace.root, paths)
    report = Intake(workspace, batch, dry_run=dry_run).run(partial(tracked, "Storing"))
    new = {key: each for key, each in batch.remembered.items() if known.get(key) != each}
    if new and not dry_run:
        workspace.store.keep_own_note(_REMEMBERED, to_json(_remembered(workspace) | new))
    say_problems(report.problems)
    has_failed = any(not problem.warning for problem in report.problems)
    if any(report.counts.values()) or not has_failed:
        show(_summary(report))
    if dry_run:
        show("\n".join([*_preview(batch), "Dry run: nothing was stored."]))
    if not dry_run and not no_check:
        jobs = [job for each in report.to_check for job in jobs_for(each, each.answers.values())]
        jobs += outdated_jobs(workspace, report.to_check)
        ask_about_clones(workspace, consent(no_sandbox), (job.evidence.case for job in jobs))
        if ran := run_checks(workspace, jobs, consent(no_sandbox)):
            show(f"Ran {count(ran, 'check')}.")
        find_suspects(workspace, report.to_check, len(report.to_check))
    if report.models and not dry_run:
        say_next_step(workspace, report.models)
    return int(has_failed)


def _columns(given: tuple[str, ...]) -> dict[str, tuple[str, ...]]:
    columns: dict[str, tuple[str, ...]] = {}
    for field, sign, theirs in (each.partition("=") for each in given):
        if (ours := field.strip().lower()) not in NAMES or not sign:
            raise click.UsageError(f"--column takes OURS=THEIRS, where OURS is one of {', '.join(NAMES)}.")
        earlier = columns.get(ours, ()) if ours in PLURAL else ()
        columns[ours] = tuple(dict.fromkeys(filter(None, (*earlier, theirs))))
    return columns


def _summary(report: ImportReport) -> str:
    counts = report.counts
    total = counts["new"] + counts["replaced"] + counts["unchanged"]
    by = f" by {listing(sorted(report.models))}" if report.models else ""
    by += " and the models that you ran" * bool(by and counts["copies"])
    lines = [
        f"{count(total, 'answer')}{by}: "
        f"{counts['new']:,} new, {counts['replaced']:,} replaced, {counts['unchanged']:,} unchanged."
    ]
    others = {
        "cases": "new case",
        "labels": "new label",
        "relabelled": "replaced label",
        "failures": "failed request",
    }
    if counted := [count(counts[key], noun) for key, noun in others.items() if counts[key]]:
        lines.append(f"{', '.join(counted)}.")
    if counts["copies"]:
        lines.append(f"Unedited copies of what 'reviewtui run' stored: {counts['copies']:,}.")
    if counts["stale"]:
        lines.append(f"Unchanged and still stale: {counts['stale']:,}. 'reviewtui status' says why.")
    if counts["categories"]:
        lines.append(f"{FILE_NAME} gets the settings of the records' categories.")
    lines += [f"{model} was forgotten, and is back with its marks." for model in report.restored]
    return "\n".join(lines)
