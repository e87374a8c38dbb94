"""Tables of answers: CSV, TSV, JSON or JSON Lines, and the other tools' files that are tables."""

import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from reviewtui.errors import InputError
from reviewtui.importers.batch import Batch, Options
from reviewtui.importers.chats import texts_in
from reviewtui.importers.json_files import JsonRow
from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import is_prose, messages_in, replies_in
from reviewtui.importers.tables.choosing import read_as
from reviewtui.importers.tables.clues import could_be_answers, model_column
from reviewtui.importers.tables.columns import (
    ABSENT,
    Reading,
    Sample,
    is_row_list,
    named,
    row_paths,
    rows_in,
    value_at,
)
from reviewtui.importers.tables.delimited import (
    NO_HEADER,
    first_lines,
    grid_of,
    has_usual_names,
    header_among,
    numbered_names,
    objects_of,
)
from reviewtui.importers.tables.formats import FORMATS, TABLE, Format
from reviewtui.importers.tables.guesses import prompt_question
from reviewtui.importers.tables.questions import (
    MAX_LISTED,
    UNNAMED,
    OpenQuestionError,
    column_question,
    command_for,
    settled,
)
from reviewtui.importers.tables.rows import Entry, TableImport, entries_of
from reviewtui.text import count, listing, one_line

# Finds the rows in a JSON file, and the format that they are in.


def _fits(known: Format, rows: list[JsonRow]) -> bool:
    return any(
        all((value_at(data, key.lstrip("!")) is ABSENT) == key.startswith("!") for key in known.keys.split())
        and not (known.columns.get("answer") == "" and could_be_answers(list(data)))
        for _, data in rows[:20]
        if isinstance(data, dict)
    )


def _rows_at(row: JsonRow, path: str, inherited: dict[str, Any]) -> list[JsonRow]:
    found = rows_in(row.where, row.data if path == "." else value_at(row.data, path))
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
    return [
        inner
        for row in rows
        for inner in (
            _rows_at(
                row, path, {key: cell for key, cell in row.data.items() if key != path.partition(".")[0]}
            )
            if isinstance(row.data, dict)
            else [row]
        )
        or [row]
    ]


def find_rows(where: str, rows: list[JsonRow], options: Options) -> tuple[Format, list[JsonRow], str]:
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
        raise _question(where, f"there are no rows at '{path}'.", rows[0], list(row_paths(top)), options)
    if path:
        is_one_case = is_document and named("prompt", list(top)) and not named("prompt", _keys(rows[0], path))
        rows = _in_document(rows[0], path) if is_document and not is_one_case else _in_each(rows, path)
    known = next((each for each in FORMATS if _fits(each, rows)), TABLE)
    if known is TABLE and not options.answers and (inner := _answer_list(rows[0].data)):
        return known, _in_each(rows, inner), f"{path}.*.{inner}" if path else inner
    return known, rows, path


def _answer_list(row: Any) -> str | None:
    """The column in which a question's row lists answers that each name their model."""
    cells = row.items() if isinstance(row, dict) and named("prompt", list(row)) else ()
    lists = [key for key, cell in cells if is_row_list(cell) and named("model", list(cell[0]))]
    has_own = bool(lists) and any(isinstance(row[key], str) and could_be_answers([key]) for key in row)
    return lists[0] if len(lists) == 1 and not has_own else None


def _transposed(document: JsonRow, options: Options) -> list[JsonRow]:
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


def _rows_path(document: JsonRow, options: Options) -> str:
    """Where a document's rows are. Empty if it is itself the one row."""
    top = document.data
    for known in FORMATS:
        if _fits(known, [document]):
            return ""
        for path in known.rows:
            if _fits(known, _rows_at(document, path, {})):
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
    paths = list(row_paths(top))
    answering = [path for path in paths if could_be_answers(_keys(document, path))]
    likely = _tables(document, options) or answering or paths
    if len(likely) > 1:
        raise _question(document.where, "this holds several lists of rows.", document, paths, options)
    return likely[0] if likely else ""


def _keys(document: JsonRow, path: str) -> list[str]:
    first = next((row.data for row in _rows_at(document, path, {}) if isinstance(row.data, dict)), {})
    return list(first)


def _has_prose(document: JsonRow, path: str) -> bool:
    rows = [row.data for row in _rows_at(document, path, {})[:20] if isinstance(row.data, dict)]
    return any(isinstance(cell, str) and is_prose(cell) for row in rows for cell in row.values())


