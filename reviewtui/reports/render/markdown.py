"""Draws markdown as a screen's lines, each laid out only when it comes into view."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import islice

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.fences import MARKDOWN, Fence, fences
from reviewtui.answers.masking import masked_code, masked_outside_code
from reviewtui.reports.render.grid import Grid
from reviewtui.reports.render.inline import Mask, as_maths, inline, unmasked
from reviewtui.reports.render.lines import (
    PIECE,
    Line,
    code_rows,
    drawable,
    line_pieces,
    no_parts,
    plain_lines,
)
from reviewtui.reports.render.markdown_parser import DisplayFormula, MarkdownTable, block_at, prefix_of
from reviewtui.reports.render.sentences import sentences
from reviewtui.reports.render.spans import GUTTER, Row, cells, wrap
from reviewtui.reports.render.syntax import Highlighter

# Highlighting starts afresh, and columns are measured again, after this many lines.
CHUNK = 400
_TABLE_CHUNK = 60


def markdown_lines(text: str, mask: Mask = unmasked, checked: Collection[int] = ()) -> Iterator[Line]:
    """The text's lines. `checked` holds those, from 0, on which the checked blocks open."""
    position = number = counted = 0
    for fence in fences(text):
        yield from _prose_lines(text, position, fence.start, mask)
        number, counted = number + text.count("\n", counted, fence.start), fence.start
        # A check's result names its blocks by line, so several checked blocks show theirs.
        label = f"checked, line {number + 1}" if len(checked) > 1 and number in checked else "checked"
        yield from _code_block(text, fence, _checked_parts(text, fence, number, checked), label, mask)
        position = fence.end
    yield from _prose_lines(text, position, len(text), mask)


def _prose_lines(text: str, position: int, end: int, mask: Mask) -> Iterator[Line]:
    while position < end:
        block = block_at(text, position, end)
        if isinstance(block, str):
            lines: Iterable[Line] = [Line(block, partial(_prose, block, mask), parts=sentences)]
        elif isinstance(block, DisplayFormula):
            lines = [Line(block.source, partial(_formula, block, mask))]
        else:
            lines = _table(block, mask)
        for line in lines:
            position += len(line.source)
            yield line


def _checked_parts(text: str, fence: Fence, number: int, checked: Collection[int]) -> list[Fence]:
    """The block if it was checked, or the checked blocks that it wraps."""
    if fence.language in MARKDOWN and checked:
        return [block.fence for block in blocks_of(text) if block.line in checked]
    return [fence] if number in checked else []


