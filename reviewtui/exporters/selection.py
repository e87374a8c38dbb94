"""A workspace as `export --model` sees it."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.cases.model import Case
from reviewtui.endings import COMPOSED
from reviewtui.evidence import Evidence
from reviewtui.records import Area, Label, Record
from reviewtui.scoring.card import Scorecard
from reviewtui.scoring.scorecards import scorecards
from reviewtui.workspace import Workspace


class Selection(Workspace):
    """Every case, with only the records that are about these models and no other."""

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
    if isinstance(workspace, Selection):
        # Proof gets harder with each model tried, so leaving some out must not make a card surer.
        evidence, kept = map(workspace.whole.evidence, workspace.with_retired()), workspace.kept
    settings = workspace.settings
    return scorecards(evidence, settings.thresholds, kept, current=settings.current, unnamed=unnamed)


class Report(NamedTuple):
    """What the formats for people are made from."""

    root: Path
    cards: list[Scorecard]
    evidence: dict[str, Evidence]  # Of retired cases too.
    unnamed: Collection[str]  # The cases whose answers are shown with no names.
