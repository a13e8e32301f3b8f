"""Which words translate which, from how they occur together: IBM Model 1, in both directions."""

from collections.abc import Sequence

import numpy as np

from selfqe.labelling.faults.good_pair import GoodPair

Links = dict[str, dict[str, float]]  # word -> word of the other language -> strength in 0..1

_ROUNDS = 4
_WEAKEST = 0.02
# Words at the same relative place are likelier to be partners. This matters in a small corpus.
_PULL_OF_DIAGONAL = 2.0


def learn_links(pairs: Sequence[GoodPair]) -> tuple[Links, Links]:
    """The partners of each source word, and those of each word of the translations."""
    of_source: Links = {}
    of_target: Links = {}
    if not pairs:
        return of_source, of_target
    source_words, source_ids = _numbered([pair.source_keys for pair in pairs])
    target_words, target_ids = _numbered([pair.keys for pair in pairs])
    source_at, target_at, prior = _cooccurrences(pairs)  # each [cooccurrences]
    codes = source_ids[source_at] * len(target_words) + target_ids[target_at]
    codes, link = np.unique(codes, return_inverse=True)  # [links], [cooccurrences]
    sources, targets = np.divmod(codes, len(target_words))
    strengths = np.sqrt(
        _translation_table(link, prior, source_at, targets)
        * _translation_table(link, prior, target_at, sources)
    )
    for index in np.flatnonzero(strengths >= _WEAKEST):
        source, target = source_words[sources[index]], target_words[targets[index]]
        strength = float(strengths[index])
        of_source.setdefault(source, {})[target] = strength
        of_target.setdefault(target, {})[source] = strength
    return of_source, of_target


def _numbered(texts: list[list[str]]) -> tuple[list[str], np.ndarray]:
    """The vocabulary, and the number in it of each word of all the texts in a row."""
    numbers: dict[str, int] = {}
    ids = [numbers.setdefault(word, len(numbers)) for text in texts for word in text]
    return list(numbers), np.array(ids, np.int64)


def _cooccurrences(pairs: Sequence[GoodPair]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair each source word with each word of its translation: both positions, and a prior."""
    source_at, target_at, priors = [], [], []
    sources = targets = 0
    for pair in pairs:
        n, m = len(pair.source_keys), len(pair.keys)
        i, j = np.divmod(np.arange(n * m, dtype=np.int32), m)
        source_at.append(sources + i)
        target_at.append(targets + j)
        distance = np.abs((i + 0.5) / n - (j + 0.5) / m).astype(np.float32)
        priors.append(np.exp(-_PULL_OF_DIAGONAL * distance))
        sources, targets = sources + n, targets + m
    return np.concatenate(source_at), np.concatenate(target_at), np.concatenate(priors)


def _translation_table(
    link: np.ndarray, prior: np.ndarray, explained_at: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """For each link, the probability of one of its words given the other, by EM."""
    table = np.ones(len(given))  # [links]
    for _ in range(_ROUNDS):
        shares = table[link] * prior  # [cooccurrences]
        shares /= np.bincount(explained_at, shares)[explained_at]
        counts = np.bincount(link, shares)
        # The added 1 keeps a word seen once from claiming everything around it.
        table = counts / (np.bincount(given, counts)[given] + 1)
    return table
