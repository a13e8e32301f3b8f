from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selfqe.encoding.words import locate_words, word_spans
from selfqe.spans import (
    IOB_TAGS,
    SEVERITIES,
    Span,
    iob_from_spans,
    mqm,
    spans_from_iob,
    spans_from_tags,
    tags_from_spans,
)

TEXT = " Le chat,  noir dort"
WORDS = word_spans(TEXT)  # Le 1-3, chat 4-8, comma 8-9, noir 11-15, dort 16-20

seeded = settings(derandomize=True, deadline=None)
texts = st.lists(
    st.sampled_from(["le", "é", "l’eau", " ", "  ", "\xa0", ",", "猫", "<b>", "\u200b", "😀"]),
    max_size=14,
).map("".join)


@st.composite
def marked_texts(draw):
    """A text with spans of any kind: empty, overlapping, on spaces, on parts of words."""
    text = draw(texts)
    place = st.integers(0, len(text))
    marks = draw(st.lists(st.tuples(place, place, st.sampled_from(SEVERITIES)), max_size=5))
    return text, [Span(min(a, b), max(a, b), severity) for a, b, severity in marks]


def named(iob):
    return [IOB_TAGS[tag] for tag in iob]


@pytest.mark.parametrize(
    ("severities", "words", "expected"),
    [
        ([], 10, 100),
        (["minor", "major", "critical"], 64, 75),
        (["critical"], 3, 0),
        ([], 0, 100),
        (["minor"], 0, 0),
    ],
)
def test_mqm(severities, words, expected):
    assert mqm(iter(severities), words) == expected


@pytest.mark.parametrize(
    ("start", "end", "bad_words", "bad_gaps"),
    [
        (4, 8, [1], []),
        (7, 12, [1, 2, 3], []),
        (3, 8, [1], []),  # a space taken in with a word is no omission
        (5, 5, [1], []),
        (3, 4, [], [1]),
        (8, 8, [], [2]),
        (10, 11, [], [3]),
        (0, 0, [], [0]),
        (20, 20, [], [5]),
    ],
)
def test_a_span_marks_words_or_a_gap(start, end, bad_words, bad_gaps):
    words, gaps = tags_from_spans([Span(start, end, "minor")], WORDS)
    assert words == [index in bad_words for index in range(5)]
    assert gaps == [index in bad_gaps for index in range(6)]


def test_a_run_becomes_one_span_without_a_severity():
    runs = [Span(1, 8, None), Span(16, 20, None)]
    assert spans_from_tags([1, 1, 0, 0, 1], [], WORDS) == runs
    assert spans_from_tags([1, 1, 0, 0, 1], [0, 0, 0, 1, 0, 0], WORDS) == [
        runs[0],
        Span(9, 9, None),
        runs[1],
    ]


def test_an_empty_translation_has_one_gap():
    assert tags_from_spans([Span(0, 0, "major")], []) == ([], [1])
    assert spans_from_tags([], [1], []) == [Span(0, 0, None)]


def test_iob_keeps_neighbours_apart_and_the_worst_severity():
    neighbours = [Span(1, 3, "major"), Span(4, 9, "major"), Span(15, 16, "minor")]
    assert named(iob_from_spans(neighbours, WORDS)) == ["B-major", "B-major", "I-major", "O", "O"]
    nested = [Span(8, 9, "critical"), Span(1, 20, "minor"), Span(4, 8, "minor")]
    expected = ["B-minor", "I-minor", "B-critical", "B-minor", "I-minor"]
    assert named(iob_from_spans(nested, WORDS)) == expected


def test_a_stray_inside_tag_opens_a_span():
    iob = [IOB_TAGS.index(tag) for tag in ["I-minor", "I-major", "I-major", "O", "I-major"]]
    expected = [Span(1, 3, "minor"), Span(4, 9, "major"), Span(16, 20, "major")]
    assert spans_from_iob(iob, WORDS) == expected


@seeded
@given(texts, st.data())
def test_tags_survive_the_trip_through_spans(text, data):
    words = word_spans(text)
    bad_words = [data.draw(st.booleans()) for _ in words]
    bad_gaps = [data.draw(st.booleans()) for _ in range(len(words) + 1)]
    spans = spans_from_tags(bad_words, bad_gaps, words)
    assert tags_from_spans(spans, words) == (bad_words, bad_gaps)
    gaps = locate_words(text).gaps.spans
    assert {span[:2] for span in spans if span.start == span.end} <= set(gaps)


@seeded
@given(marked_texts())
def test_the_round_trip_keeps_every_marked_word_and_no_outer_space(marked):
    text, spans = marked
    words = word_spans(text)
    tags = tags_from_spans(spans, words)
    assert tags[0] == [any(s.start < end and start < s.end for s in spans) for start, end in words]
    for back in spans_from_tags(*tags, words), spans_from_iob(iob_from_spans(spans, words), words):
        assert tags_from_spans(back, words)[0] == tags[0]
        assert all(text[start:end] == text[start:end].strip() for start, end, _ in back)


@seeded
@given(marked_texts())
def test_iob_tags_are_well_formed_and_survive_the_trip_through_spans(marked):
    text, spans = marked
    words = word_spans(text)
    iob = iob_from_spans(spans, words)
    for before, tag in pairwise(["O", *named(iob)]):
        assert not tag.startswith("I") or before[2:] == tag[2:]
    assert iob_from_spans(spans_from_iob(iob, words), words) == iob


@seeded
@given(texts, st.data())
def test_separate_spans_on_whole_words_come_back_exactly(text, data):
    words = word_spans(text)
    cuts = sorted(data.draw(st.sets(st.integers(0, len(words)))))
    spans = [
        Span(words[first][0], words[stop - 1][1], data.draw(st.sampled_from(SEVERITIES)))
        for first, stop in pairwise(cuts)
    ]
    assert spans_from_iob(iob_from_spans(spans, words), words) == spans
    apart = [span._replace(severity=None) for span in spans[::2]]
    assert spans_from_tags(*tags_from_spans(apart, words), words) == apart
