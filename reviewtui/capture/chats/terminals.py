"""The histories of programs in a terminal: Claude Code, Codex CLI and llm."""

import re
from itertools import pairwise

from reviewtui.capture.chats.turns import (
    ATTACHMENTS,
    COMMANDS,
    CONTEXT,
    TOOLS,
    UNREAD,
    ChatReader,
    ChatTurn,
    parts_of,
    parts_text,
)
from reviewtui.records import unless_whole
from reviewtui.text import JsonObject, as_object

_COMMAND = re.compile(
    r"\s*(?:<(?:command-\w+|local-command-\w+|bash-(?:input|stdout|stderr)|user-memory-input"
    r"|task-notification|teammate-message|user_shell_command|user_action|subagent_notification)[ >]"
    r"|/(?!(?:tmp|usr|etc|var|home|opt|dev|bin|api)\b)[a-z][\w:-]*(?:\s|$))"
)
_ADDED = re.compile(
    r"<(system-reminder|ide_\w+|[\w-]{1,30}-hook|environment_context|user_instructions|turn_aborted)>"
)
_TYPED_ORIGINS = ("human", "user", "composer", "bridge")
_NOT_TYPED = (
    "Caveat: The messages below were generated",
    "This session is being continued from a previous",
    "# AGENTS.md instructions for ",
)


def _typed(text: str) -> str:
    """A message without what the program added to it."""
    kept, start, unclosed = [], 0, set()
    for tag in _ADDED.finditer(text):
        if tag.start() < start or tag[1] in unclosed:
            continue
        if (end := text.find(f"</{tag[1]}>", tag.end())) < 0:
            unclosed.add(tag[1])
        else:
            kept.append(text[start : tag.start()])
            start = end + len(tag[0]) + 1
    text = "".join([*kept, text[start:]])
    return "" if text.startswith(_NOT_TYPED) or not text.strip() else text


def _is_in_tags(text: str) -> bool:
    return bool(re.match(r"\s*<\w", text)) and text.rstrip().endswith(">")


class _Agent(ChatReader):
    def note_unread(self, where: str) -> None:
        # The line may have been a prompt, and what follows the reply to that.
        self.add_turn(where, "", None, self.last, "").lacks.add(UNREAD)

    def add_typed(self, where: str, text: str, at: object, before: ChatTurn | None, model: str) -> ChatTurn:
        is_command = bool(_COMMAND.match(text))
        turn = self.add_turn(where, "" if is_command else text, at, before, model)
        if is_command and text.lstrip().startswith(("<bash-", "<user_shell")):
            turn.lacks.add(COMMANDS)
        return turn


class ClaudeCode(_Agent):
    NAME = "Claude Code"

    def __init__(self) -> None:
        super().__init__()
        self._turn_of: dict[str, ChatTurn | None] = {}
        self._session, self._is_linked = None, False

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        return ("sessionId" in row or "parentUuid" in row) and "type" in row

    def read(self, where: str, row: JsonObject) -> None:
        uuid, kind = row.get("uuid"), row.get("type")
        if row.get("isSidechain") or uuid in self._turn_of or not (uuid or "message" in row):
            return
        parent = row.get("parentUuid") or row.get("logicalParentUuid")
        if parent in self._turn_of:
            # After a rewind, that is not the last turn.
            self.last, self._is_linked = self._turn_of[parent], True
        elif row.get("sessionId") != self._session or (self._is_linked and not parent and kind == "user"):
            self.last = None
            if parent:
                self.note_unread(where)
        self._session = row.get("sessionId")
        if kind == "user" and not (row.get("isMeta") or row.get("isCompactSummary")):
            self._user(where, row)
        elif kind == "assistant" and self.last:
            self._assistant(self.last, row)
        elif kind == "attachment" and self.last and row["attachment"].get("type") == "queued_command":
            self.last.lacks.add(CONTEXT)
        elif kind not in ("user", "assistant") and isinstance(row.get("message"), dict):
            # Passing over a prompt would give its reply to the one before.
            raise KeyError(kind)
        if uuid:
            self._turn_of[uuid] = self.last

    def _user(self, where: str, row: JsonObject) -> None:
        parts = parts_of(row["message"]["content"])
        kinds, whole = {part.get("type") for part in parts}, parts_text(parts)
        text, is_attached = _typed(whole), bool(kinds & {"image", "document"})
        if text.startswith("[Request interrupted by user"):
            if self.last:
                self.last.is_finished = False
        elif "<command-name>/clear<" in text[:200]:
            self.last = None
        elif "tool_result" not in kinds and (text or is_attached):
            is_sent = ((row.get("origin") or {}).get("kind") or "human") not in _TYPED_ORIGINS
            turn = self.add_typed(
                where, "" if is_sent else text, row.get("timestamp"), self.last, "claude-code"
            )
            turn.lacks.update([ATTACHMENTS] * is_attached, [CONTEXT] * ("<ide_" in whole))

    def _assistant(self, turn: ChatTurn, row: JsonObject) -> None:
        message = row["message"]
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        for part in parts_of(message["content"]):
            turn.add_reply(parts_text([part]), message.get("model"))
            if str(part.get("type")).endswith("tool_use"):
                turn.lacks.add(TOOLS)
                turn.is_finished = False
        turn.finish_reason = unless_whole(message.get("stop_reason"))


