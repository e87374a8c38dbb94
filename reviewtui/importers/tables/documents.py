"""Finds the rows of a table in JSON, however they are nested."""

import re
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, rows_of_list
from reviewtui.importers.batch import Batch
from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import has_several_words, messages_in, replies_in
from reviewtui.importers.tables.columns import (
    ABSENT,
    MAX_KEYS,
    MAX_LEVELS,
    Roles,
    is_header,
    is_row_list,
    named,
    value_at,
)
from reviewtui.importers.tables.formats import FORMATS, TABLE, format_of
from reviewtui.importers.tables.read import Table, read_table
from reviewtui.text import as_object, listing

_MAX_PARTS = 30


def _rows_in(where: str, value: Any) -> list[JsonRow]:
    """A list's items, or the rows that an object holds by key. Such a key becomes the column 'key'."""
    if isinstance(value, list):
        return rows_of_list(where, value)
    if _is_text_by_key(value):
        name = "prompt" if has_several_words(next(iter(value))) else "key"
        return [
            JsonRow(f"{where}, key '{key[:60]}'", {name: key, "value": each}) for key, each in value.items()
        ]
    rows = []
    for key, group in as_object(value).items():
        for each in group if isinstance(group, list) else [group]:
            keyed = each | {"key": each.get("key", key)} if isinstance(each, dict) else each
            rows.append(JsonRow(f"{where}, key '{key}'", keyed))
    return rows


def _is_text_by_key(value: Any) -> bool:
    """Whether an object gives a text for each id or prompt, as opposed to each field or model."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    shapes = {re.sub(r"[\da-f]*\d[\da-f]*", "0", key) for key in value}
    are_ids = all("0" in shape for shape in shapes) and (len(shapes) == 1 or len(value) > 20)
    return (
        all(isinstance(each, str | None) for each in value.values())
        and (are_ids or all(map(has_several_words, value)))
        and not any(MODEL_FAMILY.search(key) or re.match("(?i)resp|ans|output|col", key) for key in value)
    )


def _is_keyed(value: Any) -> bool:
    """Whether an object's values are all rows, or all lists of rows, with keys in common."""
    if not isinstance(value, dict) or not value:
        return False
    firsts = [each[0] if is_row_list(each) else each for each in value.values()]
    return all(isinstance(each, dict) and each for each in firsts) and all(
        2 * len(each.keys() & firsts[0].keys()) > len(each) for each in firsts
    )


def _row_paths(value: Any, path: str = "", level: int = 0) -> Iterator[str]:
    """Each place in a document that could hold its rows. The document itself is '.'."""
    if is_row_list(value):
        yield path
    elif _is_text_by_key(value):
        yield path or "."
    elif isinstance(value, dict) and level < MAX_LEVELS:
        inner = [
            found
            for key in list(value)[:MAX_KEYS]
            for found in _row_paths(value[key], f"{path}.{key}" if path else key, level + 1)
        ]
        yield from inner if len(value) <= 20 or not _is_keyed(value) else ()
        if _is_keyed(value) and (len(value) > 1 or not inner):
            yield path or "."


def _rows_at(row: JsonRow, path: str, inherited: dict[str, Any]) -> list[JsonRow]:
    found = _rows_in(row.where, row.data if path == "." else value_at(row.data, path))
    return [JsonRow(where, inherited | data if isinstance(data, dict) else data) for where, data in found]


def _part(rows: list[JsonRow], path: str) -> list[JsonRow]:
    """The rows at a path. Those inside a case's row share its other cells, and a document's its model."""
    if not path:
        return rows
    found = []
    for row in rows:
        cells = {key: cell for key, cell in as_object(row.data).items() if key != path.partition(".")[0]}
        inner = _rows_at(row, path, {})
        own = {key for each in inner[:20] for key in as_object(each.data)}
        if len(rows) == 1 and (named("prompt", own) or not named("prompt", cells)):
            models = [] if named("model", own) else named("model", cells)
            cells = {name: cells[name] for name in models[:1] if isinstance(cells[name], str)}
            cells["$"] = row.data
        found += _rows_at(row, path, cells) or [row] * (len(rows) > 1)
    return found


def _transposed(document: JsonRow) -> list[JsonRow]:
    """The rows of a document that holds whole columns, as pandas saves one."""
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) and not is_row_list(cells) else cells
        for name, cells in document.data.items()
    }
    keys = {tuple(each) if isinstance(each, dict) else () for each in columns.values()}
    numbers = keys.pop() if len(keys) == 1 and len(columns) > 1 else ()
    if not all(str(key).isdecimal() for key in numbers) or any(map(messages_in, document.data.values())):
        return []
    return [
        JsonRow(f"{document.where}, item {number}", {name: cells[key] for name, cells in columns.items()})
        for number, key in enumerate(numbers, 1)
    ]


def _fitness(rows: list[JsonRow], chosen: Roles) -> int:
    """3 for another tool's format, 2 for a table's usual names, and 1 for an answer or a conversation."""
    if format_of(rows) is not TABLE:
        return 3
    first = next((row.data for row in rows if isinstance(row.data, dict)), {})
    names = [name for name, cell in first.items() if replies_in(cell) is not None]
    answers = chosen.get("answer") or named("answer", names)
    has_answer = any(value_at(first, each) is not ABSENT for each in answers)
    if has_answer and is_header(names, chosen):
        return 2
    return has_answer or any(map(messages_in, first.values()))


def read(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    if not rows:
        raise InputError(str(path), "the table has no rows to import.")
    is_chat = len(rows) > 1 and (rows[0].has("role") or rows[0].has("from", "value"))
    chat = messages_in([row.data for row in rows]) if is_chat else []
    if any(each["role"] == "assistant" for each in chat):
        is_mini = any(str(each["content"]).startswith("<returncode>") for each in chat)
        rows = [JsonRow(str(path), {"messages": chat} | ({"trajectory_format": None} if is_mini else {}))]
    top, wanted, chosen = as_object(rows[0].data), batch.options.rows, batch.options.columns
    if len(rows) == 1 and top and wanted is None:
        rows = _transposed(rows[0]) or rows
    if is_document := rows[0].data is top and len(rows) == 1:
        known = [each for file_format in FORMATS for each in file_format.rows]
        paths = [*(each for each in known if format_of(_part(rows, each)) is not TABLE), *_row_paths(top)]
    else:
        paths = [name for name, cell in as_object(rows[0].data).items() if is_row_list(cell)]
    parts = {each: cache(partial(_part, rows, each)) for each in ["", *paths[:_MAX_PARTS], wanted or ""]}
    if wanted and not any(_rows_at(row, wanted, {}) for row in rows):
        others = f" It has them at {listing(paths)}." if paths else " Leave out --rows."
        raise InputError(str(path), f"there are no rows at '{wanted}'.{others}")
    # Only a row's first cells are needed to tell, and the rows as they stand go first.
    fitness = {each: _fitness(_part(rows[:20], each), chosen) for each in parts}
    best = max(fitness.values())
    likely = [each for each in parts if fitness[each] == best]
    if "" in likely and (best or not is_document or not paths):
        likely = [""]
    elif best == 3:
        likely = likely[:1]
    elif is_document:
        likely = sorted(filter(None, likely), key=lambda each: -len(parts[each]()) * (each != "."))
    read_table(Table(path, parts, likely, batch))
