"""What stays in view while an answer is checked."""

import json
import random

import pytest

from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.spans import plain, width_of
from reviewtui.reports.render.viewport import Viewport
from reviewtui.ui.widgets.folding import ends_of, folded
from tests.support import run
from tests.ui.driving import build, reviewing
from tests.ui.test_doubts import FOUR, SURE, TORN
from tests.ui.test_suspects import suspect

LONG = {model: "".join(f"- {model[1]} line {n}.\n" for n in range(200)) for model in ("m1", "m2")}
CODE = "```python\n" + "x = 1\n" * 40 + "```\n"


def test_a_fold_keeps_the_first_and_the_last_words():
    chance = random.Random(26)
    for _ in range(300):
        middle = chance.choices(
            ["word ", "長い文 ", "$x^2$ ", "\n", "\n\n", "\n- item "], k=chance.choice((3, 60, 9000))
        )
        width, height = chance.randrange(20, 160), chance.randrange(2, 14)
        prompt = f"Given {''.join(middle)}" + chance.choice((" how far?", f"\n{CODE[:-4]}how far?\n```"))
        rows, is_cut = folded(Viewport(markdown_lines(ends_of(prompt))), width, height)
        text = " ".join(" ".join(map(plain, rows)).split())
        assert text.startswith("Given") and text.endswith("how far?")
        assert "⋯" in text or text.count("word") == middle.count("word ")
        assert is_cut or "⋯" not in text
        assert len(rows) <= height and max(map(width_of, rows)) <= width


@pytest.mark.parametrize(
    "prompt",
    [
        "Setting. " * 80 + "How far?",
        f"Read this.\n{CODE}How far?",
        "Setting. " * 30 + f"How far?\n{CODE}",
        f"Go on:\n{CODE[:-4]}# How far?\n```",
        "Setting. " * 60 + f"\n{CODE[:-4]}# How far?\n```",
    ],
    ids=["last", "after code", "before code", "in code", "in code after many words"],
)
async def test_the_question_shows_on_a_small_screen(tmp_path, prompt):
    build(tmp_path, texts=LONG, prompt=prompt)
    async with reviewing(tmp_path, size=(80, 24)) as screen:
        assert "─ Prompt ─" in screen.rows[1] and "p all" in screen.rows[1]
        assert "far?" in screen.text


@pytest.mark.parametrize(("size", "is_column"), [((80, 24), False), ((100, 30), False), ((160, 50), True)])
async def test_the_reference_stays_open_beside_the_prompt_and_both_answers(tmp_path, size, is_column):
    build(tmp_path, ("c1", "c2"), LONG, reference="It is 42.")
    async with reviewing(tmp_path, size=size) as screen:
        shown = await screen.press("e", "]", "escape", "x", "x")
        assert all(words in shown for words in ("It is 42.", "Why?", "1 line 0.", "2 line 0."))
        assert (screen.find("It is 42.")[0] > size[0] // 2) == is_column
        assert "It is 42." not in await screen.press("e", "]")


@pytest.mark.parametrize("size", [(80, 24), (160, 50)])
async def test_a_long_reference_takes_the_scrolling_keys_until_an_answer_is_focused(tmp_path, size):
    build(tmp_path, texts=LONG, reference="".join(f"- step {n}.\n" for n in range(200)))
    async with reviewing(tmp_path, size=size) as screen:
        assert "step 199." in await screen.press("e", "G")
        assert "line 199." in await screen.press("h", "G")
        assert "step 0." in await screen.press("l", "l", "g")
        assert screen.app.session.cursor.side == 1


@pytest.mark.parametrize("width", [24, 40, 60, 80, 160])
async def test_the_footer_shows_all_that_waits_at_any_width(tmp_path, width):
    build(tmp_path, texts={"m1": TORN, "m2": SURE}, checks=FOUR, reference="4")
    run(tmp_path, "check")
    suspect(tmp_path, "m1", "answer")
    async with reviewing(tmp_path, size=(width, 24)) as screen:
        assert {"x", "S", "e", "help"} <= set(screen.rows[-1].split())
        assert screen.rows[-1].split().count("x") == 1
        assert "Nothing to undo" in await screen.press("u") and (width < 80 or " e ref" in screen.rows[-1])
        await screen.press("y", "e")
        assert "unsure" not in screen.rows[-1] and "e" not in screen.rows[-1].split()


async def test_a_json_answer_shows_its_fields_and_r_its_source(tmp_path):
    text = json.dumps({"working": "So $\\frac{1}{2} m v^2$ holds.", "result": 4.5})
    build(tmp_path, texts={"m1": text})
    async with reviewing(tmp_path, ["m1"]) as screen:
        assert "v²" in screen.text and "{" not in screen.text
        assert text in await screen.press("r")
