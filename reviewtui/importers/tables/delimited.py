"""CSV and TSV text, and any other grid of cells, as one object a row."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from reviewtui.errors import InputError, Problem
from reviewtui.files.json_rows import MAX_FILE_BYTES, JsonRow
from reviewtui.importers.batch import Batch
from reviewtui.importers.tables.cells import has_several_words
from reviewtui.importers.tables.columns import Roles, column_key, is_header, named
from reviewtui.importers.tables.read import Table, read_table
from reviewtui.text import count

_MAX_TITLE_LINES = 50
_SEPARATORS = "\t;,|"
_OPEN_CELL = re.compile(rf'(?:^|[{_SEPARATORS}] ?)"(?:[^"]|"")*+$')
_WITHOUT_HEADER = "all"  # What --rows says if the first line is a row too.
# The apostrophe that keeps a spreadsheet from running a cell.
_GUARDED = re.compile(r"'(?=['\s]*[-=+@])|'(?=[\t\r])")


def header_among(lines: list[list[str]], chosen: Roles) -> int | None:
    """The first line with usual names, else the first wide one. -1 if that is a row, and None with none."""
    filled = [[cell.strip() for cell in cells if cell.strip()] for cells in lines[:_MAX_TITLE_LINES]]
    widest = max([len(cells) for cells in filled if len(cells) > 1][:3], default=0)
    wide = [at for at, cells in enumerate(filled) if len(cells) > 1 and 2 * len(cells) > widest]
    names = ([] if sum(cell[-1] in ".?!" for cell in cells) > 1 else cells for cells in filled)
    usual = next((at for at, cells in enumerate(names) if is_header(cells, chosen)), None)
    if usual is not None or not wide:
        return usual
    first = filled[wide[0]]
    is_named = any(named(ours, first) for ours in ("id", "prompt", "model", "answer"))
    return wide[0] if is_named or not any(map(_is_sentence, first)) else -1


def _is_sentence(text: str) -> bool:
    return len(text) > 100 or len(text.split()) > 7 or (has_several_words(text) and text[-1] in ".?!。？")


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


def _first_lines(text: str) -> list[str]:
    """Those that could be the header, which is not inside or below a cell of several lines."""
    lines = list(islice(io.StringIO(text), _MAX_TITLE_LINES))
    # A title alone on its line may have several too.
    start = next((at for at, line in enumerate(lines) if _separator(line) in _bare(line)), 0)
    opening = (at for at, line in enumerate(lines, 1) if at > start and _OPEN_CELL.search(line))
    return lines[: next(opening, None)]


def usual_header(text: str, chosen: Roles) -> str | None:
    lines = _first_lines(text)
    cells = ([each.strip(' "\r\n') for each in re.split(f"[{_SEPARATORS}]", line)] for line in lines)
    return next((line for line, names in zip(lines, cells, strict=True) if is_header(names, chosen)), None)


def markdown_line(text: str, header: str) -> int:
    """The number of the line that fences this header in, or rules it off. 0 if none does."""
    lines = _first_lines(text)
    above = lines.index(header)
    for number, line in enumerate(lines[: above + 2]):
        is_fence = number < above and line.startswith(("```", "~~~"))
        if is_fence or (number > above and re.fullmatch(r"[-|: ]*-\s*:?\s*\|[-|:\s]*", line[:500])):
            return number + 1
    return 0


def read(path: Path, text: str, batch: Batch) -> None:
    """Splits the rows at the separator that the header has most of."""
    lines, chosen = _first_lines(text), batch.options.columns
    # A title may hold another separator, which the line below it then lacks.
    filled = [line for line in lines if line.strip()] or lines
    pairs = zip(filled, [*filled[1:], filled[-1]], strict=True)
    tabular = (
        line for line, below in pairs if all(_separator(line) in _bare(each) for each in (line, below))
    )
    separator = _separator(header := usual_header(text, chosen) or next(tabular, filled[0]))
    if number := markdown_line(text, header):
        fault = "this is a markdown fence or table. Save the rows alone, as CSV or JSON."
        raise InputError(f"{path}:{number}", fault)
    is_spaced = _bare(header).count(f"{separator} ") == _bare(header).count(separator)
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": is_spaced}
    csv.field_size_limit(MAX_FILE_BYTES)
    cells = [next(csv.reader([line.replace("\r", "")], **dialect), []) for line in lines]
    at = header_among(cells, chosen)
    if at is None or (at < 0 and path.suffix.lower() not in (".csv", ".tsv")):
        raise InputError(
            f"{path}:1",
            "this is not JSON, and has no header with commas, semicolons or tabs between its names. "
            "'reviewtui help import' and 'help tables' list the formats.",
        )
    if batch.options.rows not in (None, _WITHOUT_HEADER):
        raise InputError(str(path), f"there are no rows at '{batch.options.rows}'. Leave out --rows.")
    parts = {"": partial(_rows, str(path), text, at, dialect, cells[at] if at >= 0 else [])}
    parts[_WITHOUT_HEADER] = partial(_rows, str(path), text, at - 1, dialect, [])
    read_table(Table(path, parts, [""], batch))


def _separator(line: str) -> str:
    bare = _bare(line).rstrip()
    return "\t" if "\t" in bare else max(",;" if re.search("[,;]", bare) else ",|", key=bare.count)


def _bare(line: str) -> str:
    return re.sub(r'"[^"]*"?', "", line)


def _rows(
    path: str, text: str, at: int, dialect: dict[str, Any], header: list[str]
) -> list[JsonRow | Problem]:
    grid = list(_grid(path, text, max(at + 1, 0), dialect))
    widths = [len(row.data) for row in grid if isinstance(row, JsonRow)]
    return objects_of(header or numbered_names([""] * max([1, *widths])), grid)


def _grid(path: str, text: str, skipped: int, dialect: dict[str, Any]) -> Iterator[JsonRow | Problem]:
    if dialect["delimiter"] == "\t" and _has_plain_quotes(text, max(skipped - 1, 0)):
        dialect = dialect | {"quoting": csv.QUOTE_NONE}
    reader = csv.reader(islice(io.StringIO(text), skipped, None), strict=True, **dialect)
    while True:
        where = f"{path}:{skipped + reader.line_num + 1}"
        try:
            yield JsonRow(where, next(reader))
        except csv.Error as error:
            yield Problem(where, f'a quote is out of place ({error}). Inside a quoted cell, write it as "".')
        except StopIteration:
            return


def objects_of(header: list[str], grid: Sequence[JsonRow | Problem]) -> list[JsonRow | Problem]:
    """The rows under a header. A name that comes twice gets a number: answer, answer (2)."""
    width = max(at for at, name in enumerate(header, 1) if name.strip())
    is_our_export, seen, names = {"outcome", "score"} <= set(header), Counter[str](), []
    for name in numbered_names(header[:width]):
        seen[key := column_key(name)] += 1
        names.append(name.strip() if seen[key] == 1 else f"{name.strip()} ({seen[key]})")
    rows: list[JsonRow] = []
    heading = [each.strip().casefold() for each in header[:width]]
    problems = [each for each in grid if isinstance(each, Problem)]
    for where, cells in (each for each in grid if isinstance(each, JsonRow)):
        # Files that were joined bring their headers along.
        is_heading = [each[:200].strip('\ufeff" ').casefold() for each in cells[:width]] == heading
        if is_heading or not "".join(cells).strip():
            continue
        if "".join(cells[width:]).strip():
            fault = f"the row has {count(len(cells), 'cell')}, but the header has {width}."
            remedy = "Put a cell that holds the separator or a line break in double quotes."
            problems.append(Problem(where, f"{fault} {remedy}"))
            continue
        cells = [cell[1:] if is_our_export and _GUARDED.match(cell) else cell for cell in cells]
        rows.append(JsonRow(where, dict(zip(names, cells, strict=False))))
    # A data frame writes whole numbers as 7.0 once their column has a gap.
    for name in (each for each in names if column_key(each).endswith("id") or named("id", [each])):
        if all(re.fullmatch(r"(\d+\.0)?", row.data.get(name, "")) for row in rows):
            for row in rows:
                row.data[name] = row.data.get(name, "")[:-2]
    return [*problems, *rows]
