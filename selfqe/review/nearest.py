"""Finding the nearest of many texts by edit distance, without comparing with them all."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein
from rapidfuzz.process import extractOne

from selfqe.encoding.words import UNSPACED

# The start of each word, which inflection leaves alone. In scripts without spaces, two characters.
_TOKEN = regex.compile(
    rf"(?=({UNSPACED.pattern}{{2}})).|([\w--{UNSPACED.pattern}]{{1,5}})[\w--{UNSPACED.pattern}]*",
    regex.VERSION1,
)
_POSTINGS = 3000  # the most texts that one search counts shared words for
_CANDIDATES = 100  # the most whose distance it measures


class Nearest:
    """An index of texts. A search measures only those that share its rarest words."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = sorted(texts, key=len)
        self._lengths = np.array([len(text) for text in self._texts])
        holders: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            for token in _tokens(text):
                holders[token].append(index)
        self._holders = {token: np.array(each, np.int32) for token, each in holders.items()}

    def nearest(self, text: str, least: float) -> tuple[str, float] | None:
        """The nearest text and its similarity, or None if none reaches `least`.

        The similarity is 1 minus the edit distance, as a share of the longer text's length.
        """
        candidates = [self._texts[index] for index in self._candidates(text, least)]
        scorer = Levenshtein.normalized_similarity
        found = extractOne(text, candidates, scorer=scorer, score_cutoff=least)
        return found[:2] if found else None

    def _candidates(self, text: str, least: float) -> list[int]:
        # Texts are sorted by length, and one of a very different length cannot be near.
        bounds = np.searchsorted(self._lengths, [len(text) * least, len(text) / least + 1])
        bounds = bounds.astype(np.int32)
        shared = (self._holders[token] for token in _tokens(text) if token in self._holders)
        lists: list[np.ndarray] = []
        weights, room = [], _POSTINGS
        for holders in sorted(shared, key=len):
            first, last = holders.searchsorted(bounds).tolist()
            if lists and last - first > room:
                break
            lists.append(holders[first : min(last, first + 10 * _POSTINGS)])
            weights.append(np.log1p(len(self._texts) / len(holders)))
            room -= last - first
        if not lists:
            return []
        indices, places = np.unique(np.concatenate(lists), return_inverse=True)
        overlap = np.bincount(places, np.repeat(weights, [len(each) for each in lists]))
        merit = overlap / np.maximum(self._lengths[indices], len(text))
        if len(indices) > _CANDIDATES:
            indices = np.sort(indices[np.argpartition(-merit, _CANDIDATES)[:_CANDIDATES]])
        return indices.tolist()


def _tokens(text: str) -> dict[str, None]:
    """In order, so that a result is the same in every run."""
    return dict.fromkeys(pair or start for pair, start in _TOKEN.findall(text.casefold()))
