"""A table's columns: their usual names, paths into their cells, and a sample of what they hold."""

import random
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property, lru_cache
from statistics import fmean
from typing import Any

from reviewtui.answers.turns import content_text
from reviewtui.files.json_rows import JsonRow, loads
from reviewtui.importers.tables.cells import (
    cell_text,
    decoded,
    has_several_words,
    is_api_reply,
    messages_in,
    replies_in,
)

# The columns, or paths, that each field is read from. A field with none is left out on purpose.
Roles = Mapping[str, tuple[str, ...]]
# What a column of conditions can make of the rows that it tells apart.
CONDITIONS = ("contestants", "categories", "repeats")

_WRITTEN = "(answer|response|output|completion|generation|prediction|reply|text|solution|patch|result)s?"
# Each field's usual names, as `column_key` gives them, in tiers. A tier counts if no earlier one is present.
NAMES = {
    "id": ("case|(case|question|prompt|test|sample|task)id", "id", "[qu]id"),
    "category": ("category", "topic|subject|dataset"),
    "prompt": ("prompt|question|instruction", "input|query", "userinput|userprompt|inputtext|problem"),
    "model": ("model|generator", "modelname|modelid", "modelnameorpath|llm"),
    "answer": (
        f"(model|llm|ai|bot|assistant|generated|gen|predicted|pred|actual|raw){_WRITTEN}|reply|replies|resps"
        "|(response|output|completion|generation|prediction|pred)s?|predict|predicted|generated",
        "answers?",
        "text",
    ),
    "reference": (
        "references?|expected|target|groundtruths?|gold|gt|ideal|goldlabel|canonicalsolution|answerkey"
        "|(reference|expected)(response|output)|correctoption"
        "|(reference|expected|gold|golden|correct|true|groundtruth|gt|ideal|target)answer",
    ),
    "options": ("options|choices", "answerchoices|answeroptions"),
    "context": ("passage", "context|knowledge"),
    "input": (),
    "criteria": ("criteria|byeye", "criterion|rubric"),
    "system": ("system|systemprompt",),
    "repeat": ("repeat", "epoch"),
    "reasoning": ("reasoning",),
    "finish_reason": ("finishreason", "stopreason"),
    "cost": ("cost", "costusd"),
    "latency_ms": ("latencyms",),
    "input_tokens": ("inputtokens", "prompttokens"),
    "output_tokens": ("outputtokens", "completiontokens"),
    "error": (),
}
OPTION = re.compile(r"(?:option|choice|opt?)?([a-j])|(?:option|choice|opt|ans|ending)(\d\d?)")
# Rows that differ in such a column are separate requests, even with equal replies.
RUN = re.compile("(run|trial|seed|sample|attempt|iteration|rep)(id|idx|index|num|number)?|timestamp")
# The fields that may have several columns. Several answers are several models'.
PLURAL = ("answer", "model", "options", "context", "input", *CONDITIONS)


@lru_cache(4096)
def column_key(name: str) -> str:
    """A column's name in one form for 'Question ID', 'question-id' and 'questionId'."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name


def named(ours: str, names: Iterable[str]) -> list[str]:
    """The columns with the best of the usual names for a field. One that came twice has a number."""
    keys = {name: column_key(re.sub(r" \(\d+\)$", "", name)) for name in names if len(name) < 40}
    tiers = ([name for name, key in keys.items() if re.fullmatch(tier, key)] for tier in NAMES[ours])
    return next(filter(None, tiers), [])


def is_header(names: list[str], chosen: Roles) -> bool:
    """Whether these name at least two of the id, the prompt, the model and the answer."""
    keys, essential = set(map(column_key, names)), ("id", "prompt", "model", "answer")
    found = (named(ours, names) or keys & set(map(column_key, chosen.get(ours, ()))) for ours in essential)
    return sum(map(bool, found)) > 1


# Paths into nested JSON, such as choices.0.message.content.

ABSENT: Any = object()
_SAMPLED_ROWS = 100
MAX_LEVELS, MAX_KEYS = 6, 100
_INDEX = re.compile(r"-?[0-9]{1,9}")
_JSON_TEXT = re.compile(r'"(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+"')


def value_at(data: Any, path: str) -> Any:
    """What the path leads to, or ABSENT. -1 is a list's last item, and * is each of them."""
    step, _, rest = path.partition(".")
    if isinstance(data := decoded(data), dict):
        if path in data:
            return data[path]
        # A key may itself hold dots, as a model's name does.
        for end in [*(dot.start() for dot in re.finditer(r"\.", path)), len(path)]:
            name = path[:end]
            alike = (key for key in data if column_key(key) == column_key(name))
            if (key := name if name in data else next(alike, None)) is not None:
                found = value_at(data[key], path[end + 1 :]) if end < len(path) else data[key]
                if found is not ABSENT:
                    return found
    elif isinstance(data, list) and step == "*":
        return [cell_at(item, rest) if rest else item for item in data]
    elif isinstance(data, list) and _INDEX.fullmatch(step) and -len(data) <= int(step) < len(data):
        return value_at(data[int(step)], rest) if rest else data[int(step)]
    return ABSENT


