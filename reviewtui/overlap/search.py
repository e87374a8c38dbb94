"""Each prompt's closest passage, by TF-IDF on character 3- to 5-grams."""

import random
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer

from reviewtui.errors import Problem
from reviewtui.overlap.corpus import Chunk, Passage, chunks
from reviewtui.overlap.shortlist import Shortlist

CHUNK = 1_000_000
MAX_PROMPT = 10_000
# How common a gram is comes from this many passages, drawn evenly from the corpus.
BACKGROUND, BACKGROUND_LENGTH = 2000, 300


class Match(NamedTuple):
    similarity: float
    passage: Passage


def read_corpus(paths: Iterable[Path], problems: list[Problem]) -> Iterable[Chunk]:
    return chunks(paths, CHUNK, 2 * MAX_PROMPT, problems)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().encode(errors="replace").decode().split())


def closest(prompts: Sequence[str], corpus: Iterable[Chunk]) -> list[Match | None]:
    prompts = [prompt.strip()[:MAX_PROMPT] for prompt in prompts]
    shortlist, chance = Shortlist(prompts), random.Random(0)
    background: list[tuple[float, str]] = []
    for chunk in corpus:
        shortlist.scan(chunk)
        drawn = ((chance.random(), start) for start in range(0, len(chunk.text), BACKGROUND_LENGTH))
        background += [(lot, chunk.text[start : start + BACKGROUND_LENGTH]) for lot, start in drawn]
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

    def best_for(number: int) -> Match | None:
        if not (passages := shortlist.passages(number)):
            return None
        vectors = weigher.transform(counter.transform([prompts[number], *(each.text for each in passages)]))
        scores = vectors[1:].multiply(vectors[0]).sum(axis=1)
        matches = (Match(round(float(scores[at, 0]), 3), passage) for at, passage in enumerate(passages))
        return max(matches, key=lambda match: match.similarity)

    return [best_for(number) for number in range(len(prompts))]
