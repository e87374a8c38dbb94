"""The queue as a list, with filters. It shows nothing that the review would not."""

from collections import Counter
from collections.abc import Callable

from reviewtui.reports.render.spans import Row, cells, fitted
from reviewtui.text import one_line
from reviewtui.ui.review.selection import QueueItem
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.chooser import Chooser
from reviewtui.ui.screens.view import Host
from reviewtui.ui.widgets.bars import hint, title_bar

STATES: dict[str, Callable[[QueueItem], bool]] = {
    "any state": lambda queued: True,
    "unfinished": lambda queued: not queued.finished,
    "finished": lambda queued: queued.finished,
    "confabulated": lambda queued: queued.fatal,
}


class CaseList(Chooser[int]):
    def __init__(self, host: Host, session: Session, go_to: Callable[[int], None]) -> None:
        super().__init__(host)
        self.session, self._go_to, self._cases = session, go_to, host.workspace.cases
        categories = {self._cases[queued.case].category for queued in session.queue}
        # The first of each list is the filter in force.
        self.categories: list[str | None] = [None, *sorted(categories, key=str.casefold)]
        tags = Counter(tag for queued in session.queue for tag in queued.tags)
        self.tags: list[str | None] = [None, *sorted(tags, key=lambda tag: (-tags[tag], tag))]
        self.states, self.differing = list(STATES), False
        self._category_width = min(24, max(map(cells, categories)))
        self._id_width = min(32, max(cells(self._name(queued)) for queued in session.queue))
        self._filter()

    def _name(self, queued: QueueItem) -> str:
        return queued.case + (f" ~{queued.repeats[0]}" if queued.repeats[0] > 1 else "")

    def _filter(self) -> None:
        self.items = [
            position
            for position, queued in enumerate(self.session.queue)
            if self.categories[0] in (None, self._cases[queued.case].category)
            and STATES[self.states[0]](queued)
            and (queued.differ or not self.differing)
            and self.tags[0] in (None, *queued.tags)
        ]
        self.cursor = (
            self.items.index(self.session.cursor.position)
            if self.session.cursor.position in self.items
            else 0
        )

    def press(self, key: str) -> None:
        if key == "c":
            self.categories.append(self.categories.pop(0))
        elif key == "s":
            self.states.append(self.states.pop(0))
        elif key == "t":
            self.tags.append(self.tags.pop(0))
        elif key == "d":
            self.differing = not self.differing
        else:
            super().press(key)
            return
        self._filter()

    def heading(self, width: int) -> list[Row]:
        state = self.states[0] != "any state" and self.states[0]
        filters = (
            self.categories[0],
            state,
            self.differing and "differing",
            self.tags[0] and f"#{self.tags[0]}",
        )
        title = [("Cases", "strong"), *((f" · {one_line(each)}", "accent") for each in filters if each)]
        shown = [(f"{len(self.items):,} of {len(self.session.queue):,}", "dim")]
        legend = [("   ✓ finished   ✖ confabulated   ≠ checks, marks or preference differ", "faint")]
        return [title_bar(title, shown, width), fitted(legend, width)]

    def hints(self) -> list[tuple[str, str] | Row]:
        filters = {"c": "category", "s": "state", "d": "where the models differ"}
        if self.tags[1:]:
            filters |= {"d": "differing", "t": "tag"}
        keys = (hint(key, does, f"@key:{key}") for key, does in filters.items())
        return [("next_unfinished", "open"), *keys, ("back", "back")]

    def item_row(self, item: int, width: int) -> Row:
        queued = self.session.queue[item]
        case = self._cases[queued.case]
        return [
            ("✖ ", "bad") if queued.fatal else ("✓ ", "good") if queued.finished else ("· ", "faint"),
            ("≠ " if queued.differ else "  ", "warn"),
            *fitted([(one_line(case.category), "accent")], self._category_width),
            ("  ", ""),
            *fitted([(one_line(self._name(queued)), "strong")], self._id_width),
            *((f"  #{tag}", "accent") for tag in queued.tags),
            (f"  {one_line(case.prompt[: 2 * width])}", "dim"),
        ]

    def choose(self, item: int) -> None:
        self.host.close()
        self._go_to(item)

    def do_cases(self) -> None:
        self.host.close()
