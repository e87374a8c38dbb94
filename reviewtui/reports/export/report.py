"""What the markdown and the page are made from."""

from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from reviewtui.reports.case_table import cases_section
from reviewtui.reports.history import history_sheet
from reviewtui.reports.parts import Heading, Part
from reviewtui.reports.scorecard import card_top
from reviewtui.scoring.card import Scorecard
from reviewtui.scoring.history import History
from reviewtui.store.evidence import Evidence


class Report(NamedTuple):
    root: Path
    title: str
    cards: list[Scorecard]
    histories: Mapping[str, History]  # By category, if they were asked for.
    evidence: Mapping[str, Evidence]  # Of retired cases too.
    unnamed: Collection[str] = ()  # The cases whose answers are shown with no names.
    is_summary: bool = False

    def sheet(self, card: Scorecard, *, has_cases: bool = True) -> Iterator[Part]:
        history = self.histories.get(card.name)
        yield from card_top(card, self.unnamed)
        yield from (Heading("Over time"), *history_sheet(history)) if history else ()
        yield from cases_section(card) if has_cases else ()
