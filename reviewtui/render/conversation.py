"""A case's prompt, an answer and its checks' output, as lines."""

import re
from collections.abc import Collection, Iterator
from functools import partial

from reviewtui.cases.model import Case
from reviewtui.evidence import Evidence
from reviewtui.messages import content_text
from reviewtui.records import Answer, Ref
from reviewtui.render.inline import Mask
from reviewtui.render.lines import Line, blank, caption, plain_lines
from reviewtui.render.markdown import markdown_lines, raw_lines
from reviewtui.render.spans import GUTTER, Row, spread, tinted
from reviewtui.text import one_line

CHECK_SIGNS = {"passed": ("✓", "good"), "failed": ("✗", "bad"), "not_run": ("○", "warn")}


def turn_title(title: str, role: str = "dim") -> Line:
    def layout(width: int) -> list[Row]:
        return [spread([(f"{title} ", f"{role} strong")], [], width, ("─", f"{GUTTER} border"))]

    return Line("", layout, landmark=True)


def prompt_lines(case: Case) -> Iterator[Line]:
    if case.system:
        yield turn_title("system")
        yield from markdown_lines(case.system.rstrip())
        yield turn_title("user")
    yield from markdown_lines(case.prompt.strip("\n").rstrip())
    for number, text in enumerate(case.follow_ups, 2):
        yield turn_title(f"user, turn {number}")
        yield from markdown_lines(text.rstrip())


def answer_lines(
    answer: Answer, mask: Mask, checked: Collection[int] = (), *, raw: bool = False
) -> Iterator[Line]:
    body = partial(raw_lines if raw else markdown_lines, mask=mask)
    # The prompt has its own place on screen, and the last reply is the answer's text.
    roles = [message.get("role") for message in answer.messages]
    first = roles.index("assistant") if "assistant" in roles else len(roles)
    earlier = answer.messages[first : -1 if roles[-1:] == ["assistant"] else None]
    replies = 1
    for message in earlier:
        text = content_text(message.get("content"))
        if message.get("role") == "assistant":
            yield turn_title(f"reply {replies}")
            yield from (
                body(text.rstrip() + "\n") if text.strip() else [caption([("(empty reply)", "dim em")])]
            )
            replies += 1
        else:
            yield blank()
            yield turn_title(one_line(str(message.get("role"))), "accent")
            yield from plain_lines(text.rstrip() + "\n", role="dim")
            yield blank()
    if earlier:
        yield turn_title(f"reply {replies}")
    if re.search(r"\S", answer.text):
        yield from raw_lines(answer.text, mask) if raw else markdown_lines(answer.text, mask, checked)
    else:
        yield caption([("(empty answer)", "dim em")])
    if answer.truncated:
        yield caption([("✂ cut off here", "warn")])


def checked_blocks(evidence: Evidence, ref: Ref) -> set[int]:
    results = (evidence.result(ref, check) for check in evidence.case.checks)
    return {line for result in results if result for line in result.blocks}


def check_lines(evidence: Evidence, ref: Ref, mask: Mask) -> Iterator[Line]:
    if not evidence.case.checks:
        yield caption([("This case has no mechanical checks.", "dim em")])
    for number, check in enumerate(evidence.case.checks):
        result = evidence.result(ref, check)
        status = result.status if result else "not_run"
        sign, tone = CHECK_SIGNS[status]
        code = f", exit {result.exit_code}" if result and result.exit_code else ""
        title = tinted([(f"{sign} ", ""), (one_line(check.label), "strong")], tone)
        yield from [blank()] if number else []
        yield caption([*title, (f"  {status.replace('_', ' ')}{code}", "dim")], landmark=True)
        if check.name and check.kind == "run":
            yield from plain_lines(f"$ {check.value.strip()}", role="dim")
        output = result.output.rstrip() if result else "'reviewtui check' runs it."
        yield from plain_lines(output, mask) if output else [caption([("(no output)", "faint em")])]
