"""Remembers which texts a reviewer knows the author of, so that they are never again taken for blind."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from reviewtui.errors import StoreError
from reviewtui.records import ALONE, IN_RESULTS, Label, Preference, Ref, Reveal
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace

if TYPE_CHECKING:
    from reviewtui.scoring.card import AnswerRow, Scorecard

UNASKED = (ALONE, IN_RESULTS)


def knows_author(evidence: Evidence, reviewer: str, ref: Ref) -> bool:
    """Whether the reviewer was told who wrote this text, or labelled it with no other answer beside it."""
    return any(
        isinstance(label, Reveal) or (label.beside is None and not isinstance(label, Preference))
        for label in evidence.same_text(Label, ref)
        if label.by == reviewer
    )


@contextmanager
def remembering(tell: Callable[[str], None]) -> Iterator[None]:
    """Lets results show though the store cannot be written, and says what that means."""
    try:
        yield
    except StoreError as error:
        tell(f"This look is remembered only until you quit. {error}")


def remember_seen(workspace: Workspace, evidence: Evidence, refs: Iterable[Ref], reason: str) -> None:
    """Stores that the reviewer knows who wrote these answers, once for each."""
    reviewer = workspace.reviewer
    new = _unrevealed(evidence, reviewer, refs)
    workspace.record(evidence, [Reveal(ref=ref, by=reviewer, reason=reason) for ref in new])


def _unrevealed(evidence: Evidence, reviewer: str, refs: Iterable[Ref]) -> list[Ref]:
    return sorted(set(refs) - {label.ref for label in evidence.labels(Reveal) if label.by == reviewer})


def named_by_card(
    evidence: Iterable[Evidence], card: "Scorecard", reviewed: Collection[str], reviewer: str
) -> dict[str, list[Ref]]:
    """By case, the card's answers by the models under review and any other that it tells apart, if new."""
    rows, quoted, named = {row.id: row.answers for row in card.rows}, quoted_on([card]), {}
    for each in evidence:
        listed = (row for row in rows.get(each.case.id, ()) if row.outcome != "stale")
        told = [
            each.answers[row.model, row.repeat].ref
            for row in listed
            if row.model in reviewed or _is_telling(row)
        ]
        if new := _unrevealed(each, reviewer, (*told, *quoted.get(each.case.id, ()))):
            named[each.case.id] = new
    return named


def quoted_on(cards: Iterable["Scorecard"]) -> dict[str, list[Ref]]:
    """By case, the answers that the cards quote by name, as they always do a confabulation."""
    quoted: dict[str, list[Ref]] = {}
    for model in (model for card in cards for model in card.models):
        for quote in (each for each in model.confabulations if not (each.replaced or each.retired)):
            quoted.setdefault(quote.case, []).append(Ref(model.name, quote.repeat, quote.hash))
    return quoted


def _is_telling(row: "AnswerRow") -> bool:
    flags = (row.checks_failed, row.checks_overruled, row.truncated, row.hedged, row.notes)
    return row.outcome != "pending" or any(flags)
