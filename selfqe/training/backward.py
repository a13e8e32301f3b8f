"""A step's backward pass, one micro-batch at a time, which survives running out of memory.

It is done inside `training_step`, because a backward pass that DDP is watching cannot be repeated.
Lightning's own backward pass then only has DDP average the finished gradients.
"""

import logging
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from selfqe.errors import TrainingError
from selfqe.models.devices import is_out_of_memory, seed_device
from selfqe.training.batches import Batch, MicroBatch

log = logging.getLogger(__name__)


def backward_in_micro_batches(module: Any, batch: Batch, first_of_step: bool) -> Tensor:
    """Leaves the gradients on the weights, and returns this device's part of the batch's loss."""
    while True:
        if first_of_step:
            module.zero_grad()
        try:
            return torch.stack([_backward(module, each) for each in batch.micro_batches]).sum()
        except RuntimeError as error:
            if not (is_out_of_memory(error) and first_of_step):
                raise
        # Out here, the error no longer holds on to the tensors of the attempt.
        if batch.largest == 1:
            raise TrainingError(
                "out of memory with one pair at a time: try adapter=lora, a smaller encoder, "
                "or a lower data.max_tokens"
            )
        log.warning("Out of memory: going on with micro_batch_size=%d.", batch.largest // 2)
        batch = module.data.split(batch, batch.largest // 2, module.device)
        module.compile_model()


def _backward(module: Any, batch: MicroBatch) -> Tensor:
    trainer = module.trainer
    # Seeded here, dropout is the same after a resume as it would have been without one.
    seed_device(module.device, batch.seed)
    loss = batch.weight * module.loss(batch.examples)
    # DDP averages over devices, and their parts must add up.
    scaled = loss * (trainer.world_size / trainer.accumulate_grad_batches)
    if scaler := getattr(trainer.precision_plugin, "scaler", None):  # fp16
        scaled = scaler.scale(scaled)
    with torch.autocast(module.device.type, enabled=False):
        scaled.backward()
    return loss.detach()


class AlreadyBackward(torch.autograd.Function):
    """A loss whose backward pass reaches each parameter, as DDP needs, and adds nothing to it."""

    @staticmethod
    def forward(context: Any, loss: Tensor, *parameters: Tensor) -> Tensor:
        context.parameters = parameters
        return loss.clone()

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> Sequence[Tensor | None]:
        # A hook on a parameter, such as one of `wandb.watch`, expects a tensor.
        hooked = ((each, getattr(each, "_backward_hooks", None)) for each in context.parameters)
        return None, *(torch.zeros_like(each) if hooks else None for each, hooks in hooked)
