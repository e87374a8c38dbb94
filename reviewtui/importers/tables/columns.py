"""A table's columns: their usual names, paths into their cells, and which one holds which field."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from reviewtui.answers.turns import content_text
from reviewtui.files.json_rows import JsonRow
from reviewtui.importers.tables.cells import decoded, messages_in
from reviewtui.text import listing, one_line

# The usual column names for each of our fields, in tiers. A tier counts only if no earlier one is present.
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


def column_key(name: object) -> str:
    """A column's name in one form for 'Question ID', 'question-id' and 'questionId'."""
    return re.sub(r"[\W_]+", "", str(name).casefold())


_TIERS = {ours: [set(map(column_key, tier.split())) for tier in tiers] for ours, tiers in NAMES.items()}


def is_header(cells: Iterable[str], chosen: Mapping[str, str]) -> bool:
    """Whether the cells name at least two of the id, the prompt, the model and the answer."""
    names = set(map(column_key, cells))
    found = [
        ours
        for ours in _ESSENTIAL
        if names & set().union(*_TIERS[ours], {column_key(chosen.get(ours) or ours)})
    ]
    return len(found) >= 2


def named(ours: str, header: list[str]) -> list[str]:
    """The columns with the best of the usual names for a field."""
    tiers = ([name for name in header if column_key(name) in tier] for tier in _TIERS[ours])
    return next(filter(None, tiers), [])


# Paths into nested JSON, such as choices.0.message.content.

ABSENT: Any = object()
_SAMPLED_ROWS = 200
MAX_LEVELS, MAX_KEYS = 6, 100


@lru_cache(4096)
def _path_key(name: str) -> str:
    """As `column_key`, but names made only of signs stay apart."""
    return column_key(name) or name


def value_at(data: Any, path: str) -> Any:
    """What the path leads to, or ABSENT. -1 is a list's last item, and * is each of them."""
    step, _, rest = path.partition(".")
    if isinstance(data := decoded(data), dict):
        if path in data:
            return data[path]
        # A key may itself hold dots, as a model's name does.
        for end in [*(dot.start() for dot in re.finditer(r"\.", path)), len(path)]:
            name = path[:end]
            alike = (key for key in data if _path_key(key) == _path_key(name))
            if (key := name if name in data else next(alike, None)) is not None:
                found = value_at(data[key], path[end + 1 :]) if end < len(path) else data[key]
                if found is not ABSENT:
                    return found
    elif isinstance(data, list) and step == "*":
        return [cell_at(item, rest) if rest else item for item in data]
    elif (
        isinstance(data, list) and re.fullmatch(r"-?[0-9]{1,9}", step) and -len(data) <= int(step) < len(data)
    ):
        return value_at(data[int(step)], rest) if rest else data[int(step)]
    return ABSENT


def cell_at(data: Any, path: str) -> Any:
    """What the path leads to, or None."""
    return None if (found := value_at(data, path)) is ABSENT else found


def _leaves(value: Any, path: str, level: int) -> Iterator[str]:
    if level < MAX_LEVELS and isinstance(value, dict) and value:
        for key in list(value)[:MAX_KEYS]:
            yield from _leaves(value[key], f"{path}.{key}", level + 1)
    elif level < MAX_LEVELS and is_row_list(value):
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
                spellings.setdefault(_path_key(key), key)
        self.header = [key for key in spellings.values() if key != "$"]
        self._all, self._rows = objects, objects[:: len(objects) // _SAMPLED_ROWS + 1]

    def has(self, path: str) -> bool:
        return any(value_at(row, path) is not ABSENT for row in self._all)

    def values(self, path: str) -> list[Any]:
        """The column's sampled cells, empty ones too, so that two columns line up."""
        return [cell_at(row, path) for row in self._rows]

    def every(self, paths: list[str]) -> Iterator[list[str]]:
        """These columns' texts in each row, sampled or not."""
        for row in self._all:
            yield [content_text(cell_at(row, path)) for path in paths]

    def filled(self, path: str) -> list[Any]:
        return [each for each in self.values(path) if each not in (None, "", [], {})]

    def leaves(self, names: list[str]) -> list[str]:
        """The paths to the texts and numbers in these columns."""
        found = (
            path
            for name in names[:MAX_KEYS]
            for value in self.filled(name)[:3]
            for path in _leaves(value, name, 1)
        )
        return list(dict.fromkeys(found))[: 2 * MAX_KEYS]


@dataclass
class ColumnMap:
    """The column or path that each field is read from."""

    fields: dict[str, str] = field(default_factory=dict)
    answers: list[str] = field(default_factory=list)
    # For each of several answer columns, the column that names its model, if one does.
    models: dict[str, str] = field(default_factory=dict)
    options: dict[str, str] = field(default_factory=dict)  # The column of each option, by its label.

    @property
    def paths(self) -> list[str]:
        return [*self.fields.values(), *self.answers, *self.models.values(), *self.options.values()]

    def unread_columns(self, sample: Sample) -> list[str]:
        taken = {column_key(each) for path in self.paths for each in (path, path.partition(".")[0])}
        return [name for name in sample.header if column_key(name) not in taken]

    def unread_paths(self, sample: Sample) -> list[str]:
        return [path for path in sample.leaves(sample.header) if path not in self.paths]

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
        taken: dict[str, list[str]] = {ours: [] for ours in NAMES}
        taken |= {ours: [path] for ours, path in self.fields.items()}
        taken["answer"] = self.answers
        taken["model"] += self.models.values()
        taken["options"] += self.options.values()
        parts = [f"{ours} = {' + '.join(paths).replace('$.', '')}" for ours, paths in taken.items() if paths]
        unread = [name or "(no name)" for name in self.unread_columns(sample)]
        lines = [f"{', '.join(parts)}.", *[f"Not read: {listing(unread, 20)}."] * bool(unread)]
        if "prompt" in self.fields and (context := named("context", unread)):
            lines.append(f"If the model saw it, --column context={context[0]} puts that before the prompt.")
        return "\n  ".join(map(one_line, lines))
