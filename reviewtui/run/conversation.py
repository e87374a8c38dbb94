"""Plays one case with one model, turn by turn and call by call."""

from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from reviewtui.cases.model import Case
from reviewtui.endings import OUT_OF_STEPS, OUT_OF_TIME, is_at_cap, is_whole
from reviewtui.endpoints.client import Client, Complete
from reviewtui.endpoints.faults import RequestError
from reviewtui.endpoints.images import user_message
from reviewtui.endpoints.model import Reply
from reviewtui.records import Answer, Message, Ref, answer_hash
from reviewtui.setups import is_same_model
from reviewtui.store.store import now
from reviewtui.text import listing, objects, one_line
from reviewtui.transcript.messages import call_parts, portable_message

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


async def converse(client: Client, case: Case, repeat: int, call_tool: CallTool | None = None) -> Answer:
    async with client.conversation(case.repo, is_long=bool(case.tools or case.follow_ups)) as complete:
        talk = _Conversation(complete, case, call_tool)
        if case.system:
            talk.add({"role": "system", "content": case.system})
        for number, turn in enumerate((case.prompt, *case.follow_ups)):
            if not (talk.out_of_steps or talk.out_of_time):
                talk.add({"role": "user", "content": turn}, user_message(turn, () if number else case.images))
                await talk.take_turn()
    replies = talk.replies
    served = sorted({reply.served_by for reply in replies if reply.served_by})
    if not all(is_same_model(served[0], each) for each in served[1:]):
        raise RequestError(
            f"More than one model replied within this conversation: {one_line(listing(served))}."
        )
    messages = tuple(talk.kept) if len(replies) > 1 or case.is_for_agents else ()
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
    )


def _total(values: Iterable[N | None]) -> N | None:
    """The sum, which is unknown if any part is."""
    every = list(values)
    known = [value for value in every if value is not None]
    return sum(known[1:], known[0]) if len(known) == len(every) else None
