"""Reads LaTeX into a tree, for the screen to draw and for the checks to evaluate."""

import re
from typing import NamedTuple

_MAX_DEPTH = 30
_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho _ sigma tau "
    "upsilon phi chi psi omega"
)
GREEK = {name: chr(0x3B1 + place) for place, name in enumerate(_GREEK_NAMES.split()) if name != "_"}
GREEK |= {name.title(): letter.upper() for name, letter in GREEK.items()} | {"hbar": "ħ"}
WORDS = ("text", "textrm", "textbf", "textit", "mathrm", "mathit", "mbox")
STYLES = ("textnormal", "operatorname", "num", "si", "unit", "underline", "emph", "mathsf", "texttt")
BOLD = ("mathbf", "boldsymbol", "bm")
FRACTIONS = ("frac", "dfrac", "tfrac", "cfrac")
ACCENTS = {"hat": "\u0302", "bar": "\u0304", "overline": "\u0304", "dot": "\u0307", "ddot": "\u0308"}
ACCENTS |= {"vec": "\u20d7", "tilde": "\u0303"}
LAYOUT = ("begin", "end", "tag", "label", "color", "hspace")
_SINGLE = (*WORDS, *STYLES, *BOLD, *ACCENTS, *LAYOUT, "boxed", "fbox", "sqrt", "mathbb", "pmod")
_ARGUMENTS = dict.fromkeys(_SINGLE, 1) | dict.fromkeys((*FRACTIONS, "binom", "SI", "qty"), 2)
_TOKEN = re.compile(r"\\[A-Za-z]+|\\.|.", re.DOTALL)


class Group(NamedTuple):
    nodes: "list[LatexNode]"


class LatexCommand(NamedTuple):
    name: str
    arguments: "list[LatexNode]"
    degree: Group | None  # The 3 of \sqrt[3].
    following: str  # The source just after it.


LatexNode = str | Group | LatexCommand  # Text comes a character at a time.


class Latex:
    """A source's nodes. It is not `whole` if a brace or an argument is missing."""

    def __init__(self, source: str) -> None:
        self._tokens = _TOKEN.findall(source)[::-1]
        self.whole = True
        self.nodes = self._group(0, "").nodes

    def _group(self, depth: int, closing: str) -> Group:
        nodes, token = [], ""
        while self._tokens and (token := self._tokens.pop()) != closing:
            nodes.append(self._node(token, depth))
        self.whole &= closing in ("", token)
        return Group(nodes)

    def _argument(self, depth: int) -> LatexNode:
        while self._tokens and self._tokens[-1].isspace():
            self._tokens.pop()
        self.whole &= bool(self._tokens)
        return self._node(self._tokens.pop(), depth + 1) if self._tokens else ""

    def _brace_the_brackets(self) -> None:
        """Models write \\sqrt(3) for \\sqrt{3}."""
        depth = 0
        for at in range(len(self._tokens) - 1, max(-1, len(self._tokens) - 500), -1):
            depth += (self._tokens[at] == "(") - (self._tokens[at] == ")")
            if not depth:
                self._tokens[-1], self._tokens[at] = "{", "}"
                return

    def _node(self, token: str, depth: int) -> LatexNode:
        if depth > _MAX_DEPTH:
            raise RecursionError(f"braces are nested more than {_MAX_DEPTH} deep")
        if token == "{":
            return self._group(depth + 1, "}")
        if len(token) == 1:
            self.whole &= token not in "}\\"
            return token
        name, degree = token[1:], None
        if name == "sqrt" and self._tokens[-1:] == ["["]:
            self._tokens.pop()
            degree = self._group(depth + 1, "]")
        if name == "sqrt" and self._tokens[-1:] == ["("]:
            self._brace_the_brackets()
        arguments = [self._argument(depth) for _ in range(_ARGUMENTS.get(name, 0))]
        return LatexCommand(name, arguments, degree, "".join(self._tokens[:-40:-1]))
