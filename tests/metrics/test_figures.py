import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from selfqe.evaluation.figures import outcome_of
from selfqe.metrics.outcome import Outcome
from selfqe.metrics.sentences import correlations, error_finding, errors
from selfqe.metrics.significance import (
    compare,
    compare_over_seeds,
    interval,
    pearson_statistic,
    tag_statistic,
)
from selfqe.metrics.spans import span_counts, span_scores
from selfqe.metrics.tags import curve, tag_scores
from selfqe.segments import Assessment, Labels, Segment, Word
from selfqe.spans import Span


def reference(predicted, gold):
    f1_ok, f1_bad = metrics.f1_score(gold, predicted, labels=[0, 1], average=None, zero_division=0)
    mcc = metrics.matthews_corrcoef(gold, predicted)
    return {"f1_ok": f1_ok, "f1_bad": f1_bad, "f1_mult": f1_ok * f1_bad, "mcc": mcc}


@pytest.mark.parametrize("size", [1, 1e-9, -1e6])
def test_sentence_figures_equal_scipys_with_ties_and_at_any_size(size):
    rng = np.random.default_rng(0)
    gold = rng.random(300).round(1)
    predicted = size * (gold + rng.normal(size=300)).round(1)
    expected = {
        "pearson": stats.pearsonr(predicted, gold).statistic,
        "spearman": stats.spearmanr(predicted, gold).statistic,
        "mae": metrics.mean_absolute_error(gold, predicted),
        "rmse": metrics.root_mean_squared_error(gold, predicted),
    }
    ours = correlations(predicted, gold) | errors(predicted, gold)
    assert ours == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("predicted", [[0.0, 0.0], [0.3, 0.3 + 1e-9], [0.3]])
def test_constant_scores_have_no_correlation(predicted):
    assert correlations(predicted, range(len(predicted))) == {"pearson": None, "spearman": None}


@pytest.mark.parametrize("share_flagged", [0, 0.3, 1])
def test_tag_figures_equal_scikit_learns(share_flagged):
    rng = np.random.default_rng(0)
    gold = [rng.random(size) < 0.2 for size in rng.integers(0, 9, 50)]
    predicted = [rng.random(len(row)) < share_flagged for row in gold]
    expected = reference(np.concatenate(predicted), np.concatenate(gold))
    assert tag_scores(predicted, gold) == pytest.approx(expected)
    rows = rng.integers(50, size=50)
    resample = (np.concatenate([each[row] for row in rows]) for each in (predicted, gold))
    assert tag_statistic(predicted, gold, "mcc")(rows) == pytest.approx(reference(*resample)["mcc"])


def test_each_point_of_a_curve_is_what_its_threshold_gives():
    rng = np.random.default_rng(0)
    scores = rng.random(200).round(1)
    gold = (rng.random(200) > scores).astype(int)
    for threshold, precision, recall, f1_mult, flagged in zip(*curve(scores, gold), strict=True):
        tags = scores <= threshold
        assert (flagged, precision) == (tags.sum(), pytest.approx(gold[tags].mean()))
        assert recall == pytest.approx(tags[gold == 1].mean())
        assert f1_mult == pytest.approx(reference(tags, gold)["f1_mult"])


def test_errors_are_left_out_between_different_scales():
    assert Outcome([1, 2], [3, 5], same_scale=False).figures().keys() == {"pearson", "spearman"}


@pytest.fixture(scope="module")
def systems():
    rng = np.random.default_rng(0)
    gold, shared, first, second = rng.normal(size=(4, 400))
    return gold, gold + shared + 0.4 * first, gold + shared + 0.4 * second


def test_the_interval_agrees_with_fishers(systems):
    gold, predicted, _ = systems
    expected = stats.pearsonr(predicted, gold).confidence_interval()
    assert interval(pearson_statistic(predicted, gold), 400) == pytest.approx(expected, abs=0.015)


def test_pairing_finds_a_small_steady_gain_but_not_a_chance_one(systems):
    gold, first, second = systems
    one, other, better = (pearson_statistic(x, gold) for x in (first, second, first + 0.05 * gold))
    chance, gain = compare(one, other, 400), compare(better, one, 400)
    assert chance.p_value > 0.05 and chance.low < 0 < chance.high
    assert gain.p_value < 0.01 and 0 < gain.low < gain.difference < gain.high < 0.03


