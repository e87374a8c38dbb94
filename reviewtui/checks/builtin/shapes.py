"""Reads and compares several values as one result: a tuple, a set, an interval or a union of them.

The values themselves stay text, which the caller compares.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from reviewtui.checks.builtin.model import UnreadableError

MAX_VALUES = 100
MAX_DEPTH = 6
SET, LIST, UNION, JSON_LIST = "{}", "", "∪", "⟦⟧"
NAME = r"(?:Δ ?)?[^\W\d_](?:_\w+ ?|\d)?'*"
_LINK = re.compile(r"[,;、] ?(?:and |or )?| (?:and|or) |[和或]")
_UNION = re.compile(r"∪|(?<=[)\]]) ?[Uu] ?(?=[(\[])")
_THOUSANDS = re.compile(r"(?<![\d.])(?<!\d,)[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_LEFT_SIDE = re.compile(
    rf"(?:({NAME})(?:\([^()]*\))?|[A-Z]\^\(-1\)|[(\[][^()=]*[)\]]|[A-Za-z]{{2,}}) ?[=≈∈] ?"
)
_SET_BUILDER = re.compile(rf"\{{ ?{NAME}(?: ?∈ ?R_set)? ?[|:] ?(.+)\}}")
_INFINITY = re.compile(r"(?i)([-+]?) ?(?:∞|inf(?:inity)?|oo)")
_ALL_NUMBERS = re.compile(r"(?i)R_set|all real numbers")
SIGN_SPELLINGS = {"<=": "≤", ">=": "≥", "!=": "≠", "==": "="}
_COMPARISON = re.compile(r" ?(<=|>=|!=|[<>≤≥≠]) ?")


class Shape(NamedTuple):
    """One value, which is `text`, or several `parts` between `brackets`."""

    text: str
    parts: "tuple[Shape, ...] | None" = None
    brackets: str = LIST
    name: str = ""  # The x of "x = 1" or "x > 1".
    is_range: bool = False  # It was written as an inequality, so it cannot be a point.


def infinite(text: str) -> int:
    """1 or -1 if the text is an infinity, else 0."""
    found = _INFINITY.fullmatch(text.strip())
    return 0 if not found else -1 if found[1] == "-" else 1


def without_thousands(text: str) -> str:
    return _THOUSANDS.sub(lambda digits: digits[0].replace(",", ""), text)


def _depths(text: str) -> Iterator[int]:
    """How many brackets are open after each character. Any closes any, as in [0, 1)."""
    depth = 0
    for character in text:
        depth += (character in "([{⟦") - (character in ")]}⟧")
        yield depth


def _is_enclosed(text: str) -> bool:
    *inside, last = [*_depths(text)] or [1]
    return len(inside) > 1 and min(inside) > 0 and not last


def _split(text: str, separator: re.Pattern[str]) -> list[str]:
    depths, pieces, start = [0, *_depths(text)], [], 0
    for found in separator.finditer(text):
        if not depths[found.start()]:
            pieces.append(text[start : found.start()])
            start = found.end()
    return [piece.strip() for piece in (*pieces, text[start:])]


def _items(text: str) -> list[str]:
    # Where other commas have a space after them, the one in 1,000 is no separator.
    is_spaced = len(_split(text, re.compile(", | and | or "))) > 1
    items = _split(without_thousands(text) if is_spaced else text, _LINK)
    if len(items) > MAX_VALUES:
        raise UnreadableError(f"it has more than {MAX_VALUES} values.")
    return items


def _interval(low: str, opening: str, high: str, closing: str, name: str) -> Shape:
    return Shape(f"{opening}{low}, {high}{closing}", (Shape(low), Shape(high)), opening + closing, name, True)


def _range(text: str) -> Shape | None:
    """The interval that an inequality in one symbol describes."""
    pieces = _COMPARISON.split(text)
    sides, signs = pieces[::2], [SIGN_SPELLINGS.get(each, each) for each in pieces[1::2]]
    if signs and set(signs) <= set(">≥"):
        sides, signs = sides[::-1], ["<" if sign == ">" else "≤" for sign in signs[::-1]]
    names = [place for place, side in enumerate(sides) if re.fullmatch(NAME, side) and side not in ("e", "π")]
    if signs == ["≠"] and names == [0]:
        around = _interval("-∞", "(", sides[1], ")", sides[0]), _interval(sides[1], "(", "∞", ")", sides[0])
        return Shape(text, around, UNION)
    if not signs or not set(signs) <= set("<≤") or len(names) != 1:
        return None
    if names == [0]:
        sides, signs = ["-∞", *sides], ["<", *signs]
    elif len(sides) == 2:
        sides, signs = [*sides, "∞"], [*signs, "<"]
    if len(sides) != 3 or not re.fullmatch(NAME, sides[1]):
        return None
    opening, closing = "(" if signs[0] == "<" else "[", ")" if signs[1] == "<" else "]"
    return _interval(sides[0], opening, sides[2], closing, sides[1])


def _list(text: str, items: list[str], brackets: str, depth: int) -> Shape:
    parts: list[Shape] = []
    for part in (shape_of(item, depth + 1) for item in items):
        has_both_signs = part.parts and part.brackets == SET and "±" in part.text and part.text[0] != "{"
        parts += part.parts if part.parts and has_both_signs and brackets in (LIST, SET) else [part]
    if brackets == LIST and any(part.is_range for part in parts):
        if " and " not in text:
            return Shape(text, tuple(parts), UNION)
        ends = {(end.text, side) for part in parts for side, end in enumerate(part.parts or ())}
        if len(parts) == 2 and parts[0].name == parts[1].name and {("-∞", 0), ("∞", 1)} <= ends:
            upper, lower = sorted(parts, key=lambda part: not part.text.startswith("(-∞"))
            low, high = (lower.parts or ())[0].text, (upper.parts or ())[1].text
            return _interval(low, lower.brackets[0], high, upper.brackets[1], lower.name)
    return Shape(text, tuple(parts), brackets)


def shape_of(text: str, depth: int = 0) -> Shape:
    """The shape of a result in plain notation."""
    text = text.strip()
    if depth > MAX_DEPTH:
        raise UnreadableError("it is nested too deeply.")
    if len(items := _items(text)) > 1:
        return _list(text, items, LIST, depth)
    if left := _LEFT_SIDE.match(text):
        right = shape_of(text[left.end() :], depth + 1)
        return right._replace(name=(left[1] or "").replace("_", "").strip() or right.name)
    if len(pieces := _split(text, _UNION)) > 1:
        return Shape(text, tuple(shape_of(piece, depth + 1) for piece in pieces), UNION)
    if builder := _SET_BUILDER.fullmatch(text):
        return shape_of(builder[1], depth + 1)
    if text in ("∅", "{}"):
        return Shape(text, (), SET)
    if _ALL_NUMBERS.fullmatch(text):
        return _interval("-∞", "(", "∞", ")", "")
    if _is_enclosed(text):
        items = _items(text[1:-1])
        if len(items) > 1 or text[0] == "{":
            return _list(text, items, text[0] + text[-1], depth)
    if text.count("±") == 1:
        return Shape(text, tuple(Shape(text.replace("±", sign).lstrip("+ ")) for sign in "+-"), SET)
    return _range(text) or Shape(text)


def values_of(shape: Shape) -> list[str]:
    return [shape.text] if shape.parts is None else [each for part in shape.parts for each in values_of(part)]


class Matcher:
    """Compares two shapes, given how to compare two values and how to put them in order."""

    def __init__(self, equal: Callable[[str, str], bool], ascend: Callable[[str, str], bool]) -> None:
        self._equal, self._ascend = cache(equal), ascend

    def _may_be_interval(self, shape: Shape) -> bool:
        if not shape.parts or len(shape.parts) != 2 or any(part.parts for part in shape.parts):
            return False
        low, high = (part.text for part in shape.parts)
        is_marked = shape.is_range or shape.brackets in ("[)", "(]") or infinite(low) or infinite(high)
        return bool(is_marked or self._ascend(low, high))

    def _all_paired(self, given: tuple[Shape, ...], expected: tuple[Shape, ...]) -> bool:
        """Whether each has a partner of its own. With a tolerance, the first that fits may be another's."""
        partners: dict[int, Shape] = {}

        def pair(part: Shape, tried: set[int]) -> bool:
            for place, other in enumerate(expected):
                if place not in tried and not self.difference(part, other):
                    tried.add(place)
                    if place not in partners or pair(partners[place], tried):
                        partners[place] = part
                        return True
            return False

        return all(pair(part, set()) for part in given)

    def _form_difference(self, given: Shape, expected: Shape, is_row: bool) -> str | None:
        if given.brackets == JSON_LIST and expected.brackets not in (UNION, "[)", "(]"):
            return None
        if UNION in (given.brackets, expected.brackets):
            is_list_of_ranges = all(self._may_be_interval(part) for part in given.parts or ())
            fits = given.brackets == expected.brackets or (given.brackets == LIST and is_list_of_ranges)
            return None if fits else "Only one of them is a union of intervals."
        if expected.brackets in (SET, LIST):
            is_list = given.brackets == "[]" and not self._may_be_interval(given)
            fits = (
                given.brackets in (SET, LIST) or is_list or (given.brackets == "()" and _is_named(expected))
            )
            return None if fits else "It is a point or an interval, and a list of values is expected."
        if given.brackets == SET or (given.brackets == LIST and _are_alternatives(given)):
            return "It has no order, and values in order are expected."
        if given.is_range and expected.is_range and "" != given.name != expected.name != "":
            return f"It bounds {given.name}, not {expected.name}."
        is_point = expected.brackets == "()" and given.brackets == LIST and not expected.is_range
        has_ends = not is_row and (self._may_be_interval(expected) or given.is_range)
        if has_ends and given.brackets != expected.brackets and not is_point:
            return "Its brackets differ, so as an interval it has other ends."
        return None

    def difference(self, given: Shape, expected: Shape, is_row: bool = False) -> str | None:
        """How the two differ, or None if they do not."""
        if given.parts is None and expected.parts is None:
            if infinite(given.text) or infinite(expected.text):
                equal = infinite(given.text) == infinite(expected.text)
            else:
                equal = self._equal(given.text, expected.text)
            return None if equal else f"'{given.text}' is not '{expected.text}'."
        if given.parts is None and expected.brackets == SET:
            given = Shape(given.text, (given,))
        if given.parts is None or expected.parts is None or len(given.parts) != len(expected.parts):
            counts = [1 if each.parts is None else len(each.parts) for each in (given, expected)]
            return f"It has {counts[0]} {'part' if counts[0] == 1 else 'parts'}, not {counts[1]}."
        if difference := self._form_difference(given, expected, is_row):
            return difference
        parts, wanted = given.parts, expected.parts
        if _is_named(expected) and _is_named(given):
            parts, wanted = (tuple(sorted(each, key=lambda part: part.name)) for each in (parts, wanted))
            if [part.name for part in parts] != [part.name for part in wanted]:
                return "It gives values for other symbols."
        elif expected.brackets in (SET, LIST, UNION) and not _is_named(expected):
            return None if self._all_paired(parts, wanted) else "Not every value has its match."
        elif _is_named(given) and {part.name for part in parts} <= set("xyz"):
            parts = tuple(sorted(parts, key=lambda part: part.name))
        differences = (self.difference(one, other, True) for one, other in zip(parts, wanted, strict=True))
        return next(filter(None, differences), None)


def _is_named(shape: Shape) -> bool:
    """Whether each value is another symbol's, as in "x = 1, y = 2". The x₁ and x₂ of two roots are not."""
    names = [part.name for part in shape.parts or () if not part.is_range]
    return len(names) > 1 and all(names) and len(set(names)) == len(names) and len({n[0] for n in names}) > 1


def _are_alternatives(shape: Shape) -> bool:
    names = [part.name for part in shape.parts or () if part.name]
    return bool(re.search(" or |或|±", shape.text)) or len(set(names)) < len(names)
