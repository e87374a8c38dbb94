"""A case as the rest of the program sees it, and the kinds of check that it may have."""

import posixpath
import re
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict

from reviewtui.text import digest

DEFAULT_CRITERION = "answers the prompt correctly"
DEFAULT_TIMEOUT = 30.0
DEFAULT_MAX_STEPS = 20
UNKNOWN_PROMPT = "(The prompt was not recorded. Replace this line with it.)"


class Criterion(Struct, frozen=True, omit_defaults=True, gc=False):
    text: str
    weight: float = 1.0
    was: tuple[str, ...] = ()


class Check(Struct, frozen=True, omit_defaults=True, gc=False):
    kind: str
    value: str
    name: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    block: str = ""  # With none, the block that the answer means.
    weight: float = 1.0
    field: str | None = None
    tolerance: str | None = None
    expect: str | None = None
    # The file gives a timeout that equals DEFAULT_TIMEOUT. With none, a built-in check gets less time.
    asks_default_timeout: bool = False

    @property
    def label(self) -> str:
        return self.name or (
            self.value.strip() if self.kind == "run" else f"{self.kind} {self.value.strip()}"
        )


class Tool(Struct, frozen=True, omit_defaults=True):
    name: str
    description: str = ""
    parameters: dict[str, Any] = {}
    run: str = ""
    timeout: float = DEFAULT_TIMEOUT
    returns: dict[str, Any] = {}  # The JSON Schema of what it prints. A model is not told of it.

    @property
    def definition(self) -> dict[str, Any]:
        """The tool as a model is told of it."""
        parameters = self.parameters or {"type": "object", "properties": {}}
        return {
            "type": "function",
            "function": {"name": self.name, "description": self.description, "parameters": parameters},
        }


class Repo(Struct, frozen=True, omit_defaults=True):
    path: str  # Relative to the workspace, or absolute.
    base: str
    fix: str | None = None
    tests: tuple[str, ...] = ()
    dir: str = ""  # Where commands run. Every path here is still from the repository's top.
    setup: str = ""
    show: tuple[str, ...] | None = None  # With None, the prompt is sent as it is.

    def from_dir(self, path: str) -> str:
        """A path from the top, as a command would name it."""
        return posixpath.relpath(f"/{path}", f"/{self.dir}") if self.dir else path

    def paths_in(self, *commands: str) -> set[str]:
        """Each word of these commands, as a path from the top."""
        return {posixpath.normpath(posixpath.join(self.dir, word)) for word in " ".join(commands).split()}


class Image(Struct, frozen=True, omit_defaults=True, gc=False):
    path: str  # As typed; once the file is found, relative to the workspace.
    line: int = 0
    file: str = ""  # Absolute.
    media_type: str = ""
    size: int = 0
    hash: str = ""


def names_test(name: str, test: str) -> bool:
    """Whether a name means the test. It may lack the file, class or parameters, or be only the file."""
    return bool(name and re.search(rf"(?:^|::| > |[./]| (?=Test)){re.escape(name)}(?:$|::|\[)", test))


