import random

import pytest

from reviewtui.answers.edits.model import FileChange
from reviewtui.reports.render.align import changed_stretches, paired
from reviewtui.reports.render.patch import Comparison, FileDiff, PatchView
from reviewtui.reports.render.spans import plain, width_of


def rows(lines, width=60):
    return [row for line in lines for row in line.rows(width)]


def shown(*change):
    return "\n".join(plain(row).rstrip() for row in rows(PatchView([FileChange(*change)], {}).lines()))


@pytest.mark.parametrize("seed", range(40))
def test_the_changes_lead_from_the_old_file_to_the_new(seed):
    chance = random.Random(seed)
    kinds = chance.choice([3, 30, 3000])
    old = [f"line {chance.randrange(kinds)}\n" for _ in range(chance.randrange(400))]
    new = list(old)
    for _ in range(chance.randrange(8)):
        at = chance.randrange(len(new) + 1)
        added = [f"line {chance.randrange(kinds)} 界\n" for _ in range(chance.randrange(5))]
        new[at : at + chance.randrange(5)] = added
    rebuilt = list(old)
    for change in reversed(changed_stretches(old, new)):
        rebuilt[change.old.start : change.old.stop] = [new[at] for at in change.new]
        matches = list(paired(old, new, change))
        assert [a for a, _ in matches if a is not None] == list(change.old)
        assert [b for _, b in matches if b is not None] == list(change.new)
    assert rebuilt == new
    sides = [[FileChange("a.py", b"", "".join(lines).encode())] for lines in (old, new)]
    comparison, width = Comparison(sides, str), chance.randrange(8, 40)
    left, right = (rows(comparison.side(side), width) for side in (0, 1))
    assert len(left) == len(right)
    assert all(width_of(row) <= width for row in left + right)


@pytest.mark.parametrize("header", ["def area(r):", "impl Circle {", "double area(double r) {"])
def test_a_hunk_is_headed_by_the_definition_that_it_is_in(header):
    old = f"{header}\n" + "".join(f"    step{number}\n" for number in range(9))
    diff = FileDiff("a.txt", old.encode(), f"{old}    more\n".encode())
    assert plain(rows(diff.unified())[0]).endswith(header)


def test_a_long_insertion_is_only_an_insertion():
    old = [f"old {number}\n" for number in range(3000)]
    new = ["top\n", *old[:1000], *(f"new {number}\n" for number in range(2000)), *old[1000:], "end\n"]
    diff = FileDiff("a.txt", "".join(old).encode(), "".join(new).encode())
    assert (diff.added, diff.removed) == (2002, 0)


def test_a_hunk_that_starts_in_a_docstring_is_highlighted_as_code_after_it():
    old = b'def f():\n    """One.\n\n    Two.\n    for three\n    """\n    return 1\n'
    spans = [span for row in rows(FileDiff("a.py", old, old.replace(b"1", b"2")).unified()) for span in row]
    assert all("keyword" in role for text, role in spans if "return" in text)
    assert [text for text, role in spans if "-word strong" in role] == ["1", "2"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (("a", b"x\r\n", b"x\n"), "1 − x␍\n1 + x"),
        (("a", b"\tx\n", b"    x\n"), "1 − →x\n1 + ····x"),
        (("a", b"x\n", b"x"), "1 + x (no final newline)"),
        (("a", b"x\n", None), "deleted −1"),
        (("a", None, b""), "(empty file)"),
        (("a", b"\0", b"\0\1"), "(binary file)"),
        (("a", b"\xe9\n", b"\x1b[2J\n"), "1 − \\xe9"),
        (("a", b"x\n", b"x\n", "b"), "from b"),
        (("a", b"", b"x" * 7000), "characters"),
    ],
)
def test_no_change_is_invisible(change, said):
    assert said in shown(*change) and "\x1b" not in shown(*change)


def test_a_wrapped_line_stays_in_its_block():
    assert "\n  +        ↪word" in shown("a.txt", None, b"        " + b"word " * 15 + b"\n")


def test_only_a_gap_between_hunks_takes_a_bare_row():
    old = "".join(f"line {number}\n" for number in range(40)).encode()
    assert shown("a.txt", old, old.replace(b"line 10", b"ten").replace(b"line 30", b"thirty")).count("⋯") == 1
