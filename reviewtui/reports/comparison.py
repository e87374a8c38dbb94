"""What `compare` prints: every category's decision, then the cases behind each."""

from collections.abc import Collection, Iterator, Sequence

from reviewtui.reports.decision import TONES, title_of, why
from reviewtui.reports.overrules import overrule_notice, overrule_table
from reviewtui.reports.parts import Cell, Heading, Part, Sentence, Table, Target, Tone
from reviewtui.scoring.card import Change, Decision
from reviewtui.scoring.changes import NO_ANSWER, STALE
from reviewtui.text import count

MOST_CASES = 50


def comparison_sheet(decisions: Sequence[Decision], unnamed: Collection[str] = ()) -> Iterator[Part]:
    """Cases in `unnamed` are only counted."""
    rows = [
        [Cell(found.name, "strong"), Cell(title_of(found), TONES[found.decision]), Cell(why(found))]
        for found in decisions
    ]
    yield Table(["category", "decision", "why"], rows)
    for found in decisions:
        if details := list(_details(found, unnamed)):
            yield Heading(found.name, 1)
            yield from details


def _details(found: Decision, unnamed: Collection[str]) -> Iterator[Part]:
    lists: list[tuple[str, Tone, list[Change]]] = [
        ("Worse", "bad", found.worse),
        ("Better", "good", found.better),
        ("Varies", "dim", found.varies),
    ]
    counted = []
    for title, tone, changes in lists:
        named = [each for each in changes if each.case not in unnamed]
        yield from _cases(title, tone, named, found.new)
        counted += [f"{len(changes) - len(named):,} {title.lower()}"] * (len(named) < len(changes))
    if found.pass_rates or found.pending:
        # An answer that is not there tells nothing of the others.
        absent = (NO_ANSWER, STALE)
        missing = [each for each in found.missing if each.case not in unnamed or each.why.startswith(absent)]
        yield from _cases("Missing", "warn", missing, "")
    yield from overrule_notice(found.overrules)
    yield from overrule_table([each for each in found.overrules if each.case not in unnamed])
    if counted:
        yield Sentence(
            f"Cases that still wait for marks: {', '.join(counted)}. "
            "--reveal names them, and the review is then no longer blind to them.",
            "dim",
        )


def _cases(title: str, tone: Tone, changes: list[Change], model: str) -> Iterator[Part]:
    if changes:
        rows = [
            [Cell(each.case, tone, Target(each.case, model) if model else None), Cell(each.why)]
            for each in changes[:MOST_CASES]
        ]
        yield Table([f"{title} ({len(changes):,})", "why"], rows)
    if changes[MOST_CASES:]:
        yield Sentence(f"… and {count(len(changes) - MOST_CASES, 'more case')}, which --json lists.", "dim")
