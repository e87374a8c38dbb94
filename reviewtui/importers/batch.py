"""What an importer found, before any of it is stored."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.images import ImageFinder
from reviewtui.cases.load import MAX_CASE_BYTES, read_case
from reviewtui.cases.model import Case
from reviewtui.cases.parse import clean_name, name_fault
from reviewtui.cases.settings import Settings, Thresholds
from reviewtui.cases.shared import Shared
from reviewtui.cases.write import case_data, to_yaml
from reviewtui.errors import InputError, Problem
from reviewtui.files.json_rows import JsonRow
from reviewtui.files.names import slug
from reviewtui.records import (
    MAX_ANSWER_BYTES,
    MAX_REPEAT,
    OVERALL,
    Answer,
    Failure,
    Mark,
    Message,
    Preference,
    Record,
    Ref,
    Winner,
    answer_hash,
    why_failed,
)
from reviewtui.text import MB, encodable, one_line, to_json


class ImportOptions(NamedTuple):
    model: str | None = None
    category: str | None = None
    create_cases: bool = False
    id_prefix: str = ""
    columns: Mapping[str, tuple[str, ...]] = {}  # A table's own names for each of ours.
    track: Callable[[list[Any]], Iterable[Any]] = iter  # Shows progress through a table's rows.
    layout: str | None = None
    prompts: str | None = None
    case: str | None = None  # The case of a single answer.
    rows: str | None = None
    # The words before and after the rest, for a message that gives a whole command.
    command: tuple[str, ...] = ("reviewtui", "import")
    flags: tuple[str, ...] = ()
    # Shows a table's reading, and returns the one that the user confirms, if any.
    ask: Callable[[Any], Any] | None = None
    preview: bool = False  # Also if there is no doubt.


class Confirmed(NamedTuple):
    """How the user has said that a table with certain columns is read."""

    columns: dict[str, tuple[str, ...]]
    rows: str | None


class ImportedRecord(NamedTuple):
    where: str
    case_id: str
    record: Record
    text_only: bool = False  # The source holds only the last reply, as a file in an answer folder does.
    is_file: bool = False  # It is a file in an answer folder, which `run` may have written.


@dataclass
class Batch:
    """The cases, records and problems that one import has read, with the steps that importers share."""

    existing: Mapping[str, Case]
    options: ImportOptions
    root: Path  # The workspace, where a case's images must be.
    paths: Sequence[Path]  # What the user named. A batch's results look for their requests among these.
    settings: Settings
    remembered: dict[str, Confirmed] = field(default_factory=dict)  # By a hash of the columns' names.
    cases: dict[str, tuple[str, Case]] = field(default_factory=dict)  # New ones, with where each was found.
    records: list[ImportedRecord] = field(default_factory=list)
    thresholds: dict[str, Thresholds] = field(default_factory=dict)
    shared: dict[str, Shared] = field(default_factory=dict)  # The records' own, by category key.
    problems: list[Problem] = field(default_factory=list)
    read_already: set[str] = field(default_factory=set)  # Question files, which files of answers share.
    # Ids of faulty cases. The fault is reported once, and not again for each answer.
    refused: set[str] = field(default_factory=set)
    # Each description of which column was taken for what, with the tables that were read so.
    readings: dict[str, list[str]] = field(default_factory=dict)
    jobs: dict[str, Path] = field(default_factory=dict)  # Of each attempt, by its id.
    first_jobs: dict[tuple[str, str], Path] = field(default_factory=dict)  # By case and model.
    trajectories: list[tuple[Path, JsonRow]] = field(default_factory=list)  # One may be a part of another.
    attempts: Counter[tuple[str, str]] = field(default_factory=Counter)
    _warned: set[str] = field(default_factory=set)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Lists an `InputError` from the block as a problem, so that the other rows and files go on."""
        try:
            yield
        except InputError as error:
            self.problems.append(error.problem)

    @contextmanager
    def using(self, options: ImportOptions) -> Iterator[None]:
        """Other options, for one file."""
        given, self.options = self.options, options
        try:
            yield
        finally:
            self.options = given

    def warn(self, where: str, message: str) -> None:
        self.problems.append(Problem(where, message, warning=True))

    def warn_once(self, where: str, message: str) -> None:
        """Warns once of what is likely to hold for every row."""
        if message not in self._warned:
            self._warned.add(message)
            self.warn(where, message)

    @cached_property
    def _by_id(self) -> dict[str, Case]:
        return {each: case for case in self.existing.values() for each in case.ids}

    @cached_property
    def _by_prompt(self) -> dict[str | None, str]:
        # A source that has no place for a system prompt still means the case that takes its category's.
        cases = self.existing.values()
        written = map(self.settings.as_written, cases) if self.settings.shared else ()
        return {case.prompt_hash: case.id for case in (*written, *cases)}

    def known(self, case_id: str) -> Case | None:
        return self._by_id.get(case_id)

    def case_id(self, given: object) -> str:
        return self.options.id_prefix + id_text(given)

    def id_for_prompt(self, case: Case, condition: str = "") -> str:
        """An id for a case that has none. Equal prompts get the same id, under the same condition."""
        made = f"{self.options.id_prefix}{slug(case.prompt, words=4)}-{case.prompt_hash!s:.10}".lstrip("-")
        return f"{made}-{condition}" if condition else self._by_prompt.get(case.prompt_hash, made)

    def valid_case(self, where: str, data: dict[str, Any]) -> Case:
        """The case as its file would be read, since a file that is not valid blocks the whole workspace."""
        source = to_yaml(data)
        if len(source.encode()) > MAX_CASE_BYTES:
            raise InputError(where, f"the case is over the limit of {MAX_CASE_BYTES // MB} MB.")
        try:
            found = read_case(source, "", "", "")
        except InputError as error:
            raise InputError(where, error.problem.message) from None
        if found.case is None:
            raise InputError(where, " ".join(each.message for each in found.problems if not each.warning))
        for problem in found.problems:
            self.warn_once(where, problem.message)
        case, faults = self._images.attach(found.case) if found.case.images else (found.case, [])
        if faults:
            remedy = "Records name images, but do not hold them. Copy the files in, and import again."
            raise InputError(where, " ".join([*(each.message for each in faults), remedy]))
        return case

    @cached_property
    def _images(self) -> ImageFinder:
        return ImageFinder(self.root)

    def add_case(self, where: str, case: Case) -> Case:
        """Adds the case, or returns the one that has its id already. That one is never replaced."""
        if (known := self.known(case.id)) is None:
            case = self.valid_case(where, case_data(case))
            if taken := next(filter(self.known, case.was), None):
                raise InputError(where, f"'was: {taken}' names an id that another case has.")
            if self._closes_a_circle(case):
                raise InputError(where, "'variant_of' leads in a circle. Name a case that is no variant.")
            given, case = case, self.settings.effective(case)
            if given.system != case.system:
                self._warn_of_shared_system(where, case)
            self.cases[case.id] = (where, case)
            self._by_prompt |= dict.fromkeys((given.prompt_hash, case.prompt_hash), case.id)
            self._by_id |= dict.fromkeys(case.ids, case)
            return case
        has_other_images = case.images and [a.hash for a in case.images] != [b.hash for b in known.images]
        if (_turns(known) != _turns(case) or has_other_images) and known.prompt_hash:
            other = known.path if known.id in self.existing else self.cases[known.id][0]
            raise InputError(
                where,
                f"the id '{case.id}' has a different prompt in {other}, so it is left out. "
                "--id-prefix keeps this file's cases apart.",
            )
        return known

    def _warn_of_shared_system(self, where: str, case: Case) -> None:
        self.warn_once(
            where,
            f"cases in '{case.category}' take its system prompt from reviewtui.yaml. "
            "An answer counts as given to that, unless it names another wording.",
        )

    def _closes_a_circle(self, case: Case) -> bool:
        link = case.variant_of
        while link and link not in case.ids:
            link = original.variant_of if (original := self.known(link)) else None
        return bool(link)

    def model(self, where: str, given: object) -> str:
        """The model's name. --model gives one that the source lacks, or renames its only one."""
        if isinstance(given, dict | list):
            raise InputError(where, "the model's name must be text.")
        name = self.options.model or clean_name("" if given is None else str(given))
        if not name:
            raise InputError(where, "no model is named here. Give its name with --model.")
        if fault := name_fault(name):
            raise InputError(where, f"the model's name {fault}.")
        return name

    def require_one_model(self, where: str, names: set[str]) -> None:
        if self.options.model and len(names) > 1:
            several = one_line(", ".join(sorted(names)))[:300]
            raise InputError(
                where, f"--model names one model, but this holds several: {several}. Leave it out."
            )

    def category(self, given: object, source_name: str, models: Sequence[str] = ()) -> str:
        """The source's own, else --category, else the file's or task's name without any model's name."""
        for model in models:
            source_name = _without_word(source_name, model.rpartition("/")[2])
        own = clean_name(str(given)) if isinstance(given, str | int) else ""
        return own or self.options.category or source_name.strip(" -_.") or "imported"

    def add_record(self, where: str, case: Case, record: Record) -> None:
        self.records.append(ImportedRecord(where, case.id, record))

    def add_answer(
        self, where: str, case: Case, answer: Answer, asked: Case | None = None, *, text_only: bool = False
    ) -> Ref:
        """Adds an answer. `asked` is the case as the source had it, whose system prompt may be another."""
        if why := why_failed(answer.finish_reason):
            self.add_failure(where, case, answer.ref.model, answer.ref.repeat, f"{why}.")
            return answer.ref
        wording, shared = case.prompt_hash, self.settings.shared_in(case.category).system
        if asked and asked.prompt_hash == wording:
            answer = replace(answer, prompt_hash=wording)
        if asked and asked.system and wording and _words(asked.system) != _words(case.system or ""):
            other = f"{answer.ref.model} had another system prompt than its case"
            if case.system:
                self.warn_once(where, f"{other}, so its answers are stale. 'reviewtui status' says more.")
                answer = replace(answer, prompt_hash=asked.prompt_hash)
            else:
                self.warn_once(where, f"{other}, which has none. It is kept as the model's own.")
                answer = replace(answer, settings={**(answer.settings or {}), "system": asked.system})
        elif asked and not asked.system and case.system and case.system == shared:
            self._warn_of_shared_system(where, case)
        self.records.append(ImportedRecord(where, case.id, answer, text_only))
        return answer.ref

    def add_failure(
        self, where: str, case: Case, model: str, repeat: int, cause: str, trial: str = ""
    ) -> None:
        ref = Ref(model, checked_repeat(where, repeat), "")
        self.add_record(where, case, Failure(ref=ref, cause=one_line(cause)[:400], trial=trial or None))

    def next_attempt(self, case: Case, model: str, trial: str, job: Path) -> int:
        """A repeat for an attempt that has no number. It is given its real one when it is stored."""
        self.jobs[trial] = job
        self.attempts[case.id, model] += 1
        return self.attempts[case.id, model]

    def add_score(self, where: str, case: Case, ref: Ref, tool: str, passed: bool, reason: str) -> None:
        """Another tool's verdict: a judge's label, which never enters an outcome."""
        mark = Mark(ref=ref, by=tool, judge=True, criterion=OVERALL, met=passed, reason=reason[:2000])
        self.add_record(where, case, mark)

    def add_reward(self, where: str, case: Case, ref: Ref, tool: str, reward: float) -> None:
        self.add_score(where, case, ref, tool, reward > 1 - 1e-6, f"reward {reward:g}")

    def add_preference(
        self, where: str, case: Case, first: Ref, second: Ref, judge: str, winner: Winner, reason: str
    ) -> None:
        label = Preference(ref=first, second=second, by=judge, judge=True, winner=winner, reason=reason)
        self.add_record(where, case, label)


