"""What was said elsewhere about the answers on screen, once the reviewer may see it."""

from collections import defaultdict
from typing import NamedTuple

from reviewtui.answers.masking import mask_for
from reviewtui.records import OVERALL, Confabulation, Mark, Preference
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import one_line
from reviewtui.ui.review.pairing import SIDES, Pairing


class Opinion(NamedTuple):
    row: int
    by: str
    says: str


def opinions_on(pairing: Pairing, *, colleagues: bool) -> list[Opinion]:
    """Others' opinions. Judges' come once the case is finished, so that they cannot lead the reviewer."""
    opinions = _opinions(pairing, judge=False) if colleagues else []
    # In a guided review they never come, since they would teach the reviewer what its order means.
    return opinions + _opinions(pairing, judge=True) if pairing.finished and not pairing.reason else opinions


def _opinions(pairing: Pairing, *, judge: bool) -> list[Opinion]:
    rows = {criterion.text: row for row, criterion in enumerate(pairing.case.criteria)}
    said: dict[tuple[int, str], list[str]] = defaultdict(list)
    last = max(0, pairing.rows - 1)
    for side, ref in enumerate(pairing.refs):
        for mark in pairing.evidence.labels(Mark, ref, judge=judge):
            if mark.criterion in rows:
                said[rows[mark.criterion], mark.by].append(f"{SIDES[side]} {'✓' if mark.met else '✗'}")
            elif mark.criterion == OVERALL:
                said[last, mark.by].append(f"{SIDES[side]} {'passes' if mark.met else 'fails'} overall")
    choices: dict[str, list[Preference]] = defaultdict(list)
    for choice in pairing.evidence.labels(Preference, pairing.refs[0], judge=judge):
        if {choice.ref, choice.second} == set(pairing.refs):
            choices[choice.by].append(choice)
    for by, given in choices.items():
        said[last, by].append(_preferred(given, pairing))
    found = [Opinion(row, by, ", ".join(words)) for (row, by), words in sorted(said.items())]
    verb = "suspects" if judge else "marked a confabulation in"
    for side, ref in enumerate(pairing.refs):
        for flag in pairing.evidence.labels(Confabulation, ref, judge=judge):
            quote, why = (
                excerpt(text, pairing, masked=not pairing.revealed) for text in (flag.quote, flag.why)
            )
            found.append(Opinion(last, flag.by, f"{verb} {SIDES[side]}: “{quote}”{why and f' ({why})'}"))
    if not judge:
        return [each for each in found if each.by != pairing.reviewer]
    # A judge may be one of the contestants, so its name waits for the reveal.
    judges = sorted({each.by for each in found})
    return [each._replace(by=_name(each.by, judges, pairing)) for each in found]


def _preferred(choices: list[Preference], pairing: Pairing) -> str:
    """One voter's preference in words. A judge has a choice for each order."""
    a = pairing.refs[0]
    choices = sorted(choices, key=lambda choice: choice.ref != a)
    leans = [choice.lean(a.model) for choice in choices]
    words = [{1: "A", -1: "B", 0: "a tie"}[lean] for lean in leans]
    if len(set(leans)) > 1:
        habit = {(1, -1): "whichever is shown first", (-1, 1): "whichever is shown second"}
        return f"flips: {habit.get((leans[0], leans[1]), ', then '.join(words))}"
    neither = "both bad" if all(choice.winner == "both_bad" for choice in choices) else "a tie"
    return (f"prefers {words[0]}" if leans[0] else neither) + " in both orders" * (len(choices) > 1)


def excerpt(text: str, pairing: Pairing, longest: int = 100, *, masked: bool = True) -> str:
    """The start of a text, on one line. It is masked before it is cut, since half a name would show."""
    mask = mask_for(pairing.case, pairing.evidence.models)
    # It may be a line of code, whose comments the screen masks as signatures.
    line = one_line(mask(text, is_signed=True) if masked else text)
    return line[:longest] + "…" * (len(line) > longest)


def _name(judge: str, judges: list[str], pairing: Pairing) -> str:
    return f"judge {judge if pairing.revealed else judges.index(judge) + 1} (model-labelled)"


def contradicted(workspace: Workspace, pairing: Pairing) -> list[Mark]:
    """The marks that the reviewer gave in another pairing and, not seeing them, replaced in this one.

    There are none until the pairing is finished, as they would give an answer away.
    """
    if not pairing.finished or not pairing.is_pair or pairing.is_equal:
        return []
    refs, elsewhere = pairing.refs, Evidence(pairing.case)
    elsewhere.add(
        record
        for record in workspace.store.read(pairing.case.ids, ["reviews"])
        if isinstance(record, Mark)
        and record.ref in refs
        and not pairing.is_from_here(record, refs.index(record.ref))
    )
    asked = {criterion.text for criterion in pairing.case.criteria}
    return [
        earlier
        for side in pairing.sides
        for mark in pairing.own(Mark, side)
        if isinstance(earlier := elsewhere.held(mark), Mark)
        and earlier.stands
        and earlier.met != mark.met
        and mark.criterion in asked
    ]
