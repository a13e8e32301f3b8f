"""int8 on a CPU, through PyTorch's oneDNN kernels.

PyTorch's ready-made dynamic quantisation scales a whole batch by one number, which would make a
segment's score depend on its neighbours. Here each token has a scale of its own.
"""

import torch
from torch import Tensor, nn

from selfqe.encoding.packing import pack
from selfqe.encoding.pieces import PairEncoder
from selfqe.errors import ConfigError
from selfqe.models.architectures import PACKED_FAMILIES, PADDED_FAMILIES
from selfqe.models.encoder import PackedModel
from selfqe.models.layers import linear_layers
from selfqe.segments import Segment

_STEPS = 127  # on each side of zero
_LEAST_GELU = -0.171
# Which channels are large depends on the model, and hardly on the text.
_PROBE = Segment(
    "Save the file before you close the window.",
    "Speichern Sie die Datei, bevor Sie das Fenster schließen.",
)


class Int8Linear(nn.Module):
    """Inputs become unsigned, as the fast kernels need, in one of two ways.

    They are divided by `channels` [inputs], which multiplies the weights, and centred on 128. Or,
    if they are known to have a `floor`, they count from there, which halves the step.
    """

    def __init__(
        self, linear: nn.Linear, channels: Tensor | float = 1, floor: float | None = None
    ) -> None:
        super().__init__()
        weight = linear.weight.detach().float() * channels  # [outputs, inputs]
        # Without VNNI, oneDNN adds pairs of products in 16 bits, which 8-bit weights overflow.
        scales = _by_row(weight.abs(), _STEPS if torch.cpu._is_vnni_supported() else _STEPS // 2)
        steps = (weight / scales).round()
        self.packed = torch.ops.onednn.qlinear_prepack(steps.char(), None)
        self.scales = scales.squeeze(1)  # [outputs]
        self.zero_points = torch.zeros(linear.out_features, dtype=torch.long)
        bias = 0 if linear.bias is None else linear.bias
        self.bias = (bias + (floor or 0) * steps.sum(1) * self.scales).to(linear.weight.dtype)
        self.channels, self.floor = channels, floor

    def forward(self, inputs: Tensor) -> Tensor:
        values = inputs.to(torch.float32, copy=True)
        if self.floor is None:
            zero, scales = _STEPS + 1, _by_row(values.mul_(1 / self.channels).abs(), _STEPS)
        else:
            zero, scales = 0, _by_row(values.sub_(self.floor), 2 * _STEPS)
        # Through int16, since PyTorch's direct conversion takes four times as long.
        rows = values.mul_(1 / scales).add_(zero + 0.5).to(torch.int16).to(torch.uint8)
        products = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, zero, self.packed, self.scales, self.zero_points,
            None, 1.0, 0, inputs.dtype, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self.bias, products, scales.to(inputs.dtype), out=products)


@torch.no_grad()
def quantize(model: PackedModel, encoder: PairEncoder) -> None:
    """Replace the linear layers of the encoder, in place. Embeddings and heads stay as they are."""
    if model.device.type != "cpu" or not torch.cpu._is_avx2_supported():
        raise ConfigError("int8 needs an x86 CPU with AVX2; use precision auto")
    base_model = model.transformer.base_model
    if base_model.config.model_type not in (*PACKED_FAMILIES, *PADDED_FAMILIES):
        raise ConfigError(
            f"int8 is not available for {base_model.config.model_type}; use precision auto"
        )
    linears = linear_layers(base_model)
    sizes = _input_sizes(model, encoder, list(linears.values()))
    has_gelu = getattr(base_model.config, "hidden_act", None) == "gelu"
    for name, linear in linears.items():
        if has_gelu and name.endswith("output.dense") and "attention" not in name:
            quantized = Int8Linear(linear, floor=_LEAST_GELU)
        else:
            # A few channels are 20 times the rest, and would leave those a dozen steps. The root
            # shares that out between inputs and weights.
            size = sizes[linear]
            quantized = Int8Linear(linear, (size / size.median()).clamp(min=1).sqrt())
        base_model.set_submodule(name, quantized)


def _input_sizes(
    model: PackedModel, encoder: PairEncoder, linears: list[nn.Linear]
) -> dict[nn.Module, Tensor]:
    """The root mean square of each input channel of each layer."""
    sizes: dict[nn.Module, Tensor] = {}

    def record(linear: nn.Module, inputs: tuple[Tensor]) -> None:
        # DeBERTa calls some layers again, for its positions.
        sizes.setdefault(linear, inputs[0].float().square().mean(dim=(0, 1)).sqrt().clamp(min=1e-6))

    for linear in linears:  # the hooks go with the layers
        linear.register_forward_pre_hook(record)
    model.eval().encode(pack([encoder.encode(_PROBE)], encoder.layout).tokens)
    return sizes


def _by_row(magnitudes: Tensor, steps: int) -> Tensor:
    """The size of a step in each row: [..., D] -> [..., 1]."""
    return magnitudes.amax(-1, keepdim=True).clamp(min=1e-6) / steps
