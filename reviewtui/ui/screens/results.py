"""The screens that show results with names: scorecards, the audit, and the answers behind them."""

from functools import partial
from itertools import pairwise
from typing import ClassVar, NamedTuple

from msgspec.structs import replace
from textual.binding import BindingType

from reviewtui.errors import UserError
from reviewtui.records import IN_RESULTS, Confabulation, Ref
from reviewtui.reports.audit import audit_sheet, receipts_sheet
from reviewtui.reports.overview import TITLE, overview
from reviewtui.reports.parts import Heading, Part, Sentence, Table, Target
from reviewtui.reports.render.conversation import (
    answer_lines,
    check_lines,
    checked_blocks,
    prompt_lines,
    turn_title,
)
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.lines import Line, Steps, blank, in_thread
from reviewtui.reports.render.quoting import ranges_of
from reviewtui.reports.render.report import report_lines
from reviewtui.reports.render.spans import Row, clipped, width_of, wrap
from reviewtui.reports.scorecard import card_sheet
from reviewtui.scoring.audit import audit_of
from reviewtui.scoring.results import Shown
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import WITH_RECEIPTS
from reviewtui.text import count, one_line
from reviewtui.ui.bindings import bindings
from reviewtui.ui.jobs import Job, each_of
from reviewtui.ui.review.seen import named_by_card, quoted_on, remember_seen, remembering
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.unnamed import blind_cases, has_open_pairing
from reviewtui.ui.screens.dialogs import Choice, Option
from reviewtui.ui.screens.document import WIDEST, Document
from reviewtui.ui.widgets.bars import title_bar
from reviewtui.ui.widgets.frame import Highlights, facts
from reviewtui.ui.widgets.rows import Rows


class ResultsPage(NamedTuple):
    parts: list[Part]
    named: dict[str, list[Ref]]  # By case, the answers whose authors these parts give away.
    opens_on: Target | None = None  # The row that is chosen at first.


def _lines_of(parts: list[Part]) -> list[Line]:
    lines = list(report_lines(parts))
    # A table's header measures all of its rows, which the key that scrolls to it must not wait for.
    for line, following in pairwise(lines):
        if following.target and not line.target:
            line.rows(WIDEST)
    return lines


