"""Overruling a check on the focused answer: which check, and why."""

from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from reviewtui.cases.model import Check
from reviewtui.errors import UserError
from reviewtui.reports.render.conversation import CHECK_SIGNS
from reviewtui.reports.render.spans import Row, clipped
from reviewtui.store.evidence import Ruling
from reviewtui.text import one_line
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.dialogs import Choice, Option, TextDialog

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp

_DOES = {True: "pass it", False: "fail it", None: "withdraw your overrule"}


class OverruleChoice(NamedTuple):
    check: Check
    ruling: Ruling
    passed: bool | None  # None withdraws the reviewer's own overrule.

    def words(self) -> Row:
        sign, tone = CHECK_SIGNS[self.ruling.status]
        name = clipped([(f"{sign} ", tone), (one_line(self.check.label), "")], 34)
        return [*name, (f" ({self.ruling.words})", "dim"), (f"  → {_DOES[self.passed]}", "key")]


def overrule(app: "ReviewApp", session: Session) -> None:
    choices = _choices(session)
    options = [Option(each.words(), partial(_take, app, session, each)) for each in choices]
    if not choices:
        app.tell("This case has no check to overrule.")
    elif choices[1:]:
        # It starts on an overrule to withdraw, else on a check that did not pass.
        start = min(range(len(choices)), key=lambda at: (None, True, False).index(choices[at].passed))
        app.push_screen(Choice(f"Overrule a check on {SIDES[session.cursor.side]}", options, start=start))
    else:
        options[0].choose()


def _choices(session: Session) -> list[OverruleChoice]:
    pairing, choices = session.pairing, []
    ref = pairing.refs[session.cursor.side]
    for check in dict.fromkeys(pairing.case.checks):
        ruling = pairing.evidence.ruling(ref, check)
        if any(each.by == pairing.reviewer for each in ruling.overrules):
            choices.append(OverruleChoice(check, ruling, None))
        else:
            # A check with no result has no opposite, so it offers both.
            choices += [
                OverruleChoice(check, ruling, passed)
                for passed, status in ((True, "passed"), (False, "failed"))
                if ruling.status != status
            ]
    return choices


def _take(app: "ReviewApp", session: Session, choice: OverruleChoice) -> None:
    name, side = one_line(choice.check.label), SIDES[session.cursor.side]
    short = name if len(name) <= 24 else f"{name[:23]}…"
    verdict = f"{side} {'passes' if choice.passed else 'fails'} '{short}'"

    def submit(reason: str) -> None:
        if not reason.strip():
            raise UserError("An overrule needs a reason.", "Type one, or press esc.")
        session.marking.overrule(choice.check, choice.passed, reason.strip())

    if choice.passed is None or choice.ruling.machine == "unsure":
        session.marking.overrule(choice.check, choice.passed)
        app.tell(
            f"Withdrew your overrule of '{short}' on {side}." if choice.passed is None else f"{verdict}."
        )
    else:
        app.push_screen(TextDialog(f"{verdict} because", submit))
