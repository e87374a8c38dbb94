"""The part of the review that is read: the prompt, the reference and the answers. Its keys store nothing."""

from collections.abc import Callable
from functools import partial, partialmethod
from typing import TYPE_CHECKING

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical

from reviewtui.reports.render.lines import Steps
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count
from reviewtui.ui.bindings import SCROLLING, Scrolls, bindings
from reviewtui.ui.desktop import open_image
from reviewtui.ui.jobs import Job
from reviewtui.ui.review.pairing import SIDES, Pairing
from reviewtui.ui.review.session import Session
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, Highlights, answer_pane
from reviewtui.ui.widgets.layout import MIN_WIDTH_FOR_TWO, Heights, Panel, heights, reference_width
from reviewtui.ui.widgets.marks import SCORING, Marks
from reviewtui.ui.widgets.pages import QUOTABLE, PageName, PairingPages, PaneSearch
from reviewtui.ui.widgets.panels import prompt_panel, reference_panel
from reviewtui.ui.widgets.rows import Pane, Rows

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp
    from reviewtui.ui.screens.base import BaseScreen

# These mean the same whatever the panes show, so they need not wait for a search or a jump.
_NEVER_WAIT = (
    *("", *SCORING, "meets", "misses", "clear", "hedge", "undo", "redo"),
    *("row_up", "row_down", "focus_a", "focus_b", "focus_other"),
    *("next_unfinished", "next_case", "previous_case", "theme", "help", "quit"),
)


