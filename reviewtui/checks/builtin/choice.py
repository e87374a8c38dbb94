"""The check `choice`: which options an answer chooses, and whether they are the expected ones."""

import re
from itertools import pairwise
from typing import NamedTuple

from reviewtui.cases.model import Check
from reviewtui.checks.builtin.json_field import read_field
from reviewtui.checks.builtin.model import AnswerText, Assessment, FaultyCheckError, Judge, Readings, quoted
from reviewtui.checks.builtin.notation import stated, to_plain
from reviewtui.checks.builtin.passages import LABEL, doubt_about, lines_of

# Finding the chosen options. Marks and position decide, never the expected letter.

MAX_LENGTH = 30_000  # Of a longer answer, only the end is read.
_NEAR = 200
_OPTION = r"(?:(?i:options?|choices?|letters?|answer choice) |选项)"
_GOES_ON = r"(?:and|or|because|since|as|is|was|but|if|which|with|for|seems|would be|only|here|too)\b"
# Not the article in "A cat", the pronoun in "I think", nor the start of "B-cell" or "C = 5".
_CAPITAL = (
    rf"(?<![A-Za-z\d'°_^])(?![AI] (?!{_GOES_ON})[a-z])[A-Z](?![A-Za-z\d_^+]|[-'][a-z]|\.[A-Za-z]\.| ?=)"
)
# Not the argument in f(A) or √(a), nor a part of the fraction ((a)/(b)).
_BRACKETED = r"(?<![A-Za-z\d√^])(?:[(\[] ?[A-Z] ?[)\]]|(?<!\()[(\[] ?[a-j] ?[)\]](?!\)))"
_ONE = (
    rf"(?:{_OPTION}?(?:{_BRACKETED}|{_CAPITAL}\)?|(?<![\w'(])[a-j](?:\)|(?=\.?$|, [a-j]\b| (?:and"
    r"|or) [a-j]\b))))"
)
_LINK = r"""(?:["\x04]? ?(?:,? and/or|,? and|,? or|[,;&/、和或]) ?["\x04]?| ?(?=\())"""
# Letters may be run together, in alphabetical order: "ACD".
_RUN = r"\b(?=[A-J]{2})A?B?C?D?E?F?G?H?I?J?(?<=[A-J])\b(?! [a-z])"
_LETTERS = rf"(?P<letters>{_RUN}|{_ONE}(?:{_LINK}{_ONE}){{0,25}})"
# A box, the label "answer", any label on a line that then ends, or a line with nothing else.
_MARKED = re.compile(
    rf"(?:(?P<mark>\x04|(?i:{LABEL.pattern.removeprefix('(?i)')}"
    r"|\b(?:option|choice)(?: is\b|:)|选|\banswer\()"
    r"(?: [a-z]+,?){0,2}?)|^(?:[^\W\d]{2,} ?:)?(?=(?:[ ,.()\[\]\"]|and|or|[A-J]|[a-j]\b){1,16}$))"
    rf"""[ :"'(\[{{】\n-]{{0,8}}?{_LETTERS}""",
    re.MULTILINE,
)
_ANY = re.compile(rf"(?<![^\s\"(\[\x04])(?![a-j])(?P<letters>{_ONE}(?:{_LINK}{_ONE}){{0,25}})", re.MULTILINE)
_LETTER = re.compile(f"(?P<letters>{_CAPITAL})")
_PLAINLY = re.compile(rf"{_OPTION}|{_BRACKETED}|[A-Za-z]\)")
_OPENS_LINE = re.compile(rf"^[\[\" ]{{0,9}}(?P<letters>{_ONE})(?:(?<=[)\]])|[.:]| -)", re.MULTILINE)
_DENIED = re.compile(r"(?i)\b(?:not|incorrect|wrong|false|neither|consider|let|between|whether)\b|n't")


class _Chosen(NamedTuple):
    letters: frozenset[str]
    sentence: str
    doubt: str = ""


def _plain(answer: str) -> str:
    """The answer in plain notation, with a control character where a box opens."""
    lines = []
    for line in lines_of(answer[-MAX_LENGTH:]):
        text, _, boxes = line.plain
        for start, end in sorted(boxes, reverse=True):
            boxed = re.sub(r"\A ?([AI]) ?\Z", r"(\1) ", text[start:end])  # No article, whatever follows.
            text = f"{text[:start]}\x04{boxed}{text[end:]}"
        lines.append(text.replace("**", ""))
    return "\n".join(filter(None, lines))


