import re
from pathlib import Path

import click

from reviewtui.cli.output import show, show_lines
from reviewtui.errors import UserError, did_you_mean
from reviewtui.reports.render.markdown import markdown_lines

MANUAL = Path(__file__).parent.parent / "manual"
_PAGE_LINK = re.compile(r"\[([^\]\n]+)\]\(([a-z-]+)\.md(?:#[\w-]+)?\)")
_OWN_LINK = re.compile(r"\[([^\]\n]+)\]\(#[\w-]+\)")
_PLAIN_LABEL = re.compile(r"^```(?:text|console)$", re.MULTILINE)


@click.command("help")
@click.argument("topic", required=False)
@click.pass_context
def manual(context: click.Context, topic: str | None) -> None:
    """Read the manual. With no TOPIC, list its pages."""
    cli = context.find_root().command
    assert isinstance(cli, click.Group)
    pages = {path.stem: path.read_text(encoding="utf-8") for path in sorted(MANUAL.glob("*.md"))}
    commands = cli.list_commands(context)
    if topic is None:
        show("reviewtui help TOPIC, or reviewtui COMMAND --help. If you are new, start with: tutorial\n")
        for name, page in pages.items():
            show(f"  {name:<14}{page.splitlines()[0].lstrip('# ')}")
    elif (topic := topic.lower()) in pages:
        page = _PAGE_LINK.sub(
            r"\1 (`reviewtui help \2`)", _PLAIN_LABEL.sub("```", _OWN_LINK.sub(r"\1", pages[topic]))
        )
        show_lines(markdown_lines(page), widest=110)
    elif topic in commands and (command := cli.get_command(context, topic)):
        show(command.get_help(click.Context(command, context.parent, topic)))
    else:
        raise UserError(
            f"The manual has no page '{topic}'.{did_you_mean(topic, [*pages, *commands])}",
            f"Pages: {', '.join(pages)}.",
        )
