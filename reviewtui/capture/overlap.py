"""Finds each prompt's closest passage in a corpus, by TF-IDF on character 3- to 5-grams."""

import heapq
import json
import random
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from reviewtui.errors import Problem
from reviewtui.text import encodable

# Reading the files in chunks, so that memory stays bounded.

# Training data is often JSON, in which Chinese and line breaks are escaped.
_ESCAPE = re.compile(r'(?:\\u[0-9a-fA-F]{4})+|\\[nrt"\\/]')
_WORD = re.compile(r"\w+(?:(?<=\d)[.,]\d+)*", re.ASCII)
_LONGEST_WORD = 30


class Passage(NamedTuple):
    path: Path
    line: int
    text: str


class Chunk:
    """Passages of one or more files, end to end."""

    def __init__(self, pieces: list[Passage]) -> None:
        self._pieces = pieces
        self._starts = [0, *accumulate(len(piece.text) + 1 for piece in pieces)]
        self.text = "\n".join(piece.text for piece in pieces)

    def passage(self, start: int, end: int) -> Passage:
        """Cut to the file that holds its middle, and widened to whole words: 450 must not show as 50."""
        index = bisect_right(self._starts, (start + end) // 2) - 1
        piece, offset = self._pieces[index], self._starts[index]
        text, start, end = piece.text, max(0, start - offset), end - offset
        start -= _rest_of_word(text[max(0, start - _LONGEST_WORD) : start + 1][::-1])
        end += _rest_of_word(text[end - 1 : end + _LONGEST_WORD])
        return Passage(piece.path, piece.line + text.count("\n", 0, start), text[start:end])


def _rest_of_word(text: str) -> int:
    """How many more characters belong to the word or number that the first is in."""
    word = _WORD.match(text)
    return word.end() - 1 if word else 0


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: str(json.loads(f'"{found[0]}"')).replace("\n", " "), text)


def _pieces(path: Path, size: int, overlap: int) -> Iterator[Passage]:
    line, carried, is_json = 1, "", path.suffix.lower() in (".json", ".jsonl")
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        while fresh := file.read(size):
            text = carried + fresh
            yield Passage(path, line, _unescaped(text) if is_json else text)
            carried = text[-overlap:]
            line += text.count("\n") - carried.count("\n")


def chunks(paths: Iterable[Path], size: int, overlap: int, problems: list[Problem]) -> Iterator[Chunk]:
    """Chunks of about `size` characters. A passage of up to `overlap` is whole in at least one."""
    waiting: list[Passage] = []
    length = 0
    for path in paths:
        try:
            is_text = True
            for piece in _pieces(path, size, overlap):
                is_text &= "\ufffd" not in piece.text and "\0" not in piece.text
                waiting.append(piece)
                if (length := length + len(piece.text)) >= size:
                    yield Chunk(waiting)
                    waiting, length = [], 0
            if not is_text:
                problems.append(
                    Problem(str(path), "not UTF-8 throughout, so a copy in it may be missed.", warning=True)
                )
        except OSError as error:
            problems.append(Problem(str(path), f"cannot be read: {error.strerror}."))
    if waiting:
        yield Chunk(waiting)


# Picking the few passages that each prompt is worth comparing with.
#
# TF-IDF over every window of 100 MB would take many minutes. Counting shared 4-grams with arrays takes
# seconds, and only has to keep the right passage among a few.

GRAM = 4
BLOCK = 32
KEPT = 3
_BITS = 23
# The most block-by-prompt scores that are held at once.
_SCORES = 2_000_000

_Array = NDArray[Any]


@cache
def _folding() -> _Array:
    """For each common character, its plain lower-case form, if that is one character too."""
    forms = (unicodedata.normalize("NFKC", chr(code)).lower() for code in range(0x10000))
    return np.array(
        [32 if form.isspace() else ord(form) if len(form) == 1 else code for code, form in enumerate(forms)],
        np.uint32,
    )


def _grams(text: str) -> tuple[_Array, _Array]:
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


class _Shortlist:
    def __init__(self, prompts: Sequence[str]) -> None:
        every = [_grams(prompt)[0] for prompt in prompts]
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
        hashes, places = _grams(chunk.text)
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

    def _consider(self, prompt: int, by_block: _Array, hashes: _Array, places: _Array, chunk: Chunk) -> None:
        """Keeps the chunk's two best passages for a prompt, if they beat those kept so far."""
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


def _densest(values: _Array, size: int) -> int:
    """Where the window with the highest sum starts."""
    sums = np.concatenate(([0], np.cumsum(values)))
    return int(np.argmax(sums[size:] - sums[:-size])) if len(values) > size else 0


# Scoring those passages.

CHUNK = 1_000_000
MAX_PROMPT = 10_000
# How common a gram is comes from this many passages, drawn evenly from the corpus.
BACKGROUND, BACKGROUND_LENGTH = 2000, 300


class ClosestPassage(NamedTuple):
    similarity: float
    passage: Passage


def read_corpus(paths: Iterable[Path], problems: list[Problem]) -> Iterable[Chunk]:
    return chunks(paths, CHUNK, 2 * MAX_PROMPT, problems)


def _plain(text: str) -> str:
    return " ".join(encodable(unicodedata.normalize("NFKC", text).lower()).split())


def closest(prompts: Sequence[str], corpus: Iterable[Chunk]) -> list[ClosestPassage | None]:
    prompts = [prompt.strip()[:MAX_PROMPT] for prompt in prompts]
    shortlist, chance = _Shortlist(prompts), random.Random(0)
    background: list[tuple[float, str]] = []
    for chunk in corpus:
        shortlist.scan(chunk)
        drawn = ((chance.random(), start) for start in range(0, len(chunk.text), BACKGROUND_LENGTH))
        background += [(draw, chunk.text[start : start + BACKGROUND_LENGTH]) for draw, start in drawn]
        background = sorted(background)[:BACKGROUND]
    counter = HashingVectorizer(
        analyzer="char",
        ngram_range=(3, 5),
        preprocessor=_plain,
        n_features=1 << 22,
        alternate_sign=False,
        norm=None,
    )
    weigher = TfidfTransformer(sublinear_tf=True).fit(
        counter.transform([*prompts, *(text for _, text in background)])
    )

    def best_for(number: int) -> ClosestPassage | None:
        if not (passages := shortlist.passages(number)):
            return None
        vectors = weigher.transform(counter.transform([prompts[number], *(each.text for each in passages)]))
        scores = vectors[1:].multiply(vectors[0]).sum(axis=1)
        matches = (
            ClosestPassage(round(float(scores[at, 0]), 3), passage) for at, passage in enumerate(passages)
        )
        return max(matches, key=lambda match: match.similarity)

    return [best_for(number) for number in range(len(prompts))]
