"""Drives the real app without a terminal."""

import gc
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events
from textual.geometry import Size

from reviewtui.reports.render.spans import plain
from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import ReviewApp
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.panes import Panes
from tests.support import add_answers, add_case

PAIR = ("m1", "m2")


def build(root, cases=("c1",), texts=None, **case):
    for case_id in cases:
        add_case(root, case_id, **{"by_eye": ("right", "brief"), **case})
    texts = texts or {"m1": "first words", "m2": "second words"}
    add_answers(root, dict.fromkeys(cases, texts))


def stored(root, kind, case="c1"):
    """The labels that stand, read afresh from disk."""
    workspace = Workspace(root)
    return workspace.evidence(workspace.cases[case]).labels(kind)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def case(self):
        return self.app.session.pairing.case.id

    @property
    def sides(self):
        return [ref.model for ref in self.app.session.pairing.refs]

    @property
    def rows(self):
        return [plain(row) for row in self.app.canvas.rows]

    @property
    def text(self):
        return "\n".join(self.rows)

    def half(self, side):
        middle = self.app.size.width // 2
        return "\n".join(row[middle:] if side else row[:middle] for row in self.rows)

    async def post(self, *messages):
        """Returns once they are drawn. Pilot's own methods sleep after each."""
        for message in messages:
            self.app.post_message(message)
        for _ in range(2):
            await self.pilot._wait_for_screen()

    async def press(self, *keys):
        """Also waits for a jump, a search or a diff, which a busy machine may not end in one slice."""
        await self.post(*(events.Key(key, None) for key in keys))
        while any(each.view is self.app.view and isinstance(each.view, Panes) for each in self.app.works):
            await self.pilot.pause(0.01)
            await self.post()
        return self.text

    async def focus(self, model):
        await self.press("hl"[self.sides.index(model)])

    async def resize(self, *size):
        await self.post(events.Resize(Size(*size), Size(*size)))
        while self.app.canvas.size != size:
            await self.pilot.pause()
        await self.pilot.pause(0)

    def find(self, text):
        y = next(y for y, row in enumerate(self.rows) if text in row)
        return cell_len(self.rows[y].partition(text)[0]), y

    async def click(self, at):
        await self.post(mouse(events.MouseDown, at), mouse(events.MouseUp, at))

    async def drag(self, start, end):
        await self.post(
            mouse(events.MouseDown, start), mouse(events.MouseMove, end), mouse(events.MouseUp, end)
        )


def mouse(kind, at):
    return kind(None, *at, 0, 0, 1, False, False, False)


@asynccontextmanager
async def reviewing(root, models=PAIR, size=(100, 30), reviewer="r1", **selection):
    workspace, chosen = Workspace(root, reviewer), Selection(**selection)
    workspace.require_valid()
    app = ReviewApp(workspace, chosen, Session(workspace, models, chosen) if models else None)
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            await driver.post()
            yield driver
    finally:
        gc.unfreeze()
