from itertools import islice

import click
from msgspec.structs import replace

from reviewtui.capture.compose import PATIENCE, Composer
from reviewtui.capture.tool_chains import Wiring
from reviewtui.cases.model import Case
from reviewtui.cases.parse import name_fault
from reviewtui.checks.jobs import permit_for
from reviewtui.checks.workers import validate
from reviewtui.cli.check import consent, no_sandbox_option, trust_option
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show, tracked
from reviewtui.errors import UserError, did_you_mean
from reviewtui.models.toolbox import schema_fault
from reviewtui.records import Answer
from reviewtui.store.workspace import Workspace
from reviewtui.text import count, listing

MAX_COUNT = 10_000


@click.command("compose")
@click.argument("case_id", metavar="CASE", type=NameType())
@click.option(
    "--count",
    "wanted",
    metavar="N",
    type=click.IntRange(1, MAX_COUNT),
    default=10,
    help="How many cases (default 10).",
)
@click.option("--seed", metavar="S", default="0", help="The same seed gives the same cases (default 0).")
@click.option("--category", type=NameType(), help="The new cases' category (default: that of CASE).")
@no_sandbox_option
@trust_option
@click.pass_obj
def compose(
    invocation: Invocation,
    case_id: str,
    wanted: int,
    seed: str,
    category: str | None,
    no_sandbox: bool,
    trust_commands: bool,
) -> int:
    """Chain the typed tools of CASE, run each chain, and write those that work as new cases."""
    workspace = invocation.workspace()
    source = _source(workspace, case_id)
    if category is not None and (fault := name_fault(category)):
        raise click.UsageError(f"--category {fault}.")
    allowed = permit_for(workspace, consent(no_sandbox, trust_commands), [], [workspace.evidence(source)])
    refusal = next(filter(None, (allowed.refusals.get(tool.run) for tool in source.tools)), None)
    if refusal or allowed.shell is None:
        raise UserError(
            "The tools cannot run.", (refusal or "").replace("reviewtui check", "reviewtui compose")
        )
    source = workspace.settings.effective(replace(source, category=category or source.category))
    composer, made = Composer(source, source.category, allowed.shell, seed), list[Case]()
    earlier = set(workspace.cases)
    try:
        for case, answer in tracked("Composing", islice(composer.cases(), wanted), wanted):
            _keep(workspace, source, case, answer)
            made.append(case)
    finally:
        _summarise(earlier, composer, made)
    if len(made) < wanted:
        gave_up = f" A chain is given up after {PATIENCE} drops in a row." * composer.gave_up
        say(f"Fewer than the {wanted:,} asked for: these tools and their 'examples' allow no more.{gave_up}")
    return int(len(made) < wanted)


def _source(workspace: Workspace, case_id: str) -> Case:
    if (source := workspace.cases.get(case_id)) is None:
        raise UserError(f"There is no case '{case_id}'.{did_you_mean(case_id, workspace.cases)}")
    if fault := schema_fault(source):
        raise UserError(f"{source.path}: {fault}")
    wiring = Wiring(source.tools)
    for fault in wiring.faults():
        say(fault)
    if not wiring.goals:
        raise UserError(
            f"No tool of '{case_id}' can be reached and returns a number, a text or a boolean.",
            "'reviewtui help compose' shows how to give tools 'returns' and 'examples'.",
        )
    return source


def _keep(workspace: Workspace, source: Case, case: Case, answer: Answer) -> None:
    """Writes what is missing. A case that is there may have been edited, and stays as it is."""
    heading = f"# Composed from the tools of {source.id}.\n"
    if path := workspace.add_case(case, heading, (workspace.root / source.path).parent):
        show(str(path))
    evidence = workspace.evidence(workspace.cases.get(case.id, case), ["answers"])
    if evidence.composed is None:
        workspace.record(evidence, [answer])


def _summarise(earlier: set[str], composer: Composer, made: list[Case]) -> None:
    lengths = sorted({case.reference_steps or 0 for case in made})
    known = sum(case.id in earlier for case in made)
    spread = f", of {listing(list(map(str, lengths)), 30)} steps" if made else ""
    say(f"{count(len(made), 'case')}{spread}{f'; {known:,} of them were there already' if known else ''}.")
    for reason, number in composer.dropped.most_common():
        say(f"Dropped {count(number, 'chain')}: {reason}. {composer.examples[reason]}".rstrip())
    numeric = next((case.checks[0] for case in made if case.checks[0].kind == "number"), None)
    if numeric and (verdict := validate(numeric)).status == "not_run":
        say(f"Their checks cannot run yet. {verdict.output.splitlines()[0]}")
