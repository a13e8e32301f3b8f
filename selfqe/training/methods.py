"""The two ways to learn. Each builds its model, makes its batches and gives its loss."""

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
from selfqe.errors import ConfigError
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.settings import EstimatorMethod, instantiate
from selfqe.models.encoder import PackedModel
from selfqe.models.estimator import Estimator
from selfqe.models.heads import HEADS, TAG_HEADS, HeadsConfig
from selfqe.models.masked_lm import MaskedLM
from selfqe.models.pretrained import locate
from selfqe.scales import SCALES


class Examples(Protocol):
    """Makes micro-batches. It holds no model, so that a loader's workers can have a copy."""

    def batches(
        self, rows: NDArray, slices: Sequence[NDArray], rng: np.random.Generator, fill: bool
    ) -> list[Any]:
        """The given slices of one whole batch of `rows`.

        What is random is drawn for the whole batch, and each slice carries the whole batch's
        counts to divide its loss by, so the gradient does not depend on how a batch is split.
        """


class Method(NamedTuple):
    model: PackedModel
    examples: Examples
    loss: Any  # (model, batch, step) -> the batch's part of the whole batch's loss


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


def _masked_loss(model: MaskedLM, batch: MaskedBatch, step: int) -> Tensor:
    return model(batch.masked).sum() / batch.total


class LabelledBatch(NamedTuple):
    packed: Packed
    features: Tensor  # [B, features]
    labels: dict[str, Tensor]  # by head; NaN where unknown
    totals: dict[str, int]  # known labels in the whole batch


@dataclass(frozen=True)
class LabelledExamples:
    tokens: TokenCache
    layout: Layout
    config: HeadsConfig

    def batches(
        self, rows: NDArray, slices: Sequence[NDArray], rng: np.random.Generator, fill: bool
    ) -> list[LabelledBatch]:
        labels = {head: [self._labels(head, row) for row in rows] for head in self.config.heads}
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
        return self.tokens.columns["features"][row] if self.config.features else []

    def _labels(self, head: str, row: int) -> NDArray:
        if len(labels := self.tokens.columns[head][row]):
            return labels
        words, source = map(count_words, self.tokens.pair(row))
        size = {"sentence": 1, "gaps": words + 1, "source": source}.get(head, words)
        return np.full(size, np.nan, np.float32)


def build_method(inputs: Inputs) -> Method:
    settings = inputs.settings
    if isinstance(settings.method, EstimatorMethod):
        return _estimator_method(inputs, settings.method)
    examples = MaskedExamples(inputs.tokens, inputs.encoder.layout, instantiate(settings.masking))
    return Method(MaskedLM.load(settings.encoder, dropout=settings.dropout), examples, _masked_loss)


def _estimator_method(inputs: Inputs, method: EstimatorMethod) -> Method:
    settings, columns = inputs.settings, inputs.tokens.columns
    config = _heads_config(method, set(columns), inputs.corpus.scale)
    model = Estimator.on_encoder(settings.encoder, config, dropout=settings.dropout)
    model.transformer.get_input_embeddings().requires_grad_(method.train_embeddings)
    tagged = [head for head in TAG_HEADS if head in config.heads]
    model.heads.start_at({head: _prior(columns[head].values, method.bad_weight) for head in tagged})
    model.inherit_heads(locate(settings.encoder))
    if config.scale:
        rows = inputs.tokens.rows[:100_000]
        labels = torch.from_numpy(np.concatenate([columns["sentence"][row] for row in rows]))
        model.heads.labels.fit(labels[:, None], 1 if SCALES[config.scale].higher_is_better else -1)
        if config.features:
            values = np.stack([columns["features"][row] for row in rows])
            model.heads.features.fit(torch.from_numpy(values))

    def loss(model: Estimator, batch: LabelledBatch, step: int) -> Tensor:
        outputs = model(batch.packed, batch.features, frozen=step < settings.optimizer.freeze_steps)
        counts = batch.packed.translation.counts
        losses = model.losses(outputs, batch.labels, counts, method.bad_weight)
        weights = {"sentence": method.sentence_weight}
        shares = [weights.get(head, 1) * each / batch.totals[head] for head, each in losses.items()]
        return torch.stack(shares).sum()

    return Method(model, LabelledExamples(inputs.tokens, inputs.encoder.layout, config), loss)


def _prior(tags: NDArray, bad_weight: float) -> float:
    """The probability of BAD that has the least weighted loss, knowing nothing of the text."""
    share = float(np.nanmean(tags[:1_000_000]))
    return bad_weight * share / (bad_weight * share + 1 - share)


def _heads_config(method: EstimatorMethod, labelled: set[str], scale: str | None) -> HeadsConfig:
    by_labels = [head for head in HEADS if head in labelled - {"iob"}]
    heads: Sequence[str] = method.heads or by_labels
    if missing := [head for head in heads if head not in labelled]:
        raise ConfigError(f"the data has no labels for the {missing[0]} head")
    if {"words", "iob"} <= set(heads):
        raise ConfigError("the words and iob heads both tag the translation's words: choose one")
    if method.features and "sentence" not in heads:
        raise ConfigError("glass-box features feed the sentence head, which needs sentence labels")
    return HeadsConfig(
        heads=heads,
        scale=scale if "sentence" in heads else None,
        features=method.features,
        hidden_size=method.hidden_size,
        layers=method.layers,
        bottleneck_size=method.bottleneck_size,
        dropout=method.dropout,
    )
