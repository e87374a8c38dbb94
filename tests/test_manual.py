"""The manual is held against the program."""

import re

import click
import pytest

from reviewtui.cases.keys import ACTIONS
from reviewtui.cases.load import read_case
from reviewtui.cases.parse import CASE_KEYS
from reviewtui.cases.settings import load_settings
from reviewtui.cli.main import cli
from tests.support import REPOSITORY, run, write

MANUAL = REPOSITORY / "reviewtui" / "manual"
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in (REPOSITORY / "README.md", *sorted(MANUAL.glob("*.md")))
}
CONTEXT = click.Context(cli)
COMMANDS = {name: cli.get_command(CONTEXT, name) for name in cli.list_commands(CONTEXT)}
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)


def flags_of(*commands):
    return {
        flag for command in commands for each in command.params for flag in (*each.opts, *each.secondary_opts)
    }


@every_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
        assert anchor in ("", *(re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings))


@every_page
def test_command_lines_use_real_commands_and_flags(page):
    for name, rest in re.findall(r"(?:^|`)reviewtui ([a-z]+)([^`#\n]*)", PAGES[page], re.MULTILINE):
        assert set(re.findall(r"--[a-z-]+", rest)) <= flags_of(COMMANDS[name]) | {"--help"}


@every_page
def test_yaml_examples_are_valid(page, tmp_path):
    for name in re.findall(r"setups/[\w.]+", PAGES[page]):
        write(tmp_path / name, "Be strict.")
    for source in re.findall(r"```yaml\n(.*?)```", PAGES[page], re.DOTALL):
        if re.search(r"^(models|categories|keys):", source, re.MULTILINE):
            assert load_settings(write(tmp_path / "reviewtui.yaml", source).parent).problems == []
        else:
            whole = source if re.search("^prompt:", source, re.MULTILINE) else f"prompt: Why?\n{source}"
            assert read_case(whole, page.name, "c1", "general").problems == ()


def test_everything_is_described():
    text = "".join(PAGES.values())
    flags = {flag for flag in flags_of(*COMMANDS.values()) if flag.startswith("--")}
    assert [word for word in (*flags, *(f"reviewtui {name}" for name in COMMANDS)) if word not in text] == []
    assert [key for key in CASE_KEYS if f"`{key}" not in PAGES[MANUAL / "cases.md"]] == []
    assert [
        path.name for path in MANUAL.glob("*.md") if f"/{path.name})" not in PAGES[REPOSITORY / "README.md"]
    ] == []


def test_the_table_of_keys_is_the_keymap():
    rows = [
        f"| {' '.join(f'`{key}`' for key in action.keys)} | {action.does} | `{action.id}` |"
        for group in ACTIONS.values()
        for action in group
    ]
    assert "\n".join(rows) in PAGES[MANUAL / "review.md"]


def test_ci_runs_the_readmes_test_command():
    (command,) = re.findall(r"^.*bin/pytest$", PAGES[REPOSITORY / "README.md"], re.MULTILINE)
    assert command in (REPOSITORY / ".ci" / "run").read_text()


RELEASED_TOPICS = """
agents architecture blind capture cases checks commands commits compare compose edits export guided import
judge mending models programs records review run sandbox science scorecards screen settings speed store
suspects tables teams tutorial variants
"""


def test_every_topic_that_a_message_or_a_release_names_has_its_text(tmp_path):
    source = "".join(path.read_text(encoding="utf-8") for path in MANUAL.parent.rglob("*.py"))
    for topic in {*RELEASED_TOPICS.split(), *re.findall(r"'(?:reviewtui )?help ([a-z]+)'", source)}:
        printed = run(tmp_path, "help", topic).stdout
        assert topic in printed.splitlines()[0].lower() and not printed.startswith("Usage"), topic
