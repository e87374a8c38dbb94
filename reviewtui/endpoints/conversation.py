"""Plays one case with one model, turn by turn."""

from collections.abc import Iterable
from typing import TypeVar

from reviewtui.cases.model import Case
from reviewtui.endpoints.client import Client
from reviewtui.endpoints.reply import Reply
from reviewtui.records import CUT_OFF, Answer, Message, Ref, answer_hash
from reviewtui.store.store import now

N = TypeVar("N", int, float)


async def converse(client: Client, case: Case, repeat: int) -> Answer:
    sent: list[Message] = [{"role": "system", "content": case.system}] if case.system else []
    replies: list[Reply] = []
    for turn in (case.prompt, *case.follow_ups):
        sent.append({"role": "user", "content": turn})
        replies.append(await client.complete(sent))
        sent.append({"role": "assistant", "content": replies[-1].text})
    messages = tuple(sent) if len(replies) > 1 else ()
    last = replies[-1]
    return Answer(
        ref=Ref(client.endpoint.name, repeat, answer_hash(last.text, messages)),
        text=last.text,
        reasoning="\n\n".join(reply.reasoning for reply in replies if reply.reasoning) or None,
        messages=messages,
        prompt_hash=case.prompt_hash,
        finish_reason=next(
            (each.finish_reason for each in replies if each.finish_reason in CUT_OFF), last.finish_reason
        ),
        cost=_total(reply.cost for reply in replies),
        latency_ms=_total(reply.latency_ms for reply in replies),
        first_token_ms=replies[0].first_token_ms,
        input_tokens=_total(reply.input_tokens for reply in replies),
        output_tokens=_total(reply.output_tokens for reply in replies),
        settings=last.settings,
        served_by=last.served_by,
        ran_at=now(),
    )


def _total(values: Iterable[N | None]) -> N | None:
    """Unknown if any part is."""
    every = list(values)
    known = [value for value in every if value is not None]
    return sum(known[1:], known[0]) if len(known) == len(every) else None
