"""A workspace from someone else reads and writes nothing of the user's without their word."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest

from reviewtui.store.workspace import Workspace
from tests.endpoint import Server
from tests.models.asking import answers, configure, evidence
from tests.repository import Repository
from tests.support import PROGRAM, add_answers, add_case, needs_sandbox, run, stored_text, write
from tests.terminal import Terminal
from tests.ui.driving import build, reviewing

CANARY = "a canary of my own"
EDIT = "new.py\n```python\nx = 1\n```"


def link(path, target):
    shutil.rmtree(path, ignore_errors=True)
    path.unlink(missing_ok=True)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)


def reply_to(root, arguments, reply):
    with Terminal(root, *arguments, size=(300, 40)) as terminal:
        terminal.wait_for("yes / no")
        terminal.send(f"{reply}\n")
        return terminal.exit_code()


@pytest.mark.parametrize(
    ("name", "target"),
    [
        *(
            (f"store/.local/{name}", "file")
            for name in ("partial", "partial-0", "lock", "cases-lock", "writer")
        ),
        *((name, "file") for name in ("store/.local/cases-version", "store/.gitignore", "page.html")),
        *(
            (name, "absent")
            for name in ("store/.local/lock", "reviewtui.yaml", "answers/n/a.md", "page.html")
        ),
        *((name, "folder") for name in ("store", "store/.local", "store/answers", "store/answers/someone")),
        *((name, "folder") for name in ("cases", "cases/general", "answers", "answers/n", "cards")),
        ("cards/evidence", "folder"),
    ],
)
def test_no_write_follows_a_link_out(tmp_path, name, target):
    root, outside = tmp_path / "work", tmp_path / "mine"
    add_case(root, "a")
    write(outside / "file", CANARY)
    (outside / "folder").mkdir()
    link(root / name, outside / target)
    table = write(
        tmp_path / "t.csv", "id,prompt,model,answer\n" + "".join(f"c{n},Q{n},m,A\n" for n in range(9))
    )
    with Server() as server:
        for command in (
            ("import", table, "--create-cases", "--category", "general"),
            ("run", "n", "--case", "a", "--base-url", server.url, "--trust-commands"),
            ("export", "cards"),
            ("export", "page.html", "--format", "html"),
        ):
            run(root, *command, expect=ANY)
    assert sorted(each.name for each in outside.rglob("*")) == ["file", "folder"]
    assert (outside / "file").read_text() == CANARY


@pytest.mark.parametrize("name", ["answers/m/a.md", "cases/b.yaml", "reviewtui.yaml"])
def test_no_file_is_read_through_one(tmp_path, name):
    add_case(root := tmp_path / "work", "a")
    write(root / "answers/other/a.md", "Mine.")
    link(root / name, write(tmp_path / "private", f"prompt: {CANARY}"))
    said = run(root, "import", "answers", expect=2).stderr
    assert "leads out of the workspace" in said and CANARY not in said + stored_text(root)


def test_the_users_own_link_is_followed_once_they_agree(tmp_path):
    add_case(root := tmp_path / "work", "a")
    add_answers(root, {"a": {"m": "Kept."}})
    link(root / "store", shutil.copytree(root / "store", tmp_path / "synced"))
    assert [reply_to(root, ["status"], reply) for reply in ("no", "yes")] == [2, 0]
    add_answers(root, {"a": {"n": "New."}})
    assert all(text in stored_text(tmp_path / "synced") for text in ("Kept.", "New."))


@pytest.fixture
def pulled(tmp_path):
    """A case that names a repository which this user has not."""
    repo = Repository(tmp_path)
    where = {"path": "../repo", "base": repo.commit("Private", {"notes": CANARY})}
    add_case(repo.root, "a", repo=where, checks={"mechanical": "cat notes"})
    write(repo.root / "answers/m/a.md", EDIT)
    return repo


def result(root):
    each = evidence(root)["a"]
    return each.result(each.answers["m", 1].ref, each.case.checks[0])


@needs_sandbox
@pytest.mark.parametrize("word", ["asked", "flag", "listed"])
def test_a_repository_is_read_only_once_it_is_named(pulled, word):
    root = pulled.root
    assert "You have not agreed" in run(root, "import", "answers").stderr
    run(root, "run", "agent", "--command", "cat notes", expect=1)
    run(root, "lint")
    if word == "asked":
        assert reply_to(root, ["check"], "no") == 0
    assert result(root).status == "not_run" and CANARY not in stored_text(root)
    if word == "asked":
        reply_to(root, ["check"], "yes")
    elif word == "flag":
        run(root, "check", "--trust-commands")
    else:
        run(root, "check", env={"REVIEWTUI_REPOS": str(pulled.folder)})
    assert result(root).output == CANARY
    shutil.rmtree((other := shutil.copytree(root, root.with_name("other"))) / "store")
    assert "You have not agreed" in run(other, "import", "answers").stderr


@needs_sandbox
def test_a_clones_links_to_elsewhere_wait_for_the_users_word(pulled, tmp_path):
    mine = tmp_path / "mine"
    for name in ("version", "vendor/a", "prefix/bin/a", "prefix/lib/a", "environment/pyvenv.cfg"):
        write(mine / name, CANARY)
    for name, target in {"_version.py": "version", "vendor": "vendor", "env": "environment"}.items():
        link(pulled.folder / name, mine / target)
    write(pulled.folder / ".venv/pyvenv.cfg", f"home = {mine}/prefix/bin\n")
    link(pulled.folder / ".venv/bin/python", mine / "prefix/bin/a")
    look = f"cat _version.py vendor/a env/pyvenv.cfg {mine}/prefix/*/a; true"
    add_case(pulled.root, "a", repo={"path": "../repo", "base": "main"}, checks={"mechanical": look})
    run(pulled.root, "import", "answers", "--no-check")
    assert "Not followed" in run(pulled.root, "check", "--trust-commands").stderr
    assert result(pulled.root).status == "passed" and CANARY not in stored_text(pulled.root)
    reply_to(pulled.root, ["check", "--again"], "yes")
    assert result(pulled.root).output.count(CANARY) == 3


def test_a_key_goes_to_a_host_of_the_files_choice_only_by_the_users_word(tmp_path):
    add_case(tmp_path, "a")
    configure(tmp_path, m={"base_url": "http://models.invalid/v1", "key_env": "MY_KEY"})
    with Server() as proxy:
        env = {"MY_KEY": "made-up", "HTTP_PROXY": proxy.origin, "http_proxy": proxy.origin}
        said = run(tmp_path, "run", "m", env=env, expect=2).stderr
        assert "$MY_KEY to http://models.invalid" in said and not proxy.requests
        run(tmp_path, "run", "m", "--trust-commands", env=env)
        run(tmp_path, "run", "m", "--repeats", 2, env=env)
    assert answers(tmp_path, repeat=2)


def at_once(root, *commands):
    def start(command):
        return subprocess.run([*PROGRAM, *map(str, command)], cwd=root, capture_output=True).returncode

    with ThreadPoolExecutor(len(commands)) as pool:
        return list(pool.map(start, commands))


def test_two_imports_at_once_make_one_file_a_case(tmp_path):
    table = write(
        tmp_path / "t.csv", "id,prompt,model,answer\n" + "".join(f"c{n},Q{n},m,A\n" for n in range(300))
    )
    (root := tmp_path / "work").mkdir()
    assert at_once(root, *(("import", table, "--create-cases", "--category", name) for name in "ab")) == [
        0,
        0,
    ]
    assert len(list(root.rglob("*.yaml"))) == len(answers(root)) == 300 and not Workspace(root).problems


def test_a_workspace_that_was_opened_halfway_through_an_import_sees_the_rest(tmp_path):
    add_case(tmp_path, "c1")
    with Workspace(tmp_path).adding_cases():
        late = Workspace(tmp_path)
        add_case(tmp_path, "c2")
    with late.adding_cases():
        assert sorted(late.cases) == ["c1", "c2"]


def test_two_captures_at_once_make_one_file_a_case(repo):
    for number in range(12):
        repo.commit(f"Change {number}", {"stats.py": f"x = {number}\n"})
    at_once(repo.root, *[("capture", "--git", "HEAD~12..HEAD", "--repo", repo.folder)] * 2)
    assert len(repo.cases) == len(list(repo.root.rglob("*.yaml"))) == 12


def test_exports_to_one_folder_at_once_all_succeed(tmp_path):
    build(tmp_path, [f"c{number}" for number in range(150)])
    assert at_once(tmp_path, *[("export", "cards", "--reveal")] * 3) == [0, 0, 0]
    assert len(list(tmp_path.glob("cards/*/*/*.md"))) == 300


async def test_a_criterion_is_added_beside_one_that_another_review_just_added(tmp_path):
    build(tmp_path)
    async with reviewing(tmp_path) as driver:
        await driver.press("+", *"ours")
        add_case(tmp_path, "c1", by_eye=("right", "brief", "theirs"))
        await driver.press("enter", "h")
    assert [each.text for each in Workspace(tmp_path).cases["c1"].by_eye] == [
        "right",
        "brief",
        "theirs",
        "ours",
    ]


@needs_sandbox
@pytest.mark.parametrize(
    ("full", "command"),
    [
        ("cases/general", ("capture", "--id", "b")),
        ("store", ("import", "answers")),
        ("cards", ("export", "cards")),
        ("out", ("export", "out/all.csv", "--format", "csv")),
        ("tmp", ("import", "answers.zip", "--model", "m")),
    ],
)
def test_a_full_disk_is_named(tmp_path, full, command):
    add_case(tmp_path, "a")
    add_answers(tmp_path, {"a": {"n": "word " * 9999}})
    write(tmp_path / "answers/m/a.md", "word " * 9999)
    write(tmp_path / "table/t.csv", "id,answer\na," + "word " * 9999)
    shutil.make_archive(tmp_path / "answers", "zip", tmp_path / "table")
    small = ("bwrap", "--dev-bind", "/", "/", "--size", "32768", "--tmpfs", tmp_path / full)
    fill = ("sh", "-c", f'head -c 20000 /dev/zero >{full}/.filler; exec "$@"', "sh")
    done = subprocess.run(
        [*small, "--setenv", "TMPDIR", tmp_path / "tmp", *fill, sys.executable, "-m", "reviewtui", *command],
        cwd=tmp_path,
        input="word " * 9999,
        capture_output=True,
        text=True,
    )
    assert done.returncode and "No space left" in done.stderr and full in done.stderr, done.stderr


async def test_a_link_that_is_pulled_during_a_review_stops_its_writes(tmp_path):
    build(root := tmp_path / "work")
    (outside := tmp_path / "mine").mkdir()
    async with reviewing(root) as driver:
        link(root / "store/reviews", outside)
        assert "leads out of the workspace" in await driver.press("3")
    assert not list(outside.iterdir())
