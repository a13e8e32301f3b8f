"""From a model's numbers to assessments of the user's text."""

from collections.abc import Mapping
from itertools import repeat

from numpy.typing import NDArray

from selfqe.data.formats.entries import language_tag
from selfqe.encoding.words import Located, locate_words, split_words
from selfqe.scales import SCALES
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Assessment, Segment, Word
from selfqe.spans import Span, spans_from_iob, spans_from_tags


def settle_wordless(segment: Segment, prediction: Prediction) -> Prediction:
    """A translation without words is worthless, unless it is markup for a source of markup."""
    if segment.translation[:1].isalnum() or split_words(segment.translation, segment.pretokenized):
        return prediction
    if segment.translation.strip() and not split_words(segment.source, segment.pretokenized):
        return Prediction(1.0, prediction.tags, {k: SCALES[k].best for k in prediction.values})
    return Prediction(0.0, prediction.tags, {k: SCALES[k].worst for k in prediction.values})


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
        result.spans = _spans(result, prediction.iob, words.spans)
    return result


def _spans(result: Assessment, iob: NDArray | None, offsets: list[tuple[int, int]]) -> list[Span]:
    bad_words, bad_gaps = ([w.tag == "BAD" for w in x] for x in (result.words, result.gaps))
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
