"""A command on a repository case: what it can see, and what becomes its edit."""

import random
import shutil

import pytest

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import CHECKOUT_DIFF
from reviewtui.cases.model import Repo
from reviewtui.models.working_copy import WorkingCopy
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.project import Project
from tests.models.asking import answers, evidence, failures
from tests.repository import NEW, OLD
from tests.support import add_case, needs_sandbox, run, write

pytestmark = needs_sandbox
MEND = "sed -i.orig 's/len(items)/max(1, &)/' stats.py"


@pytest.fixture
def case(repo):
    base = repo.commit("Test", {"check.py": "pass\n"})
    fix = repo.commit(
        "Mend", {"stats.py": NEW, "check.py": "import stats\nassert stats.mean([]) == 0  # HIDDEN\n"}
    )
    where = {"path": str(repo.folder), "base": base, "fix": fix, "tests": ["check.py"]}
    add_case(repo.root, "a", repo=where, checks={"mechanical": [{"run": "python3 check.py"}]})
    return repo


def ask(repo, command, **options):
    run(repo.root, "run", "m", "--command", command, **options)
    return answers(repo.root).get("a")


def status(repo):
    each = evidence(repo.root)["a"]
    (check,) = each.case.checks
    return each.result(each.answers["m", 1].ref, check).status


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (f"{MEND}; mkdir __pycache__; touch __pycache__/x.pyc; echo mine >check.py", "passed"),
        (f"{MEND}; git checkout -qb other; git commit -qam Mend; git init -q inner", "passed"),
        (f"{MEND}; rm -rf .git; printf '```diff\\n--- a/x\\n+++ b/x\\n@@ -1 +1 @@\\n-a\\n'", "passed"),
        (f"printf 'stats.py\\n```python\\n%s```' '{NEW}'", "passed"),
        ("echo >>stats.py; echo pass >check.py", "failed"),
        ("echo Done.", "failed"),
    ],
)
def test_what_it_changed_or_else_printed_is_graded_by_the_hidden_tests(case, command, expected):
    text = ask(case, command).text
    assert status(case) == expected
    assert not any(name in text for name in ("pycache", ".orig", "check.py", "inner"))


def test_nothing_leads_to_the_fix_and_the_clone_is_not_written_to(case):
    def files():
        return {path: path.read_bytes() for path in case.folder.rglob("*") if path.is_file()}

    before, git = files(), case.folder / ".git"
    names = {
        "GIT_DIR": git,
        "GIT_ALTERNATE_OBJECT_DIRECTORIES": git / "objects",
        "REVIEWTUI_REPOS": case.folder,
    }
    names |= {"GIT_OBJECT_DIRECTORY": git / "objects", "OLDPWD": case.folder}
    look = "git cat-file --batch-all-objects --batch; git log --all --reflog; git remote -v; git status -s; "
    look += "env | grep -v ^PYTEST; grep -ra '' . ; git commit -q --allow-empty -m More"
    text = ask(case, look, env={name: str(value) for name, value in names.items()}).text
    assert "sum(items) / len(items)" in text and files() == before
    fix = case.git("rev-parse", "HEAD")
    assert [word for word in ("max(1", "HIDDEN", fix, str(case.folder), CHECKOUT_DIFF) if word in text] == []


def test_python_finds_the_checkout_where_an_editable_install_names_the_clone(repo):
    base = repo.commit("Move", {"src/pack/__init__.py": "AGE = 'then'\n"})
    repo.commit("Later", {"src/pack/__init__.py": "AGE = 'today'\n"})
    write(repo.folder / ".venv/pyvenv.cfg", "")
    write(repo.folder / ".venv/lib/python3/site-packages/pack.pth", f"{repo.folder}/src\n")
    add_case(repo.root, "a", repo={"path": str(repo.folder), "base": base})
    site = repo.folder / ".venv/lib/python3/site-packages"
    program = f"import site; site.addsitedir('{site}'); import pack; print(pack.AGE)"
    assert ask(repo, f'python3 -c "{program}"').text == "then"
    run(repo.root, "run", "bare", "--no-sandbox", "--command", f'python3 -c "{program}"')
    assert answers(repo.root, "bare")["a"].text == "then"


def test_a_missing_repository_is_missing_data(case):
    shutil.rmtree(case.folder)
    assert ask(case, "echo Done.", expect=1) is None
    assert "There is no git repository" in failures(case.root)["a"]


@pytest.mark.parametrize("seed", range(8))
def test_the_diff_gives_back_every_byte(repo, tmp_path, seed):
    chance = random.Random(seed)
    lines = [b"a\n", b"b\r\n", b"\n", b"```\n", b"caf\xe9\n", "é\n".encode(), b"-- x\n", b" \t\n", b"c\rd\n"]
    lines += [b"\0\n", b"end", CHECKOUT_DIFF.encode() + b"\n", b"diff --git a/x b/x\n", b"<<<<<<< SEARCH\n"]

    def content():
        return b"".join(chance.choices(chance.sample(lines, 3), k=chance.randrange(9)))

    names = ["a.txt", "b c.md", "é.py", "deep/d", 'q"uote', "e", "f", "g"]
    start = {name: content() for name in names}
    start |= {".gitattributes": b"* text=auto eol=crlf\n*.md -diff\n", "stats.py": OLD.encode()}
    project = Project(Git(repo.folder), Repo("", repo.commit("Files", start)))
    (record := tmp_path / "record").mkdir()
    copy = WorkingCopy(project, folder := tmp_path / "work", record)
    assert copy.changes() == ""
    for name in names:
        path, action = folder / name, chance.randrange(6)
        if action == 0:
            path.rename(f"{path}.moved")
        elif action == 1:
            path.unlink()
            write(path / "inside", content())
        elif action == 2:
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[: chance.choice([0, 4, 999])] + content())
    write(folder / "new/file", content())
    entries = project.edited(changes_in(copy.changes(), project.base))
    there = [path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts]
    assert dict(zip(entries, project.git.contents(entries.values()), strict=True)) == {
        str(path.relative_to(folder)): path.read_bytes() for path in there
    }


def test_an_edit_that_holds_a_key_is_neither_stored_nor_altered(case):
    assert ask(case, "echo $MY_KEY >>stats.py", env={"MY_KEY": "made-up-0123456789"}, expect=1) is None
    assert "holds one of your keys" in failures(case.root)["a"]
