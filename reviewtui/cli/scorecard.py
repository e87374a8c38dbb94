import click

from reviewtui.cli.next_step import say_already_scored
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show_json, show_report
from reviewtui.cli.revealing import record_quotes, reveal_option, unnamed_cases
from reviewtui.reports.scorecard import card_sheet
from reviewtui.reports.status import ALL_RETIRED
from reviewtui.scoring.card import JSON_FORMAT
from reviewtui.scoring.scorecards import scorecards


@click.command("scorecard")
@click.argument("models", metavar="[MODEL]...", nargs=-1, type=NameType())
@click.option("--category", type=NameType(), help="Only this category.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reveal_option
@click.pass_obj
def scorecard(
    invocation: Invocation, models: tuple[str, ...], category: str | None, as_json: bool, reveal: bool
) -> None:
    """Print a scorecard for each category."""
    workspace = invocation.workspace()
    workspace.require_models(models)
    settings = workspace.settings
    evidence = list(map(workspace.evidence, workspace.with_retired(category)))
    unnamed = () if as_json and not reveal else unnamed_cases(workspace, evidence, models, reveal=reveal)
    cards = scorecards(evidence, settings.thresholds, models, current=settings.current, unnamed=unnamed)
    record_quotes(workspace, cards, unnamed)
    if as_json:
        show_json({"format": JSON_FORMAT, "categories": cards})
    elif cards:
        show_report(part for card in cards for part in card_sheet(card, unnamed, "--reveal"))
        say_already_scored(workspace, models or workspace.models, category)
    elif workspace.cases:
        say(ALL_RETIRED)
    else:
        say("There are no cases yet. 'reviewtui status' says what to do next.")
