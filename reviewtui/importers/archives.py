"""Zip archives: one that only wraps a file, as a download often does, opens as that file."""

import errno
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from reviewtui.errors import InputError
from reviewtui.files.atomic import naming
from reviewtui.files.json_rows import MAX_FILE_BYTES
from reviewtui.importers.folders import is_paperwork
from reviewtui.sandbox.process import scratch_folder
from reviewtui.text import MB, count, listing

ZIP = b"PK\x03\x04"
_INSPECT_PARTS = {"header.json", "start.json", "_journal/start.json"}
_LITTER = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


def first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    try:
        with path.open("rb") as file:
            return file.read(4)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}.") from None


def is_member(path: Path) -> bool:
    """Whether the path names a file in an archive, as messages do: download.zip/results.csv."""
    return first_bytes(path.parent) == ZIP


@contextmanager
def _opened(source: Path, where: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(source) as archive:
            yield archive
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        cause = "it has a password" if "password" in str(error) else str(error)[:120]
        raise InputError(
            str(where),
            f"the archive is damaged or cannot be unpacked ({cause}). Unpack it, or fetch it again.",
        ) from None


def members(source: Path, where: Path) -> dict[str, int]:
    """Each file's unpacked size, by name. The library never unpacks more than a member declares."""
    with _opened(source, where) as archive:
        return {each.filename: each.file_size for each in archive.infolist() if not each.is_dir()}


def is_inspect_log(path: Path) -> bool:
    return path.suffix.lower() == ".eval" or not _INSPECT_PARTS.isdisjoint(members(path, path))


@contextmanager
def only_file(path: Path, wanted: str = "") -> Iterator[tuple[Path, Path]]:
    """The archive's one file, or the one of that name: an unpacked copy, and the path to show for it."""
    sizes = members(path, path)
    parts = {name: PurePosixPath(name.replace("\\", "/")) for name in sizes}
    names = [
        name
        for name, each in parts.items()
        if not any(part.startswith(_LITTER) for part in each.parts) and not is_paperwork(each.stem)
    ]
    if wanted and not (names := [name for name in names if parts[name].name == wanted]):
        raise InputError(str(path), f"the archive holds no file called '{wanted}'.")
    if len(names) != 1:
        held = f"{count(len(names), 'file')} ({listing(names, 4)[:300]})" if names else "no file to import"
        raise InputError(
            str(path),
            f"the archive holds {held}, and is no Inspect log."
            + " Unpack it, and import that." * bool(names),
        )
    shown = path / parts[names[0]].name
    if sizes[names[0]] > MAX_FILE_BYTES:
        raise InputError(
            str(shown), f"unpacked, it is over the limit of {MAX_FILE_BYTES // MB} MB. Split it."
        )
    with scratch_folder({}) as scratch:
        copy = scratch / "unpacked"
        with (
            naming(copy),
            _opened(path, path) as archive,
            archive.open(names[0]) as packed,
            copy.open("wb") as file,
        ):
            shutil.copyfileobj(packed, file)
        yield copy, shown
