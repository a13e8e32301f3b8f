"""Weighting an ensemble's members by LASSO."""

import logging
from dataclasses import replace

import numpy as np

from selfqe.errors import ConfigError
from selfqe.evaluation.measuring import predict_on_all_ranks
from selfqe.evaluation.splits import Split
from selfqe.scoring.assessing import settle_wordless
from selfqe.scoring.blend import SENTENCE, Blend, BlendScorer, value_of
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.thresholds import Scored

log = logging.getLogger(__name__)

FOLDS = 10
NEED = f"a dev set of {2 * FOLDS} or more segments, each with a sentence label"


def can_fit(dev: Split) -> bool:
    labelled = all(each.labels and each.labels.sentence is not None for each in dev.segments)
    return labelled and len(dev.segments) >= 2 * FOLDS


def blend_by_lasso(model: Model, dev: Split | None) -> Scored:
    """Fit the ensemble's weights on dev.

    Each prediction returned comes from weights, and a penalty, fitted without that segment.
    """
    from sklearn.model_selection import KFold

    ensemble = model.scorer
    if not isinstance(ensemble, BlendScorer):
        raise ConfigError("lasso=true needs several models")
    if not dev or not (scale := dev.corpus.scale) or not can_fit(dev):
        raise ConfigError(f"lasso=true needs {NEED}")
    by_member = [
        [
            each
            for _, each in predict_on_all_ranks(
                replace(model, scorer=member), dev.segments, "Scoring dev"
            )
        ]
        for member in ensemble.members
    ]
    members = list(zip(*by_member, strict=True))
    inputs = np.array([[value_of(each, scale) for each in row] for row in members])  # [N, k]
    gold = np.array([each.labels.sentence for each in dev.segments if each.labels])
    scored: dict[int, Prediction] = {}
    tag_sums = {head: each for head, each in ensemble.blend.sums.items() if head != SENTENCE}
    for kept, held in KFold(FOLDS, shuffle=True, random_state=0).split(inputs):
        ensemble.blend = replace(_fit(inputs[kept], gold[kept], scale), sums=tag_sums)
        scored |= {
            row: settle_wordless(dev.segments[row], ensemble.combine(members[row])) for row in held
        }
    ensemble.blend = model.manifest.blend = replace(_fit(inputs, gold, scale), sums=tag_sums)
    return [(segment, scored[row]) for row, segment in enumerate(dev.segments)]


def _fit(inputs: np.ndarray, gold: np.ndarray, scale: str) -> Blend:
    from sklearn.linear_model import Lasso, LassoCV
    from sklearn.model_selection import KFold

    # Standardised, so that the penalty treats members on different scales alike.
    mean, spread = inputs.mean(axis=0), inputs.std(axis=0).clip(1e-12)
    folds = KFold(FOLDS, shuffle=True, random_state=0)
    standard = (inputs - mean) / spread
    lasso = LassoCV(cv=folds, max_iter=20_000).fit(standard, gold)
    if not (abs(lasso.coef_) > 1e-12).any():  # it would score all segments alike
        log.warning("LASSO finds no member useful on these dev segments, and keeps the closest.")
        lasso = Lasso(lasso.alphas_[1], max_iter=20_000).fit(standard, gold)
    weights = lasso.coef_ / spread
    return Blend(scale, weights.tolist(), float(lasso.intercept_ - mean @ weights))
