"""Why an answer failed its checks, and which tests no model passes."""

from collections.abc import Iterable

from reviewtui.cases.model import Check
from reviewtui.records import Ref
from reviewtui.scoring.card import CAUSES, Fault
from reviewtui.store.evidence import Evidence


def faults_of(evidence: Evidence, ref: Ref, checks: Iterable[Check] | None = None) -> list[Fault]:
    """One for each thing that went wrong, however many checks it failed."""
    case, faults = evidence.case, dict[object, Fault]()
    failed = [check for check in case.checks if evidence.ruling(ref, check).status == "failed"]
    for check in failed if checks is None else checks:
        result = evidence.result(ref, check)
        cause, tests = (result.cause, result.tests) if result and result.status == "failed" else (None, None)
        # With only an exit code, the whole suite fails along with any part of it.
        if tests or not any(each in failed for each in case.covered_by(check)):
            faults.setdefault(cause if cause in CAUSES else check, Fault(check.label, cause, tests))
    return list(faults.values())


def failed_by_all(evidence: Evidence) -> list[str]:
    """The tests that every answer fails, of two or more models whose answers got as far as the tests."""
    found: dict[str, None] = {}
    for check in (each for each in evidence.case.checks if each.kind == "run"):
        results = [evidence.result(answer.ref, check) for answer in evidence.answers.values()]
        if any(each is None or (each.tests is None and each.status != "failed") for each in results):
            continue
        tested = [(each.ref.model, each.tests.failed) for each in results if each and each.tests]
        if len({model for model, _ in tested}) > 1:
            shared = set(tested[0][1]).intersection(*(failed for _, failed in tested))
            found |= {name: None for name in tested[0][1] if name in shared}
    return list(found)
