"""Lightning's own parts, in a job and in a Trainer of one's own."""

import json
import subprocess
import sys
from pathlib import Path

import hydra
import pytest
import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.callbacks import EarlyStopping, LearningRateMonitor, ModelCheckpoint
from pytorch_lightning.loggers import CSVLogger
from support import SAMPLE, save_tiny_model
from training.harness import FP32, history, read, weights

import selfqe as api
from selfqe.configs import FOLDER
from selfqe.jobs.entry import compose_job
from selfqe.training import (
    DevSelection,
    EstimatorMethod,
    MaskedLMMethod,
    Optimizer,
    QEDataModule,
    QEModule,
)

STOCK = "pytorch_lightning.callbacks"
QUIET = {"enable_progress_bar": False, "enable_model_summary": False, "accelerator": "cpu"}
EDITED = [
    "method=estimator",
    "data=custom",
    f"data.source={SAMPLE}/dev.src",
    f"data.target={SAMPLE}/dev.mt",
    f"data.post_edit={SAMPLE}/dev.pe",
]

pytestmark = pytest.mark.filterwarnings("ignore:::pytorch_lightning")


@pytest.fixture
def train(selfqe, quick):
    return lambda *more, folder="job": selfqe("train", *quick, *more, f"hydra.run.dir={folder}")


class Notes(Callback):
    seen = []  # noqa: RUF012

    def on_train_batch_end(self, trainer, *_):
        self.seen.append(("step", trainer.global_step, set(trainer.callback_metrics)))

    def on_validation_end(self, trainer, _):
        self.seen.append(("dev", trainer.global_step, set(trainer.callback_metrics)))


def test_a_users_callback_sees_each_step_and_the_figures(train, monkeypatch):
    monkeypatch.setattr(Notes, "seen", [])
    mine = f"+callbacks.notes._target_={__name__}.Notes"
    train(mine, "validate_every=3", "micro_batch_size=3").json()
    assert [each[:2] for each in Notes.seen] == [
        ("step", 1), ("step", 2), ("step", 3), ("dev", 3), ("step", 4), ("dev", 4),
    ]  # fmt: skip
    assert {"train/loss", "train/lr"} <= Notes.seen[0][2]
    assert {"dev/pearson", "dev/f1_mult", "dev/loss"} <= Notes.seen[3][2]


def test_early_stopping_ends_a_job_which_then_finishes(train):
    stop = ["callbacks=early_stopping", "+callbacks.early_stopping.min_delta=9"]
    results = train(*stop, "trainer.max_steps=50", "validate_every=2").json()
    assert [step for step, _ in history("job", "dev/pearson")] == [2, 4, 6, 8]
    assert "pearson" in results["test"]


def test_the_rate_monitor_and_a_checkpointer_work(train):
    monitor = f"+callbacks.rate._target_={STOCK}.LearningRateMonitor"
    keeper = [f"+callbacks.keep._target_={STOCK}.ModelCheckpoint", "+callbacks.keep.dirpath=kept"]
    train(monitor, *keeper, "trainer.log_every_n_steps=1").json()
    assert [rate for _, rate in history("job", "lr-AdamW/pg1")][-4:] == pytest.approx(
        [rate for _, rate in history("job", "train/lr")]
    )
    assert list(Path("kept").glob("*.ckpt"))


def test_averaged_weights_are_validated_and_kept(train, selfqe):
    recipe = [FP32, "optimizer.lr=0.01", "scheduler=constant", "optimizer.warmup_steps=0"]
    for steps in (1, 2):
        train(*recipe, f"trainer.max_steps={steps}", folder=steps).json()
    average = ["callbacks=weight_averaging", "callbacks.weight_averaging.decay=0.5"]
    results = train(*recipe, *average, "trainer.max_steps=2").json()
    one, two = weights("1"), weights("2")
    torch.testing.assert_close(weights("job"), {x: (one[x] + two[x]) / 2 for x in one})
    again = selfqe("evaluate", "model=job", "precision=fp32", "logger=csv").json()
    assert again["dev"]["pearson"] == pytest.approx(results["dev"]["pearson"], abs=1e-6)


def test_any_optimizer_takes_the_rate_and_its_own_arguments(train, monkeypatch):
    made, build = [], Optimizer.build
    monkeypatch.setattr(Optimizer, "build", lambda *x: made.append(build(*x)) or made[-1])
    sgd = ["optimizer._target_=torch.optim.SGD", "+optimizer.momentum=0.8", "optimizer.lr=0.5"]
    train(*sgd, "trainer.gradient_clip_val=1").json()
    train("optimizer._target_=torch.optim.RMSprop", "scheduler=cosine", folder="other").json()
    assert [type(each).__name__ for each in made] == ["SGD", "RMSprop"]
    assert {(x["initial_lr"], x["momentum"]) for x in made[0].param_groups} == {(0.5, 0.8)}


