"""Real git clones of one workspace."""

import os
import re
import subprocess

import pytest

from reviewtui.ui.review.opinions import opinions_on
from reviewtui.ui.review.selection import NothingToReview
from tests.importers.samples import lines, records, take
from tests.support import REPOSITORY, add_answers, cards, run, write
from tests.terminal import Terminal
from tests.ui.review.sessions import cards_of, favour, finish, outcomes, sit

ROWS = [
    {"id": case, "prompt": f"Why {case}?", "model": model, "answer": f"{text} {case}", "criteria": "right"}
    for case in ("c1", "c2")
    for model, text in (("m1", "one"), ("m2", "two"))
]


def git(root, *arguments, expect=0):
    done = subprocess.run(["git", *map(str, arguments)], cwd=root, capture_output=True, text=True)
    assert done.returncode == expect, done.stdout + done.stderr
    return done.stdout


def commit(root):
    git(root, "add", ".")
    git(root, "commit", "--allow-empty", "-m", "Review")


def share(*roots):
    for root in roots:
        commit(root)
        git(root, "pull")
        git(root, "push")
    for root in roots[:-1]:
        git(root, "pull")


@pytest.fixture(params=["false"])
def clones(tmp_path, monkeypatch, request):
    """Two clones that have each imported the same file."""
    settings = f"[user]\nname = r0\nemail = r0@example.com\n[pull]\nrebase = {request.param}\n"
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(write(tmp_path / "gitconfig", settings)))
    monkeypatch.setenv("GIT_CONFIG_SYSTEM", os.devnull)
    git(tmp_path, "init", "--bare", "--initial-branch=main", "origin")
    git(tmp_path, "clone", "origin", "a")
    commit(tmp_path / "a")
    git(tmp_path / "a", "push", "-u", "origin", "HEAD:main")
    git(tmp_path, "clone", "origin", "b")
    for name in "ab":
        take(tmp_path / name, write(tmp_path / "shell.jsonl", lines(ROWS)))
    git(tmp_path / "a", "branch", "-M", "main")
    return tmp_path / "a", tmp_path / "b"


@pytest.mark.parametrize("clones", ["false", "true"], indirect=True, ids=["merge", "rebase"])
@pytest.mark.parametrize("second", ["r2", "r1"], ids=["two people", "one person twice"])
def test_clones_that_review_the_same_cases_merge(clones, second):
    a, b = clones
    for root, reviewer, best in ((a, "r1", "m1"), (b, second, "m2")):
        finish(sit(root, reviewer=reviewer, case="c1"), "m1")
        finish(sit(root, reviewer=reviewer, case="c2"), best)
    share(a, b)
    assert cards(a) == cards(b)
    assert cards(a)["shell"]["reviewers"] == sorted({"r1", second})
    assert outcomes(a) == ["pass", "fail"]
    assert sorted(outcomes(a, "c2")) == (["fail", "pass"] if second == "r1" else ["pending"] * 2)
    assert git(a, "status", "--porcelain") == ""


@pytest.mark.parametrize("clones", ["false", "true"], indirect=True, ids=["merge", "rebase"])
def test_a_pull_during_a_review_loses_nothing(clones):
    a, b = clones
    finish(sit(b, reviewer="r2", case="c1"), "m1")
    share(b)
    session = sit(a, case="c1")
    favour(session, "m1")
    share(a)
    favour(session, "m1")
    share(a, b)
    for kind, each in (("mark", 2), ("preference", 1)):
        assert sorted(row["reviewer"] for row in records(b, kind)) == ["r1"] * each + ["r2"] * each


def test_unscored_splits_the_work(clones):
    a, b = clones
    finish(sit(a, case="c1"), "m1")
    share(a, b)
    session = sit(b, reviewer="r2", unscored=True)
    assert [entry.case for entry in session.queue] == ["c2"]
    finish(session, "m2")
    share(b, a)
    with pytest.raises(NothingToReview):
        sit(a, reviewer="r3", unscored=True)
    assert outcomes(a, "c1") + outcomes(a, "c2") == ["pass", "fail", "fail", "pass"]
    assert "r1 and r2" in run(a, "scorecard").stdout


@pytest.mark.parametrize("settler", ["r2", "r3"])
def test_disputed_shows_everyones_marks_and_settles_it(clones, settler):
    a, b = clones
    finish(sit(a, case="c1"), "m1")
    finish(sit(b, reviewer="r2", case="c1"), "m2")
    share(a, b)
    assert "review --disputed" in run(b, "status").stdout
    session = sit(b, reviewer=settler, disputed=True)
    assert [entry.case for entry in session.queue] == ["c1"]
    assert {each.by for each in opinions_on(session.pairing, colleagues=True)} == {"r1", "r2"} - {settler}
    with Terminal(b, "--reviewer", settler, "review", "--disputed") as terminal:
        terminal.wait_for("r1")
        terminal.send("3q")
        assert terminal.exit_code() == 0
    share(b, a)
    assert outcomes(a) == (["pass", "pending"] if settler == "r2" else ["pass", "pass"])


def test_status_lists_differing_answers_that_neither_clone_saw(clones):
    a, b = clones
    add_answers(a, {"c1": {"m3": "here"}})
    add_answers(b, {"c1": {"m3": "there"}})
    share(a, b)
    assert cards_of(a) == cards_of(b)
    assert "c1 by m3 (repeat 1)" in run(a, "status", env={"COLUMNS": "400"}).stdout
    take(a, write(a.parent / "m3" / "c1.md", "here").parent)
    share(a, b)
    assert "differing" not in run(b, "status").stdout
    assert records(b, "answer")[2]["text"] == "here"


def test_the_manuals_recipe_for_conflict_markers(clones):
    root = clones[0]
    commit(root)
    git(root, "branch", "other")
    for reviewer, branch in (("r1", "other"), ("r2", "main")):
        git(root, "checkout", branch)
        finish(sit(root, reviewer=reviewer, case="c1"), "m1")
        commit(root)
    git(root, "merge", "other", expect=1)
    [path] = git(root, "diff", "--name-only", "--diff-filter=U").split()
    assert path in run(root, "scorecard", expect=2).stderr
    page = (REPOSITORY / "reviewtui" / "manual" / "store.md").read_text(encoding="utf-8")
    [recipe] = [each for each in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) if "--ours" in each]
    recipe = recipe.replace("WRITER", path.split("/")[2]).replace("CASE", "c1")
    subprocess.run(["sh", "-ec", recipe], cwd=root, check=True)
    git(root, "commit", "--no-edit")
    assert sorted(row["reviewer"] for row in records(root, "mark")) == ["r1", "r1", "r2", "r2"]
