"""The panes of the review screen: which page they show, where they are, and how they scroll."""

import re
from typing import Literal, NamedTuple

from textual.geometry import Offset, Region

from reviewtui.reports.render.inline import inline
from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.spans import Row, fitted, spread, trimmed, width_of, wrap
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import one_line
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.criteria import criteria_rows
from reviewtui.ui.widgets.gallery import Gallery
from reviewtui.ui.widgets.pages import PageName, PairingPages, PaneSearch
from reviewtui.ui.widgets.pane import FRAME_HEIGHT, FRAME_WIDTH, Highlights, box, pane
from reviewtui.ui.work import Work

Opened = Literal["", "prompt", "reference"]
MIN_PANE = 6
# In fewer rows, a commit shows little more than its first hunk's context.
_MIN_COMMIT = 12
# Below this, two panes are too narrow to read, so one shows at a time.
MIN_WIDTH_FOR_TWO = 56
# The most rows that pictures take from the answers, and the columns that they leave a short prompt.
_MAX_PICTURE, _MIN_BESIDE_PICTURES = 16, 44
_FENCE = re.compile(r"^ *(?:```+|~~~+)[\w+-]* *$", re.MULTILINE)


class PaneLayout(NamedTuple):
    top: Region
    panes: dict[int, Region]  # By side.


