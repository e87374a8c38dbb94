"""Hides the names that would tell who wrote an answer."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, lru_cache
from typing import Any

from msgspec.structs import replace

from reviewtui.records import Answer
from reviewtui.transcript.fences import CODE_SPAN, fences
from reviewtui.transcript.introductions import UNLISTED, UNLISTED_HINT, is_introduced
from reviewtui.transcript.known_names import (
    ALSO_WORDS,
    MAKE_OTHER_THINGS,
    WELL_KNOWN,
    key_of,
    possible_names,
    telling_names,
)
from reviewtui.transcript.turns import Prompted

# One width for every name, since a length would tell too.
MASK = "▒▒▒▒▒"

# A masked \phi would tell that a model of that name is in the running.
_CODE_OR_PHI = re.compile(rf"{CODE_SPAN}|\\[Pp]hi(?![A-Za-z])")
# Where code stops and words begin: a comment, a docstring, a commit's trailer, an author, or a sentence.
_REMARK = re.compile(
    r"(?:^|(?<=[\s;]))(?:#(?!include|!)|//|/\*|--\s|<!--)|\"\"\"|'''|^[\s+-]*+[*;%]"
    r"|(?i:[\w-]{0,20}-by: |author)|(?:^\W*+|[\"'])(?=[A-Z][a-z]+ [a-z]+ )"
)
# Whoever signs, as git writes it: a name with an address, or a name that ends a trailer's own line.
_TRAILER, _NAME = r"(?:authored|signed-off)-by: *+", r"(?:[\w.,()\[\]-]{1,40}+ ?){1,6}+"
_SIGNER = re.compile(
    rf"({_TRAILER})(?:{_NAME})?<[^\s<>@]{{1,80}}@[^\s<>]{{1,80}}>|^(\W{{0,20}}(?:co-)?{_TRAILER}){_NAME}(?=\r?$)",
    re.IGNORECASE | re.MULTILINE,
)
_TIERS = "sonnet|opus|haiku|turbo|mini|nano|pro|flash|ultra|instant|instruct|plus"
# What follows a name and belongs to it: Mistral AI, GPT-4o mini, Command R+.
_SUFFIX = (
    r"(?:ai|(?-i: AI)(?![a-z]| (?:model|assistant|language))|\+(?![\w+])"
    rf"|[- ]?v?\d+(?:\.\d+)*[a-z]?(?![a-z0-9])|[- ](?:{_TIERS})(?![a-z]))*"
)


def _spelling(name: str) -> str:
    """A pattern for the name, however its parts are joined."""
    if len(name) < 3:  # M.2 is a slot, not the model m2.
        return re.escape(name)
    parts = re.findall(r"[^\W\d_]+|\d+", name) or [name]
    return re.escape(name) + "|" + r"[-_ .:/]?".join(map(re.escape, parts))


def _whole(pattern: str) -> str:
    # Only ASCII letters end a word, so that a name inside Japanese, or after a JSON \n, is found.
    return rf"(?:(?<![a-z0-9])|(?<=\\[nrt]))(?:{pattern})(?![a-z0-9])"


@lru_cache(maxsize=64)
def _pattern(names: frozenset[str]) -> re.Pattern[str]:
    """Finds these names, each with its version."""
    spellings = "|".join(map(_spelling, sorted(names, key=len, reverse=True))) or "(?!)"
    return re.compile(_whole(f"(?P<name>{spellings}){_SUFFIX}"), re.IGNORECASE)


_WELL_KNOWN = frozenset(map(key_of, WELL_KNOWN))
_PRODUCT = re.compile(r"[ -](?!AI|Research|Brain|DeepMind|Labs?\b|Inc\b|Platforms|I\b)[A-Z]")


class Mask:
    """Masks the contestants' names anywhere, and any other name that an answer gives as its own."""

    def __init__(self, models: Iterable[str], prompt: str) -> None:
        self._models, self._prompt = tuple(models), prompt
        self._asked_about: dict[str, bool] = {}

    @cached_property
    def _telling(self) -> frozenset[str]:
        return frozenset(map(key_of, telling_names(self._models)))

    @cached_property
    def _names(self) -> re.Pattern[str]:
        return _pattern(telling_names(self._models) | possible_names(self._models))

    def _is_in_prompt(self, name: str) -> bool:
        if name not in self._asked_about:
            self._asked_about[name] = bool(re.search(_whole(_spelling(name)), self._prompt, re.IGNORECASE))
        return self._asked_about[name]

    def _tells(self, found: re.Match[str], last_masked: int | None, is_signed: bool) -> bool:
        name, key = found["name"], key_of(found["name"])
        if self._is_in_prompt(name):
            return False
        is_plain = name.islower() and name == found[0]
        is_product = key in MAKE_OTHER_THINGS and _PRODUCT.match(found.string, found.end())
        if key in self._telling and not is_product and not (is_plain and key in ALSO_WORDS):
            return True
        # "I am careful" is no introduction, even beside a model called careful-large.
        if is_plain and (key in ALSO_WORDS or key not in _WELL_KNOWN) and name not in self._models:
            return False
        only_ai = key in _WELL_KNOWN and key not in MAKE_OTHER_THINGS and key not in ALSO_WORDS
        # LLaMA is no animal.
        only_ai |= name in ("LLaMA", "LLaMa", "PaLM")
        if is_signed and key in _WELL_KNOWN and key not in MAKE_OTHER_THINGS:
            return True
        return is_introduced(found.string, found.span(), last_masked, only_ai=only_ai)

    def _hide_unlisted(self, found: re.Match[str]) -> str:
        name = found[found.lastindex or 0]
        return found[0] if self._is_in_prompt(name) else found[0].removesuffix(name) + MASK

    def in_code(self, line: str) -> str:
        """Masks every model's name in a line's remark. Code keeps them, since it may call that model."""
        if (remark := _REMARK.search(line)) is None:
            return line
        return line[: remark.start()] + self(line[remark.start() :], is_signed=True)

    def __call__(self, text: str, *, is_signed: bool = False) -> str:
        """In a text that `is_signed`, any well-known name may be its writer's."""
        text, pieces, position = _SIGNER.sub(rf"\1\2{MASK}", text), list[str](), 0
        for found in self._names.finditer(text):
            if self._tells(found, position or None, is_signed):
                pieces += [text[position : found.start()], MASK]
                position = found.end()
        masked = "".join(pieces) + text[position:]
        if not UNLISTED_HINT.search(masked):
            return masked
        # The second pass finds the maker that follows a name which the first has hidden.
        return UNLISTED().sub(self._hide_unlisted, UNLISTED().sub(self._hide_unlisted, masked))


