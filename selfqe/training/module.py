"""The LightningModule: one training loop for every method."""

import math
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor

from selfqe.errors import TrainingError
from selfqe.jobs.settings import Optimizer
from selfqe.models.devices import seed_device
from selfqe.training.batches import MicroBatch
from selfqe.training.methods import Method
from selfqe.training.schedule import Schedule


class QEModule(LightningModule):
    def __init__(self, method: Method, optimizer: Optimizer, schedule: Schedule) -> None:
        super().__init__()
        self.model = method.model
        self._loss, self._optimizer, self._schedule = method.loss, optimizer, schedule
        self._loss_sum: Tensor | float = 0.0
        self.train()  # `from_pretrained` turns dropout off, and Lightning would leave it so

    def training_step(self, batch: MicroBatch, batch_idx: int) -> Tensor:
        # Seeded here, dropout is the same after a resume as it would have been without one.
        seed_device(self.device, batch.seed)
        loss = batch.weight * self._loss(self.model, batch.examples, self.global_step)
        self._loss_sum = self._loss_sum + loss.detach()
        # Lightning and DDP average over micro-batches and devices, and the parts must add up.
        return loss * self.trainer.accumulate_grad_batches * self.trainer.world_size

    def take_loss(self) -> float:
        """The sum of the losses since the last call. It waits for a GPU, so call it rarely."""
        summed = torch.as_tensor(self._loss_sum, device=self.device)
        total, self._loss_sum = float(self.trainer.strategy.reduce(summed, reduce_op="sum")), 0.0
        if not math.isfinite(total):
            raise self._diverged(f"the loss is {total}")
        return total

    def check_weights(self) -> None:
        """A step can spoil the weights though its own loss was finite."""
        if not torch.stack([each.isfinite().all() for each in self.parameters()]).all():
            raise self._diverged("the weights are not finite")

    def _diverged(self, sign: str) -> TrainingError:
        return TrainingError(
            f"{sign} by step {self.global_step}; try a lower optimizer.lr. "
            "The last good model and checkpoint, if any, are kept"
        )

    def configure_optimizers(self) -> torch.optim.Optimizer:
        settings = self._optimizer
        groups: dict[tuple[float, float], list[Tensor]] = {}
        for name, parameter in self.model.named_parameters():
            rate = (
                settings.head_lr if settings.head_lr and name.startswith("heads.") else settings.lr
            )
            decay = settings.weight_decay if parameter.ndim > 1 else 0.0  # not biases or norms
            groups.setdefault((rate, decay), []).append(parameter)
        return torch.optim.AdamW(
            [
                {"params": parameters, "peak_lr": rate, "weight_decay": decay}
                for (rate, decay), parameters in groups.items()
            ],
            fused=not self.trainer.gradient_clip_val,  # Lightning will not clip for a fused one
        )

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        for group in optimizer.param_groups:
            group["lr"] = group["peak_lr"] * self._schedule.factor(self.global_step)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # Checkpoints fall between steps, and a resume may split its batches otherwise.
        del checkpoint["loops"]["fit_loop"]["epoch_loop.batch_progress"]
