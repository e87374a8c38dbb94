"""Finds the Python names in answers that do not exist."""

import builtins
import contextlib
import datetime
import itertools
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from reviewtui.checks.suspects.model import Snippet, Subject, working_sandbox
from reviewtui.checks.suspects.probe import KEYWORD, Steps
from reviewtui.checks.suspects.python_library import Library
from reviewtui.checks.suspects.python_project import OwnModules
from reviewtui.checks.suspects.python_uses import (
    CodeNames,
    Use,
    is_transcript,
    parse_exactly,
    parse_tolerantly,
)
from reviewtui.errors import UserError
from reviewtui.records import Suspect
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.fresh_tree import FreshTrees
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.shell import Shell

MOST_NAMES = 2000
MOST_SUSPECTS = 30

_LABELS = {"python", "python3", "py", "py3", "pycon", "ipython", "ipython3", "python-repl", "pyi", "doctest"}
_PLAIN_LABELS = {"", "text", "txt", "plaintext", "console"}
_ALIASES: dict[str, Steps] = {
    **{"np": ("numpy",), "pd": ("pandas",), "plt": ("matplotlib", "pyplot"), "Path": ("pathlib", "Path")},
    **{name: (name,) for name in ("numpy", "pandas", "scipy", "sklearn", "sympy", "matplotlib", "torch")},
    **{name: (name,) for name in ("requests", "httpx", "yaml", "pytest", "click", "pydantic", "aiohttp")},
}
# Where nothing imports them, these are more often variables or settings than modules and classes.
_EVERYDAY = re.compile(
    "array|calendar|chunk|cmd|code|email|grp|html|http|keyword|locale|mailbox|numbers|parser|pipes|platform"
    "|profile|pwd|queue|resource|select|signal|site|socket|stat|string|symbol|token|trace|types|wave|xml"
    "|object|type|input|filter|map|range|id|dir|format|property|slice|super|license|help|copy|secrets"
)
_FILE_OR_HOST = re.compile(
    r"[\w.-]+\.(?:py[a-z]?|ipynb|json[l5]?|ya?ml|toml|ini|cfg|conf|txt|md|rst|[ct]sv|log|xml|html?|css|[jt]sx?"
    r"|sh|lock|db|sqlite3?|sql|zip|gz|tar|png|jpe?g|svg|pdf|env|exe|so|dll|[ch]|cpp|go|rs|rb|bak|tmp|dat|bin"
    r"|pkl|np[yz]|pem|key|crt|xlsx?|parquet|properties|com|org|net|io|dev)"
)
_PATH = re.compile(r"[\w.{}]*[/-][\w.{}/-]*")
_ARRAYS = re.compile(r"(?i)pandas|polars|numpy|torch|\b(?:df|np|pd|series)\b|\b(?:axis|dim) ?=")
_PYTHON = re.compile(r"(?i)python|\bpip3?\b|\.py\b|\b(?:numpy|pandas|pytest|django|flask|asyncio|pathlib)\b")
_OTHER_LANGUAGE = re.compile(
    r"(?i:\b(?:javascript|typescript|node\.?js|golang|java|kotlin|lua|ruby|php|julia|scala|nim|zig)\b)"
    r"|\b(?:Go|Rust|Node|Swift)\b|```(?:js|ts|go|rust|swift|c|cpp|csharp)\b"
)
_OTHER_PYTHON = re.compile(r"(?i)\bpython ?2\b|micropython|circuitpython|jython|ironpython|```py2")
_PRINT_STATEMENT = re.compile(r"(?m)^[ \t]*(?:print [\w\"']|except [\w.]+, \w+:)")
_IMPORT = re.compile(r"(?m)^[ \t]*((?:from [\w.]+ import [\w, *]+|import [\w., ]+))\r?$")
_LOOKS_LIKE_PYTHON = re.compile(r"(?m)^[ \t]*(?:from [\w.]+ import |import [a-z_][\w., ]*$|def \w+\(.*:$)")
_MAY_NAME = re.compile(r"[.=]|import")
_OF_A_VALUE = re.compile(r"\.(?:(?<=[\])}\"']\.)|(?<=\s\.))[^\W\d]")
_KEYWORD = re.compile(r"[(,]\s*\w+ *=(?!=)")
_OWNER_BACKWARDS = re.compile(r"\.(\w+)")
_CALLED_BACKWARDS = re.compile(r"\((\w+)\b(?! fed\b)")
_ASSIGNED_BACKWARDS = re.compile(r"= *(?:[^=\n:]{1,80}: *)?(\w+)")
_OPENED = re.compile(r"\)\s+as\s")


