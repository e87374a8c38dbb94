"""How far the work has come. It spans categories, so it holds no result of any model."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.model import DEFAULT_CRITERION, Case, Criterion
from reviewtui.cases.settings import Settings
from reviewtui.records import Answer, Confabulation, Mark
from reviewtui.scoring.outcomes import outcome_of
from reviewtui.scoring.scorecards import reviewers_of
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace

_DROPPED = "dropped with the wordings "


class LostMarks(NamedTuple):
    """Marks that stopped counting: their criterion was reworded in a file, or gave way to the category's."""

    path: str
    old: str
    new: Criterion  # The likeliest of those that the answers now lack, or the default criterion itself.
    marks: int


def dropping(mark: Mark, wordings: tuple[str, ...]) -> Mark:
    """The same mark, saying that the marks on these wordings were given up on purpose."""
    return replace(mark, reason=_DROPPED + json.dumps(wordings))


def _lost_marks(evidence: Evidence, settings: Settings) -> tuple[LostMarks, ...]:
    """People's marks on a wording that is gone, for as long as their answer lacks a mark in its place."""
    case, found = evidence.case, Counter[tuple[str, str, Criterion]]()
    current = {criterion.text: criterion for criterion in case.criteria}
    if not (gone := [mark for mark in evidence.labels(Mark) if mark.criterion not in current]):
        return ()
    reasons = [each.reason for each in evidence.latest(Mark) if each.reason.startswith(_DROPPED)]
    shared, own = settings.shared_in(case.category), settings.as_written(case)
    for mark in gone:
        if not evidence.is_current(mark.ref) or evidence.labels(Confabulation, mark.ref):
            continue
        if any(json.dumps(mark.criterion) in reason for reason in reasons):
            continue
        marked = {each.criterion for each in evidence.labels(Mark, mark.ref)}
        lacking = [text for text in current if text not in marked]
        if mark.criterion == DEFAULT_CRITERION and not (own.by_eye or own.checks):
            # The category's criteria took its place. An answer that was found wrong must not pass unnoticed.
            answer = evidence.history[mark.ref]
            passes = outcome_of(evidence, answer, settings.thresholds(case.category).pass_at).passed
            if lacking or (passes and not mark.met):
                found[case.path, mark.criterion, Criterion(DEFAULT_CRITERION)] += 1
        elif lacking:
            new = get_close_matches(mark.criterion, lacking, n=1, cutoff=0)[0]
            path = settings.place(case.category, "by_eye") if shared.asks(new) else case.path
            found[path, mark.criterion, current[new]] += 1
    return tuple(LostMarks(*key, found[key]) for key in sorted(found, key=lambda key: (key[1], key[2].text)))


@dataclass
class Progress:
    categories: Counter[str] = field(default_factory=Counter)
    # By model: answers, and how many are scored, pending, stale, failed, or wait for each reason.
    models: dict[str, Counter[str]] = field(default_factory=dict)
    reviewers: Counter[str] = field(default_factory=Counter)  # Cases that each has labelled.
    without_preference: int = 0
    # Each case, model and repeat for which two clones stored different answers.
    conflicts: list[tuple[str, str, int]] = field(default_factory=list)
    causes: Counter[str] = field(default_factory=Counter)  # Of failed requests.
    lost: list[LostMarks] = field(default_factory=list)
    # By a case's file, what its `prompt_was` would list to keep the answers to earlier wordings.
    reworded: dict[str, tuple[str, ...]] = field(default_factory=dict)

    def total(self, name: str) -> int:
        return sum(counts[name] for counts in self.models.values())


class CaseProgress(Struct, frozen=True, array_like=True, gc=False):
    """One case's part of the progress. Most cases have the same, so equal ones are added up at once."""

    category: str
    models: tuple[tuple[str, tuple[str, ...]], ...]  # For each request, the model and what it counts as.
    reviewers: tuple[str, ...]
    causes: tuple[str, ...]
    without_preference: bool
    conflicts: tuple[tuple[str, str, int], ...]
    lost: tuple[LostMarks, ...] = ()
    reworded: tuple[tuple[str, tuple[str, ...]], ...] = ()


def workspace_progress(workspace: Workspace) -> Progress:
    """The progress of every case, reading only those that have changed."""
    settings = workspace.settings

    def summarise(case: Case) -> CaseProgress:
        return _case_progress(workspace.evidence(case), settings)

    given = (settings.categories, settings.lines)
    return _added_up(workspace.survey("progress", CaseProgress, summarise, given).values())


def _case_progress(evidence: Evidence, settings: Settings) -> CaseProgress:
    case, answers = evidence.case, sorted(evidence.answers.items())
    pass_at = settings.thresholds(case.category).pass_at
    return CaseProgress(
        category=case.category,
        models=(
            *((model, ("failed",)) for model, _ in evidence.failures),
            *(
                (model, ("stale", "reworded" if evidence.is_reworded(answer) else "outdated"))
                for (model, _), answer in evidence.stale.items()
            ),
            *((model, _counts_as(evidence, answer, pass_at)) for (model, _), answer in answers),
        ),
        reviewers=tuple(sorted(reviewers_of(evidence))),
        causes=tuple(failure.cause for failure in evidence.failures.values()),
        without_preference=len({model for (model, _), _ in answers}) > 1 and not evidence.preferences(),
        conflicts=tuple((case.id, *slot) for slot, _ in answers if len(evidence.unreplaced_texts(slot)) > 1),
        lost=_lost_marks(evidence, settings),
        reworded=((case.path, (*case.prompt_was, *earlier)),)
        if (earlier := evidence.earlier_wordings)
        else (),
    )


def _counts_as(evidence: Evidence, answer: Answer, pass_at: float) -> tuple[str, ...]:
    outcome = outcome_of(evidence, answer, pass_at)
    holds = {"answers": True, "scored" if outcome.scored else "pending": True}
    holds |= {"to_redo": bool(outcome.outdated), "unsure": outcome.is_unsure}
    if not outcome.scored:
        holds["unchecked"] = outcome.is_unchecked
        holds["unpaired"] = "unreviewed" in outcome.criteria and not evidence.has_counterpart(answer)
        holds |= {"unreviewed": "unreviewed" in outcome.criteria, "disputed": outcome.is_disputed}
    return tuple(name for name, is_so in holds.items() if is_so)


def _added_up(cases: Iterable[CaseProgress]) -> Progress:
    progress = Progress()
    for each, times in Counter(cases).items():
        progress.categories[each.category] += times
        progress.reviewers.update(each.reviewers * times)
        progress.causes.update(each.causes * times)
        progress.without_preference += each.without_preference * times
        progress.conflicts += each.conflicts
        progress.lost += each.lost * times
        progress.reworded.update(each.reworded)
        for model, names in each.models:
            progress.models.setdefault(model, Counter()).update(dict.fromkeys(names, times))
    return progress
