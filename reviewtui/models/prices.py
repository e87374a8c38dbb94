"""Tokens: how many a prompt has, how many a model can hold, and what they cost."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

from reviewtui.cases.model_settings import Endpoint
from reviewtui.cases.setups import is_same_model
from reviewtui.models.model import Reply
from reviewtui.records import Message
from reviewtui.text import JsonObject, to_json

# Counting a prompt's tokens, and noticing that an endpoint cut it, as Ollama does in silence.

# What tokenizers seldom join: a word with the sign before it, three digits, a run of signs.
# Chinese and Japanese have no spaces, and the best tokenizers take under two characters at once.
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_WORD = rf"[^\s\d!-@\[-`{{-~{_UNSPACED}]+"
_PIECE = re.compile(rf"[^\s\w]?[{_UNSPACED}]{{1,2}}|[!-/:-@\[-`{{-~]?{_WORD}|\d{{1,3}}|[!-/:-@\[-`{{-~]+")
_SMALLEST_CONTEXT = 250  # A lower count is a placeholder, or leaves out a cache.
_FAR_TOO_FEW = 0.75
_CHARACTERS_PER_TOKEN = 4
# The most that a template adds to a message and to a list of tools, and that an image takes.
_MESSAGE_TOKENS, _TOOLS_TOKENS, _IMAGE_TOKENS = 16, 1000, 50_000


def _texts(messages: Sequence[Message]) -> Iterator[str]:
    """The prompt's texts, without the model's own turns, whose reasoning a template may drop."""
    for message in messages:
        content = message.get("content") if message["role"] != "assistant" else None
        for part in content if isinstance(content, list) else [content]:
            text = part.get("text") if isinstance(part, dict) else part
            if isinstance(text, str):
                yield text


def _fewest_tokens(texts: Sequence[str]) -> int:
    return sum(len(_PIECE.findall(text)) for text in texts)


def likely_tokens(texts: Sequence[str]) -> int:
    return max(_fewest_tokens(texts), sum(map(len, texts)) // _CHARACTERS_PER_TOKEN)


def most_tokens(messages: Sequence[Message], tools: Sequence[JsonObject]) -> int:
    """An upper bound on a request's tokens, since no token is shorter than a byte."""

    def size(value: object) -> int:
        if isinstance(value, dict):
            return _IMAGE_TOKENS if "image_url" in value else sum(map(size, value.values()))
        return sum(map(size, value)) if isinstance(value, list) else len(str(value).encode(errors="replace"))

    said = sum(_MESSAGE_TOKENS + size({**message, "role": ""}) for message in messages)
    return said + (_TOOLS_TOKENS + len(to_json(tools).encode()) if tools else 0)


class CutDetector:
    """Tells from one conversation's counts of tokens whether the endpoint cut a prompt."""

    def __init__(self, context: Callable[[], int | None]) -> None:
        self._context, self._has_reasoned = context, False
        self._last = self._at_last_turn = 0

    def cut(self, messages: Sequence[Message], reply: Reply) -> str:
        """What shows that this reply saw only a part of its prompt, if anything does."""
        counted, cached = reply.input_tokens or 0, reply.cached_tokens or 0
        # Some endpoints count their cache apart.
        counted += cached * (cached > counted)
        is_turn = messages[-1]["role"] == "user"
        # A template may drop the reasoning of a turn's steps once the next turn starts.
        is_ollama = reply.fingerprint == "fp_ollama"
        may_shrink = is_turn and (self._has_reasoned or not is_ollama)
        before = self._at_last_turn if may_shrink else self._last
        self._has_reasoned |= bool(reply.reasoning)
        self._last, self._at_last_turn = counted, counted if is_turn else self._at_last_turn
        if counted < _SMALLEST_CONTEXT:
            return ""
        texts = list(_texts(messages))
        fewest, likely = _fewest_tokens(texts), likely_tokens(texts)
        if not is_ollama and max(likely, counted, before) < 0.5 * (self._context() or 0):
            return ""
        if counted <= before:
            return (
                f"it read {counted:,} tokens, and {before:,} of the same conversation when that was shorter"
            )
        # At the very size of a context, a smaller gap is enough.
        is_round = counted >= 2047 and 1 in (counted.bit_count(), (counted + 1).bit_count())
        is_near_round = (counted + 8) % 1024 <= 16 and counted + cached < 0.9 * fewest
        if counted + cached < _FAR_TOO_FEW * fewest or is_near_round or (is_round and counted < 1.1 * likely):
            return f"it read {counted:,} tokens" + f" of about {likely:,}" * (likely > counted)
        return ""


