"""The files that a command line names, and which files are programs."""

import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

_SOURCES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl")
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|((?:\\ |[^\s'";|&<>()=:`])+)""")
_BEFORE_A_PROGRAM = re.compile(
    r"(?:^|[;&|(\n]|\b(?:python[\d.]*|(?:ba|z)?sh|node|tsx|bun|ruby|perl|run|exec|env))"
    r"(?:\s*+(?:-\S++|\w+=\S*+))*\s*\Z"
)


def paths_in(command: str, *, only_programs: bool = False) -> Iterator[Path]:
    """The files and folders that it names in full, also within quotes, and its programs on the PATH."""
    for found in _WORD.finditer(command):
        word = os.path.expandvars(os.path.expanduser(found[found.lastindex or 0].replace("\\ ", " ")))  # noqa: PTH111
        if not found[3] and re.search(r"[\s=:]", word):
            yield from paths_in(word, only_programs=only_programs)
        if only_programs and not _BEFORE_A_PROGRAM.search(command, 0, found.start()):
            continue
        path = Path(word if "/" in word else shutil.which(word) or "")
        if path.is_absolute() and os.path.exists(path):  # noqa: PTH110
            # The name itself may be a link, as a virtual environment's python is.
            yield from (path.parent.resolve() / path.name, path.resolve())


def is_source(name: str) -> bool:
    return name.endswith(_SOURCES)


def is_script(path: Path) -> bool:
    return path.is_file() and (is_source(path.name) or os.access(path, os.X_OK))


def is_code(entry: Path) -> bool:
    """Whether a script beside it may need it."""
    is_package = any(os.path.lexists(entry / name) for name in ("__init__.py", "pyvenv.cfg"))
    return is_package or is_script(entry) or entry.name in ("node_modules", "package.json", ".env")
