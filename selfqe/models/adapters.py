"""LoRA: a low-rank update to frozen linear layers, which is all that trains and is saved.

peft does the training. Merging is one matrix product, so scoring never pays for importing it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from selfqe.errors import ConfigError
from selfqe.files import write_json
from selfqe.models.folders import ADAPTER, ADAPTER_WEIGHTS
from selfqe.models.layers import linear_layers
from selfqe.models.pretrained import Base

_NAME = "default"  # of the adapter, to peft

Factors = dict[str, tuple[Tensor, Tensor]]  # by layer: down [rank, inputs] and up [outputs, rank]


def add_lora(
    base_model: Any,
    rank: int,
    alpha: int,
    dropout: float,
    target_modules: Sequence[str] | None,
    first_layer: int,
) -> None:
    """Freeze the encoder, and give it an adapter that starts as no change."""
    from peft import LoraConfig, inject_adapter_in_model

    if rank < 1 or alpha <= 0 or not 0 <= dropout < 1:
        raise ConfigError("an adapter needs rank >= 1, alpha > 0 and 0 <= dropout < 1")
    names = list(linear_layers(base_model, first_layer)) if first_layer >= 0 else []
    if not names:
        raise ConfigError(f"the encoder has no layer {first_layer} to adapt; they count from 0")
    if target_modules:
        names = [name for target in target_modules for name in _ending_in(target, names)]
    config = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=names)
    inject_adapter_in_model(config, base_model, _NAME)
    for name in names:  # or each input is copied to fp32, only for autocast to round it again
        base_model.get_submodule(name).cast_input_dtype_enabled = False
    base_model.train(base_model.training)  # new modules start in training mode


def _ending_in(target: str, names: list[str]) -> list[str]:
    if found := [name for name in names if name.endswith(f".{target}")]:
        return found
    known = ", ".join(sorted({name.rpartition(".")[2] for name in names}))
    raise ConfigError(f"the encoder has no linear layer {target!r} to adapt; it has {known}")


@torch.no_grad()
def continue_lora(base_model: Any, saved: Factors) -> bool:
    """Move a saved adapter out of the weights that it was merged into, and into the new adapter.

    Returns False if the new one has another rank, or leaves out some of its layers.
    """
    new = _factors(base_model)
    if any(name not in new or new[name][0].shape != saved[name][0].shape for name in saved):
        return False
    for name, (down, up) in saved.items():
        layer = base_model.get_submodule(name)
        _add_update(layer.get_base_layer(), down, -up)
        layer.lora_A[_NAME].weight.copy_(down)
        layer.lora_B[_NAME].weight.copy_(up.float() / layer.scaling[_NAME])
    return True


def merge_lora(base_model: Any) -> None:
    """Put plain linear layers, with the update added, in place of peft's."""
    for name, factors in _factors(base_model).items():
        linear = base_model.get_submodule(name).get_base_layer()
        _add_update(linear, *factors)
        base_model.set_submodule(name, linear)


def save_adapter(
    folder: Path, transformer: Any, base: Base, head: dict[str, Tensor], beneath: Factors
) -> None:
    """`head` holds the trained weights of a masked LM's head, by their stock names.

    An earlier adapter `beneath` this one is saved with it: side by side, their updates add up.
    """
    weights = {f"head:{name}": weight for name, weight in head.items()}
    adapters = beneath, _factors(transformer.base_model)
    for name in adapters[0] | adapters[1]:
        parts = [each[name] for each in adapters if name in each]
        weights[f"down:{name}"] = torch.cat([down.cpu() for down, _ in parts])
        weights[f"up:{name}"] = torch.cat([up.cpu() for _, up in parts], dim=1)
    transformer.config.save_pretrained(folder)  # it has the dropout that MC dropout will use
    save_file(weights, folder / ADAPTER_WEIGHTS)
    write_json(folder / ADAPTER, {"base": base._asdict()})


def apply_saved_adapters(transformer: Any, folders: list[Path], missing: list[str]) -> list[str]:
    """Merge the adapters and load their heads. Returns the weights that are still `missing`."""
    own = transformer.state_dict(keep_vars=True)
    loaded = set()
    for folder in folders:
        weights = load_file(folder / ADAPTER_WEIGHTS)
        for name, factors in saved_factors(folder).items():
            _add_update(transformer.base_model.get_submodule(name), *factors)
        for name in own:  # an estimator has no use for a masked LM's head
            if f"head:{name}" in weights:
                own[name].data = weights[f"head:{name}"].view_as(own[name])
                loaded.add(own[name])
    return [name for name in missing if own[name] not in loaded]


def saved_factors(folder: Path) -> Factors:
    weights = load_file(folder / ADAPTER_WEIGHTS)
    names = (key.removeprefix("down:") for key in weights if key.startswith("down:"))
    return {name: (weights[f"down:{name}"], weights[f"up:{name}"]) for name in names}


def _factors(base_model: Any) -> Factors:
    """As they are saved: in fp16, which halves the file and is still finer than scoring in bf16."""
    return {
        name: (
            module.lora_A[_NAME].weight.detach().half(),
            (module.lora_B[_NAME].weight.detach() * module.scaling[_NAME]).half(),
        )
        for name, module in base_model.named_modules()
        if hasattr(module, "lora_A")
    }


def _add_update(linear: nn.Linear, down: Tensor, up: Tensor) -> None:
    # Not in place: a training model may share the weight.
    weight = linear.weight.data
    with torch.autocast(weight.device.type, enabled=False):
        linear.weight.data = torch.addmm(weight, up.to(weight), down.to(weight))


def leave_frozen_out_of_state(model: nn.Module) -> None:
    """Checkpoints then hold what trains. The rest is read from the base encoder at each start."""
    model.register_state_dict_post_hook(_drop_frozen)
    model.register_load_state_dict_pre_hook(_supply_frozen)


def _drop_frozen(model: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    for name in _frozen(model):
        del state[prefix + name]


def _supply_frozen(model: nn.Module, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    state.update({prefix + name: weight for name, weight in _frozen(model).items()})


def _frozen(model: nn.Module) -> dict[str, Tensor]:
    parameters = model.named_parameters(remove_duplicate=False)
    return {name: weight for name, weight in parameters if not weight.requires_grad}
