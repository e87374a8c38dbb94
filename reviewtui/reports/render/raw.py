"""Draws a reply as it was written. Its code and its quotable parts are those of the formatted page."""

from collections.abc import Collection, Iterator
from functools import partial

from reviewtui.answers.masking import masked_code, masked_outside_code
from reviewtui.reports.render.fields import reply_lines
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.lines import Line, Range, drawable, line_pieces
from reviewtui.reports.render.spans import GUTTER, Row, wrap

# The formatted lines that a raw one overlaps, each with where it starts, counted from the raw one's start.
_Overlapped = list[tuple[int, Line]]


def raw_lines(text: str, mask: Mask = unmasked, checked: Collection[int] = ()) -> Iterator[Line]:
    formatted, read = reply_lines(text, mask, checked), 0
    held: _Overlapped = []
    for source in line_pieces(text):
        while read < len(source):
            if (line := next(formatted)).source:
                held.append((read, line))
                read += len(line.source)
        yield Line(source, partial(_layout, source, held, mask), held[0][1].code, parts=partial(_parts, held))
        read -= len(source)
        held = [(held[-1][0] - len(source), held[-1][1])] if read else []


def _layout(source: str, formatted: _Overlapped, mask: Mask, width: int) -> list[Row]:
    if any(line.insets for _, line in formatted):
        shown = masked_outside_code(masked_code(drawable(source), mask), mask)
    else:
        # Prose may follow a closing fence on its line.
        in_code = all(line.code for _, line in formatted)
        shown = (masked_code if in_code else masked_outside_code)(drawable(source), mask)
    return wrap([(shown, "")], width, [], [("↪ ", f"{GUTTER} faint")], code=True)


def _parts(formatted: _Overlapped, source: str) -> list[Range]:
    size = len(source.rstrip())
    parts = (
        (max(at + a, 0), min(at + b, size)) for at, line in formatted for a, b in line.parts(line.source)
    )
    # A formula's delimiter may have a line to itself.
    return [(a, b) for a, b in parts if a < b and source[a:b].strip() not in ("", "$$", "\\[", "\\]")]
