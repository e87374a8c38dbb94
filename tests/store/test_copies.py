"""What a sync tool leaves in the store."""

import shutil

import pytest

from reviewtui.store.workspace import Workspace
from tests.support import add_answers, add_case, run


@pytest.mark.parametrize(
    "name", ["c2 (conflicted copy)", "c2.sync-conflict-20260101-1-AB", "c2 2", "c2-DESKTOP-1A", "c2-laptop"]
)
def test_a_copy_is_named_and_its_case_is_not_called_deleted(tmp_path, name):
    add_case(tmp_path, "c2")
    deleted = add_case(tmp_path, "c2-old")
    add_answers(tmp_path, {"c2": {"m1": "x"}, "c2-old": {"m1": "x"}})
    deleted.unlink()
    (stored,) = tmp_path.glob("store/answers/*/c2.json")
    shutil.copy(stored, stored.with_stem(name))
    workspace = Workspace(tmp_path)
    assert workspace.deleted_cases() == ["c2-old"] and len(workspace.problems) == 1
    assert f"{name}.json: warning: this looks like a sync tool's copy" in run(tmp_path, "status").stderr
