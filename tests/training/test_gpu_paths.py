"""What a job does on a GPU, run on the CPU."""

import gc
import multiprocessing
import os
import pickle
import threading
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest
import simulated_gpu
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from pytorch_lightning import Trainer
from pytorch_lightning.plugins import MixedPrecision
from training.harness import (
    FP32,
    Forked,
    assert_same_to_rounding,
    for_new_processes,
    history,
    srun,
    succeed,
    weights,
)

from selfqe.encoding.bundles import Bundle
from selfqe.jobs import loop, pacing
from selfqe.jobs.entry import compose_job
from selfqe.jobs.hardware import Hardware
from selfqe.labelling import sources
from selfqe.labelling.helpers import helpers_on
from selfqe.models import devices, footprint
from selfqe.models.masked_lm import MaskedLM
from selfqe.training import QEModule

CPU = torch.device("cpu")
EXACT = [FP32, "dropout=0"]


@pytest.fixture
def train(selfqe, quick):
    return lambda *more, folder="job": selfqe("train", *quick, *more, f"hydra.run.dir={folder}")


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    st.lists(
        st.tuples(
            st.lists(st.integers(0, 5), max_size=3),
            st.sampled_from([torch.bool, torch.int32, torch.int64, torch.float32]),
        )
    )
)
def test_a_bundle_is_one_tensor_and_gives_back_all(kinds):
    tensors = [(9 * torch.rand(shape)).to(dtype) for shape, dtype in kinds]
    bundle = Bundle.of({"tensors": tensors, "other": (1, "a")})
    assert b"torch.storage" not in bundle.outline
    opened = bundle.open(CPU)
    assert opened["other"] == (1, "a")
    torch.testing.assert_close(opened["tensors"], tensors, atol=0, rtol=0)


def few_files():
    import resource

    resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))


@pytest.mark.slow
def test_many_micro_batches_need_few_file_descriptors(train, quick):
    recipe = ["batch_size=128", "micro_batch_size=1", "trainer.max_steps=2"]
    train(*recipe, folder="alone").json()
    succeed(
        Forked("train", *quick, *recipe, "loader.workers=2", "hydra.run.dir=job", before=few_files)
    )
    torch.testing.assert_close(weights("job"), weights("alone"), atol=0, rtol=0)


def run_out_of_memory(most_pairs=2):
    """From the second step on, and in the middle of the backward pass."""
    original = QEModule.loss

    def fail(_):
        raise torch.OutOfMemoryError("CUDA out of memory")

    def loss(module, examples):
        pairs = len(examples.masked.tokens.boundaries) - 1
        result = original(module, examples)
        last_rank = module.global_rank == module.trainer.world_size - 1
        if last_rank and module.global_step and pairs > most_pairs:
            first = module.model.transformer.get_input_embeddings().weight
            result = result + 0 * (doomed := first.sum())
            doomed.grad_fn.register_prehook(fail)
            doomed.grad_fn._set_sequence_nr(0)  # so that the other gradients come before it
        return result

    return loss


@pytest.mark.parametrize("workers", [0, 2])
def test_running_out_of_memory_halves_the_micro_batch_and_changes_nothing(
    train, monkeypatch, workers
):
    train(*EXACT, folder="roomy").json()
    monkeypatch.setattr(QEModule, "loss", run_out_of_memory())
    job = train(*EXACT, f"loader.workers={workers}")
    assert job.json() and job.err.count("Out of memory") == 2
    assert "micro_batch_size=2" in job.err
    assert_same_to_rounding("job", "roomy")


@pytest.mark.parametrize("fails", [False, True])
def test_no_loader_process_outlives_its_job(train, monkeypatch, fails):
    if fails:
        monkeypatch.setattr(QEModule, "loss", run_out_of_memory(most_pairs=0))
    before = set(multiprocessing.active_children())
    assert train("loader.workers=2").status == fails
    assert set(multiprocessing.active_children()) <= before