def test_the_paired_test_holds_its_level_between_equally_good_systems():
    rng = np.random.default_rng(0)

    def p_value():
        first, second = rng.normal(size=(2, 40))
        return compare(lambda rows: first[rows].sum(), lambda rows: second[rows].sum(), 40).p_value

    p_values = np.array([p_value() for _ in range(40)])
    assert (p_values < 0.05).sum() <= 6 and 0.35 < p_values.mean() < 0.65


def test_auc_equals_scikit_learns_and_ties_share_the_worst_fifth():
    rng = np.random.default_rng(0)
    faulty = rng.random(200) < 0.3
    quality = (rng.normal(size=200) - faulty).round(1)
    assert error_finding(quality, faulty)["auc"] == pytest.approx(
        metrics.roc_auc_score(~faulty, quality)
    )
    faulty = [1, 1, 0, 0, 1, 0, 0, 0, 0, 1]
    assert error_finding(range(10), faulty)["errors_in_worst_20"] == 0.5
    assert error_finding([0.5] * 10, faulty) == {"auc": 0.5, "errors_in_worst_20": 0.2}
    assert error_finding([0.1, 0.2], [1, 1]) == {}


@pytest.mark.parametrize(
    ("scale", "labels", "auc"),
    [
        ("hter", [Labels(0.3), Labels(0)], 1),
        ("mqm", [Labels(100), Labels(80)], 0),
        ("score", [Labels(0), Labels(1)], 1),
        ("da", [Labels(-1), Labels(1)], None),
        ("da", [Labels(-1, [0], [0, 1]), Labels(1, [0], [0, 0])], 1),
        (None, [Labels(words=[1]), Labels(words=[0])], 1),
    ],
)
def test_errors_are_ranked_only_where_the_labels_say_which_segments_have_one(scale, labels, auc):
    assessments = [Assessment(Segment("s", "t", labels=x), n / 2) for n, x in enumerate(labels)]
    assert outcome_of(assessments, scale).figures().get("auc") == auc


def test_span_f1_counts_characters_and_halves_a_wrong_severity():
    gold = [Span(0, 4, "major"), Span(2, 6, "minor"), Span(10, 10, "major")]
    ours = [Span(0, 3, "minor"), Span(8, 99, "critical")]
    # Characters 0 and 1 earn a half each, and 2, which has both severities, earns 1.
    assert span_counts(ours, gold, 10) == [2, 5, 7]
    assert span_counts([Span(10, 10, "major")], gold, 10) == [1, 1, 7]
    expected = {"span_f1": 3 / 10, "span_precision": 3 / 6, "span_recall": 3 / 14}
    assert span_scores(np.array([[2, 5, 7], [1, 1, 7]])) == expected


def test_a_model_without_severities_is_measured_on_its_runs_of_bad_words():
    labels = Labels(words=[1, 0], spans=[Span(0, 2, "major")])
    words = [Word("ab", 0, 2, 0.1, "BAD"), Word("c", 3, 4, 0.1, "BAD")]
    outcome = outcome_of([Assessment(Segment("s", "ab c", labels=labels), 0.1, words)], None)
    assert outcome.span_counts == [[2, 4, 2]]


@pytest.mark.parametrize("seeds", [(3, 3), (1, 4)])
def test_the_test_over_seeds_holds_its_level_where_seeds_matter(seeds, monkeypatch):
    monkeypatch.setattr("selfqe.metrics.significance.RESAMPLES", 30)
    rng = np.random.default_rng(0)

    def setting(count, gain=0):
        runs = gain + rng.normal(size=(count, 1)) + rng.normal(size=(count, 100))
        return [lambda rows, run=run: run[rows].mean() for run in runs]

    def rejections(gain):
        tests = (
            compare_over_seeds(setting(seeds[0], gain), setting(seeds[1]), 100) for _ in range(60)
        )
        return sum(test.p_value < 0.05 for test in tests)

    assert rejections(0) <= 7 and rejections(8) >= 55


def test_identical_seeds_leave_the_variation_of_the_segments(systems):
    gold, first, second = systems
    one, other = (pearson_statistic(x, gold) for x in (first, second))
    over_seeds, single = compare_over_seeds([one] * 2, [other] * 3, 400), compare(one, other, 400)
    assert over_seeds[:5] == pytest.approx(single[:5], abs=0.005)
