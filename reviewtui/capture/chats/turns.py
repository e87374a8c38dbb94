"""A turn of a conversation, whichever program kept it."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct

from reviewtui.text import JsonObject

# What the model saw in the chat, and a case cannot hold. These go in a turn's `lacks`.
TOOLS = "tool use"
ATTACHMENTS = "attachments"
COMMANDS = "command output"
CONTEXT = "added context"
UNREAD = "unread lines"


class ChatTurn(Struct, eq=False):
    where: str
    prompt: str  # Empty where the user typed none, as for a slash command.
    at: float
    before: "ChatTurn | None"
    model: str
    system: str = ""
    replies: list[str] = []
    lacks: set[str] = set()
    is_finished: bool = True
    finish_reason: str | None = None
    blanked: list[str] = []  # Its parts that held a secret.

    @property
    def reply(self) -> str:
        return "\n\n".join(self.replies)

    def add_reply(self, text: str, model: object = None) -> None:
        if text.strip():
            self.replies.append(text)
            self.is_finished = True
            self.model = model if isinstance(model, str) and model else self.model


class ChatReader:
    """Makes the turns of one file, row by row. It keeps no tool's output."""

    NAME = ""

    def __init__(self) -> None:
        self.turns: list[ChatTurn] = []
        self.last: ChatTurn | None = None

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        raise NotImplementedError

    def read(self, where: str, row: JsonObject) -> None:
        raise NotImplementedError

    def note_unread(self, where: str) -> None:
        """Called for each row that could not be read."""

    def finish(self) -> list[ChatTurn]:
        return self.turns

    def add_turn(self, where: str, prompt: str, at: object, before: ChatTurn | None, model: str) -> ChatTurn:
        prompt = prompt.replace("\r\n", "\n").strip("\n") if prompt.strip() else ""
        self.last = ChatTurn(where, prompt, _seconds(at) or (before.at if before else 0), before, model)
        self.turns.append(self.last)
        return self.last


def _seconds(value: object) -> float:
    """A time as seconds since 1970, or 0 if it is none."""
    if isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
        except ValueError:
            return 0
        value = moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    if not isinstance(value, int | float) or not 0 < value < 1e13:
        return 0
    return value / 1000 if value > 1e10 else value


def parts_of(content: Any) -> list[JsonObject]:
    """A message's content as a list of typed parts."""
    parts = content if isinstance(content, list) else [content or ""]
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts if part]


def parts_text(parts: list[JsonObject]) -> str:
    kinds = ("text", "input_text", "output_text")
    return "\n\n".join(part["text"] for part in parts if part.get("type") in kinds and part.get("text"))


def path_to(leaf: str | None, parents: dict[str, str | None]) -> Iterator[str]:
    """The ids from a tree's root down to the leaf."""
    path: dict[str, None] = {}
    while leaf is not None and leaf in parents and leaf not in path:
        path[leaf], leaf = None, parents[leaf]
    return reversed(path)
