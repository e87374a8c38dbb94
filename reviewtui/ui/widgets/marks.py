"""The rows that are scored: each unsure check, each criterion, then the preference.

A row's words stand in the middle, and each answer's mark at their side, under that answer.
"""

from collections.abc import Iterator
from itertools import zip_longest

from reviewtui.cases.keys import Keymap
from reviewtui.records import Confabulation
from reviewtui.reports.render.inline import Mask
from reviewtui.reports.render.spans import Row, Span, clipped, fitted, spread, tinted, width_of, wrap
from reviewtui.scoring.card import first_of
from reviewtui.scoring.faults import failed_by_all
from reviewtui.text import count, one_line
from reviewtui.ui.review.opinions import excerpt, opinions_on
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.review.session import Session
from reviewtui.ui.widgets.bars import banner, hint

SCORING = ("only_a", "only_b", "both", "neither")
_ON_CRITERION, _ON_PREFERENCE = ("only A", "only B", "both", "neither"), ("A", "B", "tie", "both bad")
_SIGNS = {True: ("✓", "good strong"), False: ("✗", "bad strong"), None: ("·", "dim strong")}
_STAR, _LEVEL, _NOTHING = ("★", "warn strong"), ("=", "accent strong"), ("–", "faint")
_PREFERENCES = {
    "first": (_STAR, _NOTHING, "A"),
    "second": (_NOTHING, _STAR, "B"),
    "tie": (_LEVEL, _LEVEL, "a tie"),
    "both_bad": (_SIGNS[False], _SIGNS[False], "both are bad"),
    None: (_SIGNS[None], _SIGNS[None], ""),
}
_STATES = {"finished": [(" ✓ finished ", "good strong")], "disputed": [(" ! disputed ", "warn strong")]}
_RULE = ("─", "border")
_LEAST_WORDS, _MOST_QUOTES = 56, 2


def _signs(pairing: Pairing, row: int) -> Row:
    if row < 0:
        signs, in_doubt = {**_SIGNS, None: ("?", "warn strong")}, pairing.sides_in_doubt(pairing.doubts[row])
        return [signs[pairing.met(row, side)] if side in in_doubt else _NOTHING for side in pairing.sides]
    if row < len(pairing.case.criteria):
        marks = [(pairing.met(row, side), side) for side in pairing.sides]
        return [_NOTHING if met is None and pairing.is_fatal(side) else _SIGNS[met] for met, side in marks]
    return list(_PREFERENCES[pairing.preference.winner if pairing.preference else None][:2])


def words_of(pairing: Pairing, row: int) -> Row:
    if row < 0:
        return [("unsure: ", "warn"), (f"does it pass '{one_line(pairing.doubts[row].label)[:60]}'?", "")]
    if row < len(pairing.case.criteria):
        each = pairing.case.criteria[row]
        return [(one_line(each.text), ""), (f"  weight\xa0{each.weight:g}" * (each.weight != 1), "faint")]
    answer = _PREFERENCES[pairing.preference.winner if pairing.preference else None][2]
    return [("which would you rather have?", "em"), (f"  {answer}", "strong")]


def _readings(pairing: Pairing, row: int, side: int, mask: Mask, width: int) -> list[Row]:
    """How an answer that is in doubt can be read. They may quote it, so they are masked like it."""
    if row >= 0 or side not in pairing.sides_in_doubt(pairing.doubts[row]):
        return []
    result = pairing.evidence.result(pairing.refs[side], pairing.doubts[row])
    readings = sorted(result.readings if result else (), key=lambda each: not each.passed)
    spans = [(_SIGNS[each.passed], (f" {mask(one_line(each.what))}   ", "")) for each in readings]
    said = [span for pair in spans for span in pair] or [("its failing tests are waived", "")]
    return wrap(said, width, [], [])[:3]


