import json
import random
import re

import pytest

from reviewtui.answers.masking import MASK, NameMask
from reviewtui.reports.render.fields import reply_lines
from reviewtui.reports.render.inline import unmasked
from reviewtui.reports.render.lines import run_steps
from reviewtui.reports.render.quoting import QuoteCursor, highlighted, ranges_of
from reviewtui.reports.render.raw import raw_lines
from reviewtui.reports.render.sentences import sentences
from reviewtui.reports.render.spans import plain
from reviewtui.reports.render.viewport import Viewport
from tests.reports.render.drawing import screen, with_role
from tests.reports.render.test_fields import json_from
from tests.reports.render.test_properties import text_from

both_pages = pytest.mark.parametrize("make", [reply_lines, raw_lines])


def cursor_on(text, make=reply_lines, size=(76, 20), mask=unmasked):
    cursor = QuoteCursor(Viewport(make(text, mask)))
    cursor.viewport.resize(*size)
    run_steps(cursor.start())
    return cursor


def stops(cursor):
    last = {}
    while cursor.ranges != last:
        last = cursor.ranges
        yield cursor.quote
        run_steps(cursor.move(1))


def lit(cursor):
    viewport, rows = cursor.viewport, []
    for index, ranges in cursor.ranges.items():
        line = viewport.line(index)
        rows += highlighted(line, line.rows(viewport.width), ranges, "cursor")
    return "".join(with_role(rows, "cursor"))


@pytest.mark.parametrize(
    "cut",
    [
        "It is 3.14 or so.| Really?!| Yes",
        "Run `a. B` at https://x.org/a?B.c now.| **So $x. Y$ and \\(a! B\\).**| Done.",
        'He said "Go."| "Why?" she asked, e.g. twice... or more.',
        "It costs $5.| That is $2 more.",
        "this is lower case.| so is this.",
        "Steps: 1. Mix it.| 2. Bake it.",
        "**1. Mix.**| Then wait.",
        "東京です。|「本当？」|値は３．１４！|はい",
        "Ask Dr.| Who.",
    ],
)
def test_sentences(cut):
    line = cut.replace("|", "")
    for marker in ("", "12. ", "> - ", "## ", "• "):
        source = f"{marker}{line}\r\n"
        assert [source[a:b] for a, b in sentences(source)] == [each.strip() for each in cut.split("|")]


@both_pages
def test_what_can_be_quoted(make):
    text = "A b. C d.\n\n---\n```py\nif x. Y:\n\n  z\n```\n|a|b|\n|-|-|\n|C. D|e|\n\n$$\nx. Y\n$$\n- End"
    formula = "x. Y" if make is raw_lines else "$$\nx. Y\n$$"
    wanted = ["A b.", "C d.", "if x. Y:", "  z", "|a|b|", "|C. D|e|", formula, "End"]
    assert list(stops(cursor_on(text, make))) == wanted


@both_pages
def test_json_is_quoted_by_field_and_sentence_as_written(make):
    text = json.dumps({"n": 5, "why": 'Café is "x". So $\\pi$.\n```\nf()\n```', "l": ["One."]})
    wanted = ['"n": 5', '"why"', r"Caf\u00e9 is \"x\".", r"So $\\pi$.", "f()", '"l"', '"One."']
    cursor = cursor_on(f"```json\n{text}\n```", make, (200, 20))
    shown = {quote: lit(cursor) for quote in stops(cursor)}
    assert list(shown) == wanted
    formatted = ["n: 5", "why: ", 'Café is "x".', "So π.", "f()", "l: ", '"One."']
    assert list(shown.values()) == (wanted if make is raw_lines else formatted)


def test_the_highlight_follows_markup_maths_and_masks():
    text = "* **One. Two** `x`. $\\alpha^2$ is 3.5. acmebot-3.5 wrote $1.5 + \\pi$. By acmebot"
    cursor = cursor_on(text, mask=NameMask(["acmebot"], ""))
    wanted = ["One.", "Two x.", "α² is 3.5.", f"{MASK} wrote 1.5 + π.", f"By {MASK}"]
    assert [lit(cursor) for _ in stops(cursor)] == wanted


