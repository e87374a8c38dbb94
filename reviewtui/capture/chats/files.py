"""The files of a chat history, in folders, zips or zstd, each as a stream of JSON rows."""

import io
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import IO

from reviewtui.errors import Problem
from reviewtui.files.json_rows import Rows, streamed_rows

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


def files_in(path: Path, problems: list[Problem]) -> Iterator[tuple[str, Rows]]:
    """Each file's name and rows. Only the path itself may be a link."""
    for file in _walk(path, problems) if path.is_dir() else [path]:
        if not (file.is_file() and zipfile.is_zipfile(file)):
            yield str(file), _rows(str(file), partial(_open_bytes, file), is_named=file == path)
            continue
        try:
            with zipfile.ZipFile(file) as archive:
                for member in archive.infolist():
                    if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                        name = f"{file}/{member.filename}"
                        yield name, _rows(name, partial(archive.open, member), is_named=False)
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            problems.append(Problem(str(file), f"cannot be read: {error}."))


def _open_bytes(file: Path) -> IO[bytes]:
    return io.BufferedReader(zstd.ZstdFile(file)) if file.suffix == ".zst" else file.open("rb")


def _walk(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    """Unlike `files_under`, it enters hidden folders such as .claude, and follows no link."""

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


def _rows(name: str, opened: Callable[[], IO[bytes]], *, is_named: bool) -> Rows:
    try:
        with io.TextIOWrapper(opened(), "utf-8-sig", "surrogateescape") as file:
            yield from streamed_rows(name, file, is_named=is_named)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, zstd.ZstdError) as error:
        yield Problem(name, f"cannot be read: {getattr(error, 'strerror', None) or error}.")
