"""Changes to a repository, as a diff by file."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from difflib import SequenceMatcher
from functools import cache, partial
from itertools import pairwise, zip_longest
from typing import NamedTuple

from reviewtui.answers.edits.model import Change
from reviewtui.answers.masking import masked_code
from reviewtui.reports.render.diff import Match, changed_words
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.lines import PIECE, Line, blank, caption, drawable
from reviewtui.reports.render.markdown import CHUNK
from reviewtui.reports.render.spans import (
    GUTTER,
    Row,
    cells,
    clipped,
    emphasised,
    padded,
    plain,
    spread,
    tinted,
    width_of,
    wrap,
)
from reviewtui.reports.render.syntax import Highlighter, language_of
from reviewtui.text import count, one_line

# Which lines of a file changed, grouped with their context.

CONTEXT = 3
# Matching takes up to cubic time. With no unique line to go by, a longer stretch is matched in windows.
_WINDOW = 150
_MAX_PAIRED = 40
_WORD = re.compile(r"\w+")


class Stretch(NamedTuple):
    """Lines of the old file and of the new, which are either all the same or all changed."""

    old: range
    new: range
    same: bool = False


def _anchors(old: Sequence[str], new: Sequence[str], within: Stretch) -> list[tuple[int, int]]:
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
        olds, news = rest.old[:_WINDOW], rest.new[:_WINDOW]
        # In a long stretch, lines that recur are passed over, which bounds the time.
        common = Counter(new[at] for at in news) if len(rest.new) > _WINDOW else Counter()
        recurring = {line for line, times in common.items() if times > _WINDOW // 10}
        sides = [old[at] for at in olds], [new[at] for at in news]
        for kind, a, a_end, b, b_end in SequenceMatcher(recurring.__contains__, *sides).get_opcodes():
            if kind != "equal":
                yield Stretch(range(olds[0] + a, olds[0] + a_end), range(news[0] + b, news[0] + b_end))
        rest = Stretch(range(olds.stop, rest.old.stop), range(news.stop, rest.new.stop))
    if rest.old or rest.new:
        yield rest


def changed_stretches(old: Sequence[str], new: Sequence[str]) -> list[Stretch]:
    middle = _trimmed(old, new, Stretch(range(len(old)), range(len(new))))
    first, last = (middle.old.start - 1, middle.new.start - 1), (middle.old.stop, middle.new.stop)
    found: list[Stretch] = []
    for (a, b), (a_end, b_end) in pairwise([first, *_anchors(old, new, middle), last]):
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
            size = min(CONTEXT, change.old.start)
            hunk.append(same(change.old.start - size, change.new.start - size, size))
        gap = (following.old.start if following else old_length) - change.old.stop
        goes_on = following and gap <= 2 * CONTEXT + 1
        hunk += [change, same(change.old.stop, change.new.stop, gap if goes_on else min(CONTEXT, gap))]
        if not goes_on:
            yield hunk
            hunk = []


def paired(old: Sequence[str], new: Sequence[str], stretch: Stretch) -> Iterator[Match]:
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


# Two versions of one file, as numbered and highlighted lines.

_LINE = re.compile(r"[^\n]*\n|[^\n]+")
_DEFINITION = re.compile(
    r"\s*(?:(?:async|export|default|pub(?:\(\w+\))?|public|private|protected|static) ){0,4}"
    r"(?:def|class|function|func|fn|impl|struct|enum|trait|interface) [\w(<].*[:({,]\s*$"
)
_BLANKS = str.maketrans({" ": "·", "\t": "→", "\r": "␍", "\n": ""})
# From this width there is room for the old and the new line number side by side.
_WIDE = 70


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


class FileDiff:
    def __init__(self, path: str, old: bytes | None, new: bytes | None, mask: Mask = unmasked) -> None:
        self._path, self._mask, contents = path, mask, (old or b"", new or b"")
        self.is_binary = any(b"\0" in content for content in contents)
        self._texts = ["" if self.is_binary else each.decode(errors="backslashreplace") for each in contents]
        self._lines: list[list[str]] = [_LINE.findall(text) for text in self._texts]
        self._changes = changed_stretches(*self._lines)
        self.removed = sum(len(change.old) for change in self._changes)
        self.added = sum(len(change.new) for change in self._changes)
        self._digits = len(str(max(map(len, self._lines))))
        self._highlighter = cache(self._highlighter_from)

    def masked(self, mask: Mask) -> "FileDiff":
        """The same under another mask, without comparing the files again."""
        diff = copy(self)
        diff._mask, diff._highlighter = mask, cache(diff._highlighter_from)
        return diff

    def _definitions_above(self, side: int, index: int) -> Iterator[int]:
        nearby = range(min(index, len(self._lines[side]) - 1), max(-1, index - CHUNK), -1)
        return (at for at in nearby if _DEFINITION.match(self._lines[side][at][:200]))

    def _highlighter_from(self, side: int, first: int) -> tuple[int, Highlighter]:
        """Starts at a definition where there is one, since a hunk may begin inside a string or a comment."""
        start = next(self._definitions_above(side, first), 0 if first < CHUNK else first)
        lines = [
            masked_code(drawable(line[:PIECE]), self._mask)
            for line in self._lines[side][start : first + 2 * CHUNK]
        ]
        return start, Highlighter(lines, language_of(self._path))

    def _code(self, hunk: Stretch, match: Match, side: int, tint: str) -> Row:
        index, other = match[side], match[1 - side]
        assert index is not None
        start, highlighter = self._highlighter(
            side, index - (index - (hunk.old, hunk.new)[side].start) % CHUNK
        )
        row, source = highlighter.row(index - start), self._lines[side][index]
        if tint and other is not None:
            twin = self._lines[1 - side][other]
            words = changed_words(plain(row), drawable(twin[:PIECE]))
            if len(source) <= PIECE and drawable(source).rstrip() == drawable(twin[:PIECE]).rstrip():
                row = [
                    (drawable(masked_code(source, self._mask).translate(_BLANKS)), "")
                ]  # Or the two would look the same.
            else:
                row = emphasised(row, words, f"{tint}-word strong")
        if len(source) > PIECE:
            return [*row, (f" … {len(source) - PIECE:,} more characters", "warn em")]
        return [*row, (" (no final newline)", "faint em")] if tint and not source.endswith("\n") else row

    def _rows(self, hunk: Stretch, match: Match, side: int, sign: str, both: bool, width: int) -> list[Row]:
        """A line's rows. `sign` is blank for context, and `both` asks for its old and its new number."""
        if match[side] is None:
            return []
        tint, tone = ("", "faint") if sign == " " else (("removed", "bad"), ("added", "good"))[side]
        shown = [match[each] if each == side or not tint else None for each in (0, 1)]
        numbers = "".join(
            f"{'' if index is None else index + 1:>{self._digits}} "
            for index in (shown if both and width >= _WIDE else [match[side]])
        )
        paper = tint or "code"
        first = tinted([(numbers, "dim" if tint else "faint"), (f"{sign} ", tone)], f"{GUTTER} {paper}")
        code = [(text, f"{paper} {role}") for text, role in self._code(hunk, match, side, tint)]
        # A wrapped line hangs under its own start, or it would seem to leave its block.
        hang = " " * min(_indent(plain(code)), width // 4)
        rest = tinted([(" " * len(numbers), ""), (sign, tone), (f"{hang}↪", "faint")], f"{GUTTER} {paper}")
        return [padded(row, width, paper) for row in wrap(code, width, first, rest, code=True)]

    def _line(self, layout: Callable[[int], list[Row]], match: Match, side: int) -> Line:
        index = match[side]
        return Line("" if index is None else self._lines[side][index], layout, lambda: self._texts[side])

    def _gap(self, hunk: list[Stretch]) -> Iterator[Line]:
        """Stands for the lines above a hunk, and names the definition that its first change is in."""
        lines, first, change = self._lines[1], hunk[0].new.start, hunk[1]
        changed = (self._lines[side][at] for side in (1, 0) for at in (change.old, change.new)[side])
        depth = next((_indent(line) for line in changed if line.strip()), 0)
        above = self._definitions_above(1, change.new.start - 1)
        around = next((at for at in above if _indent(lines[at]) < depth), first)
        name = drawable(lines[around][:200]).strip() if around < first else ""
        row = [(f"{'⋯':>{self._digits}} ", f"{GUTTER} faint"), (name, "faint em")]
        if name or change is not self._changes[0]:
            yield Line("", lambda width: [clipped(row, width)])

    def _walk(self) -> Iterator[Line | tuple[Stretch, Stretch]]:
        """Each gap's line, and each stretch with the start of its hunk."""
        for hunk in hunks(self._changes, len(self._lines[0])):
            yield from self._gap(hunk)
            yield from ((hunk[0], stretch) for stretch in hunk)

    def unified(self) -> Iterator[Line]:
        for part in self._walk():
            if isinstance(part, Line):
                yield part
                continue
            hunk, stretch = part
            for side, sign in [(1, " ")] if stretch.same else enumerate("−+"):
                for match in paired(self._lines[0], self._lines[1], stretch):
                    if match[side] is not None:
                        rows = partial(self._rows, hunk, match, side, sign, all(self._lines))
                        yield self._line(rows, match, side)

    def side(self, side: int) -> Iterator[Line]:
        """One half of a side-by-side view. Both halves have the same rows at the same width."""

        def layout(hunk: Stretch, match: Match, signs: str, width: int) -> list[Row]:
            both = [self._rows(hunk, match, each, signs[each], False, width) for each in (0, 1)]
            return both[side] + [padded([], width)] * (len(both[1 - side]) - len(both[side]))

        for part in self._walk():
            if isinstance(part, Line):
                yield part
                continue
            hunk, stretch = part
            for match in paired(self._lines[0], self._lines[1], stretch):
                yield self._line(partial(layout, hunk, match, "  " if stretch.same else "<>"), match, side)


# Changes to a repository, as a diff by file.


def _counts(added: int, removed: int) -> Row:
    return [(f" +{added:,}", "good")] * bool(added) + [(f" −{removed:,}", "bad")] * bool(removed)


def _heading(path: str, facts: Row) -> Line:
    """One row at any width. The folders give way before the file's name does."""

    def layout(width: int) -> list[Row]:
        folder, slash, name = one_line(path).rpartition("/")
        room, folder = width - width_of(facts) - cells(name) - 2, folder + slash
        if cells(folder) > room:
            folder = "…" + folder[len(folder) - room + 1 :] if folder and room > 1 else ""
        left = [("▍", f"{GUTTER} accent"), (folder, "dim"), (name, "strong")]
        return [tinted(spread(left, [*facts, (" ", "")], width), "cursor")]

    return Line("", layout, landmark=True)


class PatchView:
    def __init__(self, changes: Sequence[Change], warnings: Mapping[str, str], mask: Mask = unmasked) -> None:
        self._files = [
            (change, FileDiff(change.path, change.before, change.after, mask)) for change in changes
        ]
        self._warnings, self._mask = warnings, mask
        added = sum(diff.added for _, diff in self._files)
        removed = sum(diff.removed for _, diff in self._files)
        self.summary: Row = [(f" {count(len(changes), 'file')}", "dim"), *_counts(added, removed)]
        # Roughly how many characters the lines hold, for the scrollbar.
        self.length = 40 * (added + removed + 6 * len(changes))

    def masked(self, mask: Mask) -> "PatchView":
        """The same view under another mask, without comparing the files again."""
        view = copy(self)
        view._mask, view._files = mask, [(change, diff.masked(mask)) for change, diff in self._files]
        return view

    def lines(self) -> Iterator[Line]:
        for number, (change, diff) in enumerate(self._files):
            kinds = {
                "new": change.before is None,
                "deleted": change.after is None,
                "renamed": change.moved_from,
            }
            facts = [(f" {kind}", "warn") for kind, holds in kinds.items() if holds]
            yield from [blank()] if number else []
            yield _heading(self._mask(change.path), facts + _counts(diff.added, diff.removed))
            yield from (caption([note]) for note in self._notes(change, diff))
            yield from diff.unified()

    def _notes(self, change: Change, diff: FileDiff) -> Iterator[tuple[str, str]]:
        for path in (change.path, change.moved_from):
            if warning := self._warnings.get(path):
                yield f"⚠ {one_line(warning)}", "warn strong"
        if change.moved_from:
            yield f"from {self._mask(one_line(change.moved_from))}", "dim em"
        if change.executable is not None:
            yield "executable" if change.executable else "not executable", "dim em"
        if diff.is_binary:
            yield "(binary file)", "dim em"
        elif not change.before and not change.after:
            yield "(empty file)", "dim em"


def _results(changes: Sequence[Change]) -> dict[str, bytes | None]:
    gone: dict[str, bytes | None] = {change.moved_from: None for change in changes if change.moved_from}
    return gone | {change.path: change.after for change in changes}


class Comparison:
    """What two sets of changes leave in each file that either touches."""

    def __init__(self, sides: Sequence[Sequence[Change]], mask: Mask) -> None:
        self._results, self._mask = [_results(changes) for changes in sides], mask
        base = {change.moved_from or change.path: change.before for changes in sides for change in changes}
        self._files = {}
        for path in dict.fromkeys(path for results in self._results for path in results):
            old, new = (results.get(path, base.get(path)) for results in self._results)
            self._files[path] = (old, new), FileDiff(path, old, new, mask)

    def side(self, side: int) -> Iterator[Line]:
        for number, (path, (contents, diff)) in enumerate(self._files.items()):
            if contents[0] == contents[1]:
                state = "same in both"
            elif contents[side] is None:
                state = "deleted" if path in self._results[side] else "absent"
            elif path not in self._results[side]:
                state = "untouched"
            else:
                state = "binary" if diff.is_binary else f"{(diff.removed, diff.added)[side]:,} only here"
            yield from [blank()] if number else []
            yield _heading(self._mask(path), [(f" {state}", "dim")])
            yield from diff.side(side)
