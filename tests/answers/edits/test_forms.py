"""Edits as models write them."""

import pytest

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import CHECKOUT_DIFF, FileChange, NoEditError, edit_hash
from tests.answers.edits.trees import CALC, FIXED, MemoryTree, applied, block, diff, envelope, whole

LINES = " def add(a, b):\n-    return a - b\n+    return a + b\n"
HUNK = f"@@ -4,2 +4,2 @@\n{LINES}"
BARE = f"--- a/calc.py\n+++ b/calc.py\n{HUNK}"
BLOCK = block("    return a - b\n", "    return a + b\n")
FIXES = {
    "diff": diff(HUNK),
    "wrong counts": diff(f"@@ -4,9 +4,1 @@\n{LINES}"),
    "counts too low": diff(f"@@ -4,1 +4,1 @@\n{LINES}"),
    "wrong start": diff(f"@@ -70,2 +70,2 @@\n{LINES}"),
    "no numbers": diff(f"@@ ... @@\n{LINES}"),
    "no header": diff(LINES),
    "an idle hunk": diff(f"@@ -1 +1 @@\n import maths\n{HUNK}"),
    "blank context without its space": diff(f"@@ -4,5 +4,5 @@\n{LINES}\n\n def root(a):\n"),
    "a blank line too few": diff(f"@@ ... @@\n{LINES}\n def root(a):\n"),
    "no fence": f"Try this.\n\n{BARE}\n- It adds.\n- It is short.\n",
    "patch tags": f"<patch>\n{BARE}</patch>\n",
    "a diff under a name": f"In `calc.py`:\n\n```diff\n{LINES}```\n",
    "in a list": "1. Fix it:\n\n" + "".join(f"   {line}\n" for line in diff(HUNK).splitlines()),
    "block": BLOCK,
    "block without the indent": block("return a - b\n", "return a + b\n"),
    "block with more indent": block("        return a - b\n", "        return a + b\n"),
    "name in the fence": BLOCK.replace("calc.py\n```\n", "```python\ncalc.py\n"),
    "bold name": BLOCK.replace("calc.py", "**`calc.py`**"),
    "source tags": BLOCK.replace("```", "<source>", 1).replace("```", "</source>"),
    "shell commands beside it": f"{BLOCK}\nThen run `calc.py`:\n\n```bash\npython calc.py\n```\n",
    "whole": whole(FIXED),
    "whole in tags": f"calc.py\n<source>\n{FIXED}</source>\n",
    "whole in tags with a language": f"calc.py\n<source>python\n{FIXED}</source>\n",
    "whole, named in a comment": f"```python\n# calc.py\n{FIXED}```\n",
    "whole, named in a sentence": f"Here is the fixed `calc.py`:\n\n```python\n{FIXED}```\n",
    "after a quotation": f"The bug is in `calc.py`:\n\n```python\n    return a - b\n```\n\n{BLOCK}",
    "after thinking": f"<think>\n{block('import math' + chr(10), '')}</think>\n{BLOCK}",
    "said twice": f"{diff(HUNK)}\nThe result:\n\n{whole(FIXED)}",
    "envelope": envelope(f"*** Update File: calc.py\n@@\n{LINES}"),
}
every_fix = pytest.mark.parametrize("answer", FIXES.values(), ids=FIXES)


@every_fix
def test_each_form_makes_the_same_change(answer):
    assert applied(answer) == {"calc.py": FIXED}


@every_fix
def test_an_answer_saved_with_crlf_leaves_the_files_endings(answer):
    assert applied(answer.replace("\n", "\r\n")) == {"calc.py": FIXED}


@every_fix
def test_a_file_keeps_its_crlf_and_bom(answer):
    before, after = ("\ufeff" + text.replace("\n", "\r\n") for text in (CALC, FIXED))
    assert applied(answer, {"calc.py": before}) == {"calc.py": after}


def test_hunks_may_be_out_of_order():
    answer = diff(f"{HUNK}@@ -1 +1 @@\n-import math\n+import cmath as math\n")
    assert applied(answer) == {"calc.py": FIXED.replace("import math", "import cmath as math")}


def test_a_block_sees_the_blocks_before_it():
    answer = BLOCK + block("    return a + b\n", "    return b + a\n")
    assert applied(answer) == {"calc.py": CALC.replace("a - b", "b + a")}


