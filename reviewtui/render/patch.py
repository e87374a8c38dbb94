"""Changes to a repository, as a diff by file."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy

from reviewtui.edits.model import Change
from reviewtui.render.file_diff import FileDiff
from reviewtui.render.inline import Mask, unmasked
from reviewtui.render.lines import Line, blank, caption
from reviewtui.render.spans import GUTTER, Row, cells, spread, tinted, width_of
from reviewtui.text import count, one_line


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
