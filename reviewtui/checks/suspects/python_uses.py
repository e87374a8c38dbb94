"""Parses Python as answers write it, and finds what it binds and which names of other modules it uses."""

import ast
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

from reviewtui.checks.suspects.probe import CALL, KEYWORD, Steps

_MOST_STEPS = 12
_GUARD = re.compile(
    r"(?i:version|platform|hasattr|getattr|uname|windows|linux|darwin|macos|posix|win32|pypy|_available$)"
    r"|TYPE_CHECKING|^_?(?:PY_?\d|HA(?:S|VE)_)|^_?(?i:(?:is_?)?(?:py\d+|win|mac))$"
)
_EXPECTED = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"}
_LITERALS: dict[type, str] = {
    **{ast.List: "list", ast.ListComp: "list", ast.Dict: "dict", ast.DictComp: "dict"},
    **{ast.Set: "set", ast.SetComp: "set", ast.Tuple: "tuple", ast.JoinedStr: "str"},
}
_NOTED = {
    *(ast.Call, ast.Attribute, ast.Assign, ast.AnnAssign, ast.withitem, ast.arg),
    *(ast.If, ast.IfExp, ast.BoolOp),
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom, ast.Try, ast.With),
    *(ast.ExceptHandler, ast.MatchAs, ast.MatchStar, ast.MatchMapping),
}
_LEAF_FIELDS = {"ctx", "op", "ops", "attr", "arg", "name", "names", "type_comment", "type_ignores"}
# By kind of node, the fields that may hold others.
_BRANCHES = {
    kind: [field for field in kind._fields if field not in _LEAF_FIELDS]
    for kind in vars(ast).values()
    if isinstance(kind, type) and issubclass(kind, ast.AST) and kind is not ast.Constant
}

# What a name stands for: an import, the expression that it was given, or nothing certain.
Binding = Steps | ast.expr | None


class Use(NamedTuple):
    """A name to look up. The last of its steps is the one that this place relies on."""

    steps: Steps
    text: str
    line: int
    root: str = ""  # The name that the code starts from, unless it is a literal.
    is_bound: bool = False  # The code gives that name a meaning.


