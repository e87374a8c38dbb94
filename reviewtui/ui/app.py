"""Wiring: the terminal's events go to the screen on top, and its rows go to the canvas.

Screens are plain objects, so a key has its whole effect before the next is read, however fast they come.
"""

import contextlib
import gc
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from rich.text import Text
from textual import events
from textual.app import App, ComposeResult
from textual.driver import Driver

from reviewtui.cases.keys import Keymap
from reviewtui.errors import UserError
from reviewtui.files import user_choices
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.themes import NO_COLOUR, THEMES
from reviewtui.store.workspace import Workspace
from reviewtui.text import visible
from reviewtui.ui.canvas import Canvas
from reviewtui.ui.desktop import Editor, Termination, copy_natively
from reviewtui.ui.keyboard import Burst, NotEsc, keys_on
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.review import Review
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.bars import Banners, alarm
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.work import Backlog, Work


class DiscardedText:
    """Gives back the typing that Esc closed."""

    def __init__(self) -> None:
        self.closed: tuple[View, LineInput] | None = None  # By the last key, if that was Esc.
        self._discarded = ""

    def press(self, view: View, key: str) -> None:
        """Passes the key to the screen, unless it asks for the last text that Esc threw away."""
        entry = view.entry
        if key == "up" and entry and self._discarded and isinstance(view, Review):
            # They change places, so that this key loses nothing either.
            text, self._discarded = self._discarded, entry.text
            entry.replace(text)
            return
        view.press(key)
        if key == "escape" and entry and view.host.view.entry is not entry:
            self.closed = view, entry
            if entry.is_changed and entry.text and isinstance(view, Review):
                self._discarded = entry.text
                view.host.tell(" Cancelled. Open it again and press ↑ to get your text back.")

    def reopen(self) -> View | None:
        """For an Esc that turned out to be the start of another key. Returns the entry's screen."""
        if not self.closed:
            return None
        (view, entry), self.closed = self.closed, None
        view.entry = entry
        return view


# Work for the next case waits until keys have paused for this long.
_PAUSE_SECONDS = 0.06
_TICK_SECONDS = 0.25


def _driver() -> type[Driver] | None:
    """Ours, which needs a POSIX terminal. Windows gets Textual's own."""
    try:
        from reviewtui.ui.driver import TerminalDriver
    except ImportError:
        return None
    return TerminalDriver


