from collections.abc import Callable
from typing import NamedTuple

import click

from reviewtui.cli.next_step import say_already_scored
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show_json, show_report
from reviewtui.cli.revealing import kept_blind, reader_of, reveal_option
from reviewtui.errors import UserError
from reviewtui.records import Ref
from reviewtui.reports.decision import comparison_sheet
from reviewtui.reports.status import ALL_RETIRED
from reviewtui.scoring.card import JSON_FORMAT, Decision
from reviewtui.scoring.decision import decision_on
from reviewtui.scoring.results import Results
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing
from reviewtui.ui.review.unnamed import blind_cases

_WORSE, _INCOMPLETE = 3, 1  # Exit codes.
_GATE_FAULTS: tuple[tuple[str, int, Callable[[Decision], object]], ...] = (
    ("a case got worse", _WORSE, lambda each: each.worse),
    ("the new model is disqualified or clearly behind", _WORSE, lambda each: each.behind),
    ("an answer or a result is missing or stale", _INCOMPLETE, lambda each: each.missing),
    ("it is not clear which model answered", _INCOMPLETE, lambda each: each.mix_up),
    ("nothing of the new model is graded", _INCOMPLETE, lambda each: not each.graded),
    ("there is no 'current' model", _INCOMPLETE, lambda each: not each.current),
)


class _CategoryDecision(NamedTuple):
    decision: Decision
    blind: dict[str, list[Ref]]  # The cases that still wait for marks.


@click.command("compare")
@click.argument("new", type=NameType())
@click.option("--against", metavar="OLD", type=NameType(), help="The model to beat (default: 'current').")
@click.option("--category", type=NameType(), help="Only this category.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@click.option("--gate", is_flag=True, help="For CI: exit 3 if NEW is worse, or 1 if something is not graded.")
@reveal_option
@click.pass_obj
def compare(
    invocation: Invocation,
    new: str,
    against: str | None,
    category: str | None,
    as_json: bool,
    gate: bool,
    reveal: bool,
) -> int:
    """Say for each category whether to switch to NEW, and which cases got worse and better."""
    workspace = invocation.workspace()
    names = dict.fromkeys(case.category for case in workspace.cases_in(category))
    current = {name: against or workspace.settings.current(name) for name in names}
    if workspace.cases and not names:
        raise UserError(ALL_RETIRED)
    if against == new:
        raise click.UsageError("--against names the new model itself.")
    _require(workspace, [new, *filter(None, current.values())])
    if not any(current.values()):
        raise UserError(
            f"There is no model to compare {new} with.",
            "Give --against OLD, or put 'current: OLD' in reviewtui.yaml.",
        )
    found = _decisions(workspace, new, current)
    decisions = [decision for decision, _ in found]
    unnamed = kept_blind(
        workspace, {case: refs for _, own in found for case, refs in own.items()}, reveal=reveal
    )
    if as_json:
        show_json({"format": JSON_FORMAT, "new": new, "categories": decisions})
    else:
        show_report(comparison_sheet(decisions, () if gate else unnamed))
        say_already_scored(workspace, {new, *filter(None, current.values())}, category)
        if wait := next((each.waits_for for each in decisions if each.waits_for), None):
            rest = ", with --base-url or --command; or import the answers" * wait.needs_endpoint
            say(f"Next: {wait.command}{rest}")
    return _gate(decisions) if gate else 0


def _require(workspace: Workspace, models: list[str]) -> None:
    """Refuses an unknown name. A model whose every request failed is known: its data is only missing."""
    if unknown := [model for model in models if model not in workspace.models]:
        stored = workspace.stored_models()
        workspace.require_models(model for model in unknown if model not in stored)


def _decisions(workspace: Workspace, new: str, current: dict[str, str | None]) -> list[_CategoryDecision]:
    reader = reader_of(workspace)
    given = {
        name: (workspace.settings.thresholds(name), current[name], reader)
        for name in sorted(current, key=str.casefold)
    }

    def decision(name: str) -> _CategoryDecision:
        thresholds, old, _ = given[name]
        results = Results(map(workspace.evidence, workspace.with_retired(name)), thresholds.pass_at)
        blind = blind_cases(results.cases.values(), reader, (new, old)) if old and old != new else {}
        return _CategoryDecision(decision_on(name, results, thresholds, new, old), blind)

    return list(workspace.survey_categories(f"compare {new}", _CategoryDecision, decision, given).values())


def _gate(decisions: list[Decision]) -> int:
    """Says why the gate fails and what it could not see, and returns the exit code."""
    exit_code = 0
    for what, code, applies in _GATE_FAULTS:
        if names := [each.name for each in decisions if applies(each)]:
            say(f"The gate fails: {what} in {listing(names)}.")
            exit_code = max(exit_code, code)
    if unread := sum(each.pending for each in decisions):
        say(f"The gate cannot see the marks that {count(unread, 'pending answer')} may get.")
    if any(each.repeats == 1 for each in decisions):
        say("With one answer a case, the gate cannot tell a regression from chance. Run with --repeats 3.")
    return exit_code
