"""Runs commands on a fresh tree of a repository, with what the user has installed in their clone."""

import atexit
import contextlib
import os
import threading
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath

from reviewtui.sandbox.dependencies import dependencies_of
from reviewtui.sandbox.git import LINK, SUBMODULE, Checkout, Conversions, Entries, Git, TreeEntry
from reviewtui.sandbox.mounts import installed_with
from reviewtui.sandbox.process import scratch_folder
from reviewtui.sandbox.project import overlaid
from reviewtui.sandbox.shell import Layout, Shell

# Trees are kept until the program ends, so that the next check writes only what differs.
_kept = contextlib.ExitStack()
atexit.register(_kept.close)
_lock = threading.Lock()


class FreshTrees:
    """Gives clean trees of one repository, and the `shell` that runs commands in them."""

    def __init__(self, shell: Shell, git: Git, folder: str, submodules: tuple[str, ...] = ()) -> None:
        self._git, installed = git, dependencies_of(git, folder)
        self._idle: list[Checkout] = []
        self._generated = installed.entries
        lent = [name for name in submodules if not shell.workspace.resolve().is_relative_to(git.root / name)]
        folders = installed.folders | {git.root / name: PurePosixPath(name) for name in lent}
        # A submodule may have its history, and its remote's password, within it.
        histories = (
            path for name in lent for path in (git.root / name).rglob(".git/") if not path.is_symlink()
        )
        covers = [(_kept.enter_context(scratch_folder({})), path) for path in histories]
        self._places = {
            str(place): TreeEntry(SUBMODULE, "") if shell.sandboxed else TreeEntry(LINK, os.fsencode(source))
            for source, place in folders.items()
        }
        interpreters = (
            path for name in installed.environments[:1] for path in installed_with(git.root / name)
        )
        self.shell = shell.within(
            Layout(
                # An editable install and a script's #! line name the clone, so the tree takes its place.
                place=git.root,
                around=tuple((path, path) for path in interpreters if not path.is_relative_to(git.root)),
                inside=(*((source, git.root / place) for source, place in folders.items()), *covers),
                programs=tuple(map(str, installed.programs)),
                import_roots=tuple(installed.import_roots(in_place=shell.sandboxed)),
                off_path=installed.of_other_packages,
                start=folder,
            )
        )

    @contextlib.contextmanager
    def tree(self, entries: Entries, converted: Conversions | None = None) -> Iterator[Checkout]:
        """A `scratch_folder` that holds these files and nothing from an earlier command."""
        generated = {path: entry for path, entry in self._generated.items() if path not in entries}
        entries = overlaid(entries, generated | self._places)
        with _lock:
            checkout = self._idle.pop() if self._idle else Checkout(_kept.enter_context(scratch_folder({})))
        with scratch_folder({}) as trash:
            temporary = checkout.folder.with_name("tmp")
            temporary.chmod(0o700)
            temporary.rename(trash.with_name("old-tmp"))
            temporary.mkdir()
            checkout.update(self._git, entries, trash, converted)
        yield checkout
        self._idle.append(checkout)


_cached = lru_cache(maxsize=64)(FreshTrees)


def fresh_trees_for(shell: Shell, git: Git, folder: str = "", submodules: tuple[str, ...] = ()) -> FreshTrees:
    with _lock:
        return _cached(shell, git, folder, submodules)
