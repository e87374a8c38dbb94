import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import click

from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, say_problems, tracked
from reviewtui.cli.revealing import record_quotes, reveal_option, unnamed_cases
from reviewtui.errors import UserError
from reviewtui.files.atomic import replacing
from reviewtui.files.bounds import require_inside
from reviewtui.files.user_choices import note_answer_places
from reviewtui.records import Area
from reviewtui.reports.export.formats import (
    DATA_FORMATS,
    FORMATS,
    FileFormat,
    FolderFormat,
    ModelSelection,
    exported_cards,
)
from reviewtui.reports.export.markdown import INDEX, markdown_pages, markdown_summary, write_pages
from reviewtui.reports.export.report import Report
from reviewtui.reports.export.training import TRAINERS
from reviewtui.reports.overview import TITLE
from reviewtui.scoring.history import histories
from reviewtui.store.workspace import COUNTED, WITH_RECEIPTS, Workspace
from reviewtui.text import count, listing


class Wanted(NamedTuple):
    """The options that only markdown and the page take."""

    summary: bool
    history: bool
    title: str | None


@click.command("export", epilog="\b\n" + "\n".join(f"{name:<13}{holds}" for name, holds in FORMATS.items()))
@click.argument("path", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--format", "form", type=click.Choice(list(FORMATS), case_sensitive=False), help="Default: markdown."
)
@click.option(
    "--for",
    "trainer",
    type=click.Choice(list(TRAINERS), case_sensitive=False),
    help="Fit preferences or chats to this trainer.",
)
@click.option(
    "--model", "models", multiple=True, type=NameType(), help="Only this model. Repeat it for more."
)
@click.option("--summary", is_flag=True, help="For markdown and html: the cards, without the answers.")
@click.option(
    "--history", is_flag=True, help="For markdown and html: add the models in the order of their runs."
)
@click.option("--title", help="For markdown and html: a title of your own.")
@click.option("--image", metavar="IMAGE", help="For harbor: an image with the project's dependencies.")
@click.option("--no-sandbox", is_flag=True, help="For harbor: run the tests outside bubblewrap.")
@reveal_option
@click.pass_obj
def export(
    invocation: Invocation,
    /,
    path: Path,
    form: str | None,
    trainer: str | None,
    models: tuple[str, ...],
    image: str | None,
    no_sandbox: bool,
    reveal: bool,
    **wanted: Any,
) -> int:
    """Write a scorecard for each category, or the data. One file goes to standard output if PATH is '-'."""
    workspace, suffix = invocation.workspace(), path.suffix[1:].lower()
    if trainer and not (
        isinstance(chosen := DATA_FORMATS.get(form or ""), FileFormat) and chosen.is_training
    ):
        raise UserError("--for is only for training data.", "Add --format preferences, or --format chats.")
    if form != "harbor" and (image is not None or no_sandbox):
        raise UserError("--image and --no-sandbox are only for Harbor's tasks.", "Add --format harbor.")
    if form in DATA_FORMATS and (given := [name for name in wanted if wanted[name]]):
        raise UserError(f"--{given[0]} is only for markdown and html.")
    if form == "harbor" and models:
        raise UserError("Harbor's tasks hold no answers.", "Leave out --model.")
    if form is None and isinstance(DATA_FORMATS.get(suffix), FileFormat):
        raise UserError(f"{path} looks like a file, but markdown is a folder.", f"Add --format {suffix}.")
    require_inside(workspace.root, path)
    if any(path.resolve().is_relative_to(workspace.root / own) for own in ("cases", "store")):
        raise UserError(f"{path} is among the workspace's own files.", "Export to another place.")
    if form is None and suffix in ("html", "htm"):
        # Not an error, since scripts rely on getting a folder under any such name.
        say(
            f"Without --format, {path} is a folder of markdown. "
            "For one web page, remove that folder and add --format html."
        )
    note_answer_places(workspace.root, [path])
    if models:
        workspace = ModelSelection(workspace, models)
    more: tuple[object, ...] = ()
    if form == "harbor":
        from reviewtui.cli.check import ask_about_clones, consent

        ask_about_clones(workspace, consent(no_sandbox), workspace.cases_in(None))
        more = (image, consent(no_sandbox), partial(tracked, "Exporting"))
    try:
        if form in DATA_FORMATS:
            return _export_data(workspace, form, path, trainer, *more)
        return _export_report(workspace, form or "markdown", path, models, reveal, Wanted(**wanted))
    except OSError as error:
        if str(path) == "-" or isinstance(error, BrokenPipeError):
            raise
        raise UserError(
            f"The export failed at {error.filename2 or error.filename or path}: {error.strerror}.",
            "Any earlier export there is as it was.",
        ) from None


