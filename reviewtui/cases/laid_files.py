"""A model's `files`: what is laid over its checkout, such as an AGENTS.md or a skill."""

import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from reviewtui.cases.yaml_tree import Fields, Node
from reviewtui.errors import UserError
from reviewtui.text import MB, digest

MAX_FILES, MAX_BYTES = 1000, 20 * MB
_PRIVATE = (".git", "cases", "store", "answers")


class LaidFile(NamedTuple):
    path: str  # In the checkout.
    content: bytes
    is_executable: bool


def laid_digest(files: Sequence[LaidFile]) -> str:
    """The same in a clone that has Windows line ends."""
    return digest([[each.path, each.content.replace(b"\r\n", b"\n").decode("latin-1")] for each in files])[:8]


def parse_files(fields: Fields, node: Node | None, root: Path) -> dict[str, tuple[LaidFile, ...]]:
    """By each name under `files`, the file or the folder's files."""
    found = {}
    for name, (_, value) in fields.named(node, "'files'").items():
        target, source = PurePosixPath(name.replace("\\", "/")), fields.text(value, f"'{name}'").strip()
        try:
            if target.is_absolute() or {"..", ".git"} & set(target.parts) or not name.isprintable():
                raise UserError(f"'{name}' must be a path within the checkout, such as AGENTS.md.")
            found[str(target)] = tuple(_read(root.resolve(), source.replace("\\", "/"), target))
        except UserError as error:
            fields.complain(value, error.title)
        except (OSError, ValueError, RuntimeError) as error:
            why = getattr(error, "strerror", "it is no path")
            fields.complain(value, f"'{source}' cannot be read: {why}. Give its path from the workspace.")
    return found


def _read(root: Path, source: str, target: PurePosixPath) -> Iterator[LaidFile]:
    def inside(path: Path) -> Path:
        real = path.resolve(strict=True)
        if root not in real.parents or real.relative_to(root).parts[0] in _PRIVATE:
            raise UserError(
                f"'{source}' must lie in the workspace, and outside its cases, store and answers."
            )
        return real

    top, size = inside(root / source), 0
    below = (Path(folder, name) for folder, inner, names in os.walk(top) for name in (*names, *inner))
    for number, file in enumerate(sorted(islice(below, MAX_FILES + 1)) if top.is_dir() else [top], 1):
        if (size := size + inside(file).stat().st_size) > MAX_BYTES or number > MAX_FILES:
            raise UserError(f"'{source}' is over the limit of {MAX_FILES:,} files and {MAX_BYTES // MB} MB.")
        if file.is_symlink() and file.is_dir():
            raise UserError(f"'{source}' holds a link to a folder, {file.name}. Name that under 'files' too.")
        within = file.relative_to(top)
        if file.is_file() and file.name != ".DS_Store" and not {".git", "__pycache__"} & set(within.parts):
            yield LaidFile(str(target / within.as_posix()), file.read_bytes(), os.access(file, os.X_OK))


def lay(files: Sequence[LaidFile], folder: Path) -> list[str]:
    """Writes them, and gives their paths. A link is followed, as from a CLAUDE.md to an AGENTS.md."""
    paths = []
    for each in files:
        if folder not in (file := Path(os.path.realpath(folder / each.path))).parents:
            raise UserError(f"'{each.path}' under 'files' leads out of the checkout.")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(each.content)
        file.chmod(0o755 if each.is_executable else 0o644)
        paths.append(file.relative_to(folder).as_posix())
    return paths