def _prose(source: str, mask: Mask, width: int) -> list[Row]:
    text = drawable(source).rstrip(" ")
    if (prefix := prefix_of(text)) is None:
        return [[("─" * width, "faint")]]
    depth = prefix.quotes.count(">")
    quotes = [("▎ " * min(depth, width // 8), f"{GUTTER} faint")] if depth else []
    indent, role = prefix.indent[: width // 3], "dim" if depth else ""
    row = [(indent, ""), (prefix.marker.replace("*", "•"), "accent")]
    if prefix.heading:
        row.append((prefix.heading, "faint"))
        role = "heading"
    hanging = [*quotes, (" " * min(len(indent) + len(prefix.marker), width // 2), GUTTER)]
    return wrap(row + inline(text[prefix.length :], mask, role), width, quotes, hanging)


def _code_block(
    text: str, fence: Fence, checked_parts: list[Fence], label: str, mask: Mask
) -> Iterator[Line]:
    code = partial(fence.code, text)
    checked = any(fence.start <= part.start < fence.end for part in checked_parts)
    margin = min(cells(fence.lead.expandtabs(4)), 6)
    gutter = ("▎ " * fence.lead.count(">")).ljust(margin)[:margin]
    # With no title an empty block would vanish, and two blocks in a row would look like one.
    titled = fence.start < fence.code_start and (
        fence.code_start == fence.code_end
        or text[max(fence.start - 20, 0) : fence.start].rstrip("\r\n >").endswith(("```", "~~~"))
    )

    def inset(rows: Callable[[int], list[Row]], width: int) -> list[Row]:
        indent = margin if width > 30 else 0
        return [[(gutter[:indent], f"{GUTTER} faint"), *row] for row in rows(width - indent)]

    def edge(position: int) -> Row:
        is_checked = any(part.start <= position < part.end for part in checked_parts)
        return [("▎", "accent") if is_checked else (" ", "")]

    def title(width: int) -> list[Row]:
        marker = fence.lead.replace(">", "").strip()
        row = [(drawable(f"{marker} {fence.info}".strip()), "faint em")]
        row += [(" · " if row[0][0] else "", "faint"), (label, "accent em")] if checked else []
        return code_rows(row, width, edge(fence.start)) if checked or titled or row[0][0] else []

    def body(highlighter: Callable[[], Highlighter], index: int, position: int, width: int) -> list[Row]:
        return code_rows(highlighter().row(index), width, edge(position))

    def highlighter_for(sources: list[str]) -> Highlighter:
        return Highlighter(
            [masked_code(drawable(fence.dedent(each)), mask) for each in sources], fence.language
        )

    opening = text[fence.start : fence.code_start]
    if len(opening) > PIECE:
        yield from plain_lines(opening)
    else:
        yield Line(opening, partial(inset, title), code, parts=no_parts)
    position, remaining = fence.code_start, line_pieces(text, fence.code_start, fence.code_end)
    while sources := _chunk(remaining, CHUNK):
        highlighter = cache(partial(highlighter_for, sources))
        for index, source in enumerate(sources):
            yield Line(source, partial(inset, partial(body, highlighter, index, position)), code)
            position += len(source)
    if fence.closed:
        yield Line(text[fence.code_end : fence.end], lambda width: [], code, parts=no_parts)


def _chunk(sources: Iterator[str], most: int) -> list[str]:
    chunk, size = [], 0
    for source in islice(sources, most):
        chunk.append(source)
        if (size := size + len(source)) > 4 * PIECE:
            break
    return chunk


def _table(table: MarkdownTable, mask: Mask) -> Iterator[Line]:
    right = {column for column, rule in enumerate(table.rules) if re.fullmatch("-+:", rule)}

    def cells_of(source: str, role: str = "") -> list[Row]:
        text = drawable(source)
        parts = (text[start:end].strip() for start, end in table.cell_ranges(text))
        # In a formula, \| is a norm.
        unescaped = (part if "$" in part or "\\(" in part else part.replace("\\|", "|") for part in parts)
        return [inline(part, mask, role) for part in unescaped]

    def grid_for(sources: list[str]) -> Grid:
        return Grid([cells_of(table.header, "strong"), *map(cells_of, sources)], right=right)

    def layout(grid: Callable[[], Grid], index: int | None, width: int) -> list[Row]:
        return grid().rule(width) if index is None else grid().row(index, width)

    sources = _chunk(table.rows, _TABLE_CHUNK)
    grid = cache(partial(grid_for, sources))
    yield Line(table.header, partial(layout, grid, 0))
    yield Line(table.divider, partial(layout, grid, None), parts=no_parts)
    while sources:
        yield from (Line(source, partial(layout, grid, index)) for index, source in enumerate(sources, 1))
        sources = _chunk(table.rows, _TABLE_CHUNK)
        grid = cache(partial(grid_for, sources))


def _formula(block: DisplayFormula, mask: Mask, width: int) -> list[Row]:
    formula = as_maths(block.latex, block.kind)
    indent = [(" " * min(block.indent + 2, width // 4), GUTTER)] if formula else []
    lines = (formula or block.source.removesuffix("\n")).split("\n")
    shown = (masked_outside_code(drawable(line), mask) for line in lines)
    return [
        row for line in shown for row in wrap([(line, "maths" if formula else "")], width, indent, indent)
    ]
