"""Fitting a trained estimator's `Difficulty` to human scores, by ridge regression."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from more_itertools import chunked, map_reduce
from numpy.typing import NDArray
from sklearn.linear_model import Ridge

from selfqe.encoding.packing import pack, to_device
from selfqe.encoding.windows import split_into_windows
from selfqe.models.difficulty import Difficulty, side_means
from selfqe.progress import progress
from selfqe.scoring.estimator import EstimatorScorer
from selfqe.segments import Labels, Segment

# These were chosen on the dev sets of MLQE-PE and WMT22.
_DEPTH = 5 / 12  # of the layer that is read, in the encoder
_WEIGHT = 0.2  # of score, for a standard deviation of the human scores
_PENALTY = 2.0  # for each row, on standardised inputs
_LANGUAGE_WEIGHT = 0.03  # of the row for one language, as a share of all judged rows
_BATCH = 32


def fit_difficulty(
    scorer: EstimatorScorer, judged: Sequence[Sequence[Segment]], good: Sequence[Segment]
) -> None:
    """Each of `judged` has the z-scores of one language pair. `good` is in any languages."""
    model = scorer.model
    layer = max(round(_DEPTH * model.transformer.config.num_hidden_layers), 1)
    by_language = map_reduce(good, lambda each: each.language).values()
    sets = progress([*judged, *by_language], "Encoding", unit="set")
    means = [_means(scorer, layer, own) for own in sets]
    scores = [np.array([(x.labels or Labels()).sentence for x in own], float) for own in judged]
    weight, bias = linear_fit(means[: len(judged)], scores, means[len(judged) :])
    difficulty = Difficulty(len(weight) // 2)
    state = {"weight": weight[None], "bias": np.array([bias])}
    difficulty.load_state_dict({name: torch.from_numpy(_WEIGHT * x) for name, x in state.items()})
    model.heads.difficulty = difficulty.to(model.device)
    model.config = replace(model.config, difficulty_layer=layer)


def linear_fit(
    judged: Sequence[NDArray], scores: Sequence[NDArray], languages: Sequence[NDArray]
) -> tuple[NDArray, float]:
    """Weights and a bias that predict the scores within each set of vectors [N, D].

    No language may seem hard as a whole, so the mean vector of each is fitted to 0.
    """
    rows = np.concatenate([own - own.mean(axis=0) for own in judged])
    targets = np.concatenate([own - own.mean() for own in scores])
    centres = np.stack([own.mean(axis=0) for own in (*judged, *languages)])
    usual, spread = centres[: len(judged)].mean(axis=0), rows.std(axis=0).clip(1e-6)
    ridge = Ridge(_PENALTY * len(rows), fit_intercept=False).fit(
        np.concatenate([rows, centres - usual]) / spread,
        np.concatenate([targets, np.zeros(len(centres))]),
        np.repeat([1, _LANGUAGE_WEIGHT * len(rows)], [len(rows), len(centres)]),
    )
    weight = ridge.coef_ / spread
    return weight, -float(usual @ weight)


@torch.inference_mode()
def _means(scorer: EstimatorScorer, layer: int, segments: Sequence[Segment]) -> NDArray:
    layout = scorer.encoder.layout
    pairs = [split_into_windows(scorer.encoder.encode(each), layout)[0] for each in segments]
    batches = (to_device(pack(each, layout), scorer.device) for each in chunked(pairs, _BATCH))
    means = [side_means(scorer.model.encode_with_layer(x.tokens, layer)[1], x) for x in batches]
    return torch.cat(means).cpu().numpy()
