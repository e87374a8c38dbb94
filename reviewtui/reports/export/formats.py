"""The table of export formats, and what each is given to write."""

from collections.abc import Callable, Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from reviewtui.cases.model import Case
from reviewtui.errors import Problem
from reviewtui.records import COMPOSED, Area, Label, Record
from reviewtui.reports.export.records import csv_lines, export_records
from reviewtui.reports.export.training import chat_rows, preference_rows
from reviewtui.scoring.card import Scorecard
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace, write_answer_file
from reviewtui.text import count, to_json


class ModelSelection(Workspace):
    """A workspace as `export --model` sees it: every case, with only the records about these models."""

    def __init__(self, whole: Workspace, models: Collection[str]) -> None:
        whole.require_models(model for model in models if model != COMPOSED)
        vars(self).update(vars(whole))
        self.whole, self.kept = whole, frozenset(models)

    def records_of(self, case: Case, areas: Iterable[Area]) -> Iterable[Record]:
        return map(self._alone, filter(self._keeps, super().records_of(case, areas)))

    def _keeps(self, record: Record) -> bool:
        refs = (getattr(record, field, None) for field in ("ref", "second"))
        return all(ref.model in self.kept for ref in refs if ref)

    def _alone(self, record: Record) -> Record:
        """A label without the name of a left-out model that was on screen beside its answer."""
        if isinstance(record, Label) and (other := getattr(record, "beside", None)):
            return record if other.model in self.kept else replace(record, beside=None)
        return record


def exported_cards(
    workspace: Workspace, evidence: Iterable[Evidence], unnamed: Collection[str]
) -> list[Scorecard]:
    """The cards of an export that has read this evidence from the workspace."""
    kept: Collection[str] = ()
    if isinstance(workspace, ModelSelection):
        # Computed over all models: each one tried raises the bar for a proof, even if it is not exported.
        evidence, kept = map(workspace.whole.evidence, workspace.with_retired()), workspace.kept
    settings = workspace.settings
    return scorecards(evidence, settings.thresholds, kept, current=settings.current, unnamed=unnamed)


class FolderFormat(NamedTuple):
    holds: str
    # Takes the workspace and the folder. It says what it wrote, and what it could not.
    # Harbor's also takes an image, the user's consent and a way to show progress.
    write: Callable[..., tuple[str, list[Problem]]]


class FileFormat(NamedTuple):
    holds: str
    # Takes evidence and the settings. Training data also takes the workspace's folder, a trainer and a count.
    lines: Callable[..., Iterator[str]]
    row_needs: str = ""  # Said if there is no row.
    header_lines: int = 0
    encoding: str = "utf-8"
    is_training: bool = False


def _answers(workspace: Workspace, folder: Path) -> tuple[str, list[Problem]]:
    every = [workspace.evidence(case, ["answers"]) for case in workspace.cases.values()]
    results = [
        write_answer_file(workspace.root, folder, each, answer)
        for each in every
        for answer in each.answers.values()
    ]
    done = f"Wrote {count(results.count(None), 'answer')} to {folder}"
    if stale := sum(len(each.stale) for each in every):
        done += f"\nLeft out {count(stale, 'stale answer')}, since a file cannot say so. --format jsonl can."
    return done, list(filter(None, results))


def _harbor(*given: Any) -> tuple[str, list[Problem]]:
    from reviewtui.reports.export.harbor import write_tasks

    return write_tasks(*given)


def _json_lines(rows: Iterable[object]) -> Iterator[str]:
    return (to_json(row) + "\n" for row in rows)


DATA_FORMATS: dict[str, FolderFormat | FileFormat] = {
    "answers": FolderFormat("a folder of answers/<model>/<case id>.md", _answers),
    "harbor": FolderFormat("a Harbor task for each case on a repository", _harbor),
    "jsonl": FileFormat(
        "every current record, which 'import' reads back", lambda *given: _json_lines(export_records(*given))
    ),
    # Without a byte-order mark, a spreadsheet takes the file for the system's own encoding.
    "csv": FileFormat("one row for each answer, safe in a spreadsheet", csv_lines, "", 1, "utf-8-sig"),
    "preferences": FileFormat(
        "prompt, chosen and rejected, for a preference trainer",
        lambda evidence, _, *fit: _json_lines(preference_rows(evidence, *fit)),
        "a reviewer's choice between two answers",
        is_training=True,
    ),
    "chats": FileFormat(
        "the conversations that passed, for fine-tuning",
        lambda evidence, settings, *fit: _json_lines(chat_rows(evidence, settings.thresholds, *fit)),
        "an answer that passed",
        is_training=True,
    ),
}
FORMATS = {
    "markdown": "a folder with the scorecards and an index",
    "html": "one page with the scorecards and every answer, for a browser",
    **{name: each.holds for name, each in DATA_FORMATS.items()},
}
