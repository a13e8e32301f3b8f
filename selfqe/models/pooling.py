"""From the vectors of packed tokens to those of words, gaps and whole pairs."""

import torch
from torch import Tensor, nn

from selfqe.encoding.packing import Packed, Side


def mean_by(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The mean of the rows of `values` [N, D] in each group, [count, D]; 0 for an empty one."""
    sums = values.new_zeros(count, values.shape[1]).index_add(0, groups, values)
    sizes = values.new_zeros(count).index_add(0, groups, values.new_ones(len(groups)))
    return sums / sizes.clamp(min=1)[:, None]


def pair_means(hidden: Tensor, packed: Packed) -> Tensor:
    """The mean of each sequence's tokens: [T, hidden] -> [sequences, hidden]."""
    lengths = packed.tokens.boundaries.diff().long()  # of the pairs, and of any filling after them
    pairs = torch.arange(len(lengths), device=hidden.device)
    return mean_by(hidden, pairs.repeat_interleave(lengths, output_size=len(hidden)), len(pairs))


def word_vectors(hidden: Tensor, side: Side) -> Tensor:
    """The mean of each word's pieces: [T, hidden] -> [W, hidden]."""
    return mean_by(hidden[side.tokens], side.words, len(side.pairs))


def gap_vectors(words: Tensor, first: Tensor, side: Side) -> Tensor:
    """The words on both sides of each gap, [W + B, 2 hidden]; at the ends, the first token."""
    gap_before = torch.arange(len(words), device=words.device) + side.pairs  # [W]
    first = nn.functional.pad(first, (0, words.shape[1] - first.shape[1]))
    edges = first.repeat_interleave(side.counts + 1, dim=0, output_size=len(words) + len(first))
    left, right = edges.index_copy(0, gap_before + 1, words), edges.index_copy(0, gap_before, words)
    return torch.cat([left, right], dim=1)
