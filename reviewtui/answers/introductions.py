"""Tells from the words around a name whether an answer gives it as its own, or as its maker's."""

import re
from collections.abc import Callable
from functools import cache, partial

# Only this much of a sentence is read on each side of a name, so a line costs no more than its length.
_REACH = 160
_SENTENCE_END = re.compile(r"[.!?] (?=[A-Z])|[。！？\n]|\\n")
_MARKUP = re.compile(r"[*_\"“”«»「」\[\]]")

_I_AM = r"\bI(?: am|['’]m)"
_KIND = r"(?:(?-i:AI|LLM)|artificial intelligence|(?:language )?model|assistant|chat ?bot)"
_SURELY_AI = (
    r"(?:(?-i:AI|LLM)|artificial intelligence|language model|(?:virtual|digital) assistant|chat ?bot)"
)
_MADE = (
    r"(?:made|built|created|developed|designed|(?:pre-?|fine-?)?(?:trained|tuned)|programmed|powered|based)"
)
_PEOPLE = r"(?:(?:an? |the )?(?:\w+ )?(?:team|researchers|engineers|people|company|lab)(?: of \w+)?,? ?)"
_BY = rf"\b(?:by|from|at|of|on|called|named|as) {_PEOPLE}?(?:(?:at|from|of|called|named) )?(?:the )?"
_MAKER = rf"{_PEOPLE}?(?:at |from )?(?:the )?$"


def _lazy_pattern(*choices: str) -> Callable[[], re.Pattern[str]]:
    """Compiled on first use, since most answers need none of these and start-up would wait for all."""
    return cache(partial(re.compile, "|".join(choices), re.IGNORECASE))


# Directly before a name.
_NAMING = _lazy_pattern(
    rf"(?:{_I_AM}|\bmy name(?: is|['’]s)|\bcall me|\byou(?: are|['’]re) (?:talking|chatting|speaking) \w+)"
    r"(?: (?:not|just|actually|called|named|known as|an?|the))* $",
    r"\b(?:soy|me llamo|je suis|je m['’]appelle|ich bin|ich heiße|sono|sou|я|меня зовут)(?: —)? $",
    r"(?:私は|私の名前は|我是|我叫|我的名字是|저는)[、 ]?$",
    rf"\b{_KIND},? (?:(?:that|which) (?:was|is) )?(?:{_MADE} (?:and \w+ )?by|from|by) {_MAKER}",
    rf"\btrained by {_MAKER}",
)
_OPENING = _lazy_pattern(r"(?:^\W*|[,:;!] |\b(?:but|and|so) )(?:as|this is|it['’]s) (?:an? )?$")
_ENDS_OPENING = _lazy_pattern(rf" ?(?:[,.!(]|$|I\b|speaking|here)|(?:['’]s)?[ -](?:\w+ )?{_KIND}\b")
# Anywhere earlier in the sentence, with a link directly before the name.
_ABOUT_ITSELF = _lazy_pattern(
    rf"(?:{_I_AM}|^\W*as|[,:] as) (?:[\w'’-]+,? ){{0,6}}{_KIND}\b",
    rf"\bI(?: was| am|['’]m| have been|['’]ve been)(?:n['’]t| not)? (?:\w+ )?{_MADE}\b",
    r"\bmy (?:creators?|developers?|makers?|training|guidelines|programming)\b",
)
_LINK = _lazy_pattern(rf"(?:{_BY}|, |\(|\b(?:and|or|is|are) )$")
_MAKER_LINK = _lazy_pattern(rf"\b(?:from|by) {_MAKER}")
_JOINED = _lazy_pattern(r"['’]s | \(|/")
_ABOUT_ITSELF_ABROAD = _lazy_pattern(
    r"(?:私は|我是|我由|作为|저는).{0,30}$",
    r"\b(?:soy|je suis|ich bin|ich wurde|sono|sou)\b.*\b(?:por|par|von|da|de|pela) $",
)
# Anywhere in the sentence of a name that only an AI or its maker has.
_FIRST_PERSON = _lazy_pattern(r"(?-i:\bI\b)(?![./])|\b(?:me|my|myself)\b")
_OWN_NATURE = _lazy_pattern(
    rf"\b{_SURELY_AI}|{_I_AM}|\bI was {_MADE}|\bcall me\b",
    r"\bmy (?:\w+ )?(?:name|responses|training|creat|knowledge|develop)",
)
# Directly after a name.
_CLAIMING = _lazy_pattern(
    r" here\b[,.!]",
    rf" (?:has |have )?{_MADE} me\b",
    r"(?:['’]s)? (?:use[- ]case|content|usage) (?:polic|guideline)",
    rf", (?:an? |your |the )(?:[\w-]+,? ){{0,3}}{_SURELY_AI}\b",
    rf",? {_MADE} by (?:{_PEOPLE}(?:at |from ))?(?-i:[A-Z0-9])",
)

_CAPITALISED = r"(?-i:(?!(?:AI|An?|The|I)\b)[A-Z][\w-]{0,30}(?:\.\w{1,8})?(?: [A-Z][\w-]{1,30}){0,3})"
# A quick test that must match before the slow pattern below can.
UNLISTED_HINT = re.compile(r"AI|LLM|ntelligence|anguage [Mm]odel|ssistant|hat ?bot")
# A name that no list holds, where the sentence leaves no doubt. The last group that matched is the name.
UNLISTED = _lazy_pattern(
    rf"(?:{_I_AM}|\bmy name is) [*_]{{0,2}}({_CAPITALISED})"
    rf"(?=[*_]{{0,2}}(?:,| and I(?: am|['’]m)) (?:an?|your) (?:[\w-]{{1,20}},? ){{0,3}}{_SURELY_AI}\b)",
    rf"(?:{_I_AM}|\bas|▒[*_]{{0,2}},) an? (?:[\w-]{{1,20}},? ){{0,3}}{_SURELY_AI}(?: assistant| model)?,? "
    rf"(?:{_MADE} by|named|called) [*_]{{0,2}}({_CAPITALISED})",
)


def is_introduced(text: str, span: tuple[int, int], last_masked: int | None, *, only_ai: bool) -> bool:
    """Whether the name at this span is the writer's or its maker's.

    `last_masked` is where the last hidden name ended, since a maker often follows one. `only_ai` says
    that the name means nothing but a model or its maker.
    """
    start, end = span
    before = _SENTENCE_END.split(text[max(0, start - _REACH) : start + 1])[-1][:-1]
    follows_name = last_masked is not None and start - last_masked <= len(before)
    before, after = _MARKUP.sub("", before), _MARKUP.sub("", text[end : end + _REACH])
    sentence = f"{before} {_SENTENCE_END.split(after)[0]}"
    return bool(
        (only_ai and _FIRST_PERSON().search(sentence) and _OWN_NATURE().search(sentence))
        or _NAMING().search(before)
        or _CLAIMING().match(after)
        or (_OPENING().search(before) and _ENDS_OPENING().match(after))
        or (_LINK().search(before) and _ABOUT_ITSELF().search(before))
        or (follows_name and (_MAKER_LINK().search(before) or _JOINED().fullmatch(text[last_masked:start])))
        or _ABOUT_ITSELF_ABROAD().search(before)
    )
