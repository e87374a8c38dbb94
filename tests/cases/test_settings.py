import subprocess

import pytest

from reviewtui.cases.settings import Thresholds, load_settings
from reviewtui.store.workspace import Workspace
from tests.support import write


def settings(root, source):
    write(root / "reviewtui.yaml", source)
    return load_settings(root)


def test_thresholds_and_keys(tmp_path):
    source = """
categories:
  Physics: {pass-at: 80%, ready_at: 70}
keys:
  confabulation: "!"
  undo: [U, Ctrl+Z]
"""
    found = settings(tmp_path, source)
    assert found.problems == []
    assert (found.thresholds(" PHYSICS"), found.thresholds("other")) == (Thresholds(80, 70), Thresholds(100))
    assert found.keys == {"confabulation": ("!",), "undo": ("U", "ctrl+z")}


def test_two_actions_can_swap_keys(tmp_path):
    assert settings(tmp_path, "keys: {meets: n, misses: y}").problems == []


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("categories:\n  a: {pass_at: 101}", "from 0 to 100"),
        ("categories:\n  a: {passat: 80}", "Did you mean 'pass_at'"),
        ("categories:\n  a: {ready_at: 50, needs_person_below: 60}", "Swap them"),
        ("categories:\n  a: 80", "must be a mapping"),
        ("keys:\n  confabulate: x", "Did you mean 'confabulation'"),
        ("keys:\n  {confabulation: q, note: q}", "also given to 'confabulation'"),
        ("keys:\n  confabulation: hyper+f", "is not a key"),
        ("keys:\n  confabulation: #", "has no key"),
        ("keys:\n  confabulation: !", "quotes"),
    ],
)
def test_an_error_gives_the_line(tmp_path, source, words):
    [problem] = settings(tmp_path, source).problems
    assert (problem.where, problem.warning) == ("reviewtui.yaml:2", False)
    assert words in problem.message


def test_a_misnamed_file_is_pointed_out(tmp_path):
    write(tmp_path / "reviewtui.yml", "keys: {}")
    [problem] = load_settings(tmp_path).problems
    assert problem.warning and "Rename it" in problem.message


@pytest.mark.parametrize(
    ("score", "band"), [(80, "ready"), (60, "borderline"), (59.9, "needs_person"), (None, None)]
)
def test_bands(score, band):
    assert Thresholds(ready_at=80, needs_person_below=60).band(score) == band
    assert Thresholds().band(score) is None


def test_who_the_reviewer_is(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("LOGNAME", "r4")
    assert (Workspace(tmp_path, "r2").reviewer, Workspace(tmp_path).reviewer) == ("r2", "r1")
    monkeypatch.delenv("REVIEWTUI_REVIEWER")
    assert Workspace(tmp_path).reviewer == "r4"
    subprocess.run(["git", "config", "--file", tmp_path / "gitconfig", "user.name", "r3"], check=True)
    assert Workspace(tmp_path).reviewer == "r3"
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
    subprocess.run("git init -q && git config user.name r5", shell=True, check=True)
    assert Workspace(tmp_path).reviewer == "r5"


@pytest.mark.parametrize(("word", "meant"), [("true", True), ("On", True), ("no", False), ("off", False)])
def test_every_switch_takes_the_same_words(tmp_path, word, meant):
    found = settings(tmp_path, f"suspects: {word}\nmodels:\n  m: {{stream: {word}, images: {word}}}\n")
    assert found.problems == []
    assert (found.suspects, found.models["m"].stream, found.models["m"].images) == (meant,) * 3


def test_a_switch_refuses_other_words(tmp_path):
    [problem] = settings(tmp_path, "suspects: maybe").problems
    assert "'suspects' must be one of true, false" in problem.message
