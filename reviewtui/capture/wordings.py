"""The texts that a change words and its tests quote. The rest of a test's text may be its own input."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise

from reviewtui.capture.usage import WORD, Usage

GAP = "…"
_PLACEHOLDER = re.compile(
    r"\{[{%].{0,200}?[%}]\}|\$?\{[^{}]*\}|%(?:\(\w+\))?[\d.]*[sdrfvqw]|(?<=/)(?::\w+|<[\w:]+>)"
)


def whole(text: str) -> str:
    """A pattern for the text, but not for a part of a longer word."""
    return r"(?<!\w)" * text[:1].isalnum() + re.escape(text) + r"(?!\w)" * text[-1:].isalnum()


def holds(text: str, part: str) -> bool:
    return part in text and bool(re.search(whole(part), text))


def _with_gaps(text: str) -> str:
    return re.sub(f"{GAP}+", GAP, _PLACEHOLDER.sub(GAP, text))


class Wordings:
    def __init__(self, added: Collection[str], known: Collection[str]) -> None:
        """`added` are the change's strings, and `known` those of the code that a model sees."""
        old = set(map(_with_gaps, known))
        self._new = set(map(_with_gaps, added)) - old
        self._old_prose, self._new_prose = "\n".join(old), "\n".join(self._new)
        pieces = [(WORD.findall(piece), text) for text in sorted(self._new) for piece in text.split(GAP)]
        self._pairs = {pair for words, _ in pieces for pair in pairwise(words)}
        # Each text is under the rarest word of each of its pieces, so that a test's text meets few of them.
        counts, self._by_word = Counter(word for words, _ in pieces for word in words), defaultdict(list)
        for words, text in pieces:
            if words:
                self._by_word[min(words, key=counts.__getitem__)].append(text)

    def quoted_by(self, tests: Sequence[Usage]) -> dict[str, bool]:
        """Each text, and whether it is only a part of a block that a test compares."""
        found: dict[str, bool] = {}
        for test in tests:
            for at, text in test.strings:
                if text in self._new and (WORD.search(text) or (text[1:] and test.is_expected(at))):
                    found.setdefault(text, False)
                elif parts := [part for part in self._parts_of(text) if self._is_new(part)]:
                    is_expected = test.is_expected(at)
                    is_block = is_expected and (not test.is_code or {at, at + 1} <= test.source.quoted)
                    for part in parts:
                        # Of an input, only a key or a route counts.
                        if is_expected or (part in self._new and " " not in part and not part.isupper()):
                            found[part] = is_block or found.get(part, False)
        every = "\n".join(found)
        return {text: found[text] for text in found if text in self._new or every.count(text) == 1}

    def _is_new(self, text: str) -> bool:
        return len("".join(WORD.findall(text))) > 3 and not holds(self._old_prose, text.strip(GAP))

    def _parts_of(self, text: str) -> Iterator[str]:
        yield from [text] if holds(self._new_prose, text) else self._runs(text)
        near = (each for word in WORD.findall(text) for each in self._by_word.get(word, ()))
        for template in dict.fromkeys(near):
            for is_held, run in groupby(template.split(GAP), lambda piece: piece.strip() in text):
                part = GAP.join(run).strip()
                if is_held and (GAP in part or holds(text, part)):
                    yield part

    def _runs(self, text: str) -> list[str]:
        """The stretches whose words follow each other in the change's texts too."""
        runs: list[tuple[int, int]] = []
        for first, second in pairwise(WORD.finditer(text)):
            if (first[0], second[0]) in self._pairs:
                is_joined = runs and runs[-1][1] == first.end()
                runs.append((runs.pop()[0] if is_joined else first.start(), second.end()))
        return [text[start:end] for start, end in runs if end - start > 8]
