"""Which column of a table holds what."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from reviewtui.answers.turns import content_text
from reviewtui.errors import InputError, did_you_mean
from reviewtui.importers.json_files import JsonRow
from reviewtui.importers.name_patterns import MODEL_FAMILY
from reviewtui.importers.tables.cells import decoded, is_prose, messages_in
from reviewtui.text import listing, one_line

# For each of ours, tiers of names: a later tier counts only where no earlier one is present.
NAMES = {
    "id": ("case case_id question_id prompt_id test_id sample_id task_id", "id", "qid uid"),
    "category": ("category", "topic subject dataset"),
    "prompt": ("prompt question instruction", "input query", "user_input user_prompt input_text problem"),
    "model": ("model generator", "model_name model_id", "model_name_or_path llm"),
    # One tier, since beside 'prediction' or 'model_output' an 'answer' is usually the expected one.
    "answer": (
        "answer response output completion model_answer model_response model_output generation prediction",
        "text",
    ),
    "reference": (
        "reference",
        "reference_answer expected expected_answer expected_output target ground_truth gold",
        "gold_answer golden_answer correct_answer true_answer ground_truth_answer ground_truths gt gt_answer "
        "gold_label ideal ideal_answer expected_response reference_response reference_output references "
        "target_answer canonical_solution answer_key correct_option",
    ),
    "options": ("options choices", "answer_choices answer_options"),
    "context": ("passage", "context knowledge"),
    "criteria": ("criteria by_eye", "criterion rubric"),
    "system": ("system system_prompt",),
    "repeat": ("repeat", "epoch"),
    "reasoning": ("reasoning",),
    "finish_reason": ("finish_reason", "stop_reason"),
    "cost": ("cost", "cost_usd"),
    "latency_ms": ("latency_ms",),
    "input_tokens": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "error": (),
}
_ESSENTIAL = ("id", "prompt", "model", "answer")


def folded(name: object) -> str:
    """A column's name in one form for 'Question ID', 'question-id' and 'questionId'."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


_TIERS = {ours: [set(map(folded, tier.split())) for tier in tiers] for ours, tiers in NAMES.items()}


def is_header(cells: Iterable[str], chosen: Mapping[str, str]) -> bool:
    names = set(map(folded, cells))
    found = [
        ours for ours in _ESSENTIAL if names & set().union(*_TIERS[ours], {folded(chosen.get(ours) or ours)})
    ]
    return len(found) >= 2


def named(ours: str, header: list[str]) -> list[str]:
    """The columns with the best of the usual names for a field."""
    tiers = ([name for name in header if folded(name) in tier] for tier in _TIERS[ours])
    return next(filter(None, tiers), [])


def find_columns(where: str, header: list[str], chosen: Mapping[str, str]) -> dict[str, int]:
    """Each of our names with its place in the header, by names alone."""
    names, taken = list(map(folded, header)), set(map(folded, chosen.values()))
    columns: dict[str, int] = {}
    for ours, tiers in _TIERS.items():
        if chosen.get(ours) == "":
            continue
        wanted = [{folded(chosen[ours])}] if ours in chosen else [tier - taken for tier in tiers]
        places = next(
            filter(None, ([at for at, name in enumerate(names) if name in tier] for tier in wanted)), []
        )
        if ours in chosen and not places:
            raise InputError(
                where, f"there is no column '{chosen[ours]}'.{did_you_mean(chosen[ours], header)}"
            )
        if len(places) > 1 and ours in _ESSENTIAL:
            both = " and ".join(f"'{one_line(header[at])}'" for at in places)
            raise InputError(where, f"both {both} could hold the {ours}. Choose with --column {ours}=NAME.")
        if places:
            columns[ours] = places[0]
    lacking = "answer" if "answer" not in columns else "" if columns.keys() & {"id", "prompt"} else "prompt"
    if lacking:
        found = one_line(", ".join(header))[:300]
        raise InputError(
            where,
            f"no column holds the {lacking} (there are: {found}). Name it with --column {lacking}=NAME.",
        )
    # Instruction data sets keep the text to work on in a column of its own.
    if (
        "input" in names
        and names[columns.get("prompt", 0)] == "instruction"
        and names.index("input") not in columns.values()
    ):
        columns["input"] = names.index("input")
    return columns


