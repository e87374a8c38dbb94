"""A repository's own modules as an answer's edits leave them. They are read, never imported."""

import ast
import builtins
import contextlib
import re
from collections.abc import Iterator
from functools import lru_cache

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError, FileChange
from reviewtui.checks.suspects.probe import CALL, KEYWORD, Steps
from reviewtui.checks.suspects.python_library import why_missing
from reviewtui.checks.suspects.python_uses import CodeNames, Use, parse_exactly
from reviewtui.sandbox.git import Snapshot
from reviewtui.sandbox.project import Project

_SOURCE = "The repository"
_OPEN_MODULE = re.compile(rb"(?m)^def __getattr__|\b(?:globals|locals|vars|exec)\(|sys\.modules|__path__")
_OPEN_CLASS = re.compile(r"__getattr|setattr|__dict__|__new__|\bvars\(")
_MOST_HOPS = 8
_Function = ast.FunctionDef | ast.AsyncFunctionDef
_stored = lru_cache(maxsize=512)(Snapshot.read)


@lru_cache(maxsize=128)
def _read(source: bytes, package: Steps) -> tuple[ast.Module, CodeNames] | None:
    if not (tree := parse_exactly(source)):
        return None
    code = CodeNames(package)
    code.add(tree, 0)
    return tree, code


class OwnModules:
    def __init__(self, project: Project, text: str) -> None:
        self._base, self._text = project.base, text
        self.changes: list[FileChange] = []
        self._is_known = True
        try:
            self.changes = changes_in(text, self._base)
        except EditError as error:
            # Edits that do not apply may have been meant to add any name.
            self._is_known = type(error) is not EditError
        self._after = {change.path: change.after for change in self.changes}
        self._paths = set(project.edited(self.changes))
        sources = [path for path in self._paths if path.endswith((".py", ".pyx", ".pyi"))]
        self._names = {self._steps(path)[0] for path in sources}
        self._names |= {path.partition("/")[0] for path in sources}
        self._files: dict[Steps, str | None] = {}
        for path in sources:
            if path.endswith(".py"):
                steps = self._steps(path)
                self._files[steps] = None if steps in self._files else path

    def _steps(self, path: str) -> Steps:
        """A file's name as a module: from the outermost package that holds it."""
        parts = path.rpartition(".")[0].split("/")
        packages = (n for n in range(1, len(parts)) if "/".join([*parts[:n], "__init__.py"]) in self._paths)
        steps = parts[next(packages, len(parts)) - 1 :]
        return tuple(steps[:-1] if steps[-1] == "__init__" and len(steps) > 1 else steps)

    def holds(self, steps: Steps) -> bool:
        """Whether the name starts in one of the repository's modules."""
        return steps[0] in self._names

    def is_package(self, name: str) -> bool:
        return (self._files.get((name,)) or "").endswith("/__init__.py")

    def removed(self, name: str) -> bool:
        """Whether a file that the answer edits held this name before."""
        return any(name.encode() in (change.before or b"") for change in self.changes)

    def _source(self, path: str) -> bytes:
        if path in self._after:
            return self._after[path] or b""
        return _stored(self._base, path) if self._base.is_file(path) else b"?"

    def _code(self, path: str) -> tuple[ast.Module, CodeNames] | None:
        steps = self._steps(path)
        return _read(self._source(path), steps if path.endswith("/__init__.py") else steps[:-1])

    def added_uses(self) -> Iterator[Use]:
        """The uses on lines that the answer adds, each placed where the answer shows that line."""
        shown: dict[str, int] = {}
        for number, line in enumerate(self._text.split("\n")):
            shown.setdefault(line.strip().removeprefix("+").strip(), number)
        for change in self.changes:
            if change.after and change.path.endswith(".py") and (read := self._code(change.path)):
                old = {line.strip() for line in (change.before or b"").splitlines()}
                lines = [line.strip() for line in change.after.splitlines()]
                for use in read[1].uses(lambda name: ("builtins", name) if name in vars(builtins) else None):
                    typed = lines[use.line].decode(errors="replace")
                    if lines[use.line] not in old and typed in shown:
                        yield use._replace(line=shown[typed])

    def why(self, steps: Steps, hops: int = 0) -> str:
        """Why the last step is a suspect, or nothing."""
        end = next((n for n in range(len(steps), 0, -1) if steps[:n] in self._files), 0)
        if not self._is_known or end in (0, len(steps)) or hops > _MOST_HOPS:
            return ""
        path, (name, *rest) = self._files[steps[:end]], steps[end:]
        if not path or not name.isidentifier() or not (read := self._code(path)):
            return ""
        tree, code = read
        bindings = code.bindings.get(name, [])
        if not bindings:
            is_open = code.has_star or _OPEN_MODULE.search(self._source(path))
            if rest or is_open or self._may_be_built(path, name):
                return ""
            return why_missing(_SOURCE, ".".join(steps[:end]), name, code.bindings)
        if not rest or len(bindings) > 1:
            return ""
        if isinstance(bindings[0], tuple):
            return self.why((*bindings[0], *rest), hops + 1)
        node = _definition(tree.body, name)
        if isinstance(node, ast.ClassDef):
            return _why_in_class(node, rest, tree, code)
        return _why_in_call(node, name, rest)

    def _may_be_built(self, path: str, name: str) -> bool:
        """Whether a package has, or its build may write, a submodule that is not plain source."""
        stem = path.removesuffix("__init__.py") + name
        with contextlib.suppress(OSError):
            if any((self._base.git.root / stem).parent.glob(f"{name}.*so")):
                return True
        return name == "version" or any(each.startswith((f"{stem}.", f"{stem}/")) for each in self._paths)


