"""One reviewer's view of the answers that meet on screen."""

from collections.abc import Iterator, Sequence
from typing import Literal, TypeVar

from msgspec.structs import replace

from reviewtui.cases.model import Check
from reviewtui.records import Confabulation, Hedge, Label, Mark, Note, Preference, Ref, Reveal
from reviewtui.scoring.outcomes import votes_on
from reviewtui.store.evidence import Evidence, Ruling
from reviewtui.text import digest
from reviewtui.ui.review import copies
from reviewtui.ui.review.seen import UNASKED, knows_author

SIDES = "AB"
L = TypeVar("L", bound=Label)
State = Literal["open", "disputed", "finished"]


def state_of(finished: bool, disputed: bool) -> State:
    return "open" if not finished else "disputed" if disputed else "finished"


def meetings(evidence: Evidence, models: Sequence[str]) -> list[list[int]]:
    """The repeats that all of these models answered, grouped where their texts are the same."""
    groups: dict[tuple[str, ...], list[int]] = {}
    for answer in evidence.answers_of(models[0]):
        repeat = answer.ref.repeat
        if all((model, repeat) in evidence.answers for model in models):
            refs = (evidence.answers[model, repeat].ref for model in models)
            groups.setdefault(tuple(ref.hash for ref in refs), []).append(repeat)
    return list(groups.values())


class Pairing:
    """One or two answers. `repeats` all have the same texts, and take the same labels."""

    reason = ""  # Why these answers were chosen, if not by chance. Their marks carry it.

    def __init__(
        self, evidence: Evidence, models: Sequence[str], repeats: Sequence[int], reviewer: str
    ) -> None:
        self.evidence, self.case, self.reviewer = evidence, evidence.case, reviewer
        self.repeats = list(repeats)
        answers = [evidence.answers[model, repeats[0]] for model in models]
        # Nothing that chose the answers chooses their sides.
        seed = [reviewer, self.case.id, *sorted(models)]
        self.answers = sorted(answers, key=lambda x: digest([*seed, x.ref.model, x.ref.repeat, x.ref.hash]))
        # Keeping the sides of a given preference means that a rename does not swap them.
        if (given := self.preference) and given.ref != self.refs[0]:
            self.answers.reverse()

    @property
    def refs(self) -> list[Ref]:
        return [answer.ref for answer in self.answers]

    @property
    def sides(self) -> range:
        return range(len(self.answers))

    @property
    def is_pair(self) -> bool:
        return len(self.answers) == 2

    @property
    def is_equal(self) -> bool:
        """Whether both sides are one text, which takes one set of marks."""
        return self.is_pair and self.answers[1].ref in self.evidence.equals(self.answers[0].ref)

    @property
    def rows(self) -> int:
        return len(self.case.criteria) + self.is_pair

    def beside(self, side: int) -> Ref | None:
        return self.answers[1 - side].ref if self.is_pair else None

    def own(self, kind: type[L], side: int) -> list[L]:
        """This reviewer's labels on one answer, from any pairing."""
        return [x for x in self.evidence.labels(kind, self.answers[side].ref) if x.by == self.reviewer]

    @property
    def preference(self) -> Preference | None:
        other = self.beside(0)
        return next((each for each in self.own(Preference, 0) if other in (each.ref, each.second)), None)

    def is_marked(self, side: int) -> bool:
        return copies.is_marked(self.evidence, self.reviewer, self.answers[side].ref)

    @property
    def finished(self) -> bool:
        """Whether this reviewer has no row left to fill. `state` says whether that settles it."""
        is_marked = all(map(self.is_marked, self.sides)) and not self.is_unsure
        return (not self.is_pair or self.preference is not None) and is_marked

    @property
    def is_disputed(self) -> bool:
        """Whether reviewers are evenly split on a criterion or a check of either answer."""
        evidence = self.evidence
        return any(
            any(votes and 2 * sum(votes) == len(votes) for votes in votes_on(evidence, ref).values())
            or any(evidence.ruling(ref, check).is_disputed for check in self.case.checks)
            for ref in self.refs
            if not evidence.labels(Confabulation, ref)
        )

    @property
    def state(self) -> State:
        return state_of(self.finished, self.is_disputed)

    @property
    def doubts(self) -> list[Check]:
        """The checks that the machine was unsure of. Their rows, above the criteria, count back from -1."""
        return [check for check in dict.fromkeys(self.case.checks) if self.sides_in_doubt(check)]

    def sides_in_doubt(self, check: Check) -> list[int]:
        return [side for side in self.sides if self.ruling(check, side).machine == "unsure"]

    def ruling(self, check: Check, side: int) -> Ruling:
        return self.evidence.ruling(self.answers[side].ref, check)

    @property
    def is_unsure(self) -> bool:
        return not all(map(self.is_filled, range(-len(self.doubts), 0)))

    @property
    def revealed(self) -> bool:
        return any(
            label.beside == self.beside(side) and label.reason not in UNASKED
            for side in self.sides
            for label in self.own(Reveal, side)
        )

    @property
    def is_recognisable(self) -> bool:
        """Whether the reviewer was told who wrote one of these texts, here or in another pairing."""
        return any(knows_author(self.evidence, self.reviewer, ref) for ref in self.refs)

    def shown(self, kind: type[L], side: int) -> list[L]:
        """The labels to show. Those from another pairing wait, since they would give an answer away."""
        own = self.own(kind, side)
        here = [label for label in own if self.is_from_here(label, side)]
        if len(here) == len(own) or not self.is_pair or self.is_equal or self.finished:
            return own
        # Where both were scored before, marks tell neither apart.
        return own if all(map(self._was_marked_elsewhere, self.sides)) else here

    def is_from_here(self, label: Label, side: int) -> bool:
        other = self.beside(side)
        return (label.beside and label.beside.hash) == (other and other.hash)

    def _was_marked_elsewhere(self, side: int) -> bool:
        marks = (*self.own(Mark, side), *self.own(Confabulation, side))
        return self.is_marked(side) and not all(self.is_from_here(mark, side) for mark in marks)

    def met(self, row: int, side: int) -> bool | None:
        if row < 0:
            return {"passed": True, "failed": False}.get(self.ruling(self.doubts[row], side).status)
        text = self.case.criteria[row].text
        return next((mark.met for mark in self.shown(Mark, side) if mark.criterion == text), None)

    def is_fatal(self, side: int) -> bool:
        return bool(self.shown(Confabulation, side))

    def is_hedged(self, side: int) -> bool:
        return bool(self.shown(Hedge, side))

    def note(self, side: int) -> str:
        return next((note.text for note in self.shown(Note, side)), "")

    def is_filled(self, row: int) -> bool:
        if row < 0:
            check = self.doubts[row]
            return all(
                self.own(Confabulation, side) or self.ruling(check, side).status != "unsure"
                for side in self.sides
            )
        if row == len(self.case.criteria):
            return self.preference is not None
        return all(self.is_fatal(side) or self.met(row, side) is not None for side in self.sides)

    def first_open_row(self) -> int:
        rows = (row for row in range(-len(self.doubts), self.rows) if not self.is_filled(row))
        return next(rows, min(0, self.rows - 1) if self.doubts else 0)

    def for_each_repeat(self, label: L) -> list[L]:
        return [_in_repeat(label, repeat) for repeat in self.repeats]

    def in_step(self, labels: Sequence[Label]) -> list[Label]:
        """The labels that a key made, with their copies on every equal text."""
        if self.is_equal and all(isinstance(each, Mark) for each in labels):
            labels = labels[:1]
        labels = [replace(x, reason=x.reason or self.reason) if isinstance(x, Mark) else x for x in labels]
        return copies.in_step(self.evidence, labels, {ref for place in self._places() for ref in place})

    def uncopied(self) -> Iterator[Label]:
        """The labels that these answers have not yet taken from equal texts."""
        if all(len(self.evidence.equals(answer.ref)) == 1 for answer in self.answers):
            return
        for place in self._places():
            for ref in place:
                yield from copies.owed(self.evidence, self.reviewer, (ref,))
            if self.is_equal:
                yield from copies.tie(self.evidence, self.reviewer, *place)
            elif self.is_pair:
                yield from copies.owed(self.evidence, self.reviewer, place)

    def ties(self) -> list[Label]:
        """The ties that the marks so far settle between these two models, in any repeat of the case."""
        if not self.is_pair:
            return []
        models, answers = [ref.model for ref in self.refs], self.evidence.answers
        repeats = (repeat for group in meetings(self.evidence, models) for repeat in group)
        places = ([answers[model, repeat].ref for model in models] for repeat in repeats)
        return [tie for place in places for tie in copies.tie(self.evidence, self.reviewer, *place)]

    def _places(self) -> list[copies.Labelled]:
        return [tuple(replace(ref, repeat=repeat) for ref in self.refs) for repeat in self.repeats]


