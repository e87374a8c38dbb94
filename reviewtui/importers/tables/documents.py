"""Finds the rows of a table in JSON, however they are nested, and the tool whose format they are in."""

import re
from collections.abc import Iterator
from typing import Any

from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow, rows_of_list
from reviewtui.importers.batch import ImportOptions
from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import has_several_words, messages_in, replies_in
from reviewtui.importers.tables.clues import could_be_answers
from reviewtui.importers.tables.columns import ABSENT, MAX_KEYS, MAX_LEVELS, is_row_list, named, value_at
from reviewtui.importers.tables.delimited import has_usual_names
from reviewtui.importers.tables.formats import FORMATS, TABLE, Format
from reviewtui.importers.tables.questions import MAX_LISTED, OpenQuestionError
from reviewtui.text import count, listing


def _rows_in(where: str, value: Any) -> list[JsonRow]:
    """A list's items, or the rows that an object holds by key. Such a key becomes the column 'key'."""
    if isinstance(value, list):
        return rows_of_list(where, value)
    if _is_text_by_key(value):
        name = "prompt" if has_several_words(next(iter(value))) else "key"
        return [
            JsonRow(f"{where}, key '{key[:60]}'", {name: key, "value": each}) for key, each in value.items()
        ]
    groups = value.items() if isinstance(value, dict) else ()
    return [
        JsonRow(
            f"{where}, key '{key}'", each | {"key": each.get("key", key)} if isinstance(each, dict) else each
        )
        for key, group in groups
        for each in (group if isinstance(group, list) else [group])
    ]


def _is_text_by_key(value: Any) -> bool:
    """Whether an object gives a text for each id or prompt, as opposed to each field or model."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    shapes = {re.sub(r"[\da-f]*\d[\da-f]*", "0", key) for key in value}
    are_ids = all("0" in shape for shape in shapes) and (len(shapes) == 1 or len(value) > 20)
    return (
        all(isinstance(each, str | None) for each in value.values())
        and (are_ids or all(map(has_several_words, value)))
        and not any(MODEL_FAMILY.match(key) or re.match("(?i)resp|ans|output|col", key) for key in value)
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


def _fits(file_format: Format, rows: list[JsonRow]) -> bool:
    return any(
        all(
            (value_at(data, key.lstrip("!")) is ABSENT) == key.startswith("!")
            for key in file_format.keys.split()
        )
        and not (file_format.columns.get("answer") == "" and could_be_answers(list(data)))
        for _, data in rows[:20]
        if isinstance(data, dict)
    )


def _rows_at(row: JsonRow, path: str, inherited: dict[str, Any]) -> list[JsonRow]:
    found = _rows_in(row.where, row.data if path == "." else value_at(row.data, path))
    return [JsonRow(where, inherited | data if isinstance(data, dict) else data) for where, data in found]


def _in_document(document: JsonRow, path: str) -> list[JsonRow]:
    """A document's rows. They take their model from it, unless they name their own."""
    top = document.data
    rows = _rows_at(document, path, {"$": top})
    names = [name for name in named("model", list(top)) if isinstance(top[name], str)]
    if names and not any(isinstance(row.data, dict) and named("model", list(row.data)) for row in rows[:20]):
        return _rows_at(document, path, {"$": top, names[0]: top[names[0]]})
    return rows


def _in_each(rows: list[JsonRow], path: str) -> list[JsonRow]:
    """The rows inside each row, which share its other cells."""
    found, column = [], path.partition(".")[0]
    for row in rows:
        if isinstance(row.data, dict):
            shared = {key: cell for key, cell in row.data.items() if key != column}
            found += _rows_at(row, path, shared) or [row]
        else:
            found.append(row)
    return found


def find_rows(where: str, rows: list[JsonRow], options: ImportOptions) -> tuple[Format, list[JsonRow], str]:
    """The format, the rows, and the path that led to them if they were nested."""
    if (
        len(rows) > 1
        and (rows[0].has("role") or rows[0].has("from", "value"))
        and (chat := messages_in([row.data for row in rows]))
        and any(each["role"] == "assistant" for each in chat)
    ):
        is_mini = any(str(each["content"]).startswith("<returncode>") for each in chat)
        rows = [JsonRow(where, {"messages": chat} | ({"trajectory_format": None} if is_mini else {}))]
    path, top = options.rows or "", rows[0].data
    is_document = len(rows) == 1 and isinstance(top, dict)
    if is_document and not path:
        if columns := _transposed(rows[0], options):
            rows, is_document = columns, False
        else:
            path = _rows_path(rows[0], options)
    if path and not any(_rows_at(row, path, {}) for row in rows):
        raise _rows_question(
            where, f"there are no rows at '{path}'.", rows[0], list(_row_paths(top)), options
        )
    if path:
        is_one_case = is_document and named("prompt", list(top)) and not named("prompt", _keys(rows[0], path))
        rows = _in_document(rows[0], path) if is_document and not is_one_case else _in_each(rows, path)
    file_format = next((each for each in FORMATS if _fits(each, rows)), TABLE)
    if file_format is TABLE and not options.answers and (inner := _answer_list(rows[0].data)):
        return file_format, _in_each(rows, inner), f"{path}.*.{inner}" if path else inner
    return file_format, rows, path


