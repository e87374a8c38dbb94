"""The slowest frame on odd texts, in processor time: `python -m tests.benchmarks.odd_texts [PART ...]`."""

import asyncio
import signal
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from unittest.mock import patch

from reviewtui.answers.masking import NameMask
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.jobs import Job
from tests.benchmarks.workspaces import dense_markdown
from tests.ui.driving import build, reviewing

CAP_SECONDS = 2
LANGUAGES = (  # noqa: SIM905
    "c cpp csharp java kotlin scala swift go rust python ruby perl php lua r javascript typescript "
    "bash powershell sql html xml css json yaml toml markdown"
).split()
CODE = {
    "blank lines": "\n" * 390,
    "spaces": (" " * 80 + "\n") * 190,
    "words": "a b c d e f g h\n" * 390,
    "quotes": ("\"'" * 30 + '"\n') * 190,
    "brackets": ("([{<" * 20 + "\n") * 190,
    "backslashes": '"' + ("\\" * 79 + "\n") * 190,
    "long lines": ("a" * 990 + "\n") * 12 + ("a" + " " * 990 + "b\n") * 12,
    "open comments": "/* <!-- (* --[[ <# =begin\n" * 390,
    "open strings": 'x = """ `${ <<EOF r#" /a\n' * 390,
}
SIGNS = [
    *" \t*`$|>-#\\[_~",
    "**a ",
    "*a ",
    "`a``",
    "$a ",
    "$ ",
    "\\(",
    "\\[",
    "$$",
    "> ",
    "- ",
    "|-",
    "http://",
]
SIGNS += [
    "$\\frac{a}{b}$ ",
    "I am ",
    "I am Claude ",
    "gpt-4",
    "1.",
    "A",
    "Copy",
    "```",
    "語",
    "e\u0301",
    "\x1b",
]
HUGE = {
    "blank lines": lambda side: f"{side}\n" + "\n" * 2_000_000 + "end",
    "blank code": lambda side: f"```c\n{side}\n" + "\n" * 2_000_000 + "end\n```",
    "markdown": lambda side: dense_markdown(2_000_000, side),
    "one line": lambda side: f"{side} word " * 250_000,
    "like lines": lambda side: ("a " * 99 if side == "one" else "a b " * 49).join("\n" * 200),
}
KEYS = {key: [key] for key in "Gd}FY"} | {"/": [*"/end", "enter", "."], "f": ["f", "j"]}


class Capped(BaseException):
    pass


def cost(call):
    """Milliseconds of processor time, up to the cap."""

    def stop(*_):
        raise Capped

    signal.signal(signal.SIGPROF, stop)
    started = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, CAP_SECONDS)
    try:
        call()
    except Capped:
        return 1000 * CAP_SECONDS
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    return 1000 * (time.process_time() - started)


def slowest_frame(text):
    """Of a pane's first page and its second."""
    viewport = Viewport(markdown_lines(text, NameMask(["gpt-4", "claude"], "")), len(text))
    first = cost(lambda: (viewport.resize(76, 44), viewport.visible()))
    return first if first >= 1000 * CAP_SECONDS else max(first, cost(partial(viewport.scroll, 43)))


def lexers():
    for language in LANGUAGES:
        slowest_frame(f"```{language}\nx\n```")  # Loading a lexer is paid once, whatever the text.
        for name, code in CODE.items():
            texts = (f"```{language}\n{lead}{code}x\n```" for lead in ("", "int main()\n", "int x\n"))
            yield f"{language}, {name}", max(map(slowest_frame, texts))


def no_timer():
    """The lexers as on Windows."""
    with patch("reviewtui.reports.render.syntax.can_interrupt", bool):
        yield from lexers()


def prose():
    slowest_frame("I am Claude, an AI. $x^2$")
    for sign in SIGNS:
        run = sign * (5000 // len(sign))
        yield f"a line of {sign!r}", slowest_frame(f"{run}x\n" * 20)
        yield f"lines of {sign!r}", slowest_frame(f"{sign}\n" * 100_000)
        yield f"2 MB of {sign!r}", slowest_frame(run * 400)
        yield f"a table of {sign!r}", slowest_frame("|a|b|\n|-|-|\n" + f"|{run[:300]}|x|\n" * 100)
        yield f"a formula of {sign!r}", slowest_frame(f"$${run[:1400]}$$\n" * 20)


async def _slowest_wait(root, pressed):
    async with reviewing(root, size=(160, 50)) as screen:
        waits, advance = [], Job.advance

        def timed(job):
            left = []
            waits.append(cost(lambda: (left.append(advance(job)), screen.app.redraw())))
            return any(left)

        with patch.object(Job, "advance", timed):
            await screen.press(*pressed)
        return max(waits)


def keys():
    for name, text_for in HUGE.items():
        with tempfile.TemporaryDirectory() as folder:
            build(root := Path(folder), texts={"m1": text_for("one"), "m2": text_for("two")})
            for key, pressed in KEYS.items():
                yield f"{key} on {name}", asyncio.run(_slowest_wait(root, pressed))


def report(part):
    costs = sorted(part(), key=lambda each: -each[1])
    over = sum(ms > 250 for _, ms in costs)
    print(
        f"{part.__name__}: {len(costs)} cases, median {costs[len(costs) // 2][1]:.0f} ms, {over} over 250 ms"
    )
    for name, ms in costs[:10]:
        print(f"  {ms:6.0f} ms  {name}", flush=True)


if __name__ == "__main__":
    for part in (lexers, no_timer, prose, keys):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            report(part)
