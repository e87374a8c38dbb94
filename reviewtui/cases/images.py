"""A case's images: finds their files inside the workspace, and knows each by its content."""

import hashlib
import os
import re
import stat
import time
from functools import cache
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from reviewtui.cases.model import Case, Image
from reviewtui.errors import InputError, Problem
from reviewtui.files.cache import Index, settled_stamp
from reviewtui.text import MB

MAX_IMAGE_BYTES = 50 * MB  # For all of a case's images together.
_SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"(?s)RIFF....WEBP",
}
_OVER_LIMIT = f"takes the case's images over the limit of {MAX_IMAGE_BYTES // MB} MB. Scale it down."


class _Content(Struct, frozen=True, array_like=True, gc=False):
    media_type: str
    hash: str
    is_pointer: bool


def _content_of(file: str) -> _Content:
    data = Path(file).read_bytes()
    media_type = next((name for name, start in _SIGNATURES.items() if re.match(start, data)), "")
    return _Content(media_type, hashlib.sha256(data).hexdigest(), data.startswith(b"version https://git-lfs"))


class ImageFinder:
    """Finds cases' image files and hashes them. It reads an image again only when its file has changed."""

    def __init__(self, root: Path) -> None:
        self._root = f"{root.resolve()}{os.sep}"
        # Paths are text here, and a folder is resolved once, since there may be 10,000 images.
        self._real_folder = cache(os.path.realpath)
        self._index = Index(root, "images", _Content, worth_keeping=1)

    def save(self) -> None:
        self._index.save()

    def attach(self, case: Case) -> tuple[Case, list[Problem]]:
        """The case with its images found. It is valid only if there is no problem."""
        folder, room = self._root + os.path.split(case.path)[0], MAX_IMAGE_BYTES
        images, problems = [], []
        for image in case.images:
            where = f"{case.path}:{image.line}"
            try:
                images.append(self._found(folder, image, room))
                room -= images[-1].size
            except InputError as error:
                problems.append(Problem(where, f"the image '{image.path}' {error.problem.message}"))
            except OSError as error:
                problems.append(Problem(where, f"the image '{image.path}' cannot be read: {error.strerror}."))
        return replace(case, images=tuple(images)), problems

    def _found(self, folder: str, image: Image, room: int) -> Image:
        parent, name = os.path.split(os.path.join(folder, image.path.replace("\\", "/")))  # noqa: PTH118
        file = os.path.normpath(f"{self._real_folder(parent)}{os.sep}{name}")
        file = os.path.realpath(file) if os.path.islink(file) else file  # noqa: PTH114
        if not file.startswith(self._root):
            raise InputError("", "is outside the workspace, or a link that leads out. Copy the file in.")
        path = file.removeprefix(self._root).replace(os.sep, "/")
        try:
            facts = os.stat(file)  # noqa: PTH116
        except FileNotFoundError:
            raise InputError("", f"is missing: the workspace has no {path}.") from None
        if not stat.S_ISREG(facts.st_mode):
            raise InputError("", "is not a file.")
        if facts.st_size > room:
            raise InputError("", _OVER_LIMIT)
        content = self._index.get(file, settled_stamp(facts, time.time_ns()), _content_of)
        if content.is_pointer:
            raise InputError("", "is only a Git LFS pointer. Run 'git lfs pull'.")
        if not content.media_type:
            raise InputError("", "is not a PNG, JPEG, GIF or WebP inside. Save it as one of those.")
        return Image(path, image.line, file, content.media_type, facts.st_size, content.hash)


def image_bytes(image: Image) -> bytes:
    """The very content that the case was loaded with, since that is what its prompt's hash stands for."""
    try:
        with Path(image.file).open("rb") as file:
            data = file.read(image.size + 1)
    except OSError as error:
        raise InputError(image.path, f"cannot be read: {error.strerror}.") from None
    if hashlib.sha256(data).hexdigest() != image.hash:
        raise InputError(image.path, "has changed since the command started.")
    return data
