"""Text that the encoder cannot read, and text that has no words."""

import pytest

from selfqe import Segment, load
from selfqe.encoding.readable import Readability, refuse_unreadable
from selfqe.errors import InputError
from selfqe.scoring.wordless import wordless_score

AMHARIC = "ፋይሉን ያስቀምጡ"


@pytest.fixture(scope="module", params=["masked_lm", "tagger"])
def model(request):
    return load(request.getfixturevalue(request.param), precision="fp32")


def test_either_side_can_leave_a_segment_unscored(model):
    results = model.score(["Save it", AMHARIC, "Save 5"], [AMHARIC, "Datei", "5 , 5 . ፋይሉን"])
    assert [each.score for each in results] == [None] * 3
    assert ["source" in each.issues[0].reason for each in results] == [False, True, False]
    assert {word.tag for each in results for word in each.words} == {"BAD"}


def test_evaluation_still_gets_a_number(model):
    ((_, prediction),) = model.predict([Segment("Save it", AMHARIC)])
    assert prediction.score == 0 and len(prediction.tags["words"]) == 2


def test_a_single_unreadable_word_is_flagged_and_earns_nothing(model):
    segment = Segment("Save the file", "Speichern Sie ፋይሉን")
    (result,), (raw,) = model.assess([segment]), model.scorer.predict([segment])
    assert (result.words[2].score, result.words[2].tag) == (0, "BAD")
    assert [(issue.check, issue.start, issue.end) for issue in result.issues] == [
        ("unreadable", 14, 18)
    ]
    assert result.score == pytest.approx(max(raw.score - raw.tags["words"][2] / 3, 0))
    assert result.predictions.get("hter", 1 - result.score) == pytest.approx(1 - result.score)


def test_a_symbol_that_was_carried_over_needs_no_reading(model):
    same, other = model.score(["Save it 👍"] * 2, ["Speichern Sie 👍", "Speichern Sie 👎"])
    assert not same.issues and other.words[2].tag == "BAD"


def test_without_an_encoder_everything_is_readable():
    assert Readability([]).unreadable(Segment(AMHARIC, AMHARIC)) is None


def test_a_corpus_is_refused_if_most_of_it_is_unreadable(model):
    good, bad = Segment("Save it", "Datei"), Segment(AMHARIC, "Datei")
    refuse_unreadable([good, good, bad], model.scorer.encoders[0])
    with pytest.raises(InputError, match=r"67% of the segments.*xlm-roberta"):
        refuse_unreadable([good, bad, bad], model.scorer.encoders[0])


@pytest.mark.parametrize(
    ("source", "translation", "score"),
    [
        ("%s (%d)", "%s（%d）", 1),
        ("%s - %d", "%2$d: %1$s", 1),
        ("{0}:", "{0}", 1),
        ("%.3e %hu", "%.3e %hu", 1),
        ("<b>$1</b>&nbsp;%PATH%", "<b>$1</b> %PATH%", 1),
        ("%m/%d/%Y", "%e.%m.%y", 1),
        ("{0} 1,000", "{0} 1.000", 1),
        ("-->", "-->", 1),
        ("%s: %d", "%s:", 0),
        ("$1", "$2", 0),
        ("%s", "-", 0),
        ("Delete %s?", "%s?", 0),
        ("%d/%d", "%d von %d", None),
        ("{0} 5", "{0} 6", None),
        ("50 %", "50 %ig", None),
    ],
)
def test_a_rule_scores_what_has_no_words(source, translation, score):
    assert wordless_score(Segment(source, translation)) == score


def test_the_symbols_between_placeholders_are_not_flagged(model):
    (result,) = model.score(["%s: %g"], ["%s: %g"])
    assert result.score == 1 and {word.tag for word in result.words} == {"OK"}
