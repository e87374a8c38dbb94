"""A pairing on a repository case as it is read. Git runs once for each page, when that is first wanted."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from msgspec.structs import replace

from reviewtui.answers.fences import fences
from reviewtui.cases.keys import Keymap
from reviewtui.cases.model import Case
from reviewtui.errors import UserError
from reviewtui.records import Answer
from reviewtui.reports.render.conversation import prompt_lines
from reviewtui.reports.render.lines import Line, Steps, blank, caption, drawable, in_thread
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.patch import Comparison, PatchView
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, one_line
from reviewtui.ui.review.pairing import Pairing
from reviewtui.ui.review.patches import Patch, Patches
from reviewtui.ui.widgets.pages import PageName, PairingPages

_ABOUT_THE_TEXT = re.compile(r"\b(?:cause|diagnos|expla[ni]|why\b)", re.IGNORECASE)
_DIFF_START = re.compile(r"^(?:(?:```+|~~~+)(?:diff|patch)|diff --git |--- \S)", re.MULTILINE)
# The paragraph that ends a prompt which holds its files. It is the same in every case.
_HOW_TO_REPLY = "\nReply with your edits as SEARCH/REPLACE blocks"
_TITLES = {"patch": "patch", "steps": "steps", "answer": "text"}
_REASON_LINES = 5
# Answers with more characters than this open on their text, while their patches are read in a thread.
LONG_ANSWERS = 16_000


class PatchPages(PairingPages):
    def __init__(self, pairing: Pairing, keymap: Keymap, workspace: Path) -> None:
        super().__init__(pairing, keymap)
        assert pairing.case.repo
        self._fix, self._repository = pairing.case.repo.fix, Patches(workspace, pairing.case)
        self._patches = [Patch(problem="patch not read yet") for _ in pairing.answers]
        self._views: list[PatchView] = []
        self._real_size: Row = []
        self.has_steps = any(answer.agent and answer.messages for answer in pairing.answers)
        self.is_loaded = False
        if sum(len(answer.text) for answer in pairing.answers) <= LONG_ANSWERS:
            self._take(*self._read())
        self.has_reference |= bool(self._fix)
        self.has_commit = bool(self._fix)
        self.outline = _outline(pairing.case.prompt.rsplit(_HOW_TO_REPLY, 1)[0])
        is_sent = not all(answer.explored for answer in pairing.answers)
        if (case := pairing.case).repo and case.repo.show is not None and is_sent:
            self.outline += f"\n\nWith {count(len(case.repo.show), 'file')}, and how to reply."
            self.prompt = Viewport(prompt_lines(case, sent_after(workspace, case)))

    def _read(self) -> tuple[list[Patch], list[PatchView]]:
        real = "".join(text for text, _ in self._real_view.summary[1:])
        self._real_size = [(f" (real{real})", "dim")] if real else []
        patches = [self._repository.of_answer(answer.text) for answer in self.pairing.answers]
        return patches, [PatchView(patch.changes, patch.warnings) for patch in patches]

    def _take(self, patches: list[Patch], views: list[PatchView]) -> None:
        self._patches, self._views = patches, views
        self.has_patch, self.is_loaded = any(patch.changes for patch in patches), True
        for side, patch in enumerate(patches):
            if patch.problem:  # The text is read again, under the reason.
                self._pages.pop(("answer", side), None)

    def load(self) -> Steps[None]:
        if not self.is_loaded:
            self._take(*(yield from in_thread(self._read)))

    def keep_places_of(self, other: PairingPages) -> None:
        def read_from(reading: PairingPages) -> object:
            return reading.pairing.case.repo, [answer.text for answer in reading.pairing.answers]

        if not self.is_loaded and isinstance(other, PatchPages) and other.is_loaded:
            same = read_from(other) == read_from(self)
            self._real_size = other._real_size
            self._take(*((other._patches, other._views) if same else self._read()))
        super().keep_places_of(other)

    def compare(self, page: PageName) -> Steps[None]:
        if self.why_no_results():
            yield from super().compare(page)
        else:
            yield from self.computed(lambda: self._comparison)

    def first_page(self, chosen: PageName | None) -> PageName:
        if not self.has_patch:
            return chosen if chosen == "steps" and self.has_steps else "answer"
        chosen = None if chosen == "steps" and not self.has_steps else chosen
        asks_for_words = any(_ABOUT_THE_TEXT.search(each.text) for each in self.pairing.case.by_eye)
        return chosen or ("answer" if asks_for_words else "patch")

    def page(self, page: PageName, side: int) -> Viewport:
        if page == "patch" and not self._patches[side].changes:
            page = "answer"
        if page == "patch" and (page, side) not in self._pages:
            self._pages[page, side] = Viewport(self._views[side].lines(self.mask), self._views[side].length)
        return super().page(page, side)

    def shown(self, page: PageName, side: int) -> Answer:
        answer = super().shown(page, side)
        if not (page == "answer" and answer.agent):
            return answer
        said = (each for each in answer.messages if each.get("role") != "tool" and not each.get("tool_calls"))
        return replace(answer, messages=tuple(said))

    def _lines(self, page: PageName, side: int) -> Iterator[Line]:
        if page == "diff" and not self.why_no_results():
            return self._comparison.side(side)
        problem = self._problem(self._patches[side]) if page == "answer" and self.is_loaded else ()
        return chain(problem, super()._lines(page, side))

    def _problem(self, patch: Patch) -> Iterator[Line]:
        if not patch.problem:
            return
        yield caption([(f"⚠ {patch.problem}", "warn strong")])
        reason = [line for line in patch.reason.splitlines() if line.strip()]
        yield from (caption([(self.mask(drawable(line[:500])), "warn")]) for line in reason[:_REASON_LINES])
        if reason[_REASON_LINES:]:
            more = f"… {count(len(reason) - _REASON_LINES, 'more line')} · {self._keymap.label('checks')}"
            yield caption([(more, "faint em @do:checks")])
        yield blank()

    @cached_property
    def _comparison(self) -> Comparison:
        return Comparison([patch.changes for patch in self._patches], self.mask)

    def why_no_results(self) -> str:
        return next((patch.problem for patch in self._patches if not patch.changes), "")

    def diffs(self) -> list[PageName]:
        return ["diff"] if self.pairing.is_pair else []

    @cached_property
    def _real(self) -> Patch:
        return self._repository.real() if self._fix else Patch()

    @cached_property
    def _real_view(self) -> PatchView:
        return PatchView(self._real.changes, {})

    @cached_property
    def reference(self) -> Viewport:
        text = (self.pairing.case.reference or "").rstrip()
        if not self._real.changes:
            return Viewport(chain(self._problem(self._real), markdown_lines(text)), len(text))
        view, words = self._real_view, _DIFF_START.split(text, maxsplit=1)[0].rstrip()
        above = [*markdown_lines(words), blank()] if words else []
        return Viewport(chain(above, view.lines()), view.length + len(words))

    @property
    def reference_title(self) -> Row:
        if self._real.changes:
            return [("The real commit", "strong"), (f" {self._fix!s:.10}", "dim")]
        return super().reference_title

    def about(self, side: int) -> tuple[Row, list[Row]]:
        patch = self._patches[side]
        warning = [(" ⚠ test setup", "warn strong")] if patch.sways_tests else []
        if not patch.changes:
            return warning, [[(f" {patch.problem}", "warn")]]
        size, real = self._views[side].summary, self._real_size
        return warning, [size + real, size[1:] + real, size[1:]]

    def label(self, page: PageName, side: int) -> Row:
        if page not in _TITLES or not (self._patches[side].changes or self.has_steps):
            return super().label("answer" if page == "patch" else page, side)
        shown = _TITLES[page if page != "patch" or self._patches[side].changes else "answer"]
        key, other = self._keymap.label("patch"), _TITLES[self.after(page)]
        return [(f"{shown} · ", "dim"), (key, "key @do:patch"), (f" {other}", "dim @do:patch")]

    def line_to_quote(self, side: int) -> int | None:
        patch, text = self.page("patch", side), self.page("answer", side)
        if patch is text:
            return None
        places: dict[str, list[int]] = {}
        for at, line in text.lines_from(0):
            # As it stands in a whole file, and behind a diff's sign.
            for form in {line.source.strip(), line.source.strip()[1:].strip()} - {""}:
                places.setdefault(form, []).append(at)
        in_view = [line for _, line in islice(patch.lines_from(patch.top[0]), patch.height)]
        for role in ("added", "removed", "code"):
            for line in in_view:
                found = places.get(line.source.strip())
                if found and role in line.rows(patch.width)[0][0][1].split():
                    return found[-1] if role == "added" else found[0]
        return None


def sent_after(workspace: Path, case: Case) -> Iterator[Line]:
    """What a model gets after the prompt: the files, and how to reply."""
    from reviewtui.models.briefing import first_message  # It would slow the review's start.

    try:
        yield from markdown_lines(first_message(workspace, case)[len(case.prompt.rstrip()) + 1 :].rstrip())
    except UserError as error:
        yield from (blank(), caption([(one_line(f"⚠ {error.title}"), "warn")]))


def _outline(prompt: str) -> str:
    """The prompt's words, with each block of code folded."""
    parts, position = [], 0
    for fence in fences(prompt):
        lines = fence.code(prompt).splitlines()
        if len(lines) <= 3:
            continue
        parts += [prompt[position : fence.start].rstrip(), f" ({count(len(lines), 'line')})\n"]
        position = fence.end
    return re.sub(r"\n{2,}", "\n", "".join([*parts, prompt[position:]])).strip()
