"""The estimator: an encoder and heads, which score a pair in one pass."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn import functional
from transformers import AutoModel

from selfqe.encoding.packing import Packed
from selfqe.errors import ConfigError
from selfqe.models.architectures import load_incomplete, require_weights
from selfqe.models.crf import CRF
from selfqe.models.encoder import PackedModel
from selfqe.models.folders import ADAPTER, HEADS_FILE
from selfqe.models.heads import TAG_HEADS, Heads, HeadsConfig, SentenceHeadFactory
from selfqe.models.padding import padded, unpadded
from selfqe.models.pretrained import Name


class Estimator(PackedModel):
    def __init__(
        self,
        transformer: Any,
        config: HeadsConfig,
        sentence_head: SentenceHeadFactory | None = None,
        name: Name = "",
    ) -> None:
        super().__init__(transformer, name)
        self.config = config
        self.heads = Heads(transformer.config.hidden_size, config, sentence_head)
        if "iob" in config.heads:
            self.heads.crf = CRF()

    @classmethod
    def on_encoder(
        cls,
        name: Name,
        config: HeadsConfig,
        dtype: torch.dtype = torch.float32,
        dropout: float | None = None,
        sentence_head: SentenceHeadFactory | None = None,
    ) -> "Estimator":
        """New heads on any encoder. `sentence_head` builds one in place of the usual."""
        if sentence_head is not None:
            if "sentence" not in config.heads:
                raise ConfigError("a sentence head of your own needs sentence labels to learn from")
            config = replace(config, own_sentence_head=True)
        encoder, missing = load_incomplete(AutoModel, name, dropout, dtype)
        require_weights(name, missing)
        return cls(encoder, config, sentence_head, name)

    @classmethod
    def load(
        cls,
        folder: Path,
        config: HeadsConfig,
        dtype: torch.dtype,
        sentence_head: SentenceHeadFactory | None = None,
    ) -> "Estimator":
        own = sentence_head if config.own_sentence_head else None  # not for a blend's other members
        if (folder / ADAPTER).exists():
            estimator = cls.on_encoder(folder, config, sentence_head=own)
            estimator._set_embeddings_aside()
            estimator.cast(dtype)
        else:
            estimator = cls.on_encoder(folder, config, dtype, sentence_head=own)
        estimator.heads.load_state_dict(load_file(folder / HEADS_FILE))
        return estimator

    def inherit_heads(self, folder: Path) -> None:
        """Start each head from an earlier estimator's, if that has one of the same shape."""
        if (folder / HEADS_FILE).exists():
            own = self.heads.state_dict()
            earlier = load_file(folder / HEADS_FILE)
            fitting = {k: v for k, v in earlier.items() if k in own and v.shape == own[k].shape}
            self.heads.load_state_dict(fitting, strict=False)

    def save(self, folder: Path, tokenizer: Any = None) -> None:
        super().save(folder, tokenizer)
        save_file(self.heads.state_dict(), folder / HEADS_FILE)

    def forward(self, packed: Packed, features: Tensor, frozen: bool = False) -> dict[str, Tensor]:
        return self._outputs(self.encode(packed.tokens, frozen), packed, features)

    def _outputs(self, hidden: Tensor, packed: Packed, features: Tensor) -> dict[str, Tensor]:
        """The heads' outputs. They are small, so they stay in fp32."""
        with torch.autocast(hidden.device.type, enabled=False):
            return self.heads(hidden.float(), packed, features)

    def losses(
        self,
        outputs: dict[str, Tensor],
        labels: dict[str, Tensor],
        counts: Tensor,
        bad_weight: float,
    ) -> dict[str, Tensor]:
        """Each head's loss, summed over the labels that are known (not NaN)."""
        losses = {}
        for head, output in outputs.items():
            target = labels[head].nan_to_num()
            if head == "iob":
                unknown = padded(labels[head], counts, output.shape[1]).isnan().any(dim=1)  # [B]
                tags = padded(target.long(), counts, output.shape[1])
                lengths = counts.masked_fill(unknown, 0)
                losses[head] = -self._crf.log_likelihood(output, tags, lengths).sum()
                continue
            if head in TAG_HEADS:
                each = functional.binary_cross_entropy_with_logits(
                    output, target, pos_weight=output.new_full((), bad_weight), reduction="none"
                )
            else:
                each = (output - self.heads.labels(target)).square()
            losses[head] = (each * ~labels[head].isnan()).sum()
        return losses

    def predict(self, packed: Packed, features: Tensor) -> dict[str, Tensor]:
        """Probabilities of OK for each tag head, the sentence's value, and IOB tags.

        Where the best path has O, `iob` holds minus the I- tag of the likeliest severity.
        """
        if layer := self.config.difficulty_layer:
            hidden, middle = self.encode_with_layer(packed.tokens, layer)
        else:
            hidden = self.encode(packed.tokens)
        outputs = self._outputs(hidden, packed, features)
        results = {head: (-outputs[head]).sigmoid() for head in TAG_HEADS if head in outputs}
        if "sentence" in outputs:
            results["sentence"] = self.heads.labels.undo(outputs["sentence"])
            if layer:
                results["sentence"] += self.heads.difficulty(middle, packed)
        if "iob" in outputs:
            emissions, side = outputs["iob"], packed.translation
            path = unpadded(self._crf.decode(emissions, side.counts), side)  # [W]
            marginals = unpadded(self._crf.marginals(emissions, side.counts), side)  # [W, K]
            severity = marginals[:, 1:].unflatten(1, (-1, 2)).sum(dim=2).argmax(dim=1)
            results["iob"] = torch.where(path > 0, path, -(2 * severity + 2))
            results["words"] = marginals[:, 0].clamp(0, 1)
        return results

    @property
    def _crf(self) -> Any:
        return self.heads.crf
