"""The one interface behind which every kind of model scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import numpy as np
from numpy.typing import NDArray

from selfqe.encoding.pieces import PairEncoder
from selfqe.segments import Segment

if TYPE_CHECKING:  # the processes that read and write files do without torch
    import torch


@dataclass(slots=True)
class Prediction:
    """A model's numbers for one segment, before any threshold."""

    score: float
    tags: dict[str, NDArray] = field(default_factory=dict)  # scores by head: words, gaps, source
    values: dict[str, float] = field(default_factory=dict)  # by scale
    iob: NDArray | None = None  # as `Estimator.predict` gives it
    # Further evidence for a blend, by "head.name".
    signals: dict[str, NDArray] = field(default_factory=dict)


class Scorer(Protocol):
    @property
    def key(self) -> str:
        """Names the scoring settings, to which thresholds belong."""

    @property
    def features(self) -> Sequence[str]:
        """The glass-box features that each segment must bring."""

    @property
    def device(self) -> torch.device: ...

    @property
    def encoders(self) -> Sequence[PairEncoder]: ...

    def predict(self, segments: Sequence[Segment]) -> list[Prediction]: ...


def split_by(values: NDArray, sizes: Sequence[int]) -> list[NDArray]:
    """Consecutive views of `values` with the given sizes."""
    ends = np.cumsum(sizes).tolist()
    return [values[end - size : end] for size, end in zip(sizes, ends, strict=True)]
