"""The JSON rows under a path, one at a time, so that no file is held whole."""

import io
import json
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

from reviewtui.errors import Problem
from reviewtui.text import MB

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_ROW = 200 * MB
_CHUNK = MB
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8."
_TOO_LONG = f"this is over the limit of {MAX_ROW // MB} MB."
# A row, or the fault in its place.
Rows = Iterator[tuple[str, Any] | Problem]


def files_in(path: Path, problems: list[Problem]) -> Iterator[tuple[str, Rows]]:
    """Each file's name and rows. Only the path itself may be a link."""
    for file in _walk(path, problems) if path.is_dir() else [path]:
        if not (file.is_file() and zipfile.is_zipfile(file)):
            yield str(file), _rows(str(file), partial(_bytes_of, file), is_meant=file == path)
            continue
        try:
            with zipfile.ZipFile(file) as archive:
                for member in archive.infolist():
                    if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                        name = f"{file}/{member.filename}"
                        yield name, _rows(name, partial(archive.open, member), is_meant=False)
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            problems.append(Problem(str(file), f"cannot be read: {error}."))


def _bytes_of(file: Path) -> IO[bytes]:
    return io.BufferedReader(zstd.ZstdFile(file)) if file.suffix == ".zst" else file.open("rb")


def _walk(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    def complain(error: OSError) -> None:
        problems.append(Problem(error.filename, f"cannot be read: {error.strerror}."))

    for parent, folders, files in os.walk(folder, onerror=complain):
        folders.sort()
        for path in (Path(parent, name) for name in sorted([*folders, *files])):
            try:
                if path.is_symlink():
                    problems.append(Problem(str(path), "a link, so it is not followed.", warning=True))
                elif path.is_file():
                    yield path
            except OSError as error:
                complain(error)


def _rows(name: str, opened: Callable[[], IO[bytes]], *, is_meant: bool) -> Rows:
    try:
        with io.TextIOWrapper(opened(), "utf-8-sig", "surrogateescape") as file:
            first, number = file.readline(_CHUNK), 1
            while first.isspace():
                first, number = file.readline(_CHUNK), number + 1
            if first.startswith("PK\x03\x04"):
                yield Problem(
                    name, "this zip is cut short, or inside another. Unpack it first.", not is_meant
                )
            elif re.match(r"\s*(?:\[\s*(?:$|[{\]])|\{\s*$)", first):
                yield from _of_document(name, file, first, number)
            elif is_meant or name.lower().endswith((".json", ".jsonl")) or first.startswith('{"'):
                if "\0" in first[:4]:
                    yield Problem(name, _NOT_UTF8)
                else:
                    yield from _of_lines(name, file, first, number)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, zstd.ZstdError) as error:
        yield Problem(name, f"cannot be read: {getattr(error, 'strerror', None) or error}.")


def _fault(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return _NOT_UTF8
    return "this is nested too deeply." if isinstance(error, RecursionError) else "this is not valid JSON."


def _of_lines(name: str, file: IO[str], first: str, start: int) -> Rows:
    line = first if first.endswith("\n") else first + file.readline(MAX_ROW)
    for number in count(start):
        if not line:
            return
        where = f"{name}:{number}"
        if len(line) >= MAX_ROW:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK)
            yield Problem(where, _TOO_LONG)
        elif not line.isspace():
            try:
                yield where, json.loads(line.encode())
            except (ValueError, RecursionError) as error:
                yield Problem(where, _fault(error))
        line = file.readline(MAX_ROW)


def _of_document(name: str, file: IO[str], text: str, line: int) -> Rows:
    """The items of a list. After a fault nothing tells where the next one starts."""
    decode, at, number = json.JSONDecoder().raw_decode, 0, 1
    while True:
        between = _BETWEEN.match(text, at)
        assert between
        start = between.end()
        line += text.count("\n", at, start)
        where = f"{name}:{line}, item {number}"
        try:
            row, at = decode(text, start)
        except (ValueError, RecursionError) as error:
            text, at = text[start:], 0
            # Doubling keeps the time for a long item linear.
            if len(text) < MAX_ROW and (more := file.read(max(_CHUNK, len(text)))):
                text += more
                continue
            if text:
                fault = _TOO_LONG if len(text) >= MAX_ROW else _fault(error)
                yield Problem(where, f"{fault} The file was read up to here.")
            return
        try:
            line += text[start:at].encode().count(b"\n")
            yield where, row
        except UnicodeError:
            line += text.count("\n", start, at)
            yield Problem(where, _NOT_UTF8)
        number += 1
