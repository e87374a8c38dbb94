"""What every screen has: notices, and one long job at a time."""

import asyncio
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from rich.text import Text
from textual import work
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.screen import Screen

from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row, width_of
from reviewtui.text import count
from reviewtui.ui.bindings import bindings
from reviewtui.ui.jobs import Job
from reviewtui.ui.widgets.bars import Keys, banner, hint, on_bar, progress_bar, title_bar
from reviewtui.ui.widgets.rows import Rows

if TYPE_CHECKING:
    from reviewtui.ui.app import ReviewApp


class BaseScreen(Screen[None], inherit_bindings=False):
    if TYPE_CHECKING:
        app: ReviewApp
    job: Job | None = None
    _footer_end = 0

    def compose(self) -> ComposeResult:
        yield Rows(id="warning")
        yield Rows(id="notice")
        yield from self.content()

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def draw(self, width: int, height: int) -> None:
        """Brings the widgets up to date."""

    def show(self, widget_id: str, rows: list[Row]) -> None:
        self.query_one(f"#{widget_id}", Rows).show(rows)

    def hint(self, action: str, words: str) -> Row:
        return hint(self.app.keymap.label(action), words, f"@do:{action}")

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.app.inputs.wake()

    def redraw(self) -> None:
        app, width = self.app, self.app.size.width
        self.draw(*app.size)
        notices = (self._progress(), [] if self.own_message() else app.message) if self.is_active else ()
        self.show("warning", banner(app.warning, width))
        # What waits at the footer's right end stays in view, if the notice fits beside it.
        beside = width - self._footer_end
        fits = all(width_of(each) < beside for each in notices)
        self.show("notice", [row for each in notices for row in banner(each, beside if fits else width)])

    def own_message(self) -> Row:
        """The app's message, if this screen draws it among its own rows."""
        return []

    def _progress(self) -> Row:
        if not (job := self.job or next(iter(self.app.saving), None)):
            return []
        row = [(f"{job.label}… ", "accent")]
        if job.percent is not None:
            row += [*progress_bar(job.percent, 100, 16), (f" {job.percent}% ", "dim")]
        if waiting := self.app.inputs.keys_waiting:
            row.append((f"{count(waiting, 'key')} waiting ", "warn"))
        return on_bar([*row, *(hint("esc", "cancel") if self.job else [])])

    def begin(self, job: Job, *, at_once: bool = True) -> None:
        """Starts a job in place of any other. It pauses while another screen is on top."""
        self.job = None
        if not at_once or job.advance():
            self.job = job
            self._finish(job)

    @work(exclusive=True, group="job")
    async def _finish(self, job: Job) -> None:
        try:
            while await asyncio.sleep(0.001 if self.is_active else 0.05, True) and self.job is job:
                shown = job.percent
                if (not job.is_wanted() or (self.is_active and not job.advance())) and self.job is job:
                    self.job = None
                if self.job is not job or job.percent != shown:
                    self.app.inputs.wake()
        except UserError as error:
            self.app.inputs.drop()
            with self.app.attempt():
                self.cancel_job()
                raise error from None
        finally:
            job.steps.close()

    def cancel_job(self) -> None:
        job, self.job = self.job, None
        if job:
            job.on_cancel()

    @property
    def below(self) -> "BaseScreen":
        stack = [screen for screen in self.app.screen_stack if isinstance(screen, BaseScreen)]
        return stack[stack.index(self) - 1]

    @property
    def can_go_back(self) -> bool:
        """Whether Esc has anything to close. If not, Esc with a key at once is Alt with that key."""
        return True

    def around_action(self) -> AbstractContextManager[None]:
        return nullcontext()

    def prepare(self) -> None:
        """Called when keys have paused."""

    def resume(self) -> None:
        """Called when the page above has closed."""

    def follow(self) -> None:
        """Called on the top screen when the workspace has changed."""

    def keep_draft(self) -> Text | None:
        """Called when the app is about to end. Returns what to print, if a draft could not be saved."""
        return None

    def on_rows_clicked(self, event: Rows.Clicked) -> None:
        if event.spot.startswith("do:"):
            self.call_next(self.app.run_named, event.spot.removeprefix("do:"))

    def action_quit(self) -> None:
        self.app.leave()

    def action_theme(self) -> None:
        self.app.switch_theme()

    def action_help(self) -> None:
        self.app.open_help()


class Page(BaseScreen):
    """A screen with a title bar and a footer."""

    BINDINGS = bindings("back", "theme", "help", "palette", "quit")

    def content(self) -> ComposeResult:
        yield Rows(id="heading")
        yield from self.body()
        with Horizontal(id="bottom-bar"):
            yield Keys(show_command_palette=False)
            yield Rows(id="waiting")

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def show_title(self, left: Row, right: Row) -> None:
        self.show("heading", [title_bar(left, right, self.app.size.width)])

    def offer(self, actions: Iterable[str], last: Row) -> None:
        """Puts as many of these in the footer as fit beside `last`, which always shows."""
        self._footer_end = width_of(last)
        self.show("waiting", [on_bar(last)])
        self.query_one(Keys).offer(actions, self.app.size.width - width_of(last))

    def action_back(self) -> None:
        below = self.below
        self.dismiss()
        below.resume()

    def action_palette(self) -> None:
        from reviewtui.ui.screens.palette import Commands

        self.app.push_screen(Commands())
