"""What bubblewrap puts in place of the machine's own files."""

import os
from pathlib import Path


class Mounts:
    def __init__(self, scratch: Path) -> None:
        self._empty, self._locked, self._at = (
            scratch / "empty",
            scratch / "locked",
            dict[Path, tuple[str, ...]](),
        )
        for file, mode in ((self._empty, 0o600), (self._locked, 0)):
            file.unlink(missing_ok=True)
            file.touch(mode)

    def lock(self, *paths: Path) -> None:
        """Hides them so that to use one fails. Otherwise a program would lose its data in silence."""
        for path in filter(os.path.exists, map(Path.resolve, paths)):
            self._at[path] = (
                ("--perms", "0111", "--tmpfs") if path.is_dir() else ("--ro-bind", str(self._locked))
            )

    def hide(self, *paths: Path) -> None:
        """Puts an empty folder or file in the place of each."""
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
