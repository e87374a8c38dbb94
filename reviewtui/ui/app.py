"""The Textual app: its themes, what it tells the user, and what its screens share."""

import asyncio
import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, ClassVar

from rich.text import Text
from textual import events, work
from textual.actions import SkipAction
from textual.app import App
from textual.binding import Binding, BindingType
from textual.driver import Driver
from textual.screen import Screen
from textual.theme import Theme
from textual.timer import Timer
from textual.widgets import Input

from reviewtui.cases.keys import Keymap
from reviewtui.errors import UserError
from reviewtui.files import user_choices
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.themes import COLOURS, NO_COLOUR, THEMES, Palette
from reviewtui.store.workspace import Workspace
from reviewtui.text import one_line, visible
from reviewtui.ui.bindings import changed_keys
from reviewtui.ui.desktop import Editor, Termination, copy_natively
from reviewtui.ui.input_queue import InputQueue
from reviewtui.ui.jobs import Job
from reviewtui.ui.keyboard import Burst, NotEsc
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.screens.base import BaseScreen

# Work for the next case waits until keys have paused for this long.
_PAUSE_SECONDS = 0.06
_SHELL_KEYS = {
    "cursor_left_word": "alt+b,alt+left",
    "cursor_right_word": "alt+f,alt+right",
    "delete_left_word": "alt+backspace,ctrl+backspace",
    "delete_right_word": "alt+d,alt+delete,ctrl+delete",
    "delete_left": "ctrl+h,shift+backspace",
}


def _driver() -> type[Driver] | None:
    """Ours, which needs a POSIX terminal. Windows gets Textual's own."""
    try:
        from reviewtui.ui.driver import TerminalDriver
    except ImportError:
        return None
    return TerminalDriver


def _theme(name: str, colours: dict[str, str]) -> Theme:
    variables = {"dim": "dim", "cursor": "cursor", "block-cursor-blurred-background": "cursor"}
    variables |= {"footer-background": "bar", "footer-description-foreground": "dim", "scrollbar": "faint"}
    return Theme(
        name,
        primary=colours["accent"],
        foreground=colours["text"],
        background=colours["page"],
        surface=colours["bar"],
        panel=colours["bar"],
        dark=name == "dark",
        variables={each: colours[role] for each, role in variables.items()},
    )


