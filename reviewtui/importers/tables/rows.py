"""Turns a table's rows into cases and answers, once it is settled what each column holds."""

import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import UNKNOWN_PROMPT, Case, Criterion
from reviewtui.errors import InputError
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.batch import Batch, make_answer
from reviewtui.importers.chats import asked_in, conversation_answer, texts_in
from reviewtui.importers.tables.cells import decoded, messages_in, options_in, replies_in, with_options
from reviewtui.importers.tables.columns import ABSENT, ColumnMap, cell_at, column_key, named, value_at
from reviewtui.importers.tables.formats import Format
from reviewtui.importers.tables.questions import command_for
from reviewtui.records import Answer, Preference, Ref, Winner
from reviewtui.text import amount, as_object, count, whole_amount

# Rows that a table marks as failed requests, whose answer cell often holds the provider's error.

# These names surely mean the request. A plain 'error' or 'status' may be that of a test of the answer.
_OF_THE_REQUEST = re.compile("iserror|(api|request)(error|failed)")
_MARKS = re.compile("(has|had)?(error|exception)(message|msg)?|failed|status|statuscode")
_NO_ERROR = ("", "false", "0", "0.0", "no", "none", "null", "nan", "n/a", "-", "ok", "{}", "[]")
_BAD_STATUS = re.compile(r".*(error|fail|time.?out|timed out|rate.?limit|exception).*|[45]\d\d")
_ERROR_TEXT = re.compile(r"\W*((api|http|request) ?)?(error?|exception)( code)?\s*([]:]|\d{3}\b|$)", re.I)


def _reads_as_error(reply: Any) -> bool:
    return isinstance(reply, str) and bool(_ERROR_TEXT.match(reply[:200]))


def error_columns(header: list[str]) -> list[str]:
    """The columns that may mark a failed request, the most certain first."""
    patterns = (_OF_THE_REQUEST, _MARKS)
    return [name for pattern in patterns for name in header if pattern.fullmatch(column_key(name))]


def cause_of_failure(column: str, mark: Any, reply: Any) -> str | None:
    """Why the row's request failed, or None if its reply is the model's."""
    said, text = content_text(mark).strip(), content_text(reply).strip()
    is_status = column_key(column).startswith("status")
    if said.lower() in _NO_ERROR or (is_status and not _BAD_STATUS.fullmatch(said[:200].lower())):
        return None
    if (
        text
        and text != said
        and not _reads_as_error(text)
        and not _OF_THE_REQUEST.fullmatch(column_key(column))
    ):
        return None
    is_flag = is_status or said.lower() in ("true", "yes", "1", "1.0")
    return (text or f"{column}: {said}") if is_flag else said


# Numbers as spreadsheets and people write them.

_NO_VALUE = ("", "-", "–", "—", "na", "n/a", "#n/a", "nan", "null", "none")


def _has_decimal_comma(cells: dict[str, Any]) -> bool:
    return any(re.search(r"\b0,\d|,\d\d?\b", str(cells.get(name))) for name in ("cost", "latency_ms"))


def _number_in(where: str, cells: dict[str, Any], name: str, batch: Batch) -> float | None:
    typed = str(cells.get(name)).strip()
    text = re.sub(r"[$\s']|USD|ms$", "", unicodedata.normalize("NFKC", typed))
    if text.lower() in _NO_VALUE:
        return None
    # Tokens are whole, so there a separator can only group thousands.
    if "tokens" in name and re.fullmatch(r"[1-9]\d{0,2}([.,]\d{3})+", text):
        text = re.sub("[.,]", "", text)
    elif re.fullmatch(r"[1-9]\d{0,2},\d{3}", text) or (
        re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text) and _has_decimal_comma(cells)
    ):
        batch.warn(
            where,
            f"the {name} '{typed}' is unknown: its separator may be a decimal one or not. "
            "Write numbers with a decimal point and no thousands separator.",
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


# Cases and answers.

# Rows that differ in such a column are separate requests, even with equal replies.
_RUN = re.compile(
    "(run|trial|seed|sample|attempt|iteration|rep)(id|idx|index|num|number)?|timestamp|temperature"
)
_VERDICTS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}


class TableEntry(NamedTuple):
    """One model's cell in one row, with the row's other cells under our names."""

    where: str
    cells: dict[str, Any]
    asked: Case
    run: str  # Its cells that tell separate requests apart.


