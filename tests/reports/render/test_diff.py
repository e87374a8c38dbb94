import random

from reviewtui.reports.render.align import WINDOW
from reviewtui.reports.render.diff import ComparedCode, Diff, main_code
from reviewtui.reports.render.spans import plain, width_of
from tests.reports.render.drawing import rows_of, with_role


def diff_of(old, new):
    return Diff(ComparedCode(old, "python"), ComparedCode(new, "python"))


def summary(lines):
    return plain(next(lines).rows(76)[0])


def test_the_halves_stay_level_and_lose_no_line():
    chance = random.Random(1)
    choices = ["", "x = 1", "x = 2", "\treturn '漢字' * 30", "print(a, b)" * 5, "\x1b"]
    for size in (*range(40), 2 * WINDOW + 7):
        old = [chance.choice([*choices, f"n = {number}"]) + "\n" for number in range(size)]
        new = [
            each for line in old for each in chance.choice([[line], [line], [], [line, "y = 3\n"], ["z\n"]])
        ]
        diff, width = diff_of("".join(old), "".join(new)), chance.randint(4, 60)
        left, right, unified = list(diff.side(0)), list(diff.side(1)), list(diff.unified())
        assert [len(line.rows(width)) for line in left] == [len(line.rows(width)) for line in right]
        assert [[line.source for line in half if line.source] for half in (left, right)] == [old, new]
        assert all(width_of(row) <= width for row in rows_of(left + right + unified, width))
        for hidden, wanted in (("+", old), ("−", new)):
            assert [line.source for line in unified[1:] if plain(line.rows(76)[0])[0] != hidden] == wanted


def test_words_are_emphasised_only_between_similar_lines():
    similar = diff_of("\ttotal = price * 2\n", "\ttotal = price * count\n")
    assert with_role(rows_of(similar.side(0)), "removed-word") == ["2"]
    assert with_role(rows_of(similar.side(1)), "added-word") == ["count"]
    assert with_role(rows_of(diff_of("total = price * 2\n", "import os\n").side(1)), "added-word") == []


def test_a_tab_differs_from_spaces_but_line_ends_do_not():
    assert summary(diff_of("\ta\n", "    a\n").side(0)) == "1 line only here"
    assert summary(diff_of("a\r\n", "a").side(0)) == "no difference"


def test_an_insertion_in_long_code_is_all_that_differs():
    lines = [f"n = {number}\n" for number in range(3 * WINDOW)]
    diff = diff_of("".join(lines), "".join([*lines[:490], *["new\n"] * 30, *lines[490:]]))
    assert summary(diff.unified()) == "+30 −0 keeps 1,500 of 1,500 lines"


def test_the_main_code_is_the_checked_block_or_else_the_longest():
    text = "```sh\nls\n```\n```py\nprint(1)\n```\n"
    assert main_code(text) == ComparedCode("print(1)\n", "py")
    assert main_code(text, checked={0}) == main_code(text, language="sh") == ComparedCode("ls\n", "sh")
    assert main_code("no code") is None
