"""Finds where in an answer its result may stand.

Marks, position and the prompt decide, never the expected value.
"""

import json
import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import islice, pairwise
from typing import NamedTuple

from reviewtui.checks.builtin.json_field import read_field
from reviewtui.checks.builtin.model import AnswerText, Assessment, Readings, UnreadableError, quoted
from reviewtui.checks.builtin.notation import PlainText, TextRange, to_plain
from reviewtui.checks.builtin.shapes import JSON_LIST

# Words that put a result in doubt. They never choose a reading, and can only make a pass `unsure`.
_BEFORE = re.compile(
    r"(?i)(?:\b(?:not|never|cannot|neither|nor|than|instead of|at least|at most|exceeds?|between"
    r"|(?:is|are|be) (?:over|under|above|below|up to))\b|n't|不是|不等于|[大小]于)"
    r"(?: \w+){0,2}(?: ?=)? ?\(?\Z"
    r"|(?:(?:not|n't) (?:think|believe)|\b(?:doubt|mistake|maybe|perhaps|possibly|alternatively|otherwise"
    r"|(?:could|might|may)(?: also)? be)\b|^\W*(?:or|note|check|verif\w+|注意?|检验|验证)\b)[^;]*\Z"
)
_AFTER = re.compile(
    r"(?i)[^.;]{0,30}?\b(?:wrong|incorrect|false|impossible|otherwise)\b| ?(?:is not|isn't|cannot|\?)"
    r"| or (?:more|less|fewer)\b|\+(?! ?\w)|以[上下]|では(?:ない|ありません)"
)
_LATER = re.compile(
    r"(?i)(?:\n|[.!?] )\W{0,4}(?:but )?(?:(?:wait|actually|sorry|correction|oops)[*,:.!—]|no,)"
    r"|\b(?:no solution|none of the above|(?:cannot|can't|unable to) (?:decide|solve))"
)


def doubt_about(before: str, after: str, later: str) -> str:
    """Why a value may not be meant as the result, or nothing.

    `before` and `after` are the rest of its sentence, and `later` is the text after its last mention.
    """
    if found := _BEFORE.search(before[-200:]) or _AFTER.match(after) or _LATER.search(later):
        return f"no result, because of '{' '.join(found[0].split()[:4]).strip('.!? ') or '?'}'"
    return ""


MAX_LENGTH = 4000
MAX_LINES = 2000
MOST_READINGS = 12
SHORT_REPLY_LINES = 6  # Up to so many lines, a reply may open with its result and go on with remarks.
# How much a candidate looks like a result, from least to most: a word of the prose, a term of a calculation,
# a value of the wrong kind, one that was given, and a new one. Of a sentence, only the highest are read.
PROSE, TERM, UNFIT, INPUT, FRESH = range(5)

LABEL = re.compile(
    r"""(?i)\banswers?\b(?! choices)[^.:=\n]{0,40}?(?:\b(?:is|are|be)\b|[:=]):?|答[案え][是为為は:]?"""
)
_SENTENCE_END = re.compile(r"(?<!approx)[.!?] |。|\Z")
_MAY_MARK = re.compile(r"(?i)\\boxed|\\fbox|answer|答[案え]")
_OTHER_LABELS = re.compile(
    r"(?im)<answer>\s*|#### ?(?=[-$]?\d[\d,./]* ?%?\s*$)|^[#* ]*(?:final )?answer[* ]*$"
)
_LABEL_ABOVE = re.compile(r"(?i)(\banswer(?: is)?[* ]{0,3}:?[* ]{0,3})\r?\n\s{0,9}(?!\d{1,2}[.)] )")
_LINE_MARKER = re.compile(r"^[\s>#]*(?:[-*+•]\s+|\d{1,2}[.)]\s+(?=\S)|\(\d{1,2}\)\s+(?=\S))?")
_ONE_LINE = re.compile(
    r"\$\$[^$]{1,1000}\$\$|\\\[.{1,1000}?\\\]|\\boxed\{(?:[^{}]|\{[^{}]{0,200}\}){1,500}+\}"
    r"|\s{1,9}or[*:]{0,3}\s{1,9}",
    re.DOTALL,
)
_LINK = re.compile(
    r"(?i) ?(?:[,;~、和到至]|,? ?and(?: \w+ly)?|vs\.?|to|through|\.\.\.?|) ?(?:[a-z]_?\d? ?= ?)?"
    r"|[^.]{0,20}(?:\bor\b|或)[^.]{0,40}"
)
_EMPTY_LABEL = re.compile(r"""(?i)\banswer"?: ?(?=\S)""")
_JSON_STRING = re.compile(r'[\s{]*"\w+": ?"')  # Its backslashes are doubled.
_OWN_LABEL = re.compile(r"""\W*(?:[^\W\d]+ ?){1,3}["']?: ?["']?""")
_BREAKS_OFF = re.compile(r"[.!?]\s[^\n]*[a-z]+ [a-z]+,?\Z")
_LABELLED_LINE = "the line that gives the answer"
_LAST_LINE = "the last line that holds a value"


