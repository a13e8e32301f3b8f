from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from selfqe.data.corpus import Corpus
from selfqe.errors import ConfigError
from selfqe.evaluation import lasso
from selfqe.evaluation.splits import Split
from selfqe.scoring.blend import BlendScorer
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Labels, Segment

GOLD = np.random.default_rng(0).normal(size=30)


@pytest.fixture(autouse=True)
def few_folds(monkeypatch):
    monkeypatch.setattr(lasso, "FOLDS", 3)


def blend(answers, gold):
    """The dev predictions, and the final blend, of members that give these answers."""

    def member(values):
        def predict(segments):
            return [Prediction(0.5, {}, {"da": values[each.id]}) for each in segments]

        device = torch.device("cpu")
        return SimpleNamespace(predict=predict, key="", features=[], encoders=[], device=device)

    model = Model(BlendScorer(list(map(member, answers))), Manifest("ensemble"))
    segments = [replace(Segment("a", f"b{i}", i), labels=Labels(x)) for i, x in enumerate(gold)]
    scored = lasso.blend_by_lasso(model, Split(Corpus("dev", lambda: segments, (), scale="da")))
    return [prediction.values["da"] for _, prediction in scored], model.manifest.blend


def test_a_segments_dev_prediction_does_not_depend_on_its_own_label():
    answers = GOLD + np.random.default_rng(1).normal(0, 0.3, (2, 30))
    before, blend_before = blend(answers, GOLD)
    after, blend_after = blend(answers, [GOLD[0] + 3, *GOLD[1:]])
    assert after[0] == before[0]
    assert after != before and blend_after != blend_before
    assert np.corrcoef(before, GOLD)[0, 1] > 0.9


def test_a_blend_of_useless_members_is_reported_and_is_not_a_constant(caplog):
    noise = np.random.default_rng(1).normal(size=(2, 30))
    basis = np.column_stack([GOLD, np.ones(30)])
    unrelated = noise - (basis @ np.linalg.lstsq(basis, noise.T)[0]).T + 1e-3 * GOLD
    lasso.log.addHandler(caplog.handler)
    try:
        _, final = blend(unrelated, GOLD)
    finally:
        lasso.log.removeHandler(caplog.handler)
    assert max(map(abs, final.weights)) > 1e-9
    assert "no member useful" in caplog.text


def test_every_dev_segment_needs_a_sentence_label():
    with pytest.raises(ConfigError, match="each with a sentence label"):
        blend([GOLD, GOLD], [*GOLD[1:], None])
