"""The stock masked-LM heads, taken apart so that they can run on the hidden positions alone."""

from collections.abc import Callable
from contextlib import suppress
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn import functional

from selfqe.errors import ModelError

_DEBERTA, _REMBERT = "lm_predictions.lm_head", "cls.predictions"
# Where each kind of head keeps what comes before its output layer. None is a GELU.
_TRANSFORMS = (
    ("cls.predictions.transform",),  # BERT
    ("lm_head.dense", None, "lm_head.layer_norm"),  # RoBERTa
    ("vocab_transform", "activation", "vocab_layer_norm"),  # DistilBERT
    ("generator_predictions",),  # ELECTRA
    ("head",),  # ModernBERT
    ("predictions.dense", "predictions.activation", "predictions.LayerNorm"),  # ALBERT
    (f"{_DEBERTA}.dense", f"{_DEBERTA}.transform_act_fn", f"{_DEBERTA}.LayerNorm"),
    (f"{_REMBERT}.dense", f"{_REMBERT}.activation", f"{_REMBERT}.LayerNorm"),
    (),
)
_LINEAR_RANGE = 3.0  # around here a GELU changes nothing, and the LayerNorm takes the shift away
_UNSEEN_COUNT = 0.1
_SAMPLED_ROWS = 20_000  # of the embeddings, to learn their length without reading them all


class Head(NamedTuple):
    transform: list[Callable[[Tensor], Tensor]]
    weight: Tensor  # [pieces, width], usually the input embeddings themselves
    bias: Tensor | None  # [pieces]

    @classmethod
    def of(cls, transformer: Any) -> "Head":
        for paths in _TRANSFORMS:
            with suppress(AttributeError):
                steps = [attrgetter(p)(transformer) if p else functional.gelu for p in paths]
                break
        if hasattr(transformer, "lm_predictions"):
            bias = attrgetter(_DEBERTA)(transformer).bias
            return cls(steps, transformer.get_input_embeddings().weight, bias)
        output = transformer.get_output_embeddings()
        return cls(steps, output.weight, output.bias)

    def vectors(self, hidden: Tensor) -> Tensor:
        for step in self.transform:
            hidden = step(hidden)
        return hidden

    def logits(self, vectors: Tensor, padded: bool = False) -> Tensor:
        """`padded` adds impossible pieces, as tensor cores are much slower on odd sizes."""
        if not padded:
            return functional.linear(vectors, self.weight, self.bias)
        extra = -len(self.weight) % 64
        bias = self.weight.new_zeros(len(self.weight)) if self.bias is None else self.bias
        bias = functional.pad(bias, (0, extra), value=-1e4)  # within the range of fp16
        return functional.linear(vectors, functional.pad(self.weight, (0, 0, 0, extra)), bias)


@torch.no_grad()
def check_head(transformer: Any) -> None:
    """Refuse an unfamiliar head whose parts, as `Head` finds them, do not give its own logits."""
    ids = torch.arange(5, 13)[None]
    with suppress(AttributeError, RuntimeError):
        head, hidden = Head.of(transformer), transformer.base_model(input_ids=ids)[0]
        expected = transformer(input_ids=ids).logits.float()
        if (head.logits(head.vectors(hidden)) - expected).norm() <= 0.02 * expected.norm():
            return
    family = transformer.config.model_type
    raise ModelError(f"selfqe cannot use the masked-LM head of {family}; try method=estimator")


@torch.no_grad()
def start_new_head(transformer: Any, piece_counts: ArrayLike | None) -> None:
    """At first a piece is as likely as it is common and its embedding is like the vector."""
    head = Head.of(transformer)
    for layer in nn.ModuleList(x for x in head.transform if isinstance(x, nn.Module)).modules():
        if isinstance(layer, nn.Linear):
            nn.init.eye_(layer.weight)
            if layer.bias is not None:
                layer.bias.fill_(_LINEAR_RANGE)
        elif isinstance(layer, nn.LayerNorm):
            # Logits then spread by about 1. More would drown the frequencies, and learn slower.
            layer.weight.fill_(1 / head.weight[:_SAMPLED_ROWS].norm(dim=1).mean())
    if head.bias is not None and piece_counts is not None:
        counts = torch.tensor(piece_counts, dtype=torch.float64)
        counts = functional.pad(counts, (0, len(head.bias) - len(counts))).clamp(min=_UNSEEN_COUNT)
        head.bias.copy_((counts / counts.sum()).log())
