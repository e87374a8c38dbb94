"""The check `expression`: whether an answer's formula, equation or list of values equals the expected one."""

import random
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import sympy

from reviewtui.answers.latex import GREEK
from reviewtui.cases.model import Check
from reviewtui.checks.builtin.formulas import FUNCTIONS, LETTER, parse_formula, symbol_names_in
from reviewtui.checks.builtin.model import (
    AnswerText,
    Assessment,
    FaultyCheckError,
    Judge,
    Readings,
    UnreadableError,
    quoted,
)
from reviewtui.checks.builtin.notation import stated
from reviewtui.checks.builtin.passages import (
    FRESH,
    PROSE,
    UNFIT,
    AnswerLine,
    Candidate,
    lines_of,
    overlaps,
    readings_of,
)
from reviewtui.checks.builtin.shapes import (
    NAME,
    SIGN_SPELLINGS,
    Matcher,
    Shape,
    infinite,
    shape_of,
    values_of,
    without_thousands,
)
from reviewtui.checks.builtin.stretches import formulas_in, right_side, shape_and_unit, shapes_in
from reviewtui.checks.builtin.units import whole_unit

# Whether two formulas are equal: no difference at sample points, and none by algebra.

DIGITS = 30
TRIALS = 12
_SIMPLIFICATIONS = (
    sympy.expand,
    sympy.simplify,
    lambda difference: sympy.simplify(sympy.expand_trig(sympy.expand_log(difference))),
    lambda difference: sympy.simplify(difference.rewrite(sympy.exp)),
    lambda difference: sympy.simplify(
        difference.replace(lambda part: part.is_Pow, lambda part: sympy.factor(part.base) ** part.exp)
    ),
)


def _points(given: Any, expected: Any) -> Iterator[dict[Any, Any]]:
    """Values for the symbols of both formulas, the same on every call."""
    symbols = sorted(given.free_symbols | expected.free_symbols, key=str)
    chance = random.Random(0)
    for trial in range(TRIALS if symbols else 1):
        largest = (300, 99, 2000)[trial % 3]
        signs = {symbol: 1 if symbol.is_positive else chance.choice((-1, 1)) for symbol in symbols}
        yield {symbol: sympy.Rational(signs[symbol] * chance.randint(1, largest), 100) for symbol in symbols}


def _at(formula: Any, point: dict[Any, Any]) -> Any:
    # With floats, a tower of powers is never worked out exactly.
    floats = {symbol: sympy.Float(value, DIGITS * 2) for symbol, value in point.items()}
    value = formula.xreplace(floats).evalf(DIGITS)
    return value if value.is_number and value.is_finite else None


def _compare(given: Any, expected: Any) -> Assessment:
    if given == expected:
        return Assessment(True, "")
    for point in _points(given, expected):
        one, other = _at(given, point), _at(expected, point)
        if one is None or other is None:
            continue
        apart = abs(one - other)
        if apart > (abs(one) + abs(other)) * 1e-20 and (one * other != 0 or apart > 1e-40):
            place = ", ".join(f"{symbol} = {float(value):g}" for symbol, value in point.items())
            subject = f"At {place} it" if place else "It"
            return Assessment(False, f"{subject} is {one.n(6)}, not {other.n(6)}.")
    if any(simplify(given - expected) == 0 for simplify in _SIMPLIFICATIONS):
        return Assessment(True, "")
    return Assessment(
        True, "They agree at the points tried.", "not the same, as algebra cannot show it to be"
    )


def _signed_in_abs(given: Any, expected: Any) -> tuple[Any, Any]:
    """Makes the symbols of both formulas positive, except those inside an `abs` of the expected one."""
    signed = {symbol for part in expected.atoms(sympy.Abs) for symbol in part.free_symbols}
    others = (given.free_symbols | expected.free_symbols) - signed
    positive = {symbol: sympy.Symbol(symbol.name, positive=True) for symbol in others}
    return given.xreplace(positive), expected.xreplace(positive)


