"""Choosing among assessments. These see them all before the first is kept, and keep their order."""

import logging
import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, islice

import numpy as np
from more_itertools import side_effect

from selfqe.encoding.words import split_words
from selfqe.review.spool import spooled
from selfqe.segments import Assessment, Identity, Segment

log = logging.getLogger(__name__)

_Merit = tuple[bool, int, float]
_LANGUAGE_CODE = re.compile(r"(?<![^\W_])(?!po|gz)[a-z]{2}(?:[-_][A-Z]{2})?(?![^\W_])")
_SHARED_WORDS = 0.4  # two translators share more than half; Spanish and Portuguese a quarter
_MOST_LANGUAGES = 200  # that one part is compared with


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
        languages = unstated_languages(each.segment for each in replay())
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


def unstated_languages(segments: Iterable[Segment]) -> dict[tuple[str, str], str]:
    """For each file and section that states no language, a label that those in one language share.

    They are taken to be in one language only if they translate the same sources with many of the
    same words, and their names do not hold different language codes.
    """
    parts: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for each in segments:
        if not each.language:
            parts[each.file, each.section].setdefault(each.source, each.translation)
    labels: dict[tuple[str, str], str] = {}
    apart: list[str] = []
    codes: dict[str, list[str]] = {}  # by label
    known: dict[str, dict[str, set[str]]] = defaultdict(dict)  # words, by source and label
    for part, translations in parts.items() if len(parts) > 1 else ():
        own_codes = _LANGUAGE_CODE.findall("/".join(part))
        words = {source: _words(text) - _words(source) for source, text in translations.items()}
        shared, total = Counter[str](), Counter[str]()
        for source, own in words.items():
            for label, other in islice(known[source].items(), _MOST_LANGUAGES):
                shared[label] += len(own & other)
                total[label] += min(len(own), len(other))
        alike = (
            label
            for label in total
            if shared[label] >= _SHARED_WORDS * total[label] > 0
            and (own_codes == codes[label] or not own_codes or not codes[label])
        )
        label = labels[part] = max(alike, key=shared.__getitem__, default=f"#{len(labels)}")
        codes[label] = codes.get(label) or own_codes
        if total and label not in total:
            apart.append("/".join(filter(None, part)))
        for source, own in words.items():
            known[source].setdefault(label, own)
    if apart:
        names = ", ".join(apart[:5]) + (", ..." if len(apart) > 5 else "")
        log.info("Kept apart as other languages: %s. --target-language overrules that.", names)
    return defaultdict(str, labels)


def _words(text: str) -> set[str]:
    return {word.casefold() for word in split_words(text) if word[0].isalpha()}


def _rank(assessment: Assessment) -> float:
    """What is unscored comes below every score."""
    return -1.0 if assessment.score is None else assessment.score


def _merit(assessment: Assessment) -> _Merit:
    """A copy or an unreadable text has only one issue, but any real translation is better."""
    translated = all(issue.check != "untranslated" for issue in assessment.issues)
    return translated and assessment.score is not None, -len(assessment.issues), _rank(assessment)
