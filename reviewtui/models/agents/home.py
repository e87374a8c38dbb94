"""An agent's home folder for one run: empty, but for a copy of the user's login."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from reviewtui.checks.runners import texts_left
from reviewtui.files.atomic import replacing
from reviewtui.models.agents.program import Login
from reviewtui.models.model import object_in
from reviewtui.secrets import SHORTEST_KEY
from reviewtui.text import JsonObject, as_object, to_json

_TOKEN = re.compile("(?i)(?:token|key|secret|refresh|access)$")
_REFRESH = ("refresh", "refreshToken", "refresh_token")
_RENEWS = re.compile("(?i)token|refresh|access|expir")
_HANDING_BACK = threading.Lock()


def _data(text: str) -> JsonObject:
    return object_in(text) or {}


def _tokens_in(data: JsonObject) -> Iterator[str]:
    for name, value in data.items():
        if isinstance(value, str) and _TOKEN.search(name) and len(value) >= SHORTEST_KEY:
            yield value
        yield from _tokens_in(as_object(value))


def _renewed(own: JsonObject, given: JsonObject, left: JsonObject) -> JsonObject:
    """The user's login as it is now, with each grant that was renewed in our copy and not elsewhere."""
    for name in given.keys() & left.keys() & set(_REFRESH):
        old, new = given[name], str(left[name])
        # Code that the agent ran may have left a dummy there.
        if own.get(name) == old != new and 0.8 < len(new) / max(1, len(str(old))) < 1.25:
            return own | {key: left[key] for key in own.keys() & left.keys() if _RENEWS.search(key)}
    return {
        name: _renewed(value, as_object(given.get(name)), as_object(left.get(name)))
        if isinstance(value, dict)
        else value
        for name, value in own.items()
    }


class Home:
    def __init__(self, folder: Path, logins: Sequence[Login]) -> None:
        self.folder, self.secrets = folder, set[str]()
        self._copied: dict[Login, JsonObject] = {}
        folder.mkdir(0o700)
        for login in logins:
            with suppress(FileNotFoundError):
                data = _data(login.file.read_text("utf-8", "replace"))
                self._copied[login] = data = {name: data[name] for name in login.part or data if name in data}
                self.secrets.update(_tokens_in(data))
                self.write({login.path: to_json(data)})

    def write(self, files: Mapping[str, str]) -> None:
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, "utf-8")

    def hand_back(self) -> None:
        """Keeps a login that the agent has renewed, since that ends the old one."""
        for login, given in self._copied.items():
            with suppress(OSError), _HANDING_BACK:
                left = _data("".join(texts_left([self.folder / login.path], self.folder)))
                self.secrets.update(_tokens_in(left))
                own = _data(login.file.read_text("utf-8", "replace"))
                if (renewed := _renewed(own, given, left)) != own:
                    with replacing(login.file.resolve()) as partial:
                        partial.touch(0o600)
                        partial.write_text(to_json(renewed, indent=2), "utf-8")
