"""LaTeX, markdown and Unicode maths as one plain notation, with the boxed and bold stretches noted."""

import re
import unicodedata
from functools import partial
from typing import NamedTuple

from reviewtui.answers import latex
from reviewtui.answers.latex import GREEK, Group, Latex, LatexCommand, LatexNode
from reviewtui.checks.builtin.model import UnreadableError
from reviewtui.checks.builtin.shapes import without_thousands

_SIGNS = {
    **GREEK,
    **{f"var{name}": GREEK[name] for name in ("epsilon", "theta", "phi", "rho")},
    **{"times": "×", "cdot": "·", "cdotp": "·", "ast": "*", "div": "÷", "pm": "±", "mp": "±", "ell": "l"},
    **{"approx": "≈", "simeq": "≈", "sim": "~", "equiv": "=", "ne": "≠", "neq": "≠", "infty": "∞"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "lt": "<", "gt": ">", "ll": "<", "gg": ">"},
    **{"circ": "°", "degree": "°", "AA": "Å", "euro": "€", "pounds": "£", "$": "＄", "\\": " ; "},
    **{"leqslant": "≤", "geqslant": "≥", "cup": "∪", "in": "∈", "emptyset": "∅", "varnothing": "∅"},
    **{"lfloor": "⌊", "rfloor": "⌋", "lceil": "⌈", "rceil": "⌉", "langle": "(", "rangle": ")"},
    **{"lbrace": "{", "rbrace": "}", "lbrack": "[", "rbrack": "]", "overrightarrow": ""},
    **dict.fromkeys(("vert", "lvert", "rvert", "mid"), "|"),
    **dict.fromkeys(("dots", "ldots", "cdots"), "..."),
    **dict.fromkeys(("Rightarrow", "implies", "therefore", "rightarrow"), " ; so "),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad", "(", ")", "[", "]"), " "),
    **dict.fromkeys(("!", "left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "rm", "bf"), ""),
    **dict.fromkeys(("Bigl", "Bigr", "bigg", "Bigg", "large", "Large", "textstyle", "checkmark"), ""),
}
_BOLD_ON, _BOLD_OFF, _BOX_ON, _BOX_OFF = _MARKS = "\x02\x03\x04\x05"
_BOLD = re.compile(r"(?<![\w)}*])(\*\*\*?|__)(?=[^\s*_])(.+?)(?<=\S)\1(?![\w(])", re.ASCII)
_ITALIC = re.compile(r"(?<![^\s(])([*_])(?=[^\s*_])([^*_]+)(?<=\S)\1(?![^\s.,;:)])")
_DOLLAR_MATHS = re.compile(r"\$\$|(?<!\\)\$((?:\\.|[^$\\])+)\$(?!\d)")
# Struck-out text, and the calculator notes that some models learnt to write: <<5*20=100>>100.
_NOT_MEANT = re.compile(r"~~[^~]+~~|<<[^<>=]+=[^<>=]+>>")
_FUNCTION = re.compile(r"(arc)?(sin|cos|tan|cot|sec|csc)h?|ln|log|exp")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ]+")
_SUBSCRIPTS = re.compile("[₀-₉ₐ-ₜᵢ]+")
_DASHES = str.maketrans({**dict.fromkeys("−–‐‑‒", "-"), **dict.fromkeys("⋅∙•", "·"), "∕": "/", "’": "'"})
_MATRIX = re.compile(
    r"(?:\\begin\{[pb]matrix\}|(?:\\left)?[(\[] ?\\begin\{array\}\{\w{1,20}\})(.{1,2000}?)"
    r"(?:\\end\{[pb]matrix\}|\\end\{array\} ?(?:\\right)?[)\]])"
)
_UNSIGNED = re.compile(r"\d+(\.\d+)?")
_narrow = partial(unicodedata.normalize, "NFKC")

TextRange = tuple[int, int]


class PlainText(NamedTuple):
    """A text in plain notation, with the stretches that were bold or boxed."""

    text: str
    bold: list[TextRange]
    boxes: list[TextRange]


def _sequence(nodes: list[LatexNode]) -> str:
    parts, rest = [], nodes[::-1]
    while rest:
        node, following = rest.pop(), rest[-1] if rest else ""
        if node == "^" and isinstance(following, Group):
            parts.append(f"^({_written(rest.pop()).strip()})")
        elif node == "_" and not isinstance(following, str):
            parts.append("_" + re.sub(r"\W", "", _written(rest.pop())) + " ")
        elif isinstance(node, Group) and "," in node.nodes[1:-1]:
            inside = _written(node)
            parts.append(inside if re.fullmatch(r" ?[\d.]+(,\d{3})+[\d. ]*", inside) else f"{{{inside}}}")
        elif node in ("&", "~") and not (isinstance(following, str) and re.match(r"[ \d]", following)):
            parts.append(" ")
        else:
            parts.append(_written(node))
    return "".join(parts)


def _written(node: LatexNode) -> str:
    if not isinstance(node, LatexCommand):
        return node if isinstance(node, str) else _sequence(node.nodes)
    name, given = node.name, [_written(each) for each in node.arguments]
    if name in _SIGNS:
        return _SIGNS[name]
    if name in (*latex.BOLD, "textbf"):
        return _BOLD_ON + given[0] + _BOLD_OFF
    if name in (*latex.WORDS, *latex.STYLES, "SI", "qty"):
        return " ".join(given)
    if name in ("boxed", "fbox"):
        return _BOX_ON + given[0] + _BOX_OFF
    if name in latex.FRACTIONS:
        above, below = (without_thousands(each.strip()) for each in given)
        if _UNSIGNED.fullmatch(above) and below.isdecimal():
            return f" {above}⁄{below} "
        return f"(({above})/({below}))"
    if name == "sqrt":
        return f"(({given[0]})^(1/({_written(node.degree)})))" if node.degree else f"√({given[0]})"
    if name == "binom":
        return f" binomial({given[0]}, {given[1]})"
    if name == "mathbb":
        return f" {given[0]}_set "
    if name == "vec":
        return given[0]
    if name in latex.LAYOUT:
        return " "
    if name in ("overline", "bar", "dot", "ddot", "hat"):
        return f"{given[0]}_{name} "
    if _FUNCTION.fullmatch(name):
        return f" {name}"
    # An unknown command stays one, so that what it applies to is not read as if it stood alone.
    return f" \\{name} {''.join(given)}" if name.isalpha() else name


def _without_dollars(match: re.Match[str]) -> str:
    inside = match[1] or ""
    is_maths = inside == inside.strip() or inside[0] == inside[-1] == " " or "\\" in inside
    return f" {inside} " if is_maths else match[0]


def _as_rows(matrix: re.Match[str]) -> str:
    """A matrix as ((a, b), (c, d)), and a single row or column as (a, b)."""
    rows = [row.split("&") for row in matrix[1].split("\\\\") if row.strip()]
    written = ", ".join(f"({', '.join(row)})" if len(row) > 1 else row[0] for row in rows)
    return f" ({written}) " if len(rows) > 1 else f" {written} "


def to_plain(source: str) -> PlainText:
    text = re.sub(r"[\x00-\x08\u200b-\u200d\u2060`]", "", source)
    text = _DOLLAR_MATHS.sub(_without_dollars, re.sub(r"\s", " ", _NOT_MEANT.sub("", text)))
    text = _MATRIX.sub(_as_rows, text).replace("根号", "√").replace("⩽", "≤").replace("⩾", "≥")
    text = _BOLD.sub(rf"{_BOLD_ON}\2{_BOLD_OFF}", text)
    text = re.sub(r"<sup>([^<]{1,20})</sup>", r"^(\1)", _ITALIC.sub(r"\2", text))
    text = re.sub(r"</?[a-z_]{2,20}>|</?[bip]>", " ", text)
    text = _SUPERSCRIPTS.sub(lambda run: f"^({_narrow(run[0])})", text)
    text = _SUBSCRIPTS.sub(lambda run: f"_{_narrow(run[0])} ", text)
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0> ", text.replace("º", "°").replace("，", ", "))
    try:
        text = _narrow(_sequence(Latex(text).nodes)).translate(_DASHES)
    except RecursionError as error:
        raise UnreadableError(f"Nothing to read: {error}.") from None
    text = re.sub(r"\^ ?(?:°|\(°\))", "°", text).replace("log _", "log_")
    return _with_spans(text)


def stated(source: str) -> str:
    """A check's own value in plain notation, without the full stop or the dollars of a pasted answer."""
    source = source.strip().removesuffix(".")
    if source.count("$") > 1 and source.endswith("$"):
        source = re.sub(r"(?<!\\)\$", " ", source)
    return to_plain(source).text.removesuffix(".").strip()


def _with_spans(marked: str) -> PlainText:
    characters: list[str] = []
    opened: dict[str, list[int]] = {_BOLD_ON: [], _BOX_ON: []}
    closed: dict[str, list[TextRange]] = {_BOLD_ON: [], _BOX_ON: []}
    for character in marked:
        if character in opened:
            opened[character].append(len(characters))
        elif character in _MARKS:
            if opened[kind := chr(ord(character) - 1)]:
                closed[kind].append((opened[kind].pop(), len(characters)))
        elif character != " " or (characters and characters[-1] != " "):
            characters.append(character)
    return PlainText("".join(characters).rstrip(), closed[_BOLD_ON], closed[_BOX_ON])
