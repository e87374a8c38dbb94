"""Monorepos, servers, broken environments, and what mining costs."""

import pytest

from reviewtui.models.briefing import first_message
from tests.capture.test_mining import COMMAND, FIX, MEDIAN, test_file
from tests.endpoint import Server
from tests.models.asking import evidence
from tests.repository import NEW, OLD
from tests.support import needs_sandbox, run, write
from tests.terminal import Terminal

pytestmark = needs_sandbox


def results(repo):
    """How each check takes the case's own reference as an answer."""
    with Server(lambda body: repo.cases[0].reference) as server:
        run(repo.root, "run", "m", "--base-url", server.url)
    (each,) = evidence(repo.root).values()
    return [each.result(each.answers["m", 1].ref, check).status for check in each.case.checks]


def test_a_package_of_a_monorepo_is_captured_from_its_own_folder(repo):
    repo.commit("Packages", {"back/stats.py": OLD, "front/a.js": "1\n"})
    own = {f"back/{name}": text for name, text in FIX.items()}
    repo.commit("Allow a mean of no items", {**own, "front/a.js": "2\n", "front/a.test.js": "x\n"})
    repo.commit("Other package", FIX)
    said = run(repo.root, "capture", "--git", "HEAD~2..HEAD", "--repo", repo.folder / "back", *COMMAND).stderr
    (case,) = repo.cases
    assert "1 changes nothing in back" in said and "unfair" not in said
    assert (case.repo.path, case.repo.dir) == ("../repo", "back")
    assert (case.repo.tests, case.repo.show) == (("back/test_empty.py",), ("back/stats.py",))
    assert case.checks[0].value == "python3 -m unittest test_empty.py" and results(repo) == ["passed"] * 2


def test_a_workspace_inside_the_clone_is_no_package(repo):
    repo.commit("Allow a mean of no items", FIX)
    (repo.folder / "evals").mkdir()
    assert "1 new case" in run(repo.folder / "evals", "capture", "--git", "HEAD", *COMMAND).stderr


def test_the_setup_starts_a_server_for_the_tests(repo):
    asks = "__import__('urllib.request').request.urlopen('http://127.0.0.1:8741') and stats.mean([]) == 0"
    repo.commit("Allow a mean of no items", {"stats.py": NEW, "test_empty.py": test_file(asks)})
    said = repo.capture("HEAD", *COMMAND, expect=1)
    assert "Connection refused" in said and "--setup" in said
    said = repo.capture("HEAD", *COMMAND, "--setup", "echo no such database; false", expect=1)
    assert "The setup failed" in said and "no such database" in said and "commit" not in said
    connects = "import socket; socket.create_connection(('127.0.0.1', 8741))"
    waits = f'until python3 -c "{connects}"; do sleep 0.1; done'
    setup = f"python3 -m http.server -b 127.0.0.1 8741 & {waits}"
    repo.capture("HEAD", *COMMAND, "--setup", setup)
    assert repo.cases[0].repo.setup == setup and results(repo) == ["passed"] * 2


def needing_a_package(repo, commits):
    repo.commit("Import", {"stats.py": f"import absent_package\n{OLD}"})
    for number in range(commits):
        source = f"import absent_package\n{OLD}# {number}\n"
        repo.commit(f"Change {number}", {"stats.py": source, f"test_{number}.py": test_file("True")})


def test_a_missing_package_is_said_first_and_mining_stops_soon(repo):
    needing_a_package(repo, 8)
    said = repo.capture("HEAD~200..HEAD", *COMMAND, expect=1)
    assert said.index("No module named 'absent_package'") < said.index("before and after")
    assert "0 new cases from 5 commits" in said and "Stopped" in said


def test_ctrl_c_gives_the_reasons_so_far_with_the_error(repo):
    repo.commit("Hang", {"stats.py": OLD + "\n", "test_slow.py": "import time; time.sleep(600)"})
    repo.git("rm", "test_slow.py")
    repo.commit("Unhang", {})
    needing_a_package(repo, 2)
    with Terminal(repo.root, "capture", "--git", "HEAD~5..HEAD", "--repo", repo.folder, *COMMAND) as terminal:
        terminal.wait_for("2 fail their tests before and after")
        terminal.send("\x03")
        terminal.wait_for("2 of those that fail say: ModuleNotFoundError")
        assert terminal.process.wait(60) == 130


@pytest.mark.parametrize("more", [{}, {"poetry.lock": "x\n"}])
def test_a_commit_that_does_not_flip_costs_at_most_two_runs(repo, tmp_path, more):
    repo.commit("Red", {"stats.py": NEW, "test_red.py": "raise SystemExit(3)\n", **more})
    repo.commit("Green", {"stats.py": NEW + "\n", "test_green.py": test_file("True")})
    command = f"echo {{tests}} >> {tmp_path}/log; python3 -m unittest {{tests}}"
    repo.capture("HEAD~2..HEAD", "--test", command, "--no-sandbox", expect=1)
    runs = (tmp_path / "log").read_text().split()
    assert (runs.count("test_red.py"), runs.count("test_green.py")) == (2, 1)


