"""File names made from ids and model names, and the files a user means in a folder."""

import os
import re
from collections.abc import Iterator
from functools import cache
from operator import attrgetter
from pathlib import Path
from urllib.parse import quote

from reviewtui.errors import Problem
from reviewtui.files.bounds import LinkOutError, Links, links_out
from reviewtui.text import digest

_PORTABLE = re.compile(r"[a-z0-9][a-z0-9_-]{0,79}")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|(com|lpt)\d")
_FORBIDDEN = r'/\\\x00-\x1f<>:"|?*' if os.name == "nt" else r"/\\\x00-\x1f"
_NEEDS_ESCAPE = re.compile(
    rf"[{_FORBIDDEN}]|^\.|^~(?=\$)|^_(?=_MACOSX)|%(?=[0-9A-Fa-f]{{2}})|(?<=%)\+$|~(?=\d+$)"
)
_LONGEST_NAME = 255  # In bytes, on most file systems.
# Ends a folder's name that is only the start of a name too long for one file.
_CONTINUED = "%+"


@cache
def portable_name(name: str) -> str:
    """A file name that is the same on every system, and differs for every `name`."""
    if _PORTABLE.fullmatch(name) and not _WINDOWS_DEVICE.fullmatch(name):
        return name
    slug = re.sub(r"[\W_]+", "-", name.lower(), flags=re.ASCII).strip("-")[:48]
    return f"{slug or 'x'}+{digest(name)[:10]}"


def is_portable(name: str) -> bool:
    """Whether `portable_name` could have made this name."""
    return bool(_PORTABLE.fullmatch(name) or re.fullmatch(r"[a-z0-9-]+\+[0-9a-f]{10}", name))


def slug(text: str, words: int = 6) -> str:
    """The start of a text, as an id."""
    return "-".join(re.findall(r"[^\W_]+", text[:300].lower())[:words])[: 8 * words].strip("-")


def answer_path(model: str, case_id: str, repeat: int) -> Path:
    """Where an answer goes in the import layout. `import` undoes the percent escapes."""
    folders = model.split("/")
    if not all(folders):
        folders = [model]
    suffix = f"~{repeat}.md" if repeat > 1 else ".md"
    names = [*map(_escaped, folders), _escaped(case_id) + suffix]
    return Path(*(piece for name in names for piece in _pieces(name)))


def _percent(match: re.Match[str]) -> str:
    return f"%{ord(match[0]):02X}"


def _escaped(part: str) -> str:
    return _NEEDS_ESCAPE.sub(_percent, part)


def _pieces(name: str) -> Iterator[str]:
    while len(name.encode()) > _LONGEST_NAME:
        start = name.encode()[:200].decode(errors="ignore")
        yield start + _CONTINUED
        # The rest must not look like a file that a system leaves behind.
        name = re.sub(r"^[.~_]", _percent, name[len(start) :])
    yield name


def rejoined(path: Path) -> Path:
    """An answer's path with each name whole, where `answer_path` had to spread one over folders."""
    return Path(str(path).replace(_CONTINUED + os.sep, "")) if _CONTINUED in str(path) else path


def link_to(path: Path) -> str:
    return quote(path.as_posix())


def files_under(
    folder: Path,
    problems: list[Problem] | None = None,
    workspace: Path | None = None,
    suffixes: tuple[str, ...] = ("",),
) -> Iterator[os.DirEntry[str]]:
    """Every file at any depth, in name order, except what systems and editors leave behind.

    What cannot be listed is added to `problems`, or raised if there is no such list. Links that lead
    out of `workspace` are not followed, and raise at the end if they are folders or have one of `suffixes`.
    """
    seen: set[str] = set()
    refused = Links()

    def leads_out(path: str) -> bool:
        found = links_out(workspace, [path]) if workspace else {}
        if found and (path.lower().endswith(suffixes) or Path(path).is_dir()):
            refused.update(found)
        return bool(found)

    def unreadable(path: str, error: OSError) -> None:
        if problems is None:
            raise error
        problems.append(Problem(path, f"cannot be read: {error.strerror}."))

    def walk(directory: str) -> Iterator[os.DirEntry[str]]:
        real = os.path.realpath(directory)
        if real in seen:
            return
        try:
            with os.scandir(directory) as listing:
                entries = sorted(listing, key=attrgetter("name"))
        except OSError as error:
            unreadable(directory, error)
            return
        seen.add(real)
        for entry in entries:
            if entry.name.startswith((".", "~$", "__MACOSX")) or (
                entry.is_symlink() and leads_out(entry.path)
            ):
                continue
            try:
                if entry.is_dir():
                    yield from walk(entry.path)
                else:
                    yield entry
            except OSError as error:
                unreadable(entry.path, error)
        seen.remove(real)

    if not leads_out(str(folder)):
        yield from walk(str(folder))
    if workspace and refused:
        raise LinkOutError(workspace, refused)
