"""Records on disk: store/<area>/<writer>/<case>.json, each file with one writer."""

import os
import platform
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, get_args

import msgspec
from msgspec.structs import replace
from tinydb import TinyDB

from reviewtui.errors import StoreError
from reviewtui.files.atomic import write_whole
from reviewtui.files.bounds import require_inside
from reviewtui.files.cache import settled_stamp, stamp_of, stamps_in
from reviewtui.files.names import is_portable, portable_name
from reviewtui.records import Answer, AnyRecord, Area, Naming, Record, Ref, Setup
from reviewtui.store.storage import (
    FIRST_FORMAT,
    AtomicStorage,
    OutsideChanges,
    StoreLocation,
    damaged,
    raise_format,
    read_json,
    require_known_format,
    write_atomically,
    write_each_atomically,
)
from reviewtui.text import digest, to_json

if TYPE_CHECKING:
    from filelock import BaseFileLock

R = TypeVar("R", bound=Record)
_LOCK_SECONDS = 20
_CASES_LOCK_SECONDS = 120  # An import holds it while it writes all of its cases.
_ROSTER, _SETUPS = ("names",), ("setups",)


class Roster:
    """Models' names. Records keep the key that they were written under, so a rename rewrites nothing."""

    def __init__(self, records: Iterable[Record]) -> None:
        every = [record for record in records if isinstance(record, Naming)]
        self.namings = {naming.key: naming for naming in every}
        self._ever = {(naming.key, naming.name) for naming in every}
        self.forgotten = {naming.name for naming in self.namings.values() if naming.forgotten}

    def name_of(self, key: str) -> str:
        return self.namings[key].name if key in self.namings else key.partition("\t")[0]

    def was_named(self, key: str, name: str) -> bool:
        return key.partition("\t")[0] == name or (key, name) in self._ever

    def keys_of(self, name: str) -> list[str]:
        """Every key shown under this name; new records take the first."""
        # A name that was renamed away is free again, under a key with a tab, which no name holds.
        candidates = (f"{name}\t{number}" if number > 1 else name for number in count(1))
        own = next(key for key in candidates if self.name_of(key) == name)
        renamed = sorted(key for key, naming in self.namings.items() if naming.name == name and key != own)
        return [*renamed, own]

    def named(self, records: list[Record]) -> list[Record]:
        """Stored records as they are shown: under today's names, and without forgotten models."""
        if not self.namings:
            return records
        renamed = (with_models(record, self.name_of) for record in records)
        return [record for record in renamed if not self._is_forgotten(record)]

    def keyed(self, record: R) -> R:
        return with_models(record, lambda name: self.keys_of(name)[0]) if self.namings else record

    def _is_forgotten(self, record: Record) -> bool:
        refs = (getattr(record, field, None) for field in ("ref", "second"))
        return any(ref and ref.model in self.forgotten for ref in refs)


def with_models(record: R, convert: Callable[[str], str]) -> R:
    """The record, with the name of each model in it converted."""
    changes = {
        field: replace(ref, model=convert(ref.model))
        for field in ("ref", "second", "beside", "copied_from")
        if isinstance(ref := getattr(record, field, None), Ref)
    }
    return replace(record, **changes)


