"""CSV and TSV text, and any other grid of cells, as one object a row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from reviewtui.errors import InputError, Problem
from reviewtui.files.json_rows import MAX_FILE_BYTES, JsonRow
from reviewtui.importers.batch import Batch
from reviewtui.importers.tables.cells import has_several_words
from reviewtui.importers.tables.clues import could_be_answers
from reviewtui.importers.tables.columns import column_key, is_header, named
from reviewtui.text import count

MAX_TITLE_LINES = 50
NO_HEADER = -1  # The header's index where there is none, so that the rows start at 0.
# The apostrophe that keeps a spreadsheet from running a cell.
_GUARDED = re.compile(r"'(?=['\s]*[-=+@])|'(?=[\t\r])")


def has_usual_names(cells: list[str], chosen: Mapping[str, str]) -> bool:
    return is_header(cells, chosen) or (could_be_answers(cells) and bool(named("prompt", cells)))


def header_among(lines: list[list[str]], chosen: Mapping[str, str]) -> int | None:
    """The first line with usual names; else the first that is as wide as most and could be names."""
    usual = next((at for at, cells in enumerate(lines) if has_usual_names(cells, chosen)), None)
    if usual is not None:
        return usual
    filled = [[cell for cell in cells if cell.strip()] for cells in lines]
    could_be = [
        at for at, cells in enumerate(filled) if len(cells) > 1 and all(len(cell) <= 100 for cell in cells)
    ]
    wide = [cells for cells in filled if len(cells) > 1]
    if not could_be:
        return NO_HEADER if wide else None
    # A title is narrower than the header, which follows it closely.
    widest = max(len(filled[at]) for at in could_be[:3])
    at = next(at for at in could_be if 2 * len(filled[at]) > widest)
    if could_be_answers(filled[at]) or any(named(ours, filled[at]) for ours in ("id", "prompt", "model")):
        return at
    follows_a_row = any(len(cells) >= len(filled[at]) for cells in filled[:at])
    return NO_HEADER if follows_a_row or any(map(_is_data, filled[at])) else at


def _is_data(cell: str) -> bool:
    """Whether a cell is a sentence, which a column's name is not."""
    text = cell.strip()
    return len(text.split()) > 7 or (has_several_words(text) and text[-1] in ".?!。？")


def numbered_names(header: list[str]) -> list[str]:
    return [name if name.strip() else f"column {number}" for number, name in enumerate(header, 1)]


def _has_plain_quotes(text: str, skipped: int) -> bool:
    """Whether tab-separated text was written without quoting, so that a quote is part of its cell."""
    lines = [line for line in text.split("\n")[skipped:] if line.strip()]
    if len({line.count("\t") for line in lines}) != 1 or "\t" not in lines[0]:
        return False
    quoted = [cell for line in lines for cell in line.rstrip("\r").split("\t") if cell.startswith('"')]
    proper = [
        cell for cell in quoted if len(cell) > 1 and cell[-1] == '"' not in cell[1:-1].replace('""', "")
    ]
    return len(proper) < len(quoted) and not any('""' in cell[1:-1] for cell in proper)


def _split(line: str) -> tuple[list[str], dict[str, Any]]:
    try:
        sniffed = csv.Sniffer().sniff(line[:2000], ",;\t")
        dialect: dict[str, Any] = {
            "delimiter": sniffed.delimiter,
            "skipinitialspace": sniffed.skipinitialspace,
        }
        return next(csv.reader([line], **dialect)), dialect
    except csv.Error:
        return [], {}


def _first_lines(text: str) -> list[tuple[list[str], dict[str, Any]]]:
    """The cells of each line that could be the header, with the dialect that it was written in."""
    # Sniffed one by one: over several lines, the quotes and commas inside answers mislead the sniffer.
    return [_split(line) for line in islice(io.StringIO(text), MAX_TITLE_LINES)]


def has_usual_header(text: str, chosen: Mapping[str, str]) -> bool:
    return any(has_usual_names(cells, chosen) for cells, _ in _first_lines(text))


def rows_in_text(path: Path, text: str, batch: Batch) -> list[JsonRow]:
    """The rows below the header, split at the separator that the header uses."""
    lines = _first_lines(text)
    at = header_among([cells for cells, _ in lines], batch.options.columns)
    if at is None or (at == NO_HEADER and path.suffix.lower() not in (".csv", ".tsv")):
        raise InputError(
            f"{path}:1",
            "this is not JSON, and has no header with commas, semicolons or tabs between its names. "
            "'reviewtui help import' and 'help tables' list the formats.",
        )
    header, dialect = lines[at] if at != NO_HEADER else next(line for line in lines if len(line[0]) > 1)
    grid = list(_grid(str(path), text, at + 1, dialect, batch.problems))
    if at == NO_HEADER:
        header = numbered_names([""] * max(len(row.data) for row in grid or [JsonRow("", header)]))
    return objects_of(header, grid, batch.problems)


def _grid(
    path: str, text: str, skipped: int, dialect: dict[str, Any], problems: list[Problem]
) -> Iterator[JsonRow]:
    csv.field_size_limit(MAX_FILE_BYTES)
    if dialect.get("delimiter") == "\t" and _has_plain_quotes(text, max(skipped - 1, 0)):
        dialect = dialect | {"quoting": csv.QUOTE_NONE}
    reader = csv.reader(islice(io.StringIO(text), skipped, None), strict=True, **dialect)
    while True:
        where = f"{path}:{skipped + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            problems.append(
                Problem(where, f'a quote is out of place ({error}). Inside a quoted cell, write it as "".')
            )
            continue
        if cells is None:
            return
        yield JsonRow(where, cells)


def objects_of(header: list[str], grid: Iterable[JsonRow], problems: list[Problem]) -> list[JsonRow]:
    """The rows under a header. A name that comes twice gets a number: answer, answer (2)."""
    width = max(at for at, name in enumerate(header, 1) if name.strip())
    is_our_export, seen, names = {"outcome", "score"} <= set(header), Counter[str](), []
    for name in header[:width]:
        seen[column_key(name)] += 1
        names.append(
            name.strip() if seen[column_key(name)] == 1 else f"{name.strip()} ({seen[column_key(name)]})"
        )
    rows, opening = [], list(map(column_key, header[:2]))
    for where, cells in grid:
        if not "".join(cells).strip() or list(map(column_key, cells[:2])) == opening:
            continue
        if "".join(cells[width:]).strip():
            fault = f"the row has {count(len(cells), 'cell')}, but the header has {width}."
            remedy = "Put a cell that holds the separator or a line break in double quotes."
            problems.append(Problem(where, f"{fault} {remedy}"))
            continue
        cells = [cell[1:] if is_our_export and _GUARDED.match(cell) else cell for cell in cells]
        rows.append(JsonRow(where, dict(zip(names, cells, strict=False))))
    # A data frame writes whole numbers as 7.0 once their column has a gap.
    for name in names:
        if (column_key(name).endswith("id") or named("id", [name])) and all(
            re.fullmatch(r"(\d+\.0)?", row.data.get(name, "")) for row in rows
        ):
            for row in rows:
                row.data[name] = row.data.get(name, "")[:-2]
    return rows
