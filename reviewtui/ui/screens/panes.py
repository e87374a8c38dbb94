"""The reading keys of the review screen: pages, jumps, search and copying. They store nothing."""

from reviewtui.reports.render.lines import Steps
from reviewtui.text import count
from reviewtui.ui.desktop import open_image
from reviewtui.ui.review.pairing import SIDES
from reviewtui.ui.screens.pane_area import PaneArea
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.widgets.pages import QUOTABLE, PaneSearch


class Panes(PaneArea):
    def can_go_back(self) -> bool:
        return bool(self.opened or self.page != self.home or self.pattern or self.zoomed)

    def press(self, key: str) -> None:
        if not (entry := self.entry) or key == "ctrl+z":
            super().press(key)
            return
        self.fit(*self.size)
        if key == "enter":
            entry.submit(entry.text)
        elif key == "ctrl+c":
            self.keep_draft()
        if key in ("enter", "ctrl+c", "escape"):
            self.entry = None
        if key == "ctrl+c":
            self.do_quit()
        entry.press(key)

    def paste(self, text: str) -> None:
        if self.entry:
            self.entry.insert(text)

    def do_top(self) -> None:
        self.work("Reading", self.jump("top"))

    def do_bottom(self) -> None:
        self.work("Reading", self.jump("bottom"))

    def do_focus_a(self) -> None:
        self.focus(0)

    def do_focus_b(self) -> None:
        self.focus(1)

    def do_focus_other(self) -> None:
        self.focus(1 - self.session.cursor.side)

    def do_tie_panes(self) -> None:
        self.tied = not self.tied

    def do_zoom(self) -> None:
        self.zoomed = not self.zoomed

    def do_prompt(self) -> None:
        self.opened = "" if self.opened == "prompt" else "prompt"

    def do_image(self) -> None:
        if not (images := self.session.pairing.case.images):
            self.host.tell("This case has no image.")
            return
        number = self._images_opened % len(images)
        self._images_opened += 1
        which = f"image {number + 1} of {len(images)}" if images[1:] else "the image"
        said = (
            f"Opening {which}:"
            if open_image(images[number].file)
            else f"No viewer here for {which}. It is at"
        )
        self.host.tell(f"{said} {images[number].file}")

    def do_reference(self) -> None:
        if self.reading.has_reference:
            self.opened = "" if self.opened == "reference" else "reference"
        else:
            self.host.tell("This case has no reference.")

    def do_patch(self) -> None:
        if not self.reading.is_loaded:
            self._chosen = "patch"
            self.load()
        elif self.reading.has_patch:
            shown = self.page if self.page in ("patch", *QUOTABLE) else self.home
            self._chosen = "answer" if shown == "patch" else "patch"
            self.turn_to(self._chosen)
        else:
            why = self.reading.why_no_results() or "this case is not on a repository"
            self.host.tell(f"There is no patch to show: {why}.")

    def do_checks(self) -> None:
        self.turn_to("checks")

    def do_reasoning(self) -> None:
        self.turn_to("reasoning")

    def do_raw(self) -> None:
        self.turn_to("raw source")

    def do_unfold(self) -> None:
        self.work("Reading", self._unfold())

    def _unfold(self) -> Steps[None]:
        sides = self.session.pairing.sides
        steps = [self.viewport(side).landmarks_above() if self.page in QUOTABLE else 0 for side in sides]
        page = self.home if self.page == "unfolded" else "unfolded"
        for side, step in zip(sides, steps, strict=True):
            yield from self.reading.page(page, side).read_to_landmark(step)
        self.turn_to("unfolded")
        for side, step in zip(sides, steps, strict=True):
            self.viewport(side).to_nth_landmark(step)

    def do_diff(self) -> None:
        self.work("Comparing", self._diff())

    def _diff(self) -> Steps[None]:
        yield from self.reading.load()
        yield from self.reading.find_code()
        if not (diffs := self.reading.diffs()):
            self.host.tell("There is no code to compare.")
            return
        page = [*diffs, self.page][diffs.index(self.page) + 1] if self.page in diffs else diffs[0]
        yield from self.reading.compare(page)
        self.turn_to(page)
        if self.page == "diff" and (why := self.reading.why_no_results()):
            self.host.tell(f"This compares the answers as written, since one has no result: {why}.")

    def do_back(self) -> None:
        if self.opened or self.page != self.home:
            self.opened, self.page = "", self.home
        else:
            self.search, self.zoomed = PaneSearch(), False

    def do_search(self) -> None:
        self.entry = LineInput("search", submit=self._search)

    def _search(self, text: str) -> None:
        self.search = PaneSearch(text)
        self._to_match(1)

    def do_next_match(self) -> None:
        self._to_match(1)

    def do_previous_match(self) -> None:
        self._to_match(-1)

    def _to_match(self, step: int) -> None:
        if self.pattern is None:
            self.host.tell(f"{self.keymap.label('search')} searches both answers.")
        else:
            self.work("Searching", self._find(step))

    def _find(self, step: int) -> Steps[None]:
        search = self.search
        places = yield from search.move([self.viewport(side) for side in self.session.pairing.sides], step)
        said = [f"{SIDES[side]}: {place}" for side, place in enumerate(places)]
        if self.page == "diff":
            lead = next(
                (side for side in (self.session.cursor.side, 0, 1) if self.viewport(side) in search.found), 0
            )
            self.viewport(1 - lead).top = self.viewport(lead).top
        label = self.keymap.label
        self.host.tell(f"{' · '.join(said)} · {label('next_match')} next · {label('previous_match')} back")

    def do_next_step(self) -> None:
        self.work("Reading", self.jump("next_step"))

    def do_previous_step(self) -> None:
        self.work("Reading", self.jump("previous_step"))

    def do_final_answer(self) -> None:
        self.work("Reading", self.jump("final_answer"))

    def do_copy(self) -> None:
        self.work("Looking for code", self._copy(self.session.cursor.side))

    def _copy(self, side: int) -> Steps[None]:
        viewport = self.viewport(side)
        for step in (1, -1):
            found = yield from viewport.find(lambda line: line.code, viewport.top[0], step, most=1)
            if found and (line := viewport.line(found[0])) and line.code:
                text = yield from self.reading.computed(line.code)
                self.host.copy(text)
                self.host.tell(f"Copied {count(text.count(chr(10)), 'line')} of code from {SIDES[side]}.")
                return
        self.host.tell(f"{SIDES[side]} has no code block.")

    def do_editor(self) -> None:
        self.host.edit(
            {f"{SIDES[side]}.md": self.reading.source(side) for side in self.session.pairing.sides}
        )
