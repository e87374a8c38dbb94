"""What a coding agent's call did, in words that are the same for every agent and so give none away."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from reviewtui.answers.shell_words import ShellStep, shell_steps
from reviewtui.text import TERMINAL_CODE, as_object

_COMMANDS = ("command", "cmd", "keystrokes")
_PATHS = ("path", "filepath", "dirpath", "absolutepath", "notebookpath", "filename", "file")
_EDITS = re.compile(r"edit|write|replace|patch|create|insert|change")
_LOOKS = {"cat", "sed", "nl", "head", "tail", "ls", "rg", "grep", "find", "wc", "tree", "sort"}
_PATCHED = re.compile(r"\*\*\* (?:Update|Add|Delete) File: (.+?)(?:\\n|$)", re.MULTILINE)
_IN_SCRIPT = re.compile(r"""\bcmd["']?\s*:\s*("(?:[^"\\]|\\.)*+")""")
_IN_SHELL = re.compile(r"(?:/\S*/)?(?:ba|z|da)?sh -l?c ")
# What the agents' tools put before and after a command's own output.
_BEFORE = re.compile(
    r"(?:(?:Chunk ID|Wall time|Original token count|Process (?:exited|running)|Exit code|Script completed"
    r"|Command running in background|Total output lines|Command: |OBSERVATION:|Current Terminal).*\n?"
    r"|(?:<persisted-output>|Output too large|Preview \(first|\.\.\.output truncated|Full output saved).*\n?"
    r"|(?:New Terminal )?Output:[ \n]?|<returncode>-?\d+</returncode>\s*<output>|\n)*+"
)
_AFTER = re.compile(
    r"(?:Exit Code|Process Group PGID|Background PIDs|Shell cwd was reset|Command exited with code"
    r"|\[(?:The command (?:completed|finished)|Command finished|Current working|Python interpreter)).*"
    r"|bash-\$|</(?:persisted-)?output>|\((?:empty|no output|Bash completed with no output)\)|\s*"
)
_NOTES = re.compile(
    r"<(?:bash|shell)_metadata>|\n\[(?:stdout|stderr|exit_code|interrupted|metadata|error)\][ \n]"
)
REFUSED = "(refused)"
_SUMMED_UP_IN = 10_000  # An output's last characters.
# How the runners' summaries start, up to the count that matters.
_SUMMARY = r"^[ \t=|]*(?:Tests?:? +|test result: \w+\. )?(?:\d+ \w+[,;] )*[1-9]\d* "
_FAILURES = re.compile(
    rf"{_SUMMARY}(?:failed|failing|errors? in \d)|^FAILED \((?:failures|errors)|^(?:--- )?FAIL\b"
    r"|^[#ℹ] fail [1-9]|Tests run: \d+, Failures: (?!0, Errors: 0)",
    re.MULTILINE,
)
_PASSES = re.compile(
    rf"{_SUMMARY}(?:passed|passing)\b|^Ran [1-9]\d* tests? in .*\s+OK|^ok +\t|^[#ℹ] fail 0"
    r"|Tests run: \d+, Failures: 0",
    re.MULTILINE,
)


class Action(NamedTuple):
    kind: Literal["run", "look", "edit", "fetch", "other"]
    subject: str


def action_of(name: str, arguments: object) -> Action:
    """Decided by the kinds of argument, since each agent has its own names for its tools."""
    given = {key.lower().replace("_", ""): value for key, value in as_object(arguments).items()}
    texts = [each for each in given.values() if isinstance(each, str)] if given else [str(arguments or "")]
    paths, whole = list(_paths_in(arguments)), "\n".join(texts)
    command = next((given[key] for key in _COMMANDS if key in given), None)
    if "*** Begin Patch" in whole and (patched := _PATCHED.findall(whole)):
        return Action("edit", " ".join(patched))
    if paths and _EDITS.search(name.lower()) and command != "view":
        return Action("edit", " ".join(paths))
    if sought := [each for key in ("pattern", "regex") if isinstance(each := given.get(key), str)]:
        return Action("look", " ".join([*sought, *paths]))
    if paths and command in (None, "view"):
        return Action("look", " ".join(paths))
    if command is None and (scripted := _IN_SCRIPT.findall(whole)):
        with suppress(ValueError):
            command = "\n".join(map(json.loads, scripted))
    if command is not None:
        return _shell_action(shlex.join(map(str, command)) if isinstance(command, list) else str(command))
    urls = re.findall(r"https?://\S+", whole) if re.search("fetch|web|brows", name.lower()) else ()
    return Action("fetch", " ".join(urls)) if urls else Action("other", "")


def _paths_in(value: object) -> Iterator[str]:
    for key, each in as_object(value).items():
        if isinstance(each, str) and key.lower().replace("_", "") in _PATHS:
            yield each
        elif key == "changes" and isinstance(each, list):
            yield from (str(as_object(change).get("path")) for change in each)


def _shell_action(command: str) -> Action:
    if _IN_SHELL.match(command):
        with suppress(ValueError):
            _, _, command = shlex.split(command)
    steps = [each for each in shell_steps(command) if each.name not in ("cd", "pwd", "echo")]
    # One agent reads files with its shell, and another with a tool.
    if steps and "<<" not in command and all(map(_only_looks, steps)):
        words = (word for each in steps for word in each.words[1:])
        return Action(
            "look", " ".join(word for word in words if not re.fullmatch(r"-.*|[\d,;$p]+", word)) or "."
        )
    return Action("run", command.strip())


def _only_looks(step: ShellStep) -> bool:
    changes = any(re.match("-i|--in-place", word) for word in step.words) and step.name == "sed"
    changes |= bool({"-exec", "-delete"} & set(step.words) or set(step.outputs) - {"1", "2", "/dev/null"})
    return step.name in _LOOKS and not changes


def output_of(result: str, as_data: object) -> str:
    """What a command printed, out of its tool's wrapping."""
    text = TERMINAL_CODE.sub("", str(as_object(as_data).get("output", result)))
    text = _NOTES.split(text, 1)[0].replace("Tool execution denied by policy.", REFUSED)
    lines = text[before.end() if (before := _BEFORE.match(text)) else 0 :].split("\n")
    while lines and _AFTER.fullmatch(lines[-1]):
        lines.pop()
    return "\n".join(lines).strip()


def tests_passed(output: str) -> bool | None:
    """What a runner's summary says, if there is one. A pipe hides an exit code, as Gemini CLI does."""
    output = output[-_SUMMED_UP_IN:]
    return False if _FAILURES.search(output) else True if _PASSES.search(output) else None