def _answer_list(row: Any) -> str | None:
    """The column in which a question's row lists answers that each name their model."""
    cells = row.items() if isinstance(row, dict) and named("prompt", list(row)) else ()
    lists = [key for key, cell in cells if is_row_list(cell) and named("model", list(cell[0]))]
    has_own = bool(lists) and any(isinstance(row[key], str) and could_be_answers([key]) for key in row)
    return lists[0] if len(lists) == 1 and not has_own else None


def _transposed(document: JsonRow, options: ImportOptions) -> list[JsonRow]:
    """The rows of a document that holds whole columns, as pandas saves one."""
    columns = {
        name: dict(enumerate(cells)) if isinstance(cells, list) else cells
        for name, cells in document.data.items()
    }
    keys = {tuple(each) if isinstance(each, dict) else () for each in columns.values()}
    if len(keys) != 1 or not has_usual_names(list(columns), options.columns):
        return []
    return [
        JsonRow(f"{document.where}, item {number}", {name: cells[key] for name, cells in columns.items()})
        for number, key in enumerate(keys.pop(), 1)
        if str(key).isdecimal()
    ]


def _rows_path(document: JsonRow, options: ImportOptions) -> str:
    """Where a document's rows are. Empty if it is itself the one row."""
    top = document.data
    for file_format in FORMATS:
        if _fits(file_format, [document]):
            return ""
        for path in file_format.rows:
            if _fits(file_format, _rows_at(document, path, {})):
                return path
    plain = [name for name, cell in top.items() if replies_in(cell) is not None]
    if could_be_answers(plain) and has_usual_names(plain, options.columns):
        return ""
    asks_inside = any(isinstance(cell, dict) and "question" in cell for cell in top.values())
    is_row = (
        asks_inside
        or could_be_answers(plain)
        or named("prompt", plain)
        or any(map(messages_in, top.values()))
    )
    if any(value_at(top, each) is not ABSENT for each in options.answers) or (
        is_row and not _tables(document, options)
    ):
        return ""
    paths = list(_row_paths(top))
    answering = [path for path in paths if could_be_answers(_keys(document, path))]
    likely = _tables(document, options) or answering or paths
    if len(likely) > 1:
        raise _rows_question(document.where, "this holds several lists of rows.", document, paths, options)
    return likely[0] if likely else ""


def _keys(document: JsonRow, path: str) -> list[str]:
    first = next((row.data for row in _rows_at(document, path, {}) if isinstance(row.data, dict)), {})
    return list(first)


def _has_prose(document: JsonRow, path: str) -> bool:
    rows = [row.data for row in _rows_at(document, path, {})[:20] if isinstance(row.data, dict)]
    return any(isinstance(cell, str) and has_several_words(cell) for row in rows for cell in row.values())


def _tables(document: JsonRow, options: ImportOptions) -> list[str]:
    paths = _row_paths(document.data)
    return [path for path in paths if has_usual_names(_keys(document, path), options.columns)]


def _rows_question(
    where: str, message: str, document: JsonRow, paths: list[str], options: ImportOptions
) -> InputError:
    if not paths:
        return InputError(where, f"{message} Leave out --rows.")
    sizes = {path: len(_rows_at(document, path, {})) for path in paths[:MAX_LISTED]}
    offers = {path: f"{count(size, 'row')}: {listing(_keys(document, path))}" for path, size in sizes.items()}
    # Lists that stand side by side may be other models' answers, so they are not joined unasked.
    tables = (_tables(document, options) or paths)[:MAX_LISTED]
    innermost = [
        path
        for path in tables
        if not any(each.startswith(f"{path}.".lstrip(".")) for each in tables if each != path)
    ]
    likeliest = max(innermost or tables, key=lambda path: (_has_prose(document, path), sizes.get(path, 0)))
    return OpenQuestionError(where, f"{message} Choose with --rows PATH.", "rows", [likeliest], offers)
