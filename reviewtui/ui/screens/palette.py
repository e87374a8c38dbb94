"""Textual's command palette, over the actions of the screen below."""

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.actions import SkipAction
from textual.binding import Binding, BindingType
from textual.command import CommandPalette, Hit, Hits, Provider
from textual.worker import WorkerError

from reviewtui.cases.keys import ACTIONS
from reviewtui.reports.render.spans import spread

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp

_WIDEST = 90  # As in the stylesheet.


class Actions(Provider):
    app: "ReviewApp"  # type: ignore[assignment]

    def discover(self) -> Hits:
        return self.search("")

    async def search(self, query: str) -> Hits:
        words = query.lower().split()
        bound = {each.binding.id for each in self.screen.active_bindings.values()}
        for action in (each for group in reversed(ACTIONS.values()) for each in group):
            name = action.id.replace("_", " ")
            if all(word in f"{name} {action.does}".lower() for word in words):
                score = 3.0 if name.startswith(query.lower()) else 2.0
            else:
                score = float(bool(self.matcher(query[:40]).match(name)))
            if score and action.id in bound and action.id != "palette":
                keys = [(f" {self.app.keymap.labels(action.id)}", "key")]
                row = spread([(action.does, "")], keys, min(_WIDEST, self.app.size.width - 4) - 7)
                yield Hit(score, self.app.text(row), partial(self.app.run_named, action.id), action.does)


class Commands(CommandPalette):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter,up,down,pageup,pagedown", "await_list", priority=True),
        # Textual's own paging fails on a list that has not been laid out yet.
        Binding("pageup", "command_list('first')"),
        Binding("pagedown", "command_list('last')"),
    ]
    app: "ReviewApp"

    def __init__(self) -> None:
        super().__init__([Actions], placeholder="Search the keys by what they do")

    async def action_await_list(self) -> None:
        """The list is filled by a worker. A key that chooses from it waits for that, and then goes on."""
        for worker in [each for each in self.app.workers if each.node is self]:
            with suppress(WorkerError):
                await worker.wait()
        raise SkipAction

    def reopened(self) -> "Commands":
        return Commands()

    def action_quit(self) -> None:
        self.app.leave()
