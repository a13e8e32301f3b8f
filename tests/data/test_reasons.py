from selfqe.data.reasons import doubts
from selfqe.encoding.words import locate_words
from selfqe.segments import Assessment, Segment, Word


def tagged(located, bad):
    words = enumerate(zip(*located, strict=True))
    return [Word(*word, 0.5, "BAD" if place in bad else "OK") for place, word in words]


def assessed(source, translation, words=(), gaps=(), source_words=(), score=0.5):
    own = locate_words(translation)
    return Assessment(
        Segment(source, translation),
        score,
        tagged(own, words),
        tagged(own.gaps, gaps),
        tagged(locate_words(source), source_words),
    )


def test_each_kind_of_doubt_has_its_sentence():
    source, translation = "Sort the messages in Outlook", "Die messages in Outlook neu neu"
    assert doubts(assessed(source, translation, {1, 2, 3, 5}, {0, 2}, {0})) == [
        "Probably wrong: “messages in Outlook”, “neu”.",
        "Perhaps left untranslated: “messages”.",
        "Repeated: “neu”.",
        "Something may be missing at the start, after “messages”.",
        "Perhaps mistranslated or left out: “Sort”.",
    ]


def test_what_the_model_does_not_flag_or_cannot_read_is_not_doubted():
    assert doubts(assessed("sort messages", "messages neu neu")) == []
    assert doubts(assessed("Save", "ፋይሉን", {0}, score=None)) == []


def test_a_long_segment_gets_a_short_sentence():
    text = " ".join(f"w{n}" for n in range(1000))
    (scattered,) = doubts(assessed("a", text, range(0, 1000, 2)))
    (whole,) = doubts(assessed("a", text, range(1000)))
    assert scattered.endswith("“w10” and 494 more.")
    assert whole.endswith("…”.") and len(whole) < 100
