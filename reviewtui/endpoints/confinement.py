"""The sandbox of a command that is a model: all of the user's machine, apart from where answers are."""

import os
import re
import shlex
import shutil
from pathlib import Path

from platformdirs import user_cache_path, user_config_path

from reviewtui.endpoints.named_files import is_code, is_script, is_source, paths_in
from reviewtui.endpoints.sessions import histories
from reviewtui.errors import UserError
from reviewtui.processes.scratch import scratch_home
from reviewtui.repos.dependencies import dependencies_of
from reviewtui.repos.git import Git
from reviewtui.repos.project import Project, clone_at, clone_paths, listed_clones
from reviewtui.settings import FILE_NAME
from reviewtui.workspace import Workspace

MOST_ENTRIES = 2000  # Each takes a mount, and bubblewrap takes only so many.
_ANSWERS = ("cases", "store", "answers")
_NEVER_SHOWN = (*_ANSWERS, ".git", FILE_NAME)
_RELATIVE_PROGRAM = re.compile(r"^(\s*(?:\w+=\S*\s+)*)(?:([\w./-]+)\s+)??([\w.][\w.-]*/[\w./-]+)(?=\s|$)")


class Confinement:
    def __init__(self, workspace: Workspace, *, is_sandboxed: bool) -> None:
        self.workspace, self.is_sandboxed = workspace.root, is_sandboxed
        folders = (*clone_paths(self.workspace, workspace.cases.values()), *listed_clones())
        clones = filter(None, (clone_at(self.workspace, each) for each in folders if is_sandboxed))
        self._clones = list({git.root: git for git in clones}.values())
        self._with_history = {path for git in self._clones for path in (git.root, *git.other_places())}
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

    def with_full_path(self, command: str, folder: Path) -> str:
        """The command, whose script may be named from the workspace, unless `folder` has such a file."""
        found = _RELATIVE_PROGRAM.match(command)
        if not found or os.path.lexists(folder / found[3]) or (found[2] and not is_source(found[3])):
            return command
        scripts = (each / found[3] for each in (self.workspace, Path.cwd()))
        if (script := next(filter(Path.is_file, scripts), None)) is None:
            return command
        return command[: found.start(3)] + shlex.quote(os.path.normpath(script)) + command[found.end(3) :]

    def sandbox(self, command: str, folder: Path, project: Project | None) -> list[str]:
        """The words before a command that works in `folder`, which stands in for the project's clone."""
        if not self.is_sandboxed:
            return []
        mounts, named = Mounts(folder.with_name("empty")), set(paths_in(command))
        mounts.hide(scratch_home(), user_cache_path("reviewtui"), user_config_path("reviewtui"))
        _hide_sessions(mounts)
        self._hide_workspace(mounts, named)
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

    def _hide_workspace(self, mounts: "Mounts", named: set[Path]) -> None:
        """Entry by entry, so that a file which the command makes there, such as its log, is kept."""
        shown, answers = self._programs(named), [self.workspace / name for name in _ANSWERS]
        mounts.hide(*filter(Path.is_symlink, answers))
        # A repository around the workspace has its files too.
        mounts.hide(
            *filter(
                Path.is_dir, (each / ".git" for each in self.workspace.parents if not self._is_in_clone(each))
            )
        )
        if not self._is_in_clone(self.workspace):
            others = (each for each in self._entries if each not in shown and not each.is_symlink())
            mounts.hide(*answers, *filter(Path.exists, others))
        elif self.workspace not in self._with_history:
            # It has gone with the clone around it.
            for entry in shown:
                mounts.show(entry)

    def _is_in_clone(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self._with_history))

    def _programs(self, named: set[Path]) -> set[Path]:
        """The workspace's entries that the command names or has on its PATH, and what its scripts need."""
        on_path = [Path(each).resolve() for each in os.get_exec_path() if each.startswith("/")]
        shown = {
            entry for entry in self._entries for path in (*named, *on_path) if path.is_relative_to(entry)
        }
        if any(is_script(each) and each.is_relative_to(self.workspace) for each in named):
            shown.update(filter(is_code, self._entries))
        return {entry for entry in shown if entry.name not in _NEVER_SHOWN and entry.exists()}


class Mounts:
    """What bubblewrap puts in place of the machine's own files."""

    def __init__(self, empty_file: Path) -> None:
        self._empty, self._at = empty_file, dict[Path, tuple[str, ...]]()
        empty_file.unlink(missing_ok=True)
        empty_file.touch()

    def hide(self, *paths: Path) -> None:
        for path in (Path(os.path.realpath(each)) for each in paths):
            if path.is_dir() or (not path.exists() and os.access(path.parent, os.W_OK)):
                self._at[path] = ("--tmpfs",)
            elif path.is_file():
                self._at[path] = ("--bind", str(self._empty))

    def show(self, source: Path, place: Path | None = None, how: str = "--ro-bind") -> None:
        self._at[place or source] = (how, str(source))

    def words(self) -> list[str]:
        # In this order, a folder comes before what is inside it.
        return [word for path in sorted(self._at) for word in (*self._at[path], str(path))]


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
    """The clone's scripts that a command runs, unless the case's base or its fix has them."""
    borrowed, named = dependencies_of(clone).folders, set(paths_in(command, only_programs=True))
    own = (each for each in named if each.is_relative_to(clone.root) and is_script(each))
    names = (
        each.relative_to(clone.root).as_posix() for each in own if not any(map(each.is_relative_to, borrowed))
    )
    sides = (project.base, project.fix or project.base) if project else ()
    return [name for name in names if not any(name in side.paths for side in sides)]
