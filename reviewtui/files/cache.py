"""Disposable indexes that let a large workspace open without being read again."""

import contextlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Generic, TypeVar

import msgspec
from platformdirs import user_cache_path

from reviewtui.files.atomic import replacing
from reviewtui.text import digest

T = TypeVar("T")

# Smaller workspaces are read in less time than an index saves.
WORTH_KEEPING = 200


def stamp(stat: os.stat_result) -> int:
    """A number that changes when the file does."""
    return hash((stat.st_mtime_ns, stat.st_ctime_ns, stat.st_size, stat.st_ino))


def stamps_in(folder: str, names: list[str]) -> list[int]:
    if os.stat not in os.supports_dir_fd:
        return [stamp(Path(folder, name).stat()) for name in names]
    # Through the open folder, the system need not walk each file's whole path.
    opened = os.open(folder, os.O_RDONLY)
    try:
        return [stamp(os.stat(name, dir_fd=opened)) for name in names]
    finally:
        os.close(opened)


def stamp_of(value: object) -> int:
    """A number that changes with the value's repr, and unlike `hash` is the same in every process."""
    return int(digest(repr(value))[:15], 16)


def settled_stamp(stat: os.stat_result, now: int) -> int:
    """The stamp, or `now` for a file just saved: a second save within one tick would keep its stamp."""
    return now if 0 <= now - stat.st_mtime_ns < 2e9 else stamp(stat)


@cache
def _program_stamp() -> int:
    """A number that changes with reviewtui's own source, so that an index made by other code is not used."""
    stamps = []
    for folder, _, names in os.walk(Path(__file__).parents[1]):
        stamps += stamps_in(folder, [name for name in names if name.endswith(".py")])
    return hash(tuple(sorted(stamps)))


class Index(Generic[T]):
    """Values by key, each valid while its stamp holds.

    It lives in the user's cache folder, so a workspace cannot bring its own.
    """

    def __init__(
        self, workspace: Path, name: str, value_type: type[T], worth_keeping: int | None = None
    ) -> None:
        self._worth_keeping = worth_keeping or WORTH_KEEPING
        self._path = user_cache_path("reviewtui") / digest([str(workspace), name])
        self._old: dict[str, tuple[int, T]] = {}
        self._new: dict[str, tuple[int, T]] = {}
        self._changed = False
        with contextlib.suppress(OSError, msgspec.DecodeError):
            layout = tuple[int, dict[str, tuple[int, value_type]]]  # type: ignore[valid-type]
            program, entries = msgspec.msgpack.decode(self._path.read_bytes(), type=layout)
            if program == _program_stamp():
                self._old = entries

    def get(self, key: str, current: int, compute: Callable[[str], T]) -> T:
        entry = self._old.get(key)
        if entry is None or entry[0] != current:
            entry = (current, compute(key))
            self._changed = True
        self._new[key] = entry
        return entry[1]

    def save(self) -> None:
        if not self._changed or len(self._new) < self._worth_keeping:
            return
        with contextlib.suppress(OSError, UnicodeEncodeError):
            self._path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with replacing(self._path) as partial:
                partial.write_bytes(msgspec.msgpack.encode((_program_stamp(), self._new)))
