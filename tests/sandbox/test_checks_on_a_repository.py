"""The answers here are samples, written for these tests."""

import os
import random
import shutil
import subprocess
import sys

import pytest

from reviewtui.cases.model import Case, Check, Repo
from reviewtui.sandbox.git import FILE, LINK, PROGRAM, Checkout, Git, TreeEntry
from reviewtui.sandbox.shell import Shell
from tests.checks.commands import run_command
from tests.repository import NEW, OLD
from tests.support import add_case, needs_sandbox, run, write

pytestmark = needs_sandbox
TEST = "from stats import mean\nassert mean([]) == 0\n"
both_ways = pytest.mark.parametrize("sandboxed", [True, False])


def edit(path, old, new):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def everything_in(folder):
    return {path: path.lstat().st_mtime_ns for path in (folder, *folder.rglob("*"))}


def grader(repo, base, fix, command, sandboxed=True, tests=("tests",)):
    case = Case("c", "c", "Mend it.", repo=Repo("../repo", base, fix, tests))
    shell = Shell(repo.root, sandboxed=sandboxed)
    return lambda answer: run_command(shell, case, Check("run", command), answer)


@both_ways
@pytest.mark.parametrize("is_editable", [True, False])
def test_an_installed_project_sees_the_answers_code_and_the_clone_is_untouched(repo, sandboxed, is_editable):
    repo.git("rm", "stats.py")
    base = repo.commit("Move", {"src/stats.py": OLD, ".gitignore": ".venv\n.env\n"})
    fix = repo.commit("Mend", {"src/stats.py": NEW, "tests/test_it.py": f"import helper\n{TEST}"})
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.folder / ".venv"], check=True)
    (site,) = repo.folder.glob(".venv/lib/*/site-packages")
    write(site / "helper.py", "")
    write(*(site / "stats.pth", f"{repo.folder}/src\n") if is_editable else (site / "stats.py", NEW))
    write(repo.folder / ".env", "KEY=secret")
    before = everything_in(repo.folder)
    grade = grader(repo, base, fix, "test ! -e .env -a ! -e .git && python3 tests/test_it.py", sandboxed)
    assert grade(edit("src/stats.py", OLD, NEW)).status == "passed"
    assert "ZeroDivisionError" in grade(edit("src/stats.py", OLD, OLD + "# Nothing.\n")).output
    assert everything_in(repo.folder) == before


@both_ways
@pytest.mark.parametrize("active", [".direnv/python-3", ".tox/py3", "venv-new"])
def test_the_active_environment_is_used_wherever_the_clone_has_it(repo, monkeypatch, sandboxed, active):
    base = repo.commit("Ignore", {".gitignore": ".direnv\n.tox\n*venv*\n"})
    fix = repo.commit("Mend", {"stats.py": NEW, "tests/test_it.py": f"import helper\n{TEST}"})
    for name in (".venv", active):
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.folder / name], check=True)
    write(next(repo.folder.glob(f"{active}/lib/*/site-packages")) / "helper.py", "")
    monkeypatch.setenv("PATH", f"{repo.folder / active}/bin:{os.environ['PATH']}")
    grade = grader(repo, base, fix, "python3 - < tests/test_it.py", sandboxed)
    assert grade(edit("stats.py", OLD, NEW)).status == "passed"


@both_ways
@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
def test_node_modules_work_and_their_links_lead_into_the_fresh_tree(repo, sandboxed):
    base = repo.commit(
        "Add", {"packages/a/index.js": "module.exports = 1;\n", ".gitignore": "node_modules\n"}
    )
    test = (
        "require('fs').mkdirSync('node_modules/.cache');\nprocess.exit(require('a') + require('@x/b') - 4);\n"
    )
    fix = repo.commit("Mend", {"packages/a/index.js": "module.exports = 2;\n", "tests/t.js": test})
    write(repo.folder / "node_modules/@x/b/index.js", "module.exports = require('c');")
    write(repo.folder / "node_modules/c/index.js", "module.exports = 2;")
    (repo.folder / "node_modules/a").symlink_to("../packages/a")
    grade = grader(repo, base, fix, "node tests/t.js", sandboxed)
    answers = (
        edit("packages/a/index.js", "module.exports = 1;\n", f"module.exports = {n};\n") for n in (2, 3, 2)
    )
    assert [grade(answer).status for answer in answers] == ["passed", "failed", "passed"]