def test_tensorboard_and_any_other_logger_write_into_the_job(train):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    train("logger=tensorboard").json()
    events = EventAccumulator("job/tensorboard").Reload()
    for name in ("train/loss", "dev/pearson"):
        assert [(x.step, x.value) for x in events.Scalars(name)] == history("job", name)
    train("logger._target_=pytorch_lightning.loggers.CSVLogger", folder="other").json()
    assert "dev/pearson" in next(Path("other").rglob("metrics.csv")).read_text()


def test_debug_fast_takes_one_step_and_scores_little(train):
    assert train("debug=fast", "trainer.max_steps=500").json()["step"] == 1
    assert len(Path("job/predictions/test.jsonl").read_text("utf-8").splitlines()) == 16


def test_debug_overfit_learns_one_batch(train):
    train("debug=overfit", "trainer.max_steps=40", "optimizer.lr=0.02").json()
    losses = [loss for _, loss in history("job", "train/loss")]
    assert losses[-1] < losses[0] / 4


def test_debug_profile_says_where_the_time_goes(train):
    assert "training_step" in train("debug=profile").err
    assert "training_step" in Path("job/profile.txt").read_text("utf-8")


@pytest.mark.parametrize("method", [[], EDITED], ids=["masked_lm", "estimator"])
def test_lora_saves_only_an_adapter_that_scores_as_it_validated(train, method):
    results = train(*method, "adapter=lora", FP32, "optimizer.lr=0.01", "benchmark=sample",
                    "data.filter_leaks=false").json()  # fmt: skip
    assert not Path("job/model/model.safetensors").exists()
    model = api.load("job", precision="fp32")
    pair = [(SAMPLE / name).read_text("utf-8").splitlines()[:1] for name in ("dev.src", "dev.mt")]
    first = read_first_line("job/predictions/dev.jsonl")
    assert model.score(*pair)[0].score == pytest.approx(first["score"], rel=1e-3)
    assert results["step"] == 4


def read_first_line(path):
    return json.loads(Path(path).read_text("utf-8").splitlines()[0])


@pytest.mark.parametrize("family", ["distilbert", "electra", "deberta-v2", "modernbert"])
def test_other_encoders_train_in_both_ways(train, tmp_path, family):
    encoder = f"encoder={save_tiny_model(tmp_path / family, family)}"
    for folder, method in (("masked_lm", []), ("estimator", EDITED)):
        assert train(encoder, *method, "trainer.max_steps=2", folder=folder).json()["step"] == 2
        assert api.load(folder).score(["Save"], ["Speichern"])[0].words[0].tag


@pytest.mark.parametrize("more", ["method.vocabulary=all", "method.vocabulary=corpus"])
def test_an_encoder_without_a_head_gets_one_which_first_learns_alone(train, tmp_path, more):
    bare = save_tiny_model(tmp_path / "bare", "bert", head=False)
    train(f"encoder={bare}", more, "trainer.max_steps=8", "trainer.log_every_n_steps=1").json()
    norms = [norm for _, norm in history("job", "train/grad_norm")]
    assert max(norms[:2]) < min(norms[2:])  # the encoder's gradients join in
    assert 0 < api.load("job").score(["Save"], ["Speichern 保存"])[0].score < 1


def test_a_trainer_of_ones_own_fits_selects_and_resumes(selfqe, tiny_bert):
    def fit(folder, epochs, **options):
        data = QEDataModule("sample", encoder=tiny_bert, batch_size=100, micro_batch_size=40)
        module = QEModule(data.new_model(), Optimizer(lr=0.01, steps=12))
        keeper = ModelCheckpoint(folder, "last", enable_version_counter=False)
        stock = [keeper, LearningRateMonitor(), EarlyStopping("dev/loss", patience=9)]
        trainer = Trainer(
            max_epochs=epochs,
            gradient_clip_val=1.0,
            logger=CSVLogger(folder),
            callbacks=[*stock, DevSelection(f"{folder}/model", ["loss"])],
            **QUIET,
        )
        trainer.fit(module, data, **options)
        return trainer

    whole = fit("whole", 3)
    assert whole.global_step == 12 and whole.callback_metrics["dev/pearson"].isfinite()
    assert read("whole/model/selfqe.json")["origin"]["step"] == 12
    assert api.load("whole/model").score(["Save"], ["Speichern"])[0].words[0].tag
    fit("halves", 2)
    fit("halves", 3, ckpt_path="halves/last.ckpt")
    torch.testing.assert_close(weights("halves"), weights("whole"), atol=0, rtol=0)


