"""A text in fewer rows than it takes. Both ends are kept, since a question often comes last."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby, islice

from reviewtui.reports.render.lines import Line
from reviewtui.reports.render.spans import GUTTER, JOINS, Row, between_cells, plain, spread, width_of, wrap
from reviewtui.reports.render.viewport import Viewport

# In fewer rows, running text says more than whole lines would.
_LEAST_FOR_LINES = 9
_CUT = (" ⋯ ", "warn strong")
_CODE = ("[code]", "faint em")
_SHORT_LINES_A_ROW = 12
_KEPT_AT_EACH_END = 10_000


def ends_of(text: str) -> str:
    """All that a fold could show of the text, so that a huge one is not parsed to its end."""
    if len(text) <= 3 * _KEPT_AT_EACH_END:
        return text
    head, tail = text[:_KEPT_AT_EACH_END], text[-_KEPT_AT_EACH_END:]
    # A block of code stays open across the cut only if it was open there.
    return head + "\n" + "```\n" * (text.count("```", _KEPT_AT_EACH_END, -_KEPT_AT_EACH_END) % 2) + tail


def _rows(lines: Iterator[tuple[int, Line]], width: int, step: int, *, with_code: bool) -> Iterator[Row]:
    for is_code, run in groupby((line for _, line in lines), lambda line: bool(line.code)):
        if is_code and not with_code:
            yield [_CODE]
        else:
            yield from (row for line in run for row in line.rows(width)[::step] if plain(row).strip())


def _running(rows: list[Row]) -> Row:
    spans: Row = []
    for row in rows:
        if own := [span for span in row if span[0] and GUTTER not in span[1]]:
            joint = next((role for _, role in row if JOINS[1] in role), None)
            after = (" ↵ ", "faint") if joint is None else (" " * (joint != JOINS[1]), "")
            spans += [(own[0][0].lstrip(), own[0][1]), *own[1:], after]
    return spans[:-1]


def _tail(row: Row, width: int, height: int) -> list[Row]:
    """As much of the row's end as wraps into so many rows."""
    size = width_of(row)
    for room in range(width * height - 2, 0, -4):
        end = between_cells(row, max(0, size - room), size)
        # It starts at a word.
        end = between_cells(end, plain(end)[:20].find(" ") + 1, room)
        if len(rows := wrap(end, width, [("⋯ ", _CUT[1])], [])) <= height:
            return rows
    return []


@lru_cache(maxsize=4)
def folded(viewport: Viewport, width: int, height: int) -> tuple[list[Row], bool]:
    """At most so many rows, and whether the text was cut or run together."""
    if viewport.rows_up_to(width, height + 1) <= height:
        return [row for _, line in viewport.lines_from(0) for row in line.rows(width)], False
    last = sum(1 for _ in viewport.lines_from(0)) - 1

    def end(step: int, most: int, *, with_code: bool = True) -> list[Row]:
        lines = viewport.lines_from(0 if step > 0 else last, step)
        return list(islice(_rows(lines, width, step, with_code=with_code), most))[::step]

    if len(rows := end(1, height + 1)) <= height:
        return rows, False
    most = height * _SHORT_LINES_A_ROW
    words = end(1, most, with_code=False)
    start = wrap(_running(words), width, [], [])
    # Code cannot be read once it is run together. It gives way to the words, unless those are only a line.
    if height >= _LEAST_FOR_LINES or ([_CODE] in words and len(start) == 1 and height > 2):
        cut = spread([_CUT], [], width, ("┄", "faint"))
        return [*rows[: (height - 1) // 2], cut, *end(-1, height // 2)], True
    ending = end(-1, most, with_code=False)
    if ending[-1:] == [[_CODE]]:
        # The question may be a comment on its last line.
        code = [(plain(_running(end(-1, 2))).rpartition("↵")[2].strip(), "")]
        code = between_cells(code, max(0, width_of(code) - width // 2), width_of(code))
        ending[-1] = [_CODE, _CUT, *code]
    if len(words) < most and len(whole := wrap(_running(ending), width, [], [])) <= height:
        return whole, True
    return [*start[: height // 2], *_tail(_running(ending), width, height - height // 2)], True
