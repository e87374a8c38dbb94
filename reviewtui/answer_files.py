"""Answers as files in the import layout."""

from pathlib import Path

from reviewtui.atomic import write_whole
from reviewtui.bounds import links_out
from reviewtui.errors import InputError, Problem
from reviewtui.evidence import Evidence
from reviewtui.filenames import answer_path
from reviewtui.records import MAX_ANSWER_BYTES, Answer
from reviewtui.text import read_text


def write_answer_file(
    root: Path, folder: Path, evidence: Evidence, answer: Answer, *, is_copy: bool = False
) -> Problem | None:
    """Writes an answer's file, over another only if the store has that text, so that no edit is lost."""
    ref = answer.ref
    path = folder / answer_path(ref.model, evidence.case.id, ref.repeat)
    if links_out(root, [path]):
        return Problem(str(path), "is not written, since a link on the way leads out of the workspace.")
    try:
        if path.exists() and not evidence.stored_copy(
            (ref.model, ref.repeat), read_text(path, MAX_ANSWER_BYTES)
        ):
            return Problem(str(path), "holds text that the store does not have, so it was left as it is.")
        if is_copy and not (folder.exists() and any(folder.iterdir())):
            # Two clones' copies would conflict in git, where their stores do not.
            write_whole(folder / ".gitignore", "# Copies of what the store holds.\n*\n")
        write_whole(path, answer.text)
    except InputError as error:
        return error.problem
    except OSError as error:
        return Problem(str(path), f"cannot be written: {error.strerror}.")
    return None
