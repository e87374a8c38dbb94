"""Stores a batch, and counts what was new, replaced or unchanged."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field

import msgspec
from msgspec.structs import replace

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.cases.settings import FILE_NAME, load_settings
from reviewtui.cases.setups import as_imported, is_outdated
from reviewtui.cases.shared import Shared
from reviewtui.cases.write import create_case_file, shared_data, to_yaml
from reviewtui.errors import Problem, did_you_mean
from reviewtui.files.atomic import write_whole
from reviewtui.importers.batch import Batch, ImportedRecord
from reviewtui.records import (
    Answer,
    CheckResult,
    Confabulation,
    Failure,
    ImportedCommand,
    Label,
    Mark,
    Note,
    Overrule,
    Preference,
    Receipt,
    Record,
    Ref,
)
from reviewtui.store.evidence import Evidence, Slot, as_saved
from reviewtui.store.workspace import WITH_RECEIPTS, Workspace
from reviewtui.text import count

# Few enough that a review beside the import never waits long for the store's lock.
_CASES_AT_ONCE = 64


@dataclass
class ImportReport:
    counts: Counter[str] = field(default_factory=Counter)
    models: set[str] = field(default_factory=set)
    restored: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    to_check: list[Evidence] = field(default_factory=list)


def _lacks_reason(evidence: Evidence, label: Label, found: list[ImportedRecord]) -> bool:
    if not isinstance(label, Overrule) or label.reason or not label.stands:
        return False
    # An export brings the results with it, and its overrules had whatever reason they needed.
    results = (each.record for each in found if isinstance(each.record, CheckResult))
    is_exported = any((each.ref, each.check) == (label.ref, label.check) for each in results)
    check = evidence.check_of(label)
    return not (is_exported or (check and evidence.ruling(label.ref, check).machine == "unsure"))


def _says_the_same(evidence: Evidence, held: Label, label: Label) -> bool:
    if isinstance(held, Confabulation) and isinstance(label, Confabulation) and label.note:
        held = replace(held, note=evidence.note_on(held) or "")
    return replace(held, n=0, at="", beside=label.beside, copied_from=label.copied_from) == label


def _is_same_reply(stored: Answer, new: Answer) -> bool:
    """Whether both are one reply, even if the stored text still holds its reasoning. Its marks then stay."""
    is_split_anew = bool(new.reasoning) and split_reasoning(stored.text) == (new.text, new.reasoning)
    return stored.ref == new.ref or (is_split_anew and not stored.messages and not new.messages)


def _names_todays_wording(evidence: Evidence, answer: Answer) -> bool:
    """Whether the answer says that it is to today's prompt. Only such a one makes a stale answer current."""
    return bool(answer.prompt_hash) and not evidence.is_reworded(answer)


def _without_copied_note(label: Label, labels: dict[Hashable, Label]) -> Label:
    """The label without the reviewer's note, which an export repeats in a confabulation."""
    if isinstance(label, Confabulation):
        note = Note(ref=label.ref, by=label.by, judge=label.judge, text=label.note)
        if isinstance(given := labels.get(note.slot), Note) and given.text == label.note and not label.judge:
            return replace(label, note="")
    return label


