"""One field of the JSON in an answer, whether that is bare, fenced or amid prose."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from reviewtui.answers.loose_json import STRING, mended
from reviewtui.checks.builtin.model import UnreadableError, quoted

MAX_LENGTH = 200_000
MAX_FAILURES = 50
_OPENING = re.compile(r'\{\s*"|\[\s*\{')
# Numbers stay as written, so that 1.10 is not 1.1 to a text check.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


class Field(NamedTuple):
    text: str
    unit: str  # From a key of its own, if there is one.
    where: str


def _end_of(text: str, start: int) -> int | None:
    depth = 0
    for token in re.compile(rf"{STRING}|[][{{}}]", re.DOTALL).finditer(text, start, start + MAX_LENGTH):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if not depth:
            return token.end()
    return None


def _documents(text: str) -> Iterator[Any]:
    """Each JSON object or list in turn. One that is broken comes as its source text."""
    position, failures = 0, 0
    while failures < MAX_FAILURES and (opening := _OPENING.search(text, position)):
        end = _end_of(text, opening.start())
        try:
            yield _DECODER.decode(mended(text[opening.start() : end or 0]))
        except (ValueError, RecursionError):
            yield text[opening.start() : end or opening.start() + MAX_LENGTH]
            end, failures = None, failures + 1
        position = end or opening.start() + 1
    if failures == MAX_FAILURES:
        raise UnreadableError("Nothing to read: the answer's JSON is broken.")


def _key(name: str) -> str:
    return re.sub(r"[-\s]", "_", name.strip().casefold())


def _look_up(node: Any, path: str) -> tuple[Any, dict[str, Any]] | None:
    """The value, and the object that holds it."""
    head, _, rest = path.partition(".")
    if isinstance(node, list) and head.isdecimal() and int(head) < len(node):
        return _look_up(node[int(head)], rest) if rest else (node[int(head)], {})
    if not isinstance(node, dict):
        return None
    by_key = {_key(name): value for name, value in node.items()}
    if path in node or _key(path) in by_key:
        return node.get(path, by_key[_key(path)]), by_key
    return _look_up(by_key.get(_key(head)), rest) if rest else None


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def read_field(text: str, path: str | None, *, single: bool = False) -> Field:
    """A field of the last JSON object that has it, or with no `path` the whole text.

    `single` refuses a list or an object.
    """
    if not path:
        return Field(text, "", "the answer")
    found, has_json = None, False
    for document in _documents(text):
        if not isinstance(document, str):
            found, has_json = _look_up(document, path) or found, True
        elif f'"{path.rpartition(".")[2]}"' in document:
            # A draft does not stand in for a final answer that was cut off.
            found, has_json = None, False
    if found is None:
        cause = "the answer's JSON has no" if has_json else "the answer has no valid JSON, so no"
        raise UnreadableError(f"Nothing to read: {cause} field {quoted(path)}.")
    (value, holder), where = found, f"the field {quoted(path)}"
    if single and isinstance(value, dict):
        value, holder = _look_up(value, "value") or found
    if value is None or (single and not isinstance(value, str)):
        raise UnreadableError(f"Nothing to read: {where} holds {quoted(_as_text(value))}, not one value.")
    name = _key(path.rpartition(".")[2])
    keys = (f"{name}_unit", f"{name}_units", f"{name.removesuffix('_value')}_unit", "unit", "units")
    unit = next((holder[key] for key in keys if isinstance(holder.get(key), str)), "")
    return Field(_as_text(value), unit, where)
