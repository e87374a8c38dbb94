"""The sandbox of a command that is a model: all of the user's machine, apart from where answers are."""

import io
import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from reviewtui import user_choices
from reviewtui.endpoints.mounts import Mounts
from reviewtui.endpoints.named_files import (
    is_script,
    paths_in,
    with_full_paths,
    with_neighbours,
    with_own_python,
)
from reviewtui.endpoints.sessions import histories
from reviewtui.errors import UserError
from reviewtui.processes.scratch import scratch_home
from reviewtui.repos.dependencies import dependencies_of
from reviewtui.repos.git import Git
from reviewtui.repos.project import Project, named_clones
from reviewtui.settings import FILE_NAME
from reviewtui.workspace import Workspace

MOST_ENTRIES = 2000  # Each takes a mount, and bubblewrap takes only so many.
_ANSWERS = ("cases", "store", "answers")
_NEVER_SHOWN = (*_ANSWERS, ".git", FILE_NAME)
# How an export starts, in each format that is one file.
_EXPORT = re.compile(
    rb'\{"type": "case"|\W*"case","category","model"|<!doctype html>.*Content-Security-Policy', re.S
)


class Confinement:
    def __init__(self, workspace: Workspace, *, is_sandboxed: bool) -> None:
        self.workspace, self.is_sandboxed = workspace.root, is_sandboxed
        self._clones = named_clones(self.workspace, workspace.cases.values()) if is_sandboxed else []
        self._with_history = {path for git in self._clones for path in (git.root, *git.other_places())}
        self._answer_places = user_choices.answer_places(self.workspace)
        # A home folder is not the workspace's, even where the two are one. It holds the program's login.
        home = Path.home().resolve()
        listed = self.workspace.iterdir() if is_sandboxed and home != self.workspace else ()
        self._entries = [each for each in listed if not home.is_relative_to(each)]
        if len(self._entries) > MOST_ENTRIES:
            raise UserError(
                f"The workspace's folder has over {MOST_ENTRIES:,} entries, too many to hide from a command.",
                "Move them into a folder inside it.",
            )

    def kept_out_of(self, git: Git) -> list[str]:
        """The paths of a clone that belong to a workspace inside it, and so not in a checkout."""
        if not self.workspace.is_relative_to(git.root):
            return []
        own = [self.workspace] if self.workspace != git.root else [self.workspace / each for each in _ANSWERS]
        return [each.relative_to(git.root).as_posix() for each in own]

    def completed(self, command: str, folder: Path, clone: Git | None) -> str:
        """The command, whose script may be named from the workspace, unless `folder` has such a file."""

        def locate(name: str) -> Path | None:
            found = (
                each / name for each in (self.workspace, Path.cwd()) if not os.path.lexists(folder / name)
            )
            return next(filter(os.path.isfile, found), None)

        command = with_full_paths(command, locate)
        if not (clone and self.is_sandboxed):
            return command
        return with_own_python(
            command,
            lambda path: (
                path.is_file()
                and (path.is_relative_to(self.workspace) or not path.is_relative_to(clone.root))
            ),
        )

    def sandbox(self, command: str, folder: Path, project: Project | None) -> list[str]:
        """The words before a command that works in `folder`, which stands in for the project's clone."""
        if not self.is_sandboxed:
            return []
        mounts = Mounts(folder.parent)
        mounts.hide(scratch_home(), user_cache_path("reviewtui"), user_config_path("reviewtui"))
        _hide_sessions(mounts)
        self._hide_workspace(mounts, command)
        mounts.hide(*self._with_history)
        for clone in self._clones:
            own = project if project and project.git.root == clone.root else None
            _lend_dependencies(mounts, clone, folder if own else None)
            for name in scripts_of(clone, command, own):
                mounts.show(clone.root / name)
        place = project.git.root if project else folder
        mounts.show(folder.parent, how="--bind")
        mounts.show(folder, place, "--bind")
        return [
            shutil.which("bwrap") or "bwrap",
            *("--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"),
            *("--die-with-parent", "--cap-drop", "ALL"),
            *mounts.words(),
            *("--chdir", str(place)),
        ]

    def _hide_workspace(self, mounts: Mounts, command: str) -> None:
        """Entry by entry, so that a file which the command makes there, such as its log, is kept."""
        programs = set(paths_in(command, only_programs=True))
        needed = [*programs, *(Path(each).resolve() for each in os.get_exec_path() if each.startswith("/"))]
        shown = self._shown(command, programs, needed)
        answers = [self.workspace / name for name in _ANSWERS]
        # A checkout or an empty folder covers a workspace that is a clone's top.
        is_covered = self.workspace in self._with_history
        mounts.hide(*(filter(Path.is_symlink, answers) if is_covered else answers))
        if not is_covered:
            mounts.lock(*(each for each in self._entries if each not in shown and not each.is_symlink()))
        if not is_covered and self._is_in_clone(self.workspace):
            # It lies within the checkout, where `git clean` or a formatter would reach it.
            for folder in answers:
                folder.mkdir(exist_ok=True)
            mounts.show(self.workspace)
        # A repository around the workspace has its files too, and so has what was imported or exported.
        for place in (*(each / ".git" for each in self.workspace.parents), *self._answer_places):
            is_in_sight = not self._is_in_clone(place) or (
                place.is_relative_to(self.workspace) and not is_covered
            )
            if is_in_sight and not any(
                each.is_relative_to(place) for each in (self.workspace, Path.home(), *needed)
            ):
                mounts.lock(place)

    def _is_in_clone(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._with_history))

    def _shown(self, command: str, programs: set[Path], needed: list[Path]) -> set[Path]:
        """The entries that the command names or needs. A script there may need any that is no export."""
        named = set(paths_in(command))
        shown = {entry for entry in self._entries for path in (*named, *needed) if path.is_relative_to(entry)}
        is_entered = self.workspace in named and re.search(r"\bcd |PATH=|--project", command)
        if is_entered or any(each.is_relative_to(self.workspace) for each in programs):
            shown.update(entry for entry in self._entries if not _is_export(entry))
        return {entry for entry in shown if entry.name not in _NEVER_SHOWN and entry.exists()}


