"""A run: asks for answers, stores each as it arrives, and checks it."""

import asyncio
import os
from collections import Counter, defaultdict, deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from reviewtui.answers.turns import call_parts, portable_message
from reviewtui.cases.model import Case
from reviewtui.cases.setups import is_same_model, setup_hash
from reviewtui.checks.jobs import Checker, Job, jobs_for, why_not_run
from reviewtui.checks.verdict import Verdict
from reviewtui.models.briefing import first_message
from reviewtui.models.client import Client, Complete, user_message
from reviewtui.models.dispatch import Dispatcher, Task
from reviewtui.models.model import HaltError, Reply, RequestError
from reviewtui.models.toolbox import Toolbox, toolbox_for
from reviewtui.records import (
    OUT_OF_STEPS,
    OUT_OF_TIME,
    Answer,
    Failure,
    Message,
    Ref,
    answer_hash,
    is_at_cap,
    is_whole,
)
from reviewtui.sandbox.consent import Permit
from reviewtui.store.evidence import Evidence
from reviewtui.store.store import now
from reviewtui.store.workspace import Workspace, write_answer_file
from reviewtui.text import digest, listing, objects, one_line

N = TypeVar("N", int, float)
_THOUGHTS = "reasoning_content"  # Where there are tools, DeepSeek wants it back with every reply.
# Runs a tool by its name and arguments, and gives its result.
CallTool = Callable[[str, str], Awaitable[str]]


class _Conversation:
    def __init__(self, complete: Complete, case: Case, call_tool: CallTool | None) -> None:
        self._complete, self._case, self._call_tool = complete, case, call_tool
        self.replies: list[Reply] = []
        self.kept: list[Message] = []
        self.steps, self.out_of_steps = 0, False
        self._sent: list[Message] = []

    @property
    def out_of_time(self) -> bool:
        return any(reply.finish_reason == OUT_OF_TIME for reply in self.replies)

    def add(self, message: Message, as_sent: Message | None = None) -> None:
        self.kept.append(message)
        self._sent.append(as_sent or message)

    async def take_turn(self) -> None:
        """Asks until the model replies without calling a tool."""
        while True:
            reply = await self._complete(self._sent, [tool.definition for tool in self._case.tools])
            self.replies.append(reply)
            self.kept += reply.steps
            is_usable = is_whole(reply.finish_reason) or is_at_cap(reply.finish_reason)
            asked = reply.message.get("tool_calls") if self._call_tool and is_usable else None
            wanted = objects(asked)
            calls = [
                {**call, "id": call.get("id") or f"call-{self.steps + number}"}
                for number, call in enumerate(wanted[: self._case.max_steps - self.steps], 1)
            ]
            self.out_of_steps = len(calls) < len(wanted)
            said = {"role": "assistant", "content": reply.text, **({"tool_calls": calls} if calls else {})}
            # In a tool loop the message goes back as it came, since some endpoints sign their reasoning.
            as_sent = {**reply.message, "role": "assistant", "tool_calls": calls} if calls else None
            if not calls and self._case.tools and isinstance(reply.message.get(_THOUGHTS), str):
                as_sent = {**said, _THOUGHTS: reply.message[_THOUGHTS]}
            self.add(portable_message(said), as_sent)
            for call in calls:
                assert self._call_tool
                result = await self._call_tool(*call_parts(call))
                self.add({"role": "tool", "tool_call_id": call["id"], "content": result})
                self.steps += 1
            if self.out_of_steps or not calls:
                return


