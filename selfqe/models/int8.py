"""int8 on a CPU, through PyTorch's oneDNN kernels.

PyTorch's ready-made dynamic quantisation scales a whole batch by one number, which would make a
segment's score depend on its neighbours. Here each token has a scale of its own.
"""

import torch
from torch import Tensor, nn

from selfqe.errors import ConfigError
from selfqe.models.encoder import PackedModel

_ZERO = 128  # the fast kernels take unsigned inputs only
_STEPS = 126  # on each side of zero; not 127, which rounding could overshoot


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        # Without VNNI, oneDNN adds pairs of products in 16 bits, which 8-bit weights overflow.
        steps = _STEPS if torch.cpu._is_vnni_supported() else _STEPS // 2
        weight, scales = _by_row(linear.weight.detach().float(), steps)
        self.packed = torch.ops.onednn.qlinear_prepack((weight.short() - _ZERO).char(), None)
        self.scales = scales.squeeze(1)  # [outputs]
        self.zero_points = torch.zeros(linear.out_features, dtype=torch.long)
        self.bias = linear.bias.detach()
        self.out_features = linear.out_features

    def forward(self, inputs: Tensor) -> Tensor:
        rows, scales = _by_row(inputs, _STEPS)
        products = torch.ops.onednn.qlinear_pointwise(
            rows, 1.0, _ZERO, self.packed, self.scales, self.zero_points,
            None, 1.0, 0, inputs.dtype, "none", [], "",
        )  # fmt: skip
        return torch.addcmul(self.bias, products, scales, out=products)


def quantize(model: PackedModel) -> None:
    """Replace the linear layers of the encoder, in place. Embeddings and heads stay as they are."""
    if model.device.type != "cpu" or not torch.cpu._is_avx2_supported():
        raise ConfigError("int8 needs an x86 CPU with AVX2; use precision auto")
    for parent in list(model.transformer.base_model.encoder.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child))


def _by_row(values: Tensor, steps: int) -> tuple[Tensor, Tensor]:
    """[..., D] -> uint8 [..., D] around _ZERO, and the scale of each row [..., 1]."""
    largest = torch.maximum(values.amax(-1, keepdim=True), -values.amin(-1, keepdim=True))
    scales = largest.clamp(min=1e-6) / steps
    shifted = values.to(torch.float32, copy=True).mul_(1 / scales.float()).add_(_ZERO + 0.5)
    return shifted.to(torch.uint8), scales
