"""Multiruns: their folders, their launchers, and the sweeps that are shipped."""

import re
import shutil
import signal
import subprocess
import sys
from itertools import islice
from pathlib import Path

import hydra
import pytest
import yaml
from omegaconf import OmegaConf
from support import SAMPLE
from training.harness import (
    FP32,
    TRIPPING,
    Forked,
    assert_same_to_rounding,
    for_new_processes,
    jobs_of,
    outcome,
    read,
    succeed,
    trip,
    wandb_records,
    wandb_values,
)

import selfqe as api
from selfqe.configs import shipped
from selfqe.jobs import inputs
from selfqe.jobs.entry import compose_job
from selfqe.jobs.overrides import combinations
from selfqe.jobs.sweep_folders import job_folder

CHECKOUT = Path(__file__).parents[2]
SWEEPS = {
    "seeds": [(seed, 0.15, 40, 6) for seed in range(42, 47)],
    "mask_ratio": [(42, 0.1, 40, 4), (42, 0.15, 40, 6), (42, 0.2, 40, 8), (42, 0.3, 40, 12)],
    "passes": ["7/1+dropout", "20/3+dropout", "40/6+dropout", "60/9+dropout"],
    "masked": [f"40/{masked}+dropout" for masked in (2, 4, 6, 8, 12, 20)],
    "mc_dropout": ["40/6+dropout", "40/6"],
    "transfer": ["40/6+dropout", "40/6+dropout"],
}


@pytest.fixture
def sweep(selfqe, quick):
    return lambda *more: selfqe("train", "-m", *quick, *more, "hydra.sweep.dir=sweep")


@pytest.fixture
def small_sets(monkeypatch):
    """Every named set becomes three lines of the sample."""
    load = inputs.load_named

    def small(name, split):
        whole = load("sample", split)
        return whole.derive(f"three of {name}", lambda: islice(whole.read(), 3))

    monkeypatch.setattr(inputs, "load_named", small)


def test_a_jobs_folder_is_stable_and_can_be_an_override():
    name = job_folder(["seed=42", "mask_ratio=0.3", "trainer.devices=2"], [])
    assert name == job_folder(["mask_ratio=0.3", "seed=42"], []) == "mask_ratio-0.3+seed-42"
    odd = [
        job_folder(["seed=1", f"data.source={path}"], []) for path in ("../a b", "/c", "x" * 999)
    ]
    assert len(set(odd)) == 3 and all(re.fullmatch(r"seed-1\+\w{8}", each) for each in odd)
    assert combinations([f"model={name}"]) == [[f"model={name}"]]


def test_a_failed_job_does_not_lose_the_others(sweep, selfqe):
    result = sweep("mask_ratio=7,0.3", "micro_batch_size=4,8")
    assert "not every job finished" in result.refusal() and result.err.count("failed: mask") == 2
    # A setting that would not name a folder does so when it is swept.
    jobs = jobs_of("sweep")
    assert sorted(read(job / "job.json")["config"]["micro_batch_size"] for job in jobs) == [4, 8]
    assert all((job / "metrics.json").exists() for job in jobs)
    assert "micro_batch_size" in selfqe("report", "sweep").out


def test_running_a_sweep_again_skips_resumes_and_starts_and_it_can_be_reported(sweep, selfqe):
    sweep(TRIPPING, "seed=0")
    trip(2, signal.SIGTERM)
    assert sweep(TRIPPING, "seed=0,1,2").status == 143 and len(jobs_of("sweep")) == 2
    assert "1 of 2 jobs finished" in selfqe("report", "sweep").out
    again = sweep(TRIPPING, "seed=0,1,2", "trainer.devices=1")  # which is no setting to report
    assert again.status == 0
    assert again.err.count("finished already") == again.err.count("Going on") == 1
    assert len({outcome(job)[0] for job in jobs_of("sweep")}) == 3  # 0 is a seed like any other
    assert re.search(r"test +3 +-?0\.\d+ ± ", selfqe("report", "sweep").out)
    assert len(list(Path("sweep/report").glob("*.png"))) >= 3


