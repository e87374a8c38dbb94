"""The audit's value. Its fields are the keys of `audit --json`."""

from typing import Literal

from msgspec import Struct

from reviewtui.scoring.card import Interval


class Share(Struct):
    count: int = 0
    of: int = 0

    @property
    def rate(self) -> float:
        return self.count / self.of if self.of else 0.0


class Agreed(Struct):
    agree: int
    of: int
    interval: Interval | None
    kappa: float | None
    confusion: dict[str, dict[str, int]]  # By the other's label, then by this one's.


class Agreement(Struct):
    marks: Agreed
    preferences: Agreed
    preferences_without_ties: Agreed
    fails_passed: Share  # Of the other's fails, those that this one passed.


class Position(Struct):
    pairs: int
    flips: int
    first_both_times: int
    second_both_times: int
    favours: Literal["first", "second"] | None


class MarksMet(Struct):
    model: str
    met: int
    of: int


class OwnAnswers(Struct):
    """A contestant's verdicts on its own answers, beside another voter's on the very same ones."""

    other: str
    met_by_itself: Share
    met_by_other: Share
    won_by_itself: Share
    won_by_other: Share


class Example(Struct):
    case: str
    models: list[str]
    repeat: int
    criterion: str | None
    said: str
    others_said: list[str]


class Finding(Struct):
    kind: Literal[
        "flip", "own_answer", "longer", "people", "judges", "invention", "overlooked", "unreadable", "split"
    ]
    receipts: list[Example]


class CategoryAudit(Struct):
    name: str
    position: Position
    agreement: Agreement
    marks: list[MarksMet]
    own_answers: list[OwnAnswers]


class Peer(Struct):
    name: str
    agreement: Agreement


class JudgeAudit(Struct):
    name: str
    is_contestant: bool
    position: Position
    agreement: Agreement  # With people.
    other_judges: list[Peer]
    longer_wins: Share
    longer_wins_with_people: Share  # On the same pairs.
    marks_met: Share
    unreadable: Share
    inventions_found: Share  # Of the answers that it marked and in which a person found one.
    self_preference: float | None  # How much kinder than others it is to its own answers, from -1 to 1.
    self_preference_beside: Literal["people", "judges"]
    categories: list[CategoryAudit]
    findings: list[Finding]
    trust: Literal["no", "unknown", "with_care", "yes"] = "unknown"
    verdict: str = ""


class Reviewers(Struct):
    names: list[str]
    agreement: Agreement
    findings: list[Finding]


class Audit(Struct):
    format: int
    judges: list[JudgeAudit]
    reviewers: Reviewers
