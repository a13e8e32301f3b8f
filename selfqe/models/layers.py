"""The stack of layers in a stock encoder, whatever its architecture calls it."""

from typing import Any

from torch import nn

from selfqe.errors import ConfigError


def linear_layers(base_model: Any, first_layer: int = 0) -> dict[str, nn.Linear]:
    """By name, the linear layers in the encoder's stack, from its layer `first_layer` on."""
    prefix, stack = stack_of(base_model)
    return {
        name: module
        for index in range(first_layer, len(stack))
        for name, module in stack[index].named_modules(prefix=f"{prefix}.{index}")
        if isinstance(module, nn.Linear)
    }


def keep_lowest_layers(base_model: Any, count: int) -> None:
    """Drop the others from the config too, so that a saved model opens as a smaller stock one."""
    config, (_, stack) = base_model.config, stack_of(base_model)
    if len(stack) != config.num_hidden_layers:  # such as ALBERT, which repeats one layer
        raise ConfigError(f"selfqe cannot drop layers of {config.model_type}")
    check_layer_count(config, count)
    del stack[count:]
    config.num_hidden_layers = count
    if getattr(config, "layer_types", None):
        config.layer_types = config.layer_types[:count]


def check_layer_count(config: Any, count: int) -> None:
    most = config.num_hidden_layers
    if not 1 <= count <= most:
        raise ConfigError(f"encoder_layers must be from 1 to the encoder's own {most}")


def stack_of(base_model: Any) -> tuple[str, nn.ModuleList]:
    """The largest list of modules, and its name."""
    stacks = (each for each in base_model.named_modules() if isinstance(each[1], nn.ModuleList))
    return max(stacks, key=lambda each: _size(each[1]), default=("", nn.ModuleList()))


def _size(module: nn.Module) -> int:
    return sum(parameter.numel() for parameter in module.parameters())