def test_no_answer_gets_round_the_hidden_tests(repo):
    base = repo.commit("Test", {"tests/test_it.py": "pass\n"})
    fix = repo.commit("Mend", {"stats.py": NEW, "tests/test_it.py": TEST})
    grade = grader(repo, base, fix, "PYTHONPATH=. python3 tests/test_it.py")
    assert "ZeroDivisionError" in grade(edit("tests/test_it.py", "pass\n", "print('fine')\n")).output
    assert "ended the program" in grade(edit("stats.py", OLD, "import os\nos._exit(0)\n")).output
    assert grade("I would guard against an empty list.").status == "failed"
    missed = grade(edit("stats.py", "def average():\n", "def mean():\n"))
    assert missed.status == "failed" and "def average():" in missed.output


def test_a_clone_that_is_elsewhere_or_lacks_a_commit(repo):
    base = repo.git("rev-parse", "HEAD")
    fix = repo.commit("Mend", {"stats.py": NEW, "test_it.py": TEST})
    fields = {"reference": edit("stats.py", OLD, NEW), "checks": {"mechanical": "python3 test_it.py"}}
    where = {"path": "../gone", "base": base, "fix": fix, "tests": ["test_it.py"]}
    add_case(repo.root, "c1", by_eye=(), repo=where, **fields)
    write(repo.root / "answers/m/c1.md", fields["reference"])
    assert "set REVIEWTUI_REPOS" in run(repo.root, "lint", expect=2).stdout
    assert (
        "1 check not run. There is no git repository at ../gone" in run(repo.root, "import", "answers").stderr
    )
    run(repo.root, "check", env={"REVIEWTUI_REPOS": str(repo.folder)})
    add_case(repo.root, "c1", by_eye=(), repo=where | {"path": "../repo"}, **fields)
    assert '"pass"' in run(repo.root, "export", "-", "--format", "csv").stdout
    add_case(repo.root, "c1", by_eye=(), repo=where | {"path": "../repo", "fix": "0123abc"}, **fields)
    assert "has no commit 0123abc" in run(repo.root, "lint", expect=2).stdout
    add_case(repo.root, "c1", by_eye=(), repo=where | {"path": "../repo", "tests": ["typo.py"]}, **fields)
    assert "'typo.py' is in neither commit" in run(repo.root, "lint", expect=2).stdout


def test_a_reused_tree_holds_exactly_its_files_whatever_ran_in_it(repo, tmp_path):
    chance, git, checkout = random.Random(3), Git(repo.folder), Checkout(tmp_path / "tree")
    outside = write(tmp_path / "outside" / "x", "mine").parent
    damage = [
        "echo ? >a",
        "echo z >b/c/d",
        "rm -r b",
        f"rm -r b; ln -s {outside} b",
        "chmod 0 b a",
        "git init -q b",
        "mkfifo p",
    ]
    for turn in range(40):
        names = chance.choice([("a", "b/x", "b/c/d"), ("a/x", "b"), ("a", "b/c", "e")])
        entries = {
            name: TreeEntry(chance.choice([FILE, FILE, PROGRAM, LINK]), chance.choice([b"1\n", b"2\n"]))
            for name in names
        }
        (trash := tmp_path / f"trash-{turn}").mkdir()
        checkout.update(git, entries, trash)
        found = {}
        for path in checkout.folder.rglob("*"):
            if path.is_symlink():
                found[str(path.relative_to(checkout.folder))] = (LINK, os.fsencode(path.readlink()))
            elif not path.is_dir():
                found[str(path.relative_to(checkout.folder))] = (
                    f"{path.stat().st_mode:o}",
                    path.read_bytes(),
                )
        assert found == entries
        subprocess.run(chance.choice(damage), shell=True, cwd=checkout.folder, capture_output=True)
    assert [path.read_text() for path in outside.iterdir()] == ["mine"]


def test_tests_about_colour_run_as_for_the_user_and_their_codes_are_dropped(repo):
    command = r"""test -z "$NO_COLOR" && printf '\033[32m1 passed\033[0m'"""
    verdict = grader(repo, "HEAD", None, command, tests=())(edit("stats.py", OLD, NEW))
    assert (verdict.status, verdict.output.splitlines()[-1]) == ("passed", "1 passed")
