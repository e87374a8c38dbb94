"""Which answers a run has to ask for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from reviewtui.evidence import Evidence


class Request(NamedTuple):
    evidence: Evidence
    model: str
    repeat: int
    stale: bool  # There is an answer, but to an earlier wording.


def missing_answers(evidence: Sequence[Evidence], models: Iterable[str], repeats: int) -> list[Request]:
    """Case by case, first repeats first, so that a run that stops early leaves pairs to review."""
    requests, models = [], list(models)
    for repeat in range(1, repeats + 1):
        for each in evidence:
            for model in models:
                answer = each.answers.get((model, repeat))
                if answer is None or each.is_stale(answer):
                    requests.append(Request(each, model, repeat, answer is not None))
    return requests