def test_one_yes_takes_the_detected_command_and_another_opens_the_cases(repo):
    repo.commit("Tools", {"Makefile": "check:\n\tpython -m unittest\n"})
    repo.commit("Allow a mean of no items", FIX)
    with Terminal(repo.root, "capture", "--git", "HEAD~200..HEAD", "--repo", repo.folder) as terminal:
        terminal.wait_for("python3 -m unittest {tests}")
        terminal.send("y\r")
        terminal.wait_for("Go through the cases now?")
        terminal.send("y\r")
        terminal.wait_for("Nothing is flagged")
        terminal.send("\rq")
        assert terminal.exit_code() == 0
    assert repo.cases[0].kept and len(repo.cases[0].checks) == 2


def test_a_file_marked_as_having_no_diff_is_still_source(repo):
    repo.commit("Attributes", {".gitattributes": "*.py -diff eol=crlf\n"})
    repo.commit("Allow a mean of no items", FIX)
    repo.capture("HEAD", *COMMAND)
    assert "+    return sum" in repo.cases[0].reference and results(repo) == ["passed"] * 2


def test_a_shallow_clone_and_an_empty_submodule_get_their_remedies(repo):
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{repo.git('rev-parse', 'HEAD')},lib")
    (repo.folder / "lib").mkdir()
    write(repo.folder / ".gitmodules", '[submodule "lib"]\npath = lib\nurl = ../lib\n')
    repo.commit("Use the library", {"stats.py": NEW, "test_lib.py": "import lib.stats\n"})
    assert "git submodule update --init" in repo.capture("HEAD", *COMMAND, expect=1)
    within = run(repo.root, "capture", "--git", "HEAD", "--repo", repo.folder / "lib", expect=2).stderr
    assert "lib is an empty submodule" in within
    repo.git("clone", "--depth=1", f"file://{repo.folder}", "../shallow")
    for code, *options in ((1, "HEAD~200..HEAD", *COMMAND), (1, "HEAD~200..HEAD"), (2, "HEAD~1")):
        said = run(repo.root, "capture", "--repo", "../shallow", "--git", *options, expect=code).stderr
        assert "git fetch --unshallow" in said


def test_a_helper_that_the_task_names_and_a_document_that_the_tests_need_are_shown(repo):
    repo.commit("Helper", {"util.py": "def at_least_one(n):\n    return max(1, n)\n", "guide.md": "old\n"})
    source = "from util import at_least_one\n" + OLD.replace("len(items)", "at_least_one(len(items))")
    test = test_file("stats.mean([]) == 0 and open('guide.md').read() == 'new'")
    repo.commit(
        "Allow no items, with at_least_one", {"stats.py": source, "test_it.py": test, "guide.md": "new"}
    )
    repo.capture("HEAD", *COMMAND)
    assert repo.cases[0].repo.show == ("guide.md", "stats.py", "util.py")
    assert "def at_least_one" in first_message(repo.root, repo.cases[0])


def test_only_the_failing_tests_give_hints_and_doubts_are_said_until_the_case_is_kept(repo):
    test = test_file("stats.median([1])") + "    def test_red(self): assert stats.spare() and False\n"
    source = OLD + MEDIAN + "def spare(): return 1\n"
    repo.commit("Fix #218", {"stats.py": source, "test_m.py": test})
    assert "The task has only 1 word" in repo.capture("HEAD", *COMMAND)
    assert "median" in repo.cases[0].prompt and "spare" not in repo.cases[0].prompt
    asking = ("run", "m", "--base-url", "http://127.0.0.1:1/v1", "--dry-run")
    assert "May be unfair" in run(repo.root, *asking).stderr
    path = repo.root / repo.cases[0].path
    path.write_text(path.read_text() + "kept: true\n")
    assert "May be unfair" not in run(repo.root, *asking).stderr
    assert run(repo.root, "cases").stdout == "1 case: 1 kept, 0 flagged.\n"


def test_a_helper_that_cannot_be_sent_is_just_not_shown(repo):
    (repo.folder / "errors.py").write_bytes(b"# coding: latin-1\n# \xe9\nclass NoItems(Exception): pass\n")
    repo.commit("Errors", {})
    repo.commit(
        "Allow no items, and offer NoItems", {**FIX, "stats.py": f"from errors import NoItems\n{NEW}"}
    )
    repo.capture("HEAD", *COMMAND)
    assert repo.cases[0].repo.show == ("stats.py",)
