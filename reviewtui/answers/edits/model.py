"""The values that edits are made of: a tree, an edit as an answer wrote it, and the changed file."""

import io
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Protocol

from reviewtui.text import digest

# In an agent's answer, the diff after this line is the only edit.
CHECKOUT_DIFF = "Changes made in the checkout:"


class Tree(Protocol):
    """The base commit's files."""

    @property
    def paths(self) -> Collection[str]:
        """Every file, link and submodule, as a relative POSIX path."""

    def is_file(self, path: str) -> bool:
        """False for a symbolic link, a submodule, or no such path."""

    def read(self, path: str) -> bytes: ...


class FileChange(NamedTuple):
    """One file. A moved file is one change: `before` is what `moved_from` held, and that path goes."""

    path: str
    before: bytes | None  # None for a new file.
    after: bytes | None  # None for a deleted file.
    moved_from: str = ""
    executable: bool | None = None  # None leaves it as it was.


def edit_hash(changes: Iterable[FileChange]) -> str:
    """A fingerprint of an answer's whole edit. Stored results hold it, so its spelling never changes."""
    spelled = (
        f"Change(path={path!r}, before={before!r}, after={after!r}, moved_from={old!r}, executable={mode!r})"
        for path, before, after, old, mode in sorted(changes, key=lambda change: change.path)
    )
    return digest(f"[{', '.join(spelled)}]")


class EditError(Exception):
    """The answer's edits do not apply. Its text is for the reviewer."""


class NoEditError(EditError):
    """The answer edits no file."""


BOM = "\ufeff"
FENCE = re.compile(r"(?:`{3,}+[^`]*+|~{3,}+[^~]*+)$")
# Some tools ask for tags in place of a fence.
TAG = re.compile(r"</?(?:source|patch|diff|code|pre|codeblock|sourcecode|file)(?: [^<>]*+)?>\w*+\s*+$")


class HunkLine(NamedTuple):
    sign: str  # A space, "-" or "+".
    text: str  # With its line ending, if it has one.


@dataclass
class Hunk:
    lines: list[HunkLine]
    start: int | None = None  # Where it says that its old lines are, from 0.
    enclosing: tuple[str, ...] = ()  # Lines that it says it comes under, such as a class and its method.
    at_end: bool = False

    def side(self, sign: str) -> list[str]:
        """The lines before ("-") or after ("+")."""
        return [line.text for line in self.lines if line.sign in (" ", sign)]

    @property
    def changes_nothing(self) -> bool:
        return self.side("-") == self.side("+")


@dataclass
class Edit:
    path: str
    action: Literal["change", "create", "write", "delete"] = "change"
    hunks: list[Hunk] = field(default_factory=list)
    readings: list[Hunk] = field(default_factory=list)  # Ways to split a SEARCH block; the first found wins.
    content: str = ""  # What "write" writes.
    binary: bytes | None = None  # Git's packed form of the content, or of a delta.
    is_delta: bool = False
    source: str = ""  # The path that it is moved or copied from.
    is_copy: bool = False
    executable: bool | None = None
    blob: str = ""  # The start of git's hash of the file that it was made from.
    is_sketch: bool = False  # It is ignored if the same file has an edit that is no sketch.
    refusal: str = ""  # Why it cannot be applied, if that is known from its text.


class LineReader:
    """A place in an answer's lines. They are read without `indent`, which is that of a list or a quote."""

    def __init__(self, text: str) -> None:
        self.lines = text.removesuffix("\n").split("\n")
        self.at = 0
        self.indent = ""
        self.is_enclosed = False

    def raw(self, ahead: int = 0) -> str | None:
        if self.at + ahead >= len(self.lines):
            return None
        line = self.lines[self.at + ahead]
        return "" if self.indent and line.rstrip() == self.indent.rstrip() else line.removeprefix(self.indent)

    def peek(self, ahead: int = 0) -> str:
        """A line without its ending, or nothing after the last."""
        return (self.raw(ahead) or "").removesuffix("\r")

    def take(self) -> str:
        self.at += 1
        return self.peek(-1)

    @property
    def is_done(self) -> bool:
        return self.at >= len(self.lines)


def split_lines(text: str) -> list[str]:
    """Lines with their endings. As in git, only a line feed ends one."""
    return io.StringIO(text, newline="\n").readlines()


def decode(content: bytes) -> str:
    return content.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