def _letters(found: re.Match[str]) -> frozenset[str]:
    bare = re.sub(rf"{_OPTION}|\band\b|\bor\b", " ", found["letters"])
    return frozenset(re.findall("[A-Z]", bare.upper()))


def _sentence(found: re.Match[str]) -> tuple[str, str]:
    """The rest of its sentence, before and after the letters."""
    text, (start, end) = found.string, found.span("letters")
    before = re.split(r"[.!?] |\n", text[max(0, start - 200) : start])[-1]
    return before.replace("\x04", ""), re.split(r"(?<=.)[.!?] |\n", text[end : end + 200])[0]


def _choices(found: re.Match[str], *, is_marked: bool = False, is_last: bool = False) -> list[_Chosen]:
    """The choice that a match stands for. "A or B" gives one for each letter."""
    (before, after), letters = _sentence(found), _letters(found)
    sentence = f"{before}{found['letters']}{after}".replace("\x04", "")
    # An option's own text follows its letter, and may hold any word.
    own = "" if is_marked and found["letters"].endswith(")") else after
    doubt = doubt_about(before, own, found.string[found.end() :] * is_last)
    if not is_marked and not doubt and (word := _DENIED.search(sentence)):
        doubt = f"no choice, because of '{word[0]}'"
    are_guesses = re.search(r"\bor\b|[/或]", found["letters"])
    return [
        _Chosen(each, sentence, doubt)
        for each in (map(frozenset, sorted(letters)) if are_guesses else [letters])
    ]


def _is_plain(found: re.Match[str]) -> bool:
    """Whether it surely names an option: by its brackets, or by opening or ending its sentence."""
    before, after = _sentence(found)
    is_at_an_end = not before.strip(' "[') or (
        not after.strip(' ."]!') and re.search(r"[a-z']{2}[,:]? $", before)
    )
    return bool(_PLAINLY.search(found["letters"]) or (is_at_an_end and re.match("[A-J]", found["letters"])))


def _competing(last: re.Match[str], mentions: list[re.Match[str]]) -> list[re.Match[str]]:
    """The options named after the chosen one that compete with it. A review of all the others does not."""
    later = [each for each in mentions if each.start() >= last.end() and not _letters(each) <= _letters(last)]
    end = last.end() + len(_sentence(last)[1])
    beside = [
        each
        for each in later
        if each.start() < end and (_is_plain(each) or " or " in last.string[last.end() : each.start()])
    ]
    plain = [each for each in later if _is_plain(each) or re.match(" (?:is|would|could)", _sentence(each)[1])]
    is_one = len({letter for each in plain for letter in _letters(each)}) == 1
    ends_on = [each for each in plain[-1:] if re.fullmatch(r"\W*", each.string[each.end() :])]
    return [*beside, *(plain if is_one else ends_on)]


def _unmarked(text: str, mentions: list[re.Match[str]], openings: list[re.Match[str]]) -> list[re.Match[str]]:
    """The options that a reply opens or ends with, apart from those of a list of them."""
    letters = list(map(_letters, openings))
    listed = [each.start("letters") for each in openings] if len(set(letters)) > 1 else []
    # A list starts with A, and names each option once.
    if listed and not listed[0] and letters[1] == {"A"}:
        del listed[0]
    elif listed and letters[-1] in letters[:-1]:
        del listed[-1]
    if not (plain := [each for each in mentions if _is_plain(each) and each.start() not in listed]):
        return []
    closing = plain[-1].start() - len(_sentence(plain[-1])[0])
    return [each for each in plain if each.start() >= closing or not text[: each.start()].strip()]


