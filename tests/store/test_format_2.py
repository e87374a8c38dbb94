"""The fixture is frozen. It is never regenerated, since users' stores are not."""

import json
import shutil

import pytest

from reviewtui.errors import StoreError
from reviewtui.records import Note, Overrule, Ref
from reviewtui.scoring.scorecards import scorecards
from reviewtui.store.storage import AtomicStorage
from reviewtui.store.store import Store
from reviewtui.store.workspace import Workspace
from tests.store.test_teams import commit, git
from tests.support import REPOSITORY, write

REF = Ref("m1", 1, "ab")
NOTE = Note(ref=REF, by="r1", text="fine")


def overrule(by="r1"):
    return Overrule(ref=REF, by=by, check="cd", passed=True, reason="fair")


def formats(folder):
    """The marker's format, then each file's in the order of its case."""
    files = sorted(folder.glob("*/*/*.json"), key=lambda path: path.name)
    own = (json.loads(path.read_text())["about"]["1"]["format"] for path in files)
    return [json.loads((folder / "format.json").read_text())["format"], *own]


def test_it_opens_whole(tmp_path):
    workspace = Workspace(shutil.copytree(REPOSITORY / "tests/fixtures/store-format-2", tmp_path / "work"))
    (card,) = scorecards(workspace.all_evidence(), workspace.settings.thresholds)
    assert (workspace.problems, [each.passed for each in card.models]) == ([], [1, 1])
    assert [(each.model, each.machine, each.reason) for each in card.overrules] == [
        ("m2", "failed", "Aye means yes.")
    ]


def test_only_an_overrule_raises_the_format_and_no_other_writer_lowers_it(tmp_path):
    first, second = Store(tmp_path), Store(tmp_path)
    for case in ("c1", "c2"):
        first.append([case], [NOTE])
    assert formats(tmp_path) == [1, 1, 1]
    first.append(["c1"], [overrule()])
    for case in ("c1", "c3"):
        second.append([case], [NOTE])
    assert formats(tmp_path) == [2, 2, 1, 1]


def test_the_format_is_raised_before_the_record_is_written(tmp_path, monkeypatch):
    Store(tmp_path).append(["c1"], [NOTE])

    def killed(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(AtomicStorage, "write", killed)
    with pytest.raises(KeyboardInterrupt):
        Store(tmp_path).append(["c1"], [overrule()])
    assert (formats(tmp_path), len(Store(tmp_path).read(["c1"], ["reviews"]))) == ([2, 1], 1)


def test_a_newer_format_that_was_pulled_meanwhile_is_left_alone(tmp_path):
    store = Store(tmp_path)
    marker = write(tmp_path / "format.json", '{"format": 4}')
    with pytest.raises(StoreError, match="format 4"):
        store.append(["c1"], [overrule()])
    assert marker.read_text() == '{"format": 4}'


def test_two_clones_that_both_raise_it_merge(tmp_path, monkeypatch):
    settings = write(tmp_path / "config", "[user]\nname = r\nemail = r@example.com\n[pull]\nrebase = false\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(settings))
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    Store(ours).append(["c1"], [NOTE])
    git(ours, "init")
    commit(ours)
    git(tmp_path, "clone", ours, theirs)
    for clone in (ours, theirs):
        Store(clone).append(["c1"], [overrule(clone.name)])
        commit(clone)
    git(theirs, "pull", "--no-edit")
    assert (formats(theirs), len(Store(theirs).read(["c1"], ["reviews"]))) == ([2, 2, 2], 3)
