"""Finding the parts of a stock encoder, whatever its architecture calls them."""

from typing import Any

from torch import nn


def linear_layers(base_model: Any, first_layer: int = 0) -> dict[str, nn.Linear]:
    """By name, the linear layers in the encoder's stack, from its layer `first_layer` on."""
    stacks = (each for each in base_model.named_modules() if isinstance(each[1], nn.ModuleList))
    prefix, stack = max(stacks, key=lambda each: _size(each[1]), default=("", nn.ModuleList()))
    return {
        name: module
        for index in range(first_layer, len(stack))
        for name, module in stack[index].named_modules(prefix=f"{prefix}.{index}")
        if isinstance(module, nn.Linear)
    }


def _size(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