def _choices_in(answer: str, options: str, *, several: bool) -> tuple[list[_Chosen], list[_Chosen]]:
    """The likely readings, and the less likely. `options` are the letters that a mere mention may be."""
    text = _plain(answer)
    mentions, openings = (
        [each for each in pattern.finditer(text) if _letters(each) <= set(options)]
        for pattern in (_ANY, _OPENS_LINE)
    )
    marks = [each for each in _MARKED.finditer(text) if _letters(each) <= {*options, *"ABCDEFGHIJ"}]
    heads = {a.start("letters") for a, b in pairwise(openings) if "A" in _letters(a) and "B" in _letters(b)}
    marks = [each for each in marks if each.start("letters") not in heads]  # "The answers are:" above a list.
    # Beside a box or a label, a letter alone on a line in the middle is a heading.
    if any(each["mark"] for each in marks):
        marks = [each for each in marks if each["mark"] or not each.start() or each is marks[-1]]
    chosen = marks or _unmarked(text, mentions, openings)
    likely = [
        one for each in chosen for one in _choices(each, is_marked=bool(marks), is_last=each is chosen[-1])
    ]
    if marks:
        # Before a question of the reply's own, an answer may have been given with no mark.
        asked = text.rfind("\n", 0, max(0, text.find("?", 0, marks[0].start())))
        early = [each for each in mentions if asked - _NEAR < each.start() < asked and _is_plain(each)]
        likely += [one for each in (*early[-1:], *_competing(marks[-1], mentions)) for one in _choices(each)]
        is_taken_back = any(each.doubt for each in likely)
        mentions = [each for each in mentions if is_taken_back and each.start() > marks[-1].start()]
        openings = []
    less = [one for each in mentions[-12:] + openings for one in _choices(each)]
    # "B is correct. D is too" may be one choice of both.
    for pool in (likely, less[:], less[-2:]) if several else ():
        less.append(_Chosen(frozenset[str]().union(*(each.letters for each in pool)), "several sentences"))
    # Whatever stands around it, the last option's letter of a reply with no mark may be its choice.
    ends = [] if marks else [each for each in _LETTER.finditer(text) if each[0] in options][-1:]
    return likely, [one for each in ends for one in _choices(each)] + less


# Comparing them with the expected ones.

# A longer reply with no letter may have chosen in words, which only a person can tell.
FEW_WORDS = 15
_WORD = re.compile(r"[\u2e80-\u9fff]{1,2}|[^\s\u2e80-\u9fff]+")  # Chinese and Japanese have no spaces.
_LISTED = re.compile(r"(?:^|\s)[(\[]?([A-Z])[.):\]] ?")


def _expected_letters(source: str) -> frozenset[str]:
    words = re.sub(r"\band\b|[,;&()\[\]、]", " ", stated(source)).split()
    # "BD" is two options, but "yes" is a word.
    if not words or not all(re.fullmatch("[A-Za-z]|[A-J]+", word) for word in words):
        raise FaultyCheckError(f"{quoted(source)} is not an option's letter. Write it like B, or like B, D.")
    return frozenset("".join(words).upper())


def _listed(letters: frozenset[str]) -> str:
    return ", ".join(sorted(letters))


def _options(prompt: str) -> dict[str, str]:
    """The options that the prompt lists, by letter."""
    pieces = _LISTED.split(prompt[-20_000:])
    found = {letter: text.split("\n")[0] for letter, text in zip(pieces[1::2], pieces[2::2], strict=True)}
    return found if {"A", "B"} <= set(found) else {}


def _bare(text: str) -> str:
    return " ".join(re.findall(r"\d+(?:\.\d+)?|[^\W\d]+", to_plain(text).text.casefold().replace(",", "")))


def prepare(check: Check, unit: str | None) -> Judge:
    expected = _expected_letters(check.value)

    def judge(reply: AnswerText) -> Readings:
        text, _, where = read_field(reply.text, check.field)
        options = _options(reply.prompt)
        letters = "".join({*(options or "ABCDEFGH"), *expected})
        likely, less = _choices_in(text, letters, several=len(expected) > 1)

        def read(choice: _Chosen) -> tuple[str, Assessment]:
            passed, what = choice.letters == expected, _listed(choice.letters)
            said = f"Read {what} from {where}: {quoted(choice.sentence, 200)}."
            output = f"{said}\nThat is {'' if passed else 'not '}{_listed(expected)}."
            return what, Assessment(passed, output, choice.doubt * passed)

        found = [read(each) for each in {each.letters: each for each in likely}.values()]
        if any(finding.passed for _, finding in found):
            return found
        wanted = _bare(options.get(min(expected), ""))
        if not likely and (
            len(_WORD.findall(text)) > FEW_WORDS or (wanted and f" {wanted} " in f" {_bare(text[-1000:])} ")
        ):
            doubt = f"{_listed(expected)}, in words"
            return [("no letter", Assessment(False, "It gives no option's letter.", doubt))]
        found = found or [("nothing", Assessment(False, f"Nothing to read: {where} ends on no option."))]
        return found + [read(each) for each in less if each.letters == expected][-1:]

    return judge
