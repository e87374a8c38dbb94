"""The files that a command line names, and which of them it runs."""

import os
import re
import shlex
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

_SOURCES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|((?:\\ |[^\s'";|&<>()=:`])+)""")
_BEFORE_A_PROGRAM = re.compile(
    r"""(?:^|[;&|(\n]|\b(?:python[\d.]*|(?:ba|z)?sh|node|tsx|bun|ruby|perl|run|exec|env|nice|timeout)['"]?)"""
    r"(?:\s*+(?:-\S++|\w+=\S*+|\d+[smh]?\b))*\s*\Z"
)
_LONGEST_SCRIPT = 1_000_000
_PYTHON = re.compile(r"python[\d.]*")


def _text_of(word: re.Match[str]) -> str:
    return os.path.expandvars(os.path.expanduser(word[word.lastindex or 0].replace("\\ ", " ")))  # noqa: PTH111


def _is_run(word: re.Match[str]) -> bool:
    return bool(_BEFORE_A_PROGRAM.search(word.string, max(0, word.start() - 1000), word.start()))


def paths_in(command: str, *, only_programs: bool = False) -> Iterator[Path]:
    """The files and folders that it names in full, also within quotes, and its programs on the PATH."""
    for word in _WORD.finditer(command):
        text = _text_of(word)
        if not word[3] and re.search(r"[\s=:]", text) and text != command:
            yield from paths_in(text, only_programs=only_programs)
        path = Path(text if "/" in text else shutil.which(text) or "")
        if (not only_programs or _is_run(word)) and path.is_absolute() and os.path.exists(path):  # noqa: PTH110
            # The name itself may be a link, as a virtual environment's python is.
            yield from (path.parent.resolve() / path.name, path.resolve())


def with_full_paths(command: str, locate: Callable[[str], Path | None]) -> str:
    """The command, with the place that `locate` gives for each program that has a relative path."""

    def full(word: re.Match[str]) -> str:
        text = _text_of(word)
        is_relative = not text.startswith("/") and ("/" in text or text.endswith(_SOURCES))
        path = locate(text) if is_relative and _is_run(word) else None
        if path is None:
            return word[0]
        quoted = shlex.quote(os.path.normpath(path))
        is_for_a_shell = command.endswith("-c ", 0, word.start())
        return '"{}"'.format(re.sub(r'[$`"\\]', r"\\\g<0>", quoted)) if is_for_a_shell else quoted

    return command if re.search(r"\bcd ", command) else _WORD.sub(full, command)


def with_own_python(command: str, is_own: Callable[[Path], bool]) -> str:
    """The command, in which the user's own script keeps the user's Python, whatever then leads the PATH."""
    words = list(_WORD.finditer(command))
    for number, word in enumerate(words):
        if not (_is_run(word) and (script := Path(_text_of(word))).is_absolute() and is_own(script)):
            continue
        before = next((each for each in reversed(words[:number]) if not each[0].startswith("-")), None)
        if before and _PYTHON.fullmatch(before[0]) and (python := shutil.which(before[0])):
            return command[: before.start()] + shlex.quote(python) + command[before.end() :]
        with suppress(OSError), script.open("rb") as file:
            named = re.match(rb"#! ?/usr/bin/env (python[\d.]*)\s*$", file.readline(100))
            is_direct = not re.search(r"(?:python\S*|\brun|sh)(?: -\S+)* $", command[: word.start()])
            if named and is_direct and (python := shutil.which(named[1].decode())):
                return f"{command[: word.start()]}{shlex.quote(python)} {command[word.start() :]}"
    return command


def is_script(path: Path) -> bool:
    return path.is_file() and (path.name.endswith(_SOURCES) or os.access(path, os.X_OK))


def with_neighbours(scripts: set[Path]) -> set[Path]:
    """Also the files beside them that they name, such as a module or a prompt, and those that these do."""
    found, waiting = set(scripts), list(scripts)
    while waiting:
        with (script := waiting.pop()).open(errors="replace", encoding="utf-8") as file:
            words = set(re.findall(r"[\w-]+", file.read(_LONGEST_SCRIPT)))
        beside = {each for each in script.parent.iterdir() if each.stem in words and each.is_file()} - found
        found |= beside
        waiting += filter(is_script, beside)
    return found
