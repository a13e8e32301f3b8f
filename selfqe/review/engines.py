"""Comparing the engines of a job: the entries of its folder that translate the same sources."""

import heapq
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.review.summary import table_of
from selfqe.review.unstated_languages import language_labels
from selfqe.segments import Assessment, Segment

_FEWEST_TESTED = 20  # shared sources; a bootstrap of fewer is far too sure of itself
_MOST_ENGINES = 50  # of one language; more entries than that are the files of a large job
_SAMPLE, _SAMPLED_CHARACTERS = 30, 200  # of each file, by which to tell languages apart
_LEVEL = 0.05
_HEADERS = (
    *("Language", "Engine", "Against", "Sources", "Mean scores"),
    *("Difference", "95% interval", "p", "Better"),
)


class _Engine(NamedTuple):
    name: str
    sources: NDArray  # [sources], their hashes
    scores: NDArray  # [sources]; a repeated source has the mean of its scores


@dataclass
class _File:
    """What is kept of one file: twelve bytes a segment, and a few texts if it has no language."""

    sources: array = field(default_factory=lambda: array("q"))
    scores: array = field(default_factory=lambda: array("f"))
    sample: list[tuple[int, str, str]] = field(default_factory=list)

    def add(self, assessment: Assessment) -> None:
        segment = assessment.segment
        self.sources.append(key := _hash(segment.source))
        self.scores.append(assessment.score_or_zero)
        if not segment.language and all(key != each[0] for each in self.sample):
            # The highest hashes, so that files in different orders keep the same sources.
            texts = segment.source[:_SAMPLED_CHARACTERS], segment.translation[:_SAMPLED_CHARACTERS]
            keep = heapq.heappush if len(self.sample) < _SAMPLE else heapq.heappushpop
            keep(self.sample, (key, *texts))


class Engines:
    def __init__(self) -> None:
        self._files: dict[tuple[str, str], _File] = defaultdict(_File)  # by name and language

    def watching(self, assessments: Iterable[Assessment]) -> Iterator[Assessment]:
        for each in assessments:
            if each.segment.file:  # so the input is a folder
                self._files[each.segment.file, each.segment.language or ""].add(each)
            yield each

    def table(self) -> str:
        """The best engine of each language against each other one. Empty if there are none."""
        rows = [
            [language or "-", *_compared(best, other, tests=len(others))]
            for language, engines in sorted(self._by_language().items())
            for best, others in _rivals(engines)
            for other in others
        ]
        return table_of(rows, _HEADERS, names=3) if rows else ""

    def _by_language(self) -> dict[str, list[_Engine]]:
        parts: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for name, language in self._files:
            parts[language][name.partition("/")[0]].append(name)
        return {
            language: self._engines(language, files)
            for language, files in parts.items()
            if 1 < len(files) <= _MOST_ENGINES
        }

    def _engines(self, language: str, files: dict[str, list[str]]) -> list[_Engine]:
        """`files` has the names of each engine's files."""
        own = {name: self._files[name, language] for names in files.values() for name in names}
        labels = language_labels(
            Segment(source, translation, file=name)
            for name, file in own.items()
            for _, source, translation in file.sample
        )
        engines = []
        for engine, names in files.items():
            # With its label in the hash, a source is shared only by files of one language.
            keys = [np.asarray(own[name].sources) ^ _hash(labels[name, ""]) for name in names]
            scores = np.concatenate([own[name].scores for name in names])
            sources, places = np.unique(np.concatenate(keys), return_inverse=True)
            means = np.bincount(places, scores) / np.bincount(places)
            engines.append(_Engine(engine, sources, means))
        return engines


def _hash(text: str) -> int:
    digest = blake2b(text.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)


def _rivals(engines: list[_Engine]) -> Iterator[tuple[_Engine, list[_Engine]]]:
    """Group the engines that translate the same sources, and yield each group's best and rest."""
    left = sorted(engines, key=lambda each: -each.scores.mean())
    while left:
        best = left.pop(0)
        others = {each.name: each for each in left if _are_rivals(best, each)}
        left = [each for each in left if each.name not in others]
        yield best, list(others.values())


def _are_rivals(one: _Engine, other: _Engine) -> bool:
    """Whether two entries share enough sources to be engines on the same job.

    A few are not enough, since different parts of a product share strings such as "OK".
    """
    shared = len(_paired(one, other)[0])
    smaller, larger = sorted([len(one.sources), len(other.sources)])
    return 2 * shared >= (smaller if shared >= _FEWEST_TESTED else larger)


def _paired(one: _Engine, other: _Engine) -> tuple[NDArray, NDArray]:
    """The scores of both engines on the sources that they share."""
    _, first, second = np.intersect1d(one.sources, other.sources, True, return_indices=True)
    return one.scores[first], other.scores[second]


def _compared(one: _Engine, other: _Engine, tests: int) -> list[str]:
    """The cells of a row of the table. `tests` is how many engines `one` is compared with."""
    first, second = _paired(one, other)
    means = f"{first.mean():.3f} to {second.mean():.3f}", f"{first.mean() - second.mean():+.3f}"
    cells = [one.name, other.name, f"{len(first):,}", *means]
    if len(first) < _FEWEST_TESTED:
        return [*cells, "-", "-", "too few sources to tell"]
    from selfqe.metrics.significance import compare  # which imports torchmetrics, slowly

    found = compare(lambda rows: first[rows].mean(), lambda rows: second[rows].mean(), len(first))
    p_value = min(found.p_value * tests, 1.0)  # Bonferroni's correction
    better = (one if found.difference > 0 else other).name if p_value < _LEVEL else "cannot tell"
    return [*cells, f"{found.low:+.3f} to {found.high:+.3f}", f"{p_value:.3f}", better]
