"""Reads a repository's commits and files, and writes a tree of them to a folder.

Nothing here writes to a repository, or runs its hooks or filters.
"""

import os
import re
import shlex
import stat
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from reviewtui.answers.edits.paths import folders_of
from reviewtui.files.atomic import naming
from reviewtui.files.git import GitError, OwnershipError, run_git

FILE, PROGRAM, LINK, SUBMODULE = "100644", "100755", "120000", "160000"
# A space on a blank line would keep YAML from writing a diff as a readable block.
_READABLE_DIFFS = ("-c", "core.quotePath=false", "-c", "diff.suppressBlankEmpty=true")
# Inside a git hook, these would name another repository.
_OF_A_HOOK = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_BLOBS_AT_ONCE = 500


class TreeEntry(NamedTuple):
    """A file of a tree. Its content is a blob's hash, or the bytes themselves."""

    mode: str
    content: str | bytes


Entries = dict[str, TreeEntry]
Conversions = Mapping[str, Callable[[bytes], bytes]]  # By path, what a checkout does to a file.


class Git:
    def __init__(self, folder: Path) -> None:
        self.root = folder
        self.is_bare = self.text("rev-parse", "--is-inside-work-tree") != "true"
        self.root = Path(self.text("rev-parse", "--absolute-git-dir" if self.is_bare else "--show-toplevel"))

    def run(self, *arguments: str, limit: int = -1, given: bytes = b"") -> bytes:
        try:
            return run_git(
                self.root, *_READABLE_DIFFS, *arguments, limit=limit, given=given, without=_OF_A_HOOK
            )
        except OwnershipError:
            raise
        except GitError as error:
            raise self._fault(error.title, "Check --git and --repo.") from None

    def _fault(self, title: str, remedy: str) -> GitError:
        """Each version of git has other words for what a partial clone lacks, so its settings are asked."""
        with suppress(GitError):
            keys = run_git(self.root, "config", "--get-regexp", r"^remote\..*\.promisor$", without=_OF_A_HOOK)
            remote = os.fsdecode(keys).partition(".promisor")[0].removeprefix("remote.")
            fetch = shlex.join(["git", "-C", str(self.root), "fetch", "--refetch", "--no-filter", remote])
            return GitError(
                f"{title.rstrip('.')}. This is a partial clone. To get what it lacks, run: {fetch}"
            )
        return GitError(title, remedy)

    @property
    def is_shallow(self) -> bool:
        return self.text("rev-parse", "--is-shallow-repository") == "true"

    def empty_submodules(self) -> list[str]:
        """Those that are not checked out. In such a folder, git finds this repository instead."""
        listed = "" if self.is_bare else self.text("ls-files", "-z", "--stage")
        paths = re.findall(rf"(?:^|\0){SUBMODULE} [^\t]*\t([^\0]*)", listed)
        return [path for path in paths if not os.path.lexists(self.root / path / ".git")]

    def checked_out(self, entries: Entries) -> tuple[str, ...]:
        """A tree's submodules that the clone has, and not by way of a link."""
        folders = {path: self.root / path for path, entry in entries.items() if entry.mode == SUBMODULE}
        return tuple(
            path for path, at in folders.items() if os.path.lexists(at / ".git") and at.resolve() == at
        )

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).removesuffix("\n")

    def commit(self, name: str) -> str | None:
        """The full hash of the commit of that name, if there is one."""
        try:
            return self.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        except GitError:
            return None

    def other_places(self) -> set[Path]:
        """Where else its history is: its git folder, its other work trees, and objects that it borrows."""
        common = (self.root / self.text("rev-parse", "--git-common-dir")).resolve()
        listed = self.text("worktree", "list", "--porcelain") + "\n" + self.text("count-objects", "-v")
        others = map(Path, re.findall(r"^(?:worktree|alternate:) (/.+)$", listed, re.MULTILINE))
        return {
            each.resolve()
            for each in (common, *others)
            if each.exists() and not each.is_relative_to(self.root)
        }

    def contents(self, entries: Iterable[TreeEntry]) -> Iterator[bytes]:
        """The bytes of each file."""
        waiting = list(entries)
        for start in range(0, len(waiting), _BLOBS_AT_ONCE):
            batch = [entry.content for entry in waiting[start : start + _BLOBS_AT_ONCE]]
            asked = "".join(f"{content}\n" for content in batch if isinstance(content, str))
            output, position = self.run("cat-file", "--batch", given=asked.encode()) if asked else b"", 0
            for content in batch:
                if isinstance(content, bytes):
                    yield content
                    continue
                begin = output.index(b"\n", position) + 1
                if not (size := output[position:begin].split()[-1]).isdigit():
                    raise self._fault(f"{self.root} lacks some of its files' contents.", "Use a full clone.")
                position = begin + int(size) + 1
                yield output[begin : position - 1]


