"""Carries a reviewer's labels from a text to every answer that equals it, so that none is read twice."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import TypeVar

from msgspec.structs import replace

from reviewtui.records import Confabulation, Flag, Hedge, Label, Mark, Note, Overrule, Preference, Ref
from reviewtui.store.evidence import Evidence
from reviewtui.ui.review.seen import knows_author

L = TypeVar("L", bound=Label)
Labelled = tuple[Ref, ...]  # What a label is on: one answer, or the two of a preference.
# A reveal is about an author, so it is never copied.
_ABOUT_A_TEXT: tuple[type[Label], ...] = (Mark, Confabulation, Hedge, Note, Overrule, Preference)


def is_marked(evidence: Evidence, reviewer: str, ref: Ref) -> bool:
    """Whether the reviewer has left no criterion of this answer open."""
    own = [label for label in evidence.labels(Label, ref) if label.by == reviewer]
    marked = {label.criterion for label in own if isinstance(label, Mark)}
    is_fatal = any(isinstance(label, Confabulation) for label in own)
    return is_fatal or all(each.text in marked for each in evidence.case.criteria)


def is_scored(evidence: Evidence, reviewer: str, ref: Ref) -> bool:
    """Whether the reviewer is done with this answer. With no criteria, that takes a preference."""
    if evidence.case.criteria:
        return is_marked(evidence, reviewer, ref)
    return any(
        label.by == reviewer and isinstance(label, Preference | Confabulation)
        for label in evidence.labels(Label, ref)
    )


def in_step(evidence: Evidence, labels: Sequence[Label], shown: Collection[Ref]) -> list[Label]:
    """New labels, with their copies on equal texts.

    A different verdict that the reviewer gave an equal text is kept, unless that answer is `shown`.
    """
    made = {label.slot: label for label in labels}
    for label in labels:
        before = evidence.held(label)
        for place in _equal_places(evidence, _place(label)):
            copy = _copy(evidence, label, place)
            held = evidence.held(copy)
            if held is None or not held.stands:
                follows = label.stands and all(map(evidence.is_current, place))
            else:
                agreed = before is not None and verdict_of(held) == verdict_of(
                    _moved(evidence, before, place)
                )
                follows = agreed or held.copied_from is not None or all(ref in shown for ref in place)
            if follows:
                made.setdefault(copy.slot, copy)
    # An undo writes in this order too, and a blank must stay older than a mark that comes back.
    return sorted(made.values(), key=lambda label: evidence.held(label) is not None)


def owed(evidence: Evidence, reviewer: str, place: Labelled) -> Iterator[Label]:
    """The copies that an answer, or a pair of them, lacks or that have fallen behind their source."""
    offers: dict[object, list[tuple[Label, Label]]] = {}
    for other in _equal_places(evidence, place):
        for label in evidence.latest_on(other[0], reviewer):
            if set(_place(label)) == set(other) and isinstance(label, _ABOUT_A_TEXT):
                copy = _copy(evidence, label, place)
                offers.setdefault(copy.slot, []).append((label, copy))
    for offered in offers.values():
        held = evidence.held(offered[0][1])
        named = held.copied_from if held else None
        source, copy = max(
            offered,
            key=lambda offer: (
                offer[0].copied_from is None and offer[0].stands,
                named in _place(offer[0]),
                offer[0].stands,
                evidence.turn_of(offer[0]),
            ),
        )
        if _gives_way(evidence, held, source, copy):
            yield copy


def tie(evidence: Evidence, reviewer: str, first: Ref, second: Ref) -> Iterator[Preference]:
    """The tie between two equal texts, once their text is scored and unless the reviewer said otherwise."""
    twins = evidence.equals(first)
    scored = [ref for ref in twins if is_scored(evidence, reviewer, ref)] if second in twins else []
    if scored:
        blind = not knows_author(evidence, reviewer, first)
        made = Preference(
            ref=first, second=second, by=reviewer, winner="tie", blind=blind, copied_from=scored[0]
        )
        held = evidence.held(made)
        if held is None or (held.copied_from and not held.stands):
            yield made


def scored_elsewhere(evidence: Evidence) -> list[tuple[str, str]]:
    """A reviewer and a model for each answer that waits only for that reviewer's marks to be copied."""
    found = []
    for ref in (answer.ref for answer in evidence.answers.values()):
        twins = [twin for twin in evidence.equals(ref) if twin != ref]
        for reviewer in sorted({label.by for twin in twins for label in evidence.labels(Label, twin)}):
            if _lacks_overrule(evidence, reviewer, ref) or (
                not is_scored(evidence, reviewer, ref)
                and any(is_scored(evidence, reviewer, twin) for twin in twins)
                and (not evidence.case.criteria or any(owed(evidence, reviewer, (ref,))))
            ):
                found.append((reviewer, ref.model))
    return found


def _lacks_overrule(evidence: Evidence, reviewer: str, ref: Ref) -> bool:
    return bool(evidence.labels(Overrule)) and any(
        isinstance(copy, Overrule) and evidence.check_of(copy) for copy in owed(evidence, reviewer, (ref,))
    )


def _gives_way(evidence: Evidence, held: Label | None, source: Label, copy: Label) -> bool:
    if held is None:
        return source.stands
    if verdict_of(held) == verdict_of(copy) or evidence.turn_of(source) < evidence.turn_of(held):
        return False
    if held.copied_from:
        return source.copied_from is None
    # A withdrawal is only ever taken back by hand; an older blank is not.
    return not held.stands and source.stands and not isinstance(held, Flag)


def _place(label: Label) -> Labelled:
    return (label.ref, label.second) if isinstance(label, Preference) else (label.ref,)


def _equal_places(evidence: Evidence, place: Labelled) -> list[Labelled]:
    """The other answers with this text, or the other pairs within a repeat that have these two."""
    return [
        other
        for other in product(*map(evidence.equals, place))
        if set(other) != set(place)
        and (len(other) == 1 or (other[0].repeat == other[1].repeat and other[0].model != other[1].model))
    ]


def verdict_of(label: Label) -> object:
    if isinstance(label, Preference):
        return {"first": label.ref, "second": label.second}.get(label.winner or "", label.winner)
    if isinstance(label, Mark):
        return label.met
    if isinstance(label, Overrule):
        return label.passed, label.reason
    if isinstance(label, Confabulation):
        return label.stands and (True, label.note)
    return label.text if isinstance(label, Note) else label.stands


def _moved(evidence: Evidence, label: L, place: Labelled) -> L:
    if isinstance(label, Preference):
        first, second = place if place[0] in evidence.equals(label.ref) else place[::-1]
        return replace(label, ref=first, second=second)
    beside = label.beside and replace(label.beside, repeat=place[0].repeat)
    return replace(label, ref=place[0], beside=beside if beside in evidence.history else label.beside)


def _copy(evidence: Evidence, label: L, place: Labelled) -> L:
    # Of a preference's two answers, the source is the one that gave way to its equal.
    source = next((ref for ref in _place(label) if ref not in place), label.ref)
    return replace(_moved(evidence, label, place), copied_from=source)