# Paths into nested JSON, such as choices.0.message.content, and the rows inside a document.

ABSENT: Any = object()
SAMPLED_ROWS = 200
_MAX_LEVELS, _MAX_KEYS = 6, 100


@lru_cache(4096)
def _folded(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def value_at(data: Any, path: str) -> Any:
    """What the path leads to, or ABSENT. -1 is a list's last item, and * is each of them."""
    step, _, rest = path.partition(".")
    if isinstance(data := decoded(data), dict):
        if path in data:
            return data[path]
        # A key may itself hold dots, as a model's name does.
        for end in [*(dot.start() for dot in re.finditer(r"\.", path)), len(path)]:
            name = path[:end]
            alike = (key for key in data if _folded(key) == _folded(name))
            if (key := name if name in data else next(alike, None)) is not None:
                found = value_at(data[key], path[end + 1 :]) if end < len(path) else data[key]
                if found is not ABSENT:
                    return found
    elif isinstance(data, list) and step == "*":
        each = (value_at(item, rest) if rest else item for item in data)
        return [None if item is ABSENT else item for item in each]
    elif (
        isinstance(data, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(data) <= int(step) < len(data)
    ):
        return value_at(data[int(step)], rest) if rest else data[int(step)]
    return ABSENT


def _leaves(value: Any, path: str, level: int) -> Iterator[str]:
    if level < _MAX_LEVELS and isinstance(value, dict) and value:
        for key in list(value)[:_MAX_KEYS]:
            yield from _leaves(value[key], f"{path}.{key}", level + 1)
    elif level < _MAX_LEVELS and is_row_list(value):
        yield from _leaves(value[0], f"{path}.{'*' if len(value) > 1 else 0}", level + 1)
    else:
        yield path


def is_row_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and not messages_in(value)


class Sample:
    """A table's columns, and what they hold in rows from all over it."""

    def __init__(self, rows: list[JsonRow]) -> None:
        objects = [row.data for row in rows if isinstance(row.data, dict)]
        spellings: dict[str, str] = {}
        for data in objects:
            for key in data:
                spellings.setdefault(_folded(key), key)
        self.header = [key for key in spellings.values() if key != "$"]
        self._all, self._rows = objects, objects[:: len(objects) // SAMPLED_ROWS + 1]

    def has(self, path: str) -> bool:
        return any(value_at(row, path) is not ABSENT for row in self._all)

    def values(self, path: str) -> list[Any]:
        """The column's sampled cells, empty ones too, so that two columns line up."""
        found = (value_at(row, path) for row in self._rows)
        return [None if each is ABSENT else each for each in found]

    def every(self, paths: list[str]) -> Iterator[list[str]]:
        """These columns' texts in each row, sampled or not."""
        for row in self._all:
            cells = (value_at(row, path) for path in paths)
            yield ["" if each is ABSENT else content_text(each) for each in cells]

    def filled(self, path: str) -> list[Any]:
        return [each for each in self.values(path) if each not in (None, "", [], {})]

    def leaves(self, names: list[str]) -> list[str]:
        """The paths to the texts and numbers in these columns."""
        found = (
            path
            for name in names[:_MAX_KEYS]
            for value in self.filled(name)[:3]
            for path in _leaves(value, name, 1)
        )
        return list(dict.fromkeys(found))[: 2 * _MAX_KEYS]


def rows_in(where: str, value: Any) -> list[JsonRow]:
    """A list's items, or the rows that an object holds by key. Such a key becomes the column 'key'."""
    if isinstance(value, list):
        return [JsonRow(f"{where}, item {number}", each) for number, each in enumerate(value, 1)]
    if is_text_by_key(value):
        name = "prompt" if is_prose(next(iter(value))) else "key"
        return [
            JsonRow(f"{where}, key '{key[:60]}'", {name: key, "value": each}) for key, each in value.items()
        ]
    groups = value.items() if isinstance(value, dict) else ()
    return [
        JsonRow(
            f"{where}, key '{key}'", each | {"key": each.get("key", key)} if isinstance(each, dict) else each
        )
        for key, group in groups
        for each in (group if isinstance(group, list) else [group])
    ]


def is_text_by_key(value: Any) -> bool:
    """Whether an object gives a text for each id or prompt, as opposed to each field or model."""
    if not isinstance(value, dict) or len(value) < 2:
        return False
    shapes = {re.sub(r"[\da-f]*\d[\da-f]*", "0", key) for key in value}
    are_ids = all("0" in shape for shape in shapes) and (len(shapes) == 1 or len(value) > 20)
    return (
        all(isinstance(each, str | None) for each in value.values())
        and (are_ids or all(map(is_prose, value)))
        and not any(MODEL_FAMILY.match(key) or re.match("(?i)resp|ans|output|col", key) for key in value)
    )


def _is_keyed(value: Any) -> bool:
    """Whether an object's values are all rows, or all lists of rows, with keys in common."""
    if not isinstance(value, dict) or not value:
        return False
    firsts = [each[0] if is_row_list(each) else each for each in value.values()]
    return all(isinstance(each, dict) and each for each in firsts) and all(
        2 * len(each.keys() & firsts[0].keys()) > len(each) for each in firsts
    )


def row_paths(value: Any, path: str = "", level: int = 0) -> Iterator[str]:
    """Each place in a document that could hold its rows. The document itself is '.'."""
    if is_row_list(value):
        yield path
    elif is_text_by_key(value):
        yield path or "."
    elif isinstance(value, dict) and level < _MAX_LEVELS:
        inner = [
            found
            for key in list(value)[:_MAX_KEYS]
            for found in row_paths(value[key], f"{path}.{key}" if path else key, level + 1)
        ]
        yield from inner if len(value) <= 20 or not _is_keyed(value) else ()
        if _is_keyed(value) and (len(value) > 1 or not inner):
            yield path or "."


# How a table is read: the column or path behind each field.


@dataclass
class Reading:
    fields: dict[str, str] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)
    # For each of several answer columns, the column that names its model, if one does.
    models: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)  # The column of each option, by its label.

    @property
    def paths(self) -> list[str]:
        return [*self.fields.values(), *self.answers, *self.models.values(), *self.options.values()]

    def model_of(self, answer: str) -> str:
        """An answer column's name as a model's, without the steps that all their paths share."""
        shared = set.intersection(*(set(path.split(".")) for path in self.answers))
        steps = answer.split(".")
        while len(steps) > 1 and steps[-1] in shared and not steps[-1][:1].isdigit():
            steps.pop()
        while len(steps) > 1 and steps[0] in shared and not steps[0][-1:].isdigit():
            steps.pop(0)
        return ".".join(steps)

    def described(self, sample: Sample) -> str:
        taken = {ours: [self.fields[ours]] if ours in self.fields else [] for ours in NAMES} | {
            ours: [path] for ours, path in self.fields.items()
        }
        taken["answer"] = self.answers
        taken["model"] += self.models.values()
        taken["options"] += self.options.values()
        parts = [f"{ours} = {' + '.join(paths).replace('$.', '')}" for ours, paths in taken.items() if paths]
        used = {folded(each) for path in self.paths for each in (path, path.partition(".")[0])}
        unread = [name or "(no name)" for name in sample.header if folded(name) not in used]
        lines = [f"{', '.join(parts)}.", *[f"Not read: {listing(unread, 20)}."] * bool(unread)]
        if "prompt" in self.fields and (context := named("context", unread)):
            lines.append(f"If the model saw it, --column context={context[0]} puts that before the prompt.")
        return "\n  ".join(map(one_line, lines))
