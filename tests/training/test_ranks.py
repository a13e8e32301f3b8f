"""Several ranks, on the CPU: started by the job itself, by SLURM, and on two nodes."""

import json
import os
import signal
import sys
import time
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import pytest
from training.harness import (
    FP32,
    TRIPPING,
    Forked,
    assert_same_to_rounding,
    checkpoint_step,
    for_new_processes,
    free_port,
    outcome,
    read,
    srun,
    succeed,
    trip,
)

from selfqe.jobs import lifeline
from selfqe.jobs.training_task import TrainingTask
from selfqe.training import QEModule

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def in_a_folder(selfqe, monkeypatch):
    for_new_processes(monkeypatch)


def scores(job):
    lines = Path(job, "predictions/test.jsonl").read_text("utf-8").splitlines()
    rows = list(map(json.loads, lines))
    numbers = [each["score"] for row in rows for each in (row, *row["words"])]
    return [row["id"] for row in rows], numbers


@pytest.mark.parametrize(
    "more",
    [
        ["micro_batch_size=3"],
        ["batch_size=1"],  # the second rank has no pair
        ["experiment=synthetic_mlm", "labels.limit=40", "method.dropout=0", "batch_size=7",
         "optimizer.freeze_steps=2", "micro_batch_size=2"],
    ],
    ids=["accumulation", "tiny batch", "estimator"],
)  # fmt: skip
def test_two_ranks_reach_the_weights_of_one(selfqe, quick, more):
    command = ["train", *quick, FP32, "dropout=0", *more]
    selfqe(*command, "micro_batch_size=8", "hydra.run.dir=one").json()
    succeed(*srun(*command, "hydra.run.dir=two"))
    assert_same_to_rounding("two", "one")


def test_two_nodes_reach_the_weights_of_one(selfqe, quick):
    command = ["train", *quick, FP32, "dropout=0"]
    selfqe(*command, "hydra.run.dir=one").json()
    meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": free_port()}
    command += ["trainer.num_nodes=2", "hydra.run.dir=two"]
    nodes = [Forked(*command, environment=meeting | {"NODE_RANK": rank}) for rank in "01"]
    succeed(*nodes)
    assert_same_to_rounding("two", "one")
    assert nodes[1].output == "" and len(nodes[0].output.splitlines()) <= 8


def test_ranks_in_different_folders_are_refused_before_training(quick):
    first, second = srun("train", *quick, nodes=2)  # each takes a folder named by the time
    assert first.wait() == second.wait() == 1
    assert "do not share one folder" in first.output.splitlines()[-1]


def test_evaluation_on_two_ranks_gives_the_same_scores_in_order(selfqe, masked_lm):
    command = ["evaluate", f"model={masked_lm}", "precision=fp32", "logger=csv"]
    command += ["scoring.passes=3", "scoring.masked=1"]
    one = selfqe(*command, "hydra.run.dir=one").json()
    succeed(*srun(*command, "hydra.run.dir=two"))
    assert scores("two")[0] == scores("one")[0] == list(range(1, 61))
    assert scores("two")[1] == pytest.approx(scores("one")[1], rel=1e-3)
    assert read("two/metrics.json")["test"] == pytest.approx(one["test"], abs=1e-4)


def test_two_ranks_survive_any_stop_and_end_as_if_left_alone(quick):
    recipe = ["train", *quick, TRIPPING, "trainer.max_steps=9", "validate_every=2"]
    recipe += ["micro_batch_size=3"]
    succeed(*srun(*recipe, "hydra.run.dir=left_alone"))
    command = [*recipe, "trainer.devices=2", "hydra.run.dir=job"]

    trip(2, signal.SIGINT, whom="parent")
    stopped = Forked(*command)
    assert stopped.wait() == 130 and "Traceback" not in stopped.output, stopped.output
    step = checkpoint_step("job")

    trip(2, signal.SIGKILL)
    killed = Forked(*command, "checkpoint_every=0")
    assert killed.wait() == 1 and "Traceback" not in killed.output, killed.output
    assert killed.output.splitlines()[-1] == "selfqe: a rank was killed by SIGKILL"
    assert checkpoint_step("job") > step

    succeed(*srun(*recipe, "hydra.run.dir=job"))
    assert outcome("job") == outcome("left_alone")


def test_no_rank_outlives_a_job_that_is_killed(quick):
    trip(2, signal.SIGKILL, whom="parent")
    os.mkfifo("pipe")
    command = ["train", *quick, TRIPPING, "trainer.max_steps=500", "trainer.devices=2"]
    job = Forked(*command, "hydra.run.dir=job", before=log_into_a_pipe)
    Path("pipe").read_bytes()  # which ends when the last process that holds it has ended
    assert job.wait() == -signal.SIGKILL and not Path("job/model").exists()


def log_into_a_pipe():
    os.dup2(os.open("pipe", os.O_WRONLY), 2)


def requeue_as_submitit_does():
    signal.signal(signal.SIGUSR2, lambda *_: sys.exit(144))


def test_at_the_time_limit_all_tasks_save_and_the_first_requeues(quick):
    trip(2, signal.SIGUSR2)
    tasks = srun("train", *quick, TRIPPING, "hydra.run.dir=job", before=requeue_as_submitit_does)
    assert [task.wait() for task in tasks] == [144, 0]
    assert checkpoint_step("job") == 2


def fail_on_the_second_rank(how):
    """The first goes on to wait as NCCL does, which never notices that a rank has gone."""
    lifeline.GRACE, loss = 1, QEModule.loss

    def failing(module, examples):
        if module.global_step < 2:
            return loss(module, examples)
        if module.global_rank == 0:
            time.sleep(3600)
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        raise OSError("the disk is on fire")

    QEModule.loss = failing


def fail_before_the_ranks_meet():
    lifeline.GRACE = 1
    if os.environ["SLURM_PROCID"] == "1":
        TrainingTask.prepare = Mock(side_effect=OSError("the disk is on fire"))


@pytest.mark.parametrize(
    ("before", "message"),
    [
        (partial(fail_on_the_second_rank, "error"), "rank 1 failed: the disk is on fire"),
        (partial(fail_on_the_second_rank, "killed"), "the process of rank 1 was killed"),
        (fail_before_the_ranks_meet, "rank 1 failed: the disk is on fire"),
    ],
    ids=["error", "killed", "early"],
)
def test_when_one_slurm_rank_fails_the_first_ends_with_its_message(quick, before, message):
    first, second = srun("train", *quick, "hydra.run.dir=job", before=before)
    assert first.wait() == 1 and second.wait() != 0
    assert message in first.output.splitlines()[-1] and "Traceback" not in first.output


def test_under_slurm_a_sweep_goes_on_after_a_job_that_all_ranks_refuse(quick):
    ranks = srun("train", "-m", *quick, "data.max_tokens=1,90", "hydra.sweep.dir=sweep")
    assert [rank.wait() for rank in ranks] == [1, 1]
    assert len(list(Path("sweep").glob("*/metrics.json"))) == 1
