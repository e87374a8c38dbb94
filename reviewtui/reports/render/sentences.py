"""Cuts a line of prose into sentences. In doubt it cuts, since a quote is easy to extend."""

import re

from reviewtui.reports.render.inline import EMPHASIS, INLINE
from reviewtui.reports.render.lines import Range
from reviewtui.reports.render.markdown_parser import prefix_of

_CLOSERS = r"[\"'”’»)\]*_」』）】]*+"
_END = re.compile(rf"(?<![\s.!?…])[.!?…؟।]++{_CLOSERS}(?=\s)|(?:[。！？｡]|．(?!\d))[。！？]*+{_CLOSERS}")
_WORDS = re.compile(r"\S(?:.*\S)?", re.DOTALL)
# A rule, a heading's underline, or a bar or a formula's sign that is left on its own.
_ONLY_MARKS = re.compile(r"(?:[-=*_~`$\s]|\\[\[\]])*+|(?:```|~~~)\S*\s*")
_NUMBERING = re.compile(r"[\W_]*+(?:\d{1,3}(?:\.\d{1,3})*|[A-Za-z]|[IVX]{2,4})[.．][*_]*|.*[:：][*_]* 1\.")
# Before a small letter, these end no sentence: a short or dotted word, an ellipsis, and quoted speech.
_RUNS_ON = re.compile(r"(?:\b[^\W\d]{1,3}\.|\.\.|…|[\"'”’)])\Z")


def _without_literals(text: str) -> str:
    """The text at the same length, with nothing in its code, formulas and links that could end a sentence."""

    def blanked(found: re.Match[str]) -> str:
        if (kind := found.lastgroup or "") in EMPHASIS:
            return found[0].replace(found[kind], _without_literals(found[kind]), 1)
        return "X" * len(found[0])

    return INLINE.sub(blanked, text)


def sentences(source: str) -> list[Range]:
    """Where a line's sentences are, without the marks of its list, quotation or heading."""
    line = source.rstrip().replace("\t", " ")
    if (prefix := prefix_of(line)) is None or _ONLY_MARKS.fullmatch(line, prefix.length):
        return []
    text, found = _without_literals(line), []
    start = prefix.length + line.startswith("• ", prefix.length)
    for end in (each.end() for each in _END.finditer(text, start)):
        runs_on = text[end : end + 4].lstrip()[:1].islower() and _RUNS_ON.search(text, max(0, end - 5), end)
        if not runs_on and not (end - start < 200 and _NUMBERING.fullmatch(text, start, end)):
            found.append(_WORDS.search(text, start, end))
            start = end
    return [words.span() for words in (*found, _WORDS.search(text, start)) if words]
