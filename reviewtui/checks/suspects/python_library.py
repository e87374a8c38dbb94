"""Looks up names in the standard library and the installed packages, and says why one is missing."""

import ast
import contextlib
import difflib
import importlib.util
import json
import re
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path

from reviewtui.checks.suspects import probe
from reviewtui.checks.suspects.probe import KEYWORD, MissingName, Steps
from reviewtui.checks.suspects.python_uses import parse_exactly
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.shell import Shell

# What the standard library has on any platform and in any supported version, by typeshed's stubs.

_Definitions = dict[str, list[ast.AST]]


@cache
def _folder() -> Path:
    # Only the package's data is wanted, and importing it is slow.
    spec = importlib.util.find_spec("typeshed_client")
    assert spec and spec.origin
    return Path(spec.origin).with_name("typeshed")


def _file(module: str) -> Path | None:
    stem = _folder().joinpath(*module.split("."))
    if len(module) > 200:
        return None
    return next((path for path in (stem / "__init__.pyi", stem.with_suffix(".pyi")) if path.is_file()), None)


def _statements(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    for node in body:
        yield from _statements([*node.body, *node.orelse]) if isinstance(node, ast.If) else [node]


def _definitions(body: Sequence[ast.stmt]) -> _Definitions:
    found: _Definitions = {}
    for node in _statements(body):
        match node:
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                found.setdefault(name, []).append(node)
            case ast.AnnAssign(target=ast.Name(id=name)) | ast.Assign(targets=[ast.Name(id=name)]):
                found.setdefault(name, []).append(node)
    return found


@cache
def _module(module: str, depth: int = 0) -> _Definitions:
    path = _file(module)
    if not path or depth > 3 or not (tree := parse_exactly(path.read_bytes())):
        return {}
    found = _definitions(tree.body)
    package = module.split(".") if path.stem == "__init__" else module.split(".")[:-1]
    for node in _statements(tree.body):
        if isinstance(node, ast.ImportFrom):
            above = package[: len(package) - node.level + 1] if node.level else []
            source = ".".join(filter(None, [*above, node.module]))
            for alias in node.names:
                if alias.name == "*":
                    for name, nodes in _module(source, depth + 1).items():
                        found[name] = [*found.get(name, []), *nodes]
                elif alias.asname == alias.name:
                    found.setdefault(alias.name, []).extend(_module(source, depth + 1).get(alias.name, []))
    return found


def _members(nodes: list[ast.AST], module: str, depth: int = 0) -> _Definitions:
    found: _Definitions = {}
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            bases = [each.id for each in node.bases if isinstance(each, ast.Name) and depth < 4]
            inherited = [_members(_module(module).get(base, []), module, depth + 1) for base in bases]
            for members in (_definitions(node.body), *inherited):
                for name, each in members.items():
                    found.setdefault(name, []).extend(each)
    return found


def _at(home: Sequence[str]) -> list[ast.AST] | None:
    """The definitions of a module's name, or of a member of its class."""
    module, name, *inner = home
    nodes = _module(module).get(name)
    return _members(nodes or [], module).get(inner[0]) if inner else nodes


def _stubs_have(home: Sequence[str], name: str) -> bool:
    """Whether a module, or a class in it, has the name somewhere."""
    return _at([*home, name]) is not None or (len(home) == 1 and bool(_file(f"{home[0]}.{name}")))


def _stub_keywords(homes: Sequence[Sequence[str]]) -> set[str] | None:
    """The keywords that a callable takes in any version. None if it is unknown, or takes any."""
    nodes = [node for home in homes if home[1] != "object" for node in _at(home) or []]
    functions = [node.args for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    if not nodes or len(functions) < len(nodes) or any(each.kwarg for each in functions):
        return None
    return {arg.arg for each in functions for arg in (*each.args, *each.kwonlyargs)} - {"self", "cls"}


# Asking the user's own Python, about many names at once.

SECONDS_A_PACKAGE = 15
_MOST_SECONDS = 120
# Programs that freeze or embed Python add these, and stubs leave them out.
_ADDED_BY_OTHERS = {"frozen", "real_prefix", "pypy_version_info", "gettotalrefcount", "getobjects"}
_NEVER_IMPORTED = ("antigravity", "this", "__main__", "idlelib", "test", "turtledemo")

Folder = Callable[[], contextlib.AbstractContextManager[Path]]


def why_missing(source: str, owner: str, step: str, known: Iterable[str]) -> str:
    """The sentence that says what `owner` lacks, with the nearest of the `known` names."""
    name = step.removeprefix(KEYWORD)
    public = {each.lower(): each for each in known if not each.startswith("_")}
    nearest = difflib.get_close_matches(name.lower(), public, 1, 0.7)
    lack = f"{owner}() takes no keyword {name}" if step.startswith(KEYWORD) else f"{owner} has no {name}"
    said = f"{source} has no {name}" if lack.startswith(f"{source.split()[0]} has") else f"{source}'s {lack}"
    return said + (f". The nearest is {public[nearest[0]]}" if nearest else "")


class Library:
    """The standard library and the installed packages of the `python3` that a shell finds."""

    def __init__(self, shell: Shell | None, folder: Folder = lambda: scratch_folder({})) -> None:
        self._shell, self._folder = shell, folder
        self.whys: dict[Steps, str] = {}  # Empty for a name that is there, or of which nothing can be said.

    def look_up(self, names: Iterable[Steps]) -> None:
        waiting: dict[str, list[Steps]] = {}
        for steps in sorted(set(names) - self.whys.keys()):
            self.whys[steps] = ""
            is_standard = steps[0] in sys.stdlib_module_names
            if steps[0] in _NEVER_IMPORTED:
                continue
            if is_standard and steps[0] in sys.modules and _is_loaded(steps):
                # Most names exist, and what this process has loaded can say so at no cost.
                missing = probe.look_up(steps, may_import=False)
                if not (why := _why(steps, missing) if missing else ""):
                    continue
                self.whys[steps] = "" if self._shell else why
            elif is_standard and not self._shell:
                self.whys[steps] = _by_reading(steps)
            waiting.setdefault(steps[0], []).append(steps)
        if waiting and self._shell:
            with contextlib.suppress(OSError):
                for steps, missing in self._ask(self._shell, list(waiting.values())):
                    self.whys[steps] = _why(steps, missing)

    def _ask(self, shell: Shell, packages: list[list[Steps]]) -> Iterator[tuple[Steps, MissingName]]:
        with self._folder() as folder:
            (folder / ".probe.py").write_bytes(Path(probe.__file__).read_bytes())
            (results := folder / ".found").touch()
            # Numerical packages would start a thread for each core as they load.
            command = f"OPENBLAS_NUM_THREADS=1 python3 .probe.py {results.name} {SECONDS_A_PACKAGE}"
            seconds = min(SECONDS_A_PACKAGE * (len(packages) + 1), _MOST_SECONDS)
            shell.run(command, folder, seconds, json.dumps(packages))
            lines = results.read_bytes().splitlines()
        for line in lines:
            with contextlib.suppress(ValueError):
                steps, missing = json.loads(line)
                yield tuple(steps), MissingName(*missing)


def _is_loaded(steps: Steps) -> bool:
    """Whether following the steps stays within modules that are already here."""
    here = sys.modules[steps[0]]
    for step in steps[1:-1]:
        if not hasattr(here, "__path__"):
            break
        if step not in vars(here):
            return False
        here = vars(here)[step]
    return True


def _why(steps: Steps, missing: MissingName) -> str:
    """Why the name is a suspect, or nothing if it belongs to another platform or version."""
    step, known = steps[-1], missing.known
    if step.startswith(KEYWORD):
        anywhere = _stub_keywords(missing.homes)
        if step[1:] in (anywhere or ()) or (missing.unread and anywhere is None):
            return ""
        known = known or sorted(anywhere or ())
    elif any(_stubs_have(home, step) for home in missing.homes) or step in _ADDED_BY_OTHERS:
        return ""
    return why_missing(missing.source, missing.owner, step, known)


def _by_reading(steps: Steps) -> str:
    """Looks up a standard module's own names with nothing run: in its stubs, and in its source."""
    module, name = ".".join(steps[:-1]), steps[-1]
    if not all(map(str.isidentifier, steps)) or not (known := _module(module)) or "__getattr__" in known:
        return ""  # The module is unknown, or open to any name.
    stem = Path(sysconfig.get_path("stdlib"), *steps[:-1])
    for path in (stem.with_suffix(".py"), stem / "__init__.py"):
        with contextlib.suppress(OSError):
            if re.search(rf"\b{name}\b", path.read_text(encoding="utf-8", errors="replace")):
                return ""
            if not _stubs_have([module], name) and not any(stem.glob(f"{name}*")):
                return why_missing(f"Python {sysconfig.get_python_version()}", module, name, known)
    return ""
