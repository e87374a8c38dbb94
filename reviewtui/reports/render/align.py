"""Aligns two versions of a text: which lines and words changed, and which line stands beside which.

One matcher is used in two ways. `pairs_in_order` gives its first pairs before it has read the rest, for
answers. `changed_stretches` first aligns the unique lines of two whole files, which suits a patch better.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, zip_longest
from typing import NamedTuple

# Matching takes quadratic time or worse, so long texts are matched a window of lines at a time.
WINDOW = 500
_FILE_WINDOW = 150
_CONTEXT = 3
_MAX_PAIRED = 40
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|\s+|.")
_MAX_WORDS = 200
# With more pairs of equal words than this, those that recur are passed over, which bounds the time.
_MAX_PAIRS, _RECURRING = 1000, 4

# The index of an old line and of a new one, either of which may be missing.
LinePair = tuple[int | None, int | None]


class Stretch(NamedTuple):
    """Lines of the old file and of the new, which are either all the same or all changed."""

    old: range
    new: range
    same: bool = False


def _matched(
    old: Sequence[str], new: Sequence[str], window: Stretch, ignored: Collection[str] = ()
) -> list[Stretch]:
    """The window, split into stretches that are the same and stretches that changed."""
    sides = old[window.old.start : window.old.stop], new[window.new.start : window.new.stop]
    return [
        Stretch(window.old[a:a_end], window.new[b:b_end], same=kind == "equal")
        for kind, a, a_end, b, b_end in SequenceMatcher(ignored.__contains__, *sides).get_opcodes()
    ]


def pairs_in_order(old: Sequence[str], new: Sequence[str]) -> Iterator[LinePair]:
    """Every line of both texts, each beside its counterpart."""
    a = b = 0
    while a < len(old) or b < len(new):
        if a < len(old) and b < len(new) and old[a] == new[b]:
            yield a, b
            a, b = a + 1, b + 1
            continue
        *stretches, last = _matched(old, new, Stretch(range(a, a + WINDOW), range(b, b + WINDOW)))
        # A change at a window's end may be only the cut, so the next window starts before it.
        if last.same or min(last.old.start - a, last.new.start - b) <= WINDOW // 4:
            stretches.append(last)
        for stretch in stretches:
            yield from zip_longest(stretch.old, stretch.new)
        a, b = stretches[-1].old.stop, stretches[-1].new.stop


def _unique_pairs(old: Sequence[str], new: Sequence[str], within: Stretch) -> list[tuple[int, int]]:
    """The most lines that each side has once, and in the same order, as in patience diff."""
    in_old, in_new = Counter(old[at] for at in within.old), Counter(new[at] for at in within.new)
    places = {new[at]: at for at in within.new if in_new[new[at]] == 1 == in_old[new[at]]}
    pairs = [(at, places[old[at]]) for at in within.old if old[at] in places]
    ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(ends, place)
        ends[length : length + 1] = [place]
        lengths.append(length)
    chain: list[tuple[int, int]] = []
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == len(ends) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


def _trimmed(old: Sequence[str], new: Sequence[str], stretch: Stretch) -> Stretch:
    """The stretch without the equal lines at its ends."""
    a, a_end, b, b_end = stretch.old.start, stretch.old.stop, stretch.new.start, stretch.new.stop
    while a < a_end and b < b_end and old[a] == new[b]:
        a, b = a + 1, b + 1
    while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
        a_end, b_end = a_end - 1, b_end - 1
    return Stretch(range(a, a_end), range(b, b_end))


def _by_windows(old: Sequence[str], new: Sequence[str], rest: Stretch) -> Iterator[Stretch]:
    while (rest := _trimmed(old, new, rest)).old and rest.new:
        olds, news = rest.old[:_FILE_WINDOW], rest.new[:_FILE_WINDOW]
        # In a long stretch, lines that recur are passed over, which bounds the time.
        common = Counter(new[at] for at in news) if len(rest.new) > _FILE_WINDOW else Counter()
        recurring = {line for line, times in common.items() if times > _FILE_WINDOW // 10}
        yield from (each for each in _matched(old, new, Stretch(olds, news), recurring) if not each.same)
        rest = Stretch(range(olds.stop, rest.old.stop), range(news.stop, rest.new.stop))
    if rest.old or rest.new:
        yield rest


def changed_stretches(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    """The changes between two files, in order."""
    middle = _trimmed(old, new, Stretch(range(len(old)), range(len(new))))
    first, last = (middle.old.start - 1, middle.new.start - 1), (middle.old.stop, middle.new.stop)
    found: list[Stretch] = []
    for (a, b), (a_end, b_end) in pairwise([first, *_unique_pairs(old, new, middle), last]):
        if a_end - a > 1 or b_end - b > 1:
            found += _by_windows(old, new, Stretch(range(a + 1, a_end), range(b + 1, b_end)))
    return found


def hunks(changes: Sequence[Stretch], old_length: int) -> Iterator[list[Stretch]]:
    """Changes that lie close together, with the lines between and around them."""

    def same(a: int, b: int, size: int) -> Stretch:
        return Stretch(range(a, a + size), range(b, b + size), same=True)

    hunk: list[Stretch] = []
    for change, following in zip_longest(changes, changes[1:]):
        if not hunk:
            size = min(_CONTEXT, change.old.start)
            hunk.append(same(change.old.start - size, change.new.start - size, size))
        gap = (following.old.start if following else old_length) - change.old.stop
        goes_on = following and gap <= 2 * _CONTEXT + 1
        hunk += [change, same(change.old.stop, change.new.stop, gap if goes_on else min(_CONTEXT, gap))]
        if not goes_on:
            yield hunk
            hunk = []


def paired(old: Sequence[str], new: Sequence[str], stretch: Stretch) -> Iterator[LinePair]:
    """The stretch's lines in order, each beside the one that it most resembles."""
    olds, news = stretch.old, stretch.new
    if not stretch.same and len(olds) != len(news) and max(len(olds), len(news)) <= _MAX_PAIRED:
        words = {at: set(_WORD.findall(new[at][:500])) for at in news}
        for a in stretch.old:
            own = set(_WORD.findall(old[a][:500]))
            shares = {b: len(own & words[b]) / max(1, len(own | words[b])) for b in news}
            if shares and shares[b := max(shares, key=shares.__getitem__)] >= 0.5:
                yield from zip_longest(range(olds.start, a), range(news.start, b))
                yield a, b
                olds, news = range(a + 1, olds.stop), range(b + 1, news.stop)
    yield from zip_longest(olds, news)


def changed_words(own: str, other: str) -> list[tuple[int, int]]:
    """Where `own` differs, if the two are alike enough for that to help."""
    words, others = _TOKEN.findall(own), _TOKEN.findall(other)
    if max(len(words), len(others)) > _MAX_WORDS:
        return []
    times = Counter(others)
    is_heavy = sum(times[word] for word in words) > _MAX_PAIRS
    recurring = {word for word in times if is_heavy and times[word] > _RECURRING}
    steps = SequenceMatcher(recurring.__contains__, words, others, autojunk=False).get_opcodes()
    shared = sum(
        len("".join(words[start:end]).strip()) for kind, start, end, _, _ in steps if kind == "equal"
    )
    if 4 * shared < len(own.strip()) + len(other.strip()):
        return []
    edges = ((start, end) for kind, start, end, _, _ in steps if kind != "equal" and start < end)
    return [(len("".join(words[:start])), len("".join(words[:end]))) for start, end in edges]
