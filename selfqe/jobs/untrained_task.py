"""The job of a method that trains nothing: write its model, tune on dev, and report on test."""

from functools import cached_property

from selfqe.evaluation.holding_out import hold_out, read_good
from selfqe.evaluation.measuring import tune_and_measure
from selfqe.evaluation.splits import Split
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.job import Job
from selfqe.jobs.origin import job_origin
from selfqe.jobs.records import Contents
from selfqe.jobs.results import record_new_model
from selfqe.jobs.settings import TrainSettings
from selfqe.jobs.tracking import tracking
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import locate
from selfqe.process import is_first_process
from selfqe.scoring.languages import summarise_languages
from selfqe.scoring.loading import Loader
from selfqe.scoring.untrained import write_alignment, write_memory
from selfqe.segments import Segment


class UntrainedTask:
    def __init__(self, job: Job[TrainSettings]) -> None:
        self.job, self.settings = job, job.settings
        self.data = Inputs(job.settings).set
        self.counts = job.settings.method.kind == "memory"

    def contents(self) -> Contents:
        encoders = [] if self.counts else [locate(self.settings.encoder)]
        return {
            "data": self.data.corpus,
            "encoder": weights_fingerprint(encoders),
            **{f"{name} set": each.corpus for name, each in self.data.benchmark.items()},
        }

    def prepare(self) -> None:
        _ = [split.segments for split in self.data.benchmark.values()]

    def run(self, hardware: Hardware, started: float) -> None:
        settings, fabric = self.settings, hardware.connect(self.job)
        with tracking(self.job) as dashboard:
            if is_first_process():
                self._write_model()
            fabric.barrier()
            loader = Loader(settings.scoring.choice, "auto", fabric.device, settings.seed)
            model = loader.load(self.job.model)
            splits = {"dev": self._dev(), **self.data.benchmark}
            measured = tune_and_measure(model, splits, settings.flag_share)
            if is_first_process():
                record_new_model(self.job, dashboard, measured, loader)

    @cached_property
    def _pairs(self) -> tuple[list[Segment], list[Segment]]:
        """The pairs that are held out if there is no dev set, and the rest."""
        guarded = self.data.benchmark.values() if self.data.filter_leaks else ()
        good = read_good(self.data.corpus, [split.corpus for split in guarded])
        return ([], good) if "dev" in self.data.benchmark else hold_out(good)

    def _dev(self) -> Split:
        held_out = self.data.corpus.derive("held out", lambda: self._pairs[0], documents=())
        return self.data.benchmark.get("dev") or Split(held_out)

    def _write_model(self) -> None:
        origin = job_origin(self.job)
        if not self.counts:
            facts = {"pairs": 0, "leaks_filtered": True}  # it learns from none
            write_alignment(self.job.model, self.settings.encoder, origin | facts)
            return
        _, good = self._pairs
        origin |= {
            "data": self.data.corpus.name,
            "data_fingerprint": self.data.corpus.fingerprint,
            "pairs": len(good),
            "leaks_filtered": self.data.filter_leaks,
            "languages": summarise_languages(good),
        }
        write_memory(self.job.model, good, origin)
