"""Scoring a dev or test set on all devices, tuning on it, and measuring the result."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np
from torch import distributed

from selfqe.data.corpus import good_pair
from selfqe.evaluation.default_thresholds import set_default_thresholds
from selfqe.evaluation.document_tuning import fit_document_score, tune_for_spans
from selfqe.evaluation.figures import document_figures, outcome_of
from selfqe.evaluation.splits import Split
from selfqe.metrics.outcome import Figures, Outcome
from selfqe.progress import progress
from selfqe.scoring.assessing import assess
from selfqe.scoring.estimator import EstimatorScorer
from selfqe.scoring.model import Model
from selfqe.scoring.thresholds import Scored, flagging_thresholds, tuned_thresholds, word_scores
from selfqe.segments import Assessment, Segment

_HEADLINES = ("pearson", "f1_mult", "mcc", "loss", "annotation_f1", "mqm_linear_pearson")


def predict_on_all_ranks(model: Model, segments: Sequence[Segment], doing: str) -> Scored:
    """Each rank scores every nth segment, and all get all predictions back, in order."""
    shared = distributed.is_available() and distributed.is_initialized()
    rank, ranks = (distributed.get_rank(), distributed.get_world_size()) if shared else (0, 1)
    own = segments[rank::ranks]
    predictions = [each for _, each in progress(model.predict(own), doing, total=len(own))]
    by_rank = [predictions] * ranks
    if shared:
        distributed.all_gather_object(by_rank, predictions)
    return [(each, by_rank[i % ranks][i // ranks]) for i, each in enumerate(segments)]


def tune(model: Model, scored: Scored, dev: Split, flag_share: float | None) -> None:
    """Set thresholds from the dev labels or, if words have none, from good translations.

    In the second case, the threshold flags `flag_share` of the good words. If that is None, it is
    set from generated errors.
    """
    heads, before = scored[0][1].tags, model.thresholds
    # An estimator's scores are trained probabilities, so without labels even odds will do.
    even_odds = dict.fromkeys(("gaps", "source") * (EstimatorScorer.key in model.scorer.key), 0.5)
    # A review cut-off comes from `selfqe calibrate`, and no dev set replaces it.
    kept = {x: y for x, y in before.items() if x in ("gaps", "source", "segment")}
    thresholds = {x: y for x, y in even_odds.items() if x in heads} | kept
    thresholds |= tuned_thresholds(scored)
    if "words" not in thresholds and flag_share is not None and len(word_scores(scored)):
        good = _predicted_once(model, scored, _good(dev))
        thresholds |= flagging_thresholds(good, flag_share)
    model.thresholds = thresholds
    model.manifest.origin.pop("threshold", None)
    if heads.keys() - thresholds.keys():
        set_default_thresholds(model, _good(dev), partial(_predicted_once, model, scored))
    if dev.corpus.documents:
        tune_for_spans(model, scored, dev.corpus.documents)


def _good(dev: Split) -> list[Segment]:
    """The translations of the dev set that are known to be good."""
    segments = dev.segments
    if dev.corpus.scale == "score":  # a teacher's labels. Faulty copies come after the original.
        segments = list({x.source: replace(x, labels=None) for x in reversed(segments)}.values())
    return [pair for each in segments if (pair := good_pair(each))]


def _predicted_once(model: Model, scored: Scored, segments: Sequence[Segment]) -> Scored:
    """Texts that are among those `scored` already are not scored again."""

    def key(segment: Segment) -> tuple[object, ...]:
        return segment.source, segment.translation, segment.pretokenized, segment.language

    known = {key(segment): prediction for segment, prediction in scored}
    new = [each for each in segments if key(each) not in known]
    for segment, prediction in predict_on_all_ranks(model, new, "Choosing a threshold"):
        known[key(segment)] = prediction
    return [(each, known[key(each)]) for each in segments]


@dataclass
class Measurement:
    model: Model
    scored: Scored
    split: Split

    @cached_property
    def assessments(self) -> list[Assessment]:
        return [assess(*each, self.model.thresholds) for each in self.scored]

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.assessments, self.split.corpus.scale)

    @cached_property
    def figures(self) -> Figures:
        figures = self.outcome.figures()
        if documents := self.split.corpus.documents:
            figures |= document_figures(self.assessments, documents, self.model.manifest.linear)
        if all(segment.labels is None for segment, _ in self.scored):
            figures["loss"] = float(-np.log(word_scores(self.scored).clip(1e-30)).mean())
        return figures


def headline(figures: Figures) -> str:
    shown = (f"{name} {figures[name]:.3f}" for name in _HEADLINES if figures.get(name) is not None)
    return ", ".join(shown) or "no figures"


def tune_and_measure(
    model: Model,
    splits: Mapping[str, Split],
    flag_share: float | None,
    dev_scored: Scored | None = None,
) -> dict[str, Measurement]:
    """Everything is tuned on `dev`, if there is one, before `test` is looked at.

    With a `train` split, the linear document score is fitted on that, as in the paper.
    """
    measured = {}
    if dev := splits.get("dev"):
        scored = dev_scored or predict_on_all_ranks(model, dev.segments, "Scoring dev")
        tune(model, scored, dev, flag_share)
        measured["dev"] = Measurement(model, scored, dev)
        if documents := dev.corpus.documents:
            fitted_on = None
            if train := splits.get("train"):
                predicted = predict_on_all_ranks(model, train.segments, "Scoring train")
                fitted_on = predicted, train.corpus.documents
            out_of_fold = fit_document_score(model, (scored, documents), fitted_on)
            measured["dev"].figures["mqm_linear_pearson"] = out_of_fold
    if test := splits.get("test"):
        measured["test"] = Measurement(
            model, predict_on_all_ranks(model, test.segments, "Scoring test"), test
        )
    return measured
