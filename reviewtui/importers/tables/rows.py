"""Turns a table's entries into cases and answers."""

from collections import Counter, defaultdict
from typing import Any

from msgspec.structs import replace

from reviewtui.answers.turns import content_text
from reviewtui.cases.model import UNKNOWN_PROMPT, Case, Criterion
from reviewtui.errors import InputError
from reviewtui.importers.batch import Batch, id_text, make_answer
from reviewtui.importers.chats import conversation_answer, texts_in
from reviewtui.importers.tables.cells import replies_in
from reviewtui.importers.tables.columns import ABSENT, cell_at
from reviewtui.importers.tables.entries import TableEntry
from reviewtui.importers.tables.formats import Format
from reviewtui.importers.tables.values import number_in, reads_as_error
from reviewtui.records import Answer, Ref, Winner
from reviewtui.text import count, whole_amount

_VERDICTS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_FINISH_REASONS = ("choices.0.finish_reason", "0.finish_reason", "stop_reason")  # In an API's reply.


class TableImport:
    def __init__(self, file_format: Format, category: str, batch: Batch) -> None:
        self.file_format, self.category, self.batch = file_format, category, batch
        self._repeats = Counter[tuple[str, str]]()
        self._own_ids: set[str] = set()

    def take(self, entries: list[TableEntry]) -> None:
        twice, previous = self._logged_twice(entries), None
        # Tools that number their samples often start at 0.
        self._shifts = {each.model: id_text(each.cells.get("repeat")) == "0" for each in reversed(entries)}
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
        for at, entry in enumerate(entries):
            facts = [
                entry.cells.get(name) for name in ("answer", "repeat", "cost", "latency_ms", "reasoning")
            ]
            request = (entry.case_id, entry.asked.prompt, entry.asked.system, entry.model, entry.condition)
            groups[str(request)][str((facts, entry.run))].append(at)
        sizes = {sum(map(len, group.values())) for group in groups.values()}
        # As many rows for every case, some with other replies: the model was asked that often.
        is_sampled = len(groups) > 1 and len(sizes) == 1 and any(len(group) > 1 for group in groups.values())
        if is_sampled or self.file_format.is_sampled:
            return set()
        later = (at for group in groups.values() for same in group.values() for at in same[1:])
        return {at for at in later if entries[at].cells["answer"] is not ABSENT}

    def _entry(self, entry: TableEntry) -> tuple[Case, Ref] | None:
        where, cells, batch = entry.where, entry.cells, self.batch
        if not cells["column"]:
            self._case(entry)
            return None
        if cells.get("outcome") == "stale":
            batch.warn_once(where, "a row whose outcome is 'stale' is passed over.")
            return None
        if cells["answer"] is ABSENT:
            raise InputError(where, f"this has no '{cells['column']}'.")
        has_text = any(
            content_text(cells.get(name)).strip() for name in ("prompt", "model", "answer", "error")
        )
        if not has_text and not batch.known(batch.case_id(entry.case_id)):
            batch.warn(where, "the row has no prompt, model or answer, so it is passed over.")
            return None
        if not entry.model:
            raise InputError(where, "the row names no model. Fill in its cell.")
        model, case = batch.model(where, entry.model), self._case(entry)
        if entry.case.prompt != entry.asked.prompt:
            batch.warn_once(where, "the conditions word one case differently. It gets the shortest wording.")
        replies = replies_in(cells["answer"]) or [content_text(cells["answer"])]
        numbered, ref = number_in(where, cells, "repeat", batch), None
        if numbered is not None and numbered % 1:
            raise InputError(where, f"the repeat must be a whole number, not {numbered:g}.")
        for reply in replies:
            # A model's second reply to a case is its second repeat.
            self._repeats[case.id, model] += 1
            repeat = self._repeats[case.id, model]
            if numbered is not None and len(replies) == 1:
                repeat = int(numbered) + self._shifts[entry.model]
            is_unanswered = isinstance(reply, list) and all(each["role"] != "assistant" for each in reply)
            if reply is None or is_unanswered:
                cause = content_text(cells.get("error")) or "The table has no answer here."
                batch.add_failure(where, case, model, repeat, cause)
                continue
            if reads_as_error(reply):
                advice = "If its request failed, mark the row in an 'is_error' column."
                batch.warn_once(where, f"an answer reads like an error message, and is stored. {advice}")
            # A row's cost and tokens are not those of each of its replies.
            answer = self._answer(where, model, repeat, reply, cells if len(replies) == 1 else {})
            ref = batch.add_answer(where, case, answer, entry.asked, text_only=not answer.messages)
            if len(replies) == 1 and (passed := _VERDICTS.get(str(cells.get("passed")).lower())) is not None:
                batch.add_score(where, case, ref, self.file_format.name, passed, "")
        return (case, ref) if ref else None

    def _answer(self, where: str, model: str, repeat: int, reply: Any, cells: dict[str, Any]) -> Answer:
        facts: dict[str, Any] = {}
        for name in filter(cells.__contains__, ("cost", "latency_ms", "input_tokens", "output_tokens")):
            number = number_in(where, cells, name, self.batch)
            facts[name] = whole_amount(number) if "tokens" in name else number
        whole = cells.get("answer")
        inside = (cell_at(whole, path) for path in _FINISH_REASONS if reply is not whole)
        ending = cells.get("finish_reason") or next(filter(None, inside), "")
        facts["finish_reason"] = content_text(ending).strip() or None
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
            tool, reason = self.file_format.name, f"score {score:g}"
            self.batch.add_preference(entry.where, case, first, second, tool, winner, reason)

    def _case(self, entry: TableEntry) -> Case:
        where, cells, asked, batch = entry.where, entry.cells, entry.case, self.batch
        if isinstance(cells.get("id"), dict | list):
            raise InputError(where, "the id must be text or a number.")
        case_id = batch.case_id(entry.case_id) if entry.case_id else ""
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
            id=case_id or batch.id_for_prompt(asked, entry.condition),
            category=batch.category(self._category(entry), self.category),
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
            raise InputError(
                where,
                f"the id '{case.id}' has a different prompt in an earlier row, so it is left out. "
                "To go by the prompts, add --column id=",
            ) from None
        self._own_ids.add(case.id)
        return case

    def _category(self, entry: TableEntry) -> Any:
        """A condition divides a category, and never pools two."""
        own = entry.cells.get("category")
        within = texts_in(own) or texts_in(self.batch.options.category)
        return "-".join(dict.fromkeys([*within, entry.condition])) if entry.condition else own
