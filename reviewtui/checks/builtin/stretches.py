"""Finds the stretches of a line that are maths and not prose: one formula, or several values."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

from reviewtui.answers.latex import GREEK
from reviewtui.checks.builtin.formulas import FUNCTIONS, split_word
from reviewtui.checks.builtin.model import Assessment
from reviewtui.checks.builtin.notation import PlainText, TextRange
from reviewtui.checks.builtin.passages import FRESH, UNFIT, AnswerLine, Candidate, overlaps
from reviewtui.checks.builtin.shapes import NAME, Shape, infinite, shape_of
from reviewtui.checks.builtin.units import unit_at, whole_unit

_SHORT_WORDS = re.compile(r"(?i:is|so|or|of|to|by|be|if|in|we|it|on|no|the|and|not|for|are|get)|as|at|an")
_BREAK = re.compile(
    r"(?<![\w.\\])[A-Za-z]{2,}(?:'[a-z]{1,2})?(?!\w|\.[a-z])|\bI(?:'[a-z]+| (?=[a-z]{3}))"
    r"|[,;:?\"—]|\.(?= |\Z)|[\u2e80-\ud7ff]+"
)
_OWN_COMMAS = re.compile(r"binomial\([^,]{1,40},|(?<![\d.,(\[])[1-9]\d{0,2}(?:,\d{3})+(?!,?\d)")
_IN_WORDS_AFTER = re.compile(r" ?(?:plus|minus|times|over|divided|multiplied|squared|cubed|to the)\b")
_IN_WORDS_BEFORE = re.compile(
    r"\b(?:plus|minus|negative|times|over|twice|half|double|(?:divided|multiplied) by|proportional to|"
    r"(?:half|root|square|inverse|reciprocal|third|quarter) of) ?\Z"
)
_UNIT = r"(?:[kcm]?(?:m|g|s|J|N|W|V|A|Pa|Hz|K|L|mol)(?:\^\(?-?\d\)?)?)"
_SPEED_UNIT = re.compile(r"(?<=[\w)]) m/s(\^\(?2\)?)?\Z")
_WORKED_OUT = re.compile(rf"(?:[-+*/×·^()√π⁄\d., ]|sqrt|(?<=\d)e)+(?: {_UNIT}(?:[/· ]{_UNIT})*)?")


def _is_prose(found: re.Match[str], symbols: Collection[str]) -> bool:
    """Whether a word or a sign belongs to the prose, and so ends a formula."""
    word, before, after = found[0], found.string[: found.start()], found.string[found.end() :]
    if not re.fullmatch("[A-Za-z]+", word):
        return True
    if word in FUNCTIONS or word in GREEK or word in symbols:
        return False
    is_product = all(
        GREEK.get(each, each) in symbols or each in FUNCTIONS for each in split_word(word, symbols)
    )
    is_operand = re.search(r"[-+*/^×·=√] ?\Z", before) or re.match(r" ?[+*/^×·]|[(]| - ", after)
    if _SHORT_WORDS.fullmatch(word):
        return not (is_product and (is_operand or re.search(r"[(\d] ?\Z", before)))
    # Cutting "floor" from floor(x), or "offset" from offset + x, would leave another formula.
    is_bound = re.match(r"\(| ?\+| - ", after) or (is_operand and len(word) < 5)
    return len(word) > 2 and not is_product and not is_bound


def _between(text: str, breaks: Iterable[TextRange], trimmed: Callable[[str], str]) -> Iterator[TextRange]:
    """What `trimmed` leaves of each stretch between the breaks, if anything."""
    start = 0
    for end, following in (*breaks, (len(text), 0)):
        if stretch := trimmed(text[start:end]):
            first = text.index(stretch, start)
            yield first, first + len(stretch)
        start = following


def _formula_of(stretch: str) -> str:
    stretch = stretch.rstrip(" ([$").lstrip(" )]$")
    if stretch.endswith(")") and stretch.count(")") > stretch.count("("):
        stretch = stretch[:-1]
    return stretch if re.search(r"\w", stretch) else ""


def right_side(equation: str, symbols: Collection[str] = ()) -> str:
    """An equation's last side; in "v = √(2gh) ≈ 4.4 m/s", the formula and not the figure."""
    exact, _, figure = equation.rpartition("≈")
    if _WORKED_OUT.fullmatch(figure) and re.search(r"[\d√π]", exact.rpartition("=")[2]):
        equation = exact
    sides = [side.strip(" &") for side in re.split(r"(?<![<>!])=+|≈", equation)]
    while symbols and len(sides) > 2 and _WORKED_OUT.fullmatch(sides[-1]):
        sides.pop()
    return _SPEED_UNIT.sub("", sides[-1]) if symbols and not {"m", "s"} & set(symbols) else sides[-1]


