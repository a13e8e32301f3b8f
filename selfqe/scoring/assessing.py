"""From a model's numbers to assessments of the user's text."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

from selfqe.data.formats.entries import language_tag
from selfqe.encoding.readable import Readability, Unreadable
from selfqe.encoding.words import Located, locate_words
from selfqe.scales import SCALES
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.wordless import wordless_score
from selfqe.segments import Assessment, Issue, Segment, Word
from selfqe.spans import Span, spans_from_iob, spans_from_tags

UNREADABLE = "unreadable"  # the `check` of an issue that says what the encoder cannot read


@dataclass(frozen=True)
class Assessor:
    """Makes the assessments that users see, in which the model vouches only for what it read."""

    thresholds: Mapping[str, float]
    readability: Readability

    def __call__(self, segment: Segment, prediction: Prediction) -> Assessment:
        prediction = settle_wordless(segment, prediction)
        unreadable = self.readability.unreadable(segment)
        if unreadable is None:
            return assess(segment, prediction, self.thresholds)
        if unreadable.reason:
            return self._unscored(segment, prediction, unreadable.reason)
        words = locate_words(segment.translation, segment.pretokenized)
        prediction = _zero_unreadable(prediction, unreadable, len(words.texts))
        result = assess(segment, prediction, self.thresholds)
        if unreadable.words:
            first, *others = unreadable.words
            more = f" and {len(others)} more" if others else ""
            reason = f'the encoder cannot read "{words.texts[first]}"{more}'
            result.issues.append(Issue(UNREADABLE, reason, words.starts[first], words.ends[first]))
        return result

    def _unscored(self, segment: Segment, prediction: Prediction, reason: str) -> Assessment:
        """An assessment without a score. All its words are flagged, as tag files need them."""
        tags = {head: 0 * scores for head, scores in prediction.tags.items() if head != "gaps"}
        result = assess(segment, Prediction(0.0, tags), self.thresholds)
        result.score, result.spans = None, []
        result.issues = [Issue(UNREADABLE, f"not scored: {reason}")]
        return result


def settle_wordless(segment: Segment, prediction: Prediction) -> Prediction:
    """Replace the prediction by a rule's, if the segment has no words to judge."""
    score = wordless_score(segment)
    if score is None:
        return prediction
    if not score:
        return at_its_worst(prediction)
    tags = {head: np.ones_like(scores) for head, scores in prediction.tags.items()}
    return Prediction(1.0, tags, {name: SCALES[name].best for name in prediction.values})


def at_its_worst(prediction: Prediction) -> Prediction:
    values = {name: SCALES[name].worst for name in prediction.values}
    return Prediction(0.0, prediction.tags, values)


def _zero_unreadable(prediction: Prediction, unreadable: Unreadable, words: int) -> Prediction:
    """Unreadable words score 0, and the segment loses what they had added to its score."""
    tags = {head: scores.copy() for head, scores in prediction.tags.items()}
    lost = tags["words"][unreadable.words].sum() if "words" in tags else len(unreadable.words)
    for head, indices in ("words", unreadable.words), ("source", unreadable.source_words):
        if head in tags:
            tags[head][indices] = 0
    score = max(prediction.score - float(lost) / max(words, 1), 0.0)
    kept = score / prediction.score if prediction.score else 1.0
    values = {
        name: kept * value + (1 - kept) * SCALES[name].worst
        for name, value in prediction.values.items()
    }
    return Prediction(score, tags, values, prediction.iob)


def assess(segment: Segment, prediction: Prediction, thresholds: Mapping[str, float]) -> Assessment:
    result = Assessment(segment, prediction.score, predictions=prediction.values)
    words, tags = locate_words(segment.translation, segment.pretokenized), prediction.tags
    if "words" in tags:
        result.words = _scored(words, tags["words"], _for_words(thresholds, segment))
    if "gaps" in tags:
        result.gaps = _scored(words.gaps, tags["gaps"], thresholds.get("gaps"))
    if "source" in tags:
        source = locate_words(segment.source, segment.pretokenized)
        result.source_words = _scored(source, tags["source"], thresholds.get("source"))
    if "words" in tags and (prediction.iob is not None or segment.document is not None):
        result.spans = error_spans(result, prediction.iob)
    return result


def error_spans(result: Assessment, iob: NDArray | None = None) -> list[Span]:
    """From its tagged words and gaps, and the model's IOB tags if it gives any."""
    bad_words, bad_gaps = ([w.tag == "BAD" for w in x] for x in (result.words, result.gaps))
    offsets = [(word.start, word.end) for word in result.words]
    if iob is None:
        return spans_from_tags(bad_words, bad_gaps, offsets)
    # The best path misses most errors, since O is the likeliest tag nearly everywhere.
    tags = [abs(tag) * (tag > 0 or bad) for tag, bad in zip(iob.tolist(), bad_words, strict=True)]
    omissions = spans_from_tags([False] * len(offsets), bad_gaps, offsets)
    return sorted(spans_from_iob(tags, offsets) + omissions)


def language_keys(language: str | None) -> list[str]:
    """The names of a language's word threshold, most specific first: pt-BR, then pt."""
    tag = (language_tag(language) or "").lower()
    return [f"words:{name}" for name in dict.fromkeys((tag, tag.partition("-")[0])) if name]


def _for_words(thresholds: Mapping[str, float], segment: Segment) -> float | None:
    for key in language_keys(segment.language) if segment.language else ():
        if key in thresholds:
            return thresholds[key]
    return thresholds.get("words")


def _scored(words: Located, scores: NDArray, threshold: float | None) -> list[Word]:
    values = scores.tolist()
    assert len(values) == len(words.texts)
    if threshold is None:
        return list(map(Word, *words, values, repeat(None)))
    return list(map(Word, *words, values, ["BAD" if x <= threshold else "OK" for x in values]))
