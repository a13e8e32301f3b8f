"""Glass-box features: how sure a translation model is (Fomicheva et al., 2020)."""

from collections import ChainMap, Counter
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from statistics import fmean, pvariance
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from more_itertools import chunked

from selfqe.data.log_probs import log_prob_features
from selfqe.encoding.words import split_words
from selfqe.errors import ConfigError
from selfqe.progress import progress
from selfqe.segments import Segment

if TYPE_CHECKING:
    from selfqe.labelling.translation import TokenIds, Translator

_OF_ONE_PASS = ("tp", "softmax_ent", "sent_std")
_OF_DROPOUT_PASSES = ("d_tp", "d_var", "d_combo")
FEATURES = (*_OF_ONE_PASS, *_OF_DROPOUT_PASSES, "d_lex_sim")

_SEGMENTS_AT_ONCE = 64  # all their passes are in memory together
_LEAST_VARIANCE = 1e-12  # D-Combo divides by it

Features = dict[str, float]


def compute_features(
    translator: "Translator",
    segments: Sequence[Segment],
    names: Sequence[str],
    *,
    passes: int = 30,
    seed: int = 0,
) -> list[Features]:
    """The named features of each segment. Those with a "d_" take `passes` passes with dropout.

    They depend on the seed, the device and the other segments, but not on the other names.
    """
    wanted = set(names)
    if unknown := wanted.difference(FEATURES):
        raise ConfigError(f"unknown feature {min(unknown)!r}; choose from {', '.join(FEATURES)}")
    if passes < 2 and wanted.difference(_OF_ONE_PASS):
        raise ConfigError(f"features from dropout need at least 2 passes, not {passes}")

    sources = translator.encode_sources([segment.source for segment in segments])
    parts: list[list[Features]] = []
    if wanted - {"d_lex_sim"}:
        translations = translator.encode_translations([s.translation for s in segments])
        if wanted.intersection(_OF_ONE_PASS):
            parts.append(_one_pass(translator, sources, translations, wanted))
        if wanted.intersection(_OF_DROPOUT_PASSES):
            with translator.dropout(seed):
                parts.append(_dropout_passes(translator, sources, translations, passes))
    if "d_lex_sim" in wanted:
        with translator.dropout(seed):
            parts.append(_dropout_translations(translator, sources, passes))

    found = [ChainMap(*(part[row] for part in parts)) for row in range(len(segments))]
    return [{name: features[name] for name in names} for features in found]


def _one_pass(
    translator: "Translator",
    sources: list["TokenIds"],
    translations: list["TokenIds"],
    wanted: Collection[str],
) -> list[Features]:
    results = translator.force(sources, translations, entropies="softmax_ent" in wanted)
    return [
        log_prob_features(log_probs) | ({"softmax_ent": fmean(entropies)} if entropies else {})
        for log_probs, entropies in results
    ]


def _dropout_passes(
    translator: "Translator", sources: list["TokenIds"], translations: list["TokenIds"], passes: int
) -> list[Features]:
    features = []
    for rows in _repeated_rows(len(sources), passes, "Dropout passes"):
        results = translator.force([sources[i] for i in rows], [translations[i] for i in rows])
        for tps in chunked((fmean(result.log_probs) for result in results), passes):
            mean, variance = fmean(tps), pvariance(tps)
            combo = 1 - mean / max(variance, _LEAST_VARIANCE)
            features.append({"d_tp": mean, "d_var": variance, "d_combo": combo})
    return features


def _dropout_translations(
    translator: "Translator", sources: list["TokenIds"], passes: int
) -> list[Features]:
    features = []
    for rows in _repeated_rows(len(sources), passes, "Dropout translations"):
        texts = translator.generate([sources[i] for i in rows])
        features += [{"d_lex_sim": _mean_meteor(each)} for each in chunked(texts, passes)]
    return features


def _repeated_rows(count: int, passes: int, doing: str) -> Iterator[list[int]]:
    """Indices of a few segments, each `passes` times in a row: such batches need no padding."""
    with progress(None, doing, total=count) as bar:
        for indices in chunked(range(count), _SEGMENTS_AT_ONCE):
            yield [index for index in indices for _ in range(passes)]
            bar.update(len(indices))


def _mean_meteor(texts: list[str]) -> float:
    """Over all ordered pairs, as METEOR is not symmetric. Equal texts are compared only once."""
    from nltk.translate.meteor_score import single_meteor_score

    counts = Counter(tuple(split_words(text)) for text in texts)
    total = sum(
        times * (other_times - (words is other)) * single_meteor_score(words, other, **_matchers())
        for words, times in counts.items()
        for other, other_times in counts.items()
    )
    return total / (len(texts) * (len(texts) - 1))


@lru_cache
def _matchers() -> dict[str, Any]:
    """METEOR's usual stemmer, cached, and no synonyms: WordNet is a download, and only English."""
    from nltk.stem.porter import PorterStemmer

    return {
        "stemmer": SimpleNamespace(stem=lru_cache(1 << 16)(PorterStemmer().stem)),
        "wordnet": SimpleNamespace(synsets=lambda word: []),
    }