# Prices and context sizes: as the settings give them, or else as genai-prices lists them.

_USUAL_REPLY = 1000
_SMALLEST_LISTED_CONTEXT = 2000
# Tokens in, tokens out, and of the first those read from a cache and those written to it.
Cost = Callable[[int, int, int, int], float]


class Listed(NamedTuple):
    cost: Cost
    context: int | None
    provider: str


@cache
def listed(model: str, base_url: str) -> Listed | None:
    """What genai-prices lists. An unknown host may be a gateway, so there only an exact name counts."""
    from genai_prices import Usage
    from genai_prices.data_snapshot import get_snapshot

    prices = get_snapshot()
    try:
        host = prices.find_provider(None, None, base_url)
    except LookupError:
        host = None
    try:
        provider, about = prices.find_provider_model(model, host, None, None)
    except LookupError:
        return None

    def cost(read: int, written: int, from_cache: int, to_cache: int) -> float:
        from_cache = min(from_cache, read)
        usage = Usage(
            input_tokens=read,
            output_tokens=written,
            cache_read_tokens=from_cache,
            cache_write_tokens=min(to_cache, read - from_cache),
        )
        return float(about.calc_price(usage, provider).total_price)

    # A name such as deepseek-r1:8b only starts like a hosted model's.
    is_meant = host or (is_same_model(about.id, model) and "/" not in model and cost(1000, 1000, 0, 0))
    return Listed(cost, about.context_window, provider.name) if is_meant else None


def listed_for(endpoint: Endpoint) -> Listed | None:
    return None if endpoint.command else listed(endpoint.model, endpoint.base_url)


def pricing_of(endpoint: Endpoint) -> Cost | None:
    if endpoint.price:
        return endpoint.price.cost
    return found.cost if (found := listed_for(endpoint)) else None


def context_of(endpoint: Endpoint) -> int | None:
    return endpoint.context or (found.context if (found := listed_for(endpoint)) else None)


def overflow(endpoint: Endpoint, texts: Sequence[str]) -> str:
    """Why these texts cannot fit the model's context, if that is known."""
    if not endpoint.context and sum(map(len, texts)) < _SMALLEST_LISTED_CONTEXT:
        return ""
    context = context_of(endpoint)
    if not context or sum(map(len, texts)) <= context or (fewest := _fewest_tokens(texts)) <= context:
        return ""
    remedy = "" if endpoint.context else " If it holds more, give its entry a 'context'."
    return f"a prompt of {fewest:,} tokens or more cannot fit its context of {context:,}.{remedy}"


def usual_length(endpoint: Endpoint, so_far: int | None = None) -> int:
    """The tokens to expect in a reply."""
    length = so_far or _USUAL_REPLY
    return min(length, endpoint.cap or length)


def cost_of(endpoint: Endpoint, reply: Reply) -> float | None:
    """A reported cost wins, then a typed price, then the list price of the model that really replied."""
    if reply.cost is not None or reply.input_tokens is None or reply.output_tokens is None:
        return reply.cost
    tokens = (reply.input_tokens, reply.output_tokens, reply.cached_tokens or 0, reply.cache_writes or 0)
    if endpoint.price:
        return endpoint.price.cost(*tokens)
    if reply.is_self_hosted:
        return None
    served = reply.served_by or endpoint.model
    # A gateway may put its own prefix and version around the name.
    is_asked = is_same_model(endpoint.model, served) or endpoint.model in served
    names = (served, endpoint.model) if is_asked else (served,)
    found = next(filter(None, (listed(name, endpoint.base_url) for name in names)), None)
    return found.cost(*tokens) if found else None
