"""The review screen: scoring keys, and moving between cases."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import TYPE_CHECKING

from textual.geometry import Offset

from reviewtui.cases.keys import Keymap
from reviewtui.reports.render.spans import Row
from reviewtui.text import count, one_line
from reviewtui.ui.review.opinions import contradicted
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.review.session import Session
from reviewtui.ui.review.tagging import TagsInUse
from reviewtui.ui.screens.confabulating import ConfabulationMarker, QuoteCursor, SuspectNavigator
from reviewtui.ui.screens.live_updates import LiveUpdates
from reviewtui.ui.screens.panes import Panes
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint, key_bar, progress_bar, title_bar
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.widgets.pages import PageName, PairingPages
from reviewtui.ui.widgets.pane import FRAME_WIDTH, Highlights

if TYPE_CHECKING:
    from reviewtui.ui.screens.amending import CaseEditor


def read_ahead(screen: Panes, ready: dict[int, PairingPages], chosen: PageName | None) -> None:
    """Lays out the pairings that a key may lead to, and adds them to `ready` by position."""
    session = screen.session
    for position in {
        session.queue.next_unfinished(session.cursor.position),
        (session.cursor.position + 1) % len(session.queue),
    } - set(ready):
        if position is not None and session.queue[position].case != session.pairing.case.id:
            reading = ready[position] = screen.reading_of(session.queue.pairing_at(position))
            sides = reading.pairing.sides
            for side in sides:
                page = reading.page(reading.first_page(chosen), side)
                page.rows_up_to(screen.size.width // len(sides) - FRAME_WIDTH, screen.size.height)


SCORING = ("only_a", "only_b", "both", "neither")
_CRITERION_WORDS, _PREFERENCE_WORDS = ("only A", "only B", "both", "neither"), ("A", "B", "tie", "both bad")
_LATER_HINTS = (
    *(("checks", "checks"), ("diff", "diff"), ("hedge", "hedged"), ("note", "note"), ("cases", "cases")),
    *(("scorecards", "scorecards"), ("reveal", "reveal")),
)


def title(screen: Panes, width: int) -> Row:
    session, case = screen.session, screen.session.pairing.case
    left = [(one_line(case.category), "accent"), (" · ", "faint"), (one_line(case.id), "strong")]
    if (repeats := session.pairing.repeats) != [1]:
        left.append((f" · repeat {', '.join(map(str, repeats))}", "dim"))
    modes = [
        (f"{name}  ", "warn") for name, is_on in (("tied", screen.tied), ("zoomed", screen.zoomed)) if is_on
    ]
    known = "revealed" if session.pairing.revealed else "seen" if session.queue.models[1:] else "not blind"
    sight = ("blind", "dim") if session.is_blind else (known, "warn")
    words, done, total = session.queue.progress(session.cursor.position)
    progress = progress_bar(done, total, 12 if width < 120 else 24)
    place = (f"{words} ", "@do:cases")
    return title_bar(left, [*modes, place, *progress, ("  ", ""), sight], width)


def hints(screen: Panes, would_withdraw: bool) -> list[tuple[str, str] | Row]:
    """The keys to show at the foot, in order of need, since the last may not fit."""
    label, pairing = screen.keymap.label, screen.session.pairing
    words = _PREFERENCE_WORDS if screen.session.cursor.on_preference else _CRITERION_WORDS
    alone = [("meets", "meets"), ("misses", "misses")]
    scoring = list(zip(SCORING, words, strict=True)) if pairing.is_pair else alone
    if screen.session.cursor.row < 0:
        scoring = [("meets", "passes"), ("misses", "fails"), ("checks", "readings")]
    tone = "good strong" if pairing.finished else "dim"
    onward = hint(label("next_unfinished"), "next", "@do:next_unfinished", tone)
    if screen.session.selection.moves_on and not pairing.finished:
        onward = hint(label("next_case"), "skip", "@do:next_case")
    fatal = ("confabulation", "withdraw" if would_withdraw else "invented")
    has_suspects = any(screen.reading.spots(side).distinct for side in pairing.sides)
    suspect = [("next_suspect", "suspect")] if has_suspects else []
    real = "real commit" if screen.reading.has_commit else "reference"
    reference = [("reference", real)] if screen.reading.has_reference else []
    has_turns = any(answer.messages for answer in pairing.answers)
    path = [("next_step", "step"), ("final_answer", "final"), ("unfold", "unfold")] if has_turns else []
    later = [*path, ("prompt", "prompt"), *reference, *_LATER_HINTS]
    patch = [("patch", "text" if screen.page == "patch" else "patch")] if screen.reading.has_patch else []
    jumps = {"patch": "file", "diff": "file", "checks": "failure"} if patch else {}
    later[:0] = [("next_step", jumps[screen.page])] if screen.page in jumps else []
    return [*scoring, fatal, onward, *patch, ("undo", "undo"), *suspect, *later, ("help", "help")]


def quoting_hints(keymap: Keymap) -> list[tuple[str, str] | Row]:
    return [
        [(" Quote the invention: ", "bad strong")],
        hint(f"{keymap.label('scroll_down')} {keymap.label('scroll_up')}", "move"),
        hint("v", "extend"),
        ("next_unfinished", "confirm"),
        ("back", "cancel"),
    ]


class Contradictions:
    """Says when a finished pairing contradicts the reviewer's hidden marks, and restores those."""

    def __init__(self, host: Host, session: Session) -> None:
        self._host, self._session = host, session
        self._just_told: Pairing | None = None

    @contextmanager
    def around_input(self) -> Iterator[None]:
        """Goes around one key or click."""
        session, told = self._session, self._just_told
        before, was_finished = session.pairing, session.pairing.finished
        yield
        self._just_told, key = None, self._host.keymap.label
        if session.pairing is not before:
            if told and told.refs == before.refs != session.pairing.refs:
                # Enter often follows the last mark too soon for the message to be read.
                back = f"Go back to '{told.case.id}', where {key('restore')} restores it."
                self._host.tell(f"You had marked an answer there otherwise in another pairing. {back}")
        elif not was_finished and (marks := contradicted(session.workspace, before)):
            self._just_told, first = before, marks[0]
            said = f"{SIDES[before.refs.index(first.ref)]} {'meets' if first.met else 'misses'}"
            wording = first.criterion if len(first.criterion) <= 60 else f"{first.criterion[:59]}…"
            more = f", and {count(len(marks) - 1, 'more mark')} differed" if marks[1:] else ""
            self._host.tell(
                f"In another pairing you said that {said} '{wording}'{more}. "
                f"{key('restore')} restores {'them' if more else 'that'}."
            )

    def restore(self) -> None:
        if marks := contradicted(self._session.workspace, self._session.pairing):
            self._session.marking.apply(marks)
            self._host.tell(f"Restored {count(len(marks), 'earlier mark')}.")
        else:
            self._host.tell("There is no earlier mark to restore.")


