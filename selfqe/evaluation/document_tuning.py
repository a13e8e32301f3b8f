"""Fitting a model's spans and document score to labelled documents."""

from collections.abc import Sequence

import numpy as np

from selfqe.data.documents import Document
from selfqe.evaluation.figures import document_features, spans_f1
from selfqe.metrics.sentences import pearson
from selfqe.scoring.assessing import assess
from selfqe.scoring.documents import DOCUMENT_FEATURES, IOB_FEATURES
from selfqe.scoring.linear_score import fit_linear
from selfqe.scoring.manifest import DocumentScore
from selfqe.scoring.model import Model
from selfqe.scoring.thresholds import Scored

_FLAGGED_SHARES = {"words": np.linspace(0.04, 0.6, 15), "gaps": np.geomspace(0.002, 0.128, 7)}

Labelled = tuple[Scored, Sequence[Document]]


def tune_for_spans(model: Model, scored: Scored, documents: Sequence[Document]) -> None:
    """Move the word threshold, then the gaps', to where the spans have the best annotation F1."""
    for head, shares in _FLAGGED_SHARES.items():
        if head in model.thresholds:
            scores = np.concatenate([prediction.tags[head] for _, prediction in scored])
            options = [model.thresholds | {head: float(x)} for x in np.quantile(scores, shares)]
            model.thresholds = max(
                [model.thresholds, *options],
                key=lambda option: spans_f1([assess(*each, option) for each in scored], documents),
            )


def fit_document_score(model: Model, dev: Labelled, train: Labelled | None) -> float | None:
    """Fit the `linear` score, and give the model whichever document score is best on dev.

    Returns the dev Pearson of `linear`.
    """

    def table(scored: Scored, documents: Sequence[Document]) -> tuple[list[dict], list[float]]:
        assessments = [assess(*each, model.thresholds) for each in scored]
        return document_features(assessments, documents), [each.mqm or 0.0 for each in documents]

    features, gold = table(*dev)
    train_features, train_gold = table(*train) if train else (None, None)
    model.manifest.linear, linear = fit_linear(
        features,
        gold,
        train_features=train_features,
        train_mqm=train_gold,
        candidates=DOCUMENT_FEATURES if dev[0][0][1].iob is None else IOB_FEATURES,
    )
    merits: dict[DocumentScore, float | None] = {"linear": pearson(linear, gold)}
    # Only a model that was trained on MQM can be trusted with its scale without the regression.
    knows_mqm = "regression" in features[0] or dev[0][0][1].iob is not None
    for name in ("direct", "regression"):
        if knows_mqm and name in features[0]:
            merits[name] = pearson([each[name] for each in features], gold)
    model.manifest.document_score = max(merits, key=lambda name: merits[name] or 0)
    return merits["linear"]
