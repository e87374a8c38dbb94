"""`run --paste`: a prompt to take away, and room for the reply."""

from itertools import chain

from textual.geometry import Offset

from reviewtui.models.paste import Pasting
from reviewtui.reports.render.lines import caption, plain_lines
from reviewtui.reports.render.spans import Row
from reviewtui.reports.render.viewport import Viewport
from reviewtui.text import count, one_line
from reviewtui.ui.screens.view import Host, View
from reviewtui.ui.widgets.bars import hint, key_bar, title_bar
from reviewtui.ui.widgets.line_input import last_letter, last_word_start
from reviewtui.ui.widgets.pane import FRAME_HEIGHT, FRAME_WIDTH, box

# Letters and Enter are text here, since some terminals send a paste as keys.
_KEYS = {
    "ctrl+d": ("store", "^D"),
    "ctrl+n": ("skip", "^N"),
    "ctrl+y": ("copy", "^Y"),
    "ctrl+u": ("clear", "^U"),
    "ctrl+c": ("stop", "^C"),
}
_AS_TEXT = {"space": " ", "tab": "\t", "enter": "\r", "shift+enter": "\r", "ctrl+j": "\n"}
_EMPTY = "Paste the reply here, then press Ctrl+D."


class Paste(View):
    def __init__(self, host: Host, pasting: Pasting) -> None:
        super().__init__(host)
        self._pasting = pasting
        self._pieces: list[str] = []
        self._shown: Viewport | None = None
        self._warned = ""
        self._show_prompt()

    def _show_prompt(self) -> None:
        prompt = self._pasting.prompt
        images = () if self._pasting.turn else self._pasting.request.evidence.case.images
        to_attach = (caption([(f"Attach {one_line(image.file)}", "warn")]) for image in images)
        self._prompt, self._copied = Viewport(chain(to_attach, plain_lines(prompt)), len(prompt)), False
        self.do_clear()

    @property
    def _reply(self) -> str:
        return "".join(self._pieces).replace("\r\n", "\n").replace("\r", "\n")

    def prepare(self) -> None:
        if not self._copied:
            self.host.copy(self._pasting.prompt)
            self._copied = True

    def draw(self, width: int, height: int) -> list[Row]:
        pasting, reply = self._pasting, self._reply
        if pasting.is_done:
            return [[]] * height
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
        size = f"{count(len(reply.splitlines()), 'line')}, {count(len(reply), 'character')}" if reply else ""
        progress = f"{pasting.position + 1:,} of {len(pasting.requests):,}"
        return [
            title_bar([(name, "strong"), (turn, "dim")], [(progress, "dim")], width),
            *box(self._prompt, focused=False, title=([("Prompt, copied", "strong")], [(where, "dim")])),
            *box(self._shown, focused=True, title=([(one_line(model), "strong")], [(size, "dim")])),
            key_bar(self.keymap, [hint(key, does, f"@do:{does}") for does, key in _KEYS.values()], width),
        ]

    def is_typing(self) -> bool:
        return True

    def press(self, key: str) -> None:
        if key in _KEYS:
            self.do(_KEYS[key][0])
        elif len(key) == 1 or key in _AS_TEXT:
            self.paste(_AS_TEXT.get(key, key))
        elif key in ("backspace", "ctrl+w", "alt+backspace", "ctrl+backspace"):
            reply = self._reply
            end = len(reply) - len(last_letter(reply)) if key == "backspace" else last_word_start(reply)
            self.do_clear()
            self.paste(reply[:end])
        elif rows := {"down": 1, "up": -1, "pagedown": 10, "pageup": -10}.get(key):
            self.scroll(rows)

    def paste(self, text: str) -> None:
        self._pieces += [text] if text else []
        self._shown, self._warned = None, ""

    def scroll(self, rows: int) -> None:
        (self._shown if self._pieces and self._shown else self._prompt).scroll(rows)

    def viewports_at(self, at: Offset) -> list[Viewport]:
        return [self._shown if self._shown and at.y > self._prompt.height + FRAME_HEIGHT else self._prompt]

    def _insists(self, action: str, doubt: str | None) -> bool:
        """Whether to go ahead. Where there is a doubt, that takes the same key twice."""
        if doubt is None or self._warned == action:
            return True
        self._warned = action
        self.host.tell(f" {doubt} The same key again will {action} anyway.")
        return False

    @property
    def _unstored(self) -> str | None:
        return "This case's reply is not stored." if self._reply.strip() or self._pasting.turn else None

    def _go_on(self) -> None:
        if self._pasting.is_done:
            self.host.exit()
        else:
            self._show_prompt()

    def do_store(self) -> None:
        if not self._reply.strip():
            self.host.tell(" There is no reply yet. Ctrl+N skips this case.")
        elif self._insists("store", self._pasting.doubt(self._reply)):
            self._pasting.take(self._reply)
            self._go_on()

    def do_skip(self) -> None:
        if self._insists("skip", self._unstored):
            self._pasting.skip()
            self._go_on()

    def do_stop(self) -> None:
        if self._insists("stop", self._unstored):
            self.host.exit()

    def do_copy(self) -> None:
        self.host.copy(self._pasting.prompt)
        self.host.tell(" Copied.")

    def do_clear(self) -> None:
        self._pieces, self._shown, self._warned = [], None, ""
