"""The code that GPUs take, run on a simulated one."""

import os
import subprocess
import sys

import pytest
import simulated_gpu
import torch
from model_batches import (
    SEGMENTS,
    assert_close_in_16_bits,
    loss_and_gradients,
    masked_batch,
    packed_batch,
)
from simulated_gpu import APPLE, T4, simulate

import selfqe
from selfqe.encoding.packing import to_device
from selfqe.errors import ModelError
from selfqe.models import attention, devices
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.estimator import Estimator
from selfqe.models.heads import HeadsConfig
from selfqe.models.masked_lm import MaskedLM
from selfqe.segments import Segment

BF16, FP16 = torch.bfloat16, torch.float16
OF_MANY_LENGTHS = [Segment("Save", "Datei " * words) for words in range(20, 40)]


@pytest.mark.parametrize("family", ["bert", "xlm-roberta", "distilbert", "electra", "modernbert"])
@pytest.mark.parametrize("fill", [False, True])
def test_the_flash_branch_equals_the_portable_one(tiny, family, fill):
    model, batch = (
        MaskedLM.load(tiny(family)),
        masked_batch(load_pair_encoder(tiny(family)), fill=fill),
    )
    portable, vectors = loss_and_gradients(model, batch), model.encode(batch.tokens)
    before = dict(simulated_gpu.calls)
    with simulate():
        flash = loss_and_gradients(model, batch, FP16)
        assert simulated_gpu.calls == {name: count + 2 for name, count in before.items()}
        with torch.autocast("cpu", FP16):
            torch.testing.assert_close(
                model.encode(batch.tokens).float(), vectors, atol=0.02, rtol=0
            )
    assert flash[0] == pytest.approx(portable[0], rel=1e-3)
    assert (flash[1] - portable[1]).norm() < 0.01 * portable[1].norm()


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_without_flash_a_gpu_takes_many_lengths_in_one_call(tiny, family, monkeypatch):
    model, encoder = MaskedLM.load(tiny(family)), load_pair_encoder(tiny(family))
    mixed = masked_batch(encoder, SEGMENTS + OF_MANY_LENGTHS, fill=True)
    expected = loss_and_gradients(model, mixed)
    with simulate(T4):
        torch.testing.assert_close(loss_and_gradients(model, mixed), expected, atol=1e-5, rtol=1e-4)
        assert_close_in_16_bits(loss_and_gradients(model, mixed, FP16), expected)
        calls, attend = [], attention._attend
        monkeypatch.setattr(attention, "_attend", lambda *x: calls.append(x) or attend(*x))
        model(masked_batch(encoder, OF_MANY_LENGTHS))
    assert len(calls) == 2  # one for each layer


@pytest.mark.parametrize("family", ["bert", "modernbert"])
def test_apples_gpus_never_ask_fused_attention_for_dropout(tiny, family, monkeypatch):
    model = MaskedLM.load(tiny(family), dropout=1e-9)
    batch = masked_batch(load_pair_encoder(tiny(family)), SEGMENTS + OF_MANY_LENGTHS)
    expected = loss_and_gradients(model, batch)
    monkeypatch.delattr(attention, "scaled_dot_product_attention")
    with simulate(APPLE):
        torch.testing.assert_close(
            loss_and_gradients(model.train(), batch), expected, atol=1e-5, rtol=1e-4
        )


@pytest.mark.parametrize(
    ("capability", "dtype", "flash"),
    [
        ((6, 0), torch.float32, False),
        ((7, 0), FP16, False),
        ((7, 5), FP16, False),
        ((9, 0), BF16, True),
    ],
)
def test_each_generation_of_cuda_card_gets_its_precision(capability, dtype, flash, monkeypatch):
    monkeypatch.setattr(devices, "_find_abilities", devices._find_abilities.__wrapped__)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    monkeypatch.setattr(torch.backends.cuda, "is_flash_attention_available", lambda: True)
    assert devices.pick_dtype("auto", torch.device("cuda")) == dtype
    assert attention.has_flash_attention(torch.device("cuda")) == flash


@pytest.mark.parametrize("family", ["bert", "deberta-v2", "modernbert"])
def test_fp16_scores_follow_fp32(tiny, family):
    texts = zip(
        *((each.source, each.translation) for each in SEGMENTS + OF_MANY_LENGTHS), strict=True
    )
    texts = list(map(list, texts))
    expected = selfqe.load(tiny(family), precision="fp32", device="cpu").score(*texts)
    with simulate(T4):
        model = selfqe.load(tiny(family), device="cpu")
        results = model.score(*texts)
    assert model.scorer.model.transformer.dtype == FP16
    assert [each.score for each in results] == pytest.approx(
        [each.score for each in expected], rel=0.02
    )


