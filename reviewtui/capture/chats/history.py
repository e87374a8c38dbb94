"""The prompts in a chat history that can be cases, newest first."""

import io
import json
import os
import re
import sys
import zipfile
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import partial
from itertools import count
from pathlib import Path
from typing import IO, Any

from msgspec import Struct

from reviewtui.capture.chats.exports import ChatGpt, ClaudeAi
from reviewtui.capture.chats.terminals import ClaudeCode, Codex, Llm
from reviewtui.capture.chats.turns import COMMANDS, CONTEXT, Reader, Turn
from reviewtui.errors import Problem
from reviewtui.records import why_failed
from reviewtui.secrets import blanked, values_in
from reviewtui.text import MB, digest

# The JSON rows under a path, one at a time, so that no file is held whole.

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_ROW = 200 * MB
_CHUNK = MB
_BETWEEN = re.compile(r"[\s,\[\]\ufeff]*")
_NOT_UTF8 = "this is not UTF-8. Save the file as UTF-8."
_TOO_LONG = f"this is over the limit of {MAX_ROW // MB} MB."
# A row, or the fault in its place.
Rows = Iterator[tuple[str, Any] | Problem]


def files_in(path: Path, problems: list[Problem]) -> Iterator[tuple[str, Rows]]:
    """Each file's name and rows. Only the path itself may be a link."""
    for file in _walk(path, problems) if path.is_dir() else [path]:
        if not (file.is_file() and zipfile.is_zipfile(file)):
            yield str(file), _rows(str(file), partial(_bytes_of, file), is_meant=file == path)
            continue
        try:
            with zipfile.ZipFile(file) as archive:
                for member in archive.infolist():
                    if not member.is_dir() and not member.filename.startswith("__MACOSX/"):
                        name = f"{file}/{member.filename}"
                        yield name, _rows(name, partial(archive.open, member), is_meant=False)
        except (OSError, zipfile.BadZipFile, NotImplementedError) as error:
            problems.append(Problem(str(file), f"cannot be read: {error}."))


def _bytes_of(file: Path) -> IO[bytes]:
    return io.BufferedReader(zstd.ZstdFile(file)) if file.suffix == ".zst" else file.open("rb")


def _walk(folder: Path, problems: list[Problem]) -> Iterator[Path]:
    def complain(error: OSError) -> None:
        problems.append(Problem(error.filename, f"cannot be read: {error.strerror}."))

    for parent, folders, files in os.walk(folder, onerror=complain):
        folders.sort()
        for path in (Path(parent, name) for name in sorted([*folders, *files])):
            try:
                if path.is_symlink():
                    problems.append(Problem(str(path), "a link, so it is not followed.", warning=True))
                elif path.is_file():
                    yield path
            except OSError as error:
                complain(error)


def _rows(name: str, opened: Callable[[], IO[bytes]], *, is_meant: bool) -> Rows:
    try:
        with io.TextIOWrapper(opened(), "utf-8-sig", "surrogateescape") as file:
            first, number = file.readline(_CHUNK), 1
            while first.isspace():
                first, number = file.readline(_CHUNK), number + 1
            if first.startswith("PK\x03\x04"):
                yield Problem(
                    name, "this zip is cut short, or inside another. Unpack it first.", not is_meant
                )
            elif re.match(r"\s*(?:\[\s*(?:$|[{\]])|\{\s*$)", first):
                yield from _of_document(name, file, first, number)
            elif is_meant or name.lower().endswith((".json", ".jsonl")) or first.startswith('{"'):
                if "\0" in first[:4]:
                    yield Problem(name, _NOT_UTF8)
                else:
                    yield from _of_lines(name, file, first, number)
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, zstd.ZstdError) as error:
        yield Problem(name, f"cannot be read: {getattr(error, 'strerror', None) or error}.")


def _fault(error: Exception) -> str:
    if isinstance(error, UnicodeError):
        return _NOT_UTF8
    return "this is nested too deeply." if isinstance(error, RecursionError) else "this is not valid JSON."


def _of_lines(name: str, file: IO[str], first: str, start: int) -> Rows:
    line = first if first.endswith("\n") else first + file.readline(MAX_ROW)
    for number in count(start):
        if not line:
            return
        where = f"{name}:{number}"
        if len(line) >= MAX_ROW:
            while line and not line.endswith("\n"):
                line = file.readline(_CHUNK)
            yield Problem(where, _TOO_LONG)
        elif not line.isspace():
            try:
                yield where, json.loads(line.encode())
            except (ValueError, RecursionError) as error:
                yield Problem(where, _fault(error))
        line = file.readline(MAX_ROW)


def _of_document(name: str, file: IO[str], text: str, line: int) -> Rows:
    """The items of a list. After a fault nothing tells where the next one starts."""
    decode, at, number = json.JSONDecoder().raw_decode, 0, 1
    while True:
        between = _BETWEEN.match(text, at)
        assert between
        start = between.end()
        line += text.count("\n", at, start)
        where = f"{name}:{line}, item {number}"
        try:
            row, at = decode(text, start)
        except (ValueError, RecursionError) as error:
            text, at = text[start:], 0
            # Doubling keeps the time for a long item linear.
            if len(text) < MAX_ROW and (more := file.read(max(_CHUNK, len(text)))):
                text += more
                continue
            if text:
                fault = _TOO_LONG if len(text) >= MAX_ROW else _fault(error)
                yield Problem(where, f"{fault} The file was read up to here.")
            return
        try:
            line += text[start:at].encode().count(b"\n")
            yield where, row
        except UnicodeError:
            line += text.count("\n", start, at)
            yield Problem(where, _NOT_UTF8)
        number += 1