def _ratio_of(given: Any, expected: Any) -> Any:
    """The number that one would be of the other if they were proportional. None if no point gives one."""
    for point in _points(given, expected):
        # Small whole numbers keep the arithmetic exact and quick.
        whole = {symbol: sympy.Integer(value.p % 7 + 1) for symbol, value in point.items()}
        one, other = _at(given, whole), _at(expected, whole)
        if one and other and 1e-30 < abs(one) < 1e100 and 1e-30 < abs(other) < 1e100:
            return sympy.simplify(given.xreplace(whole) / expected.xreplace(whole))
    return None


# Equations and inequalities, compared whole.

_SIGN = re.compile(r"(<=|>=|!=|==|[=<>≤≥≠])")
_NO_SYMBOL = re.compile("|".join((*sorted(FUNCTIONS, key=len, reverse=True), r"pi|π|\be\b")))
# A left side that only names its right side: v, E_k, f(x), dy/dx or mass.
_ONE_SYMBOL = re.compile(
    rf"(?:{NAME}|(?:{'|'.join(GREEK)}|G?[KP]E|EMF|pH|Re)(?:_\w+)?|[A-Za-z][a-z]{{3,}}(?:[ _][a-z]+)*)"
    rf"(?: ?\([\w, ]+\))?|\(*d ?{NAME}\)?/\(?d ?{NAME}\)*"
)


class _Relation(NamedTuple):
    """`difference` stands in this relation to zero."""

    difference: Any
    sign: str  # =, ≠, < or ≤


def _is_relation(text: str) -> bool:
    """Whether it is an inequality, or an equation that does more than name a formula."""
    left, *rest = _SIGN.split(text)
    signs = {SIGN_SPELLINGS.get(sign, sign) for sign in rest[::2]}
    has_symbol = re.search(LETTER, _NO_SYMBOL.sub("", text))  # Of "2 + 3 = 5", the 5 counts.
    is_equation = len(rest) == 2 and left.strip() and has_symbol and not _ONE_SYMBOL.fullmatch(left.strip())
    return bool(signs - {"="} or is_equation)


def _relations_in(text: str, names: Collection[str]) -> list[_Relation]:
    """One for each sign, so that a < b < c has two."""
    pieces = _SIGN.split(text)
    if len(pieces) == 1:
        raise UnreadableError("it has no sign such as = or <.")
    # With positive symbols, |x| < 2 would be x < 2.
    sides = [parse_formula(side, names, signed=True) for side in pieces[::2]]
    relations = []
    for (left, right), written in zip(pairwise(sides), pieces[1::2], strict=True):
        sign = SIGN_SPELLINGS.get(written, written)
        turned = {">": "<", "≥": "≤"}.get(sign)
        relations.append(_Relation(right - left, turned) if turned else _Relation(left - right, sign))
    return relations


def _same(given: _Relation, expected: _Relation) -> bool:
    """Whether one is the other times a number, which for an inequality has to be positive."""
    if given.sign != expected.sign:
        return False
    one, other = given.difference, expected.difference
    if not (one.free_symbols and other.free_symbols):
        return False
    if given.sign == "=":  # y = 1/x is xy = 1.
        one, other = (sympy.numer(sympy.together(each)) for each in (one, other))
    if (ratio := _ratio_of(one, other)) is None:
        return False
    return (given.sign in "=≠" or bool(ratio.is_positive)) and _compare(one, ratio * other).is_sure


def _same_relations(written: str, source: str, names: Collection[str]) -> bool:
    given, expected = _relations_in(written, names), _relations_in(source, names)
    return all(any(_same(one, other) for other in expected) for one in given) and all(
        any(_same(one, other) for one in given) for other in expected
    )


# Judging an answer.

EXACT_DIGITS = 10  # A decimal this long stands for the number that it rounds.
_MARKED_NUMBER = re.compile(r"(-?[\d.⁄/ ]+?) ?(°|%|_\d+)")


