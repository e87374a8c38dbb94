"""Eighty answers by real models, rebuilt from clones of the public repositories that hold them."""

import json
import os
import subprocess
import sys
from hashlib import sha256

import pytest

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError
from tests.answers.edits.trees import MemoryTree
from tests.support import SHARED_DATA, needs_shared_data

CLONES = os.environ.get("EDIT_CLONES")
# Its commit adds a final newline to two files, which the answer does not ask for and we do not add.
GAINS_NEWLINES = "afi-core-1955"


def is_right(row):
    try:
        changes = changes_in(row["answer"], MemoryTree(row["files"]))
    except EditError:
        return row["after"] is None
    before = {path: text.encode() for path, text in row["files"].items()}
    after = before | {change.path: change.after for change in changes}
    if row["id"] == GAINS_NEWLINES:
        after = {path: content.removesuffix(b"\n") + b"\n" for path, content in after.items()}
    return row["after"] is not None and hashes(after) == hashes(before) | row["after"]


def hashes(files):
    return {path: sha256(content).hexdigest() for path, content in files.items()}


@needs_shared_data
@pytest.mark.skipif(not CLONES, reason="EDIT_CLONES does not name a folder of the repositories' clones")
def test_real_edits_are_applied_as_recorded_or_refused():
    rebuilt = subprocess.check_output(
        [sys.executable, SHARED_DATA.parent / "tools" / "real_edits.py", CLONES]
    )
    rows = [json.loads(line) for line in rebuilt.splitlines()]
    assert (len(rows), sum(row["after"] is None for row in rows)) == (80, 10)
    assert [row["id"] for row in rows if not is_right(row)] == []
