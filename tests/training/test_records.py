"""Whose work a folder holds: other code, damaged files, longer runs and wider sweeps."""

import json
import shutil
import signal
import sys
from importlib import invalidate_caches
from pathlib import Path

import numpy as np
import pytest
from pytorch_lightning import Callback
from training.harness import TRIPPING, history, jobs_of, outcome, read, trip

from selfqe.jobs import records

IDEA = '''
SHARE = 0.3


def chance(rng, size):
    return rng.random(size) < SHARE


class Idea:
    """Hides pieces."""

    def __init__(self, **_):
        pass

    def __call__(self, ids, words, rng):
        return chance(rng, len(ids))
'''


@pytest.fixture
def train(selfqe, quick):
    return lambda *more: selfqe("train", *quick, *more, "hydra.run.dir=job")


@pytest.fixture
def sweep(selfqe, quick):
    return lambda *more: selfqe("train", "-m", *quick, *more, "hydra.sweep.dir=sweep")


def test_other_selfqe_code_is_recorded_and_refuses_nothing(sweep, selfqe, monkeypatch):
    sweep(TRIPPING, "seed=1")
    trip(2, signal.SIGTERM)
    sweep(TRIPPING, "seed=1,2")
    first = records.code_fingerprint()
    monkeypatch.setattr(records, "code_fingerprint", lambda: "newer")
    again = sweep(TRIPPING, "seed=1,2,3")
    assert again.status == 0 and again.err.count("finished already") == 1
    codes = [
        (x["code"], x["earlier_code"]) for x in (read(j / "job.json") for j in jobs_of("sweep"))
    ]
    assert codes == [(first, []), ("newer", [first]), ("newer", [])]
    assert "code" in selfqe("report", "sweep").out


@pytest.mark.parametrize(
    ("old", "new", "counts"),
    [
        ("Hides pieces.", "Hides some.", False),
        ("        pass", "        pass  # a comment\n", False),
        ("SHARE = 0.3", "SHARE = 0.3\n\n\nclass Another:\n    pass", False),
        ("len(ids)", "len(words)", True),
        ("size) <", "size) >", True),
        ("0.3", "0.45", True),
    ],
)
def test_the_users_code_counts_where_it_could_change_results(train, monkeypatch, old, new, counts):
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    results = []
    for text in (IDEA, IDEA.replace(old, new)):
        Path("idea.py").write_text(text)
        invalidate_caches()
        results.append(train("masking._target_=idea.Idea", "trainer.max_steps=1"))
        del sys.modules["idea"]
    assert ("other code for idea.Idea" if counts else "finished already") in results[1].err
    assert results[1].status == counts


@pytest.mark.parametrize("name", ["checkpoints/last.ckpt", "job.json"])
@pytest.mark.parametrize("keep", [0, 0.5])
def test_a_damaged_file_is_named_in_one_line(train, name, keep):
    trip(2, signal.SIGTERM)
    train(TRIPPING)
    content = Path("job", name).read_bytes()
    Path("job", name).write_bytes(content[: int(keep * len(content))])
    assert f"{name} is damaged" in train(TRIPPING).refusal()


def test_damaged_results_are_named_and_drafts_of_a_killed_job_are_cleared(train):
    train()
    for name in (".metrics.json.1.partial", "predictions/.dev.jsonl.1.partial"):
        Path("job", name).touch()
    Path("job/metrics.json").write_text("{")
    assert "metrics.json is damaged" in train().refusal()
    assert not list(Path("job").rglob("*.partial"))


@pytest.mark.parametrize("more", [[], ["adapter=lora"]], ids=["whole", "lora"])
def test_a_finished_run_is_extended_and_keeps_its_earlier_figures(train, more):
    recipe = [TRIPPING, "optimizer.lr=0.01", "selection.metrics=[loss]", "validate_every=2", *more]
    before = train(*recipe).json()
    assert "max_steps=4 (now 3)" in train(*recipe, "trainer.max_steps=3").refusal()
    trip(3, signal.SIGTERM)
    assert train(*recipe, "trainer.max_steps=10").status == 143
    after = train(*recipe, "trainer.max_steps=10").json()
    steps, losses = zip(*history("job", "dev/loss"), strict=True)
    assert steps == (2, 4, 6, 8, 10) and after["step"] == 10
    assert list(losses) == sorted(losses, reverse=True)  # it did not start from the encoder again
    assert read("job/job.json")["extended"] == [{"step": 4, "metrics": before}]
    assert "finished already" in train(*recipe, "trainer.max_steps=10").err


def test_an_interrupted_run_may_be_made_longer(train):
    trip(2, signal.SIGTERM)
    train(TRIPPING)
    assert train(TRIPPING, "trainer.max_steps=6").json()["step"] == 6


