"""Whatever an answer writes or leaves behind, it gets a result and its folder is removed."""

import itertools
import os
import shutil
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from reviewtui.sandbox import limits
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.shell import Shell
from reviewtui.text import MB
from tests.support import needs_sandbox

pytestmark = [needs_sandbox, pytest.mark.parametrize("sandboxed", [True, False])]
PRELUDE = "import os, tempfile, time\nfrom pathlib import Path\nDATA = os.urandom(1_000_000)\n"


@pytest.fixture
def python(tmp_path, monkeypatch, sandboxed):
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(limits, "MAX_DISK", 5 * MB)
    # The disk's free space also moves with what other tests write, so it is held still.
    monkeypatch.setattr(limits.Usage, "_free", lambda _: limits.GB)
    monkeypatch.setattr(limits, "_CALM_INTERVAL", 0)

    def run(code):
        with scratch_folder({"a.py": PRELUDE + code}) as folder:
            ran = Shell(tmp_path, sandboxed=sandboxed).run("python3 a.py", folder, 30)
        assert list(tmp_path.glob("reviewtui-*")) == []
        return ran

    return run


@pytest.mark.parametrize(
    "code",
    [
        "for _ in range(1100): os.mkdir('d'); os.chdir('d')",
        "os.makedirs('a/b'); Path('a/b/c').touch()\nfor p in ('a/b/c', 'a/b', 'a', '.'): os.chmod(p, 0)",
        "Path('a').write_bytes(DATA)\nfor n in range(9): os.link('a', f'a{n}')",
        "for n in range(9): open(f'sparse{n}', 'wb').truncate(10**8)",
        "os.mkfifo('pipe'); os.symlink('loop', 'loop'); open(b'\\xff', 'w')",
    ],
)
def test_awkward_files_are_no_fault(python, code):
    assert python(code)[:2] == (0, "")


def test_folders_deeper_than_any_path_are_removed(python):
    assert python("for _ in range(1100): os.mkdir('folder'); os.chdir('folder')")[:2] == (0, "")


def test_what_a_link_leads_to_is_left_alone(python, tmp_path):
    kept = tmp_path / "kept"
    (kept / "inner").mkdir(parents=True)
    kept.chmod(0o750)
    assert python(f"os.symlink('{kept}', 'link')").exit_code == 0
    assert (kept / "inner").is_dir() and kept.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize(
    "code",
    [
        "for n in range(8): Path(f'{n}').write_bytes(DATA)",
        "for n in range(6): Path(tempfile.gettempdir() if n % 2 else '.', f'{n}').write_bytes(DATA)",
        "for n in range(1500): Path(f'{n}').touch()",
        "for n in range(1500): Path(f'{n}').touch()\ntime.sleep(99)",
        "for n in range(8): Path(f'{n}').write_bytes(DATA)\ntime.sleep(99)",
        "held = [tempfile.TemporaryFile() for _ in range(8)]\nfor f in held: f.write(DATA)\ntime.sleep(99)",
    ],
)
def test_disk_use_is_capped_in_total(python, code):
    assert python(code)[:2] == (None, "Stopped: more than 0.005 GB on disk.")


def test_a_falling_free_space_brings_the_next_measurement_forward(python, monkeypatch):
    free = itertools.count(limits.GB, -5 * MB)
    monkeypatch.setattr(limits.Usage, "_free", lambda _: next(free))
    monkeypatch.setattr(limits, "_CALM_INTERVAL", 999)
    assert "on disk" in python("for n in range(8): Path(f'{n}').write_bytes(DATA)\ntime.sleep(99)").output


def test_shared_memory_counts_as_disk(python, sandboxed):
    if not sandboxed:
        pytest.skip("only the sandbox has a /dev/shm of its own")
    assert "on disk" in python("for n in range(8): Path(f'/dev/shm/{n}').write_bytes(DATA)").output


def test_memory_is_capped_in_total_and_shared_pages_count_once(python, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEMORY", 150 * MB)
    take, fork = "held = b'x' * 60_000_000\n", "os.fork(); os.fork()\n"
    assert python(take + fork + "time.sleep(0.5)")[:2] == (0, "")
    assert python(fork + take + "time.sleep(99)")[:2] == (None, "Stopped: more than 0.15 GB of memory.")


@pytest.mark.parametrize(
    "step",
    [
        ": >$n; sleep 99; echo next",
        "sleep 99 | { : >$n; cat; echo next; }",
        "setsid -w sh -c ': >$0; sleep 99; echo next' $n; echo next",
    ],
)
def test_nothing_in_a_stopped_command_goes_on_to_its_next_step(tmp_path, sandboxed, step):
    if "setsid" in step and not shutil.which("setsid"):
        pytest.skip("needs setsid")
    for _ in range(5):
        shell = Shell(tmp_path, sandboxed=sandboxed)
        with scratch_folder({}) as folder, ThreadPoolExecutor() as pool:
            # Many at once, since it is a race between each shell and whatever ends it.
            ran = pool.submit(shell.run, f"for n in $(seq 40); do ({step}) & done; wait", folder, 60)
            while len(list(folder.iterdir())) < 40 and not ran.done():
                time.sleep(0.01)
            shell.stop()
        assert ran.result().output == "Stopped: interrupted."