class CodeNames:
    """The names in one answer or file. Scopes are not told apart, so a name bound in two ways is unknown."""

    def __init__(self, package: Steps = ()) -> None:
        self.bindings: dict[str, list[Binding]] = {}
        self.assigned: set[str] = set()  # Attributes that the code sets.
        self.has_star = False
        self._package = package
        self._imports: list[Use] = []
        self._places: list[tuple[ast.Attribute | ast.Call, int]] = []
        self._values: dict[ast.AST, ast.expr] = {}

    def bind(self, name: str, binding: Binding = None) -> None:
        self.bindings.setdefault(name, []).append(binding)

    def add(self, tree: ast.AST, first_line: int) -> None:
        """Takes in a tree. This is where the time goes, so it visits as little as it can."""
        offset, waiting = first_line - 1, [(tree, False)]
        while waiting:
            node, guarded = waiting.pop()
            if type(node) is ast.Name:
                if type(node.ctx) is ast.Store:
                    self.bind(node.id, self._values.get(node))
                continue
            if (kind := type(node)) in _NOTED:
                guarded = self._note(node, offset, guarded) or guarded
            for field in _BRANCHES.get(kind, ()):
                value = getattr(node, field)
                if type(value) is not list:
                    waiting.append((value, guarded))
                    continue
                rest_guarded = guarded
                for child in value:
                    waiting.append((child, rest_guarded))
                    if type(child) is ast.If and _leaves_early(child):
                        rest_guarded = True

    def _note(self, node: ast.AST, offset: int, guarded: bool) -> bool:
        """Records one node, and says whether it guards what it holds."""
        match node:
            case ast.Call():
                if node.keywords and not guarded:
                    self._places.append((node, offset))
            case ast.Attribute():
                if type(node.ctx) is not ast.Load:
                    self.assigned.add(node.attr)
                elif not guarded:
                    self._places.append((node, offset))
            case ast.Assign(targets=[target]) | ast.AnnAssign(target=target) if node.value:
                self._values[target] = node.value
            case ast.withitem(optional_vars=ast.Name() as target):
                self._values[target] = ast.Starred(node.context_expr)
            case ast.If() | ast.IfExp():
                return _is_guard(node.test)
            case ast.BoolOp():
                return _is_guard(node.values[0])
            case ast.arg():
                self.bind(node.arg)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                self.bind(node.name)
                return any(map(_is_guard, node.decorator_list))
            case ast.Import() | ast.ImportFrom():
                self._note_import(node, offset, guarded)
            case ast.Try():
                return _expects_failure(node)
            case ast.With():
                return any(_words(item.context_expr) & {*_EXPECTED, "TypeError"} for item in node.items)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                self.bind(name)
            case ast.MatchStar(name=str(name)) | ast.MatchMapping(rest=str(name)):
                self.bind(name)
        return False

    def _note_import(self, node: ast.Import | ast.ImportFrom, offset: int, guarded: bool) -> None:
        source: Steps = ()
        if isinstance(node, ast.ImportFrom):
            source = tuple(node.module.split(".")) if node.module else ()
            if node.level:
                guarded = guarded or node.level > len(self._package)
                source = (*self._package[: len(self._package) - node.level + 1], *source)
            if not guarded:
                self._note_module(source, node.lineno + offset)
        for alias in node.names:
            if alias.name == "*":
                self.has_star = True
                continue
            steps = (*source, *alias.name.split("."))
            target = steps if source or alias.asname else steps[:1]
            self.bind(alias.asname or alias.name.partition(".")[0], None if guarded else target)
            if source and not guarded:
                self._imports.append(Use(steps, alias.name, alias.lineno + offset, steps[0]))
            elif not guarded:
                self._note_module(steps, alias.lineno + offset)

    def _note_module(self, steps: Steps, line: int) -> None:
        for end in range(2, min(len(steps), _MOST_STEPS) + 1):
            self._imports.append(Use(steps[:end], ".".join(steps[:end]), line, steps[0]))

    def uses(self, unbound: Callable[[str], Steps | None]) -> Iterator[Use]:
        """`unbound` says what a name stands for if the code never binds it."""
        yield from (use._replace(is_bound=use.root in self.bindings) for use in self._imports)
        meanings: dict[str, Steps | None] = {}

        def meaning(name: str) -> Steps | None:
            if name not in meanings:
                meanings[name] = None
                if name not in self.bindings:
                    meanings[name] = None if self.has_star else unbound(name)
                elif len(found := set(map(bound_to, self.bindings[name]))) == 1:
                    meanings[name] = found.pop()
            return meanings[name]

        def bound_to(binding: Binding) -> Steps | None:
            if isinstance(binding, ast.Starred):
                steps = _steps(binding.value, meaning)
                return steps and (*steps, "__enter__", CALL)
            return _steps(binding, meaning) if isinstance(binding, ast.expr) else binding

        for node, offset in self._places:
            steps = _steps(node if isinstance(node, ast.Attribute) else node.func, meaning)
            if not steps or not self.assigned.isdisjoint(steps[1:]):
                continue
            use = partial(Use, root=(root := _root(node)), is_bound=root in self.bindings)
            if isinstance(node, ast.Attribute):
                yield use(steps, _dotted(node), (node.end_lineno or node.lineno) + offset)
            else:
                for keyword in node.keywords:
                    if keyword.arg:
                        yield use((*steps, KEYWORD + keyword.arg), keyword.arg, keyword.lineno + offset)


def _steps(node: ast.expr, meaning: Callable[[str], Steps | None]) -> Steps | None:
    tail: list[str] = []
    while isinstance(node, ast.Attribute | ast.Call) and len(tail) < _MOST_STEPS:
        tail.append(node.attr if isinstance(node, ast.Attribute) else CALL)
        node = node.value if isinstance(node, ast.Attribute) else node.func
    start: Steps | None = None
    if isinstance(node, ast.Name):
        start = meaning(node.id)
    elif isinstance(node, ast.Constant) and type(node.value) in (str, bytes):
        start = ("builtins", type(node.value).__name__, CALL)
    elif type(node) in _LITERALS:
        start = ("builtins", _LITERALS[type(node)], CALL)
    return (*start, *reversed(tail)) if start and len(start) <= _MOST_STEPS else None


def _dotted(node: ast.expr) -> str:
    names = []
    while isinstance(node, ast.Attribute):
        names.append(node.attr)
        node = node.value
    return ".".join(reversed([*names, node.id] if isinstance(node, ast.Name) else names))


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Call):
        node = node.value if isinstance(node, ast.Attribute) else node.func
    return node.id if isinstance(node, ast.Name) else ""


def _words(node: ast.AST) -> set[str]:
    named = (each for each in ast.walk(node) if isinstance(each, ast.Name | ast.Attribute))
    return {each.id if isinstance(each, ast.Name) else each.attr for each in named}


def _is_guard(test: ast.expr) -> bool:
    """Whether a condition tests the version or the platform, so that what it guards may be absent here."""
    words = _words(test)
    return words >= {"os", "name"} or any(map(_GUARD.search, words))


