"""Stores what an importer found, and accounts for all of it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec.structs import replace

from reviewtui.cases.model import Case
from reviewtui.cases.write import create_case_file
from reviewtui.errors import Problem
from reviewtui.evidence import Evidence
from reviewtui.importers.batch import Batch, Found
from reviewtui.records import Answer
from reviewtui.workspace import Workspace


@dataclass
class Report:
    counts: Counter[str] = field(default_factory=Counter)
    models: set[str] = field(default_factory=set)
    restored: list[str] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    to_check: list[Evidence] = field(default_factory=list)


class Intake:
    def __init__(self, workspace: Workspace, batch: Batch, *, dry_run: bool) -> None:
        self.workspace, self.batch, self.dry_run = workspace, batch, dry_run
        self.report = Report(problems=list(batch.problems))

    def run(self, track: Callable[[list[str]], Iterable[str]] = iter) -> Report:
        by_case: dict[str, list[Found]] = defaultdict(list, {case_id: [] for case_id in self.batch.cases})
        for found in self.batch.records:
            by_case[found.case_id].append(found)
        self._restore_forgotten()
        for case_id in track(list(by_case)):
            self._take(self._case(case_id), by_case[case_id])
        return self.report

    def _restore_forgotten(self) -> None:
        store = self.workspace.store
        models = {found.record.ref.model for found in self.batch.records if isinstance(found.record, Answer)}
        self.report.restored = sorted(models & store.roster.forgotten)
        for model in self.report.restored:
            if self.dry_run:
                store.roster.forgotten.discard(model)
            else:
                store.name_model(model, model)

    def _case(self, case_id: str) -> Case:
        if case := self.workspace.cases.get(case_id):
            return case
        _, case = self.batch.cases[case_id]
        self.report.counts["cases"] += 1
        if not self.dry_run:
            create_case_file(self.workspace.root, case)
            self.workspace.cases[case_id] = case
        return case

    def _take(self, case: Case, found: list[Found]) -> None:
        evidence = self.workspace.evidence(case, ("answers", "checks"))
        fresh = []
        for item in found:
            if isinstance(item.record, Answer) and (
                answer := self._answer(evidence, item.record, item.text_only)
            ):
                fresh.append(answer)
                evidence.add([answer])
        if not self.dry_run:
            self.workspace.store.append(case.ids, fresh)
        if case.checks:
            self.report.to_check.append(evidence)

    def _answer(self, evidence: Evidence, answer: Answer, text_only: bool) -> Answer | None:
        """The record to store, unless it would change nothing."""
        slot = (answer.ref.model, answer.ref.repeat)
        self.report.models.add(answer.ref.model)
        if text_only:
            answer = _known_text(evidence, answer) or answer
        current = evidence.answers.get(slot)
        if current and current.ref == answer.ref and len(evidence.rival_texts(slot)) == 1:
            self.report.counts["unchanged"] += 1
            return None
        self.report.counts["replaced" if current else "new"] += 1
        return evidence.replacing(
            replace(answer, prompt_hash=answer.prompt_hash or evidence.case.prompt_hash)
        )


def _known_text(evidence: Evidence, answer: Answer) -> Answer | None:
    """The stored answer that this file is a copy of, give or take an editor's line endings."""

    def as_saved(text: str) -> str:
        return text.replace("\r\n", "\n").replace("\r", "\n").rstrip("\n").encode(errors="replace").decode()

    slot, text = (answer.ref.model, answer.ref.repeat), as_saved(answer.text)
    earlier = [old for ref, old in evidence.history.items() if (ref.model, ref.repeat) == slot]
    return next((old for old in sorted(earlier, key=lambda old: -old.n) if as_saved(old.text) == text), None)
