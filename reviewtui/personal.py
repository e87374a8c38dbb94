"""The user's own choices, kept outside every workspace so that no workspace can make them."""

import json
import os
from pathlib import Path
from typing import Any

from platformdirs import user_config_path


def _path() -> Path:
    return user_config_path("reviewtui") / "choices.json"


def choices() -> dict[str, Any]:
    try:
        found = json.loads(_path().read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def remember(name: str, value: object) -> None:
    path = _path()
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.getpid()}")
    partial.write_text(json.dumps({**choices(), name: value}, indent=2), encoding="utf-8")
    partial.replace(path)
