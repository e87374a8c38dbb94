"""A run: asks for answers, stores each as it arrives, and checks it."""

import asyncio
import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from reviewtui.answer_files import write_answer_file
from reviewtui.checks.consent import Permit
from reviewtui.checks.jobs import Checker, Job, jobs_for, why_not_run
from reviewtui.checks.verdict import Verdict
from reviewtui.endpoints.client import Client
from reviewtui.endpoints.dispatch import Dispatcher, Task
from reviewtui.endpoints.faults import HaltError, RequestError
from reviewtui.evidence import Evidence
from reviewtui.records import Answer, Failure, Ref
from reviewtui.run.conversation import converse
from reviewtui.run.plan import Request
from reviewtui.run.toolbox import Toolbox, toolbox_for
from reviewtui.setups import setup_hash
from reviewtui.workspace import Workspace


@dataclass
class Tally:
    answered: int = 0
    cut_off: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)
    failed: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # Cases by cause.


class Replay:
    def __init__(
        self, workspace: Workspace, dispatcher: Dispatcher, allowed: Permit, warn: Callable[[str], None]
    ) -> None:
        self.workspace, self._dispatcher, self._allowed, self._warn = workspace, dispatcher, allowed, warn
        self.tallies = {client.endpoint.name: Tally() for client in dispatcher.clients}
        self.not_run = Counter[str]()
        self._checker = Checker(workspace, allowed)
        self._checkers = ThreadPoolExecutor(os.cpu_count())
        self._tools = ThreadPoolExecutor(dispatcher.concurrency)
        self._arrived: deque[tuple[Evidence, Answer]] = deque()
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
                self._checkers.shutdown()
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
                answer = await converse(client, evidence.case, request.repeat, call_tool)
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
            self._dispatcher.watch(self._checkers.submit(self._run_check, job))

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
