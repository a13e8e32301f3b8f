"""Figures from a model's assessments and the labels of sentences, words and documents."""

from collections.abc import Sequence

from selfqe.data.documents import Document
from selfqe.data.wmt import value_on_scale
from selfqe.metrics.annotations import annotation_f1
from selfqe.metrics.outcome import Figures, Outcome, Rows
from selfqe.metrics.sentences import pearson
from selfqe.metrics.spans import span_counts
from selfqe.scales import SCALES
from selfqe.scoring.assessing import error_spans
from selfqe.scoring.documents import DocumentTally, annotations_of
from selfqe.scoring.linear_score import LinearScore
from selfqe.segments import Assessment, Labels, Tag
from selfqe.spans import iob_from_spans

_FIELDS = {"words": "words", "gaps": "gaps", "source": "source_words"}


def outcome_of(assessments: Sequence[Assessment], scale: str | None) -> Outcome:
    """Scores or tags are included only if every segment has both a sure label and a prediction."""
    labels = [each.segment.labels or Labels() for each in assessments]
    outcome = Outcome(quality=[each.score_or_zero for each in assessments], scale=scale)
    gold_scores = [each.sentence for each in labels if each.sentence is not None]
    if scale and len(gold_scores) == len(labels):
        outcome.scores = [value_on_scale(each, scale) for each in assessments]
        outcome.gold_scores = gold_scores
        outcome.same_scale = all(scale in each.predictions for each in assessments)
        outcome.has_error = SCALES[scale].errors_in(gold_scores)
    if gold := gold_tags(labels, "words"):
        outcome.has_error = [
            any([*row, *(x.gaps or ())]) for row, x in zip(gold, labels, strict=True)
        ]
    for head, field in _FIELDS.items():
        tags = [[word.tag for word in getattr(each, field)] for each in assessments]
        if any(tags) and not any(None in row for row in tags) and (gold := gold_tags(labels, head)):
            outcome.gold_tags[head] = gold
            outcome.tags[head] = [
                _predicted_tags(row, each, head)
                for row, each in zip(tags, assessments, strict=True)
            ]
    if "words" in outcome.tags and all(each.spans is not None for each in labels):
        for each, own in zip(assessments, labels, strict=True):
            spans, length = each.spans or error_spans(each), len(each.segment.translation)
            outcome.span_counts.append(span_counts(spans, own.spans or (), length))
    return outcome


def gold_tags(labels: Sequence[Labels], head: str) -> Rows:
    """Empty unless every tag is 0 or 1. As in WMT, the tag of <EOS> counts as a word's."""
    rows = []
    for each in labels:
        row = getattr(each, head)
        if row is None or not {*row} <= {0, 1}:
            return []
        end = [each.end] if head == "words" and each.end is not None else []
        rows.append([int(tag) for tag in (*row, *end)])
    return rows


def _predicted_tags(tags: list[Tag | None], assessment: Assessment, head: str) -> list[int]:
    """<EOS> takes the last gap's tag, as it does in a submission file."""
    labels = assessment.segment.labels or Labels()
    row = [int(tag == "BAD") for tag in tags]
    if head == "words" and labels.end is not None:
        row.append(int(any(gap.tag == "BAD" for gap in assessment.gaps[-1:])))
    return row


def feature_correlations(assessments: Sequence[Assessment]) -> Figures:
    """How far each glass-box feature goes by itself: its Pearson with the sentence labels."""
    segments = [each.segment for each in assessments]
    gold = [s.labels.sentence for s in segments if s.labels and s.labels.sentence is not None]
    rows = [segment.features for segment in segments if segment.features]
    if not rows or not len(gold) == len(rows) == len(segments):
        return {}
    names = [name for name in rows[0] if all(name in row for row in rows)]
    return {name: pearson([row[name] for row in rows], gold) for name in names}


def document_features(
    assessments: Sequence[Assessment], documents: Sequence[Document]
) -> list[dict[str, float]]:
    """In the order of `documents`. One without segments has no errors."""
    tally = DocumentTally({document.id: document.total_words for document in documents})
    for assessment in assessments:
        tally.add(assessment)
    features = tally.features()
    flawless = {
        name: 100.0 * (name in ("direct", "regression")) for name in next(iter(features.values()))
    }
    return [features.get(document.id, flawless) for document in documents]


def document_figures(
    assessments: Sequence[Assessment], documents: Sequence[Document], linear: LinearScore | None
) -> Figures:
    features = document_features(assessments, documents)
    gold = [document.mqm or 0.0 for document in documents]
    figures = {
        f"mqm_{method}_pearson": pearson([each[method] for each in features], gold)
        for method in ("direct", "regression")
        if all(method in each for each in features)
    }
    if linear:
        figures["mqm_linear_pearson"] = pearson([linear.predict(each) for each in features], gold)
    if "mqm_direct_pearson" in figures:
        figures["annotation_f1"] = spans_f1(assessments, documents)
        figures["tagging_f1"] = _tagging_f1(assessments)
    return figures


def spans_f1(assessments: Sequence[Assessment], documents: Sequence[Document]) -> float:
    gold = {document.id: document.annotations for document in documents}
    return annotation_f1(annotations_of(assessments), gold)


def _tagging_f1(assessments: Sequence[Assessment]) -> float:
    """F1 over the words that lie in error spans, where a word needs the right IOB tag."""
    right = predicted = wanted = 0
    for assessment in assessments:
        ours = iob_from_spans(
            assessment.spans, [(word.start, word.end) for word in assessment.words]
        )
        theirs = getattr(assessment.segment.labels, "iob", None) or [0] * len(ours)
        right += sum(tag == gold != 0 for tag, gold in zip(ours, theirs, strict=True))
        predicted += sum(map(bool, ours))
        wanted += sum(map(bool, theirs))
    return 2 * right / max(predicted + wanted, 1)
