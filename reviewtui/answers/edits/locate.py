"""Finds the one place in a file where a hunk belongs."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import NamedTuple

from reviewtui.answers.edits.model import BOM, EditError, Hunk

# A model is shown a byte that is not UTF-8 as a replacement character.
_UNREADABLE = re.compile("[\udc80-\udcff\ufffd]+")
_SHOWN = 20
# Limits the time in a file that repeats itself: how many more lines than the file has may be matched.
_SPARE_MATCHES = 50_000


class NotFoundError(EditError):
    """The file does not have a hunk's old lines."""


class HunkPlace(NamedTuple):
    start: int
    indent: str = ""  # What the file's lines have, and the hunk's lack.
    outdent: str = ""  # The reverse.


def without_ending(line: str) -> str:
    return line.rstrip("\r\n").removeprefix(BOM)


def _key(line: str) -> str:
    return line.strip() if line.isascii() else _UNREADABLE.sub("\ufffd", without_ending(line).strip())


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _shift(start: int, pairs: list[tuple[str, str]]) -> HunkPlace | None:
    """The place, if all of the file's lines differ from the hunk's by the same indent."""
    places = set()
    for pair in pairs:
        found, wanted = (_indent(without_ending(line)) for line in pair)
        if found.endswith(wanted):
            places.add(HunkPlace(start, indent=found.removesuffix(wanted)))
        elif wanted.endswith(found):
            places.add(HunkPlace(start, outdent=wanted.removesuffix(found)))
        else:
            return None
    return places.pop() if len(places) == 1 else None