def lay_out(reading: PairingPages, opened: Opened, sides: list[int], width: int, body: int) -> PaneLayout:
    """Shares `body`, the rows between the title and the criteria, among the prompt and the panes."""
    pane_width = width // len(sides)
    if opened:
        top = getattr(reading, opened).rows_up_to(width - FRAME_WIDTH, body) + FRAME_HEIGHT
        if top > body - MIN_PANE:
            least = _MIN_COMMIT if reading.has_commit else MIN_PANE
            top = body // 2 if opened == "reference" and body >= 2 * least else body
    else:
        # The prompt has a share of its own, and also gets the rows that short answers leave.
        pages_shown: list[PageName] = ["answer", "patch"] if reading.has_patch else ["answer"]
        pages = (reading.page(page, side) for page in pages_shown for side in sides)
        spare = body - FRAME_HEIGHT - max(page.rows_up_to(pane_width - FRAME_WIDTH, body) for page in pages)
        most = min(max(2, body // 6, spare), body // 2)
        top = max(1, reading.preview.rows_up_to(width - 2, most))
        if reading.gallery:
            top = max(
                top + 1,
                min(max(body // 3, spare), body // 2, _MAX_PICTURE) if reading.gallery.may_show else 0,
            )
    lefts = (0, width - pane_width)
    panes = {
        side: Region(left, 1 + top, pane_width, body - top) for side, left in zip(sides, lefts, strict=False)
    }
    return PaneLayout(Region(0, 1, width, top), panes if body - top > FRAME_HEIGHT else {})


def prompt_preview(reading: PairingPages, area: Region, key: str) -> list[Row]:
    """The start of the prompt, with its pictures on the right."""
    if not reading.gallery:
        return _text_preview(reading, area, key)
    for_text = max(_MIN_BESIDE_PICTURES, len(reading.outline) + 2)
    strip = reading.gallery.strip(max(area.width * 2 // 5, area.width - for_text), area.height)
    width = area.width - width_of(strip[0])
    rows = _text_preview(reading, Region(0, 0, width, area.height - 1), key)
    rows.append([(" ", ""), *reading.gallery.summary(width - 2)])
    return [[*fitted(row, width), *part] for row, part in zip(rows, strip, strict=True)]


def _text_preview(reading: PairingPages, area: Region, key: str) -> list[Row]:
    prompt, case = reading.preview, reading.pairing.case
    prompt.resize(area.width - 2, area.height)
    prompt.to_top()
    rows = [prompt.row(place) for place in prompt.visible()]
    if prompt.extent() or reading.outline != case.prompt:
        if (area.height < 4 and prompt.extent()) or case.system:
            # In so few rows, running text says more than the prompt's first lines would.
            running = one_line(_FENCE.sub("", reading.outline[: 2 * area.area]))
            rows = wrap(inline(running), prompt.width, [], [])[: area.height]
        more = [(f"  {key}", "key @do:prompt"), (" all", "dim @do:prompt")]
        rows = rows or [[]]
        rows[-1] = spread([*trimmed(rows[-1]), (" …", "dim")], more, prompt.width)
    return [[(" ", ""), *row] for row in rows] + [[] for _ in range(area.height - len(rows))]


JUMPS = ("top", "bottom", "next_step", "previous_step", "final_answer")
# These mean the same whatever the panes show, so they need not wait for a search or a jump.
_NEVER_WAIT = (
    *("only_a", "only_b", "both", "neither", "meets", "misses", "clear", "hedge", "undo", "redo"),
    *("row_up", "row_down", "focus_a", "focus_b", "focus_other"),
    *("next_unfinished", "next_case", "previous_case", "theme", "help", "quit"),
)


class PaneArea(View):
    def __init__(self, host: Host, session: Session) -> None:
        super().__init__(host)
        self.session = session
        self.tied = self.zoomed = False
        self.search = PaneSearch()
        # The reviewer's last choice between a patch and its answer's text.
        self._chosen: PageName | None = None
        self._gallery: Gallery | None = None
        self.read(self.reading_of(session.pairing))

    def reading_of(self, pairing: Pairing) -> PairingPages:
        if not pairing.case.repo:
            return PairingPages(pairing, self.keymap)
        from reviewtui.ui.widgets.patch_pages import PatchPages

        return PatchPages(pairing, self.keymap, self.session.workspace.root)

    @property
    def home(self) -> PageName:
        """The page that a case opens on, and that every other leads back to."""
        return self.reading.first_page(self._chosen)

    @property
    def pattern(self) -> re.Pattern[str] | None:
        return self.search.pattern

    def read(self, reading: PairingPages) -> None:
        self.reading = reading
        self.page: PageName = self.home
        self.opened: Opened = ""
        self.search.forget_places()
        self._images_opened = 0
        self.load()

    def work(self, label: str, steps: Steps[None], holds_all: bool = False) -> None:
        """Begins work on this case. The keys that rest on its result wait, and leaving the case ends it."""
        reading = self.reading

        def holds(key: str) -> bool:
            action = self.keymap.actions.get(key)
            return holds_all or (action is not None and action not in _NEVER_WAIT and not self.entry)

        self.host.begin(Work(label, steps, self, holds=holds, is_wanted=lambda: self.reading is reading))

    def load(self) -> None:
        """Reads a patch that was too big to read with its case. Until then the answer's text shows."""

        def steps() -> Steps[None]:
            yield from self.reading.load()
            self.page = self.home if self.page == "answer" else self.page

        if not self.reading.is_loaded:
            self.work("Reading the patch", steps())

    def viewport(self, side: int) -> Viewport:
        return self.reading.page(self.page, side)

    def fit(self, width: int, height: int) -> tuple[PaneLayout, list[Row]]:
        """Gives every viewport its size, and returns the layout with the criteria's rows."""
        session = self.session
        criteria = criteria_rows(session, width, height, self.reading.mask, self.keymap.label("waive"))
        alone = self.zoomed or width < MIN_WIDTH_FOR_TWO
        sides = [session.cursor.side] if alone else list(session.pairing.sides)
        body = max(1, height - 2 - len(criteria))
        self._fit_pictures(body - FRAME_HEIGHT)
        layout = lay_out(self.reading, self.opened, sides, width, body)
        for area in list(layout.panes.values())[:1]:
            for side in session.pairing.sides:
                self.viewport(side).resize(area.width - FRAME_WIDTH, area.height - FRAME_HEIGHT)
        if self.opened:
            getattr(self.reading, self.opened).resize(width - FRAME_WIDTH, layout.top.height - FRAME_HEIGHT)
        return layout, criteria

    def _fit_pictures(self, height: int) -> None:
        if self._gallery is not self.reading.gallery:
            if self._gallery:
                self._gallery.stop()
            if gallery := self.reading.gallery:
                gallery.start(self.host.redraw)
            self._gallery = gallery
        self.reading.fit_pictures(height)

    def highlights(self, side: int) -> Highlights:
        return Highlights(self.pattern)

    def body(self, width: int, height: int) -> list[Row]:
        layout, criteria = self.fit(width, height)
        if self.opened:
            title = (
                self.reading.title_of(self.opened),
                [(f"{self.keymap.label(self.opened)} closes", "dim @do:back")],
            )
            rows = box(getattr(self.reading, self.opened), focused=self._scrolls_top(), title=title)
        else:
            rows = prompt_preview(self.reading, layout.top, self.keymap.label("prompt"))
        label = "" if self.page == "answer" else self.page
        panes = [
            pane(
                self.reading,
                side,
                self.viewport(side),
                label,
                side == self.session.cursor.side,
                self.highlights(side),
            )
            for side in layout.panes
        ]
        gap = [(" " * (width % 2), "")]
        rows += [
            [*halves[0], *gap, *halves[1]] if halves[1:] else halves[0] for halves in zip(*panes, strict=True)
        ]
        return [*rows, *[[] for _ in range(height - 2 - len(rows) - len(criteria))], *criteria][
            : max(0, height - 2)
        ]

    def _scrolls_top(self) -> bool:
        return bool(self.opened and getattr(self.reading, self.opened).extent())

    def _scrolled(self, side: int | None = None) -> list[Viewport]:
        if side is None and self._scrolls_top():
            return [getattr(self.reading, self.opened)]
        together = self.tied or self.page == "diff"
        sides = (
            self.session.pairing.sides if together else [self.session.cursor.side if side is None else side]
        )
        return [self.viewport(each) for each in sides]

    def scroll(self, rows: int) -> None:
        for viewport in self._scrolled():
            viewport.scroll(rows)

    def page_size(self) -> int:
        return max(1, self._scrolled()[0].height - 1)

    def side_at(self, at: Offset) -> int | None:
        return next(
            (side for side, area in self.fit(*self.size)[0].panes.items() if area.contains(*at)), None
        )

    def wheel(self, at: Offset, rows: int) -> None:
        for viewport in self._scrolled(self.side_at(at)):
            viewport.scroll(rows)

    def viewports_at(self, at: Offset) -> list[Viewport]:
        side = self.side_at(at)
        own = None if side is None else self.viewport(side)
        return sorted(self._scrolled(side), key=lambda viewport: viewport is not own)

    def area_at(self, at: Offset) -> Region | None:
        layout, _ = self.fit(*self.host.size)
        boxes = [*layout.panes.values(), *([layout.top] if self.opened else [])]
        return next((inner for area in boxes if (inner := area.shrink((1, 1, 1, 1))).contains(*at)), None)

    def jump(self, action: str) -> Steps[None]:
        """Reads as far as one of `JUMPS` leads, and only then moves, so that cancelling moves nothing."""
        viewports = self._scrolled()
        for viewport in viewports:
            if action == "next_step":
                yield from viewport.read_to_landmark(viewport.landmarks_above() + 1)
            elif action in ("bottom", "final_answer"):
                yield from viewport.read()
        for viewport in viewports:
            if action == "top":
                viewport.to_top()
            elif action == "bottom":
                viewport.to_bottom()
            elif action == "final_answer":
                viewport.to_nth_landmark(-1)
            else:
                viewport.to_landmark(1 if action == "next_step" else -1)

    def focus(self, side: int) -> None:
        self.session.cursor.side = min(side, len(self.session.pairing.sides) - 1)

    def turn_to(self, page: PageName) -> None:
        self.page = self.home if self.page == page else page
        if not self.fit(*self.size)[0].panes:
            self.opened = ""