class Codex(_Agent):
    """Codex logs each message twice: as an event, and as an item that the model saw. Old logs lack events."""

    NAME = "Codex CLI"

    def __init__(self) -> None:
        super().__init__()
        self._model, self._started, self._source = "codex", None, ""
        self._of_events: set[ChatTurn] = set()
        self._of_items: set[ChatTurn] = set()

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        is_old = set(row) - {"instructions", "git"} == {"id", "timestamp"}
        return is_old or row.get("type") in ("session_meta", "turn_context", "event_msg", "response_item")

    def read(self, where: str, row: JsonObject) -> None:
        item, outer = row.get("payload", row), row.get("type")
        kind, self._started = str(item.get("type")), row.get("timestamp") or self._started
        if outer == "session_meta":
            # Later ones are copies from the sessions that it was forked from.
            self._source = self._source or str(item.get("source")).lower()
        elif outer == "turn_context":
            self._model = item.get("model") or self._model
        elif kind == "user_message":
            is_attached = bool(item.get("images") or item.get("local_images"))
            self._user(where, item["message"], is_attached, self._of_events)
        elif kind == "item_completed":
            self._completed(where, item["item"])
        elif kind == "message" and item.get("role") == "user":
            parts = parts_of(item["content"])
            texts = (_typed(parts_text([part])) for part in parts)
            text = "\n\n".join(each for each in texts if each and not re.match(r"</?image\b[^>]*>$", each))
            self._user(where, text, any(part.get("type") == "input_image" for part in parts), self._of_items)
        elif kind == "thread_rolled_back":
            for _ in range(min(item["num_turns"], len(self.turns))):
                self.last = self.last.before if self.last else None
        elif self.last and (outer, kind) != ("response_item", "agent_message"):
            self._reply(self.last, kind, item)

    def _completed(self, where: str, item: JsonObject) -> None:
        """Reads an `item_completed` event, which is how newer versions log a message."""
        if item.get("type") not in ("UserMessage", "AgentMessage"):
            return
        parts = parts_of(item["content"])
        text = "\n\n".join(part["text"] for part in parts if part.get("text"))
        if item["type"] == "UserMessage":
            self._user(where, text, any("image" in part["type"].lower() for part in parts), self._of_events)
        elif self.last:
            self._reply(self.last, "agent_message", {"message": text})

    def _user(self, where: str, whole: str, is_attached: bool, seen_as: set[ChatTurn]) -> None:
        text = _typed(whole)
        if text.startswith("# Context from my IDE setup"):
            text = text.rpartition("## My request for Codex:")[2]
        if not (text or is_attached):
            return
        turn = self.last
        if seen_as is self._of_items and turn and turn.prompt and _is_in_tags(text) and not turn.replies:
            # Such as a skill, which the program sends after the prompt that names it.
            turn.lacks.add(CONTEXT)
            return
        is_open = turn and not turn.replies and TOOLS not in turn.lacks and turn not in seen_as
        if turn and is_open and turn in self._of_events:
            seen_as.add(turn)
            return
        if turn and is_open and turn in self._of_items:
            # The event has the words as they were typed.
            self.last, turn.prompt = turn.before, ""
        turn = self.add_typed(where, text, self._started, self.last, self._model)
        turn.lacks.update([ATTACHMENTS] * is_attached, [CONTEXT] * whole.startswith("# Context from my IDE"))
        seen_as.add(turn)

    def _reply(self, turn: ChatTurn, kind: str, item: JsonObject) -> None:
        if kind == "agent_message" or (kind == "message" and item.get("role") == "assistant"):
            text = item["message"] if kind == "agent_message" else parts_text(parts_of(item["content"]))
            if turn.replies[-1:] != [text]:
                turn.add_reply(text, self._model)
        elif kind.endswith("_call") or kind == "turn_aborted":
            turn.lacks.update([TOOLS] * kind.endswith("_call"))
            turn.is_finished = False

    def finish(self) -> list[ChatTurn]:
        if "subagent" in self._source:
            return []
        for turn in self._of_items - self._of_events:
            # With no event to say that it was typed, a message in tags is the program's.
            turn.prompt = "" if self._of_events and _is_in_tags(turn.prompt) else turn.prompt
        return self.turns


class Llm(ChatReader):
    NAME = "llm"

    def __init__(self) -> None:
        super().__init__()
        self._conversations: dict[str, list[ChatTurn]] = {}

    @staticmethod
    def recognises(row: JsonObject) -> bool:
        return {"prompt", "response", "conversation_id", "datetime_utc"} <= set(row)

    def read(self, where: str, row: JsonObject) -> None:
        turns = self._conversations.setdefault(row["conversation_id"] or where, [])
        prompt = _with_fragments(row["prompt"], row.get("prompt_fragments"))
        if prompt or not (turns and row.get("tool_results")):
            turns.append(
                self.add_turn(where, prompt, row["datetime_utc"], None, str(row.get("model") or "llm"))
            )
            turns[-1].system = _with_fragments(row.get("system"), row.get("system_fragments"))
        turn, raw = turns[-1], as_object(row.get("response_json"))
        turn.add_reply(row["response"] or "")
        turn.is_finished = not row.get("tool_calls")
        turn.finish_reason = unless_whole(raw.get("finish_reason") or raw.get("stop_reason"))
        for field, lack in (("tool_calls", TOOLS), ("attachments", ATTACHMENTS), ("schema_json", CONTEXT)):
            turn.lacks.update([lack] * bool(row.get(field)))

    def finish(self) -> list[ChatTurn]:
        # The rows may be out of order: a search in `llm logs` lists them by how well they match.
        for turns in self._conversations.values():
            turns.sort(key=lambda turn: turn.at)
            for before, turn in pairwise(turns):
                turn.before = before
        return [turn for turns in self._conversations.values() for turn in turns]


def _with_fragments(text: str | None, fragments: list[JsonObject] | None) -> str:
    """Some versions put the fragments into the text, and others only beside it."""
    beside = (each["content"] for each in fragments or () if each["content"].strip() not in (text or ""))
    return "\n".join([*beside, *filter(None, [text])])
