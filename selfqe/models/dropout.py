"""Dropout that is quick on a CPU.

There PyTorch draws a number for each element, on one core, which would be a quarter of the time
of scoring with MC dropout. Here each draw serves four elements, from a faster generator.
"""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


def cpu_dropout(values: Tensor, rate: float) -> Tensor:
    seed = int(torch.randint(2**62, ()))  # so that whatever seeds torch seeds this
    draws = np.random.SFC64(seed).random_raw(-(-values.numel() // 4)).view(np.uint16)
    kept = torch.from_numpy(draws[: values.numel()] >= round(rate * _LEVELS))
    return values * kept.view(torch.uint8).view(values.shape).to(values.dtype) / (1 - rate)


def quick_dropout(values: Tensor, rate: float) -> Tensor:
    if values.is_cpu and 0 < rate < 1 and not torch.compiler.is_compiling():
        return cpu_dropout(values, rate)
    return nn.functional.dropout(values, rate)


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return quick_dropout(values, self.p) if self.training else values


def use_quick_dropout(model: nn.Module) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Dropout):
            model.set_submodule(name, Dropout(module.p).train(module.training))
