"""Running a model over many sequences, in batches that fit the device's memory."""

import logging
from collections.abc import Callable, Sequence
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray

from selfqe.encoding.packing import batches_by_length
from selfqe.errors import ModelError
from selfqe.models.devices import free_memory, is_out_of_memory

log = logging.getLogger(__name__)

Result = TypeVar("Result")


def token_budget(device: torch.device) -> int:
    """Tokens in a batch: enough to fill the device, and on a CPU few enough for its caches."""
    # A power of two, so that small changes in free memory do not change the batches.
    gibibytes = (free_memory(device) or 0) >> 30
    return min(max(256 << gibibytes.bit_length(), 2048), 32768)


class TokenBudget:
    """Runs work in batches, and halves them for good whenever the device runs out of memory."""

    def __init__(self, device: torch.device) -> None:
        self.device = device
        self.tokens = token_budget(device)

    def run(self, lengths: Sequence[int], work: Callable[[list[int]], Result]) -> list[Result]:
        """Call `work` with batches of indices into `lengths`, so that each index is done once."""
        results = []
        pending = self._batches(range(len(lengths)), lengths)
        while pending:
            batch = pending.pop()
            try:
                results.append(work(batch))
                continue
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
            # Only out here are the failed batch's tensors free: the error held on to them.
            self._halve([lengths[index] for index in batch])
            pending = self._batches([i for each in (batch, *pending) for i in each], lengths)
        return results

    def _batches(self, indices: Sequence[int], lengths: Sequence[int]) -> list[list[int]]:
        """The batches in reverse order, so that `pop` gives the next."""
        batches = batches_by_length([lengths[index] for index in indices], self.tokens)
        return [[indices[place] for place in batch] for batch in batches][::-1]

    def _halve(self, failed: list[int]) -> None:
        if len(failed) == 1:
            raise ModelError(
                f"{self.device} has too little free memory for one sequence of {failed[0]} "
                "tokens; free some, or score on the cpu"
            )
        self.tokens = max(min(self.tokens, sum(failed)) // 2, 1)
        log.warning(
            "Out of memory on %s: going on with batches of %d tokens.", self.device, self.tokens
        )


def to_host(values: torch.Tensor, dtype: torch.dtype) -> NDArray:
    """Fetch a model's results as an array, and refuse them if fp16 has overflowed."""
    array = values.cpu().numpy()
    if dtype == torch.float16 and not np.isfinite(array).all():
        raise ModelError("this model's numbers are too large for fp16; use precision fp32")
    return array
