"""Pairs whose sources differ in a word or two, such as "Show all tabs" and "Close all tabs"."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from random import Random
from typing import NamedTuple

from selfqe.labelling.faults.good_pair import GoodPair, is_text

_LONGEST_SOURCE, _LONGEST_DIFFERENCE = 30, 2  # words
_TRIES = 3  # for each place where two sources may differ

Words = tuple[str, ...]


class NearDuplicate(NamedTuple):
    pair: GoodPair
    lost: Words  # of the source that was asked about
    new: Words  # what this one has in their place


class NearDuplicates:
    def __init__(self, pairs: Iterable[GoodPair]) -> None:
        self._by_frame: dict[str, list[tuple[GoodPair, Words]]] = defaultdict(list)
        for pair in pairs:
            for frame, filling in _frames(pair):
                self._by_frame[frame].append((pair, filling))

    def of(self, pair: GoodPair, rng: Random) -> list[NearDuplicate]:
        """Some of them, those with the smallest difference first."""
        found = []
        for frame, lost in _frames(pair):
            others = self._by_frame.get(frame, [])
            for other, new in rng.sample(others, min(len(others), _TRIES)):
                if set(lost).isdisjoint(new) and lost != new:
                    found.append(NearDuplicate(other, lost, new))
        return sorted(found, key=lambda each: (max(len(each.lost), len(each.new)), rng.random()))


def _frames(pair: GoodPair) -> Iterator[tuple[str, Words]]:
    """The source with a hole in each place, and the words that were there."""
    words = tuple(filter(is_text, pair.source_keys))
    for size in range(min(_LONGEST_DIFFERENCE, len(words) // 2) + 1):
        for start in range(len(words) - size + 1 if len(words) <= _LONGEST_SOURCE else 0):
            end = start + size
            yield " ".join((*words[:start], "_", *words[end:])), words[start:end]
