"""A case's `dir` and `setup`. The answers here are samples, written for these tests."""

import os
import shutil
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from msgspec.structs import replace

from reviewtui.cases.model import Case, Check, Repo
from reviewtui.checks.grading import SETUP_BROKEN, SETUP_FAILS
from reviewtui.checks.jobs import Checker, Job, permit_for
from reviewtui.checks.trial import in_tree
from reviewtui.sandbox.consent import Consent
from reviewtui.sandbox.dependencies import dependencies_of
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.project import Project
from reviewtui.sandbox.shell import Shell
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import digest
from tests.checks.commands import run_command
from tests.repository import NEW, OLD, PYTEST
from tests.sandbox.test_checks_on_a_repository import both_ways, edit
from tests.support import needs_sandbox, write

pytestmark = needs_sandbox
TEST = "from stats import mean\n\ndef test_empty():\n    assert mean([]) == 0\n"
RIGHT, WRONG = (edit("my api/stats.py", OLD, new) for new in (NEW, OLD + "# Nothing.\n"))
SERVER = """import os, socket, sys
server = socket.create_server(("127.0.0.1", int(sys.argv[1])))
print("listening", flush=True)
if sys.argv[2:]:
    if os.fork():
        os._exit(0)
    os.setsid()
    os.chdir("/")
while True:
    with server.accept()[0] as client:
        client.send(b"pong")
"""
CLIENT = """import os, socket, time
for _ in range(200):
    try:
        print(socket.create_connection(("127.0.0.1", int(os.environ["PORT"]))).recv(4).decode())
        break
    except OSError:
        time.sleep(0.05)
"""


def new_file(path, text):
    return f"```diff\n--- /dev/null\n+++ b/{path}\t\n@@ -0,0 +1 @@\n+{text}```\n"


@pytest.fixture
def where(repo):
    files = {"my api/stats.py": OLD, "my api/server.py": SERVER, "my api/client.py": CLIENT, "web/a": ""}
    base = repo.commit("Split", {**files, ".gitignore": ".venv\nnode_modules\n"})
    fix = repo.commit("Mend", {"my api/stats.py": NEW, "my api/tests/test_it.py": TEST})
    return Repo("../repo", base, fix, ("my api/tests/test_it.py",), "my api")


def grade(repo, where, command, answer, sandboxed=True, **fields):
    case = Case("c", "c", "Mend it.", repo=where, **fields)
    return run_command(Shell(repo.root, sandboxed=sandboxed), case, Check("run", command), answer)


def trial(repo, where, sandboxed=True):
    project = Project(Git(repo.folder), where)
    return in_tree(Shell(repo.root, sandboxed=sandboxed), project, project.latest.entries)


def environment(folder):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
    return next(folder.glob(".venv/lib/*/site-packages"))


def program(path, says):
    write(path, f"#!/bin/sh\necho {says}\n")
    path.chmod(0o755)


@both_ways
def test_commands_run_in_the_folder_and_tests_keep_their_names(repo, where, sandboxed):
    assert grade(repo, where, f"{PYTEST} tests/test_it.py", RIGHT, sandboxed).status == "passed"
    assert grade(repo, where, PYTEST, WRONG, sandboxed).tests.failed == ("tests/test_it.py::test_empty",)


def test_no_answer_gets_round_the_tests_from_within_the_folder(repo, where):
    stand_in = grade(repo, where, PYTEST, new_file("my api/pytest.py", "print('fine')\n"))
    assert (
        stand_in.status == "failed" and "Dropped, as tests or their setup: my api/pytest.py" in stand_in.why
    )
    script = "PYTHONPATH=. python3 tests/test_it.py"
    for setup in ("", "python3 -c 'import stats'"):
        ending = grade(repo, replace(where, setup=setup), script, edit("my api/stats.py", OLD, "exit(0)\n"))
        assert "ended the program" in ending.output