class ResultsScreen(Document):
    """It counts only what the reviewer has scored, until asked for all.

    It follows the store, but an answer that comes meanwhile waits: nobody asked to see who wrote that one.
    """

    BINDINGS: ClassVar[list[BindingType]] = bindings("reveal", audit="audit")

    def __init__(self, session: Session, *, is_revealed: bool = False) -> None:
        super().__init__()
        self.session, self.is_revealed = session, is_revealed
        self.finished = None if is_revealed else session.queue.finished_repeats()
        self._asked_for: set[tuple[str, Ref]] | None = None  # The answers that there were then.
        self._newer: set[str] = set()  # The cases that have others.

    def on_mount(self) -> None:
        with self.app.attempt():
            self.load()

    def read(self) -> Steps[list[Evidence]]:
        raise NotImplementedError

    def look(self, evidence: list[Evidence], shown: Shown | None) -> Steps[ResultsPage]:
        """Works the page out, and stores nothing, since it may never be shown."""
        raise NotImplementedError

    def title_row(self, width: int) -> Row:
        raise NotImplementedError

    def load(self) -> None:
        """Empties the page, and fills it once it is worked out. Esc before that leaves the screen."""
        self.fill([])
        self._asked_for = None
        self.follow()

    def follow(self) -> None:
        self.begin(Job("Counting", self._count(), on_cancel=self.action_back))

    def resume(self) -> None:
        self.follow()

    def _count(self) -> Steps[None]:
        self.finished = finished = None if self.is_revealed else self.session.queue.finished_repeats()
        evidence = yield from self.read()
        answers = {(each.case.id, answer.ref) for each in evidence for answer in each.answers.values()}
        asked_for = answers if self._asked_for is None else self._asked_for
        newer = {case for case, _ in answers - asked_for}

        def shown(case: str, repeat: int) -> bool:
            return case not in newer and (finished is None or (case, repeat) in finished)

        look = yield from self.look(evidence, shown if newer or finished is not None else None)
        lines = yield from in_thread(lambda: _lines_of(look.parts))
        if self._asked_for is None:
            self.session.blindness.saw_results(self.session.queue, finished)
        self._asked_for, self._newer = asked_for, newer
        named = {case: refs for case, refs in look.named.items() if case not in newer}
        top, chosen = self.viewport.top, self.viewport.line(self.chosen) if self.chosen is not None else None
        wanted = chosen.target if chosen else look.opens_on
        same = [at for at, line in enumerate(lines) if wanted and line.target == wanted]
        at = min(same, key=lambda each: abs(each - (self.chosen or 0)), default=None)
        self.fill(lines)
        self.fit()
        self.chosen = at
        self.viewport.jump(min(top[0], max(0, len(lines) - 1)))
        self.app.save(Job("Saving what you saw", self._remember(named)))

    def _behind(self, target: Target) -> Evidence:
        """What a row rests on. The store may have moved on since the page was worked out."""
        case = self.app.workspace.cases.get(target.case)
        evidence = self.app.workspace.evidence(case, WITH_RECEIPTS) if case else None
        answers = evidence.answers.values() if evidence and not target.hash else ()
        if not evidence or not {(target.case, each.ref) for each in answers} <= (self._asked_for or set()):
            raise UserError("This case has just changed.", "The page will follow in a moment.")
        return evidence

    def _remember(self, named: dict[str, list[Ref]]) -> Steps[None]:
        workspace = self.app.workspace

        def save(case_id: str) -> None:
            # Read again, since keys may have stored more since the page was worked out.
            evidence = workspace.evidence(workspace.cases[case_id], ["reviews"])
            remember_seen(workspace, evidence, named[case_id], IN_RESULTS)

        with remembering(self.app.tell):
            yield from each_of(named, save)

    def heading(self, width: int) -> list[Row]:
        rows = [self.title_row(width)]
        if self.finished is not None or self._newer:
            notice = "Only the cases you have scored count here."
            if self._newer:
                notice = f"New answers in {count(len(self._newer), 'case')} wait, to stay blind."
            notice += f" {self.app.keymap.label('reveal')} shows all."
            rows += wrap([(notice, "warn @do:reveal")], width, [("  ", "")], [("  ", "")])
        return [*rows, []]

    def footer_keys(self) -> list[str]:
        return [*super().footer_keys(), "row_down", "next_unfinished", "quit"]

    def action_reveal(self) -> None:
        if self._newer or not self.is_revealed:
            self.is_revealed = True
            self.app.tell(
                "Showing everything. The preferences that you give from now on are recorded as not blind."
            )
            self.load()


