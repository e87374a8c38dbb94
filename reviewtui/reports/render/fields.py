"""Draws a reply that is JSON as its fields. Its lines stay those of the source, with the fields as insets."""

import json
import re
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from reviewtui.answers.json_reply import json_reply
from reviewtui.answers.loose_json import STRING
from reviewtui.answers.masking import masked_code, masked_outside_code
from reviewtui.reports.render.inline import INLINE, Mask, as_maths, inline, unmasked
from reviewtui.reports.render.lines import PIECE, Inset, Line, no_parts
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.maths import COMMANDS
from reviewtui.reports.render.sentences import sentences
from reviewtui.reports.render.spans import GUTTER, Row, wrap
from reviewtui.text import visible

# A value with its key, if it has one. A row of numbers is one value, and so is an empty list or object.
_ENTRY = re.compile(
    rf"(?:(?P<key>{STRING})\s*:\s*)?(?:(?P<text>{STRING})|(?P<plain>[-+.\w]+|\[[-+.,\w\s]{{0,500}}\]|\{{\s*\}})"
    r"|(?P<open>[\[{]))|(?P<close>[\]}])"
)
_ESCAPE = re.compile(r"(?i:\\ud[89ab]..\\ud[c-f]..)|\\u....|\\(?=(?P<word>[bfnrt][a-z][A-Za-z]*))?.")
_BARE_LATEX = re.compile(r"(?<![A-Za-z:.\\])\\[A-Za-z]{2}")
_MOST_BESIDE = 400
_BULLET, _BAR = "• ", "│ "


class _String(NamedTuple):
    text: str
    offsets: list[int]  # Where each character is written in the reply, and where the last ends.
    kept: set[str]  # Escapes left as written, such as the \f of \frac, which JSON reads as a form feed.


def _unescaped(token: re.Match[str], group: str) -> _String:
    source, base = (token[group] or "")[1:-1], token.start(group) + 1
    formulas = cache(lambda: [found.span() for found in INLINE.finditer(source) if found["dollar"]])

    def in_formula(at: int) -> bool:
        number = bisect_left(formulas(), (at,))
        return number > 0 and at < formulas()[number - 1][1]

    text, offsets, kept, position = "", list[int](), set(), 0
    for escape in _ESCAPE.finditer(source):
        text += source[position : escape.start()]
        offsets += range(base + position, base + escape.start() + 1)
        word, position = escape["word"], escape.end()
        # Before a word, a line break or an indent is meant, unless the two make a command.
        is_spacing = word and (word[0] == "n" or (word[0] == "t" and text[-1:] in "\n\t"))
        if word and (not is_spacing or word in COMMANDS or in_formula(escape.start())):
            kept.add(escape[0])
            text, position = text + "\\", escape.start() + 1
        else:
            text += json.loads(f'"{escape[0]}"')
    offsets += range(base + position, base + len(source) + 1)
    return _String(text + source[position:], offsets, kept)


def _label(token: re.Match[str], value: _String, mask: Mask, width: int) -> list[Row]:
    """A key, with its value if that stands beside it. A string keeps its quotes, so that "5" is not 5."""
    key = _unescaped(token, "key").text.replace("\n", "␊")
    # Masked together too, since a key such as "author" says what the name beside it is.
    key, text = masked_code(visible(f"{key}\n{value.text}").expandtabs(4), mask).split("\n")
    row = [(masked_outside_code(key, mask) or '""', "key"), (": ", "faint")] if token["key"] else []
    if token["plain"]:
        row.append((" ".join(token["plain"].split()), "number"))
    elif value.offsets:
        is_bare = _BARE_LATEX.search(text) and not INLINE.search(text) and not value.kept
        formula = as_maths(masked_outside_code(text, mask), "bare") if is_bare else None
        shown = [(formula.replace("\n", "; "), "maths")] if formula else inline(text, mask)
        row += [('"', "faint"), *shown, ('"', "faint")]
    rows = wrap(row, width, [], [("  ", GUTTER)]) if row else []
    warning = f"⚠ single backslash, shown as written: {' '.join(sorted(value.kept))}"
    return rows + wrap([(warning, f"{GUTTER} warn")], width, [], []) if value.kept else rows


