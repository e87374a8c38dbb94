"""One pairing as it is read: its prompt and each pane's pages, made when first wanted."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal, NamedTuple, TypeVar

from msgspec.structs import replace

from reviewtui.answers.masking import mask_for, masked_source
from reviewtui.answers.turns import Step, lines_of, path_of, transcript
from reviewtui.cases.keys import Keymap
from reviewtui.records import Answer, Overrule, Suspect
from reviewtui.reports.render.conversation import answer_lines, check_lines, checked_blocks, prompt_lines
from reviewtui.reports.render.diff import ComparedCode, Diff, main_code
from reviewtui.reports.render.fields import reply_lines
from reviewtui.reports.render.inline import Mask, unmasked
from reviewtui.reports.render.lines import PIECE, Line, Steps, caption, in_thread
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.widgets.folding import ends_of
from reviewtui.ui.widgets.gallery import Gallery


class SuspectSpot(NamedTuple):
    """Where a suspect stands on a page. It is found by its line's text, which every page keeps."""

    suspect: Suspect
    written: str  # Its line in the answer, stripped.
    twins_above: int  # How many earlier lines read the same.

    def is_on(self, source: str) -> bool:
        if self.suspect.text not in source:
            return False
        source = source.strip()
        # A patch shows the line without a diff's sign, and a very long line is laid out in pieces.
        unsigned = self.written.removeprefix("+").strip()
        return source in (self.written, unsigned) or (len(unsigned) > PIECE // 2 and source in self.written)

    def line_in(self, viewport: Viewport) -> Steps[int | None]:
        def shows_it(line: Line) -> bool:
            return self.is_on(line.source) and bool(line.rows(viewport.width))

        found = yield from viewport.find(shows_it, most=self.twins_above + 1)
        return found[-1] if found else None


class SuspectSpots:
    def __init__(self, answer: Answer, suspects: tuple[Suspect, ...]) -> None:
        self.suspects = suspects
        lines = [line.strip() for line in lines_of(answer)] if suspects else []
        self._every = [
            SuspectSpot(each, lines[each.line], lines[: each.line].count(lines[each.line]))
            for each in suspects
            if 0 <= each.line < len(lines)
        ]
        # A name that is used five times is one suspect.
        firsts: dict[tuple[str, str], SuspectSpot] = {}
        for spot in self._every:
            firsts.setdefault((spot.suspect.text, spot.suspect.why), spot)
        self.distinct = list(firsts.values())

    def names_on(self, source: str) -> re.Pattern[str] | None:
        """What to mark on the line that has this source."""
        return pattern_of([spot for spot in self._every if spot.is_on(source)])


def pattern_of(spots: list[SuspectSpot]) -> re.Pattern[str] | None:
    """Finds their names, but not as part of a longer word."""
    names = [re.escape(spot.suspect.text) for spot in spots]
    return re.compile("|".join(rf"(?!\B\w){name}(?!\B\w)" for name in names)) if names else None


T = TypeVar("T")
PageName = Literal[
    "answer", "patch", "steps", "unfolded", "raw source", "reasoning", "checks", "diff", "diff to the prompt"
]
# The pages that show the answer itself, and so can be quoted.
QUOTABLE = ("answer", "steps", "unfolded", "raw source")
PATH_LINES = 2000
# From this many characters in a prompt and its answers, one call that reads them all is made in a thread.
LONG = 30_000


class PairingPages:
    def __init__(self, pairing: Pairing, keymap: Keymap) -> None:
        self.pairing, self._keymap, case = pairing, keymap, pairing.case
        models = (ref.model for ref in pairing.refs)
        self.mask: Mask = unmasked if pairing.revealed else mask_for(case, models, pairing.answers)
        self.prompt = Viewport(prompt_lines(case), len(case.prompt) + len(case.system or ""))
        # What stands for the prompt above the panes.
        self.outline = case.prompt
        self.has_reference, self.has_patch, self.has_commit = bool(case.reference), False, False
        self.has_steps = False  # On a page of their own.
        self._pages: dict[tuple[PageName, int], Viewport] = {}
        self.gallery = Gallery(case.images, keymap.label("image")) if case.images else None
        self._overrules = pairing.evidence.labels(Overrule)
        self._spots: dict[int, SuspectSpots] = {}
        self._pictured: tuple[int, int] | None = None
        self.is_loaded = True

    def load(self) -> Steps[None]:
        """Reads what was too slow to read with the case."""
        yield from ()

    def computed(self, compute: Callable[[], T]) -> Steps[T]:
        size = len(self.pairing.case.prompt) + sum(len(answer.text) for answer in self.pairing.answers)
        return (yield from in_thread(compute)) if size > LONG else compute()

    def fit_pictures(self, height: int) -> None:
        """Puts the pictures that are ready into the whole prompt, which has so many rows to show them in."""
        if self.gallery and self._pictured != (state := (self.gallery.collect(), height)):
            case, place, self._pictured = self.pairing.case, self.prompt.top[0], state
            self.prompt = Viewport(
                prompt_lines(case, self.gallery.lines(max(4, height - 3))), len(case.prompt)
            )
            self.prompt.top = (place if self.prompt.line(place) else 0, 0)

    @cached_property
    def preview(self) -> Viewport:
        return Viewport(markdown_lines(ends_of(self.outline.strip("\n").rstrip())))

    @cached_property
    def reference_ends(self) -> Viewport:
        return Viewport(reply_lines(ends_of((self.pairing.case.reference or "").rstrip())))

    @cached_property
    def reference(self) -> Viewport:
        text = self.pairing.case.reference or ""
        return Viewport(reply_lines(text.rstrip()), len(text))

    def first_page(self, chosen: PageName | None) -> PageName:
        """The page that the case opens on, given the reviewer's last choice of patch or text."""
        return "answer"

    @property
    def reference_title(self) -> Row:
        return [("Reference", "strong")]

    def after(self, page: PageName) -> PageName:
        """The next of the patch, the steps and the text."""
        there: dict[PageName, bool] = {"patch": self.has_patch, "steps": self.has_steps, "answer": True}
        ring = [name for name in there if there[name]]
        return ring[(ring.index(page if page in ring else "answer") + 1) % len(ring)]

    def label(self, page: PageName, side: int) -> Row:
        """What a pane's frame calls the page."""
        return [] if page == "answer" else [(page, "warn")]

    def about(self, side: int) -> tuple[Row, list[Row]]:
        """What a pane's frame says of the answer's edits: a warning, and their size in ever fewer words."""
        return [], []

    def why_no_results(self) -> str:
        """Why the files that the answers leave cannot be compared, on a case that has files."""
        return ""

    def line_to_quote(self, side: int) -> int | None:
        """The line of the answer's text that wrote the first change in view in its patch."""
        return None

    def page(self, page: PageName, side: int) -> Viewport:
        if page == "checks" and self._overrules != (overrules := self.pairing.evidence.labels(Overrule)):
            # One was made or undone since these pages were laid out.
            self._overrules = overrules
            self._pages = {key: each for key, each in self._pages.items() if key[0] != "checks"}
        if (page, side) not in self._pages:
            answer = self.pairing.answers[side]
            length = len(answer.reasoning or "") if page == "reasoning" else len(answer.text)
            self._pages[page, side] = viewport = Viewport(self._lines(page, side), length)
            if answer.messages:
                # A path's length says nothing of how long it is when folded.
                viewport.line(PATH_LINES)
        return self._pages[page, side]

    @cached_property
    def steps(self) -> list[list[Step]]:
        """Each side's steps. Finding them parses every tool result, which is too much for each frame."""
        return list(map(path_of, self.pairing.answers))

    def shown(self, page: PageName, side: int) -> Answer:
        """The answer as a page has it. Once it is revealed, an agent's calls unfold as they were made."""
        answer = self.pairing.answers[side]
        return replace(answer, agent=None) if self.pairing.revealed and page == "unfolded" else answer

    def spots(self, side: int) -> SuspectSpots:
        """The side's suspects, which another process may store while the case is on screen."""
        answer = self.pairing.answers[side]
        suspects = self.pairing.evidence.suspects.get(answer.ref, ())
        if side not in self._spots or self._spots[side].suspects != suspects:
            self._spots[side] = SuspectSpots(answer, suspects)
        return self._spots[side]

    def keep_places_of(self, other: "PairingPages") -> None:
        for (page, side), viewport in other._pages.items():
            self.page(page, side).top = (viewport.top[0], 0)

    def _lines(self, page: PageName, side: int) -> Iterator[Line]:
        answer, evidence = self.pairing.answers[side], self.pairing.evidence
        if page == "checks":
            return check_lines(evidence, answer.ref, self.mask)
        if page == "reasoning":
            nothing = iter([caption([("(no reasoning)", "dim em")])])
            return markdown_lines(answer.reasoning, self.mask) if answer.reasoning else nothing
        if page == "diff":
            return self._diff.side(side)
        if page == "diff to the prompt":
            diff = self._to_prompt[side]
            return diff.unified() if diff else iter([caption([("(no code)", "dim em")])])
        folded = [caption([(f"▸ reasoning · {self._keymap.label('reasoning')}", "faint em @do:reasoning")])]
        lines = answer_lines(
            self.shown(page, side),
            self.mask,
            checked_blocks(evidence, answer.ref),
            prompt=evidence.case.prompt,
            raw=page == "raw source",
            unfold_key=self._keymap.label("unfold") if page in ("answer", "steps") else None,
        )
        return chain(folded, lines) if answer.reasoning else lines

    @cached_property
    def _codes(self) -> list[ComparedCode | None]:
        evidence, prompt = self.pairing.evidence, self.pairing.case.prompt
        return [
            main_code(each.text, checked_blocks(evidence, each.ref), prompt=prompt)
            for each in self.pairing.answers
        ]

    @cached_property
    def _to_prompt(self) -> list[Diff | None]:
        prompt = self.pairing.case.prompt
        pairs = ((code and main_code(prompt, language=code.language), code) for code in self._codes)
        return [Diff(given, code, self.mask) if given and code else None for given, code in pairs]

    def compare(self, page: PageName) -> Steps[None]:
        """Does the slow part of showing a diff page."""
        diffs = yield from self.computed(lambda: [self._diff] if page == "diff" else self._to_prompt)
        for diff in filter(None, diffs):
            yield from diff.compare()

    @cached_property
    def _diff(self) -> Diff:
        """The diff of the code; of the whole texts unless both have some."""
        old, new = self._codes
        if old and new:
            return Diff(old, new, self.mask)
        return Diff(ComparedCode(self.source(0), ""), ComparedCode(self.source(1), ""))

    def diffs(self) -> list[PageName]:
        """The diff pages that have something to show."""
        possible: dict[PageName, bool] = {
            "diff": self.pairing.is_pair,
            "diff to the prompt": any(self._to_prompt),
        }
        return [page for page in possible if possible[page]]

    def source(self, side: int) -> str:
        return masked_source(transcript(self.pairing.answers[side], self.pairing.case), self.mask)


class PaneSearch:
    """A search of the panes: what is looked for, and which match each pane is at."""

    def __init__(self, text: str = "") -> None:
        """Case matters only if the text has a capital."""
        flags = re.IGNORECASE if text == text.lower() else 0
        self.pattern = re.compile(re.escape(text), flags) if text else None
        self.forget_places()

    def forget_places(self) -> None:
        self.found: dict[Viewport, int] = {}
        self._matches: dict[Viewport, list[int]] = {}

    def move(self, viewports: Sequence[Viewport], step: int) -> Steps[list[str]]:
        """Takes each viewport to its next or previous match, and says where each now is."""
        assert self.pattern
        for viewport in viewports:
            if viewport not in self._matches:
                self._matches[viewport] = yield from viewport.search(self.pattern)
        return [self._move(viewport, self.pattern, step) for viewport in viewports]

    def _move(self, viewport: Viewport, pattern: re.Pattern[str], step: int) -> str:
        if not (matches := self._matches.get(viewport)):
            return "no match"
        last = self.found.get(viewport, viewport.top[0] - 1)
        number = (bisect_right(matches, last) if step > 0 else bisect_left(matches, last) - 1) % len(matches)
        self.found[viewport] = matches[number]
        viewport.show_match(matches[number], pattern)
        return f"line {number + 1:,} of {len(matches):,} that match"