class Case(Struct, frozen=True, omit_defaults=True, gc=False):
    id: str
    category: str
    prompt: str
    system: str | None = None  # "" refuses the category's.
    follow_ups: tuple[str, ...] = ()
    reference: str | None = None
    was: tuple[str, ...] = ()
    checks: tuple[Check, ...] = ()
    check_files: dict[str, str] = {}
    by_eye: tuple[Criterion, ...] = ()
    path: str = ""
    level: str | None = None
    variant_of: str | None = None
    variant: str | None = None
    reference_steps: int | None = None
    tools: tuple[Tool, ...] = ()
    files: dict[str, str] = {}
    max_steps: int = DEFAULT_MAX_STEPS
    repo: Repo | None = None
    images: tuple[Image, ...] = ()
    retired: bool = False
    prompt_was: tuple[str, ...] = ()  # The hashes of earlier wordings whose answers still count.
    waive: tuple[str, ...] = ()  # Tests that no answer has to pass.
    written_by: str | None = None  # The model that wrote the prompt.
    kept: bool = False  # A person has read it in `reviewtui cases`.

    @property
    def ids(self) -> tuple[str, ...]:
        """Every id under which this case may have records."""
        if not self.was:
            return (self.id,)
        return (*(each for each in dict.fromkeys(self.was) if each != self.id), self.id)

    @property
    def criteria(self) -> tuple[Criterion, ...]:
        return self.by_eye if self.by_eye or self.checks else (Criterion(DEFAULT_CRITERION),)

    @property
    def family(self) -> str:
        """The id that a case and its variants share."""
        return self.variant_of or self.id

    @property
    def all_prompts(self) -> str:
        """The system prompt and every turn of the user's."""
        return "\n".join((self.system or "", self.prompt, *self.follow_ups))

    @property
    def is_for_agents(self) -> bool:
        return self.reference_steps is not None or bool(self.tools)

    @property
    def check_commands(self) -> list[str]:
        """Those of its checks, after the setup that they need."""
        checks = [check.value for check in self.checks if check.kind == "run"]
        return [self.repo.setup, *checks] if checks and self.repo and self.repo.setup else checks

    @property
    def commands(self) -> list[str]:
        setup = self.repo.setup if self.repo else ""
        return list(
            filter(None, dict.fromkeys([setup, *self.check_commands, *(tool.run for tool in self.tools)]))
        )

    @property
    def prompt_naming_images(self) -> str:
        """The prompt for a place that cannot show its images."""
        return "".join(f"[image: {image.path}]\n" for image in self.images) + self.prompt

    @property
    def prompt_hash(self) -> str | None:
        if self.prompt.strip() == UNKNOWN_PROMPT:
            return None
        turns = [turn.strip() for turn in (self.system or "", self.prompt, *self.follow_ups)]
        # Tools and their files are part of what an agent was asked.
        world = [[[tool.definition, tool.run] for tool in self.tools], self.files] if self.tools else []
        seen = [{"images": [image.hash for image in self.images]}] if self.images else []
        base = [{"base": self.repo.base}] if self.repo else []
        shown = [{"show": self.repo.show}] if self.repo and self.repo.show is not None else []
        return digest([*turns, *world, *seen, *base, *shown])

    def check_hash(self, check: Check) -> str:
        # Fields at their defaults are left out, so that a new field keeps stored results current.
        blank = Check("", "")
        given = {name: value for name, value in asdict(check).items() if value != getattr(blank, name)}
        given.pop("asks_default_timeout", None)
        if check.kind != "run":
            return digest([given, {}])
        # Where the clone lies is no part of the check.
        tree = [self.repo.base, self.repo.fix, self.repo.tests] if self.repo else []
        if self.repo and (self.repo.dir or self.repo.setup):
            tree += [self.repo.dir, self.repo.setup]
        return digest([given, self.check_files, *tree])

    def basis_of(self, check: Check) -> str:
        """A hash of the other parts of the case that a check's result may rest on."""
        if check.kind != "run":
            return digest([self.unit_beside(check)])
        if self.repo is None:
            return digest([self.reference])
        return digest([self.repo.fix or self.reference, [each.value for each in self.covered_by(check)]])

    def unit_beside(self, check: Check) -> str | None:
        """The unit that a `number` and a `unit` check share, because they read the same value."""
        pair = [each for each in self.checks if each.kind in ("number", "unit")]
        pair = pair if len(pair) == 2 else [each for each in pair if each.field == check.field]
        units = [each.value for each in pair if each.kind == "unit"]
        return units[0] if check in pair and len(units) == 1 < len(pair) else None

    def is_waived(self, test: str) -> bool:
        return any(names_test(name, test) for name in self.waive)

    def _words_beside_tests(self, check: Check) -> tuple[list[str], bool]:
        """A command's words without those that name the commit's test files, and whether there were any."""
        tests = map(self.repo.from_dir, self.repo.tests) if self.repo else ()
        files = [path for path in map(PurePosixPath, tests) if path.suffix]
        names = {*map(str, files), *(f"./{path}" for path in files)}
        if re.search(r"\bgo test\b", check.value):
            names = {f"./{path.parent}" for path in files}
        words = [word.strip("'\"") for word in check.value.split()]
        rest = [word for word in words if word not in names]
        return [word for word in rest if word != "./..."], len(rest) < len(words)

    def is_narrow(self, check: Check) -> bool:
        """Whether the check runs only the commit's test files."""
        return check.kind == "run" and self._words_beside_tests(check)[1]

    def covered_by(self, check: Check) -> list[Check]:
        """The narrow checks that run this check's command, but on the commit's test files alone."""
        if check.kind != "run" or not self.repo or self.is_narrow(check):
            return []
        words = self._words_beside_tests(check)[0]
        return [each for each in self.checks if self._words_beside_tests(each) == (words, True)]

    @property
    def lets_other_tests_break(self) -> bool:
        commands = [check for check in self.checks if check.kind == "run"]
        return bool(self.repo and commands) and all(map(self.is_narrow, commands))


class CheckKind(NamedTuple):
    module: str  # In checks/builtin/, with a function `prepare`. Only a worker process imports it.
    options: tuple[str, ...] = ("field",)  # Besides name, weight and timeout.
    longest: int | None = None  # The most characters that its value may have.
    in_cases: bool = True


BUILT_IN = {
    "number": CheckKind("quantity", ("field", "tolerance"), longest=500),
    "unit": CheckKind("quantity", longest=500),
    "expression": CheckKind("expression", longest=500),
    "choice": CheckKind("choice", longest=100),
    "contains": CheckKind("texts"),
    "lacks": CheckKind("texts"),
    "matches": CheckKind("texts"),
    "schema": CheckKind("schema", in_cases=False),
}
