"""The dev and test sets that a model is judged on."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from selfqe.data.corpus import Corpus
from selfqe.errors import InputError
from selfqe.progress import progress
from selfqe.segments import Segment


@dataclass(frozen=True)
class Split:
    """Segments to judge a model on. They are few enough to keep in memory."""

    corpus: Corpus

    @cached_property
    def segments(self) -> list[Segment]:
        return list(progress(self.corpus.read(), f"Preparing {self.corpus.name}"))

    def first(self, count: int) -> "Split":
        """Its first `count` segments or, if it has documents, its first `count` documents."""
        documents = self.corpus.documents[:count]
        count = sum(len(each.segments) for each in documents) or count
        segments = self.segments[:count]
        return Split(self.corpus.derive(["first", count], lambda: segments, documents=documents))

    def check_features(self, names: Sequence[str]) -> None:
        for segment in self.segments if names else ():
            if missing := [name for name in names if name not in (segment.features or {})]:
                raise InputError(
                    f"{self.corpus.name}, segment {segment.id}, lacks the glass-box features "
                    f"{', '.join(missing)}: give the benchmark its log_probs or "
                    "read.feature_columns, or set translator.name"
                )
