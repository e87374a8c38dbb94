"""The checks `number` and `unit`."""

import contextlib
import re
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice

from reviewtui.cases.model import Check
from reviewtui.checks.builtin.formulas import parse_formula
from reviewtui.checks.builtin.model import Assessment, FaultyCheckError, Judge, UnreadableError, quoted
from reviewtui.checks.builtin.notation import PlainText, stated
from reviewtui.checks.builtin.passages import (
    FRESH,
    INPUT,
    PROSE,
    TERM,
    UNFIT,
    AnswerLine,
    Candidate,
    FindCandidates,
    overlaps,
    readings_of,
)
from reviewtui.checks.builtin.shapes import Matcher, infinite, values_of
from reviewtui.checks.builtin.stretches import shape_and_unit, shapes_in
from reviewtui.checks.builtin.units import Unit, convert, whole_unit, why_unknown
from reviewtui.checks.builtin.values import IN_A_SUM, Value, numbers_in, with_unit

DEFAULT_TOLERANCE = "1%"
ROUNDING = 1e-15
FEWEST_DIGITS = 3
LARGEST_PERCENTAGE = 1000
WORKING_LINES = 12
# What follows a term on the left of an equation: its noun, or more terms.
_TO_EQUALS = re.compile(r"(?: [^\W\d]+)?\)? ?[=≈]|[^=,;.]{0,30}(?:[-+*/×·÷]| x )(?:[^=,;.]|[.,]\d){1,80}=")


def _finder(judge: Callable[[Value], Assessment], unit: Unit | None) -> FindCandidates:
    """Finds and ranks a line's values. One that the working uses is an input, unless it was just reached."""
    values_on = cache(lambda line: numbers_in(line.plain.text))

    def is_term(line: AnswerLine, value: Value) -> bool:
        return value.flaw == IN_A_SUM or bool(_TO_EQUALS.match(line.plain.text, value.end))

    def read(line: AnswerLine, value: Value) -> Assessment:
        text, _, boxes = line.plain
        is_factorial = text[value.end :][:1] == "!" and (boxes or not re.search(r"[^\W\d]{2}", text))
        flaw = value.flaw or (is_factorial and "it is under a factorial")
        found = Assessment(False, f"Not a result: {flaw}.") if flaw else judge(with_unit(value, line.unit))
        others = [] if found.passed else list(_other_amounts(line.plain, value, unit))
        is_in_list = line.above and re.search(r"^\s*[-#]|[:：]\W*$", line.above.source)
        if re.match(r"\s*- ", line.source) and text == text[value.start : value.end] and not is_in_list:
            others.append(("a negative number, if the dash is a minus", value._replace(number=-value.number)))
        return found._replace(
            doubt=next((what for what, other in others if judge(other).passed != found.passed), "")
        )

    def find(line: AnswerLine) -> list[Candidate]:
        recent = [line, *islice(line.earlier(), WORKING_LINES)][::-1]
        working = [(each, value) for each in recent for value in values_on(each)]
        terms = {value.number for each, value in working if is_term(each, value)}
        results = [
            value.number
            for each, value in working
            if each.plain.text[: value.start].rstrip(" $")[-1:] in ("=", "≈")
        ]
        found, text = [], line.plain.text
        for value in values_on(line):
            is_aside = text.count("(", 0, value.start) > text.count(")", 0, value.start)
            is_input = is_aside or (value.number in terms and results[-1:] != [value.number])
            has_other_unit = unit and not unit.is_ratio and _mismatch(value.unit, unit)
            rank = UNFIT if has_other_unit else INPUT if is_input else FRESH
            rank = TERM if value.flaw or is_term(line, value) else rank
            # A number in words is mostly prose: "one way to see this".
            stands_out = overlaps(value[:2], line.plain.bold) or not text[value.end :].strip(".! ")
            rank = PROSE if value.is_word and not (stands_out and text[value.start].isalpha()) else rank
            key = (value.number, value.unit and unit and value.unit.written)
            found.append(Candidate(value.start, value.end, partial(read, line, value), key, rank))
        return found

    return find


def _other_amounts(line: PlainText, value: Value, unit: Unit | None) -> Iterator[tuple[str, Value]]:
    """Other numbers that a value may stand for: the 3 of "3 million", or 1024 for a boxed 2^10."""
    written = line.text[value.start : value.end]
    if (scaled := re.fullmatch(r"(.*\d) [a-z]+(?<=on|nd|en)", written)) and not (value.flaw or unit):
        yield from ((quoted(scaled[1]), each) for each in numbers_in(scaled[1])[:1])
    for start, end in (box for box in line.boxes if value.flaw and overlaps(value[:2], [box])):
        with contextlib.suppress(UnreadableError, TypeError, OverflowError):
            number = float(parse_formula(line.text[start:end]))
            yield f"{quoted(line.text[start:end])}, worked out", Value(start, end, number)


