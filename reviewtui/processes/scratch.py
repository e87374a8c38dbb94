"""A command's own folder: made fresh, and removed whatever is left in it."""

import contextlib
import errno
import os
import stat
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from reviewtui.atomic import naming
from reviewtui.processes import janitor
from reviewtui.processes.cleanup import remove_scratch


def scratch_home() -> Path:
    """The one folder that holds this user's scratch folders, so that a sandbox can hide them all."""
    return Path(tempfile.gettempdir()).resolve() / f"reviewtui-{getattr(os, 'getuid', str)()}"


def _new_folder() -> Path:
    home = scratch_home()
    while True:
        with contextlib.suppress(FileExistsError):
            home.mkdir(0o700)
        # Another reviewtui removes it whenever it is empty.
        with contextlib.suppress(FileNotFoundError):
            facts = home.lstat()
            if not stat.S_ISDIR(facts.st_mode) or (hasattr(os, "getuid") and facts.st_uid != os.getuid()):
                raise OSError(errno.EACCES, "it is not your own folder. Remove it, or set TMPDIR", str(home))
            return Path(tempfile.mkdtemp(prefix="", dir=home))


@contextlib.contextmanager
def scratch_folder(files: Mapping[str, str]) -> Iterator[Path]:
    """A fresh folder that holds these files. Its parent holds all that a command can write."""
    scratch = _new_folder()
    try:
        janitor.note(str(scratch), is_there=True)
        work = scratch / "work"
        work.mkdir()
        (scratch / "tmp").mkdir()
        for name, text in files.items():
            with naming(path := work / name):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(text.encode("utf-8", "replace"))
            path.chmod(0o755)
        yield work
    finally:
        remove_scratch(scratch)
        janitor.note(str(scratch), is_there=False)