def _may_rely(text: str, is_known: Callable[[str], bool]) -> bool:
    """Whether code may use a name that can be looked up. A quick test, which saves parsing most answers."""
    if "import" in text or _OPENED.search(text) or _OF_A_VALUE.search(text):
        return True
    # Backwards, each pattern starts with a sign, and a search for that is fast.
    backwards = text[::-1]
    roots = {
        *_OWNER_BACKWARDS.findall(backwards),
        *(_CALLED_BACKWARDS.findall(backwards) if _KEYWORD.search(text) else ()),
    }
    if not roots.isdisjoint(_ASSIGNED_BACKWARDS.findall(backwards)):
        return True
    return any(is_known(root[::-1]) for root in roots)


@lru_cache(maxsize=256)
def _imported_by(line: str) -> CodeNames:
    code = CodeNames()
    if tree := parse_exactly(line):
        code.add(tree, 0)
    return code


def _assumed_meaning(name: str) -> Steps | None:
    """What a name that nothing binds is taken for."""
    if _EVERYDAY.fullmatch(name) or name.startswith("_"):
        return None
    if name in sys.stdlib_module_names:
        return (name,)
    return ("builtins", name) if name in vars(builtins) else _ALIASES.get(name)


class _Answer:
    """The names that one answer uses, and which of those that are missing may still be right."""

    def __init__(self, subject: Subject, library: Library) -> None:
        self._subject, self.library = subject, library
        self._own: OwnModules | None = None
        self._uses: list[Use] = []
        self._doubtful: set[int] = set()  # Lines of code that nothing marks as Python.

    def read(self, own: OwnModules | None) -> None:
        """`own` are the modules of its repository, if it has one."""

        def unbound(name: str) -> Steps | None:
            return (name,) if own and own.is_package(name) else _assumed_meaning(name)

        uses = self._code(unbound, blocks=not (own and own.changes)).uses(unbound)
        if own:
            # The prose may well name what the edits remove.
            said = (use for use in uses if not own.removed(use.steps[-1].removeprefix(KEYWORD)))
            uses = itertools.chain(said, own.added_uses())
        # Private and special names differ between versions, so they are left out.
        public = (use for use in uses if "_" not in (use.steps[0][0], use.steps[-1][0]))
        self._own, self._uses = own, list(itertools.islice(public, MOST_NAMES))

    def to_look_up(self) -> list[Steps]:
        return [use.steps for use in self._uses if not (self._own and self._own.holds(use.steps))]

    def suspects(self) -> list[Suspect]:
        """Call it once the library has looked its names up."""
        found: dict[Steps, Suspect | None] = {}
        own, lines = self._own, self._subject.text.split("\n")
        for use in sorted(self._uses, key=lambda each: each.line):
            why = own.why(use.steps) if own and own.holds(use.steps) else self.library.whys[use.steps]
            if why and use.steps not in found and len(found) < MOST_SUSPECTS:
                line = lines[use.line] if use.line < len(lines) else ""
                text = use.text if use.text in line else use.text.rpartition(".")[2]
                if text in line:
                    found[use.steps] = None if self._excuses(use) else Suspect(text, why, use.line)
        return list(filter(None, found.values()))

    @cached_property
    def _everything(self) -> str:
        """The answer, with all that it was given or will be run with."""
        case = self._subject.case
        files = case.files | case.check_files
        return "\n".join((case.category, case.all_prompts, *files, *files.values(), self._subject.text))

    def _code(self, unbound: Callable[[str], Steps | None], *, blocks: bool) -> CodeNames:
        """The answer's Python, with the prompt's imports. Empty if it plainly names nothing to look up."""
        code, prompt = CodeNames(), self._subject.case.all_prompts
        snippets = [
            each
            for each in self._subject.snippets
            if (_MAY_NAME.search(each.code) if each.inline else blocks)
        ]
        imports = _IMPORT.findall(prompt) if "import " in prompt else []
        given = {name: each for line in imports for name, each in _imported_by(line).bindings.items()}
        text = "\n".join(each.code for each in snippets)
        if _may_rely(text, lambda name: name in given or bool(unbound(name))):
            for snippet in snippets:
                self._add(code, snippet)
            code.bindings = given | code.bindings
            code.has_star |= any(_imported_by(line).has_star for line in imports)
        return code

    def _add(self, code: CodeNames, snippet: Snippet) -> None:
        text, label = snippet.code, re.split(r"[^\w-]", snippet.language)[0]
        if label not in _LABELS and label not in _PLAIN_LABELS:
            return
        if snippet.inline and (text.isidentifier() or _FILE_OR_HOST.fullmatch(text) or _PATH.fullmatch(text)):
            return
        is_python = label in _LABELS or is_transcript(text) or bool(_LOOKS_LIKE_PYTHON.search(text))
        if not is_python and label:
            return
        if parsed := parse_tolerantly(text.lstrip("@") if snippet.inline else text, repair=is_python):
            code.add(parsed[0], snippet.line)
            for name in parsed[1]:
                code.bind(name)
            if not is_python:
                self._doubtful.update(range(snippet.line, snippet.line + text.count("\n") + 1))

    def _excuses(self, use: Use) -> bool:
        """Whether a name that was not found may still be right here. Few get this far, so it may be slow."""
        text, name = self._everything, use.steps[-1].removeprefix(KEYWORD)
        if _OTHER_PYTHON.search(text) or _PRINT_STATEMENT.search(self._subject.text):
            return True
        is_own = rf"\b{use.steps[0]}(?<!python\d\.\d\d/{use.steps[0]})(?:/\w+)?\.py\b"
        is_defined = rf"\.(?:{name}|__class__) *=(?!=)"
        is_defined += rf"|\b(?:(?:has|get|set)attr|patch\w*|object)\(.{{0,200}}[\"'.]{name}[\"']"
        if re.search(is_defined, text) or (not self._subject.case.repo and re.search(is_own, text)):
            return True
        if use.line in self._doubtful and not self._is_about_python(use, name):
            return True
        is_import = use.root == use.steps[0] and "." not in use.text and not use.steps[-1].startswith(KEYWORD)
        return bool(use.root) and not use.is_bound and not is_import and self._is_other(use, name)

    def _is_about_python(self, use: Use, name: str) -> bool:
        if _OTHER_LANGUAGE.search(self._everything):
            return use.is_bound and name.islower()
        return use.is_bound or "_" in name or bool(_PYTHON.search(self._everything))

    def _is_other(self, use: Use, name: str) -> bool:
        """Whether a name that the answer never binds may be something other than what it was taken for."""
        root = use.root
        if use.line in self._doubtful:
            # Prose shortens `df.sum(axis=0)` and `s.str.contains`, and joins a setting's keys with dots.
            if use.steps[0] == "builtins" and _ARRAYS.search(self._everything):
                return True
            if re.search(rf"(?m)^[ \t]*(?:\[{root}\]|\"?{root}\"?:(?: {{)?$)", self._everything):
                return True
        if root in ("datetime", "time") and len(use.steps) == 2 and hasattr(datetime.datetime, name):
            return True
        binds = (
            rf"(?m)(?<![\w.]){root} *(?::[^=\n]{{1,80}})?=(?!=)|\b(?:def|class|as|for) {root}\b"
            rf"|\bdef \w+\((?:[^()]{{0,400}},)?[\s*]*{root}\s*[,:=)]"
            rf"|\bfrom \S+ import \(?[\w,\s]{{0,400}}\b{root}\b"
            rf"|\b(?:variable|object|instance|argument|parameter|(?:my|our|own) (?:module|class|package))"
            rf" (?:called |named )?`?{root}\b|\b(?:[Mm]y|[Oo]ur) (?:own )?`?{root}\b"
        )
        return bool(re.search(binds, self._everything))


