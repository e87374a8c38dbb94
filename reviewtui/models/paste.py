"""A run in which a person carries each prompt to a model, and its reply back."""

from collections.abc import Sequence

from reviewtui.answers.reasoning import split_reasoning
from reviewtui.cases.setups import setup_hash
from reviewtui.errors import Problem, UserError
from reviewtui.models.briefing import first_message
from reviewtui.models.run import Request
from reviewtui.records import MAX_ANSWER_BYTES, Answer, Message, Ref, answer_hash
from reviewtui.store.store import now
from reviewtui.store.workspace import Workspace, write_answer_file
from reviewtui.text import MB


class Pasting:
    """Goes through the requests turn by turn. An answer is stored once its last turn has a reply."""

    def __init__(self, workspace: Workspace, requests: Sequence[Request], system: str | None) -> None:
        self._workspace, self.requests, self._system = workspace, requests, system
        self.position = self.stored = 0
        self.problems: list[Problem] = []
        self._replies: list[str] = []
        self._last_reply = ""

    @property
    def is_done(self) -> bool:
        return self.position == len(self.requests)

    @property
    def request(self) -> Request:
        return self.requests[self.position]

    @property
    def turns(self) -> tuple[str, ...]:
        case = self.request.evidence.case
        return (case.prompt, *case.follow_ups)

    @property
    def turn(self) -> int:
        return len(self._replies)

    @property
    def prompt(self) -> str:
        """What to send now. A web page takes no system prompt, so that goes before the first turn."""
        if self.turn:
            return self.turns[self.turn].strip("\n")
        case = self.request.evidence.case
        texts = (self._system, case.system, first_message(self._workspace.root, case))
        return "\n\n".join(text.strip("\n") for text in texts if text)

    def doubt(self, reply: str) -> str | None:
        """Why this looks like a clipboard that was not renewed."""
        if reply.split() == self.prompt.split():
            return "That is the prompt itself."
        return "That is the same as the last reply." if reply == self._last_reply else None

    def take(self, reply: str) -> None:
        if len(reply.encode(errors="replace")) > MAX_ANSWER_BYTES:
            raise UserError(f"The reply is over the limit of {MAX_ANSWER_BYTES // MB} MB.")
        if self.turn + 1 < len(self.turns):
            self._replies.append(reply)
        else:
            self._store([*self._replies, reply])
            self.skip()
        self._last_reply = reply

    def skip(self) -> None:
        self.position, self._replies = self.position + 1, []

    def _store(self, replies: list[str]) -> None:
        evidence, model, repeat, _ = self.request
        texts, thoughts = zip(*map(split_reasoning, replies), strict=True)
        system = evidence.case.system
        said: list[Message] = [{"role": "system", "content": system}] if system else []
        for asked, text in zip(self.turns, texts, strict=True):
            said += [{"role": "user", "content": asked}, {"role": "assistant", "content": text}]
        messages = tuple(said) if len(texts) > 1 else ()
        answer = Answer(
            ref=Ref(model, repeat, answer_hash(texts[-1], messages)),
            text=texts[-1],
            reasoning="\n\n".join(filter(None, thoughts)) or None,
            messages=messages,
            prompt_hash=evidence.case.prompt_hash,
            settings={"system": self._system} if self._system else None,
            ran_at=now(),
            setup=setup_hash(self._workspace.setups[model]),
        )
        self._workspace.record(evidence, [evidence.replacing(evidence.for_todays_wording(answer))])
        self.stored += 1
        root = self._workspace.root
        if problem := write_answer_file(root, root / "answers", evidence, answer, is_copy=True):
            self.problems.append(problem)