def test_extending_goes_both_ways_and_ends_on_no_fence():
    cursor = cursor_on("A b. C d.\n```\nx\n```\n")
    run_steps(cursor.move(1))
    cursor.toggle_extending()
    run_steps(cursor.move(9))
    assert (cursor.quote, cursor.ranges) == ("C d.\n```\nx", {0: [(5, 10)], 1: [(0, 4)], 2: [(0, 1)]})
    run_steps(cursor.move(-9))
    assert cursor.quote == "A b. C d."
    cursor.toggle_extending()
    assert cursor.quote == "A b."


def test_in_a_paragraph_taller_than_the_pane():
    cursor = cursor_on(" ".join(f"It is number {n}." for n in range(10, 50)), size=(16, 3))
    cursor.viewport.scroll(20)
    run_steps(cursor.start())
    assert cursor.quote == "It is number 30."
    for parts in (10, -25):
        run_steps(cursor.move(parts))
        assert cursor.quote in map(plain, screen(cursor.viewport))
    assert cursor.quote == "It is number 15."


def test_placing_by_cell_by_name_and_from_the_end():
    cursor = cursor_on("**漢字**。One two. Use `os.up` now. Last.\n```\n```", size=(20, 9))
    for where, wanted in [
        ({"column": 5}, "**漢字**。"),
        ({"column": 6}, "One two."),
        ({"row": 1, "column": 19}, "Last."),
        ({"containing": "os.up"}, "Use `os.up` now."),
    ]:
        run_steps(cursor.place(0, **where))
        assert cursor.quote == wanted
    run_steps(cursor.place(2, -1))
    assert cursor.quote == "Last."
    assert not cursor_on("```\n```\n---").is_placed


def test_the_place_is_kept_in_another_viewport_of_the_text():
    cursor = cursor_on(text := "$$\nx\n$$\nA b. C d.")
    run_steps(cursor.move(2))
    cursor.viewport = Viewport(raw_lines(text))
    assert (cursor.quote, cursor.ranges) == ("C d.", {3: [(5, 9)]})


def test_a_quote_is_found_where_it_stands_alone_or_else_inside_a_sentence():
    cursor = cursor_on("It is 5. Say It is 5.\n- It is 5.\n```\n  x = 1\nmax = 10\n```")
    assert ranges_of(cursor.viewport, ["It is 5.", "  x = 1"], range(9)) == {
        0: [(0, 8)],
        1: [(2, 10)],
        3: [(2, 7)],
    }
    assert ranges_of(cursor.viewport, ["Say It", "absent", " "], range(9)) == {0: [(9, 15)]}
    older = "- It is 5.\n```\n  x = 1"
    assert ranges_of(cursor.viewport, [older], range(3, 9)) == {3: [(0, 7)]}
    assert [cursor.marked([older, "It is 5."]) for _ in stops(cursor)] == [
        "It is 5.",
        None,
        "It is 5.",
        older,
        None,
    ]


def test_a_huge_text_is_read_only_near_the_view():
    made = []
    viewport = Viewport(made.append(line) or line for line in reply_lines("One more line.\n" * 200_000))
    assert len(ranges_of(viewport, ["One more line.", "absent"], range(40))) == 40
    assert len(made) < 300


@both_pages
def test_every_part_is_in_the_text_in_view_and_found_again(make):
    chance = random.Random(3)
    for number in range(200):
        text = (json_from if number % 2 else text_from)(chance).replace("word", "word. ")
        cursor = cursor_on(text, make, (chance.randint(4, 80), chance.randint(1, 9)))
        for quote in stops(cursor):
            assert quote.strip()
            assert quote in text
            assert not re.fullmatch(r"\s*```\w*", quote)
            assert cursor.marked([quote]) == quote, text
            assert set(cursor.ranges) <= {index for index, _ in cursor.viewport.visible()}
