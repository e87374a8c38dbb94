"""JSON and JSON Lines as rows that know where they are: from a whole text, or streamed from a file."""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar

import msgspec

from reviewtui.errors import InputError, Problem
from reviewtui.text import MB, read_text

T = TypeVar("T")
MAX_FILE_BYTES = 500 * MB
MAX_DEPTH = 100
_MAX_STREAMED_ROW = 200 * MB
_CHUNK = MB
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8."
_TOO_LONG = f"this is over the limit of {_MAX_STREAMED_ROW // MB} MB."
_BETWEEN_ITEMS = re.compile(r"[\s,\[\]\ufeff]*")
_OBJECT_ON_A_LINE = re.compile(r"[\s\ufeff]*\{\s*\S")


class JsonRow(NamedTuple):
    where: str
    data: Any

    def has(self, *keys: str) -> bool:
        return isinstance(self.data, dict) and all(key in self.data for key in keys)

    def as_a(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.data, shape, strict=False)
        except (msgspec.ValidationError, UnicodeError) as error:
            raise InputError(self.where, f"{str(error).replace('`$.', '`')}.") from None


Rows = Iterator[JsonRow | Problem]  # A row that cannot be read is a problem in its place.


def _json_lines(
    where: str,
    lines: Iterable[str],
    decode: Callable[[str, str, int], Any],
    first_line: int = 1,
    longest: float = math.inf,
) -> Rows:
    for number, line in enumerate(lines, first_line):
        if len(line) >= longest:
            yield Problem(f"{where}:{number}", _TOO_LONG)
        elif line and not line.isspace():
            try:
                yield JsonRow(f"{where}:{number}", decode(line, where, number))
            except InputError as error:
                yield error.problem


# A whole text, whose values may be stored. So they must be finite, and shallow enough to be written again.


def loads(text: str | bytes, where: str, first_line: int = 1) -> Any:
    try:
        # Python's own tools write NaN, which is not JSON.
        data = json.loads(text, parse_constant=lambda name: None, parse_float=_finite, strict=False)
        if not _too_deep(data):
            return data
    except json.JSONDecodeError as error:
        place = f"{where}:{first_line + error.lineno - 1}"
        raise InputError(place, f"not valid JSON: {_cause(error)} (column {error.colno}).") from None
    except RecursionError:
        pass
    except ValueError as error:
        raise InputError(f"{where}:{first_line}", f"not valid JSON: {str(error)[:80]}.") from None
    raise InputError(f"{where}:{first_line}", f"nested more than {MAX_DEPTH} levels deep.")


def _finite(text: str) -> float | None:
    return number if math.isfinite(number := float(text)) else None


def _cause(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if rest.startswith(("```", "#", "//", "/*")):
        return "remove this comment or code fence"
    if before.endswith(",") and rest.startswith(("]", "}")):
        return "remove the comma before this closing bracket"
    return error.msg if rest.strip() and "Unterminated" not in error.msg else "it is cut off"


def _too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        nested = (each for each in level if isinstance(each, dict | list))
        holders = (each.values() if isinstance(each, dict) else each for each in nested)
        if not (level := [inner for values in holders for inner in values if isinstance(inner, dict | list)]):
            return False
    return True


def rows_of_list(where: str, values: list[Any]) -> list[JsonRow]:
    return [JsonRow(f"{where}, item {number}", value) for number, value in enumerate(values, 1)]


def looks_like_json(text: str) -> bool:
    opening = text[:10_000].lstrip()
    return opening[:1] == "{" or (opening[:1] == "[" and opening[1:].lstrip()[:1] in '{["]')


def json_rows(text: str, where: str, problems: list[Problem]) -> list[JsonRow]:
    """A list's items, one object, or each line of JSON Lines. A broken line is listed and passed over."""
    try:
        data = loads(text, where)
    except InputError:
        # Not splitlines: U+2028 and others are text inside a JSON string.
        lines = text.split("\n")
        objects = [bool(_OBJECT_ON_A_LINE.match(line)) for line in lines if line.strip()]
        if 2 * sum(objects) < len(objects) or text.lstrip()[:1] == "[":
            raise
        found = list(_json_lines(where, lines, _loads_line))
        problems += [each for each in found if isinstance(each, Problem)]
        return [each for each in found if isinstance(each, JsonRow)]
    return rows_of_list(where, data) if isinstance(data, list) else [JsonRow(where, data)]


def _loads_line(line: str, where: str, number: int) -> Any:
    # Files that were joined bring their byte-order marks along.
    return loads(line.lstrip("\ufeff"), where, number)


def read_rows(path: Path, problems: list[Problem]) -> list[JsonRow]:
    return json_rows(read_text(path, MAX_FILE_BYTES), str(path), problems)


# A file of any size, of which only one row is held at a time.


def streamed_rows(name: str, file: IO[str], *, is_named: bool) -> Rows:
    """The rows of a file opened with `surrogateescape`. Unless the user named it, it must look like JSON."""
    first, number = file.readline(_CHUNK), 1
    while first.isspace():
        first, number = file.readline(_CHUNK), number + 1
    if first.startswith("PK\x03\x04"):
        yield Problem(name, "this zip is cut short, or inside another. Unpack it first.", not is_named)
    elif re.match(r"\s*(?:\[\s*(?:$|[{\]])|\{\s*$)", first):
        yield from _streamed_items(name, file, first, number)
    elif is_named or name.lower().endswith((".json", ".jsonl")) or first.startswith('{"'):
        if "\0" in first[:4]:
            yield Problem(name, _NOT_UTF8)
        else:
            yield from _json_lines(name, _cut_lines(file, first), _loads_strictly, number, _MAX_STREAMED_ROW)


def _cut_lines(file: IO[str], first: str) -> Iterator[str]:
    """The file's lines, each cut at the limit. `first` is what has been read of the first."""
    line = first if first.endswith("\n") else first + file.readline(_MAX_STREAMED_ROW)
    while line:
        yield line
        if len(line) >= _MAX_STREAMED_ROW:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK)
        line = file.readline(_MAX_STREAMED_ROW)


def _loads_strictly(line: str, where: str, number: int) -> Any:
    try:
        return json.loads(line.encode())
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where}:{number}", _fault(error)) from None


def _fault(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return _NOT_UTF8
    return "this is nested too deeply." if isinstance(error, RecursionError) else "this is not valid JSON."


def _streamed_items(name: str, file: IO[str], text: str, line: int) -> Rows:
    """The items of a list, up to the first that is not JSON: nothing tells where the next one starts."""
    # Not ijson, which gives up on the rest of a file at a NaN, a lone surrogate or a byte that is not UTF-8.
    decode, at, number = json.JSONDecoder().raw_decode, 0, 1
    while True:
        between = _BETWEEN_ITEMS.match(text, at)
        assert between
        start = between.end()
        line += text.count("\n", at, start)
        where = f"{name}:{line}, item {number}"
        try:
            row, at = decode(text, start)
        except (ValueError, RecursionError) as error:
            text, at = text[start:], 0
            # Doubling keeps the time for a long item linear.
            if len(text) < _MAX_STREAMED_ROW and (more := file.read(max(_CHUNK, len(text)))):
                text += more
                continue
            if text:
                fault = _TOO_LONG if len(text) >= _MAX_STREAMED_ROW else _fault(error)
                yield Problem(where, f"{fault} The file was read up to here.")
            return
        try:
            line += text[start:at].encode().count(b"\n")
            yield JsonRow(where, row)
        except UnicodeError:
            line += text.count("\n", start, at)
            yield Problem(where, _NOT_UTF8)
        number += 1
