from functools import partial

import pytest

from selfqe.review.picking import best_candidates, pick_share
from selfqe.segments import Assessment, Issue, Segment, Word


def assessed(score, *checks, source="s", language=None):
    segment = Segment(source, "t", language=language, origin=object())
    words = [Word("t", 0, 1, score, "OK")]
    return Assessment(segment, score, words, issues=[Issue(check, "") for check in checks])


def test_a_share_comes_back_whole_and_in_order():
    results = [assessed(score) for score in (0.5, 0.9, 0.1, 0.7, 0.5)]
    worst = list(pick_share(iter(results), 0.4, best=False))
    assert worst == [results[0], results[2]]
    assert worst[0].segment.origin is results[0].segment.origin
    assert list(pick_share(iter(results), 0.4, best=True)) == [results[1], results[3]]
    assert list(pick_share(results, 0, best=True)) == list(pick_share([], 1, best=True)) == []


def test_checks_go_before_the_score_and_any_translation_before_a_copy():
    results = [
        assessed(0.9, "number"),
        assessed(0.3),
        assessed(0.4),
        assessed(0.1, language="fr"),
        assessed(0.9, "untranslated", source="other"),
        assessed(0.2, "tag", "number", source="other"),
    ]
    assert list(best_candidates(iter(results))) == [results[2], results[3], results[5]]


def test_what_is_unscored_is_the_worst_and_never_among_the_best():
    results = [assessed(0.0), assessed(None, "unreadable"), assessed(0.1, "tag", "number")]
    assert list(pick_share(results, 0.4, best=False)) == [results[1]]
    assert list(pick_share(results, 1, best=True)) == [results[0], results[2]]
    assert list(best_candidates(results[1:])) == [results[2]]


def kept(*segments):
    return [each.segment for each in best_candidates(Assessment(each, 0.5) for each in segments)]


@pytest.mark.parametrize("part", ["file", "section"])
def test_languages_that_are_not_stated_are_not_rivals_but_engines_are(part):
    texts = "Das Fenster schließen", "Fermer la fenêtre", "Fenster zumachen", "Ferme la fenêtre"
    segments = [Segment("Close the window", text, **{part: text}) for text in texts]
    assert kept(*segments) == segments[:2]


def test_a_language_code_in_a_name_keeps_close_languages_apart():
    segments = [Segment("Open the file", "Åbn filen", file=f"{tag}/a.po") for tag in ("da", "nb")]
    assert len(kept(*segments)) == 2


def test_a_context_sets_strings_apart_and_a_rows_id_does_not():
    opening = partial(Segment, "Open", "Öffnen", language="de")
    assert len(kept(opening(key="1"), opening(key="2", file="b"))) == 1
    contexts = opening(context="1"), opening(context="2"), opening(context="2", section="b")
    assert len(kept(*contexts)) == 3