def _mismatch(given: Unit | None, expected: Unit) -> str:
    """Why the answer's unit rules out any comparison, or nothing."""
    if given is None:
        return f"It has no known unit, and one like {expected.written} is expected."
    if given.parsed is None:
        return why_unknown(given.written)
    if given.dimension != expected.dimension:
        return f"{given.written} does not have the dimension of {expected.written}."
    return ""


def _tolerance(check: Check, source: str, expected: Value) -> str:
    """The check's tolerance, or the default. By default a count, a year or an amount of money is exact."""
    is_count = expected.unit is None and re.fullmatch(r"[-+]?\d[\d, ]*", stated(source).strip("[]"))
    is_money = expected.unit is not None and expected.unit.is_money
    return check.tolerance or ("0" if is_count or is_money else DEFAULT_TOLERANCE)


def _stated(source: str) -> Value:
    """A value that the check itself gives."""
    text = re.sub(r"\A\[([^,]*)\]\Z", r"\1", stated(source))
    values = numbers_in(text)
    if not values or values[0].start:
        raise FaultyCheckError(f"{quoted(source)} is not a number. Write it like 4.43 m/s or 1.6e-19.")
    value, rest = values[0], text[values[0].end :].strip()
    if len(values) == 1 and rest[:1].isalpha():
        raise FaultyCheckError(f"{why_unknown(rest)} Leave out what is only counted.")
    if value.unit and value.unit.parsed is None:
        raise FaultyCheckError(why_unknown(value.unit.written))
    if rest or value.flaw:
        raise FaultyCheckError(f"{quoted(source)} is not one number. Write it like 4.43 m/s or 1.6e-19.")
    return value


def _in_unit(value: Value, expected: Value) -> float:
    """The value's number in the expected unit."""
    if (unit := expected.unit) is None:
        if value.unit is None or not value.unit.is_ratio:
            return value.number
        # A check of 60 on "what percentage?" means 60%, and one of 0.6 means the share.
        is_percentage = value.unit.size == 0.01 and 1 < abs(expected.number) <= LARGEST_PERCENTAGE
        as_share = value.number * value.unit.size
        readings = (value.number, as_share) if is_percentage else (as_share,)
        return min(readings, key=lambda number: abs(number - expected.number))
    return convert(value.number, value.unit, unit) if value.unit else value.number / unit.size


def _margin(tolerance: str, expected: Value) -> float:
    """The tolerance in the expected value's own unit: 1% of 20 °C is 0.2 °C, not 1% of 293 K."""
    amount = _stated(re.sub(r"^[±+\-/ ]+", "", tolerance))
    if amount.unit is None:
        return amount.number
    if amount.unit.is_ratio:
        return abs(expected.number) * amount.number * amount.unit.size
    if expected.unit is None or amount.unit.dimension != expected.unit.dimension:
        raise FaultyCheckError(f"the tolerance {quoted(tolerance)} does not have the number's dimension.")
    return amount.number * amount.unit.size / expected.unit.size


def _shown(number: float, expected: float, is_close: Callable[[float], bool]) -> str:
    """Rounded like the expected number, with more digits where the rounded one would get another verdict."""
    expected_digits = len(f"{abs(expected):.5e}".partition("e")[0].replace(".", "").rstrip("0"))
    whole_digits = len(f"{abs(number):.0f}") if abs(number) < 1e9 else 0
    for digits in range(max(FEWEST_DIGITS, expected_digits, whole_digits), 17):
        if is_close(float(rounded := f"{number:.{digits}g}")) == is_close(number):
            return rounded
    return repr(number)


def _closeness(value: Value, expected: Value, tolerance: str, source: str) -> Assessment:
    # A ratio or a count may be given as a plain number.
    is_plain = not value.unit and expected.unit and (expected.unit.is_ratio or expected.unit.is_count)
    if expected.unit and not is_plain and (mismatch := _mismatch(value.unit, expected.unit)):
        return Assessment(False, mismatch)
    number = _in_unit(value, expected)
    margin, suffix = _margin(tolerance, expected), f" {expected.unit.written}" if expected.unit else ""
    has_offset = any(unit and unit.has_offset for unit in (value.unit, expected.unit))
    noise = ROUNDING * (abs(expected.number) + margin + 1000 * has_offset)

    def is_close(amount: float) -> bool:
        return abs(amount - expected.number) <= margin + noise

    passed, shown = is_close(number), _shown(number, expected.number, is_close)
    nearness = "" if tolerance == "0" else f"within {tolerance} of "
    why = f"{shown}{suffix} is {'' if passed else 'not '}{nearness}{source.strip()}."
    if value.unit and number == value.number and not expected.unit:
        why += f" The check has no unit, so {quoted(value.unit.written)} is left aside."
    return Assessment(passed, why)


