"""The answers here are samples, written for these tests."""

import random
from itertools import permutations

import pytest

from reviewtui.checks.blocks import answer_files, explanation

RIGHT = "def double(n):\n    return n * 2\n"
WRONG = "def double(n):\n    # A first try, which adds two.\n    total = n + 2\n    return total\n"
USAGE = "for number in (1, 2, 3, 4):\n    print('twice', number, 'is', double(number), 'as expected')\n"
TEST = {"test_it.py": "from answer import double\nassert double(4) == 8\n"}


def fenced(code, label="python"):
    return f"```{label}\n{code}```\n"


def readings_of(answer, command="python3 test_it.py", given=TEST, prompt=""):
    readings = answer_files(answer, command, given, "", prompt)
    return [{name: each.code for name, each in files.items()} for files in readings]


def files_of(*arguments, **options):
    (only,) = readings_of(*arguments, **options)
    return only


@pytest.mark.parametrize(
    "answer",
    [
        fenced(RIGHT) + "Use it:\n" + fenced(USAGE),
        fenced(RIGHT) + fenced(">>> double(4)\n8\n>>> double(100000000000000)\n200000000000000\n"),
        fenced(RIGHT, "") + fenced("twice 1 is 2 as expected\ntwice 2 is 4 as expected\n", ""),
        fenced(RIGHT, "") + fenced(USAGE),
        fenced(RIGHT, "text"),
        fenced(RIGHT) + fenced("def test_double():\n    assert double(2) == 4\n    assert double(3) == 6\n"),
        fenced(RIGHT) + "The signature:\n" + fenced("def double(n):\n    pass\n"),
        fenced(RIGHT) + "With a test:\n" + fenced(RIGHT + "\nassert double(2) == 5\n"),
        fenced(RIGHT) + "Again:\n```python\ndef double(n):\n    return max(",
        fenced(RIGHT) + fenced("n = int(input())\nprint(double(n))\n"),
        fenced(RIGHT) + fenced("from solution import double\nprint(double(1), double(2), double(3))\n"),
        RIGHT + "```\nIt doubles.\n" + fenced(USAGE),
        "Here is the function:\n\n" + RIGHT + "\nIt doubles the number.",
        f"[PYTHON]\n{RIGHT}[/PYTHON]",
        f"Sure: ```python\n{RIGHT}```",
        f"```python\n{RIGHT.rstrip()}```\nIt prints:\n```\n8\n```",
        f"```python\n{RIGHT}``` That is all.\n" + fenced(USAGE),
        f"```markdown\n# Title\n\n{fenced(RIGHT)}\n{fenced(USAGE)}```",
        f"python\nCopy\nEdit\n{RIGHT}Use it so:\n\npython\nCopy\nEdit\n{USAGE}",
        f"pythonCopy code\n{RIGHT}\nThat works.",
        f"<thought>\n{fenced(WRONG)}</thought>\n{fenced(RIGHT)}",
    ],
)
def test_the_solution_is_found(answer):
    assert files_of(answer)["answer.py"] == RIGHT


def test_the_prompts_code_is_not_the_solution_wherever_it_stands():
    marked = WRONG.replace("n + 2", "n + 2  # here")
    for blocks in permutations([fenced(marked), fenced(RIGHT), fenced(USAGE)]):
        assert files_of("".join(blocks), prompt=f"It's broken:\n{fenced(WRONG)}")["answer.py"] == RIGHT


@pytest.mark.parametrize(
    "words", ["Option:", "Final version:", "Avoid this:", "Alternatively:", "最终版本："]
)
def test_each_version_is_a_reading_whatever_is_said_of_it(words):
    guesses = [f"def double(n):\n    return n {sign} 2\n" for sign in "+*-"]
    for order in permutations(guesses):
        answer = "".join(f"{words}\n{fenced(code)}" for code in order)
        assert tuple(each["answer.py"] for each in readings_of(answer)) == order


def test_a_helper_that_is_mended_later_is_a_reading():
    first = "def two():\n    return 3\n\ndef double(n):\n    return n * two()\n"
    results = []
    for files in readings_of(fenced(first) + fenced("def two():\n    return 2\n")):
        exec(files["answer.py"], names := {})
        results.append(names["double"](4))
    assert results == [12, 8]


def test_scripts_may_be_alternatives_or_steps():
    readings = readings_of(fenced("mkdir a\n", "sh") + fenced("touch a/b\n", "sh"), "sh answer.sh", {})
    assert [each["answer.sh"] for each in readings] == ["mkdir a\n", "touch a/b\n", "mkdir a\ntouch a/b\n"]


