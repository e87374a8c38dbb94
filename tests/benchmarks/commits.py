"""Mining and grading, beside the same test runs made bare: python -m tests.benchmarks.commits"""

import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tests.benchmarks.screen import report, seconds
from tests.repository import Repository
from tests.support import write

COMMITS, MODELS = 8, 4
COMMAND = f"{sys.executable} -m pytest -q -p no:cacheprovider"
# About a second of work, as a small real test file takes.
TEST = "import stats\ndef test():\n    assert sum(range(30_000_000)) and stats.f{0}() == {0}\n"


def history(folder, files):
    repo = Repository(folder)
    repo.commit("Fill", {f"data/{n % 100}/{n}.txt": f"{n}\n" * 400 for n in range(files)})
    for n in range(COMMITS):
        source = (repo.folder / "stats.py").read_text() + f"def f{n}():\n    return {n}\n"
        repo.commit(f"Add the function f{n}", {"stats.py": source, "test_it.py": TEST.format(n)})
    return repo


def bare(repo, runs):
    """The time of these runs in the clone itself, on every core."""

    def run(tests):
        subprocess.run(f"{COMMAND} {tests}", shell=True, cwd=repo.folder, capture_output=True, check=True)

    started = time.perf_counter()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, runs))
    return time.perf_counter() - started


def measure(folder, files):
    repo = history(folder, files)
    options = ("--git", f"HEAD~{COMMITS}..HEAD", "--repo", repo.folder, "--test", f"{COMMAND} {{tests}}")
    limit = bare(repo, [""]) + bare(repo, (["test_it.py"] * 4 + [""]) * COMMITS)
    report(f"Mining, {files:,} files", seconds(repo.root, "capture", *options), "s", ("bare", limit))
    assert len(repo.cases) == COMMITS
    for case in repo.cases:
        for model in range(MODELS):
            # Equal edits would share one run.
            edit = case.reference.replace("+    return ", f"+    return {model} * 0 + ")
            write(repo.root / "answers" / f"m{model}" / f"{case.id}.md", edit)
    limit = bare(repo, [""] * COMMITS * MODELS)
    report(f"Grading, {files:,} files", seconds(repo.root, "import", "answers"), "s", ("bare", limit))


if __name__ == "__main__":
    for files in (100, 10_000):
        with tempfile.TemporaryDirectory() as scratch:
            measure(Path(scratch), files)
