import json
from dataclasses import asdict

import numpy as np
import pytest

from selfqe.errors import InputError, ModelError
from selfqe.scoring.documents import (
    FEATURES,
    DocumentTally,
    LinearScore,
    annotations_of,
    fit_linear,
)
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
    assessed("a", [0.1, 0.9], [Span(0, 1, "major")], mqm=20.0),
    assessed("b", [0.8]),
    assessed(None, [0.1], [Span(0, 1, "major")]),
    assessed("a", [0.7] * 7 + [0.4], [Span(14, 15, "minor")], mqm=70.0),
]


def test_features_of_interleaved_documents():
    features = features_of(ASSESSMENTS)
    p_bad = np.array([0.9, 0.1, *[0.3] * 7, 0.6])
    expected = [40, 60, 0.2, p_bad.mean(), p_bad.var(), 0.1, 0.9]
    assert list(features) == ["a", "b"]
    assert features["a"] == pytest.approx(dict(zip(FEATURES, expected, strict=True)))
    assert features["b"]["direct"] == 100
    assert "regression" not in features["b"]


def test_a_given_word_count_is_used_for_the_direct_score():
    features = features_of(ASSESSMENTS, {"a": 12})["a"]
    assert (features["direct"], features["error_share"]) == (50, 0.2)


def test_a_document_without_words_has_every_feature():
    features = features_of([assessed("a", [], mqm=30.0)])["a"]
    assert features == dict.fromkeys(FEATURES, 0) | {"direct": 100, "regression": 30}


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


def test_a_linear_score_survives_json_and_stays_on_the_scale():
    score = LinearScore(**json.loads(json.dumps(asdict(LinearScore(["x"], [2.0], 10.0)))))
    assert [score.predict({"x": x}) for x in (-9, 5, 99)] == [0, 20, 100]
    with pytest.raises(ModelError, match="needs x"):
        score.predict({"y": 1})


def documents(seed, count=40):
    values = np.random.default_rng(seed).random((count, 3))
    return [{"x": x, "y": y, "noise": noise, "constant": 0.1} for x, y, noise in values]


def test_the_search_finds_the_features_that_matter():
    dev = documents(0)
    gold = [30 + 50 * row["x"] - 20 * row["y"] for row in dev]
    score, predictions = fit_linear(dev, gold, candidates=["absent", *dev[0]])
    assert score.features == ["x", "y"]
    assert [*score.weights, score.intercept] == pytest.approx([50, -20, 30])
    assert predictions == pytest.approx(gold)


def test_a_dev_prediction_does_not_depend_on_its_own_label():
    dev, gold = documents(0), list(np.random.default_rng(1).uniform(0, 100, 40))
    _, before = fit_linear(dev, gold, candidates=list(dev[0]))
    _, after = fit_linear(dev, [1000, *gold[1:]], candidates=list(dev[0]))
    assert after[0] == before[0]
    assert after[1] != before[1]


def test_the_paper_fits_on_train_and_chooses_on_dev():
    train, dev = documents(0), documents(1)
    train_mqm = [50 * row["x"] + 40 * row["y"] for row in train]
    score, predictions = fit_linear(
        dev,
        [10 * row["x"] for row in dev],
        train_features=train,
        train_mqm=train_mqm,
        candidates=["x", "y"],
    )
    assert score.features == ["x"]
    line = np.polyfit([row["x"] for row in train], train_mqm, 1)
    assert [*score.weights, score.intercept] == pytest.approx(line)
    assert predictions == pytest.approx([score.predict(row) for row in dev])


@pytest.mark.filterwarnings("error")
def test_constant_features_give_the_mean():
    score, _ = fit_linear(documents(0, 3), [10, 20, 60], candidates=["constant"])
    assert score.predict({"constant": 0.9}) == pytest.approx(30)


def test_a_fit_without_grounds_is_refused():
    with pytest.raises(InputError, match="at least 3 documents"):
        fit_linear(documents(0, 2), [1, 2], candidates=["x"])
    with pytest.raises(ModelError, match="none of the document features"):
        fit_linear(documents(0, 3), [1, 2, 3], candidates=["absent"])
