"""A sweep of format version 1: seed 1 is finished, and seed 2 was stopped after step 4."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from training.harness import FP32, history, jobs_of, outcome, read

STORED = Path(__file__).parents[1] / "stored" / "format-1"
RECIPE = [
    "encoder=encoder", "data=custom", "data.path=corpus.tsv", "batch_size=8", "micro_batch_size=3",
    "trainer.max_steps=6", "validate_every=2", "optimizer.lr=0.01", "dropout=0", FP32, "logger=csv",
]  # fmt: skip


@pytest.fixture(autouse=True)
def stored_sweep(selfqe):
    shutil.copytree(STORED / "sweep", "sweep")
    shutil.copytree(STORED / "ensemble/members/0", "encoder")
    shutil.copy(STORED / "sweep/corpus.tsv", ".")


def test_it_skips_resumes_and_takes_more_seeds(selfqe):
    finished, stopped = jobs_of("sweep")
    before = outcome(finished)
    again = selfqe("train", "-m", *RECIPE, "seed=1,2,3", "hydra.sweep.dir=sweep")
    assert again.status == 0, again.err
    assert again.err.count("finished already") == again.err.count("Going on from") == 1
    assert len(jobs_of("sweep")) == 3 and outcome(finished) == before

    with (STORED / "sweep/seed-2-left-alone.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == "dev/loss"]
    expected = {int(row["step"]): float(row["value"]) for row in rows}
    assert dict(history(stopped, "dev/loss")) == pytest.approx(expected, abs=1e-4)
    assert "3 of 3 jobs finished" in selfqe("report", "sweep").out


def test_a_setting_that_it_did_not_have_is_another_job(selfqe):
    finished = jobs_of("sweep")[0]
    job = selfqe("train", *RECIPE, "seed=1", "scheduler=cosine", f"hydra.run.dir={finished}")
    assert "optimizing.cosine" in job.refusal()


def test_a_sweep_of_experiment_cpu_keeps_the_whole_vocabulary(selfqe):
    recipe = [*RECIPE, "experiment=cpu", "mask_ratio=[0.15,0.85]", "optimizer.warmup_steps=null"]
    for job in jobs_of("sweep"):
        record = read(job / "job.json")
        record["overrides"]["experiment"] = "cpu"
        (job / "job.json").write_text(json.dumps(record))
    again = selfqe("train", "-m", *recipe, "seed=1,2,3", "hydra.sweep.dir=sweep")
    assert again.status == 0, again.err
    assert again.err.count("finished already") == again.err.count("Going on from") == 1
    assert len(jobs_of("sweep")) == 3 and not list(Path("sweep").rglob("pieces.json"))
    selfqe("train", *recipe, "hydra.run.dir=new").json()
    assert Path("new/model/pieces.json").exists()


def test_a_job_of_experiment_best_keeps_its_linear_decay(selfqe, quick):
    selfqe("train", "experiment=best", *quick, "scheduler=linear", "hydra.run.dir=job").json()
    record = read(Path("job/job.json"))
    del record["overrides"]["scheduler"]  # as when that was the experiment's own
    Path("job/job.json").write_text(json.dumps(record))
    again = selfqe("train", "experiment=best", *quick, "hydra.run.dir=job")
    assert again.status == 0 and "finished already" in again.err, again.err
    other = selfqe("train", "experiment=best", *quick, "scheduler=late", "hydra.run.dir=job")
    assert "optimizing.late" in other.refusal()


@pytest.mark.parametrize("key", ["++method.vocabulary", "tables.vocabulary"])
def test_a_sweep_over_the_vocabulary_is_not_taken_for_an_old_one(selfqe, quick, key):
    sweep = selfqe(
        "train", "-m", "experiment=cpu", *quick, f"{key}=all,corpus", "hydra.sweep.dir=s"
    )
    assert sweep.status == 0, sweep.err
    assert len(jobs_of("s")) == 2 and len(list(Path("s").rglob("pieces.json"))) == 1


def test_its_finished_job_can_be_extended(selfqe):
    finished = jobs_of("sweep")[0]
    selfqe("train", *RECIPE, "seed=1", "trainer.max_steps=8", f"hydra.run.dir={finished}").json()
    assert [step for step, _ in history(finished, "dev/loss")] == [2, 4, 6, 8]
    assert read(finished / "job.json")["earlier_code"]
