from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say_problems, show_report, tracked
from reviewtui.errors import INSTALL_SCIENCE, Problem, UserError
from reviewtui.files.names import files_under
from reviewtui.reports.parts import Cell, Excerpt, Heading, Part, Sentence, Table
from reviewtui.scoring.card import JSON_FORMAT
from reviewtui.text import count, one_line, to_json

SIMILAR, SAME = 0.6, 0.85


@click.command("overlap")
@click.argument(
    "paths", metavar="PATH...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
@click.option("--category", type=NameType(), help="Only this category.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.pass_obj
def overlap(invocation: Invocation, paths: tuple[Path, ...], category: str | None, as_json: bool) -> int:
    """Find each prompt's closest passage in your text files, such as a model's training data.

    It warns from a similarity of 0.6, and says "same text" from 0.85.
    """
    workspace, problems = invocation.workspace(), list[Problem]()
    try:
        from reviewtui.capture.overlap import CHUNK, closest, read_corpus
    except ImportError:
        raise UserError("overlap needs the science extra.", INSTALL_SCIENCE) from None
    cases = [case for case in workspace.cases_in(category) if case.prompt_hash]
    own = (workspace.root / "cases", workspace.root / "store")
    found = (Path(entry) for path in paths if path.is_dir() for entry in files_under(path, problems))
    files = [path for path in paths if not path.is_dir()]
    files += [file for file in found if file.is_file() and not any(map(file.resolve().is_relative_to, own))]
    if not cases or not files:
        raise UserError("There is no file to search." if cases else "There is no case to look for.")
    size = sum(file.stat().st_size for file in files) // CHUNK + 1
    matches = closest(
        [case.prompt for case in cases], tracked("Searching", read_corpus(files, problems), size)
    )
    rows: list[dict[str, Any]] = [
        {
            "case": case.id,
            "category": case.category,
            "similarity": match.similarity if match else 0.0,
            "verdict": _verdict(match.similarity) if match else None,
            "file": str(match.passage.path) if match else None,
            "line": match.passage.line if match else None,
            "passage": match.passage.text.strip() if match else None,
        }
        for case, match in zip(cases, matches, strict=True)
    ]
    rows.sort(key=lambda row: -row["similarity"])
    say_problems(problems)
    if as_json:
        print(to_json({"format": JSON_FORMAT, "cases": rows}, indent=2))
    else:
        show_report(_sheet(rows))
    return int(any(not problem.warning for problem in problems))


def _verdict(similarity: float) -> str | None:
    return "same text" if similarity >= SAME else "warning" if similarity >= SIMILAR else None


def _sheet(rows: list[dict[str, Any]]) -> Iterator[Part]:
    flagged = [row for row in rows if row["verdict"]]
    yield Sentence(
        f"{len(flagged):,} of {count(len(rows), 'prompt')} reach a similarity of {SIMILAR}.", "strong"
    )
    for row in flagged:
        caption = f"{row['case']}: {row['verdict']}, {row['similarity']:.2f}, at {row['file']}:{row['line']}"
        yield Excerpt(caption, row["passage"], tone="bad" if row["similarity"] >= SAME else "warn")
    if others := rows[len(flagged) :]:
        yield Heading("Nothing close")
        cells = []
        for row in others:
            place = f"{row['file']}:{row['line']}" if row["file"] else "–"
            texts = (row["case"], f"{row['similarity']:.2f}", place, one_line(row["passage"] or "–")[:60])
            cells.append(list(map(Cell, texts)))
        yield Table(["case", "similarity", "at", "closest passage"], cells)
