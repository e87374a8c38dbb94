"""The answers here are samples, written for these tests."""

import shutil

import pytest

from reviewtui.cases.model import Case, Check
from reviewtui.checks.early_exit import ENDED_EARLY
from reviewtui.sandbox.shell import Shell
from tests.checks.commands import run_command
from tests.support import REPOSITORY, SHARED_DATA, needs_sandbox, needs_shared_data, run
from tests.support import cards as cards_of

pytestmark = needs_sandbox
FILES = {
    "py": {"test.py": "from answer import *\nassert double(4) == 8\n", "tail.py": "assert double(4) == 8\n"},
    "js": {
        "test.js": "const double = require('./answer');\nif (double(4) !== 8) process.exit(1);\n"
        "process.exit(0);\n",
        "tail.js": "if (double(4) !== 8) process.exit(1);\n",
    },
    "sh": {"test.sh": '. ./answer.sh\ndouble 4 >out\n[ "$(cat out)" = 8 ] || exit 1\nexit 0\n'},
    "c": {"test.c": "int twice(int);\nint main() { return twice(4) != 8; }\n"},
}


@pytest.fixture
def shell(python_on_path):
    return Shell(REPOSITORY)


def verdict(shell, language, command, code, files=None, **options):
    if not shutil.which({"js": "node", "c": "cc"}.get(language, "sh")):
        pytest.skip(f"nothing runs {language} here")
    case = Case("c", "c", "Double it.", check_files=FILES[language] if files is None else files)
    return run_command(shell, case, Check("run", command, **options), f"```{language}\n{code}\n```")


@pytest.mark.parametrize(
    ("language", "command", "code"),
    [
        ("py", "python3 test.py", "import sys\nsys.exit(0)"),
        ("py", "PYTHONPATH=. python3 test.py && echo ok", "from __future__ import annotations\nexit()"),
        ("py", "python3 test.py", "raise SystemExit"),
        ("py", "python3 test.py", "import os\nos._exit(0)"),
        ("py", "python3 test.py", "import os\nos.execv('/bin/true', ['true'])"),
        ("py", "python3 test.py", "import atexit, os\natexit.register(os._exit, 0)"),
        (
            "py",
            "python3 test.py",
            "import unittest\nclass T(unittest.TestCase):\n  def test(s): pass\nunittest.main(__name__)",
        ),
        ("py", "python3 test.py", "def double(n):\n    quit()"),
        ("py", "python3 -m test", "exit(0)"),
        ("py", "cat answer.py tail.py >all.py; python3 all.py", "if __name__ == '__main__':\n    exit(0)"),
        ("py", "cat answer.py tail.py | python3", "exit(0)"),
        ("py", "python3 -c 'exec(open(\"answer.py\").read()); assert 0'", "exit(0)"),
        ("js", "node test.js", "process.exit(0)"),
        ("js", "node test.js", "const {exit} = require('process');\nmodule.exports = () => exit();"),
        ("js", "cat answer.js tail.js >all.js && node all.js", "process.exit(0)"),
        ("js", "cat answer.js tail.js | node", "process.exit(0)"),
        ("sh", "sh test.sh", "exit 0"),
        ("sh", "bash test.sh", "#!/bin/bash\ntrue && exit"),
        ("sh", "bash test.sh", "double() { exit 0; }"),
        ("sh", ". ./answer.sh; false", "exit 0"),
        ("c", "cc answer.c test.c && ./a.out", "#include <stdlib.h>\nint twice(int n) { exit(0); }"),
    ],
)
def test_an_answer_that_ends_the_tests_fails(shell, language, command, code):
    result = verdict(shell, language, command, code)
    assert (result.status, result.output.strip().splitlines()[-1]) == ("failed", ENDED_EARLY)


@pytest.mark.parametrize(
    ("language", "command", "code"),
    [
        ("py", "python3 answer.py", "import sys\nsys.exit(0)"),
        ("py", "python3 -m answer", "import sys\nsys.exit(0)"),
        ("py", "cp answer.py x.py; python3 <x.py", "import sys\nsys.exit(0)"),
        ("py", "python3 test.py", "double = lambda n: 2 * n\nif __name__ == '__main__':\n    exit(0)"),
        ("py", "python3 -c 'import answer; answer.main()'", "def main():\n    exit(0)"),
        (
            "py",
            "python3 -c 'import answer\ntry: answer.f()\nexcept SystemExit: pass\nexit(0)'",
            "f = lambda: exit(0)",
        ),
        ("py", 'python3 -c \'import runpy; runpy.run_path("answer.py", None, "__main__")\'', "exit(0)"),
        ("py", "python3 test.py", "import os\nif not os.fork(): os._exit(0)\ndouble = lambda n: 2 * n"),
        ("py", "[ $(wc -l <answer.py) = 1 ] && python3 answer.py", "exit(0)"),
        ("js", "node answer.js", "process.exit(0)"),
        ("js", "node <answer.js", "process.exit(0)"),
        (
            "js",
            "node test.js",
            "module.exports = (n) => n * 2;\nif (require.main === module) process.exit(0);",
        ),
        ("sh", "sh answer.sh && ./answer.sh && cp answer.sh x && sh x", "#!/bin/sh\nexit 0"),
        ("sh", "sh test.sh", "double() { [ $1 ] || exit 0; echo $(($1 * 2)); }\nreturn"),
        ("sh", "sh test.sh", "double() (echo $(($1 * 2)); exit 0)"),
        ("c", "cc answer.c && ./a.out", "#include <stdlib.h>\nint main() { exit(0); }"),
    ],
)
def test_a_script_that_is_meant_to_exit_passes(shell, language, command, code):
    files = {} if language == "c" else None
    assert verdict(shell, language, command, code, files).status == "passed"


def test_expect_needs_its_text_and_a_clean_exit(shell):
    def status(code):
        return verdict(shell, "sh", "sh answer.sh", code, expect="all done").status

    assert status("seq 9000; echo all done; seq 9000") == "passed"
    assert [status("echo nearly"), status("echo all done; exit 1")] == ["failed", "failed"]


@needs_shared_data
def test_every_awkward_answer_gets_what_its_name_says(tmp_path):
    root = shutil.copytree(SHARED_DATA / "awkward" / "code", tmp_path / "code")
    run(root, "import", "answers")
    (card,) = cards_of(root).values()
    assert len(card["models"]) == len(list((root / "answers").iterdir()))
    for row in card["models"]:
        assert row["passed"] == row["name"].startswith("pass"), row["name"]
