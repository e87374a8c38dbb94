"""Answers as files in the import layout."""

import os
from pathlib import Path

from reviewtui.errors import InputError, Problem
from reviewtui.evidence import Evidence
from reviewtui.importers.batch import MAX_ANSWER_BYTES
from reviewtui.paths import answer_path
from reviewtui.records import Answer
from reviewtui.text import read_text


def write_answer_file(
    folder: Path, evidence: Evidence, answer: Answer, *, is_copy: bool = False
) -> Problem | None:
    """Replaces a file only if the store has its text, so that nobody's edit is lost."""
    ref = answer.ref
    path = folder / answer_path(ref.model, evidence.case.id, ref.repeat)
    try:
        if path.exists() and not evidence.stored_copy(
            (ref.model, ref.repeat), read_text(path, MAX_ANSWER_BYTES)
        ):
            return Problem(str(path), "holds text that the store does not have, so it was left as it is.")
        if is_copy and not folder.exists():
            # Two clones' copies would conflict in git, where their stores do not.
            folder.mkdir(exist_ok=True)
            (folder / ".gitignore").write_text("# Copies of what the store holds.\n*\n")
        path.parent.mkdir(parents=True, exist_ok=True)
        # Written aside first: half a file would be imported as a new answer.
        partial = path.with_name(f".partial-{os.getpid()}")
        partial.write_bytes(answer.text.encode(errors="replace"))
        partial.replace(path)
    except InputError as error:
        return error.problem
    except OSError as error:
        return Problem(str(path), f"cannot be written: {error.strerror}.")
    return None
