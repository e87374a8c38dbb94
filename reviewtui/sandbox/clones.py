"""Finds the clone of a case's repository, among those that the user has agreed to or listed."""

import os
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from msgspec.structs import replace

from reviewtui.cases.model import Case, Repo
from reviewtui.errors import UserError
from reviewtui.files import user_choices
from reviewtui.files.git import GitError, OwnershipError
from reviewtui.sandbox.git import Git
from reviewtui.sandbox.project import Project

CLONES_VARIABLE = "REVIEWTUI_REPOS"
AGREED_REPOSITORIES = "repositories"  # Their key in `user_choices`.
git_at = lru_cache(maxsize=64)(Git)


class UnnamedRepositoryError(UserError):
    def __init__(self, title: str, folder: Path) -> None:
        super().__init__(title)
        self.folder = folder


def _listed_clones() -> list[Path]:
    return [_real(Path.cwd(), each) for each in os.environ.get(CLONES_VARIABLE, "").split(os.pathsep) if each]


def _real(start: Path, path: str) -> Path:
    return Path(os.path.realpath(start / os.path.expanduser(path)))  # noqa: PTH111


def _clone_at(workspace: Path, folder: Path) -> Git | OwnershipError | None:
    """The repository there, if this user has agreed to it or listed it. Otherwise git is not even run."""

    def is_named(path: Path) -> bool:
        return path in _listed_clones() or user_choices.is_agreed(AGREED_REPOSITORIES, workspace, path)

    try:
        # Within a named repository, a folder may hold another.
        if is_named(folder) or (any(map(is_named, folder.parents)) and is_named(git_at(folder).root)):
            return git_at(folder)
    except (GitError, OSError) as error:
        return error if isinstance(error, OwnershipError) else None
    return None


def named_clones(workspace: Path, cases: Iterable[Case]) -> list[Git]:
    """The repositories of these cases and of REVIEWTUI_REPOS that this user has agreed to or listed."""
    paths = sorted({case.repo.path for case in cases if case.repo})
    folders = (*(_real(workspace, path) for path in paths), *_listed_clones())
    return list(
        {git.root: git for each in folders if isinstance(git := _clone_at(workspace, each), Git)}.values()
    )


def project_of(workspace: Path, repo: Repo) -> Project:
    """The clone that has the case's commits: at its `path`, or one of those that the user has listed."""
    own, lacking, refused = _real(workspace, repo.path), "", None
    for git in filter(None, (_clone_at(workspace, folder) for folder in (own, *_listed_clones()))):
        if isinstance(git, OwnershipError):
            refused = git
            continue
        base, fix = git.commit(repo.base), repo.fix and git.commit(repo.fix)
        if base and (fix or not repo.fix):
            return Project(git, replace(repo, base=base, fix=fix))
        remedy = "It is shallow, so run 'git fetch --unshallow' there" if git.is_shallow else "Fetch it"
        lacking = lacking or f"{git.root} has no commit {(repo.fix if base else repo.base)!s:.12}. {remedy}"
    is_unread = own.is_dir() and not _clone_at(workspace, own)
    if is_unread and not user_choices.is_agreed(AGREED_REPOSITORIES, workspace, own):
        raise UnnamedRepositoryError(
            f"You have not agreed that this workspace reads the repository at {repo.path}. "
            f"Run 'reviewtui check' in a terminal and agree, or list your clone in {CLONES_VARIABLE}.",
            own,
        )
    if refused:
        raise UserError(refused.title)
    problem = lacking or f"There is no git repository at {repo.path}. Clone it there"
    raise UserError(f"{problem}, or set {CLONES_VARIABLE} to the folder of your own clone.")
