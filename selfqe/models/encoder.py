"""The stock BERT and XLM-R encoders, run on packed tokens."""

import os
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.fx.experimental.sym_node import DynamicInt
from transformers import AutoConfig, AutoTokenizer

from selfqe.encoding.packing import Runs, Tokens
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ModelError
from selfqe.models.attention import PACKED, flash_takes, has_flash_attention
from selfqe.models.dropout import use_quick_dropout
from selfqe.models.pretrained import load_pretrained

_FAMILIES = ("bert", "xlm-roberta")
_FLASH_TILE = 128

Name = str | os.PathLike[str]


def load_pair_encoder(name: Name) -> PairEncoder:
    config = load_pretrained(AutoConfig, name)
    if config.model_type not in _FAMILIES:
        raise ModelError(f"{name} is a {config.model_type} model; selfqe needs BERT or XLM-R")
    tokenizer = load_pretrained(AutoTokenizer, name)
    if len(tokenizer) <= len(tokenizer.all_special_ids):  # what a folder without one gives
        raise ModelError(f"{name} has no tokenizer")
    if not hasattr(tokenizer, "backend_tokenizer") or tokenizer.mask_token_id is None:
        raise ModelError(f"{name} needs a tokenizer of the tokenizers library, with a mask token")
    if len(tokenizer) > config.vocab_size:
        raise ModelError(f"{name} has a tokenizer with more pieces than the model knows")
    return PairEncoder(tokenizer, config)


def load_transformer(auto_class: Any, name: Name, dropout: float | None, **options: Any) -> Any:
    """A stock model with packed attention. Weights that the folder lacks are an error."""
    if dropout is not None:
        options |= {"hidden_dropout_prob": dropout, "attention_probs_dropout_prob": dropout}
    model, report = load_pretrained(
        auto_class, name, attn_implementation=PACKED, output_loading_info=True, **options
    )
    if report["missing_keys"]:
        raise ModelError(f"{name} lacks weights that are needed: {min(report['missing_keys'])}")
    use_quick_dropout(model)
    return model


class PackedModel(nn.Module):
    """What the masked LM and the estimator share."""

    def __init__(self, transformer: Any) -> None:
        super().__init__()
        self.transformer = transformer
        self._compiled_layers: Callable[..., Tensor] | None = None

    @property
    def device(self) -> torch.device:
        return self.transformer.device

    def compile_for_training(self, mode: str | None) -> None:
        """Compile functions, not modules: the later jobs of a sweep then reuse the code."""
        self._compiled_layers = torch.compile(_run_layers, mode=mode)

    def encode(self, tokens: Tokens) -> Tensor:
        """The last layer's vectors, [T, hidden]."""
        base_model = self.transformer.base_model
        longest = max(length for _, length in tokens.runs)
        if not self._uses_flash():  # never compiled: each batch's runs would need their own code
            return _run_layers(base_model, tokens, longest, tokens.runs)
        longest += -longest % _FLASH_TILE
        if self._compiled_layers is None or not torch.is_grad_enabled():
            return _run_layers(base_model, tokens, longest, None)
        mark_varying(tokens.ids, tokens.types, tokens.positions)
        return self._compiled_layers(base_model, tokens, DynamicInt(longest), None)

    def _uses_flash(self) -> bool:
        config = self.transformer.config
        return (
            (torch.is_autocast_enabled("cuda") or self.transformer.dtype.itemsize == 2)
            and has_flash_attention(self.device)
            and flash_takes(config.hidden_size // config.num_attention_heads)
        )


def mark_varying(*tensors: Tensor) -> None:
    """Unless told that a length varies, torch compiles for the first one, and then once more."""
    for tensor in tensors:
        torch._dynamo.maybe_mark_dynamic(tensor, 0)


def _run_layers(base_model: Any, tokens: Tokens, longest: int, runs: Runs | None) -> Tensor:
    embedded = base_model.embeddings(
        input_ids=tokens.ids[None],
        token_type_ids=tokens.types[None],
        position_ids=tokens.positions[None],
    )
    output = base_model.encoder(
        embedded, cu_seq_lens_q=tokens.boundaries, max_length_q=longest, runs=runs
    )
    return output.last_hidden_state.squeeze(0)