def test_a_model_that_overflows_fp16_gives_an_error_and_no_score(tiny, tmp_path):
    model = MaskedLM.load(tiny("bert"))
    model.transformer.bert.encoder.layer[0].output.dense.bias.data[0] = 1e5
    model.save(tmp_path, load_pair_encoder(tiny("bert")).tokenizer)
    with pytest.raises(ModelError, match="too large for fp16"):
        selfqe.load(tmp_path, precision="fp16", device="cpu").score(["Save"], ["Datei"])


@pytest.mark.parametrize("gpu", [simulated_gpu.A100, T4])
def test_a_training_step_reads_nothing_back_from_the_device(tiny, gpu):
    """The meta device has no values, so whatever would wait for a GPU fails on it."""
    encoder, meta = load_pair_encoder(tiny("bert")), torch.device("meta")
    packed = packed_batch(encoder)
    words, pairs = len(packed.translation.pairs), len(SEGMENTS)
    sizes = {
        "sentence": pairs,
        "iob": words,
        "gaps": words + pairs,
        "source": len(packed.source.pairs),
    }
    estimator = Estimator.on_encoder(tiny("bert"), HeadsConfig(list(sizes), "hter"), BF16)
    masked_lm = MaskedLM.load(tiny("bert"), BF16)
    masked_lm.cut_vocabulary(packed.tokens.ids.numpy())
    labels = {head: torch.zeros(size, device=meta) for head, size in sizes.items()}
    packed = to_device(packed, meta)
    with simulate(gpu), pytest.MonkeyPatch.context() as patch:
        patch.setattr(torch, "is_autocast_enabled", lambda kind: False)
        masked_lm.to(meta).train()(to_device(masked_batch(encoder), meta)).sum().backward()
        hidden = estimator.to(meta).train().encode(packed.tokens).float()
        outputs = estimator.heads(hidden, packed, torch.empty(pairs, 0, device=meta))
        sum(estimator.losses(outputs, labels, packed.translation.counts, 2.0).values()).backward()
    for model in (estimator, masked_lm.transformer.base_model):
        assert all(each.grad is not None for each in model.parameters())


@pytest.mark.slow
def test_a_machine_without_a_compiler_says_so_once():
    code = "import torch; from selfqe.models.devices import can_compile as f\n"
    code += "assert not f(torch.device('cpu')) and not f(torch.device('cpu'))"
    environment = os.environ | {"CXX": "/no/such/compiler"}
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("cannot compile the model") == 1


TWO_RANKS = """
import sys, torch, simulated_gpu
from model_batches import SEGMENTS, assert_close_in_16_bits, loss_and_gradients, masked_batch
from selfqe.models.devices import can_compile
from selfqe.models.encoder import load_pair_encoder
from selfqe.models.masked_lm import MaskedLM

folder, meeting, rank = sys.argv[1], sys.argv[2], int(sys.argv[3])
torch.distributed.init_process_group("gloo", f"file://{meeting}", rank=rank, world_size=2)
encoder = load_pair_encoder(folder)
eager, compiled = (MaskedLM.load(folder, dropout=0.0).train() for _ in range(2))
assert can_compile(compiled.device)
compiled.compile_for_training(None)
shared = torch.nn.parallel.DistributedDataParallel(compiled, gradient_as_bucket_view=True)
for copies in (1, 20):
    parts = SEGMENTS[:2] * copies, SEGMENTS[2:] * copies
    batches = [masked_batch(encoder, part, fill=True) for part in parts]
    before = simulated_gpu.calls["backward"]
    loss, gradients = loss_and_gradients(shared, batches[rank], torch.bfloat16)
    assert simulated_gpu.calls["backward"] == before + 2
    with simulated_gpu.simulate(simulated_gpu.devices.Abilities()):
        portable = [loss_and_gradients(eager, batch) for batch in batches]
    mean = (portable[0][1] + portable[1][1]) / 2
    assert_close_in_16_bits((loss, gradients), (portable[rank][0], mean))
torch.distributed.destroy_process_group()
"""


@pytest.mark.slow
def test_flash_inductor_and_two_ranks_together_equal_the_portable_path(tiny, tmp_path):
    environment = os.environ | simulated_gpu.environment(tmp_path)
    command = [sys.executable, "-c", TWO_RANKS, tiny("bert"), tmp_path / "meeting"]
    ranks = [subprocess.Popen([*command, rank], env=environment) for rank in "01"]
    try:
        assert [rank.wait(600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
