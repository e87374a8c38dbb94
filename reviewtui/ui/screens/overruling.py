"""Overruling a check on the focused answer: which check, and why."""

from typing import NamedTuple

from reviewtui.cases.model import Check
from reviewtui.errors import UserError
from reviewtui.records import Ref
from reviewtui.reports.render.conversation import CHECK_SIGNS
from reviewtui.reports.render.spans import Row, clipped, spread, width_of
from reviewtui.store.evidence import Ruling
from reviewtui.text import one_line
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.chooser import Chooser
from reviewtui.ui.screens.panes import Panes
from reviewtui.ui.widgets.bars import hint, title_bar
from reviewtui.ui.widgets.line_input import LineInput

_DOES = {True: "pass it", False: "fail it", None: "withdraw your overrule"}


class OverruleChoice(NamedTuple):
    ref: Ref
    check: Check
    ruling: Ruling
    passed: bool | None  # None withdraws the reviewer's own overrule.


def overrule(review: Panes) -> None:
    choices = _choices(review.session)
    if not choices:
        review.host.tell("This case has no check to overrule.")
    elif choices[1:]:
        review.host.open(CheckChooser(review, choices))
    else:
        _take(review, choices[0])


def _choices(session: Session) -> list[OverruleChoice]:
    pairing, choices = session.pairing, []
    ref = pairing.refs[session.cursor.side]
    for check in dict.fromkeys(pairing.case.checks):
        ruling = pairing.evidence.ruling(ref, check)
        if any(each.by == pairing.reviewer for each in ruling.overrules):
            choices.append(OverruleChoice(ref, check, ruling, None))
        else:
            # A check with no result has no opposite, so it offers both.
            choices += [
                OverruleChoice(ref, check, ruling, passed)
                for passed, status in ((True, "passed"), (False, "failed"))
                if ruling.status != status
            ]
    return choices


def _take(review: Panes, choice: OverruleChoice) -> None:
    session, name = review.session, one_line(choice.check.label)
    side, short = SIDES[session.cursor.side], name if len(name) <= 24 else f"{name[:23]}…"
    if choice.passed is None:
        _store(session, choice)
        review.host.tell(f"Withdrew your overrule of '{short}' on {side}.")
        return

    if choice.ruling.machine == "unsure":
        _store(session, choice)
        review.host.tell(f"{side} {'passes' if choice.passed else 'fails'} '{short}'.")
        return

    def submit(reason: str) -> None:
        if not reason.strip():
            raise UserError("An overrule needs a reason.", "Type one, or press esc.")
        _store(session, choice, reason.strip())

    review.entry = LineInput(f"{side} {'passes' if choice.passed else 'fails'} '{short}' because", "", submit)


def _store(session: Session, choice: OverruleChoice, reason: str = "") -> None:
    pairing = session.pairing
    # An import or a pull may have changed either while the reviewer chose and typed.
    if pairing.refs[session.cursor.side] != choice.ref or choice.check not in pairing.case.checks:
        raise UserError("Not saved: this answer or its check has changed.", "Read it again first.")
    session.marking.overrule(choice.check, choice.passed, reason)


class CheckChooser(Chooser[OverruleChoice]):
    def __init__(self, review: Panes, choices: list[OverruleChoice]) -> None:
        super().__init__(review.host)
        self._review, self.items = review, choices
        self._side = SIDES[review.session.cursor.side]
        # It starts on an overrule to withdraw, else on a check that did not pass.
        self.cursor = min(range(len(choices)), key=lambda at: (None, True, False).index(choices[at].passed))

    def heading(self, width: int) -> list[Row]:
        return [title_bar([(f"Overrule a check on {self._side}", "strong")], [], width), []]

    def hints(self) -> list[tuple[str, str] | Row]:
        label = self.keymap.label
        move = hint(f"{label('row_up')} {label('row_down')}", "move")
        return [move, ("next_unfinished", "choose"), ("back", "cancel")]

    def item_row(self, item: OverruleChoice, width: int) -> Row:
        sign, tone = CHECK_SIGNS[item.ruling.status]
        does, width = [(f"  {_DOES[item.passed]}", "key")], min(width, 100)
        state = [(f"  {item.ruling.words}", "dim")]
        room = max(12, width - width_of(does + state))
        name = clipped([(f"{sign} ", tone), (one_line(item.check.label), "")], room)
        return spread([*name, *state], does, width)

    def choose(self, item: OverruleChoice) -> None:
        self.host.close()
        _take(self._review, item)

    def do_overrule(self) -> None:
        self.do_next_unfinished()
