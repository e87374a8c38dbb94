"""Chooses the models to review, by how much each pair has left."""

from textual.app import ComposeResult

from reviewtui.errors import UserError
from reviewtui.reports.render.lines import Steps, in_thread
from reviewtui.reports.render.spans import Row, between_cells, cells, clipped
from reviewtui.text import one_line
from reviewtui.ui.bindings import fixed
from reviewtui.ui.jobs import Job
from reviewtui.ui.review.pairs import PairProgress, only_open_pair, pair_progress
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.review import Review
from reviewtui.ui.widgets.bars import progress_bar, title_bar
from reviewtui.ui.widgets.listing import Listing

_COUNTS_AND_GAPS = 27


def _shortened(model: str, width: int, role: str) -> Row:
    """Its end is kept, since two versions of a model often differ only in their date."""
    row, size = [(one_line(model), role)], cells(one_line(model))
    if size <= width:
        return row
    head = width // 3
    return [*between_cells(row, 0, head), ("…", "faint"), *between_cells(row, size - width + head + 1, size)]


class Picker(Page):
    BINDINGS = fixed(guided=("a", "guided review of all"))

    def __init__(self, selection: Selection) -> None:
        super().__init__()
        workspace = self.app.workspace
        self._selection, self._cases = selection, workspace.models_in(selection.category) or workspace.models
        self._offers_guided = not (selection.by_results or selection.prefer or selection.case)
        self._pairs: list[PairProgress] = []
        self._alone: list[str] = []
        self._listing = Listing()

    def body(self) -> ComposeResult:
        yield self._listing

    def on_mount(self) -> None:
        # It may end by opening the review, which must wait until this screen is in place.
        self.begin(Job("Counting", self._count(), lambda action: action != "quit"), at_once=False)

    def _count(self) -> Steps[None]:
        try:
            self._pairs = yield from in_thread(lambda: pair_progress(self.app.workspace, self._selection))
            self._alone = [] if self._selection.prefer else list(self._cases)
            if pair := only_open_pair(self._pairs, self._selection):
                self._start(list(pair), self._selection)
        except UserError as error:
            self.app.warn(error)

    def cancel_job(self) -> None:
        """There is nothing to go back to."""

    def draw(self, width: int, height: int) -> None:
        title = title_bar([("reviewtui", "strong"), (" · which two models meet?", "dim")], [], width)
        left = 2 * len(f"{max(self._cases.values()):,}") + 7
        room = width - left - _COUNTS_AND_GAPS
        name = max(5, min(max(map(cells, self._cases)), room // 2))
        bar = [("", 12)] if 2 * name + 14 <= room else []
        columns = [("", name), ("", name), ("left", left), ("disputed", 8), ("doubted", 7), *bar]
        self._listing.length = len(self._choices)
        # Two names that are cut may look alike, so the chosen ones also stand in full.
        chosen = self._choices[self._listing.index] if self._choices else []
        whole = [clipped([(f"  {one_line(model)}", "accent")], width) for model in chosen]
        is_cut = any(cells(model) > name for model in self._cases)
        heading = [title, *[*whole, [], []][:2]] if is_cut else [title, []]
        self.show("heading", heading)
        rows = height - len(heading) - 1
        self._listing.show(columns, lambda index: self._row(index, name)[: len(columns)], rows)
        self.offer(["next_unfinished", *["guided"] * self._offers_guided], self.hint("quit", "quit"))

    def _row(self, index: int, name: int) -> list[Row]:
        if index >= len(self._pairs):
            model = self._alone[index - len(self._pairs)]
            return [_shortened(model, name, ""), [("alone", "dim em")], [("not blind", "faint")], [], [], []]
        pair = self._pairs[index]
        flagged = pair.disputed, pair.doubted
        left = [(f"{pair.left:,}", "accent strong"), (f" of {pair.total:,}", "dim")]
        return [
            *(_shortened(model, name, "strong") for model in pair.models),
            left if pair.left or pair.disputed else [("✓ ", "good"), (f"all {pair.total:,}", "dim")],
            *([(f"{each:,}", "warn strong") if each else ("·", "faint")] for each in flagged),
            progress_bar(max(0, pair.total - pair.left - pair.disputed), pair.total, 12),
        ]

    @property
    def _choices(self) -> list[list[str]]:
        return [*(list(pair.models) for pair in self._pairs), *([model] for model in self._alone)]

    def on_listing_chosen(self, event: Listing.Chosen) -> None:
        with self.app.attempt():
            self._start(self._choices[event.index], self._selection)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        is_free = self.app.keymap.actions.get("a") not in {each.id for each in Listing.BINDINGS}  # type: ignore[union-attr]
        return action != "back" and (action != "guided" or (self._offers_guided and is_free))

    def action_guided(self) -> None:
        self._start(list(self._cases), self._selection._replace(guided=True))

    def _start(self, models: list[str], selection: Selection) -> None:
        self.app.push_screen(Review(Session(self.app.workspace, models, selection)))
