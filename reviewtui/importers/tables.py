"""Tables with one answer a row: CSV, TSV, JSON or JSON Lines."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from reviewtui.cases.model import Case, Criterion
from reviewtui.errors import InputError, Problem
from reviewtui.importers.batch import Batch, make_answer
from reviewtui.importers.chats import asked_in, texts_in
from reviewtui.importers.columns import find_columns, folded, is_header
from reviewtui.importers.documents import MAX_FILE_BYTES, Row, items
from reviewtui.messages import content_text
from reviewtui.text import amount

MAX_TITLE_LINES = 50
KNOWN_FORMATS = "'reviewtui help import' lists the formats."
_NO_VALUE = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")
# The apostrophe that keeps a spreadsheet from running a cell.
_GUARDED = re.compile(r"'(?=['\s]*[-=+@])|'(?=[\t\r])")


def read_delimited(path: Path, text: str, batch: Batch) -> None:
    lines, chosen = io.StringIO(text), batch.options.columns
    for number, line in enumerate(islice(lines, MAX_TITLE_LINES), 1):
        try:
            dialect = csv.Sniffer().sniff(line[:2000], ",;\t")
            form: dict[str, Any] = {
                "delimiter": dialect.delimiter,
                "skipinitialspace": dialect.skipinitialspace,
            }
            header = next(csv.reader([line], **form))
        except csv.Error:
            continue
        if is_header(header, chosen):
            columns = find_columns(f"{path}:{number}", header, chosen)
            _table(path, list(_rows(str(path), number, lines, form, header, columns, batch)), batch)
            return
    raise InputError(
        f"{path}:1",
        "no header names a prompt and an answer, with commas, semicolons or tabs between. "
        f"Name other columns with --column prompt=NAME --column answer=NAME. {KNOWN_FORMATS}",
    )


def _rows(
    path: str,
    header_line: int,
    lines: io.StringIO,
    form: dict[str, Any],
    header: list[str],
    columns: dict[str, int],
    batch: Batch,
) -> Iterator[Row]:
    csv.field_size_limit(MAX_FILE_BYTES)
    reader, is_our_export = csv.reader(lines, strict=True, **form), {"outcome", "score"} <= set(header)
    named = max(at for at, name in enumerate(header, 1) if name.strip())
    while True:
        where = f"{path}:{header_line + reader.line_num + 1}"
        try:
            cells = next(reader, None)
        except csv.Error as error:
            batch.problems.append(
                Problem(where, f'a quote is out of place ({error}). Inside a quoted cell, write it as "".')
            )
            continue
        if cells is None:
            return
        if not "".join(cells).strip() or list(map(folded, cells[:2])) == list(map(folded, header[:2])):
            continue
        if "".join(cells[named:]).strip() or len(cells) <= columns["answer"]:
            remedy = "Put a cell that holds the separator or a line break in double quotes."
            batch.problems.append(
                Problem(where, f"the row has {len(cells)} cells, but the header has {named}. {remedy}")
            )
            continue
        cells = [cell[1:] if is_our_export and _GUARDED.match(cell) else cell for cell in cells]
        yield Row(where, {ours: cells[at] for ours, at in columns.items() if at < len(cells)})


def read_objects(path: Path, rows: list[Row], batch: Batch) -> None:
    chosen = batch.options.columns
    if len(rows) == 1 and isinstance(top := rows[0].data, dict) and not is_header(top, chosen):
        lists = [
            each for each in top.values() if isinstance(each, list) and each and isinstance(each[0], dict)
        ]
        rows = items(str(path), lists[0]) if len(lists) == 1 else rows
    spellings = {folded(key): key for row in rows if isinstance(row.data, dict) for key in row.data}
    if not is_header(spellings, chosen):
        keys = ", ".join(list(spellings.values())[:12]) or "none"
        remedy = "If it is a table, name its keys with --column prompt=NAME --column answer=NAME."
        raise InputError(
            rows[0].where,
            f"this JSON is in no known format (its keys: {keys[:300]}). {remedy} {KNOWN_FORMATS}",
        )
    names = list(spellings)
    columns = find_columns(str(path), list(spellings.values()), chosen)
    table = []
    for row in rows:
        cells = {folded(key): value for key, value in row.data.items()} if isinstance(row.data, dict) else {}
        if names[columns["answer"]] in cells:
            table.append(Row(row.where, {ours: cells.get(names[at]) for ours, at in columns.items()}))
        elif row.data:
            batch.problems.append(Problem(row.where, f"this has no '{spellings[names[columns['answer']]]}'."))
    _table(path, table, batch)


def _table(path: Path, rows: list[Row], batch: Batch) -> None:
    if not rows:
        raise InputError(str(path), "the table has no rows to import.")
    models = {text for row in rows for text in texts_in(row.data.get("model"))}
    batch.require_one_model(str(path), models)
    if not models:
        models = {batch.model(str(path), None)}
    category = batch.category(None, path.stem, sorted(models, key=len, reverse=True))
    repeats: dict[tuple[str, str], int] = defaultdict(int)
    for where, cells in rows:
        with batch.reporting():
            model, case = batch.model(where, cells.get("model")), _case(where, cells, category, batch)
            # A model's second row for a case is its second repeat.
            repeats[case.id, model] += 1
            numbered = _number(where, cells, "repeat", batch)
            repeat = repeats[case.id, model] if numbered is None else int(numbered)
            if cells["answer"] is None:
                batch.add_failure(where, case, model, repeat, "The table has no answer here.")
                continue
            numbers = {
                name: _number(where, cells, name, batch)
                for name in ("cost", "latency_ms", "input_tokens", "output_tokens")
            }
            facts: dict[str, Any] = {
                name: round(each) if each and "tokens" in name else each for name, each in numbers.items()
            }
            facts |= {
                name: content_text(cells.get(name)).strip() or None for name in ("reasoning", "finish_reason")
            }
            answer = make_answer(where, model, repeat, content_text(cells["answer"]), **facts)
            batch.add_answer(where, case, answer, text_only=True)


def _case(where: str, cells: dict[str, Any], category: str, batch: Batch) -> Case:
    given = cells.get("prompt")
    is_chat = (
        isinstance(given, list) and given and all(isinstance(each, dict) and "role" in each for each in given)
    )
    prompt = "\n\n".join(filter(None, (content_text(given), content_text(cells.get("input")))))
    asked = (
        asked_in(cells["prompt"])
        if is_chat
        else Case("", "", prompt, system=content_text(cells.get("system")) or None)
    )
    case_id = batch.case_id(cells["id"]) if texts_in(cells.get("id")) else ""
    known = batch.known(case_id)
    if not asked.prompt.strip():
        if known is None:
            raise InputError(
                where, f"the row has no prompt{f', and no case has the id {case_id!r}' * bool(case_id)}."
            )
        return known
    criteria = (line.strip() for text in texts_in(cells.get("criteria")) for line in text.split("\n"))
    case = replace(
        asked,
        id=case_id or batch.id_for_prompt(asked),
        category=batch.category(cells.get("category"), category),
        # A table has no place for later turns, so their absence is no difference.
        follow_ups=known.follow_ups if known else (),
        reference=content_text(cells.get("reference")) or None,
        by_eye=tuple(map(Criterion, dict.fromkeys(filter(None, criteria)))),
    )
    return batch.add_case(where, case)


def _number(where: str, cells: dict[str, Any], name: str, batch: Batch) -> float | None:
    typed = str(cells.get(name)).strip()
    text = re.sub(r"[$\s']|USD|ms$", "", typed)
    if text.lower() in _NO_VALUE:
        return None
    # Tokens are whole, so there a separator can only group thousands.
    if "tokens" in name and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        batch.warn(
            where,
            f"the {name} '{typed}' is unknown: its comma may be a decimal one. Use a point, or none.",
        )
        return None
    elif re.fullmatch(r"\d{1,3}(,\d{3})+\.\d+|\d{1,3}(,\d{3}){2,}", text):
        text = text.replace(",", "")
    elif "," in text:
        text = text.replace(".", "").replace(",", ".")
    try:
        value = amount(float(text))
    except ValueError:
        value = None
    if value is None:
        batch.warn(where, f"the {name} '{typed[:40]}' is not a number, so it is unknown.")
    return value
