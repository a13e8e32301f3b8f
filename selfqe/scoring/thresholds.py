"""Choosing thresholds, with labels or without."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from selfqe.metrics.tags import Curve, curve
from selfqe.models.heads import TAG_HEADS
from selfqe.scoring.assessing import language_keys
from selfqe.scoring.manifest import Thresholds
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Segment

Scored = Sequence[tuple[Segment, Prediction]]

FEWEST_WORDS = 200  # for a language to get a threshold of its own


def tag_curve(scored: Scored, head: str) -> Curve | None:
    """None unless the model has the head, and the labels have certain tags of both kinds."""
    rows = [
        (prediction.tags[head], labels)
        for segment, prediction in scored
        if head in prediction.tags and (labels := getattr(segment.labels, head, None)) is not None
    ]
    if not rows:
        return None
    scores, gold = (np.concatenate(column) for column in zip(*rows, strict=True))
    known = ~np.isnan(gold)
    return curve(scores[known], gold[known]) if set(np.unique(gold[known])) == {0, 1} else None


def curves(scored: Scored) -> Iterator[tuple[str, Curve]]:
    """For each threshold that the labels can set: its name, and its curve."""
    groups = [(head, head, scored) for head in TAG_HEADS]
    groups += [(key, "words", group) for key, group in _by_language(scored)]
    return ((key, points) for key, head, group in groups if (points := tag_curve(group, head)))


def tuned_thresholds(scored: Scored) -> Thresholds:
    """Those with the best F1-mult."""
    return {key: float(points.threshold[points.best]) for key, points in curves(scored)}


def flagging_thresholds(good: Scored, share: float) -> Thresholds:
    """The word thresholds that flag `share` of the words of good translations."""
    return {
        key: float(np.quantile(scores, share))
        for key, group in (("words", good), *_by_language(good))
        if len(scores := word_scores(group))
    }


def word_scores(scored: Iterable[tuple[Segment, Prediction]]) -> NDArray:
    return np.concatenate([[], *(prediction.tags.get("words", []) for _, prediction in scored)])


def _by_language(scored: Scored) -> Iterator[tuple[str, Scored]]:
    groups = defaultdict(list)
    for segment, prediction in scored:
        for key in language_keys(segment.language):
            groups[key].append((segment, prediction))
    for key, group in sorted(groups.items()):
        if len(group) < len(scored) and len(word_scores(group)) >= FEWEST_WORDS:
            yield key, group
