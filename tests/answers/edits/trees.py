"""A tree in memory, and answers in each form."""

import pytest

from reviewtui.answers.edits.apply import changes_in
from reviewtui.answers.edits.model import EditError

CALC = "import math\n\n\ndef add(a, b):\n    return a - b\n\n\ndef root(a):\n    return math.sqrt(a)\n"
FIXED = CALC.replace("a - b", "a + b")


class MemoryTree:
    """A path whose content is None is a link."""

    def __init__(self, files):
        self._files = {path: each.encode() if isinstance(each, str) else each for path, each in files.items()}
        self.paths = self._files.keys()

    def is_file(self, path):
        return self._files.get(path) is not None

    def read(self, path):
        assert self.is_file(path), f"{path} was read through a link"
        return self._files[path]


def applied(answer, files=None):
    """Each changed path's new text, or None if it is gone."""
    changes = changes_in(answer, MemoryTree(files or {"calc.py": CALC}))
    gone = {change.moved_from: None for change in changes if change.moved_from}
    return gone | {change.path: None if change.after is None else change.after.decode() for change in changes}


def refusal(answer, files=None):
    with pytest.raises(EditError) as caught:
        applied(answer, files)
    return str(caught.value)


def diff(hunks, path="calc.py"):
    return f"```diff\n--- a/{path}\n+++ b/{path}\n{hunks}```\n"


def block(old, new, path="calc.py"):
    return f"{path}\n```\n<<<<<<< SEARCH\n{old}=======\n{new}>>>>>>> REPLACE\n```\n"


def whole(content, path="calc.py"):
    return f"{path}\n```\n{content}```\n"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"
