"""The prompts in a chat history that can be cases, newest first."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from reviewtui.capture.chats.exports import ChatGpt, ClaudeAi
from reviewtui.capture.chats.files import files_in
from reviewtui.capture.chats.terminals import ClaudeCode, Codex, Llm
from reviewtui.capture.chats.turns import COMMANDS, CONTEXT, ChatReader, ChatTurn
from reviewtui.errors import Problem
from reviewtui.files.json_rows import Rows
from reviewtui.records import why_failed
from reviewtui.secrets import blanked, secret_values
from reviewtui.text import MB, digest

READERS = (ChatGpt, ClaudeAi, Llm, Codex, ClaudeCode)
MAX_TURNS = 100
MAX_CHARACTERS = 2 * MB
_TOO_LONG = f"past turn {MAX_TURNS} or {MAX_CHARACTERS:,} characters of a chat"
# What reading a row raises where a field is absent or of another type.
_MISSHAPEN = (KeyError, TypeError, AttributeError)


def fingerprint(prompts: Iterable[str], start: str) -> str:
    """A hash of a run of prompts. `start` is the system prompt, or the hash of the prompts before."""
    for prompt in prompts:
        start = digest(f"{start.strip()}\0{prompt.strip()}")
    return start


class Prompt(Struct, eq=False):
    """A turn that the user typed, with the turns before it and what a case made of it would lack."""

    turn: ChatTurn
    source: str
    before: "Prompt | None"
    key: str
    opening: str  # The key of its chat's first prompt.
    number: int  # Its place in the chat, from 1.
    size: int  # The characters of the chat up to its reply.
    lacks: frozenset[str]
    others: list["Prompt"] = []  # The same prompt, as asked of other models.

    @property
    def turns(self) -> list[ChatTurn]:
        return [*(self.before.turns if self.before else ()), self.turn]

    @property
    def day(self) -> str:
        return f"{datetime.fromtimestamp(self.turn.at):%Y-%m-%d}" if self.turn.at else "undated"

    @property
    def is_too_long(self) -> bool:
        return self.number > MAX_TURNS or self.size > MAX_CHARACTERS

    @property
    def has_answer(self) -> bool:
        return bool(self.turn.replies) and self.turn.is_finished and not why_failed(self.turn.finish_reason)


class ChatHistory:
    def __init__(self, path: Path) -> None:
        self.problems: list[Problem] = []
        self.sources: Counter[str] = Counter()
        self.other_files: list[str] = []
        self.left_out: Counter[str] = Counter()
        self._found: dict[str, list[Prompt]] = {}
        for name, rows in files_in(path, self.problems):
            self._read(name, rows)
        self.prompts = self._distinct()

    def _read(self, name: str, rows: Rows) -> None:
        reader: ChatReader | None = None
        problems: list[Problem] = []
        for each in rows:
            if not isinstance(each, Problem):
                where, row = each
                if not reader and isinstance(row, dict):
                    reader = next((kind() for kind in READERS if kind.recognises(row)), None)
                if not reader:
                    continue
                try:
                    reader.read(where, row)
                    continue
                except _MISSHAPEN:
                    each = Problem(where, f"this is not laid out as {reader.NAME} writes it.")
            if reader or len(problems) < 100:
                problems.append(each)
            if reader:
                reader.note_unread(each.where)
        self.problems += problems if reader else problems[:1]
        if reader:
            self.sources[reader.NAME] += 1
            self._add(reader.finish(), reader.NAME)
        else:
            self.other_files.append(name)

    def _add(self, turns: list[ChatTurn], source: str) -> None:
        _blank_secrets(turns)
        # After each turn: the last prompt so far, and what has happened since that no case can bring.
        after: dict[ChatTurn | None, tuple[Prompt | None, frozenset[str]]] = {None: (None, frozenset())}
        for turn in turns:
            before, lacks = after[turn.before]
            lacks |= turn.lacks
            if not turn.prompt:
                is_context = turn.replies and COMMANDS not in lacks
                after[turn] = (before, lacks | {CONTEXT} if is_context else lacks)
                continue
            if before and before.turn.prompt == turn.prompt and not before.has_answer:
                before = before.before
            prompt = _prompt_of(turn, source, before, lacks)
            after[turn] = (prompt, lacks)
            self._found.setdefault(prompt.key, []).append(prompt)

    def _distinct(self) -> list[Prompt]:
        """Each prompt once, with each model's newest reply."""
        kept: dict[tuple[str, str], Prompt] = {}
        for same in self._found.values():
            usable = [each for each in same if not each.is_too_long]
            if not usable:
                self.left_out[_TOO_LONG] += 1
                continue
            usable.sort(key=lambda each: (each.has_answer, each.turn.at))
            best, by_model = usable[-1], {each.turn.model: each for each in usable}
            best.others = [each for each in by_model.values() if each is not best and each.has_answer]
            is_new = kept.setdefault((best.opening, best.turn.prompt), best) is best
            self.left_out["repeated"] += len(same) - is_new
        return sorted(kept.values(), key=lambda each: each.turn.at)[::-1]


def _prompt_of(turn: ChatTurn, source: str, before: Prompt | None, lacks: frozenset[str]) -> Prompt:
    key = fingerprint([turn.prompt], before.key if before else turn.system)
    texts = ("" if before else turn.system, turn.prompt, turn.reply)
    opening, number, size = (before.opening, before.number + 1, before.size) if before else (key, 1, 0)
    return Prompt(turn, source, before, key, opening, number, size + sum(map(len, texts)), lacks)


def _blank_secrets(turns: list[ChatTurn]) -> None:
    """A secret that has a name in one turn is blanked in every turn of its chat."""
    first: dict[ChatTurn, ChatTurn] = {}
    secrets: dict[ChatTurn, set[str]] = defaultdict(set)
    for turn in turns:
        first[turn] = first[turn.before] if turn.before else turn
        secrets[first[turn]] |= secret_values(turn.system, turn.prompt, *turn.replies)
    for turn in turns:
        if found := secrets[first[turn]]:
            before = _texts(turn)
            turn.system, turn.prompt = blanked(turn.system, found), blanked(turn.prompt, found)
            turn.replies = [blanked(reply, found) for reply in turn.replies]
            turn.blanked = [name for name, text in _texts(turn).items() if text != before[name]]


def _texts(turn: ChatTurn) -> dict[str, str]:
    return {"system prompt": turn.system, "prompt": turn.prompt, "reply": turn.reply}
