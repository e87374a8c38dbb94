"""The definitions and tests in a file of any language, found by their indentation."""

import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from reviewtui.checks.outline import Outline, defined_name

_TEST = re.compile(r"(?:\w+\.)?(it|test|specify|describe|context|suite)\b[\w.]*[( ]\s*\"")
_OTHER_HEADER = re.compile(
    r"(?:impl\b(?:<[^{]*?>)? (?:[^{]* for )?|macro_rules! )(\w+)"
    # A method with a return type, as TypeScript has them.
    r"|(?:[a-z]+ )*(?!case\b)(\w+)(?:<[^(]*>)?\(.*\): [^;]*\{$"
)
_HOLDS_OTHERS = re.compile(r"(?:[\w()]+ )*(?:class|struct|enum|interface|trait|type|impl|module|record)\b")
_CLOSES = re.compile(r"[)\]{}]|(?:end|where)$")
# Rust's lifetimes would be read as the start of a string.
_LIFETIME, _TICK = re.compile(r"(?:(?<=[&<])|(?<=[,+:] ))'(?=\w+(?![\w']))"), "\ue000"
_LONGEST_HEADER = 60


class Section(NamedTuple):
    name: str  # A test's title, where it has no name.
    owner: str  # The class around it.
    header: str  # On one line, with its strings emptied.
    lines: range
    body: int  # The first line after the header.
    is_class: bool  # Or a group of tests.


class Source:
    """A file's text. What is defined within a function is no section."""

    def __init__(self, path: str, text: str) -> None:
        code = _LIFETIME.sub(_TICK, text) if path.endswith(".rs") else text
        # Its first character keeps `Outline` from moving the lines.
        self.outline = Outline(f"\n{code}", PurePosixPath(path).suffix[1:])
        self.lines, self.bare = text.split("\n"), self.outline.bare.replace(_TICK, "'").split("\n")[1:]
        self.strings = [(line - 1, string.replace(_TICK, "'")) for line, string in self.outline.strings]
        # The lines that begin within a string.
        self.quoted = {at + n for at, string in self.strings for n in range(1, string.count("\n") + 1)}
        self.sections = self._sections()
        # For each line, the innermost section.
        self.around: list[Section | None] = [None] * len(self.lines)
        for section in sorted(self.sections, key=lambda each: each.lines.start):
            self.around[section.lines.start : section.lines.stop] = [section] * len(section.lines)

    def _sections(self) -> list[Section]:
        found, opened, last = [], list[tuple[int, Section]](), 0
        for at, line in enumerate((*self.bare, "end of the file")):
            if line.strip() and at not in self.quoted:
                indent = len(line) - len(line.lstrip())
                while opened and opened[-1][0] >= indent + bool(_CLOSES.match(line.strip())):
                    section = opened.pop()[1]
                    found.append(section._replace(lines=range(section.lines.start, last + 1)))
                may_open = at < len(self.lines) and (not opened or opened[-1][1].is_class)
                if may_open and (new := self._opened_at(at, opened[-1][1].name if opened else "")):
                    opened.append((indent, new))
            last = at if line.strip() or at in self.quoted else last
        return found

    def _opened_at(self, at: int, owner: str) -> Section | None:
        header, end = self.bare[at].strip()[:500], at + 1
        if test := _TEST.match(header):
            title = re.search(r"""(["'`])(.*?)\1""", self.lines[at])
            is_group = test[1] in ("describe", "context", "suite")
            return Section(title[2] if title else "", owner, header, range(at, end), end, is_group)
        while header.count("(") > header.count(")") and end < min(len(self.bare), at + _LONGEST_HEADER):
            if header.endswith(("{", "=>")) and not header.endswith("({"):
                break
            header, end = f"{header} {self.bare[end].strip()[:500]}", end + 1
        other = _OTHER_HEADER.match(header)
        if name := defined_name(header) or (other and (other[1] or other[2])):
            return Section(name, owner, header, range(at, end), end, bool(_HOLDS_OTHERS.match(header)))
        return None


source_of = lru_cache(maxsize=64)(Source)


def as_text(content: bytes | None) -> str:
    return (content or b"").decode("utf-8-sig", "replace").replace("\r\n", "\n")


def new_lines(before: str, after: str) -> list[int]:
    """The numbers of the lines that are in no run of three that `before` has. Indentation does not count."""

    def runs(text: str) -> Iterator[tuple[tuple[int, ...], tuple[str, ...]]]:
        lines = [(at, line.strip()) for at, line in enumerate(text.split("\n")) if line.strip()]
        padded = [(-1, ""), (-1, ""), *lines, (-1, ""), (-1, "")]
        return (tuple(zip(*padded[at : at + 3], strict=True)) for at in range(len(lines) + 2))  # type: ignore[misc]

    old = {run for _, run in runs(before)}
    same = {at for numbers, run in runs(after) if run in old for at in numbers}
    return [at for at, line in enumerate(after.split("\n")) if line.strip() and at not in same]


def split_header(header: str) -> tuple[str, list[str], str]:
    """What stands before the first bracket's items, each of them, and the return type."""
    skipped = re.match(r"func \([^)]*\)|[^(<]*<(?:->|[^<>]|<[^<>]*>)*+>", header)
    if (opening := header.find("(", skipped.end() if skipped else 0)) < 0:
        return re.split(r"[:{=]", header)[0].strip(), [], ""
    items, depth, rest = [""], 0, ""
    for at, sign in enumerate(header[opening + 1 :], opening + 1):
        is_angle = header[at - 1].isalnum() or header[at - 1] in ">]"
        depth += sign in "([{" or (sign == "<" and is_angle)
        depth -= sign in ")]}" or (sign == ">" and is_angle and depth > 0)
        if depth < 0:
            rest = header[at + 1 :]
            break
        items += [""] if sign == "," and not depth else [items.pop() + sign]
    starts_body = r":(?: |$)" if re.match("(?:async )?def |class ", header) else r"\{|=>"
    returned = re.split(starts_body, rest)[0].rstrip()
    return header[:opening], [each.strip() for each in items if each.strip()], returned
