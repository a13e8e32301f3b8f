"""Runs that are stopped, and go on."""

import errno
import os
import random
import shutil
import signal
from functools import partial
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from support import SAMPLE
from training.harness import (
    TRIPPING,
    Forked,
    checkpoint_step,
    history,
    outcome,
    succeed,
    trip,
)

import selfqe as api
from selfqe.cli.main import main
from selfqe.jobs import training_task
from selfqe.training import QEDataModule, QEModule


@pytest.fixture(scope="module")
def recipe(quick):
    return [*quick, TRIPPING, "micro_batch_size=3", "trainer.max_steps=5", "validate_every=2"]


@pytest.fixture(scope="module")
def left_alone(recipe, tmp_path_factory):
    job = tmp_path_factory.mktemp("left_alone")
    main(["train", *recipe, f"hydra.run.dir={job}"])
    return job


@pytest.fixture
def train(selfqe, recipe):
    return lambda *more: selfqe("train", *recipe, *more, "hydra.run.dir=job")


@pytest.mark.parametrize(
    ("number", "step"), [(signal.SIGTERM, 3), (signal.SIGINT, 4), (signal.SIGHUP, 1)]
)
def test_a_signal_saves_a_whole_step_and_the_run_ends_as_if_left_alone(
    train, left_alone, number, step
):
    trip(step, number)
    stopped = train()
    assert stopped.status == 128 + number and "To go on" in stopped.refusal()
    assert checkpoint_step("job") == step  # which is read without unpickling any class
    assert "Going on" in train().err
    assert outcome("job") == outcome(left_alone)
    assert history("job", "dev/pearson") == history(left_alone, "dev/pearson")


def test_a_stop_in_the_last_step_does_not_train_again(train, left_alone, monkeypatch):
    with monkeypatch.context() as patch:
        last = lambda module: module.global_step == 5 and signal.raise_signal(signal.SIGTERM)  # noqa: E731
        patch.setattr(QEModule, "on_validation_start", last)
        assert train().status == 143
    assert "Step" not in train().err
    assert outcome("job") == outcome(left_alone)


def test_a_stop_in_the_final_scoring_does_not_train_again(train, left_alone, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(
            training_task, "tune_and_measure", lambda *_: signal.raise_signal(signal.SIGTERM)
        )
        assert train().status == 143
    assert not Path("job/checkpoints/last.ckpt").exists()
    assert "Step" not in train().err
    assert outcome("job") == outcome(left_alone)


def test_a_resume_may_split_its_batches_otherwise_but_not_change_them(train):
    trip(3, signal.SIGTERM)
    train()
    refusal = train("batch_size=16", "data.share=[0,0.5]").refusal()
    assert "batch_size=8 (now 16)" in refusal and "other data" in refusal
    assert train("micro_batch_size=4").status == 0
    assert [step for step, _ in history("job", "dev/pearson")] == [2, 4, 5]


def test_data_is_known_by_its_contents_not_its_place(train):
    for name in ("train.src", "train.pe"):
        shutil.copy(SAMPLE / name, name)
    corpus = ["data=custom", "data.source=train.src"]
    trip(2, signal.SIGTERM)
    train(*corpus, "data.target=train.pe")
    shutil.copy("train.pe", "moved.pe")
    Path("train.pe").write_bytes(b"Neu " + Path("train.pe").read_bytes())
    assert "interrupted job with other data" in train(*corpus, "data.target=train.pe").refusal()
    assert "Going on" in train(*corpus, "data.target=moved.pe").err


def test_no_run_overwrites_anothers_model(train, left_alone, selfqe):
    shutil.copytree(left_alone, "job")
    assert "finished already" in train().err
    assert "seed=42 (now 0)" in train("seed=0").refusal()
    assert "selfqe train" in selfqe("evaluate", "model=job", "hydra.run.dir=job").refusal()
    Path("job/job.json").unlink()
    assert "not a job's" in train().refusal()
    assert outcome("job") == outcome(left_alone)


def test_two_processes_do_not_share_a_folder(train):
    with FileLock("job/.lock"):
        assert "another process" in train().refusal()


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EACCES])
def test_a_failed_save_is_reported_and_spares_the_last_checkpoint(train, monkeypatch, code):
    save = torch.save

    def failing(checkpoint, file):
        if checkpoint["global_step"] < 2:
            return save(checkpoint, file)
        file.write(b"half")
        raise OSError(code, "refused")

    monkeypatch.setattr(torch, "save", failing)
    assert "last.ckpt: refused" in train("checkpoint_every=0").refusal()
    assert checkpoint_step("job") == 1 and len(list(Path("job/checkpoints").iterdir())) == 1


def limit_file_size(size):
    import resource

    resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.slow
def test_a_full_disk_spares_the_checkpoint_and_the_model(train, recipe, left_alone):
    trip(3, signal.SIGTERM)
    train()
    step, model = checkpoint_step("job"), Path("job/model/model.safetensors").read_bytes()
    full = Forked(
        "train", *recipe, "checkpoint_every=0", "hydra.run.dir=job",
        before=partial(limit_file_size, len(model) // 2),
    )  # fmt: skip
    assert full.wait() == 1 and "Traceback" not in full.output
    assert "File too large" in full.output.splitlines()[-1]
    assert checkpoint_step("job") == step
    assert Path("job/model/model.safetensors").read_bytes() == model
    train()
    assert outcome("job") == outcome(left_alone)


@pytest.mark.slow
def test_twenty_kills_leave_nothing_unreadable(selfqe, quick):
    # The held-out loss keeps falling, so nearly every step writes a model and a checkpoint.
    command = [
        "train", *quick, TRIPPING, "benchmark=none", "data.share=[0,0.3]", "optimizer.lr=0.003",
        "trainer.max_steps=64", "validate_every=1", "checkpoint_every=0",
    ]  # fmt: skip
    rng, steps = random.Random(0), []
    for _ in range(20):
        trip(2, signal.SIGKILL, within=rng.uniform(0.01, 1))
        killed = Forked(*command, "hydra.run.dir=job")
        assert killed.wait() == -signal.SIGKILL, killed.output
        steps.append(checkpoint_step("job"))
        assert api.load("job/model").score(["Save"], ["Speichern"])[0].words[0].tag
    assert steps == sorted(set(steps))
    for folder in ("job", "left_alone"):
        succeed(Forked(*command, f"hydra.run.dir={folder}"))
    assert outcome("job") == outcome("left_alone")
    assert not list(Path("job").rglob("*.partial"))


def signal_all_processes():
    """As a scheduler does. The process leads a group, so that the signal reaches no other."""
    os.setsid()
    transfer = QEDataModule.transfer_batch_to_device

    def signalling(module, *arguments):
        if module.trainer.global_step == 3:
            os.killpg(os.getpid(), signal.SIGTERM)
        return transfer(module, *arguments)

    QEDataModule.transfer_batch_to_device = signalling


@pytest.mark.slow
def test_a_signal_to_the_data_loaders_too_still_saves(train, recipe, left_alone):
    stopped = Forked(
        "train", *recipe, "loader.workers=2", "hydra.run.dir=job", before=signal_all_processes
    )
    assert stopped.wait() == 143 and "Traceback" not in stopped.output
    assert checkpoint_step("job") == 3
    train()
    assert outcome("job") == outcome(left_alone)