async def converse(
    client: Client, case: Case, opening: str, repeat: int, call_tool: CallTool | None = None
) -> Answer:
    """Plays one case with one model, turn by turn and call by call. `opening` is its prompt as it is sent."""
    async with client.conversation(case.repo, is_long=bool(case.tools or case.follow_ups)) as complete:
        talk = _Conversation(complete, case, call_tool)
        if case.system:
            talk.add({"role": "system", "content": case.system})
        for number, turn in enumerate((case.prompt, *case.follow_ups)):
            if not (talk.out_of_steps or talk.out_of_time):
                as_sent = user_message(turn, ()) if number else user_message(opening, case.images)
                talk.add({"role": "user", "content": turn}, as_sent)
                await talk.take_turn()
    replies = talk.replies
    served = sorted({reply.served_by for reply in replies if reply.served_by})
    if not all(is_same_model(served[0], each) for each in served[1:]):
        raise RequestError(
            f"More than one model replied within this conversation: {one_line(listing(served))}."
        )
    messages = tuple(talk.kept) if len(replies) > 1 or case.is_for_agents or replies[0].steps else ()
    endings = [*[OUT_OF_STEPS] * talk.out_of_steps, *(each.finish_reason for each in replies)]
    last = replies[-1]
    return Answer(
        ref=Ref(client.endpoint.name, repeat, answer_hash(last.text, messages)),
        text=last.text,
        reasoning="\n\n".join(reply.reasoning for reply in replies if reply.reasoning) or None,
        messages=messages,
        prompt_hash=case.prompt_hash,
        finish_reason=next((each for each in endings if not is_whole(each)), last.finish_reason),
        cost=_total(reply.cost for reply in replies),
        latency_ms=_total(reply.latency_ms for reply in replies),
        first_token_ms=replies[0].first_token_ms,
        input_tokens=_total(reply.input_tokens for reply in replies),
        output_tokens=_total(reply.output_tokens for reply in replies),
        settings=last.settings,
        served_by=last.served_by,
        ran_at=now(),
        time_limit=client.endpoint.timeout if talk.out_of_time else None,
        agent=client.endpoint.agent or None,
    )


def _total(values: Iterable[N | None]) -> N | None:
    """The sum, which is unknown if any part is."""
    every = list(values)
    known = [value for value in every if value is not None]
    return sum(known[1:], known[0]) if len(known) == len(every) else None


class Request(NamedTuple):
    """An answer that a run has to ask for."""

    evidence: Evidence
    model: str
    repeat: int
    stale: bool


def missing_answers(evidence: Sequence[Evidence], models: Iterable[str], repeats: int) -> list[Request]:
    """What to ask, case by case and first repeats first, so that an early stop leaves pairs to review."""
    return [
        Request(each, model, repeat, (model, repeat) in each.stale)
        for repeat, each, model in product(range(1, repeats + 1), evidence, models)
        if (model, repeat) not in each.answers
    ]


def sampled(cases: Sequence[Case], size: int, seed: str) -> list[Case]:
    """From each category, the same cases for the same seed. A case and its variants are drawn as one.

    Each is ranked by a hash of its own id, so adding a case displaces at most one.
    """
    families = defaultdict(set)
    for case in cases:
        families[case.category].add(case.family)
    for name, ids in families.items():
        families[name] = set(sorted(ids, key=lambda each: digest([seed, each]))[:size])
    return [case for case in cases if case.family in families[case.category]]


@dataclass
class RunCounts:
    answered: int = 0
    cut_off: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    failed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Cases by cause.


