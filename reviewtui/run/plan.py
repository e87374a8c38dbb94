"""Which answers a run has to ask for."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewtui.cases.model import Case
from reviewtui.evidence import Evidence
from reviewtui.text import digest


class Request(NamedTuple):
    evidence: Evidence
    model: str
    repeat: int
    stale: bool


def missing_answers(evidence: Sequence[Evidence], models: Iterable[str], repeats: int) -> list[Request]:
    """What to ask, case by case and first repeats first, so that an early stop leaves pairs to review."""
    requests, models = [], list(models)
    for repeat in range(1, repeats + 1):
        for each in evidence:
            for model in models:
                if (model, repeat) not in each.answers:
                    requests.append(Request(each, model, repeat, (model, repeat) in each.stale))
    return requests


def sampled(cases: Sequence[Case], size: int, seed: str) -> list[Case]:
    """From each category, the same cases for the same seed. A case and its variants are drawn as one.

    Each case has its own lot, so adding a case displaces at most one.
    """
    families = defaultdict(set)
    for case in cases:
        families[case.category].add(case.family)
    drawn = {
        name: sorted(ids, key=lambda each: digest([seed, each]))[:size] for name, ids in families.items()
    }
    chosen = {(name, each) for name, ids in drawn.items() for each in ids}
    return [case for case in cases if (case.category, case.family) in chosen]
