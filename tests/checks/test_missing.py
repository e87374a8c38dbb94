"""Only what the command itself lacks makes a check `not_run`."""

import os
import random

import pytest
from msgspec.structs import astuple

from reviewtui.cases.model import Case, Check
from reviewtui.checks.missing import HINT, programs_of
from reviewtui.sandbox.shell import Shell
from tests.checks.commands import run_command
from tests.support import needs_sandbox, write

pytestmark = needs_sandbox


def check(root, command, code):
    return run_command(
        Shell(root), Case("c1", "general", "Why?"), Check("run", command), f"```sh\n{code}\n```"
    )


@pytest.mark.parametrize(
    "command",
    [
        "sh answer.sh",
        "python3 -m json.tool --help && sh answer.sh",
        ". ./answer.sh && greet",
        "sh answer.sh || greet",
        "greet() { sh answer.sh; }; greet",
        "if command -v greet; then greet; fi; sh answer.sh",
        "sh answer.sh <<EOF\ngreet\nEOF",
        "sh answer.sh && /tmp/greet",
        "PATH=.:$PATH; sh answer.sh && greet",
    ],
)
def test_nothing_that_an_answer_says_makes_it_not_run(tmp_path, command):
    said = [f"{name}: not found" for name in ("sh", "python3", "greet", "/tmp/greet")]
    code = "".join(f"echo '{line}'\n" for line in [*said, "python3: No module named json.tool"])
    assert check(tmp_path, command, code + "exit 127").status == "failed"


@pytest.mark.parametrize(
    "command",
    ["! absent answer.sh 2>&1 | grep SC2086", "sh answer.sh && absent", "absent answer.sh || exit 1"],
)
def test_a_missing_program_is_named_even_where_its_complaint_is_hidden(tmp_path, command):
    assert astuple(check(tmp_path, command, "true"))[:2] == ("not_run", "'absent' is not installed.")


def test_a_shim_without_its_program_is_not_installed(tmp_path, monkeypatch):
    shim = write(tmp_path / "env/shims/python2", "#!/bin/sh\nexit 127")
    shim.chmod(0o755)
    monkeypatch.setenv("PATH", f"{shim.parent}:{os.environ['PATH']}")
    assert astuple(check(tmp_path / "work", "python2 answer.sh", "true"))[:2] == (
        "not_run",
        "'python2' is not installed.",
    )


@pytest.mark.parametrize(
    ("command", "programs"),
    [
        ("A=1 timeout -s KILL 5 go test 2>&1 | tail", ["timeout", "go", "tail"]),
        ('test "$(sh a.sh)" = ";" # or; not', ["sh"]),
        ('test "$(python3 -c "print(f(g(1)))")" = ")"', ["python3"]),
        ("[[ -n $a && b == $c ]] && ls", ["ls"]),
        ("x=$(sh a.sh) y; echo $((n + (1))) z", ["sh", "y"]),
        ("case $1 in\n a|b) one;;\n c) two;;\nesac; three", ["one", "two", "three"]),
        ("for f in a b; do >out wc $f; done", ["wc"]),
        ("python3 - <<'EOF' && ls\nimport x\nEOF\ncat", ["python3", "ls", "cat"]),
    ],
)
def test_programs_are_told_from_other_words(command, programs):
    assert programs_of(command) == programs


def test_any_line_can_be_read():
    chance = random.Random(1)
    pieces = [*"()'\"`\\{}$;|&<>#\n a", "$(", "<<", "case ", " in ", "[[ ", " ]]"]
    for _ in range(3000):
        line = "".join(chance.choices(pieces, k=chance.randrange(16)))
        assert all(program.isalpha() for program in programs_of(line))


def test_the_hint_blames_only_a_file_that_the_case_lacks(tmp_path):
    starter = "touch 'a b.log' && bash answer.sh && test -f 'a b.log.gz'"
    verdict = check(tmp_path, starter, "for f in $(ls *.log); do gzip $f; done")
    assert verdict.status == "failed" and "No such file" in verdict.output and HINT not in verdict.output
    assert f"{HINT}'in.txt'" in check(tmp_path, "sh answer.sh < in.txt", "cat").output
