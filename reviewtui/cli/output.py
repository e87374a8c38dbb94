"""Results go to standard output; messages and progress go to standard error."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import click
import msgspec

from reviewtui.errors import Problem
from reviewtui.files.bounds import Links, agree_to, described
from reviewtui.text import to_json, visible

if TYPE_CHECKING:
    from reviewtui.reports.parts import Part
    from reviewtui.reports.render.lines import Line

T = TypeVar("T")
_MAX_PROBLEMS = 200
_PIPED_WIDTH = 140
_PLAIN_PROGRESS_SECONDS = 5
_SILENCE_SECONDS = 30
_Advance = Callable[[str, str], None]  # Moves the meter of that name on by one, with a remark of any lines.


def say(message: str) -> None:
    print(visible(message), file=sys.stderr, flush=True)


def show(result: str) -> None:
    print(visible(result), flush=True)


def show_json(value: object) -> None:
    print(to_json(msgspec.to_builtins(value, enc_hook=list), indent=2))


def say_problems(problems: Sequence[Problem]) -> None:
    for problem in problems[:_MAX_PROBLEMS]:
        say(str(problem))
    if len(problems) > _MAX_PROBLEMS:
        say(f"… and {len(problems) - _MAX_PROBLEMS:,} more.")


def show_lines(lines: Iterable["Line"], widest: int = 1000) -> int:
    """Prints the lines, and counts the rows that they took."""
    from reviewtui.reports.render.spans import plain, trimmed
    from reviewtui.reports.render.themes import TERMINAL

    width = min(widest, shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns)
    coloured = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    rows = 0
    for row in (trimmed(row) for line in lines for row in line.rows(width)):
        styled = (TERMINAL.style(role).render(text) for text, role in row)
        print("".join(styled) if coloured else plain(row).rstrip())
        rows += 1
    return rows


def show_report(parts: Iterable["Part"]) -> int:
    from reviewtui.reports.render.report import report_lines

    return show_lines(report_lines(parts))


def meters(totals: dict[str, int], *, is_steady: bool = True) -> AbstractContextManager[_Advance]:
    """Shows progress while the block runs: bars on a terminal, and elsewhere a line now and then."""
    return _bars(totals, is_steady) if sys.stderr.isatty() else _progress_lines(totals)


@contextmanager
def _progress_lines(totals: dict[str, int]) -> Iterator[_Advance]:
    done = dict.fromkeys(totals, 0)
    due = dict.fromkeys(totals, time.monotonic() + _PLAIN_PROGRESS_SECONDS)

    def advance(name: str, remark: str) -> None:
        done[name] += 1
        if time.monotonic() > due[name]:
            due[name] = time.monotonic() + _PLAIN_PROGRESS_SECONDS
            say(f"{name}: {done[name]:,}/{totals[name]:,} {remark}".rstrip())

    def break_silence() -> None:
        before = dict(done)
        while not ended.wait(_SILENCE_SECONDS):
            for name, total in totals.items():
                if before[name] == done[name] < total:
                    say(f"{name}: {done[name]:,}/{total:,}, still waiting")
            before = dict(done)

    ended = threading.Event()
    threading.Thread(target=break_silence, daemon=True).start()
    try:
        yield advance
    finally:
        ended.set()


@contextmanager
def _bars(totals: dict[str, int], is_steady: bool) -> Iterator[_Advance]:
    from rich import progress
    from rich.console import Console, RenderableType
    from rich.text import Text

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(compact=True) if is_steady else progress.TimeElapsedColumn(),
        progress.TextColumn("{task.fields[remark]}", markup=False),
    )

    class Bars(progress.Progress):
        def get_renderables(self) -> Iterator[RenderableType]:
            yield from super().get_renderables()
            yield from (Text(task.fields["below"]) for task in self.tasks if task.fields["below"])

    def advance(name: str, remark: str) -> None:
        beside, _, below = visible(remark).partition("\n")
        bars.update(tasks[name], advance=1, remark=beside, below=below)

    with Bars(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty()
    ) as bars:
        tasks = {
            name: bars.add_task(visible(name), total=total, remark="", below="")
            for name, total in totals.items()
        }
        yield advance


def tracked(title: str, items: Iterable[T], total: int | None = None) -> Iterator[T]:
    with meters({title: len(items) if isinstance(items, Collection) else total or 0}) as advance:
        for item in items:
            yield item
            advance(title, "")


def ask(question: str, commands: Sequence[str], options: Sequence[str], default: str = "no") -> str:
    for command in commands:
        say("    " + command.strip().replace("\n", "\n      "))
    say(question)
    return str(
        click.prompt(" / ".join(options), default, type=_Initials(options), err=True, show_choices=False)
    )


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def agrees_to_links(root: Path, links: Links) -> bool:
    question = f"These lead out of {root}. Did you make them yourself, and may they be followed?"
    if is_agreed := can_ask() and ask(question, described(links), ("yes", "no")) == "yes":
        agree_to(root, links)
    return is_agreed


class _Initials(click.Choice[str]):
    """A choice that takes the first letters of an option for the whole."""

    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        typed = str(choice).strip().lower()
        return next((option for option in self.choices if typed and option.startswith(typed)), typed)
