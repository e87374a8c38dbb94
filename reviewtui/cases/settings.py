"""Reads reviewtui.yaml: each category's settings, key bindings, models and the model in use."""

from dataclasses import dataclass, field
from pathlib import Path

from msgspec import Struct

from reviewtui.cases.keys import DEFAULT_KEYS, is_key
from reviewtui.cases.load import MAX_CASE_BYTES, category_key
from reviewtui.cases.model import Case
from reviewtui.cases.model_settings import Endpoint, parse_endpoint
from reviewtui.cases.parse import clean_name, parse_criteria
from reviewtui.cases.shared import Shared
from reviewtui.cases.yaml_tree import Fields, Node, parse
from reviewtui.errors import InputError, Problem
from reviewtui.text import read_text

FILE_NAME = "reviewtui.yaml"
_ELSEWHERE = {
    "checks": "Put 'by_eye' directly under the category. Checks belong in a case's file.",
    "criteria": "Call it 'by_eye'.",
}


class Thresholds(Struct, frozen=True, omit_defaults=True):
    """A category's pass mark and bands."""

    pass_at: float = 100.0
    ready_at: float | None = None
    needs_person_below: float | None = None

    @property
    def fault(self) -> str | None:
        scores = (self.pass_at, self.ready_at, self.needs_person_below)
        if not all(0 <= (score or 0) <= 100 for score in scores):
            return "a category's scores must be from 0 to 100."
        if (self.needs_person_below or 0) > (100 if self.ready_at is None else self.ready_at):
            return "'needs_person_below' is above 'ready_at'. Swap them."
        return None

    def band(self, mean_score: float | None) -> str | None:
        if mean_score is None or (self.ready_at is None and self.needs_person_below is None):
            return None
        if self.ready_at is not None and mean_score >= self.ready_at:
            return "ready"
        if self.needs_person_below is not None and mean_score < self.needs_person_below:
            return "needs_person"
        return "borderline"


@dataclass
class Settings:
    categories: dict[str, Thresholds] = field(default_factory=dict)
    keys: dict[str, tuple[str, ...]] = field(default_factory=dict)
    problems: list[Problem] = field(default_factory=list, compare=False)
    models: dict[str, Endpoint] = field(default_factory=dict)
    in_use: dict[str | None, str] = field(default_factory=dict)  # By category; None is for all others.
    suspects: bool = True
    shared: dict[str, Shared] = field(default_factory=dict)
    lines: dict[tuple[str, str], int] = field(default_factory=dict, compare=False)  # By category and key.

    def shared_in(self, category: str) -> Shared:
        return self.shared.get(category_key(category), Shared())

    def effective(self, case: Case) -> Case:
        """The case with its category's criteria and system prompt."""
        return self.shared_in(case.category).given_to(case) if self.shared else case

    def as_written(self, case: Case) -> Case:
        return self.shared_in(case.category).taken_from(case)

    def place(self, category: str, key: str = "") -> str:
        """The file and line of a category, or of one of its keys."""
        return f"{FILE_NAME}:{self.lines[category_key(category), key]}"

    def current(self, category: str) -> str | None:
        """The model that the user has today for this kind of work."""
        return self.in_use.get(category_key(category)) or self.in_use.get(None)

    def thresholds(self, category: str) -> Thresholds:
        return self.categories.get(category_key(category), Thresholds())


def load_settings(root: Path) -> Settings:
    if not (root / FILE_NAME).exists():
        misnamed = Problem("reviewtui.yml", f"this file is not read. Rename it to {FILE_NAME}.", warning=True)
        return Settings(problems=[misnamed] if (root / misnamed.where).exists() else [])
    try:
        return read_settings(read_text(root / FILE_NAME, MAX_CASE_BYTES, FILE_NAME), root)
    except InputError as error:
        return Settings(problems=[error.problem])


def read_settings(source: str, root: Path = Path()) -> Settings:
    tree = parse(source, FILE_NAME)
    fields = Fields(FILE_NAME)
    decisive = ("models", "categories", "current")
    top = fields.mapping(tree, "the settings", (*decisive, "keys", "suspects"), decisive=decisive)
    settings = Settings(problems=fields.problems)
    in_use: dict[str | None, Node | None] = {None: top.get("current")}
    known = (*Thresholds.__struct_fields__, "current", *Shared.__struct_fields__)
    for name, (heading, node) in fields.named(top.get("categories"), "'categories'").items():
        key, given = category_key(name), fields.mapping(node, "a category", known, elsewhere=_ELSEWHERE)
        lines = {(key, each): value.line for each, value in {"": heading, **given}.items()}
        if (shared := _shared(fields, given.pop("by_eye", None), given.pop("system", None))) != Shared():
            settings.shared[key] = shared
        if key in settings.categories:
            message = f"'{name}' is the same category as on line {settings.lines[key, '']}. Keep one."
            fields.complain(heading, message, warning=key not in settings.shared)
        settings.lines |= lines
        in_use[key] = given.pop("current", None)
        settings.categories[key] = _thresholds(fields, node, given)
    names = {key: clean_name(fields.optional_text(node, "'current'") or "") for key, node in in_use.items()}
    settings.in_use = {key: name for key, name in names.items() if name}
    settings.models = {
        clean_name(name): parse_endpoint(fields, clean_name(name), node, root)
        for name, (_, node) in fields.named(top.get("models"), "'models'").items()
    }
    settings.keys = _keys(fields, top.get("keys"))
    settings.suspects = fields.switch(top.get("suspects"), "'suspects'", default=True)
    return settings


def _shared(fields: Fields, by_eye: Node | None, system: Node | None) -> Shared:
    fields.warn_if_cut_by_comment(system)
    return Shared(parse_criteria(fields, by_eye), fields.optional_text(system, "'system'") or None)


def _thresholds(fields: Fields, node: Node, given: dict[str, Node]) -> Thresholds:
    numbers = {name: fields.number(value, f"'{name}'", 0, 100, "%") for name, value in given.items()}
    for name, number in numbers.items():
        if number and number <= 1:
            fields.complain(
                given[name], f"'{name}' is a score out of 100. Did you mean {100 * number:g}?", warning=True
            )
    thresholds = Thresholds(**{name: number for name, number in numbers.items() if number is not None})
    if thresholds.fault:
        fields.complain(node, thresholds.fault)
    return thresholds


def _keys(fields: Fields, parent: Node | None) -> dict[str, tuple[str, ...]]:
    nodes = fields.mapping(parent, "'keys'", DEFAULT_KEYS)
    changes = {
        action: tuple(key if len(key) == 1 else key.lower() for key in fields.texts(node, "a key"))
        for action, node in nodes.items()
    }
    owners: dict[str, str] = {}
    for action, keys in changes.items():
        node = nodes[action]
        if not keys:
            fields.complain(node, f"'{action}' has no key. Put the key in quotes, like \"!\".")
        for key in keys:
            if not is_key(key):
                fields.complain(node, f"'{key}' is not a key. Use one character, or a name like ctrl+f.")
            elif owners.setdefault(key, action) != action:
                fields.complain(node, f"'{key}' is also given to '{owners[key]}'. Change one of them.")
    return changes