def _parsed(text: str, names: Collection[str], *, signed: bool = False) -> Any:
    return parse_formula(without_thousands(text).replace("$", ""), names, signed=signed)


def _rounds(written: str, exact: Any) -> bool:
    """Whether it is a long decimal, as a program prints it, of a number that no decimal can spell."""
    if not re.fullmatch(r"-?\d*\.\d+", written) or len(written.replace(".", "").lstrip("-0")) < EXACT_DIGITS:
        return False
    if not (exact.is_number and exact.is_real) or (exact * 10**50).is_Integer:
        return False
    last_place = 10.0 ** -len(written.partition(".")[2])
    return abs(float(written) - float(exact)) <= max(last_place, abs(float(exact)) * 1e-15)


def _equality(written: str, source: str, names: Collection[str]) -> Assessment:
    """Whether one formula of the answer equals one of the check."""
    written, source = written.strip(), source.strip()
    expected = _parsed(source, names)
    figure, _, unit = written.rpartition(" ")
    if expected.is_number and figure and re.match("m|[a-z]{2}", unit) and whole_unit(unit).parsed is not None:
        written = figure if not re.search("pi|π", unit) else written
    # The question has usually said that it wants degrees, a percentage or another base.
    for marked, bare in ((written, source), (source, written)):
        if (found := _MARKED_NUMBER.fullmatch(marked)) and found[1].strip() == bare:
            return Assessment(True, f"{quoted(written)} is {quoted(source)}, leaving aside '{found[2]}'.")
    given = _parsed(written, names)
    if re.search(r"abs|\|", source):
        given, expected = _signed_in_abs(*(_parsed(each, names, signed=True) for each in (written, source)))
    equal, why, doubt = Assessment(True, "") if _rounds(written, expected) else _compare(given, expected)
    # The check may end in a unit or a noun, which is read as a product of letters.
    figure, words = re.findall(r"(?s)([\d.,⁄/ ]*)(.*)", source)[0]
    is_noun = words[1:] and (re.search("[a-z]{4}", words) or whole_unit(words).parsed is not None)
    if not equal and is_noun and figure and expected.free_symbols and given == _parsed(figure, names):
        doubt = f"the same, if {quoted(words)} is only a unit"
    if not equal and (foreign := sorted(map(str, given.free_symbols - expected.free_symbols))):
        why = f"The expected formula has no {', '.join(foreign)}."
    relation = "equals" if equal else "does not equal"
    return Assessment(equal, f"{quoted(str(given), 200)} {relation} '{expected}'. {why}".strip(), doubt)


def _symbols(formulas: list[Any]) -> set[str]:
    return {str(symbol).partition("_")[0] for formula in formulas for symbol in formula.free_symbols}


def _is_rearranged(written: str, left: str) -> bool:
    """Whether the answer is an equation that is not solved for the check's symbol, `left`."""
    own, *rest = (side.strip() for side in written.split("="))
    if len(rest) != 1 or not left or own == left:
        return False
    return {own, left} <= set("xyz") or (len(left) == 1 and left in written and _is_relation(written))


def _formula_check(whole: str, field: str | None) -> Judge:
    source, left = right_side(whole), whole.partition("=")[0].strip() if whole.count("=") == 1 else ""
    names = symbol_names_in(source)
    symbols = _symbols([_parsed(source, names)])

    def judge(written: str, is_in_words: bool, is_boxed: bool) -> Assessment:
        try:
            if is_in_words:
                raise UnreadableError("part of it is in words.")
            if _is_rearranged(written, left):
                equal = _same_relations(written, whole, names)
                return Assessment(equal, f"It {'is' if equal else 'is not'} the equation {quoted(whole)}.")
            return _equality(right_side(written, symbols), source, names)
        except UnreadableError as error:
            is_unknown = is_boxed and re.search(r"\\[A-Za-z]{3}", written)
            doubt = "the right result, in a notation that is not known" if is_unknown else ""
            return Assessment(False, f"Not a formula: {error}", doubt)

    def find(line: AnswerLine) -> list[Candidate]:
        found, text = [], line.plain.text
        for (start, end), is_in_words in formulas_in(line.plain, symbols):
            written = text[start:end]
            side = right_side(written, symbols)
            is_formula = re.search(r"[=+*/^×·√]|\w ?[-(] ?\w|\d", written) or not text[end:].strip(". ")
            # "where g = 9.81" is no formula in g and h.
            has_symbol = re.search(r"[^\W\d]", re.sub(r"sqrt|\b[a-z]+/[a-z^(\d)]+$|[πe]", "", side))
            is_fit = bool(has_symbol) == bool(symbols)
            is_prose = not is_formula or (symbols and not is_fit and start)
            rank = PROSE if is_prose else FRESH if is_fit else UNFIT
            judged = partial(judge, written, is_in_words, overlaps((start, end), line.plain.boxes))
            found.append(Candidate(start, end, judged, side.replace(" ", ""), rank))
        return found

    return lambda reply: readings_of(reply, field, find, "formula")