class Candidate(NamedTuple):
    """A stretch of a line's plain text that may be the result."""

    start: int
    end: int
    judge: Callable[[], Assessment]
    key: Hashable  # The same for the same value.
    rank: int = FRESH


class AnswerLine:
    """One line of an answer. A JSON field is one too, and may have its `unit` from another key."""

    def __init__(
        self, source: str, above: "AnswerLine | None" = None, unit: str = "", *, is_field: bool = False
    ) -> None:
        self.source, self.above, self.unit, self.is_field = source, above, unit, is_field

    @cached_property
    def plain(self) -> PlainText:
        source = (
            self.source if len(self.source) <= MAX_LENGTH else self.source[-MAX_LENGTH:].partition(" ")[2]
        )
        if _JSON_STRING.match(source):
            source = re.sub(r"\\(\\)", r"\1", source)
        return to_plain(source if self.is_field else _LINE_MARKER.sub("", source))

    def sentence_at(self, offset: int) -> TextRange:
        ends = [found.span() for found in _SENTENCE_END.finditer(self.plain.text)]
        start = max((end for _, end in ends[:-1] if end <= offset), default=0)
        return start, next((end for end, _ in ends if end >= offset), ends[-1][0])

    def earlier(self) -> Iterator["AnswerLine"]:
        line = self.above
        while line:
            yield line
            line = line.above


FindCandidates = Callable[[AnswerLine], list[Candidate]]


class _Place(NamedTuple):
    """A candidate, with its line and a few words on where that is."""

    line: AnswerLine
    found: Candidate
    where: str

    @property
    def written(self) -> str:
        return self.line.plain.text[self.found.start : self.found.end]

    @property
    def stands_alone(self) -> bool:
        return self.line.plain.text.strip(" .,") == self.written


def lines_of(text: str) -> list[AnswerLine]:
    text = _ONE_LINE.sub(lambda shown: shown[0].replace("\n", " "), text[-MAX_LENGTH * 50 :])
    lines: list[AnswerLine] = []
    for source in _LABEL_ABOVE.sub(r"\1 ", _OTHER_LABELS.sub("Answer: ", text)).split("\n")[-MAX_LINES:]:
        lines += [AnswerLine(source, lines[-1] if lines else None)] if source.strip() else []
    return lines