def test_a_pair_that_never_fits_is_one_line(train, monkeypatch):
    monkeypatch.setattr(QEModule, "loss", run_out_of_memory(most_pairs=0))
    assert "out of memory with one pair at a time" in train().refusal()


def cramp_the_last_rank():
    QEModule.loss = run_out_of_memory()


@pytest.mark.slow
def test_one_rank_may_run_out_of_memory_alone(train, quick, monkeypatch):
    for_new_processes(monkeypatch)
    train(*EXACT, folder="roomy").json()
    succeed(*srun("train", *quick, *EXACT, "hydra.run.dir=job", before=cramp_the_last_rank))
    assert_same_to_rounding("job", "roomy")


def test_the_micro_batch_follows_free_memory(tiny_bert, monkeypatch):
    model, sizes = MaskedLM.load(tiny_bert), []
    for free in (1e9, 1e8):
        monkeypatch.setattr(footprint, "free_memory", lambda _, free=free: free)
        sizes.append(footprint.fitting_micro_batch(model, 50, CPU))
    assert sizes[0] / sizes[1] == pytest.approx(10, rel=0.05)


@pytest.mark.parametrize(
    ("gpu", "precision"),
    [
        (simulated_gpu.A100, "bf16-mixed"),
        (simulated_gpu.T4, "16-mixed"),
        (simulated_gpu.APPLE, "32-true"),
    ],
)
def test_each_gpu_trains_in_its_fastest_precision(train, gpu, precision):
    with simulated_gpu.simulate(gpu):
        assert Hardware.of({}).precision == precision
        assert train().json()["step"] == 4


def test_fp16_scales_its_gradients_and_logs_them_unscaled(train, monkeypatch):
    def in_fp16(**options):  # on a CPU, Lightning itself would choose bf16
        options["plugins"] += [MixedPrecision("16-mixed", "cpu", torch.amp.GradScaler("cpu", 256))]
        return Trainer(**options | {"precision": None})

    recipe = ["dropout=0", "optimizer._target_=torch.optim.SGD", "optimizer.lr=0.1"]
    train(*recipe, FP32, folder="fp32").json()
    monkeypatch.setattr(loop, "Trainer", in_fp16)
    train(*recipe).json()
    for name in ("train/loss", "train/grad_norm"):
        assert history("job", name)[0] == pytest.approx(history("fp32", name)[0], rel=0.02)
    torch.testing.assert_close(weights("job"), weights("fp32"), atol=2e-3, rtol=0)


def test_without_a_compiler_auto_goes_on_and_says_so(train, monkeypatch):
    def no_compiler(*_, **__):
        raise RuntimeError("No working C++ compiler found")

    monkeypatch.setattr(torch, "compile", no_compiler)
    monkeypatch.setattr(loop, "can_compile", devices.can_compile.__wrapped__)
    monkeypatch.setattr(loop, "_PAIRS_TO_REPAY_COMPILING", 1)
    with simulated_gpu.simulate():
        job = train()
        assert job.json() and "runs uncompiled" in job.err
        assert "compile=auto" in train("compile=true", folder="forced").refusal()


def test_ranks_use_gloo_where_there_is_no_nccl(monkeypatch):
    for available, backend in ((True, "nccl"), (False, "gloo")):
        monkeypatch.setattr(torch.distributed, "is_nccl_available", lambda x=available: x)
        assert Hardware("cuda", 2, 1, "16-mixed").ddp_options()["process_group_backend"] == backend


def test_teachers_run_on_the_jobs_device_and_are_gone_before_training(
    train, masked_lm, monkeypatch
):
    loaded, load, fit = [], sources.load, loop.Loop.fit

    def noting(*names, device, **options):
        model = load(*names, device=device, **options)
        loaded.append((device, weakref.ref(model.scorer.model)))
        return model

    def checking(*arguments):
        gc.collect()
        assert [(device, model()) for device, model in loaded] == [(CPU, None)] * 2
        return fit(*arguments)

    monkeypatch.setenv("SELFQE_CACHE_DIR", str(Path("cache").resolve()))
    monkeypatch.setattr(sources, "load", noting)
    monkeypatch.setattr(loop.Loop, "fit", checking)
    helpers = [f"labels.teacher={masked_lm}", f"labels.rewriter={masked_lm}", "labels.limit=30"]
    assert train("experiment=student", *helpers).json()


