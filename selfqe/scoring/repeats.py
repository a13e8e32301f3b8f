"""Scoring identical segments once. Translation jobs repeat many of their strings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from operator import attrgetter

from selfqe.scoring.scorer import Prediction
from selfqe.segments import Segment

_what_is_read = attrgetter("source", "translation", "pretokenized", "language", "source_language")
# The cache's size limit in characters, and what each entry counts for beside its text.
_ROOM, _EACH = 8_000_000, 300


class RepeatCache:
    """Wraps `predict` for one stream of chunks, and remembers a bounded number of results."""

    def __init__(self, predict: Callable[[Sequence[Segment]], list[Prediction]]) -> None:
        self._predict = predict
        self._known: dict[tuple, Prediction] = {}
        self._size = 0

    def __call__(self, chunk: Sequence[Segment]) -> list[Prediction]:
        if self._size > _ROOM:
            self._known, self._size = {}, 0  # the common segments are soon back
        keys = list(map(_what_is_read, chunk))
        new = {key: each for key, each in zip(keys, chunk, strict=True) if key not in self._known}
        if new:
            self._known.update(zip(new, self._predict(list(new.values())), strict=True))
            self._size += sum(len(x.source) + len(x.translation) + _EACH for x in new.values())
        # The values become a part of each assessment, which its user may change.
        return [
            replace(each, values=dict(each.values)) for each in map(self._known.__getitem__, keys)
        ]
