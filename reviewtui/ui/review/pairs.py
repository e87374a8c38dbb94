"""How much each pair of models has left to review. No figure here is a model's result."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from reviewtui.cases.model import Case
from reviewtui.records import Label, Preference, Ref
from reviewtui.scoring.voters import Doubt, doubted
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review import copies
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.selection import Meeting, Selection, is_scored_by_others


class PairProgress(NamedTuple):
    """Counts of the screens that a review of two models would hold. One screen can be in several."""

    models: tuple[str, str]
    total: int
    left: int  # With a row that this reviewer has yet to fill.
    disputed: int
    doubted: int


def pair_progress(workspace: Workspace, selection: Selection) -> list[PairProgress]:
    """Each pair that shares one of the selection's cases, those with most to do first. It stores nothing."""

    def summarise(case: Case) -> tuple[list[str], list[Meeting]]:
        evidence = workspace.evidence(case)
        return evidence.models, list(_meetings(evidence, workspace.reviewer, selection.prefer))

    cases = [case.id for case in workspace.cases_in(selection.category) if selection.case in (None, case.id)]
    name = f"pairs {[workspace.reviewer, selection.prefer]}"
    by_case = workspace.survey(name, tuple[list[str], list[Meeting]], summarise)
    taken: dict[tuple[str, str], list[Meeting]] = defaultdict(list)
    for models, meetings in (by_case[case] for case in cases):
        for each in meetings:
            taken[models[each.first], models[each.second]] += [each] * selection.takes_in_any_case(each)
    pairs = (
        PairProgress(
            models,
            total=len(own),
            left=sum(not each.finished for each in own),
            disputed=sum(each.disputed for each in own),
            doubted=sum(bool(each.doubt) for each in own),
        )
        for models, own in taken.items()
    )
    grave = {key: sum(each.doubt == Doubt.PASS_OR_FAIL for each in own) for key, own in taken.items()}
    by_work = sorted(pairs, key=lambda pair: (-_to_do(pair, selection), -pair.left, pair.models))
    return sorted(by_work, key=lambda pair: -grave[pair.models]) if selection.doubts else by_work


def only_open_pair(pairs: Sequence[PairProgress], selection: Selection) -> tuple[str, str] | None:
    """The pair to open without asking, since no other has anything left, disputed or doubted."""
    found = [pair.models for pair in pairs if _to_do(pair, selection)]
    return found[0] if len(found) == 1 and not (selection.guided or selection.unsure) else None


def _to_do(pair: PairProgress, selection: Selection) -> int:
    if selection.by_results:
        return pair.total
    # A preference settles no split and no doubt.
    return pair.left if selection.prefer else pair.left + pair.disputed + pair.doubted


def _meetings(evidence: Evidence, reviewer: str, prefer: bool) -> Iterator[Meeting]:
    """What `item_for` would say of every pairing. Each answer is looked at once, and not once a pair."""
    numbers = {model: number for number, model in enumerate(evidence.models)}
    repeats: dict[int, list[Ref]] = defaultdict(list)
    for _, answer in sorted(evidence.answers.items()):
        repeats[answer.ref.repeat].append(answer.ref)
    _add_copies(evidence, reviewer, repeats)
    preferred = {(frozenset((each.ref, each.second)), each.by == reviewer) for each in evidence.preferences()}
    by_preference, met = prefer or not evidence.case.criteria, set()
    for repeat, refs in sorted(repeats.items()):
        alone = {ref: Pairing(evidence, [ref.model], [repeat], reviewer) for ref in refs}
        unfinished = {ref for ref in refs if not (prefer or alone[ref].finished)}
        unsure = {ref for ref in refs if alone[ref].is_unsure}
        scored = {ref for ref in refs if is_scored_by_others(alone[ref])}
        disputed = {ref for ref in refs if alone[ref].is_disputed}
        doubts = doubted(evidence, repeat)
        on_one = {ref: doubts.get(frozenset([ref]), Doubt.NONE) for ref in refs}
        for a, b in combinations(refs, 2):
            # Repeats with the same two texts are one screen.
            if (texts := (a.model, a.hash, b.model, b.hash)) not in met:
                met.add(texts)
                both = frozenset((a, b))
                yield Meeting(
                    numbers[a.model],
                    numbers[b.model],
                    finished=(both, True) in preferred and both.isdisjoint(unfinished),
                    unsure=not both.isdisjoint(unsure),
                    scored_by_others=(both, False) in preferred if by_preference else both <= scored,
                    disputed=not both.isdisjoint(disputed),
                    doubt=max(doubts.get(both, Doubt.NONE), on_one[a], on_one[b]),
                )


def _add_copies(evidence: Evidence, reviewer: str, repeats: dict[int, list[Ref]]) -> None:
    """Adds, in memory only, what opening each review would copy from equal texts."""
    own = [label for label in evidence.latest(Label) if label.by == reviewer and not label.judge]
    preferred = {frozenset((each.ref.hash, each.second.hash)) for each in own if isinstance(each, Preference)}
    made: list[Label] = []
    for refs in repeats.values() if own else ():
        for ref in refs:
            made += copies.owed(evidence, reviewer, (ref,))
        for a, b in combinations(refs, 2):
            if a.hash == b.hash:
                made += copies.tie(evidence, reviewer, a, b)
            elif frozenset((a.hash, b.hash)) in preferred:
                made += copies.owed(evidence, reviewer, (a, b))
    evidence.add(made)