def id_text(given: object) -> str:
    """A source's id as text, in which 7, 7.0 and "7" are the same."""
    is_whole = isinstance(given, float) and given.is_integer()
    return "" if given is None else clean_name(f"{given:.0f}" if is_whole else str(given))


def _without_word(name: str, word: str) -> str:
    """The name without the word, except where that is a part of a longer word or number."""
    edge = r"(?!(?<=[^\W\d_])[^\W\d_A-Z]|(?<=[A-Z])[A-Z]|(?<=\d)\d)"
    return re.sub(edge + re.escape(word) + edge, "", name)


def _words(text: str) -> list[str]:
    return clean_name(encodable(text)).split()


def _turns(case: Case) -> list[list[str]]:
    return [_words(turn) for turn in (case.prompt, *case.follow_ups)]


def checked_repeat(where: str, repeat: int) -> int:
    if not 1 <= repeat <= MAX_REPEAT:
        raise InputError(where, f"the repeat must be from 1 to {MAX_REPEAT:,}, not {repeat}.")
    return repeat


def make_answer(
    where: str,
    model: str,
    repeat: int,
    reply: str,
    *,
    reasoning: str | None = None,
    messages: tuple[Message, ...] = (),
    is_split: bool = False,
    **facts: Any,
) -> Answer:
    """An answer with its inline reasoning taken out of the text."""
    if len(reply) > MAX_ANSWER_BYTES or (messages and len(to_json(messages)) > MAX_ANSWER_BYTES):
        raise InputError(where, f"the answer is over the limit of {MAX_ANSWER_BYTES // MB} MB. Shorten it.")
    text, inline = (reply, None) if is_split else split_reasoning(reply)
    ref = Ref(model, checked_repeat(where, repeat), answer_hash(text, messages))
    return Answer(ref=ref, text=text, reasoning=reasoning or inline, messages=messages, **facts)
