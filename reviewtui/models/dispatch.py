"""Keeps a number of requests in flight, and stores what they give on one thread."""

import asyncio
import signal
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import NamedTuple

from reviewtui.models.budget import Budget
from reviewtui.models.client import Client
from reviewtui.models.model import HaltError


class Task(NamedTuple):
    client: Client
    work: Callable[[], Awaitable[None]]


class Dispatcher:
    def __init__(self, clients: Sequence[Client], concurrency: int, budget: Budget | None) -> None:
        self.clients, self.concurrency, self.budget = clients, concurrency, budget
        self._writer = ThreadPoolExecutor(1)
        self._fault: BaseException | None = None

    def store(self, write: Callable[[], None]) -> None:
        """Writes in order, and without holding up a request. A write that fails ends the run."""
        self.stop_if_fails(self._writer.submit(write))

    def stop_if_fails(self, future: "Future[None]") -> None:
        """If the future raises, no further task starts, and `storing` raises its error."""

        def note(done: "Future[None]") -> None:
            self._fault = self._fault or (None if done.cancelled() else done.exception())

        future.add_done_callback(note)

    def flush(self) -> None:
        self._writer.submit(lambda: None).result()

    @contextmanager
    def storing(self) -> Iterator[None]:
        """A block at whose end all that has arrived is stored, even after Ctrl+C."""
        with self._writer:
            yield
        if self._fault:
            raise self._fault

    def run(self, tasks: Iterable[Task]) -> None:
        try:
            asyncio.run(self._run(iter(tasks)))
        except asyncio.CancelledError:
            raise KeyboardInterrupt from None

    async def _run(self, tasks: Iterator[Task]) -> None:
        async def worker() -> None:
            for task in tasks:
                if self._fault or (self.budget and self.budget.is_reached):
                    return
                if not task.client.halted:
                    with suppress(HaltError):
                        await task.work()

        try:
            with _cancelled_by_signals():
                await asyncio.gather(*(worker() for _ in range(self.concurrency)))
        finally:
            for client in self.clients:
                await client.close()


@contextmanager
def _cancelled_by_signals() -> Iterator[None]:
    """A block in which every signal that acts as Ctrl+C cancels the current task, as Ctrl+C itself does."""
    task, loop = asyncio.current_task(), asyncio.get_running_loop()
    assert task
    numbers = [each for each in signal.Signals if signal.getsignal(each) == signal.default_int_handler]
    for number in numbers:
        signal.signal(number, lambda *_: loop.call_soon_threadsafe(task.cancel))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.default_int_handler)
