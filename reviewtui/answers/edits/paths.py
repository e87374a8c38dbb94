"""The paths in an answer: which file a line names, and whether it stays inside the tree."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from functools import lru_cache

from reviewtui.answers.edits.model import EditError

_LONGEST_NAME = 255
# Below the shortest limit of a system, with room for the folder that the tree is in.
_LONGEST_PATH = 800
# Windows and macOS take these for '.git' too.
_GIT = re.compile(r"(?:\.git|git~1)[. ]*+(?::.*)?", re.IGNORECASE)
_INVISIBLE = re.compile("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")


def checked_path(written: str) -> str:
    """The path in its plain form. One that could lead anywhere but to a file in the tree is refused."""
    parts = [part for part in written.split("/") if part not in ("", ".")]
    path = "/".join(parts)
    steps = re.split(r"[/\\]", _INVISIBLE.sub("", path))
    sizes = [len(part.encode(errors="replace")) for part in parts]
    if re.match(r"[/\\]|~/|[A-Za-z]:", written):
        why = "is absolute. Paths start at the repository's root"
    elif ".." in steps:
        why = "has '..', which could lead out of the repository"
    elif any(_GIT.fullmatch(step) for step in steps):
        why = "is in .git"
    elif not path or written.endswith("/") or "\0" in path:
        why = "is not the name of a file"
    elif max(sizes) > _LONGEST_NAME or sum(sizes) + len(sizes) > _LONGEST_PATH:
        why = "is too long to write"
    else:
        return path
    raise EditError(f"The path {written[:200]!r} {why}.")


def disk_key(path: str) -> str:
    """The same for all spellings that a macOS or Windows disk takes for one path."""
    return unicodedata.normalize("NFD", _INVISIBLE.sub("", path)).casefold()


def folders_of(path: str) -> Iterator[str]:
    while path := path.rpartition("/")[0]:
        yield path


def paths_meant(path: str, known: Collection[str]) -> list[str]:
    """The files that a path may mean, if it lacks their first folders or has one too many."""
    if path in known:
        return [path]
    if (shorter := path.partition("/")[2]) in known and ("/" in shorter or path.startswith(("a/", "b/"))):
        return [shorter]
    same_name = _by_name(frozenset(known)).get(path.rpartition("/")[2], ())
    return sorted(each for each in same_name if each.endswith(f"/{path}"))


@lru_cache(maxsize=1)
def _by_name(known: frozenset[str]) -> dict[str, list[str]]:
    paths: dict[str, list[str]] = {}
    for path in known:
        paths.setdefault(path.rpartition("/")[2], []).append(path)
    return paths


# The file that a line of an answer names.

_LABEL = re.compile(
    r"(?:\d{1,3}[.)] +)?[*`]*(?:(?:new |updated |modified )?(?:file(?: ?name| ?path)?|path)[*`]*:)?",
    re.IGNORECASE,
)
_REMARK = re.compile(r" \([\w ,]{1,30}\)$")
_ATTRIBUTE = re.compile(
    r"""<(?:file|source|code) (?:path|name|filename)=["']([^"']+)["']|<path>(.+)</path>"""
)
_SHAPE = re.compile(r"(?:[A-Za-z]:)?[\w@.~+$()\[\]/-]++")
_ENDING = re.compile(r"(?:\.[A-Za-z][\w-]{0,15}|(?:Make|Docker|Gem|Rake|Proc|Just|Pip)file|LICENSE|README)$")
_WORD = re.compile(r"[\w@.+/\\-]++")
_DECORATION = " \t\r*`'\":#"
_LONGEST_LINE = 5000


def has_prose_extension(path: str) -> bool:
    return path.lower().endswith((".md", ".mdx", ".markdown", ".rst", ".txt", ".adoc"))


def lone_name(line: str, known: Collection[str]) -> str | None:
    """The path, if the line holds nothing else but its decoration."""
    if len(line) > _LONGEST_LINE:
        return None
    if (line := line.strip()) in known:
        return line
    if attribute := _ATTRIBUTE.match(line):
        return (attribute[1] or attribute[2]).replace("\\", "/")
    line = line.removeprefix("- ").removeprefix("// ").lstrip(_DECORATION)
    line = _LABEL.sub("", line, count=1).strip(_DECORATION)
    name = _REMARK.sub("", line).strip(_DECORATION).replace("\\_", "_").replace("\\", "/")
    if name in known:
        return name
    is_path = _SHAPE.fullmatch(name) and _ENDING.search(name) and name.count("(") == name.count(")")
    return name if is_path else None


def name_in_sentence(line: str, known: Collection[str]) -> str | None:
    """The one file of the repository that the line speaks of."""
    words = {word.rstrip(".").replace("\\", "/") for word in _WORD.findall(line[:_LONGEST_LINE])}
    names = [word for word in words if word in known and ("." in word or "/" in word)]
    return names[0] if len(names) == 1 else None