# The prompts in a chat history that can be cases, newest first.

READERS = (ChatGpt, ClaudeAi, Llm, Codex, ClaudeCode)
MAX_TURNS = 100
MAX_CHARACTERS = 2 * MB
_LONG = f"past turn {MAX_TURNS} or {MAX_CHARACTERS:,} characters of a chat"
# What reading a row raises where a field is absent or of another type.
_MISSHAPEN = (KeyError, TypeError, AttributeError)


def fingerprint(prompts: Iterable[str], start: str) -> str:
    """Knows a run of prompts. It starts from the system prompt, or from the fingerprint of earlier ones."""
    for prompt in prompts:
        start = digest(f"{start.strip()}\0{prompt.strip()}")
    return start


class Prompt(Struct, eq=False):
    """A turn that the user typed, with all that it brings."""

    turn: Turn
    source: str
    before: "Prompt | None"
    key: str
    opening: str  # The key of its chat's first prompt.
    number: int
    size: int
    lacks: frozenset[str]
    refusal: str
    others: list["Prompt"] = []  # The same, as asked of other models.

    @property
    def turns(self) -> list[Turn]:
        return [*(self.before.turns if self.before else ()), self.turn]

    @property
    def day(self) -> str:
        return f"{datetime.fromtimestamp(self.turn.at):%Y-%m-%d}" if self.turn.at else "undated"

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
        reader: Reader | None = None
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
                reader.miss(each.where)
        self.problems += problems if reader else problems[:1]
        if reader:
            self.sources[reader.NAME] += 1
            self._add(reader.finish(), reader.NAME)
        else:
            self.other_files.append(name)

    def _add(self, turns: list[Turn], source: str) -> None:
        _blank_secrets(turns)
        # After each turn: the last prompt so far, and what has happened since that no case can bring.
        after: dict[Turn | None, tuple[Prompt | None, frozenset[str]]] = {None: (None, frozenset())}
        for turn in turns:
            before, lacks = after[turn.before]
            lacks |= turn.lacks
            if not turn.prompt:
                after[turn] = (
                    before,
                    lacks | ({CONTEXT} if turn.replies and COMMANDS not in lacks else set()),
                )
                continue
            if before and before.turn.prompt == turn.prompt and not before.has_answer:
                before = before.before
            prompt = self._prompt(turn, source, before, lacks)
            after[turn] = (prompt, lacks)
            self._found.setdefault(prompt.key, []).append(prompt)

    def _prompt(self, turn: Turn, source: str, before: Prompt | None, lacks: frozenset[str]) -> Prompt:
        key = fingerprint([turn.prompt], before.key if before else turn.system)
        texts = ("" if before else turn.system, turn.prompt, turn.reply)
        opening, number, size = (before.opening, before.number + 1, before.size) if before else (key, 1, 0)
        size += sum(map(len, texts))
        is_long = number > MAX_TURNS or size > MAX_CHARACTERS
        refusal = (before.refusal if before else "") or _LONG * is_long
        return Prompt(turn, source, before, key, opening, number, size, lacks, refusal)

    def _distinct(self) -> list[Prompt]:
        """Each prompt once, with each model's newest reply."""
        kept: dict[tuple[str, str], Prompt] = {}
        for same in self._found.values():
            usable = [each for each in same if not each.refusal]
            if not usable:
                self.left_out[same[0].refusal] += 1
                continue
            usable.sort(key=lambda each: (each.has_answer, each.turn.at))
            best, by_model = usable[-1], {each.turn.model: each for each in usable}
            best.others = [each for each in by_model.values() if each is not best and each.has_answer]
            is_new = kept.setdefault((best.opening, best.turn.prompt), best) is best
            self.left_out["repeated"] += len(same) - is_new
        return sorted(kept.values(), key=lambda each: each.turn.at)[::-1]


def _blank_secrets(turns: list[Turn]) -> None:
    """A secret that has a name in one turn is blanked in every turn of its chat."""
    first: dict[Turn, Turn] = {}
    secrets: dict[Turn, set[str]] = defaultdict(set)
    for turn in turns:
        first[turn] = first[turn.before] if turn.before else turn
        secrets[first[turn]] |= values_in(turn.system, turn.prompt, *turn.replies)
    for turn in turns:
        if found := secrets[first[turn]]:
            before = (turn.system, turn.prompt, turn.reply)
            turn.system, turn.prompt = blanked(turn.system, found), blanked(turn.prompt, found)
            turn.replies = [blanked(reply, found) for reply in turn.replies]
            parts = zip(
                ("system prompt", "prompt", "reply"),
                before,
                (turn.system, turn.prompt, turn.reply),
                strict=True,
            )
            turn.blanked = [name for name, old, new in parts if old != new]
