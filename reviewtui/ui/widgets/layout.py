"""Shares the review screen among the prompt, the reference and the answers.

It is worked out here, not by the stylesheet, since the next key of a burst cannot wait for a layout.
"""

from typing import Literal, NamedTuple

from reviewtui.ui.widgets.folding import folded
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH
from reviewtui.ui.widgets.pages import PageName, PairingPages

Panel = Literal["", "prompt", "reference"]
# Below this, two panes are too narrow to read, so one shows at a time.
MIN_WIDTH_FOR_TWO = 56
_MIN_COLUMN, _MIN_PANE = 40, 6
# In fewer rows, a commit shows little more than its first hunk's context.
_MIN_COMMIT = 12
_MAX_PICTURE = 16


class Heights(NamedTuple):
    """In rows, with the frames. What is not shown has none."""

    prompt: int
    reference: int
    panes: int


def reference_width(width: int, panes: int) -> int:
    """That of a column of its own, or 0 if there is no room for one."""
    column = width // (panes + 1)
    return column + (width - column) % panes if column >= _MIN_COLUMN else 0


def heights(
    pages: PairingPages, sides: list[int], width: int, body: int, *, has_reference: bool, opened: Panel
) -> Heights:
    """`opened` is the panel that the reviewer asked to read in full."""
    inner = width - FRAME_WIDTH
    if opened == "prompt":
        prompt = pages.prompt.rows_up_to(inner, body) + FRAME_HEIGHT
        return Heights(body, 0, 0) if prompt > body - _MIN_PANE else Heights(prompt, 0, body - prompt)
    whole = pages.reference.rows_up_to(inner, body) + FRAME_HEIGHT if has_reference else 0
    reference = min(whole, max(4 + (body >= 16), body // 4))
    # The prompt has a share of its own, and also gets the rows that short answers leave.
    names: list[PageName] = ["answer", "patch"] if pages.has_patch else ["answer"]
    size = width // len(sides) - FRAME_WIDTH
    answers = max(pages.page(name, side).rows_up_to(size, body) for name in names for side in sides)
    spare = body - reference - answers - 2 * FRAME_HEIGHT
    share = max(2 if body < 14 else 3 if has_reference else 4, body // 4, min(spare, body // 2))
    # To hide a row or two of what is given would save little, and cost the reader a key.
    most = share + 2 * (body >= 16)
    prompt = pages.preview.rows_up_to(inner, most + 1)
    prompt = max(1, prompt if prompt <= most else len(folded(pages.preview, inner, share)[0]))
    if pages.gallery:
        pictures = min(max(body // 3, spare), body // 2, _MAX_PICTURE) if pages.gallery.may_show else 0
        prompt = max(prompt + 1, pictures)
    prompt = prompt + FRAME_HEIGHT if body >= 9 else 0
    rest = body - prompt
    if has_reference and opened == "reference":
        least = _MIN_COMMIT if pages.has_commit else _MIN_PANE
        reference = min(whole, max(rest // 2, min(rest - least, 12))) if rest >= 2 * least else rest
    else:
        reference = min(whole, max(reference, rest - answers - FRAME_HEIGHT)) if rest >= 8 else 0
    panes = rest - reference
    return Heights(prompt, reference, panes if panes > FRAME_HEIGHT else 0)
