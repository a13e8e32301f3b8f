"""The languages that a model was trained on, and noticing input in others.

Many files name no language, so each side is also known by its commonest words, kept as hashes.
"""

import logging
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from operator import attrgetter
from random import Random
from typing import Any

from selfqe.encoding.words import split_words
from selfqe.segments import Segment

log = logging.getLogger(__name__)

Languages = tuple[str | None, str | None]  # of the source and the translation

_SIDES = ("source", "target")
_TRAINING_SAMPLE, _INPUT_SAMPLE = 2000, 100  # segments of each language pair
_SAMPLED_CHARACTERS = 500  # of each text
_COMMONEST = 200  # words of each side
_FEWEST_WORDS = 12  # on each side, to tell a language by
_MOST_WARNINGS = 10
_TAG = re.compile(r"([a-z]{2,3})(?:[-_@].*)?", re.IGNORECASE)


def summarise_languages(segments: Iterable[Segment]) -> list[dict[str, Any]]:
    """An entry for each language pair of a corpus. A language that is not named is None."""
    counts: Counter[Languages] = Counter()
    samples: dict[Languages, list[Segment]] = defaultdict(list)
    rng = Random(0)
    for segment in segments:  # reservoir sampling
        pair = _languages_of(segment)
        counts[pair] += 1
        if counts[pair] <= _TRAINING_SAMPLE:
            samples[pair].append(segment)
        elif (place := rng.randrange(counts[pair])) < _TRAINING_SAMPLE:
            samples[pair][place] = segment
    return [_entry(pair, count, samples[pair]) for pair, count in counts.most_common()]


def the_other_way(entry: Mapping[str, Any]) -> dict[str, Any]:
    """The entry of the same corpus with its two sides exchanged."""
    other = dict(zip(_SIDES, reversed(_SIDES), strict=True))
    names = {name: name.partition("_") for name in entry}
    return {other.get(x, x) + mark + rest: entry[name] for name, (x, mark, rest) in names.items()}


def pair_names(entries: Iterable[Mapping[str, Any]]) -> str:
    """Such as "en to de, en to fr". It is empty if no language is named."""
    pairs = dict.fromkeys((entry["source"], entry["target"]) for entry in entries)
    return ", ".join(_name(pair) for pair in pairs if any(pair))


class LanguageWatch:
    """Says, once for each file and language pair, that the input is foreign to a model."""

    def __init__(self, trained: Sequence[Mapping[str, Any]]) -> None:
        self._trained = trained
        self._said: set[str] = set()

    def watching(self, segments: Iterable[Segment]) -> Iterator[Segment]:
        """Judge the start of each language pair, in each file of a folder."""
        for _, of_file in groupby(segments, attrgetter("file")):
            samples: dict[Languages, list[Segment]] = defaultdict(list)
            for segment in of_file:
                sample = samples[segment.source_language, segment.language]
                if len(sample) < _INPUT_SAMPLE:
                    sample.append(segment)
                    if len(sample) == _INPUT_SAMPLE:
                        self._judge(sample)
                yield segment
            for sample in samples.values():
                if len(sample) < _INPUT_SAMPLE:
                    self._judge(sample)

    def _judge(self, sample: list[Segment]) -> None:
        if not self._trained or len(self._said) >= _MOST_WARNINGS:
            return
        problem = self._by_tags(_languages_of(sample[0])) or self._by_words(sample)
        where = f"in {sample[0].file}, " if sample[0].file else ""
        if problem and where + problem not in self._said:
            self._said.add(where + problem)
            names = pair_names(self._trained)
            trained = f" It was trained on {names}." if names else ""
            log.warning(
                "Warning: %s, so the model's scores may mean little.%s", where + problem, trained
            )

    def _by_tags(self, pair: Languages) -> str | None:
        if any(_agree(pair, entry) for entry in self._trained):
            return None
        if any(_agree((pair[1], pair[0]), entry) for entry in self._trained) and all(pair):
            return f"the input is {_name(pair)}, which has the model's languages swapped"
        return f"the input is {_name(pair)}, a language pair that is new to the model"

    def _by_words(self, sample: list[Segment]) -> str | None:
        words = _hashed_words(sample)
        if min(side.total() for side in words) < _FEWEST_WORDS:
            return None
        straight = max(_fits(words, entry) for entry in self._trained)
        swapped = max(_fits(words[::-1], entry) for entry in self._trained)
        if swapped > max(2 * straight, 0.25):
            return "the sources and the translations seem to be swapped"
        target = _language(sample[0].language)  # most files name at most this one
        is_named = target and any(target == entry["target"] for entry in self._trained)
        if not is_named and straight < 0.25 and min(side.total() for side in words) >= 50:
            return "the input lacks the training text's common words, as if in another language"
        return None


def _languages_of(segment: Segment) -> Languages:
    return _language(segment.source_language), _language(segment.language)


def _language(tag: str | None) -> str | None:
    """The language of a tag, without its region. None for "und" (undetermined) or a bad tag."""
    match = _TAG.fullmatch(tag or "")
    return match[1].lower() if match and match[1].lower() != "und" else None


def _name(pair: Languages) -> str:
    return " to ".join(language or "an unnamed language" for language in pair)


def _agree(pair: Languages, entry: Mapping[str, Any]) -> bool:
    return all(
        not ours or entry[side] in (None, ours) for ours, side in zip(pair, _SIDES, strict=True)
    )


def _entry(pair: Languages, count: int, sample: list[Segment]) -> dict[str, Any]:
    entry: dict[str, Any] = {"source": pair[0], "target": pair[1], "segments": count}
    for side, words in zip(_SIDES, _hashed_words(sample), strict=True):
        common = {word: times for word, times in words.most_common(_COMMONEST) if times > 1}
        entry[f"{side}_words"] = " ".join(sorted(common))
        entry[f"{side}_coverage"] = round(sum(common.values()) / max(words.total(), 1), 3)
    return entry


def _hashed_words(sample: list[Segment]) -> list[Counter[str]]:
    """For the sources, then the translations."""
    return [
        Counter(
            f"{zlib.crc32(word.encode()):08x}"
            for text in texts
            for word in split_words(text[:_SAMPLED_CHARACTERS].lower())
            if word[0].isalpha()
        )
        for texts in ([each.source for each in sample], [each.translation for each in sample])
    ]


def _fits(words: Sequence[Counter[str]], entry: Mapping[str, Any]) -> float:
    """The share of common words over the expected share, on the side where that is lower."""
    fits = []
    for own, side in zip(words, _SIDES, strict=True):
        coverage = sum(own[word] for word in entry[f"{side}_words"].split()) / own.total()
        # Another domain shares only the function words, which are about 40% of a text.
        expected = min(entry[f"{side}_coverage"], 0.4)
        fits.append(coverage / expected if expected else 1.0)
    return min(fits)