def _tables(document: JsonRow, options: Options) -> list[str]:
    paths = row_paths(document.data)
    return [path for path in paths if has_usual_names(_keys(document, path), options.columns)]


def _question(where: str, message: str, document: JsonRow, paths: list[str], options: Options) -> InputError:
    if not paths:
        return InputError(where, f"{message} Leave out --rows.")
    sizes = {path: len(_rows_at(document, path, {})) for path in paths[:MAX_LISTED]}
    offers = {path: f"{count(size, 'row')}: {listing(_keys(document, path))}" for path, size in sizes.items()}
    # Lists that stand side by side may be other models' answers, so they are not joined unasked.
    tables = (_tables(document, options) or paths)[:MAX_LISTED]
    likeliest = max(
        [
            path
            for path in tables
            if not any(each.startswith(f"{path}.".lstrip(".")) for each in tables if each != path)
        ]
        or tables,
        key=lambda path: (_has_prose(document, path), sizes.get(path, 0)),
    )
    return OpenQuestionError(where, f"{message} Choose with --rows PATH.", "rows", [likeliest], offers)


# Tables of answers: CSV, TSV, JSON or JSON Lines, and the other tools' files that are tables.

KNOWN_FORMATS = "'reviewtui help import' and 'help tables' list the formats."


class _Plan(NamedTuple):
    known: Format
    entries: list[Entry]
    stem: str  # The name from which a category is made.
    described: str


def is_delimited(text: str, batch: Batch) -> bool:
    return any(has_usual_names(cells, batch.options.columns) for cells, _ in first_lines(text))


def read_delimited(path: Path, text: str, batch: Batch) -> None:
    lines = first_lines(text)
    at = header_among([cells for cells, _ in lines], batch.options.columns)
    if at is None or (at == NO_HEADER and path.suffix.lower() not in (".csv", ".tsv")):
        raise InputError(
            f"{path}:1",
            "this is not JSON, and has no header with commas, semicolons or tabs between its names. "
            + KNOWN_FORMATS,
        )
    header, form = lines[at] if at != NO_HEADER else next(line for line in lines if len(line[0]) > 1)
    grid = list(grid_of(str(path), text, at + 1, form, batch.problems))
    if at == NO_HEADER:
        header = numbered_names([""] * max(len(row.data) for row in grid or [JsonRow("", header)]))
    read_objects(path, objects_of(header, grid, batch.problems), batch)


