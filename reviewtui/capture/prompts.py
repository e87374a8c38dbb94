"""What a model is asked about a proven commit."""

from collections.abc import Sequence

from reviewtui.capture.draft import fence
from reviewtui.capture.git import ChangedFile

DIAGNOSE = "These tests fail. Explain the cause, and fix it."
DIAGNOSIS_CRITERIA = ("names the real cause", "fixes the cause, not just what the tests show")
_OUTPUT = 8000
_HOW_TO_REPLY = """\
Reply with your edits as SEARCH/REPLACE blocks, each under its file's path. The SEARCH lines must match one \
place in the file exactly. To make a new file, leave them empty. A unified diff works too. \
Do not edit the tests.

```
path/to/file
<<<<<<< SEARCH
the lines as they are
=======
the lines as they should be
>>>>>>> REPLACE
```
"""


def _prompt(task: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    needed = ["The tests rely on these, so use exactly these names and texts:\n", *names, ""] if names else []
    contexts = (file.context for file in files if file.context)
    return "\n".join([task, *needed, *contexts, _HOW_TO_REPLY])


def ask_for_change(message: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    return _prompt(f"Make this change:\n\n{message}\n", files, names)


def ask_for_diagnosis(output: str, files: Sequence[ChangedFile], names: Sequence[str]) -> str:
    if len(output) > _OUTPUT:
        output = f"{output[: _OUTPUT // 2]}\n[…]\n{output[-_OUTPUT // 2 :]}"
    return _prompt(f"{DIAGNOSE}\n\n{fence(output.strip(), 'text')}", files, names)
