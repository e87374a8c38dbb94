"""The one function that starts git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from reviewtui.errors import UserError

_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")
# Inside a git hook, these would name another repository.
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class GitError(UserError):
    pass


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    limit: int = -1,
    timeout: float | None = None,
    own_variables: Mapping[str, str] = {},
    remedy: str = "",
) -> bytes:
    """Git's output, cut one byte past `limit`, so that a huge object is never read.

    `own_variables` replace all of the user's GIT_ variables. `remedy` goes with the error if git fails.
    """
    dropped = "GIT_" if own_variables else _REPOSITORY_VARIABLES
    variables = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    variables |= {"GIT_NO_LAZY_FETCH": "1", **own_variables}
    command, pipe = ["git", *_OPTIONS, "-C", str(folder), *arguments], subprocess.PIPE
    try:
        # In a session of its own, Ctrl+C reaches only reviewtui.
        git = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, env=variables, start_new_session=True
        )
    except FileNotFoundError:
        raise UserError("git is not installed.") from None
    with git:
        try:
            assert git.stdout
            output = git.stdout.read(limit + 1) if limit >= 0 else b""
            if len(output) > limit >= 0:
                return output
            rest, errors = git.communicate(given, timeout)
        finally:
            git.kill()  # Does nothing if it has ended.
    if git.returncode:
        said = errors.decode(errors="replace").strip().partition("\n")[0]
        raise GitError(f"git says: {said.removeprefix('fatal: ')}", remedy)
    return output + rest
