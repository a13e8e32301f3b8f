"""Span F1, as WMT23's error span task defines it: over the characters of all segments."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from selfqe.spans import Span


def span_counts(predicted: Sequence[Span], gold: Sequence[Span], length: int) -> list[float]:
    """Of one translation: the credit earned, and the characters that each side marks.

    A character that both mark earns 1, or a half if they disagree on its severity.
    """
    ours, theirs = _marked(predicted, length), _marked(gold, length)
    credit = (ours & theirs).any(0).sum() + (ours.any(0) & theirs.any(0)).sum()
    return [float(credit / 2), float(ours.any(0).sum()), float(theirs.any(0).sum())]


def span_scores(counts: NDArray) -> dict[str, float]:
    """From the `span_counts` of all segments, [segments, 3]."""
    credit, predicted, gold = map(float, counts.sum(axis=0))
    return {
        "span_f1": 2 * credit / max(predicted + gold, 1),
        "span_precision": credit / max(predicted, 1),
        "span_recall": credit / max(gold, 1),
    }


def _marked(spans: Sequence[Span], length: int) -> NDArray:
    """[2, length + 1], for minor and for worse. An empty span marks the character at its place."""
    marked = np.zeros((2, length + 1), bool)
    for start, end, severity in spans:
        stop = min(end, length)
        marked[int(severity != "minor"), start : stop + (start == stop)] = True
    return marked
