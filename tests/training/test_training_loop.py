"""One job on one device: its steps, its validations, and the model that it keeps."""

import json
import math
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from support import SAMPLE
from training.harness import FP32, assert_same_to_rounding, checkpoint_step, history, read, weights

import selfqe as api
from selfqe.evaluation.dev_figures import Validation
from selfqe.jobs import pacing, running
from selfqe.scoring.model import Model
from selfqe.training.module import QEModule
from selfqe.training.optimizing import Optimizer, constant, cosine, late

OWN_CORPUS = ["data=custom", f"data.source={SAMPLE}/train.src", f"data.target={SAMPLE}/train.pe"]


@pytest.fixture
def train(selfqe, quick):
    return lambda *more, folder="job": selfqe("train", *quick, *more, f"hydra.run.dir={folder}")


def before_each_batch(monkeypatch, action):
    """`action(module)` may return a factor for the loss."""
    original = QEModule.loss

    def loss(module, examples):
        return (action(module) or 1) * original(module, examples)

    monkeypatch.setattr(QEModule, "loss", loss)


def test_a_finished_job_is_quiet_and_leaves_no_optimizer_state(train):
    job = train()
    assert job.json() == read("job/metrics.json")
    assert [line.split()[0] for line in job.err.splitlines()] == [
        "Training", "4", "Step", "dev:", "test:", "The",
    ]  # fmt: skip
    assert {path.name for path in Path("job").glob("[!.]*")} == {
        "model", "metrics.json", "job.json", "history.csv", "curve.csv", "predictions",
    }  # fmt: skip


def test_dropout_is_on_in_training_even_after_a_validation(train, monkeypatch):
    modes = []
    before_each_batch(monkeypatch, lambda m: modes.append(all(x.training for x in m.modules())))
    train("validate_every=2").json()
    assert modes == [True] * 4


def test_accumulation_does_not_change_the_weights(train):
    for size in (8, 3):
        train(FP32, "dropout=0", f"micro_batch_size={size}", folder=size).json()
    assert_same_to_rounding("3", "8")


def test_validation_is_at_exact_steps_across_epochs_and_keeps_the_best(train, selfqe):
    results = train(
        "data.share=[0,0.05]", "micro_batch_size=3", "trainer.max_steps=11", "validate_every=3",
        "optimizer.lr=0.05", FP32,
    ).json()  # fmt: skip
    assert results["pairs"] < 4 * 8  # so that epochs end between validations
    pearson, f1_mult = (dict(history("job", f"dev/{name}")) for name in ("pearson", "f1_mult"))
    assert list(pearson) == [3, 6, 9, 11]
    assert results["step"] == max(pearson, key=lambda step: pearson[step] + f1_mult[step])
    again = selfqe("evaluate", "model=job", "precision=fp32", "logger=csv").json()
    assert again["dev"]["pearson"] == pytest.approx(pearson[results["step"]], abs=1e-5)


def test_the_model_kept_is_the_one_that_was_scored_not_a_later_one(train, monkeypatch):
    merits, seen = iter([0.1, 0.9, 0.5, 0.2]), {}
    monkeypatch.setattr(Validation, "terms", lambda *_: [next(merits)])

    def note(module):
        embeddings = module.model.transformer.get_input_embeddings()
        seen[module.global_step] = embeddings.weight.detach().clone()

    before_each_batch(monkeypatch, note)
    assert train("validate_every=1").json()["step"] == 2
    kept = weights("job")["bert.embeddings.word_embeddings.weight"]
    assert torch.equal(kept, seen[2][: len(kept)])


def test_a_loss_that_is_not_finite_keeps_the_last_good_model(train, monkeypatch):
    before_each_batch(monkeypatch, lambda module: math.nan if module.global_step == 2 else 1)
    job = train("validate_every=2", "checkpoint_every=0", "trainer.log_every_n_steps=3")
    assert "the loss is nan by step 3" in job.refusal()
    assert checkpoint_step("job") == read("job/model/selfqe.json")["origin"]["step"] == 2
    assert all(each.isfinite().all() for each in weights("job").values())


def test_weights_spoilt_by_the_last_step_are_not_saved(train, monkeypatch):
    def spoil(module):
        if module.global_step == 3:
            next(module.parameters()).register_hook(lambda gradient: gradient * math.nan)

    before_each_batch(monkeypatch, spoil)
    assert "not finite by step 4" in train("validate_every=2").refusal()
    assert all(each.isfinite().all() for each in weights("job").values())


