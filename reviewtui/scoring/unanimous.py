"""The cases that do not tell the models apart."""

from reviewtui.scoring.results import Results


def unanimous(results: Results, *, passed: bool) -> list[str]:
    """The cases that two or more models answered, and in which every answer passed, or every one failed."""
    found = []
    for case_id, evidence in results.cases.items():
        models = evidence.models
        outcomes = [each for model in models for each in results.outcomes[model].get(case_id, ())]
        # A hidden or stale answer, or a failed request, could still go the other way.
        is_whole = len(outcomes) == len(evidence.stored) and not evidence.failures
        if models[1:] and is_whole and all(each.scored and each.passed == passed for each in outcomes):
            found.append(case_id)
    return found
