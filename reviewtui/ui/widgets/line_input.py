"""One line of typing: a note, a search or a filter."""

import re
from collections.abc import Callable, Sequence

from rich.cells import split_graphemes

from reviewtui.reports.render.spans import Row, between_cells, cells, fitted, width_of
from reviewtui.text import one_line, visible

_FLAG = re.compile("[\U0001f1e6-\U0001f1ff]{2}")
_LONGEST_LETTER = 64
_MOST_CANDIDATES = 8


def letters(text: str) -> list[str]:
    """The text as a reader counts it: an accented letter, a joined emoji and a flag are one each."""
    found: list[str] = []
    for start, end, _ in split_graphemes(text)[0]:
        if found and _FLAG.fullmatch(found[-1] + text[start:end]):
            found[-1] += text[start:end]
        else:
            found.append(text[start:end])
    return found


def last_letter(text: str) -> str:
    return "".join(letters(text[-_LONGEST_LETTER:])[-1:])


def _first_letter(text: str) -> str:
    return "".join(letters(text[:_LONGEST_LETTER])[:1])


def last_word_start(text: str) -> int:
    kept = text.rstrip()
    return len(kept) - len(kept.rsplit(maxsplit=1)[-1]) if kept else 0


class LineInput:
    def __init__(self, label: str, text: str = "", submit: Callable[[str], None] = lambda text: None) -> None:
        self.label, self.submit = label, submit
        # Gives the words that could replace the one before the cursor. Tab takes the first.
        self.complete: Callable[[str], Sequence[str]] = lambda word: ()
        self._before, self._after = text, ""
        self._opened_with = text
        self.keeps_draft = False  # Whether it is submitted when the app ends while it is open.

    @property
    def text(self) -> str:
        return self._before + self._after

    @property
    def is_changed(self) -> bool:
        return self.text != self._opened_with

    def replace(self, text: str) -> None:
        self._before, self._after = text, ""

    def insert(self, text: str) -> None:
        self._before += re.sub(r"[\r\n\t\v\f\x85\u2028\u2029]+", " ", text)

    def _candidates(self) -> Sequence[str]:
        word = self._before[last_word_start(self._before) :]
        return self.complete(word) if word and not word[-1].isspace() else ()

    def press(self, key: str) -> None:
        if len(key) == 1 or key in ("space", "shift+space"):
            self.insert(key if len(key) == 1 else " ")
            return
        text, at = self.text, len(self._before)
        word_start = last_word_start(self._before)
        if key == "tab" and (candidates := self._candidates()):
            self._before = f"{text[:word_start]}{candidates[0]} "
            self._after = self._after.removeprefix(" ")
            return
        left, right = at - len(last_letter(self._before)), at + len(_first_letter(self._after))
        word_end = at + len(self._after) - len(re.sub(r"^\s*\S*", "", self._after))
        # The text is kept up to the first place and from the second, with the cursor between.
        end, start = {
            **dict.fromkeys(("backspace", "shift+backspace", "ctrl+h"), (left, at)),
            **dict.fromkeys(("delete", "ctrl+d"), (at, right)),
            **dict.fromkeys(("ctrl+w", "alt+backspace", "ctrl+backspace"), (word_start, at)),
            **dict.fromkeys(("alt+d", "alt+delete", "ctrl+delete"), (at, word_end)),
            **dict.fromkeys(("ctrl+u", "super+backspace"), (0, at)),
            "ctrl+k": (at, len(text)),
            **dict.fromkeys(("left", "ctrl+b"), (left, left)),
            **dict.fromkeys(("right", "ctrl+f"), (right, right)),
            **dict.fromkeys(("ctrl+left", "alt+left", "alt+b"), (word_start, word_start)),
            **dict.fromkeys(("ctrl+right", "alt+right", "alt+f"), (word_end, word_end)),
            **dict.fromkeys(("home", "ctrl+a", "super+left"), (0, 0)),
            **dict.fromkeys(("end", "ctrl+e", "super+right"), (len(text), len(text))),
        }.get(key, (at, at))
        self._before, self._after = text[:end], text[start:]

    def draw(self, width: int, hint: str = "") -> Row:
        label = f" {self.label} "
        before, after = (
            visible(text).replace("\n", "↵").replace("\t", " ") for text in (self._before, self._after)
        )
        offer = self._offer(width // 2)
        room = max(1, width - cells(label) - width_of(offer) - 4)
        shown = between_cells([(before, "bar")], max(0, cells(before) - room), cells(before))
        under = _first_letter(after)
        row = [(label, "bar key"), *shown, (under or " ", "badge"), (after[len(under) :], "bar")]
        if offer:
            return [*fitted(row, width - width_of(offer), "bar"), *offer]
        if width_of(row) + cells(hint) >= width:
            return fitted(row, width, "bar")
        return [*fitted(row, width - cells(hint), "bar"), (hint, "bar dim")]

    def _offer(self, room: int) -> Row:
        """The candidates that fit. The first is cut if it must be."""
        words = [f"{one_line(word)} " for word in self._candidates()[:_MOST_CANDIDATES]]
        if not words:
            return []
        row = [(" tab ", "bar key"), (words[0], "bar accent"), *((word, "bar dim") for word in words[1:])]
        while len(row) > 2 and width_of(row) > room:
            row.pop()
        return between_cells(row, 0, room)
