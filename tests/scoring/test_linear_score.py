import json
from dataclasses import asdict

import numpy as np
import pytest

from selfqe.errors import InputError, ModelError
from selfqe.scoring.linear_score import LinearScore, fit_linear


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
