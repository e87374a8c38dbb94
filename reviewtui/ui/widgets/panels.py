"""The prompt and the reference in their titled frames."""

from itertools import islice

from reviewtui.cases.keys import Keymap
from reviewtui.reports.render.spans import Row, fitted, width_of
from reviewtui.text import count
from reviewtui.ui.widgets.bars import frame_hint
from reviewtui.ui.widgets.folding import folded
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, box, framed
from reviewtui.ui.widgets.pages import PairingPages

_MIN_BESIDE_PICTURES = 44


def prompt_panel(
    pages: PairingPages, keymap: Keymap, width: int, height: int, *, is_whole: bool
) -> list[Row]:
    case, title = pages.pairing.case, [("Prompt", "strong")]
    if is_whole:
        return box(
            pages.prompt, (title, frame_hint(keymap, "prompt", "folds")), focused=bool(pages.prompt.extent())
        )
    inner, room, gallery = width - FRAME_WIDTH, height - FRAME_HEIGHT, pages.gallery
    for_text = max(_MIN_BESIDE_PICTURES, len(pages.outline) + 2)
    strip = gallery.strip(max(inner * 2 // 5, inner - for_text), room) if gallery else [[]] * room
    size = max(4, inner - width_of(strip[0]))
    rows, is_cut = folded(pages.preview, size, max(1, room - bool(gallery)))
    rows = rows + [[]] * (room - len(rows))
    if gallery:
        rows[-1] = gallery.summary(size)
    others = ["a system prompt"] if case.system else []
    others += [count(len(case.follow_ups), "follow-up")] if case.follow_ups else []
    title += [(f" · with {' and '.join(others)}", "dim")] if others else []
    more = frame_hint(keymap, "prompt", "all") if is_cut or others or pages.outline != case.prompt else []
    beside = [[*fitted(row, size), *part] for row, part in zip(rows, strip, strict=True)]
    return framed(beside, (title, more), width)


def reference_panel(pages: PairingPages, keymap: Keymap, *, is_focused: bool, is_column: bool) -> list[Row]:
    viewport, title = pages.reference, (pages.reference_title, frame_hint(keymap, "reference", "closes"))
    scrolls = frame_hint(keymap, "focus_b", "scrolls it") if viewport.extent() and not is_focused else []
    scrolls = frame_hint(keymap, "back", "answers") if is_focused else scrolls
    if is_focused or is_column or not viewport.extent():
        return box(viewport, title, focused=is_focused, footer=([], scrolls), tone="type")
    # A commit's first rows are only context, so its changed lines stand for it.
    every = (row for _, line in viewport.lines_from(0) for row in line.rows(viewport.width))
    changed = (row for row in every if {"added", "removed"} & set(row[0][1].split() if row else ()))
    rows = list(islice(changed, viewport.height * pages.has_commit))
    rows = rows or folded(pages.reference_ends, viewport.width, viewport.height)[0]
    rows = rows + [[]] * (viewport.height - len(rows))
    return framed(rows, title, viewport.width + FRAME_WIDTH, footer=scrolls, tone="type")
