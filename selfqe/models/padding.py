"""Packed tokens as ordinary padded batches, for code that cannot take them packed."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from selfqe.encoding.packing import Runs, Side, to_device


class Rectangle(NamedTuple):
    """Consecutive sequences of a packed batch, each padded to the longest of them."""

    tokens: Tensor  # [n, L], indices into T; padding repeats a sequence's last token
    inside: Tensor  # [n, L], false on the padding
    places: Tensor  # where the real tokens are among the n L

    def unpad(self, values: Tensor) -> Tensor:
        """[n, L, ...] -> [tokens, ...]. Indexing by `inside` would wait for the GPU."""
        return values.flatten(0, 1)[self.places]


def rectangles(runs: Runs, device: torch.device, most_padding: float = 0.3) -> list[Rectangle]:
    """Few rectangles that cover a batch in order. At most the given share of each is padding."""
    found, start = [], 0
    for group in _groups(runs, most_padding):
        lengths = np.array(group)[:, None]
        offsets = np.arange(lengths.max())
        starts = start + lengths.cumsum(axis=0) - lengths
        inside = offsets < lengths
        arrays = starts + np.minimum(offsets, lengths - 1), inside, np.flatnonzero(inside)
        found.append(to_device(Rectangle(*map(torch.from_numpy, arrays)), device))
        start += sum(group)
    return found


def _groups(runs: Runs, most_padding: float) -> Iterator[list[int]]:
    group: list[int] = []
    for sequences, length in runs:
        run = [length] * sequences
        wider = group + run
        if sum(wider) < (1 - most_padding) * len(wider) * max(wider):
            yield group
            wider = run
        group = wider
    yield group


def padded(values: Tensor, counts: Tensor, longest: int) -> Tensor:
    """Consecutive groups of `counts` [B] rows, padded with 0: [N, ...] -> [B, longest, ...]."""
    places = torch.arange(longest, device=counts.device)
    rows = ((counts.cumsum(0) - counts)[:, None] + places).where(places < counts[:, None], -1)
    return torch.cat([values, values.new_zeros(1, *values.shape[1:])])[rows]


def unpadded(values: Tensor, side: Side) -> Tensor:
    """The reverse, for the words of one side: [B, longest, ...] -> [W, ...]."""
    firsts = (side.counts.cumsum(0) - side.counts)[side.pairs]
    return values[side.pairs, torch.arange(len(firsts), device=firsts.device) - firsts]
