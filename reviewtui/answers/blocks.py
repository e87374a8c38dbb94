"""An answer's code blocks, each with what the answer says about it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reviewtui.answers.fences import MARKDOWN, Fence, fences
from reviewtui.answers.reasoning import split_reasoning

_PATH = (
    r"(?<![\w./\\~:-])(?:\./)?"
    r"((?:[\w@.-]++[/\\])*+(?:\.?\w[\w.-]*\.[A-Za-z]\w{0,9}|Makefile|Dockerfile))(?![\w(/-])"
)
_FILE_NAME = re.compile(_PATH)
_COMMENT_NAME = re.compile(
    rf"(?:#!.*\n)?\s*(?:#|//|--|/\*|<!--|;)[\s=-]*(?:\w+ ?\w*: *)?{_PATH}[\s=*/>-]*?\n"
)
_LEAD_IN = 600
_DEEPEST_WRAPPER = 3


class Block(NamedTuple):
    code: str
    language: str
    line: int  # Where it opens, from 0.
    lead_in: str  # The prose just before it.
    fence: Fence

    @property
    def line_above(self) -> str:
        return self.lead_in.rstrip().rpartition("\n")[2]

    @property
    def file_name(self) -> str | None:
        """The path that heads it: on its fence, on the line above, or in a comment on its first line."""
        above = self.line_above
        names = _FILE_NAME.findall(self.fence.info[:300].replace(":", " "))
        if not names and (comment := _COMMENT_NAME.match(self.code[:300])):
            names = [comment[1]]
        if not names and (len(above.split()) <= 5 or above.rstrip("*_ ").endswith(":")):
            names = [name for name in dict.fromkeys(_FILE_NAME.findall(above)) if name not in ("e.g", "i.e")]
        return names[0].replace("\\", "/") if len(names) == 1 and len(names[0].encode()) < 250 else None


def _within(text: str, start: int, end: int, depth: int) -> Iterator[Fence]:
    """The blocks in a stretch of the text, followed by those that a markdown block wraps."""
    for found in fences(text[start:end]):
        fence = Fence._make((*(offset + start for offset in found[:4]), *found[4:]))
        yield fence._replace(regular=False) if depth or start else fence
        if fence.language in MARKDOWN and depth < _DEEPEST_WRAPPER:
            yield from _within(text, fence.code_start, fence.code_end, depth + 1)


def start_of_answer(text: str) -> int:
    """Where the answer begins. A stored text may hold reasoning of a form that its importer did not know."""
    return max(text.rfind(split_reasoning(text)[0]), 0)


def blocks_of(text: str) -> list[Block]:
    blocks, line, counted, prose = [], 0, 0, start_of_answer(text)
    for fence in _within(text, prose, len(text), 0):
        line, counted = line + text.count("\n", counted, fence.start), fence.start
        lead_in = text[max(prose, fence.start - _LEAD_IN) : fence.start]
        blocks.append(Block(fence.code(text), fence.language, line, lead_in, fence))
        prose = fence.code_start if fence.language in MARKDOWN else fence.end
    return blocks