class Review(Panes):
    def __init__(self, host: Host, session: Session) -> None:
        super().__init__(host, session)
        self._ahead: dict[int, PairingPages] = {}
        self._moved_by_itself = False
        self._updates = LiveUpdates(host, session, self)
        self._contradictions = Contradictions(host, session)
        self._suspects = SuspectNavigator(self)
        self._marker = ConfabulationMarker(self, self._suspects)
        self._tags = TagsInUse(session)

    @property
    def quoting(self) -> QuoteCursor | None:
        return self._marker.quoting

    def draw(self, width: int, height: int) -> list[Row]:
        if self.entry:
            last = self.entry.draw(width, "enter done · esc cancel ")
        elif self.quoting:
            last = key_bar(self.keymap, quoting_hints(self.keymap), width)
        else:
            last = key_bar(self.keymap, hints(self, self._marker.would_withdraw()), width)
        return [title(self, width), *self.body(width, height), last]

    def highlights(self, side: int) -> Highlights:
        quoted = self.quoting.lines if self.quoting and side == self.session.cursor.side else ()
        suspect = None if self.quoting else self._suspects.in_view(side)
        return Highlights(self.pattern, cursor=quoted, suspect_at=suspect[1] if suspect else None)

    def can_go_back(self) -> bool:
        return bool(self.quoting) or super().can_go_back()

    def press(self, key: str) -> None:
        if self.quoting and key == "v":
            self.quoting.toggle_extending()
        else:
            super().press(key)

    def do(self, action: str) -> None:
        if action not in SCORING:
            self.fit(*self.size)
        if self.quoting and action not in ("quit", "theme", "help"):
            self._marker.do(self.quoting, action)
        elif self.session.pairing.is_equal and action in self._one_sided():
            self.host.tell("A and B are the same text, so they take the same marks and are a tie.")
        elif self.session.selection.moves_on:
            self._then_move_on(action)
        else:
            super().do(action)

    def _one_sided(self) -> tuple[str, ...]:
        """The actions that would put one answer above the other."""
        return ("only_a", "only_b", *(("meets", "misses") if self.session.cursor.on_preference else ()))

    def _then_move_on(self, action: str) -> None:
        """A key that finishes the screen moves on. A click does not, since it may be a double one."""
        moved, self._moved_by_itself = self._moved_by_itself, False
        if moved and action == "next_unfinished":
            # Pressed from habit, it would skip a case and send the next key to the one after.
            self.host.tell(f"This is already the next case. {self.keymap.label('next_case')} skips it.")
            return
        super().do(action)
        if action in (*SCORING, "meets", "misses") and self.session.pairing.finished:
            self.do_next_unfinished()
            self._moved_by_itself = not self.session.pairing.finished

    def click(self, at: Offset, spot: str) -> None:
        kind, *numbers = spot.split(":")
        side, session = self.side_at(at), self.session
        if self.entry:
            return
        if self.quoting and side == session.cursor.side:
            self._marker.click(self.quoting, at)
        elif kind in ("row", "mark") and not self.quoting:
            session.cursor.row = row = int(numbers[0])
            if kind == "mark":
                session.cursor.side = int(numbers[1])
                session.marking.score_focused(
                    session.cursor.on_preference or not session.pairing.met(row, session.cursor.side)
                )
        else:
            if side is not None and not self.quoting:
                self.focus(side)
            super().click(at, spot)

    def do_only_a(self) -> None:
        self.session.marking.score_row(True, False)

    def do_only_b(self) -> None:
        if self.session.pairing.is_pair:
            self.session.marking.score_row(False, True)

    def do_both(self) -> None:
        self.session.marking.score_row(True, True)

    def do_neither(self) -> None:
        self.session.marking.score_row(False, False)

    def do_meets(self) -> None:
        self.session.marking.score_focused(True)

    def do_misses(self) -> None:
        self.session.marking.score_focused(False)

    def do_clear(self) -> None:
        self.session.marking.clear_row()

    def do_hedge(self) -> None:
        self.session.marking.toggle_hedge()

    def do_note(self) -> None:
        side = self.session.cursor.side
        self.entry = LineInput(
            f"note on {SIDES[side]}", self.session.pairing.note(side), self.session.marking.write_note
        )
        self.entry.complete, self.entry.keeps_draft = self._tags.completer(), True

    def do_next_suspect(self) -> None:
        self.work("Reading", self._suspects.go_to_next(), holds_all=True)

    def do_confabulation(self) -> None:
        if self._marker.would_withdraw():
            self.session.marking.withdraw_confabulation()
        else:
            self.work("Reading", self._marker.start(), holds_all=True)

    def do_overrule(self) -> None:
        from reviewtui.ui.screens.overruling import overrule

        overrule(self)

    def do_row_up(self) -> None:
        self.session.cursor.move_row(-1)

    def do_row_down(self) -> None:
        self.session.cursor.move_row(1)

    def _case_editor(self) -> "CaseEditor":
        from reviewtui.ui.screens.amending import CaseEditor

        return CaseEditor(self)

    def do_add_criterion(self) -> None:
        self._case_editor().add()

    def do_reword(self) -> None:
        self._case_editor().reword()

    def do_waive(self) -> None:
        self._case_editor().waive()

    def do_edit_case(self) -> None:
        self._case_editor().edit()

    def do_restore(self) -> None:
        self._contradictions.restore()

    def do_undo(self) -> None:
        self._replay(self.session.undo, "Nothing to undo.")

    def do_redo(self) -> None:
        self._replay(self.session.redo, "Nothing to redo.")

    def _replay(self, replay: Callable[[], bool], otherwise: str) -> None:
        try:
            if not replay():
                self.host.tell(otherwise)
            elif self.session.recorder.kept_later_marks:
                self.host.tell("That was changed elsewhere since, so it stays as it is.")
        finally:
            if self.session.pairing is not self.reading.pairing:
                self._ahead.clear()
                self.read(self.reading_of(self.session.pairing))

    def do_reveal(self) -> None:
        self.session.marking.reveal()
        self._read_again()

    def resume(self) -> None:
        """Reads the case again, since another screen may have withdrawn a mark."""
        self._ahead.clear()
        self._updates.notice_texts(self.reading.pairing)
        self._updates.catch_up(always=True)
        self._read_again()

    @contextmanager
    def around_input(self) -> Iterator[None]:
        self._updates.catch_up()
        with self._contradictions.around_input():
            yield

    def tick(self) -> bool:
        return self._updates.tick()

    @property
    def is_composing(self) -> bool:
        return bool(self.entry or self.quoting)

    def show_newer(self, *, same_texts: bool, same_pages: bool) -> None:
        """Shows the session's pairing after it was read again, disturbing as little as it can."""
        self._ahead.clear()
        if same_pages:
            self.reading.pairing = self.session.pairing
        elif same_texts:
            self._read_again()
        else:
            self.read(self.reading_of(self.session.pairing))

    def _read_again(self) -> None:
        earlier, self.reading = self.reading, self.reading_of(self.session.pairing)
        self.reading.keep_places_of(earlier)
        if self.quoting:
            self.quoting.viewport = self.viewport(self.session.cursor.side)
            self.quoting.viewport.line(self.quoting.lines.stop)
        else:
            self.load()

    def go_to(self, position: int) -> None:
        ready = self._ahead.get(position)
        self._ahead.clear()
        self.session.go_to(position, ready.pairing if ready else None)
        self.read(ready or self.reading_of(self.session.pairing))

    def prepare(self) -> None:
        import_module("filelock")  # The first mark would otherwise wait for it.
        read_ahead(self, self._ahead, self._chosen)

    def do_next_unfinished(self) -> None:
        if (position := self.session.onward()) is None:
            self.do_scorecards()
        elif position == self.session.cursor.position:
            self.host.tell("Score this one first: a guided review skips no case.")
        else:
            self.go_to(position)

    def do_next_case(self) -> None:
        self.go_to((self.session.cursor.position + 1) % len(self.session.queue))

    def do_previous_case(self) -> None:
        self.go_to((self.session.cursor.position - 1) % len(self.session.queue))

    def do_cases(self) -> None:
        from reviewtui.ui.screens.case_list import CaseList

        self.host.open(CaseList(self.host, self.session, self.go_to))

    def do_scorecards(self) -> None:
        from reviewtui.ui.screens.results import Scorecards

        self.host.open(Scorecards(self.host, self.session))

    def do_audit(self) -> None:
        from reviewtui.ui.screens.results import AuditScreen

        self.host.open(AuditScreen(self.host, self.session))
