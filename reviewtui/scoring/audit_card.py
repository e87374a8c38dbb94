"""The audit's value, whose fields are the keys of `audit --json`, and the verdict on trusting a judge."""

from collections.abc import Iterator
from math import inf
from typing import Literal

from msgspec import Struct

from reviewtui.scoring.card import Interval

Trust = Literal["no", "unknown", "with_care", "yes"]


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


class AuditFinding(Struct):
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
    findings: list[AuditFinding]
    trust: Trust = "unknown"
    verdict: str = ""


class Reviewers(Struct):
    names: list[str]
    agreement: Agreement
    findings: list[AuditFinding]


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


def _complaints(judge: JudgeAudit) -> Iterator[tuple[float, tuple[float, float], str]]:
    """What may be held against the judge, each with its figure and its two limits."""
    position, unread, fails = judge.position, judge.unreadable, judge.agreement.fails_passed
    if position.pairs >= ENOUGH_TO_NOTICE or position.favours:
        always = position.pairs in (position.first_both_times, position.second_both_times)
        changed = f"the order alone changed its verdict in {position.flips:,} of {position.pairs:,} pairs"
        habit = f"; it {'always picks' if always else 'favours'} the answer shown {position.favours}"
        yield position.flips / position.pairs, _FLIPS, changed + habit * bool(position.favours)
    yield unread.rate, _UNREADABLE, f"{unread.count:,} of its {unread.of:,} replies could not be read"
    if fails.of >= _ENOUGH_EXCEPTIONS:
        yield fails.rate, _FAILS_PASSED, f"it passed {fails.count:,} of the {fails.of:,} that people failed"
    if (found := judge.inventions_found).of >= _ENOUGH_EXCEPTIONS:
        said = f"it noticed {found.count:,} of the {found.of:,} answers that people marked as confabulated"
        yield 1 - found.rate, _OVERLOOKED, said
    if gap := judge.self_preference:
        # Beside another judge, the fault may be the other's.
        by_people = judge.self_preference_beside == "people"
        others = "people" if by_people else "other judges"
        said = f"it is {100 * gap:.0f} points kinder than {others} to its own answers"
        yield gap, _SELF_PREFERENCE if by_people else (inf, _SELF_PREFERENCE[1]), said
    if (longer := judge.longer_wins).of >= ENOUGH_LABELS:
        people = judge.longer_wins_with_people
        usual = max(0.5, people.rate) if people.of >= ENOUGH_TO_NOTICE else 0.5
        yield longer.rate - usual, _LENGTH, f"the longer answer won {longer.count:,} of {longer.of:,} pairs"
    for what, agreed in _measures(judge).items():
        said = f"it agrees with people on {agreed.agree:,} of {agreed.of:,} {what}"
        if agreed.kappa is not None and _is_a_test(agreed):
            yield -agreed.kappa, (-_KAPPA[0], -_KAPPA[1]), f"{said} (kappa {agreed.kappa:.2f})"
        else:
            yield 1 - agreed.agree / agreed.of, _DISAGREEMENT, said


def trust_in(judge: JudgeAudit) -> tuple[Trust, str]:
    complaints, enough = list(_complaints(judge)), _measures(judge)
    grave = [words for figure, (limit, _), words in complaints if figure > limit]
    slight = [words for figure, (limit, lower), words in complaints if lower < figure <= limit]
    compared = judge.agreement.marks.of + judge.agreement.preferences.of
    shared = f"Only {compared} of its labels" if compared else "None of its labels"
    too_few = (
        f"{shared} can be compared with people's: too few to tell. It takes {ENOUGH_LABELS} of one kind."
    )
    if judge.marks_met.of >= ENOUGH_TO_NOTICE and judge.marks_met.rate in (0, 1):
        verb = "passed" if judge.marks_met.count else "failed"
        slight.append(f"it {verb} all {judge.marks_met.of:,} that it marked")
    if grave:
        return "no", f"Do not trust it: {'; '.join(grave + slight)}.{'' if enough else f' {too_few}'}"
    tested = [f"{each.agree:,} of {each.of:,} {what}" for what, each in enough.items() if _is_a_test(each)]
    if not tested:
        why = "People nearly always gave the same label, so agreeing was free." if enough else too_few
        seen = f" So far, {'; '.join(slight)}." if slight else ""
        return "unknown", f"Do not rely on it yet. {why}{seen}"
    if slight:
        return "with_care", f"Use it with care, to choose what to look at: {'; '.join(slight)}."
    agreed = " and ".join(tested)
    return "yes", f"It has earned some trust: it agrees with people on {agreed}, well beyond chance."