def test_every_shipped_sweep_is_tested_and_documented():
    names = {path.stem for path in shipped("conf_sweeps/sweep").iterdir()}
    assert {x for x in names if not x.startswith("moura_")} == set(SWEEPS)  # see tests/reports
    page = (CHECKOUT / "docs/sweeps.md").read_text("utf-8")
    assert set(re.findall(r"\.py sweep=(\w+)", page)) == set(SWEEPS)


@pytest.mark.parametrize("name", ["seeds", "mask_ratio"])
def test_a_shipped_training_sweep_runs(selfqe, quick, small_sets, name):
    result = selfqe("train", f"sweep={name}", *quick, "trainer.max_steps=1")
    assert result.status == 0, result.err
    found = []
    for job in jobs_of(f"outputs/{name}"):
        config, scoring = (
            read(job / "job.json")["config"],
            read(job / "model/selfqe.json")["scoring"],
        )
        found.append((config["seed"], config["mask_ratio"], scoring["passes"], scoring["masked"]))
        assert config["benchmark"]["sets"] == ["wmt19_en_de"] and scoring["mc_dropout"]
    assert sorted(found) == SWEEPS[name]


@pytest.mark.parametrize("name", ["passes", "masked", "mc_dropout", "transfer"])
def test_a_shipped_evaluation_sweep_runs(selfqe, masked_lm, small_sets, name):
    result = selfqe("evaluate", f"sweep={name}", f"model={masked_lm}", "logger=csv")
    assert result.status == 0, result.err
    signatures = [read(job / "metrics.json")["signature"] for job in jobs_of(f"outputs/{name}")]
    keys = [re.search(r"scoring:([^|]+)", each)[1] for each in signatures]
    assert sorted(keys) == sorted(SWEEPS[name]) and len(set(signatures)) == len(keys)


def test_the_command_of_the_wandb_sweep_runs(selfqe, quick, small_sets):
    plan = yaml.safe_load(shipped("conf_sweeps/wandb.yaml").read_text())
    chosen = [f"{key}={each['values'][0]}" for key, each in plan["parameters"].items()]
    assert plan["command"][:2] == ["${env}", "selfqe"]
    assert plan["command"][-1] == "${args_no_hyphens}"
    results = selfqe(*plan["command"][2:-1], *chosen, *quick).json()
    split, metric = plan["metric"]["name"].split("/")
    assert metric in results[split]


def test_the_slurm_preset_asks_for_a_task_for_each_gpu_and_requeues():
    with hydra.initialize_config_dir(str(shipped("configs")), version_base="1.3"):
        overrides = ["hydra/launcher=slurm", "trainer.devices=4", "trainer.num_nodes=2"]
        config = hydra.compose("train", overrides, return_hydra_config=True)
    launcher = config.hydra.launcher
    assert OmegaConf.get_type(launcher).__name__ == "SlurmQueueConf"
    assert (launcher.nodes, launcher.tasks_per_node, launcher.gpus_per_node) == (2, 4, 4)
    assert launcher.max_num_timeout > 0 and launcher.mem_gb == 128


@pytest.mark.skipif(bool(shutil.which("srun")), reason="it would submit a job")
def test_the_slurm_preset_without_slurm_is_refused(sweep):
    assert "srun" in sweep("hydra/launcher=slurm").refusal()


def test_prepare_fills_the_cache_for_every_job_of_a_sweep(selfqe, quick, monkeypatch):
    monkeypatch.setenv("SELFQE_CACHE_DIR", str(Path("cache").resolve()))
    overrides = [*quick, "data.max_tokens=60,70", "trainer.max_steps=1"]
    assert selfqe("prepare", "-m", *overrides).status == 0
    cached = set(Path("cache").rglob("*"))
    assert cached and not Path("outputs").exists()
    assert selfqe("train", "-m", *overrides).status == 0
    assert set(Path("cache").rglob("*")) == cached


def test_prepare_expands_a_shipped_sweep(selfqe, masked_lm, monkeypatch):
    names, load = set(), inputs.load_named
    monkeypatch.setattr(inputs, "load_named", lambda name, x: names.add(name) or load("sample", x))
    assert selfqe("prepare", "--evaluate", "sweep=transfer", f"model={masked_lm}").status == 0
    assert names == {"wmt19_en_de", "wmt20_en_de"}


