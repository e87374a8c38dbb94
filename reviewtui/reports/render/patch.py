"""Changes to a repository, as a diff by file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import cache, partial

from reviewtui.answers.edits.model import FileChange, split_lines
from reviewtui.answers.edits.paths import has_prose_extension
from reviewtui.answers.masking import masked_code, masked_outside_code
from reviewtui.checks.outline import defined_name
from reviewtui.reports.render.align import LinePair, Stretch, changed_stretches, changed_words, hunks, paired
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.lines import PIECE, Line, blank, caption, drawable
from reviewtui.reports.render.markdown import CHUNK
from reviewtui.reports.render.spans import (
    GUTTER,
    Row,
    cells,
    clipped,
    emphasised,
    levelled,
    padded,
    plain,
    spread,
    tinted,
    width_of,
    wrap,
)
from reviewtui.reports.render.syntax import Highlighter, language_of
from reviewtui.text import count, one_line

_BLANKS = str.maketrans({" ": "·", "\t": "→", "\r": "␍", "\n": ""})
# From this width there is room for the old and the new line number side by side.
_WIDE = 70


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())


def _opens_definition(line: str) -> bool:
    """Rust's `impl` defines no name, but says as well where a change is."""
    line = line[:200].strip()
    return line.endswith((":", "(", "{", ",")) and (line.startswith("impl ") or bool(defined_name(line)))


class FileDiff:
    """Two versions of one file, as numbered and highlighted lines."""

    def __init__(self, path: str, old: bytes | None, new: bytes | None, mask: Mask = unmasked) -> None:
        self._path, self._mask, contents = path, mask, (old or b"", new or b"")
        self.is_binary = any(b"\0" in content for content in contents)
        self._texts = ["" if self.is_binary else each.decode(errors="backslashreplace") for each in contents]
        self._lines = [split_lines(text) for text in self._texts]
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
        return (at for at in nearby if _opens_definition(self._lines[side][at]))

    def _masked(self, line: str) -> str:
        return (masked_outside_code if has_prose_extension(self._path) else masked_code)(line, self._mask)

    def _highlighter_from(self, side: int, first: int) -> tuple[int, Highlighter]:
        """A highlighter and its first line: a definition if there is one, as a hunk may begin in a string."""
        start = next(self._definitions_above(side, first), 0 if first < CHUNK else first)
        lines = [
            self._masked(drawable(line[:PIECE])) for line in self._lines[side][start : first + 2 * CHUNK]
        ]
        return start, Highlighter(lines, language_of(self._path))

    def _code(self, hunk: Stretch, match: LinePair, side: int, tint: str) -> Row:
        index, other = match[side], match[1 - side]
        assert index is not None
        start, highlighter = self._highlighter(
            side, index - (index - (hunk.old, hunk.new)[side].start) % CHUNK
        )
        row, source = highlighter.row(index - start), self._lines[side][index]
        if tint and other is not None:
            twin = self._lines[1 - side][other]
            if len(source) <= PIECE and drawable(source).rstrip() == drawable(twin[:PIECE]).rstrip():
                # Only white space differs, so it is made visible.
                row = [(drawable(self._masked(source).translate(_BLANKS)), "")]
            else:
                words = changed_words(plain(row), drawable(twin[:PIECE]))
                row = emphasised(row, words, f"{tint}-word strong")
        if len(source) > PIECE:
            return [*row, (f" … {len(source) - PIECE:,} more characters", "warn em")]
        return [*row, (" (no final newline)", "faint em")] if tint and not source.endswith("\n") else row

    def _rows(
        self, hunk: Stretch, match: LinePair, side: int, sign: str, both: bool, width: int
    ) -> list[Row]:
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

    def _line(self, layout: Callable[[int], list[Row]], match: LinePair, side: int) -> Line:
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

    def _walk(self, draw: Callable[[Stretch, Stretch], Iterator[Line]]) -> Iterator[Line]:
        """Each hunk's gap line and its stretches. `draw` takes a hunk's first stretch and the one to draw."""
        for hunk in hunks(self._changes, len(self._lines[0])):
            yield from self._gap(hunk)
            for stretch in hunk:
                yield from draw(hunk[0], stretch)

    def unified(self) -> Iterator[Line]:
        def draw(hunk: Stretch, stretch: Stretch) -> Iterator[Line]:
            for side, sign in [(1, " ")] if stretch.same else enumerate("−+"):
                for match in paired(self._lines[0], self._lines[1], stretch):
                    if match[side] is not None:
                        rows = partial(self._rows, hunk, match, side, sign, all(self._lines))
                        yield self._line(rows, match, side)

        return self._walk(draw)

    def side(self, side: int) -> Iterator[Line]:
        """One half of a side-by-side view. Both halves have the same rows at the same width."""

        def layout(hunk: Stretch, match: LinePair, signs: str, width: int) -> list[Row]:
            both = [self._rows(hunk, match, each, signs[each], False, width) for each in (0, 1)]
            return levelled(both, side, width)

        def draw(hunk: Stretch, stretch: Stretch) -> Iterator[Line]:
            for match in paired(self._lines[0], self._lines[1], stretch):
                yield self._line(partial(layout, hunk, match, "  " if stretch.same else "<>"), match, side)

        return self._walk(draw)


