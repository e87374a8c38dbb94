"""Where the reviewer is: which pairing, which row of it, and which answer has the focus."""

from reviewtui.ui.review.pairing import Pairing, PreferenceOnly


class Cursor:
    """Rows count from 0 through the criteria to the preference. Unsure checks have the rows below 0."""

    def __init__(self, position: int, pairing: Pairing) -> None:
        self.enter(position, pairing)

    def enter(self, position: int, pairing: Pairing) -> None:
        self.position, self.pairing = position, pairing
        self.side, self.row = 0, pairing.first_open_row()
        self.focus_on_doubt()

    @property
    def first_row(self) -> int:
        """The first row that is asked for."""
        pairing = self.pairing
        return pairing.rows - 1 if isinstance(pairing, PreferenceOnly) else -len(pairing.doubts)

    @property
    def on_preference(self) -> bool:
        return self.pairing.is_pair and self.row == self.pairing.rows - 1

    def go_to_row(self, row: int) -> None:
        self.row = max(self.first_row, min(row, self.pairing.rows - 1))

    def move_row(self, step: int) -> None:
        self.go_to_row(self.row + step)

    def leave_filled_row(self) -> None:
        self.move_row(self.pairing.is_filled(self.row))

    def focus_on_doubt(self) -> None:
        """On an unsure check's row, the focus goes to an answer that waits there."""
        if self.row < 0:
            pairing, check = self.pairing, self.pairing.doubts[self.row]
            waiting = (side for side in pairing.sides if pairing.ruling(check, side).status == "unsure")
            self.side = next(waiting, self.side)

    def stay_on(self, position: int, pairing: Pairing) -> None:
        """Takes a newer reading of the same pairing, and stays on the criterion that it was on."""
        self.position, self.row, self.pairing = position, self._row_in(pairing), pairing

    def _row_in(self, after: Pairing) -> int:
        before, row = self.pairing, self.row
        if sorted(ref.hash for ref in before.refs) != sorted(ref.hash for ref in after.refs):
            return after.first_open_row()
        if row < 0:
            check, doubts = before.doubts[row], after.doubts
            return doubts.index(check) - len(doubts) if check in doubts else after.first_open_row()
        if row >= len(before.case.criteria):
            return max(0, after.rows - 1) if before.is_pair else 0
        text = before.case.criteria[row].text
        rows = (index for index, each in enumerate(after.case.criteria) if text in (each.text, *each.was))
        return next(rows, max(0, min(row, after.rows - 1)))
