"""What each coding agent's module provides, and the log that its reader fills."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from reviewtui.cases.model_settings import Endpoint
from reviewtui.text import JsonObject, whole_amount


class Start(NamedTuple):
    """What one run of an agent is to be like."""

    model: str  # Empty for its default.
    base_url: str
    key: str  # Empty if it is to use its own login, or these of the user's variables:
    given: Mapping[str, str]
    has_full_rights: bool  # Otherwise it may only edit.
    max_cost: float | None
    place: Path  # Where it works.
    has_agents_file: bool  # There is an AGENTS.md.


class Launch(NamedTuple):
    arguments: Sequence[str]
    variables: Mapping[str, str | None]  # Those that are empty are left out.
    files: Mapping[str, str] = {}  # To write into its home.


class Login(NamedTuple):
    """A file that holds a login."""

    path: str  # From the home folder.
    moved_by: str = ""  # The variable that takes the place of the path's start.
    start: str = ""
    part: Sequence[str] = ()  # In a file of settings, the only keys that are taken.

    @property
    def file(self) -> Path:
        if moved := os.environ.get(self.moved_by):
            return Path(moved).expanduser() / Path(self.path).relative_to(self.start)
        return Path.home() / self.path


@dataclass
class Call:
    thought: str
    name: str
    arguments: object
    result: str | None = None
    is_error: bool = False


class Tokens(NamedTuple):
    read: int  # With those from a cache, and those that were written to one.
    written: int
    cached: int = 0
    cache_writes: int = 0


@dataclass
class Log:
    calls: list[Call] = field(default_factory=list)
    said: list[str] = field(default_factory=list)  # Since the last call. At the end it is the final message.
    reasoning: list[str] = field(default_factory=list)
    tokens: list[tuple[str, Tokens]] = field(default_factory=list)  # Each after its model, if that is named.
    cost: float | None = None
    served_by: str = ""
    has_uncounted: bool = False  # A subagent's requests are missing from the tokens and the cost.
    error: str = ""
    retrying: str = ""  # An error of the API, if that is the last thing that happened.
    has_begun: bool = False  # The model has replied.
    ending: str | None = None  # The finish reason, once the agent has said that it is done.
    _by_id: dict[str, Call] = field(default_factory=dict)

    def call(self, call_id: object, name: object, arguments: object) -> None:
        self.calls.append(Call("\n\n".join(self.said), str(name), arguments))
        self._by_id[str(call_id)], self.said = self.calls[-1], []

    def awaits(self, call_id: object) -> bool:
        return str(call_id) in self._by_id

    def result(self, call_id: object, output: str, is_error: object) -> None:
        if call := self._by_id.pop(str(call_id), None):
            call.result, call.is_error = output, bool(is_error)


class Program(NamedTuple):
    title: str
    logins: Sequence[Login]
    variables: Callable[[str], Sequence[str]]  # For a model, those of the user's that log in.
    launch: Callable[[Start], Launch]
    read: Callable[[JsonObject, Log], None]  # Takes one event.
    has_cap: bool = False
    reports_cost: bool = False

    def given(self, model: str) -> dict[str, str]:
        return {name: os.environ[name] for name in self.variables(model) if os.environ.get(name)}


def summed(counts: JsonObject, *names: str) -> int:
    return sum(whole_amount(counts.get(name)) or 0 for name in names)


def program_of(endpoint: Endpoint) -> Program:
    program: Program = resolve_name(f"reviewtui.models.agents.{endpoint.agent}:PROGRAM")
    return program