def _require_place(form: str, path: Path, *, is_folder: bool) -> None:
    if is_folder and (str(path) == "-" or path.is_file()):
        raise UserError(
            f"The {form} export is a folder, and {path} is not one.", "Name a folder, such as 'cards'."
        )
    if not is_folder and str(path) != "-" and path.is_dir():
        raise UserError(
            f"The {form} export is one file, and {path} is a folder.",
            "Remove it, or name another file or '-'.",
        )


def _export_data(workspace: Workspace, form: str, path: Path, trainer: str | None, *more: object) -> int:
    chosen = DATA_FORMATS[form]
    _require_place(form, path, is_folder=isinstance(chosen, FolderFormat))
    if isinstance(chosen, FolderFormat):
        done, problems = chosen.write(workspace, path, *more)
        say(done)
        say_problems(problems)
        return int(bool(problems))
    left_out = Counter[str]()
    fit = (workspace.root, trainer, left_out) if chosen.is_training else ()
    # Retired cases too: their answers and marks are still data.
    evidence = (workspace.evidence(case, WITH_RECEIPTS) for case in workspace.cases.values())
    lines = chosen.lines(evidence, workspace.settings, *fit)
    if form != "jsonl" and (pictured := [case.id for case in workspace.cases.values() if case.images]):
        fate = "Left out, since a row holds no image" if chosen.row_needs else "Written without their images"
        say(f"{fate}: {listing(pictured)}.")
    if str(path) == "-":
        sys.stdout.writelines(lines)
    else:
        written = _write(path, lines, chosen.encoding) - chosen.header_lines
        say(f"Wrote {count(written, 'row')} to {path}")
        if not written and chosen.row_needs:
            say(f"A row needs {chosen.row_needs}. 'reviewtui help export' says what is left out.")
    for what, rows in left_out.items():
        say(f"Left out {count(rows, 'row')} with {what}.")
    return 0


def _export_report(
    workspace: Workspace, form: str, path: Path, models: Sequence[str], reveal: bool, wanted: Wanted
) -> int:
    is_file = form == "html" or (wanted.summary and (str(path) == "-" or path.suffix.lower() == ".md"))
    _require_place(form, path, is_folder=not is_file)
    report = _report(workspace, models, reveal, wanted, COUNTED if is_file else WITH_RECEIPTS)
    if not is_file:
        write_pages(report.root, path, markdown_pages(report))
        say(f"Wrote {count(len(report.cards), 'scorecard')}. Start at {path / INDEX}")
        return 0
    pieces: Iterable[str]
    left_out: list[str] = []
    if form == "html":
        from reviewtui.reports.export.page import page

        pieces = page(report, left_out)
    else:
        pieces = [markdown_summary(report)]
    if str(path) == "-":
        sys.stdout.writelines(pieces)
    else:
        _write(path, pieces, "utf-8")
        say(f"Wrote {path}." + " Open it in a browser." * (form == "html"))
    if left_out:
        say(f"Named but not shown, since they do not fit the page: {listing(left_out)}.")
    return 0


def _report(
    workspace: Workspace, models: Sequence[str], reveal: bool, wanted: Wanted, areas: Sequence[Area]
) -> Report:
    evidence = {case.id: workspace.evidence(case, areas) for case in workspace.with_retired()}
    if isinstance(workspace, ModelSelection):
        whole, kept = workspace.whole, workspace.kept
        # To export one model's answers is to ask who wrote them.
        unnamed = unnamed_cases(whole, whole.all_evidence(), kept, reveal=reveal or len(kept) == 1)
    else:
        reveal = reveal or len(workspace.models) == 1
        whole, unnamed = workspace, unnamed_cases(workspace, evidence.values(), (), reveal=reveal)
    cards = exported_cards(workspace, evidence.values(), unnamed)
    record_quotes(whole, cards, unnamed)
    if unnamed:
        say(f"There are no names in {count(len(unnamed), 'case')} with a pending answer. --reveal adds them.")
    over_time = histories(evidence.values(), cards, models) if wanted.history else []
    found = {each.name: each for each in over_time}
    return Report(workspace.root, wanted.title or TITLE, cards, found, evidence, unnamed, wanted.summary)


def _write(path: Path, lines: Iterable[str], encoding: str) -> int:
    """Writes the lines and counts them. A device or a pipe is written through, and a link is kept."""
    is_descriptor = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    in_place = is_descriptor or (path.exists() and not path.is_file())
    with (
        nullcontext(path) if in_place else replacing(path.resolve()) as target,
        target.open("w", encoding=encoding, errors="replace", newline="") as file,
    ):
        return sum(bool(file.write(line)) for line in lines)
