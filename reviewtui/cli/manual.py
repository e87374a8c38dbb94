import re
from pathlib import Path

import click

from reviewtui.cli.output import show, show_lines
from reviewtui.errors import UserError, did_you_mean
from reviewtui.reports.render.markdown import markdown_lines

MANUAL = Path(__file__).parent.parent / "manual"
_LOOP = ("tutorial", "cases", "commits", "import", "run", "review", "compare", "scorecards", "export")
_PAGE_LINK = re.compile(r"\[([^\]\n]+)\]\(([a-z-]+)\.md(?:#[\w-]+)?\)")
_OWN_LINK = re.compile(r"\[([^\]\n]+)\]\(#[\w-]+\)")
_PLAIN_LABEL = re.compile(r"^```(?:text|console)$", re.MULTILINE)


@click.command("help")
@click.argument("topic", required=False)
@click.pass_context
def manual(context: click.Context, topic: str | None) -> None:
    """Read the manual: a page, or the sections with TOPIC in their heading. With none, list the pages."""
    cli = context.find_root().command
    assert isinstance(cli, click.Group)
    names = dict.fromkeys([*_LOOP, *sorted(path.stem for path in MANUAL.glob("*.md"))])
    pages = {name: (MANUAL / f"{name}.md").read_text(encoding="utf-8") for name in names}
    commands = cli.list_commands(context)
    if topic is None:
        show("reviewtui help TOPIC, or reviewtui COMMAND --help. If you are new, start with: tutorial\n")
        for name, page in pages.items():
            show(f"  {name:<14}{page.splitlines()[0].lstrip('# ')}")
    elif text := pages.get(topic := topic.lower()) or _sections(pages, topic, is_command=topic in commands):
        text = _PAGE_LINK.sub(
            r"\1 (`reviewtui help \2`)", _PLAIN_LABEL.sub("```", _OWN_LINK.sub(r"\1", text))
        )
        show_lines(markdown_lines(text), widest=110)
    elif topic in commands and (command := cli.get_command(context, topic)):
        show(command.get_help(click.Context(command, context.parent, topic)))
    else:
        raise UserError(
            f"The manual has no page '{topic}'.{did_you_mean(topic, [*pages, *commands])}",
            f"Pages: {', '.join(pages)}.",
        )


def _sections(pages: dict[str, str], word: str, *, is_command: bool) -> str:
    """The sections whose heading has the word. For a command, only one that is named for it."""
    heading = re.compile(rf"## {'' if is_command else '.*'}\b{re.escape(word)}\b", re.IGNORECASE)
    return "\n".join(
        f"{section}(From the page [{name}]({name}.md).)\n"
        for name, page in pages.items()
        for section in re.split(r"(?m)^(?=## )", page)
        if word and name != "changelog" and heading.match(section)
    )
