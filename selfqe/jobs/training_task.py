"""A training job, from its inputs to its results."""

import shutil

from selfqe.evaluation.dev_figures import scoring_precision
from selfqe.evaluation.measuring import tune_and_measure
from selfqe.evaluation.splits import Split
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.inputs import Inputs, check_documents
from selfqe.jobs.job import Job
from selfqe.jobs.loop import Loop
from selfqe.jobs.records import Contents
from selfqe.jobs.results import record_new_model
from selfqe.jobs.settings import TrainSettings
from selfqe.jobs.tracking import Dashboard, tracking
from selfqe.jobs.upgrading import encoder_fingerprint
from selfqe.models.architectures import load_config
from selfqe.models.footprint import release_memory
from selfqe.models.layers import check_layer_count
from selfqe.process import is_first_process
from selfqe.scoring.loading import Loader
from selfqe.scoring.thresholds import Scored

_DEBUG_SEGMENTS = 16  # segments of each set, under `trainer.fast_dev_run`


class TrainingTask:
    def __init__(self, job: Job[TrainSettings]) -> None:
        self.job, self.settings = job, job.settings
        if count := job.settings.encoder_layers:  # now, since labelling may take hours
            check_layer_count(load_config(job.settings.encoder), count)
        self.inputs = Inputs(job.settings)
        self.checkpoint = job.folder / "checkpoints" / "last.ckpt"

    def contents(self) -> Contents:
        data = self.inputs.set
        return {
            "data": data.corpus,
            "encoder": encoder_fingerprint(self.settings.encoder),
            **{f"{name} set": each.corpus for name, each in data.benchmark.items()},
        }

    def prepare(self) -> None:
        check_documents((), self.inputs.earlier, self.settings.benchmark)
        data = self.inputs.set
        _ = data.tokens, self.inputs.languages  # into the cache, for every rank
        _ = [split.segments for split in (data.dev, *data.benchmark.values())]

    def run(self, hardware: Hardware, started: float) -> None:
        settings, fabric = self.settings, hardware.connect(self.job)
        trained = self.checkpoint.with_name("trained")  # marks that only the test is left
        with tracking(self.job) as dashboard:
            scored = None
            if not fabric.broadcast(trained.exists()):
                loop = Loop(self.job, self.inputs, hardware, started)
                scored = loop.fit(self.checkpoint, trained, dashboard)
                release_memory()  # the optimizer's state
            if is_first_process():
                self.checkpoint.unlink(missing_ok=True)
            fabric.barrier()  # until the first rank has saved the best model
            precision, head = scoring_precision(hardware.precision), settings.own_sentence_head
            loader = Loader(
                settings.scoring.choice, precision, fabric.device, settings.seed, sentence_head=head
            )
            self._finish(loader, scored, dashboard)

    def _finish(self, loader: Loader, scored: Scored | None, dashboard: Dashboard | None) -> None:
        """Measure the best model as users will load it, under its own scoring settings."""
        model, data = loader.load(self.job.model), self.inputs.set
        splits = {**data.benchmark, "dev": data.dev}
        if getattr(self.settings.method, "linear_fit", None) == "train":
            splits["train"] = Split(data.corpus)
        if self.settings.trainer.get("fast_dev_run"):
            splits, scored = (
                {name: split.first(_DEBUG_SEGMENTS) for name, split in splits.items()},
                None,
            )
        measured = tune_and_measure(model, splits, self.settings.flag_share, scored)
        if is_first_process():
            record_new_model(self.job, dashboard, measured, loader, dropped=data.tokens.dropped)
            shutil.rmtree(self.checkpoint.parent)
