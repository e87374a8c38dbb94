"""The store's files on disk: each is read and written whole, and others' changes to them are noticed."""

import json
import os
import shutil
import weakref
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from tinydb.storages import Storage

from reviewtui.errors import StoreError
from reviewtui.files.atomic import replacing
from reviewtui.files.cache import stamp
from reviewtui.text import to_json

FORMAT = 3  # The newest that is read.
FIRST_FORMAT = 1  # A store, and each file in it, keeps this until it takes a record that needs more.
_WORTH_THREADS = 8
Tables = dict[str, dict[str, Any]]


def write_atomically(path: Path, text: str, scratch: Path) -> None:
    """Writes the file and syncs it to disk. The caller holds the lock that guards `scratch`."""
    new_folder = not path.parent.is_dir()
    with replacing(path, scratch), scratch.open("wb") as file:
        file.write(text.encode())
        file.flush()
        os.fsync(file.fileno())
    if os.name == "posix":
        for folder in path.parents[: 3 if new_folder else 1]:
            _sync(folder)


def write_each_atomically(texts: Mapping[Path, str], scratch: Path) -> None:
    """As `write_atomically` for each file in order, but waits for the disk for all of them at once."""
    if len(texts) < _WORTH_THREADS:
        for path, text in texts.items():
            write_atomically(path, text, scratch)
        return
    from concurrent.futures import ThreadPoolExecutor

    staged = {path: Path(f"{scratch}-{number}") for number, path in enumerate(texts)}
    for path, aside in staged.items():
        aside.unlink(missing_ok=True)  # It may be a link.
        aside.write_bytes(texts[path].encode())
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(partial(_sync, mode=os.O_RDWR), staged.values()))
    folders = {path.parent for path in texts}
    for folder in folders:
        folder.mkdir(parents=True, exist_ok=True)
    for path, aside in staged.items():
        with suppress(OSError):
            shutil.copymode(path, aside)
        aside.replace(path)
    if os.name == "posix":
        for folder in {each for own in folders for each in (own, *own.parents[:2])}:
            _sync(folder)


def _sync(path: Path, mode: int = os.O_RDONLY) -> None:
    descriptor = os.open(path, mode)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def damaged(path: Path | str, cause: object) -> StoreError:
    return StoreError(
        f"The store file {path} is damaged: {cause}.",
        "Nothing was changed. Restore the file from git, or move it out of the store.",
    )


def read_json(path: Path) -> dict[str, Any] | None:
    """The file's data, or None if there is no such file."""
    try:
        raw = path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise StoreError(f"The store file {path} cannot be read: {error.strerror}.") from None
    try:
        data = json.loads(raw)
    except (ValueError, RecursionError) as error:
        if raw.startswith(b"<<<<<<<") or b"\n<<<<<<<" in raw:
            raise StoreError(
                f"The store file {path} has git conflict markers.",
                "Nothing was changed. 'reviewtui help store' shows how to keep both sides.",
            ) from None
        raise damaged(path, error) from None
    if not isinstance(data, dict):
        raise damaged(path, "it does not hold a JSON object")
    return data


def require_known_format(path: Path, header: Any) -> int:
    """The format that the header names."""
    version = header.get("format") if isinstance(header, dict) else None
    if not isinstance(version, int):
        raise damaged(path, "it names no format")
    if version > FORMAT:
        raise StoreError(
            f"The store file {path} has format {version}, newer than this reviewtui reads ({FORMAT}).",
            "Nothing was changed. Upgrade reviewtui.",
        )
    return version


def raise_format(marker: Path, needed: int, scratch: Path) -> None:
    """Makes the store's marker name at least this format. The caller holds the lock."""
    header = read_json(marker)
    if header is None or require_known_format(marker, header) < needed:
        write_atomically(marker, to_json({"format": needed}) + "\n", scratch)


class AtomicStorage(Storage):
    """TinyDB's storage for one read or one locked append, so it reads its file once."""

    def __init__(self, path: Path, case_id: str, needed: int, pending: dict[Path, str]) -> None:
        """A new text is put into `pending`, for the caller to write."""
        self._path, self._pending = path, pending
        tables = read_json(path)
        if tables is None:
            tables = {"about": {"1": {"format": FIRST_FORMAT, "case": case_id}}, "records": {}}
        if not all(isinstance(table, dict) for table in tables.values()):
            raise damaged(path, "it does not hold TinyDB tables")
        header: Any = tables.get("about", {}).get("1")
        # The file names its own format too, in case a merge or a copy parts it from the store's marker.
        header["format"] = max(require_known_format(path, header), needed)
        self._tables: Tables = tables

    def read(self) -> Tables:
        return self._tables

    def write(self, data: Tables) -> None:
        # One record a line, so that a diff shows just what was added.
        tables = (
            f"{to_json(name)}: {{\n"
            + ",\n".join(f'"{key}": {to_json(row)}' for key, row in rows.items())
            + "\n}"
            for name, rows in data.items()
        )
        self._pending[self._path] = "{\n" + ",\n".join(tables) + "\n}\n"
        self._tables = data


class StoreLocation:
    """Notices that the workspace or its store was moved, deleted or replaced since it was opened."""

    def __init__(self, store: Path) -> None:
        self._store, self._root = store, store.parent
        self._opened: os.stat_result | None = None
        self._had_store = store.is_dir()
        with suppress(OSError):
            self._opened = self._root.stat()
            # While a deleted folder is held open, no new one gets its inode. Windows cannot, and need not.
            weakref.finalize(self, os.close, os.open(self._root, os.O_RDONLY))

    def require(self) -> None:
        """Raises unless the workspace is still in its place. Git may make its store folder anew."""
        if self._opened and not self._is_at_root(self._opened):
            raise StoreError(
                "Not saved: the workspace was moved or deleted.",
                f"Put it back at {self._root}, or start reviewtui where it is now.",
            )
        has_store = self._store.is_dir()
        if self._had_store and not has_store:
            raise StoreError("Not saved: the store was moved or deleted.", f"Put it back at {self._store}.")
        self._had_store = has_store

    def _is_at_root(self, opened: os.stat_result) -> bool:
        try:
            return os.path.samestat(opened, self._root.stat())
        except OSError:
            return False


def _stamp_at(folder: str) -> int | None:
    try:
        return stamp(Path(folder).stat())
    except OSError:
        return None


class OutsideChanges:
    """Notices what other processes write to the store, without looking at any record's file.

    Both reviewtui and git replace a file whole, which changes the stamp of its writer's folder.
    """

    def __init__(self, folders: Iterable[str]) -> None:
        self._known = {folder: _stamp_at(folder) for folder in folders}
        self._count = 0

    def count(self, folders: Iterable[str]) -> int:
        if (current := {folder: _stamp_at(folder) for folder in folders}) != self._known:
            self._known, self._count = current, self._count + 1
        return self._count

    @contextmanager
    def own(self, folder: str) -> Iterator[None]:
        """Leaves out what this process writes to the folder meanwhile."""
        was_known = self._known.get(folder) == _stamp_at(folder)
        yield
        if was_known:
            self._known[folder] = _stamp_at(folder)
