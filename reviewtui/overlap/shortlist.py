"""The few passages that each prompt is worth comparing with.

TF-IDF over every window of 100 MB would take many minutes. Counting shared 4-grams with arrays takes
seconds, and only has to keep the right passage among a few.
"""

import heapq
import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from reviewtui.overlap.corpus import Chunk, Passage

GRAM = 4
BLOCK = 32
KEPT = 3
_BITS = 23
# The most block-by-prompt scores that are held at once.
_SCORES = 2_000_000

Array = NDArray[Any]


@cache
def _folding() -> Array:
    """For each common character, its plain lower-case form, if that is one character too."""
    forms = (unicodedata.normalize("NFKC", chr(code)).lower() for code in range(0x10000))
    return np.array(
        [32 if form.isspace() else ord(form) if len(form) == 1 else code for code, form in enumerate(forms)],
        np.uint32,
    )


def grams(text: str) -> tuple[Array, Array]:
    """The hash of each 4-gram, with runs of white space as one, and where each character is in the text."""
    codes = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
    codes = np.where(codes < 0x10000, _folding()[codes & 0xFFFF], codes)
    places = np.flatnonzero((codes != 32) | (np.roll(codes, 1) != 32))
    codes = codes[places]
    hashes = np.zeros(max(0, len(codes) - GRAM + 1), np.uint32)
    for offset in range(GRAM):
        hashes = (hashes ^ codes[offset : offset + len(hashes)]) * np.uint32(0x9E3779B1)
        hashes ^= hashes >> np.uint32(15)
    return (hashes >> np.uint32(32 - _BITS)).astype(np.int32), places


class Shortlist:
    def __init__(self, prompts: Sequence[str]) -> None:
        every = [grams(prompt)[0] for prompt in prompts]
        self._lengths = [len(each) for each in every]
        self._own = [np.unique(each) for each in every]
        vocabulary = np.unique(np.concatenate(self._own))
        self._column = np.full(1 << _BITS, -1, np.int32)
        self._column[vocabulary] = np.arange(len(vocabulary))
        rows = self._column[np.concatenate(self._own)]
        columns = np.repeat(np.arange(len(prompts)), [len(each) for each in self._own])
        shape = (max(1, len(vocabulary)), len(prompts))
        self._in_prompts = sparse.csc_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
        self._best: list[list[tuple[float, Passage]]] = [[] for _ in prompts]

    def passages(self, prompt: int) -> list[Passage]:
        return [passage for _, passage in sorted(self._best[prompt], reverse=True)]

    def scan(self, chunk: Chunk) -> None:
        hashes, places = grams(chunk.text)
        hits = np.flatnonzero(self._column[hashes] >= 0)
        if not len(hits):
            return
        blocks = len(hashes) // BLOCK + 1
        shape = (blocks, self._in_prompts.shape[0])
        found = sparse.csc_matrix(
            (np.ones(len(hits), np.float32), (hits // BLOCK, self._column[hashes[hits]])), shape
        )
        # A gram that is all over the chunk says little about where to look.
        spread = np.diff(found.indptr)
        found.data = np.repeat(1 / np.sqrt(np.maximum(spread, 1)), spread).astype(np.float32)
        group = max(1, _SCORES // blocks)
        for first in range(0, len(self._own), group):
            scores = (found @ self._in_prompts[:, first : first + group]).T.toarray()
            for prompt, by_block in enumerate(scores, first):
                self._consider(prompt, by_block, hashes, places, chunk)

    def _consider(self, prompt: int, by_block: Array, hashes: Array, places: Array, chunk: Chunk) -> None:
        length, own, best = self._lengths[prompt], self._own[prompt], self._best[prompt]
        span = length // BLOCK + 2
        for _ in range(2):
            low = _densest(by_block, span)
            by_block[low : low + span] = 0
            low = max(0, low - 1) * BLOCK
            near = hashes[low : low + (span + 2) * BLOCK]
            shared = own[np.searchsorted(own, near) % len(own)] == near if len(own) else np.zeros(0, bool)
            if not shared.any():
                return
            start = _densest(shared, length)
            inside = np.flatnonzero(shared[start : start + length]) + start
            share = len(np.unique(near[inside])) / len(own)
            if len(best) < KEPT or share > best[0][0]:
                passage = chunk.passage(
                    int(places[low + inside[0]]), int(places[low + inside[-1] + GRAM - 1]) + 1
                )
                (heapq.heappush if len(best) < KEPT else heapq.heappushpop)(best, (share, passage))


def _densest(values: Array, size: int) -> int:
    """Where the window with the highest sum starts."""
    sums = np.concatenate(([0], np.cumsum(values)))
    return int(np.argmax(sums[size:] - sums[:-size])) if len(values) > size else 0
