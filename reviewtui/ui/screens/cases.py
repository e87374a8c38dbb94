"""`reviewtui cases`: each task beside its tests, with what is in doubt marked."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial, partialmethod

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.events import Callback

from reviewtui.capture.doubts import Doubt, doubts_of
from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row, padded
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import one_line
from reviewtui.ui.bindings import SCROLLING, Scrolls, bindings, fixed
from reviewtui.ui.review.sorting import Sorting
from reviewtui.ui.screens.amending import edit_case
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.dialogs import Choice, TextDialog, choice_of, option
from reviewtui.ui.screens.document import Help
from reviewtui.ui.widgets.bars import flagged, frame_hint
from reviewtui.ui.widgets.case_pages import CasePages
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, Highlights, box
from reviewtui.ui.widgets.listing import Listing
from reviewtui.ui.widgets.rows import Pane, Rows

_KEYS = (
    ("next_unfinished", "Keep the case, and go on to the next that waits"),
    ("edit_case", "Edit its file in $EDITOR"),
    ("r", "Retire it. Its records are kept"),
    ("waive", "Waive a test for every model"),
    ("m", "Move it to another category"),
    ("undo", "Undo"),
    ("reference", "The real change, or the reference, in place of the tests"),
    ("prompt", "All that a model is sent, in place of the task"),
    ("next_match", "Next mark"),
    ("row_down row_up", "Another case"),
    ("scroll_down scroll_up page_down", "Scroll"),
    ("focus_other zoom", "Focus the other side; zoom it"),
    ("quit", "Quit. Everything is already saved"),
)
_AHEAD = 30  # The doubts of this many cases around the open one are worked out between keys.


class Cases(Scrolls, Page):
    BINDINGS = bindings(
        *(*SCROLLING, "row_up", "row_down", "next_case", "previous_case"),
        *("focus_a", "focus_b", "focus_other", "zoom", "next_match", "reference", "prompt"),
        next_unfinished="keep",
        edit_case="edit",
        waive="waive",
        undo="undo",
        quit="quit",
    ) + fixed(retire=("r", "retire"), move=("m", "move"))

    def __init__(self, sorting: Sorting) -> None:
        super().__init__()
        self._sorting, self._listing = sorting, Listing()
        self._listing.can_focus, self._listing.length = False, len(sorting.cases)
        self._doubts: dict[str, tuple[Case, list[Doubt]]] = {}
        self._pages = CasePages(sorting.workspace.root, sorting.case)
        self._side, self._is_zoomed = 1, False
        self._is_turned = [False, False]  # Whether each side shows its other page.
        self._drawn: Viewport | None = None

    def body(self) -> ComposeResult:
        yield from (self._listing, Rows(id="doubts"))
        with Horizontal(id="panes"):
            yield from (Pane(f"side-{side}", lambda side=side: [self._view(side)]) for side in (0, 1))  # type: ignore[misc]

    def _view(self, side: int) -> Viewport:
        if self._pages.case != self._sorting.case:
            self._pages = CasePages(self._sorting.workspace.root, self._sorting.case)
        if self._is_turned[side]:
            return self._pages.change if side else self._pages.sent
        return self._pages.tests if side else self._pages.task

    def _known_doubts(self, case: Case) -> list[Doubt] | None:
        known = self._doubts.get(case.id)
        return known[1] if known and replace(known[0], kept=case.kept, retired=case.retired) == case else None

    def _own_doubts(self) -> list[Doubt]:
        """Those of the open case, which never shows without them."""
        if (doubts := self._known_doubts(case := self._sorting.case)) is None:
            doubts = doubts_of(self._sorting.workspace, case)
            self._doubts[case.id] = (case, doubts)
        return doubts

    def prepare(self) -> None:
        if not any(worker.group == "doubts" and worker.is_running for worker in self.workers):
            self.run_worker(self._read_ahead, group="doubts", thread=True)

    def _read_ahead(self) -> None:
        cases, index = self._sorting.cases, self._sorting.index
        for case in (*cases[index : index + _AHEAD], *cases[max(0, index - _AHEAD) : index]):
            if self._known_doubts(case) is None and not self.app.is_leaving:
                with suppress(UserError):  # It is said when the case is opened.
                    self._doubts[case.id] = (case, doubts_of(self._sorting.workspace, case))
                    self.post_message(Callback(self.app.inputs.wake))

    def _marks(self) -> re.Pattern[str] | None:
        patterns = [each for doubt in self._own_doubts() for each in doubt.patterns if each]
        return re.compile("|".join(patterns)) if patterns else None

    def draw(self, width: int, height: int) -> None:
        sorting, case = self._sorting, self._sorting.case
        counts = [
            (f"{sorting.index + 1:,} of {len(sorting.cases):,}", ""),
            (f" · {sorting.left:,} left", "dim"),
        ]
        self.show_title([("Cases", "strong"), (f"  {one_line(case.path)}", "dim")], counts)
        self.show("doubts", doubts := self._doubt_rows(width, max(2, height // 5)))
        listed = 0 if self._is_zoomed or height < 20 else min(len(sorting.cases), height // 6) + 1
        self._listing.index = sorting.index
        self._listing.display, self._listing.styles.height = bool(listed), listed
        flags = min(22, width // 4)
        category = min(flags, max(8, *(len(each.category) for each in sorting.cases)))
        columns = [("", 1), ("case", width - category - flags - 11), ("category", category), ("flags", flags)]
        self._listing.show(columns, lambda index: self._row(sorting.cases[index]), listed)
        room = height - 2 - listed - len(doubts)
        for side, size in enumerate((width * 2 // 5, width - width * 2 // 5)):
            size = width * (side == self._side) if self._is_zoomed else size
            self.show(f"side-{side}", self._pane(side, size, room) if size else [])
        self._drawn = self._view(self._side)
        keys = ["next_unfinished", "edit_case", "retire", "waive", "move", "undo", "quit"]
        self.offer(keys if sorting.left else ["quit", *keys[:-1]], self.hint("help", "keys"))

    def _row(self, case: Case) -> list[Row]:
        doubts = self._known_doubts(case)
        waiting = ("!", "warn") if doubts else ("·", "faint")
        sign = ("✗", "bad") if case.retired else ("✓", "good") if case.kept else waiting
        flags = "…" if doubts is None else ", ".join(dict.fromkeys(each.kind for each in doubts))
        tone = "dim" if case.retired or case.kept or doubts is None else "warn"
        name = (one_line(case.id), "dim" * case.retired)
        return [[sign], [name], [(one_line(case.category), "dim")], [(flags, tone)]]

    def _doubt_rows(self, width: int, most: int) -> list[Row]:
        said = [[(one_line(each.says), "warn")] for each in self._own_doubts()]
        if fault := self._sorting.fault:
            edit, undo = map(self.app.keymap.label, ("edit_case", "undo"))
            way_out = f"{edit} edits again, and {undo} takes the edit back."
            said = [[(f"Not loaded: {way_out} {one_line(fault)}", "bad")]]
        rows = flagged("!", said, width, most) or [[("   Nothing is flagged.", "dim")]]
        return [padded(row, width) for row in rows]

    def _pane(self, side: int, width: int, height: int) -> list[Row]:
        case, view, is_turned = self._sorting.case, self._view(side), self._is_turned[side]
        graded_by = ("Tests", "Real change") if case.repo and case.repo.fix else ("Checks", "Reference")
        names, action = (graded_by, "reference") if side else (("Task", "As sent"), "prompt")
        title = (
            [(names[is_turned], "strong")],
            frame_hint(self.app.keymap, action, names[not is_turned].lower()),
        )
        author = [(f"written by {one_line(case.written_by)}", "dim")] if case.written_by and not side else []
        view.resize(width - FRAME_WIDTH, height - FRAME_HEIGHT)
        marks, focused = self._marks(), side == self._side
        to_mark = frame_hint(self.app.keymap, "next_match", "next mark") if marks and focused else []
        return box(view, title, focused=focused, footer=(author, to_mark), highlights=Highlights(marks))

    def on_listing_chosen(self, event: Listing.Chosen) -> None:
        self._sorting.index = event.index

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        self._side = {"side-0": 0, "side-1": 1}.get(event.widget.id or "", self._side)

    # Keys that read.

    def _go(self, step: int) -> None:
        self._sorting.index = max(0, min(len(self._sorting.cases) - 1, self._sorting.index + step))

    def _turn(self, side: int) -> None:
        self._side, self._is_turned[side] = side, not self._is_turned[side]

    def _focus_side(self, side: int) -> None:
        self._side = side

    def scrolled(self) -> list[Viewport]:
        # A key that was typed ahead may be the first to use this page, which drawing gives its size.
        if (view := self._view(self._side)) is not self._drawn:
            self.redraw()
        return [view]

    action_row_down = action_next_case = partialmethod(_go, 1)
    action_row_up = action_previous_case = partialmethod(_go, -1)
    action_prompt, action_reference = partialmethod(_turn, 0), partialmethod(_turn, 1)
    action_focus_a, action_focus_b = partialmethod(_focus_side, 0), partialmethod(_focus_side, 1)

    def action_focus_other(self) -> None:
        self._side = 1 - self._side

    def action_zoom(self) -> None:
        self._is_zoomed = not self._is_zoomed

    def action_next_match(self) -> None:
        for side in (self._side, 1 - self._side):
            view, marks = self._view(side), self._marks()
            if marks and (found := [at for at, line in view.lines_from(0) if marks.search(line.source)]):
                self._side, last = side, view.visible()[-1][0]
                view.jump(next((at for at in found if at > last), found[0]), 2)
                return
        self.app.tell("Nothing is marked here.")

    def action_back(self) -> None:
        self._is_zoomed, self._is_turned = False, [False, False]

    def action_help(self) -> None:
        self.app.push_screen(Help(_KEYS))

    # Keys that change a case.

    def action_next_unfinished(self) -> None:
        self.app.tell(self._sorting.keep())

    def action_retire(self) -> None:
        self.app.tell(self._sorting.retire())

    def action_undo(self) -> None:
        self.app.tell(self._sorting.undo())

    def action_waive(self) -> None:
        if tests := self._sorting.waivable():
            waive = partial(self._told, self._sorting.waive)
            self.app.push_screen(choice_of("Waive which test for every model?", tests, waive))
        else:
            self.app.tell("No test of this case is known by name yet.")

    def action_move(self) -> None:
        known, move = self._sorting.categories, partial(self._told, self._sorting.move)

        def complete(word: str) -> list[str]:
            return [each for each in known if each.startswith(word)]

        def type_one() -> None:
            self.app.push_screen(TextDialog("Move to the category", move, complete=complete))

        if len(known) > 9:
            type_one()
            return
        options = [option(str(at), one_line(name), partial(move, name)) for at, name in enumerate(known, 1)]
        options.append(option("n", "a new one", type_one))
        self.app.push_screen(Choice("Move to which category?", options))

    def _told(self, change: Callable[[str], str], text: str) -> None:
        self.app.tell(change(text))

    def action_edit_case(self) -> None:
        edit_case(self.app, self._sorting.case, partial(self._sorting.take_edit, self._sorting.saved()))
