"""Holds a run to its limit: the most that a request can cost is set aside before it is sent."""

import asyncio
from bisect import bisect_right
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

from reviewtui.endpoints.faults import HaltError
from reviewtui.endpoints.model import Reply
from reviewtui.endpoints.prices import Cost, cost_of, price_of
from reviewtui.endpoints.tokens import most_tokens
from reviewtui.records import Message
from reviewtui.settings.models import OWN_CAP, Endpoint, Price
from reviewtui.text import JsonObject

_LEAST_CAP = 16  # OpenAI refuses a lower one.
_DEAREST = Price(150, 600)  # No listed model costs more. It stands in until a reply says what it cost.
_UNKNOWN = "its cost is unknown, so --max-cost cannot hold. Give it a 'price' in reviewtui.yaml"


class BudgetError(HaltError):
    """The limit is reached, for every model."""


class Budget:
    def __init__(self, limit: float) -> None:
        self.limit, self.used, self.is_reached = limit, 0.0, False
        self.held: list[float] = []  # For the requests in flight.
        self.queue, self.settled = asyncio.Lock(), asyncio.Event()

    @property
    def left(self) -> float:
        return self.limit - self.used - sum(self.held)


@dataclass
class Charge:
    """One request's share of the budget."""

    cap: int | None = None  # To send, where the user set none.
    most: float = 0
    input_bound: int = 0
    reply: Reply | None = None  # Whatever came, even if it is no answer.
    is_free: bool = False  # It was turned away before any work was done.


class Account:
    """What one model's requests have cost."""

    def __init__(self, endpoint: Endpoint, budget: Budget | None) -> None:
        self._endpoint, self._budget = endpoint, budget
        self.spent: float | None = None
        self.unpriced = 0  # Requests that may have cost something, but did not say.
        self.assumed = 0.0  # What was set aside for those.
        self.own_cap = OWN_CAP
        # What the replies so far have shown.
        self._has_replied, self._dearest = False, 0.0
        self._seen_price: Cost | None = None  # Where no price is known.
        self._longest, self._unseen_input, self._markup = 0, 0, 1.0

    @asynccontextmanager
    async def charged(
        self, messages: Sequence[Message], tools: Sequence[JsonObject]
    ) -> AsyncIterator[Charge]:
        """A block for one request. It waits for room in the budget, and raises if there will be none."""
        budget, charge, held = self._budget, Charge(), 0.0
        if budget:
            async with budget.queue:
                charge = await self._reserve(budget, most_tokens(messages, tools))
                # The first reply may show that the endpoint counts otherwise, so nothing else goes beside it.
                held = charge.most if self._has_replied or not charge.most else budget.left
                budget.held.append(held)
        try:
            yield charge
        finally:
            cost = self._settle(charge)
            if budget:
                budget.held.remove(held)
                budget.used += cost
                budget.settled.set()

    async def _reserve(self, budget: Budget, input_bound: int) -> Charge:
        endpoint = self._endpoint

        def most(cap: int) -> float:
            price = price_of(endpoint) or self._seen_price or _DEAREST.cost
            read = input_bound + self._unseen_input
            return self._markup * max(price(read, cap, 0, 0), price(read, cap, 0, read))

        while budget.held and most(endpoint.cap or self.own_cap) > budget.left:
            budget.settled.clear()
            await budget.settled.wait()
        is_unknown = not (price_of(endpoint) or self._seen_price)
        if is_unknown and self._has_replied:
            raise HaltError(_UNKNOWN)
        if not budget.is_reached:
            wanted = endpoint.cap or self.own_cap
            if not most(wanted):
                return Charge()
            cap = bisect_right(range(1, wanted + 1), budget.left, key=most)
            # A cap that earlier replies would not have fitted is likely to waste what is left.
            if cap >= (endpoint.cap or min(wanted, max(_LEAST_CAP, self._longest))):
                return Charge(None if endpoint.cap else cap, most(cap), input_bound)
            if is_unknown:
                raise HaltError(_UNKNOWN)
        budget.is_reached = True
        raise BudgetError

    def _settle(self, charge: Charge) -> float:
        """Notes what a request cost, and returns what counts against the limit."""
        if reply := charge.reply:
            reply.cost = cost_of(self._endpoint, reply)
            self._learn(charge, reply)
        if reply and reply.cost is not None:
            self.spent = (self.spent or 0) + reply.cost
            return reply.cost
        if charge.is_free:
            return 0
        self.unpriced += 1
        # The stand-in price is no guess at a real one, and this model is asked no more.
        assumed = (
            0 if reply and self._budget and not price_of(self._endpoint) and not self.spent else charge.most
        )
        self.assumed += assumed
        return assumed

    def _learn(self, charge: Charge, reply: Reply) -> None:
        if not self._budget:
            return
        read, written, cost = reply.input_tokens or 0, reply.output_tokens or 0, reply.cost
        self._has_replied, self._longest = True, max(self._longest, written)
        self._unseen_input = max(self._unseen_input, read - charge.input_bound)
        if cost is None:
            return
        self._dearest = max(self._dearest, cost)
        if not (read and written):
            self._seen_price = self._seen_price or (lambda *_: self._dearest)
        elif not (price := price_of(self._endpoint)):
            # However that cost is shared between tokens in and out, it grows no faster than either.
            self._seen_price = lambda more_read, more_written, *_: (
                cost * max(more_read / read, more_written / written)
            )
        elif expected := price(read, written, 0, reply.cache_writes or 0):
            self._markup = max(self._markup, cost / expected)
