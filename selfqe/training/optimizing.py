"""The optimizer, and the schedule of its learning rate."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from selfqe.models.encoder import PackedModel

# A new masked-LM head first learns alone, and faster, or its noise would spoil the encoder.
NEW_HEAD_LR, NEW_HEAD_STEPS = 5e-4, 120


def linear(progress: float) -> float:
    """A decay gives the share of the full rate, for a progress of 0 to 1 after the warm-up."""
    return 1 - progress


def cosine(progress: float) -> float:
    return (1 + math.cos(math.pi * progress)) / 2


def late(progress: float) -> float:
    """The full rate until the last 30% of the run. A short run learns more this way."""
    return min((1 - progress) / 0.3, 1.0)


def constant(progress: float) -> float:
    return 1.0


@dataclass
class Optimizer:
    """How to optimise. `configs/optimizer/adamw.yaml` says what each setting means."""

    make: Callable[..., torch.optim.Optimizer] = torch.optim.AdamW
    lr: float = 1e-4
    head_lr: float | None = None
    warmup_steps: int | None = None
    freeze_steps: int = 0
    weight_decay: float = 0.01
    decay: Callable[[float], float] = linear
    steps: int = 0  # of the whole run; 0 takes the Trainer's. A time budget lowers it as it goes.
    first_step: int = 0  # above 0 where a finished run is extended, with a new warm-up

    def build(self, model: PackedModel, may_fuse: bool) -> torch.optim.Optimizer:
        head_lr = self.head_lr or (NEW_HEAD_LR if model.head_is_new else self.lr)
        heads = set(map(id, model.head_parameters()))
        groups: dict[tuple[float, float], list[torch.Tensor]] = {}
        for parameter in model.parameters():
            decay = self.weight_decay if parameter.ndim > 1 else 0.0  # not biases or norms
            rate = head_lr if id(parameter) in heads else self.lr
            groups.setdefault((rate, decay), []).append(parameter)
        options: dict[str, Any] = {"lr": self.lr}
        # Only Adam: fused SGD breaks where a weight misses the first step, as under fp16.
        is_adam = getattr(self.make, "func", self.make) in (torch.optim.Adam, torch.optim.AdamW)
        if may_fuse and is_adam and "fused" not in getattr(self.make, "keywords", {}):
            options["fused"] = True
        return self.make(
            [{"params": each, "lr": lr, "weight_decay": wd} for (lr, wd), each in groups.items()],
            **options,
        )

    def is_frozen(self, model: PackedModel, step: int) -> bool:
        head_alone = min(NEW_HEAD_STEPS, self.steps // 4) if model.head_is_new else 0
        return step < (self.freeze_steps or head_alone)

    def factor(self, step: int) -> float:
        """The share of the full rate in the step that follows `step` finished ones."""
        warmup = self.warmup_steps
        warmup = min(100, max(self.steps // 30, 3)) if warmup is None else warmup
        progress = min(max(step - warmup, 0) / max(self.steps - warmup, 1), 1)
        return min((step - self.first_step + 1) / max(warmup, 1), 1) * float(self.decay(progress))
