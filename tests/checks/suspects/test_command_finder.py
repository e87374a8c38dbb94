import os
import shutil
import sys

import pytest

from reviewtui.cases.model import Case
from reviewtui.checks.suspects.commands import CommandFinder
from reviewtui.checks.suspects.lookup import subject_of
from reviewtui.sandbox.shell import Shell
from tests.support import REPOSITORY, needs_sandbox, write

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or not shutil.which("git"), reason="needs GNU and git"
)


@pytest.fixture(scope="module")
def finder(tmp_path_factory):
    return CommandFinder(tmp_path_factory.mktemp("workspace"), Shell(REPOSITORY))


def found(finder, text):
    (suspects,) = finder.find([subject_of(Case("a", "general", "How?"), text)])
    return suspects


@needs_sandbox
@pytest.mark.parametrize(
    ("code", "line"),
    [
        ("sort --made-up f", 1),
        ("cat f | sudo -u me env A=1 sort --made-up=3", 1),
        ("a=$(ls | xargs -n 1 sort --made-up)", 1),
        ("# sort --made-up\nsort --reverse \\\n  --made-up f", 3),
        ("$ ls\nsort --made-up\n$ sort --made-up", 3),
        ("git -C here commit -m 'a b' --made-up", 1),
    ],
)
def test_an_invented_option_is_found_on_its_line(finder, code, line):
    assert [(each.text, each.line) for each in found(finder, f"```\n{code}\n```")] == [("--made-up", line)]


@needs_sandbox
@pytest.mark.parametrize(
    "code",
    [
        "sort --numeric --reverse f",
        "git commit --no-signoff --allow-empty",
        "git log --oneline --first-parent",
        "grep -e --made-up f",
        "rm -- --made-up",
        "git bisect run ./t --made-up",
        "nice ./script --made-up",
        "cat <<END\nsort --made-up\nEND",
        "echo 'sort --made-up'",
        "sort() { :; }\nsort --made-up",
        "# On macOS:\nsort --made-up",
        "# With git 99.1\ngit commit --made-up",
        "not-installed-here --made-up",
        "diff --git a/f b/f",
    ],
)
def test_it_is_silent_where_it_cannot_tell(finder, code):
    assert found(finder, f"```bash\n{code}\n```") == []


@needs_sandbox
def test_the_reason_has_the_version_and_the_nearest_option(finder):
    (suspect,) = found(finder, "Use `sort --reverse-all`.")
    assert suspect.why.startswith("sort ") and suspect.why[5].isdigit()
    assert suspect.why.endswith("the nearest is --reverse")


def test_nothing_runs_outside_a_sandbox(tmp_path, monkeypatch):
    script = f"#!{sys.executable}\nopen({str(tmp_path / 'ran')!r}, 'w')\nOPTIONS = ['--real']\n"
    write(tmp_path / "bin" / "tool", script).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for shell in (None, Shell(tmp_path, sandboxed=False)):
        assert found(CommandFinder(tmp_path, shell), "`tool --made-up`") == []
    assert not (tmp_path / "ran").exists()
