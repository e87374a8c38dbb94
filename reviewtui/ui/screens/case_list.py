"""The queue as a list, with filters. It shows nothing that the review would not."""

from collections import Counter
from collections.abc import Callable
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from reviewtui.reports.render.spans import Row, cells, fitted
from reviewtui.text import one_line
from reviewtui.ui.bindings import bindings, fixed
from reviewtui.ui.review.selection import QueueItem
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.base import Page
from reviewtui.ui.widgets.bars import title_bar
from reviewtui.ui.widgets.listing import Listing

_STATES: dict[str, Callable[[QueueItem], bool]] = {
    "": lambda queued: True,
    "unfinished": lambda queued: queued.state != "finished",
    "finished": lambda queued: queued.state == "finished",
    "confabulated": lambda queued: queued.fatal,
    "disputed": lambda queued: queued.state == "disputed",
}
_SIGNS = {"open": ("·", "faint"), "finished": ("✓", "good"), "disputed": ("!", "warn strong")}
_LEGEND = "  ✓ finished  ✖ confabulated  ! disputed  ≠ checks, marks or preference differ"


def _after(chosen: str, choices: list[str]) -> str:
    """The next choice, going round through none."""
    choices = ["", *choices, ""]
    return choices[choices.index(chosen) + 1] if chosen in choices else ""


def _name(queued: QueueItem) -> str:
    return queued.case + (f" ~{queued.repeats[0]}" if queued.repeats[0] > 1 else "")


class CaseList(Page):
    BINDINGS: ClassVar[list[BindingType]] = [
        *fixed(
            category=("c", "category"), state=("s", "state"), differing=("d", "differing"), tag=("t", "tag")
        ),
        *bindings("cases"),
    ]

    def __init__(self, session: Session, go_to: Callable[[int], None]) -> None:
        super().__init__()
        self._session, self._go_to, self._listing = session, go_to, Listing()
        self._category = self._state = self._tag = self._differing = ""
        self._filter(session.queue[session.cursor.position])

    def body(self) -> ComposeResult:
        yield self._listing

    def _filter(self, stay_on: QueueItem | None = None) -> None:
        queue, self._cases = self._session.queue, self.app.workspace.cases
        stay_on = stay_on or queue[self._session.cursor.position]
        self._categories = sorted({self._cases[queued.case].category for queued in queue}, key=str.casefold)
        tags = Counter(tag for queued in queue for tag in queued.tags)
        self._tags = sorted(tags, key=lambda tag: (-tags[tag], tag))
        self._listed = [
            (position, queued)
            for position, queued in enumerate(queue)
            if self._category in ("", self._cases[queued.case].category)
            and _STATES[self._state](queued)
            and (queued.differ or not self._differing)
            and self._tag in ("", *queued.tags)
        ]
        keys = [(_name(queued), queued.models) for _, queued in self._listed]
        wanted = (_name(stay_on), stay_on.models)
        self._listing.length, self._listing.index = len(keys), keys.index(wanted) if wanted in keys else 0
        self._widths = (
            min(24, max(map(cells, self._categories))),
            min(32, max(cells(_name(each)) for each in queue)),
        )

    def follow(self) -> None:
        self._filter(self._listed[self._listing.index][1] if self._listed else None)

    resume = follow

    def draw(self, width: int, height: int) -> None:
        filters = (self._category, self._state, self._differing, self._tag and f"#{self._tag}")
        title = [("Cases", "strong"), *((f" · {one_line(each)}", "accent") for each in filters if each)]
        shown = [(f"{len(self._listed):,} of {len(self._session.queue):,}", "dim")]
        legend = _LEGEND if self._listed else "  Nothing matches."
        self.show("heading", [title_bar(title, shown, width), fitted([(legend, "faint")], width)])
        category, name = max(8, self._widths[0]), max(4, self._widths[1])
        columns = [("", 3), ("category", category), ("case", name), ("prompt", width - 13 - category - name)]
        self._listing.show(columns, lambda index: self._row(self._listed[index][1], width), height - 3)
        keys = ["next_unfinished", "category", "state", "differing", *["tag"] * bool(self._tags)]
        self.offer(keys, self.hint("back", "back"))

    def _row(self, queued: QueueItem, width: int) -> list[Row]:
        case = self._cases[queued.case]
        sign = ("✖", "bad") if queued.fatal and queued.state != "disputed" else _SIGNS[queued.state]
        return [
            [sign, (" ≠" * queued.differ, "warn")],
            [(one_line(case.category), "accent")],
            [(one_line(_name(queued)), "strong")],
            [*((f"#{tag} ", "accent") for tag in queued.tags), (one_line(case.prompt[: 2 * width]), "dim")],
        ]

    def action_category(self) -> None:
        self._category = _after(self._category, self._categories)
        self._filter()

    def action_state(self) -> None:
        self._state = _after(self._state, list(_STATES)[1:])
        self._filter()

    def action_differing(self) -> None:
        self._differing = _after(self._differing, ["differing"])
        self._filter()

    def action_tag(self) -> None:
        self._tag = _after(self._tag, self._tags)
        self._filter()

    def on_listing_chosen(self, event: Listing.Chosen) -> None:
        with self.app.attempt():
            self.action_back()
            self._go_to(self._listed[event.index][0])

    action_cases = Page.action_back
