"""Model names. Records keep the key they were written under, so a rename rewrites nothing."""

from collections.abc import Callable, Iterable
from itertools import count
from typing import TypeVar

from msgspec.structs import replace

from reviewtui.records import Naming, Record, Ref

R = TypeVar("R", bound=Record)


class Roster:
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
    changes = {
        field: replace(ref, model=convert(ref.model))
        for field in ("ref", "second", "beside", "copied_from")
        if isinstance(ref := getattr(record, field, None), Ref)
    }
    return replace(record, **changes)
