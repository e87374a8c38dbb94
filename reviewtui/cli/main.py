"""The entry point: finds the command, and turns errors into messages and exit codes."""

import gc
import io
import os
import signal
import sys
from importlib import import_module
from pathlib import Path

import click

from reviewtui.cli.options import Invocation

# By section, each command's line in --help. Listing them imports none of them.
COMMANDS = {
    "The loop": {
        "import": "Store answers, and run their checks.",
        "review": "Score two models' answers side by side, blind (the default).",
        "compare": "Say for each category whether to switch to a new model.",
        "export": "Write a scorecard for each category, or the data.",
    },
    "Getting started": {
        "demo": "Open the sample workspace. Needs no key and no network.",
        "init": "Start a workspace with one commented case.",
        "help": "Read the manual.",
    },
    "Getting cases and answers": {
        "run": "Ask a model or a program for the missing answers.",
        "capture": "Make cases from your commits, your chats or a pasted prompt.",
        "cases": "Go through the cases: is each one fair? Keep, edit or retire it.",
    },
    "Along the way": {
        "status": "Show what is pending, and the next command to run.",
        "scorecard": "Print the scorecards.",
        "check": "Run the checks that have no current result.",
        "lint": "Validate the cases and the settings.",
        "rename": "Rename a model.",
        "forget": "Take a model out of every view.",
    },
    "Going further": {
        "judge": "Have a model label the answers. It never decides an outcome.",
        "audit": "Report how far judges and reviewers can be trusted.",
        "compose": "Build agent cases by chaining a case's typed tools.",
        "overlap": "Find each prompt's closest passage in your text files.",
    },
}
_MODULES = {"import": "importing", "help": "manual", "rename": "models", "forget": "models"}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            from reviewtui.errors import did_you_mean

            ctx.fail(f"There is no command '{cmd_name}'.{did_you_mean(cmd_name, self.list_commands(ctx))}")
        module = import_module(f"reviewtui.cli.{_MODULES.get(cmd_name, cmd_name)}")
        commands = (each for each in vars(module).values() if isinstance(each, click.Command))
        return next(each for each in commands if each.name == cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(name.ljust(9), does) for name, does in commands.items()])


@click.group(
    cls=_LazyGroup, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option(
    "-C", "folder", metavar="DIR", type=click.Path(path_type=Path), help="Use the workspace in DIR."
)
@click.option("--reviewer", metavar="NAME", help="Who is scoring (default: git's user.name).")
@click.version_option(package_name="reviewtui")
@click.pass_context
def cli(context: click.Context, folder: Path | None, reviewer: str | None) -> None:
    """Find out which model can do your work, and whether to switch.

    \b
      reviewtui import answers    store answers/<model>/<case id>.md
      reviewtui                   score them blind, with a few keys
      reviewtui compare NEW       switch or stay, for each category
      reviewtui export cards      one scorecard for each category
    """
    context.obj = Invocation(folder, reviewer)
    if context.invoked_subcommand is None:
        from reviewtui.cli.review import review

        context.invoke(review)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    # At its default pace, garbage collection makes a large workspace cost more than its size.
    gc.set_threshold(50_000, 50, 100)
    # A kill or a closed terminal acts as Ctrl+C does: what has arrived is stored, and children end.
    for name in ("SIGTERM", "SIGHUP", "SIGQUIT"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    sys.exit(run())


def _invoke(arguments: list[str] | None) -> object:
    """Runs the command, and again if it met a link that the user then agrees to."""
    while True:
        try:
            return cli.main(arguments, prog_name="reviewtui", standalone_mode=False)
        except Exception as error:
            from reviewtui.cli.output import agrees_to_links
            from reviewtui.files.bounds import LinkOutError

            if not (isinstance(error, LinkOutError) and agrees_to_links(error.root, error.links)):
                raise


def run(arguments: list[str] | None = None) -> int:
    """Runs a command line, and returns its exit code. With None it is the process's own.

    Only then does click expand wildcards and `~` on Windows, whose shells do not.
    """
    try:
        code = _invoke(arguments)
        sys.stdout.flush()
    except click.ClickException as error:
        error.show()
        if getattr(error, "option_name", "") in ("-C", "--reviewer"):
            click.echo("It goes before the command: reviewtui -C DIR --reviewer NAME COMMAND", err=True)
        return 2
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. What was stored is kept; the same command goes on from there.", err=True)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except Exception as error:
        from reviewtui.cli.output import say
        from reviewtui.errors import UserError, with_path

        if not isinstance(error, UserError | OSError):
            raise
        say(with_path(error) if isinstance(error, OSError) else f"{error}")
        return 2
    return code if isinstance(code, int) else 0
