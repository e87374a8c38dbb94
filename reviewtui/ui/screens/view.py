"""What every screen can do. An action `x` from the keymap calls the method `do_x`."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Protocol

from textual.geometry import Offset, Region, Size

from reviewtui.cases.keys import Keymap
from reviewtui.errors import UserError
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.selection import Selection
from reviewtui.ui.review.session import Session
from reviewtui.ui.widgets.line_input import LineInput
from reviewtui.ui.work import Work


class Host(Protocol):
    """What a screen may ask of the app."""

    workspace: Workspace
    selection: Selection
    session: Session | None
    keymap: Keymap

    @property
    def size(self) -> Size: ...
    @property
    def view(self) -> "View": ...
    def open(self, view: "View") -> None: ...
    def open_help(self) -> None: ...
    def open_palette(self) -> None: ...
    def close(self) -> None: ...
    def tell(self, message: str) -> None: ...
    def warn(self, error: UserError | None) -> None: ...
    def begin(self, new: Work) -> None: ...
    def redraw(self) -> None: ...
    def copy(self, text: str) -> None: ...
    def edit(self, files: Mapping[str, str]) -> None: ...
    def edit_in_place(self, *paths: Path) -> None: ...
    def switch_theme(self) -> None: ...
    def action_suspend_process(self) -> None: ...
    def leave(self) -> None: ...
    def exit(self) -> None: ...


class View:
    # What is being typed here.
    entry: LineInput | None = None

    def __init__(self, host: Host) -> None:
        self.host, self.keymap = host, host.keymap
        self.size = Size(80, 24)

    def draw(self, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def is_typing(self) -> bool:
        return self.entry is not None

    def can_go_back(self) -> bool:
        """Whether Esc has anything to close. If not, Esc with a key at once is Alt with that key."""
        return True

    def press(self, key: str) -> None:
        if key == "ctrl+z" and key not in self.keymap.actions:
            self.host.action_suspend_process()
        else:
            self.do(self.keymap.actions.get(key, "quit" if key == "ctrl+c" else ""))

    def do(self, action: str) -> None:
        if method := getattr(self, f"do_{action}", None):
            method()

    def paste(self, text: str) -> None:
        """Takes pasted text, which is never read as keys."""

    def keep_draft(self) -> None:
        """Called when the app is about to end. Saves what is being typed, if half of it is worth having."""
        if self.entry and self.entry.keeps_draft and self.entry.is_changed:
            self.entry.submit(self.entry.text)
            self.entry = None

    def click(self, at: Offset, spot: str) -> None:
        """Takes a click. `spot` is the role that starts with @ on what was clicked."""
        if spot.startswith("do:"):
            self.do(spot.removeprefix("do:"))

    def wheel(self, at: Offset, rows: int) -> None:
        self.scroll(rows)

    def viewports_at(self, at: Offset) -> list[Viewport]:
        """What the scrollbar here moves, its own viewport first."""
        return []

    def area_at(self, at: Offset) -> Region | None:
        """What a selection that starts here stays inside."""
        return None

    def prepare(self) -> None:
        """Called when keys have paused."""

    def around_input(self) -> AbstractContextManager[None]:
        """Goes around each thing that the user does."""
        return nullcontext()

    def tick(self) -> bool:
        """Called a few times a second on the top screen. Says whether to draw it again."""
        return False

    def resume(self) -> None:
        """Called when the screen above has closed."""

    def scroll(self, rows: int) -> None:
        raise NotImplementedError

    def page_size(self) -> int:
        return max(1, self.size.height - 4)

    def do_scroll_down(self) -> None:
        self.scroll(1)

    def do_scroll_up(self) -> None:
        self.scroll(-1)

    def do_page_down(self) -> None:
        self.scroll(self.page_size())

    def do_page_up(self) -> None:
        self.scroll(-self.page_size())

    def do_back(self) -> None:
        self.host.close()

    def do_theme(self) -> None:
        self.host.switch_theme()

    def do_help(self) -> None:
        self.host.open_help()

    def do_palette(self) -> None:
        self.host.open_palette()

    def do_quit(self) -> None:
        self.host.leave()
