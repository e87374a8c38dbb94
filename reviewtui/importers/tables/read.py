"""Imports a table: at once if it is plainly understood, and else as the user confirms it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from reviewtui.errors import InputError, Problem, did_you_mean
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import Batch, Confirmed, ImportOptions
from reviewtui.importers.chats import texts_in
from reviewtui.importers.tables import wording
from reviewtui.importers.tables.choosing import Columns
from reviewtui.importers.tables.columns import Sample, cell_at, column_key
from reviewtui.importers.tables.doubts import Doubt, akin, content_doubts, name_doubts, quoted, row_doubts
from reviewtui.importers.tables.entries import TableEntry, entries_of
from reviewtui.importers.tables.formats import TABLE, Format, format_of
from reviewtui.importers.tables.rows import TableImport
from reviewtui.text import digest, listing, one_line

# A file's sheets or lists, by the name that --rows gives, each with its rows and its faults.
Parts = Mapping[str, Callable[[], Sequence[JsonRow | Problem]]]
_MOST_COMMANDS = 12


class _Part(NamedTuple):
    file_format: Format
    rows: list[JsonRow]
    sample: Sample
    problems: list[Problem]

    @property
    def names_hash(self) -> str:
        return digest(sorted(map(column_key, self.sample.header)))


class Table:
    """`path` is the file as the user would name it. `likely` are the parts that could hold its answers."""

    def __init__(self, path: Path, parts: Parts, likely: list[str], batch: Batch) -> None:
        self.path, self.parts, self.likely, self.batch = path, parts, likely, batch
        self.opened = cache(self._open)

    def is_unique(self, name: str | None) -> bool:
        """Whether there is such a part, and no other that is likely has its columns."""
        hashes = (self.opened(each).names_hash for each in self.likely if each != name)
        return name is not None and name in self.parts and self.opened(name).names_hash not in hashes

    def _open(self, name: str) -> _Part:
        found = self.parts[name]()
        problems = [each for each in found if isinstance(each, Problem)]
        if not (rows := [each for each in found if isinstance(each, JsonRow)]):
            raise InputError(str(self.path), "\n".join(["the table has no rows.", *map(str, problems[:5])]))
        file_format = format_of(rows)
        rows = file_format.as_table(self.path, rows, self.batch)
        return _Part(file_format, rows, Sample(rows), problems)


class Reading:
    """How a table would be read with these options. It raises if they name a column that is not there."""

    def __init__(self, table: Table, options: ImportOptions, settled: Sequence[Doubt] = ()) -> None:
        self.table, self.options, self.settled = table, options, settled
        self.part_name = table.likely[0] if options.rows is None else options.rows
        self.part = table.opened(self.part_name)
        sample, chosen = self.part.sample, [path for paths in options.columns.values() for path in paths]
        for path in (each for each in chosen if not sample.has(each)):
            fault = f"there is no column '{path}'.{did_you_mean(path, sample.paths)}"
            raise InputError(str(table.path), "\n".join([fault, *wording.listed(Columns(sample, {}))]))
        own = {
            ours: tuple(paths.split())
            for ours, paths in self.part.file_format.columns.items()
            if all(sample.has(path) and path not in chosen for path in paths.split())
            if not (" " in paths and "answer" in options.columns)
        }
        self.columns = Columns(sample, own | dict(options.columns))
        own_stem = "".join(texts_in(cell_at(self.part.rows[0].data, "$.stem")))
        self.stem = own_stem or table.path.stem.lstrip(".")

    @cached_property
    def entries(self) -> list[TableEntry]:
        file_format, rows, sample, _ = self.part
        options = self.options._replace(category=self.options.category or self.stem)
        return entries_of(rows, self.columns.roles, sample, options, is_agent=file_format.is_agent)

    @cached_property
    def models(self) -> list[str]:
        return sorted({each.model for each in self.entries} - {""})

    def doubts(self) -> Iterator[Doubt]:
        """Those that need no look at every row come first."""
        table, options, columns = self.table, self.options, self.columns
        if options.rows is None and table.likely[1:]:
            says = f"The answers could be in {quoted(table.likely)}."
            yield Doubt("rows", says, (), [{"rows": each} for each in table.likely])
        yield from name_doubts(columns)
        for doubt in content_doubts(columns) if self.part.file_format is TABLE else ():
            # An id may stand for the prompt.
            is_aside = doubt.field == "prompt" and not doubt.paths and columns.of("id")
            if is_aside and (
                self._has_cases or (options.create_cases and not akin("prompt", doubt.ways[0]["prompt"]))
            ):
                doubt = doubt._replace(ways=[{"prompt": ()}], kind="note")
            yield doubt
        if not columns.of("answer"):
            return
        if not (columns.of("prompt") or options.create_cases or self._has_cases):
            says = "There are no prompts, and no ids of your cases. It can make cases to fill in."
            way = {"create_cases": True, "--category": options.category or self.stem}
            yield Doubt("cases", says, (), [way], "need")
        yield from self._model_doubts()
        yield from () if self.part.file_format.is_sampled else row_doubts(columns, self.entries)

    @property
    def _has_cases(self) -> bool:
        batch, has_ids = self.table.batch, bool(self.columns.of("id"))
        return has_ids and any(batch.known(batch.case_id(each.case_id)) for each in self.entries)

    def _model_doubts(self) -> Iterator[Doubt]:
        names, sample = sorted({each.cells["model"] for each in self.entries} - {""}), self.part.sample
        if self.options.model and names[1:]:
            says = (
                f"One model's name was given, but this holds several: {listing(names)[:200]}. Leave it out."
            )
            yield Doubt("name", says, (), [{"--model": None}], "need")
        elif not (names or self.options.model):
            for path in akin("model", sample.paths) * ("model" not in self.options.columns):
                is_name = sample.is_text(path) and not sample.is_prose(path)
                if is_name and path not in self.columns.of("answer"):
                    yield Doubt("model", "No column is named as the model.", [path], [{"model": (path,)}])
                    return
            # Under one name, each sheet's answers would replace the last one's.
            stem = one_line(self.table.path.stem).strip(" .")[:60]
            way = {"--model": self.part_name if self.table.likely[1:] else f"{wording.UNNAMED}{stem}"}
            yield Doubt("name", "No model is named here.", (), [way], "need")

    def settling(self, doubt: Doubt, way: dict[str, Any]) -> "Reading":
        columns = {ours: paths for ours, paths in way.items() if isinstance(paths, tuple)}
        others = {name.lstrip("-"): value for name, value in way.items() if name not in columns}
        options = self.options._replace(columns={**self.options.columns, **columns}, **others)
        return Reading(self.table, options, [*self.settled, doubt])

    def proposed(self) -> "Reading":
        """The reading with each doubt settled in its first way, except those that need the user."""
        doubt = next((each for each in self.doubts() if each.kind != "need"), None)
        return self.settling(doubt, doubt.ways[0]).proposed() if doubt else self

    def commands(self) -> Iterator[str]:
        """The command for what is proposed, or one for each way out of a doubt that has several."""
        doubts = list(self.doubts())
        for doubt in [each for each in doubts if each.ways and len(self.settled) < 20][:1]:
            for way in doubt.ways[:_MOST_COMMANDS]:
                with suppress(InputError):
                    yield from self.settling(doubt, way).commands()
        if not doubts:
            yield wording.command(self.table.path, self.options)

    def take(self, entries: list[TableEntry], batch: Batch) -> None:
        models = {*self.models, *texts_in([self.options.model, *(each.cells["model"] for each in entries)])}
        with batch.using(self.options._replace(model=None, track=batch.options.track)):
            category = batch.category(None, self.stem, sorted(models, key=len, reverse=True))
            TableImport(self.part.file_format, category, batch).take(entries)


def read_table(table: Table) -> None:
    batch, where, options = table.batch, str(table.path), table.batch.options
    reading, notes = Reading(table, options), []
    if why := reading.part.file_format.no_answers:
        batch.warn(where, f"this {reading.part.file_format.name} file holds no answers: {why}.")
        return
    header, known = reading.part.sample.header, batch.remembered.get(key := reading.part.names_hash)
    is_nameless = header == ["key", "value"] or all(re.fullmatch(r"column \d+", name) for name in header)
    if known and not (options.columns or is_nameless):
        rows = options.rows or (known.rows if table.is_unique(known.rows) else None)
        with suppress(InputError):  # Its JSON may be nested otherwise.
            reading = Reading(table, options._replace(columns=known.columns, rows=rows))
            notes = ["These columns are read as you confirmed them before. --preview shows them again."]
    doubts = list(reading.doubts())
    if options.ask and (doubts or options.preview):
        if (reading := options.ask(reading)) is None:
            raise InputError(where, "this was passed over.")
        batch.remembered[key] = Confirmed(dict(reading.options.columns), reading.options.rows)
        notes, doubts = [f"To import it so again: {wording.command(table.path, reading.options)}"], []
    elif any(each.kind != "note" for each in doubts):
        shown = reading.proposed()
        commands = list(islice(reading.commands(), _MOST_COMMANDS))
        raise InputError(where, wording.refusal([*shown.settled, *shown.doubts()], shown.columns, commands))
    columns, (file_format, _, _, problems) = reading.columns, reading.part
    batch.problems += problems
    if not columns.of("id") + columns.of("prompt"):
        if any(not each.warning and each.where.startswith(where) for each in batch.problems):
            raise InputError(
                where, "with no id or prompt, cases go by the rows' order. Mend the broken rows first."
            )
        notes.append("Cases go by the rows' order, which must be the same for each model.")
    source = file_format.name
    if reading.part_name not in ("", "."):
        source += f", from the rows in {reading.part_name}"
    lines = [*wording.described(source, columns), *map(wording.with_flag, doubts), *notes]
    batch.readings.setdefault("\n  ".join(lines), []).append(where)
    reading.take(reading.entries, batch)
