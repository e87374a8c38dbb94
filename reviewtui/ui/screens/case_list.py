"""The queue as a list, with filters. It shows nothing that the review would not."""

from collections import Counter
from collections.abc import Callable
from functools import partialmethod

from textual.app import ComposeResult

from reviewtui.reports.render.spans import Row, cells, fitted
from reviewtui.text import one_line
from reviewtui.ui.bindings import bindings, fixed
from reviewtui.ui.review.selection import QueueItem
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.base import Page
from reviewtui.ui.widgets.bars import title_bar
from reviewtui.ui.widgets.listing import Listing

_FILTERS = ("category", "state", "differing", "tag")  # The key of each is its first letter.
_STATES: dict[str, Callable[[QueueItem], bool]] = {
    "": lambda queued: True,
    "unfinished": lambda queued: queued.state != "finished",
    "finished": lambda queued: queued.state == "finished",
    "confabulated": lambda queued: queued.fatal,
    "disputed": lambda queued: queued.state == "disputed",
}
_SIGNS = {"open": ("·", "faint"), "finished": ("✓", "good"), "disputed": ("!", "warn strong")}
_LEGEND = "  ✓ finished  ✖ confabulated  ! disputed  ≠ checks, marks or preference differ"


def _name(queued: QueueItem) -> str:
    return queued.case + (f" ~{queued.repeats[0]}" if queued.repeats[0] > 1 else "")


class CaseList(Page):
    BINDINGS = fixed(**{name: (name[0], name) for name in _FILTERS}) + bindings("cases")

    def __init__(self, session: Session, go_to: Callable[[int], None]) -> None:
        super().__init__()
        self._session, self._go_to, self._listing = session, go_to, Listing()
        self._chosen = dict.fromkeys(_FILTERS, "")
        self._filter()

    def body(self) -> ComposeResult:
        yield self._listing

    def _filter(self, stay_on: QueueItem | None = None) -> None:
        queue, self._cases = self._session.queue, self.app.workspace.cases
        stay_on = stay_on or queue[self._session.cursor.position]
        categories = sorted({self._cases[queued.case].category for queued in queue}, key=str.casefold)
        tags = Counter(tag for queued in queue for tag in queued.tags)
        self._choices = {
            "category": categories,
            "state": list(_STATES)[1:],
            "differing": ["differing"],
            "tag": sorted(tags, key=lambda tag: (-tags[tag], tag)),
        }
        category, state, differing, tag = self._chosen.values()
        self._listed = [
            (position, queued)
            for position, queued in enumerate(queue)
            if category in ("", self._cases[queued.case].category)
            and _STATES[state](queued)
            and (queued.differ or not differing)
            and tag in ("", *queued.tags)
        ]
        keys = [(_name(queued), queued.models) for _, queued in self._listed]
        wanted = (_name(stay_on), stay_on.models)
        self._listing.length, self._listing.index = len(keys), keys.index(wanted) if wanted in keys else 0
        self._widths = (
            min(24, max(map(cells, categories))),
            min(32, max(cells(_name(each)) for each in queue)),
        )

    def follow(self) -> None:
        self._filter(self._listed[self._listing.index][1] if self._listed else None)

    resume = follow

    def draw(self, width: int, height: int) -> None:
        filters = ("#" * (name == "tag") + each for name, each in self._chosen.items() if each)
        title = [("Cases", "strong"), *((f" · {one_line(each)}", "accent") for each in filters)]
        shown = [(f"{len(self._listed):,} of {len(self._session.queue):,}", "dim")]
        legend = _LEGEND if self._listed else "  Nothing matches."
        self.show("heading", [title_bar(title, shown, width), fitted([(legend, "faint")], width)])
        category, name = max(8, self._widths[0]), max(4, self._widths[1])
        columns = [("", 3), ("category", category), ("case", name), ("prompt", width - 13 - category - name)]
        self._listing.show(columns, lambda index: self._row(self._listed[index][1], width), height - 3)
        keys = ["next_unfinished", "category", "state", "differing", *["tag"] * bool(self._choices["tag"])]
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

    def _cycle(self, name: str) -> None:
        """Takes a filter's next choice, going round through none."""
        chosen, choices = self._chosen[name], ["", *self._choices[name], ""]
        self._chosen[name] = choices[choices.index(chosen) + 1] if chosen in choices else ""
        self._filter()

    action_category, action_state = partialmethod(_cycle, "category"), partialmethod(_cycle, "state")
    action_differing, action_tag = partialmethod(_cycle, "differing"), partialmethod(_cycle, "tag")

    def on_listing_chosen(self, event: Listing.Chosen) -> None:
        with self.app.attempt():
            self.action_back()
            self._go_to(self._listed[event.index][0])

    action_cases = Page.action_back
