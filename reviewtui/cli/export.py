import os
import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import click

from reviewtui.cli.output import say
from reviewtui.cli.place import Place
from reviewtui.errors import UserError
from reviewtui.exporters.folder import INDEX, markdown_pages, write_pages
from reviewtui.exporters.records import export_records
from reviewtui.scoring.scorecards import scorecards
from reviewtui.text import count, to_json
from reviewtui.workspace import Workspace


def _markdown(workspace: Workspace, folder: Path) -> str:
    evidence = {each.case.id: each for each in workspace.all_evidence()}
    cards = scorecards(evidence.values(), workspace.settings.thresholds)
    write_pages(folder, markdown_pages(cards, evidence))
    return f"Wrote {count(len(cards), 'scorecard')}. Start at {folder / INDEX}"


def _json_lines(rows: Iterable[object]) -> Iterable[str]:
    return (to_json(row) + "\n" for row in rows)


FOLDERS: dict[str, Callable[[Workspace, Path], str]] = {"markdown": _markdown}
FILES: dict[str, Callable[[Workspace], Iterable[str]]] = {
    "jsonl": lambda workspace: _json_lines(
        export_records(workspace.all_evidence(), workspace.settings.thresholds)
    ),
}


@click.command("export")
@click.argument("path", type=click.Path(path_type=Path, allow_dash=True))
@click.option(
    "--format", "form", type=click.Choice([*FOLDERS, *FILES], case_sensitive=False), help="Default: markdown."
)
@click.pass_obj
def export(place: Place, path: Path, form: str | None) -> None:
    """Write a scorecard for each category, or the data.

    \b
    markdown     a folder with the scorecards and an index
    jsonl        every current record, which 'import' reads back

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
        say(FOLDERS[form](workspace, path))
    elif str(path) == "-":
        sys.stdout.writelines(FILES[form](workspace))
    elif path.is_dir():
        raise UserError(f"The {form} export is one file, and {path} is a folder.", "Name a file, or '-'.")
    else:
        _write(path, FILES[form](workspace))
        say(f"Wrote {path}")


def _write(path: Path, lines: Iterable[str]) -> None:
    """An earlier export stays whole unless this one succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    in_place = path.exists() and (path.is_symlink() or not path.is_file())
    partial = path if in_place else path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with partial.open("w", encoding="utf-8", errors="replace", newline="") as file:
            file.writelines(lines)
        if not in_place:
            partial.replace(path)
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
