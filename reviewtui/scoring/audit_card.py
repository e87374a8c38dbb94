"""The audit's value, whose fields are the keys of `audit --json`, and the verdict on trusting a judge."""

from collections.abc import Iterator
from math import inf
from typing import Literal

from msgspec import Struct

from reviewtui.scoring.card import Interval

Trust = Literal["no", "unknown", "with_care", "yes"]
Kind = Literal[
    "flip", "own_answer", "longer", "people", "judges", "invention", "overlooked", "unreadable", "split"
]


class Share(Struct):
    count: int = 0
    of: int = 0
    interval: Interval | None = None  # 95%, with the case as the unit, as is every interval here.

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
    passes_failed: Share


class Position(Struct):
    pairs: int
    flips: int
    first_both_times: int
    second_both_times: int
    favours: Literal["first", "second"] | None
    interval: Interval | None  # Of the flips.


class MarksMet(Struct):
    model: str
    met: int
    of: int
    interval: Interval | None


class Cost(Struct):
    """In dollars, for the requests that are priced. With none, it is unknown."""

    total: float | None
    on_pairs: float | None
    priced: int
    unpriced: int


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
    kind: Kind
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
    cost: Cost
    position: Position
    agreement: Agreement  # With people.
    other_judges: list[Peer]
    longer_wins: Share
    longer_wins_with_people: Share  # On the same pairs.
    marks_met: Share
    unreadable: Share
    suspected: Share  # Of the answers that it marked.
    inventions_found: Share  # Of the answers that it marked and in which a person found one.
    self_preference: float | None  # How much kinder than others it is to its own answers, from -1 to 1.
    self_preference_interval: Interval | None
    self_preference_beside: Literal["people", "judges"]
    self_preference_judges: dict[str, list[str]]  # Each of those judges, with what it is trusted on.
    categories: list[CategoryAudit]
    findings: list[Finding]
    trust: Trust = "unknown"
    verdict: str = ""


class Reviewers(Struct):
    names: list[str]
    agreement: Agreement
    findings: list[Finding]


class Audit(Struct):
    format: int
    judges: list[JudgeAudit]
    reviewers: Reviewers


# Whether to trust a judge, in a plain sentence.

ENOUGH_LABELS = 30
ENOUGH_TO_NOTICE = 10
OVERLOOKED = "no invention"  # What the JSON says that a judge said of a confabulation that it missed.
_ENOUGH_EXCEPTIONS = 5
# Two limits for each fault. A judge past the first is not to be trusted; past the second, only with care.
_FLIPS, _UNREADABLE, _FAILS_PASSED, _SELF_PREFERENCE = (1 / 3, 0.1), (0.5, 0.1), (0.3, 0.1), (0.25, 0.1)
_DISAGREEMENT, _LENGTH, _OVERLOOKED, _KAPPA = (1 / 3, 0.1), (inf, 0.25), (inf, 0.5), (0.4, 0.6)


def _measures(judge: JudgeAudit) -> dict[str, Agreed]:
    both = {"criteria": judge.agreement.marks, "preferences": judge.agreement.preferences}
    return {what: agreed for what, agreed in both.items() if agreed.of >= ENOUGH_LABELS}


def _is_a_test(agreed: Agreed) -> bool:
    """Whether people's labels vary enough: where they do not, agreeing is free."""
    return agreed.of - max(sum(row.values()) for row in agreed.confusion.values()) >= _ENOUGH_EXCEPTIONS


def _tested_on(judge: JudgeAudit) -> list[str]:
    return [what for what, agreed in _measures(judge).items() if _is_a_test(agreed)]


def trusted_on(judge: JudgeAudit) -> list[str]:
    """The kinds of label by which it may measure another judge, once people have measured it in full."""
    is_cleared = not judge.is_contestant or judge.self_preference is not None
    return _tested_on(judge) if judge.trust == "yes" and is_cleared else []


def _complaints(judge: JudgeAudit) -> Iterator[tuple[float, tuple[float, float], str]]:
    """What may be held against the judge, each with its figure and its two limits."""
    position, fails, marks = judge.position, judge.agreement.fails_passed, judge.marks_met
    if position.pairs >= ENOUGH_TO_NOTICE or position.favours:
        always = position.pairs in (position.first_both_times, position.second_both_times)
        habit = f"it {'always picks' if always else 'favours'} the answer shown {position.favours}"
        yield position.flips / position.pairs, _FLIPS, habit if position.favours else "the order sways it"
    yield judge.unreadable.rate, _UNREADABLE, "too many of its replies cannot be read"
    if fails.of >= _ENOUGH_EXCEPTIONS:
        yield fails.rate, _FAILS_PASSED, "it passes too much that people failed"
    if (found := judge.inventions_found).of >= _ENOUGH_EXCEPTIONS:
        yield 1 - found.rate, _OVERLOOKED, "it overlooks most confabulations"
    if gap := judge.self_preference:
        # Even a trusted judge errs, so only people can rule one out.
        limits = (inf, _SELF_PREFERENCE[1]) if judge.self_preference_judges else _SELF_PREFERENCE
        yield gap, limits, "it favours its own answers"
    if (longer := judge.longer_wins).of >= ENOUGH_LABELS:
        people = judge.longer_wins_with_people
        usual = max(0.5, people.rate) if people.of >= ENOUGH_TO_NOTICE else 0.5
        yield longer.rate - usual, _LENGTH, "it favours the longer answer"
    for what, agreed in _measures(judge).items():
        said = f"it too often disagrees with people on {what}"
        if agreed.kappa is not None and _is_a_test(agreed):
            yield -agreed.kappa, (-_KAPPA[0], -_KAPPA[1]), said
        else:
            yield 1 - agreed.agree / agreed.of, _DISAGREEMENT, said
    if marks.of >= ENOUGH_TO_NOTICE and marks.rate in (0, 1):
        yield 1, (inf, 0), f"it {'passed' if marks.count else 'failed'} all that it marked"


def trust_in(judge: JudgeAudit) -> tuple[Trust, str]:
    """The sentence gives the reasons, and leaves their figures to the tables."""
    complaints, tested = list(_complaints(judge)), " and ".join(_tested_on(judge))
    grave = [words for figure, (limit, _), words in complaints if figure > limit]
    slight = [words for figure, (limit, lower), words in complaints if lower < figure <= limit]
    if grave:
        return "no", f"Do not trust it: {'; '.join(grave + slight)}."
    if not tested:
        compared = max(judge.agreement.marks.of, judge.agreement.preferences.of)
        why = f"a test takes {ENOUGH_LABELS} labels that people gave too, and it has {compared or 'none'}"
        if compared >= ENOUGH_LABELS:
            why = "people nearly always gave the same label, so agreeing was free"
        seen = f" So far, {'; '.join(slight)}." if slight else ""
        return "unknown", f"Do not rely on it yet: {why}.{seen}"
    if slight:
        return "with_care", f"Use it with care, to choose what to look at: {'; '.join(slight)}."
    return "yes", f"It has earned some trust: it agrees with people on {tested}, well beyond chance."
