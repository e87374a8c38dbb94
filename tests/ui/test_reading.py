import pytest
from textual import events

from reviewtui.records import Mark
from tests.support import add_answers, add_case, run, write
from tests.ui.driving import build, key, mouse, reviewing, stored

LONG = {model: "".join(f"- {model[1]} line {n}.\n" for n in range(200)) for model in ("m1", "m2")}
CODE = {
    "m1": "<think>pondering</think>**One.**\n\n```python\nx = 1\nprint(x)\n```\n",
    "m2": "**Two.**\n\n```python\nx = 2\nprint(x)\n```\n",
}


async def test_scrolling_moves_the_focused_pane_until_they_are_tied(tmp_path):
    build(tmp_path, texts=LONG)
    async with reviewing(tmp_path) as screen:

        async def tops(*keys):
            await screen.press(*keys)
            return [int(screen.half(side).split(" line ")[1].split(".")[0]) for side in (0, 1)]

        assert await tops(*"jjjk") == [2, 0]
        [_, page] = await tops("l", "space")
        assert page > 10
        assert await tops("pagedown", "pageup") == [2, page]
        assert "line 199." in await screen.press("G")
        assert await tops("g") == [2, 0]
        assert await tops("=", "j") == [3, 1]
        await screen.post(key("="), mouse(events.MouseScrollDown, (10, 10)))
        assert await tops() == [6, 1]


async def test_the_whole_prompt_and_the_reference(tmp_path):
    prompt = "".join(f"- ask {n}.\n" for n in range(80))
    build(tmp_path, texts=LONG, prompt=prompt, reference="the known answer")
    async with reviewing(tmp_path) as screen:
        assert "ask 45." not in screen.text
        assert "ask 45." in await screen.press("p", "space", "space")
        assert "the known answer" in await screen.press("e")
        assert "the known answer" not in await screen.press("e")


@pytest.mark.parametrize(
    ("pressed", "shows"),
    [("t", "pondering"), ("r", "**One.**"), ("d", "1 line only here"), ("x", "no mechanical checks")],
)
async def test_a_view_opens_and_closes(tmp_path, pressed, shows):
    build(tmp_path, texts=CODE)
    async with reviewing(tmp_path) as screen:
        before = screen.text
        assert shows not in before
        assert shows in await screen.press(pressed)
        assert await screen.press(pressed) == before
        assert await screen.press(pressed, "escape") == before


async def test_what_a_case_lacks_is_said(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path, ["m1"]) as screen:
        for pressed, says in zip(
            "edYE.", ("no reference", "no code to", "no code block", "No editor", "searches"), strict=True
        ):
            assert says in await screen.press(pressed)


async def test_the_second_diff_is_against_the_prompt(tmp_path):
    build(tmp_path, texts=CODE, prompt="Fix:\n```python\nx = 0\nprint(x)\n```")
    async with reviewing(tmp_path) as screen:
        assert "diff to the prompt" in await screen.press("d", "d")
        assert screen.text.count("x = 0") == 3


async def test_checks_show_under_the_answer_and_their_output_on_x(tmp_path):
    check = {"name": "is one", "run": "cat answer.py; grep -q 1 answer.py || { echo wrong; exit 3; }"}
    build(tmp_path, texts=CODE, checks={"mechanical": [check]})
    run(tmp_path, "check", "--no-sandbox")
    async with reviewing(tmp_path) as screen:
        failing = screen.sides.index("m2")
        assert "✗ is one" in screen.half(failing)
        assert "✓ is one" in screen.half(1 - failing)
        assert "python · checked" in screen.text
        await screen.press("x")
        assert "failed, exit 3" in screen.half(failing)


async def test_zoom_and_a_narrow_screen_show_one_pane(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as screen:
        await screen.focus("m2")
        assert "first words" not in await screen.press("z")
        assert "first words" in await screen.press("tab")
        assert (await screen.press("z")).count(" words") == 2
        await screen.resize(40, 20)
        assert screen.text.count(" words") == 1


async def test_search_finds_in_both_panes(tmp_path):
    build(tmp_path, texts=LONG)
    async with reviewing(tmp_path) as screen:
        await screen.press("/", *"50.", "enter")
        assert screen.text.count("line 50.") == 2
        assert (await screen.press(".")).count("line 150.") == 2
        assert (await screen.press(",")).count("line 50.") == 2
        assert "A: no match" in await screen.press("/", *"absent", "enter")
    assert stored(tmp_path, Mark) == []


async def test_keys_jump_between_turns(tmp_path):
    add_case(tmp_path, "c1", follow_ups=["And?"])
    said = (("user", "Why?"), ("assistant", LONG["m1"]), ("user", "And?"), ("assistant", "Last word."))
    messages = tuple({"role": role, "content": text} for role, text in said)
    add_answers(tmp_path, {"c1": {"m1": "Last word."}}, messages=messages)
    async with reviewing(tmp_path, ["m1"]) as screen:
        assert "Last word." not in screen.text
        assert "Last word." in await screen.press("F")
        assert "line 0." in await screen.press("{")
        assert "Last word." in await screen.press("}")


async def test_copying_by_key_and_by_mouse(tmp_path):
    build(tmp_path, texts=CODE)
    async with reviewing(tmp_path) as screen:
        await screen.focus("m2")
        await screen.press("Y")
        assert screen.app.clipboard == "x = 2\nprint(x)\n"
        x, y = screen.find("x = 1")
        await screen.drag((x, y), (99, y + 1))
        assert screen.app.clipboard == "x = 1\nprint(x)"


async def test_remapped_keys_work_and_show_in_the_bar_and_the_help(tmp_path):
    build(tmp_path)
    write(tmp_path / "reviewtui.yaml", 'keys: {confabulation: "!", both: alt+j}')
    async with reviewing(tmp_path) as screen:
        assert "! confabulation" in await screen.press("f", "3")
        assert stored(tmp_path, Mark) == []
        assert "Quote the confabulation" in await screen.press("!")
        assert "!               Quote a confabulation" in await screen.press("escape", "alt+j", "?")
        assert len(stored(tmp_path, Mark)) == 2


async def test_the_theme_is_remembered(tmp_path):
    build(tmp_path)
    for expected in ("dark", "light", "dark"):
        async with reviewing(tmp_path) as screen:
            assert screen.app.theme == expected
            await screen.press("T")
