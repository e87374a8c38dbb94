"""A screen of results with names. It counts only what the reviewer has finished, until asked for all."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from reviewtui.records import IN_RESULTS, Ref
from reviewtui.render.lines import Line
from reviewtui.render.report import report_lines
from reviewtui.render.spans import Row, wrap
from reviewtui.reports.parts import Part
from reviewtui.review.seen import remember, remembering
from reviewtui.review.session import Session
from reviewtui.scoring.results import Shown
from reviewtui.ui.screens.document import WIDEST, Document
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint
from reviewtui.ui.work import Steps, Work, aside, each_of


class Look(NamedTuple):
    parts: list[Part]
    named: dict[str, list[Ref]]  # By case, the answers whose authors these parts give away.


def _lines_of(parts: list[Part]) -> list[Line]:
    lines = list(report_lines(parts))
    # A table's header measures all of its rows, which the key that scrolls to it must not wait for.
    for line, following in pairwise(lines):
        if following.target and not line.target:
            line.rows(WIDEST)
    return lines


class ResultsScreen(Document):
    def __init__(self, host: Host, session: Session, *, everything: bool = False) -> None:
        super().__init__(host)
        self.session, self.is_revealed = session, everything
        self.finished = None if everything else session.finished_repeats()
        self.load()

    def look(self, shown: Shown | None) -> Steps[Look]:
        """Works the page out, and stores nothing, since it may never be shown."""
        raise NotImplementedError

    def title(self, width: int) -> Row:
        raise NotImplementedError

    def load(self, then: Callable[[], None] = lambda: None) -> None:
        """Empties the page, and fills it once it is worked out. Esc before that leaves the screen."""
        self.show([])
        self._is_loaded = False

        def show(lines: list[Line]) -> None:
            self.show(lines)
            then()

        self._begin(show)

    def _begin(self, show: Callable[[list[Line]], None]) -> None:
        def steps(finished: set[tuple[str, int]] | None) -> Steps[None]:
            look = yield from self.look(
                None if finished is None else lambda case, repeat: (case, repeat) in finished
            )
            lines = yield from aside(lambda: _lines_of(look.parts))
            self.session.saw_results(finished)
            show(lines)
            self._is_loaded = True
            self.host.begin(Work("Saving what you saw", self._remember(look.named)))

        self.host.begin(Work("Counting", steps(self.finished), self, self.host.close))

    def _remember(self, named: dict[str, list[Ref]]) -> Steps[None]:
        workspace = self.host.workspace

        def save(case_id: str) -> None:
            # Read again, since keys may have stored more since the page was worked out.
            evidence = workspace.evidence(workspace.cases[case_id], ["reviews"])
            remember(workspace, evidence, named[case_id], IN_RESULTS)

        with remembering(self.host.tell):
            yield from each_of(named, save)

    def resume(self) -> None:
        if self._is_loaded:
            self._begin(self._show_in_place)

    def _show_in_place(self, lines: list[Line]) -> None:
        top, chosen, length = self.viewport.top, self.chosen, len(list(self.viewport.lines_from(0)))
        self.show(lines)
        if length == len(lines):
            self.chosen = chosen
        self._fit(*self.size)
        self.viewport.jump(top[0] if self.viewport.line(top[0]) else 0)

    def heading(self, width: int) -> list[Row]:
        rows = [self.title(width)]
        if self.finished is not None:
            notice = f"Only the cases you have finished count here. {self.keymap.label('reveal')} shows all."
            rows += wrap([(notice, "warn @do:reveal")], width, [("  ", "")], [("  ", "")])
        return [*rows, []]

    def hints(self) -> list[tuple[str, str] | Row]:
        label = self.keymap.label
        return [
            hint(f"{label('scroll_down')} {label('scroll_up')}", "scroll"),
            hint(f"{label('row_up')} {label('row_down')}", "choose", "@do:row_down"),
            ("next_unfinished", "open"),
            ("quit", "quit"),
            ("back", "back"),
        ]

    def do_reveal(self) -> None:
        if not self.is_revealed:
            self.finished, self.is_revealed = None, True
            told = "Showing everything. The preferences that you give from now on are recorded as not blind."
            self.load(then=lambda: self.host.tell(told))
