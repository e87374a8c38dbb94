"""Draws markdown and code as HTML. Markup only wraps the text: every character stays, in order."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from html import escape
from itertools import pairwise

from reviewtui.answers.fences import fences
from reviewtui.reports.render.inline import INLINE, as_maths
from reviewtui.reports.render.markdown_parser import DisplayFormula, MarkdownTable, block_at, prefix_of
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.syntax import Highlighter
from reviewtui.text import visible

# Builds HTML. Any text that was not built here is escaped.


class Html(str):
    """Safe markup. A string method or an f-string gives a plain `str` again, which is then escaped."""


Content = str | Iterable["Content"] | None
_VOID = ("img", "input", "meta")


def _join(content: Content) -> Html:
    if isinstance(content, Html):
        return content
    if isinstance(content, str):
        return Html(escape(visible(content), quote=False))
    return Html("".join(map(_join, content or ())))


def tag(selector: str, *content: Content, **attributes: str | None) -> Html:
    """An element, named as in CSS: tag("p.dim", "words", id="first")."""
    name, *classes = selector.split(".")
    given = {"class": " ".join(filter(None, classes)) or None, **attributes}
    written = "".join(
        f' {key.replace("_", "-")}="{escape(visible(value))}"'
        for key, value in given.items()
        if value is not None
    )
    return Html(f"<{name}{written}>" + ("" if name in _VOID else f"{_join(content)}</{name}>"))


def collapsible(summary: Content, *content: Content, is_open: bool = False) -> Html:
    return tag("details.fold", tag("summary", summary), content, open="" if is_open else None)


def _shown(text: str) -> str:
    return visible(text.replace("\r\n", "\n"))


class _Source:
    """A text that is handed out piece by piece, so that markup can neither lose nor repeat any of it."""

    def __init__(self, text: str, quotes: Iterable[str] = ()) -> None:
        self.text, self.at = _shown(text), 0
        self._quoted = bytearray(len(self.text))
        for quote in filter(None, (_shown(each).strip() for each in quotes)):
            end = 0
            while (start := self.text.find(quote, end)) >= 0:
                end = start + len(quote)
                self._quoted[start:end] = b"\1" * len(quote)

    def line_end(self, limit: int) -> int:
        return self.text.find("\n", self.at, limit) + 1 or limit

    def is_quoted(self, end: int) -> bool:
        return self._quoted.find(1, self.at, end) >= 0

    def take(self, end: int, element: str = "") -> Html:
        """The text from where the last piece ended, with its quoted stretches marked."""
        pieces: list[str] = []
        while self.at < end:
            quoted = self._quoted[self.at]
            change = self._quoted.find(1 - quoted, self.at, end)
            piece = self.text[self.at : end if change < 0 else change]
            pieces.append(tag("mark", piece) if quoted else piece)
            self.at += len(piece)
        return tag(element, pieces) if element and pieces else _join(pieces)

    def signs(self, end: int) -> Html:
        """Markdown's own signs, which show when the reader asks for the text as typed."""
        return self.take(end, "span.sign")


# Code and patches, in colour.

_MAX_HIGHLIGHTED = 50_000  # Characters in a block.
HIGHLIGHT_SECONDS = 1.0
_DEEPEST = 4  # The style sheet has a rule for each depth of indent.
_DIFF = r"diff --git |--- [^\n]*+\n\+\+\+ |@@ -\d|\*\*\* Begin Patch"
_SEARCH = r"<{5,9} SEARCH"
_PATCH = re.compile(rf"(?P<diff>{_DIFF})|{_SEARCH}")
_HAS_SEARCH = re.compile(rf"^{_SEARCH}", re.MULTILINE)
_DIFF_LINE = re.compile(
    r"[-+ @\\]|\n(?=[-+ @])|\*\*\* |diff --git |index \w+\.\.|(?:new|old|deleted) (?:file )?mode "
    r"|similarity index |(?:rename|copy) (?:from|to) |Binary files "
)
_REPLACED = re.compile(r">{5,9} REPLACE")