def meeting_in(
    evidence: Evidence, repeat: int, models: Sequence[str], kind: type[Pairing], reviewer: str
) -> Pairing | None:
    """The pairing of these models in this repeat, if they all answered it."""
    repeats = next((group for group in meetings(evidence, models) if repeat in group), None)
    if repeats is None:
        return None
    return kind(evidence, models, sorted(repeats, key=lambda each: each != repeat), reviewer)


def _in_repeat(label: L, repeat: int) -> L:
    refs = {name: getattr(label, name, None) for name in ("ref", "second", "beside")}
    return replace(label, **{name: replace(ref, repeat=repeat) for name, ref in refs.items() if ref})


class PreferenceOnly(Pairing):
    """Two answers, with only the preference to give."""

    @property
    def finished(self) -> bool:
        return self.preference is not None

    def first_open_row(self) -> int:
        return self.rows - 1


class Unnamed(Pairing):
    """One answer, whose author the reviewer was not told.

    A label with nothing beside it was given by name, so these labels have the answer itself beside them.
    """

    def beside(self, side: int) -> Ref:
        return self.refs[side]

    @property
    def preference(self) -> Preference | None:
        return None


class DoubtsOnly(Unnamed):
    """One answer, with only its unsure checks to settle."""

    @property
    def rows(self) -> int:
        return 0

    @property
    def finished(self) -> bool:
        return not self.is_unsure