def _remarks(pairing: Pairing, side: int, width: int) -> Iterator[Row]:
    """What the reviewer wrote about an answer, a row each."""
    marks = pairing.shown(Confabulation, side)
    for mark in marks[: _MOST_QUOTES - (len(marks) > _MOST_QUOTES)]:
        said = excerpt(mark.quote[:1000], pairing, 500, masked=not pairing.revealed)
        why = one_line(mark.why)
        quote = clipped([(said, "bad")], max(width // 3, width - 8 - len(why)))
        yield clipped([("✖ “", "bad"), *quote, ("” ", "bad"), (why, "dim")], width - 2)
    if marks[_MOST_QUOTES:]:
        yield [(f"✖ and {count(len(marks) - _MOST_QUOTES + 1, 'more confabulation')}", "bad")]
    if note := pairing.note(side):
        yield clipped([("✎ ", "accent"), (one_line(note), "dim")], width - 2)


class Marks:
    def __init__(self, session: Session, keymap: Keymap, mask: Mask, width: int) -> None:
        self._session, self._keymap, self._mask, self._width = session, keymap, mask, width
        self._pairing = pairing = session.pairing
        self._sides = pairing.sides
        self._words = {row: words_of(pairing, row) for row in range(session.cursor.first_row, pairing.rows)}
        self._opinions = opinions_on(pairing, colleagues=session.selection.disputed)
        longest = max([_LEAST_WORDS, *map(width_of, self._words.values())])
        self._room = max(4, min(longest, width - 16) if pairing.is_pair else width - 9)
        self._start = max(8, (width - self._room) // 2) if pairing.is_pair else 8
        self._margin = max(3, min(width // 4 - 1, self._start - 6)) if pairing.is_pair else 3

    def rows(self, screen_height: int, message: Row | None) -> list[Row]:
        cursor, width = self._session.cursor, self._width
        blocks = {row: self._block(row) for row in self._words}
        sizes = [len(block) for block in blocks.values()]
        room = min(sum(sizes), max(screen_height // 4, min(max(sizes, default=0), screen_height // 2)))
        rows: list[Row] = []
        first = end = 0
        for number, block in blocks.items():
            if number == cursor.row:
                block[0][0] = (" ▶", "accent")
                block = [tinted(fitted(row, width), "cursor") for row in block]
                first, end = len(rows), len(rows) + len(block)
            rows += block
        # The row after the cursor's shows too, where there is room.
        start = max(0, min(end + 1 - room, first, len(rows) - room))
        more = "".join(arrow for arrow, hidden in (("↑", start), ("↓", len(rows) - start - room)) if hidden)
        size = width // len(self._sides)
        remarks = self._halves([list(_remarks(self._pairing, side, size)) for side in self._sides])
        heading = banner(message or [], width)[:1] or [self._heading(more)]
        rows = [*remarks, *self._unfair(), *heading, *rows[start : start + room]]
        return [clipped(row, width) for row in rows]

    def _halves(self, by_side: list[list[Row]]) -> list[Row]:
        size = self._width // len(by_side)
        return [
            [span for half in halves for span in fitted([("  ", ""), *(half or [])], size)]
            for halves in zip_longest(*by_side)
        ]

    def _between(self, signs: list[Row], words: Row, filler: Span = (" ", "")) -> Row:
        left = [(filler[0] * 2, filler[1]), (filler[0] * (self._margin - 2), filler[1]), *(signs or [[]])[0]]
        right = [*signs[1], (filler[0] * self._margin, filler[1])] if signs[1:] else []
        return spread([*spread(left, [], self._start - 1, filler), *words], right, self._width, filler)

    def _block(self, row: int) -> list[Row]:
        pairing, size = self._pairing, self._width // len(self._sides) - 3
        signs = [
            [(f" {sign} ", f"{tone} @mark:{row}:{side}")]
            for side, (sign, tone) in enumerate(_signs(pairing, row))
        ]
        first, *rest = wrap(tinted(self._words[row], f"@row:{row}"), self._room, [], [])
        for each in self._opinions:
            if each.row == row:
                said = [(f"↳ {one_line(each.by)}: ", "dim"), (one_line(each.says), "warn")]
                rest.append(clipped(said, self._width - self._start))
        readings = [_readings(pairing, row, side, self._mask, size) for side in self._sides]
        return [
            self._between(signs, [(" ", ""), *first]),
            *(self._between([], [(" ", ""), *each]) for each in rest),
            *self._halves(readings),
        ]

    def _unfair(self) -> list[Row]:
        if not (tests := failed_by_all(self._pairing.evidence)):
            return []
        said = [("  possibly unfair: every model fails ", "warn"), (first_of(tests, len(tests)), "")]
        return [spread(said, hint(self._keymap.label("waive"), "waive", "@do:waive"), self._width)]

    def _heading(self, more: str) -> Row:
        """The keys that score the cursor's row, between the answers' letters."""
        pairing, cursor = self._pairing, self._session.cursor
        state = _STATES.get(pairing.state, [])
        if not self._words:
            return [("  Nothing to score by eye here. ", "dim em"), *state]
        keys = {"meets": "meets", "misses": "misses"}
        if cursor.row < 0:
            keys = {"meets": "passes", "misses": "fails", "checks": "readings"}
        elif pairing.is_pair:
            keys = dict(zip(SCORING, _ON_PREFERENCE if cursor.on_preference else _ON_CRITERION, strict=True))
        legend = [span for each in keys for span in hint(self._keymap.label(each), keys[each], f"@do:{each}")]
        place = f" {more} {list(self._words).index(cursor.row) + 1}/{len(self._words)} " if more else ""
        letters = [[(f" {SIDES[side]} ", "key" if side == cursor.side else "dim")] for side in self._sides]
        return self._between(letters, spread(legend, [(place, "dim"), *state], self._room + 1, _RULE), _RULE)