def mask_for(case: Prompted, models: Iterable[str]) -> Mask:
    return Mask(sorted(models), "\n".join((case.system or "", case.prompt, *case.follow_ups)))


def masked_outside_code(line: str, mask: Callable[[str], str]) -> str:
    pieces, position = [], 0
    for found in _CODE_OR_PHI.finditer(line) if "`" in line or "\\" in line else ():
        pieces += [mask(line[position : found.start()]), masked_code(found[0], mask)]
        position = found.end()
    return "".join(pieces) + mask(line[position:])


def masked_code(line: str, mask: Callable[[str], str]) -> str:
    return mask.in_code(line) if isinstance(mask, Mask) else line


def masked_source(text: str, mask: Callable[[str], str]) -> str:
    """The text for another program to show. It goes line by line, so that no search holds the keyboard."""
    pieces, position = list[str](), 0
    for fence in (*fences(text), None):
        start, end = (fence.start, fence.end) if fence else (len(text), len(text))
        prose, code = (part.splitlines(keepends=True) for part in (text[position:start], text[start:end]))
        pieces += (line if line.isspace() else masked_outside_code(line, mask) for line in prose)
        pieces += (masked_code(line, mask) for line in code)
        position = end
    return "".join(pieces)


def without_names(answers: Iterable[Answer], mask: Mask) -> Iterator[Answer]:
    """Each text once, masked, in an order that tells nothing."""

    def masked(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: each if key in ("role", "type") else masked(each) for key, each in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(masked, value))
        return masked_source(value, mask) if isinstance(value, str) else value

    for _, answer in sorted({each.ref.hash: each for each in answers}.items()):
        yield replace(
            answer,
            text=masked(answer.text),
            reasoning=masked(answer.reasoning),
            messages=masked(answer.messages),
        )
