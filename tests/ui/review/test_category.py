"""Adding to a category's criteria, and rewording them, in reviewtui.yaml."""

import random
import re
import time

import pytest

from reviewtui.cases import amend
from reviewtui.cases.model import DEFAULT_CRITERION
from reviewtui.errors import UserError
from reviewtui.store.workspace import Workspace
from reviewtui.ui.review.amending import CaseEdit, addition, is_of_category, rewordings, write_changes
from reviewtui.ui.review.watcher import Watcher
from tests.cases.test_amend import TEXTS, comments
from tests.support import add_answers, add_case, run, stored_text, write
from tests.ui.review.sessions import finish, outcomes, sit

LAYOUTS = [
    None,
    "",
    "# only",
    "---\n# nothing\n",
    "{}",
    "current: m1  # mine\nmodels:\n  m1:\n    system: |+\n      kept\n\n",
    "categories:  # none\ncurrent: m1\n",
    "categories: ~\n",
    "Categories:\n    my_work:  # other\n        by_eye: [one]\n# end\n",
    "categories:\n  My-Work:  # empty\n  z: {pass_at: 50}\n",
    "categories:\n  my-work:\n    pass_at: 50  # half\n    system: |\n      Be brief.\n\n  z:\n",
    "categories:\n  my-work: {pass_at: 50}  # half\n",
    "categories:\n  my-work:\n    by-eye: one  # only\n",
    "categories:\n  my-work:\n    by_eye:\n    - one  # first\n    - text: two\n      weight: 2",
    "categories:\n  z: &base {pass_at: 50}\n  my-work:\n    <<: *base  # same\n",
    '{"categories": {"z": {"by_eye": ["one"]}}}\n',
]
SHARED = "categories:\n  general:\n    by_eye: [shared]\n"


def texts(workspace, case="c1"):
    return [each.text for each in workspace.cases[case].criteria]


def add(workspace, text, whole_category=True):
    return [addition(workspace, workspace.cases["c1"], text, whole_category=whole_category)]


def scored(root, **cases):
    """Cases with these criteria, on each of which m1 passes and m2 fails."""
    for name, by_eye in cases.items():
        add_case(root, name, by_eye=by_eye)
        add_answers(root, {name: {"m1": "Yes.", "m2": "No."}})
        finish(sit(root, case=name), "m1")
    return Workspace(root)


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize("source", LAYOUTS)
def test_any_run_of_changes_keeps_the_comments_and_can_be_undone(tmp_path, source, windows):
    case_file, path = add_case(tmp_path, "c1", "my-work"), tmp_path / "reviewtui.yaml"
    if source is not None:
        write(path, "\ufeff" + source.replace("\n", "\r\n") if windows else source)
    saved = [each.read_bytes() if each.exists() else None for each in (path, case_file)]
    kept = [each.strip() for each in comments(path)] if source else []
    workspace, lot, done = Workspace(tmp_path), random.Random(f"{source}{windows}"), []
    for text in lot.sample(TEXTS, 5):
        shared = texts(workspace)[:-1]
        if old := lot.choice([None, *shared]):
            done.append(
                rewordings(workspace, [workspace.cases["c1"]], old, text, marks_hold=lot.random() < 0.6)
            )
        else:
            done.append(add(workspace, text))
        write_changes(workspace, done[-1], True)
        assert texts(workspace) == [text if each == old else each for each in shared] + [text] * (not old) + [
            "right"
        ]
        assert [each.strip() for each in comments(path)] == kept
        assert not (windows and "\n" in (source or "") and re.search(rb"(?<!\r)\n", path.read_bytes()))
    for changes in reversed(done):
        write_changes(workspace, changes, False)
    assert [each.read_bytes() if each.exists() else None for each in (path, case_file)] == saved


@pytest.mark.parametrize("category", ["a: b", "007", "null", "<<", "日本語", "a, b #c", "by_eye"])
@pytest.mark.parametrize("source", ["", "categories: {}"])
def test_any_name_of_a_category_can_be_written(tmp_path, category, source):
    add_case(tmp_path, "c1", category)
    write(tmp_path / "reviewtui.yaml", source)
    workspace = Workspace(tmp_path)
    write_changes(workspace, add(workspace, "new"), True)
    assert texts(workspace) == ["new", "right"]


@pytest.mark.parametrize(("second", "files"), [((), 0), (("own",), 1)])
def test_the_default_criterion_is_kept_with_its_marks(tmp_path, second, files):
    workspace = scored(tmp_path, c1=(), c2=second)
    before, changes = stored_text(tmp_path / "cases"), add(workspace, "new")
    for _ in range(2):
        assert write_changes(workspace, changes, True) == "4 answers became pending."
        assert set(texts(workspace)) == {DEFAULT_CRITERION, "new"}
        assert set(texts(workspace, "c2")) == {*(second or [DEFAULT_CRITERION]), "new"}
        assert stored_text(tmp_path / "cases").count(DEFAULT_CRITERION) == files
        assert "0 warnings" in run(tmp_path, "lint").stdout
        assert write_changes(workspace, changes, False) == "No answer became pending."
        assert stored_text(tmp_path / "cases") == before and not (tmp_path / "reviewtui.yaml").exists()


