"""Choosing among assessments. Each function reads them all, and yields its choice in order."""

from array import array
from collections.abc import Iterable, Iterator
from itertools import compress

import numpy as np
from more_itertools import side_effect

from selfqe.review.spool import spooled
from selfqe.review.unstated_languages import language_labels
from selfqe.segments import Assessment, Identity

_Merit = tuple[bool, int, float]


def pick_share(
    assessments: Iterable[Assessment], share: float, *, best: bool
) -> Iterator[Assessment]:
    """The best or the worst share, by score. Of equal scores, the earlier is kept."""
    scores = array("d")
    sign = -1 if best else 1
    noted = side_effect(lambda each: scores.append(sign * _rank(each)), assessments)
    with spooled(noted) as replay:
        kept = np.zeros(len(scores), bool)
        kept[np.argsort(scores, kind="stable")[: round(len(scores) * share)]] = True
        chosen = compress(replay(), kept)
        yield from (each for each in chosen if not best or each.score is not None)


def best_candidates(assessments: Iterable[Assessment]) -> Iterator[Assessment]:
    """Of the translations of one string, the one with the fewest issues, then the best score."""
    with spooled(assessments) as replay:
        languages = language_labels(each.segment for each in replay())
        best: dict[Identity, tuple[_Merit, int]] = {}
        for place, each in enumerate(replay()):
            own = each.segment.identity
            # Candidates stand in different rows or files. A context holds within its section.
            key = own._replace(
                file="",
                section=own.section if own.context else "",
                key="",
                language=own.language or languages[own.file, own.section],
            )
            if key not in best or _merit(each) > best[key][0]:
                best[key] = _merit(each), place
        kept = {place for _, place in best.values()}
        yield from (each for place, each in enumerate(replay()) if place in kept)


def _rank(assessment: Assessment) -> float:
    """What is unscored comes below every score."""
    return -1.0 if assessment.score is None else assessment.score


def _merit(assessment: Assessment) -> _Merit:
    """What candidates are ranked by. Any real translation beats a copy or an unreadable text."""
    translated = all(issue.check != "untranslated" for issue in assessment.issues)
    return translated and assessment.score is not None, -len(assessment.issues), _rank(assessment)
