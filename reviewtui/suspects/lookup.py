"""Looks through stored answers, and stores what it finds beside them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from reviewtui.evidence import Evidence
from reviewtui.records import Answer, Lookup, Record, Suspect
from reviewtui.suspects.finders import Finders
from reviewtui.suspects.model import Subject
from reviewtui.suspects.snippets import subject
from reviewtui.text import MB
from reviewtui.transcript.messages import content_text
from reviewtui.transcript.turns import replies_of
from reviewtui.workspace import Workspace

MAX_REPLY = MB
MAX_SUSPECTS = 200  # In one answer.
_BATCH = 1000


class _Reply(NamedTuple):
    """A turn that has code, and the line of the answer on which it starts."""

    subject: Subject
    line: int


class _Waiting(NamedTuple):
    evidence: Evidence
    answer: Answer
    replies: list[_Reply]


class Search:
    """One command's look-ups. With `again`, answers that have suspects are looked through too."""

    def __init__(self, workspace: Workspace, *, again: bool = False) -> None:
        self._workspace, self._again = workspace, again
        self._finders: Finders | None = None  # Not made until some answer has code.
        self.found = 0

    @property
    def faults(self) -> dict[str, list[str]]:
        return self._finders.faults if self._finders else {}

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
        if with_code := [each for each in every if each.replies]:
            evidence.add(self._workspace.records_of(evidence.case, ["suspects"]))
        return [each for each in with_code if self._again or not evidence.suspects.get(each.answer.ref)]

    def _look(self, batch: Sequence[_Waiting]) -> None:
        self._finders = self._finders or Finders(self._workspace.root)
        results = iter(self._finders.find([reply.subject for each in batch for reply in each.replies]))
        # A look that was not whole cannot tell that a name exists after all.
        is_whole = not (self._finders.no_sandbox or self.faults)
        news: dict[tuple[str, ...], list[Record]] = {}
        for each in batch:
            found = [one for reply in each.replies for one in _kept(each, reply, next(results))]
            suspects = tuple(sorted(dict.fromkeys(found), key=lambda one: one.line)[:MAX_SUSPECTS])
            known = each.evidence.suspects.get(each.answer.ref, ())
            if suspects != known and (is_whole or not known):
                record = Lookup(ref=each.answer.ref, suspects=suspects)
                news.setdefault(each.evidence.case.ids, []).append(record)
                self.found += len({one.text for one in suspects} - {one.text for one in known})
        self._workspace.store.append_each(news)


def _replies(evidence: Evidence, answer: Answer) -> Iterator[_Reply]:
    line = 0
    for text in replies_of(answer):
        if len(text) <= MAX_REPLY and (made := subject(evidence.case, text)).snippets:
            yield _Reply(made, line)
        line += text.count("\n") + 1


def _kept(waiting: _Waiting, reply: _Reply, suspects: list[Suspect]) -> list[Suspect]:
    if not suspects:
        return []
    from reviewtui.suspects.disowned import vouched_for

    case, lines = waiting.evidence.case, reply.subject.text.count("\n") + 1
    heard = (
        content_text(one.get("content")) for one in waiting.answer.messages if one.get("role") != "assistant"
    )
    given = "\n".join((case.system or "", case.prompt, *case.follow_ups, *heard))
    placed = [each for each in suspects if 0 <= each.line < lines][: 5 * MAX_SUSPECTS]
    return [replace(each, line=each.line + reply.line) for each in vouched_for(reply.subject, placed, given)]
