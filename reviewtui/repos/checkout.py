"""A folder that is brought from one tree to another by writing only what differs."""

import os
import stat
from pathlib import Path

from reviewtui.atomic import naming
from reviewtui.edits.paths import folders_of
from reviewtui.repos.git import LINK, PROGRAM, SUBMODULE, Entries, Entry, Git

# Every file is dated long ago, so that any write shows, however coarse the file system's clock.
_LONG_AGO = (1_000_000_000, 1_000_000_000)
_FOLDER_MODE = 0o755


def _stamp(facts: os.stat_result) -> tuple[int, ...]:
    return (facts.st_ino, facts.st_mode, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)


class Checkout:
    """Whatever ran in it since the last `update` may have changed it in any way."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.size = 0  # On disk, roughly.
        self._written: dict[str, tuple[Entry, tuple[int, ...]]] = {}

    def update(self, git: Git, entries: Entries, trash: Path) -> None:
        """Makes the folder hold exactly these files. Other folders are moved into `trash`."""
        files = {path: entry for path, entry in entries.items() if entry.mode != SUBMODULE}
        parents = {path.rpartition("/")[0] + "/" for path in files} | {
            f"{path}/" for path in entries.keys() - files.keys()
        }
        folders = {folder for parent in parents for folder in folders_of(parent)}
        self.folder.mkdir(exist_ok=True)
        self._written = self._sweep(files, folders, trash)
        root = str(self.folder)
        missing = [path for path in files if path not in self._written]
        for path, content in zip(missing, git.contents(files[path] for path in missing), strict=True):
            _write(f"{root}/{path}", files[path].mode, content)
            self._written[path] = (files[path], _stamp(os.lstat(f"{root}/{path}")))
        self.size = sum(stamp[2] + 4096 for _, stamp in self._written.values()) + 4096 * len(folders)

    def _sweep(
        self, files: Entries, folders: set[str], trash: Path
    ) -> dict[str, tuple[Entry, tuple[int, ...]]]:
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
