"""Reads a formula in plain notation into sympy, whose own parsers would run the text as Python."""

import re
from collections.abc import Collection, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from reviewtui.answers.latex import GREEK
from reviewtui.checks.builtin.model import UnreadableError, quoted

# Its numbers, symbols, functions and signs.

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


def _tokens_of(formula: str, names: Collection[str]) -> list[Token]:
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


# A recursive-descent parser of those.

MAX_LENGTH = 1000
MAX_DEPTH = 60
MAX_EXPONENT = 1000
MAX_BITS = 20_000
_CONSTANTS = {"π": sympy.pi, "e": sympy.E}
_END = Token("end", "")


def _bounded(exponent: Any) -> Any:
    if exponent.is_number and exponent.is_finite and abs(exponent.evalf(5)) > MAX_EXPONENT:
        raise UnreadableError(f"an exponent or a factorial is above {MAX_EXPONENT:,}.")
    return exponent


def _raised(base: Any, exponent: Any) -> Any:
    _bounded(exponent)
    if exponent.is_Rational:
        bits = max((max(abs(n.p), n.q).bit_length() for n in base.atoms(sympy.Rational)), default=1)
        if bits * abs(exponent) > MAX_BITS:
            raise UnreadableError("a power is too large.")
    if base.is_number and base.is_negative and exponent.is_Rational and exponent.q % 2:
        return (-1) ** exponent.p * (-base) ** exponent  # The cube root of -8 is -2.
    result = base**exponent
    if result.is_Pow:
        _bounded(result.exp)
    return result


class _Parser:
    def __init__(self, tokens: list[Token], signed: bool) -> None:
        self._assumed = {"real": True} if signed else {"positive": True}
        self._tokens = [_END, *reversed(tokens)]
        self._depth = 0
        self._in_bars = False

    @property
    def _next(self) -> Token:
        return self._tokens[-1]

    def _take(self, *signs: str) -> str | None:
        return self._tokens.pop().text if self._next.kind == "sign" and self._next.text in signs else None

    def _symbol(self, name: str) -> Any:
        return _CONSTANTS[name] if name in _CONSTANTS else sympy.Symbol(name, **self._assumed)

    def _unexpected(self) -> UnreadableError:
        ended = self._next is _END
        return UnreadableError(
            "it ends too soon." if ended else f"{quoted(self._next.text)} is out of place."
        )

    def _expect(self, sign: str) -> None:
        if not self._take(sign):
            raise self._unexpected()

    def whole(self) -> Any:
        result = self._sum()
        if self._next is not _END:
            raise self._unexpected()
        return result

    def _sum(self) -> Any:
        result = self._product()
        while sign := self._take("+", "-"):
            result += self._product() * (-1 if sign == "-" else 1)
        return result

    def _starts_factor(self) -> bool:
        kind, text, _ = self._next
        return kind in ("number", "symbol", "function") or text == "(" or (text == "|" and not self._in_bars)

    def _product(self) -> Any:
        result = last = self._signed()
        while True:
            if self._take("/"):
                # h/2π has 2π below the line, but 1/2mv² is a half.
                is_fraction = last.is_Integer and self._next.kind == "number"
                last = self._signed() if is_fraction else self._run(self._signed())
                result /= last
            elif self._take("*") or (
                self._starts_factor() and not (last.is_Integer and self._next.kind == "number")
            ):
                last = self._signed()
                result *= last
            else:
                return result

    def _run(self, result: Any) -> Any:
        """Multiplies in the symbols that follow with no space between."""
        while self._next.kind == "symbol" and not self._next.spaced:
            result *= self._power()
        return result

    def _signed(self) -> Any:
        sign = 1
        while taken := self._take("+", "-"):
            sign *= -1 if taken == "-" else 1
        return sign * self._power()

    def _power(self) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise UnreadableError("it is nested too deeply.")
        result = self._atom()
        if sign := self._take("!", "°"):
            if self._take("!"):
                raise UnreadableError("'!!' has no meaning in a formula.")
            result = sympy.factorial(_bounded(result)) if sign == "!" else result * sympy.pi / 180
        if self._take("%"):
            result /= 100
        if self._take("^"):
            result = _raised(result, self._signed())
        self._depth -= 1
        return result

    def _enclosed(self, closing: str) -> Any:
        outer, self._in_bars = self._in_bars, closing == "|"
        result = self._sum()
        self._expect(closing)
        self._in_bars = outer
        return result

    def _atom(self) -> Any:
        if self._take("("):
            return self._enclosed(")")
        if self._take("|"):
            return sympy.Abs(self._enclosed("|"))
        if self._next.kind in ("sign", "end"):
            raise self._unexpected()
        kind, text, _ = self._tokens.pop()
        if kind == "number":
            above, _, below = text.partition("⁄")
            number = sympy.Rational(*Fraction(above).as_integer_ratio()) / int(below or 1)
            is_mixed = text.isdecimal() and self._next.kind == "number" and "⁄" in self._next.text
            return number + self._atom() if is_mixed else number
        if kind == "symbol":
            return self._symbol(text)
        return self._binomial() if text == "binomial" else self._call(text)

    def _binomial(self) -> Any:
        self._expect("(")
        return sympy.binomial(_bounded(self._enclosed(",")), _bounded(self._enclosed(")")))

    def _call(self, name: str) -> Any:
        power = sympy.Integer(1)
        if self._take("^"):
            power = -self._atom() if self._take("-") else self._atom()
        if power == -1 and name in ("sin", "cos", "tan"):
            name, power = f"a{name}", -power
        if self._take("("):
            argument = self._enclosed(")")
        else:
            argument = self._run(self._power())
            # \sin 2 \theta and \cos \omega t need their spaces.
            while name not in ("sqrt", "cbrt") and self._next.kind == "symbol":
                argument *= self._power()
        name, _, base = name.partition("_")
        if base:
            result = sympy.log(argument, sympy.Integer(int(base)) if base.isdecimal() else self._symbol(base))
        elif name == "cbrt":
            result = _raised(argument, sympy.Rational(1, 3))
        else:
            result = getattr(sympy, name)(_bounded(argument) if name in ("exp", "factorial") else argument)
        return _raised(result, power)


def parse_formula(formula: str, names: Collection[str] = (), *, signed: bool = False) -> Any:
    """The formula in sympy. Each of `names` is one symbol; any other word is a product of letters.

    Symbols are positive unless `signed`.
    """
    if len(formula) > MAX_LENGTH:
        raise UnreadableError(f"it is longer than {MAX_LENGTH:,} characters.")
    result = _Parser(_tokens_of(formula, names), signed).whole()
    if result.has(sympy.nan, sympy.zoo, sympy.oo, -sympy.oo):
        raise UnreadableError("it is undefined.")
    return result
