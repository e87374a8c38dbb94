"""The loop works in a Python that lacks what Windows lacks."""

import os
import subprocess
import sys

from reviewtui.records import Mark
from tests.support import REPOSITORY, add_case, cards, run_process, write
from tests.ui.driving import stored

WITHOUT_POSIX = """
import os, selectors, signal, stat, subprocess, sys
import platformdirs  # It goes by the name of the system, which is not changed here.
sys.modules.update(dict.fromkeys(["resource", "fcntl", "termios", "tty", "pty", "pwd", "grp"]))
for name in ("killpg", "getuid", "geteuid", "setsid", "fchmod", "mkfifo", "sched_getaffinity"):
    vars(os).pop(name, None)
for name in ("SIGHUP", "SIGKILL", "SIGALRM", "SIGPIPE", "SIGWINCH", "SIGTSTP", "setitimer", "alarm"):
    vars(signal).pop(name, None)

class SocketsOnly(selectors.SelectSelector):
    def register(self, file, *rest):
        if not stat.S_ISSOCK(os.fstat(file if isinstance(file, int) else file.fileno()).st_mode):
            raise OSError("not a socket")
        return super().register(file, *rest)

selectors.DefaultSelector = SocketsOnly
subprocess.Popen.kill = subprocess.Popen.terminate
"""
REVIEW = """
import asyncio, pathlib, reviewtui.cli.review
from tests.ui.driving import reviewing

async def mark():
    async with reviewing(pathlib.Path()) as driver:
        await driver.pilot.press("3")

asyncio.run(mark())
"""


def test_import_review_export_and_built_in_checks(tmp_path):
    site = write(tmp_path / "site/sitecustomize.py", WITHOUT_POSIX).parent
    env = {"PYTHONPATH": f"{site}{os.pathsep}{REPOSITORY}"}
    slow = {"matches": "(a+)+$", "timeout": 0.2}
    add_case(tmp_path, "c1", checks={"mechanical": [{"contains": "a"}, slow, "true"]})
    for model in ("m1", "m2"):
        write(tmp_path / f"answers/{model}/c1.md", "a" * 60 + model)
    assert "WSL" in run_process(tmp_path, "import", "answers", env=env).stderr
    said = run_process(tmp_path, "check", "--no-sandbox", env=env).stderr
    assert "WSL" in said and "--no-sandbox" not in said
    assert [list(model["checks"].values()) for model in cards(tmp_path)["general"]["models"]] == [
        [1, 1, 1]
    ] * 2
    # Textual has a driver of its own for Windows.
    env["TEXTUAL_DRIVER"] = "textual.drivers.headless_driver:HeadlessDriver"
    subprocess.run([sys.executable, "-c", REVIEW], cwd=tmp_path, env=os.environ | env, check=True)
    assert len(stored(tmp_path, Mark)) == 2
    run_process(tmp_path, "export", "cards", env=env)
    assert (tmp_path / "cards/index.md").is_file()


def test_wildcards_are_expanded_where_the_shell_does_not(tmp_path):
    add_case(tmp_path, "c1")
    write(tmp_path / "answers/m1/c1.md", "Yes")
    as_on_windows = "import os, types, click.core\n"
    as_on_windows += "click.core.os = types.SimpleNamespace(**vars(os) | {'name': 'nt'})"
    site = write(tmp_path / "site/sitecustomize.py", as_on_windows).parent
    done = run_process(tmp_path, "import", "answ*", env={"PYTHONPATH": f"{site}{os.pathsep}{REPOSITORY}"})
    assert "1 answer by m1" in done.stdout
