"""What others said about the answers on screen, when the reviewer may see it."""

from collections import defaultdict
from typing import NamedTuple

from reviewtui.records import OVERALL, Confabulation, Mark, Preference
from reviewtui.review.masking import mask_for
from reviewtui.review.pairing import Pairing
from reviewtui.text import one_line

_SIDES = "AB"
_LONGEST_QUOTE = 100


class Opinion(NamedTuple):
    row: int
    by: str
    says: str


def opinions_on(pairing: Pairing, *, colleagues: bool) -> list[Opinion]:
    """Judges' only once the case is finished, so that they cannot lead the reviewer."""
    opinions = _opinions(pairing, judge=False) if colleagues else []
    return opinions + _opinions(pairing, judge=True) if pairing.finished else opinions


def _opinions(pairing: Pairing, *, judge: bool) -> list[Opinion]:
    rows = {criterion.text: row for row, criterion in enumerate(pairing.case.criteria)}
    said: dict[tuple[int, str], list[str]] = defaultdict(list)
    last = max(0, pairing.rows - 1)
    for side, ref in enumerate(pairing.refs):
        for mark in pairing.evidence.labels(Mark, ref, judge=judge):
            if mark.criterion in rows:
                said[rows[mark.criterion], mark.by].append(f"{_SIDES[side]} {'✓' if mark.met else '✗'}")
            elif mark.criterion == OVERALL:
                said[last, mark.by].append(f"{_SIDES[side]} {'passes' if mark.met else 'fails'} overall")
    for choice in pairing.evidence.labels(Preference, pairing.refs[0], judge=judge):
        if {choice.ref, choice.second} == set(pairing.refs):
            lean = choice.lean(pairing.refs[0].model)
            verdict = {1: "prefers A", -1: "prefers B", 0: "a tie" if choice.winner == "tie" else "both bad"}[
                lean
            ]
            order = f" with {_SIDES[pairing.refs.index(choice.ref)]} first" if judge else ""
            said[last, choice.by].append(verdict + order)
    for side, ref in enumerate(pairing.refs):
        for flag in pairing.evidence.labels(Confabulation, ref, judge=judge):
            verb = "suspects" if judge else "marked"
            said[last, flag.by].append(f"{verb} an invention in {_SIDES[side]}: “{_quote(flag, pairing)}”")
    # A judge may be one of the contestants, so its name waits for the reveal.
    judges = sorted({by for _, by in said})
    return [
        Opinion(row, _name(by, judges, pairing) if judge else by, ", ".join(words))
        for (row, by), words in sorted(said.items())
        if judge or by != pairing.reviewer
    ]


def _quote(flag: Confabulation, pairing: Pairing) -> str:
    mask = mask_for(pairing.case, pairing.evidence.models)
    quote = one_line(flag.quote if pairing.revealed else mask(flag.quote))
    return quote[:_LONGEST_QUOTE] + "…" * (len(quote) > _LONGEST_QUOTE)


def _name(judge: str, judges: list[str], pairing: Pairing) -> str:
    return f"judge {judge if pairing.revealed else judges.index(judge) + 1} (model-labelled)"
