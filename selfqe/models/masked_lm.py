"""The masked LM: how surprised it is by each hidden piece."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModelForMaskedLM

from selfqe.encoding.packing import IGNORED, Masked
from selfqe.models.encoder import Name, PackedModel, load_transformer, mark_varying

_BLOCK = 8


class MaskedLM(PackedModel):
    def __init__(self, transformer: Any) -> None:
        super().__init__(transformer)
        self._compiled_head: Callable[..., Tensor] | None = None

    @classmethod
    def load(
        cls, name: Name, dtype: torch.dtype = torch.float32, dropout: float | None = None
    ) -> "MaskedLM":
        return cls(load_transformer(AutoModelForMaskedLM, name, dropout, dtype=dtype))

    def save(self, folder: Path) -> None:
        self.transformer.save_pretrained(folder)

    def compile_for_training(self, mode: str | None) -> None:
        super().compile_for_training(mode)
        self._compiled_head = torch.compile(_surprisal, mode=mode)

    def forward(self, batch: Masked) -> Tensor:
        """The negative log-probability of each hidden piece, [M]."""
        hidden = self.encode(batch.tokens)[batch.places]
        if not torch.is_grad_enabled():
            # Logits take most of the memory, so a plan that hides much gets them in parts.
            parts = 1 + 3 * len(batch.places) // len(batch.tokens.ids)
            pairs = zip(hidden.tensor_split(parts), batch.labels.tensor_split(parts), strict=True)
            return torch.cat([_surprisal(self.transformer, *pair) for pair in pairs])
        if self._compiled_head is None:
            return _surprisal(self.transformer, hidden, batch.labels)
        mark_varying(hidden, batch.labels)
        return self._compiled_head(self.transformer, hidden, batch.labels)

    def logits(self, batch: Masked) -> Tensor:
        """[M, vocabulary or a few more]"""
        return _logits(self.transformer, self.encode(batch.tokens)[batch.places])


def _logits(transformer: Any, hidden: Tensor) -> Tensor:
    """The stock head, on the hidden positions alone: it costs as much as all the layers."""
    if transformer.config.model_type == "bert":
        hidden = transformer.cls.predictions.transform(hidden)
    else:
        head = transformer.lm_head
        hidden = head.layer_norm(functional.gelu(head.dense(hidden)))
    decoder = transformer.get_output_embeddings()
    return padded_logits(decoder, hidden) if hidden.is_cuda else decoder(hidden)


def padded_logits(decoder: nn.Linear, hidden: Tensor) -> Tensor:
    """With impossible pieces added, as tensor cores are several times slower on odd sizes."""
    extra = -decoder.out_features % 64
    weight = functional.pad(decoder.weight, (0, 0, 0, extra))
    return functional.linear(hidden, weight, functional.pad(decoder.bias, (0, extra), value=-1e4))


def _surprisal(transformer: Any, hidden: Tensor, labels: Tensor) -> Tensor:
    logits = _logits(transformer, hidden)  # [M, vocabulary]
    if logits.is_cpu and not logits.requires_grad:  # in blocks that stay in the processor's cache
        return torch.cat(list(map(_cross_entropy, logits.split(_BLOCK), labels.split(_BLOCK))))
    return _cross_entropy(logits, labels)


def _cross_entropy(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits.float(), labels, ignore_index=IGNORED, reduction="none")
