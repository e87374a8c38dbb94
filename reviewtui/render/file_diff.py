"""Two versions of one file, as numbered and highlighted lines."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from functools import cache, partial

from reviewtui.render.diff import Match, changed_words
from reviewtui.render.hunks import Stretch, changed_stretches, hunks, paired
from reviewtui.render.inline import Mask, unmasked
from reviewtui.render.lines import PIECE, Line, drawable
from reviewtui.render.markdown import CHUNK
from reviewtui.render.spans import GUTTER, Row, clipped, emphasised, padded, plain, tinted, wrap
from reviewtui.render.syntax import Highlighter, language_of
from reviewtui.transcript.masking import masked_code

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
