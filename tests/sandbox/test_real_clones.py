"""Clones as people have them: partial, shallow, another's, with submodules or with .gitattributes."""

import os
import random
import subprocess

import pytest

from reviewtui.cases.model import Case, Check, Repo
from reviewtui.checks.trial import in_tree
from reviewtui.errors import UserError
from reviewtui.sandbox.clones import project_of
from reviewtui.sandbox.git import Checkout, Git, Snapshot
from reviewtui.sandbox.line_ends import conversions
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from tests.checks.commands import run_command
from tests.models.test_working_copy import MEND, ask
from tests.repository import NEW, OLD, Repository
from tests.sandbox.test_checks_on_a_repository import both_ways, edit, grader
from tests.support import add_case, needs_sandbox, write

RIGHT = edit("stats.py", OLD, NEW)


def shell(command, folder):
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)


def cloned(repo, monkeypatch, option):
    """A clone of two commits, and a case on the older one."""
    base, clone = repo.git("rev-parse", "HEAD"), repo.folder.with_name("a clone")
    repo.commit("Mend", {"stats.py": NEW})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", option, "-c", "maintenance.auto=false", f"file://{repo.folder}", str(clone))
    monkeypatch.setenv("REVIEWTUI_REPOS", str(clone))
    return clone, Repo("../a clone", base)


def fault_of(repo, where):
    with pytest.raises(UserError) as caught:
        project_of(repo.root, where).base.read("stats.py")
    return caught.value.title


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
def test_a_partial_clones_remedy_works(repo, monkeypatch, kind):
    _, where = cloned(repo, monkeypatch, f"--filter={kind}")
    said, _, remedy = fault_of(repo, where).partition("run: ")
    assert "partial clone" in said and "warning" not in said
    shell(remedy, repo.root)
    assert project_of(repo.root, where).base.read("stats.py") == OLD.encode()


def test_a_shallow_clones_remedy_works(repo, monkeypatch):
    clone, where = cloned(repo, monkeypatch, "--depth=1")
    assert Git(clone).is_shallow
    shell(fault_of(repo, where).split("run '")[1].split("'")[0], clone)
    assert project_of(repo.root, where).base.read("stats.py") == OLD.encode() and not Git(clone).is_shallow


def test_the_remedy_for_anothers_clone_works(repo, monkeypatch, tmp_path):
    _, where = cloned(repo, monkeypatch, "--quiet")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "settings"))
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    said, _, remedy = fault_of(repo, where).partition("run: ")
    assert "Another user owns" in said
    shell(remedy, repo.root)
    assert project_of(repo.root, where).base.read("stats.py") == OLD.encode()


@pytest.fixture(params=["absorbed", "embedded"])
def with_submodule(repo, tmp_path, request):
    """A commit with the submodule `lib/sub`, whose own history holds more than its files do."""
    (tmp_path / "other").mkdir()
    other = Repository(tmp_path / "other")
    other.commit("HISTORY", {"data.txt": "lent\n"})
    if request.param == "embedded":
        repo.git("clone", str(other.folder), "lib/sub")
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", str(other.folder), "lib/sub")
    return repo.commit("Add", {})


def test_empty_submodules_are_named_until_they_are_checked_out(repo, with_submodule, tmp_path):
    repo.git("clone", ".", str(clone := tmp_path / "clone"))
    assert Git(clone / "lib/sub").empty_submodules() == ["lib/sub"]
    shell("git -c protocol.file.allow=always submodule update --init", clone)
    assert Git(clone).empty_submodules() == []


@needs_sandbox
@both_ways
def test_a_check_borrows_a_submodule(repo, with_submodule, sandboxed):
    confined = " && ! touch lib/sub/x 2>/dev/null && ! grep -r HISTORY . && test ! -e lib/sub/.git/config"
    grade = grader(repo, with_submodule, None, "cat lib/sub/data.txt" + confined * sandboxed, sandboxed, ())
    assert ((verdict := grade(RIGHT)).status, verdict.output) == ("passed", "lent\n")


