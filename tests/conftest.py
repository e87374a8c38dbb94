import compileall
import os
import signal
import sys
import uuid
from pathlib import Path

import pytest

from tests.repository import Repository
from tests.support import REPOSITORY, name_repository
from tests.terminal import Sleeper


def pytest_sessionstart():
    # Where Python may not write bytecode, every child process would compile the program again.
    compileall.compile_dir(REPOSITORY / "reviewtui", quiet=2)
    # Under nohup or in the background these are ignored. Children inherit that, but not a handler.
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def user_folders(tmp_path_factory):
    return tmp_path_factory.mktemp("users")


@pytest.fixture(autouse=True)
def own_user_folders(user_folders, monkeypatch):
    """No test reads or writes the developer's settings, cache or identity."""
    folder = user_folders / uuid.uuid4().hex
    folder.mkdir()
    monkeypatch.setenv("XDG_CONFIG_HOME", str(folder / "config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
    monkeypatch.setenv("REVIEWTUI_REVIEWER", "r1")
    for name in ("NO_COLOR", "FORCE_COLOR", "COLUMNS", "LINES", "OPENAI_API_KEY", "VISUAL", "EDITOR"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def no_wait_for_the_disk(monkeypatch):
    """Only a power cut can tell, and each sync takes longer than most tests."""
    monkeypatch.setattr(os, "fsync", lambda file: None)


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "none"))
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    made = Repository(tmp_path)
    name_repository(made.root, made.folder)
    return made


@pytest.fixture(autouse=True)
def work_ends_with_its_key(monkeypatch):
    """However busy the machine, unless a test asks for slices."""
    monkeypatch.setattr("reviewtui.ui.jobs.FIRST_SLICE_SECONDS", 60)


@pytest.fixture(autouse=True)
def python_on_path(monkeypatch):
    """Checks then find this Python, and pytest beside it."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")


@pytest.fixture
def sleeper():
    return Sleeper()