def test_helpers_and_imports_come_along_in_any_order():
    blocks = [
        fenced("import operator\n"),
        fenced("FACTOR = 2\n"),
        fenced("def times(a, b):\n    return operator.mul(a, b)\n\nprint(times(1))\n"),
        fenced("def double(n):\n    return times(n, FACTOR)\n"),
        fenced("n = int(input())\nresult = double(n)\n"),
    ]
    shuffler = random.Random(1)
    for _ in range(30):
        shuffler.shuffle(blocks)
        exec(files_of("".join(blocks))["answer.py"], names := {})
        assert names["double"](4) == 8


def test_a_later_fix_replaces_only_its_function():
    test = {"test_it.py": "from answer import double, half"}
    answer = fenced(WRONG + "\ndef half(n):\n    return n / 2\n") + "The fix:\n" + fenced(RIGHT)
    exec(readings_of(answer, given=test)[-1]["answer.py"], names := {})
    assert (names["double"](4), names["half"](4)) == (8, 2)


@pytest.mark.parametrize(
    ("label", "extension", "solution", "usage"),
    [
        ("javascript", "js", "const double = (n) => n * 2;\n", "console.log(double(1), double(2));\n"),
        ("ts", "ts", "export function double(n: number) {\n  return n * 2;\n}\n", "log(double(1));\n" * 9),
        ("bash", "sh", "double() {\n  echo $(($1 * 2))\n}\n", 'echo "twice one is $(double 1)"\n' * 3),
        (
            "c",
            "c",
            "long double_(int n)\n{\n  return n * 2;\n}\n",
            "int main() {\n" + "double_(1);\n" * 9 + "}\n",
        ),
        (
            "go",
            "go",
            "func double(n int) int {\n\treturn n * 2\n}\n",
            "func main() {\n" + "double(1)\n" * 9 + "}\n",
        ),
        (
            "rust",
            "rs",
            "pub fn double(n: i32) -> i32 { n * 2 }\n",
            "fn main() {\n" + "double(1);\n" * 9 + "}\n",
        ),
        ("ruby", "rb", "def double(n)\n  n * 2\nend\n", "puts double(1)\n" * 9),
        (
            "java",
            "java",
            "class Twice {\n  int of(int n) { return n; }\n}\n",
            "class Demo {\n" + "Twice t;\n" * 9 + "}\n",
        ),
    ],
)
def test_other_languages(label, extension, solution, usage):
    test = {f"test.{extension}": "  check(double(4), double_(4), Twice.of(4))"}
    assert (
        files_of(fenced(solution, label) + fenced(usage, label), "make", test)[f"answer.{extension}"]
        == solution
    )


def test_a_script_is_told_from_how_to_run_it_and_from_its_excerpts():
    script = "#!/bin/sh\nwc -l <in\n"
    launch = "chmod +x count_the_lines.sh\n./count_the_lines.sh some_long_file_name.txt\n"
    answer = fenced(script, "sh") + fenced(launch, "sh") + fenced("wc -l <in\n", "sh")
    assert files_of(answer, "sh answer.sh", {})["answer.sh"] == script


@pytest.mark.parametrize(
    "heading",
    [
        "**{0}**\n```python\n",
        "### 1. `{0}`\n\n```python\n",
        "Then put this in a file called `{0}`:\n```python\n",
        "```python title={0}\n",
        "```python:{0}\n",
        "```python\n# File: {0}\n",
    ],
)
def test_headed_blocks_become_the_files_that_are_used(heading):
    written = {
        "a.py": "import b",
        "b.py": "x = 1",
        "unused.py": "y = 2",
        "test_it.py": "",
        "unittest.py": "z = 3",
    }
    answer = "".join(f"{heading.format(name)}{code}\npass\n```\n" for name, code in written.items())
    files = files_of(answer, given={"test_it.py": "import unittest, a"})
    assert set(files) == {"answer.md", "a.py", "b.py"}
    assert files["b.py"].endswith("x = 1\npass\n")


def test_a_heading_leads_nowhere_outside():
    answer = "".join(
        f"{name}\n{fenced(RIGHT)}"
        for name in ("../a.py", "/tmp/a.py", "x/../../a.py", "test_it.py/a.py", "é" * 140 + "/a.py")
    )
    assert set(files_of(answer, given={"test_it.py": "import a, answer"})) == {"answer.md", "answer.py"}


def test_a_command_that_imports_the_answer_gets_it_without_any_file():
    assert files_of(fenced(RIGHT), "python3 -c 'from answer import double'", {})["answer.py"] == RIGHT


def test_the_reason_names_the_line():
    _, files = answer_files(fenced(WRONG) + fenced(RIGHT) + fenced(USAGE), "python3 test_it.py", TEST, "")
    assert explanation(files) == ("answer.py is from line 7: it defines double, which the check uses.")
