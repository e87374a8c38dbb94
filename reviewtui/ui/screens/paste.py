"""`run --paste`: a prompt to take away, and room for the reply."""

import re
from itertools import chain

from textual import events
from textual.app import ComposeResult

from reviewtui.models.paste import Pasting
from reviewtui.reports.render.lines import caption, plain_lines
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, one_line
from reviewtui.ui.bindings import fixed
from reviewtui.ui.screens.base import Page
from reviewtui.ui.screens.dialogs import last_letter
from reviewtui.ui.widgets.bars import hint
from reviewtui.ui.widgets.frame import FRAME_HEIGHT, FRAME_WIDTH, box
from reviewtui.ui.widgets.rows import Pane

_AS_TEXT = {"tab": "\t", "enter": "\r", "shift+enter": "\r", "ctrl+j": "\n"}
_EMPTY = "Paste the reply here, then press Ctrl+D."


class Paste(Page, inherit_bindings=False):
    """Letters and Enter are text here, since some terminals send a paste as keys.

    The reply is no `TextArea`, which would send a reply's control characters to the terminal.
    """

    BINDINGS = fixed(store=("ctrl+d", "store"), skip=("ctrl+n", "skip"), copy=("ctrl+y", "copy"))
    BINDINGS += fixed(clear=("ctrl+u", "clear"), quit=("ctrl+c", ""))
    takes_text = True

    def __init__(self, pasting: Pasting) -> None:
        super().__init__()
        self._pasting = pasting
        self._pieces: list[str] = []
        self._shown: Viewport | None = None
        self._warned = ""
        self._show_prompt()

    def body(self) -> ComposeResult:
        yield Pane("prompt", lambda: [self._prompt])
        yield Pane("reply", lambda: [self._shown or self._prompt])

    def _show_prompt(self) -> None:
        prompt = self._pasting.prompt
        images = () if self._pasting.turn else self._pasting.request.evidence.case.images
        to_attach = (caption([(f"Attach {one_line(image.file)}", "warn")]) for image in images)
        self._prompt, self._copied = Viewport(chain(to_attach, plain_lines(prompt)), len(prompt)), False
        self.action_clear()

    @property
    def _reply(self) -> str:
        return "".join(self._pieces).replace("\r\n", "\n").replace("\r", "\n")

    def prepare(self) -> None:
        if not self._copied:
            self.app.copy_to_clipboard(self._pasting.prompt)
            self._copied = True

    def draw(self, width: int, height: int) -> None:
        pasting, reply = self._pasting, self._reply
        if pasting.is_done:
            return
        if self._shown is None:
            self._shown = Viewport(plain_lines(reply) if reply else [caption([(_EMPTY, "dim")])], len(reply))
        room = height - 2 - 2 * FRAME_HEIGHT
        upper = self._prompt.rows_up_to(width - FRAME_WIDTH, room // 3 if reply else room * 2 // 3)
        self._prompt.resize(width - FRAME_WIDTH, upper)
        self._shown.resize(width - FRAME_WIDTH, room - upper)
        evidence, model, repeat, _ = pasting.request
        name = one_line(evidence.case.id) + f", repeat {repeat}" * (repeat > 1)
        turn = f", turn {pasting.turn + 1} of {len(pasting.turns)}" * (len(pasting.turns) > 1)
        where = "Send it in the same chat" if pasting.turn else "Send it in a new chat"
        size = f"{count(len(reply.splitlines()), 'line')}, {count(len(reply), 'character')}"
        progress = f"{pasting.position + 1:,} of {len(pasting.requests):,}"
        self.show_title([(name, "strong"), (turn, "dim")], [(progress, "dim")])
        self.show("prompt", box(self._prompt, ([("Prompt, copied", "strong")], [(where, "dim")])))
        title = [(one_line(model), "strong")], [(size, "dim")] if reply else []
        self.show("reply", box(self._shown, title, focused=True))
        self.offer(["store", "skip", "copy", "clear"], hint("ctrl+c", "stop", "@do:quit"))

    def on_key(self, event: events.Key) -> None:
        key = event.key
        if text := event.character if event.is_printable else _AS_TEXT.get(key):
            self._add(text)
        elif key in ("backspace", "ctrl+w", "alt+backspace", "ctrl+backspace"):
            reply = self._reply
            last = last_letter(reply) if key == "backspace" else re.split(r"\s(?=\S)", reply[-500:])[-1]
            self.action_clear()
            self._add(reply.removesuffix(last))
        elif rows := {"down": 1, "up": -1, "pagedown": 10, "pageup": -10}.get(key):
            (self._shown if self._pieces and self._shown else self._prompt).scroll(rows)

    def on_paste(self, event: events.Paste) -> None:
        self._add(event.text)

    def _add(self, text: str) -> None:
        self._pieces += [text] if text else []
        self._shown, self._warned = None, ""

    def _insists(self, action: str, doubt: str | None) -> bool:
        """Whether to go ahead. Where there is a doubt, that takes the same key twice."""
        if doubt is None or self._warned == action:
            return True
        self._warned = action
        self.app.tell(f"{doubt} The same key again will {action} anyway.")
        return False

    @property
    def _unstored(self) -> str | None:
        return "This case's reply is not stored." if self._reply.strip() or self._pasting.turn else None

    def _go_on(self) -> None:
        if self._pasting.is_done:
            self.app.exit()
        else:
            self._show_prompt()

    def action_store(self) -> None:
        if not self._reply.strip():
            self.app.tell("There is no reply yet. Ctrl+N skips this case.")
        elif self._insists("store", self._pasting.doubt(self._reply)):
            self._pasting.take(self._reply)
            self._go_on()

    def action_skip(self) -> None:
        if self._insists("skip", self._unstored):
            self._pasting.skip()
            self._go_on()

    def action_quit(self) -> None:
        if self._insists("stop", self._unstored):
            self.app.exit()

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._pasting.prompt)
        self.app.tell("Copied.")

    def action_clear(self) -> None:
        self._pieces, self._shown, self._warned = [], None, ""
