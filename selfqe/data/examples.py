"""From rows of a tokenised corpus to the tensors that a model trains on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from selfqe.data.token_cache import TokenCache
from selfqe.encoding.masking import Masking
from selfqe.encoding.packing import Masked, Packed, hide, pack
from selfqe.encoding.pieces import Layout, count_words, piece_ids, word_indices


class Examples(Protocol):
    """Makes micro-batches. It holds no model, so that a loader's workers can have a copy."""

    def batches(
        self, rows: NDArray, slices: Sequence[NDArray], rng: np.random.Generator, fill: bool
    ) -> list[Any]:
        """The given slices of one whole batch of `rows`.

        What is random is drawn for the whole batch, and each slice carries the whole batch's
        counts to divide its loss by, so the gradient does not depend on how a batch is split.
        """


class MaskedBatch(NamedTuple):
    masked: Masked
    total: int  # hidden pieces in the whole batch


@dataclass(frozen=True)
class MaskedExamples:
    tokens: TokenCache
    layout: Layout
    masking: Masking

    def batches(
        self, rows: NDArray, slices: Sequence[NDArray], rng: np.random.Generator, fill: bool
    ) -> list[MaskedBatch]:
        pairs = [self.tokens.pair(row) for row in rows]
        masks = [self.masking(piece_ids(text), word_indices(text), rng) for text, _ in pairs]
        total = max(sum(map(np.count_nonzero, masks)), 1)

        def batch(places: NDArray) -> MaskedBatch:
            packed = pack([pairs[place] for place in places], self.layout, fill=fill)
            mask = np.concatenate([masks[place] for place in places]).astype(bool)
            return MaskedBatch(hide(packed, mask, self.layout, fill=fill), int(total))

        return list(map(batch, slices))


class LabelledBatch(NamedTuple):
    packed: Packed
    features: Tensor  # [B, features]
    labels: dict[str, Tensor]  # by head; NaN where unknown
    totals: dict[str, int]  # known labels in the whole batch


@dataclass(frozen=True)
class LabelledExamples:
    tokens: TokenCache
    layout: Layout
    heads: Sequence[str]

    def batches(
        self, rows: NDArray, slices: Sequence[NDArray], rng: np.random.Generator, fill: bool
    ) -> list[LabelledBatch]:
        labels = {head: [self._labels(head, row) for row in rows] for head in self.heads}
        known = {head: np.count_nonzero(~np.isnan(np.concatenate(labels[head]))) for head in labels}
        totals = {head: max(int(count), 1) for head, count in known.items()}

        def batch(places: NDArray) -> LabelledBatch:
            features = np.array([self._features(row) for row in rows[places]], np.float32)
            return LabelledBatch(
                pack([self.tokens.pair(row) for row in rows[places]], self.layout, fill=fill),
                torch.from_numpy(features),
                {
                    head: torch.from_numpy(np.concatenate([each[place] for place in places]))
                    for head, each in labels.items()
                },
                totals,
            )

        return list(map(batch, slices))

    def _features(self, row: int) -> NDArray | list:
        return self.tokens.columns["features"][row] if "features" in self.tokens.columns else []

    def _labels(self, head: str, row: int) -> NDArray:
        if len(labels := self.tokens.columns[head][row]):
            return labels
        words, source = map(count_words, self.tokens.pair(row))
        size = {"sentence": 1, "gaps": words + 1, "source": source}.get(head, words)
        return np.full(size, np.nan, np.float32)
