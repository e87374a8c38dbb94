"""What cannot be applied with certainty is refused, with the reason."""

import pytest

from reviewtui.answers.edits.apply import MOST_EDITS_OF_A_FILE
from tests.answers.edits.trees import CALC, FIXED, applied, block, diff, envelope, refusal, whole

TWINS = {"calc.py": "def f():\n    return 1\n\ndef g():\n    return 1\n"}
LINES = "-    return 1\n+    return 2\n"
WRITERS = [
    lambda path: block("", "x = 1\n", path),
    lambda path: whole("x = 1\n", path),
    lambda path: diff("@@ -0,0 +1 @@\n+x = 1\n", path),
    lambda path: envelope(f"*** Add File: {path}\n+x = 1\n"),
    lambda path: envelope(f"*** Delete File: {path}\n"),
    lambda path: f"diff --git a/calc.py b/{path}\nrename from calc.py\nrename to {path}\n",
    lambda path: f"diff --git a/{path} b/x.py\ncopy from {path}\ncopy to x.py\n",
]


@pytest.mark.parametrize(
    "answer",
    [block("    return 1\n", "    return 2\n"), diff(f"@@ ... @@\n{LINES}"), diff(f"@@ -4 +4 @@\n{LINES}")],
)
def test_lines_that_fit_two_places(answer):
    assert "calc.py: these lines could be in 2 places (lines 2, 5)" in refusal(answer, TWINS)


@pytest.mark.parametrize(
    "answer", [diff(f"@@ -5 +5 @@\n{LINES}"), envelope(f"*** Update File: calc.py\n@@ def g():\n{LINES}")]
)
def test_an_exact_number_or_an_anchor_chooses_the_place(answer):
    assert applied(answer, TWINS) == {"calc.py": "def f():\n    return 1\n\ndef g():\n    return 2\n"}


def test_lines_that_are_not_found_are_shown_beside_the_nearest():
    message = refusal(block("def add(a, b):\n    return a * b\n", ""))
    assert "5      return a - b" in message
    assert message.endswith("The first line that differs is: return a * b")


@pytest.mark.parametrize(
    "gap",
    ["# ... rest unchanged", "# rest of the file stays the same", "...", "// ... existing code ...",
     "# (other functions unchanged)", "# Rest unchanged", "# the rest is unchanged", "[rest as before]"],
)  # fmt: skip
def test_a_whole_file_that_leaves_a_part_out(gap):
    message = refusal(whole(FIXED.replace("def root(a):\n    return math.sqrt(a)", gap)))
    assert message.endswith(f"It leaves a part out:\n\n  {gap}")


@pytest.mark.parametrize("code", ["def add(a, b):\n    return a + b\n", "    return a + b\n"])
def test_an_excerpt_is_not_written_over_its_file(code):
    assert "looks like an excerpt" in refusal(whole(code))


@pytest.mark.parametrize(
    ("answer", "why"),
    [
        (whole(FIXED).removesuffix("```\n"), "never closed"),
        (diff("@@ -5,3 +5,3 @@\n-    return a - b\n").removesuffix("```\n"), "middle of a diff"),
        (block("import math\n", "").partition(">>>")[0], "no '>>>>>>> REPLACE'"),
        ("*** Begin Patch\n*** Add File: a.py\n+x\n", "middle of a patch"),
        (block("import math\n", "", ""), "which file"),
        (block("x\n", "y\n", "gone.py"), "no such file"),
        (block("", "x = 1\n"), "nothing says where"),
        ("--- /dev/null\n+++ b/calc.py\n@@ -0,0 +1 @@\n+x\n", "already exists"),
        (diff("@@\n-import math\n+import os\n@@\n-import math\n+import re\n"), "two hunks change line 1"),
        (block("", "x\n", "calc.py/a.py"), "not a folder"),
        (block("", "\ud800\n", "a.py"), "half of a character"),
        ("diff --git a/calc.py b/calc.py\nBinary files a/calc.py and b/calc.py differ\n", "--binary"),
        (block("import math\n", "") * (MOST_EDITS_OF_A_FILE + 1), "The limit is"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_broken_edit(answer, why):
    assert why in refusal(answer)


def test_a_block_that_changes_nothing_must_still_be_found():
    assert applied(block("    return 1\n", "    return 1\n"), TWINS) == {}
    assert "not found" in refusal(block("absent\n", "absent\n"))


@pytest.mark.parametrize("text", ["a\n\nb\na\n  \nb\n", "a\n\nb\na\r\n\r\nb\r\n", "a\n\nb\na\n\nb"])
def test_what_a_model_cannot_see_does_not_choose_the_place(text):
    assert "2 places" in refusal(block("a\n\nb\n", "c\n"), {"calc.py": text})


def test_a_file_that_only_repeats_itself_is_not_searched_to_its_end():
    assert "many places" in refusal(block("a\n" * 500, "b\n"), {"calc.py": "a\n" * 20_000})


def test_a_name_that_two_files_have():
    assert "x/calc.py, y/calc.py" in refusal(
        block("import math\n", ""), {"x/calc.py": CALC, "y/calc.py": CALC}
    )


def test_one_bad_edit_refuses_them_all():
    good = whole("x = 1\n", "new.py")
    assert applied(good) == {"new.py": "x = 1\n"}
    assert "not found" in refusal(good + block("absent\n", ""))


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("../out.py", "'..'"),
        ("src/../../out.py", "'..'"),
        ("..\\out.py", "'..'"),
        ("/tmp/out.py", "absolute"),
        ("C:/out.py", "absolute"),
        (".git/hooks/a.py", ".git"),
        ("src/.GIT/a.py", ".git"),
        ("link/out.py", "symbolic link"),
        ("link.py", "symbolic link"),
    ],
)
def test_no_path_leads_out_of_the_tree(write, path, why):
    assert why in refusal(write(path), {"calc.py": CALC, "link": None, "link.py": None})


@pytest.mark.parametrize("path", ["LINK/out.py", "Link.py", "cafe\u0301/out.py"])
def test_a_link_is_known_in_any_spelling_that_a_disk_takes_for_it(path):
    files = {"link": None, "link.py": None, "caf\u00e9": None}
    assert "symbolic link" in refusal(envelope(f"*** Add File: {path}\n+x\n"), files)


def test_no_link_is_made():
    answer = "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n"
    assert "symbolic link" in refusal(answer)