def _end_of_patch(text: str, start: re.Match[str], limit: int) -> int:
    """Where a patch that has no fence ends."""
    at = start.start()
    while at < limit and (not start["diff"] or _DIFF_LINE.match(text, at)):
        is_last = not start["diff"] and _REPLACED.match(text, at)
        at = text.find("\n", at, limit) + 1 or limit
        if is_last:
            break
    return at


def _code(source: _Source, end: int, language: str, indent: int = 0) -> Html:
    text = source.text[source.at : end]
    lines = text.removesuffix("\n").split("\n")
    start = _PATCH.match(text)
    if _HAS_SEARCH.search(text):
        tones = list(_replacement_tones(lines))
    elif language in ("diff", "patch", "udiff") or start:
        tones = list(_diff_tones([line[indent:] if line[:indent].isspace() else line for line in lines]))
    else:
        return tag("div.code", _coloured(source, end, _rows(lines, language, len(text))))
    return tag("div.code.patch", (source.take(source.line_end(end), f"div.{tone}") for tone in tones))


def _diff_tones(lines: list[str]) -> Iterator[str]:
    for before, line, after in zip(["", *lines], lines, [*lines[1:], ""], strict=False):
        names_file = (line[:4], after[:4]) == ("--- ", "+++ ") or (before[:4], line[:4]) == ("--- ", "+++ ")
        if names_file or line.startswith(("diff ", "*** ")):
            yield "file"
        else:
            yield {"+": "added", "-": "removed", "@": "hunk"}.get(line[:1], "")


def _replacement_tones(lines: list[str]) -> Iterator[str]:
    tone = ""
    for line in lines:
        if _HAS_SEARCH.match(line):
            tone = "removed"
        elif tone == "removed" and re.fullmatch(r"={5,9}\s*", line):
            tone = "added"
        elif _REPLACED.match(line):
            tone = ""
        else:
            yield tone
            continue
        yield "hunk"


