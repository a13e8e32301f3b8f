"""Tags of words, and tags of groups of neighbouring words. `sizes` counts each group's words."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def to_groups(head: str, tags: ArrayLike, sizes: Sequence[int]) -> NDArray:
    """A group is as BAD as its worst word. A gap within a group counts as the one before it."""
    edges = np.cumsum([0, *sizes])
    return np.fmax.reduceat(np.asarray(tags, float), edges if head == "gaps" else edges[:-1])


def to_words(head: str, values: ArrayLike, sizes: Sequence[int], inner_gap: float) -> NDArray:
    """Each word gets the value of its group, and the gaps within a group get `inner_gap`."""
    values = np.asarray(values)
    if head != "gaps":
        return values.repeat(sizes)
    gaps = np.full(sum(sizes) + 1, inner_gap, values.dtype)
    gaps[np.cumsum([0, *sizes])] = values
    return gaps
