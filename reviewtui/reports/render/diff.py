"""Differences in code: two answers side by side, and an answer against its prompt."""

from collections.abc import Callable, Collection, Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from reviewtui.answers.blocks import Block, blocks_of
from reviewtui.answers.fences import MARKDOWN, NO_LANGUAGE, extension_for
from reviewtui.answers.masking import masked_code
from reviewtui.reports.render.align import LinePair, changed_words, pairs_in_order
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.lines import Line, Steps, caption, code_rows, drawable, line_pieces, run_steps
from reviewtui.reports.render.markdown import CHUNK
from reviewtui.reports.render.spans import Row, emphasised, levelled, plain
from reviewtui.reports.render.syntax import Highlighter
from reviewtui.text import count

_LINES_A_STEP = 100


class ComparedCode(NamedTuple):
    text: str
    language: str


def main_code(
    text: str, checked: Collection[int] = (), language: str = "", prompt: str = ""
) -> ComparedCode | None:
    """The checked blocks, else those that a check would get, in `language` if there is one in it."""
    from reviewtui.checks.solutions import solutions_of  # Its patterns would slow the start.

    blocks = blocks_of(text)
    chosen = [block for block in blocks if block.line in checked]
    if blocks and not chosen:
        longest = max(blocks, key=lambda block: _fitness(block, language))
        alike = [block for block in blocks if block.language == longest.language]
        chosen = solutions_of(alike, extension_for(longest.language), prompt, set())[0].blocks
    return ComparedCode("".join(block.code for block in chosen), chosen[0].language) if chosen else None


def _fitness(block: Block, language: str) -> tuple[bool, bool, int]:
    is_code = block.language not in (*NO_LANGUAGE, *MARKDOWN, "output", "console")
    return bool(language) and block.language == language, is_code, len(block.code)


class Diff:
    def __init__(self, old: ComparedCode, new: ComparedCode, mask: Mask = unmasked) -> None:
        self._codes, self._mask = (old, new), mask
        self._lines: list[list[str]] = [[], []]
        self._matches: list[LinePair] = []
        self._changed = [0, 0]
        self._highlighter = cache(self._highlighter_for)
        self._is_compared = False

    def compare(self) -> Steps[None]:
        """Aligns the lines, in steps. If no one has called this, drawing the first line does it at once."""
        if self._is_compared:
            return
        lines: list[list[str]] = [[], []]
        for own, code in zip(lines, self._codes, strict=True):
            sources = line_pieces(code.text)
            # Compared as written: a tab and four spaces look alike, but not to make or Python.
            while more := [source.rstrip() for source in islice(sources, _LINES_A_STEP)]:
                own += more
                yield None
        self._lines, self._matches, self._changed = lines, [], [0, 0]
        for match in pairs_in_order(*lines):
            self._matches.append(match)
            if not self._same(match):
                for side in (0, 1):
                    self._changed[side] += match[side] is not None
            yield None if match[0] is None else (match[0], len(lines[0]))
        self._is_compared = True

    def _highlighter_for(self, side: int, chunk: int) -> Highlighter:
        sources = self._lines[side][chunk * CHUNK : (chunk + 1) * CHUNK]
        lines = [masked_code(drawable(line), self._mask) for line in sources]
        return Highlighter(lines, self._codes[side].language)

    def _same(self, match: LinePair) -> bool:
        old, new = match
        return old is not None and new is not None and self._lines[0][old] == self._lines[1][new]

    def _rows(self, match: LinePair, side: int, signs: str, width: int) -> list[Row]:
        index, other = match[side], match[1 - side]
        if index is None:
            return []
        row = self._highlighter(side, index // CHUNK).row(index % CHUNK)
        if self._same(match):
            return code_rows(row, width, [("  ", "")])
        tint = ("removed", "added")[side]
        if other is not None:
            changed = changed_words(plain(row), drawable(self._lines[1 - side][other]))
            row = emphasised(row, changed, f"{tint}-word")
        return code_rows(row, width, [(f"{signs[side]} ", ("bad", "good")[side])], tint)

    def _line(self, layout: Callable[[int], list[Row]], match: LinePair, side: int) -> Line:
        source = "" if (index := match[side]) is None else self._lines[side][index] + "\n"
        return Line(source, layout, lambda: self._codes[side].text)

    def side(self, side: int) -> Iterator[Line]:
        """One half of a side-by-side view. Both halves have the same rows at the same width."""

        def layout(match: LinePair, width: int) -> list[Row]:
            both = [self._rows(match, each, "<>", width) for each in (0, 1)]
            return levelled(both, side, width)

        run_steps(self.compare())
        differ = any(self._changed)
        summary = f"{count(self._changed[side], 'line')} only here" if differ else "no difference"
        yield Line("", lambda width: caption([(summary, "dim")]).rows(width)[:1])
        yield from (self._line(partial(layout, match), match, side) for match in self._matches)

    def unified(self) -> Iterator[Line]:
        run_steps(self.compare())
        kept = len(self._lines[0]) - self._changed[0]
        changed = [(f"+{self._changed[1]:,} ", "good"), (f"−{self._changed[0]:,} ", "bad")]
        yield caption([*changed, (f"keeps {kept:,} of {count(len(self._lines[0]), 'line')}", "dim")])
        added: list[Line] = []
        for match in self._matches:
            old, new = (self._line(partial(self._rows, match, side, "−+"), match, side) for side in (0, 1))
            if self._same(match):
                yield from (*added, new)
                added = []
            else:
                yield from [old] if match[0] is not None else []
                added += [new] if match[1] is not None else []
        yield from added
