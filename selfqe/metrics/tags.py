"""How well OK and BAD tags agree with labels. BAD is the positive class."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torchmetrics.functional.classification import binary_stat_scores

Tags = Sequence[Sequence[float] | NDArray]  # a row for each segment, 1 for BAD


class Curve(NamedTuple):
    """What tagging as BAD all scores up to each threshold would give."""

    threshold: NDArray
    precision: NDArray
    recall: NDArray
    f1_mult: NDArray
    flagged: NDArray  # words

    @property
    def best(self) -> int:
        """The place of the best F1-mult."""
        return int(self.f1_mult.argmax())


def count_by_segment(predicted: Tags, gold: Tags) -> NDArray:
    """[segments, 4]: true BAD, false BAD, true OK, false OK."""
    counts = np.zeros((len(gold), 4), np.int64)
    for index, (ours, theirs) in enumerate(zip(predicted, gold, strict=True)):
        if len(theirs):
            tags, labels = (torch.as_tensor(np.asarray(row, np.int64)) for row in (ours, theirs))
            counts[index] = binary_stat_scores(tags, labels, validate_args=False)[:4].numpy()
    return counts


def scores_of_counts(counts: NDArray) -> dict[str, NDArray]:
    """From [..., 4]. Working on counts lets a whole curve, or a bootstrap, be scored at once."""
    true_bad, false_bad, true_ok, false_ok = np.moveaxis(counts.astype(np.float64), -1, 0)
    wrong = false_bad + false_ok
    f1_ok = _ratio(2 * true_ok, 2 * true_ok + wrong)
    f1_bad = _ratio(2 * true_bad, 2 * true_bad + wrong)
    margins = (
        (true_bad + false_bad)
        * (true_bad + false_ok)
        * (true_ok + false_bad)
        * (true_ok + false_ok)
    )
    mcc = _ratio(true_bad * true_ok - false_bad * false_ok, np.sqrt(margins))
    return {"f1_ok": f1_ok, "f1_bad": f1_bad, "f1_mult": f1_ok * f1_bad, "mcc": mcc}


def tag_scores(predicted: Tags, gold: Tags) -> dict[str, float]:
    counts = count_by_segment([np.concatenate([[], *predicted])], [np.concatenate([[], *gold])])
    return {name: float(value) for name, value in scores_of_counts(counts[0]).items()}


def curve(scores: NDArray, gold: NDArray) -> Curve:
    """From the score [N] and the label [N] of every word."""
    values, ranks = np.unique(scores.astype(np.float64), return_inverse=True)
    true_bad = np.cumsum(np.bincount(ranks, gold))
    false_bad = np.cumsum(np.bincount(ranks)) - true_bad
    counts = np.stack([true_bad, false_bad, false_bad[-1] - false_bad, true_bad[-1] - true_bad], -1)
    return Curve(
        # Halfway to the next score, so that rounding does not move a word across.
        threshold=(values + np.append(values[1:], values[-1])) / 2,
        precision=true_bad / (true_bad + false_bad),
        recall=_ratio(true_bad, true_bad[-1]),
        f1_mult=scores_of_counts(counts)["f1_mult"],
        flagged=true_bad + false_bad,
    )


def _ratio(top: NDArray, bottom: NDArray) -> NDArray:
    return top / np.where(bottom > 0, bottom, 1)
