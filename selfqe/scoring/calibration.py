"""Choosing the review cut-off and the tag thresholds from segments whose errors are known."""

from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from selfqe.errors import InputError
from selfqe.metrics.tags import Curve
from selfqe.scales import SCALES
from selfqe.scoring.assessing import assess, language_keys
from selfqe.scoring.manifest import Thresholds
from selfqe.scoring.thresholds import Scored, curves
from selfqe.segments import Labels

_FEWEST_FLAGGED = 10  # a precision measured on fewer words is luck


class Review(NamedTuple):
    """What a reviewer reads and finds, if they read every segment that scores `cutoff` or less."""

    cutoff: float
    reviewed: float  # the share of all segments
    errors_caught: float  # of all errors
    bad_segments_caught: float  # of the segments with any error


class TagThreshold(NamedTuple):
    threshold: float
    precision: float
    recall: float


def reviews(scored: Scored, scale: str | None) -> list[Review]:
    """One for each distinct score, from the least reading to the most."""
    scores = np.array([prediction.score for _, prediction in scored])
    errors = np.array([_errors(segment.labels or Labels(), scale) for segment, _ in scored])
    if not errors.any():
        raise InputError("no segment has an error, so there is nothing to calibrate on")
    cutoffs, ranks = np.unique(scores, return_inverse=True)

    def running_share(weights: NDArray) -> list[float]:
        running = np.cumsum(np.bincount(ranks, weights))
        return (running / running[-1]).tolist()

    shares = map(running_share, (np.ones(len(scores)), errors, errors > 0))
    return list(map(Review, cutoffs.tolist(), *shares))


def tag_thresholds(scored: Scored, precision: float | None) -> dict[str, TagThreshold]:
    """For each head and language that the labels cover. `precision` is for the words alone."""
    return {
        key: _threshold(key, points, precision if key.startswith("words") else None)
        for key, points in curves(scored)
    }


def updated(old: Thresholds, new: Thresholds, scored: Scored) -> Thresholds:
    """The old thresholds, updated with the new ones.

    A language's own threshold wins over the general one, so the old ones of the segments'
    languages are dropped. If the segments name no language, those of all languages are.
    """
    if "words" not in new:
        return old | new
    keys = [language_keys(segment.language) for segment, _ in scored]
    stale = set(chain(*keys)) if any(keys) else {key for key in old if key.startswith("words:")}
    of_all = set(keys[0]).intersection(*keys)
    kept = {key: value for key, value in old.items() if key not in stale}
    return kept | dict.fromkeys(sorted(of_all), new["words"]) | new


def false_alarms(scored: Scored, thresholds: Thresholds) -> float | None:
    """The share of the segments without an error that have a flagged word, if there are any."""
    flagged = [
        any(word.tag == "BAD" for word in assess(segment, prediction, thresholds).words)
        for segment, prediction in scored
        if segment.labels and segment.labels.words is not None and not _errors(segment.labels, None)
    ]
    return fmean(flagged) if flagged else None


def _threshold(key: str, points: Curve, precision: float | None) -> TagThreshold:
    """The one that catches most at the wanted precision or, with none, has the best F1-mult."""
    index = points.best
    if precision is not None:
        trusted = points.flagged >= min(_FEWEST_FLAGGED, points.flagged[-1])
        reaching = np.flatnonzero(trusted & (points.precision >= precision))
        if not len(reaching):
            best = int(100 * points.precision[trusted].max())
            raise InputError(
                f"no threshold for {key} has a precision of {precision:.0%}; the best is {best}%"
            )
        index = int(reaching[-1])
    return TagThreshold(*(float(column[index]) for column in points[:3]))


def _errors(labels: Labels, scale: str | None) -> float:
    """Bad words and gaps or, lacking tags, how far the sentence's label is from perfect."""
    if labels.words is not None:
        return sum(labels.words) + sum(labels.gaps or ())
    return 1 - SCALES[scale or "hter"].score(labels.sentence or 0)
