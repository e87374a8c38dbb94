"""The one scanner for keys, tokens and passwords, in text from any source."""

import os
import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from reviewtui.secrets.formats import by_format
from reviewtui.secrets.named import (
    BLANK,
    IN_URL,
    KEYS,
    PASSWORDS,
    SHORTEST_KEY,
    SHORTEST_PASSWORD,
    by_name,
    is_mixed,
    words_of,
)
from reviewtui.text import listing


class Secret(NamedTuple):
    start: int
    value: str
    is_certain: bool  # By its format, or as one of the user's own. Otherwise it may be a made-up example.


def secrets_in(text: str, known: Collection[str] = ()) -> list[Secret]:
    """Each secret once, in the order of the text. `known` are secrets that may stand there with no name."""
    certain = (Secret(*each, True) for each in (*_places(text, known), *by_format(text)))
    found: dict[str, Secret] = {}
    for each in (*certain, *(Secret(*each, False) for each in by_name(text))):
        found.setdefault(each.value, each)
    return sorted(found.values())


def values_in(*texts: str, known: Collection[str] = ()) -> set[str]:
    return {each.value for text in texts for each in secrets_in(text, known)}


def _places(text: str, values: Collection[str]) -> Iterator[tuple[int, str]]:
    """Where the values stand, from left to right, in a time that does not grow with their number."""
    lengths: dict[str, set[int]] = defaultdict(set)
    for value in (values := set(filter(None, values))):
        lengths[value[:SHORTEST_PASSWORD]].add(len(value))
    starts = re.compile("|".join(map(re.escape, lengths)) if len(lengths) < 100 else "(?s).")
    position = 0
    while values and (start := starts.search(text, position)):
        at, position = start.start(), start.start() + 1
        sizes = sorted(lengths.get(text[at : at + SHORTEST_PASSWORD], ()), reverse=True)
        if not (value := next((each for size in sizes if (each := text[at : at + size]) in values), "")):
            continue
        # Unless it is given to a name, a short word is only a word.
        is_word = value.isalpha() and len(value) < SHORTEST_KEY
        is_given = re.search(r"""(?:[=:"'`]|[=:] |-\w+ |\bis )\Z""", text[max(0, at - 20) : at])
        if not is_word or (is_given and not text[at + len(value) : at + len(value) + 1].isalnum()):
            position = at + len(value)
            yield at, value


def blanked(text: str, values: Collection[str]) -> str:
    """The text without these values, wherever they stand. Its lines keep their numbers."""
    pieces, end = list[str](), 0
    for start, value in _places(text, values):
        pieces += (text[end:start], BLANK, "\n" * value.count("\n"))
        end = start + len(value)
    return "".join(pieces) + text[end:]


def restored(text: str, source: str, values: Collection[str]) -> str:
    """The text, in which each line that was copied from the blanked `source` is as it really stands."""
    lines = {}
    for start, value in _places(source, values):
        end = source.find("\n", start + len(value))
        line = source[source.rfind("\n", 0, start) + 1 : end if end >= 0 else None].strip()
        lines[blanked(line, values)] = line
    for shown in sorted(lines.keys() - {BLANK}, key=len, reverse=True):
        text = text.replace(shown, lines[shown])
    return text


def without_secrets(text: str, known: Collection[str] = (), kept: str = "") -> str:
    """The text with its secrets blanked, apart from those that merely seem so and are in `kept` anyway."""
    return blanked(
        text, [each.value for each in secrets_in(text, known) if each.is_certain or each.value not in kept]
    )


def lines_with(text: str, values: Collection[str]) -> str:
    """Where these values stand, as in "line 3" or "lines 3, 9"."""
    ends = [each.start() for each in re.finditer("\n", text)]
    numbers = list(dict.fromkeys(str(bisect(ends, start) + 1) for start, _ in _places(text, values)))
    return f"line{'s' * (len(numbers) > 1)} {listing(numbers)}"


def keys_in_environment(key_env: str | None = None) -> set[str]:
    """What a command could repeat: the variables that are named as keys are, and passwords in URLs."""
    found = set()
    for name, value in os.environ.items():
        found.update(IN_URL.findall(value))
        words = {word.removesuffix("s") for word in words_of(name)}
        if name == key_env or words & {"key", "pas", "authorization", *PASSWORDS, *KEYS}:
            found.add(value.strip())
    long_enough = (key for key in found if len(key) >= (8 if is_mixed(key) else SHORTEST_KEY))
    return {key for key in long_enough if not os.path.lexists(key)}


def without_keys(command: str) -> str:
    """A command line as it is stored and shown."""
    return without_secrets(command, keys_in_environment())