class StoredAnswer(Document):
    """The stored answer behind a figure or a quote."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(confabulation="withdraw", undo="undo")

    def __init__(self, evidence: Evidence, target: Target) -> None:
        super().__init__()
        self.evidence = evidence
        current = evidence.answers.get((target.model, target.repeat))
        self.ref = Ref(target.model, target.repeat, target.hash or (current.ref.hash if current else ""))
        self.answer = evidence.history.get(self.ref)
        self.withdrawn: list[list[Confabulation]] = []
        lines = [turn_title("prompt"), *prompt_lines(evidence.case), blank(), turn_title("answer", "accent")]
        self._start = len(lines) - 1
        if self.answer:
            lines += answer_lines(
                self.answer, unmasked, checked_blocks(evidence, self.ref), prompt=evidence.case.prompt
            )
        if evidence.case.checks:
            lines += [blank(), turn_title("checks"), *check_lines(evidence, self.ref, unmasked)]
        self.fill(lines)
        self._lines = range(self._start, len(lines))
        self.fit()
        self.viewport.jump(max(self._start, min(self.highlights().quoted, default=0) - 4))

    def _standing(self) -> list[Confabulation]:
        """The confabulations on this text, in every repeat that has it, since a card quotes those once."""
        return self.evidence.same_text(Confabulation, self.ref)

    def heading(self, width: int) -> list[Row]:
        replaced = "" if self.evidence.is_current(self.ref) else " · since replaced or stale"
        about = [(one_line(self.evidence.case.id), "accent"), (" · ", "faint")]
        about.append((one_line(self.ref.model), "strong"))
        about.append(((facts(self.answer) if self.answer else "") + replaced, "dim"))
        marks = {mark.quote: mark for mark in self._standing() if mark.why}.values()
        reasons = [clipped([("  ✖ ", "bad"), (one_line(mark.why), "")], width) for mark in marks][:3]
        return [
            title_bar(about, [("✖ CONFABULATED", "bad strong")] if self._standing() else [], width),
            *reasons,
            [],
        ]

    def highlights(self) -> Highlights:
        return Highlights(
            quoted=ranges_of(self.viewport, [mark.quote for mark in self._standing()], self._lines)
        )

    def footer_keys(self) -> list[str]:
        return (
            ["confabulation"] * bool(self._standing())
            + ["undo"] * bool(self.withdrawn)
            + super().footer_keys()
        )

    def action_confabulation(self) -> None:
        if not (quotes := list(dict.fromkeys(mark.quote for mark in self._standing()))):
            raise UserError("This answer has no confabulation to withdraw.", "They are marked in the review.")
        options = [Option([(one_line(quote[:500]), "")], partial(self._withdraw, quote)) for quote in quotes]
        if options[1:]:
            self.app.push_screen(Choice("Withdraw which confabulation?", options))
        else:
            options[0].choose()

    def _withdraw(self, quote: str) -> None:
        marks = [mark for mark in self._standing() if mark.quote == quote]
        self._record([replace(mark.cleared(), withdrawn_by=self.app.workspace.reviewer) for mark in marks])
        self.withdrawn.append(marks)
        self.app.tell(
            f"Withdrawn. Until you leave this page, {self.app.keymap.label('undo')} brings it back."
        )

    def action_undo(self) -> None:
        if self.withdrawn:
            self._record(self.withdrawn[-1])
            self.app.tell(f"Undone: the withdrawal of “{one_line(self.withdrawn.pop()[0].quote)[:60]}”.")

    def _record(self, marks: list[Confabulation]) -> None:
        self.app.workspace.record(self.evidence, marks)
        if self.app.session:
            self.app.session.queue.recount(self.evidence.case.id)


EXAMPLES = 20


class AuditScreen(ResultsScreen):
    """The audit of judges and reviewers, and the receipts that its findings open."""

    def read(self) -> Steps[list[Evidence]]:
        workspace = self.app.workspace
        return each_of(workspace.cases_in(None), lambda case: workspace.evidence(case, WITH_RECEIPTS))

    def look(self, evidence: list[Evidence], shown: Shown | None) -> Steps[ResultsPage]:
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

    def title_row(self, width: int) -> Row:
        return title_bar(
            [("Audit", "strong"), (" · how far judges and reviewers can be trusted", "dim")], [], width
        )

    def open_target(self, target: Target) -> None:
        self.app.push_screen(Receipts(self._behind(target), target))

    action_audit = Document.action_back


class Receipts(Document):
    def __init__(self, evidence: Evidence, target: Target) -> None:
        super().__init__()
        self.fill(report_lines(receipts_sheet(evidence, target)))
        self._case = target.case

    def heading(self, width: int) -> list[Row]:
        return [title_bar([("Receipts", "strong"), (f" · {one_line(self._case)}", "accent")], [], width), []]


_NOT_BEGUN = "You have finished no case of this category in this review, so its results are hidden."
_NOT_SETTLED = "This category is not settled yet. Its results would tell whose answer comes next."


class Scorecards(ResultsScreen):
    """The overview, if there are several categories, and then one category's scorecard at a time."""

    BINDINGS: ClassVar[list[BindingType]] = bindings(
        "focus_a", "focus_other", "next_case", "previous_case", "scorecards", focus_b="next category"
    )

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.tabs: list[str | None] = [None]  # The categories, after None for the overview.
        self.index, self._has_audit = 0, False

    def follow(self) -> None:
        shown = self.tabs[self.index]
        names = sorted({case.category for case in self.app.workspace.cases_in(None)}, key=str.casefold)
        self.tabs = [*names] if len(names) == 1 else [None, *names]
        self.index = self.tabs.index(shown) if shown in self.tabs else 0
        super().follow()

    def read(self) -> Steps[list[Evidence]]:
        return each_of(self.app.workspace.with_retired(self.tabs[self.index]), self.app.workspace.evidence)

    def look(self, evidence: list[Evidence], shown: Shown | None) -> Steps[ResultsPage]:
        settings, reviewer = self.app.workspace.settings, self.app.workspace.reviewer
        unnamed = yield from in_thread(lambda: self._still_blind(evidence))
        cards = yield from in_thread(
            lambda: scorecards(
                evidence, settings.thresholds, shown=shown, current=settings.current, unnamed=unnamed
            )
        )
        self._has_audit = any(card.judges or card.reviewers[1:] for card in cards)
        hidden = {
            card.name
            for card in cards
            if shown
            and not card.pick
            and not any(model.answers or model.disqualified for model in card.models)
        }
        if self.tabs[self.index] is None:
            in_review = Target(self.session.pairing.case.category, "")
            # It only counts, but a count of confabulations tells who wrote the answer that one marked.
            return ResultsPage([Heading(TITLE), *overview(cards, hidden)], quoted_on(cards), in_review)
        if hidden and self.session.selection.guided:
            return ResultsPage([Sentence(_NOT_SETTLED)], {})
        if hidden:
            return ResultsPage([Sentence(_NOT_BEGUN)], {})
        # Unfinished cases are left out altogether, as the heading says.
        waiting = {case for case in unnamed if shown is None or shown(case, 1)}
        sheet, models = (
            card_sheet(cards[0], waiting, self.app.keymap.label("reveal")),
            list(self.session.queue.models),
        )
        return (
            yield from in_thread(
                lambda: ResultsPage(list(sheet)[1:], named_by_card(evidence, cards[0], models, reviewer))
            )
        )

    def _still_blind(self, evidence: list[Evidence]) -> set[str]:
        """The cases in which another pairing waits. A guided review asks for none that it can do without."""
        if self.is_revealed:
            return set()
        others = () if self.session.selection.guided else filter(has_open_pairing, evidence)
        return {*blind_cases(evidence, self.app.workspace.reviewer), *(each.case.id for each in others)}

    def title_row(self, width: int) -> Row:
        tabs = [
            (f" {one_line(name or 'overview')} ", f"{'badge' if index == self.index else 'dim'} @tab:{index}")
            for index, name in enumerate(self.tabs)
        ]
        fitting = (
            first for first in range(self.index) if width_of(tabs[first : self.index + 2]) < width - 24
        )
        first = next(fitting, self.index)
        left = [("Scorecards ", "strong"), ("…" if first else " ", "dim"), *tabs[first:]]
        return title_bar(left, [(f"{self.index + 1}/{len(tabs)}", "dim")], width)

    def footer_keys(self) -> list[str]:
        *moves, leave = super().footer_keys()
        return [*["focus_b"] * (len(self.tabs) > 1), *moves, *["audit"] * self._has_audit, leave]

    def _turn(self, index: int) -> None:
        self.index = index % len(self.tabs)
        self.load()

    def action_focus_b(self) -> None:
        self._turn(self.index + 1)

    def action_focus_a(self) -> None:
        self._turn(self.index - 1)

    action_focus_other = action_next_case = action_focus_b
    action_previous_case = action_focus_a
    action_scorecards = Document.action_back

    def open_target(self, target: Target) -> None:
        if self.tabs[self.index] is not None:
            self.app.push_screen(StoredAnswer(self._behind(target), target))
        elif target.case in self.tabs:
            self._turn(self.tabs.index(target.case))

    def action_audit(self) -> None:
        self.app.push_screen(AuditScreen(self.session, is_revealed=self.is_revealed))

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        if event.spot.startswith("tab:"):
            with self.app.attempt():
                self._turn(int(event.spot.removeprefix("tab:")))