def test_a_cases_file_never_gains_the_categorys_text(tmp_path):
    write(tmp_path / "reviewtui.yaml", f"{SHARED}    system: Be brief.\n")
    workspace = scored(tmp_path, c1=(), c2=())
    assert write_changes(workspace, add(workspace, "own", False), True) == "2 answers became pending."
    write_changes(
        workspace, rewordings(workspace, [workspace.cases["c1"]], "own", "mine", marks_hold=False), True
    )
    case = workspace.cases["c1"]
    write_changes(workspace, [CaseEdit(case, amend.waiving(tmp_path, case, ["test_a"]))], True)
    assert (texts(workspace), texts(workspace, "c2")) == (["shared", "mine"], ["shared"])
    assert [is_of_category(workspace, case, each) for each in texts(workspace)] == [True, False]
    assert not re.search("shared|brief|correctly", stored_text(tmp_path / "cases"))
    for whole_category in (True, False):
        with pytest.raises(UserError, match="has that criterion already"):
            add(workspace, "shared", whole_category)


@pytest.mark.parametrize(("marks_hold", "said"), [(True, "No answer"), (False, "6 answers")])
def test_rewording_reaches_every_case_of_the_category(tmp_path, marks_hold, said):
    path = write(tmp_path / "reviewtui.yaml", SHARED)
    workspace = scored(tmp_path, c1=(), c2=("own",), c3=("shared",))
    changes = rewordings(workspace, [workspace.cases["c2"]], "shared", "new", marks_hold=marks_hold)
    assert write_changes(workspace, changes, True) == f"{said} became pending."
    assert [texts(workspace, each) for each in workspace.cases] == [["new"], ["new", "own"], ["new"]]
    assert stored_text(tmp_path / "cases").count("new") == 1
    assert "0 warnings" in run(tmp_path, "lint").stdout
    write_changes(workspace, changes, False)
    assert path.read_text() == SHARED
    assert [outcomes(tmp_path, each) for each in workspace.cases] == [["pass", "fail"]] * 3
    with pytest.raises(UserError, match="'c2' has that criterion already"):
        rewordings(workspace, [workspace.cases["c1"]], "shared", "own", marks_hold=marks_hold)


@pytest.mark.parametrize(
    "source",
    [
        "categories:\n  general:\n    by_eye: &both [a]\n  z:\n    by_eye: *both\n",
        "categories:\n  z: &both {pass_at: 50}\n  general: *both\n",
    ],
)
def test_a_change_that_would_reach_another_category_is_refused(tmp_path, source):
    add_case(tmp_path, "c1")
    write(tmp_path / "reviewtui.yaml", source)
    with pytest.raises(UserError, match="laid out in a way"):
        add(Workspace(tmp_path), "new")


def test_settings_that_changed_meanwhile_are_not_overwritten_or_removed(tmp_path):
    workspace, other = scored(tmp_path, c1=("right",)), Workspace(tmp_path)
    first = add(workspace, "one")
    write_changes(workspace, first, True)
    write_changes(other, add(other, "two"), True)
    with pytest.raises(UserError, match=r"reviewtui\.yaml has changed"):
        write_changes(workspace, first, False)
    assert texts(Workspace(tmp_path)) == ["one", "two", "right"]


def test_a_link_out_of_the_workspace_is_not_followed(tmp_path):
    workspace = scored(tmp_path / "w", c1=("right",))
    changes = add(workspace, "new")
    (tmp_path / "w" / "reviewtui.yaml").symlink_to(tmp_path / "outside.yaml")
    for attempt in (lambda: add(workspace, "new"), lambda: write_changes(workspace, changes, True)):
        with pytest.raises(UserError, match="leads out"):
            attempt()
    assert not (tmp_path / "outside.yaml").exists()


def test_an_open_review_follows_the_settings(tmp_path):
    scored(tmp_path, c1=("right",))
    session = sit(tmp_path)
    watcher = Watcher(session)
    for source, wanted, finished in ((SHARED, ["shared", "right"], 0), ("", ["right"], 1)):
        write(tmp_path / "reviewtui.yaml", source)
        for _ in range(3000):
            if news := watcher.poll():
                watcher.take_in(news)
            if texts(session.workspace) == wanted:
                break
            time.sleep(0.01)
        assert [each.text for each in session.pairing.case.criteria] == wanted
        assert session.queue.finished_count == finished
