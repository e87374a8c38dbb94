"""Spreadsheets and Parquet files, as the rows of a table."""

import math
import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import msgspec

from reviewtui.errors import InputError, did_you_mean
from reviewtui.files.json_rows import MAX_FILE_BYTES, JsonRow, loads
from reviewtui.importers import archives
from reviewtui.importers.batch import Batch
from reviewtui.importers.tables import sheet_worker
from reviewtui.importers.tables.columns import named
from reviewtui.importers.tables.delimited import (
    MAX_TITLE_LINES,
    NO_HEADER,
    has_usual_names,
    header_among,
    numbered_names,
    objects_of,
)
from reviewtui.importers.tables.questions import command_for
from reviewtui.importers.tables.read import read_objects
from reviewtui.sandbox.process import Process
from reviewtui.text import MB, count, listing

SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".parquet")
INSTALL = "Run: pip install python-calamine pyarrow (in a checkout: pip install '.[tables]')"
_LIBRARIES = {"spreadsheet": "python_calamine", "parquet": "pyarrow"}
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_LONGEST_CELL = 32_767  # In Excel.


class _Sheet(msgspec.Struct):
    name: str
    is_hidden: bool
    rows: list[list[str]]
    faulty: list[str]


def kind_of(source: Path, path: Path) -> str | None:
    """'spreadsheet' or 'parquet', by the file's content."""
    start = archives.first_bytes(source)
    if start == archives.ZIP and not _WORKBOOK_PARTS.isdisjoint(sizes := archives.members(source, path)):
        if sum(sizes.values()) > MAX_FILE_BYTES:
            raise _too_large(path)
        return "spreadsheet"
    return {b"\xd0\xcf\x11\xe0": "spreadsheet", b"PAR1": "parquet"}.get(start)


def _too_large(path: Path) -> InputError:
    limits = f"{sheet_worker.MAX_CELLS:,} cells, counting empty ones, or {MAX_FILE_BYTES // MB} MB unpacked"
    return InputError(str(path), f"this is over the limit of {limits}. Split it, or delete far-off cells.")


def _lines(kind: str, source: Path, path: Path) -> list[bytes]:
    """What `sheet_worker` prints for the file: a line for each sheet, or for each row of Parquet."""
    if find_spec(_LIBRARIES[kind]) is None:
        raise InputError(str(path), f"spreadsheets and Parquet files need the tables extra. {INSTALL}")
    if source.stat().st_size > MAX_FILE_BYTES:
        raise _too_large(path)
    program = [sys.executable, "-P", sheet_worker.__file__, kind, str(source)]
    # Their defaults reserve memory that would count against the worker's limit.
    variables = os.environ | {"ARROW_DEFAULT_MEMORY_POOL": "system", "OPENBLAS_NUM_THREADS": "1"}
    with Process(program, None, variables, subprocess.DEVNULL, MAX_FILE_BYTES) as reader:
        reader.wait(math.inf)
    if reader.code == 0:
        return bytes(reader.output).splitlines()
    said = reader.errors.decode(errors="replace").strip()
    if reader.is_flooding or re.search("MemoryError|memory allocation|bad_alloc|limit exceeded", said):
        raise _too_large(path)
    cause = said.rpartition("\n")[2].split(": ", 1)[-1][:200]
    raise InputError(
        str(path), f"this is damaged, has a password, or is no {kind} file ({cause}). Save a plain copy."
    )


def read(kind: str, source: Path, path: Path, batch: Batch) -> None:
    lines = _lines(kind, source, path)
    if kind == "parquet":
        rows = [
            JsonRow(f"{path}, row {number}", loads(line, str(path))) for number, line in enumerate(lines, 1)
        ]
        read_objects(path, rows, batch)
    else:
        _read_workbook(path, [msgspec.json.decode(line, type=_Sheet) for line in lines], batch)


def _read_workbook(path: Path, sheets: list[_Sheet], batch: Batch) -> None:
    sheet = _chosen(path, sheets, batch)
    where = f"{path}, sheet '{sheet.name}'"
    if sheet.faulty:
        batch.warn(
            where,
            f"an error or a formula with no result is in {listing(sheet.faulty, 5)}. It counts as missing. "
            "Saving the file from a spreadsheet program works formulas out.",
        )
    if cut := sum(len(cell) == _LONGEST_CELL for row in sheet.rows for cell in row):
        batch.warn(where, f"Excel may have cut off {count(cut, 'cell')} at {_LONGEST_CELL:,} characters.")
    with batch.using(batch.options._replace(rows=None, sheet=batch.options.rows)):
        read_objects(path, _objects(where, sheet, batch), batch)


def _objects(where: str, sheet: _Sheet, batch: Batch) -> list[JsonRow]:
    if (at := header_among(sheet.rows[:MAX_TITLE_LINES], batch.options.columns)) is None:
        raise InputError(where, "no row is a header with two names or more.")
    # Unlike in CSV, a cell beyond the header is no sign of a broken row.
    header = numbered_names([""] * len(sheet.rows[0]) if at == NO_HEADER else sheet.rows[at])
    filled = sheet.rows[max(at, 0) :]
    used = [each for each in range(len(header)) if any(row[each].strip() for row in filled)]
    grid = [
        JsonRow(f"{where}, row {number}", [row[each] for each in used])
        for number, row in enumerate(sheet.rows[at + 1 :], at + 2)
    ]
    rows = objects_of([header[each] for each in used], grid, batch.problems)
    by_place = dict(rows)
    for row, column in map(_place, sheet.faulty):
        if column in used and (cells := by_place.get(f"{where}, row {row + 1}")):
            cells[list(cells)[used.index(column)]] = None
    return rows


def _place(address: str) -> tuple[int, int]:
    """The row and column of an address such as AB7, from 0."""
    letters, column = address.rstrip("0123456789"), 0
    for letter in letters:
        column = 26 * column + ord(letter) - ord("A") + 1
    return int(address[len(letters) :]) - 1, column - 1


def _chosen(path: Path, sheets: list[_Sheet], batch: Batch) -> _Sheet:
    """The sheet that --rows names, or the only one that holds answers."""
    options, names = batch.options, [sheet.name for sheet in sheets]
    if options.rows:
        if options.rows not in names:
            hint = did_you_mean(options.rows, names) or f" It has {listing(names)}."
            raise InputError(str(path), f"no sheet with cells is called '{options.rows}'.{hint}")
        return sheets[names.index(options.rows)]
    shown = [sheet for sheet in sheets if not sheet.is_hidden] or sheets
    headers = {
        sheet.name: [] if at == NO_HEADER else sheet.rows[at]
        for sheet in shown
        if (at := header_among(sheet.rows[:MAX_TITLE_LINES], options.columns)) is not None
    }
    likely = [name for name, header in headers.items() if has_usual_names(header, options.columns)]
    if not (likely := likely or list(headers)):
        raise InputError(str(path), "no sheet has a header with two names or more.")
    if len(likely) > 1:
        commands = ""
        for name in likely[:12]:
            # Under one name, each sheet's answers would replace the last one's.
            has_model = options.model or "model" in options.columns or named("model", headers[name])
            own = options._replace(rows=name, model=options.model if has_model else name)
            commands += f"\n  {command_for(path, own)}"
        raise InputError(
            str(path), f"{len(likely)} sheets could hold the answers. Import each alone:{commands}"
        )
    if others := [name for name in names if name != likely[0]]:
        batch.warn(
            str(path), f"the sheet '{likely[0]}' is read, and not {listing(others)}. --rows names another."
        )
    return sheets[names.index(likely[0])]
