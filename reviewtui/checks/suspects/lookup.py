"""Has every language's finder look through the stored answers, and stores the suspects beside them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from importlib import import_module
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.answers.blocks import blocks_of, start_of_answer
from reviewtui.answers.fences import CODE_SPAN, MARKDOWN
from reviewtui.answers.turns import content_text, replies_of
from reviewtui.cases.model import Case
from reviewtui.checks.suspects.model import Snippet, Subject, SuspectFinder, working_sandbox
from reviewtui.records import Answer, Lookup, Record, Suspect
from reviewtui.sandbox.shell import Shell
from reviewtui.store.evidence import Evidence
from reviewtui.store.workspace import Workspace
from reviewtui.text import MB

# Each language's module in this package, and its class. They are imported only once an answer has code.
FINDERS = {
    "Python": ("python", "PythonFinder"),
    "commands": ("commands", "CommandFinder"),
}
MAX_REPLY = MB
MAX_SUSPECTS = 200  # In one answer.
_MOST_BREAKDOWNS = 20
_BATCH = 1000
_INLINE = re.compile(CODE_SPAN)


def subject_of(case: Case, text: str, line: int = 0) -> Subject:
    """The text with its code blocks and its inline code, in order. Reasoning is left out."""
    snippets, fenced = [], set[int]()
    for block in blocks_of(text):
        if block.language not in MARKDOWN:
            fence = block.fence
            first = block.line + text.count("\n", fence.start, fence.code_start)
            snippets.append(Snippet(block.code, block.language, first))
            last = block.line + text.count("\n", fence.start, fence.end - 1)
            fenced.update(range(block.line, last + 1))
    snippets += _inline_code(text, fenced)
    return Subject(case, text, sorted(snippets, key=lambda snippet: snippet.line), line)


def _inline_code(text: str, fenced: set[int]) -> Iterator[Snippet]:
    start = start_of_answer(text)
    for number, line in enumerate(text[start:].split("\n"), text.count("\n", 0, start)):
        if "`" in line and number not in fenced:
            for span in _INLINE.finditer(line):
                yield Snippet(span["code"].strip(), "", number, inline=True)


class _Waiting(NamedTuple):
    evidence: Evidence
    answer: Answer
    replies: list[Subject]  # Those that have code.


class SuspectSearch:
    """One command's look-ups. With `again`, answers that have suspects are looked through too."""

    def __init__(self, workspace: Workspace, *, again: bool = False) -> None:
        self._workspace, self._again = workspace, again
        self.found = 0
        self.faults: dict[str, list[str]] = {}  # By language. A finder that breaks down stops nothing else.

    @cached_property
    def _shell(self) -> Shell:
        return Shell(self._workspace.root)

    @cached_property
    def _finders(self) -> dict[str, SuspectFinder]:
        """Not made until some answer has code."""
        finders, sandbox = {}, working_sandbox(self._shell)
        for language, (module, name) in FINDERS.items():
            try:
                make = getattr(import_module(f"reviewtui.checks.suspects.{module}"), name)
                finders[language] = make(self._workspace.root, sandbox)
            except Exception as error:
                self._note(language, error)
        return finders

    def through(self, cases: Iterable[Evidence]) -> None:
        batch: list[_Waiting] = []
        for evidence in cases:
            batch += self._waiting(evidence)
            if len(batch) >= _BATCH:
                self._look(batch)
                batch = []
        if batch:
            self._look(batch)

    def _waiting(self, evidence: Evidence) -> list[_Waiting]:
        every = (_Waiting(evidence, one, list(_replies(evidence, one))) for one in evidence.answers.values())
        if with_code := [each for each in every if each.replies or each.answer.agent]:
            evidence.add(self._workspace.records_of(evidence.case, ["suspects"]))
        return [each for each in with_code if self._again or not evidence.suspects.get(each.answer.ref)]

    def _look(self, batch: Sequence[_Waiting]) -> None:
        replies = [reply for each in batch for reply in each.replies]
        results = [iter(self._ask(language, replies)) for language in self._finders]
        # With no sandbox or a broken finder, a name may just not have been looked up, so its suspect stays.
        is_whole = not (self._shell.unavailable or self.faults)
        news: dict[tuple[str, ...], list[Record]] = {}
        for each in batch:
            found = []
            for reply in each.replies:
                found += _kept(each, reply, [one for result in results for one in next(result)])
            if each.answer.agent:
                from reviewtui.checks.suspects.conduct import conduct_suspects

                found += conduct_suspects(self._workspace.root, each.evidence.case, each.answer)
            suspects = tuple(sorted(dict.fromkeys(found), key=lambda one: one.line)[:MAX_SUSPECTS])
            known = each.evidence.suspects.get(each.answer.ref, ())
            if suspects != known and (is_whole or not known):
                record = Lookup(ref=each.answer.ref, suspects=suspects)
                news.setdefault(each.evidence.case.ids, []).append(record)
                self.found += len({one.text for one in suspects} - {one.text for one in known})
        self._workspace.store.append_each(news)

    def _ask(self, language: str, subjects: Sequence[Subject]) -> list[list[Suspect]]:
        if len(self.faults.get(language, ())) >= _MOST_BREAKDOWNS:
            return [[] for _ in subjects]
        try:
            return [own for _, own in zip(subjects, self._finders[language].find(subjects), strict=True)]
        except Exception as error:
            if len(subjects) == 1:
                self._note(language, error)
                return [[]]
        # Whatever one answer sets off, the others are still looked through.
        half = len(subjects) // 2
        return self._ask(language, subjects[:half]) + self._ask(language, subjects[half:])

    def _note(self, language: str, error: Exception) -> None:
        self.faults.setdefault(language, []).append(f"{type(error).__name__}: {error}")


def _replies(evidence: Evidence, answer: Answer) -> Iterator[Subject]:
    line = 0
    for text in replies_of(answer):
        if len(text) <= MAX_REPLY and (made := subject_of(evidence.case, text, line)).snippets:
            yield made
        line += text.count("\n") + 1


def _kept(waiting: _Waiting, reply: Subject, suspects: list[Suspect]) -> list[Suspect]:
    """The suspects that the answer vouches for, with their lines counted from its first turn."""
    if not suspects:
        return []
    from reviewtui.checks.suspects.vouching import vouched_for

    case, lines = waiting.evidence.case, reply.text.count("\n") + 1
    heard = (
        content_text(one.get("content")) for one in waiting.answer.messages if one.get("role") != "assistant"
    )
    given = "\n".join((case.all_prompts, *heard))
    placed = [each for each in suspects if 0 <= each.line < lines][: 5 * MAX_SUSPECTS]
    return [replace(each, line=each.line + reply.line) for each in vouched_for(reply, placed, given)]
