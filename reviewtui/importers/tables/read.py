"""Imports a table: settles how its rows are read, asking what is unclear, and then takes them in."""

import re
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import Batch, ImportOptions
from reviewtui.importers.chats import texts_in
from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.choosing import choose_columns, prompt_question
from reviewtui.importers.tables.clues import model_column
from reviewtui.importers.tables.columns import ColumnMap, Sample, value_at
from reviewtui.importers.tables.documents import find_rows
from reviewtui.importers.tables.formats import TABLE, Format
from reviewtui.importers.tables.questions import (
    UNNAMED,
    OpenQuestionError,
    ask_until_settled,
    column_question,
    command_for,
)
from reviewtui.importers.tables.rows import TableEntry, TableImport, entries_of
from reviewtui.text import listing, one_line


class _Plan(NamedTuple):
    file_format: Format
    entries: list[TableEntry]
    stem: str  # The name from which a category is made.
    described: str


def read_objects(path: Path, rows: list[JsonRow], batch: Batch) -> None:
    """Imports rows whose `data` are objects, or one document that holds such rows.

    `path` is the file as the user would name it, since a refusal's command repeats it.
    """
    if not rows:
        raise InputError(str(path), "the table has no rows to import.")
    plan, options = ask_until_settled(path, batch, partial(_plan, path, rows, batch))
    if why := plan.file_format.no_answers:
        batch.warn(str(path), f"this {plan.file_format.name} file holds no answers: {why}.")
        return
    again = f"\n  To import it so again: {command_for(path, options)}" * (options != batch.options)
    batch.readings.setdefault(plan.described + again, []).append(str(path))
    with batch.using(options):
        models = _models(plan.entries) or set(texts_in(options.model))
        category = batch.category(None, plan.stem, sorted(models, key=len, reverse=True))
        TableImport(path, plan.file_format, category, batch).take(plan.entries)


def _models(entries: list[TableEntry]) -> set[str]:
    return {text for entry in entries for text in texts_in(entry.cells.get("model"))}


def _plan(path: Path, rows: list[JsonRow], batch: Batch, options: ImportOptions) -> _Plan:
    """Settles how the rows are read, and changes nothing. Raises what the user must decide."""
    where = str(path)
    options = options._replace(answers=options.answers or tuple(texts_in(options.columns.get("answer"))))
    file_format, rows, inside = find_rows(where, rows, options)
    if file_format.no_answers:
        return _Plan(file_format, [], "", "")
    rows = file_format.reshape(path, rows, batch) if file_format.reshape else rows
    sample = Sample(rows)
    mapping = _column_map(where, sample, file_format, options)
    entries = entries_of(rows, mapping, file_format, sample.header)
    stem = "".join(texts_in(value_at(rows[0].data, "$.stem"))) or path.stem.lstrip(".")
    is_numbered = not mapping.fields.keys() & {"id", "prompt"}
    if is_numbered:
        _number_rows(where, entries, options.category or stem, batch)
        if not options.create_cases:
            message = "this has no ids or prompts. --create-cases makes a case to fill in for each row."
            raise OpenQuestionError(where, message, "--create-cases", [options.category or stem])
    known_cases = (batch.known(batch.case_id(entry.cells.get("id"))) for entry in entries)
    if "prompt" not in mapping.fields and not options.create_cases and not any(known_cases):
        may_ask = file_format is TABLE and "prompt" not in options.columns
        if may_ask and (question := prompt_question(where, sample, mapping)):
            raise question
        message = "this has no prompts, and no case has its ids. --create-cases makes cases to fill in."
        raise OpenQuestionError(where, message, "--create-cases", [options.category or stem])
    if mapping.answers:
        _require_models(path, _models(entries), options, sample, mapping.unread_paths(sample))
    if "id" not in options.columns and "id" not in file_format.columns:
        _require_case_ids(where, entries)
    source = file_format.name + f", from the rows in {inside}" * (inside not in ("", "."))
    order = "\n  Cases go by the rows' order, which must be the same for each model." * is_numbered
    return _Plan(file_format, entries, stem, f"{source}: {mapping.described(sample)}{order}")


def _number_rows(where: str, entries: list[TableEntry], category: str, batch: Batch) -> None:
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


def _column_map(where: str, sample: Sample, file_format: Format, options: ImportOptions) -> ColumnMap:
    """The user's choices, then the format's own columns, then those found by name and content."""
    chosen = (*options.columns.values(), *options.answers)
    own = {
        ours: path
        for ours, path in file_format.columns.items()
        if not path or (sample.has(path) and path not in chosen)
    }
    answers = list(options.answers or file_format.models or texts_in(own.get("answer")))
    models = (
        file_format.models
        if list(file_format.models) == answers and all(map(sample.has, file_format.models.values()))
        else {}
    )
    return choose_columns(where, sample, own | dict(options.columns), answers, models)


def _require_models(
    path: Path, models: set[str], options: ImportOptions, sample: Sample, unread: list[str]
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


def _require_case_ids(where: str, entries: list[TableEntry]) -> None:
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