class ReviewApp(App[None]):
    TITLE = "reviewtui"
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False

    def __init__(
        self,
        workspace: Workspace,
        selection: Selection,
        session: Session | None,
        opening: Callable[[Host], View] | None = None,
    ) -> None:
        """Opens on the session's review, on the screen that `opening` makes, or on the picker."""
        without_colour = bool(os.environ.get("NO_COLOR"))
        if not without_colour:
            # An empty value means unset, but Textual would turn grey.
            os.environ.pop("NO_COLOR", None)
        super().__init__(_driver(), ansi_color=without_colour)
        self.workspace, self.selection, self.session = workspace, selection, session
        self.keymap = Keymap(workspace.settings.keys)
        theme = THEMES.get(str(user_choices.choices().get("theme")), THEMES["dark"])
        self.canvas = Canvas(self, NO_COLOUR if without_colour else theme)
        self._banners, self._discarded_text, self._termination = Banners(), DiscardedText(), Termination()
        self._editor = Editor(self, self._termination)
        self.works = Backlog(self._banners)
        self._pause = 0
        self._slice_is_due = self._is_leaving = self._is_ready = False
        self.views: list[View] = [Review(self, session) if session else (opening or self._picker)(self)]
        if session and session.queue.news:
            self.tell(session.queue.news)

    def compose(self) -> ComposeResult:
        yield self.canvas

    def on_load(self) -> None:
        self._termination.listen(lambda code: self.exit(return_code=code))

    def on_ready(self) -> None:
        # What was made while starting lives to the end, so no collection need look at it between keys.
        gc.freeze()
        gc.enable()
        self.app_resume_signal.subscribe(self.canvas, lambda _: self.refresh(layout=True))
        self._after_a_pause()
        self._is_ready = True
        self._plan_slice()
        self.set_interval(_TICK_SECONDS, self._tick)

    def _tick(self) -> None:
        # Work in progress rests on the workspace as it was.
        if not (self._exit or self.works) and self.view.tick():
            self.canvas.invalidate()

    def on_unmount(self) -> None:
        try:
            self.view.keep_draft()
        except UserError as error:
            typed = self.view.entry.text if self.view.entry else ""
            self._exit_renderables.append(Text(visible(f"{error}\nYou had typed: {typed}")))
        self.works.finish()

    def _picker(self, host: Host) -> View:
        from reviewtui.ui.screens.chooser import Picker

        return Picker(host, start=self._start)

    def _start(self, models: list[str], selection: Selection) -> None:
        self.session = Session(self.workspace, models, selection)
        self.views = [Review(self, self.session)]
        if self.session.queue.news:
            self.tell(self.session.queue.news)

    @property
    def view(self) -> View:
        return self.views[-1]

    def frame(self, width: int, height: int) -> list[Row]:
        rows, busy = self.view.draw(width, height), self.works.first(self.view)
        return self._banners.over(rows, busy.row() if busy else [], width, height)

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key):
            for key in keys_on(self.view, event):
                if key == "escape":
                    self.warn(None)
                self.handle(lambda view, key=key: self._press(view, key))  # type: ignore[misc]
        elif isinstance(event, NotEsc):
            self.handle(lambda view: self._reopen())
        elif isinstance(event, Burst) and not self.view.is_typing():
            for each in event.keys:
                await self.on_event(each)
        elif isinstance(event, events.Paste | Burst):
            self.handle(lambda view: self._paste(view, event.text))
        elif isinstance(event, events.MouseEvent):
            # Not through the widget's own queue, where a later key would overtake a click.
            self.canvas.mouse(event)
        else:
            await super().on_event(event)

    def _press(self, view: View, key: str) -> None:
        self._discarded_text.closed, busy = None, self.works.first(view)
        if busy and busy.view and key == "escape":
            self.works.cancel(busy)
        elif busy and key != "ctrl+c" and (busy.held or busy.holds(key)):
            busy.held.append(partial(self.handle, partial(self._press, key=key)))
        else:
            self._discarded_text.press(view, key)

    def _reopen(self) -> None:
        if (view := self._discarded_text.reopen()) and view not in self.views:
            self.open(view)

    def _paste(self, view: View, text: str) -> None:
        if (busy := self.works.first(view)) and busy.held:
            busy.held.append(partial(self.handle, partial(self._paste, text=text)))
        else:
            view.paste(text)

    def handle(self, action: Callable[[View], None]) -> None:
        """Runs one thing that the user did."""
        if self._exit or self._is_leaving:
            return
        self._banners.message = []
        self.view.size = self.size
        appends, fault = self.workspace.store.appends, []
        try:
            with self.view.around_input():
                action(self.view)
        except UserError as error:
            fault = alarm(error)
        if self.workspace.store.appends != appends:
            self._banners.warning = fault
        elif fault and fault != self._banners.warning:
            self._banners.message = fault
        self.works.drop_unwanted()
        self.canvas.invalidate()
        self._after_a_pause()
        self._plan_slice()

    def begin(self, new: Work) -> None:
        self.works.begin(new)
        self._plan_slice()

    def _plan_slice(self) -> None:
        if self.works and self._is_ready and not self._slice_is_due:
            self._slice_is_due = True
            # A timer, so that the keys that came meanwhile are read and drawn first.
            self.set_timer(0.001, self._slice)

    def _slice(self) -> None:
        self._slice_is_due = False
        if self._exit:
            return
        if self.works.run_slice(self.views):
            self.canvas.invalidate()
        self._plan_slice()
        if self._is_leaving and not self.works:
            self.exit()

    def leave(self) -> None:
        """Quits, once the work that must not be cancelled is done."""
        self.works.keep_for(())
        self._is_leaving = True
        if self.works:
            self.tell("Quitting once this is saved.")
        else:
            self.exit()

    def _after_a_pause(self) -> None:
        def prepare(pause: int) -> None:
            if pause == self._pause and not self._exit:
                self.view.size = self.size
                # The key that needs what cannot be read will say so.
                with contextlib.suppress(UserError):
                    self.view.prepare()

        self._pause += 1
        self.set_timer(_PAUSE_SECONDS, lambda pause=self._pause: prepare(pause))

    def open(self, view: View) -> None:
        view.size = self.size
        self.views.append(view)

    def open_help(self) -> None:
        from reviewtui.ui.screens.document import Help

        self.open(Help(self))

    def open_palette(self) -> None:
        from reviewtui.ui.screens.chooser import CommandPalette

        self.open(CommandPalette(self))

    def close(self) -> None:
        if len(self.views) > 1:
            self.views.pop()
            self.view.size = self.size
            self.view.resume()

    def tell(self, message: str) -> None:
        self._banners.tell(message)

    def warn(self, error: UserError | None) -> None:
        """Shows a banner that stays until Esc or a save that works. None takes it down."""
        self._banners.warning = alarm(error) if error else []

    def redraw(self) -> None:
        """Asks for a new frame, from any thread."""
        # The app may have ended while that thread worked.
        with contextlib.suppress(RuntimeError):
            self.call_later(self.canvas.invalidate)

    def copy(self, text: str) -> None:
        self.copy_to_clipboard(visible(text))
        copy_natively(visible(text))

    def switch_theme(self) -> None:
        if self.canvas.palette is NO_COLOUR:
            self.tell("NO_COLOR is set, so there is no theme.")
            return
        self.canvas.use(THEMES["light" if self.canvas.palette.name == "dark" else "dark"])
        try:
            user_choices.save_choice("theme", self.canvas.palette.name)
        except OSError as error:
            self.tell(f"The theme is not remembered: {error.strerror}.")

    def edit(self, files: Mapping[str, str]) -> None:
        self._editor.show(files)

    def edit_in_place(self, *paths: Path) -> None:
        self._editor.open(*paths)