def _counts(added: int, removed: int) -> Row:
    return [(f" +{added:,}", "good")] * bool(added) + [(f" −{removed:,}", "bad")] * bool(removed)


def _heading(path: str, facts: Row) -> Line:
    """A file's heading, in one row. If it is too long, the folders are cut before the name is."""

    def layout(width: int) -> list[Row]:
        folder, slash, name = one_line(path).rpartition("/")
        room, folder = width - width_of(facts) - cells(name) - 2, folder + slash
        if cells(folder) > room:
            folder = "…" + folder[len(folder) - room + 1 :] if folder and room > 1 else ""
        left = [("▍", f"{GUTTER} accent"), (folder, "dim"), (name, "strong")]
        return [tinted(spread(left, [*facts, (" ", "")], width), "cursor")]

    return Line("", layout, landmark=True)


class PatchView:
    """An answer's changes as one unified diff, file by file."""

    def __init__(self, changes: Sequence[FileChange], warnings: Mapping[str, str]) -> None:
        self._files = [(change, FileDiff(change.path, change.before, change.after)) for change in changes]
        self._warnings = warnings
        added = sum(diff.added for _, diff in self._files)
        removed = sum(diff.removed for _, diff in self._files)
        self.summary: Row = [(f" {count(len(changes), 'file')}", "dim"), *_counts(added, removed)]
        # Roughly how many characters the lines hold, for the scrollbar.
        self.length = 40 * (added + removed + 6 * len(changes))

    def lines(self, mask: Mask = unmasked) -> Iterator[Line]:
        for number, (change, diff) in enumerate(self._files):
            kinds = {
                "new": change.before is None,
                "deleted": change.after is None,
                "renamed": change.moved_from,
            }
            facts = [(f" {kind}", "warn") for kind, holds in kinds.items() if holds]
            yield from [blank()] if number else []
            yield _heading(mask(change.path), facts + _counts(diff.added, diff.removed))
            yield from (caption([note]) for note in self._notes(change, diff, mask))
            yield from diff.masked(mask).unified()

    def _notes(self, change: FileChange, diff: FileDiff, mask: Mask) -> Iterator[tuple[str, str]]:
        for path in (change.path, change.moved_from):
            if warning := self._warnings.get(path):
                yield f"⚠ {one_line(warning)}", "warn strong"
        if change.moved_from:
            yield f"from {mask(one_line(change.moved_from))}", "dim em"
        if change.executable is not None:
            yield "executable" if change.executable else "not executable", "dim em"
        if diff.is_binary:
            yield "(binary file)", "dim em"
        elif not change.before and not change.after:
            yield "(empty file)", "dim em"


def _results(changes: Sequence[FileChange]) -> dict[str, bytes | None]:
    gone: dict[str, bytes | None] = {change.moved_from: None for change in changes if change.moved_from}
    return gone | {change.path: change.after for change in changes}


class Comparison:
    """What two sets of changes leave in each file that either touches."""

    def __init__(self, sides: Sequence[Sequence[FileChange]], mask: Mask) -> None:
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
