"""Builds workspaces and runs the real program."""

import io
import json
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from reviewtui.cases.write import to_yaml
from reviewtui.checks import missing
from reviewtui.cli import main
from reviewtui.files import user_choices
from reviewtui.importers.batch import make_answer
from reviewtui.sandbox import clones, dependencies
from reviewtui.sandbox.clones import AGREED_REPOSITORIES
from reviewtui.sandbox.shell import Shell
from reviewtui.store.workspace import Workspace

REPOSITORY = Path(__file__).parent.parent
SHARED_DATA = REPOSITORY.parent / "shared" / "data"
PROGRAM = (sys.executable, "-m", "reviewtui")


@cache
def _no_sandbox():
    return Shell(REPOSITORY).unavailable


# In CI a missing sandbox must fail these tests, not skip them.
needs_sandbox = pytest.mark.skipif(
    not os.environ.get("CI") and _no_sandbox() is not None, reason=f"no sandbox: {_no_sandbox()}"
)
needs_shared_data = pytest.mark.skipif(not SHARED_DATA.is_dir(), reason="../shared/data is absent")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def add_case(root, case_id, category="general", prompt="Why?", by_eye=("right",), checks=None, **fields):
    checks = {**({"by_eye": list(by_eye)} if by_eye else {}), **(checks or {})}
    data = {"id": case_id, "category": category, "prompt": prompt, "checks": checks, **fields}
    return write(root / "cases" / f"{case_id}.yaml", to_yaml(data))


def add_answers(root, answers, repeat=1, **facts):
    """`answers` maps a case id to each model's text."""
    workspace = Workspace(root)
    for case_id, texts in answers.items():
        evidence = workspace.evidence(workspace.cases[case_id])
        made = [make_answer("test", model, repeat, text, **facts) for model, text in texts.items()]
        workspace.record(evidence, map(evidence.replacing, made))


def name_repository(root, folder):
    user_choices.agree(AGREED_REPOSITORIES, root.resolve(), [folder.resolve()])


def stored_text(root):
    """Every name and text under a folder."""
    files = (path for path in root.rglob("*") if path.is_file() and not path.is_symlink())
    return "\n".join(f"{path.relative_to(root)}\n{path.read_text(errors='replace')}" for path in files)


def run(root, *arguments, expect=0, stdin="", env=None):
    """Runs a command line in `root`, in this process."""
    assert "PYTHONPATH" not in (env or {}), "only run_process can change what is imported"
    streams = [
        io.TextIOWrapper(io.BytesIO(given), "utf-8", "replace") for given in (stdin.encode(), b"", b"")
    ]
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        for name, stream in zip(("stdin", "stdout", "stderr"), streams, strict=True):
            patch.setattr(sys, name, stream)
        for name, value in (env or {}).items():
            patch.setenv(name, value)
        _forget_the_machine()
        code = main.run(list(map(str, arguments)))
    for stream in streams:
        stream.seek(0)
    return _expected(
        expect, subprocess.CompletedProcess(arguments, code, streams[1].read(), streams[2].read())
    )


def _forget_the_machine():
    """What a command learns once and a new process would learn again."""
    for learned in (clones.git_at, dependencies.dependencies_of, missing._lacks):
        learned.cache_clear()


def run_process(root, *arguments, expect=0, stdin="", env=None):
    """The same in a process of its own, for tests of the process: its start, its limits and its end."""
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        cwd=root,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env={**os.environ, "PYTHONPATH": str(REPOSITORY), **(env or {})},
        timeout=300,
    )
    assert 'reviewtui/cli/main.py", line' not in done.stderr, done.stderr
    return _expected(expect, done)


def _expected(code, done):
    assert done.returncode == code, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return done


def cards(root, *arguments):
    """`scorecard --json`, by category."""
    printed = json.loads(run(root, "scorecard", "--json", *arguments).stdout)
    return {card["name"]: card for card in printed["categories"]}
