import math

import numpy as np
import pytest
import torch

from selfqe.errors import ModelError
from selfqe.evaluation import default_thresholds, self_tuning
from selfqe.labelling.trial import Case
from selfqe.scoring.blend import Blend, BlendScorer, Sum, WeightedInput
from selfqe.scoring.blend_fitting import Example, fit_sum, refit
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Prediction
from selfqe.segments import Labels, Segment


class Answers:
    """Gives each segment the score that its id picks."""

    key, features, encoders, device = "answers", (), (), torch.device("cpu")

    def __init__(self, scores=()):
        self.scores = scores

    def predict(self, segments):
        return [Prediction(self.scores[each.id]) for each in segments]


def logistic(x):
    return 1 / (1 + math.exp(-x))


def test_a_sum_uses_stored_figures_and_counts_a_corpus_as_far_as_it_covers_the_source():
    terms = [
        WeightedInput("0.usual", 2, 0.5, 0.25, trust=(0.25, 0.75)),
        WeightedInput("1.score", 1, 0, 1),
    ]
    scorer = BlendScorer([Answers()], Blend(sums={"words": Sum(0.5, terms)}))
    other = Prediction(0.2, {"words": np.array([0.5, logistic(1)]), "gaps": np.zeros(3)})
    for coverage, logits in ((0.5, [0.5 - 2, 1.5 + 1]), (0, [0.5, 1.5])):
        signals = {"words.usual": np.array([0, 0.75]), "context.coverage": np.array([coverage])}
        result = scorer.combine([Prediction(0.4, {"words": np.zeros(2)}, signals=signals), other])
        assert result.tags["words"] == pytest.approx(list(map(logistic, logits)))
        assert result.score == pytest.approx(0.3) and result.tags["gaps"].tolist() == [0, 0, 0]
    with pytest.raises(ModelError, match="no member gives"):
        scorer.combine([other, other])


def test_a_useful_member_gets_weight_and_a_contrary_one_none():
    rng, examples = np.random.default_rng(0), []
    for _ in range(100):
        bad = (rng.random(10) < 0.3).astype(float)
        scores = 0.7 - 0.4 * bad, 0.5 + 0 * bad, 0.3 + 0.4 * bad
        members = [Prediction(0, {"words": x + rng.uniform(-0.25, 0.25, 10)}) for x in scores]
        examples.append(Example(members, Labels(words=[math.nan, *bad[1:]])))
    useful, noise, contrary = (x.weight for x in fit_sum(examples, "words", 0.01).terms)
    assert useful > 1 and noise < 0.2 and contrary == 0
    assert fit_sum(examples, "gaps", 0.01) is None


def refitted(answers, hters):
    terms = [WeightedInput("0.score", 1, 0.5, 0.3), WeightedInput("1.score", 0, 0.5, 0.3)]
    scorer = BlendScorer(list(map(Answers, answers)), Blend(sums={"sentence": Sum(0, terms)}))
    thresholds = {scorer.key: {"segment": 0.5, "gaps": 0.1}, "other settings": {"segment": 0.4}}
    model = Model(scorer, Manifest("ensemble", thresholds=thresholds))
    segments = [Segment("Save", "Speichern", i, labels=Labels(x)) for i, x in enumerate(hters)]
    return model, [prediction.score for _, prediction in refit(model, segments, "hter")]


def test_labels_move_the_weights_as_far_as_their_number_warrants():
    answers = np.random.default_rng(0).random((2, 1000))
    hters = (1 - answers[1]).tolist()
    model, scores = refitted(answers, hters)
    first, second = (x.weight for x in model.manifest.blend.sums["sentence"].terms[:2])
    assert first < 0.1 and second > 1
    assert model.manifest.thresholds == {model.scorer.key: {"gaps": 0.1}}
    assert refitted(answers, hters[:10])[0].manifest.blend.sums["sentence"].terms[0].weight > 0.6
    # A segment's own label has no part in the prediction that thresholds are then set on.
    _, after = refitted(answers, [1 - hters[0], *hters[1:]])
    assert after[0] == scores[0] and after[1] != scores[1]


def test_a_member_that_finds_every_generated_fault_leaves_the_others_a_say():
    rng, examples = np.random.default_rng(0), []
    for _ in range(100):
        bad = (rng.random(10) < 0.3).astype(float)
        scores = (0.7 - 0.4 * bad + rng.uniform(-noise, noise, 10) for noise in (0.05, 0.29))
        examples.append(Example([Prediction(0, {"words": x}) for x in scores], Labels(words=bad)))
    perfect, fair, _ = self_tuning._fit(examples, "words", {}, 2).terms
    assert perfect.weight > fair.weight > 0.4 * perfect.weight


def test_an_omission_counts_double_only_for_the_sentence_and_beside_a_masked_lm():
    def fault(words):
        return Case(Segment("a b c", "x y", labels=Labels(0.3, words)), "fault")

    omission, wrong_word = fault([0.0, 0.0]), fault([0.0, 1.0])
    assert self_tuning._weight(omission, "sentence", has_masked_lm=True) == 2
    assert self_tuning._weight(omission, "sentence", has_masked_lm=False) == 1
    assert self_tuning._weight(omission, "source", has_masked_lm=True) == 1
    assert self_tuning._weight(wrong_word, "sentence", has_masked_lm=True) == 1


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ([0.5, 0.5, 1, 4, -3], [1, 1, 2, 2, -3]),
        ([1, 1, 1, 1, -3], [1, 1, 1, 1, -3]),
        ([0, 0, 0, 2, -3], [0, 0, 0, 2, -3]),
    ],
)
def test_a_member_that_was_trained_on_such_faults_gets_at_most_a_third(before, after):
    names = "0.usual", "0.stems", "1.aligned", "2.score", "shortness"
    fitted = Sum(1, [WeightedInput(name, x, 0, 1) for name, x in zip(names, before, strict=True)])
    assert [x.weight for x in self_tuning._capped(fitted, 2, 1 / 3).terms] == pytest.approx(after)


@pytest.mark.parametrize(("words", "cap"), [(3, 1), (9, 2 / 3), (20, 1 / 3)])
def test_the_cap_is_lifted_for_a_corpus_of_short_strings(words, cap):
    trial = [Case(Segment("word " * words, "Wort"), "good"), Case(Segment("a", "b"), "fault")]
    assert self_tuning._cap_for(trial) == pytest.approx(cap)


@pytest.mark.parametrize(
    ("length", "slips", "flagged"), [(5, 0.9, 0.03), (30, 0.9, 0.25), (30, 0.1, 0.09)]
)
def test_the_threshold_catches_the_slips_within_the_bearable_false_alarms(length, slips, flagged):
    good = np.linspace(0, 1, 1000)
    threshold = default_thresholds._threshold(good, slips * good, np.full(1000, length), "words")
    assert (good <= threshold).mean() == pytest.approx(flagged, abs=0.002)
