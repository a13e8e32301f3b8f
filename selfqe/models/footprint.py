"""How much memory a training step takes, and giving memory back."""

import gc

import torch

from selfqe.models.devices import free_memory
from selfqe.models.encoder import PackedModel
from selfqe.process import return_freed_memory

_CPU_ROOM = 3e9  # larger micro-batches gain nothing on a CPU


def release_memory() -> None:
    """Free the tensors that only cycles keep alive, and hand the free memory back."""
    gc.collect()
    torch.cuda.empty_cache()
    return_freed_memory()


def fitting_micro_batch(model: PackedModel, pair_tokens: float, device: torch.device) -> int:
    """How many pairs fit in memory, by a generous estimate of what the backward pass keeps."""
    config = model.transformer.config
    # Logits and their gradients are needed at about a quarter of the tokens.
    per_token = 60 * config.num_hidden_layers * config.hidden_size + 4 * model.logits_per_piece
    room = _CPU_ROOM
    if (free := free_memory(device)) is not None:
        # The weights are there already. Gradients, Adam's state and 16-bit copies are to come.
        room = 0.8 * free - 16 * sum(x.numel() for x in model.parameters() if x.requires_grad)
    return max(1, int(room / (1.5 * pair_tokens * per_token)))
