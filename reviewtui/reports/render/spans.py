"""Rows of styled text: measuring, cutting and wrapping them by terminal cells."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate, pairwise
from operator import itemgetter

from rich.cells import cell_len, set_cell_size, split_graphemes

# Text, and the palette's roles for it, separated by spaces.
Span = tuple[str, str]
Row = list[Span]

# Roles that `text_of` reads: decoration that is no part of the text, and a row that wraps into the next.
GUTTER = "gutter"
JOINS: Span = ("", "joins")
_JOINS_WITH_SPACE: Span = ("", "joins space")


def cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def plain(row: Iterable[Span]) -> str:
    return "".join([text for text, _ in row])


def width_of(row: Iterable[Span]) -> int:
    return sum([cells(text) for text, _ in row])


def tinted(row: Iterable[Span], role: str) -> Row:
    return [(text, f"{own} {role}") for text, own in row]


def padded(row: Row, width: int, role: str = "") -> Row:
    missing = width - width_of(row)
    return [*row, (" " * missing, f"{GUTTER} {role}")] if missing > 0 else row


def levelled(halves: Sequence[list[Row]], side: int, width: int) -> list[Row]:
    """One of two halves that stand side by side, filled with blank rows to the height of the other."""
    return halves[side] + [padded([], width)] * (len(halves[1 - side]) - len(halves[side]))


def trimmed(row: Row) -> Row:
    """The row without the blank spans at its end."""
    while row and not row[-1][0].strip():
        row = row[:-1]
    return row


def clipped(row: Row, width: int) -> Row:
    """At most `width` cells, ending in an ellipsis if anything was left out."""
    if width_of(row) <= width:
        return row
    kept = between_cells(row, 0, width - 1)
    return [*kept, ("…", kept[-1][1] if kept else "")] if width > 0 else []


def fitted(row: Row, width: int, role: str = "") -> Row:
    return padded(clipped(row, width), width, role)


def spread(left: Row, right: Row, width: int, filler: Span = (" ", "")) -> Row:
    """One row with `right` at its end. The left gives way first."""
    right = clipped(right, width)
    left = clipped(left, width - width_of(right))
    return [*left, (filler[0] * (width - width_of(left) - width_of(right)), filler[1]), *right]


def between_cells(row: Row, start: int, end: int) -> Row:
    """Exactly those cells; half of a wide character becomes a space."""
    kept, position = [], 0
    for text, role in row:
        size = cells(text)
        low, high = max(start - position, 0), min(end - position, size)
        if (low, high) == (0, size):
            kept.append((text, role))
        elif low < high:
            head = set_cell_size(text, high)
            skipped = set_cell_size(head, low)
            whole = head.startswith(skipped)
            kept.append((head[len(skipped) :] if whole else " " + head[len(skipped) :], role))
        position += size
    return kept


def _cut(row: Sequence[Span], ranges: Iterable[tuple[int, int]]) -> list[Row]:
    """The parts of a row at these ascending character ranges."""
    parts, index, position = [], 0, 0
    for start, end in ranges:
        part = []
        while index < len(row) and position < end:
            text, role = row[index]
            if piece := text[max(start - position, 0) : end - position]:
                part.append((piece, role))
            if position + len(text) > end:
                break
            index, position = index + 1, position + len(text)
        parts.append(part)
    return parts


def emphasised(row: Row, ranges: Sequence[tuple[int, int]], role: str) -> Row:
    edges = [0, *(edge for pair in ranges for edge in pair), len(plain(row))]
    parts = _cut(row, pairwise(edges))
    return [span for index, part in enumerate(parts) for span in (tinted(part, role) if index % 2 else part)]


def _fitter(text: str) -> Callable[[int, int], int]:
    """A function from a start and a number of cells to the end of what fits, which is never nothing."""
    if text.isascii() or (cell_len(text) == len(text) and max(text) < "\u0300"):
        return lambda start, room: start + room
    graphemes, _ = split_graphemes(text)
    offsets = [0, *(end for _, end, _ in graphemes)]
    widths = [0, *accumulate(size for _, _, size in graphemes)]

    def fit(start: int, room: int) -> int:
        first = bisect_right(offsets, start) - 1
        return offsets[max(first + 1, bisect_right(widths, widths[first] + room) - 1)]

    return fit


_NO_ROW_START = "、。，．！？：；）」』】ー"
_CODE_BREAK = re.compile(r".*[ ,;(\[{]")


def _prose_break(text: str, start: int, end: int, room: int) -> int:
    """Where to break: at a space, beside a wide character, or in a word that would waste the row."""
    for at in range(end, max(start, end - max(24, room // 2) - 1), -1):
        is_beside_wide = max(text[at - 1 : at + 1]) > "\u2e7f" and cells(text[at]) + cells(text[at - 1]) > 2
        if text[at] == " " or (is_beside_wide and text[at] not in _NO_ROW_START):
            return at
    return end


def wrap(row: Row, width: int, first: Row, rest: Row, *, code: bool = False) -> list[Row]:
    """Rows of at most `width` cells, after a prefix for the first and one for the others."""
    text = plain(row)
    if cells(text) + width_of(first) <= width:
        return [first + row]
    # A prefix gives way so that a wide character always fits.
    first, rest = (
        each if width_of(each) <= width - 2 else between_cells(each, 0, width - 2) for each in (first, rest)
    )
    fit, room, later_room = _fitter(text), max(width - width_of(first), 2), max(width - width_of(rest), 2)
    ranges, joints, start = [], [], 0
    while (end := fit(start, room)) < len(text):
        joint, skip = JOINS, 0
        if code:
            if convenient := _CODE_BREAK.match(text, start + (end - start) // 2, end):
                end = convenient.end()
        else:
            end = _prose_break(text, start, end, room)
            if text[end] == " ":
                joint, skip = _JOINS_WITH_SPACE, 1
        ranges.append((start, end))
        joints.append(joint)
        start, room = end + skip, later_room
        if start == len(text):
            break
    *parts, last = _cut(row, [*ranges, (start, len(text))])
    rows = [[*rest, *part, joint] for part, joint in zip(parts, joints, strict=True)] + [rest + last]
    rows[0][: len(rest)] = first
    return rows if last or not parts else [*rows[:-2], rows[-2][:-1]]


def text_of(rows: Iterable[Row]) -> str:
    """What the rows say, without their gutters and with wrapped lines whole again."""
    pieces = []
    for row in rows:
        joint = next((role for _, role in row if "joins" in role), None)
        pieces += [text for text, role in row if GUTTER not in role]
        pieces.append("\n" if joint is None else " " if "space" in joint else "")
    return "".join(pieces[:-1])


def with_matches(rows: list[Row], pattern: re.Pattern[str], mark: str = "match") -> list[Row]:
    """The rows with every match marked, also where one is wrapped."""
    return with_ranges(rows, [found.span() for found in pattern.finditer(text_of(rows))], mark)


def with_ranges(rows: list[Row], ranges: Iterable[tuple[int, int]], mark: str) -> list[Row]:
    """The rows with these ranges of their `text_of` marked. The ranges may overlap."""
    matches, reached = [], 0
    for start, end in sorted(ranges):
        if (start := max(start, reached)) < end:
            matches.append((start, reached := end))
    if not matches:
        return rows
    marked, position = [], 0
    for row in rows:
        new: Row = []
        for text, role in row:
            if GUTTER in role or not text:
                new.append((text, role))
                continue
            end = position + len(text)
            near = matches[bisect_right(matches, position, key=itemgetter(1)) : bisect_left(matches, (end,))]
            inside = [(max(a, position) - position, min(b, end) - position) for a, b in near]
            new += emphasised([(text, role)], inside, mark)
            position = end
        position += JOINS not in row
        marked.append(new)
    return marked
