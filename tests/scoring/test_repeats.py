from unittest.mock import patch

import pytest

from selfqe import Segment, load
from selfqe.scoring import repeats

SAVE, OPEN = ("Save the file.", "Speichern Sie die Datei."), ("Open it.", "Öffnen Sie sie.")


def assessed_and_scored(model, segments):
    with patch.object(model.scorer, "predict", wraps=model.scorer.predict) as predict:
        results = list(model.assess(segments))
    return results, sum(len(call.args[0]) for call in predict.call_args_list)


def test_identical_segments_are_scored_once_and_keep_their_own_results(tagger):
    model = load(tagger, precision="fp32")
    variants = [Segment(*SAVE, pretokenized=True), Segment(*SAVE, language="de")]
    segments = [Segment(*pair, id=place) for place, pair in enumerate([SAVE, OPEN] * 200)]
    results, scored = assessed_and_scored(model, segments + variants)
    assert scored == 4
    alone = [next(model.assess([each])).score for each in segments[:2]]
    assert [each.score for each in results[:400]] == pytest.approx(alone * 200, abs=1e-5)
    assert [each.segment.id for each in results[:400]] == list(range(400))
    results[0].predictions.clear()
    assert results[2].predictions


def test_only_so_many_are_remembered(tagger, monkeypatch):
    monkeypatch.setattr(repeats, "_ROOM", 10)
    assert assessed_and_scored(load(tagger, device="cpu"), [Segment(*SAVE)] * 300)[1] == 3


def test_features_tell_identical_texts_apart(random_estimator):
    model = load(random_estimator(features=["tp"]))
    first, second = model.assess(Segment(*SAVE, features={"tp": x}) for x in (-0.1, -0.9))
    assert first.score != second.score
