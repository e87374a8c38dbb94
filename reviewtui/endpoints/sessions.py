"""Where coding agents keep their past sessions, any of which may hold the very fix."""

import os
from collections.abc import Iterator
from pathlib import Path

# Each program's usual folder, the variable that moves it, and the parts of it that are history.
_HISTORIES = (
    (
        "~/.claude",
        "CLAUDE_CONFIG_DIR",
        "projects/ file-history/ plans/ todos/ tasks/ sessions/ paste-cache/ debug/ history.jsonl *.db*",
    ),
    ("~/.codex", "CODEX_HOME", "sessions/ archived_sessions/ memories/ log/ *.jsonl *.sqlite*"),
    ("~/.gemini", "", "tmp/ history/"),
    ("~/.cursor", "", "projects/ chats/"),
    ("$XDG_DATA_HOME/opencode", "", "storage/ snapshot/ project/ tool-output/ log/ *.db*"),
    ("$XDG_CONFIG_HOME/io.datasette.llm", "LLM_USER_PATH", "logs.db*"),
    ("$XDG_CONFIG_HOME/mini-swe-agent", "MSWEA_GLOBAL_CONFIG_DIR", "*.traj.json"),
)
_USUAL = {"$XDG_DATA_HOME": "~/.local/share", "$XDG_CONFIG_HOME": "~/.config"}


def histories() -> Iterator[tuple[Path, list[Path], list[Path]]]:
    """Each agent's folder, with its folders of history and its files of history."""
    for usual, variable, parts in _HISTORIES:
        start, _, rest = usual.partition("/")
        starts = (os.environ.get(start[1:]), _USUAL[start]) if start in _USUAL else (start,)
        places = (os.environ.get(variable), *(f"{each}/{rest}" for each in starts if each))
        for folder in {Path(each).expanduser().resolve() for each in places if each}:
            if folder.is_dir():
                folders = [folder / part for part in parts.split() if part.endswith("/")]
                # The first gets new sessions, which a rival may be writing at this moment.
                folders = [*folders[:1], *filter(Path.exists, folders[1:])]
                files = [each for part in parts.split() if part[-1] != "/" for each in folder.glob(part)]
                yield folder, folders, files
