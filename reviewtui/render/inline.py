"""One line of prose to spans. What is not certainly markup stays as typed."""

import re
from collections.abc import Callable

from reviewtui.render.maths import to_unicode
from reviewtui.render.spans import Row

# Hides names in prose.
Mask = Callable[[str], str]

CODE_SPAN = r"(?<!`)(?P<ticks>`{1,4})(?!`)(?P<code>.{1,1000}?)(?<!`)(?P=ticks)(?!`)"
# Only ASCII counts as a word here: 2*3*4 is arithmetic, but Japanese has no spaces around its bold.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9*\\)\]/_])", r"(?![A-Za-z0-9*(/_])"
_INLINE = re.compile(
    "|".join(
        (
            CODE_SPAN,
            r"(?<![\w$])\$\$(?P<display>[^$]{1,1000})\$\$",
            r"(?<![A-Za-z0-9/\\^'\"])\\\((?P<round>[^*]{1,500}?)\\\)(?![/\\*$])",
            r"(?<!\S)\\\[(?P<square>(?=.{0,1000}?[\\=^_].*\\\])[^*]{1,1000}?)\\\](?![/\\*$])",
            r"(?<![A-Za-z0-9$\\\"'/])\$(?P<dollar>[^\s${][^$\"`]{0,300}?)(?<![\s\\/:,-])\$(?![A-Za-z0-9$_{(?@#*])",
            rf"{_BEFORE}\*\*\*(?P<both>[^\s*][^*]{{0,500}}?)(?<!\s)\*\*\*{_AFTER}",
            rf"{_BEFORE}\*\*(?P<strong>[^\s*/,)].{{0,500}}?)(?<![\s/(,])\*\*(?![A-Za-z0-9*/])",
            rf"{_BEFORE}\*(?P<em>[\w\"“`][^*]{{0,300}}?)(?<![\s\\/(,])\*{_AFTER}(?!\.\w)",
            r"(?P<link>https?://[!#-&*-;=?-Z^-z|~]{1,500}(?<![.,;:!?*`]))",
        )
    )
)
_MAYBE_MARKUP = re.compile(r"[`$\\*]|://")
_EMPHASIS = {"both": "strong em", "strong": "strong", "em": "em"}
_CODE_SPANS = re.compile(CODE_SPAN)


def unmasked(text: str) -> str:
    return text


def inline(text: str, mask: Mask = unmasked, role: str = "") -> Row:
    row: Row = []
    position = 0
    for found in _INLINE.finditer(text) if _MAYBE_MARKUP.search(text) else ():
        row.append((mask(text[position : found.start()]), role))
        position, kind = found.end(), found.lastgroup or ""
        if kind == "code":
            row.append((found["code"] if found["code"].strip() else found[0], f"{role} literal"))
        elif kind in _EMPHASIS:
            row += inline(found[kind], mask, f"{role} {_EMPHASIS[kind]}")
        elif kind == "link":
            row.append((mask(found[0]), f"{role} link"))
        elif (kind != "dollar" or _is_formula(found[kind])) and (formula := to_unicode(found[kind])):
            row.append((mask(formula.replace("\n", "; ")), f"{role} maths"))
        else:
            row.append((mask(found[0]), role))
    row.append((mask(text[position:]), role))
    return [span for span in row if span[0]]


def _is_formula(text: str) -> bool:
    """Between single dollars, words mean prices or shell variables."""
    return "\\" in text or not re.search(r"[A-Za-z]{4}|[A-Za-z]{2} [A-Za-z]{2}|[A-Z]{2}_|_[A-Za-z]{2}", text)


def masked_outside_code(line: str, mask: Mask) -> str:
    pieces, position = [], 0
    for found in _CODE_SPANS.finditer(line):
        pieces += [mask(line[position : found.start()]), found[0]]
        position = found.end()
    return "".join(pieces) + mask(line[position:])
