"""Text files as chunks of bounded size, whatever the files' own."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from reviewtui.errors import Problem

# Training data is often JSON, in which Chinese and line breaks are escaped.
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\[nrt"\\/]')


class Passage(NamedTuple):
    path: Path
    line: int
    text: str


class Chunk:
    """Passages of one or more files, end to end."""

    def __init__(self, pieces: list[Passage]) -> None:
        self._pieces, self._starts = pieces, [0]
        for piece in pieces:
            self._starts.append(self._starts[-1] + len(piece.text) + 1)
        self.text = "\n".join(piece.text for piece in pieces)

    def passage(self, start: int, end: int) -> Passage:
        """Cut to the file that holds its middle."""
        index = bisect_right(self._starts, (start + end) // 2) - 1
        piece, offset = self._pieces[index], self._starts[index]
        start = max(0, start - offset)
        return Passage(
            piece.path, piece.line + piece.text.count("\n", 0, start), piece.text[start : end - offset]
        )


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: str(json.loads(f'"{found[0]}"')).replace("\n", " "), text)


def _pieces(path: Path, size: int, overlap: int) -> Iterator[Passage]:
    line, carried = 1, ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while fresh := file.read(size):
            text = carried + fresh
            yield Passage(
                path, line, _unescaped(text) if path.suffix.lower() in (".json", ".jsonl") else text
            )
            carried = text[-overlap:]
            line += text.count("\n") - carried.count("\n")


def chunks(paths: Iterable[Path], size: int, overlap: int, problems: list[Problem]) -> Iterator[Chunk]:
    """A passage of up to `overlap` characters is whole in some chunk."""
    waiting: list[Passage] = []
    length = 0
    for path in paths:
        try:
            is_text = True
            for piece in _pieces(path, size, overlap):
                is_text &= "\ufffd" not in piece.text and "\0" not in piece.text
                waiting.append(piece)
                if (length := length + len(piece.text)) >= size:
                    yield Chunk(waiting)
                    waiting, length = [], 0
            if not is_text:
                problems.append(
                    Problem(str(path), "not UTF-8 throughout, so a copy in it may be missed.", warning=True)
                )
        except OSError as error:
            problems.append(Problem(str(path), f"cannot be read: {error.strerror}."))
    if waiting:
        yield Chunk(waiting)
