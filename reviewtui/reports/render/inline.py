"""One line of prose to spans. What is not certainly markup stays as typed."""

import re
from collections.abc import Callable

from reviewtui.answers.fences import CODE_SPAN
from reviewtui.answers.masking import masked_outside_code
from reviewtui.reports.render.maths import to_unicode
from reviewtui.reports.render.spans import Row

# Hides names in prose.
Mask = Callable[[str], str]

# Only ASCII counts as a word here: 2*3*4 is arithmetic, but Japanese has no spaces around its bold.
_BEFORE, _AFTER = r"(?<![A-Za-z0-9*\\)\]/_])", r"(?![A-Za-z0-9*(/_])"
INLINE = re.compile(
    # The first test spares most characters all the others.
    r"(?=[`$\\*h])(?:"
    + "|".join(
        (
            CODE_SPAN,
            r"(?<![A-Za-z0-9_$])\$\$(?P<display>(?:\\.|[^$\\]){1,1000}+)\$\$",
            r"(?<![A-Za-z0-9/\\^'\"])\\\((?P<round>(?:[^\\]|\\[^()]){1,500}+)\\\)(?![/\\*$])",
            r"(?<![!-9;-~])\\\[(?P<square>(?:[^\\]|\\[^\[\]]){1,1000}+)\\\](?![/\\*$])",
            r"(?<![A-Za-z0-9$\\\"'/])\$(?P<dollar>(?![\s{)\]])(?:\\.|[^$\\\"`]){1,300}+(?<![\s\\/:,(\[=-])"
            r"| (?=[^$]{0,300}?(?:\\[A-Za-z]|\^| = ))[^$\"`]{1,300}+(?<= ))\$(?![A-Za-z0-9$_{(?@#*])",
            rf"{_BEFORE}\*\*\*(?P<both>[^\s*][^*]{{0,500}}?)(?<!\s)\*\*\*{_AFTER}",
            rf"{_BEFORE}\*\*(?P<strong>[^\s*/,)](?:(?! \*\*\w).){{0,500}}?)(?<![\s/(,])\*\*"
            r"(?:(?![A-Za-z0-9*/])|(?<=[:：]\*\*)(?=\w))",
            rf"{_BEFORE}(?<!\w)\*(?P<em>[\w\"“`][^*]{{0,300}}+)(?<![\s\\/(,])\*{_AFTER}(?!\.?\w)",
            r"(?P<link>https?://[!#-&*-;=?-Z^-z|~]{1,500}(?<![.,;:!?*`]))",
        )
    )
    + ")"
)
_MAYBE_MARKUP = re.compile(r"[`$\\*]|://")
EMPHASIS = {"both": "strong em", "strong": "strong", "em": "em"}
_PATTERN = re.compile(r"\.\*|\[(?:0-9|a-z|A-Z|\^)|\\\*")
_COMMAND = re.compile(r"\\[A-Za-z,;%]|[_^]\{")
_PRICES_OR_VARIABLES = re.compile(
    r"[A-Za-z]{4}|[A-Za-z]{2} [A-Za-z]{2}|[A-Z]{2}_|_[A-Za-z]{2}|^\d\S* [A-Za-z]{2}|^\d\S*[、。]"
)


def unmasked(text: str) -> str:
    return text


def inline(text: str, mask: Mask = unmasked, role: str = "") -> Row:
    # Masked as a whole, since markup may stand between "I am" and the name.
    text = text if mask is unmasked else masked_outside_code(text, mask)
    row: Row = []
    position = 0
    for found in INLINE.finditer(text) if _MAYBE_MARKUP.search(text) else ():
        row.append((text[position : found.start()], role))
        position, kind = found.end(), found.lastgroup or ""
        if kind == "code":
            row.append((found["code"] if found["code"].strip() else found[0], f"{role} literal"))
        elif kind in EMPHASIS:
            row += inline(found[kind], role=f"{role} {EMPHASIS[kind]}")
        elif kind == "link":
            row.append((found[0], f"{role} link"))
        elif formula := as_maths(found[kind], kind):
            row.append((formula.replace("\n", "; "), f"{role} maths"))
        else:
            row.append((found[0], role))
    row.append((text[position:], role))
    return [span for span in row if span[0]]


def as_maths(text: str, kind: str) -> str | None:
    """The text in Unicode if it is maths, and not prices, variables or a regex in the same signs."""
    if _COMMAND.search(text):
        certain = True
    elif kind == "dollar":
        certain = not _PRICES_OR_VARIABLES.search(text)
    elif re.search(r"[=^]|\d ?[-+*/] ?\d", text):
        certain = True
    else:
        certain = not re.search(r"[a-z]{3}|\s[a-z]{2}\s*$", text) and (kind != "square" or text[0].isspace())
    return to_unicode(text) if certain and not _PATTERN.search(text) else None
