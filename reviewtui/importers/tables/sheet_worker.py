"""Prints a workbook or a Parquet file as JSON Lines.

It is a process of its own, because a few bytes can make either library ask for more memory than there is,
and then abort.
"""

import json
import math
import re
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree

MAX_MEMORY = 3_000_000_000
MAX_CELLS = 20_000_000
# Calamine reads these as empty or as 0: an error, and a formula that no spreadsheet has worked out yet.
_CELL = re.compile(rb'<c r="([A-Z]+\d+)"([^<>]*)>(?:(<f[^<>]*/>|<f[^<]*</f>)|(?=<v>#))(?:<v>([^<]*))?')


def _cell_text(value: object) -> str:
    """A cell as text, in which the id 7 is not 7.0 and a day has no time."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() and abs(value) < 1e21 else f"{value:.15g}"
    if isinstance(value, datetime) and value.time() == time():
        return str(value.date())
    return str(value).replace("\r\n", "\n").replace("\r", "\n")


def _without_value(path: str) -> dict[str, list[str]]:
    """By sheet, the addresses of an xlsx file's cells that hold no result."""
    if not zipfile.is_zipfile(path):
        return {}
    with zipfile.ZipFile(path) as archive:
        if "xl/workbook.xml" not in (parts := archive.namelist()):
            return {}
        book, found = archive.read("xl/workbook.xml"), {}
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        targets = {link.get("Id"): link.get("Target", "").lstrip("/").removeprefix("xl/") for link in links}
        unset = (b"", b"0") if b'fullCalcOnLoad="1"' in book else (b"",)
        for sheet in ElementTree.fromstring(book).findall(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if (part := f"xl/{targets.get(link)}") in parts:
                found[sheet.get("name", "")] = [
                    address.decode()
                    for address, kind, formula, value in _CELL.findall(archive.read(part))
                    if b't="e"' in kind or (formula and value in unset and b't="str"' not in kind)
                ]
        return found


def _sheets(path: str) -> Iterator[object]:
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with open(path, "rb") as file:  # noqa: PTH123
        book = CalamineWorkbook.from_filelike(file)
    faulty, cells = _without_value(path), 0
    for about in book.sheets_metadata:
        if about.typ != SheetTypeEnum.WorkSheet or not (sheet := book.get_sheet_by_name(about.name)).end:
            continue
        if (cells := cells + (sheet.end[0] + 1) * (sheet.end[1] + 1)) > MAX_CELLS:
            raise MemoryError
        rows = [list(map(_cell_text, row)) for row in sheet.to_python(skip_empty_area=False)]
        # A merged cell is copied down its rows, but not across its columns, where it is a title or remark.
        for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
            for row in rows[top + 1 : bottom + 1] if left <= sheet.end[1] else ():
                row[left] = rows[top][left]
        is_hidden = about.visible != SheetVisibleEnum.Visible
        yield {"name": about.name, "is_hidden": is_hidden, "rows": rows, "faulty": faulty.get(about.name, [])}


def _plain(value: Any) -> object:
    """A value that JSON has no form for, as text."""
    if isinstance(value, bytes):
        with suppress(UnicodeDecodeError):
            return value.decode()
        return None
    return _cell_text(value)


def _parquet(path: str) -> Iterator[object]:
    from pyarrow import parquet

    with parquet.ParquetFile(path) as file:
        if file.metadata.num_rows * file.metadata.num_columns > MAX_CELLS:
            raise MemoryError
        for part in file.iter_batches(256, use_threads=False):
            for row in part.to_pylist(maps_as_pydicts="lossy"):
                yield {
                    name: None if isinstance(value, float) and not math.isfinite(value) else value
                    for name, value in row.items()
                    if not name.startswith("__index_level_")
                }


def main(kind: str, path: str) -> None:
    with suppress(ImportError, ValueError):
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for each in _parquet(path) if kind == "parquet" else _sheets(path):
        line = json.dumps(each, ensure_ascii=False, default=_plain).encode(errors="replace")
        sys.stdout.buffer.write(line + b"\n")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2])
