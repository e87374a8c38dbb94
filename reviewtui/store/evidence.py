"""What currently counts for one case, rebuilt from its records."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping
from functools import cached_property
from itertools import count
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from reviewtui.cases.model import Case, Check
from reviewtui.cases.setups import is_outdated
from reviewtui.records import (
    GRADER,
    Answer,
    CheckResult,
    CheckStatus,
    Confabulation,
    Failure,
    ImportedCommand,
    Label,
    Lookup,
    Mark,
    Note,
    Overrule,
    Preference,
    Receipt,
    Record,
    Ref,
    Setup,
    Suspect,
    Tests,
    hash_for_wording,
)
from reviewtui.text import encodable

NO_RESULT: tuple[CheckStatus, ...] = ("not_run", "unsure")
L = TypeVar("L", bound=Label)
Slot = tuple[str, int]  # A model and a repeat.


class Ruling(NamedTuple):
    """What a check counts as for one answer: the machine's result, unless people overruled it."""

    machine: CheckStatus
    overrules: tuple[Overrule, ...] = ()  # One for each reviewer, in name order.
    is_outdated: bool = False  # The machine's result is to be redone.

    @property
    def status(self) -> CheckStatus:
        """The majority's verdict. A split leaves the check without a result, so its answer is pending."""
        if not self.overrules:
            return self.machine
        lead = sum(1 if each.passed else -1 for each in self.overrules)
        return "passed" if lead > 0 else "failed" if lead < 0 else "not_run"

    @property
    def is_disputed(self) -> bool:
        return bool(self.overrules) and self.status == "not_run"

    @property
    def words(self) -> str:
        """The status in words, with the machine's own beside it if it was overruled."""
        machine = self.machine.replace("_", " ") + ", outdated" * self.is_outdated
        if not self.overrules:
            return machine
        return f"{'disputed' if self.is_disputed else self.status} by overrule (machine: {machine})"

    @property
    def reasons(self) -> list[str]:
        return [
            f"{each.by} {'passes' if each.passed else 'fails'} it{f': {each.reason}' if each.reason else '.'}"
            for each in self.overrules
        ]


def _with_waived(result: CheckResult, names: Collection[str]) -> CheckResult:
    """The result as it is with these tests off its list."""
    if not (tests := result.tests) or not names:
        return result
    waived = tuple(name for name in tests.failed if name in names)
    left = tuple(name for name in tests.failed if name not in names)
    passed = max(0, tests.passed - len(names) + len(waived))
    failing = tests.of - tests.passed - len(waived)
    result = replace(result, tests=Tests(passed, passed + failing, left), waived=waived)
    if failing or not waived:
        return result
    return replace(result, status="passed" if result.rests_on_tests and passed else "unsure", cause=None)


def without_waiver(result: CheckResult) -> CheckResult:
    """An exported result as the machine found it, so that a waiver can still be taken back."""
    if not (tests := result.tests) or not result.waived:
        return replace(result, waived=())
    tests = Tests(tests.passed, tests.of + len(result.waived), (*tests.failed, *result.waived))
    return replace(result, status="failed", cause=result.cause or "tests", tests=tests, waived=())