def test_the_words_of_a_command_start_at_the_folder(repo, where):
    narrow, wide = Check("run", "pytest ./tests/test_it.py"), Check("run", "pytest")
    case = Case("c", "c", "", checks=(narrow, wide), repo=where)
    assert case.covered_by(wide) == [narrow]
    project = Project(Git(repo.folder), replace(where, setup="sh ../web/a"))
    text = edit("my api/client.py", CLIENT, "pass\n") + edit("stats.py", OLD, NEW) + edit("web/a", "", "x\n")
    named = project.settings_among(project.graded_changes(case, text)[0], "python client.py stats.py")
    assert {each.path for each in named} == {"my api/client.py", "web/a"}
    asked = replace(case, checks=(Check("run", "pytest test_new.py"),))
    assert [project.is_dropped(asked, path) for path in ("my api/test_new.py", "test_new.py")] == [
        False,
        True,
    ]


def test_a_package_that_the_folders_tests_lack_fails_no_answer(repo, where):
    base = repo.commit("Need", {"my api/tests/test_it.py": "import shared\n", "shared/src/shared.py": ""})
    verdict = grade(repo, Repo("../repo", base, dir="my api"), PYTEST, edit("my api/stats.py", NEW, OLD))
    assert verdict.status == "not_run" and "'shared', which" in verdict.output


def test_only_a_folder_or_a_setup_that_is_set_changes_the_hash():
    check, plain = Check("run", "true"), Repo("r", "a", "b", ("t",))
    repos = (plain, replace(plain, dir="x"), replace(plain, setup="x"))
    hashes = [Case("c", "c", "", repo=each).check_hash(check) for each in repos]
    assert hashes[0] == digest([{"kind": "run", "value": "true"}, {}, "a", "b", ("t",)])
    assert len(set(hashes)) == 3


@both_ways
@pytest.mark.parametrize(
    ("owners", "meant"), [(["web", ".", "my api"], "my api"), (["web", "."], "."), (["web"], None)]
)
def test_the_nearest_dependencies_are_used_and_never_a_siblings(
    repo, where, monkeypatch, sandboxed, owners, meant
):
    for owner in owners:
        write(repo.folder / owner / ".venv/pyvenv.cfg", "")
        program(repo.folder / owner / ".venv/bin/py-tool", f"py {owner}")
        program(repo.folder / owner / "node_modules/.bin/js-tool", f"js {owner}")
    monkeypatch.setenv("PATH", f"{repo.folder}/web/.venv/bin:{os.environ['PATH']}")
    verdict = grade(repo, where, "py-tool; js-tool", RIGHT, sandboxed)
    if meant:
        assert (verdict.status, verdict.output) == ("passed", f"py {meant}\njs {meant}\n")
    else:
        assert verdict.status == "not_run" and "'py-tool'" in verdict.output


@both_ways
def test_an_installed_copy_of_the_folders_package_gives_way_to_the_answer(repo, where, sandboxed):
    write((site := environment(repo.folder / "my api")) / "stats.py", NEW)
    assert dependencies_of(Git(repo.folder), "my api").copies() == {site / "stats.py": "my api/stats.py"}
    command = "cd tests && python3 -c 'import test_it; test_it.test_empty()'"
    statuses = [grade(repo, where, command, answer, sandboxed).status for answer in (RIGHT, WRONG)]
    assert statuses == ["passed", "failed"]


@pytest.mark.skipif(not shutil.which("npm"), reason="npm is not installed")
def test_the_folders_own_package_json_is_read(repo, where):
    files = {"web/package.json": '{"scripts": {"test": "node --test"}}', "package.json": "{}"}
    base = repo.commit("Node", {**files, "web/a.test.js": "require('node:test')('adds', () => {});"})
    assert trial(repo, Repo("", base, dir="web")).run(Check("run", "npm test")).tests("passed") == {"adds"}


def test_a_missing_folder_fails_only_the_answer_that_deleted_it(repo, where):
    write(repo.folder / "gone/node_modules/x/index.js", "")
    made = repo.commit("Make", {"gone/a": ""})
    for lacking in (replace(where, dir="gone"), Repo("../repo", where.base, made, dir="gone")):
        verdict = grade(repo, lacking, "true", RIGHT)
        assert verdict.status == "not_run" and "There is no folder gone" in verdict.output
    making = replace(lacking, setup="sh a")
    assert SETUP_BROKEN in grade(repo, making, "true", new_file("gone/a", "false\n")).output
    deletion = "```diff\ndiff --git a/web/a b/web/a\ndeleted file mode 100644\n```\n"
    verdict = grade(repo, replace(where, dir="web"), "true", deletion)
    assert verdict.status == "failed" and "There is no folder web" in verdict.output


