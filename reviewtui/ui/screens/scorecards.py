"""One category's scorecard at a time."""

from typing import TYPE_CHECKING

from textual.geometry import Offset

from reviewtui.exporters.card_sheet import card_sheet
from reviewtui.render.report import report_lines
from reviewtui.render.spans import Row, width_of, wrap
from reviewtui.review.session import Session
from reviewtui.scoring.scorecards import scorecards
from reviewtui.text import one_line
from reviewtui.ui.screens.document import Document
from reviewtui.ui.widgets.bars import hint, title_bar

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp


class Scorecards(Document):
    def __init__(self, host: "ReviewApp", session: Session) -> None:
        super().__init__(host)
        self.session = session
        self.categories = sorted({case.category for case in host.workspace.cases.values()}, key=str.casefold)
        self.index = self.categories.index(session.pairing.case.category)
        self.finished = session.finished_repeats()
        self._load()

    def _load(self) -> None:
        workspace, finished = self.host.workspace, self.finished
        shown = None if finished is None else lambda case, repeat: (case, repeat) in finished
        evidence = workspace.all_evidence(self.categories[self.index])
        (card,) = scorecards(evidence, workspace.settings.thresholds, shown=shown)
        self.session.saw_results(finished)
        self.show(report_lines(list(card_sheet(card))[1:]))

    def resume(self) -> None:
        top, chosen, length = self.viewport.top, self.chosen, len(list(self.viewport.lines_from(0)))
        self._load()
        if length == len(list(self.viewport.lines_from(0))):
            self.chosen = chosen
        self._fit(*self.size)
        self.viewport.jump(top[0] if self.viewport.line(top[0]) else 0)

    def heading(self, width: int) -> list[Row]:
        tabs = [
            (f" {one_line(name)} ", f"{'badge' if index == self.index else 'dim'} @tab:{index}")
            for index, name in enumerate(self.categories)
        ]
        place = [(f"{self.index + 1}/{len(tabs)}", "dim")]
        first = next(
            (first for first in range(self.index) if width_of(tabs[first : self.index + 2]) < width - 24),
            self.index,
        )
        rows = [
            title_bar(
                [("Scorecards ", "strong"), ("…" if first else " ", "dim"), *tabs[first:]], place, width
            )
        ]
        if self.finished is not None:
            notice = f"Only the cases you have finished count here. {self.keymap.label('reveal')} shows all."
            rows += wrap([(notice, "warn @do:reveal")], width, [("  ", "")], [("  ", "")])
        return [*rows, []]

    def hints(self) -> list[tuple[str, str] | Row]:
        label = self.keymap.label
        return [
            hint(f"{label('focus_a')} {label('focus_b')}", "category", "@do:focus_b"),
            hint(f"{label('scroll_down')} {label('scroll_up')}", "scroll"),
            hint(f"{label('row_up')} {label('row_down')}", "choose an answer", "@do:row_down"),
            ("next_unfinished", "open"),
            ("quit", "quit"),
            ("back", "back"),
        ]

    def _turn(self, index: int) -> None:
        self.index = index % len(self.categories)
        self._load()

    def do_focus_b(self) -> None:
        self._turn(self.index + 1)

    def do_focus_a(self) -> None:
        self._turn(self.index - 1)

    do_focus_other = do_next_case = do_focus_b
    do_previous_case = do_focus_a

    def do_reveal(self) -> None:
        if self.finished is not None:
            self.finished = None
            self._load()
            self.host.tell(
                "Showing everything. The preferences that you give from now on are recorded as not blind."
            )

    def do_scorecards(self) -> None:
        self.host.close()

    def click(self, at: Offset, spot: str) -> None:
        if spot.startswith("tab:"):
            self._turn(int(spot.removeprefix("tab:")))
        else:
            super().click(at, spot)
