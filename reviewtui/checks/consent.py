"""Whether and how commands may run. Only the user decides; nothing in a workspace can."""

import contextlib
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from reviewtui import personal
from reviewtui.checks.sandbox import Shell

# Shows a question and the commands it is about, and returns one of the options.
Ask = Callable[[str, Sequence[str], Sequence[str]], str]


@dataclass(frozen=True)
class Consent:
    ask: Ask | None = None  # None where there is no terminal.
    no_sandbox: bool = False


@dataclass(frozen=True)
class Permit:
    shell: Shell | None
    refusals: dict[str, str]  # Why a command may not run.


def permit(root: Path, consent: Consent, commands: Collection[str]) -> Permit:
    if not commands:
        return Permit(None, {})
    shell = _shell(root, consent, sorted(commands))
    if shell.unavailable:
        why = f"No sandbox: {shell.unavailable}. Install bubblewrap, or run 'reviewtui check --no-sandbox'."
        return Permit(None, dict.fromkeys(commands, why))
    return Permit(shell, {})


def _shell(root: Path, consent: Consent, commands: Sequence[str]) -> Shell:
    if consent.no_sandbox:
        return Shell(root, sandboxed=False)
    shell = Shell(root)
    if shell.unavailable is None:
        return shell
    trusted = personal.choices().get("run_without_sandbox", [])
    if str(root) in trusted:
        return Shell(root, sandboxed=False)
    question = (
        f"There is no sandbox: {shell.unavailable}. These commands would run code that a model wrote, "
        "with your own rights. Run them ('always' means for this workspace)?"
    )
    reply = consent.ask(question, commands, ("yes", "no", "always")) if consent.ask else "no"
    if reply == "always":
        # A choice that cannot be kept is only asked again.
        with contextlib.suppress(OSError):
            personal.remember("run_without_sandbox", [*trusted, str(root)])
    return Shell(root, sandboxed=False) if reply in ("yes", "always") else shell