@pytest.mark.parametrize("collapsed", [(4,), (2, 4)])
def test_a_collapsed_model_is_never_the_best(train, monkeypatch, collapsed):
    steps, predict = count(2, 2), Model.predict
    merits = count()  # left to itself, the later would win

    def collapsing(*arguments):
        scored = list(predict(*arguments))
        if next(steps) in collapsed:
            for _, prediction in scored:
                prediction.score = 0.5
        return scored

    monkeypatch.setattr(Model, "predict", collapsing)
    monkeypatch.setattr(Validation, "terms", lambda *_: [next(merits)])
    job = train("validate_every=2")
    if 2 in collapsed:
        assert "collapsed" in job.refusal() and not Path("job/model").exists()
    else:
        assert job.json()["step"] == 2


def test_without_labels_it_selects_on_loss_and_flags_the_stated_share(train):
    results = train(*OWN_CORPUS, "validate_every=2", "flag_share=0.2", "optimizer.lr=0.01").json()
    losses = dict(history("job", "dev/loss"))
    assert results["step"] == min(losses, key=losses.get) and "test" not in results
    lines = Path("job/predictions/dev.jsonl").read_text("utf-8").splitlines()
    tags = [word["tag"] == "BAD" for line in lines for word in json.loads(line)["words"]]
    assert np.mean(tags) == pytest.approx(0.2, abs=0.02)


def test_a_model_does_not_name_the_users_folders_or_account(train, tiny_bert):
    train(*OWN_CORPUS, "logger.entity=secret_team").json()
    text = "".join(path.read_text("utf-8") for path in Path("job/model").glob("*.[jm]*"))
    assert "train.pe" in text
    assert not any(each in text for each in (str(SAMPLE), str(tiny_bert.parent), "secret_team"))
    assert api.load("job/model").score(["Save"], ["Speichern"])[0].words[0].tag


@pytest.mark.parametrize("asynchronous", [False, True], ids=["cpu", "gpu"])
def test_a_time_budget_fits_the_whole_schedule(train, monkeypatch, asynchronous):
    clock = SimpleNamespace(now=0.0, queued=0.0, monotonic=lambda: clock.now)

    def wait():
        clock.now, clock.queued = clock.now + clock.queued, 0.0

    def work(_):  # a GPU takes a step's work at once, and its time shows only when one waits
        clock.queued += 10
        return None if asynchronous else wait()

    for module in (pacing, running):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(torch.cpu, "synchronize", wait)
    before_each_batch(monkeypatch, work)
    job = train("trainer.max_steps=1000", "time_budget=7m", "trainer.log_every_n_steps=1")
    steps, rates = zip(*history("job", "train/lr"), strict=True)
    assert job.json()["step"] == steps[-1] and f"{steps[-1]} steps in all" in job.err
    # Scoring the sample's dev and test sets costs as much as about 20 steps of 8 pairs.
    assert 10 <= steps[-1] <= 42 - 15
    assert max(rates) == pytest.approx(1e-4) and rates[-1] <= 1.5e-5


def test_the_rate_warms_up_and_then_decays():
    def factors(**options):
        return [Optimizer(steps=6, warmup_steps=2, **options).factor(step) for step in range(7)]

    assert factors() == [0.5, 1, 1, 0.75, 0.5, 0.25, 0]
    assert factors(decay=late) == pytest.approx([0.5, 1, 1, 1, 1, 0.833, 0], abs=1e-3)
    assert factors(decay=cosine) == pytest.approx([0.5, 1, 1, 0.854, 0.5, 0.146, 0], abs=1e-3)
    assert factors(decay=constant) == [0.5, 1, 1, 1, 1, 1, 1]
    assert factors(first_step=3)[3:] == [0.375, 0.5, 0.25, 0]
    assert Optimizer(steps=4, warmup_steps=0).factor(0) == 1


def test_the_logged_rate_is_that_of_each_step(train):
    train("trainer.log_every_n_steps=1", "optimizer.warmup_steps=2", "optimizer.lr=0.01").json()
    steps, rates = zip(*history("job", "train/lr"), strict=True)
    assert steps == (1, 2, 3, 4) and rates == pytest.approx([0.005, 0.01, 0.01, 0.005])