def test_a_claimed_gpu_is_the_jobs_device():
    assert Hardware("cuda", [3, 5], 1, "bf16-mixed").device == torch.device("cuda", 3)


def test_a_translator_is_not_sent_to_the_ranks(monkeypatch):
    monkeypatch.setattr(
        "selfqe.labelling.translation.Translator", lambda *_, device, **__: (device, os)
    )
    job = compose_job("train", ["translator.name=some/model"], Path())
    with helpers_on(torch.device("cuda", 3)):
        assert job.settings.translator.model is job.settings.translator.model
        assert job.settings.translator.model[0] == torch.device("cuda", 3)
        assert pickle.loads(pickle.dumps(job)) == job  # a module cannot be pickled


def test_training_goes_on_while_the_best_model_is_written(train, monkeypatch):
    went_on, save, loss = threading.Event(), MaskedLM.save, QEModule.loss

    def slow_save(model, *arguments):
        assert went_on.wait(30)
        save(model, *arguments)

    def noting(module, examples):
        if module.global_step == 3:
            went_on.set()
        return loss(module, examples)

    monkeypatch.setattr(MaskedLM, "save", slow_save)
    monkeypatch.setattr(QEModule, "loss", noting)
    assert train("validate_every=2").json()


def count_collectives():
    """Writes the step of each call that makes the ranks wait for each other, but DDP's own."""
    steps, loss = [0], QEModule.loss
    QEModule.loss = lambda module, x: steps.append(module.global_step) or loss(module, x)
    for name in ("all_reduce", "broadcast", "broadcast_object_list", "barrier", "all_gather"):
        original = getattr(torch.distributed, name)

        def counting(*arguments, call=original, **options):
            with Path("calls").open("a") as file:
                file.write(f"{steps[-1]}\n")
            return call(*arguments, **options)

        setattr(torch.distributed, name, counting)
    ticks = iter(range(10**6))  # a quick GPU, whatever this machine's speed
    pacing.time = SimpleNamespace(monotonic=lambda: next(ticks) / 1e3)


@pytest.mark.slow
def test_most_steps_share_only_their_gradients(selfqe, quick, monkeypatch):
    for_new_processes(monkeypatch)
    recipe = ["trainer.max_steps=100", "trainer.log_every_n_steps=50", "hydra.run.dir=job"]
    succeed(*srun("train", *quick, *recipe, before=count_collectives))
    assert len({int(step) for step in Path("calls").read_text().split()} - {*range(50)}) <= 6


@pytest.mark.slow
def test_flash_attention_inductor_and_two_ranks_run_together(train, quick, monkeypatch, tmp_path):
    for_new_processes(monkeypatch)
    recipe = ["dropout=0", "trainer.precision=bf16-mixed", "trainer.log_every_n_steps=1"]
    train(*recipe, folder="portable").json()
    on_gpus = [*recipe, "compile=true", "hydra.run.dir=job"]
    succeed(*srun("train", *quick, *on_gpus, before=simulate_and_count))
    assert int(Path("flash_calls").read_text()) >= 4 * 2  # steps and layers
    for name in ("train/loss", "train/grad_norm"):
        ours, theirs = (dict(history(job, name)) for job in ("job", "portable"))
        assert ours == pytest.approx(theirs, rel=0.03)


def simulate_and_count():
    simulated_gpu.simulate_for_good()
    QEModule.on_train_end = lambda _: Path("flash_calls").write_text(
        str(simulated_gpu.calls["backward"])
    )
