"""Batches without padding: the pairs lie end to end in one row of tokens."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from selfqe.encoding.pieces import Layout, Pair, piece_ids, word_indices

# Compiled code keeps one CUDA graph for each shape, so it wants counts rounded up to few sizes.
SHAPE_STEP = 512
IGNORED = -100  # the label of a position that only fills up a shape
_FILLERS = 4  # sequences that share the filling, so that none is longer than a real one may be

Nested = TypeVar("Nested")
Runs = tuple[tuple[int, int], ...]  # (sequences, length) of each run of equal lengths


class Tokens(NamedTuple):
    """The encoder's input: T tokens of B sequences."""

    ids: Tensor  # [T]
    types: Tensor  # [T]
    positions: Tensor  # [T], starting again in each sequence
    boundaries: Tensor  # [B + 1], int32
    runs: Runs


class Side(NamedTuple):
    """Where the P pieces of the translations, or of the sources, lie among the tokens."""

    tokens: Tensor  # [P], indices into T
    words: Tensor  # [P], indices into the batch's W words
    pairs: Tensor  # [W], indices into B
    counts: Tensor  # [B], words in each pair
    longest: int  # the largest count, which reading from a GPU would wait for


class Packed(NamedTuple):
    tokens: Tokens
    translation: Side
    source: Side


class Masked(NamedTuple):
    """Tokens of which M are hidden."""

    tokens: Tokens
    places: Tensor  # [M], indices into T
    labels: Tensor  # [M], the hidden ids


def pack(pairs: Sequence[Pair], layout: Layout, *, fill: bool = False) -> Packed:
    """Pack pairs in the order given. `fill` rounds the tokens up to a multiple of SHAPE_STEP."""
    parts = [
        part
        for translation, source in pairs
        for part in (layout.opening, translation, layout.middle, source, layout.closing)
    ]
    sizes = np.fromiter(map(len, parts), np.int64, len(parts))  # [5 B]
    pieces = np.concatenate(parts)  # [T]
    part_of_pair = np.repeat(np.tile(np.arange(5), len(pairs)), sizes)  # [T]
    lengths = sizes.reshape(-1, 5).sum(axis=1)  # [B]
    pair_of_token = np.repeat(np.arange(len(pairs)), lengths)  # [T]

    def side(part: int) -> Side:
        tokens = np.flatnonzero(part_of_pair == part)
        pair_of_word = pair_of_token[tokens[pieces[tokens] < 0]]
        counts = np.bincount(pair_of_word, minlength=len(pairs))
        arrays = (tokens, word_indices(pieces[tokens]), pair_of_word, counts)
        return Side._make((*map(torch.from_numpy, arrays), int(counts.max())))

    types = (part_of_pair >= 3) * layout.source_type
    return Packed(_tokens(piece_ids(pieces), types, lengths, layout, fill), side(1), side(3))


def hide(packed: Packed, mask: NDArray[np.bool_], layout: Layout, *, fill: bool = False) -> Masked:
    """Replace the translation pieces where `mask` [P] is true by the mask token."""
    places = packed.translation.tokens[torch.from_numpy(mask)]
    labels = packed.tokens.ids[places]
    tokens = packed.tokens._replace(ids=packed.tokens.ids.index_fill(0, places, layout.mask_id))
    extra = (0, -len(places) % SHAPE_STEP if fill else 0)
    pad = torch.nn.functional.pad
    return Masked(tokens, pad(places, extra), pad(labels, extra, value=IGNORED))


def batches_by_length(lengths: Sequence[int], budget: int) -> Iterator[list[int]]:
    """Indices in batches of about `budget` tokens, sorted so that equal lengths are adjacent."""
    order = np.argsort(lengths, kind="stable")
    ends = np.cumsum(np.asarray(lengths)[order])
    if len(order):
        even_size = ends[-1] / -(-ends[-1] // budget) + 1
        cuts = np.flatnonzero(np.diff(ends // even_size)) + 1
        yield from (batch.tolist() for batch in np.split(order, cuts))


def to_device(batch: Nested, device: torch.device) -> Nested:
    """Move the tensors in nested named tuples and dicts."""
    moved: Any = batch
    if isinstance(batch, Tensor):
        moved = batch.to(device, non_blocking=device.type == "cuda")
    elif isinstance(batch, dict):
        moved = {name: to_device(value, device) for name, value in batch.items()}
    elif isinstance(batch, tuple) and hasattr(batch, "_make"):
        moved = batch._make(to_device(value, device) for value in batch)
    return moved


def _tokens(ids: NDArray, types: NDArray, lengths: NDArray, layout: Layout, fill: bool) -> Tokens:
    if fill:
        extra = -len(ids) % SHAPE_STEP
        ids, types = np.pad(ids, (0, extra)), np.pad(types, (0, extra))
        fillers = max(_FILLERS, -(-SHAPE_STEP // layout.max_tokens))
        lengths = np.append(lengths, (extra + np.arange(fillers)) // fillers)
    boundaries = np.append(0, np.cumsum(lengths))
    positions = np.arange(len(ids)) - np.repeat(boundaries[:-1], lengths)
    return Tokens(
        ids=torch.from_numpy(ids).long(),
        types=torch.from_numpy(types).long(),
        positions=torch.from_numpy(positions % layout.max_tokens + layout.first_position),
        boundaries=torch.from_numpy(boundaries).int(),
        runs=tuple((len(list(run)), size) for size, run in groupby(lengths.tolist()) if size),
    )
