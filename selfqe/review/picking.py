"""Choosing among assessments. These see them all before the first is kept, and keep their order."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np

from selfqe.review.spool import spooled
from selfqe.segments import Assessment

_Merit = tuple[bool, int, float]


def pick_share(
    assessments: Iterable[Assessment], share: float, *, best: bool
) -> Iterator[Assessment]:
    """The best or the worst share, by score. Of equal scores, the earlier is kept."""
    scores = array("d")

    def noted(each: Assessment) -> Assessment:
        scores.append(-_rank(each) if best else _rank(each))
        return each

    with spooled(map(noted, assessments)) as replay:
        kept = np.zeros(len(scores), bool)
        kept[np.argsort(scores, kind="stable")[: round(len(scores) * share)]] = True
        chosen = compress(replay(), kept)
        yield from (each for each in chosen if not best or each.score is not None)


def best_candidates(assessments: Iterable[Assessment]) -> Iterator[Assessment]:
    """For each source and language, the translation with the fewest issues, then the best score."""
    best: dict[tuple[str, str | None], tuple[_Merit, int]] = {}

    def noted() -> Iterator[Assessment]:
        for place, each in enumerate(assessments):
            key = each.segment.source, each.segment.language
            if key not in best or _merit(each) > best[key][0]:
                best[key] = _merit(each), place
            yield each

    with spooled(noted()) as replay:
        kept = {place for _, place in best.values()}
        yield from (each for place, each in enumerate(replay()) if place in kept)


def _rank(assessment: Assessment) -> float:
    """What is unscored comes below every score."""
    return -1.0 if assessment.score is None else assessment.score


def _merit(assessment: Assessment) -> _Merit:
    """A copy or an unreadable text has only one issue, but any real translation is better."""
    translated = all(issue.check != "untranslated" for issue in assessment.issues)
    return translated and assessment.score is not None, -len(assessment.issues), _rank(assessment)