def test_without_a_network_a_job_names_the_command_that_prepares_it(selfqe, quick, monkeypatch):
    def offline(*_, **__):
        raise ConnectionError

    monkeypatch.setattr("pooch.retrieve", offline)
    for name in ("SELFQE_CACHE_DIR", "SELFQE_DATA_DIR"):
        monkeypatch.setenv(name, str(Path("empty").resolve()))
    refusal = selfqe("train", *quick, "data=wmt19_en_de").refusal()
    assert refusal.endswith(f"run: selfqe prepare {' '.join(quick)} data=wmt19_en_de")


def test_an_ensemble_is_tuned_saved_and_compared(selfqe, quick, masked_lm):
    selfqe("train", *quick, "seed=1", "optimizer.lr=0.01", "hydra.run.dir=other").json()
    both = selfqe("evaluate", f"model=[{masked_lm},other]", "logger=csv", "hydra.run.dir=both")
    low, high = both.json()["intervals"]["test"]["pearson"]
    assert low < both.json()["test"]["pearson"] < high
    shutil.rmtree("other/model")
    assert api.load("both/model").thresholds == both.json()["thresholds"]
    scored = selfqe("score", "both", "-s", SAMPLE / "dev.src", "-t", SAMPLE / "dev.mt")
    assert len(scored.json_lines()) == 60
    assert 0 < selfqe("compare", "both", "other").json()["pearson"]["p_value"] <= 1


def test_a_job_composed_in_code_has_the_sweeps_settings():
    settings = compose_job("train", ["sweep=mask_ratio", "mask_ratio=0.25"], Path()).settings
    assert settings.scoring.choice.resolve().key == "40/10+dropout"


@pytest.mark.slow
@pytest.mark.parametrize(
    "launcher", ["basic", "joblib hydra.launcher.n_jobs=2", "submitit_local"], ids=lambda x: x[:6]
)
@pytest.mark.parametrize("ranks", [1, 2])
def test_a_2_by_2_multirun_gives_the_same_weights(selfqe, quick, monkeypatch, launcher, ranks):
    for_new_processes(monkeypatch)
    grid = ["-m", *quick, FP32, "dropout=0", "seed=1,2", "mask_ratio=0.15,0.3"]
    assert selfqe("train", *grid, "hydra.sweep.dir=plain").status == 0
    command = [sys.executable, CHECKOUT / "train.py", *grid, "logger=offline"]
    command += ["loader.workers=2", f"trainer.devices={ranks}"]
    command += f"hydra/launcher={launcher}".split()
    sweep = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert sweep.returncode == 0 and not sweep.stdout, sweep.stderr
    [folder] = Path("outputs").iterdir()
    assert str(folder) in sweep.stderr and "Warning" not in sweep.stderr
    found = {}
    for job in jobs_of(folder):
        run = next(record.run for record in wandb_records(job) if record.HasField("run"))
        configs = [wandb_values(run.config.update), read(job / "job.json")["config"]]
        configs.append(read(job / "model/selfqe.json")["origin"]["config"])
        [(seed, ratio)] = {(each["seed"], each["mask_ratio"]) for each in configs}
        assert (
            run.run_group == folder.name and f"seed={seed} mask_ratio={ratio}" == run.display_name
        )
        assert_same_to_rounding(job, Path("plain", job.name))
        found[seed, ratio] = run.run_id, outcome(job)[0]
    assert set(found) == {(1, 0.15), (1, 0.3), (2, 0.15), (2, 0.3)}
    assert all(len(set(column)) == 4 for column in zip(*found.values(), strict=True))


@pytest.mark.slow
def test_submitit_requeues_at_the_time_limit_into_the_same_folder(selfqe, quick, monkeypatch):
    for_new_processes(monkeypatch)
    selfqe("train", *quick, TRIPPING, "hydra.run.dir=left_alone").json()
    trip(2, signal.SIGUSR2)
    succeed(Forked("train", "-m", *quick, TRIPPING, "hydra/launcher=submitit_local"))
    [folder] = Path("outputs").iterdir()
    [log] = (path.read_text("utf-8") for path in folder.glob(".submitit/*/*.err"))
    assert "after SIGUSR2" in log and "Going on" in log
    [job] = jobs_of(folder)
    assert outcome(job) == outcome("left_alone")
