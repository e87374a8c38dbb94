"""Modal dialogs at the foot of a screen, which stays in view. No key gets past one."""

import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from functools import partial
from typing import NamedTuple

from rich.cells import split_graphemes
from rich.text import Text
from textual import events
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input, OptionList, Static

from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row
from reviewtui.text import one_line, visible
from reviewtui.ui.bindings import bindings, fixed
from reviewtui.ui.keyboard import as_one_line
from reviewtui.ui.screens.base import BaseScreen

_MOST_CANDIDATES = 6


class Dialog(BaseScreen, ModalScreen[None]):
    """It closes before it acts, so that what it does may open another."""

    def around_action(self) -> AbstractContextManager[None]:
        return self.below.around_action()

    def box(self, title: str, keys: str) -> Vertical:
        box = Vertical(id="box")
        box.border_title, box.border_subtitle = Text(one_line(title)), Text(keys)
        return box


def last_letter(text: str) -> str:
    """As a reader counts: an accented letter or a joined emoji is one."""
    end = text[-64:]
    return end[split_graphemes(end)[0][-1][0] :] if end else ""


class LineInput(Input):
    def action_delete_left(self) -> None:
        if self.selection.is_empty:
            at = self.cursor_position
            self.delete(at - len(last_letter(self.value[:at])), at)
        else:
            self.delete_selection()

    def action_delete_right_word(self) -> None:
        at = self.cursor_position
        self.delete(at, len(self.value) - len(re.sub(r"^\s*\S*", "", self.value[at:])))


class TextDialog(Dialog):
    """Asks for one line. If `submit` fails, the line stays open."""

    BINDINGS = fixed(submit=("enter", ""), cancel=("escape", ""), recall=("up", ""), complete=("tab", ""))
    _KEYS = "enter done · esc cancel"

    def __init__(
        self,
        title: str,
        submit: Callable[[str], None],
        text: str = "",
        *,
        complete: Callable[[str], Sequence[str]] = lambda word: (),
        keeps_draft: bool = False,
    ) -> None:
        """`complete` gives the words that could replace the one before the cursor."""
        super().__init__()
        self._title, self._submit, self._complete, self._keeps_draft = title, submit, complete, keeps_draft
        self._opened_with = text
        self._input = LineInput(as_one_line(text), select_on_focus=False, compact=True)
        self._input.cursor_blink = False

    def content(self) -> ComposeResult:
        with self.box(self._title, self._KEYS):
            yield self._input

    @property
    def _is_changed(self) -> bool:
        return self._input.value != as_one_line(self._opened_with)

    def reopened(self) -> "TextDialog":
        text = self._opened_with
        again = TextDialog(
            self._title, self._submit, text, complete=self._complete, keeps_draft=self._keeps_draft
        )
        again._input.value, again._input.selection = self._input.value, self._input.selection
        return again

    def _word(self) -> str:
        return self._input.value[: self._input.cursor_position].rpartition(" ")[2]

    def draw(self, width: int, height: int) -> None:
        words = self._complete(self._word())[:_MOST_CANDIDATES]
        keys = f"tab {one_line(' '.join(words))}" if words else self._KEYS
        self.query_one("#box").border_subtitle = Text(keys)

    def action_complete(self) -> None:
        word, at = self._word(), self._input.cursor_position
        for whole in self._complete(word)[:1]:
            self._input.replace(f"{whole} ", at - len(word), at + self._input.value.startswith(" ", at))

    def action_submit(self) -> None:
        self.dismiss()
        try:
            self._submit(self._input.value if self._is_changed else self._opened_with)
        except UserError:
            self.app.push_screen(self.reopened())
            raise

    def action_cancel(self) -> None:
        self.dismiss()
        if self._is_changed and self._input.value:
            self.app.discarded_text = self._input.value
            self.app.tell("Cancelled. Open it again and press ↑ to get your text back.")

    def action_recall(self) -> None:
        """The two texts change places, so that this key loses nothing either."""
        if text := self.app.discarded_text:
            self.app.discarded_text = self._input.value
            self._input.replace(text, 0, len(self._input.value))

    def keep_draft(self) -> Text | None:
        try:
            if self._keeps_draft and self._is_changed:
                self._submit(self._input.value)
        except UserError as error:
            return Text(visible(f"{error}\nYou had typed: {self._input.value}"))
        return None


class Option(NamedTuple):
    words: Row
    choose: Callable[[], None]
    key: str = ""


def option(key: str, words: str, choose: Callable[[], None]) -> Option:
    return Option([(f"{key}  ", "key"), (words, "")], choose, key)


class Choice(Dialog):
    """A list to choose from. If its options have keys, only those and a click choose."""

    BINDINGS = bindings("row_up", "row_down", "scroll_up", "scroll_down", "next_unfinished", "overrule")
    BINDINGS += fixed(leave=("escape", ""))

    def __init__(
        self,
        title: str,
        options: Sequence[Option],
        lines: Sequence[tuple[str, str]] = (),
        *,
        leave: tuple[str, Callable[[], None]] = ("cancel", lambda: None),
        start: int = 0,
    ) -> None:
        """Each line is a text and its tone. `leave` is what Esc says and does."""
        super().__init__()
        self._title, self._options, self._lines, self._leave = title, options, lines, leave
        self._list = OptionList(*(self.app.text(each.words) for each in options), compact=True)
        self._list.can_focus = False
        self._list.highlighted = None if options[0].key else start

    def content(self) -> ComposeResult:
        with self.box(self._title, f"{'enter choose · ' * (not self._options[0].key)}esc {self._leave[0]}"):
            for text, tone in self._lines:
                yield Static(Text(one_line(text), self.app.palette.style(tone, "")))
            yield self._list

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action in ("leave", "quit") or not self._options[0].key

    def action_row_down(self) -> None:
        self._list.action_cursor_down()

    def action_row_up(self) -> None:
        self._list.action_cursor_up()

    def action_next_unfinished(self) -> None:
        self._take(self._options[self._list.highlighted or 0].choose)

    action_scroll_down, action_scroll_up = action_row_down, action_row_up
    action_overrule = action_next_unfinished

    def action_leave(self) -> None:
        self._take(self._leave[1])

    def _take(self, choose: Callable[[], None]) -> None:
        self.dismiss()
        choose()

    def on_key(self, event: events.Key) -> None:
        for each in (each for each in self._options if each.key == event.key.lower()):
            event.stop()
            with self.app.attempt():
                self._take(each.choose)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        with self.app.attempt():
            self._take(self._options[event.option_index].choose)


def choice_of(question: str, texts: Sequence[str], chosen: Callable[[str], None]) -> Choice:
    return Choice(question, [Option([(one_line(text), "")], partial(chosen, text)) for text in texts])