class HunkFinder:
    """Looks for the lines as written, then without space at their ends, their indent, or blank lines."""

    def __init__(self, lines: list[str]) -> None:
        self._lines = lines
        self._keys = [_key(line) for line in lines]
        self._filled = [number for number, key in enumerate(self._keys) if key]
        self._filled_keys = [key for key in self._keys if key]
        self._ranks: dict[str, list[int]] = defaultdict(list)
        for rank, key in enumerate(self._filled_keys):
            self._ranks[key].append(rank)

    def place_of(self, hunk: Hunk) -> HunkPlace:
        old = hunk.side("-")
        if not any(map(_key, old)):
            return self._place_without_text(hunk)
        places = self._narrowed(self._places(hunk), hunk)
        if not places:
            raise self._not_found(old)
        if len(places) > 1:
            numbers = ", ".join(str(place.start + 1) for place in places[:8])
            raise EditError(
                f"these lines could be in {len(places)} places (lines {numbers}):\n\n{_listing(old)}"
            )
        return places[0]

    def require(self, hunk: Hunk) -> None:
        """Refuses a hunk whose old lines are nowhere in the file."""
        if any(map(_key, hunk.side("-"))) and not self._places(hunk):
            raise self._not_found(hunk.side("-"))

    def _not_found(self, old: list[str]) -> NotFoundError:
        return NotFoundError(f"these lines were not found:\n\n{_listing(old)}{self._nearest(old)}")

    def _place_without_text(self, hunk: Hunk) -> HunkPlace:
        if not self._filled:
            return HunkPlace(0)
        if hunk.at_end and not hunk.enclosing:
            return HunkPlace(max(len(self._lines) - len(hunk.side("-")), self._filled[-1] + 1))
        raise EditError(f"nothing says where in the file these lines go:\n\n{_listing(hunk.side('+'))}")

    def _places(self, hunk: Hunk) -> list[HunkPlace]:
        """The places that fit best."""
        old = [line for line in hunk.lines if line.sign != "+"]
        offsets = [offset for offset, line in enumerate(old) if _key(line.text)]
        keys = [_key(old[offset].text) for offset in offsets]
        rarest = min(range(len(keys)), key=lambda each: len(self._ranks[keys[each]]))
        fits: dict[tuple[bool, int], list[HunkPlace]] = defaultdict(list)
        allowance = len(self._lines) + _SPARE_MATCHES
        for rank in (rank - rarest for rank in self._ranks[keys[rarest]]):
            if rank < 0 or self._filled_keys[rank : rank + len(keys)] != keys:
                continue
            if (allowance := allowance - len(keys)) < 0:
                raise EditError(f"these lines could be in many places:\n\n{_listing(hunk.side('-'))}")
            numbers = self._filled[rank : rank + len(keys)]
            start = numbers[0]
            while start > max(numbers[0] - offsets[0], 0) and not self._keys[start - 1]:
                start -= 1
            pairs = [
                (self._lines[number], old[offset].text)
                for number, offset in zip(numbers, offsets, strict=True)
            ]
            removed = [pair for pair, offset in zip(pairs, offsets, strict=True) if old[offset].sign == "-"]
            blanks_differ = self._keys[start : start + len(old)] != [_key(line.text) for line in old]
            if all(without_ending(found) == without_ending(wanted) for found, wanted in pairs):
                fits[blanks_differ, 0].append(HunkPlace(start))
            elif place := _shift(start, pairs):
                fits[blanks_differ, 1 if place == HunkPlace(start) else 2].append(place)
            elif _shift(start, removed) == HunkPlace(start):
                fits[blanks_differ, 3].append(HunkPlace(start))
        # A perfect fit wins. Imperfect ones all count alike, since choosing among them would be a guess.
        return fits.get((False, 0)) or sorted(place for places in fits.values() for place in places)

    def _narrowed(self, places: list[HunkPlace], hunk: Hunk) -> list[HunkPlace]:
        """Those that the hunk's line number, its enclosing lines or its claim to end the file point at."""
        scope, size = self._scope(hunk.enclosing), len(hunk.side("-"))
        hints: list[Callable[[HunkPlace], bool]] = [
            lambda place: place.start == hunk.start,
            lambda place: place.start in scope,
            lambda place: hunk.at_end and place.start + size > self._filled[-1],
        ]
        for hint in hints:
            places = list(filter(hint, places)) or places
        return places

    def _scope(self, headers: tuple[str, ...]) -> range:
        """The lines of the innermost of these nested headers, to the end of what it opens."""
        scope = range(len(self._lines))
        for header in headers:
            found = [number for number in scope if self._keys[number] == header]
            found = found or [
                number for number in scope if re.match(rf"{re.escape(header)}\b", self._keys[number])
            ]
            if len(found) != 1:
                return range(0)
            depth = len(_indent(self._lines[found[0]]))
            ends = (
                number
                for number in range(found[0] + 1, scope.stop)
                if self._keys[number][:1] not in ("", ")", "{") and len(_indent(self._lines[number])) <= depth
            )
            scope = range(found[0], next(ends, scope.stop))
        return scope

    def _nearest(self, old: list[str]) -> str:
        """The stretch of the file that has most of the lines, with the first that differs."""
        keys = [key for key in map(_key, old) if key]
        votes: Counter[int] = Counter()
        for offset, key in enumerate(keys):
            ranks = self._ranks[key][:_SHOWN]
            votes.update({max(rank - offset, 0): 1 + _SHOWN // len(ranks) for rank in ranks})
        first = votes.most_common(1)[0][0] if votes else self._most_alike(keys[0])
        if first is None:
            return ""
        found = [*self._filled_keys[first : first + len(keys)], ""]
        wrong = next((offset for offset, key in enumerate(keys) if key != found[offset]), None)
        if wrong is None:
            start, note = self._filled[first], "Their indents differ."
        else:
            start = self._filled[min(first + max(wrong - _SHOWN // 2, 0), len(self._filled) - 1)]
            note = f"The first line that differs is: {keys[wrong][:200]}"
        shown = _listing(self._lines[start : start + min(len(old) + 1, _SHOWN)], start + 1)
        return f"\n\nThe nearest lines of the file are:\n\n{shown}\n\n{note}"

    def _most_alike(self, key: str) -> int | None:
        words = set(re.findall(r"\w+", key))
        shared = [len(words.intersection(re.findall(r"\w+", each))) for each in self._filled_keys]
        return shared.index(max(shared)) if any(shared) else None


def _listing(lines: list[str], first: int | None = None) -> str:
    texts = (_UNREADABLE.sub("�", without_ending(line)[:200]) for line in lines[:_SHOWN])
    rows = [f"{'' if first is None else first + at:>5}  {text}".rstrip() for at, text in enumerate(texts)]
    return "\n".join(rows + [f"       and {len(lines) - _SHOWN} more"] * (len(lines) > _SHOWN))
