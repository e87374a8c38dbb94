"""Drives the real app without a terminal."""

import asyncio
import gc
from contextlib import asynccontextmanager

from rich.cells import cell_len
from textual import events
from textual.keys import _character_to_key

from reviewtui.store.workspace import Workspace
from reviewtui.ui.app import review_app
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.results import ResultsScreen
from reviewtui.ui.screens.review import Review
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


def rows_of(app):
    """The text of the screen, as Textual would send it."""
    with app._context():
        frame = app.screen._compositor.render_update(full=True, screen_stack=app._background_screens)
    return ["".join(strip.text for strip in line) for line in frame.strips]


def key(name):
    return (
        events.Key(_character_to_key(name), name)
        if len(name) == 1
        else events.Key(name, " " if name == "space" else None)
    )


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def review(self):
        return next(screen for screen in self.app.screen_stack if isinstance(screen, Review))

    @property
    def case(self):
        return self.app.session.pairing.case.id

    @property
    def sides(self):
        return [ref.model for ref in self.app.session.pairing.refs]

    @property
    def rows(self):
        return rows_of(self.app)

    @property
    def text(self):
        return "\n".join(self.rows)

    def row(self, words):
        """The row that has these words, with single spaces."""
        return " ".join(self.rows[self.find(words)[1]].split())

    def half(self, side):
        middle = self.app.size.width // 2
        return "\n".join(row[middle:] if side else row[:middle] for row in self.rows)

    async def post(self, *messages):
        """Returns once they are drawn. Pilot's own methods sleep after each."""
        for message in messages:
            self.app.post_message(message)
        calm = 0
        async with asyncio.timeout(60):
            while calm < 3 and self.app.return_code is None:
                await self.pilot._wait_for_screen()
                screens = [each for each in self.app.screen_stack if each.is_current]
                is_stale = any(each._layout_required or each._callbacks for each in screens)
                calm = 0 if is_stale or self.app.inputs.is_busy else calm + 1
                for screen in screens if is_stale else ():
                    screen._on_timer_update()

    async def press(self, *keys):
        """Also waits for a jump, a search or a diff, which a busy machine may not end in one slice."""
        await self.post(*map(key, keys))
        while getattr(self.app.screen, "job", None) and not isinstance(self.app.screen, ResultsScreen):
            await asyncio.sleep(0.01)
            await self.post()
        return self.text

    async def focus(self, model):
        await self.press("hl"[self.sides.index(model)])

    async def resize(self, *size):
        await self.pilot.resize_terminal(*size)
        while self.app.screen.size != size:
            await asyncio.sleep(0.005)
        await self.post()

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
async def reviewing(root, models=PAIR, size=(100, 30), reviewer="r1", waits=True, **selection):
    workspace, chosen = Workspace(root, reviewer), Selection(**selection)
    workspace.require_valid()
    app = review_app(workspace, chosen, Session(workspace, models, chosen) if models else None)
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            await (driver.press() if waits else driver.post())
            yield driver
    finally:
        gc.unfreeze()
