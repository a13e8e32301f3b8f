import numpy as np
import pytest

from selfqe.models.heads import HeadsConfig
from selfqe.scoring.documents import DOCUMENT_FEATURES, DocumentTally, annotations_of, mqm_method
from selfqe.scoring.linear_score import LinearScore
from selfqe.scoring.manifest import Manifest
from selfqe.segments import Assessment, Segment, Word
from selfqe.spans import Annotation, Part, Span


def assessed(document, scores, spans=(), **predictions):
    segment = Segment("source", " ".join("w" for _ in scores), document=document)
    words = [
        Word("w", 2 * index, 2 * index + 1, score, "BAD" if score < 0.5 else "OK")
        for index, score in enumerate(scores)
    ]
    return Assessment(segment, 0.5, words, predictions=predictions, spans=list(spans))


def features_of(assessments, total_words=None):
    tally = DocumentTally(total_words)
    for assessment in assessments:
        tally.add(assessment)
    return tally.features()


ASSESSMENTS = [
    assessed("a", [0.1, 0.9], [Span(0, 1, None)], mqm=20.0),
    assessed("b", [0.8]),
    assessed(None, [0.1], [Span(0, 1, "major")]),
    assessed("a", [0.7] * 7 + [0.4], [Span(14, 15, "minor")], mqm=70.0),
]


def test_features_of_interleaved_documents():
    features = features_of(ASSESSMENTS)
    p_bad = np.array([0.9, 0.1, *[0.3] * 7, 0.6])
    expected = [40, 60, 0.2, p_bad.mean(), p_bad.var(), 0.1, 0.9]
    assert list(features) == ["a", "b"]
    assert features["a"] == pytest.approx(dict(zip(DOCUMENT_FEATURES, expected, strict=True)))
    assert features["b"]["direct"] == 100
    assert "regression" not in features["b"]


def test_a_given_word_count_is_used_for_the_direct_score():
    features = features_of(ASSESSMENTS, {"a": 12})["a"]
    assert (features["direct"], features["error_share"]) == (50, 0.2)


def test_a_document_without_words_has_every_feature():
    features = features_of([assessed("a", [], mqm=30.0)])["a"]
    assert features == dict.fromkeys(DOCUMENT_FEATURES, 0) | {"direct": 100, "regression": 30}


def test_a_model_without_tags_does_not_call_a_document_perfect():
    untagged, sentence_only = assessed("a", [0.1]), assessed("b", [0.1], mqm=-20.0)
    untagged.words = [Word("w", 0, 1, 0.9, None)]
    sentence_only.words = []
    features = features_of([untagged, sentence_only])
    assert all(name.startswith("p_bad") for name in features["a"])
    assert features["b"] == {"regression": 0}


def test_annotations_number_segments_within_their_document():
    expected = [Annotation("major", (Part(0, 0, 1),)), Annotation("minor", (Part(1, 14, 1),))]
    assert annotations_of(ASSESSMENTS) == {"a": expected, "b": []}


def estimator(scale, *heads, **fields):
    return Manifest("estimator", estimator=HeadsConfig(["sentence", *heads], scale), **fields)


FITTED = {"linear": LinearScore(["error_share"], [-50.0], 90.0), "document_score": "direct"}
PAIR = Manifest("ensemble", members=2)


@pytest.mark.parametrize(
    ("manifest", "members", "method"),
    [
        (Manifest(), [], None),
        (estimator("hter", "words"), [], None),
        (PAIR, [estimator("mqm"), Manifest()], None),
        (PAIR, [PAIR, estimator("mqm"), estimator("mqm")], "regression"),
        (estimator("mqm", "words"), [], "regression"),
        (estimator("mqm", "iob"), [], "direct"),
        (estimator("mqm", "words", **FITTED), [], "direct"),
        (Manifest(**FITTED), [], "linear"),
    ],
)
def test_only_a_model_that_learnt_mqm_gives_it(manifest, members, method):
    assert mqm_method(manifest, members) == method
