"""The screens that show results with names: scorecards, the audit, and the answers behind them."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from msgspec.structs import replace
from textual.geometry import Offset

from reviewtui.errors import UserError
from reviewtui.records import IN_RESULTS, Confabulation, Ref
from reviewtui.reports.audit import audit_sheet, receipts_sheet
from reviewtui.reports.parts import Part, Sentence, Table, Target
from reviewtui.reports.render.conversation import (
    answer_lines,
    check_lines,
    checked_blocks,
    prompt_lines,
    turn_title,
)
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.lines import Line, Steps, blank, in_thread
from reviewtui.reports.render.report import report_lines
from reviewtui.reports.render.spans import Row, width_of, wrap
from reviewtui.reports.scorecard import card_sheet
from reviewtui.scoring.audit import audit_of
from reviewtui.scoring.results import Shown
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import WITH_RECEIPTS
from reviewtui.text import one_line
from reviewtui.ui.review.seen import named_by_card, remember_seen, remembering
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.unnamed import blind_cases, has_open_pairing
from reviewtui.ui.screens.document import WIDEST, Document
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint, title_bar
from reviewtui.ui.widgets.pane import Highlights, facts
from reviewtui.ui.work import Work, each_of


class ResultsPage(NamedTuple):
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
    """It counts only what the reviewer has finished, until asked for all."""

    def __init__(self, host: Host, session: Session, *, everything: bool = False) -> None:
        super().__init__(host)
        self.session, self.is_revealed = session, everything
        self.finished = None if everything else session.queue.finished_repeats()
        self.load()

    def look(self, shown: Shown | None) -> Steps[ResultsPage]:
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
            lines = yield from in_thread(lambda: _lines_of(look.parts))
            self.session.blindness.saw_results(self.session.queue, finished)
            show(lines)
            self._is_loaded = True
            self.host.begin(Work("Saving what you saw", self._remember(look.named)))

        self.host.begin(Work("Counting", steps(self.finished), self, self.host.close))

    def _remember(self, named: dict[str, list[Ref]]) -> Steps[None]:
        workspace = self.host.workspace

        def save(case_id: str) -> None:
            # Read again, since keys may have stored more since the page was worked out.
            evidence = workspace.evidence(workspace.cases[case_id], ["reviews"])
            remember_seen(workspace, evidence, named[case_id], IN_RESULTS)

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


class StoredAnswer(Document):
    """The stored answer behind a figure or a quote."""

    def __init__(self, host: Host, target: Target) -> None:
        self.evidence = evidence = host.workspace.evidence(host.workspace.cases[target.case])
        current = evidence.answers.get((target.model, target.repeat))
        self.ref = Ref(target.model, target.repeat, target.hash or (current.ref.hash if current else ""))
        self.answer = evidence.history.get(self.ref)
        self.withdrawn: list[Confabulation] = []
        lines = [turn_title("prompt"), *prompt_lines(evidence.case), blank(), turn_title("answer", "accent")]
        self._start = len(lines) - 1
        if self.answer:
            lines += answer_lines(
                self.answer, unmasked, checked_blocks(evidence, self.ref), prompt=evidence.case.prompt
            )
        if evidence.case.checks:
            lines += [blank(), turn_title("checks"), *check_lines(evidence, self.ref, unmasked)]
        super().__init__(host, lines)
        everywhere = range(self._start, len(lines))
        self._quoted = {
            index for mark in self._standing() for index in self.viewport.lines_of(mark.quote, everywhere)
        }
        self._fit(*host.size)
        self.viewport.jump(max(self._start, min(self._quoted, default=0) - 4))

    def _standing(self) -> list[Confabulation]:
        """The confabulations on this text, in every repeat that has it, since a card quotes those once."""
        return self.evidence.same_text(Confabulation, self.ref)

    def heading(self, width: int) -> list[Row]:
        replaced = "" if self.evidence.is_current(self.ref) else " · since replaced or stale"
        about = [(one_line(self.evidence.case.id), "accent"), (" · ", "faint")]
        about.append((one_line(self.ref.model), "strong"))
        about.append(((facts(self.answer) if self.answer else "") + replaced, "dim"))
        return [title_bar(about, [("✖ CONFABULATED", "bad strong")] if self._standing() else [], width), []]

    def highlights(self) -> Highlights:
        return Highlights(quoted=self._quoted if self._standing() else ())

    def hints(self) -> list[tuple[str, str] | Row]:
        own: list[tuple[str, str] | Row] = (
            [("confabulation", "withdraw the mark")] if self._standing() else []
        )
        return own + ([("undo", "undo")] if self.withdrawn else []) + super().hints()

    def do_confabulation(self) -> None:
        if not (marks := self._standing()):
            raise UserError(
                "This answer has no mark to withdraw.", "Confabulations are marked in the review."
            )
        reviewer = self.host.workspace.reviewer
        self._record([replace(mark.cleared(), withdrawn_by=reviewer) for mark in marks])
        self.withdrawn = marks
        self.host.tell(f"Withdrawn. {self.keymap.label('undo')} brings the mark back.")

    def do_undo(self) -> None:
        self._record(self.withdrawn)
        self.withdrawn = []

    def _record(self, marks: list[Confabulation]) -> None:
        self.host.workspace.record(self.evidence, marks)
        if self.host.session:
            self.host.session.queue.recount(self.evidence.case.id)


EXAMPLES = 20


class AuditScreen(ResultsScreen):
    """The audit of judges and reviewers, and the receipts that its findings open."""

    def look(self, shown: Shown | None) -> Steps[ResultsPage]:
        workspace = self.host.workspace
        evidence = yield from each_of(
            workspace.cases_in(None), lambda case: workspace.evidence(case, WITH_RECEIPTS)
        )
        parts = yield from in_thread(
            lambda: list(audit_sheet(audit_of(evidence, shown), EXAMPLES, in_part=shown is not None))
        )
        cells = (cell for part in parts if isinstance(part, Table) for row in part.rows for cell in row)
        answers = {each.case.id: each.answers for each in evidence}
        named: dict[str, list[Ref]] = {}
        for target in {cell.target for cell in cells if cell.target}:
            found = (
                answers[target.case].get((model, target.repeat)) for model in (target.model, target.other)
            )
            named.setdefault(target.case, []).extend(answer.ref for answer in found if answer)
        return ResultsPage(parts, named)

    def title(self, width: int) -> Row:
        return title_bar(
            [("Audit", "strong"), (" · how far judges and reviewers can be trusted", "dim")], [], width
        )

    def resume(self) -> None:
        """Receipts change nothing, so there is nothing to compute again."""

    def open_target(self, target: Target) -> None:
        self.host.open(Receipts(self.host, target))

    def do_audit(self) -> None:
        self.host.close()


class Receipts(Document):
    def __init__(self, host: Host, target: Target) -> None:
        evidence = host.workspace.evidence(host.workspace.cases[target.case], WITH_RECEIPTS)
        super().__init__(host, report_lines(receipts_sheet(evidence, target)))
        self._case = target.case

    def heading(self, width: int) -> list[Row]:
        return [title_bar([("Receipts", "strong"), (f" · {one_line(self._case)}", "accent")], [], width), []]


class Scorecards(ResultsScreen):
    """One category's scorecard at a time."""

    def __init__(self, host: Host, session: Session) -> None:
        self.categories = sorted({case.category for case in host.workspace.cases_in(None)}, key=str.casefold)
        self.index = self.categories.index(session.pairing.case.category)
        self._has_audit = False
        super().__init__(host, session)

    def look(self, shown: Shown | None) -> Steps[ResultsPage]:
        workspace, settings = self.host.workspace, self.host.workspace.settings
        evidence = yield from each_of(workspace.with_retired(self.categories[self.index]), workspace.evidence)
        unnamed = yield from in_thread(lambda: self._still_blind(evidence))
        (card,) = yield from in_thread(
            lambda: scorecards(
                evidence, settings.thresholds, shown=shown, current=settings.current, unnamed=unnamed
            )
        )
        self._has_audit = bool(card.judges or card.reviewers[1:])
        if shown and not card.pick and not any(model.answers or model.disqualified for model in card.models):
            hidden = "You have finished no case of this category in this review, so its results are hidden."
            if self.session.selection.guided:
                hidden = "This category is not settled yet. Its results would tell whose answer comes next."
            return ResultsPage([Sentence(hidden)], {})
        models, reviewer = list(self.session.queue.models), workspace.reviewer
        # Unfinished cases are left out altogether, as the heading says.
        waiting = {case for case in unnamed if shown is None or shown(case, 1)}
        sheet = card_sheet(card, waiting, self.keymap.label("reveal"))
        return (
            yield from in_thread(
                lambda: ResultsPage(list(sheet)[1:], named_by_card(evidence, card, models, reviewer))
            )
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