def now() -> str:
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Store:
    """Reads and appends records. A case is addressed by all of its ids, the current one last."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._local = folder / ".local"
        self._scratch = self._local / "partial"
        self._writer = ""
        self._locks: dict[str, BaseFileLock] = {}  # Kept, so that a thread can take one again that it holds.
        self.location = StoreLocation(folder)
        self._changes = OutsideChanges(self._all_writers())
        self.touched: set[str] = set()  # The cases that this process has written to.
        self._listed: dict[str, tuple[int, list[str]]] = {}
        self.appends = 0  # By this process, for whatever keeps a summary of the records.
        marker = folder / "format.json"
        self._require_inside(marker, *(folder / area for area in get_args(Area)))
        if (header := read_json(marker)) is not None:
            require_known_format(marker, header)
        self.roster = Roster(self._read("models", _ROSTER))

    def _require_inside(self, *paths: Path | str) -> None:
        require_inside(self.folder.parent, *paths)

    def read(self, ids: Sequence[str], areas: Iterable[Area]) -> list[Record]:
        """The case's records, oldest first within each area."""
        return self.roster.named([record for area in areas for record in self._read(area, ids)])

    def append(self, ids: Sequence[str], records: Iterable[Record]) -> None:
        """Writes the records to disk. Those of one area are written together or not at all."""
        self.append_each({tuple(ids): records})

    def append_each(self, by_case: Mapping[tuple[str, ...], Iterable[Record]]) -> None:
        """Appends to several cases, under one lock and with one wait for the disk."""
        by_file: dict[tuple[tuple[str, ...], Area], list[Record]] = defaultdict(list)
        for ids, records in by_case.items():
            for record in records:
                by_file[ids, record.area].append(self.roster.keyed(record))
        if not by_file:
            return
        self.appends += 1
        self.touched.update(ids[-1] for ids, _ in by_file)
        pending: dict[Path, str] = {}
        folders: set[Path] = set()
        with self._locked(), ExitStack() as own_writes:
            for (ids, area), added in by_file.items():
                if (needed := max(record.format for record in added)) > FIRST_FORMAT:
                    # First, so that no kill leaves a record in a store whose format cannot hold it.
                    raise_format(self.folder / "format.json", needed, self._scratch)
                highest, at = max((record.n for record in self._read(area, ids)), default=0), now()
                path = self.folder / area / self._writer / f"{portable_name(ids[-1])}.json"
                if path.parent not in folders:
                    self._require_inside(path.parent)
                    folders.add(path.parent)
                file = TinyDB(path, ids[-1], needed, pending, storage=AtomicStorage)
                file.table("records").insert_multiple(
                    msgspec.to_builtins(replace(record, n=n, at=at))
                    for n, record in enumerate(added, highest + 1)
                )
            for folder in folders:
                own_writes.enter_context(self._changes.own(str(folder)))
            write_each_atomically(pending, self._scratch)

    def name_model(self, current: str, name: str, *, forgotten: bool = False) -> None:
        keys = self.roster.keys_of(current)
        self.append(_ROSTER, [Naming(key=key, name=name, forgotten=forgotten) for key in keys])
        self.roster = Roster(self._read("models", _ROSTER))

    def setups(self) -> dict[str, Setup]:
        """How each model was asked at its last run."""
        stored = (each for each in self._read("models", _SETUPS) if isinstance(each, Setup))
        return {self.roster.name_of(each.key): replace(each, key="", n=0, at="") for each in stored}

    def keep_setup(self, model: str, setup: Setup) -> None:
        if self.setups().get(model) != setup:
            self.append(_SETUPS, [replace(setup, key=self.roster.keys_of(model)[0])])

    def answers_once_named(self, ids: Sequence[str], name: str) -> list[Answer]:
        """Every answer to the case by a model that has or had this name, replaced and forgotten ones too."""
        answers = (each for each in self._read("answers", ids) if isinstance(each, Answer))
        return [each for each in answers if self.roster.was_named(each.ref.model, name)]

    def restore(self, models: Iterable[str], *, dry_run: bool = False) -> list[str]:
        """Brings back those of the models that were forgotten, and returns them."""
        forgotten = sorted(self.roster.forgotten.intersection(models))
        for model in forgotten:
            if dry_run:
                self.roster.forgotten.discard(model)
            else:
                self.name_model(model, model)
        return forgotten

    def stamps(self, areas: Iterable[Area]) -> dict[str, int]:
        """By a case's file name, a number that changes when its records in these areas do."""
        stamps: dict[str, int] = {}
        for area in areas:
            for writer in self._writers(area):
                # The writer's name breaks ties between records, so it counts too.
                place, names = stamp_of(writer), self._names(writer)
                for name, stamp in zip(names, stamps_in(writer, names), strict=True):
                    case = name[:-5]
                    stamps[case] = stamps.get(case, 0) ^ stamp ^ place
        return stamps

    def other_cases(self, known_ids: Iterable[str]) -> list[str]:
        """The ids of cases that have records but are not among the known ones."""
        known = {f"{portable_name(case_id)}.json" for case_id in known_ids}
        files = {
            entry.name: entry
            for entry in self._files(("answers", "reviews"), known)
            if is_portable(entry.name[:-5])
        }
        cases = {name: self._case_in(entry) for name, entry in files.items()}
        return sorted(case for name, case in cases.items() if name == f"{portable_name(case)}.json")

    def copies(self, known_ids: Iterable[str]) -> list[Path]:
        """The files that are not read because of their names, as a sync tool leaves after a conflict."""
        known = {*map(portable_name, known_ids), *_ROSTER, *_SETUPS}

        def is_copy(entry: Path, name: str) -> bool:
            if not is_portable(name):
                return True
            # OneDrive only adds the computer's name. A deleted case's file is seldom opened to tell.
            if any(name[:end] in known for end, letter in enumerate(name) if letter == "-"):
                with suppress(StoreError):
                    return portable_name(self._case_in(entry)) != name
            return False

        unknown = self._files(get_args(Area), {f"{name}.json" for name in known})
        return sorted(entry for entry in unknown if is_copy(entry, entry.name[:-5]))

    def _case_in(self, entry: Path) -> str:
        return str(self._open(entry).table("about").all()[0].get("case"))

    def outside_changes(self) -> int:
        """A number that has grown if other processes have written since it was last asked for."""
        return self._changes.count(self._all_writers())

    def _all_writers(self) -> list[str]:
        return [each for area in get_args(Area) for each in self._writers(area)]

    def _writers(self, area: Area) -> list[str]:
        try:
            with os.scandir(f"{self.folder}/{area}") as listing:
                writers = [entry for entry in listing if entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        if links := [entry.path for entry in writers if entry.is_symlink()]:
            self._require_inside(*links)
        return sorted(entry.path for entry in writers)

    def _files(self, areas: Iterable[Area], known: set[str]) -> Iterator[Path]:
        """The files whose names are not among the known ones."""
        for area in areas:
            for writer in self._writers(area):
                yield from (Path(writer, name) for name in self._names(writer) if name not in known)

    def _names(self, writer: str) -> list[str]:
        """The names of a writer's files, listed again only when the folder has changed."""
        current = settled_stamp(Path(writer).stat(), time.time_ns())
        if writer not in self._listed or self._listed[writer][0] != current:
            listed = os.listdir(writer)  # noqa: PTH208
            names = [name for name in listed if name[-5:] == ".json" and name[0] != "."]
            self._listed[writer] = (current, names)
        return self._listed[writer][1]

    def _open(self, path: Path) -> TinyDB:
        if path.is_symlink():
            self._require_inside(path)
        return TinyDB(path, "", FIRST_FORMAT, {}, storage=AtomicStorage)

    def _read(self, area: Area, ids: Sequence[str]) -> list[Record]:
        records: list[Record] = []
        for writer in self._writers(area):
            for case_id in ids:
                path = f"{writer}/{portable_name(case_id)}.json"
                if not os.access(path, os.F_OK):
                    continue
                try:
                    records += msgspec.convert(self._open(Path(path)).table("records").all(), list[AnyRecord])
                except (msgspec.ValidationError, TypeError, ValueError) as error:
                    raise damaged(path, error) from None
        # The sort is stable and writers are in name order, so every clone breaks ties alike.
        return sorted(records, key=lambda record: record.n)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with self._holding("lock", _LOCK_SECONDS), self._saving():
            # Git may have taken the fixed files away, and the lock must stay out of a commit.
            if not (self._writer and (self.folder / ".gitignore").exists()):
                self._writer = self._set_up_writer()
            yield

    @contextmanager
    def cases_locked(self) -> Iterator[None]:
        """The lock on the case files. It is not the records' lock, so that a mark never waits for it."""
        with self._locked():
            pass
        with self._holding("cases-lock", _CASES_LOCK_SECONDS):
            yield

    def cases_version(self) -> bytes:
        """Changes whenever a reviewtui makes a case file."""
        return self.own_note("cases-version")

    def renew_cases_version(self) -> bytes:
        self.keep_own_note("cases-version", os.urandom(8).hex())
        return self.cases_version()

    def own_note(self, name: str) -> bytes:
        """What this clone keeps under that name, and does not share."""
        with suppress(OSError):
            if not (path := self._local / name).is_symlink() and path.is_file():
                return path.read_bytes()
        return b""

    def keep_own_note(self, name: str, text: str) -> None:
        self._require_inside(self._local)
        write_whole(self._local / name, text)

    @contextmanager
    def _holding(self, name: str, seconds: float) -> Iterator[None]:
        from filelock import FileLock, Timeout

        self.location.require()
        self._require_inside(self._local / name)
        lock = self._locks.setdefault(name, FileLock(self._local / name))
        with self._saving():
            self._local.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(seconds, poll_interval=0.002)
            except Timeout:
                raise StoreError(
                    "Not saved: another reviewtui holds the store's lock.", "Try again."
                ) from None
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(
                f"Not saved: the store cannot be written ({error.strerror}).",
                f"Free some space or make {self.folder} writable, then try again.",
            ) from None

    def _set_up_writer(self) -> str:
        """Makes the store's fixed files, and returns this clone's writer id."""
        seed = self._local / "writer"
        fixed = {
            self.folder / ".gitignore": ".local/\n",
            self.folder / "format.json": to_json({"format": FIRST_FORMAT}) + "\n",
            seed: os.urandom(16).hex(),
        }
        self._require_inside(*fixed)
        for path, text in fixed.items():
            if not path.exists():
                write_atomically(path, text, self._scratch)
        # A copied folder takes the seed along, and must still become another writer.
        return digest([seed.read_bytes().hex(), platform.node(), str(self.folder.resolve())])[:10]