def read_objects(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    """Imports rows whose `data` are objects, or one document that holds such rows.

    `path` is the file as the user would name it, since a refusal's command repeats it.
    """
    if not rows:
        raise InputError(str(path), "the table has no rows to import.")
    plan, options = settled(path, batch, partial(_plan, path, rows, batch))
    if plan.known.no_answers:
        batch.warn(str(path), f"this {plan.known.name} file holds no answers: {plan.known.no_answers}.")
        return
    again = f"\n  To import it so again: {command_for(path, options)}" * (options != batch.options)
    batch.readings.setdefault(plan.described + again, []).append(str(path))
    given, batch.options = batch.options, options
    try:
        models = _models(plan.entries) or set(texts_in(options.model))
        category = batch.category(None, plan.stem, sorted(models, key=len, reverse=True))
        TableImport(path, plan.known, category, batch).take(plan.entries)
    finally:
        batch.options = given


def _models(entries: list[Entry]) -> set[str]:
    return {text for entry in entries for text in texts_in(entry.cells.get("model"))}


def _plan(path: Path, rows: list[JsonRow], batch: Batch, options: Options) -> _Plan:
    """Settles how the rows are read, and changes nothing. Raises what the user must decide."""
    where = str(path)
    options = options._replace(answers=options.answers or tuple(texts_in(options.columns.get("answer"))))
    known, rows, inside = find_rows(where, rows, options)
    if known.no_answers:
        return _Plan(known, [], "", "")
    rows = known.reshape(path, rows, batch) if known.reshape else rows
    sample = Sample(rows)
    reading = _reading(where, sample, known, options)
    entries = entries_of(rows, reading, known, sample.header)
    stem = "".join(texts_in(value_at(rows[0].data, "$.stem"))) or path.stem.lstrip(".")
    is_numbered = not reading.fields.keys() & {"id", "prompt"}
    if is_numbered:
        _number(where, entries, options.category or stem, batch)
        if not options.create_cases:
            message = "this has no ids or prompts. --create-cases makes a case to fill in for each row."
            raise OpenQuestionError(where, message, "--create-cases", [options.category or stem])
    if "prompt" not in reading.fields and not options.create_cases:
        _require_known_cases(
            where,
            entries,
            batch,
            prompt_question(where, sample, reading)
            if known is TABLE and "prompt" not in options.columns
            else None,
            options.category or stem,
        )
    if reading.answers:
        unread = [each for each in sample.leaves(sample.header) if each not in reading.paths]
        _require_models(path, _models(entries), options, sample, unread)
    if "id" not in options.columns and "id" not in known.columns:
        _require_case_ids(where, entries)
    source = known.name + f", from the rows in {inside}" * (inside not in ("", "."))
    order = "\n  Cases go by the rows' order, which must be the same for each model." * is_numbered
    return _Plan(known, entries, stem, f"{source}: {reading.described(sample)}{order}")


def _number(where: str, entries: list[Entry], category: str, batch: Batch) -> None:
    """Gives each model's nth row the id <category>-n, where nothing else tells the cases apart."""
    if any(each.where.startswith(where) and not each.warning for each in batch.problems):
        raise InputError(
            where, "with no id or prompt, cases go by the rows' order. Mend the broken rows first."
        )
    seen = Counter[str]()
    for entry in entries:
        seen[model := str(entry.cells.get("model"))] += 1
        entry.cells["id"] = f"{category}-{seen[model]}"
    # Unequal counts show that the models' rows do not line up.
    if len(set(seen.values())) > 1:
        for number, entry in enumerate(entries, 1):
            entry.cells["id"] = f"{category}-{number}"


def _reading(where: str, sample: Sample, known: Format, options: Options) -> Reading:
    own = {ours: path for ours, path in known.columns.items() if not path or sample.has(path)}
    own = {
        ours: path
        for ours, path in own.items()
        if not path or path not in (*options.columns.values(), *options.answers)
    }
    answers = list(options.answers or known.models or texts_in(own.get("answer")))
    models = (
        known.models if list(known.models) == answers and all(map(sample.has, known.models.values())) else {}
    )
    return read_as(where, sample, own | dict(options.columns), answers, models)


def _require_known_cases(
    where: str, entries: list[Entry], batch: Batch, other: InputError | None, category: str
) -> None:
    if not any(batch.known(batch.case_id(entry.cells.get("id"))) for entry in entries):
        message = "this has no prompts, and no case has its ids. --create-cases makes cases to fill in."
        raise other or OpenQuestionError(where, message, "--create-cases", [category])


def _require_models(
    path: Path, models: set[str], options: Options, sample: Sample, unread: list[str]
) -> None:
    if not models and not options.model:
        if "model" not in options.columns and (column := model_column(sample, unread)):
            message = "no column is named as the model. Name it with --column model=NAME, or give --model."
            raise column_question(str(path), message, "model", sample, [column], [])
        stem = one_line(path.stem).strip(" .")[:60]
        is_a_models = MODEL_FAMILY.match(stem) and "_" not in stem and re.search(r"\d", stem)
        message = "no model is named here. Give its name with --model."
        raise OpenQuestionError(str(path), message, "--model", [stem if is_a_models else UNNAMED + stem])
    if options.model and len(models) > 1:
        several = one_line(listing(sorted(models)))[:300]
        message = f"--model names one model, but this holds several: {several}. Leave it out."
        raise OpenQuestionError(str(path), message, "--model", [])


def _require_case_ids(where: str, entries: list[Entry]) -> None:
    """Refuses ids that only number the rows, which would give each model cases of its own."""
    ids = {str(entry.cells["id"]) for entry in entries if texts_in(entry.cells.get("id"))}
    askers = defaultdict(set)
    for entry in entries:
        if prompt := entry.asked.prompt.strip():
            askers[prompt].add(str(entry.cells.get("model")))
    if len(ids) == len(entries) and any(len(models) > 1 for models in askers.values()):
        raise OpenQuestionError(
            where,
            "every row has an id of its own, so two models' answers to one prompt would never meet. "
            "Add --column id= to go by the prompts, or name the cases' column with --column id=NAME.",
            "id",
            [""],
        )
