import random

import pytest

from reviewtui.answers.fences import fences
from reviewtui.reports.render.markdown import markdown_lines
from reviewtui.reports.render.raw import raw_lines


@pytest.mark.parametrize(
    ("text", "codes"),
    [
        (
            "Here:\n```markdown\n# T\n\n```js\nlet a;\n```\n\nMore\n```\n\nAfter.",
            ["# T\n\n```js\nlet a;\n```\n\nMore\n"],
        ),
        ("```md\nRun:\n```\nls\n```\nDone\n```\nAfter.", ["Run:\n```\nls\n```\nDone\n"]),
        ("```md\n# T\n```\n\nThen:\n```\nls\n```", ["# T\n", "ls\n"]),
        ('```py\ns = """\n```sh\nls\n```\n"""\n```', ['s = """\n```sh\nls\n```\n"""\n']),
        ("```py\nx = 1  # strips ```\ny = 2\n```", ["x = 1  # strips ```\ny = 2\n"]),
        ("```py\ndraft(\n```py\nx = 1\n```", ["draft(\n", "x = 1\n"]),
        ("It is this:\n```\ncut = off(", ["cut = off(\n"]),
        ("x = 1\n```\nprinted\n```", ["printed\n"]),
        ("Wrap it in ```python fences, or in ```x``` spans.", []),
        ("Copy the file.\npython\nCopy that.", []),
    ],
)
def test_where_blocks_end(text, codes):
    assert [fence.code(text) for fence in fences(text)] == codes


def test_any_text_is_shown_whole_and_its_blocks_do_not_overlap():
    parts = [
        "```",
        "```py",
        "```md",
        "~~~",
        "\n",
        "\n",
        "\n",
        "x = 1",
        "Say it: ",
        "py\nCopy code\n",
        " ",
        "> ",
        "|a|",
    ]
    parts += ["\r\n", "|-|", "$$", '"""', "That is all."]
    chance = random.Random(2)
    for _ in range(3000):
        text = "".join(chance.choices(parts, k=chance.randrange(25)))
        edges = [edge for fence in fences(text) for edge in fence[:4]]
        assert edges == sorted(edges), text
        for lines in (markdown_lines, raw_lines):
            assert "".join(line.source for line in lines(text)) == text


def test_blocks_are_the_same_wherever_a_search_pauses(monkeypatch):
    chance = random.Random(26)
    parts = ["```py\n", "```\n", "~~~\n", "python\nCopy code\n", "Copy ", "x = 1\n", "Some words. ", "\n"]
    texts = ["".join(chance.choices(parts, k=30)) for _ in range(200)]
    expected = [list(fences(text)) for text in texts]
    assert all(expected)
    for size in (1, 2, 7):
        monkeypatch.setattr("reviewtui.answers.fences._SEARCHED_AT_ONCE", size)
        assert [list(fences(text)) for text in texts] == expected
