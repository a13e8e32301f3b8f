import os
import subprocess
import sys

import numpy as np
import pytest
import torch
from support import SAMPLE

import selfqe
from selfqe.models.int8 import Int8Linear

pytestmark = pytest.mark.skipif(not torch.cpu._is_avx2_supported(), reason="needs AVX2")


@pytest.fixture(autouse=True)
def no_gradients():
    with torch.no_grad():
        yield


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_each_row_has_a_scale_of_its_own(dtype):
    torch.manual_seed(0)
    linear = torch.nn.Linear(64, 32).to(dtype)
    inputs = (torch.randn(1, 4, 64) * torch.tensor([[0], [0.01], [1], [1000]])).to(dtype)
    quantised = Int8Linear(linear)
    errors = (quantised(inputs) - linear(inputs)).norm(dim=2) / linear(inputs).norm(dim=2)
    assert errors.max() < 0.03
    assert torch.equal(quantised(inputs)[:, :3], quantised(inputs[:, :3]))


def error_of(quantised, linear, inputs):
    return (quantised(inputs) - linear(inputs)).norm()


def test_evening_out_a_large_channel_lessens_the_error():
    torch.manual_seed(0)
    linear, sizes = torch.nn.Linear(64, 32), torch.tensor([30.0] + [1] * 63)
    inputs = torch.randn(1, 50, 64) * sizes
    plain, evened = (Int8Linear(linear, each) for each in (torch.ones(64), sizes.sqrt()))
    assert error_of(evened, linear, inputs) < 0.8 * error_of(plain, linear, inputs)


def test_a_floor_lessens_the_error():
    torch.manual_seed(0)
    linear = torch.nn.Linear(512, 32)
    inputs = torch.nn.functional.gelu(torch.randn(1, 50, 512) ** 3)
    plain, floored = (Int8Linear(linear, floor=floor) for floor in (None, -0.171))
    assert error_of(floored, linear, inputs) < 0.8 * error_of(plain, linear, inputs)


def test_int8_scores_follow_fp32(masked_lm, estimator):
    texts = [(SAMPLE / name).read_text("utf-8").splitlines() for name in ("dev.src", "dev.mt")]
    for folder in (masked_lm, estimator):
        scores = [
            [each.score for each in selfqe.load(folder, precision=name, device="cpu").score(*texts)]
            for name in ("fp32", "int8")
        ]
        assert scores[0] != scores[1]
        assert np.corrcoef(scores)[0, 1] > 0.98


WITHOUT_VNNI = """
import torch
from selfqe.models.int8 import Int8Linear
torch.cpu._is_vnni_supported = lambda: False
linear, inputs = torch.nn.Linear(64, 32), torch.ones(4, 64)
torch.set_grad_enabled(False)
torch.nn.init.ones_(linear.weight)
torch.testing.assert_close(Int8Linear(linear)(inputs), linear(inputs))
"""


@pytest.mark.slow
def test_the_largest_products_do_not_overflow_without_vnni():
    """oneDNN picks its instructions once, so this needs a process of its own."""
    environment = os.environ | {"ONEDNN_MAX_CPU_ISA": "AVX2"}
    subprocess.run([sys.executable, "-c", WITHOUT_VNNI], env=environment, check=True)
