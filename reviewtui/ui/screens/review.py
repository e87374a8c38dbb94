"""The review screen: scoring keys, and moving between cases."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partialmethod
from importlib import import_module
from typing import TYPE_CHECKING

from textual.app import ComposeResult

from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.spans import Row, clipped, plain, width_of
from reviewtui.text import count, one_line
from reviewtui.ui.bindings import bindings
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.tagging import TagsInUse
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.contradictions import Contradictions
from reviewtui.ui.screens.live_updates import LiveUpdates
from reviewtui.ui.screens.suspects import SuspectNavigator
from reviewtui.ui.widgets.answers import Answers
from reviewtui.ui.widgets.bars import progress_bar
from reviewtui.ui.widgets.frame import FRAME_WIDTH, Highlights
from reviewtui.ui.widgets.marks import SCORING, words_of
from reviewtui.ui.widgets.pages import PairingPages
from reviewtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from reviewtui.ui.screens.amending import CaseEditor

TICK_SECONDS = 0.25


class Review(Page):
    BINDINGS = bindings(
        *(*SCORING, "meets", "misses", "clear", "restore", "overrule", "redo", "previous_case", "audit"),
        *("row_up", "row_down", "next_suspect", "add_criterion", "reword", "waive", "edit_case"),
        confabulation="confabulation",
        next_unfinished="next",
        next_case="skip",
        undo="undo",
        note="note",
        hedge="hedged",
        search="search",
        cases="cases",
        scorecards="scorecards",
        reveal="reveal",
    )

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.app.session = self.session = session
        self.answers = Answers(session)
        self._is_drawn = False
        self._ahead: dict[int, PairingPages] = {}
        self._updates = LiveUpdates(self)
        self._contradictions = Contradictions(self.app, session)
        self._suspects = SuspectNavigator(self.answers, session)
        self._tags = TagsInUse(session)
        self.app.tell(session.queue.news)

    def body(self) -> ComposeResult:
        yield self.answers

    def on_mount(self) -> None:
        self.set_interval(TICK_SECONDS, self._updates.tick)

    def draw(self, width: int, height: int) -> None:
        self._draw_title(width)
        self.answers.draw(self._highlights, self.own_message())
        self._is_drawn = True
        pages, has_turns = self.answers.pages, any(each.messages for each in self.session.pairing.answers)
        onward = "next_case" if self.session.selection.moves_on else "next_unfinished"
        keys = ["confabulation", onward, *["patch"] * (pages.has_patch or pages.has_steps), "undo", "note"]
        keys += ["next_step", "final_answer", "unfold"] if has_turns else ["next_step"] * pages.has_patch
        keys += ["checks"] * (not self.session.pairing.is_unsure)  # The sign of what waits has its key.
        keys += ["diff", "hedge", "search", "zoom", "cases", "scorecards", "reveal"]
        self.offer(keys, self._waiting(width))

    def own_message(self) -> Row:
        """A short one stands just above the marks, and so leaves the footer in view."""
        fits = self.is_active and width_of(self.app.message) < self.answers.column_width
        return self.app.message if fits else []

    def _draw_title(self, width: int) -> None:
        session, case = self.session, self.session.pairing.case
        left = [(one_line(case.category), "accent"), (" · ", "faint"), (one_line(case.id), "strong")]
        if (repeats := session.pairing.repeats) != [1]:
            left.append((f" · repeat {', '.join(map(str, repeats))}", "dim"))
        modes = [("tied  " * self.answers.tied + "zoomed  " * self.answers.zoomed, "warn")]
        unasked = "seen" if session.queue.models[1:] else "not blind"
        known = "revealed" if session.pairing.revealed else unasked
        sight = ("blind", "dim") if session.is_blind else (known, "warn")
        words, done, total = session.queue.progress(session.cursor.position)
        progress = progress_bar(done, total, 12 if width < 120 else 24)
        self.show_title(left, [*modes, (f"{words} ", "@do:cases"), *progress, ("  ", ""), sight])

    def _waiting(self, width: int) -> Row:
        """What this case holds that is easy to miss. Its words shorten until all of it fits."""
        pages, pairing, label = self.answers.pages, self.session.pairing, self.app.keymap.label
        suspects = sum(len(pages.spots(side).distinct) for side in pairing.sides)
        reference = "real commit" if pages.has_commit else "reference"
        is_closed = pages.has_reference and not self.answers.shows_reference
        waiting = (
            ("checks", "waiting", ("unsure check", "unsure", "?"), pairing.is_unsure),
            ("next_suspect", "waiting", (count(suspects, "suspect"), "suspect", "!"), suspects),
            ("reference", "badge", (reference, "ref", ""), is_closed),
        )
        for length in range(3):
            row: Row = []
            for action, role, words, is_there in waiting:
                badge = (f" {label(action)} {words[length]}".rstrip() + " ", f"{role} @do:{action}")
                row += [badge, (" ", "")] if is_there else []
            row += self.hint("help", "help")
            if width_of(row) <= width - 30 * (length == 0):
                break
        return clipped(row, width)

    def _highlights(self, side: int) -> Highlights:
        cursor = next((each.cursor for each in self.app.screen_stack if hasattr(each, "cursor")), None)
        if cursor and side == self.session.cursor.side:
            return Highlights(self.answers.search.pattern, selected=cursor.ranges)
        suspect = self._suspects.in_view(side)
        return Highlights(self.answers.search.pattern, suspect_at=suspect[1] if suspect else None)

    @property
    def can_go_back(self) -> bool:
        return self.answers.can_go_back

    def action_back(self) -> None:
        self.answers.go_back()

    @contextmanager
    def around_action(self) -> Iterator[None]:
        if self._updates.catch_up() or not self._is_drawn:
            self.answers.fit()
        self._is_drawn = False
        with self._contradictions.around_action():
            yield

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        (kind, *numbers), session = event.spot.split(":"), self.session
        shown = session.pairing
        with self.app.attempt():
            if event.widget.id and event.widget.id in SIDES:
                self.answers.focus_on(SIDES.index(event.widget.id))
            elif kind in ("row", "mark") and shown.case == session.pairing.case:
                session.cursor.row = row = int(numbers[0])
                if kind == "mark":
                    session.cursor.side = side = int(numbers[1])
                    met = session.cursor.on_preference or not session.pairing.met(row, side)
                    session.marking.score_focused(met)

    def _score(self, mark: Callable[[], None], *, is_one_sided: bool) -> None:
        if is_one_sided and self.session.pairing.is_equal:
            self.app.tell("A and B are the same text, so they take the same marks and are a tie.")
            return
        mark()
        if self.session.selection.moves_on and self.session.pairing.finished:
            self.action_next_unfinished()

    def _score_row(self, a: bool, b: bool) -> None:
        if self.session.pairing.is_pair or a or not b:
            self._score(lambda: self.session.marking.score_row(a, b), is_one_sided=a != b)

    action_only_a = partialmethod(_score_row, True, False)
    action_only_b = partialmethod(_score_row, False, True)
    action_both = partialmethod(_score_row, True, True)
    action_neither = partialmethod(_score_row, False, False)

    def _score_focused(self, met: bool) -> None:
        session = self.session
        self._score(lambda: session.marking.score_focused(met), is_one_sided=session.cursor.on_preference)

    action_meets, action_misses = partialmethod(_score_focused, True), partialmethod(_score_focused, False)

    def action_clear(self) -> None:
        self.session.marking.clear_row()

    def action_hedge(self) -> None:
        self.session.marking.toggle_hedge()

    def action_row_up(self) -> None:
        self.session.cursor.move_row(-1)

    def action_row_down(self) -> None:
        self.session.cursor.move_row(1)

    def action_note(self) -> None:
        from reviewtui.ui.screens.dialogs import TextDialog

        side, session = self.session.cursor.side, self.session
        title, text, tags = f"Note on {SIDES[side]}", session.pairing.note(side), self._tags.completer()
        self.app.push_screen(
            TextDialog(title, session.marking.write_note, text, complete=tags, keeps_draft=True)
        )

    def action_search(self) -> None:
        from reviewtui.ui.screens.dialogs import TextDialog

        self.app.push_screen(TextDialog("Search both answers", self.answers.search_for))

    def action_next_suspect(self) -> None:
        self.answers.begin("Reading", self._suspects.go_to_next(), holds_all=True)

    def action_confabulation(self) -> None:
        self.answers.begin("Reading", self._quote(), holds_all=True)

    def _quote(self) -> Steps[None]:
        from reviewtui.ui.screens.quoting import Quoting, placed_cursor

        side = self.session.cursor.side
        suspect = self._suspects.in_view(side)
        cursor = yield from placed_cursor(self.answers, self.session, suspect[0] if suspect else None)
        self.answers.focus_on(side)  # A click may have moved it meanwhile.
        if cursor.is_placed:
            self.app.push_screen(Quoting(self.answers, self.session, cursor))
        else:
            self.app.tell("This answer has nothing to quote.")

    def action_overrule(self) -> None:
        from reviewtui.ui.screens.overruling import overrule

        overrule(self.app, self.session)

    def _case_editor(self) -> "CaseEditor":
        from reviewtui.ui.screens.amending import CaseEditor

        return CaseEditor(self)

    def action_add_criterion(self) -> None:
        self._case_editor().add()

    def action_reword(self) -> None:
        self._case_editor().reword()

    def action_waive(self) -> None:
        self._case_editor().waive()

    def action_edit_case(self) -> None:
        self._case_editor().edit()

    def action_restore(self) -> None:
        self._contradictions.restore()

    def action_undo(self) -> None:
        self._replay(self.session.undo, "Nothing to undo.")

    def action_redo(self) -> None:
        self._replay(self.session.redo, "Nothing to redo.")

    def _replay(self, replay: Callable[[], str | None], otherwise: str) -> None:
        try:
            if (said := replay()) != "":
                self.app.tell(said or otherwise)
        finally:
            if self.session.pairing is not self.answers.pages.pairing:
                self.show_newer(same_texts=False)

    def action_reveal(self) -> None:
        self.session.marking.reveal()
        self.show_newer(same_texts=True)

    def resume(self) -> None:
        """Reads the case again, since another screen may have withdrawn a mark."""
        self._updates.resume()

    def show_newer(self, *, same_texts: bool, same_pages: bool = False) -> None:
        """Shows the session's pairing after it was read again, disturbing as little as it can."""
        self._ahead.clear()
        if same_pages:
            self.answers.pages.pairing = self.session.pairing
        else:
            self.answers.read(self.answers.pages_of(self.session.pairing), in_place=same_texts)

    def go_to(self, position: int) -> None:
        ready = self._ahead.get(position)
        self._ahead.clear()
        self.session.go_to(position, ready.pairing if ready else None)
        self.answers.read(ready or self.answers.pages_of(self.session.pairing))

    def prepare(self) -> None:
        """Lays out the pairings that a key may lead to."""
        import_module("filelock")  # The first mark would otherwise wait for it.
        queue, here, answers = self.session.queue, self.session.cursor.position, self.answers
        for position in {queue.next_unfinished(here), (here + 1) % len(queue)} - set(self._ahead):
            if position is not None and queue[position].case != self.session.pairing.case.id:
                pages = self._ahead[position] = answers.pages_of(queue.pairing_at(position))
                for side in pages.pairing.sides:
                    page = pages.page(pages.first_page(answers.chosen), side)
                    page.rows_up_to(answers.pane_width(pages) - FRAME_WIDTH, self.size.height)

    def action_next_unfinished(self) -> None:
        session, cursor = self.session, self.session.cursor
        # A guided review knows which rows it can do without.
        may_leave = session.pairing.finished or session.selection.guided
        if (position := session.onward() if may_leave else cursor.position) is None:
            self.action_scorecards()
        elif position != cursor.position:
            self.go_to(position)
        else:
            cursor.go_to_row(session.pairing.first_open_row())
            cursor.focus_on_doubt()
            row = plain(clipped(words_of(session.pairing, cursor.row)[: 1 + (cursor.row < 0)], 40))
            skip = self.app.keymap.label("next_case")
            way = "A guided review skips no case." if may_leave else f"{skip} skips the case."
            self.app.tell(f"Still open: {row.rstrip('?.')}{'?' if row.endswith('?') else '.'} {way}")

    def action_next_case(self) -> None:
        self.go_to((self.session.cursor.position + 1) % len(self.session.queue))

    def action_previous_case(self) -> None:
        self.go_to((self.session.cursor.position - 1) % len(self.session.queue))

    def action_cases(self) -> None:
        from reviewtui.ui.screens.case_list import CaseList

        self.app.push_screen(CaseList(self.session, self.go_to))

    def action_scorecards(self) -> None:
        from reviewtui.ui.screens.results import Scorecards

        self.app.push_screen(Scorecards(self.session))

    def action_audit(self) -> None:
        from reviewtui.ui.screens.results import AuditScreen

        self.app.push_screen(AuditScreen(self.session))
