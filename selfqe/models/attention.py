"""Attention over packed sequences, plugged into the stock Hugging Face encoders."""

from functools import cache
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from selfqe.encoding.packing import Runs
from selfqe.models.dropout import cpu_dropout

PACKED = "selfqe_packed"


@cache
def has_flash_attention(device: torch.device) -> bool:
    return (
        device.type == "cuda"
        and torch.backends.cuda.is_flash_attention_available()
        and torch.cuda.get_device_capability(device) >= (8, 0)
    )


def flash_takes(head_size: int) -> bool:
    """Beyond 192, only some GPUs have a backward pass."""
    return head_size % 8 == 0 and head_size <= 192


def packed_attention(
    module: torch.nn.Module,
    query: Tensor,  # [1, heads, T, size], as are key and value
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    dropout: float,
    scaling: float,
    cu_seq_lens_q: Tensor,
    max_length_q: int,
    runs: Runs | None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Each sequence attends to itself alone. Without `runs`, flash attention does the work."""
    query, key, value = (x.squeeze(0).transpose(0, 1) for x in (query, key, value))
    if runs is None:
        output = _flash(query, key, value, cu_seq_lens_q, max_length_q, dropout, scaling)
    else:
        output = _portable(query, key, value, runs, dropout, scaling)
    return output.unsqueeze(0), None  # [1, T, heads, size]


def _flash(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    boundaries: Tensor,
    longest: int,
    dropout: float,
    scale: float,
) -> Tensor:
    # A private operator, because the public `varlen_attn` has no dropout.
    return torch.ops.aten._flash_attention_forward(
        query, key, value, boundaries, boundaries, longest, longest, dropout,
        is_causal=False, return_debug_mask=False, scale=scale,
    )[0]  # fmt: skip


def _portable(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    runs: Runs,
    dropout: float,
    scale: float,
) -> Tensor:
    """A run of sequences of equal length is an ordinary batch, with no padding and no mask."""
    sizes = [sequences * length for sequences, length in runs]
    outputs = []
    for shape, *parts in zip(runs, *(x.split(sizes) for x in (query, key, value)), strict=True):
        q, k, v = (x.unflatten(0, shape).transpose(1, 2) for x in parts)  # [n, heads, L, size]
        if dropout and q.is_cpu:  # the fused kernel has no dropout there, and its stand-in is slow
            weights = (q @ k.transpose(2, 3) * scale).softmax(dim=3)  # [n, heads, L, L]
            output = cpu_dropout(weights, dropout) @ v
        else:
            output = scaled_dot_product_attention(q, k, v, dropout_p=dropout, scale=scale)
        outputs.append(output.transpose(1, 2).flatten(0, 1))
    return torch.cat(outputs)  # [T, heads, size]


AttentionInterface.register(PACKED, packed_attention)
