"""The labels that each scoring key makes, and where it leaves the cursor."""

from collections.abc import Iterable, Mapping

from reviewtui.cases.model import Check
from reviewtui.records import Confabulation, Hedge, Label, Mark, Note, Overrule, Preference, Reveal, Winner
from reviewtui.ui.review.blindness import Blindness
from reviewtui.ui.review.cursor import Cursor
from reviewtui.ui.review.recorder import Recorder

WINNERS: dict[tuple[bool, bool], Winner] = {
    (True, False): "first",
    (False, True): "second",
    (True, True): "tie",
    (False, False): "both_bad",
}


class Marking:
    """A method that cannot store raises StoreError, with nothing changed."""

    def __init__(self, cursor: Cursor, recorder: Recorder, blindness: Blindness, is_shuffled: bool) -> None:
        self._cursor, self._recorder = cursor, recorder
        self._blindness, self._is_shuffled = blindness, is_shuffled

    def score_row(self, a: bool, b: bool) -> None:
        cursor, pairing = self._cursor, self._cursor.pairing
        if a != b and pairing.is_equal:
            return
        if cursor.row < 0:
            self._settle({side: (a, b)[side] for side in self._sides_in_doubt()})
        elif cursor.on_preference:
            # The same key again is no step, or undo would say that it undid what still stands.
            held, given = pairing.preference, self._preference(WINNERS[a, b])
            if not (held and held.winner == given.winner and held.shuffled >= given.shuffled):
                self.apply([given])
        elif pairing.rows:
            if any(pairing.met(cursor.row, side) != (a, b)[side] for side in pairing.sides):
                self.apply([self._mark(side, (a, b)[side]) for side in pairing.sides])
            cursor.move_row(1)

    def score_focused(self, met: bool) -> None:
        cursor = self._cursor
        if cursor.row < 0:
            in_doubt = self._sides_in_doubt()
            self._settle({cursor.side if cursor.side in in_doubt else in_doubt[0]: met})
        elif cursor.on_preference:
            prefers_a = met == (cursor.side == 0)
            self.score_row(prefers_a, not prefers_a)
        elif cursor.pairing.rows:
            self.apply([self._mark(cursor.side, met)] * (cursor.pairing.met(cursor.row, cursor.side) != met))
            cursor.leave_filled_row()

    def clear_row(self) -> None:
        row, pairing = self._cursor.row, self._cursor.pairing
        if row < 0:
            self._settle(dict.fromkeys(self._sides_in_doubt()))
        elif self._cursor.on_preference:
            self.apply([self._preference(None)] if pairing.preference else [])
        elif pairing.rows:
            self.apply(self._mark(side, None) for side in pairing.sides if pairing.met(row, side) is not None)

    def _sides_in_doubt(self) -> list[int]:
        return self._cursor.pairing.sides_in_doubt(self._cursor.pairing.doubts[self._cursor.row])

    def _settle(self, by_side: Mapping[int, bool | None]) -> None:
        """Gives the reviewer's word on the unsure check of this row."""
        cursor, pairing = self._cursor, self._cursor.pairing
        definition = pairing.case.check_hash(pairing.doubts[cursor.row])
        given = [self._label(Overrule, side, check=definition, passed=said) for side, said in by_side.items()]
        self.apply(given[:1] if pairing.is_equal else given)
        cursor.move_row(None not in by_side.values() and pairing.is_filled(cursor.row))
        cursor.focus_on_doubt()

    def confabulate(self, quote: str, why: str = "") -> None:
        """Adds a quote to the focused answer's others, or gives a marked one a new reason."""
        cursor, pairing, why = self._cursor, self._cursor.pairing, why.strip()
        held = next((mark for mark in pairing.own(Confabulation, cursor.side) if mark.quote == quote), None)
        if held and held not in pairing.shown(Confabulation, cursor.side):
            why = why or held.note  # The reviewer cannot have meant to clear what the screen hides.
        elif held and held.note == why:
            return
        self.apply([self._label(Confabulation, cursor.side, quote=quote, note=why)])
        if pairing.rows and pairing.is_filled(cursor.row) and not pairing.finished:
            cursor.row = pairing.first_open_row()

    def withdraw_confabulation(self, quote: str) -> None:
        """Withdraws this quote on every answer with this text, since it was copied to all."""
        pairing = self._cursor.pairing
        marks = pairing.evidence.same_text(Confabulation, pairing.refs[self._cursor.side])
        own = (mark for mark in marks if (mark.by, mark.quote) == (pairing.reviewer, quote))
        self._recorder.take_step([mark.cleared() for mark in own])

    def toggle_hedge(self) -> None:
        side = self._cursor.side
        self.apply([self._label(Hedge, side, withdrawn=self._cursor.pairing.is_hedged(side))])

    def write_note(self, text: str) -> None:
        if text.strip() != self._cursor.pairing.note(self._cursor.side):
            self.apply([self._label(Note, self._cursor.side, text=text.strip())])

    def overrule(self, check: Check, passed: bool | None, reason: str = "") -> None:
        """Puts the reviewer's verdict in place of the check's on the focused answer. None withdraws it."""
        definition = self._cursor.pairing.case.check_hash(check)
        self.apply([self._label(Overrule, self._cursor.side, check=definition, passed=passed, reason=reason)])

    def reveal(self) -> None:
        """Records that the names were shown. It is no step, since what was seen cannot be undone."""
        pairing = self._cursor.pairing
        if not pairing.revealed:
            reveals = [self._label(Reveal, side) for side in pairing.sides]
            self._recorder.store([copy for reveal in reveals for copy in pairing.for_each_repeat(reveal)])

    def apply(self, labels: Iterable[Label]) -> None:
        """Stores labels as one step, with their copies for equal answers."""
        self._recorder.take_step(self._cursor.pairing.in_step(list(labels)))

    def _label(self, kind: type[Label], side: int, **fields: object) -> Label:
        pairing = self._cursor.pairing
        return kind(ref=pairing.refs[side], by=pairing.reviewer, beside=pairing.beside(side), **fields)  # type: ignore[arg-type]

    def _mark(self, side: int, met: bool | None) -> Label:
        criterion = self._cursor.pairing.case.criteria[self._cursor.row]
        return self._label(Mark, side, criterion=criterion.text, met=met)

    def _preference(self, winner: Winner | None) -> Preference:
        pairing = self._cursor.pairing
        first, second = pairing.refs
        by, blind, shuffled = pairing.reviewer, self._blindness.holds_for(pairing), self._is_shuffled
        return Preference(ref=first, second=second, by=by, winner=winner, blind=blind, shuffled=shuffled)
