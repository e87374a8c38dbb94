"""Textual's bindings, made from the table of keys. A binding's id and its action are the name in settings."""

from functools import partialmethod

from textual.binding import Binding, BindingType

from reviewtui.cases.keys import DEFAULT_KEYS, Keymap
from reviewtui.reports.render.viewport import Viewport

UNBOUND = "unbound_"
SCROLLING = ("scroll_down", "scroll_up", "page_down", "page_up", "top", "bottom")


def _listed(keys: tuple[str, ...]) -> str:
    return ",".join("comma" if key == "," else key for key in keys)


def bindings(*actions: str, **in_footer: str) -> list[BindingType]:
    """Those given with a word can show in the footer."""
    return [
        Binding(_listed(DEFAULT_KEYS[action]), action, in_footer.get(action, ""), id=action, priority=True)
        for action in dict.fromkeys((*in_footer, *actions))
    ]


def fixed(**keys_and_words: tuple[str, str]) -> list[BindingType]:
    """Keys of one screen, which cannot be remapped."""
    return [Binding(key, action, words, priority=True) for action, (key, words) in keys_and_words.items()]


def changed_keys(keymap: Keymap) -> dict[str, str]:
    """For `App.set_keymap`. An action with no key left gets one that nobody has, and stays in the palette."""
    changed = {action: keys for action, keys in keymap.keys.items() if keys != DEFAULT_KEYS[action]}
    return {action: _listed(keys) or UNBOUND + action for action, keys in changed.items()}


class Scrolls:
    """The actions of `SCROLLING`, for a screen or a widget that says what they move."""

    def scrolled(self) -> list[Viewport]:
        raise NotImplementedError

    def _scroll(self, rows: int, pages: int = 0) -> None:
        for viewport in self.scrolled():
            viewport.scroll(rows + pages * max(1, viewport.height - 1))

    action_scroll_down, action_scroll_up = partialmethod(_scroll, 1), partialmethod(_scroll, -1)
    action_page_down, action_page_up = partialmethod(_scroll, 0, 1), partialmethod(_scroll, 0, -1)

    def action_top(self) -> None:
        self.scrolled()[0].to_top()

    def action_bottom(self) -> None:
        self.scrolled()[0].to_bottom()