def _number_check(check: Check, beside: str | None) -> Judge:
    """`beside` is the unit of the case's `unit` check, which alone judges the dimension."""
    bare = _stated(check.value)
    unit = whole_unit(stated(beside)) if beside and bare.unit is None else None
    expected = bare._replace(unit=unit) if unit and unit.parsed is not None else bare
    tolerance = _tolerance(check, check.value, expected)
    _margin(tolerance, expected)  # Raises if the tolerance is faulty.

    def judge(value: Value) -> Assessment:
        if expected is bare or not expected.unit:
            return _closeness(value, expected, tolerance, check.value)
        value = value._replace(unit=expected.unit) if _mismatch(value.unit, expected.unit) else value
        return _closeness(value, expected, tolerance, f"{check.value.strip()} {expected.unit.written}")

    return lambda reply: readings_of(reply, check.field, _finder(judge, expected.unit), "number")


def _part(text: str, unit: str) -> Value | None:
    """One of several values, if the text is no more than that and perhaps what it counts."""
    text = re.split("[=≈]", text)[-1].strip()
    values = numbers_in(text)
    if len(values) != 1 or values[0].start or values[0].flaw:
        return None
    return with_unit(values[0], unit) if re.fullmatch("( [a-z]+)?", text[values[0].end :]) else None


def _numbers_check(check: Check) -> Judge:
    """Several numbers, or an interval."""
    shape, unit = shape_and_unit(stated(check.value))
    expected = {text: with_unit(_stated(text), unit) for text in values_of(shape) if not infinite(text)}
    tolerances = {text: _tolerance(check, text, each) for text, each in expected.items()}
    for text, each in expected.items():
        _margin(tolerances[text], each)  # Raises if the tolerance is faulty.

    def ascend(low: str, high: str) -> bool:
        one, other = _part(low, ""), _part(high, "")
        return bool(one and other and one.number < other.number)

    def judge(written: str) -> Assessment:
        given, given_unit = shape_and_unit(written)

        def equal(text: str, wanted: str) -> bool:
            value = _part(text, given_unit)
            return bool(value and _closeness(value, expected[wanted], tolerances[wanted], wanted).passed)

        difference = Matcher(equal, ascend).difference(given, shape)
        nearness = "".join(f"within {each} of " for each in set(tolerances.values()) - {"0"})
        why = f"It {'is not' if difference else 'is'} {nearness}{check.value.strip()}."
        return Assessment(not difference, f"{why} {difference or ''}".strip())

    find = partial(shapes_in, symbols=(), judge=judge, several=True)
    return lambda reply: readings_of(reply, check.field, find, "values", single=False)


def _unit_check(check: Check, *, has_number: bool) -> Judge:
    expected = whole_unit(stated(check.value))
    if expected.parsed is None:
        raise FaultyCheckError(why_unknown(check.value))

    def judge(value: Value) -> Assessment:
        if (mismatch := _mismatch(value.unit, expected)) or not value.unit:
            return Assessment(False, mismatch)
        return Assessment(True, f"{value.unit.written} has the dimension of {expected.written}.")

    # Alone, it would pass whenever any value of a sentence had the dimension.
    values = _finder(judge, expected if has_number else None)

    def find(line: AnswerLine) -> list[Candidate]:
        """A field or a box may hold the unit alone."""
        text, _, boxes = line.plain
        start, end = boxes[-1] if boxes else (0, len(text) * line.is_field)
        if end and (bare := whole_unit(text[start:end].strip())).parsed is not None:
            return [Candidate(start, end, partial(judge, Value(start, end, 1, bare)), bare.written)]
        return [each._replace(key=text[each.start : each.end]) for each in values(line)]

    return lambda reply: readings_of(reply, check.field, find, "number")


def prepare(check: Check, unit: str | None) -> Judge:
    if check.kind == "unit":
        return _unit_check(check, has_number=bool(unit))
    try:
        return _number_check(check, unit)
    except FaultyCheckError:
        # 1,5 may be one and a half, and "4 or 5" may mean that either will do.
        is_in_doubt = re.fullmatch(r"\d+,\d+|[^=<>≤≥]* or [^=<>≤≥]*", stated(check.value))
        if is_in_doubt or shape_and_unit(stated(check.value))[0].parts is None:
            raise
    return _numbers_check(check)
