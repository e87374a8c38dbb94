"""Finds the values in a line: each number, with its unit."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewtui.checks.builtin.formulas import parse_formula
from reviewtui.checks.builtin.model import UnreadableError
from reviewtui.checks.builtin.units import Unit, unit_at, whole_unit

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL.split())}
_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
_SCALES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9, "trillion": 1e12, "dozen": 12}
_SCALES |= {"百": 1e2, "千": 1e3, "万": 1e4, "亿": 1e8, "億": 1e8}
_SCALES |= {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9, "bn": 1e9}
_DIGITS = r"(?:[1-9]\d{0,2}(?: \d{3})+(?![\d/⁄])(?:[.,]\d+)?|\d+(?:[.,]\d+)*|\.\d+)"
_EXPONENT = r"(?:\^|\*\*) ?(?:\( ?([-+]? ?\d+) ?\)|([-+]?\d+)(?!\.?\d))"
_NUMBER_WORD = "(?:{})[- ](?:{})|{}".format(
    *("|".join(words) for words in (_TENS.split(), _SMALL.split()[1:10], _WORDS))
)
_START = re.compile(
    r"(?P<sign>[-+] ?)?(?:(?:US)?(?P<currency>[$€£¥₹]|\b(?:USD|EUR|GBP|INR)) ?(?P<late_sign>-)?)?"
    rf"(?:(?P<digits>{_DIGITS})|\b(?P<word>(?i:{_NUMBER_WORD}))\b)"
)
_CONSTANT = (
    r"(?:[π√∛]|\^\(1/\(|(?<=[(/])e(?=\)[/)]| ?[-+] ?\d)"
    r"|(?<![A-Za-z])(?:pi|sqrt|cbrt|ln|exp(?=\()|e(?=\^))(?![A-Za-z]))"
)
_ARITHMETIC = re.compile(rf"(?:{_CONSTANT}|\d+(?:\.\d+)?|[-+*/^()×·⁄ ])+")
_ORDINAL = re.compile(r"(?:st|nd|rd|th)\b|\^\((?:st|nd|rd|th)\)")
_MIXED = re.compile(r"(?: and)? (\d+)[/⁄](\d+)(?!\.?\d)")
_OVER = re.compile(rf" ?[/⁄] ?({_DIGITS})(?! ?/ ?\d)")
_POWER_OF_TEN = re.compile(rf"[eE]([-+]?\d+)| ?[×x*·] ?10 ?{_EXPONENT}")
_UNCERTAINTY = re.compile(rf" ?(?:±|\+/?-) ?{_DIGITS}(?: ?%)?")
_SCALE = re.compile(r" ?((?:hundred|thousand|[mb]illion|trillion|dozen)\b|[万亿億百千])|(k)\b")
_MONEY_SCALE = re.compile(rf"{_SCALE.pattern}| ?([KMB]|bn)\b")
# What makes digits a name, a label or a footnote.
_NAME_BEFORE = re.compile(
    r"(?:[A-Za-zα-ωΑ-Ω_#]|(?:\^|\*\*) ?\(?|[A-Za-z]{2}(?=-\Z)-|\b(?i:step|equation|eq\.|figure|fig\.|table|"
    r"question|problem|part|option|section|chapter|page|method) \(?)\Z"
)
_OPERATOR_BEFORE = re.compile(
    r"(?:[-+*/×·÷^√⁄] ?|[\dA-Za-z)]\(|[\d)] x |\\[A-Za-z]+ ?|[⌊⌈∛∜] ?"
    r"|\b(?:plus|times|divided by|twice|log|ln|exp|sin|cos|tan|sqrt|out of) "
    r"|\b(?:half|third|quarter|root|square|cube|reciprocal|multiple) of )\(*\Z"
)
_OPERATOR_AFTER = re.compile(
    r"\)* ?(?:[+*/×·÷^⁄] ?[-\w($√.]|- ?[\d($√]|- ?(?!a [a-z]{2})[A-Za-z]\b|x \d)"
    r"|\(\w|!(?= ?[=/*])|[A-Za-zα-ω_]| ?[√∛π]"
    r"| (?:plus|minus|divided by|squared|cubed|factorial|and a half|thirds?|quarters?|times \d|over \d)\b"
    r"| (?:[b-zα-ω]|sin|cos|tan|log|ln|exp)\b(?!\.[a-z]| ?-[a-z]{3})| [a-z]+ (?:plus|minus) \d"
    r"|[- ](?:halves|fourths|fifths|tenths|hundredths|thousandths)|-(?:half|third|quarter|fourth|fifth)"
    r"|(?<=°) ?\d+['′]| out of \d|(?<=[/⁄]\d) the | ?\\(?:over|choose)"
    rf"|(?:(?<=hundred)|(?<=thousand))(?: and)? (?:{_NUMBER_WORD})\b"
)
IN_A_SUM = "it is only part of a calculation or a range"


class Value(NamedTuple):
    start: int
    end: int
    number: float
    unit: Unit | None = None
    flaw: str | None = None  # Why it cannot stand as a result.
    is_word: bool = False  # Or an ordinal.


def _decimal(digits: str, comma_is_point: bool) -> float:
    """The number that digits spell, or NaN if their separators leave it in doubt."""
    digits = digits.replace(" ", "")
    if re.fullmatch(r"(\d*|[1-9]\d{0,2}(,\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?", digits):
        return float(digits.replace(",", ""))
    if re.fullmatch(r"0,\d+|[1-9]\d{0,2}(\.\d{3})+,\d+", digits) or (
        comma_is_point and re.fullmatch(r"\d+,\d+", digits)
    ):
        return float(digits.replace(".", "").replace(",", "."))
    return math.nan


def _times_ten(number: float, power: re.Match[str]) -> float:
    exponent = next(filter(None, power.groups())).replace(" ", "")
    return number * float(f"1e{exponent}") if abs(float(exponent)) < 300 else math.nan


def _magnitude(text: str, found: re.Match[str]) -> tuple[float, int]:
    """The unsigned number that starts at a match, with any fraction, power or "million", and its end."""
    digits, end = found["digits"], found.end()
    if not digits:
        number = float(sum(_WORDS[word] for word in re.split("[- ]", found["word"].casefold())))
    elif digits == "10" and (power := re.compile(_EXPONENT).match(text, end)):
        number, end = _times_ten(1, power), power.end()
    else:
        has_unit = found["currency"] or _POWER_OF_TEN.match(text, end) or unit_at(text, end)[0]
        number = _decimal(digits, bool(has_unit))
        if digits.isdecimal() and (mixed := _MIXED.match(text, end)):
            number, end = number + float(mixed[1]) / (float(mixed[2]) or math.nan), mixed.end()
        elif over := _OVER.match(text, end):
            number, end = number / (_decimal(over[1], False) or math.nan), over.end()
    if spread := _UNCERTAINTY.match(text, end):
        end = spread.end() + (text[spread.end() :][:1] == ")" and text[: found.start()][-1:] == "(")
    if power := _POWER_OF_TEN.match(text, end):
        number, end = _times_ten(number, power), power.end()
    while scale := (_MONEY_SCALE if found["currency"] else _SCALE).match(text, end):
        if scale[1] == "千" and unit_at(text, end)[0]:  # A prefix, as in 千米.
            break
        number, end = number * _SCALES[scale[0].strip()], scale.end()
    return number, end


def _finished(text: str, start: int, end: int, number: float, currency: str | None = None) -> Value:
    """The number as a value: with the unit after it, and the flaw that its surroundings show."""
    if currency:
        code = re.compile(r"(?: (?:USD|EUR|GBP|dollars|euros))?").match(text, end)
        assert code
        rest = text[code.end() :]
        unit, length = unit_at(currency + (rest if re.match(r" ?/| per ", rest) else ""), 0)
        end = code.end() + length - len(currency)
    else:
        unit, end = unit_at(text, end)
        if unit and (spread := _UNCERTAINTY.match(text, end)):
            end = unit_at(text, spread.end())[1]
    before, flaw = text[max(0, start - 40) : start], None
    if _OPERATOR_BEFORE.search(before) or _OPERATOR_AFTER.match(text, end):
        flaw = IN_A_SUM
    elif re.search(r"\d:\Z", before) or re.match(r":\d", text[end : end + 2]):
        flaw = "it is part of a time or a ratio"
    elif re.search(r"(±|\+/) ?\Z", before):
        flaw = "it has both signs"
    elif not math.isfinite(number):
        flaw = "it is not one clear, finite number"
    return Value(start, end, number, unit, flaw)


def _closed_forms(text: str) -> Iterator[Value]:
    """Values such as 2√3 or π/4. Other arithmetic is not worked out: it may only repeat the question."""
    for run in _ARITHMETIC.finditer(text):
        form = run[0].rstrip("( ").strip()
        while form.endswith(")") and form.count(")") > form.count("("):
            form = form[:-1].rstrip()
        while form.startswith("(") and form.count("(") > form.count(")"):
            form = form[1:].lstrip()
        start = text.find(form, run.start())
        if re.search(_CONSTANT, form) and not _NAME_BEFORE.search(text[max(0, start - 40) : start]):
            try:
                number = float(parse_formula(form))
            except (UnreadableError, TypeError, OverflowError):
                continue
            value = _finished(text, start, start + len(form), number)
            follows_term = form[0] in "+-" and re.search(r"(?:\b[A-Za-z]|[\d)]) ?\Z", text[:start])
            yield value._replace(flaw=IN_A_SUM) if follows_term else value


def _compound(text: str, large: Value, small: Value) -> Value | None:
    """One amount in two units, as in "2 h 30 min"."""
    if not (large.unit and small.unit) or text[large.end : small.start].strip() not in ("", "and"):
        return None
    if None in (large.unit.parsed, small.unit.parsed) or large.unit.dimension != small.unit.dimension:
        return None
    share = small.number * small.unit.size / large.unit.size
    if small.unit.size >= large.unit.size or not large.number.is_integer() or not 0 <= share < 1:
        return None
    # "5 m and 20 cm" may be two results.
    if "and" in text[large.end : small.start] and str(large.unit.dimension) != "second":
        return None
    number = large.number + math.copysign(share, large.number)
    return large._replace(end=small.end, number=number, flaw=large.flaw or small.flaw)


def numbers_in(text: str) -> list[Value]:
    values = list(_closed_forms(text))
    taken, position = list(values), 0
    while found := _START.search(text, position):
        start, (number, position) = found.start(), _magnitude(text, found)
        if any(each.start < found.end() <= each.end for each in taken):
            continue
        before = text[max(0, start - 40) : start]
        # After a term, a minus subtracts. After a word and a space, it may be a dash.
        if found["sign"] and (
            re.search(r"[A-Za-z\d)%]\Z|(?:[\d)]|\b[A-Za-z]) \Z", before)
            or (values and text[values[-1].end : start] == " ")
            or (found["sign"] == "- " and re.search(r"\w(?<!\bis) \Z", before))
        ):
            start, before = found.end("sign"), before + found["sign"]
        elif "-" in (found["sign"] or "") or found["late_sign"]:
            number = -number
        if spoken := re.search(r"(?i)(?:(?<!\d )\b(?:minus|negative) |[负負]|マイナス)\Z", before):
            start, number = start - len(spoken[0]), -number
        after = text[position : position + 3]
        is_footnote = values and re.search(r"[^\s=:] ?\[\Z", before) and after[:1] == "]"
        if _NAME_BEFORE.search(before) or is_footnote:
            continue
        ordinal = _ORDINAL.match(text, position)
        position = ordinal.end() if ordinal else position
        value = _finished(text, start, position, number, found["currency"])
        if values and (whole := _compound(text, values[-1], value)):
            values[-1] = whole
        else:
            values.append(value._replace(is_word=bool(found["word"] or (ordinal and before[-2:] != "= "))))
        position = value.end
    return sorted(values, key=lambda value: value.start)


def with_unit(value: Value, written: str) -> Value:
    """The value with a unit that was given apart from its number."""
    is_blank = written.casefold() in ("", "none", "n/a", "-", "1", "dimensionless", "unitless")
    return value if value.unit or is_blank else value._replace(unit=whole_unit(written))
