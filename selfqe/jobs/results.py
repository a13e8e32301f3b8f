"""What a finished job leaves: figures with intervals and a signature, and its predictions."""

import logging
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from selfqe import __version__
from selfqe.data import wmt
from selfqe.data.documents import write_annotations, write_document_scores
from selfqe.data.jsonl_output import json_line
from selfqe.evaluation.figures import feature_correlations
from selfqe.evaluation.measuring import Measurement, headline
from selfqe.files import write_json, write_lines
from selfqe.jobs.history import write_table
from selfqe.jobs.job import Job
from selfqe.jobs.tracking import Dashboard
from selfqe.metrics.significance import interval
from selfqe.models.folders import weights_fingerprint
from selfqe.scoring.card import write_description
from selfqe.scoring.documents import DocumentTally, annotations_of
from selfqe.scoring.loading import Loader
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.thresholds import tag_curve

log = logging.getLogger(__name__)

_CURVE_POINTS = 200


def record_new_model(
    job: Job,
    dashboard: Dashboard | None,
    measured: Mapping[str, Measurement],
    loader: Loader,
    **more: Any,
) -> None:
    """Store the thresholds and dev figures with a job's new model, and then record the results."""
    manifest = measured["dev"].model.manifest
    origin = manifest.origin
    origin["dev"] = measured["dev"].figures
    write_description(job.model, manifest)
    facts = {name: origin[name] for name in ("step", "pairs", "leaks_filtered") if name in origin}
    if dashboard and "step" in origin:
        dashboard.experiment.summary["best_step"] = origin["step"]
    record_results(job, dashboard, measured, loader, **facts, **more)
    log.info("The model is in %s", job.model)


def record_results(
    job: Job,
    dashboard: Dashboard | None,
    measured: Mapping[str, Measurement],
    loader: Loader,
    **more: Any,
) -> None:
    """`metrics.json` is written last, since it is what marks a job as finished."""
    model = next(iter(measured.values())).model
    results: dict[str, Any] = {split: each.figures for split, each in measured.items()}
    results["intervals"] = {
        split: {
            name: interval(statistic, each.outcome.segments)
            for name, statistic in each.outcome.statistics().items()
        }
        for split, each in measured.items()
    }
    features = {split: feature_correlations(each.assessments) for split, each in measured.items()}
    if any(features.values()):
        results["features"] = features
    results |= {"thresholds": model.thresholds, **more, "signature": _signature(measured, loader)}
    for split, each in measured.items():
        log.info("%s: %s", split, headline(each.figures))
        figures = {f"{split}/{name}": value for name, value in each.figures.items()}
        if dashboard:
            dashboard.experiment.summary.update(figures)
        _write_predictions(job, split, each)
    if "dev" in measured:
        _show_dev(job, dashboard, measured["dev"])
    if dashboard and job.settings.logger.log_model and job.model.exists():
        dashboard.log_model(job.model)
    write_json(job.results, results)


def _show_dev(job: Job, dashboard: Dashboard | None, dev: Measurement) -> None:
    if dashboard:
        dashboard.log_worst(dev.assessments, job.settings.logger.examples)
    if curve := tag_curve(dev.scored, "words"):
        places = np.linspace(0, len(curve.threshold) - 1, _CURVE_POINTS, dtype=int)
        rows = np.column_stack(curve)[np.union1d(places, curve.best)].tolist()
        write_table(job.folder / "curve.csv", curve._fields, rows)
        if dashboard:
            dashboard.log_curve(curve._fields, rows)


def _signature(measured: Mapping[str, Measurement], loader: Loader) -> str:
    model = next(iter(measured.values())).model
    parts = {
        "model": weights_fingerprint(model.folders),
        **{
            split: f"{x.split.corpus.name}@{x.split.corpus.fingerprint}"
            for split, x in measured.items()
        },
        "scoring": model.scorer.key,
        "precision": loader.precision_in_use,
        "seed": loader.seed,
        "selfqe": __version__,
    }
    if any(not Manifest.read(each).origin.get("leaks_filtered", True) for each in model.folders):
        log.warning("The model's training data was not filtered for dev and test sources.")
        parts["leaks"] = "unfiltered"
    return "|".join(f"{name}:{value}" for name, value in parts.items())


def _write_predictions(job: Job, split: str, measurement: Measurement) -> None:
    folder, corpus, assessments = (
        job.folder / "predictions",
        measurement.split.corpus,
        measurement.assessments,
    )
    outcome, plain = measurement.outcome, wmt.Submission()
    write_lines(folder / f"{split}.jsonl", map(json_line, assessments))
    write_json(folder / f"{split}.outcome.json", asdict(outcome), indent=None)
    if corpus.scale:
        suffix = "scores" if corpus.documents else corpus.scale
        write_lines(folder / f"{split}.{suffix}", wmt.score_lines(assessments, corpus.scale, plain))
    for head, suffix in (("words", "tags"), ("source", "source_tags")):
        if head in outcome.tags:
            write_lines(
                folder / f"{split}.{suffix}", wmt.tag_lines(assessments, head == "source", plain)
            )
    if corpus.documents and measurement.model.predicts_mqm:
        tally = DocumentTally({document.id: document.total_words for document in corpus.documents})
        write_document_scores(
            folder / f"{split}.mqm", measurement.model.document_scores(assessments, tally)
        )
        write_annotations(folder / f"{split}.annotations", annotations_of(assessments))
