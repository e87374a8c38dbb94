import pytest

from reviewtui.answers.blocks import blocks_of
from reviewtui.answers.reasoning import split_reasoning
from reviewtui.checks.blocks import NoCodeError, answer_files, extracts


@pytest.mark.parametrize(
    ("answer", "extension", "code"),
    [
        ("```bash\nset -e\ngzip -- *\n```\nRun:\n```bash\n./a.sh\n```", "sh", "set -e\ngzip -- *\n"),
        ("````python\ns = '''\n```\nx\n```\n'''\n````", "py", "s = '''\n```\nx\n```\n'''\n"),
        ("```py\ndef f():\n    '''\n    ```\n    '''\n```", "py", "def f():\n    '''\n    ```\n    '''\n"),
        ("~~~python\nx = 1\n~~~", "py", "x = 1\n"),
        ("1. Do:\n\n    ```python\n    if x:\n        y\n    ```\n2. Done", "py", "if x:\n    y\n"),
        ("- ```python\n  if x:\n      y\n  ```", "py", "if x:\n    y\n"),
        ("> ```python\n> if x:\n>     y\n> ```", "py", "if x:\n    y\n"),
        ("```python\nx = 1\ny = 2", "py", "x = 1\ny = 2\n"),
        ("```Python3 title=a.py\r\nx = 1\r\n```\r\nbye", "py", "x = 1\n"),
        ("```\nmuch longer output\n```\n```py\nx\n```", "py", "x\n"),
        ("```json\n[1, 2, 3]\n```\n```\nx\n```", "py", "x\n"),
        ("```py\na\n```\n```py\nb\n```", "py", "b\n"),
        ("Use ```x``` inline.\n```c++\nint x;\n```", "cpp", "int x;\n"),
        ("x = 1", "py", "x = 1"),
        (" x = 1", "py", "x = 1"),
        ("```\npython\nx = 1\n```", "py", "x = 1\n"),
        ("\n#!/bin/sh\nls", "sh", "#!/bin/sh\nls"),
        ("```py\nthe broken draft(\n```\n</think>\n```py\nx\n```", "py", "x\n"),
        ("```py\nthe broken draft(\n</think>\n```py\nx\n```", "py", "x\n"),
        ("```py\nthe broken draft(\n</think>\n```\nx\n```", "py", "x\n"),
    ],
)
def test_the_code_that_is_checked(answer, extension, code):
    assert extracts(split_reasoning(answer)[0], extension, "longest")[0].code == code


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("first", ("a\n", (0,))),
        ("longest", ("bb\n", (3,))),
        ("last", ("c\n", (6,))),
        ("all", ("a\nbb\nc\n", (0, 3, 6))),
    ],
)
def test_block_chooses(choice, expected):
    (only,) = extracts("```py\na\n```\n```py\nbb\n```\n```py\nc\n```", "py", choice)
    assert (only.code, only.lines) == expected


@pytest.mark.parametrize(
    "answer", ["I cannot help with that", "", " \n", "```bash\n```", "```bash", "```python\nx = 1\n```"]
)
def test_no_code(answer):
    with pytest.raises(NoCodeError, match="No code"):
        answer_files(answer, "bash -n answer.sh", {}, "longest")


@pytest.mark.parametrize(
    ("command", "given", "written"),
    [
        ("python3 test_it.py", ["test_it.py", "data.json"], {"answer.py"}),
        ("sh ./answer.sh && python3 answer.py", [], {"answer.sh", "answer.py"}),
        ("python3 test_answer.py", ["test_answer.py"], {"answer.py"}),
        ("python3 -c 'import answer; answer.go()'", ["helper.py"], {"answer.py"}),
        ("sh answer.sh > answer.out", ["test_it.py"], {"answer.sh"}),
        ("grep -q x answer.md", [], set()),
    ],
)
def test_the_files_that_a_command_gets(command, given, written):
    (files,) = answer_files("```py\nx\n```\n```sh\nls\n```", command, dict.fromkeys(given, ""), "longest")
    assert set(files) == {"answer.md", *written}


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("\n<think>a</think>\n\nb", ("b", "a")),
        ("<think>cut off", ("", "cut off")),
        ("<think>\n</think>b", ("b", None)),
        ("a\n</think>\nb", ("b", "a")),
    ],
)
def test_reasoning_is_taken_out(reply, expected):
    assert split_reasoning(reply) == expected


@pytest.mark.parametrize(
    "reply",
    [
        "Strip `</think>` first.",
        "The </think> tag ends it.",
        "Use <think>a</think>.",
        "```xml\n</think>\n```",
        "--- a/a.txt\n+++ b/a.txt\n@@ -1 +1,2 @@\n one\n+</think>\n",
        "--- a/a.py\n+++ b/a.py\n@@ -1 +1,2 @@\n one\n+END = r</think>x\n",
        "analysisResult = run()\nprint(analysisResult)",
    ],
)
def test_a_tag_that_is_only_talked_about_stays(reply):
    assert split_reasoning(reply) == (reply, None)


@pytest.mark.parametrize("following", ["Then paste it where you need it.", "paste", ""])
def test_the_lines_text_and_copy_in_prose_are_prose(following):
    assert blocks_of(f"The menu has these items:\ntext\nCopy\n{following}") == []
