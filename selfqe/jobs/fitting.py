"""A training job, from its inputs to its results."""

import gc
import logging
import shutil

from selfqe.evaluation.measuring import tune_and_measure
from selfqe.evaluation.splits import Split
from selfqe.files import recover, write_lines
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.job import Job
from selfqe.jobs.loop import Loop
from selfqe.jobs.results import record_results
from selfqe.jobs.settings import TrainSettings
from selfqe.jobs.tracking import Tracker, tracking
from selfqe.models.pretrained import locate, weights_fingerprint
from selfqe.process import is_first_process
from selfqe.scoring.card import write_description
from selfqe.scoring.loading import Loader
from selfqe.scoring.thresholds import Scored

log = logging.getLogger(__name__)


class Fitting:
    def __init__(self, job: Job[TrainSettings]) -> None:
        self.job, self.settings = job, job.settings
        self.inputs = Inputs(job.settings)
        self.checkpoint = job.folder / "checkpoints" / "last.ckpt"
        self.trained = self.checkpoint.with_name("trained")  # marks that only the test is left

    def contents(self) -> dict[str, str]:
        splits = self.inputs.benchmark
        return {
            "data": self.inputs.corpus.fingerprint,
            "encoder": weights_fingerprint([locate(self.settings.encoder)]),
            **{f"{name} set": each.corpus.fingerprint for name, each in splits.items()},
        }

    def prepare(self) -> None:
        _ = self.inputs.tokens, self.inputs.dev.segments

    def run(self, hardware: Hardware, started: float) -> None:
        settings = self.settings
        if is_first_process():  # before any other rank looks at them
            recover(self.job.model)
            recover(self.checkpoint)
        fabric = hardware.connect(self.job)
        choice, precision = settings.scoring.choice, hardware.scoring_precision
        loader = Loader(choice, precision, fabric.device, settings.seed)
        with tracking(self.job) as tracker:
            scored = None
            if not fabric.broadcast(self.trained.exists()):
                loop = Loop(self.job, self.inputs, hardware, loader, started)
                scored = loop.fit(self.checkpoint, tracker)
                gc.collect()  # the optimizer's state, which Lightning's cycles keep alive
            if is_first_process():
                write_lines(self.trained, [])
                self.checkpoint.unlink(missing_ok=True)
            fabric.barrier()  # until the first rank has saved the best model
            self._finish(loader, scored, tracker)

    def _finish(self, loader: Loader, scored: Scored | None, tracker: Tracker) -> None:
        """Measure the best model as users will load it, under its own scoring settings."""
        model = loader.load(self.job.model)
        splits = self.inputs.benchmark | {"dev": self.inputs.dev}
        on_train = getattr(self.settings.method, "linear_fit", None) == "train"
        train = Split(self.inputs.corpus) if on_train else None
        measured = tune_and_measure(model, splits, self.settings.flag_share, scored, train)
        if not is_first_process():
            return
        origin = model.manifest.origin
        origin["dev"] = measured["dev"].figures
        write_description(self.job.model, model.manifest)
        tracker.summarise({"best_step": origin["step"]})
        facts = {name: origin[name] for name in ("step", "pairs", "leaks_filtered")}
        record_results(
            self.job, tracker, measured, loader, **facts, dropped=self.inputs.tokens.dropped
        )
        shutil.rmtree(self.checkpoint.parent)
        log.info("The model is in %s", self.job.model)
