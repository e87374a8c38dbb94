"""What a model's tokens cost, and how many it can hold: as typed, or else as genai-prices lists them."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from reviewtui.endpoints.model import Reply
from reviewtui.endpoints.tokens import fewest_tokens
from reviewtui.settings.models import Endpoint
from reviewtui.setups import is_same_model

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
    """By the host's own list. Any other host may be a gateway, so a hosted model's very name counts there."""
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


def price_of(endpoint: Endpoint) -> Cost | None:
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
    if not context or sum(map(len, texts)) <= context or (fewest := fewest_tokens(texts)) <= context:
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