def _coloured(source: _Source, end: int, rows: list[Row]) -> Iterator[Html]:
    for row in rows:
        # A line that wraps goes on beyond its own indent, so that the code keeps its shape.
        lead = source.text[source.at : source.at + 4 * _DEEPEST].expandtabs(4)
        depth = min((len(lead) - len(lead.lstrip(" "))) // 4, _DEEPEST)
        spans = [source.take(source.at + len(text), role and f"span.{role}") for text, role in row]
        yield tag(f"div.in{depth}", spans, source.take(source.line_end(end)))
    yield source.take(end)


def _rows(lines: list[str], language: str, size: int) -> list[Row]:
    """The lines in colour, unless the block is huge or its lexer is stuck."""
    if not 0 < size <= _MAX_HIGHLIGHTED:
        return []
    return list(map(Highlighter(lines, language, HIGHLIGHT_SECONDS).row, range(len(lines))))


# Prose, as `markdown_parser` reads it for the screen too.

MAX_FORMATTED = 200_000  # Characters. A longer text is whole, but plain.
_DEEPEST_INDENT = 24
_EMPHASIS = {"both": "b.em", "strong": "b", "em": "i", "code": "code"}
_FENCE_SIGNS = re.compile(r"[ \t]*(?:`{3,}|~{3,})\n?")


def prose(text: str, quotes: Iterable[str] = ()) -> Html:
    source = _Source(text, quotes)
    if len(source.text) > MAX_FORMATTED:
        return tag("div.text", _code(source, len(source.text), ""))
    return tag("div.text", _blocks(source))


def verbatim(text: str, language: str = "", quotes: Iterable[str] = ()) -> Html:
    source = _Source(text, quotes)
    return tag("div.text", _code(source, len(source.text), language))


def _blocks(source: _Source) -> Iterator[Html]:
    text = source.text
    # The fences in a bare diff belong to the files that it changes.
    if (start := _PATCH.match(text)) and start["diff"]:
        yield _code(source, _end_of_patch(text, start, len(text)), "diff")
    offset = source.at
    for fence in fences(text[offset:]):
        yield from _lines(source, offset + fence.start)
        yield tag(
            "div.block",
            _fence_line(source, offset + fence.code_start),
            _code(source, offset + fence.code_end, fence.language, len(fence.lead)),
            _fence_line(source, offset + fence.end),
        )
    yield from _lines(source, len(text))


def _fence_line(source: _Source, end: int) -> Html:
    signs = _FENCE_SIGNS.match(source.text, source.at, end)
    return tag("div.fence", signs and source.signs(signs.end()), source.take(end, "span"))


def _lines(source: _Source, limit: int) -> Iterator[Html]:
    text = source.text
    while source.at < limit:
        end = source.line_end(limit)
        if text[source.at : end].isspace():
            yield source.take(end, "div.gap")
        elif start := _PATCH.match(text, source.at, limit):
            yield _code(source, _end_of_patch(text, start, limit), "diff")
        elif isinstance(block := block_at(text, source.at, limit), MarkdownTable):
            yield tag("div.scroll", tag("table", _table_rows(source, block)))
        elif isinstance(block, DisplayFormula):
            end, formula = source.at + len(block.source), as_maths(block.latex, block.kind)
            yield tag("div.formula", _maths(source, end, formula)) if formula else source.take(end, "div")
        else:
            yield _line(source, end)


def _line(source: _Source, end: int) -> Html:
    start, line = source.at, source.text[source.at : end].removesuffix("\n")
    if (prefix := prefix_of(line.expandtabs(4))) is None:
        return tag("div.rule", source.signs(end))

    def place(column: int) -> int:
        """A column's place in the source, whose tabs are not expanded."""
        return start + bisect_left(range(column), column, key=lambda size: len(line[:size].expandtabs(4)))

    marker_end = prefix.length - len(prefix.heading)
    is_item = prefix.marker and not prefix.quotes and marker_end <= _DEEPEST_INDENT
    marker = source.take(place(marker_end), "span.marker") if is_item else None
    hashes = source.take(place(prefix.length), "span.dim") if prefix.heading else None
    classes = ".quote" * bool(prefix.quotes) + ".heading" * bool(prefix.heading)
    words = tag(("span" if is_item else "div") + classes, hashes, _inline(source, end))
    return tag("div.item", marker, words) if is_item else words


def _table_rows(source: _Source, table: MarkdownTable) -> Iterator[Html]:
    yield tag("tr", _cells(source, table, table.header, "th"))
    yield tag("tr.sign", source.take(source.at + len(table.divider), "td"))
    for row in table.rows:
        yield tag("tr", _cells(source, table, row, "td"))


def _cells(source: _Source, table: MarkdownTable, row: str, element: str) -> Iterator[Html]:
    at, ranges = source.at, table.cell_ranges(row.replace("\t", " "))
    for (start, end), (following, _) in pairwise([*ranges, (len(row), len(row))]):
        yield tag(element, source.signs(at + start), _inline(source, at + end), source.signs(at + following))


def _inline(source: _Source, end: int) -> Html:
    start, pieces = source.at, list[str]()
    for found in INLINE.finditer(source.text[start:end]):
        kind = found.lastgroup or ""
        pieces.append(source.take(start + found.start()))
        if kind in _EMPHASIS and found[kind].strip():
            pieces.append(source.signs(start + found.start(kind)))
            inner_end = start + found.end(kind)
            inner = source.take(inner_end) if kind == "code" else _inline(source, inner_end)
            pieces += [tag(_EMPHASIS[kind], inner), source.signs(start + found.end())]
        elif kind not in (*_EMPHASIS, "link") and (formula := as_maths(found[kind], kind)):
            pieces.append(_maths(source, start + found.end(), formula.replace("\n", "; ")))
    return Html("".join([*pieces, source.take(end)]))


def _maths(source: _Source, end: int, formula: str) -> Html:
    # A quote is evidence, so it shows as it was typed.
    if source.is_quoted(end):
        return source.take(end)
    return tag("span.maths", source.signs(end), data_formula=formula)
