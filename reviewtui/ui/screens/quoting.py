"""Picking the sentence or the line of code that is a confabulation."""

from functools import partial, partialmethod

from textual import events
from textual.app import ComposeResult

from reviewtui.records import Confabulation
from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.quoting import QuoteCursor
from reviewtui.reports.render.spans import fitted, spread
from reviewtui.text import one_line
from reviewtui.ui.bindings import SCROLLING, bindings, fixed
from reviewtui.ui.jobs import Job
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.dialogs import Choice, Dialog, TextDialog, option
from reviewtui.ui.widgets.answers import Answers
from reviewtui.ui.widgets.bars import hint, on_bar
from reviewtui.ui.widgets.pages import QUOTABLE, SuspectSpot
from reviewtui.ui.widgets.rows import Rows

# So many marked parts are passed over at the start.
_MOST_SKIPPED = 50


def placed_cursor(answers: Answers, session: Session, suspect: SuspectSpot | None) -> Steps[QuoteCursor]:
    """It starts on the suspect or the change in view, else on the first part that is not yet marked."""
    side, pages = session.cursor.side, answers.pages
    quotes = [mark.quote for mark in session.pairing.shown(Confabulation, side)]
    start = None
    if answers.page == "patch":
        yield from pages.page("answer", side).read()
        start = pages.line_to_quote(side)
    answers.turn_to(answers.page if answers.page in QUOTABLE else "answer")
    cursor = QuoteCursor(answers.viewport(side))
    yield from cursor.start()
    if suspect and (line := (yield from suspect.line_in(cursor.viewport))) is not None:
        yield from cursor.place(line, containing=suspect.suspect.text)
    elif start is not None:
        yield from cursor.place(start)
        cursor.viewport.jump(start, context=cursor.viewport.height // 3)
    # A second press of the key would otherwise withdraw the first quote.
    for step in (1, -1):
        for _ in range(_MOST_SKIPPED):
            if cursor.is_placed and cursor.marked(quotes):
                yield from cursor.move(step)
    if cursor.is_placed:
        yield from cursor.move(0)
    return cursor


class Quoting(Dialog):
    BINDINGS = bindings(*SCROLLING, "row_up", "row_down", "next_step", "previous_step", "final_answer")
    BINDINGS += bindings("next_unfinished", "note", "confabulation", "back", "theme", "help", "quit")
    BINDINGS += fixed(extend=("v", ""))

    def __init__(self, answers: Answers, session: Session, cursor: QuoteCursor) -> None:
        super().__init__()
        self._answers, self._session, self.cursor = answers, session, cursor
        self._has_moved = False

    def content(self) -> ComposeResult:
        yield Rows(id="keys")

    def reopened(self) -> "Quoting":
        return Quoting(self._answers, self._session, self.cursor)

    @property
    def _marked(self) -> Confabulation | None:
        shown = self._session.pairing.shown(Confabulation, self._session.cursor.side)
        marks = {each.quote: each for each in shown}
        return marks.get(self.cursor.marked(marks) or "")

    def draw(self, width: int, height: int) -> None:
        label, mark = self.app.keymap.label, self._marked
        keys = {"confabulation": "withdraw"} if mark else {"next_unfinished": "mark"}
        left = [(" Marked " if mark else " Quote the confabulation ", "alarm")]
        for action, words in (keys | {"note": "why"}).items():
            left += self.hint(action, words)
        left += hint(f"{label('scroll_down')} {label('scroll_up')}", "move")
        left += hint("v", "extend", "@do:extend")
        rows = [on_bar(spread(left, self.hint("back", "cancel"), width))]
        if mark and mark.why:
            rows.insert(0, fitted(on_bar([(" Why: ", "bad"), (one_line(mark.why), "")]), width, "bar"))
        self.show("keys", rows)

    def _begin(self, steps: Steps[None]) -> None:
        self._has_moved = True
        self.begin(Job("Reading", steps, holds=lambda action: True))

    def _move(self, parts: int, pages: int) -> None:
        self._begin(self.cursor.move(parts + pages * max(1, self.cursor.viewport.height // 2)))

    action_scroll_down = action_row_down = on_mouse_scroll_down = partialmethod(_move, 1, 0)
    action_scroll_up = action_row_up = on_mouse_scroll_up = partialmethod(_move, -1, 0)
    action_page_down, action_page_up = partialmethod(_move, 0, 1), partialmethod(_move, 0, -1)

    def _jump(self, action: str) -> Steps[None]:
        yield from self._answers.jump(action)
        if action == "bottom":
            yield from self.cursor.place(self.cursor.viewport.visible()[-1][0], -1)
        else:
            yield from self.cursor.start()

    def _begin_jump(self, action: str) -> None:
        self._begin(self._jump(action))

    action_top = partialmethod(_begin_jump, "top")
    action_bottom = partialmethod(_begin_jump, "bottom")
    action_next_step = partialmethod(_begin_jump, "next_step")
    action_previous_step = partialmethod(_begin_jump, "previous_step")
    action_final_answer = partialmethod(_begin_jump, "final_answer")

    def on_click(self, event: events.Click) -> None:
        area = self._answers.query_one(f"#{SIDES[self._session.cursor.side]}").region
        places = self.cursor.viewport.visible()
        if area.contains_point(event.screen_offset) and places:
            index, row = places[max(0, min(event.screen_y - area.y - 1, len(places) - 1))]
            self._begin(self.cursor.place(index, row=row, column=max(0, event.screen_x - area.x - 2)))

    def action_extend(self) -> None:
        self.cursor.toggle_extending()

    def _store(self, why: str | None = None) -> None:
        """Within a quote that is marked already, only its reason can change."""
        mark, quote = self._marked, self.cursor.quote
        if not (mark and quote.strip() in mark.quote):
            self._session.marking.confabulate(quote, why or "")
        elif why is not None:
            self._session.marking.confabulate(mark.quote, why)
        self.dismiss()

    def action_next_unfinished(self) -> None:
        self._store()

    def action_note(self) -> None:
        why = self._marked.why if self._marked else ""
        self.app.push_screen(TextDialog("Why is it false?", self._store, why, keeps_draft=True))

    def action_confabulation(self) -> None:
        if not (mark := self._marked):
            self.dismiss()
        elif self._has_moved:
            self._withdraw(mark.quote)
        else:
            # The cursor starts on a marked part only if all are, and the key may have been pressed twice.
            yes = option("y", "yes, withdraw it", partial(self._withdraw, mark.quote))
            self.app.push_screen(Choice("Withdraw this confabulation?", [yes]))

    def _withdraw(self, quote: str) -> None:
        self._session.marking.withdraw_confabulation(quote)
        self.app.tell(f"Withdrew that confabulation. {self.app.keymap.label('undo')} brings it back.")
        self.dismiss()

    def action_back(self) -> None:
        self.dismiss()