def _leaves_early(node: ast.If) -> bool:
    return isinstance(node.body[-1], ast.Return | ast.Raise | ast.Continue) and _is_guard(node.test)


def _expects_failure(node: ast.Try) -> bool:
    """Whether the handlers expect a missing name. A catch-all does, around an import or one statement."""
    caught = {
        word for each in node.handlers for word in (_words(each.type) if each.type else ["BaseException"])
    }
    is_trial = len(node.body) == 1 and all(
        not each.name and not isinstance(each.body[-1], ast.Raise) for each in node.handlers
    )
    imports = any(isinstance(each, ast.Import | ast.ImportFrom) for each in node.body)
    is_broad = bool(caught & {"Exception", "BaseException", "TypeError"})
    return bool(caught & _EXPECTED) or (is_broad and (is_trial or imports))


# Parsing: whole files, fragments, transcripts, and blocks with a bad line.

MOST_CHARACTERS = 300_000
_MOST_REPAIRS = 6
_PROMPT = re.compile(r"\s*(?:>>>|\.\.\.:?|In \[\d*\]:)(?: |$)")
_TRANSCRIPT = re.compile(r"^[ \t]*(?:>>>|In \[\d*\]:) ", re.MULTILINE)
_FAILURE = re.compile(r"\s*(?:Traceback|\w+Error\b|-{20})")
_BARE_WORD = re.compile(r"(?<![\w.])[^\W\d]\w*+(?!\.\w)")
_CONTINUATION = re.compile(r"\s*(?:elif|else|except|finally)\b")


def parse_exactly(code: str | bytes) -> ast.Module | None:
    """The tree of code that is Python as it stands."""
    tree = _parse(code)
    return tree if isinstance(tree, ast.Module) else None


def _parse(code: str | bytes) -> ast.Module | SyntaxError | None:
    if len(code) > MOST_CHARACTERS:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(code)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return None


def _typed_lines(lines: list[str]) -> list[str]:
    """A transcript without its prompts, its output, and the commands that it shows failing."""
    typed: list[str] = []
    start = 0
    for number, line in enumerate(lines):
        prompt = _PROMPT.match(line)
        if prompt and "..." not in prompt[0]:
            start = number
        elif _FAILURE.match(line):
            typed[start:], start = [""] * (number - start), number
        typed.append(line[prompt.end() :] if prompt else "")
    return typed


def is_transcript(code: str) -> bool:
    return bool(_TRANSCRIPT.match(code.lstrip()))


def parse_tolerantly(code: str, *, repair: bool) -> tuple[ast.Module, set[str]] | None:
    """The tree, with the code's own line numbers, and the names that its unreadable lines may define."""
    dedented = textwrap.dedent(code) if code[:1].isspace() else code
    if not is_transcript(code) and (tree := parse_exactly(dedented)):
        return tree, set()
    has_prompts = _TRANSCRIPT.search(code)
    lines = textwrap.dedent(code).split("\n")
    if has_prompts and (is_transcript(code) or not re.search("\"\"\"|'''", code)):
        lines, repair = _typed_lines(lines), True
    lost: set[str] = set()
    for _ in range(_MOST_REPAIRS + 1 if repair else 0):
        found = _parse("\n".join(lines))
        if isinstance(found, ast.Module):
            return found, lost
        if not found or not found.lineno or found.lineno > len(lines) or "triple-quoted" in found.msg:
            break
        lost.update(_repair(lines, found.lineno - 1, found.msg))
    return None


def _repair(lines: list[str], number: int, fault: str) -> list[str]:
    """Makes one line harmless, and gives the names that went with it."""
    line = lines[number]
    indent = line[: len(line) - len(line.lstrip())]
    if fault.startswith("expected an indented block") and (header := re.search(r"line (\d+)", fault)):
        lines[int(header[1]) - 1] = lines[int(header[1]) - 1].partition("#")[0] + " pass"
        return []
    if fault.startswith(("unexpected indent", "unindent")):
        # The rest is a function's body whose first line lost its indentation, or the other way round.
        before = next((each for each in reversed(lines[:number]) if each.strip()), "")
        margin = before[: len(before) - len(before.lstrip())] if "unexpected" in fault else ""
        while number < len(lines) and (lines[number].startswith(indent) or not lines[number].strip()):
            lines[number] = margin + lines[number][len(indent) :]
            number += 1
        return []
    # An unreadable header may have been a guard.
    is_header = line.partition("#")[0].rstrip().endswith(":")
    is_guard = _CONTINUATION.match(line) or line.lstrip().startswith(("if", "try"))
    lines[number] = indent + (("if version:" if is_guard else "if 1:") if is_header else "pass")
    return _BARE_WORD.findall(line)
