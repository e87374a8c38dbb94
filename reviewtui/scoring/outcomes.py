"""What became of one answer."""

from functools import partial
from typing import Literal

from msgspec import Struct

from reviewtui.records import ALONE, Answer, CheckStatus, Confabulation, Hedge, Label, Mark, Ref, Reveal
from reviewtui.store.evidence import NO_RESULT, Evidence

_CriterionStatus = Literal["met", "missed", "disputed", "unreviewed"]


class Outcome(Struct, frozen=True):
    answer: Answer
    name: Literal["pass", "fail", "fatal", "pending", "stale"]
    score: float | None
    checks: tuple[CheckStatus, ...]  # In the case's order, as are the criteria.
    criteria: tuple[_CriterionStatus, ...]
    hedged: bool
    can_pass: bool  # If all that is still open is met,
    can_fail: bool  # and if none of it is.
    overruled: int = 0  # How many of the checks are people's word and not the machine's,
    split: int = 0  # and how many of those stand as not run, since people disagree.
    outdated: int = 0  # How many are results that wait to be redone.

    @property
    def is_unchecked(self) -> bool:
        """Whether a check waits to be run."""
        return self.checks.count("not_run") > self.split

    @property
    def is_unsure(self) -> bool:
        return not self.scored and "unsure" in self.checks

    @property
    def has_every_result(self) -> bool:
        return not any(status in NO_RESULT for status in self.checks)

    @property
    def is_unread(self) -> bool:
        return not self.scored and "unreviewed" in self.criteria

    @property
    def is_disputed(self) -> bool:
        return self.split > 0 or "disputed" in self.criteria

    @property
    def scored(self) -> bool:
        return self.score is not None

    @property
    def passed(self) -> bool:
        return self.name == "pass"


def votes_on(evidence: Evidence, ref: Ref) -> dict[str, list[bool]]:
    """People's marks, by criterion."""
    votes: dict[str, list[bool]] = {criterion.text: [] for criterion in evidence.case.criteria}
    for mark in evidence.labels(Mark, ref):
        if mark.criterion in votes:
            votes[mark.criterion].append(bool(mark.met))
    return votes


def _majority(votes: list[bool]) -> _CriterionStatus:
    if not votes:
        return "unreviewed"
    lead = 2 * sum(votes) - len(votes)
    return "disputed" if lead == 0 else "met" if lead > 0 else "missed"


def outcome_of(evidence: Evidence, answer: Answer, pass_at: float, *, to_decide: bool = False) -> Outcome:
    """An answer's outcome. With `to_decide`, an outdated check result counts as not run."""
    case, ref = evidence.case, answer.ref
    rulings = [evidence.ruling(ref, check) for check in case.checks]
    outdated = [each.is_outdated and not each.overrules for each in rulings]
    checks: tuple[CheckStatus, ...] = tuple(
        "not_run" if is_old and to_decide else each.status
        for each, is_old in zip(rulings, outdated, strict=True)
    )
    splits = [each.is_disputed for each in rulings if each.overrules]
    criteria = tuple(map(_majority, votes_on(evidence, ref).values()))
    hedged = bool(evidence.labels(Hedge, ref))
    outcome = partial(
        Outcome,
        answer,
        checks=checks,
        criteria=criteria,
        hedged=hedged,
        overruled=len(splits),
        split=sum(splits),
        outdated=sum(outdated),
    )
    if (ref.model, ref.repeat) in evidence.stale:
        return outcome("stale", None, can_pass=True, can_fail=True)
    if evidence.labels(Confabulation, ref):
        return outcome("fatal", 0.0, can_pass=False, can_fail=True)
    score = weighted_score(evidence, [each in ("passed", "met") for each in (*checks, *criteria)])
    if "not_run" in checks or "unsure" in checks or "unreviewed" in criteria or "disputed" in criteria:
        most = weighted_score(evidence, [each not in ("failed", "missed") for each in (*checks, *criteria)])
        return outcome("pending", None, can_pass=most >= pass_at, can_fail=score < pass_at)
    passes = score >= pass_at
    return outcome("pass" if passes else "fail", score, can_pass=passes, can_fail=not passes)


def is_looked_at(evidence: Evidence, ref: Ref) -> bool:
    """Whether a person has had this text before them in the review."""
    labels = (label for each in evidence.equals(ref) for label in evidence.labels(Label, each))
    return any(not isinstance(label, Reveal) or label.reason == ALONE for label in labels)


def has_unseen_suspect(evidence: Evidence, ref: Ref) -> bool:
    return bool(evidence.suspects.get(ref)) and not is_looked_at(evidence, ref)


def replaced_but_quoted(evidence: Evidence) -> list[Ref]:
    """The answers that are replaced or stale, but whose confabulations still count."""
    quoted = {mark.ref for mark in evidence.labels(Confabulation)}
    return sorted(ref for ref in quoted if ref in evidence.history and not evidence.is_current(ref))


def weighted_score(evidence: Evidence, met: list[bool]) -> float:
    """The score from 0 to 100, given whether each check and then each criterion is met."""
    weights = [check.weight for check in evidence.case.checks]
    weights += [criterion.weight for criterion in evidence.case.criteria]
    weights = weights if any(weights) else [1.0] * len(weights)
    earned = sum(weight for weight, is_met in zip(weights, met, strict=True) if is_met)
    return round(100 * earned / sum(weights), 9)
