"""What cannot work is refused in one line, before anything is written."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("mask_ration=0.2", "unknown config key mask_ration"),
        ("+mask_ration=0.2", "unknown config key mask_ration"),
        ("+data.sorce=a", "unknown config key data.sorce"),
        ("+trainer.max_stps=3", "unknown config key trainer.max_stps"),
        ("trainer.accumulate_grad_batches=2", "is derived: set batch_size"),
        ("trainer.val_check_interval=2", "is derived: set validate_every"),
        ("+trainer.limit_train_batches=2", "is derived"),
        ("+trainer.callbacks=[]", "set callbacks.NAME._target_"),
        ("+optimizer.momentun=0.9", "unknown config key optimizer.momentun"),
        ("+logger.projet=mine", "unknown config key logger.projet"),
        ("+callbacks.mine._target_=builtins.dict", "a Lightning callback"),
        ("+callbacks.mine._target_=no_such.Callback", "no_such"),
        ("trainer.strategy=fsdp", "auto or ddp"),
        ("trainer.devices=0", "trainer.devices=0"),
        ("trainer.num_nodes=2", "MASTER_ADDR"),
        ("trainer.precision=17", "trainer.precision"),
        ("batch_size=0", "batch_size=0"),
        ("mask_ratio=15", "mask_ratio=15"),
        ("time_budget=soon", "such as 90s"),
        ("scoring.passes=3 scoring.masked=5", "5 of 3 passes"),
        ("seed=1,2", "add -m to sweep"),
        ("seed=(", "seed=("),
        ("data=wmt91", "wmt91"),
        ("masking._target_=no_such.Masking", "no_such"),
        ("data=custom", "no data to train on"),
        ("data=custom data.source=a.en data.target=a.de", "a.en"),
        ("encoder=./nowhere", "nowhere"),
    ],
)
def test_training_refuses(selfqe, quick, overrides, message):
    job = selfqe("train", *quick, *overrides.split(), "hydra.run.dir=job")
    assert message in job.refusal() and len(job.err.splitlines()) == 1
    assert not Path("job").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [("model=./nowhere", "nowhere"), ("model=[]", "name a model")],
)
def test_evaluation_refuses(selfqe, overrides, message):
    assert message in selfqe("evaluate", overrides).refusal()


def test_slurm_tasks_must_match_the_devices(selfqe, quick, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "4 processes were started" in selfqe("train", *quick).refusal()