class Snapshot:
    """The files of one commit."""

    def __init__(self, git: Git, commit: str) -> None:
        self.git, self.commit = git, commit
        self.entries: Entries = {}
        for line in git.text("ls-tree", "-r", "-z", "--full-tree", commit).split("\0")[:-1]:
            about, _, path = line.partition("\t")
            # git itself refuses to check out such a path.
            if not {"", ".", "..", ".git"} & set(path.lower().split("/")):
                self.entries[path] = TreeEntry(about[:6], about.rpartition(" ")[2])
        self.paths = self.entries.keys()

    def is_file(self, path: str) -> bool:
        return path in self.entries and self.entries[path].mode not in (LINK, SUBMODULE)

    def read(self, path: str) -> bytes:
        return next(self.git.contents([self.entries[path]]))

    def under(self, paths: Collection[str]) -> Entries:
        """The files at these paths, or in these folders."""
        folders = tuple(f"{path}/" for path in paths)
        return {
            path: entry for path, entry in self.entries.items() if path in paths or path.startswith(folders)
        }


snapshot = lru_cache(maxsize=16)(Snapshot)

# Every file is dated long ago, so that any write shows, however coarse the file system's clock.
_LONG_AGO = (1_000_000_000, 1_000_000_000)
_FOLDER_MODE = 0o755
_Written = dict[str, tuple[object, tuple[int, ...]]]  # By path, what was written, and its `_stamp` then.


def _stamp(facts: os.stat_result) -> tuple[int, ...]:
    return (facts.st_ino, facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


class Checkout:
    """A folder that is brought from one tree to another by writing only what differs.

    Whatever ran in it since the last `update` may have changed it in any way.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0  # On disk, roughly.
        self._written: _Written = {}

    def update(self, git: Git, entries: Entries, trash: Path, converted: Conversions | None = None) -> None:
        """Makes the folder hold exactly these files. Other folders are moved into `trash`."""
        files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
        parents = {path.rpartition("/")[0] + "/" for path in files}
        parents |= {f"{path}/" for path in entries.keys() - files.keys()}
        folders = {folder for parent in parents for folder in folders_of(parent)}
        self.folder.mkdir(exist_ok=True)
        converted = converted or {}
        wanted = {path: (entry, converted.get(path)) for path, entry in files.items()}
        self._written = self._sweep(wanted, folders, trash)
        root = str(self.folder)
        missing = [path for path in files if path not in self._written]
        for path, content in zip(missing, git.contents(files[path] for path in missing), strict=True):
            _write(f"{root}/{path}", files[path].mode, converted.get(path, bytes)(content))
            self._written[path] = (wanted[path], _stamp(os.lstat(f"{root}/{path}")))
        self.size = sum(stamp[2] + 4096 for _, stamp in self._written.values()) + 4096 * len(folders)

    def _sweep(self, files: Mapping[str, object], folders: set[str], trash: Path) -> _Written:
        """Removes all that is not wanted as it is, makes the folders, and returns the files that stay."""
        kept, found, waiting, thrown = {}, set(), [""], 0
        self.folder.chmod(_FOLDER_MODE)
        while waiting:
            prefix = waiting.pop()
            for item in list(os.scandir(self.folder / prefix)):
                path, facts = prefix + item.name, item.stat(follow_symlinks=False)
                if stat.S_ISDIR(facts.st_mode):
                    Path(item).chmod(_FOLDER_MODE)
                    if path in folders:
                        found.add(path)
                        waiting.append(f"{path}/")
                    else:
                        Path(item).rename(trash / str(thrown := thrown + 1))
                elif (known := self._written.get(path)) == (files.get(path), _stamp(facts)):
                    kept[path] = known
                else:
                    Path(item).unlink()
        for folder in sorted(folders - found):
            (self.folder / folder).mkdir(_FOLDER_MODE, exist_ok=True)
        return kept


def _write(path: str, mode: str, content: bytes) -> None:
    if mode == LINK:
        Path(path).symlink_to(os.fsdecode(content))
        return
    # Where names ignore case, two paths may be one file.
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | getattr(os, "O_NOFOLLOW", 0)
    with naming(path), os.fdopen(os.open(path, flags, 0o755 if mode == PROGRAM else 0o644), "wb") as file:
        file.write(content)
    os.utime(path, _LONG_AGO)