class ReviewApp(App[None], inherit_bindings=False):
    TITLE = "reviewtui"
    CSS_PATH = "app.tcss"
    ALLOW_SELECT = False
    ENABLE_COMMAND_PALETTE = False  # Its key can be remapped, so screens bind it themselves.
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("ctrl+c", "unless_rebound('ctrl+c', 'screen.quit')", priority=True),
        Binding("ctrl+z", "unless_rebound('ctrl+z', 'suspend_process')", priority=True),
        *(Binding(keys, f"edit('{action}')", priority=True) for action, keys in _SHELL_KEYS.items()),
    ]

    def __init__(self, workspace: Workspace, first_screen: Callable[[], BaseScreen]) -> None:
        self._is_colourless = bool(os.environ.get("NO_COLOR"))
        if not self._is_colourless:
            # An empty value means unset, but Textual would turn grey.
            os.environ.pop("NO_COLOR", None)
        super().__init__(_driver(), ansi_color=self._is_colourless)
        self.workspace, self._first_screen = workspace, first_screen
        self.session: Session | None = None
        self.keymap, self.inputs = Keymap(workspace.settings.keys), InputQueue(self)
        self._termination = Termination()
        self.editor = Editor(self, self._termination)
        self.message: Row = []  # Stays until the next key.
        self.warning: Row = []  # Stays until Esc or a save that works, or a quick run of keys would hide it.
        self.discarded_text = ""
        self.saving: list[Job] = []
        self.is_leaving = False
        self._pause: Timer | None = None
        self.animation_level = "none"
        for name, colours in COLOURS.items():
            self.register_theme(_theme(name, colours))
        self.theme = "light" if user_choices.choices().get("theme") == "light" else "dark"

    def get_default_screen(self) -> Screen[None]:
        return self._first_screen()

    def on_load(self) -> None:
        self._termination.listen(lambda code: self.exit(return_code=code))

    def on_mount(self) -> None:
        self.set_keymap(changed_keys(self.keymap))

    def on_ready(self) -> None:
        # What was made while starting lives to the end, so no collection need look at it between keys.
        gc.freeze()
        gc.enable()
        self.app_resume_signal.subscribe(self.screen, lambda _: self.refresh(layout=True))
        self.run_worker(self.inputs.run(), "input")

    async def on_event(self, event: events.Event) -> None:
        is_hover = isinstance(event, events.MouseMove) and not event.button
        is_input = isinstance(event, events.InputEvent | events.Paste | Burst | NotEsc)
        if is_input and not (event.is_forwarded or is_hover):
            self.inputs.add(event)
        else:
            await super().on_event(event)

    async def deliver(self, event: events.Event) -> None:
        await super().on_event(event)

    def simulate_key(self, key: str) -> None:
        """A click on the footer keeps its place before the keys that followed it."""
        self.inputs.waiting.appendleft(events.Key(key, None))
        self.inputs.wake()

    async def run_action(self, *arguments: Any, **options: Any) -> bool:
        with self.attempt():
            return await super().run_action(*arguments, **options)
        return True

    async def action_unless_rebound(self, key: str, action: str) -> None:
        if self.keymap.actions.get(key, "quit") != "quit" and not isinstance(self.focused, Input):
            raise SkipAction
        await super().run_action(action)

    async def action_edit(self, action: str) -> None:
        if not isinstance(self.focused, Input):
            raise SkipAction
        await super().run_action(action, self.focused)

    async def run_named(self, action: str) -> None:
        """Runs an action as its key would, on whichever part of the screen has it."""
        for node, binding, *_ in self.screen.active_bindings.values():
            if binding.action == action:
                await self.run_action(action, node)
                return

    @contextmanager
    def attempt(self) -> Iterator[None]:
        """Goes around each thing that the user does, and shows what went wrong."""
        screen, appends, fault = self.screen, self.workspace.store.appends, []
        try:
            with screen.around_action() if isinstance(screen, BaseScreen) else nullcontext():
                yield
        except UserError as error:
            fault = _alarm(error)
        if self.workspace.store.appends != appends:
            self.warning = fault
        elif fault and fault != self.warning:
            self.message = fault
        self.inputs.wake()

    def redraw(self) -> None:
        """Draws the screens in view. Call `inputs.wake` instead, which does it once for a burst of keys."""
        for screen in reversed(self.screen_stack):
            if isinstance(screen, BaseScreen) and screen.is_mounted:
                screen.redraw()
            if not screen.is_modal:
                break
        if self._pause:
            self._pause.stop()
        self._pause = self.set_timer(_PAUSE_SECONDS, self._prepare)

    def _prepare(self) -> None:
        # The key that needs what cannot be read will say so.
        with suppress(UserError):
            if self.is_running and isinstance(self.screen, BaseScreen) and not self.inputs.is_busy:
                self.screen.prepare()

    def tell(self, message: str) -> None:
        self.message = [(one_line(message), "bar accent")] if message else []

    def warn(self, error: UserError | None) -> None:
        self.warning = _alarm(error) if error else []

    @property
    def palette(self) -> Palette:
        return NO_COLOUR if self._is_colourless else THEMES[self.theme]

    def text(self, row: Row) -> Text:
        """A row for a stock widget, which would read a plain string as markup."""
        spans = ((visible(text), self.palette.style(role, "")) for text, role in row)
        return Text.assemble(*spans, no_wrap=True, overflow="ellipsis", end="")

    def get_key_display(self, binding: Binding) -> str:
        return self.keymap.label(binding.id) if binding.id else binding.key

    def copy_to_clipboard(self, text: str) -> None:
        super().copy_to_clipboard(visible(text))
        copy_natively(visible(text))

    def switch_theme(self) -> None:
        if self._is_colourless:
            self.tell("NO_COLOR is set, so there is no theme.")
            return
        self.theme = "light" if self.theme == "dark" else "dark"
        try:
            user_choices.save_choice("theme", self.theme)
        except OSError as error:
            self.tell(f"The theme is not remembered: {error.strerror}.")

    def open_help(self) -> None:
        from reviewtui.ui.screens.document import Help

        self.push_screen(Help())

    def save(self, job: Job) -> None:
        """Runs a job that nothing cancels. Quitting waits for it."""
        if job.advance():
            self.saving.append(job)
            self._keep_saving(job)

    @work
    async def _keep_saving(self, job: Job) -> None:
        shown = job.percent
        while job.advance():
            if shown != (shown := job.percent):
                self.inputs.wake()
            await asyncio.sleep(0.001)
        self.saving.remove(job)
        self.inputs.wake()
        if self.is_leaving and not self.saving:
            self.exit()

    def leave(self) -> None:
        self.is_leaving = True
        if self.saving:
            self.tell("Quitting once this is saved.")
        else:
            self.exit()

    def exit(self, result: None = None, return_code: int = 0, message: Any = None) -> None:
        self.is_leaving = True
        for job in self.saving:
            while job.advance():
                pass
        if self.return_code is None and isinstance(self.screen, BaseScreen):
            message = self.screen.keep_draft() or message
        super().exit(result, return_code, message)


def _alarm(error: UserError) -> Row:
    return [(f" {one_line(error.title)} ", "alarm"), (f" {one_line(error.remedy)}", "bar")]


def review_app(workspace: Workspace, selection: Selection, session: Session | None) -> ReviewApp:
    """Opens on the session's review, or with none on the picker."""
    if session:
        from reviewtui.ui.screens.review import Review

        return ReviewApp(workspace, lambda: Review(session))
    from reviewtui.ui.screens.picker import Picker

    return ReviewApp(workspace, lambda: Picker(selection))
