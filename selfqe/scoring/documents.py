"""A document's features and annotations, from the assessments of its segments."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from selfqe.encoding.words import word_spans
from selfqe.segments import Assessment
from selfqe.spans import Annotation, Part, Severity, mqm

if TYPE_CHECKING:  # which would bring torch to the commands that only write files
    from selfqe.scoring.manifest import DocumentScore, Manifest

# What the linear score may draw on. Kiwi-doc-IOB takes only the first three.
IOB_FEATURES = ("direct", "regression", "error_share")
DOCUMENT_FEATURES = (*IOB_FEATURES, "p_bad_mean", "p_bad_variance", "p_bad_min", "p_bad_max")

NO_MQM = (
    "this model has not learnt MQM or severities; train one on labelled documents, such as with "
    "experiment=kiwi_doc_iob, or compare documents by their segments' mean score"
)


@dataclass(slots=True)
class _Sums:
    """All that is kept of one document."""

    characters: int = 0  # of the sources
    judged_characters: int = 0  # of those whose translation is there, and was scored
    words: int = 0
    tagged: int = 0
    bad: int = 0
    errors: Counter[Severity] = field(default_factory=Counter)
    mqm: float = 0.0  # the sentences' predictions, times their weights
    mqm_weight: int = 0
    scored: int = 0
    p_bad: float = 0.0
    p_bad_squared: float = 0.0
    p_bad_min: float = 1.0
    p_bad_max: float = 0.0

    def add(self, assessment: Assessment) -> None:
        segment = assessment.segment
        words = len(assessment.words or word_spans(segment.translation, segment.pretokenized))
        characters = len(segment.source.strip())
        self.characters += characters
        if assessment.score is None:
            return
        if words or assessment.score:
            self.judged_characters += characters
        self.words += words
        self.errors.update(span.counted_as for span in assessment.spans)
        if "mqm" in assessment.predictions:
            self.mqm += max(words, 1) * assessment.predictions["mqm"]
            self.mqm_weight += max(words, 1)
        for word in assessment.words:
            p_bad = 1 - word.score
            self.scored += 1
            self.tagged += word.tag is not None
            self.bad += word.tag == "BAD"
            self.p_bad += p_bad
            self.p_bad_squared += p_bad**2
            self.p_bad_min, self.p_bad_max = min(self.p_bad_min, p_bad), max(self.p_bad_max, p_bad)

    def features(self, total_words: int) -> dict[str, float]:
        features, words = {}, max(self.words, 1)
        if self.tagged == self.words:  # without tags, a lack of spans does not mean no errors
            features["direct"] = mqm(self.errors.elements(), total_words)
            features["error_share"] = self.bad / words
        if self.mqm_weight:
            features["regression"] = min(max(self.mqm / self.mqm_weight, 0.0), 100.0)
        if self.scored == self.words:
            features["p_bad_mean"] = mean = self.p_bad / words
            features["p_bad_variance"] = max(0.0, self.p_bad_squared / words - mean**2)
            features["p_bad_min"] = self.p_bad_min if self.words else 0.0
            features["p_bad_max"] = self.p_bad_max
        return features


class DocumentTally:
    """Sums up assessments by document, in any order, without keeping them."""

    def __init__(self, total_words: Mapping[str, int] | None = None) -> None:
        self._total_words = {} if total_words is None else total_words
        self._sums: dict[str, _Sums] = defaultdict(_Sums)

    def add(self, assessment: Assessment) -> None:
        if assessment.segment.document is not None:
            self._sums[assessment.segment.document].add(assessment)

    def features(self) -> dict[str, dict[str, float]]:
        """By document, those of `DOCUMENT_FEATURES` that follow from the model's output."""
        return {
            document: sums.features(self._total_words.get(document, sums.words))
            for document, sums in self._sums.items()
        }

    def judged_share(self, document: str) -> float:
        """The share of the source whose translation was scored. The rest is not flawless."""
        sums = self._sums[document]
        return sums.judged_characters / max(sums.characters, 1)


def mqm_method(manifest: "Manifest", members: Sequence["Manifest"]) -> "DocumentScore | None":
    """How a model arrives at a document's MQM. None if it has learnt nothing about MQM.

    Counting every flagged word as a major error would give a good translation a score of 0.
    """
    heads, blend = manifest.estimator, manifest.blend
    has_severities = heads is not None and "iob" in heads.heads
    scales = {x.estimator and x.estimator.scale for x in (manifest, *members) if not x.members}
    has_sentence_mqm = blend.scale == "mqm" if blend and blend.scale else scales == {"mqm"}
    if manifest.linear:  # it was fitted to labelled documents
        return manifest.document_score if has_severities or has_sentence_mqm else "linear"
    if has_severities:
        return "direct"
    return "regression" if has_sentence_mqm else None


def annotations_of(assessments: Iterable[Assessment]) -> dict[str, list[Annotation]]:
    """Each span as an annotation. A document's segments are numbered in order of arrival."""
    by_document: dict[str, list[Annotation]] = {}
    seen: Counter[str] = Counter()
    for assessment in assessments:
        if (document := assessment.segment.document) is not None:
            by_document.setdefault(document, []).extend(
                Annotation(
                    span.counted_as, (Part(seen[document], span.start, span.end - span.start),)
                )
                for span in assessment.spans
            )
            seen[document] += 1
    return by_document