class Replay:
    """One run. Tools, checks and writes have threads of their own, so that none holds up a request."""

    def __init__(
        self, workspace: Workspace, dispatcher: Dispatcher, allowed: Permit, warn: Callable[[str], None]
    ) -> None:
        self.workspace, self._dispatcher, self._allowed, self._warn = workspace, dispatcher, allowed, warn
        self.tallies = {client.endpoint.name: RunCounts() for client in dispatcher.clients}
        self.not_run = Counter[str]()
        self._checker = Checker(workspace, allowed)
        self._checkers = ThreadPoolExecutor(os.cpu_count())
        self._tools = ThreadPoolExecutor(dispatcher.concurrency)
        self._arrived: deque[tuple[Evidence, Answer]] = deque()
        self._checking: list[Future[None]] = []
        self._interrupted = False

    def run(
        self, requests: Sequence[Request], unchecked: Sequence[Job], advance: Callable[[Client], None]
    ) -> None:
        clients = {client.endpoint.name: client for client in self._dispatcher.clients}
        tasks = (
            Task(clients[each.model], partial(self._ask, clients[each.model], each, advance))
            for each in requests
        )
        with self._dispatcher.storing(), self._checkers, self._tools:
            try:
                self._check(unchecked)
                self._dispatcher.run(tasks)
                self._dispatcher.flush()
                has_tests = any(each.evidence.case.repo and each.evidence.case.checks for each in requests)
                if has_tests and any(tally.answered for tally in self.tallies.values()):
                    self._warn("The asking is done. Waiting for the tests…")
                # A wait with no end would miss a Ctrl+C that came just before it, or to another thread.
                while wait(self._checking, timeout=0.1).not_done:
                    pass
            except BaseException:
                self._interrupted = True
                self._checker.stop()
                self._dispatcher.flush()
                raise

    async def _ask(self, client: Client, request: Request, advance: Callable[[Client], None]) -> None:
        evidence, tally = request.evidence, self.tallies[request.model]
        try:
            with toolbox_for(evidence.case, self._allowed.shell) as toolbox:
                call_tool = partial(self._call, toolbox) if toolbox else None
                opening = first_message(self.workspace.root, evidence.case, explores=client.endpoint.explores)
                answer = await converse(client, evidence.case, opening, request.repeat, call_tool)
        except HaltError:
            raise
        except RequestError as error:
            tally.failed[str(error)].append(evidence.case.id)
            failure = Failure(ref=Ref(request.model, request.repeat, ""), cause=str(error))
            self._dispatcher.store(partial(self.workspace.record, evidence, [failure]))
        else:
            setup = setup_hash(self.workspace.setups[request.model])
            self._arrived.append((evidence, replace(answer, setup=setup)))
            self._dispatcher.store(self._keep_arrived)
        advance(client)

    async def _call(self, toolbox: Toolbox, name: str, arguments: str) -> str:
        return await asyncio.wrap_future(self._tools.submit(toolbox.call, name, arguments))

    def _keep_arrived(self) -> None:
        """Stores the answers that have queued up, with one write for each case's file."""
        by_case = defaultdict(list)
        while self._arrived:
            evidence, answer = self._arrived.popleft()
            by_case[evidence].append(answer)
        for evidence, replies in by_case.items():
            answers = list(map(evidence.for_todays_wording, replies))
            self.workspace.record(evidence, map(evidence.replacing, answers))
            for answer in answers:
                self._follow_up(evidence, answer)

    def _follow_up(self, evidence: Evidence, answer: Answer) -> None:
        tally = self.tallies[answer.ref.model]
        tally.answered += 1
        tally.cut_off += [evidence.case.id] * answer.truncated
        tally.empty += [evidence.case.id] * (not answer.text.strip())
        root = self.workspace.root
        if problem := write_answer_file(root, root / "answers", evidence, answer, is_copy=True):
            self._warn(f"{problem} The answer is stored.")
        self._check(jobs_for(evidence, [answer]))

    def _check(self, jobs: Sequence[Job]) -> None:
        for job in () if self._interrupted else jobs:
            self._checking.append(checking := self._checkers.submit(self._run_check, job))
            self._dispatcher.stop_if_fails(checking)

    def _run_check(self, job: Job) -> None:
        verdicts = None if self._interrupted else self._checker.verdicts(job)
        # A check that was stopped has not failed.
        if verdicts and not self._interrupted:
            self._dispatcher.store(partial(self._keep_verdicts, job, verdicts))

    def _keep_verdicts(self, job: Job, verdicts: list[Verdict]) -> None:
        self._checker.store(job, verdicts)
        for verdict in verdicts:
            if verdict.status == "not_run":
                self.not_run[why_not_run(verdict)] += len(job.refs)