def cell_at(data: Any, path: str) -> Any:
    """What the path leads to, or None."""
    return None if (found := value_at(data, path)) is ABSENT else found


def is_within(path: str, outer: str) -> bool:
    return path.startswith(f"{outer}.") or column_key(path) == column_key(outer)


def is_row_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict) and not messages_in(value)


class Sample:
    """A table's columns, and what they hold in rows from all over it."""

    def __init__(self, rows: list[JsonRow]) -> None:
        self.rows = [row.data for row in rows if isinstance(row.data, dict)]
        spellings: dict[str, str] = {}
        for key in (key for data in self.rows for key in data if key != "$"):
            spellings.setdefault(column_key(key), key)
        self.header = list(spellings.values())
        # Not every nth row, which could be one model's alone.
        places = random.Random(0).sample(range(len(self.rows)), min(len(self.rows), _SAMPLED_ROWS))
        self._sampled, self._wrapping = [self.rows[at] for at in sorted(places)], cache(self._wrapping_of)
        # Empty cells count too, so that two columns line up.
        self.cells = cache(
            lambda path: [None if (found := self.at(row, path)) is ABSENT else found for row in self._sampled]
        )
        self.texts = cache(lambda path: [cell_text(each).strip() for each in self.cells(path)])

    def at(self, row: Any, path: str) -> Any:
        """A row's cell, out of the JSON in which its exporter wrapped the whole column."""
        found, wrapping = value_at(row, path), self._wrapping(path)
        if wrapping == "text" and isinstance(found, str) and _JSON_TEXT.fullmatch(found):
            return loads(found, "")
        return decoded(found) if wrapping == "reply" and is_api_reply(found) else found

    def _wrapping_of(self, path: str) -> str:
        texts = [each for row in self._sampled if isinstance(each := value_at(row, path), str) and each]
        if all(map(_JSON_TEXT.fullmatch, texts)) and any("\\" in each for each in texts):
            return "text"
        return "reply" * _mostly(map(is_api_reply, texts))

    def has(self, path: str) -> bool:
        return any(value_at(row, path) is not ABSENT for row in self.rows)

    def every(self, *paths: str) -> Iterator[tuple[str, ...]]:
        """These columns' texts in each row, sampled or not."""
        return (tuple(content_text(cell_at(row, path)) for path in paths) for row in self.rows)

    def filled(self, path: str) -> list[Any]:
        return [each for each in self.cells(path) if each not in (None, "", [], {})]

    def length(self, path: str) -> float:
        return fmean([len(each) for each in self.texts(path) if each] or [0])

    def is_text(self, path: str) -> bool:
        """Whether the cells are more than numbers or verdicts, and are not JSON."""
        plain = (re.fullmatch(r"[-\d.,e%]*|true|false|pass|fail", each.lower()) for each in self.texts(path))
        return not all(plain) and not self.is_json(path)

    def is_prose(self, path: str) -> bool:
        has_words = _mostly(has_several_words(each) for each in self.texts(path) if each)
        return has_words and not self.is_json(path)

    def is_json(self, path: str) -> bool:
        """Whether most cells are JSON that is no conversation and no reply of a known API."""
        cells = [(each, decoded(each)) for each in self.filled(path)[:20]]
        return _mostly(
            replies_in(data) is None or (isinstance(data, dict) and data is not cell) for cell, data in cells
        )

    def holds(self, path: str, part: str) -> bool:
        """Whether each of a column's texts holds that of the other column."""
        return all(map(str.__contains__, self.texts(path), self.texts(part)))

    def has_spoken(self, path: str, role: str) -> bool:
        return any(each["role"] == role for cell in self.filled(path)[:20] for each in messages_in(cell))

    def inside(self, path: str) -> list[str]:
        """The paths that lead one step into the column's cells."""
        cells, steps = self.filled(path)[:10], dict[str, None]()
        for _ in range(path.split(".").count("*")):
            cells = [item for cell in cells if isinstance(cell, list) for item in cell]
        for cell in map(decoded, cells[:10]):
            if isinstance(cell, list):
                steps |= dict.fromkeys(["*", *map(str, range(min(len(cell), 9))), "-1"] if cell[1:] else "0")
            elif isinstance(cell, dict):
                steps |= dict.fromkeys(cell)
        return [f"{path}.{step}" for step in list(steps)[:MAX_KEYS]]

    @cached_property
    def paths(self) -> list[str]:
        """The columns, and after them the paths into their objects, the shallow ones first."""
        found = list(self.header)
        for path in found:
            has_room = len(found) < len(self.header) + 2 * MAX_KEYS and path.count(".") < MAX_LEVELS
            inner = self.inside(path) if has_room else []
            first = decoded(self.filled(path)[0]) if inner else None
            if isinstance(first, dict) or is_row_list(first):
                found += [each for each in inner if each == f"{path}.*"] or inner
        return found


def _mostly(results: Iterable[bool]) -> bool:
    found = list(results)
    return 2 * sum(found) > len(found)
