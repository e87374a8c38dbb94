"""The rows that are scored: each unsure check, each criterion, then the preference."""

from collections.abc import Iterator

from reviewtui.cases.model import Check
from reviewtui.reports.render.inline import Mask
from reviewtui.reports.render.spans import Row, clipped, fitted, spread, tinted, width_of, wrap
from reviewtui.scoring.card import first_of
from reviewtui.scoring.faults import failed_by_all
from reviewtui.text import one_line
from reviewtui.ui.review.opinions import Opinion, opinions_on
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.review.session import Session

QUESTION = "which would you rather have?"
_SIGNS = {True: ("✓", "good strong"), False: ("✗", "bad strong"), None: ("·", "faint")}
_STAR, _LEVEL, _NOTHING = ("★", "warn strong"), ("=", "accent strong"), ("–", "faint")
_UNSURE = ("?", "warn strong")
_PREFERENCES = {
    "first": (_STAR, _NOTHING, "A"),
    "second": (_NOTHING, _STAR, "B"),
    "tie": (_LEVEL, _LEVEL, "a tie"),
    "both_bad": (_SIGNS[False], _SIGNS[False], "both are bad"),
    None: (_SIGNS[None], _SIGNS[None], ""),
}


def _readings(pairing: Pairing, check: Check) -> Iterator[Row]:
    """How each answer that is in doubt can be read. They may quote it, so they are masked like it."""
    sides = pairing.sides_in_doubt(check)[: 1 if pairing.is_equal else None]
    for side in sides:
        result = pairing.evidence.result(pairing.refs[side], check)
        readings = sorted(result.readings if result else (), key=lambda each: not each.passed)
        spans = [(_SIGNS[each.passed], (f" {one_line(each.what)}   ", "")) for each in readings]
        said = [span for pair in spans for span in pair] or [("its failing tests are waived", "")]
        yield [(f"↳ {SIDES[side]}  ", "dim"), *said]


def _row(pairing: Pairing, row: int, opinions: list[Opinion], width: int, mask: Mask) -> list[Row]:
    if row < 0:
        check, in_doubt = pairing.doubts[row], pairing.sides_in_doubt(pairing.doubts[row])
        signs = [_SIGNS[pairing.met(row, side)] if side in in_doubt else _NOTHING for side in pairing.sides]
        signs = [_UNSURE if sign == _SIGNS[None] else sign for sign in signs]
        words = [("unsure: ", "warn"), (f"does it pass '{one_line(check.label)[:60]}'?", "")]
    elif row < len(pairing.case.criteria):
        criterion = pairing.case.criteria[row]
        marks = [(pairing.met(row, side), side) for side in pairing.sides]
        signs = [_NOTHING if met is None and pairing.is_fatal(side) else _SIGNS[met] for met, side in marks]
        words = [(one_line(criterion.text), "")]
        words += [(f"  weight {criterion.weight:g}", "faint")] if criterion.weight != 1 else []
    else:
        *signs, answer = _PREFERENCES[pairing.preference.winner if pairing.preference else None]
        words = [(QUESTION, "em"), (f"  {answer}", "strong")]
    lead = [(f" {sign} ", f"{tone} @mark:{row}:{side}") for side, (sign, tone) in enumerate(signs)]
    indent = [(" " * (3 * len(signs) + 2), "")]
    rows = wrap(tinted(words, f"@row:{row}"), width, [*lead, ("  ", "")], indent)
    for reading in _readings(pairing, pairing.doubts[row]) if row < 0 else ():
        masked = [(mask(text), tone) for text, tone in reading]
        rows += wrap(masked, width, indent, [*indent, ("     ", "")])[:3]
    for opinion in opinions:
        if opinion.row == row:
            said = [(f"↳ {one_line(opinion.by)}: ", "dim"), (one_line(opinion.says), "warn")]
            rows.append(clipped([*indent, *said], width))
    return rows


def criteria_rows(session: Session, width: int, screen_height: int, mask: Mask, waive_key: str) -> list[Row]:
    pairing = session.pairing
    opinions = opinions_on(pairing, colleagues=session.selection.disputed)
    blocks = [
        _row(pairing, row, opinions, width - 4, mask) for row in range(session.cursor.first_row, pairing.rows)
    ]
    tallest = max(map(len, blocks), default=0)
    room = min(sum(map(len, blocks)), max(screen_height // 4, min(tallest, screen_height // 2)))
    rows: list[Row] = []
    end = 0
    for number, block in enumerate(blocks, session.cursor.first_row):
        for index, row in enumerate(block):
            if number == session.cursor.row:
                pointer = (" ▶ " if index == 0 else "   ", "accent")
                rows.append(tinted(fitted([pointer, *row], width), "cursor"))
            else:
                rows.append([("   ", ""), *row])
        end = len(rows) if number == session.cursor.row else end
    # The row after the cursor's shows too, where there is room.
    own = len(blocks[session.cursor.row - session.cursor.first_row]) if blocks else 0
    start = max(0, min(end + 1 - room, end - own, len(rows) - room))
    more = "".join(arrow for arrow, hidden in (("↑", start), ("↓", len(rows) - start - room)) if hidden)
    return [*_unfair(pairing, width, waive_key), _heading(session, more, width), *rows[start : start + room]]


def _unfair(pairing: Pairing, width: int, key: str) -> list[Row]:
    if not (tests := failed_by_all(pairing.evidence)):
        return []
    name = first_of(tests, len(tests))
    remedy: Row = [(f" {key}", "key @do:waive"), (" waive ", "dim @do:waive")]
    said = clipped([("   possibly unfair: every model fails ", "warn"), (name, "")], width - width_of(remedy))
    return [spread(said, remedy, width)]


def _heading(session: Session, more: str, width: int) -> Row:
    pairing = session.pairing
    left: Row = [("   ", "")]
    if pairing.rows or pairing.doubts:
        left += [
            (f" {SIDES[side]} ", "key" if side == session.cursor.side else "dim") for side in pairing.sides
        ]
    else:
        left += [("Nothing to score by eye here.", "dim em")]
    for side in pairing.sides:
        if note := pairing.note(side):
            left += clipped(
                [(f"  ✎ {SIDES[side]} ", "accent"), (one_line(note), "dim")],
                (width - 24) // len(pairing.sides),
            )
    doubts = len(pairing.doubts)
    right = (
        [(f" {more} row {session.cursor.row + 1 + doubts}/{pairing.rows + doubts} ", "dim")] if more else []
    )
    return spread(left, right + ([(" ✓ finished ", "good")] if pairing.finished else []), width)
