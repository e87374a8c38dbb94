"""Splits a formula in plain notation into numbers, symbols, functions and signs."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from reviewtui.answers.latex import GREEK
from reviewtui.checks.builtin.model import UnreadableError, quoted

_TRIGONOMETRY = ("sin", "cos", "tan", "cot", "sec", "csc", "sinh", "cosh", "tanh")
FUNCTIONS = {
    **{name: name for name in (*_TRIGONOMETRY, "sqrt", "cbrt", "exp", "log", "factorial")},
    **{f"{prefix}{name}": f"a{name}" for name in ("sin", "cos", "tan") for prefix in ("a", "arc")},
    **{"ln": "log", "abs": "Abs", "floor": "floor", "ceil": "ceiling", "binomial": "binomial"},
}
LETTER = "[A-Za-zα-ωΑ-Ωħ]"
_SIGNS = {"**": "^", "×": "*", "·": "*", "÷": "/", "[": "(", "]": ")", "⌋": ")", "⌉": ")"}
_FUNCTION_SIGNS = {"√": "sqrt", "∛": "cbrt", "⌊": "floor", "⌈": "ceiling"}
_TOKEN = re.compile(
    r" *(?:(?P<numeral>\d[\dA-F]*(?:\.\d+)?_\d+)"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:⁄\d+|[eE][-+]?\d{1,3}(?!\d))?)"
    rf"|(?:(?:math|np|numpy|sympy)\.)?(?P<word>{LETTER}+)"
    rf"(?P<index>_(?:\d+|(?:{LETTER}|\d)+)|\d+(?![\d.⁄]))?(?P<primes>'*)"
    r"|(?P<sign>\*\*|[-+*/^()\[\]|!×·÷√∛°%,⌊⌋⌈⌉]))"
)


class Token(NamedTuple):
    kind: str  # number, symbol, function or sign
    text: str
    spaced: bool = False


def symbol_names_in(formula: str) -> set[str]:
    """The words of an expected formula that are one symbol each: `mass`, but not `mgh`."""
    return {
        word
        for word in re.findall(r"(?<![\w])[A-Za-z][a-z]{3,}", formula)
        if re.search("[aeiou]", word) and all(len(piece) == 1 for piece in split_word(word, ()))
    } | set(re.findall(r"\b(?:distance|cost|second)\b", formula))


def split_word(word: str, names: Collection[str]) -> list[str]:
    known = sorted((*names, *FUNCTIONS, *GREEK), key=len, reverse=True)
    # In "asin" a product is as likely as the inverse, but only inside a longer word.
    known = [name for name in known if name == word or name not in ("asin", "acos", "atan")]
    return re.findall("|".join((*known, ".")), word)


def _word_tokens(found: re.Match[str], names: Collection[str]) -> Iterator[Token]:
    *others, last = split_word(found["word"], names)
    index = found["index"] or ""
    for piece in others:
        yield Token("function", FUNCTIONS[piece]) if piece in FUNCTIONS else _symbol(piece)
    if last not in FUNCTIONS:
        subscript = GREEK.get(index.lstrip("_"), index.lstrip("_"))
        yield _symbol(last, (f"_{subscript}" if index else "") + found["primes"])
    elif last == "log" and (index[:1] == "_" or (index and found.string[found.end() :][:1] == "(")):
        yield Token("function", f"log_{index.lstrip('_')}")
    else:
        yield Token("function", FUNCTIONS[last])
        if index:
            yield Token("number", index) if index.isdecimal() else Token("sign", index)


def _symbol(name: str, suffix: str = "") -> Token:
    return Token("symbol", GREEK.get(name, name) + suffix)


def tokens_of(formula: str, names: Collection[str]) -> list[Token]:
    tokens, position, formula = [], 0, formula.strip()
    while position < len(formula):
        if not (found := _TOKEN.match(formula, position)):
            raise UnreadableError(f"{quoted(formula[position:].strip()[0])} has no meaning in a formula.")
        if found["word"]:
            first, *rest = _word_tokens(found, names)
        elif found["numeral"]:  # 52_8 is asked for as written, so 42 does not stand for it.
            first, rest = Token("symbol", found["numeral"]), []
        elif function := _FUNCTION_SIGNS.get(found["sign"]):
            first, rest = Token("function", function), [Token("sign", "(")] * (found["sign"] in "⌊⌈")
        else:
            text = found[0].strip()
            first, rest = Token("number" if found["number"] else "sign", _SIGNS.get(text, text)), []
        tokens += [first._replace(spaced=found[0][0] == " "), *rest]
        position = found.end()
    return tokens
