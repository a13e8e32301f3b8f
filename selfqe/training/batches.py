"""An endless stream of batches, in which step k's batch depends only on the seed and k."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader, Dataset

from selfqe.data.token_cache import TokenCache
from selfqe.encoding.packing import to_device
from selfqe.jobs.signals import outlast_the_stop
from selfqe.models.encoder import PackedModel
from selfqe.training.methods import Examples

_ORDER, _MASKS, _DROPOUT = range(3)  # separate streams of random numbers


class MicroBatch(NamedTuple):
    examples: Any
    weight: float  # 0 for a stand-in, when a batch has fewer pairs than slices
    seed: int  # for dropout
    tokens: int  # in the whole batch


@dataclass(frozen=True)
class Splitting:
    batch_size: int
    devices: int
    accumulation: int

    @classmethod
    def of(cls, batch_size: int, micro_batch_size: int, devices: int) -> "Splitting":
        return cls(batch_size, devices, -(-batch_size // (micro_batch_size * devices)))


def fitting_micro_batch(model: PackedModel, pair_tokens: float, device: torch.device) -> int:
    """How many pairs fit in memory, by a generous estimate of what the backward pass keeps."""
    config = model.transformer.config
    per_token = 60 * config.num_hidden_layers * config.hidden_size
    if model.transformer.get_output_embeddings() is not None:
        per_token += 4 * config.vocab_size  # logits and their gradients, at a quarter of the tokens
    room = 3e9  # larger micro-batches gain nothing on a CPU
    if device.type == "cuda":
        states = 20 * sum(parameter.numel() for parameter in model.parameters())
        room = 0.8 * torch.cuda.get_device_properties(device).total_memory - states
    return max(1, int(room / (1.5 * pair_tokens * per_token)))


@dataclass(frozen=True)
class Steps(Dataset):
    """Item k is one device's micro-batches for optimizer step k."""

    tokens: TokenCache
    examples: Examples
    splitting: Splitting
    seed: int
    rank: int
    fill: bool

    def __getitem__(self, step: int) -> list[MicroBatch]:
        rows = self.rows(step)
        lengths = np.array([sum(map(len, self.tokens.pair(row))) for row in rows])
        # Dealt out in order of length, so that devices get equal work and equal lengths meet.
        order = np.argsort(lengths, kind="stable")
        mine = order[self.rank :: self.splitting.devices]
        slices = [
            mine[i :: self.splitting.accumulation] for i in range(self.splitting.accumulation)
        ]
        rng = np.random.default_rng([self.seed, _MASKS, step])
        stand_ins = [places if len(places) else order[:1] for places in slices]
        batches = self.examples.batches(rows, stand_ins, rng, self.fill)
        seeds = np.random.SeedSequence([self.seed, _DROPOUT, step, self.rank]).generate_state(
            len(slices)
        )
        return [
            MicroBatch(batch, float(len(places) > 0), int(seed), int(lengths.sum()))
            for batch, places, seed in zip(batches, slices, seeds, strict=True)
        ]

    def rows(self, step: int) -> NDArray:
        """Batches run on across the ends of epochs, so that all have the same size."""
        size, pairs = self.splitting.batch_size, len(self.tokens)
        epochs, places = np.divmod(np.arange(step * size, (step + 1) * size), pairs)
        chosen = [
            _shuffle(self.seed, int(e), pairs)[places[epochs == e]] for e in np.unique(epochs)
        ]
        return self.tokens.rows[np.concatenate(chosen)]


@lru_cache(maxsize=2)
def _shuffle(seed: int, epoch: int, size: int) -> NDArray:
    return np.random.default_rng([seed, _ORDER, epoch]).permutation(size)


class PairsDataModule(LightningDataModule):
    def __init__(
        self, tokens: TokenCache, examples: Examples, splitting: Splitting, seed: int, fill: bool
    ) -> None:
        super().__init__()
        self._parts = tokens, examples, splitting, seed
        self._fill = fill

    def train_dataloader(self) -> "_FromStep":
        assert self.trainer is not None
        return _FromStep(Steps(*self._parts, self.trainer.global_rank, self._fill), self.trainer)

    def transfer_batch_to_device(
        self, batch: Any, device: torch.device, dataloader_idx: int
    ) -> Any:
        return to_device(batch, device)


@dataclass(frozen=True)
class _FromStep:
    """Starts at the trainer's step, which is known only once a checkpoint has been restored."""

    steps: Steps
    trainer: Any

    def __iter__(self) -> Iterator[MicroBatch]:
        # A GPU takes a step faster than one process can both make a batch and launch kernels.
        on_gpu = self.trainer.strategy.root_device.type == "cuda"
        loader = DataLoader(
            self.steps,
            batch_size=None,
            sampler=count(self.trainer.global_step),
            num_workers=2 if on_gpu else 0,
            pin_memory=on_gpu,
            collate_fn=list,
            worker_init_fn=outlast_the_stop,
        )
        for micro_batches in loader:
            yield from micro_batches
