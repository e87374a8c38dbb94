"""The one function that starts git."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from reviewtui.errors import UserError

_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")


class GitError(UserError):
    pass


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    limit: int = -1,
    timeout: float | None = None,
    variables: Mapping[str, str] = {},
    without: tuple[str, ...] = (),
    remedy: str = "",
) -> bytes:
    """Git's output, cut one byte past `limit`, so that a huge object is never read.

    Git gets `variables`, and the user's but for those whose names begin with one of `without`.
    `remedy` goes with the error if it fails.
    """
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(without)}
    variables = {**inherited, "GIT_NO_LAZY_FETCH": "1", **variables}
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