def formulas_in(line: PlainText, symbols: Collection[str]) -> Iterator[tuple[TextRange, bool]]:
    """Each stretch, and whether a part of it is in words. One that reaches into a box is cut to it."""
    kept = [found.span() for found in _OWN_COMMAS.finditer(line.text)]
    prose = (found.span() for found in _BREAK.finditer(line.text) if _is_prose(found, symbols))
    for start, end in _between(line.text, (span for span in prose if not overlaps(span, kept)), _formula_of):
        boxed = [
            (max(start, box[0]), min(end, box[1])) for box in line.boxes if overlaps((start, end), [box])
        ]
        is_in_words = _IN_WORDS_BEFORE.search(line.text[:start]) or _IN_WORDS_AFTER.match(line.text, end)
        yield from ((span, bool(is_in_words and not boxed)) for span in boxed or [(start, end)])


# Where several values or a whole equation are expected.

_JOINS = (",", "and", "or", "和", "或", "、")
_NAMED = rf"(?:{NAME} ?= ?)"
_BETWEEN_BOXES = re.compile(rf" ?(?:[,;]|,? ?and|,? ?or|) ?{_NAMED}?")
_COUNTED = re.compile(r"(?<=\d )(?!(?:is|are|and|or|if|too|not)\b)[a-z]+(?=,| and |\.?\Z)")
_SHARED_UNIT = re.compile(r"(.*[\d)\]}⟧]) ?([^\d)\]}⟧,].*)")
_MATHS = re.compile(r"[\d=<>≤≥∅π±∞]|infinity|[(\[{].*,|R_set|(?i:all real)|\w ?[-+*/^] ?\w|\w, \w")
_ASSIGNMENT = re.compile(rf"({NAME}) ?= ?[^=,]{{1,40}}?[,.]?")


def _breaks(text: str, symbols: Collection[str]) -> Iterator[TextRange]:
    """The words and the punctuation, apart from what joins values and what follows one as its unit."""
    kept = [(found.end(), unit_at(text, found.end())[1]) for found in re.finditer(r"[\d)\]](?![\d.])", text)]
    kept += [found.span() for found in re.finditer(r"\{[^{}]*\}|(?i:all real numbers)", text)]
    for found in _BREAK.finditer(text):
        is_kept = found[0] in _JOINS or infinite(found[0]) or _COUNTED.match(text, found.start())
        if not is_kept and _is_prose(found, symbols) and not overlaps(found.span(), kept):
            yield found.span()


def _values_of(stretch: str) -> str:
    """Without the joining words and the stray brackets at its ends, or nothing if it holds no maths."""
    stretch = re.sub(r"\A(?:[ ,)\]#]|and\b|or\b)+", "", stretch)
    while (shorter := re.sub(r"(?:[ ,(\[]|\band|\bor)\Z", "", stretch)) != stretch:
        stretch = shorter
    opened = sum(map(stretch.count, "([")) - sum(map(stretch.count, ")]"))
    stretch = stretch.removesuffix(")") if opened < 0 else stretch
    return stretch if _MATHS.search(stretch) else ""


def _boxed(line: PlainText) -> Iterator[TextRange]:
    """Each run of listed boxes, with its name and its unit."""
    text, runs = line.text, list[TextRange]()
    for start, end in line.boxes:
        is_listed = runs and _BETWEEN_BOXES.fullmatch(text, runs[-1][1], start)
        runs.append((runs.pop()[0] if is_listed else start, end))
    for start, end in runs:
        named = re.compile(rf"\b{_NAMED}\Z").search(text, max(0, start - 20), start)
        yield named.start() if named else start, unit_at(text, end)[1]


def _with_lines_above(last: str, earlier: Iterator[AnswerLine]) -> str:
    """Joins results that stand one under another, as "x = 1" above "y = 2"."""
    found: dict[str, str] = {}
    text = last
    while (assignment := _ASSIGNMENT.fullmatch(text)) and assignment[1].strip() not in found:
        found[assignment[1].strip()] = text.rstrip(",.")
        text = next((line.plain.text for line in earlier), "")
    return ", ".join(reversed(found.values())) or last


def shape_and_unit(text: str) -> tuple[Shape, str]:
    """The shape, and the unit that all its values share: the m of "(1, 2) m" or "1, 2 m"."""
    found = _SHARED_UNIT.fullmatch(text)
    if found and whole_unit(found[2]).parsed is not None:
        return shape_of(found[1]), found[2]
    return shape_of(text), ""


def shapes_in(
    line: AnswerLine, symbols: Collection[str], judge: Callable[[str], Assessment], *, several: bool
) -> list[Candidate]:
    """The candidates of a line. With `several`, one that is a single value is unfit."""
    text, boxed = line.plain.text, list(_boxed(line.plain))
    found = []
    unboxed = "".join(";" if overlaps((at, at + 1), boxed) else sign for at, sign in enumerate(text))
    for start, end in sorted([*boxed, *_between(unboxed, _breaks(unboxed, symbols), _values_of)]):
        written = text[start:end].strip(" .")
        if several and not boxed and written == text.strip(" ."):
            written = _with_lines_above(written, line.earlier())
        is_fit = (
            (shape_of(written).parts is not None) if several else re.search("[=<>≤≥≠∞]|infinity", written)
        )
        key, rank = written.replace(" ", ""), FRESH if is_fit else UNFIT
        found.append(Candidate(start, end, partial(judge, f"{written} {line.unit}".strip()), key, rank))
    return found
