"""Bootstrap intervals and the paired test. Segments are resampled, never single words."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.metrics.sentences import Numbers, pearson, ranks
from selfqe.metrics.tags import Tags, count_by_segment, scores_of_counts

RESAMPLES = 1000

Statistic = Callable[[NDArray], float | None]  # a figure, from the indices of the segments to use


class Comparison(NamedTuple):
    first: float
    second: float
    difference: float  # first - second
    low: float  # with high, the 95% interval of the difference
    high: float
    p_value: float  # two-sided


def pearson_statistic(predicted: Numbers, gold: Numbers) -> Statistic:
    ours, theirs = np.asarray(predicted), np.asarray(gold)
    return lambda rows: pearson(ours[rows], theirs[rows])


def spearman_statistic(predicted: Numbers, gold: Numbers) -> Statistic:
    ours, theirs = np.asarray(predicted), np.asarray(gold)
    return lambda rows: pearson(ranks(ours[rows]), ranks(theirs[rows]))


def tag_statistic(predicted: Tags, gold: Tags, name: str) -> Statistic:
    counts = count_by_segment(predicted, gold)
    return lambda rows: float(scores_of_counts(counts[rows].sum(axis=0))[name])


def interval(statistic: Statistic, segments: int) -> tuple[float, float]:
    """The 95% percentile interval."""
    low, high = np.percentile(_resampled(statistic, segments), [2.5, 97.5])
    return float(low), float(high)


def compare(first: Statistic, second: Statistic, segments: int) -> Comparison:
    """The paired bootstrap: both systems are measured on the same resamples."""
    one, other = (statistic(np.arange(segments)) or 0.0 for statistic in (first, second))
    differences = _resampled(first, segments) - _resampled(second, segments)
    low, high = np.percentile(differences, [2.5, 97.5])
    # Centring gives the spread that chance alone would; how often is it as large as what we saw?
    as_large = np.count_nonzero(np.abs(differences - differences.mean()) >= abs(one - other))
    p_value = (int(as_large) + 1) / (RESAMPLES + 1)
    return Comparison(one, other, one - other, float(low), float(high), p_value)


def compare_over_seeds(
    first: Sequence[Statistic], second: Sequence[Statistic], segments: int
) -> Comparison:
    """Compare the mean figures of two settings, each with a statistic for each training seed.

    The difference could be luck in the choice of segments, or of seeds. The paired bootstrap gives
    the first variance, the spread between seeds the second, and Welch's t-test takes their sum.
    """
    if len(first) == len(second) == 1:
        return compare(first[0], second[0], segments)
    from scipy.stats import t

    sides = first, second
    figures = [np.array([each(np.arange(segments)) or 0.0 for each in side]) for side in sides]
    means = [np.mean([_resampled(each, segments) for each in side], 0) for side in sides]
    parts = [(np.var(means[0] - means[1]), segments - 1)]  # variances, and their degrees of freedom
    if min(map(len, sides)) > 1:
        parts += [(each.var(ddof=1) / len(each), len(each) - 1) for each in figures]
    else:  # the lone seed is taken to vary as much as the other side's do
        several = max(figures, key=len)
        parts.append((several.var(ddof=1) * (1 + 1 / len(several)), len(several) - 1))
    one, other = (float(each.mean()) for each in figures)
    difference, variance = one - other, sum(part for part, _ in parts)
    if variance < 1e-24:  # every seed and every resample agrees
        return Comparison(one, other, difference, difference, difference, float(not difference))
    chance = t(variance**2 / sum(part**2 / freedom for part, freedom in parts), scale=variance**0.5)
    low, high = (difference + float(end) for end in chance.interval(0.95))
    return Comparison(one, other, difference, low, high, float(2 * chance.sf(abs(difference))))


def _resampled(statistic: Statistic, segments: int) -> NDArray:
    rng = np.random.default_rng(0)  # so that every statistic gets the same resamples
    draws = (rng.integers(segments, size=segments) for _ in range(RESAMPLES))
    return np.array([statistic(rows) or 0.0 for rows in draws])
