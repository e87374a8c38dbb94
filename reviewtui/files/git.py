"""The one function that starts git."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from reviewtui.errors import UserError

_OPTIONS = ("--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false")
_OWN_SETTINGS = (
    *("-c", f"core.excludesFile={os.devnull}", "-c", f"core.attributesFile={os.devnull}"),
    *("-c", "gc.auto=0"),
)


class GitError(UserError):
    pass


class OwnershipError(GitError):
    """Git refuses a repository that another user owns."""


def run_git(
    folder: Path,
    *arguments: str,
    given: bytes = b"",
    limit: int = -1,
    timeout: float | None = None,
    variables: Mapping[str, str] = {},
    without: tuple[str, ...] = (),
) -> bytes:
    """Git's output, cut one byte past `limit`, so that a huge object is never read.

    Git gets `variables`, and the user's but for those whose names begin with one of `without`.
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
        said = errors.decode(errors="replace").strip()
        # The command stands so in every language.
        if trust := re.search(r"^\s*(git config --global --add safe\.directory .+)", said, re.MULTILINE):
            raise OwnershipError(f"Another user owns {folder}. If you trust them, run: {trust[1]}")
        line = next((line for line in said.split("\n") if not line.startswith("warning: ")), said)
        raise GitError(f"git says: {line.removeprefix('fatal: ')}")
    return output + rest


def run_plain_git(
    folder: Path, *arguments: str, given: bytes = b"", variables: Mapping[str, str] = {}
) -> bytes:
    """Git with none of the user's settings, hooks or variables."""
    variables = {
        "GIT_CONFIG_GLOBAL": os.devnull,
        "GIT_CONFIG_NOSYSTEM": "1",
        "GIT_ATTR_NOSYSTEM": "1",
        **variables,
    }
    return run_git(folder, *_OWN_SETTINGS, *arguments, given=given, variables=variables, without=("GIT_",))
