"""Markdown to lines, one source line at a time.

A CommonMark parser must read the whole text first, and drops or renumbers what models really write.
Here nothing is reflowed, markers stay as typed, and the rest of the text is not read until it is needed.
"""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from itertools import islice, pairwise, takewhile

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.fences import CODE_SPAN, MARKDOWN, Fence, fences
from reviewtui.answers.masking import masked_code, masked_outside_code
from reviewtui.reports.render.grid import Grid
from reviewtui.reports.render.inline import Mask, converted, inline, unmasked
from reviewtui.reports.render.lines import PIECE, Line, code_rows, drawable, pieces, plain_lines
from reviewtui.reports.render.maths import MAX_FORMULA
from reviewtui.reports.render.spans import GUTTER, Row, cells, wrap
from reviewtui.reports.render.syntax import Highlighter

# Highlighting starts afresh, and columns are measured again, after this many lines.
CHUNK = 400
TABLE_CHUNK = 60

# Three marks in a row are Python's prompt.
LEAD = re.compile(r"(?P<quotes>(?: {0,3}>>?(?: |$))*)(?P<indent> *)(?P<marker>(?:[-*+]|\d{1,9}[.)]) +)?")
HEADING = re.compile(r"#{1,6} +(?=\S)")
_RULE = re.compile(r" {0,3}([-*_])(?: ?\1){2,80} *")
DIVIDER = re.compile(r"(?=[^\n]{0,2000}?\|) *+\|? *+:?-++:? *+(\| *+:?-++:? *+)*+\|? *+\r?(\n|\Z)")
_BAR = re.compile(r"\\\||(?P<bar>\|)")
BAR_OUTSIDE_SPANS = re.compile(
    rf"{CODE_SPAN}|\$[^\s$][^$]{{0,160}}+(?<! )\$(?!\d)|\\\(.{{1,160}}?\\\)|{_BAR.pattern}"
)
FORMULA = re.compile(
    rf"(?P<indent> *)(?:\$\$(?P<display>(?:\\\$|[^$]){{1,{MAX_FORMULA}}}+)\$\$"
    rf"|\\\[(?P<square>(?:[^\\]|\\[^\[\]]){{1,{MAX_FORMULA}}}+)\\\]) *\r?(?:\n|\Z)"
)


def _stretches(text: str) -> Iterator[tuple[int, int, Fence | None]]:
    """The text as stretches of prose, each with the block that follows it."""
    position = 0
    for fence in fences(text):
        yield position, fence.start, fence
        position = fence.end
    yield position, len(text), None


def markdown_lines(text: str, mask: Mask = unmasked, checked: Collection[int] = ()) -> Iterator[Line]:
    """The text's lines. `checked` holds those, from 0, on which the checked blocks open."""
    number = counted = 0
    for position, end, fence in _stretches(text):
        yield from _prose_lines(text, position, end, mask)
        if fence:
            number, counted = number + text.count("\n", counted, fence.start), fence.start
            # Readings name their blocks by line.
            label = f"checked, line {number + 1}" if len(checked) > 1 and number in checked else "checked"
            yield from _code_block(text, fence, _checked_parts(text, fence, number, checked), label, mask)


def _prose_lines(text: str, position: int, end: int, mask: Mask) -> Iterator[Line]:
    while position < end:
        source = next(pieces(text, position, end))
        after = position + len(source)
        block: Iterator[Line] | None = None
        if "|" in source and source[-1] == "\n" and DIVIDER.match(text, after, min(after + PIECE, end)):
            block = _table(pieces(text, position, end), mask)
        elif source.lstrip(" ")[:2] in ("$$", "\\[") and (formula := FORMULA.match(text, position, end)):
            block = _formula(formula, mask)
        for line in block or (Line(source, partial(_prose, source, mask)),):
            position += len(line.source)
            yield line


def _checked_parts(text: str, fence: Fence, number: int, checked: Collection[int]) -> list[Fence]:
    """The block if it was checked, or the checked blocks that it wraps."""
    if fence.language in MARKDOWN and checked:
        return [block.fence for block in blocks_of(text) if block.line in checked]
    return [fence] if number in checked else []


def raw_lines(text: str, mask: Mask = unmasked) -> Iterator[Line]:
    def layout(source: str, in_code: bool, width: int) -> list[Row]:
        shown = (masked_code if in_code else masked_outside_code)(drawable(source), mask)
        return wrap([(shown, "")], width, [], [("↪ ", f"{GUTTER} faint")], code=True)

    upcoming = fences(text)
    position, fence = 0, next(upcoming, None)
    for source in pieces(text):
        while fence and position >= fence.end:
            fence = next(upcoming, None)
        around = fence if fence and fence.start <= position else None
        # Prose may follow a closing fence on its line.
        in_code = around is not None and position + len(source) <= around.end
        yield Line(source, partial(layout, source, in_code), around and partial(around.code, text))
        position += len(source)


