"""Reads the markdown between fenced blocks, one block at a time, for the screen and the HTML page to draw.

A CommonMark parser must read the whole text first, and drops or renumbers what models really write.
Here nothing is reflowed, markers stay as typed, and the rest of the text is not read until it is needed.
"""

import re
from collections.abc import Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from reviewtui.answers.fences import CODE_SPAN
from reviewtui.reports.render.lines import PIECE, line_pieces
from reviewtui.reports.render.maths import MAX_FORMULA

# Three '>' in a row are Python's prompt, not a quote.
_LEAD = re.compile(r"(?P<quotes>(?: {0,3}>>?(?: |$))*)(?P<indent> *)(?P<marker>(?:[-*+]|\d{1,9}[.)]) +)?")
_HEADING = re.compile(r"#{1,6} +(?=\S)")
_RULE = re.compile(r" {0,3}([-*_])(?: ?\1){2,80} *")
_DIVIDER = re.compile(r"(?=[^\n]{0,2000}?\|) *+\|? *+:?-++:? *+(\| *+:?-++:? *+)*+\|? *+\r?(\n|\Z)")
_BAR = re.compile(r"\\\||(?P<bar>\|)")
_BAR_OUTSIDE_SPANS = re.compile(
    rf"{CODE_SPAN}|\$[^\s$][^$]{{0,160}}+(?<! )\$(?!\d)|\\\(.{{1,160}}?\\\)|{_BAR.pattern}"
)
_FORMULA = re.compile(
    rf"(?P<indent> *)(?:\$\$(?P<display>(?:\\\$|[^$]){{1,{MAX_FORMULA}}}+)\$\$"
    rf"|\\\[(?P<square>(?:[^\\]|\\[^\[\]]){{1,{MAX_FORMULA}}}+)\\\]) *\r?(?:\n|\Z)"
)
# A fence or a blank line shows that the opening was a stray, or the end of a formula that began in mid-line.
_NOT_IN_A_FORMULA = re.compile(r"```|~~~|\n\s*\n")


class MarkdownTable(NamedTuple):
    """A table's source lines. Its rows are read only as they are taken."""

    header: str
    divider: str
    rules: list[str]  # Each column's part of the divider, such as '--:'.
    rows: Iterator[str]

    def cell_ranges(self, row: str) -> list[tuple[int, int]]:
        """Where a row's cells are. A bar in code or a formula ends one only if the row adds up that way."""
        first, end = len(row) - len(row.lstrip()), len(row.rstrip())
        for pattern in (_BAR, _BAR_OUTSIDE_SPANS):
            bars = [found.start() for found in pattern.finditer(row) if found["bar"]]
            ranges = [(before + 1, after) for before, after in pairwise([-1, *bars, end])]
            ranges = ranges[first in bars : -1 if end - 1 in bars else None]
            if len(ranges) == len(self.rules):
                break
        return ranges or [(end, end)]


class DisplayFormula(NamedTuple):
    source: str
    indent: int
    latex: str
    kind: str  # "display" for $$, or "square" for \[.


class _LinePrefix(NamedTuple):
    """The marks before the words of a line of prose, as typed and in their order."""

    quotes: str
    indent: str
    marker: str  # Of a list item.
    heading: str

    @property
    def length(self) -> int:
        return sum(map(len, self))


def block_at(text: str, position: int, end: int) -> MarkdownTable | DisplayFormula | str:
    """The table or formula that starts here, or else the line of prose. Nothing is read beyond `end`."""
    lines = line_pieces(text, position, end)
    line = next(lines)
    after = position + len(line)
    if "|" in line and line[-1] == "\n" and _DIVIDER.match(text, after, min(after + PIECE, end)):
        divider = next(lines)
        return MarkdownTable(line, divider, re.findall(":?-+:?", divider), takewhile(_is_table_row, lines))
    found = _FORMULA.match(text, position, end) if line.lstrip(" ")[:2] in ("$$", "\\[") else None
    if found and not _NOT_IN_A_FORMULA.search(found[0]):
        kind = found.lastgroup or ""
        return DisplayFormula(found[0], len(found["indent"]), found[kind], kind)
    return line


def _is_table_row(line: str) -> bool:
    """A longer line may be only the first of its pieces."""
    return "|" in line and len(line) <= PIECE - 200


def prefix_of(line: str) -> _LinePrefix | None:
    """None if the line is a horizontal rule. It must have no tab and no line break."""
    line = line.rstrip(" ")
    if _RULE.fullmatch(line):
        return None
    lead = _LEAD.match(line)
    assert lead
    # Further in, a '#' is a comment in code that has no fence.
    heading = _HEADING.match(line, lead.end()) if len(lead["indent"]) < 4 else None
    return _LinePrefix(lead["quotes"], lead["indent"], lead["marker"] or "", heading[0] if heading else "")
