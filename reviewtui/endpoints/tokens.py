"""How many tokens a prompt can be, and whether an endpoint cut it, as Ollama does in silence."""

import re
from collections.abc import Callable, Iterator, Sequence

from reviewtui.endpoints.model import Reply
from reviewtui.records import Message
from reviewtui.text import JsonObject, to_json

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
    """Leaves out the model's own turns, whose reasoning a template may drop, and all that is not text."""
    for message in messages:
        content = message.get("content") if message["role"] != "assistant" else None
        for part in content if isinstance(content, list) else [content]:
            text = part.get("text") if isinstance(part, dict) else part
            if isinstance(text, str):
                yield text


def fewest_tokens(texts: Sequence[str]) -> int:
    return sum(len(_PIECE.findall(text)) for text in texts)


def likely_tokens(texts: Sequence[str]) -> int:
    return max(fewest_tokens(texts), sum(map(len, texts)) // _CHARACTERS_PER_TOKEN)


def most_tokens(messages: Sequence[Message], tools: Sequence[JsonObject]) -> int:
    """No token is shorter than a byte."""

    def size(value: object) -> int:
        if isinstance(value, dict):
            return _IMAGE_TOKENS if "image_url" in value else sum(map(size, value.values()))
        return sum(map(size, value)) if isinstance(value, list) else len(str(value).encode(errors="replace"))

    said = sum(_MESSAGE_TOKENS + size({**message, "role": ""}) for message in messages)
    return said + (_TOOLS_TOKENS + len(to_json(tools).encode()) if tools else 0)


class CutWatch:
    """Follows the counts of tokens through one conversation."""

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
        fewest, likely = fewest_tokens(texts), likely_tokens(texts)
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