def entries_of(
    rows: list[JsonRow], mapping: ColumnMap, file_format: Format, header: list[str]
) -> list[TableEntry]:
    entries, runs = [], [name for name in header if _RUN.fullmatch(column_key(name))]
    prompt = mapping.fields.get("prompt")
    is_one_chat, is_whole = prompt in mapping.answers, prompt and not named("prompt", [prompt])
    for where, data in filter(lambda row: row.data, rows):
        data = as_object(data)
        cells = {ours: cell_at(data, path) for ours, path in mapping.fields.items()}
        cells["is_stale"] = data.get("outcome") == "stale" and "score" in data  # As our own export says it.
        if mapping.options:
            cells["options"] = {label: cell_at(data, path) for label, path in mapping.options.items()}
        # A whole conversation ends in a reply, which was not part of what the model was asked.
        if is_whole and (chat := messages_in(cells["prompt"])) and chat[-1]["role"] == "assistant":
            cells["prompt"] = chat[:-1]
        run = str([data.get(name) for name in runs])
        for path in mapping.answers or [""]:
            own = cells | {"answer": value_at(data, path), "column": path}
            reply = cell_at(data, path)
            if cause := cause_of_failure(mapping.fields.get("error", ""), cells.get("error"), reply):
                own |= {"answer": None, "error": cause}
            if len(mapping.answers) > 1:
                own["model"] = (
                    cell_at(data, mapping.models[path]) if mapping.models else mapping.model_of(path)
                )
            # A list in a plural column, as pandas writes it to CSV.
            if (
                isinstance(own["answer"], str)
                and path.endswith("s")
                and isinstance(listed := decoded(own["answer"]), list)
            ):
                own["answer"] = listed if replies_in(listed) else own["answer"]
            entries.append(TableEntry(where, own, _asked(own, file_format, is_one_chat), run))
    return entries


def _asked(cells: dict[str, Any], file_format: Format, is_one_chat: bool) -> Case:
    """The case that a row asks, still without id or category."""
    given = cells["answer"] if is_one_chat else cells.get("prompt")
    if (chat := messages_in(given)) and is_one_chat:
        first = next((at for at, each in enumerate(chat) if each["role"] == "user"), len(chat))
        reply = next((at for at in range(first, len(chat)) if chat[at]["role"] == "assistant"), len(chat))
        last = max((at for at, each in enumerate(chat) if each["role"] == "assistant"), default=0)
        later = [] if file_format.is_agent else [each for each in chat[reply:last] if each["role"] == "user"]
        opening = [each for each in chat[:reply] if each["role"] != "assistant"]
        asked = replace(asked_in(opening), follow_ups=tuple(asked_in([each]).prompt for each in later))
    elif chat:
        asked = asked_in(chat)
    else:
        parts = [None if given is ABSENT else given, cells.get("input")]
        if isinstance(given, list) and all(isinstance(each, str) for each in given):
            parts[:1] = given
        asked = Case("", "", "\n\n".join(filter(None, map(content_text, parts))))
    if asked.prompt.strip() and (context := content_text(cells.get("context")).strip()):
        asked = replace(asked, prompt=f"{context}\n\n{asked.prompt}")
    prompt = (
        with_options(asked.prompt, options_in(cells.get("options"))) if asked.prompt.strip() else asked.prompt
    )
    return replace(asked, prompt=prompt, system=asked.system or content_text(cells.get("system")) or None)


