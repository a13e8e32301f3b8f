"""Slow work on a corpus, kept in the cache a shard at a time, so that it resumes."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from more_itertools import chunked

from selfqe.data.cache import made_once
from selfqe.data.corpus import Corpus
from selfqe.data.stored import store_segments, stored_segments
from selfqe.segments import Segment

SHARD = 1024
VERSION = 1  # raise it with any change to the labels, faults or features that this package makes
# Raise this when text is split into other words. A teacher's tags are then made again, while
# translations stay in the cache, and stored jobs still resume.
WORDS_VERSION = 2

Work = Callable[[list[Segment]], Iterable[Segment]]


def cached_step(corpus: Corpus, step: str, recipe: Any, work: Work, **changes: Any) -> Corpus:
    """The corpus after `work` on each shard. `recipe` is the cache key's account of that work."""

    def store(shard: list[Segment], folder: Path) -> None:
        store_segments(folder / "segments.jsonl", work(shard))

    def read() -> Iterator[Segment]:
        for number, shard in enumerate(chunked(corpus.read(), SHARD)):
            folder = made_once("labels", f"{result.cache_key}-{number}", partial(store, shard))
            yield from stored_segments(folder / "segments.jsonl")

    result = corpus.derive([VERSION, step, recipe], read, **changes)
    return result
