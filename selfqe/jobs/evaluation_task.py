"""An evaluation job: tune on dev, report on test."""

import logging
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from selfqe.data.corpus import good_pair
from selfqe.data.formats.entries import ReadOptions
from selfqe.data.formats.reading import read_segments
from selfqe.errors import ConfigError, InputError
from selfqe.evaluation.lasso import blend_by_lasso
from selfqe.evaluation.measuring import Measurement, predict_on_all_ranks, tune_and_measure
from selfqe.files import fingerprint
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.inputs import check_documents, load_benchmark
from selfqe.jobs.job import Job
from selfqe.jobs.records import Contents
from selfqe.jobs.results import record_results
from selfqe.jobs.settings import Benchmark, EvaluateSettings
from selfqe.jobs.tracking import tracking
from selfqe.labelling.behaviour import Contrast, check_behaviour, make_contrasts
from selfqe.labelling.helpers import helpers_on
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import locate
from selfqe.process import is_first_process
from selfqe.scoring.loading import Loader
from selfqe.scoring.manifest import MANIFEST, Manifest, manifests_in
from selfqe.scoring.model import Model
from selfqe.segments import Segment

log = logging.getLogger(__name__)


class EvaluationTask:
    def __init__(self, job: Job[EvaluateSettings]) -> None:
        self.job, self.settings = job, job.settings
        names = [job.settings.model] if isinstance(job.settings.model, str) else job.settings.model
        if not names:
            raise ConfigError("name a model: model=DIR, or model=[DIR,DIR] for an ensemble")
        self.folders = [locate(name) for name in names]
        manifests = manifests_in(self.folders)
        features = {
            name for each in manifests if each.estimator for name in each.estimator.features
        }
        benchmark = _named(self.settings.benchmark, manifests)
        check_documents((), manifests, benchmark)
        self.splits = load_benchmark(benchmark, sorted(features), self.settings.translator)
        if not self.splits:
            raise ConfigError(
                "nothing to evaluate on: set benchmark=NAME, or benchmark.dev and benchmark.test"
            )

    def contents(self) -> Contents:
        file = self.settings.behaviour.file
        manifests = [path for each in self.folders for path in sorted(each.rglob(MANIFEST))]
        return {
            "model": fingerprint(weights_fingerprint(self.folders), manifests),
            "behaviour file": fingerprint(files=[Path(file)] if file else []),
            **{f"{name} set": split.corpus for name, split in self.splits.items()},
        }

    def prepare(self) -> None:
        _ = [split.segments for split in self.splits.values()]

    def run(self, hardware: Hardware, started: float) -> None:
        settings = self.settings
        device = hardware.connect(self.job).device
        loader = Loader(
            settings.scoring.choice,
            settings.precision,
            device,
            settings.seed,
            sentence_head=settings.own_sentence_head,
        )
        model = loader.load(self.folders)
        with tracking(self.job) as dashboard:
            scored = blend_by_lasso(model, self.splits.get("dev")) if settings.lasso else None
            measured = tune_and_measure(model, self.splits, settings.flag_share, scored)
            with helpers_on(device):
                behaviour = self._behaviour(model)
            if is_first_process():
                self._save(model, measured.get("dev"))
                record_results(self.job, dashboard, measured, loader, **behaviour)

    def _save(self, model: Model, dev: Measurement | None) -> None:
        wanted = len(self.folders) > 1 if self.settings.save is None else self.settings.save
        if wanted and not self.job.model.exists():  # an interrupted run may have saved it
            if dev:
                model.manifest.origin["dev"] = dev.figures
            model.save(self.job.model)
            log.info("The model, with its thresholds, is in %s", self.job.model)

    def _behaviour(self, model: Model) -> dict[str, Any]:
        wanted, contrasts = self.settings.behaviour, {}
        if wanted.pairs:
            good = [
                pair
                for each in next(iter(self.splits.values())).segments
                if (pair := good_pair(each))
            ]
            if not good:
                raise ConfigError("the behaviour check needs a benchmark with post-edits")
            contrasts = make_contrasts(good, wanted.pairs)
        if wanted.file:
            contrasts["file"] = _read_contrasts(Path(wanted.file))
        if not contrasts:
            return {}
        results = check_behaviour(contrasts, lambda each: self._scores(model, each))
        for kind, result in results.items():
            log.info(
                "%-15s scored lower in %3.0f%% of %d", kind, 100 * result["caught"], result["pairs"]
            )
        return {"behaviour": results}

    def _scores(self, model: Model, segments: list[Segment]) -> list[float]:
        if names := model.scorer.features:
            if self.settings.translator.name is None:
                raise ConfigError("the behaviour check of a glass-box model needs translator.name")
            bare = [replace(each, features=None) for each in segments]  # they were the MT's
            segments = self.settings.translator.add_features(bare, names)
        return [each.score for _, each in predict_on_all_ranks(model, segments, "Behaviour")]


def _named(benchmark: Benchmark, manifests: list[Manifest]) -> Benchmark:
    """If no benchmark is given, use the named sets that the model was selected on."""
    if benchmark.sets is not None:
        return benchmark
    configs = [each.origin["config"] for each in manifests if "config" in each.origin]
    own_files = benchmark.dev.corpora(training=False) or benchmark.test.corpora(training=False)
    sets = configs[0]["benchmark"]["sets"] if configs and not own_files else []
    return benchmark.model_copy(update={"sets": sets})


def _read_contrasts(path: Path) -> list[Contrast]:
    options = ReadOptions(translation_column="faulty", post_edit_column="good")
    contrasts = []
    for faulty in read_segments(path, options, training=False, skipped=Counter()):
        if not faulty.post_edit:
            raise InputError(f"{path}, segment {faulty.id}: the good translation is blank")
        contrasts.append((replace(faulty, translation=faulty.post_edit), faulty))
    if not contrasts:
        raise InputError(f"{path} has no rows")
    return contrasts