def _indented(line: Line, first: str, rest: str) -> Line:
    def layout(width: int) -> list[Row]:
        hidden = max(0, len(first) - min(width // 2, width - 4))
        return [
            [((rest if number else first)[hidden:], f"{GUTTER} faint"), *row]
            for number, row in enumerate(line.rows(width - len(first) + hidden))
        ]

    return Line(line.source, layout, parts=line.parts)


def _entry(token: re.Match[str], indent: str, mask: Mask) -> Iterator[Inset]:
    """A key and its value. More than a sentence stands under its key, where each can be quoted."""
    value = _unescaped(token, "text") if token["text"] else _String("", [], set())
    is_under = len(value.text) > _MOST_BESIDE or "\n" in value.text or len(sentences(value.text)) > 1
    start, blank = token.start(), " " * len(indent)
    end = max(start, token.end("key")) if is_under or token["open"] else token.end()
    beside = _String("", [], value.kept) if is_under else value
    label = Line(token.string[start:end], partial(_label, token, beside, mask))
    yield Inset(_indented(label, indent, blank), range(start, end + 1))
    first, position = blank if token["key"] or value.kept else indent, 0
    for line in markdown_lines(value.text, mask) if is_under else ():
        offsets = value.offsets[position : position + len(line.source) + 1]
        yield Inset(_indented(line, first + _BAR, blank + _BAR), offsets)
        # A fence may have no row to bear the bullet.
        first, position = first if line.parts is no_parts else blank, position + len(line.source)


def _insets(text: str, start: int, end: int, mask: Mask) -> Iterator[Inset]:
    indent = ""
    for number, token in enumerate(_ENTRY.finditer(text, start, end)):
        if token["close"]:
            indent = indent[:-2]
        elif token["open"] and not token["key"]:
            indent += _BULLET if number else ""
        else:
            yield from _entry(token, indent if token["key"] else indent + _BULLET, mask)
            indent = " " * (len(indent) + 2 * bool(token["open"]))


def _lines(
    text: str, start: int, end: int, insets: Iterable[Inset], code: Callable[[], str]
) -> Iterator[Line]:
    """The source's lines, each with its insets. A long one is cut between two of them."""

    def line(stop: int) -> Line:
        own = [Inset(each.line, [at - start for at in each.offsets]) for each in held]
        return Line(
            text[start:stop],
            lambda width: [row for each in own for row in each.line.rows(width)],
            code,
            parts=lambda _: [
                (offsets[a], offsets[b]) for inner, offsets in own for a, b in inner.parts(inner.source)
            ],
            insets=own,
        )

    held: list[Inset] = []
    position = start
    for inset in chain(insets, [None]):
        upto = inset.offsets[0] if inset else end
        while stop := text.find("\n", position, upto) + 1:
            yield line(stop)
            start, position, held = stop, stop, []
        if upto - start > (PIECE // 2 if inset else 0):
            yield line(upto)
            start, held = upto, []
        if inset:
            held.append(inset)
            position = inset.offsets[-1]


def reply_lines(text: str, mask: Mask = unmasked, checked: Collection[int] = ()) -> Iterator[Line]:
    """A reply's lines: as fields if it is JSON that no check ran as code, and else as markdown."""
    if checked or not (reply := json_reply(text)):
        yield from markdown_lines(text, mask, checked)
        return
    start, code_start, code_end, end = reply
    opening, code = text[start:code_start], lambda: text[code_start:code_end]
    title = [
        ("JSON", "dim strong"),
        (f" · fenced with {opening.strip()}" if opening else " · no fence", "faint em"),
    ]
    yield from markdown_lines(text[:start], mask)
    yield Line(opening, lambda width: wrap(title, width, [], []), code, parts=no_parts)
    yield from _lines(text, code_start, code_end, _insets(text, code_start, code_end, mask), code)
    yield from [Line(text[code_end:end], lambda width: [], code, parts=no_parts)] if opening else ()
    yield from markdown_lines(text[end:], mask)