def overlaps(span: Sequence[int] | Candidate, others: Iterable[TextRange]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


class _Search:
    """Finds the likely results of one answer, and gathers the less likely in `others`."""

    def __init__(self, reply: AnswerText, find: FindCandidates) -> None:
        self.find = cache(find)
        self._given = {each.key for line in lines_of(reply.prompt)[-50:] for each in self._quietly(line)}
        self.others: list[_Place] = []  # Less likely readings.

    def _quietly(self, line: AnswerLine) -> list[Candidate]:
        try:
            return self.find(line)
        except UnreadableError:
            return []

    def rank(self, found: Candidate) -> int:
        return min(found.rank, INPUT) if found.key in self._given else found.rank

    def within(
        self, line: AnswerLine, span: TextRange, where: str, first: Candidate | None = None
    ) -> list[_Place]:
        """The likeliest candidates of a stretch, with any that are listed beside them."""
        every = self.find(line)
        inside = [each for each in every if overlaps(each, [span])]
        bold = [each for each in inside if overlaps(each, line.plain.bold) and each.rank > UNFIT]
        top = max(map(self.rank, bold or inside), default=0)
        chosen = {each for each in bold or inside if self.rank(each) == top}
        if first and first.rank > UNFIT:
            chosen = {first, *(each for each in chosen if self.rank(each) == FRESH)}
        for near, far in (*pairwise(every), *pairwise(every[::-1])):
            between = line.plain.text[min(near.end, far.end) : max(near.start, far.start)]
            if near in chosen and (far.rank > TERM or "or" in between.split()) and _LINK.fullmatch(between):
                chosen.add(far)
        self.others += [_Place(line, each, where) for each in inside if each not in chosen]
        return [_Place(line, each, where) for each in every if each in chosen]

    def marked(self, lines: Sequence[AnswerLine]) -> list[_Place]:
        """Whatever is in a box, or follows the label 'answer'. A box outranks the labels before it."""
        boxed, labelled = list[_Place](), list[_Place]()
        for line in [each for each in lines if _MAY_MARK.search(each.source)][-200:]:
            text, _, boxes = line.plain
            for box in (each for each in boxes if text[slice(*each)].strip()):
                boxed += self.within(line, box, "a box") or [_nothing(line, box, "a box")]
                self.others += labelled
                labelled = []
            for label in LABEL.finditer(text, boxes[-1][1] if boxes else 0):
                first = next((each for each in self.find(line) if each.start >= label.end()), None)
                if first and re.fullmatch(r"\W*(?:\w+\W+){0,2}", text[label.end() : first.start][:60]):
                    span = first.start, line.sentence_at(first.end)[1]
                    labelled += self.within(line, span, _LABELLED_LINE, first)
        return boxed + labelled

    def closing(self, lines: Iterable[AnswerLine], where: str) -> Iterator[list[_Place]]:
        """The last sentence with a candidate, of each line that has one."""
        for line in lines:
            found = [each for each in self.find(line) if each.rank > PROSE]
            if found and (places := self.within(line, line.sentence_at(found[-1].start), where)):
                yield places

    def places(self, lines: list[AnswerLine]) -> list[_Place]:
        """The marked results, or else those that end the answer."""
        marked = self.marked(lines)
        ends = list(islice(self.closing(reversed(lines), _LAST_LINE), 1 if marked else 3))
        last = ends[0] if ends else []
        if marked:
            self.others += last
            return marked + self._second_thoughts(marked[-1], last)
        for line in (*lines[:1], *lines[-3:]):
            self.others += [
                _Place(line, each, "another sentence") for each in self.find(line) if each.rank != TERM
            ]
        self.others += [place._replace(where="an earlier line") for places in ends[1:] for place in places]
        for line in (each for each in lines if "**" in each.source):
            self.others += [
                _Place(line, each, "bold") for each in self.find(line) if overlaps(each, line.plain.bold)
            ]
        for line in lines[lines.index(last[0].line) + 1 :] if last else ():
            if label := _EMPTY_LABEL.search(line.plain.text):
                return [*last, _nothing(line, (label.end(), len(line.plain.text)), _LABELLED_LINE)]
        # Values that stand alone, one under another, are a list. And a line in brackets may be an aside.
        for places in ends[1:2]:
            is_next = places[0].line is last[0].line.above and places[0].found.rank >= last[0].found.rank
            is_listed = is_next and all(place.stands_alone for place in (*last, *places))
            if is_listed or re.fullmatch(r"\(\w+ \w+.*\)\.?", last[0].line.plain.text):
                return places + last
        return self._opening(lines, last[0]) + last if last else []

    def _opening(self, lines: list[AnswerLine], last: _Place) -> list[_Place]:
        """New values in a short reply's first sentence that it never uses again. They may be its result."""
        before = last.line.plain.text[: last.found.start]
        if before.rstrip(" $").endswith(("=", "≈")) or not self.find(lines[0]):
            return []
        keys = [each.key for line in lines[:SHORT_REPLY_LINES] for each in self.find(line)]
        places = self.within(lines[0], lines[0].sentence_at(0), "the first sentence")
        fresh = [
            place for place in places if self.rank(place.found) == FRESH and keys.count(place.found.key) == 1
        ]
        return [] if lines[SHORT_REPLY_LINES:] else fresh

    def _second_thoughts(self, mark: _Place, last: list[_Place]) -> list[_Place]:
        """New values that end the reply after its last mark, unless they have a label of their own."""
        if not last or (last[0].line is mark.line and last[0].found.start < mark.found.end):
            return []
        line = last[0].line
        nearby = [place.found for place in last] if line is mark.line else self.find(line)
        is_labelled = _OWN_LABEL.fullmatch(line.plain.text[: last[0].found.start])
        if is_labelled or any(each.key == mark.found.key for each in nearby):
            return []
        return [place for place in last if self.rank(place.found) == FRESH]

    def before_a_question(self, lines: list[AnswerLine]) -> list[_Place]:
        """The values before a question in the reply, since a model may run on into one of its own."""
        asked = next((at for at, line in enumerate(lines) if at and re.search(r"[?？]", line.source)), 0)
        return next(self.closing(reversed(lines[:asked]), "before another question"), [])


def _nothing(line: AnswerLine, span: TextRange, where: str) -> _Place:
    """A marked stretch that holds no candidate, and so fails."""
    failure = Assessment(False, "That is not what the check looks for.")
    return _Place(line, Candidate(*span, lambda: failure, None), where)


def _read(place: _Place, later: str | None = None) -> tuple[str, Assessment]:
    """Judges one candidate. Given `later`, the text that follows it, a pass may be put in doubt."""
    text, (start, end, judge, *_) = place.line.plain.text, place.found
    first, last = place.line.sentence_at(start)[0], place.line.sentence_at(end)[1]
    passed, output, doubt = judge()
    if re.search(r"(?:(?<![-=])[<>]=?|[≤≥≠]|!=) ?\Z", text[:start]) or re.match(" ?[<>≤≥≠]", text[end:]):
        passed, output, doubt = False, "Not a result: it is given as a bound, or denied.", ""
    if later is not None and passed:
        doubt = doubt or doubt_about(text[first:start], text[end : last + 1], f"{text[end:]}\n{later}")
        if place.where == _LAST_LINE and _BREAKS_OFF.search(f"{text[last:]}\n{later}"[-300:].rstrip()):
            doubt = doubt or "no result, as the reply breaks off"
    is_box_open = place.line.plain.boxes and place.line.source.count("{") > place.line.source.count("}")
    if passed and is_box_open and not text[end:]:
        doubt = "no result, as its box is never closed"
    around = text[max(first, start - 120) : last + 1]
    context = f": {quoted(around, 200)}" * (around.strip() != place.written)
    what = f"{quoted(f'{place.written} {place.line.unit}', 200)} from {place.where}"
    return what, Assessment(passed, f"Read {what}{context}.\n{output}", doubt)


def _from_json(piece: re.Match[str]) -> str:
    """A JSON list's string without its quotes, or its bracket as one that says nothing of an interval."""
    return str(json.loads(piece[0])) if piece[1] is not None else JSON_LIST["[]".index(piece[0])]


def readings_of(
    reply: AnswerText, field: str | None, find: FindCandidates, sought: str, *, single: bool = True
) -> Readings:
    """Every likely reading. A less likely one counts only to put a failure in doubt."""
    search, where = _Search(reply, find), "the answer"
    if field:
        text, unit, where = read_field(reply.text, field, single=single)
        if not single and re.match(r'\[+"', text):
            text = re.sub(r'"((?:[^"\\]|\\.)*)"|[][]', _from_json, text)
        if len(text) + len(unit) > MAX_LENGTH:
            raise UnreadableError(f"Nothing to read: {where} is longer than {MAX_LENGTH:,} characters.")
        lines = [AnswerLine(text, unit=to_plain(unit).text, is_field=True)]
        places = search.within(lines[0], (0, MAX_LENGTH * 10), where)
    else:
        places = search.places(lines := lines_of(reply.text))
        search.others += search.before_a_question(lines)
    # A value that is given again is read where it last stands.
    distinct = list(
        {(place.written if place.found.rank == TERM else place.found.key): place for place in places}.values()
    )
    kept = distinct if len(distinct) <= MOST_READINGS else [*distinct[: MOST_READINGS - 1], distinct[-1]]
    below = lines[lines.index(places[-1].line) + 1 :] if places else []
    found = [_read(place, "\n".join(line.source for line in below) * (place == places[-1])) for place in kept]
    if not any(finding.passed for _, finding in found):
        found = found or [("nothing", Assessment(False, f"Nothing to read: {where} holds no {sought}."))]
        others = {(place.found.key, place.written): place for place in (*distinct, *search.others)}.values()
        found += islice((each for each in map(_read, list(others)[-50:]) if each[1].passed), 1)
    return found
