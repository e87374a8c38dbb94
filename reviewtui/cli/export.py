import os
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import click

from reviewtui.cli.output import say, say_problems
from reviewtui.cli.place import Place
from reviewtui.errors import Problem, UserError
from reviewtui.evidence import Evidence
from reviewtui.exporters.answer_files import write_answer_file
from reviewtui.exporters.folder import INDEX, markdown_pages, write_pages
from reviewtui.exporters.records import export_records
from reviewtui.exporters.spreadsheet import csv_lines
from reviewtui.exporters.training import chat_rows, preference_rows
from reviewtui.scoring.scorecards import scorecards
from reviewtui.scoring.thresholds import Thresholds
from reviewtui.text import count, to_json
from reviewtui.workspace import WITH_RECEIPTS, Workspace


def _markdown(workspace: Workspace, folder: Path) -> list[Problem]:
    evidence = {each.case.id: each for each in workspace.all_evidence(areas=WITH_RECEIPTS)}
    cards = scorecards(evidence.values(), workspace.settings.thresholds)
    write_pages(folder, markdown_pages(cards, evidence))
    say(f"Wrote {count(len(cards), 'scorecard')}. Start at {folder / INDEX}")
    return []


def _answers(workspace: Workspace, folder: Path) -> list[Problem]:
    every = workspace.all_evidence(areas=["answers"])
    results = [write_answer_file(folder, each, answer) for each in every for answer in each.answers.values()]
    say(f"Wrote {count(results.count(None), 'answer')} to {folder}")
    return [problem for problem in results if problem]


def _json_lines(rows: Iterable[object]) -> Iterator[str]:
    return (to_json(row) + "\n" for row in rows)


FOLDERS: dict[str, Callable[[Workspace, Path], list[Problem]]] = {"markdown": _markdown, "answers": _answers}
FILES: dict[str, Callable[[Iterable[Evidence], Callable[[str], Thresholds]], Iterator[str]]] = {
    "jsonl": lambda evidence, thresholds: _json_lines(export_records(evidence, thresholds)),
    "csv": csv_lines,
    "preferences": lambda evidence, thresholds: _json_lines(preference_rows(evidence)),
    "chats": lambda evidence, thresholds: _json_lines(chat_rows(evidence, thresholds)),
}
_NEEDS = {"preferences": "a reviewer's choice between two answers", "chats": "an answer that passed"}


@click.command("export")
@click.argument("path", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--format", "form", type=click.Choice([*FOLDERS, *FILES], case_sensitive=False), help="Default: markdown."
)
@click.pass_obj
def export(place: Place, path: Path, form: str | None) -> int:
    """Write a scorecard for each category, or the data.

    \b
    markdown     a folder with the scorecards and an index
    jsonl        every current record, which 'import' reads back
    csv          one row for each answer, safe in a spreadsheet
    preferences  prompt, chosen and rejected, for a preference trainer
    chats        the conversations that passed, for fine-tuning
    answers      a folder of answers/<model>/<case id>.md

    A format that is one file goes to standard output if PATH is '-'.
    """
    workspace = place.workspace()
    if form is None and path.suffix[1:].lower() in FILES:
        raise UserError(
            f"{path} looks like a file, but markdown is a folder.", f"Add --format {path.suffix[1:].lower()}."
        )
    form = form or "markdown"
    if any(path.resolve().is_relative_to(workspace.root / own) for own in ("cases", "store")):
        raise UserError(f"{path} is among the workspace's own files.", "Export to another place.")
    if form in FOLDERS:
        if str(path) == "-" or path.is_file():
            raise UserError(
                f"The {form} export is a folder, and {path} is not one.", "Name a folder, such as 'cards'."
            )
        say_problems(problems := FOLDERS[form](workspace, path))
        return int(bool(problems))
    evidence = workspace.all_evidence(areas=WITH_RECEIPTS)
    lines = FILES[form](evidence, workspace.settings.thresholds)
    if str(path) == "-":
        sys.stdout.writelines(lines)
    elif path.is_dir():
        raise UserError(f"The {form} export is one file, and {path} is a folder.", "Name a file, or '-'.")
    else:
        # Without the mark, a spreadsheet takes the file for the system's own encoding.
        written = _write(path, lines, "utf-8-sig" if form == "csv" else "utf-8") - (form == "csv")
        say(f"Wrote {count(written, 'row')} to {path}")
        if not written and form in _NEEDS:
            say(f"A row needs {_NEEDS[form]}. 'reviewtui help export' says what is left out.")
    return 0


def _write(path: Path, lines: Iterable[str], encoding: str) -> int:
    """An earlier export stays whole unless this one succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    in_place = path.exists() and (path.is_symlink() or not path.is_file())
    partial = path if in_place else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("w", encoding=encoding, errors="replace", newline="") as file:
            written = sum(bool(file.write(line)) for line in lines)
        if not in_place:
            partial.replace(path)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
    return written