@pytest.mark.parametrize(
    "answer",
    [
        block("", "X = 1\n", "pkg/new.py"),
        block("", "X = 1\n", "pkg\\new.py"),
        diff("@@ -0,0 +1 @@\n+X = 1\n", "pkg/new.py"),
        "--- /dev/null\n+++ b/pkg/new.py\n@@ -0,0 +1,5 @@\n+X = 1\n",
        whole("X = 1\n", "pkg/new.py"),
        envelope("*** Add File: pkg/new.py\n+X = 1\n"),
    ],
)
def test_a_new_file(answer):
    assert applied(answer) == {"pkg/new.py": "X = 1\n"}


def test_forms_mix_with_deletions_and_renames():
    files = {"calc.py": CALC, "a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n", "d.txt": "d\n"}
    answer = "\n".join(
        [
            BLOCK,
            "```diff\n--- a/a.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n```\n",
            whole("X = 1\n", "new.py"),
            "```diff\ndiff --git a/b.txt b/e.txt\nrename from b.txt\nrename to e.txt\n```\n",
            envelope("*** Delete File: c.txt\n*** Update File: d.txt\n*** Move to: f.txt\n@@\n-d\n+f\n"),
        ]
    )
    written = {"calc.py": FIXED, "new.py": "X = 1\n", "e.txt": "b\n", "f.txt": "f\n"}
    assert applied(answer, files) == written | dict.fromkeys(["a.txt", "b.txt", "c.txt", "d.txt"])


def test_a_quoted_log_is_not_written():
    quoted = "The `out.txt` file contains this error:\n\n```\nboom\n```\n"
    assert applied(quoted + BLOCK) == {"calc.py": FIXED}
    assert applied(quoted + BLOCK, {"calc.py": CALC, "out.txt": ""}) == {"calc.py": FIXED}
    assert applied("Create a file `out.txt` that contains:\n\n```\nboom\n```\n") == {"out.txt": "boom\n"}


def test_a_path_may_lack_its_folders():
    assert applied(BLOCK, {"src/calc.py": CALC}) == {"src/calc.py": FIXED}


def test_a_missing_final_newline_stays_missing():
    assert applied(block("b\n", "c\n"), {"calc.py": "a\nb"}) == {"calc.py": "a\nc"}


def test_bytes_that_are_not_utf8_are_kept():
    tree = MemoryTree({"calc.py": b"# caf\xe9\nx = 1\n"})
    (change,) = changes_in(block("# caf\ufffd\nx = 1\n", "# caf\ufffd\nx = 2\n"), tree)
    assert change.after == b"# caf\xe9\nx = 2\n"


def test_an_underline_is_not_the_divider():
    answer = block("Install\n=======\nold\n", "Install\n=======\nnew\n", "a.rst")
    assert applied(answer, {"a.rst": "Install\n=======\nold\n"}) == {"a.rst": "Install\n=======\nnew\n"}


def test_a_markdown_file_keeps_its_own_fences():
    page = "# Use\n\n```sh\nmake\n```\n\nDone.\n"
    assert applied(whole(page, "USE.md")) == {"USE.md": page}


def test_only_the_diff_of_an_agents_checkout_counts():
    talk = whole("X = 1\n", "plan.py") + block("not there\n", "")
    assert applied(f"{talk}\n{CHECKOUT_DIFF}\n\n{diff(HUNK)}") == {"calc.py": FIXED}
    with pytest.raises(NoEditError):
        applied(f"{BLOCK}\n{CHECKOUT_DIFF}\n")


@pytest.mark.parametrize(
    "answer",
    ["", "Use a plus.", "```python\nx = 1\n```\n", "Run `calc.py`:\n\n```sh\npython calc.py\n```\n"],
)
def test_talk_is_no_edit(answer):
    with pytest.raises(NoEditError):
        applied(answer)


def test_a_heading_in_the_new_lines_is_not_the_divider():
    new = 'def add(a, b):\n    """\nReturns\n=======\nThe sum.\n"""\n'
    assert applied(block("def add(a, b):\n", new)) == {"calc.py": CALC.replace("def add(a, b):\n", new)}


def test_a_unique_search_may_end_in_the_middle_of_a_line():
    answer = block("def add(a, b):\n    return a -\n", "def add(a, b):\n    return a +\n")
    assert applied(answer) == {"calc.py": FIXED}


def test_an_edits_hash_is_the_one_that_stored_results_hold():
    changes = [FileChange("é.sh", None, b"\xff", "old.sh", True), FileChange("a.py", b"1\n", b"2\n")]
    assert edit_hash(changes) == "a663e2a021454f86"
