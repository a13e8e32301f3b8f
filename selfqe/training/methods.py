"""The two ways to learn: which model each builds, and what its loss is."""

from typing import Any, ClassVar, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor

from selfqe.data.examples import LabelledBatch, MaskedBatch
from selfqe.data.token_cache import TokenCache
from selfqe.errors import ConfigError
from selfqe.evaluation.training_set import TrainingSet
from selfqe.models.estimator import Estimator
from selfqe.models.heads import HEADS, TAG_HEADS, HeadsConfig
from selfqe.models.masked_lm import MaskedLM
from selfqe.models.pretrained import locate
from selfqe.scales import SCALES
from selfqe.scoring.manifest import Manifest
from selfqe.sections import Dropout, Section

_SWITCHES = {"running_text", "worst_tags", "compares_sides", "checks_language"}


class MaskedLMMethod(Section):
    """Learns to recover the hidden words of good translations."""

    kind: Literal["masked_lm"] = "masked_lm"
    epochs: PositiveFloat = 7.5
    vocabulary: Literal["all", "corpus"] = "all"
    selected_on: ClassVar = ("pearson", "f1_mult")
    features: ClassVar = ()

    def new_model(self, encoder: str, data: TrainingSet, dropout: float | None, _: Any) -> MaskedLM:
        tokens = data.tokens
        model = MaskedLM.for_training(
            encoder, dropout, piece_counts=lambda: tokens.piece_counts("translation")
        )
        if self.vocabulary == "corpus":
            used = [np.flatnonzero(tokens.piece_counts(x)) for x in ("translation", "source")]
            model.cut_vocabulary(np.union1d(*used))
        return model

    def loss(self, model: Any, batch: Any, frozen: bool) -> Tensor:
        assert isinstance(batch, MaskedBatch)
        return model(batch.masked, frozen=frozen).sum() / batch.total


class EstimatorMethod(Section):
    """Learns labels, with a head for each kind. `configs/method/estimator.yaml` has the details."""

    kind: Literal["estimator"] = "estimator"
    epochs: PositiveFloat = 3
    heads: list[Literal["sentence", "words", "gaps", "source", "iob"]] | None = None
    features: list[str] = []  # noqa: RUF012, as pydantic copies it
    train_embeddings: bool = False
    bad_weight: PositiveFloat = 3.0
    sentence_weight: NonNegativeFloat = 0.2
    hidden_size: PositiveInt = 768
    layers: NonNegativeInt = 1
    bottleneck_size: PositiveInt | None = None
    dropout: Dropout = 0.1
    linear_fit: Literal["dev", "train"] = "dev"
    running_text: bool | None = None
    worst_tags: bool | None = None
    compares_sides: bool | None = None
    checks_language: bool | None = None
    selected_on: ClassVar = ("pearson", "mcc", "source_mcc")

    def switches(self, encoder: str) -> dict[str, Any]:
        """One that is not set is as in the estimator that this one starts from, or else off."""
        earlier = Manifest.read(locate(encoder)).estimator
        own = self.model_dump(include=_SWITCHES)
        return {x: getattr(earlier, x, False) if on is None else on for x, on in own.items()}

    def heads_for(self, tokens: TokenCache) -> list[str]:
        labelled = [head for head in HEADS if head in tokens.columns]
        heads: list[str] = [*(self.heads or (head for head in labelled if head != "iob"))]
        if missing := [head for head in heads if head not in labelled]:
            raise ConfigError(f"the data has no labels for the {missing[0]} head")
        if {"words", "iob"} <= set(heads):
            raise ConfigError("the words and iob heads both tag the same words: choose one")
        if self.features and "sentence" not in heads:
            raise ConfigError("glass-box features feed the sentence head, which needs scores")
        return heads

    def new_model(
        self, encoder: str, data: TrainingSet, dropout: float | None, sentence_head: Any
    ) -> Estimator:
        tokens, scale = data.tokens, data.corpus.scale
        heads, columns = self.heads_for(tokens), tokens.columns
        shape = self.model_dump(include={"hidden_size", "layers", "bottleneck_size", "dropout"})
        shape |= self.switches(encoder)
        if "iob" in heads and shape["running_text"]:
            raise ConfigError("the iob head needs pieces for each word: method.running_text=false")
        config = HeadsConfig(heads, scale if "sentence" in heads else None, self.features, **shape)
        model = Estimator.on_encoder(encoder, config, dropout=dropout, sentence_head=sentence_head)
        model.transformer.get_input_embeddings().requires_grad_(self.train_embeddings)
        model.heads.start_at({x: self._prior(columns[x].values) for x in TAG_HEADS if x in heads})
        model.inherit_heads(locate(encoder))
        if scale and config.scale:
            rows, sign = tokens.rows[:100_000], 1 if SCALES[scale].higher_is_better else -1
            labels = np.concatenate([columns["sentence"][row] for row in rows])
            model.heads.labels.fit(torch.from_numpy(labels)[:, None], sign)
            if self.features:
                values = np.stack([columns["features"][row] for row in rows])
                model.heads.features.fit(torch.from_numpy(values))
        return model

    def loss(self, model: Any, batch: Any, frozen: bool) -> Tensor:
        assert isinstance(batch, LabelledBatch)
        outputs = model(batch.packed, batch.features, frozen=frozen)
        counts = batch.packed.translation.counts
        losses = model.losses(outputs, batch.labels, counts, self.bad_weight)
        weights = {"sentence": self.sentence_weight}
        shares = [weights.get(head, 1) * each / batch.totals[head] for head, each in losses.items()]
        return torch.stack(shares).sum()

    def _prior(self, tags: NDArray) -> float:
        """The probability of BAD that has the least weighted loss, knowing nothing of the text."""
        share = float(np.nanmean(tags[:1_000_000]))
        return self.bad_weight * share / (self.bad_weight * share + 1 - share)


Method = MaskedLMMethod | EstimatorMethod


def reads_running_text(method: object, encoder: str) -> bool:
    return isinstance(method, EstimatorMethod) and method.switches(encoder)["running_text"]