def test_a_trainers_own_accumulation_averages_its_batches(selfqe, tiny_bert):
    norms = []
    for accumulated in (1, 2):
        data = QEDataModule("sample", encoder=tiny_bert, batch_size=8)
        options = {"overfit_batches": accumulated, "accumulate_grad_batches": accumulated}
        trainer = Trainer(max_steps=1, logger=False, enable_checkpointing=False, **options, **QUIET)
        data._requests = lambda: iter([(0, 8)] * 2)  # the same batch twice
        trainer.fit(QEModule(data.new_model()), data)
        norms.append(trainer.callback_metrics["train/grad_norm"])
    torch.testing.assert_close(*norms)


def test_a_file_of_post_edits_trains_an_estimator_in_a_trainer_of_ones_own(selfqe, tiny_bert):
    sides = [(SAMPLE / f"dev.{x}").read_text("utf-8").splitlines() for x in ("src", "mt", "pe")]
    rows = [("source", "mt", "post_edit"), *zip(*sides, strict=True)]
    Path("edits.tsv").write_text("".join("\t".join(row) + "\n" for row in rows), "utf-8")
    data = QEDataModule("edits.tsv", EstimatorMethod(), encoder=tiny_bert, batch_size=8)
    trainer = Trainer(fast_dev_run=True, **QUIET)
    trainer.fit(QEModule(data.new_model()), data)
    assert {"dev/loss", "dev/mcc"} <= trainer.callback_metrics.keys()


def test_the_classes_have_the_defaults_of_the_configs():
    for method in (MaskedLMMethod(), EstimatorMethod()):
        assert compose_job("train", [f"method={method.kind}"], Path()).settings.method == method
    arguments = compose_job("train", [], Path()).settings.optimizer.arguments()
    assert Optimizer(**arguments | {"make": arguments["make"].func}) == Optimizer()


def test_python_trains_from_overrides_or_a_composed_config(selfqe, quick):
    job = api.train([*quick, "seed=1"], output="run")
    assert job.metrics == read("run/metrics.json") and api.load(job.model).thresholds
    with hydra.initialize_config_dir(FOLDER, version_base="1.3"):
        config = hydra.compose("train", quick)
        config.seed = 1
        assert api.train(config, "composed").metrics == job.metrics
        assert api.train([*quick, "seed=1"], "run").metrics == job.metrics
        assert hydra.compose("train", ["data=wmt20_da"]).benchmark.sets[1] == "wmt20_da_en_zh"
    with pytest.raises(api.SelfQEError, match="unknown config key sed"):
        api.train(["sed=1"])


def test_a_notebook_composes_without_importing_anything_first():
    program = f"""
import hydra, omegaconf
with hydra.initialize_config_dir({FOLDER!r}, version_base="1.3"):
    config = hydra.compose("train", ["sweep=mask_ratio", "mask_ratio=0.25", "data=wmt19_en_ru"])
config = omegaconf.OmegaConf.to_container(config, resolve=True)
print(config["scoring"]["masked"], *config["benchmark"]["sets"])
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.split() == ["10", "wmt19_en_ru"], done.stderr


def test_selection_replaces_nothing_but_its_own_runs_model(selfqe, tiny_bert):
    def fit(folder):
        data = QEDataModule("sample", encoder=tiny_bert, batch_size=8)
        trainer = Trainer(fast_dev_run=True, callbacks=[DevSelection(folder)], **QUIET)
        trainer.fit(QEModule(data.new_model()), data)

    Path("runs").mkdir()
    Path("runs/notes.txt").write_text("mine")
    fit("best")
    for folder in ("runs", "best"):
        with pytest.raises(api.SelfQEError, match="holds other work"):
            fit(folder)
    assert Path("runs/notes.txt").exists()


def test_each_trainer_gives_a_module_its_own_schedule(selfqe, tiny_bert):
    data = QEDataModule("sample", encoder=tiny_bert, batch_size=8)
    module = QEModule(data.new_model())
    Trainer(fast_dev_run=True, **QUIET).fit(module, data)
    limits = {"max_epochs": 2, "limit_train_batches": 3, "limit_val_batches": 0}
    trainer = Trainer(logger=False, enable_checkpointing=False, **limits, **QUIET)
    trainer.fit(module, data)
    assert trainer.global_step == module.optimizer.steps == 6


def test_sgd_may_follow_a_frozen_start(train):
    assert train("optimizer=sgd", "optimizer.freeze_steps=2").json()["step"] == 4


def test_a_run_that_could_not_end_is_refused(train):
    assert "min_steps" in train("+trainer.min_steps=6").refusal()
