"""What a step did, in words that name sides and never models."""

from collections.abc import Sequence

from reviewtui.records import Confabulation, Hedge, Label, Mark, Note, Overrule, Preference
from reviewtui.text import count
from reviewtui.ui.review.opinions import excerpt
from reviewtui.ui.review.pairing import SIDES, Pairing

_LONGEST = 40


def in_words(labels: Sequence[Label], pairing: Pairing) -> str:
    """A step's labels, without their copies on answers that are not on screen."""
    refs = pairing.refs
    here = [each for each in labels if {each.ref, getattr(each, "second", each.ref)} <= set(refs)]
    # A preference that comes with other labels is the tie that they settled.
    here = [each for each in here if not isinstance(each, Preference)] or here
    if not here:
        return "a mark on an answer that has since been replaced"
    names = dict(zip(refs, SIDES if pairing.is_pair else ["the answer"], strict=False))
    first, where = here[0], " and ".join(sorted({names[each.ref] for each in here}))
    if isinstance(first, Preference):
        won = {"first": first.ref, "second": first.second}.get(first.winner or "")
        others = {"tie": "you called it a tie", "both_bad": "you called both bad"}
        return (
            f"you preferred {names[won]}"
            if won
            else others.get(first.winner or "", "you cleared the preference")
        )
    if isinstance(first, Confabulation):
        quote, why = (excerpt(text, pairing, _LONGEST) for text in (first.quote, first.note))
        if first.withdrawn:
            return f"you withdrew the confabulation in {where}, “{quote}”"
        return f"confabulation in {where}, “{quote}”{why and f' ({why})'}"
    if isinstance(first, Hedge):
        return f"{'you withdrew the ' * first.withdrawn}hedge in {where}"
    if isinstance(first, Note):
        return f"{'your' if first.text else 'you cleared your'} note on {where}"
    if isinstance(first, Overrule):
        check = pairing.evidence.check_of(first)
        what = f"'{excerpt(check.label, pairing, _LONGEST)}'" if check else "a check that has since changed"
        said = {names[each.ref]: each.passed for each in here if isinstance(each, Overrule)}
        return _verdicts(said, what, where, ("pass", "passes", "fails"))
    marks = [each for each in here if isinstance(each, Mark)]
    if len({each.criterion for each in marks}) > 1:
        return f"{count(len(marks), 'mark')} on {where}"
    what = f"'{excerpt(marks[0].criterion, pairing, _LONGEST)}'"
    return _verdicts({names[each.ref]: each.met for each in marks}, what, where, ("meet", "meets", "misses"))


def _verdicts(said: dict[str, bool | None], what: str, where: str, verbs: tuple[str, str, str]) -> str:
    (both_do, does, does_not), good = verbs, [side for side in said if said[side]]
    if None in said.values():
        return f"you cleared {what} for {where}"
    if len(said) == 1:
        return f"{where} {does if good else does_not} {what}"
    who = f"both {both_do}" if good[1:] else f"only {good[0]} {does}" if good else f"neither {does}"
    return f"{who} {what}"