class TableImport:
    def __init__(self, path: Path, file_format: Format, category: str, batch: Batch) -> None:
        self.path, self.file_format, self.category, self.batch = path, file_format, category, batch
        self._repeats = Counter[tuple[str, str]]()
        self._own_ids: set[str] = set()

    def take(self, entries: list[TableEntry]) -> None:
        twice, previous = self._logged_twice(entries), None
        for at, entry in enumerate(self.batch.options.track(entries)):
            with self.batch.reporting():
                if at not in twice and (taken := self._entry(entry)):
                    if previous and previous[0] == entry.where:
                        self._prefer(entry, taken[0], previous[1], taken[1])
                    previous = (entry.where, taken[1])
        if twice:
            self.batch.warn(
                entries[min(twice)].where,
                f"{count(len(twice), 'row')} with the case, model and reply of an earlier one counted once. "
                "To keep such rows as repeats, number them in a 'repeat' column.",
            )

    def _logged_twice(self, entries: list[TableEntry]) -> set[int]:
        """The indexes of entries that repeat an earlier one exactly, unless the table seems to be sampled."""
        groups: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for at, (_, cells, asked, run) in enumerate(entries):
            facts = [cells.get(name) for name in ("answer", "repeat", "cost", "latency_ms", "reasoning")]
            request = (cells.get("id"), asked.prompt, asked.system, cells.get("model"))
            groups[str(request)][str((facts, run))].append(at)
        sizes = {sum(map(len, group.values())) for group in groups.values()}
        # As many rows for every case, some with other replies: the model was asked that often.
        is_sampled = len(groups) > 1 and len(sizes) == 1 and any(len(group) > 1 for group in groups.values())
        if is_sampled or self.file_format.is_sampled:
            return set()
        return {
            at
            for group in groups.values()
            for same in group.values()
            for at in same[1:]
            if entries[at].cells["answer"] is not ABSENT
        }

    def _entry(self, entry: TableEntry) -> tuple[Case, Ref] | None:
        (where, cells, asked, _), batch = entry, self.batch
        if not cells["column"]:
            self._case(entry)
            return None
        if cells["is_stale"]:
            batch.warn_once(where, "a row whose outcome is 'stale' is passed over.")
            return None
        if cells["answer"] is ABSENT:
            raise InputError(where, f"this has no '{cells['column']}'.")
        has_text = any(
            content_text(cells.get(name)).strip() for name in ("prompt", "model", "answer", "error")
        )
        if not has_text and not batch.known(batch.case_id(cells.get("id"))):
            batch.warn(where, "the row has no prompt, model or answer, so it is passed over.")
            return None
        if not batch.options.model and not content_text(cells.get("model")).strip():
            raise InputError(where, "the row names no model. Fill in its cell.")
        model, case = batch.model(where, cells.get("model")), self._case(entry)
        if not (replies := replies_in(cells["answer"])):
            replies = [content_text(cells["answer"])]
            advice = f"If the reply is a part of it, add its path: --column answer={cells['column']}.KEY"
            batch.warn_once(where, f"'{cells['column']}' holds JSON, which is stored as it is. {advice}")
        numbered, ref = _number_in(where, cells, "repeat", batch), None
        if numbered is not None and numbered % 1:
            raise InputError(where, f"the repeat must be a whole number, not {numbered:g}.")
        for reply in replies:
            # A model's second reply to a case is its second repeat.
            self._repeats[case.id, model] += 1
            repeat = self._repeats[case.id, model] if numbered is None or len(replies) > 1 else int(numbered)
            if reply is None or (
                isinstance(reply, list) and all(each["role"] != "assistant" for each in reply)
            ):
                cause = content_text(cells.get("error")) or "The table has no answer here."
                batch.add_failure(where, case, model, repeat, cause)
                continue
            if _reads_as_error(reply):
                advice = "If its request failed, mark the row in an 'is_error' column."
                batch.warn_once(where, f"an answer reads like an error message, and is stored. {advice}")
            # A row's cost and tokens are not those of each of its replies.
            answer = self._answer(where, model, repeat, reply, cells if len(replies) == 1 else {})
            ref = batch.add_answer(where, case, answer, asked, text_only=not answer.messages)
            if len(replies) == 1 and (passed := _VERDICTS.get(str(cells.get("passed")).lower())) is not None:
                batch.add_score(where, case, ref, self.file_format.name, passed, "")
        return (case, ref) if ref else None

    def _answer(self, where: str, model: str, repeat: int, reply: Any, cells: dict[str, Any]) -> Answer:
        names = ("cost", "latency_ms", "input_tokens", "output_tokens")
        numbers = {name: _number_in(where, cells, name, self.batch) for name in names if name in cells}
        facts: dict[str, Any] = {
            name: whole_amount(each) if "tokens" in name else each for name, each in numbers.items()
        }
        facts["finish_reason"] = content_text(cells.get("finish_reason")).strip() or None
        if isinstance(reply, list):
            while reply[-1]["role"] == "user" and not self.file_format.is_agent:
                reply = reply[:-1]
            return conversation_answer(
                where, model, repeat, reply, keeps_messages=self.file_format.is_agent, **facts
            )
        reasoning = content_text(cells.get("reasoning")).strip() or None
        return make_answer(where, model, repeat, content_text(reply), reasoning=reasoning, **facts)

    def _prefer(self, entry: TableEntry, case: Case, first: Ref, second: Ref) -> None:
        if isinstance(score := entry.cells.get("preferred"), int | float) and first.model != second.model:
            winner: Winner = "first" if score > 0 else "second" if score < 0 else "tie"
            label = Preference(
                ref=first,
                second=second,
                by=self.file_format.name,
                judge=True,
                winner=winner,
                reason=f"score {score:g}",
            )
            self.batch.add_record(entry.where, case, label)

    def _case(self, entry: TableEntry) -> Case:
        (where, cells, asked, _), batch = entry, self.batch
        if isinstance(cells.get("id"), dict | list):
            raise InputError(where, "the id must be text or a number.")
        case_id = batch.case_id(cells["id"]) if texts_in(cells.get("id")) else ""
        known = batch.known(case_id)
        if not asked.prompt.strip():
            if known:
                return known
            if not case_id or not batch.options.create_cases:
                unknown = f", and no case has the id {case_id!r}. --create-cases makes one" * bool(case_id)
                raise InputError(where, f"the row has no prompt{unknown}.")
            asked = replace(asked, prompt=UNKNOWN_PROMPT)
        criteria = (line.strip() for text in texts_in(cells.get("criteria")) for line in text.split("\n"))
        case = replace(
            asked,
            id=case_id or batch.id_for_prompt(asked),
            category=batch.category(cells.get("category"), self.category),
            # Most tables have no place for later turns, so their absence is no difference.
            follow_ups=asked.follow_ups or (known.follow_ups if known else ()),
            reference=content_text(cells.get("reference")) or None,
            by_eye=tuple(map(Criterion, dict.fromkeys(filter(None, criteria)))),
        )
        try:
            case = batch.add_case(where, case)
        except InputError:
            if case.id not in self._own_ids:
                raise
            options = batch.options._replace(columns={**batch.options.columns, "id": ""})
            raise InputError(
                where,
                f"the id '{case.id}' has a different prompt in an earlier row, so it is left out. "
                f"To go by the prompts, run: {command_for(self.path, options)}",
            ) from None
        self._own_ids.add(case.id)
        return case
