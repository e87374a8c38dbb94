"""A real git repository, beside an empty workspace."""

import subprocess

from reviewtui.store.workspace import Workspace
from tests.support import run, write

OLD = "def mean(items):\n\n    return sum(items) / len(items)\n"
NEW = OLD.replace("len(items)", "max(1, len(items))")
# For tests that start pytest many times. Loading the installed plugins would take more than half of each run.
PYTEST = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python3 -m pytest"


class Repository:
    def __init__(self, folder):
        self.folder, self.root = folder / "repo", folder / "workspace"
        self.folder.mkdir()
        self.root.mkdir()
        self.git("init", "-b", "main")
        self.commit("Start", {"stats.py": OLD})

    def git(self, *arguments, stdin=""):
        command = ["git", "-c", "user.name=r1", "-c", "user.email=r1@example.com", *arguments]
        done = subprocess.run(command, cwd=self.folder, input=stdin.encode(), check=True, capture_output=True)
        return done.stdout.decode().strip()

    def commit(self, message, files):
        for name, content in files.items():
            write(self.folder / name, content)
        self.git("add", "-A")
        self.git("commit", "--allow-empty", "--allow-empty-message", "-m", message)
        return self.git("rev-parse", "HEAD")

    def capture(self, revision, *arguments, expect=0):
        """What was said."""
        return run(
            self.root, "capture", f"--git={revision}", "--repo", self.folder, *arguments, expect=expect
        ).stderr

    @property
    def cases(self):
        workspace = Workspace(self.root)
        assert not workspace.problems
        return list(workspace.cases.values())
