"""A case's prompt and an answer, as lines."""

import re
from collections.abc import Collection, Iterable, Iterator

from reviewtui.cases.model import Case
from reviewtui.endings import OUT_OF_STEPS, OUT_OF_TIME
from reviewtui.records import Answer
from reviewtui.render.inline import Mask
from reviewtui.render.lines import Line, blank, caption, plain_lines
from reviewtui.render.markdown import markdown_lines, raw_lines
from reviewtui.render.spans import GUTTER, Row, spread
from reviewtui.render.tool_calls import step_lines
from reviewtui.text import one_line
from reviewtui.transcript.turns import turns_of

_CUTS = {OUT_OF_STEPS: "stopped at the limit of steps", OUT_OF_TIME: "cut off at the time limit"}


def turn_title(title: str, role: str = "dim", *, landmark: bool = True) -> Line:
    def layout(width: int) -> list[Row]:
        return [spread([(f"{title} ", f"{role} strong")], [], width, ("─", f"{GUTTER} border"))]

    return Line("", layout, landmark=landmark)


def prompt_lines(case: Case, images: Iterable[Line] = ()) -> Iterator[Line]:
    if case.system:
        yield turn_title("system")
        yield from markdown_lines(case.system.rstrip())
        yield turn_title("user")
    yield from markdown_lines(case.prompt.strip("\n").rstrip())
    yield from images
    for number, text in enumerate(case.follow_ups, 2):
        yield turn_title(f"user, turn {number}")
        yield from markdown_lines(text.rstrip())


def answer_lines(
    answer: Answer,
    mask: Mask,
    checked: Collection[int] = (),
    *,
    prompt: str = "",
    raw: bool = False,
    unfold_key: str | None = None,
) -> Iterator[Line]:
    """An answer's lines. Long tool results are folded if there is a key to unfold them."""

    def body(text: str, blocks: Collection[int] = ()) -> Iterator[Line]:
        return raw_lines(text, mask) if raw else markdown_lines(text, mask, blocks)

    for number, turn in enumerate(turns_of(answer, prompt)):
        yield from [blank()] if number else []
        text = turn.text if turn.kind == "final" else turn.text.strip("\n") + "\n"
        is_empty = not re.search(r"\S", text)
        if turn.step:
            yield from step_lines(turn.step, [] if is_empty else body(text), mask, unfold_key)
        elif turn.kind == "user":
            yield turn_title(one_line(turn.title), "accent", landmark=False)
            # A simulated user may call the model by the name that it gave.
            yield from plain_lines(text, mask, "dim")
        else:
            yield from [turn_title(turn.title)] if turn.title else []
            empty = [caption([("(empty answer)" if turn.kind == "final" else "(empty reply)", "dim em")])]
            yield from empty if is_empty else body(text, checked if turn.kind == "final" else ())
    if answer.truncated:
        yield caption([(f"✂ {_CUTS.get(answer.finish_reason or '', 'cut off here')}", "warn")])
