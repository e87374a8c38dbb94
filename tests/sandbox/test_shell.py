import os
import socket
import venv

import pytest
from msgspec.structs import astuple

from reviewtui.cases.model import Case, Check
from reviewtui.sandbox.limits import KEPT_OUTPUT
from reviewtui.sandbox.shell import Shell
from tests.checks.commands import run_command
from tests.support import needs_sandbox, write

pytestmark = needs_sandbox
CASE = Case("c1", "general", "Why?")


def check(root, command, answer="text", timeout=30, sandboxed=True):
    return run_command(Shell(root, sandboxed=sandboxed), CASE, Check("run", command, timeout=timeout), answer)


def test_the_exit_code_output_and_block_are_kept(tmp_path):
    verdict = check(tmp_path, "./answer.sh", "So:\n```sh\necho out; echo err >&2; exit 3\n```")
    assert astuple(verdict)[:4] == ("failed", "out\nerr\n", 3, (1,)) and "line 2" in verdict.why


def test_no_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        code = f"import socket; socket.create_connection({server.getsockname()}, 5)"
        assert check(tmp_path, "python3 answer.py", code, sandboxed=False).status == "passed"
        verdict = check(tmp_path, "python3 answer.py", code)
    assert verdict.status == "failed" and "ConnectionRefusedError" in verdict.output


@pytest.mark.parametrize("on_path", ["home", "home/bin", "home/.local/bin", "work", "work/bin"])
def test_no_home_folder_or_workspace_even_beside_the_path(tmp_path, monkeypatch, on_path):
    private = ["home/private", "home/.local/share/private", "work/private", "work/cases/c1.yaml"]
    files = " ".join(str(write(tmp_path / name, "hush")) for name in private)
    (tmp_path / on_path).mkdir(exist_ok=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path / on_path}")
    output = check(tmp_path / "work", f"cat {files} ~/private").output
    assert "hush" not in output and output.count("No such file") == 5


@pytest.mark.parametrize("sandboxed", [True, False])
def test_no_environment_secrets(tmp_path, monkeypatch, sandboxed):
    monkeypatch.setenv("ACME_TOKEN", "hush")
    output = check(tmp_path, "env", sandboxed=sandboxed).output
    assert "PATH=" in output and "hush" not in output


def test_only_its_own_folder_is_writable(tmp_path, monkeypatch):
    tool = write(tmp_path / "tools/bin/tool", "before")
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tool.parent}")
    command = f"touch own; for p in own / /usr /etc /dev {tool}; do test -w $p && echo $p; done; cat {tool}"
    assert check(tmp_path / "work", command).output == "own\nbefore"
    check(tmp_path / "work", f"echo after > {tool}; echo new > {tmp_path}/new")
    assert tool.read_text() == "before" and not (tmp_path / "new").exists()


def test_each_check_gets_a_fresh_folder(tmp_path):
    assert [check(tmp_path, "ls; touch left").output for _ in range(2)] == ["answer.md\n"] * 2


@pytest.mark.parametrize(
    ("code", "timeout", "words"),
    [
        ("while True: pass", 0.3, "timed out after 0.3 s"),
        ("import time; time.sleep(999)", 0.3, "timed out"),
        ("import os, time; os.close(1); os.close(2); time.sleep(999)", 0.3, "timed out"),
        ("input()", 30, "EOFError"),
        ("while True: print('x' * 999)", 30, "MB of output"),
        ("import time; held = b'x' * 200_000_000; time.sleep(999)", 30, "0.1 GB of memory in one process"),
        ("open('big', 'wb').truncate(10**10)", 30, "File too large"),
    ],
)
def test_runaway_code_is_stopped(tmp_path, monkeypatch, code, timeout, words):
    monkeypatch.setattr("reviewtui.sandbox.limits.MAX_PROCESS_MEMORY", 100_000_000)
    verdict = check(tmp_path, "python3 answer.py", code, timeout)
    assert verdict.status == "failed" and words in verdict.output
    assert len(verdict.output) < KEPT_OUTPUT + 200


def test_a_background_process_does_not_hold_the_check(tmp_path):
    assert astuple(check(tmp_path, "sleep 999 & echo done"))[:2] == ("passed", "done\n")


def test_a_venv_in_the_workspace_works(tmp_path, monkeypatch):
    venv.create(tmp_path / ".venv", symlinks=True)
    write(next(tmp_path.glob(".venv/lib/*/site-packages")) / "only_here.py", "print('found')")
    monkeypatch.setenv("PATH", f"{tmp_path}/.venv/bin:{os.environ['PATH']}")
    assert astuple(check(tmp_path, "python answer.py", "import only_here"))[:2] == ("passed", "found\n")


def test_the_checks_folder_never_covers_an_installed_program(tmp_path, monkeypatch):
    place = tmp_path / "check"
    monkeypatch.setattr("reviewtui.sandbox.shell.PLACE", place)
    for folder in ("check", "check-1"):
        write(tmp_path / folder / "tools/bin" / f"in-{folder}", "#!/bin/sh\necho found").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path / folder}/tools/bin:{os.environ['PATH']}")
    assert astuple(check(tmp_path, "in-check && in-check-1 && pwd"))[:2] == (
        "passed",
        "found\nfound\n/check\n",
    )


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("no-such-tool answer.sh", "not_run"),
        ("cd . && A=1 no-such-tool answer.sh", "not_run"),
        ("timeout 5 no-such-tool answer.sh", "not_run"),
        ("! no-such-tool answer.sh", "not_run"),
        ("no-such-tool answer.sh | cat", "not_run"),
        ("python3 -m no_such_module answer.sh", "not_run"),
        ("sh answer.sh", "failed"),
        ("./answer.sh", "failed"),
    ],
)
def test_only_the_commands_own_missing_program_is_not_run(tmp_path, command, status):
    assert check(tmp_path, command, "#!/bin/sh\ninvented-tool").status == status
