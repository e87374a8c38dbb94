"""The cases in which a report must not say who wrote what, since an answer there still waits for marks."""

from collections.abc import Collection, Iterable
from itertools import combinations

from reviewtui.records import Answer, Ref
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.store.evidence import Evidence
from reviewtui.ui.review.copies import is_marked
from reviewtui.ui.review.seen import knows_author


def blind_cases(
    evidence: Iterable[Evidence], reviewer: str, models: Collection[str] = ()
) -> dict[str, list[Ref]]:
    """Each with the answers that a report on these models, or on all, would name there.

    A whole case waits, since to name the other answers of a pair is to name the unread one.
    """
    found = {}
    for each in evidence:
        # Also with one model: another may be run tomorrow.
        if not each.case.retired:
            named = [answer for answer in each.answers.values() if not models or answer.ref.model in models]
            # One model's results tell on whichever answer will stand beside it.
            met = named if len(models) > 1 else each.answers.values()
            if any(_is_blind(each, answer, reviewer) for answer in met):
                found[each.case.id] = [answer.ref for answer in named]
    return found


def _is_blind(evidence: Evidence, answer: Answer, reviewer: str) -> bool:
    outcome = outcome_of(evidence, answer, 100)
    is_split = not outcome.scored and "disputed" in outcome.criteria
    waits = (
        outcome.is_unread or outcome.is_unsure or (is_split and not is_marked(evidence, reviewer, answer.ref))
    )
    return waits and not knows_author(evidence, reviewer, answer.ref)


def has_open_pairing(evidence: Evidence) -> bool:
    """Whether two of three or more models have yet to meet on this case."""
    met = {frozenset((each.ref, each.second)) for each in evidence.preferences()}
    refs = [answer.ref for answer in evidence.answers.values()]
    pairs = (frozenset((a, b)) for a, b in combinations(refs, 2) if a.repeat == b.repeat)
    return len({ref.model for ref in refs}) > 2 and any(pair not in met for pair in pairs)
