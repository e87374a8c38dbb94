import random
import re

import pytest

from reviewtui.reports.render.lines import PIECE, run_steps
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.raw import raw_lines
from reviewtui.reports.render.spans import plain, with_matches
from reviewtui.reports.render.viewport import Viewport
from tests.reports.render.drawing import assert_faithful, assert_lazy_is_whole, rows_of, screen, with_role

PARTS = [
    *("word", "a", "42", "x" * 40, "漢字", "かな。", "👩‍👩‍👧", "❤️", "e\u0301", "שלום", "ｗ", "กำ"),
    *" " * 6,
    *"\n" * 6,
    *("\r\n", "\r", "\t", "\x1b[1m", "\x85", "\u2028", "\ud800", "\0", "\u3000"),
    *(
        "*",
        "**",
        "`",
        "``",
        "_",
        "|",
        "\\|",
        "$",
        "$$",
        "\\(",
        "\\)",
        "\\[",
        "\\]",
        "^2",
        "\\pi",
        "http://a.b",
    ),
    *("\n# ", "\n- ", "\n      12. ", "\n> ", "\n> > > ", "\n---\n", "\n```\n", "\n```py\n", "\n~~~"),
    *("\n3. ```sh\n", "\n> ```\n", "\n|h|漢|\n|-|-:|\n|", "\n| b | c | d |"),
]


def text_from(chance):
    return "".join(chance.choices(PARTS, k=chance.randint(0, 60)))


@pytest.mark.parametrize("make", [markdown_lines, raw_lines])
def test_nothing_is_lost_too_wide_or_live(make):
    chance = random.Random(1)
    for _ in range(600):
        assert_faithful(text_from(chance), [4, 5, chance.randint(6, 30), chance.randint(31, 120)], make)


@pytest.mark.parametrize(
    "form", ["{}", "```py\n{}\n```", "```{}\nx", "a|b\n-|-\n{}|c\nd|e", "{}|b\n-|-\nc|d"]
)
def test_lines_around_the_length_of_a_piece(form):
    for length in (PIECE - 1, PIECE, 2 * PIECE + 1):
        assert_faithful(form.format(("ab 漢1" * length)[:length]), [33])


def test_a_lazy_read_draws_what_a_whole_one_does():
    chance = random.Random(2)
    long = ["a|b\n-|-\n" + "".join(f"{n**3}|x\n" for n in range(150)), '```py\n"""\n' + "if x\n" * 900]
    for text in (*long, *(text_from(chance) for _ in range(200))):
        assert_lazy_is_whole(text, chance)


@pytest.mark.parametrize(
    ("opening", "unit"),
    [("```py\n", "x = 1\n"), ("a|b\n-|-\n", "c|d\n"), ("", "```\n```\n")]
    + [("", unit) for unit in ("word ", "\n", "*", "$", "`", "~", ">", "\\[ ", "$$\n", "漢", "e\u0301")],
)
def test_the_first_screen_of_a_huge_text_makes_few_lines(opening, unit):
    text, made = opening + unit * (2_000_000 // len(unit)), []
    viewport = Viewport((made.append(line) or line for line in markdown_lines(text)), len(text))
    viewport.resize(76, 45)
    assert len(screen(viewport)) == 45
    assert viewport.extent()[1] < 0.01
    assert len(made) < 100


def test_a_match_is_found_when_wrapped_styled_or_converted():
    viewport = Viewport(markdown_lines("one **two** three\n$2\\pi$\nfour"))
    viewport.resize(8, 1)
    assert run_steps(viewport.search(re.compile("two three|2π"))) == [0, 1]
    assert with_role(
        with_matches(rows_of(markdown_lines("one two three"), 8), re.compile("o th")), "match"
    ) == ["o", "th"]
    viewport.show_match(2, re.compile("four"))
    assert list(map(plain, screen(viewport))) == ["four"]