def _shape_check(source: str, expected: Shape, field: str | None) -> Judge:
    """Several values, an interval, an equation or an inequality."""
    names = symbol_names_in(source)
    formulas = []
    for value in values_of(expected):
        if _is_relation(value):
            formulas += [relation.difference for relation in _relations_in(value, names)]
        elif not infinite(value):
            formulas.append(_parsed(right_side(value), names))
    symbols = _symbols(formulas) | set(filter(_ONE_SYMBOL.fullmatch, map(str.strip, _SIGN.split(source))))

    def equal(written: str, wanted: str) -> bool:
        try:
            if _is_relation(wanted):
                return _same_relations(written, wanted, names)
            return _equality(right_side(written), right_side(wanted), names).is_sure
        except UnreadableError:
            return False

    def ascend(low: str, high: str) -> bool:
        try:
            return not (_parsed(high, names) - _parsed(low, names)).is_nonpositive
        except UnreadableError:
            return False

    def judge(written: str) -> Assessment:
        if _is_relation(source) and equal(written, source):
            difference = None
        elif expected.parts is None and not infinite(source):
            difference = "It is not the same equation or inequality."
        else:
            given, unit = shape_and_unit(written)
            # The i of 2 + 3i and the t of 2t are no units.
            given = given if len(unit) > 1 and not symbols else shape_of(written)
            difference = Matcher(equal, ascend).difference(given, expected)
        relation = "does not equal" if difference else "equals"
        return Assessment(not difference, f"It {relation} {quoted(source, 200)}. {difference or ''}".strip())

    find = partial(shapes_in, symbols=symbols, judge=judge, several=expected.parts is not None)
    return lambda reply: readings_of(reply, field, find, "values", single=False)


def prepare(check: Check, unit: str | None) -> Judge:
    judge, source = _judge_of(check), re.escape(stated(check.value).replace(" ", ""))

    def or_as_written(reply: AnswerText) -> Readings:
        """What cannot be read as a formula may still be the check's own text."""
        readings = judge(reply)
        if any(each.passed or each.doubt for _, each in readings):
            return readings
        for line in lines_of(reply.text)[-20:]:
            if re.search(rf"""(?i)answer"?(?:is|:)"?{source}[".,}}]*$""", line.plain.text.replace(" ", "")):
                found = Assessment(True, f"Read {quoted(line.plain.text, 200)}.")
                return [*readings, ("the check's own text", found)]
        return readings

    return or_as_written


def _judge_of(check: Check) -> Judge:
    source = stated(check.value)
    try:
        is_one_number = re.fullmatch(r"-?\$?[\d.]+", without_thousands(source))
        shape = Shape(source) if is_one_number else shape_of(source)
        if shape.parts is not None:
            return _shape_check(source, shape, check.field)
        if _is_relation(source) or infinite(source):
            return _shape_check(source, Shape(source), check.field)
        return _formula_check(source, check.field)
    except UnreadableError as error:
        raise FaultyCheckError(f"{quoted(check.value)} is not a formula: {error}") from error
