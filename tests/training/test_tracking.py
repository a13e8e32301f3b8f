"""W&B: what a run holds, and what stays on the machine."""

import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import MagicMock

import pytest
from support import SAMPLE
from training.harness import Forked, history, jobs_of, read, succeed, wandb_records, wandb_values

from selfqe.jobs import tracking


@pytest.fixture
def listener(selfqe, tmp_path):
    """A server that W&B and every proxy setting point at, and a home without a login."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        address = f"http://127.0.0.1:{server.getsockname()[1]}"
        names = ("WANDB_BASE_URL", "HTTP_PROXY", "HTTPS_PROXY", "http_proxy", "https_proxy")
        environment = dict.fromkeys(names, address) | {"HOME": str(tmp_path)}
        yield environment | dict.fromkeys(("WANDB_API_KEY", "NO_PROXY", "no_proxy"), "")
        with pytest.raises(BlockingIOError):
            server.accept()


def logged(job):
    records = wandb_records(job)
    return [wandb_values(each.history.item) for each in records if each.HasField("history")]


@pytest.mark.slow
def test_by_default_each_job_is_one_offline_run_and_nothing_connects(quick, listener):
    defaults = [each for each in quick if not each.startswith("logger")]
    command = ["train", "-m", *defaults, "validate_every=2", "logger.examples=50,0"]
    sweep = Forked(*command, "hydra.sweep.dir=sweep", environment=listener)
    succeed(sweep)
    assert "wandb" not in sweep.output
    private, job = jobs_of("sweep")

    rows = logged(job)
    for name in ("train/loss", "train/lr", "train/tokens_per_second", "dev/pearson"):
        assert [(row["step"], row[name]) for row in rows if name in row] == history(job, name)
    assert [row["step"] for row in logged(private) if "dev/pearson" in row] == [2, 4]
    summary, results = {}, read(job / "metrics.json")
    for record in wandb_records(job):
        summary |= wandb_values(record.summary.update)
    assert summary["best_step"] == results["step"]
    assert summary["dev/pearson"] == results["dev"]["pearson"]
    assert summary["test/f1_mult"] == results["test"]["f1_mult"]

    def tables(job):
        return {
            path.name.split("_")[0]: read(path) for path in job.glob("wandb/off*/**/*.table.json")
        }

    assert set(tables(job)) == {"flagged", "precision"} and set(tables(private)) == {"precision"}
    assert tables(job)["flagged"]["data"][0][1] in (SAMPLE / "dev.src").read_text("utf-8")
    run = next(each.run for each in wandb_records(job) if each.HasField("run"))
    assert run.host == "selfqe" and not run.git.commit
    assert not any(each.HasField("environment") for each in wandb_records(job))


@pytest.mark.slow
def test_going_online_without_a_login_fails_at_once(quick, listener):
    job = Forked("train", *quick, "logger=wandb", "hydra.run.dir=job", environment=listener)
    assert job.wait() == 1 and not Path("job").exists()
    [line] = job.output.splitlines()
    assert "wandb login" in line


@pytest.mark.parametrize("agent", [{}, {"WANDB_SWEEP_ID": "sweep", "WANDB_RUN_ID": "agents"}])
def test_an_online_run_can_be_resumed_and_is_closed(selfqe, quick, monkeypatch, agent):
    wandb = MagicMock(Error=ValueError)
    monkeypatch.setattr(tracking, "Dashboard", lambda **_: None)
    for name, value in agent.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    wandb.init.return_value.url = "https://wandb.example/run"
    job = selfqe("train", *quick, "logger=wandb", "hydra.run.dir=job")
    assert job.json() and "https://wandb.example/run" in job.err
    options = wandb.init.call_args.kwargs
    assert (options["mode"], options["resume"]) == ("online", "allow")
    assert options["id"] == agent.get("WANDB_RUN_ID", read("job/job.json")["run_id"])
    wandb.init.return_value.finish.assert_called_once_with(0)


def test_wandbs_own_variables_are_heeded_and_text_stays_in_the_job(
    selfqe, quick, listener, monkeypatch, tmp_path
):
    theirs = {"WANDB_PROJECT": "mine", "WANDB_ENTITY": "team", "WANDB_MODE": "offline"}
    for name, value in (listener | theirs).items():
        monkeypatch.setenv(name, value)
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    asked = ["logger.tags=[idea]", "logger.log_model=true", "logger.git=true"]
    subprocess.run("git init -q && git -c user.name=a -c user.email=a@b commit -qm a --allow-empty",
                   shell=True, check=True)  # fmt: skip
    selfqe("train", *quick, "logger=wandb", *asked, "hydra.run.dir=job").json()
    records = wandb_records("job")
    run = next(each.run for each in records if each.HasField("run"))
    assert (run.project, run.entity, set(run.tags)) == ("mine", "team", {"masked_lm", "idea"})
    assert len(run.git.commit) == 40
    assert "model" in {each.artifact.type for each in records if each.HasField("artifact")}
    assert {"train/grad_norm", "dev/loss"} <= {name for row in logged("job") for name in row}
    table = read(next(Path("job").glob("wandb/off*/**/flagged*.table.json")))
    worst = dict(zip(table["columns"], table["data"][0], strict=True))
    place = (SAMPLE / "dev.src").read_text("utf-8").splitlines().index(worst["source"])
    assert worst["gold_score"] == float((SAMPLE / "dev.hter").read_text().split()[place])
    outside = [x for x in tmp_path.rglob("*") if x.is_file() and "job" not in x.parts]
    assert not [x for x in outside if worst["source"][:20].encode() in x.read_bytes()]


def test_an_offline_run_is_marked_as_resumable_for_its_sync(selfqe, quick, monkeypatch):
    wandb = MagicMock(Error=ValueError)
    monkeypatch.setitem(sys.modules, "wandb", wandb)
    monkeypatch.setattr(tracking, "Dashboard", lambda **_: None)
    selfqe("train", *quick, "logger=offline", "hydra.run.dir=job").json()
    options = wandb.init.call_args.kwargs
    assert (options["mode"], options["resume"]) == ("offline", "allow")
