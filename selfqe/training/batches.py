"""The batch of optimizer step k, which depends only on the seed and on k."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch.utils.data import Dataset

from selfqe.data.examples import Examples
from selfqe.data.token_cache import TokenCache
from selfqe.encoding.bundles import Bundle

_ORDER, _MASKS, _DROPOUT = range(3)  # separate streams of random numbers


class MicroBatch(NamedTuple):
    examples: Any
    weight: float  # 0 for a stand-in, on a device for which the batch has no pair
    seed: int  # for dropout


@dataclass
class Batch:
    """One device's share of a step, cut into micro-batches that fit its memory."""

    number: int
    micro_batches: list[MicroBatch]
    largest: int  # pairs in a micro-batch
    tokens: int  # on all devices together


@dataclass(frozen=True)
class Batches(Dataset):
    tokens: TokenCache
    examples: Examples
    batch_size: int
    seed: int
    rank: int
    ranks: int
    fill: bool  # round the shapes up, for compiled code

    def __getitem__(self, request: tuple[int, int]) -> Bundle:
        number, micro_batch_size = request
        rows = self.rows(number)
        lengths = np.array([sum(map(len, self.tokens.pair(row))) for row in rows])
        # Dealt out in order of length, so that devices get equal work and equal lengths meet.
        order = np.argsort(lengths, kind="stable")
        mine = order[self.rank :: self.ranks]
        count = -(-len(mine) // micro_batch_size)
        slices = [mine[i::count] for i in range(count)] or [order[:1]]
        rng = np.random.default_rng([self.seed, _MASKS, number])
        examples = self.examples.batches(rows, slices, rng, self.fill)
        seeds = np.random.SeedSequence([self.seed, _DROPOUT, number, self.rank])
        micro_batches = [
            MicroBatch(each, float(count > 0), int(seed))
            for each, seed in zip(examples, seeds.generate_state(len(slices)), strict=True)
        ]
        return Bundle.of(Batch(number, micro_batches, len(slices[0]), int(lengths.sum())))

    def rows(self, number: int) -> NDArray:
        """Batches run on across the ends of epochs, so that all have the same size."""
        size, pairs = self.batch_size, len(self.tokens)
        epochs, places = np.divmod(np.arange(number * size, (number + 1) * size), pairs)
        chosen = [
            _shuffle(self.seed, int(e), pairs)[places[epochs == e]] for e in np.unique(epochs)
        ]
        return self.tokens.rows[np.concatenate(chosen)]


@lru_cache(maxsize=2)
def _shuffle(seed: int, epoch: int, size: int) -> NDArray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(size)