def _is_export(entry: Path) -> bool:
    """For one that a colleague made. The user's own are remembered."""
    with suppress(OSError):
        if entry.is_dir():
            return b"(exported by reviewtui)" in (entry / "index.md").read_bytes()[-80:]
        with entry.open("rb") if entry.is_file() else io.BytesIO() as file:
            return bool(_EXPORT.match(file.read(200)))
    return False


def _hide_sessions(mounts: Mounts) -> None:
    for home, folders, files in histories():
        if any(re.search(r"\.(db|sqlite)", each.name) for each in files):
            # A database writes a journal beside itself, which must never meet the user's real one.
            mounts.hide(home)
            for entry in set(home.iterdir()) - {*folders, *files}:
                mounts.show(entry, how="--bind-try")
        else:
            mounts.hide(*folders, *files)


def _lend_dependencies(mounts: Mounts, clone: Git, checkout: Path | None) -> None:
    installed = dependencies_of(clone)
    for source, place in installed.folders.items():
        mounts.show(source, clone.root / place if checkout else source)
    # An install that is not editable is a copy of today's code.
    for copy, name in installed.copies().items() if checkout else ():
        assert checkout
        older = checkout / name
        if older.exists() and older.resolve() == older and older.is_dir() == copy.is_dir():
            mounts.show(older, copy.resolve())
            mounts.show(older, copy if copy.is_relative_to(clone.root) else copy.resolve())
        else:
            mounts.hide(copy)


def scripts_of(clone: Git, command: str, project: Project | None) -> list[str]:
    """Today's copies of the clone's scripts that a command runs, and of files beside them that they name."""
    borrowed = dependencies_of(clone).folders
    named = (each for each in paths_in(command, only_programs=True) if each.is_relative_to(clone.root))
    scripts = {each for each in named if is_script(each) and not any(map(each.is_relative_to, borrowed))}
    base, fix = (project.base.entries, (project.fix or project.base).entries) if project else ({}, {})
    names = []
    for file in with_neighbours(scripts):
        name = file.relative_to(clone.root).as_posix()
        is_task = base.get(name) != fix.get(name) or (project and project.is_hidden(name))
        # Of the other files, the checkout's own may be what the fix is for.
        if not is_task and (file in scripts or name not in base) and file.name != FILE_NAME:
            names.append(name)
    return names