@both_ways
@pytest.mark.parametrize("how", ["&", "daemon"])
def test_a_server_serves_each_run_and_ends_with_it(repo, where, sandboxed, how):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    served = trial(
        repo, replace(where, setup=f"export PORT={port}; python3 server.py $PORT {how}"), sandboxed
    )
    with ThreadPoolExecutor(3) as pool:
        runs = list(pool.map(served.run, [Check("run", "python3 client.py & wait")] * 3))
    assert [(run.ran.output, run.ran.exit_code, run.setup_failed) for run in runs] == [
        ("pong\n", 0, False)
    ] * 3
    assert served.run(Check("run", "sleep 60", timeout=1)).ran.timed_out
    for line in Path("/proc").glob("[0-9]*/cmdline"):
        assert f"server.py\0{port}" not in subprocess.getoutput(f"cat {line}")


@pytest.mark.parametrize(
    ("setup", "failed", "output"),
    [
        ("set -eux; X='it''s'; cd /; export TMPDIR=/x PATH=/x # Comment", False, "its my api\n"),
        ("echo no; false", True, "no\n"),
        ("set -e; echo no; false; echo on", True, "no\n"),
        ("echo no; exit 0", True, "no\n"),
        ("echo no; sleep 60", True, "no\nStopped: timed out after 2 s."),
    ],
)
def test_a_setup_shares_the_shell_and_keeps_its_output_apart(repo, where, setup, failed, output):
    run = trial(repo, replace(where, setup=setup)).run(Check("run", "false; echo $X$Y ${PWD##*/}", timeout=2))
    assert (run.setup_failed, run.ran.output, run.ran.exit_code != 0) == (failed, output, failed)


@pytest.mark.parametrize("has_fix", [True, False])
@pytest.mark.parametrize("command", ["true", PYTEST])
def test_a_failed_setup_fails_only_the_answer_that_broke_it(repo, where, has_fix, command):
    where = where if has_fix else Repo("../repo", where.base, dir=where.dir)
    broken = grade(repo, replace(where, setup="echo first; echo no database; false"), command, RIGHT)
    assert (broken.status, broken.output) == ("not_run", f"{SETUP_FAILS} no database\nfirst\nno database\n")
    answer = edit("my api/stats.py", OLD, "def (\n")
    verdict = grade(repo, replace(where, setup="python3 stats.py"), command, answer)
    assert verdict.status == "failed" and "SyntaxError" in verdict.output and SETUP_BROKEN in verdict.output
    lacking = grade(repo, replace(where, setup="no-such-server &"), command, RIGHT)
    assert (lacking.status, lacking.output) == ("not_run", "'no-such-server' is not installed.")


def test_a_setup_that_fails_every_other_time_changes_no_result(repo, where, tmp_path):
    where = replace(where, setup=f"rm {tmp_path}/turn || {{ touch {tmp_path}/turn; false; }}")
    assert trial(repo, where, False).run(Check("run", "true")).setup_failed
    verdicts = [grade(repo, where, PYTEST, answer, False) for answer in (RIGHT, WRONG)]
    assert [(each.status, each.cause) for each in verdicts] == [("passed", None), ("failed", "tests")]


def test_an_imported_setup_waits_for_consent(repo, where):
    check, workspace = Check("run", "true"), Workspace(repo.root)
    evidence = Evidence(Case("c", "c", "", checks=(check,), repo=replace(where, setup="echo hello")))
    evidence.imported_commands = set(evidence.case.commands) - {"true"}
    job = Job(evidence, (check,), RIGHT)
    (verdict,) = Checker(workspace, permit_for(workspace, Consent(), [job])).verdicts(job)
    assert verdict.status == "not_run" and "imported file" in verdict.output
