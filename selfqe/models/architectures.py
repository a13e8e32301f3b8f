"""How each kind of stock encoder is loaded, and run on a row of packed tokens."""

import inspect
from typing import Any

import torch
from torch import Tensor, nn
from transformers import MODEL_MAPPING, AutoConfig, AutoModel
from transformers.models.auto import modeling_auto

from selfqe.encoding.packing import Tokens
from selfqe.errors import ModelError
from selfqe.models.adapters import apply_saved_adapters
from selfqe.models.attention import PACKED
from selfqe.models.dropout import use_quick_dropout
from selfqe.models.folders import loading
from selfqe.models.padding import rectangles
from selfqe.models.pretrained import Name, load_pretrained, with_bases

_LIKE_BERT = ("bert", "camembert", "roberta", "xlm-roberta")
# Tokens meet only in attention, which can be replaced, and positions can be given.
PACKED_FAMILIES = (*_LIKE_BERT, "distilbert", "electra", "modernbert")
# These ignore padding. Others may not (convolutions read it), so they get equal lengths only.
PADDED_FAMILIES = ("albert", "deberta", "deberta-v2", "mpnet", "rembert", "roformer")


def load_config(name: Name) -> Any:
    config = load_pretrained(AutoConfig, name)
    family = config.model_type
    generates = family in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    fills_in = family in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    has_decoder = config.is_encoder_decoder or getattr(config, "is_decoder", False)
    if has_decoder or (generates and not fills_in):
        raise ModelError(
            f"{name} has a {family} decoder; selfqe needs BERT or XLM-R or another encoder"
        )
    return config


def require_weights(name: Name, missing: list[str]) -> None:
    if missing:
        raise ModelError(f"{name} lacks weights that are needed: {min(missing)}")


def load_incomplete(
    auto_class: Any,
    name: Name,
    dropout: float | None,
    dtype: torch.dtype = torch.float32,
) -> tuple[Any, list[str]]:
    """The model, with any adapter merged, and the names of the weights that were not found."""
    config, (base, *adapters) = load_config(name), with_bases(name)
    options: dict[str, Any] = {}
    if dropout is not None:
        _set_dropout(config, dropout)
    if config.model_type in PACKED_FAMILIES:
        options["attn_implementation"] = PACKED
    if auto_class is AutoModel and _has_pooler(config):
        options["add_pooling_layer"] = False  # an unused pooler would crash DDP
    # An adapter is merged before rounding, as it is when training validates.
    options["dtype"] = torch.float32 if adapters else dtype
    model, report = load_pretrained(
        auto_class, base, config=config, output_loading_info=True, **options
    )
    missing = list(report["missing_keys"])
    if adapters:
        with loading(name):
            missing = apply_saved_adapters(model, adapters, missing)
        cast(model, dtype)
    use_quick_dropout(model)
    return model, missing


def cast(model: nn.Module, dtype: torch.dtype) -> None:
    """Unlike `model.to`, this leaves buffers alone: rotary frequencies need all their digits."""
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype)


def _set_dropout(config: Any, rate: float) -> None:
    """Each architecture has its own names for its rates."""
    for key, value in config.to_dict().items():
        if "dropout" in key and type(value) in (int, float):
            setattr(config, key, float(rate))


def _has_pooler(config: Any) -> bool:
    model_class = MODEL_MAPPING.get(type(config), None)
    return (
        isinstance(model_class, type)
        and "add_pooling_layer" in inspect.signature(model_class).parameters
    )


def run_packed(base_model: Any, tokens: Tokens, longest: int, **attention: Any) -> Tensor:
    """The last layer's vectors, [T, hidden]. `attention` goes to `packed_attention`."""
    inputs = {"input_ids": tokens.ids[None], "position_ids": tokens.positions[None]}
    if _has_types(base_model):
        inputs["token_type_ids"] = tokens.types[None]
    attention |= {"cu_seq_lens_q": tokens.boundaries, "max_length_q": longest}
    if base_model.config.model_type in _LIKE_BERT:  # straight to the parts, past caches and masks
        output = base_model.encoder(base_model.embeddings(**inputs), **attention)
    else:
        output = base_model(**inputs, **attention)
    return output.last_hidden_state.squeeze(0)


def run_padded(base_model: Any, tokens: Tokens) -> Tensor:
    """The same, through the model's own forward pass, on sequences of similar lengths."""
    config = base_model.config
    most_padding = 0.2 if config.model_type in PADDED_FAMILIES else 0
    outputs = []
    for each in rectangles(tokens.runs, tokens.ids.device, most_padding):
        inputs = {"input_ids": tokens.ids[each.tokens], "attention_mask": each.inside.long()}
        if _has_types(base_model):
            inputs["token_type_ids"] = tokens.types[each.tokens]
        outputs.append(each.unpad(base_model(**inputs).last_hidden_state))
    return torch.cat(outputs)


def _has_types(base_model: Any) -> bool:
    return getattr(base_model.config, "type_vocab_size", 0) > 0
