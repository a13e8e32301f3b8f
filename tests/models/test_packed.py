"""The packed encoder against the stock padded one, and compiling it."""

from itertools import pairwise

import pytest
import simulated_gpu
import torch
from model_batches import SEGMENTS, assert_close_in_16_bits, loss_and_gradients, masked_batch
from torch._dynamo.testing import CompileCounterWithBackend
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForMaskedLM

from selfqe.errors import ConfigError
from selfqe.models import attention
from selfqe.models.devices import pick_device, pick_dtype
from selfqe.models.encoder import PackedModel, load_pair_encoder
from selfqe.models.lm_head import Head
from selfqe.models.masked_lm import MaskedLM
from selfqe.segments import Segment

BF16 = torch.bfloat16
CUDA = torch.device("cuda")
needs_flash = pytest.mark.skipif(
    not (torch.cuda.is_available() and attention.has_flash_attention(CUDA)),
    reason="needs a GPU with flash attention",
)


@pytest.fixture(params=["tiny_bert", "tiny_xlmr"])
def folder(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def fresh_compiler():
    yield
    torch.compiler.reset()


@pytest.mark.parametrize("fill", [False, True])
def test_loss_and_gradients_equal_the_stock_padded_models(folder, fill):
    encoder = load_pair_encoder(folder)
    batch = masked_batch(encoder, SEGMENTS, fill)
    loss, gradients = loss_and_gradients(MaskedLM.load(folder), batch)

    inputs = encoder.tokenizer(
        [[each.translation, each.source] for each in SEGMENTS], padding=True, return_tensors="pt"
    )
    bounds = list(pairwise(batch.tokens.boundaries.tolist()))[: len(SEGMENTS)]
    rows = [batch.tokens.ids[start:end] for start, end in bounds]
    hidden = pad_sequence(rows, batch_first=True) == encoder.layout.mask_id
    labels = inputs.input_ids.masked_fill(~hidden, -100)
    inputs.input_ids[hidden] = encoder.layout.mask_id
    stock = AutoModelForMaskedLM.from_pretrained(folder, attn_implementation="eager")
    stock_loss = stock(**inputs, labels=labels).loss
    stock_loss.backward()

    assert loss == pytest.approx(stock_loss.item(), abs=1e-5)
    expected = torch.cat([each.grad.flatten() for each in stock.parameters()])
    torch.testing.assert_close(gradients, expected, atol=1e-5, rtol=1e-4)


def test_a_padded_vocabulary_changes_neither_loss_nor_gradients():
    torch.manual_seed(0)
    decoder, hidden, labels = torch.nn.Linear(8, 70), torch.randn(5, 8), torch.arange(65, 70)
    padded = Head([], decoder.weight, decoder.bias).logits(hidden, padded=True)
    assert padded.shape == (5, 128)
    results = []
    for logits in (padded, decoder(hidden)):
        loss = torch.nn.functional.cross_entropy(logits, labels)
        results.append([loss, *torch.autograd.grad(loss, [decoder.weight, decoder.bias])])
    torch.testing.assert_close(*results)


@pytest.fixture
def compilations(monkeypatch, fresh_compiler):
    """Makes `torch.compile` trace without generating code, and refuse graph breaks."""
    counter, compile_ = CompileCounterWithBackend("aot_eager"), torch.compile
    monkeypatch.setattr(
        torch, "compile", lambda code, mode: compile_(code, backend=counter, fullgraph=True)
    )
    return counter


def batches_of_varied_shapes(folder):
    """The counts of tokens and of hidden pieces vary, and so does the longest pair."""
    encoder = load_pair_encoder(folder)
    for words, more in ((1, 0), (60, 0), (60, 150)):
        segments = [Segment("Save", "Datei " * words)] * 31 + [Segment("Save", "Datei " * more)]
        yield masked_batch(encoder, segments, fill=True)


@pytest.mark.slow
@pytest.mark.parametrize("family", ["bert", "distilbert", "electra", "modernbert"])
def test_the_flash_path_compiles_once_for_all_shapes_and_jobs(tiny, family, compilations):
    with simulated_gpu.simulate():
        for _ in range(2):
            model = MaskedLM.load(tiny(family)).train()
            model.compile_for_training(None)
            for batch in batches_of_varied_shapes(tiny(family)):
                loss_and_gradients(model, batch, BF16)
    assert compilations.frame_count == 2  # the layers and the head
    assert "_flash_attention_forward" in compilations.graphs[0].code


@pytest.mark.slow
def test_an_adapter_and_a_cut_vocabulary_compile_whole(tiny_bert, compilations):
    batches = list(batches_of_varied_shapes(tiny_bert))
    model = MaskedLM.for_training(tiny_bert, dropout=0)
    model.cut_vocabulary(
        torch.cat([*(x.tokens.ids for x in batches), batches[0].labels[:1]]).numpy()
    )
    model.add_adapter()
    with simulated_gpu.simulate():
        eager = [loss_and_gradients(model.train(), batch, BF16) for batch in batches]
        model.compile_for_training(None)
        for batch, expected in zip(batches, eager, strict=True):
            assert_close_in_16_bits(loss_and_gradients(model, batch, BF16), expected)
    assert compilations.frame_count == 2


def test_on_the_portable_path_only_the_head_compiles_and_once(tiny_xlmr, compilations):
    eager, compiled = MaskedLM.load(tiny_xlmr), MaskedLM.load(tiny_xlmr)
    compiled.compile_for_training(None)
    for batch in batches_of_varied_shapes(tiny_xlmr):
        torch.testing.assert_close(*(loss_and_gradients(each, batch) for each in (compiled, eager)))
    assert compilations.frame_count == 1


def test_no_layer_is_swapped_for_a_kernel_from_the_hub(folder):
    assert not MaskedLM.load(folder).train().transformer.use_kernels


def test_flash_attention_is_not_given_heads_that_it_refuses():
    assert attention.flash_takes(64) and not attention.flash_takes(26)


def test_unknown_devices_and_precisions_are_refused():
    for name in ("gpu0", "cuda:99"):
        with pytest.raises(ConfigError, match=name):
            pick_device(name)
    with pytest.raises(ConfigError, match="fp8"):
        pick_dtype("fp8", pick_device("cpu"))


@pytest.mark.cuda
@needs_flash
@pytest.mark.parametrize("fill", [False, True])
@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "modernbert"])
def test_flash_attention_equals_the_portable_path(tiny, family, fill, monkeypatch):
    folder = tiny(family)
    batch = masked_batch(load_pair_encoder(folder), SEGMENTS, fill)
    on_cpu = loss_and_gradients(MaskedLM.load(folder), batch)
    model = MaskedLM.load(folder).to(CUDA)
    with monkeypatch.context() as patch:
        patch.delattr(attention, "_attend")
        flash = loss_and_gradients(model, batch, BF16)
    monkeypatch.setattr(PackedModel, "_uses_flash", lambda self: False)
    assert_close_in_16_bits(flash, loss_and_gradients(model, batch, BF16))
    assert_close_in_16_bits(flash, loss_and_gradients(model, batch, torch.float16))
    assert_close_in_16_bits(flash, on_cpu)


@pytest.mark.cuda
@needs_flash
@pytest.mark.parametrize("mode", [None, "reduce-overhead"])
def test_compiled_training_equals_eager(folder, mode, fresh_compiler):
    encoder = load_pair_encoder(folder)
    eager, compiled = (MaskedLM.load(folder, dropout=0.0).to(CUDA).train() for _ in range(2))
    compiled.compile_for_training(mode)
    for copies in (1, 20) * 3:  # a CUDA graph is warmed up, recorded, and only then replayed
        batch = masked_batch(encoder, SEGMENTS * copies, fill=True)
        assert_close_in_16_bits(*(loss_and_gradients(x, batch, BF16) for x in (compiled, eager)))
