"""A viewport in a frame with a scrollbar, and what the frame says of an answer."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from reviewtui.records import Answer, Confabulation
from reviewtui.reports.render.conversation import CHECK_SIGNS
from reviewtui.reports.render.quoting import Ranges, highlighted, ranges_of
from reviewtui.reports.render.spans import (
    GUTTER,
    Row,
    Span,
    clipped,
    fitted,
    spread,
    tinted,
    width_of,
    with_matches,
)
from reviewtui.reports.render.viewport import Viewport
from reviewtui.reports.wording import duration, money
from reviewtui.scoring.card import CAUSES
from reviewtui.scoring.faults import faults_of
from reviewtui.store.evidence import NO_RESULT
from reviewtui.text import count, one_line
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.widgets.pages import QUOTABLE, PageName, PairingPages
from reviewtui.ui.widgets.rows import SCROLLBAR

# Corners, then the horizontal, the vertical and the scrollbar's thumb.
FOCUSED, RESTING, BARE = "┏┓┗┛━┃█", "╭╮╰╯─│┃", "      ┃"
# The frame and the padding inside it.
FRAME_WIDTH, FRAME_HEIGHT = 4, 2


@dataclass(frozen=True)
class Highlights:
    """What stands out in a viewport."""

    pattern: re.Pattern[str] | None = None
    chosen: int | None = None  # A whole line.
    selected: Ranges = field(default_factory=dict)
    quoted: Ranges = field(default_factory=dict)
    suspects: Callable[[str], re.Pattern[str] | None] | None = None  # From a line's source to its names.
    suspect_at: int | None = None  # The line of the one that was gone to.


NO_HIGHLIGHTS = Highlights()
_MARGINS = {"quoted": ("▌", f"{GUTTER} bad"), "selected": ("▶", f"{GUTTER} accent")}


def body_rows(viewport: Viewport, style: str, tone: str, highlights: Highlights = NO_HIGHLIGHTS) -> list[Row]:
    width, height = viewport.width, viewport.height
    thumb = range(0)
    if extent := viewport.extent():
        start = min(height - 1, max(extent[0] > 0, int(extent[0] * height)))
        end = height if extent[1] == 1 else min(height - 1, round(extent[1] * height))
        thumb = range(start, max(start + 1, end))
    places, rows = viewport.visible(), []
    for y in range(height):
        row: Row = []
        margin = (" ", GUTTER)
        if y < len(places):
            index, number = places[y]
            line = viewport.line(index)
            assert line
            whole = line.rows(width)
            if names := highlights.suspects and highlights.suspects(line.source):
                is_current = index == highlights.suspect_at
                whole = with_matches(whole, names, "suspect match" if is_current else "suspect")
                if any("suspect" in role for _, role in whole[number]):
                    margin = ("?", f"{GUTTER} warn strong")
            for role, ranges in (("quoted", highlights.quoted), ("selected", highlights.selected)):
                if index in ranges:
                    whole = highlighted(line, whole, ranges[index], role)
                    marked = [at for at, each in enumerate(whole) if any(role in own for _, own in each)]
                    if number in (marked[:1] if role == "selected" else marked):
                        margin = _MARGINS[role]
            row = (with_matches(whole, highlights.pattern) if highlights.pattern else whole)[number]
        row = fitted(row, width)
        if y < len(places) and index == highlights.chosen:
            row, margin = tinted(row, "cursor"), margin if number else _MARGINS["selected"]
        edge = (style[5], f"{GUTTER} {tone}")
        scrollbar = (style[6], f"{GUTTER} {'faint' if style == FOCUSED else 'dim'}")
        right = [scrollbar if y in thumb else edge]
        rows.append([edge, margin, *row, (" ", GUTTER), *(tinted(right, SCROLLBAR) if thumb else right)])
    return rows


def edge_row(corners: str, line: str, tone: str, left: Row, right: Row, width: int) -> Row:
    left = clipped(left, width - 6 - (width_of(right) + 3 if right else 0))
    left, right = ([(" ", ""), *row, (" ", "")] if row else [] for row in (left, right))
    right = [(line, tone), *right] if right else []
    middle = spread(left, right, width - 4, (line, tone))
    return [(corners[0] + line, tone), *middle, (line + corners[1], tone)]


def box(
    viewport: Viewport,
    title: tuple[Row, Row],
    *,
    focused: bool = False,
    footer: tuple[Row, Row] = ([], []),
    highlights: Highlights = NO_HIGHLIGHTS,
    tone: str = "",
) -> list[Row]:
    style, width = FOCUSED if focused else RESTING, viewport.width + FRAME_WIDTH
    tone = tone or ("accent" if focused else "border")
    return [
        edge_row(style[:2], style[4], tone, *title, width),
        *body_rows(viewport, style, tone, highlights),
        edge_row(style[2:4], style[4], tone, *footer, width),
    ]


def framed(
    rows: list[Row], title: tuple[Row, Row], width: int, *, footer: Row | None = None, tone: str = "border"
) -> list[Row]:
    """Rows that do not scroll, in a frame."""
    edge, space = (RESTING[5], f"{GUTTER} {tone}"), (" ", GUTTER)
    return [
        edge_row(RESTING[:2], RESTING[4], tone, *title, width),
        *([edge, space, *fitted(row, width - FRAME_WIDTH), space, edge] for row in rows),
        edge_row(RESTING[2:4], RESTING[4], tone, [], footer or [], width),
    ]


def answer_pane(
    pages: PairingPages, page: PageName, side: int, focused: bool, highlights: Highlights
) -> list[Row]:
    pairing, viewport = pages.pairing, pages.page(page, side)
    answer = pairing.answers[side]
    title = [(f" {SIDES[side]} ", "badge") if focused else (SIDES[side], "dim strong")]
    warning, sizes = pages.about(side)
    title += warning
    page_label = pages.label(page, side)
    if warning and width_of(title + page_label) + 5 > viewport.width:
        page_label = []
    if pairing.revealed:
        title += [(f" {one_line(answer.ref.model)}", "strong"), (facts(answer), "dim")]
    is_on_steps = page in ("steps", "unfolded")
    if (is_on_steps or not pages.has_steps) and (steps := pages.steps[side]):
        errors, expert = sum(step.failed for step in steps), pairing.case.reference_steps
        calls = [(f" {count(len(steps), 'call')}{f' (expert {expert})' * (expert is not None)}", "dim")]
        whole = calls + [(f" · {count(errors, 'error')}", "bad")] * bool(errors)
        title, sizes = (title, [whole, calls]) if pages.has_steps else (title + whole, sizes)
    # Whole parts give way, so that no figure is cut. A warning says more than the page's name.
    labels = (page_label, page_label[1:] or page_label, *[[]] * bool(warning))
    forms = [(size, label) for size in sizes for label in labels[: 1 if size is sizes[0] else None]]
    room = viewport.width - width_of(title)
    fitting = (each for each in forms if width_of(each[0] + each[1]) + (5 if each[1] else 2) <= room)
    size, page_label = next(fitting, ([], page_label))
    title += size
    flags = _flags(pairing, side)
    if (spots := pages.spots(side)).distinct:
        # One check's name may be cut. A tally of several may not.
        needed = min(width_of(_checks(pairing, side, 0)), viewport.width if pairing.case.checks[1:] else 18)
        flags = _with_suspects(flags, len(spots.distinct), viewport.width - needed)
        if page in ("patch", *QUOTABLE):
            highlights = replace(highlights, suspects=spots.names_on)
    footer = (_checks(pairing, side, viewport.width - width_of(flags) - 5), flags)
    if page in QUOTABLE or (page == "patch" and viewport is pages.page("answer", side)):
        near = range(viewport.top[0], viewport.top[0] + 2 * viewport.height)
        quotes = [mark.quote for mark in pairing.shown(Confabulation, side)]
        highlights = replace(highlights, quoted=ranges_of(viewport, quotes, near))
    tone = "bad" if pairing.is_fatal(side) else ""
    return box(
        viewport, (title, page_label), focused=focused, footer=footer, highlights=highlights, tone=tone
    )


def facts(answer: Answer) -> str:
    known = (
        answer.latency_ms is not None and duration(answer.latency_ms),
        answer.cost is not None and money(answer.cost),
        answer.output_tokens is not None and f"{answer.output_tokens:,} tokens",
    )
    return "".join(f" · {fact}" for fact in known if fact)


def _checks(pairing: Pairing, side: int, room: int) -> Row:
    """The checks by name where they fit; else why the answer failed, or how many there are of each result."""
    evidence, ref = pairing.evidence, pairing.refs[side]
    rulings = [(evidence.ruling(ref, check), check) for check in pairing.case.checks]
    faults = {each.check: each for each in faults_of(evidence, ref)}
    named = [(ruling.status, check.label) for ruling, check in rulings if not ruling.is_disputed]

    def span(status: str, words: str) -> Span:
        sign, tone = CHECK_SIGNS[status]
        state = f"{status.replace('_', ' ')}: " if status in NO_RESULT else ""
        return f"{sign} {state}{one_line(words)}", f"{tone} @do:checks"

    def joined(items: Iterable[tuple[str, str]]) -> Row:
        return [each for status, words in items for each in (("  ", ""), span(status, words))][1:]

    def with_why(label: str) -> str:
        if not ((fault := faults.get(label)) and fault.words):
            return label
        return fault.words if fault.cause in CAUSES else f"{label}: {fault.words}"

    # One failure is named once, also where it fails several checks.
    whole = joined(
        (status, with_why(label)) for status, label in named if status != "failed" or label in faults
    )
    brief = joined(("failed", each.words) for each in faults.values() if each.words)
    if width_of(whole) <= room or (len(named) < 2 and not brief):
        return whole
    tally = Counter(status for status, _ in named)
    if brief and not (tally["not_run"] or tally["unsure"]) and (width_of(brief) <= room or len(faults) == 1):
        return brief
    row = joined((status, str(tally[status])) for status in ("passed", "failed") if tally[status])
    for status in (each for each in NO_RESULT if tally[each]):
        words = f"{CHECK_SIGNS[status][0]} {tally[status]} {status.replace('_', ' ')}"
        row += [("  " * bool(row), ""), (words, "warn @do:checks")]
    return row if tally.keys() & set(NO_RESULT) else [*row, (" checks", "dim @do:checks")]


def _with_suspects(flags: Row, number: int, room: int) -> Row:
    """The flags after the count of suspects, which shortens and then gives way to checks and marks."""
    for words in (f"? {count(number, 'suspect')}", f"?{number}"):
        row = [(words, "warn @do:next_suspect"), *([(" · ", "faint"), *flags] if flags else [])]
        if width_of(row) + 5 <= room:
            return row
    return flags or row


def _overruled(pairing: Pairing, side: int) -> str:
    """That checks were overruled, with the signs of the machine's own results."""
    rulings = [pairing.evidence.ruling(pairing.refs[side], check) for check in pairing.case.checks]
    signs = "".join(CHECK_SIGNS[each.machine][0] for each in rulings if each.overrules)
    word = "settled" if set(signs) == {"?"} else "overruled"
    word = "disputed" if any(each.is_disputed for each in rulings) else word
    return signs and f"{word}, was {signs}"


def _flags(pairing: Pairing, side: int) -> Row:
    answer = pairing.answers[side]
    overruled = _overruled(pairing, side)
    flags = (
        (overruled, "warn @do:checks", bool(overruled)),
        (f"same text as {SIDES[1 - side]}", "accent", pairing.is_equal),
        ("cut off", "warn", answer.truncated),
        ("≈ hedged", "warn", pairing.is_hedged(side)),
        ("✖ CONFABULATED", "bad strong", pairing.is_fatal(side)),
    )
    return [span for words, tone, raised in flags if raised for span in ((" · ", "faint"), (words, tone))][1:]