def as_saved(text: str) -> str:
    """The text, give or take what an editor does to its line endings."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return encodable(text.strip("\ufeff").rstrip("\n"))


class Evidence:
    def __init__(
        self, case: Case, records: Iterable[Record] = (), setups: Mapping[str, Setup] | None = None
    ) -> None:
        self.case, self.setups = case, setups or {}
        self.answers: dict[Slot, Answer] = {}
        # Given to an earlier prompt, or by a model that is now asked in another way. They count as missing.
        self.stale: dict[Slot, Answer] = {}
        self.history: dict[Ref, Answer] = {}
        self.composed: Answer | None = None  # Training data, and no contestant's answer.
        self.failures: dict[Slot, Failure] = {}
        self.imported_commands: set[str] = set()
        self.receipts: dict[str, Receipt] = {}
        self.suspects: dict[Ref, tuple[Suspect, ...]] = {}
        self.has_judgements = self._has_overrules = False
        self._models: set[str] = set()
        self._unreplaced: dict[Slot, set[str]] = defaultdict(set)
        self._results: dict[tuple[Ref, str], CheckResult] = {}
        self._labels: dict[Hashable, Label] = {}
        self._confabulations: dict[Hashable, Label] = {}  # Apart, since they are asked for once a model.
        self._labels_on: dict[Ref, dict[Hashable, Label]] = defaultdict(dict)
        self._turns: dict[Hashable, int] = {}
        self._next_turn = count()
        self._with_hash: dict[str, dict[Ref, None]] = defaultdict(dict)
        self._check_hashes = {check: case.check_hash(check) for check in case.checks}
        current = {criterion.text for criterion in case.by_eye}
        self._wordings = {old: new.text for new in case.by_eye for old in new.was if old not in current}
        self.add(records)

    def add(self, records: Iterable[Record]) -> None:
        """Takes in records that are newer than all it has."""
        for record in records:
            if isinstance(record, Label):
                self._add_label(record)
            elif isinstance(record, Answer) and record.is_composed:
                self.composed = record
            elif isinstance(record, Answer):
                self._add_answer(record)
            elif isinstance(record, Failure):
                if (slot := (record.ref.model, record.ref.repeat)) not in self.answers:
                    self.failures[slot] = record
            elif isinstance(record, CheckResult):
                if self.would_count(record):
                    self._results[record.ref, record.check] = record
            elif isinstance(record, ImportedCommand):
                self.imported_commands.add(record.command)
            elif isinstance(record, Receipt):
                self.receipts[record.id] = record
            elif isinstance(record, Lookup):
                self.suspects[record.ref] = record.suspects

    def _add_answer(self, answer: Answer) -> None:
        ref, slot = answer.ref, (answer.ref.model, answer.ref.repeat)
        self.history[ref] = answer
        reworded, earlier = self.is_reworded(answer), self.answers.get(slot)
        setup = self.setups.get(ref.model)
        if not reworded and not is_outdated(answer, setup):
            self.answers[slot] = answer
            self.stale.pop(slot, None)
        elif earlier and (earlier.prompt_hash if reworded else earlier.setup or (setup and setup.first_hash)):
            # The change was taken back, so the answer from before it counts again.
            self.history[earlier.ref] = earlier
        else:
            self.stale[slot] = answer
            self.answers.pop(slot, None)
        self._unreplaced[slot] = self._unreplaced[slot].difference(answer.replaces) | {ref.hash}
        self._with_hash[ref.hash][ref] = None
        self.failures.pop(slot, None)
        self._models.add(ref.model)

    def _add_label(self, label: Label) -> None:
        label = self._reworded(label)
        slot = label.slot
        self._turns[slot] = next(self._next_turn)
        self.has_judgements |= label.judge
        self._has_overrules |= isinstance(label, Overrule)
        self._labels[slot] = self._labels_on[label.ref][slot] = label
        if isinstance(label, Preference):
            self._labels_on[label.second][slot] = label
        elif isinstance(label, Confabulation):
            self._confabulations[slot] = label

    def _reworded(self, label: Label) -> Label:
        if isinstance(label, Mark) and label.criterion in self._wordings:
            return replace(label, criterion=self._wordings[label.criterion])
        return label

    @property
    def models(self) -> list[str]:
        return sorted(self._models)

    @property
    def stored(self) -> dict[Slot, Answer]:
        """Every answer that no other has replaced, stale or not."""
        return self.answers | self.stale

    @property
    def is_agent_case(self) -> bool:
        has_calls = (
            message.get("tool_calls") for answer in self.answers.values() for message in answer.messages
        )
        return self.case.is_for_agents or any(has_calls)

    def current_receipts(self) -> list[Receipt]:
        return [receipt for receipt in self.receipts.values() if all(map(self.is_current, receipt.refs))]

    def answers_of(self, model: str) -> list[Answer]:
        return [self.answers[slot] for slot in sorted(self.answers) if slot[0] == model]

    def absent_repeats(self, model: str) -> set[int]:
        """The repeats that a model was asked for, and whose answer failed, is stale, or was never reached."""
        absent = {repeat for name, repeat in (*self.failures, *self.stale) if name == model}
        if model in self.setups and (absent or model in self._models):
            wanted = range(1, self.setups[model].repeats.get(self.case.category, 0) + 1)
            absent.update(repeat for repeat in wanted if (model, repeat) not in self.answers)
        return absent

    def has_counterpart(self, answer: Answer) -> bool:
        """Whether another model has an answer for the same repeat."""
        return any((model, answer.ref.repeat) in self.answers for model in self._models - {answer.ref.model})

    def is_current(self, ref: Ref) -> bool:
        answer = self.answers.get((ref.model, ref.repeat))
        return answer is not None and answer.ref == ref

    def is_reworded(self, answer: Answer) -> bool:
        """Whether it was given to an earlier wording of the prompt, which the case does not vouch for."""
        return answer.prompt_hash not in (None, *self.case.prompt_was) and (
            answer.prompt_hash != self._prompt_hash
        )

    @cached_property
    def _prompt_hash(self) -> str | None:
        return self.case.prompt_hash

    @property
    def earlier_wordings(self) -> list[str]:
        """The hashes that `prompt_was` would have to list for every stale answer's prompt to be today's."""
        return sorted({each.prompt_hash or "" for each in self.stale.values() if self.is_reworded(each)})

    def stored_copy(self, slot: Slot, file_text: str) -> Answer | None:
        """The latest answer that a file is a copy of."""
        text = as_saved(file_text)
        earlier = reversed([old for ref, old in self.history.items() if (ref.model, ref.repeat) == slot])
        current = [self.stored[slot]] if slot in self.stored else []
        return next((old for old in (*current, *earlier) if as_saved(old.text) == text), None)

    def unreplaced_texts(self, slot: Slot) -> tuple[str, ...]:
        """The hashes of a slot's texts that nothing has replaced: several if writers raced."""
        return tuple(sorted(self._unreplaced.get(slot, ())))

    def would_count(self, result: CheckResult) -> bool:
        """Whether it takes the known result's place. `not_run` never does, nor an older grader's."""
        known = self._results.get((result.ref, result.check))
        if known is None or known.status == "not_run":
            return True
        return result.status != "not_run" and result.grader >= known.grader

    def stored_result(self, ref: Ref, check: Check) -> CheckResult | None:
        result = self._results.get((ref, self._check_hashes[check]))
        if result is None and check.block == "longest":
            # Results that give no reason were stored when this was the default, under the default's hash.
            result = self._results.get((ref, self.case.check_hash(replace(check, block=""))))
            return None if result is None or result.why or result.grader > 1 else result
        return result

    def result(self, ref: Ref, check: Check) -> CheckResult | None:
        """What the machine found, without the waived tests. `ruling` gives what counts."""
        result = self.stored_result(ref, check)
        if not (result and result.tests and self.case.waive):
            return result
        # Only a failure tells which check a test belongs to.
        results = (each for each in self._results.values() if each.check == result.check and each.tests)
        failed = {name for each in results if each.tests for name in each.tests.failed}
        return _with_waived(result, set(filter(self.case.is_waived, failed)))

    def is_outdated(self, result: CheckResult, check: Check) -> bool:
        """Whether an older grader made it, or a part of the case that it rests on has changed."""
        if result.status == "not_run":
            return False
        return result.grader < GRADER or bool(result.basis and result.basis != self.case.basis_of(check))

    def has_outdated_result(self, answer: Answer) -> bool:
        return any(self.ruling(answer.ref, check).is_outdated for check in self.case.checks)

    def needs_result(self, ref: Ref, check: Check) -> bool:
        result = self.stored_result(ref, check)
        return result is None or result.status == "not_run" or self.is_outdated(result, check)

    def result_of_edit(self, check: Check, edit: str) -> CheckResult | None:
        """A current result of any answer that made this very edit."""
        results = list(self._results.values())  # Another thread may add to them.
        alike = (each for each in results if (each.check, each.edit) == (self._check_hashes[check], edit))
        return next((each for each in alike if not self.needs_result(each.ref, check)), None)

    def suspected(self, ref: Ref) -> list[tuple[str, str]]:
        """Each suspect name in the answer, once, with why."""
        return list(dict.fromkeys((each.text, each.why) for each in self.suspects.get(ref, ())))

    def ruling(self, ref: Ref, check: Check) -> Ruling:
        result = self.result(ref, check)
        machine = result.status if result else "not_run"
        outdated = bool(result and self.is_outdated(result, check))
        if not self._has_overrules:
            return Ruling(machine, (), outdated)
        own = (each for each in self.labels(Overrule, ref) if each.check == self._check_hashes[check])
        return Ruling(machine, tuple(sorted(own, key=lambda each: each.by)), outdated)

    def check_of(self, overrule: Overrule) -> Check | None:
        """The check that it is about, unless that has changed since."""
        return next((check for check, own in self._check_hashes.items() if own == overrule.check), None)

    def has_real_result(self, like: CheckResult) -> bool:
        """Whether its answer and check have a result other than `not_run`, by its grader or a newer."""
        known = self._results.get((like.ref, like.check))
        return known is not None and known.status != "not_run" and known.grader >= like.grader

    def _wording_of(self, ref: Ref) -> str | None:
        """The hash of the earlier prompt that an answer was given to. None for today's."""
        answer = self.history.get(ref)
        return answer.prompt_hash if answer and self.is_reworded(answer) else None

    def equals(self, ref: Ref) -> list[Ref]:
        """The answers, replaced ones too, that give this very text to the same wording of the prompt."""
        alike = self._with_hash.get(ref.hash, {})
        others = [each for each in alike if each != ref and self._wording_of(each) == self._wording_of(ref)]
        return sorted([ref, *others])

    def same_text(self, kind: type[L], ref: Ref) -> list[L]:
        """People's standing labels on this very text: this model's in any repeat, and its equals'."""
        equals = self.equals(ref)
        return [
            each
            for each in self.labels(kind)
            if each.ref.hash == ref.hash and (each.ref.model == ref.model or each.ref in equals)
        ]

    def latest_on(self, ref: Ref, reviewer: str) -> list[Label]:
        """A person's latest record in each slot of this answer, cleared ones too."""
        return [
            each for each in self._labels_on.get(ref, {}).values() if each.by == reviewer and not each.judge
        ]

    def latest(self, kind: type[L]) -> list[L]:
        """The latest record in every slot of this kind, cleared ones too."""
        return [each for each in self._labels.values() if isinstance(each, kind)]

    def turn_of(self, label: Label) -> int:
        """A number that is higher for a held label that was made later."""
        return self._turns[label.slot]

    def held(self, label: Label) -> Label | None:
        """The latest record in this label's slot, even a cleared one."""
        return self._labels.get(self._reworded(label).slot)

    def labels(self, kind: type[L], ref: Ref | None = None, *, judge: bool = False) -> list[L]:
        """People's standing labels, or judges'. Without `ref`, those on replaced answers too."""
        every = self._confabulations if kind is Confabulation else self._labels
        pool = every if ref is None else self._labels_on.get(ref, {})
        return [
            each for each in pool.values() if isinstance(each, kind) and each.judge == judge and each.stands
        ]

    def preferences(self, *, judge: bool = False) -> list[Preference]:
        """The standing preferences between two current answers."""
        found = self.labels(Preference, judge=judge)
        return [label for label in found if self.is_current(label.ref) and self.is_current(label.second)]

    def note_on(self, mark: Confabulation) -> str | None:
        """The confabulation's own note, else its reviewer's note on the answer."""
        notes = (note.text for note in self.labels(Note, mark.ref) if note.by == mark.by)
        return mark.note or next(notes, None)

    def for_todays_wording(self, answer: Answer) -> Answer:
        """The answer, with a new hash if its text was also given to an earlier prompt, whose marks stay."""
        earlier = self.history.get(answer.ref)
        if not (earlier and self.is_reworded(earlier)):
            return answer
        own_hash = hash_for_wording(answer.ref.hash, answer.prompt_hash)
        return replace(answer, ref=replace(answer.ref, hash=own_hash))

    def replacing(self, answer: Answer) -> Answer:
        """The answer, ready to store: with the hashes of the texts that it replaces."""
        return replace(answer, replaces=self.unreplaced_texts((answer.ref.model, answer.ref.repeat)))
