"""One category's scorecard at a time."""

from textual.geometry import Offset

from reviewtui.evidence import Evidence
from reviewtui.render.spans import Row, width_of
from reviewtui.reports.parts import Sentence, Target
from reviewtui.reports.scorecard import card_sheet
from reviewtui.review.seen import named_by_card
from reviewtui.review.session import Session
from reviewtui.review.still_blind import blind_cases, has_open_pairing
from reviewtui.scoring.results import Shown
from reviewtui.scoring.scorecards import scorecards
from reviewtui.text import one_line
from reviewtui.ui.screens.answer import StoredAnswer
from reviewtui.ui.screens.audit import AuditScreen
from reviewtui.ui.screens.results import Look, ResultsScreen
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint, title_bar
from reviewtui.ui.work import Steps, aside, each_of


class Scorecards(ResultsScreen):
    def __init__(self, host: Host, session: Session) -> None:
        self.categories = sorted({case.category for case in host.workspace.cases_in(None)}, key=str.casefold)
        self.index = self.categories.index(session.pairing.case.category)
        self._has_audit = False
        super().__init__(host, session)

    def look(self, shown: Shown | None) -> Steps[Look]:
        workspace, settings = self.host.workspace, self.host.workspace.settings
        evidence = yield from each_of(workspace.with_retired(self.categories[self.index]), workspace.evidence)
        unnamed = yield from aside(lambda: self._still_blind(evidence))
        (card,) = yield from aside(
            lambda: scorecards(
                evidence, settings.thresholds, shown=shown, current=settings.current, unnamed=unnamed
            )
        )
        self._has_audit = bool(card.judges or card.reviewers[1:])
        if shown and not card.pick and not any(model.answers or model.disqualified for model in card.models):
            hidden = "You have finished no case of this category in this review, so its results are hidden."
            if self.session.selection.guided:
                hidden = "This category is not settled yet. Its results would tell whose answer comes next."
            return Look([Sentence(hidden)], {})
        models, reviewer = list(self.session.models), workspace.reviewer
        # Unfinished cases are left out altogether, as the heading says.
        waiting = {case for case in unnamed if shown is None or shown(case, 1)}
        sheet = card_sheet(card, waiting, self.keymap.label("reveal"))
        return (
            yield from aside(lambda: Look(list(sheet)[1:], named_by_card(evidence, card, models, reviewer)))
        )

    def _still_blind(self, evidence: list[Evidence]) -> set[str]:
        """The cases in which another pairing waits. A guided review asks for none that it can do without."""
        if self.is_revealed:
            return set()
        others = () if self.session.selection.guided else filter(has_open_pairing, evidence)
        return {*blind_cases(evidence, self.host.workspace.reviewer), *(each.case.id for each in others)}

    def title(self, width: int) -> Row:
        tabs = [
            (f" {one_line(name)} ", f"{'badge' if index == self.index else 'dim'} @tab:{index}")
            for index, name in enumerate(self.categories)
        ]
        fitting = (
            first for first in range(self.index) if width_of(tabs[first : self.index + 2]) < width - 24
        )
        first = next(fitting, self.index)
        left = [("Scorecards ", "strong"), ("…" if first else " ", "dim"), *tabs[first:]]
        return title_bar(left, [(f"{self.index + 1}/{len(tabs)}", "dim")], width)

    def hints(self) -> list[tuple[str, str] | Row]:
        turn = hint(
            f"{self.keymap.label('focus_a')} {self.keymap.label('focus_b')}", "category", "@do:focus_b"
        )
        *moves, leave, back = super().hints()
        return [turn, *moves, *[("audit", "audit")] * self._has_audit, leave, back]

    def _turn(self, index: int) -> None:
        self.index = index % len(self.categories)
        self.load()

    def do_focus_b(self) -> None:
        self._turn(self.index + 1)

    def do_focus_a(self) -> None:
        self._turn(self.index - 1)

    do_focus_other = do_next_case = do_focus_b
    do_previous_case = do_focus_a

    def open_target(self, target: Target) -> None:
        self.host.open(StoredAnswer(self.host, target))

    def do_audit(self) -> None:
        self.host.open(AuditScreen(self.host, self.session, everything=self.finished is None))

    def do_scorecards(self) -> None:
        self.host.close()

    def click(self, at: Offset, spot: str) -> None:
        if spot.startswith("tab:"):
            self._turn(int(spot.removeprefix("tab:")))
        else:
            super().click(at, spot)
