"""Gives Textual one input at a time, so that each has had its whole effect before the next is read.

Textual sends a key to whatever has the focus as it arrives. In a burst that is too soon: the note that `c`
opens is not there yet, and its text would be taken for scores.
"""

import asyncio
from collections import deque
from itertools import takewhile
from typing import TYPE_CHECKING

from textual import events
from textual.screen import Screen
from textual.widgets import Input

from reviewtui.text import count
from reviewtui.ui.keyboard import Burst, EscThen, NotEsc, as_one_line
from reviewtui.ui.screens.base import BaseScreen

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp

_EDITS_WITH_ALT = ("enter", "backspace", "b", "d", "f", "left", "right")
# More letters than this in a row were not typed, and go into a text as one paste.
_MOST_TYPED = 40


def _is_letter(event: events.Event) -> bool:
    return type(event) is events.Key and event.is_printable


class InputQueue:
    def __init__(self, app: "ReviewApp") -> None:
        self._app = app
        self.waiting: deque[events.Event] = deque()
        self.is_busy = True
        self._woken = asyncio.Event()
        self._settled: Screen[object] | None = None
        self._escaped: Screen[object] | None = None  # What the last key closed, if that was Esc.
        self._pressed: tuple[Screen[object], events.MouseDown] | None = None

    def add(self, event: events.Event) -> None:
        self.waiting.append(event)
        self.wake()

    def wake(self) -> None:
        self.is_busy = True
        self._woken.set()

    @property
    def keys_waiting(self) -> int:
        return sum(isinstance(event, events.Key) for event in self.waiting)

    async def run(self) -> None:
        while self._app.is_running:
            if self._app.screen is not self._settled:
                await self._settle()
            while self.waiting and not (self._app.is_leaving or self._is_held()):
                if event := self._resolved(self.waiting.popleft()):
                    await self._deliver(event)
                if not (isinstance(event, events.Key) and self._is_at_rest()):
                    await self._settle()
            self._woken.clear()
            self.is_busy = False
            self._app.redraw()
            await self._woken.wait()

    def _is_held(self) -> bool:
        """Whether the next key waits for the screen's job. An Esc behind it ends the wait."""
        screen, event = self._app.screen, self.waiting[0]
        if not (isinstance(screen, BaseScreen) and screen.job and isinstance(event, events.Key)):
            return False
        if not screen.job.is_wanted():
            screen.job = None
            return False
        name = event.character if event.is_printable and event.key != "space" else event.key
        if not screen.job.holds(self._app.keymap.actions.get(name or "", "")):
            return False
        keys = [each.key if type(each) is events.Key else "" for each in self.waiting]
        stop = next((at for at, key in enumerate(keys) if key in ("escape", "ctrl+c")), None)
        if stop:
            self.drop(stop)
        return stop is None

    def drop(self, number: int | None = None) -> None:
        """Forgets keys that waited for a job that was given up, since they would now mean something else."""
        dropped = [self.waiting.popleft() for _ in range(number or len(self.waiting))]
        if keys := sum(isinstance(event, events.Key) for event in dropped):
            self._app.tell(f"Cancelled, with the {count(keys, 'key')} typed ahead.")

    def _resolved(self, event: events.Event) -> events.Event | None:
        """What an input means on the screen that is now on top. It may put others in its own place."""
        app, screen = self._app, self._app.screen
        is_typing = isinstance(app.focused, Input) or getattr(screen, "takes_text", False)
        if isinstance(event, NotEsc):
            if self._escaped and self._escaped is not screen and hasattr(self._escaped, "reopened"):
                app.push_screen(self._escaped.reopened())
        elif isinstance(event, Burst):
            self.waiting.extendleft([events.Paste(event.text)] if is_typing else reversed(event.keys))
        elif isinstance(event, EscThen):
            alt = f"alt+shift+{event.key.lower()}" if event.key.isupper() else f"alt+{event.key}"
            can_go_back = not isinstance(screen, BaseScreen) or screen.can_go_back
            if is_typing:
                is_esc = event.is_apart and event.key not in _EDITS_WITH_ALT
            else:
                is_esc = alt not in app.keymap.actions and (event.is_apart or can_go_back)
            if is_esc:
                self.waiting.appendleft(events.Key(event.key, event.character))
            return events.Key("escape" if is_esc else alt, None)
        elif isinstance(event, events.MouseDown):
            # The second half of a double click was meant for the dialog that the first has closed.
            earlier, self._pressed = self._pressed, (screen, event)
            if earlier and earlier[0] is not screen and earlier[1].offset == event.offset:
                return event if event.time - earlier[1].time > app.CLICK_CHAIN_TIME_THRESHOLD else None
            return event
        elif isinstance(event, events.Key) and event.key == "ctrl+v" and isinstance(app.focused, Input):
            return events.Paste(as_one_line(app.clipboard))
        elif isinstance(event, events.Paste) and isinstance(app.focused, Input):
            return events.Paste(as_one_line(event.text))
        elif is_typing and isinstance(event, events.Key) and (event.character or "") >= "\xa0":
            # An Input drops some that people type, such as a Japanese space or a Persian non-joiner.
            return events.Paste(event.character or "")
        elif is_typing and _is_letter(event) and (run := self._letters_waiting()) > _MOST_TYPED:
            letters = [event, *(self.waiting.popleft() for _ in range(run))]
            return events.Paste("".join(getattr(each, "character", "") for each in letters))
        else:
            return event
        return None

    def _letters_waiting(self) -> int:
        return sum(1 for _ in takewhile(_is_letter, self.waiting))

    async def _deliver(self, event: events.Event) -> None:
        app, screen = self._app, self._app.screen
        is_escape = isinstance(event, events.Key) and event.key == "escape"
        self._pressed = None if isinstance(event, events.Key) else self._pressed
        self._escaped = screen if is_escape else None
        if is_escape and isinstance(screen, BaseScreen) and screen.job and screen.job.is_wanted():
            with app.attempt():
                screen.cancel_job()
            return
        if is_escape:
            app.warn(None)
        if isinstance(event, events.MouseDown):
            # It must land on what is drawn now.
            app.redraw()
            await self._settle()
            await screen.wait_for_refresh()
        if not isinstance(event, events.MouseMove | events.MouseUp):
            app.tell("")
        await app.deliver(event)

    def _is_at_rest(self) -> bool:
        """As after most keys: a priority binding has done all there is to do, and sent no message."""
        app = self._app
        nodes = (app, app.screen, app.focused or app)
        return app.screen is self._settled and not any(node.message_queue_size for node in nodes)

    async def _settle(self) -> None:
        """Follows messages up to the app, until they have twice left the screen and the focus alone."""
        app, calm = self._app, 0
        while calm < 2:
            screen, focused = app.screen, app.focused
            start = app.mouse_captured or focused or screen
            for node in dict.fromkeys((*start.ancestors_with_self, screen, app)):
                reached = asyncio.Event()
                if node.call_later(reached.set):
                    await reached.wait()
            calm = calm + 1 if (screen, focused) == (app.screen, app.focused) else 0
        self._settled = app.screen
