import shutil
import sys
from collections.abc import Collection

import click

from reviewtui.cli.next_step import say_already_scored
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import say, show_json, show_report
from reviewtui.cli.revealing import record_quotes, reveal_option, unnamed_cases
from reviewtui.reports.history import history_sheet
from reviewtui.reports.overview import TITLE, overview
from reviewtui.reports.parts import Heading
from reviewtui.reports.scorecard import card_sheet
from reviewtui.reports.status import ALL_RETIRED
from reviewtui.scoring.card import JSON_FORMAT, Scorecard
from reviewtui.scoring.history import histories
from reviewtui.scoring.scorecards import scorecards


@click.command("scorecard")
@click.argument("models", metavar="[MODEL]...", nargs=-1, type=NameType())
@click.option("--category", type=NameType(), help="Only this category.")
@click.option(
    "--history", is_flag=True, help="The models in the order that they were run, on the same cases."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@reveal_option
@click.pass_obj
def scorecard(
    invocation: Invocation,
    models: tuple[str, ...],
    category: str | None,
    history: bool,
    as_json: bool,
    reveal: bool,
) -> None:
    """Say which model for which work, and print a scorecard for each category."""
    workspace = invocation.workspace()
    workspace.require_models(models)
    settings = workspace.settings
    evidence = list(map(workspace.evidence, workspace.with_retired(category)))
    unnamed = () if as_json and not reveal else unnamed_cases(workspace, evidence, models, reveal=reveal)
    cards = scorecards(evidence, settings.thresholds, models, current=settings.current, unnamed=unnamed)
    record_quotes(workspace, cards, unnamed)
    over_time = histories(evidence, cards, models) if history else []
    if as_json:
        show_json({"format": JSON_FORMAT, "categories": over_time if history else cards})
    elif over_time:
        show_report(part for each in over_time for part in (Heading(each.name, 1), *history_sheet(each)))
    elif cards:
        _show(cards, unnamed)
        say_already_scored(workspace, models or workspace.models, category)
    elif workspace.cases:
        say(ALL_RETIRED)
    else:
        say("There are no cases yet. 'reviewtui status' says what to do next.")


def _show(cards: list[Scorecard], unnamed: Collection[str]) -> None:
    opening = [Heading(TITLE), *overview(cards)] if cards[1:] else []
    rows = show_report(
        [*opening, *(part for card in cards for part in card_sheet(card, unnamed, "--reveal"))]
    )
    # What a terminal shows is the end, so an overview that has scrolled away stands there again.
    if opening and sys.stdout.isatty() and rows >= shutil.get_terminal_size().lines:
        print()
        show_report(opening)
        say("Each category's card is above. --category NAME shows one.")
