"""One validation of a model in training, as a torchmetrics metric."""

import io
import pickle
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from selfqe.errors import ConfigError
from selfqe.evaluation.measuring import Measurement, tune
from selfqe.evaluation.training_set import TrainingSet
from selfqe.metrics import LOWER_IS_BETTER
from selfqe.metrics.outcome import Figures
from selfqe.metrics.sentences import is_constant
from selfqe.models.encoder import PackedModel
from selfqe.models.estimator import Estimator
from selfqe.scoring.loading import Loader
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.settings import Scoring
from selfqe.scoring.thresholds import Scored


def scoring_precision(training_precision: str) -> str:
    return "fp32" if training_precision.startswith("32") else "auto"


@dataclass
class Validation:
    manifest: Manifest  # with the thresholds that were tuned on `scored`
    scored: Scored
    figures: Figures

    @property
    def collapsed(self) -> bool:
        return len(self.scored) > 1 and is_constant([each.score for _, each in self.scored])

    def terms(self, wanted: Sequence[str] | None, usual: Sequence[str]) -> list[float]:
        """The figures to select on, negated where lower is better. Undefined ones are left out."""
        figures = self.figures
        if unknown := [name for name in wanted or () if name not in figures]:
            raise ConfigError(
                f"cannot select on {unknown[0]}: the dev figures are {', '.join(figures)}"
            )
        if not wanted and all(figures.get(name) is None for name in usual):
            usual = ("loss", "gaps_mcc")
        return [
            -value if name in LOWER_IS_BETTER else value
            for name in wanted or usual
            if (value := figures.get(name)) is not None
        ]


class DevFigures(Metric):
    """Scores the dev set with a copy of the model as users will load it, and tunes thresholds.

    Thresholds and figures need every segment's prediction, so those are the metric's state.
    """

    full_state_update = False
    predictions: list[Tensor]

    def __init__(
        self,
        model: PackedModel,
        data: TrainingSet,
        loader: Loader,
        scoring: Scoring,
        flag_share: float,
    ) -> None:
        super().__init__()
        self.add_state("predictions", [], dist_reduce_fx="cat")
        self.to(model.device)
        self.split, self.flag_share = data.dev, flag_share
        weights = model.for_scoring()
        heads = weights.config if isinstance(weights, Estimator) else None
        manifest = Manifest("estimator" if heads else "masked_lm", estimator=heads)
        self.model = Model(loader.scorer_for(weights, data.encoder, scoring), manifest)

    def update(self, places: Sequence[int]) -> None:
        scored = self.model.predict([self.split.segments[place] for place in places])
        # Their shape differs from model to model, so they travel between ranks as bytes.
        content = pickle.dumps(dict(zip(places, (each for _, each in scored), strict=True)))
        as_tensor = torch.frombuffer(bytearray(content), dtype=torch.uint8)
        self.predictions.append(as_tensor.to(self.device))

    def compute(self) -> Figures:
        content = dim_zero_cat(self.predictions).cpu().numpy().tobytes()
        file = io.BytesIO(content)
        by_place: dict[int, Prediction] = {}
        while file.tell() < len(content):
            by_place |= pickle.load(file)
        scored = [(self.split.segments[place], by_place[place]) for place in sorted(by_place)]
        tune(self.model, scored, self.split, self.flag_share)
        figures = Measurement(self.model, scored, self.split).figures
        figures.setdefault("loss", _loss(scored, self.model.manifest.estimator is not None))
        self.validation = Validation(self.model.manifest, scored, figures)
        return figures


def _loss(scored: Scored, is_estimator: bool) -> float | None:
    """The mean negative log-probability of a masked LM's good words, or an estimator's labels.

    An estimator without word tags has the squared error of its sentence values.
    """
    losses = []
    for segment, prediction in scored:
        scores, bad = prediction.tags.get("words"), getattr(segment.labels, "words", None)
        if scores is not None and is_estimator and bad is not None:
            likely = np.stack([1 - scores, scores]).clip(1e-30)  # [2, words]: BAD, OK
            losses.append(-(np.log(likely) * [bad, np.subtract(1, bad)]).sum(axis=0))
        elif scores is not None and not is_estimator:
            losses.append(-np.log(scores.clip(1e-30))[np.equal(bad or [0] * len(scores), 0)])
        elif (gold := getattr(segment.labels, "sentence", None)) is not None:
            value = next(iter(prediction.values.values()), prediction.score)
            losses.append(np.square([value - gold]))
    known = np.concatenate([[], *losses])
    return float(np.nanmean(known)) if np.isfinite(known).any() else None