class Answers(Scrolls, Horizontal, can_focus=True, inherit_bindings=False):
    BINDINGS = bindings(
        *(*SCROLLING, "focus_a", "focus_b", "focus_other", "previous_step", "tie_panes", "prompt", "image"),
        *("reference", "reasoning", "raw", "next_match", "previous_match", "copy", "editor"),
        next_step="next part",
        final_answer="final",
        unfold="unfold",
        patch="patch or text",
        checks="checks",
        diff="diff",
        zoom="zoom",
    )
    if TYPE_CHECKING:
        app: ReviewApp
        screen: BaseScreen  # type: ignore[assignment]

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.tied = self.zoomed = self.keeps_reference = False
        self.search = PaneSearch()
        self.chosen: PageName | None = None  # The reviewer's last choice of a patch, its steps or its text.
        self.pages = self.pages_of(session.pairing)
        self.page = self.home
        self.opened: Panel = ""  # It takes the scrolling keys, if it is long.
        self._images_opened = self._column = 0
        self._heights = Heights(0, 0, 0)
        self._marks: list[Row] = []

    def compose(self) -> ComposeResult:
        with Vertical(id="column"):
            yield Pane("prompt", lambda: [self.pages.prompt])
            yield Pane("reference", self._take_reference)
            with Horizontal(id="panes"):
                yield from (Pane(SIDES[side], partial(self._together, side)) for side in (0, 1))
            yield Rows(id="marks")
        yield Pane("reference-column", self._take_reference)

    def on_mount(self) -> None:
        self.read(self.pages)

    def pages_of(self, pairing: Pairing) -> PairingPages:
        if not pairing.case.repo:
            return PairingPages(pairing, self.app.keymap)
        from reviewtui.ui.widgets.patch_pages import PatchPages

        return PatchPages(pairing, self.app.keymap, self._session.workspace.root)

    @property
    def home(self) -> PageName:
        """The page that a case opens on, and that every other leads back to."""
        return self.pages.first_page(self.chosen)

    @property
    def shows_reference(self) -> bool:
        return self.keeps_reference and self.pages.has_reference

    def read(self, pages: PairingPages, *, in_place: bool = False) -> None:
        earlier, self.pages = self.pages, pages
        if in_place:
            pages.keep_places_of(earlier)
        else:
            self.page, self.opened, self._images_opened = self.home, "", 0
        self.search.forget_places()
        if earlier.gallery:
            earlier.gallery.stop()
        if pages.gallery:
            pages.gallery.start(partial(self.call_later, self.app.inputs.wake))
        self._load()

    def begin(self, label: str, steps: Steps[None], *, holds_all: bool = False) -> None:
        """Begins a job on this case. The keys that rest on its result wait, and leaving the case ends it."""
        pages, free = self.pages, () if holds_all else _NEVER_WAIT
        self.screen.begin(Job(label, steps, lambda action: action not in free, lambda: self.pages is pages))

    def _load(self) -> None:
        """Reads a patch that was too big to read with its case. Until then the answer's text shows."""

        def steps() -> Steps[None]:
            yield from self.pages.load()
            self.page = self.home if self.page == "answer" else self.page

        if not self.pages.is_loaded:
            self.begin("Reading the patch", steps())

    def viewport(self, side: int) -> Viewport:
        return self.pages.page(self.page, side)

    def _sides(self) -> list[int]:
        is_alone = self.zoomed or self.app.size.width < MIN_WIDTH_FOR_TWO
        return [self._session.cursor.side] if is_alone else list(self._session.pairing.sides)

    def pane_width(self, pages: PairingPages) -> int:
        panes, width = min(len(self._sides()), len(pages.pairing.sides)), self.app.size.width
        beside = reference_width(width, panes) if self.keeps_reference and pages.has_reference else 0
        return (width - beside) // panes

    @property
    def column_width(self) -> int:
        """What a reference at the side leaves."""
        width = self.app.size.width
        return width - reference_width(width, len(self._sides())) * self.shows_reference

    def fit(self, message: Row | None = None) -> None:
        """Gives every viewport its size."""
        (whole, height), pages, sides = self.app.size, self.pages, self._sides()
        width = self.column_width
        self._column = whole - width
        self._marks = Marks(self._session, self.app.keymap, pages.mask, width).rows(height, message)
        body = max(1, height - 2 - len(self._marks))
        pages.fit_pictures(body - FRAME_HEIGHT)
        is_above = self.shows_reference and not self._column
        self._heights = sizes = heights(pages, sides, width, body, has_reference=is_above, opened=self.opened)
        for side in pages.pairing.sides if sizes.panes else ():
            # The odd column goes to A, unless the two must line up.
            odd = width % 2 * (len(sides) == 2 and side == 0 and self.page != "diff")
            self.viewport(side).resize(width // len(sides) + odd - FRAME_WIDTH, sizes.panes - FRAME_HEIGHT)
        pages.prompt.resize(width - FRAME_WIDTH, sizes.prompt - FRAME_HEIGHT)
        if self.shows_reference:
            rows = height - 2 if self._column else sizes.reference
            pages.reference.resize((self._column or width) - FRAME_WIDTH, rows - FRAME_HEIGHT)

    def draw(self, highlights: Callable[[int], Highlights], message: Row) -> None:
        self.fit(message)
        pages, sizes, keymap, show = self.pages, self._heights, self.app.keymap, self.screen.show
        prompt = partial(prompt_panel, pages, keymap, self.column_width, is_whole=self.opened == "prompt")
        show("prompt", prompt(sizes.prompt) if sizes.prompt > FRAME_HEIGHT else [])
        reference = partial(reference_panel, pages, keymap, is_focused=self._scrolled_panel() == "reference")
        show("reference", reference(is_column=False) if sizes.reference else [])
        show("reference-column", reference(is_column=True) if self._column else [])
        for side in (0, 1):
            is_shown, focused = sizes.panes and side in self._sides(), side == self._session.cursor.side
            pane = answer_pane(pages, self.page, side, focused, highlights(side)) if is_shown else []
            show(SIDES[side], pane)
        show("marks", self._marks)

    def _scrolled_panel(self) -> Panel:
        return self.opened if self.opened and getattr(self.pages, self.opened).extent() else ""

    def _take_reference(self) -> list[Viewport]:
        self.opened = "reference"
        return [self.pages.reference]

    def _together(self, side: int) -> list[Viewport]:
        others = self.pages.pairing.sides if self.tied or self.page == "diff" else ()
        return [self.viewport(each) for each in dict.fromkeys((side, *others))]

    def scrolled(self) -> list[Viewport]:
        panel = self._scrolled_panel()
        return [getattr(self.pages, panel)] if panel else self._together(self._session.cursor.side)

    def jump(self, action: str) -> Steps[None]:
        """Reads as far as the jump leads, and only then moves, so that cancelling moves nothing."""
        viewports = self.scrolled()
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

    def _begin_jump(self, action: str) -> None:
        self.begin("Reading", self.jump(action))

    action_top = partialmethod(_begin_jump, "top")
    action_bottom = partialmethod(_begin_jump, "bottom")
    action_next_step = partialmethod(_begin_jump, "next_step")
    action_previous_step = partialmethod(_begin_jump, "previous_step")
    action_final_answer = partialmethod(_begin_jump, "final_answer")

    def focus_on(self, side: int) -> None:
        self._session.cursor.side = min(side, len(self._session.pairing.sides) - 1)
        self.opened = "" if self.opened == "reference" else self.opened

    def action_focus_a(self) -> None:
        self.focus_on(0)

    def action_focus_b(self) -> None:
        if self.shows_reference and self._session.cursor.side == self._session.pairing.sides[-1]:
            self.opened = "reference"
        else:
            self.focus_on(1)

    def action_focus_other(self) -> None:
        self.focus_on(1 - self._session.cursor.side)

    def action_tie_panes(self) -> None:
        self.tied = not self.tied

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def action_prompt(self) -> None:
        self.opened = "" if self.opened == "prompt" else "prompt"

    def action_reference(self) -> None:
        self.keeps_reference = not self.keeps_reference and self.pages.has_reference
        self.opened = ""
        self.fit()
        has_room = self._column or self._heights.reference
        if self.shows_reference and (self.pages.reference.extent() or not has_room):
            self.opened = "reference"
        elif not self.pages.has_reference:
            self.app.tell("This case has no reference.")

    def action_image(self) -> None:
        if not (images := self._session.pairing.case.images):
            self.app.tell("This case has no image.")
            return
        number = self._images_opened % len(images)
        self._images_opened += 1
        which = f"image {number + 1} of {len(images)}" if images[1:] else "the image"
        file = images[number].file
        said = f"Opening {which}:" if open_image(file) else f"No viewer here for {which}. It is at"
        self.app.tell(f"{said} {file}")

    def turn_to(self, page: PageName) -> None:
        """Shows the page, with the answers in view."""
        self.page = page
        self.fit()
        if self.opened == "reference" or not self._heights.panes:
            self.opened = ""
            self.fit()

    def _toggle(self, page: PageName) -> None:
        self.turn_to(self.home if self.page == page else page)

    def action_patch(self) -> None:
        if not self.pages.is_loaded:
            self.chosen = "patch"
            self._load()
        elif self.pages.has_patch or self.pages.has_steps:
            shown = self.page if self.page in ("patch", *QUOTABLE) else self.home
            self.chosen = self.pages.after(shown)
            self.turn_to(self.chosen)
        else:
            why = self.pages.why_no_results() or "this case is not on a repository"
            self.app.tell(f"There is no patch to show: {why}.")

    action_checks = partialmethod(_toggle, "checks")
    action_reasoning = partialmethod(_toggle, "reasoning")
    action_raw = partialmethod(_toggle, "raw source")

    def action_unfold(self) -> None:
        self.begin("Reading", self._unfold())

    def _unfold(self) -> Steps[None]:
        sides = self._session.pairing.sides
        steps = [self.viewport(side).landmarks_above() if self.page in QUOTABLE else 0 for side in sides]
        page = self.home if self.page == "unfolded" else "unfolded"
        for side, step in zip(sides, steps, strict=True):
            yield from self.pages.page(page, side).read_to_landmark(step)
        self.turn_to(page)
        for side, step in zip(sides, steps, strict=True):
            self.viewport(side).to_nth_landmark(step)

    def action_diff(self) -> None:
        self.begin("Comparing", self._diff())

    def _diff(self) -> Steps[None]:
        yield from self.pages.load()
        if not (diffs := (yield from self.pages.computed(self.pages.diffs))):
            self.app.tell("There is no code to compare.")
            return
        page = [*diffs, self.page][diffs.index(self.page) + 1] if self.page in diffs else diffs[0]
        yield from self.pages.compare(page)
        self._toggle(page)
        if self.page == "diff" and (why := self.pages.why_no_results()):
            self.app.tell(f"This compares the answers as written, since one has no result: {why}.")

    @property
    def can_go_back(self) -> bool:
        return bool(self.opened or self.page != self.home or self.search.pattern or self.zoomed)

    def go_back(self) -> None:
        if self.opened or self.page != self.home:
            self.opened, self.page = "", self.home
        else:
            self.search, self.zoomed = PaneSearch(), False

    def search_for(self, text: str) -> None:
        self.search = PaneSearch(text)
        self.action_next_match()

    def action_next_match(self) -> None:
        self.begin("Searching", self._find(1))

    def action_previous_match(self) -> None:
        self.begin("Searching", self._find(-1))

    def _find(self, step: int) -> Steps[None]:
        search, label, side = self.search, self.app.keymap.label, self._session.cursor.side
        if search.pattern is None:
            self.app.tell(f"{label('search')} searches both answers.")
            return
        places = yield from search.move([self.viewport(each) for each in self._session.pairing.sides], step)
        if self.page == "diff":
            lead = next((each for each in (side, 0, 1) if self.viewport(each) in search.found), 0)
            self.viewport(1 - lead).top = self.viewport(lead).top
        said = " · ".join(f"{SIDES[each]}: {place}" for each, place in enumerate(places))
        self.app.tell(f"{said} · {label('next_match')} next · {label('previous_match')} back")

    def action_copy(self) -> None:
        self.begin("Looking for code", self._copy(self._session.cursor.side))

    def _copy(self, side: int) -> Steps[None]:
        viewport = self.viewport(side)
        for step in (1, -1):
            found = yield from viewport.find(lambda line: line.code, viewport.top[0], step, most=1)
            if found and (line := viewport.line(found[0])) and line.code:
                text = yield from self.pages.computed(line.code)
                self.app.copy_to_clipboard(text)
                self.app.tell(f"Copied {count(text.count(chr(10)), 'line')} of code from {SIDES[side]}.")
                return
        self.app.tell(f"{SIDES[side]} has no code block.")

    def action_editor(self) -> None:
        sides = self.pages.pairing.sides
        self.app.editor.show({f"{SIDES[side]}.md": self.pages.source(side) for side in sides})
