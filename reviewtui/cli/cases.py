"""`cases`: the screen for going through cases, and what other commands say of those in doubt."""

import sys
from collections.abc import Iterable, Sequence

import click

from reviewtui.capture.doubts import doubts_of
from reviewtui.cases.load import category_key
from reviewtui.cases.model import Case
from reviewtui.cli.check import ask_about_clones, consent, trust_option
from reviewtui.cli.options import Invocation, NameType
from reviewtui.cli.output import can_ask, say, show
from reviewtui.errors import UserError
from reviewtui.store.workspace import Workspace
from reviewtui.text import count


@click.command("cases")
@click.option("--category", type=NameType(), help="Only this category.")
@trust_option
@click.pass_obj
def cases(invocation: Invocation, category: str | None, trust_commands: bool) -> None:
    """Go through the cases: keep, edit, retire or move each, or waive a test.

    Outside a terminal, it prints what is in doubt.
    """
    workspace = invocation.workspace()
    chosen = list(workspace.cases.values())
    if category:
        chosen = [case for case in chosen if category_key(case.category) == category_key(category)]
    if not chosen:
        workspace.cases_in(category)  # Raises if there is no such category.
        raise UserError("There are no cases yet.", "Write one in cases/, or make some: 'reviewtui capture'.")
    ask_about_clones(workspace, consent(False, trust_commands), chosen)
    if can_ask() and sys.stdout.isatty():
        open_cases(workspace, chosen)
        return
    flagged = flags_of(workspace, chosen)
    for lines in flagged:
        show(lines)
    kept = sum(case.kept and not case.retired for case in chosen)
    show(f"{count(len(chosen), 'case')}: {kept:,} kept, {len(flagged):,} flagged.")


def flags_of(workspace: Workspace, chosen: Iterable[Case]) -> list[str]:
    """For each case that is in doubt and not kept, its id and the reasons."""
    doubts = ((case, doubts_of(workspace, case)) for case in chosen if not (case.kept or case.retired))
    return ["\n    ".join([f"{case.id}:", *(each.says for each in own)]) for case, own in doubts if own]


def open_cases(workspace: Workspace, chosen: Sequence[Case]) -> None:
    from reviewtui.cli.screen import show_screen
    from reviewtui.ui.review.sorting import Sorting
    from reviewtui.ui.screens.cases import Cases

    sorting = Sorting(workspace, chosen)
    show_screen(workspace, lambda: Cases(sorting))
    say(sorting.summary())
