"""Attention over packed sequences, plugged into the stock Hugging Face encoders."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from selfqe.encoding.packing import Runs
from selfqe.models.devices import abilities
from selfqe.models.dropout import quick_dropout
from selfqe.models.padding import Rectangle

PACKED = "selfqe_packed"


def has_flash_attention(device: torch.device) -> bool:
    return abilities(device).flash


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
    runs: Runs | None = None,
    rectangles: list[Rectangle] | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Each sequence attends to itself alone: by `runs`, by `rectangles` or else by flash attention.

    With a `sliding_window`, a token sees only those that are fewer than that many places away.
    """
    inputs = [x.squeeze(0).transpose(0, 1) for x in (query, key, value)]  # [T, heads, size]
    options = dropout, scaling, sliding_window
    if runs is not None:
        output = _by_runs(inputs, runs, *options)
    elif rectangles is not None:
        output = _by_rectangles(inputs, rectangles, *options)
    else:
        output = _flash(inputs, cu_seq_lens_q, max_length_q, *options)
    return output.unsqueeze(0), None  # [1, T, heads, size]


def _flash(
    inputs: list[Tensor],
    boundaries: Tensor,
    longest: int,
    dropout: float,
    scale: float,
    window: int | None,
) -> Tensor:
    query, key, value = inputs
    reach = None if window is None else window - 1
    # A private operator, because the public `varlen_attn` has no dropout.
    return torch.ops.aten._flash_attention_forward(
        query.to(value.dtype), key.to(value.dtype), value, boundaries, boundaries, longest, longest,
        dropout, is_causal=False, return_debug_mask=False, scale=scale,
        window_size_left=reach, window_size_right=reach,
    )[0]  # fmt: skip


def _by_runs(inputs: list[Tensor], runs: Runs, *options: Any) -> Tensor:
    """For CPUs: a run of sequences of equal length is a batch with no padding to compute."""
    sizes = [sequences * length for sequences, length in runs]
    outputs = [
        _attend([x.unflatten(0, shape) for x in parts], None, *options).flatten(0, 1)
        for shape, *parts in zip(runs, *(x.split(sizes) for x in inputs), strict=True)
    ]
    return torch.cat(outputs)


def _by_rectangles(inputs: list[Tensor], rectangles: list[Rectangle], *options: Any) -> Tensor:
    """For GPUs without flash attention, where padding costs less than a call for each length."""
    outputs = [
        each.unpad(_attend([x[each.tokens] for x in inputs], each.inside, *options))
        for each in rectangles
    ]
    return torch.cat(outputs)


def _attend(
    inputs: list[Tensor], inside: Tensor | None, dropout: float, scale: float, window: int | None
) -> Tensor:
    """Queries, keys and values [n, L, heads, size] -> [n, L, heads, size].

    Masks are boolean, so there is no large number to overflow in fp16.
    """
    q, k, v = (x.transpose(1, 2) for x in inputs)  # [n, heads, L, size]
    seen = None if inside is None else inside[:, None, None]
    if window is not None and q.shape[2] > window:
        places = torch.arange(q.shape[2], device=q.device)
        distances = (places[:, None] - places).abs()
        # Padding sees itself, because a row that sees nothing would give NaN.
        seen = (
            distances < window if seen is None else seen & (distances < window) | (distances == 0)
        )
    if dropout and not abilities(q.device).attention_dropout:
        scores = (q * scale) @ k.transpose(2, 3)  # [n, heads, L, L]
        if seen is not None:
            scores = scores.masked_fill(~seen, -torch.inf)
        output = quick_dropout(scores.softmax(dim=3), dropout) @ v
    elif q.is_cpu and q.requires_grad:  # in bf16, this backward pass takes five times as long
        with torch.autocast("cpu", enabled=False):
            exact = q.float(), k.float(), v.float()
            output = scaled_dot_product_attention(*exact, seen, dropout, scale=scale).to(v.dtype)
    else:
        output = scaled_dot_product_attention(q, k, v, seen, dropout_p=dropout, scale=scale)
    return output.transpose(1, 2)


AttentionInterface.register(PACKED, packed_attention)
