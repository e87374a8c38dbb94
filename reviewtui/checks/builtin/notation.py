"""LaTeX, markdown and Unicode maths as one plain notation, with the boxed and bold stretches noted."""

import re
import unicodedata
from typing import NamedTuple

from reviewtui.checks.builtin.findings import UnreadableError

MAX_DEPTH = 30
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho _ sigma tau "
    "upsilon phi chi psi omega"
)
GREEK = {name: chr(0x3B1 + place) for place, name in enumerate(_GREEK_NAMES.split()) if name != "_"}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()} | {"hbar": "ħ"}
_SIGNS = {
    **GREEK,
    **{f"var{name}": GREEK[name] for name in ("epsilon", "theta", "phi", "rho")},
    **{"times": "×", "cdot": "·", "cdotp": "·", "ast": "*", "div": "÷", "pm": "±", "mp": "±", "ell": "l"},
    **{"approx": "≈", "simeq": "≈", "sim": "~", "equiv": "=", "ne": "≠", "neq": "≠", "infty": "∞"},
    **{"le": "≤", "leq": "≤", "ge": "≥", "geq": "≥", "lt": "<", "gt": ">", "ll": "<", "gg": ">"},
    **{"circ": "°", "degree": "°", "AA": "Å", "euro": "€", "pounds": "£", "$": "＄", "\\": " ; "},
    **dict.fromkeys(("vert", "lvert", "rvert"), "|"),
    **dict.fromkeys(("dots", "ldots", "cdots"), "..."),
    **dict.fromkeys(("Rightarrow", "implies", "therefore", "rightarrow"), " ; so "),
    **dict.fromkeys((",", ";", ":", " ", "quad", "qquad", "(", ")", "[", "]"), " "),
    **dict.fromkeys(("!", "left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "rm", "bf"), ""),
    **dict.fromkeys(("Bigl", "Bigr", "bigg", "Bigg", "large", "Large", "textstyle", "checkmark"), ""),
}
_WRAPPERS = {"text", "textrm", "textit", "textnormal", "mathrm", "mathit", "operatorname", "mbox"}
_WRAPPERS |= {"num", "si", "unit", "underline", "emph", "mathsf", "texttt"}
_BOLD_COMMANDS = {"textbf", "mathbf", "boldsymbol", "bm"}
_BOLD_ON, _BOLD_OFF, _BOX_ON, _BOX_OFF = _MARKS = "\x02\x03\x04\x05"
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)
_BOLD = re.compile(r"(?<![\w)}*])(\*\*\*?|__)(?=[^\s*_])(.+?)(?<=\S)\1(?![\w(])", re.ASCII)
_ITALIC = re.compile(r"(?<![^\s(])([*_])(?=[^\s*_])([^*_]+)(?<=\S)\1(?![^\s.,;:)])")
_DOLLAR_MATHS = re.compile(r"\$\$|(?<!\\)\$((?:\\.|[^$\\])+)\$(?!\d)")
# Struck-out text, and the calculator notes that some models learnt to write: <<5*20=100>>100.
_NOT_MEANT = re.compile(r"~~[^~]+~~|<<[^<>=]+=[^<>=]+>>")
_FUNCTION = re.compile(r"(arc)?(sin|cos|tan|cot|sec|csc)h?|ln|log|exp")
_SUPERSCRIPTS = re.compile("[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿˣ]+")
_SUBSCRIPTS = re.compile("[₀-₉ₐ-ₜᵢ]+")
_DASHES = str.maketrans({**dict.fromkeys("−–‐‑‒", "-"), **dict.fromkeys("⋅∙•", "·"), "∕": "/", "’": "'"})
_SIMPLE_NUMBER = re.compile(r"-?\d+(\.\d+)?")

Span = tuple[int, int]


class Plain(NamedTuple):
    text: str
    bold: list[Span]
    boxes: list[Span]


class _Latex:
    def __init__(self, source: str) -> None:
        self._tokens = _TOKEN.findall(source)[::-1]

    def group(self, depth: int, closing: str = "") -> str:
        parts = []
        while self._tokens and (token := self._tokens.pop()) != closing:
            parts.append(self._convert(token, depth))
        return "".join(parts)

    def _argument(self, depth: int) -> str:
        while self._tokens[-1:] == [" "]:
            self._tokens.pop()
        return self._convert(self._tokens.pop(), depth + 1) if self._tokens else ""

    def _convert(self, token: str, depth: int) -> str:
        if depth > MAX_DEPTH:
            raise UnreadableError(f"Nothing to read: braces are nested more than {MAX_DEPTH} deep.")
        if token == "{":
            return self.group(depth + 1, "}")
        if token == "^" and self._tokens[-1:] == ["{"]:
            return f"^({self._argument(depth).strip()})"
        if token == "_" and self._tokens and (self._tokens[-1] == "{" or self._tokens[-1][0] == "\\"):
            return "_" + re.sub(r"\W", "", self._argument(depth)) + " "
        if token in "&~" and self._tokens[-1:] != [" "] and not "".join(self._tokens[-1:]).isdigit():
            return " "
        return self._command(token[1:], depth) if token[0] == "\\" and token[1:] else token

    def _command(self, name: str, depth: int) -> str:
        if name in _SIGNS:
            return _SIGNS[name]
        if name in _WRAPPERS:
            return self._argument(depth)
        if name in _BOLD_COMMANDS:
            return _BOLD_ON + self._argument(depth) + _BOLD_OFF
        if name in ("boxed", "fbox"):
            return _BOX_ON + self._argument(depth) + _BOX_OFF
        if name in ("frac", "dfrac", "tfrac", "cfrac"):
            above, below = self._argument(depth).strip(), self._argument(depth).strip()
            if _SIMPLE_NUMBER.fullmatch(above) and above[0] != "-" and below.isdecimal():
                return f" {above}⁄{below} "
            return f"(({above})/({below}))"
        if name == "sqrt":
            if self._tokens[-1:] != ["["]:
                return f"√({self._argument(depth)})"
            self._tokens.pop()
            degree = self.group(depth + 1, "]")
            return f"(({self._argument(depth)})^(1/({degree})))"
        if name in ("SI", "qty"):
            return f"{self._argument(depth)} {self._argument(depth)}"
        if name in ("begin", "end", "tag", "label", "color", "hspace"):
            self._argument(depth)
            return " "
        if name in ("overline", "bar", "dot", "ddot", "hat"):
            return f"{self._argument(depth)}_{name} "
        if _FUNCTION.fullmatch(name):
            return f" {name}"
        # An unknown command stays one, so that what it applies to is not read as if it stood alone.
        return f" \\{name} " if name.isalpha() else name


def _without_dollars(match: re.Match[str]) -> str:
    inside = match[1] or ""
    is_maths = inside == inside.strip() or inside[0] == inside[-1] == " " or "\\" in inside
    return f" {inside} " if is_maths else match[0]


def _narrow(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def plain(source: str) -> Plain:
    text = re.sub(r"[\x00-\x08\u200b-\u200d\u2060`]", "", source)
    text = _DOLLAR_MATHS.sub(_without_dollars, re.sub(r"\s", " ", _NOT_MEANT.sub("", text)))
    text = _BOLD.sub(rf"{_BOLD_ON}\2{_BOLD_OFF}", text)
    text = re.sub(r"<sup>([^<]{1,20})</sup>", r"^(\1)", _ITALIC.sub(r"\2", text))
    text = re.sub(r"</?[a-z_]{2,20}>|</?[bip]>", " ", text)
    text = _SUPERSCRIPTS.sub(lambda run: f"^({_narrow(run[0])})", text)
    text = _SUBSCRIPTS.sub(lambda run: f"_{_narrow(run[0])} ", text)
    text = re.sub("[¼-¾⅐-⅞]", r" \g<0> ", text.replace("º", "°").replace("，", ", "))
    text = _narrow(_Latex(text).group(0)).translate(_DASHES)
    text = re.sub(r"\^ ?(?:°|\(°\))", "°", text)
    return _with_spans(text)


def _with_spans(marked: str) -> Plain:
    characters: list[str] = []
    opened: dict[str, list[int]] = {_BOLD_ON: [], _BOX_ON: []}
    closed: dict[str, list[Span]] = {_BOLD_ON: [], _BOX_ON: []}
    for character in marked:
        if character in opened:
            opened[character].append(len(characters))
        elif character in _MARKS:
            if opened[kind := chr(ord(character) - 1)]:
                closed[kind].append((opened[kind].pop(), len(characters)))
        elif character != " " or (characters and characters[-1] != " "):
            characters.append(character)
    return Plain("".join(characters).rstrip(), closed[_BOLD_ON], closed[_BOX_ON])
