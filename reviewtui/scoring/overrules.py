"""The checks that people overruled, as a card lists them."""

from collections.abc import Iterator

from reviewtui.scoring.card import Overruled
from reviewtui.scoring.results import Results


def overrules_of(results: Results, model: str) -> Iterator[Overruled]:
    for case_id, outcomes in results.outcomes[model].items():
        evidence = results.cases[case_id]
        for ref in (
            outcome.answer.ref for outcome in outcomes if outcome.overruled and case_id not in results.unnamed
        ):
            for check in dict.fromkeys(evidence.case.checks):
                ruling = evidence.ruling(ref, check)
                for each in ruling.overrules:
                    yield Overruled(
                        case=case_id,
                        model=model,
                        repeat=ref.repeat,
                        check=check.label,
                        machine=ruling.machine,
                        passed=bool(each.passed),
                        reason=each.reason,
                        reviewer=each.by,
                        counts_as="disputed" if ruling.is_disputed else ruling.status,
                    )
