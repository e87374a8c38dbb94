"""Puts questions to a judge, and stores all that it says."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial

from msgspec.structs import replace

from reviewtui.endings import OUT_OF_TIME, is_whole
from reviewtui.endpoints.client import Client
from reviewtui.endpoints.dispatch import Dispatcher, Task
from reviewtui.endpoints.faults import HaltError, RequestError
from reviewtui.endpoints.images import user_message
from reviewtui.endpoints.model import Reply
from reviewtui.judging.questions import Question
from reviewtui.workspace import Workspace


class Hearing:
    def __init__(self, workspace: Workspace, dispatcher: Dispatcher) -> None:
        self._workspace, self._dispatcher = workspace, dispatcher
        (self._client,) = dispatcher.clients
        self.read = self.unreadable = self.cut_off = 0
        self.failed = Counter[str]()

    def run(self, questions: Iterable[Question], advance: Callable[[Client], None]) -> None:
        with self._dispatcher.storing():
            self._dispatcher.run(Task(self._client, partial(self._ask, each, advance)) for each in questions)

    async def _ask(self, question: Question, advance: Callable[[Client], None]) -> None:
        try:
            reply = await self._client.complete(
                [user_message(question.prompt, question.evidence.case.images)]
            )
            if reply.finish_reason == OUT_OF_TIME:
                limit = self._client.endpoint.timeout
                raise RequestError(f"The command did not end within its timeout of {limit:g} s.")
        except HaltError:
            raise
        except RequestError as error:
            self.failed[str(error)] += 1
        else:
            self._dispatcher.store(partial(self._keep, question, reply))
        advance(self._client)

    def _keep(self, question: Question, reply: Reply) -> None:
        endpoint = self._client.endpoint
        whole = f"<think>\n{reply.reasoning}\n</think>\n{reply.text}" if reply.reasoning else reply.text
        receipt = question.receipt(endpoint.name, endpoint.model, whole, reply.cost)
        labels = question.labels(receipt, reply.text)
        # The receipt is what says that a question is done, so it is written last.
        self._workspace.record(
            question.evidence, [*(labels or ()), replace(receipt, parsed=labels is not None)]
        )
        self.read += labels is not None
        self.unreadable += labels is None
        self.cut_off += labels is None and not is_whole(reply.finish_reason)
