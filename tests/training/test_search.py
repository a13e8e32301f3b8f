import json
import os
import shutil
import signal
from pathlib import Path

import optuna
import pytest
from support import SAMPLE
from training.harness import Forked, for_new_processes, read, succeed, wandb_records

from selfqe.errors import Interrupted
from selfqe.recipes import search

SPACE = """
optimizer.lr: {low: 1.0e-3, high: 1.0e-2, log: true}
method.layers: [0, 1]
"""


@pytest.fixture
def arguments(quick, tmp_path):
    (tmp_path / "space.yaml").write_text(SPACE)
    return ["search", "-o", "out", "--space", "space.yaml", "experiment=synthetic_mlm", *quick]


def trials_in(folder):
    return optuna.load_study(study_name="search", storage=f"sqlite:///{folder}/search.db").trials


def test_a_stopped_search_resumes_and_ends_in_a_lasso_ensemble(selfqe, arguments, monkeypatch):
    report = search.Pruner.__call__

    def stop_in_second_trial(pruner, step, merit):
        if pruner.number == 1 and step == 4:
            raise Interrupted(9)
        return report(pruner, step, merit)

    arguments += ["--trials=3", "--best=2", "validate_every=2", "checkpoint_every=0"]
    with monkeypatch.context() as patch:
        patch.setattr(search.Pruner, "__call__", stop_in_second_trial)
        assert selfqe(*arguments).status == 137
    before = trials_in("out")
    assert [trial.state.name for trial in before] == ["COMPLETE", "RUNNING"]

    result = selfqe(*arguments).json()

    after = trials_in("out")
    assert [trial.state.name for trial in after] == ["COMPLETE"] * 3
    assert [trial.params for trial in after[:2]] == [trial.params for trial in before]
    assert list(after[1].intermediate_values) == [2, 4]
    manifest = json.loads(Path(result["model"], "selfqe.json").read_text())
    assert len(manifest["blend"]["weights"]) == 2
    assert selfqe(*arguments).json() == result
    assert "holds a search with the overrides" in selfqe(*arguments, "seed=1").refusal()


def test_a_trial_far_below_the_median_is_pruned(tmp_path):
    study = optuna.create_study(
        study_name="search", storage=f"sqlite:///{tmp_path}/search.db", direction="maximize"
    )
    for number in range(5):
        study.ask()
        assert not search.Pruner(str(tmp_path), number)(10, 0.5)
        study.tell(number, 0.5)
    study.ask(), study.ask()
    assert search.Pruner(str(tmp_path), 5)(10, 0.1)
    assert not search.Pruner(str(tmp_path), 6)(10, 0.6)


def test_the_shipped_space_gives_jobs_that_run(selfqe, quick):
    arguments = ["search", "-o", "out", "--trials=1", "experiment=synthetic_mlm", *quick]
    assert selfqe(*arguments).json()["model"].endswith("model")
    assert "optimizer.freeze_steps" in trials_in("out")[0].params


def test_a_bad_space_is_named(selfqe, arguments, tmp_path):
    (tmp_path / "space.yaml").write_text("optimizer.lr: {low: 1}")
    assert "space.yaml is not a search space" in selfqe(*arguments).refusal()


def test_a_search_that_could_not_blend_is_refused_before_its_first_trial(selfqe, arguments):
    assert "--best 1" in selfqe(*arguments, "benchmark=none").refusal()
    assert not Path("out").exists()


def test_a_search_does_not_go_on_with_other_data(selfqe, arguments):
    shutil.copy(SAMPLE / "test.src", "a.en")
    arguments += ["data=custom", "data.source=a.en", f"data.target={SAMPLE}/test.pe", "--best=1"]
    selfqe(*arguments, "--trials=1").json()
    shutil.copy(SAMPLE / "dev.src", "a.en")
    assert "holds a search with the data" in selfqe(*arguments, "--trials=2").refusal()


def die_in_the_second_trial():
    report = search.Pruner.__call__

    def report_or_die(pruner, step, merit):
        if (pruner.number, step) == (1, 4):
            os.kill(os.getpid(), signal.SIGKILL)
        return report(pruner, step, merit)

    search.Pruner.__call__ = report_or_die


@pytest.mark.slow
def test_a_killed_search_resumes_with_one_wandb_run_for_each_trial(selfqe, arguments, monkeypatch):
    for_new_processes(monkeypatch)
    arguments.remove("logger=csv")
    arguments += ["--trials=2", "--best=2", "validate_every=2", "checkpoint_every=0"]
    killed = Forked(*arguments, before=die_in_the_second_trial)
    assert killed.wait() == -signal.SIGKILL, killed.output
    before = trials_in("out")
    assert [trial.state.name for trial in before] == ["COMPLETE", "RUNNING"]
    ids = [read(f"out/trial-{number}/job.json")["run_id"] for number in range(2)]

    succeed(Forked(*arguments))

    after = trials_in("out")
    assert [(x.state.name, x.params) for x in after] == [("COMPLETE", x.params) for x in before]
    assert len(read("out/ensemble-2-of-2/model/selfqe.json")["blend"]["weights"]) == 2
    # Offline, a resumed run goes on in a second file under the same id.
    runs = [sorted(Path(f"out/trial-{n}/wandb").glob("offline-run-*/*.wandb")) for n in range(2)]
    assert [[x.stem for x in each] for each in runs] == [[f"run-{ids[0]}"], [f"run-{ids[1]}"] * 2]
    assert ids[0] != ids[1]
    groups = {x.run.run_group for x in wandb_records("out/trial-0") if x.HasField("run")}
    assert groups == {"out"}
