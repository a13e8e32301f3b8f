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