def _definition(body: list[ast.stmt], name: str) -> ast.stmt | None:
    found = [node for node in body if isinstance(node, _Function | ast.ClassDef) and node.name == name]
    return found[0] if len(found) == 1 else None


def _why_in_call(node: ast.stmt | None, name: str, rest: list[str]) -> str:
    if not isinstance(node, _Function) or node.args.kwarg or not rest[0].startswith(KEYWORD):
        return ""
    if any(ast.unparse(each) not in ("staticmethod", "classmethod") for each in node.decorator_list):
        return ""
    known = [each.arg for each in (*node.args.args, *node.args.kwonlyargs)]
    return "" if rest[0][1:] in known else why_missing(_SOURCE, name, rest[0], known)


def _why_in_class(node: ast.ClassDef, rest: list[str], tree: ast.Module, code: CodeNames) -> str:
    """Why a member or a keyword of a class is a suspect. All its bases must be in its own file to tell."""
    family = [node]
    for each in family:
        bases = [_definition(tree.body, ast.unparse(base)) for base in each.bases]
        is_plain = all(ast.unparse(one).startswith("dataclass") for one in each.decorator_list)
        if each.keywords or not is_plain or len(family) > _MOST_HOPS or _OPEN_CLASS.search(ast.unparse(each)):
            return ""
        if not all(isinstance(base, ast.ClassDef) for base in bases):
            return ""
        family += [base for base in bases if isinstance(base, ast.ClassDef)]
    name, *rest = ["__init__", *rest] if rest[0].startswith(KEYWORD) else rest[rest[0] == CALL :]
    if rest:
        method = next(filter(None, (_definition(each.body, name) for each in family)), None)
        is_made = name == "__init__" and any(each.decorator_list for each in family)
        return "" if is_made else _why_in_call(method, node.name if name == "__init__" else name, rest)
    members = CodeNames()
    for each in family:
        members.add(each, 0)
    known = {*members.bindings, *code.assigned}
    return "" if name in known or name == "mro" else why_missing(_SOURCE, node.name, name, known)