class Intake:
    def __init__(self, workspace: Workspace, batch: Batch, *, dry_run: bool) -> None:
        self.workspace, self.batch, self.dry_run = workspace, batch, dry_run
        self.report = ImportReport(problems=list(batch.problems))
        # By model, since one file of a judge's verdicts can hold thousands about absent answers.
        self._unattached: dict[str, list[Problem]] = defaultdict(list)
        self._waiting: dict[tuple[str, ...], list[Record]] = {}
        self._renamed = {} if batch.options.model else dict(self._renamed_contestants())

    def _renamed_contestants(self) -> Iterator[tuple[str, str]]:
        """Each name that a tool gives its trials, and that `rename` has changed, with the name today."""
        roster, batch = self.workspace.store.roster, self.batch
        for old in sorted({model for _, model in batch.attempts}):
            names = {each.name for key, each in roster.namings.items() if roster.was_named(key, old)}
            if len(names) == 1 and old not in names and old not in self.workspace.stored_models():
                message = (
                    f"its trials count as {min(names)}'s, since it was renamed. --model keeps them apart."
                )
                self.report.problems.append(Problem(old, message, warning=True))
                yield old, min(names)

    def run(self, track: Callable[[list[str]], Iterable[str]] = iter) -> ImportReport:
        by_case: dict[str, list[ImportedRecord]] = {case_id: [] for case_id in self.batch.cases}
        news = [found for found in self.batch.records if not self._is_own_copy(found)]
        if copies := len(self.batch.records) - len(news):
            self.report.counts.update(copies=copies, unchanged=copies)
        for found in news:
            by_case.setdefault(found.case_id, []).append(found)
        answers = (found.record for found in news if isinstance(found.record, Answer))
        models = {self._model_of(each) for each in answers}
        self.report.restored = self.workspace.store.restore(models, dry_run=self.dry_run)
        cases = self._cases(by_case)
        for case_id in track(list(cases)):
            self._take_case(cases[case_id], by_case[case_id])
            if len(self._waiting) >= _CASES_AT_ONCE:
                self._store_waiting()
        self._store_waiting()
        for first, *others in self._unattached.values():
            more = f" {count(len(others), 'more label')} about this model had no answer either."
            self.report.problems.append(Problem(first.where, first.message + more * bool(others)))
        return self.report

    def _model_of(self, record: Answer | Failure) -> str:
        name = record.ref.model
        return self._renamed.get(name, name) if record.trial in self.batch.jobs else name

    def _is_own_copy(self, found: ImportedRecord) -> bool:
        """Whether a file is as `run` wrote it. Importing it could undo a rename or a newer answer."""
        answer, case = found.record, self.workspace.cases.get(found.case_id)
        if not (found.is_file and case and isinstance(answer, Answer)) or self.batch.options.model:
            return False
        stored = self.workspace.store.answers_once_named(case.ids, answer.ref.model)
        asked = (each.text for each in stored if each.ran_at and each.ref.repeat == answer.ref.repeat)
        return as_saved(answer.text) in (as_saved(split_reasoning(text)[0]) for text in asked)

    def _store_waiting(self) -> None:
        self.workspace.store.append_each(self._waiting)
        self._waiting = {}

    def _cases(self, ids: Iterable[str]) -> dict[str, Case]:
        """The cases of these ids. The new ones are made, unless another import has just done so."""
        workspace, new = self.workspace, self.batch.cases
        with workspace.adding_cases() if new and not self.dry_run else nullcontext():
            self._take_categories()
            known, found = {name: case for case in workspace.cases.values() for name in case.ids}, {}
            for case_id in ids:
                if case_id not in known:
                    found[case_id] = self._create_case(new[case_id][1])
                elif case_id in new and known[case_id].prompt_hash != new[case_id][1].prompt_hash:
                    message = f"the id '{case_id}' has just been given to another prompt, so it is left out."
                    self.report.problems.append(Problem(new[case_id][0], message))
                else:
                    found[case_id] = known[case_id]
        return found

    def _create_case(self, case: Case) -> Case:
        self.report.counts["cases"] += 1
        settings = self.workspace.settings
        case = settings.effective(case)
        if not self.dry_run:
            # Noted before the case exists, so that no crash leaves a command that looks like the user's own.
            self.workspace.store.append(case.ids, [ImportedCommand(command=each) for each in case.commands])
            create_case_file(self.workspace.root, settings.as_written(case))
            self.workspace.cases[case.id] = case
        return case

    def _take_case(self, case: Case, found: list[ImportedRecord]) -> None:
        has_labels = any(isinstance(item.record, Label | Receipt) for item in found)
        evidence = self.workspace.evidence(case, WITH_RECEIPTS if has_labels else ("answers", "checks"))
        fresh = []
        # Each record counts at once, so that a label finds the answer that came with it.
        for record in self._new_records(evidence, found):
            fresh.append(record)
            evidence.add([record])
        if not self.dry_run:
            self._waiting[case.ids] = fresh
        if not case.retired:
            self.report.to_check.append(evidence)

    def _new_records(self, evidence: Evidence, found: list[ImportedRecord]) -> Iterator[Record]:
        stored_as: dict[Ref, Ref] = {}
        attempts = [each.record for each in found if getattr(each.record, "trial", None) in self.batch.jobs]
        if attempts:
            yield from self._attempts(evidence, attempts, stored_as)
            found = [each for each in found if getattr(each.record, "trial", None) not in self.batch.jobs]
        for item in self._last_answers(found):
            answer = item.record
            assert isinstance(answer, Answer)
            if _names_todays_wording(evidence, answer):
                given, answer = answer.ref, evidence.for_todays_wording(answer)
                stored_as[given] = answer.ref
            yield from self._answer(evidence, answer, item.text_only)
        labels: dict[Hashable, Label] = {}
        for where, _, record, *_ in found:
            # What came with an answer follows it to the hash that it is stored under.
            refs = ((name, getattr(record, name, None)) for name in ("ref", "second"))
            record = replace(record, **{name: stored_as[ref] for name, ref in refs if ref in stored_as})
            if isinstance(record, Failure):
                slot = (record.ref.model, record.ref.repeat)
                if slot not in evidence.answers:
                    self.report.counts["failures"] += 1
                    if slot not in evidence.failures or evidence.failures[slot].cause != record.cause:
                        yield record
            elif isinstance(record, CheckResult):
                if not evidence.has_real_result(record):
                    yield record
            elif isinstance(record, Receipt):
                if record.id not in evidence.receipts:
                    yield record
            elif isinstance(record, Label) and (label := self._attached(where, evidence, record)):
                if not _lacks_reason(evidence, label, found):
                    labels[label.slot] = label
                else:
                    message = "an overrule needs a 'reason', unless its check is unsure."
                    self.report.problems.append(Problem(where, message))
        for label in labels.values():
            held = evidence.held(label)
            if held and _says_the_same(evidence, held, label):
                continue
            if isinstance(label, Overrule) and not (held or label.stands):
                continue  # It withdraws nothing, and would raise the store's format.
            self.report.counts["relabelled" if held else "labels"] += 1
            yield _without_copied_note(label, labels)

    def _attempts(
        self, evidence: Evidence, attempts: list[Record], stored_as: dict[Ref, Ref]
    ) -> Iterator[Record]:
        """Numbers them. A new one takes the first repeat that has no answer and is not its own job's."""
        stored = self.workspace.records_of(evidence.case, ["answers"])
        named, jobs = self.batch.options.model, self.batch.jobs
        known = {
            each.trial: each
            for each in stored
            if isinstance(each, Answer | Failure) and named in (None, each.ref.model)
        }
        taken = {
            (jobs[trial], each.ref.model, each.ref.repeat) for trial, each in known.items() if trial in jobs
        }
        for record in attempts:
            assert isinstance(record, Answer | Failure) and record.trial
            given, job, earlier = record.ref, jobs[record.trial], known.get(record.trial)
            is_current = isinstance(record, Answer) and not evidence.is_reworded(record)
            slot = (earlier.ref.model, earlier.ref.repeat) if earlier else (self._model_of(record), 1)
            held = evidence.stored.get(slot)
            if isinstance(earlier, Answer) and not (held and held.trial == record.trial and given.hash):
                stored_as[given] = earlier.ref  # Another has its place now, or its files are damaged.
                continue
            if isinstance(earlier, Failure) and isinstance(record, Failure):
                self.report.counts["failures"] += slot not in evidence.answers
                continue
            full = evidence.answers if is_current or not given.hash else evidence.stored
            while not isinstance(earlier, Answer) and (
                slot in full or (not earlier and (job, *slot) in taken)
            ):
                slot = (slot[0], slot[1] + 1)
            taken.add((job, *slot))
            known[record.trial] = record = replace(record, ref=Ref(*slot, given.hash))
            if isinstance(record, Failure):
                self.report.counts["failures"] += 1
                yield record
            else:
                record = evidence.for_todays_wording(record) if is_current else record
                stored_as[given] = record.ref
                yield from self._answer(evidence, record, text_only=False)

    def _last_answers(self, found: list[ImportedRecord]) -> Iterable[ImportedRecord]:
        last: dict[Slot, tuple[Ref, ImportedRecord]] = {}
        for item in found:
            if isinstance(item.record, Answer):
                ref = item.record.ref
                if (earlier := last.get((ref.model, ref.repeat))) and earlier[0] != ref:
                    message = (
                        f"left out: {item.where} gives the same case, model and repeat another text. "
                        "To keep both, import one alone under another --model."
                    )
                    self.report.problems.append(Problem(earlier[1].where, message))
                last[ref.model, ref.repeat] = (ref, item)
        return [item for _, item in last.values()]

    def _answer(self, evidence: Evidence, answer: Answer, text_only: bool) -> Iterator[Answer]:
        """The record to store, unless it would change nothing."""
        slot = (answer.ref.model, answer.ref.repeat)
        self.report.models.add(answer.ref.model)
        current = evidence.composed if answer.is_composed else evidence.stored.get(slot)
        renews, setup = _names_todays_wording(evidence, answer), evidence.setups.get(answer.ref.model)
        copied = evidence.stored_copy(slot, answer.text) if text_only else None
        if copied and not (renews and evidence.is_reworded(copied)):
            answer = copied
        if current and evidence.is_reworded(current) != evidence.is_reworded(answer) and answer.prompt_hash:
            is_new = renews
        elif answer is copied and is_outdated(answer, setup):
            is_new = False  # An old file says nothing of today's model.
        else:
            has_rivals = len(evidence.unreplaced_texts(slot)) > 1
            is_new = has_rivals or not (current and _is_same_reply(current, answer))
        if not is_new:
            self.report.counts.update(["unchanged", *["stale"] * (slot in evidence.stale)])
            return
        self.report.counts["replaced" if current else "new"] += 1
        answer = as_imported(answer, setup)
        yield evidence.replacing(replace(answer, prompt_hash=answer.prompt_hash or evidence.case.prompt_hash))

    def _attached(self, where: str, evidence: Evidence, label: Label) -> Label | None:
        """The label, bound to the current text if it has no hash. None if there is no such answer."""
        problems, case = self.report.problems, evidence.case
        is_verdict = isinstance(label, Mark | Preference | Overrule) and not label.judge
        for name in ("ref", "second"):
            if (ref := getattr(label, name, None)) and not ref.hash:
                if (answer := evidence.stored.get((ref.model, ref.repeat))) is None:
                    hint = did_you_mean(ref.model, set(evidence.models) - {ref.model})
                    message = f"'{ref.model}' has no answer to '{case.id}' as repeat {ref.repeat}.{hint}"
                    self._unattached[ref.model].append(Problem(where, message))
                    return None
                label = replace(label, **{name: answer.ref})
            elif ref and is_verdict and ref not in evidence.history:
                message = f"no answer by '{ref.model}' has this hash, so the label does not count."
                problems.append(Problem(where, message, warning=True))
        wordings = [text for each in case.criteria for text in (each.text, *each.was)]
        if is_verdict and isinstance(label, Mark) and (text := label.criterion) not in wordings:
            message = f"the case has no criterion '{text}', so this mark is kept but does not count."
            problems.append(Problem(where, message + did_you_mean(text, wordings), warning=True))
        return label

    def _take_categories(self) -> None:
        """Writes the records' categories to reviewtui.yaml, but only if there is no such file yet."""
        workspace, batch = self.workspace, self.batch
        path, own = workspace.root / FILE_NAME, workspace.settings.thresholds
        wanted = {
            name: msgspec.to_builtins(each) for name, each in batch.thresholds.items() if each != own(name)
        }
        if path.exists():
            if wanted:
                message = "it is left as it is, but the records were scored with:\n"
                message += to_yaml({"categories": wanted})
                self.report.problems.append(Problem(FILE_NAME, message.rstrip(), warning=True))
            return
        # The new cases have these texts already. They move to the settings only if that changes no case.
        shared = dict(batch.shared)
        for case in (*workspace.cases.values(), *(case for _, case in batch.cases.values())):
            if (key := category_key(case.category)) in shared and shared[key].given_to(case) != case:
                del shared[key]
        names = {category_key(name): name for name in (*batch.thresholds, *wanted)}
        entries = {
            name: wanted.get(name, {}) | shared_data(shared.get(key, Shared())) for key, name in names.items()
        }
        if entries := {name: entry for name, entry in entries.items() if entry}:
            self.report.counts["categories"] += 1
            if not self.dry_run:
                write_whole(path, to_yaml({"categories": entries}))
                workspace.settings = load_settings(workspace.root)
