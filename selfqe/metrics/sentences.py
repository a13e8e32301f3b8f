"""How well sentence scores agree with labels."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torchmetrics import functional

Numbers = Sequence[float] | NDArray


def is_constant(values: Numbers) -> bool:
    """Whether the values differ by no more than rounding."""
    return len(values) < 2 or bool(np.ptp(values) <= 1e-5 * np.abs(values).max())


def pearson(predicted: Numbers, gold: Numbers) -> float | None:
    """None where either side is constant, and so has no correlation."""
    if is_constant(predicted) or is_constant(gold):
        return None
    return float(np.corrcoef(predicted, gold)[0, 1])


def correlations(predicted: Numbers, gold: Numbers) -> dict[str, float | None]:
    linear = pearson(predicted, gold)
    ranked = None if linear is None else pearson(ranks(predicted), ranks(gold))
    return {"pearson": linear, "spearman": ranked}


def ranks(values: Numbers) -> NDArray:
    """From 1 up. Equal values share their mean rank."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]


def error_finding(quality: Numbers, has_error: Numbers) -> dict[str, float | None]:
    """How well low scores pick out the segments with errors. Empty if all have one, or none.

    `auc` is the chance that a segment with an error scores lower than one without.
    `errors_in_worst_20` is the share of those with an error that lie in the worst-scored fifth.
    """
    scores, faulty = np.asarray(quality, np.float64), np.asarray(has_error, bool)
    bad, good = int(faulty.sum()), int((~faulty).sum())
    if not bad or not good:
        return {}
    auc = (ranks(scores)[~faulty].sum() - good * (good + 1) / 2) / (good * bad)
    reviewed = math.ceil(len(scores) / 5)
    cut_off = np.sort(scores)[reviewed - 1]
    below = scores < cut_off
    # Segments that tie at the cut-off share the places that are left, so order does not matter.
    found = faulty[below].sum() + faulty[scores == cut_off].mean() * (reviewed - below.sum())
    return {"auc": float(auc), "errors_in_worst_20": float(found / bad)}


def errors(predicted: Numbers, gold: Numbers) -> dict[str, float | None]:
    ours, theirs = (torch.tensor(np.asarray(each, np.float64)) for each in (predicted, gold))
    return {
        "mae": float(functional.mean_absolute_error(ours, theirs)),
        "rmse": float(functional.mean_squared_error(ours, theirs, squared=False)),
    }
