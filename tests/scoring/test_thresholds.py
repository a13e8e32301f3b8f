"""Choosing thresholds, applying them, and judging the result."""

import numpy as np
import pytest

from selfqe import load
from selfqe.evaluation.figures import outcome_of
from selfqe.scoring.assessing import assess
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.thresholds import flagging_thresholds, tuned_thresholds
from selfqe.segments import Labels, Segment, Word
from selfqe.spans import IOB_TAGS


def scored(scores, bad=None, language=None):
    labels = None if bad is None else Labels(0.25, list(bad))
    segment = Segment("s", "w " * len(scores), language=language, labels=labels)
    return segment, Prediction(0.6, {"words": np.array(scores)})


def tags(words):
    return [word.tag for word in words]


def test_a_word_is_bad_at_or_below_the_threshold_and_untagged_without_one():
    pair = scored([0.1, 0.3, 0.31])
    assert tags(assess(*pair, {"words": 0.3}).words) == ["BAD", "BAD", "OK"]
    assert tags(assess(*pair, {"gaps": 0.3}).words) == [None] * 3


def test_gaps_source_words_and_spans_index_the_users_text():
    scores = {"words": [0.9, 0.1], "gaps": [0.9, 0.9, 0.1], "source": [0.1, 0.9]}
    prediction = Prediction(0.5, {head: np.array(each) for head, each in scores.items()})
    segment = Segment("Save it", " Gut  so", document="d")
    result = assess(segment, prediction, dict.fromkeys(scores, 0.5))
    assert [(gap.start, gap.tag) for gap in result.gaps] == [(1, "OK"), (4, "OK"), (8, "BAD")]
    assert result.source_words[0] == Word("Save", 0, 4, 0.1, "BAD")
    assert (result.spans[0].start, result.spans[0].end) == (6, 8)
    prediction.iob = np.array([IOB_TAGS.index("B-minor"), 0])
    spans = assess(segment, prediction, {"words": 0.5}).spans
    assert [(span.start, span.end, span.severity) for span in spans] == [(1, 4, "minor")]


@pytest.mark.parametrize(
    ("language", "flagged"), [("pt_BR", 3), ("PT-pt", 2), ("de", 1), (None, 1)]
)
def test_the_most_specific_language_threshold_applies(language, flagged):
    thresholds = {"words": 0.1, "words:pt": 0.2, "words:pt-br": 0.3}
    result = assess(*scored([0.1, 0.2, 0.3, 0.4], language=language), thresholds)
    assert tags(result.words).count("BAD") == flagged


def test_each_language_with_enough_words_is_tuned_by_itself():
    scores = np.arange(300) / 300
    thresholds = tuned_thresholds(
        [
            scored(scores, scores < 0.2, "de"),
            scored(scores, scores < 0.6, "zh"),
            scored([0.1, 0.9], [1, 0], "fr"),
        ]
    )
    assert 0.19 < thresholds.pop("words") < 0.6
    assert thresholds == pytest.approx({"words:de": 0.2, "words:zh": 0.6}, abs=0.003)


@pytest.mark.parametrize("bad", [None, [0, 0], [0.2, 0.9]])
def test_no_threshold_is_tuned_without_certain_tags_of_both_kinds(bad):
    assert tuned_thresholds([scored([0.1, 0.9], bad)]) == {}


def test_without_labels_the_stated_share_of_good_words_is_flagged():
    good = scored(np.random.default_rng(0).random(200))
    assert tags(assess(*good, flagging_thresholds([good], 0.05)).words).count("BAD") == 10


def test_scores_are_turned_the_way_of_the_labels():
    assessments = [assess(*scored([0.1, 0.9], [1, 1]), {"words": 0.5})]
    outcome = outcome_of(assessments, "hter")
    assert (outcome.scores, outcome.same_scale) == ([0.4], False)
    assert (outcome.tags, outcome.gold_tags) == ({"words": [[1, 0]]}, {"words": [[1, 1]]})
    assert outcome_of(assessments, "da").scores == [0.6]


def test_a_threshold_belongs_to_the_scoring_settings_it_was_set_for(tiny_bert, tmp_path):
    model = load(tiny_bert, scoring="paper")
    model.thresholds = {"words": 1.0}
    model.save(tmp_path / "model")

    def tag(**options):
        return load(tmp_path / "model", **options).score(["Yes"], ["Ja"])[0].words[0].tag

    assert tag(scoring="paper") == tag(passes=40, masked=6, mc_dropout=True) == "BAD"
    assert tag(scoring="fast") is tag(scoring="thorough") is tag(passes=40, masked=6) is None


def test_a_flagged_word_off_the_best_path_gets_its_likeliest_severity():
    minor = IOB_TAGS.index("I-minor")
    tags = {"words": np.array([0.1, 0.2, 0.9])}
    prediction = Prediction(0.5, tags, iob=np.array([-minor] * 3))
    assert assess(Segment("a", "x y z"), prediction, {"words": 0.5}).spans == [(0, 3, "minor")]
