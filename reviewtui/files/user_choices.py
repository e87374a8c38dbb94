"""The user's own choices, kept outside every workspace so that no workspace can make them."""

import contextlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from platformdirs import user_config_path

from reviewtui.files.atomic import write_whole
from reviewtui.text import digest

# Choices that could not be kept. They hold until the program ends, and are then asked again.
_for_now: dict[str, set[str]] = {}


def _path() -> Path:
    return user_config_path("reviewtui") / "choices.json"


def choices() -> dict[str, Any]:
    try:
        found = json.loads(_path().read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def save_choice(name: str, value: object) -> None:
    write_whole(_path(), json.dumps({**choices(), name: value}, indent=2))


def is_agreed(kind: str, root: Path, thing: str | Path) -> bool:
    """Whether the user has agreed to this command, link, repository or key, in that folder."""
    key = digest([str(root), str(thing)])
    return key in _for_now.get(kind, ()) or key in choices().get(kind, [])


def agree(kind: str, root: Path, things: Iterable[str | Path]) -> None:
    from filelock import FileLock  # It would slow every start.

    if new := {digest([str(root), str(each)]) for each in things} - set(choices().get(kind, [])):
        try:
            _path().parent.mkdir(parents=True, exist_ok=True)
            with FileLock(_path().with_suffix(".lock")):
                save_choice(kind, sorted({*choices().get(kind, []), *new}))
        except OSError:
            _for_now.setdefault(kind, set()).update(new)


def _places_file(root: Path) -> Path:
    return user_config_path("reviewtui") / "answer-places" / digest(str(root))


def answer_places(root: Path) -> set[Path]:
    """What this workspace has imported or exported, which a command that is a model must not see."""
    try:
        return {Path(os.fsdecode(each)) for each in _places_file(root).read_bytes().split(b"\0") if each}
    except OSError:
        return set()


def note_answer_places(root: Path, paths: Iterable[Path]) -> None:
    real = (path.resolve() for path in paths if str(path) != "-")
    new = {path for path in real if not path.is_relative_to("/dev") and not path.is_relative_to("/proc")}
    with contextlib.suppress(OSError):
        _places_file(root).parent.mkdir(parents=True, exist_ok=True)
        with _places_file(root).open("ab") as file:
            file.write(b"".join(os.fsencode(path) + b"\0" for path in new - answer_places(root)))
