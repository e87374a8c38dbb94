"""A command names the author of an answer that waits for marks only if asked, and then records it."""

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING

import click

from reviewtui.cli.output import say
from reviewtui.errors import StoreError, UserError
from reviewtui.records import IN_RESULTS, Ref, Reveal
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import count
from reviewtui.ui.review.seen import knows_author, quoted_on
from reviewtui.ui.review.unnamed import blind_cases

if TYPE_CHECKING:
    from reviewtui.scoring.card import Scorecard

reveal_option = click.option(
    "--reveal", is_flag=True, help="Also say who wrote the answers that wait for marks. They become 'seen'."
)


def reader_of(workspace: Workspace) -> str:
    """The reviewer. An account with no name, as in a container, can still read results."""
    try:
        return workspace.reviewer
    except UserError:
        return ""


def unnamed_cases(
    workspace: Workspace, evidence: Iterable[Evidence], models: Collection[str], *, reveal: bool
) -> Collection[str]:
    """The cases that the output must only count. With `reveal` there are none, and the look is recorded."""
    return kept_blind(workspace, blind_cases(evidence, reader_of(workspace), models), reveal=reveal)


def kept_blind(workspace: Workspace, blind: Mapping[str, list[Ref]], *, reveal: bool) -> Collection[str]:
    """As `unnamed_cases`, for blind cases that are already known."""
    if reveal:
        _record_seen(workspace, blind)
    return () if reveal else blind.keys()


def record_quotes(workspace: Workspace, cards: Iterable["Scorecard"], unnamed: Collection[str]) -> None:
    """Records as seen the answers that the cards quote for a disqualification: a quote shows the author."""
    _record_seen(workspace, {case: refs for case, refs in quoted_on(cards).items() if case in unnamed})


def _record_seen(workspace: Workspace, named: Mapping[str, list[Ref]]) -> None:
    reviewer, news = reader_of(workspace), {}
    for case_id, refs in named.items() if reviewer else ():
        evidence = workspace.evidence(workspace.cases[case_id], ("answers", "reviews"))
        unknown = (ref for ref in dict.fromkeys(refs) if not knows_author(evidence, reviewer, ref))
        news[evidence.case.ids] = [Reveal(ref=ref, by=reviewer, reason=IN_RESULTS) for ref in unknown]
    try:
        workspace.store.append_each(news)
    except StoreError as error:
        say(f"The review will not know that you have seen these names. {error}")
        return
    if number := sum(map(len, news.values())):
        say(f"Recorded that you have seen who wrote {count(number, 'answer')}.")