def test_widening_a_sweep_trains_only_what_is_new(sweep, selfqe):
    sweep("seed=1,2")
    before = [outcome(job) for job in jobs_of("sweep")]
    wider = sweep("seed=1,2", "optimizer.lr=0.0001,0.01")
    assert wider.err.count("finished already") == wider.err.count("Training on") == 2
    assert len(list(Path("sweep").glob("*/"))) == 4
    assert [outcome(Path("sweep") / job.name) for job in jobs_of("sweep")[2:]] == before
    assert "default" not in selfqe("report", "sweep").out
    assert sweep("seed=1,2").err.count("finished already") == 2
    assert "finished already" not in sweep("seed=1", "scheduler=cosine").err


def test_a_glob_that_matches_nothing_fails_and_one_that_does_sweeps(sweep, selfqe):
    assert "matches nothing" in sweep("scoring=glob(none*)").refusal()
    assert "matches nothing" in selfqe("prepare", "scheduler=glob(none*)").refusal()
    assert sweep("scheduler=glob(co*)").status == 0
    assert [job.name.split("+")[0] for job in jobs_of("sweep")] == [
        "scheduler-constant", "scheduler-cosine",
    ]  # fmt: skip


def test_a_whole_trained_sweep_is_evaluated_as_a_sweep(sweep, selfqe):
    sweep("seed=1,2", "mask_ratio=[0.1,0.2],0.3")
    assert jobs_of("sweep")[0].name.startswith("mask_ratio-0.1_0.2+seed-1+")
    shutil.copytree(jobs_of("sweep")[0], "sweep/unfinished", ignore=lambda *_: ["metrics.json"])
    done = selfqe(
        "evaluate", "model=sweep", "benchmark=sample", "logger=csv", "hydra.sweep.dir=new"
    )
    assert done.status == 0 and "no finished model: unfinished" in done.err
    found = [read(job / "job.json") for job in jobs_of("new")]
    assert [(x["inherited"]["mask_ratio"], x["config"]["seed"]) for x in found] == [
        ("[0.1,0.2]", 1), ("[0.1,0.2]", 2), ("0.3", 1), ("0.3", 2),
    ]  # fmt: skip
    table = selfqe("report", "new").out
    assert "mask_ratio" in table and table.count("±") >= 8


def test_evaluating_keeps_a_calibrated_cut_off(selfqe, masked_lm):
    shutil.copytree(masked_lm, "model")
    manifest = read("model/selfqe.json")
    manifest["thresholds"]["fast"]["segment"] = 0.125
    Path("model/selfqe.json").write_text(json.dumps(manifest))
    selfqe("evaluate", "model=model", "save=true", "logger=csv", "hydra.run.dir=job").json()
    assert read("job/model/selfqe.json")["thresholds"]["fast"]["segment"] == 0.125


def test_steps_may_extend_a_run_of_epochs_and_an_extension_may_be_corrected(train):
    recipe = [TRIPPING, "data.share=[0,0.05]", "flag_share=0.05"]
    train(*recipe, "trainer.max_steps=null", "trainer.max_epochs=1").json()
    assert (
        "finished already" in train(*recipe, "trainer.max_steps=null", "trainer.max_epochs=1").err
    )
    trip(1, signal.SIGTERM)
    assert train(*recipe, "trainer.max_steps=4000").status == 143
    train(*recipe, "trainer.max_steps=8").json()
    assert history("job", "dev/pearson")[-1][0] == 8


def numpy_decay(progress):
    return np.cos(progress)


class KeepsAPath(Callback):
    def state_dict(self):
        return {"where": Path()}


def test_a_sound_checkpoint_is_not_called_damaged(train):
    recipe = [TRIPPING, f"scheduler._target_={__name__}.numpy_decay"]
    trip(2, signal.SIGTERM)
    train(*recipe)
    assert train(*recipe).json()
    shutil.rmtree("job")
    recipe.append(f"+callbacks.mine._target_={__name__}.KeepsAPath")
    trip(2, signal.SIGTERM)
    train(*recipe)
    assert "add_safe_globals" in train(*recipe).refusal()


def test_a_library_is_not_the_users_code_wherever_it_is_installed(tmp_path, monkeypatch):
    for folder in ("mine", "theirs"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{folder}_idea.py").write_text(IDEA)
        monkeypatch.syspath_prepend(tmp_path / folder)
    (tmp_path / "theirs/theirs_idea-1.0.dist-info").mkdir()
    names = ("mine_idea.Idea", "theirs_idea.Idea", "torch.optim.SGD", "fractions.Fraction")
    config = {"callbacks": [{"_target_": name} for name in names]}
    assert list(records.user_code(config)) == ["mine_idea.Idea"]
