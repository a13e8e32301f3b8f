"""Words of a corpus that an encoder finds alike: "open" and "close", "Colombia" and "Peru"."""

from collections import Counter
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from selfqe.encoding.memo import Memo

Embed = Callable[[Sequence[str]], NDArray]  # words -> [words, width]

_CANDIDATES = 6000  # the commonest words
_NEAREST = 24


class Neighbours:
    def __init__(self, spellings: Counter[str], embed: Embed) -> None:
        self._words = [x for x, _ in spellings.most_common(_CANDIDATES) if x[0].isalpha()]
        self._embed = embed
        vectors = embed(self._words)
        self._centre = vectors.sum(axis=0) / max(len(vectors), 1)  # what all its words share
        self._vectors = self._directions(vectors)  # [candidates, width]
        self.of = Memo(self._nearest).__getitem__

    def likeness(self, words: Sequence[str]) -> NDArray:
        """The cosine of each word with each, [words, words]."""
        vectors = self._directions(self._embed(words))
        return vectors @ vectors.T

    def _nearest(self, word: str) -> list[str]:
        """The nearest first. They have a capital if the word has."""
        if not self._words:
            return []
        cosines = self._vectors @ self._directions(self._embed([word]))[0]
        near = np.argpartition(-cosines, min(_NEAREST, len(cosines)) - 1)[:_NEAREST]
        words = (self._words[index] for index in near[np.argsort(-cosines[near])])
        return [x for x in words if x != word and x[0].isupper() == word[0].isupper()]

    def _directions(self, vectors: NDArray) -> NDArray:
        centred = vectors - self._centre
        return centred / np.linalg.norm(centred, axis=1, keepdims=True).clip(1e-9)
