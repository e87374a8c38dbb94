"""Commands that ask, or are interrupted."""

import shutil

import pytest

from tests.support import add_answers, add_case, cards, run
from tests.terminal import Terminal


@pytest.fixture
def no_bubblewrap(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bin")
    (folder / "sh").symlink_to(shutil.which("sh"))
    return {"PATH": str(folder)}


def checked(root, command):
    add_case(root, "c1", checks={"mechanical": command})
    add_answers(root, {"c1": {"m1": "text"}})


def counts(root):
    return cards(root)["general"]["models"][0]["checks"]


@pytest.mark.parametrize(("reply", "passed", "later"), [("y", 1, 0), ("", 0, 0), ("always", 1, 1)])
def test_without_a_sandbox_the_user_sees_the_commands_and_decides(
    tmp_path, no_bubblewrap, reply, passed, later
):
    checked(tmp_path, "test -s answer.md")
    with Terminal(tmp_path, "check", env=no_bubblewrap) as terminal:
        terminal.wait_for("yes / no / always")
        assert "test -s answer.md" in terminal.text
        terminal.send(reply + "\r")
        assert terminal.exit_code() == 0
    assert counts(tmp_path) == {"passed": passed, "failed": 0, "not_run": 1 - passed}
    unattended = run(tmp_path, "check", "--again", env=no_bubblewrap)
    assert f"Ran {later} check" in unattended.stdout
    assert ("--no-sandbox" in unattended.stderr) != later


def test_ctrl_c_exits_130_and_stores_no_result(tmp_path):
    started = tmp_path / "started"
    checked(tmp_path, f"touch '{started}'; sleep 600")
    with Terminal(tmp_path, "check", "--no-sandbox") as terminal:
        terminal.wait_until(started.exists)
        terminal.send("\x03")
        assert terminal.exit_code() == 130
        assert "Interrupted" in terminal.text
    assert counts(tmp_path) == {"passed": 0, "failed": 0, "not_run": 1}


def test_ctrl_c_exits_130_though_it_falls_in_code_that_an_import_generates(tmp_path):
    add_case(tmp_path, "c1")
    # Under -m the current folder comes first, so this is imported in the library's place.
    (tmp_path / "yaml.py").write_text("import signal\nexec('signal.raise_signal(signal.SIGINT)')")
    with Terminal(tmp_path, "status") as terminal:
        assert terminal.exit_code() == 130
        assert "Interrupted" in terminal.text