class PythonFinder:
    def __init__(self, root: Path, sandbox: Shell | None) -> None:
        self._root = root
        self._shell = working_sandbox(sandbox)
        self._library = Library(self._shell)
        self._projects: dict[tuple[Git, str], Library] = {}

    def find(self, subjects: Sequence[Subject]) -> Iterable[list[Suspect]]:
        answers = [self._read(subject) for subject in subjects]
        for library in {each.library for each in answers}:
            library.look_up(
                steps for each in answers if each.library is library for steps in each.to_look_up()
            )
        return [each.suspects() for each in answers]

    def _read(self, subject: Subject) -> _Answer:
        answer, own = _Answer(subject, self._library), None
        # Without its repository, nothing tells a project's modules from installed ones.
        with contextlib.suppress(UserError, RecursionError):
            if subject.case.repo:
                project = project_of(self._root, subject.case.repo)
                own = OwnModules(project, subject.text)
                answer.library = self._library_of(project.git, project.repo.dir)
            answer.read(own)
        return answer

    def _library_of(self, git: Git, folder: str) -> Library:
        if not self._shell:
            return self._library
        if (git, folder) not in self._projects:
            trees = FreshTrees(self._shell, git, folder)

            @contextlib.contextmanager
            def empty_tree() -> Iterator[Path]:
                # An editable install then finds none of the project's code to import.
                with trees.tree({}) as checkout:
                    yield checkout.folder

            self._projects[git, folder] = Library(trees.shell, empty_tree)
        return self._projects[git, folder]