def _prose(source: str, mask: Mask, width: int) -> list[Row]:
    text = drawable(source).rstrip(" ")
    if _RULE.fullmatch(text):
        return [[("─" * width, "faint")]]
    lead = LEAD.match(text)
    assert lead
    depth, marker = lead["quotes"].count(">"), lead["marker"] or ""
    quotes = [("▎ " * min(depth, width // 8), f"{GUTTER} faint")] if depth else []
    indent = lead["indent"][: width // 3]
    body, role = text[lead.end() :], "dim" if depth else ""
    row = [(indent, ""), (marker.replace("*", "•"), "accent")]
    # Further in, it is a comment in code that has no fence.
    if len(lead["indent"]) < 4 and (heading := HEADING.match(body)):
        row.append((heading[0], "faint"))
        body, role = body[heading.end() :], "heading"
    hanging = [*quotes, (" " * min(len(indent) + len(marker), width // 2), GUTTER)]
    return wrap(row + inline(body, mask, role), width, quotes, hanging)


def _code_block(
    text: str, fence: Fence, checked_parts: list[Fence], label: str, mask: Mask
) -> Iterator[Line]:
    code = partial(fence.code, text)
    checked = any(fence.start <= part.start < fence.end for part in checked_parts)
    margin = min(cells(fence.lead.expandtabs(4)), 6)
    furniture = ("▎ " * fence.lead.count(">")).ljust(margin)[:margin]
    # With no title an empty block would vanish, and two blocks in a row would look like one.
    titled = fence.start < fence.code_start and (
        fence.code_start == fence.code_end
        or text[max(fence.start - 20, 0) : fence.start].rstrip("\r\n >").endswith(("```", "~~~"))
    )

    def inset(rows: Callable[[int], list[Row]], width: int) -> list[Row]:
        indent = margin if width > 30 else 0
        return [[(furniture[:indent], f"{GUTTER} faint"), *row] for row in rows(width - indent)]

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
        yield Line(opening, partial(inset, title), code)
    position, remaining = fence.code_start, pieces(text, fence.code_start, fence.code_end)
    while sources := _chunk(remaining, CHUNK):
        highlighter = cache(partial(highlighter_for, sources))
        for index, source in enumerate(sources):
            yield Line(source, partial(inset, partial(body, highlighter, index, position)), code)
            position += len(source)
    if fence.closed:
        yield Line(text[fence.code_end : fence.end], lambda width: [], code)


def _chunk(sources: Iterator[str], most: int) -> list[str]:
    chunk, size = [], 0
    for source in islice(sources, most):
        chunk.append(source)
        if (size := size + len(source)) > 4 * PIECE:
            break
    return chunk


def _cells(source: str, columns: int) -> list[str]:
    """A row's cells. A bar in code or in a formula ends one only if the row adds up that way."""
    text = drawable(source).strip()
    for pattern in (_BAR, BAR_OUTSIDE_SPANS):
        bars = [found.start() for found in pattern.finditer(text) if found["bar"]]
        parts = [text[start + 1 : end].strip() for start, end in pairwise([-1, *bars, len(text)])]
        parts = parts[text.startswith("|") : -1 if bars and bars[-1] == len(text) - 1 else None]
        if len(parts) == columns:
            break
    # In a formula, \| is a norm.
    return [part if "$" in part or "\\(" in part else part.replace("\\|", "|") for part in parts] or [""]


def _is_table_row(source: str) -> bool:
    return "|" in source and len(source) <= PIECE - 200


def _table(remaining: Iterator[str], mask: Mask) -> Iterator[Line]:
    header, divider = next(remaining), next(remaining)
    rules = re.findall(":?-+:?", divider)
    right = {column for column, rule in enumerate(rules) if re.fullmatch("-+:", rule)}

    def grid_for(sources: list[str]) -> Grid:
        rows = [[inline(cell, mask, "strong") for cell in _cells(header, len(rules))]]
        rows += [[inline(cell, mask) for cell in _cells(source, len(rules))] for source in sources]
        return Grid(rows, right=right)

    def layout(grid: Callable[[], Grid], index: int | None, width: int) -> list[Row]:
        return grid().rule(width) if index is None else grid().row(index, width)

    body = takewhile(_is_table_row, remaining)
    sources = _chunk(body, TABLE_CHUNK)
    grid = cache(partial(grid_for, sources))
    yield Line(header, partial(layout, grid, 0))
    yield Line(divider, partial(layout, grid, None))
    while sources:
        yield from (Line(source, partial(layout, grid, index)) for index, source in enumerate(sources, 1))
        sources = _chunk(body, TABLE_CHUNK)
        grid = cache(partial(grid_for, sources))


def _formula(found: re.Match[str], mask: Mask) -> Iterator[Line] | None:
    source, kind = found[0], found.lastgroup or ""
    # These show that the opening was a stray, or the end of a formula that began within a line.
    if re.search(r"```|~~~|\n\s*\n", source):
        return None

    def layout(width: int) -> list[Row]:
        formula = converted(found[kind], kind)
        indent = [(" " * min(len(found["indent"]) + 2, width // 4), GUTTER)] if formula else []
        lines = (formula or source.removesuffix("\n")).split("\n")
        shown = (masked_outside_code(drawable(line), mask) for line in lines)
        return [
            row for line in shown for row in wrap([(line, "maths" if formula else "")], width, indent, indent)
        ]

    return iter([Line(source, layout)])