@needs_sandbox
@pytest.mark.parametrize("reason", ["link", "workspace", "plain files then"])
def test_what_is_not_borrowed_as_a_submodule(repo, with_submodule, tmp_path, reason):
    base, folder = with_submodule, repo.folder / "lib/sub"
    if reason == "link":
        folder.symlink_to(folder.rename(tmp_path / "outside"))
    elif reason == "plain files then":
        repo.git("rm", "--cached", "lib/sub")
        repo.git(
            "update-index", "--add", "--cacheinfo", f"100644,{repo.git('rev-parse', ':stats.py')},lib/sub/a"
        )
        base = repo.git("commit-tree", "-m", "Plain", repo.git("write-tree"))
    project = Project(Git(repo.folder), Repo("", base))
    trial = in_tree(Shell(folder if reason == "workspace" else repo.root), project, project.base.entries)
    assert trial.run(Check("run", "ls -A lib/sub")).ran.output == "a\n" * (reason == "plain files then")


@needs_sandbox
def test_a_command_borrows_a_submodule_without_its_history(repo, with_submodule):
    add_case(repo.root, "a", repo={"path": str(repo.folder), "base": with_submodule})
    look = (
        "cat lib/sub/data.txt; git status -s; git -C lib/sub log; grep -r HISTOR[Y] .; touch lib/sub/x; true"
    )
    text = ask(repo, look).text
    assert text.startswith("lent") and "HISTORY" not in text and "lib/" not in text
    assert not (repo.folder / "lib/sub/x").exists()


@needs_sandbox
def test_a_command_gets_the_dependencies_of_the_cases_folder(repo):
    base = repo.commit("Split", {"api/a": "", "web/a": ""})
    for owner in (".", "api", "web"):
        write(repo.folder / owner / ".venv/pyvenv.cfg", "")
        write(repo.folder / owner / ".venv/bin/tool", f"#!/bin/sh\necho {owner}\n").chmod(0o755)
    add_case(repo.root, "a", repo={"path": str(repo.folder), "base": base, "dir": "web"})
    assert ask(repo, "tool; ls -d api").text == "web\napi"


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


@pytest.mark.parametrize("seed", range(3))
def test_a_reused_tree_has_the_line_ends_of_a_real_checkout(repo, tmp_path, seed):
    chance, git, checkout = random.Random(seed), Git(repo.folder), Checkout(tmp_path / "tree")
    pieces = [b"a\n"] * 6 + [b"x" * 127 + b"\n"] * 4 + [b"\r\n", b"\r", b"\0", b"\x01", b"\x1a", b"\xe9\t"]
    names = [f"{folder}{n} é.{kind}" for folder in ("", "d/") for kind in ("bat", "txt") for n in range(12)]
    for name in names:
        write(repo.folder / name, b"".join(chance.choices(pieces, k=chance.randrange(6))))
    write(repo.folder / ".git/info/attributes", "* -text\n")
    patterns = ["*", "*.bat", "d/**", "1*"]
    states = ["eol=crlf"] * 4 + [
        "text=auto eol=crlf",
        "text=auto",
        "text",
        "binary",
        "-crlf",
        "eol=lf",
        "!eol",
    ]
    for turn in range(8):
        rules = {
            name: "".join(f"{chance.choice(patterns)} {chance.choice(states)}\n" for _ in range(turn % 4))
            for name in (".gitattributes", "d/.gitattributes")
        }
        entries = Snapshot(git, repo.commit("Rules", rules)).entries
        repo.git("clone", ".", str(real := tmp_path / f"real-{turn}"))
        checkout.update(git, entries, tmp_path, conversions(git, entries))
        assert files_in(checkout.folder) == files_in(real)


@needs_sandbox
def test_an_edited_file_gets_its_line_ends_and_no_filter_runs(repo, tmp_path):
    base = repo.commit("Rules", {".gitattributes": "*.py eol=crlf filter=x\n"})
    repo.git("config", "filter.x.smudge", f"touch {tmp_path}/filtered")
    case = Case("c", "c", "", repo=Repo("../repo", base))
    verdict = run_command(Shell(repo.root), case, Check("run", r"tr '\r' '~' <stats.py"), RIGHT)
    assert verdict.output == NEW.replace("\n", "~\n") and not os.path.lexists(tmp_path / "filtered")


@needs_sandbox
@pytest.mark.parametrize("attribute", ["-diff", "binary"])
def test_source_that_is_marked_as_binary_is_still_text(repo, attribute):
    secret = "hT7" + "qLx92mPz4Rw"
    base = repo.commit("Mark", {".gitattributes": f"*.py {attribute}\n", "db.py": f"password = '{secret}'\n"})
    assert secret in Project(Git(repo.folder), Repo("", base)).secrets_anywhere
    add_case(repo.root, "a", repo={"path": str(repo.folder), "base": base})
    assert "+    return sum(items) / max(1, len(items))" in ask(repo, MEND).text
