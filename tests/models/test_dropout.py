import pytest
import torch

from selfqe.models.attention import packed_attention
from selfqe.models.dropout import Dropout, cpu_dropout
from selfqe.models.masked_lm import MaskedLM


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.1, 0.5])
def test_it_drops_its_share_and_scales_the_rest_and_their_gradients(rate, dtype):
    torch.manual_seed(0)
    ones = torch.ones(333, 301, dtype=dtype, requires_grad=True)
    output = cpu_dropout(ones, rate)
    output.sum().backward()
    assert (output == 0).float().mean() == pytest.approx(rate, abs=0.005)
    assert output.unique().tolist() == pytest.approx([0, 1 / (1 - rate)], rel=0.005)
    assert torch.equal(ones.grad, output)


def test_torchs_seed_decides_it_and_each_call_differs():
    def twice():
        torch.manual_seed(1)
        return [cpu_dropout(torch.ones(99), 0.5).tolist() for _ in range(2)]

    first, second = twice()
    assert first != second and [first, second] == twice()


def test_a_loaded_model_has_it_everywhere_and_off(tiny_bert):
    model = MaskedLM.load(tiny_bert, dropout=0.2)
    layers = [each for each in model.modules() if isinstance(each, torch.nn.Dropout)]
    assert {(type(each), each.p, each.training) for each in layers} == {(Dropout, 0.2, False)}
    assert layers[0](torch.ones(99)).all()


def test_attention_with_dropout_is_on_average_attention_without():
    torch.manual_seed(0)
    inputs = torch.randn(3, 1, 2, 11, 8)  # query, key and value, of sequences of 3, 3 and 5
    options = {"scaling": 0.5, "cu_seq_lens_q": None, "max_length_q": 5, "runs": ((2, 3), (1, 5))}

    def attend(rate):
        return packed_attention(None, *inputs, None, dropout=rate, **options)[0]

    draws = torch.stack([attend(0.1) for _ in range(1000)])
    assert not torch.allclose(draws[0], attend(0), atol=0.1)
    torch.testing.assert_close(draws.mean(0), attend(0), atol=0.1, rtol=0)
