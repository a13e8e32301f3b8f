"""Why a model doubts a segment, in sentences for a reviewer. Exact checks give their own."""

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

from selfqe.encoding.words import split_words
from selfqe.errors import first_few
from selfqe.segments import Assessment, Word

_MOST_QUOTED = 6  # in one sentence; the marks in the text show the rest
_LONGEST_QUOTE = 60


def doubts(assessment: Assessment) -> list[str]:
    """Empty if the model flags nothing, or could not read the segment."""
    if assessment.score is None:
        return []
    segment, words = assessment.segment, assessment.words
    lists = {
        "Probably wrong:": _flagged_runs(segment.translation, words),
        "Perhaps left untranslated:": _copied(assessment),
        "Repeated:": _repeated(words),
        "Something may be missing": _places_of_gaps(assessment),
        "Perhaps mistranslated or left out:": _flagged_runs(
            segment.source, assessment.source_words
        ),
    }
    return [
        f"{lead} {first_few(list(dict.fromkeys(items)), _MOST_QUOTED)}."
        for lead, items in lists.items()
        if items
    ]


def _flagged_runs(text: str, words: Iterable[Word]) -> list[str]:
    runs = (list(run) for tag, run in groupby(words, lambda word: word.tag) if tag == "BAD")
    return [_quoted(text[run[0].start : run[-1].end]) for run in runs]


def _copied(assessment: Assessment) -> list[str]:
    """Flagged words that the source has too. Names are spared, and so are short look-alikes."""
    segment = assessment.segment
    flagged = [
        word.text
        for word in assessment.words
        if word.tag == "BAD" and len(word.text) > 3 and word.text.isalpha() and word.text.islower()
    ]
    source = set(split_words(segment.source, segment.pretokenized)) if flagged else ()
    return [_quoted(word) for word in flagged if word in source]


def _repeated(words: Sequence[Word]) -> list[str]:
    return [
        _quoted(word.text)
        for before, word in pairwise(words)
        if "BAD" in (before.tag, word.tag) and word.text == before.text and word.text[1:].isalpha()
    ]


def _places_of_gaps(assessment: Assessment) -> list[str]:
    places = ["at the start", *(f"after {_quoted(word.text)}" for word in assessment.words)]
    return [place for place, gap in zip(places, assessment.gaps, strict=False) if gap.tag == "BAD"]


def _quoted(text: str) -> str:
    text = " ".join(text.split())
    return f"“{text[: _LONGEST_QUOTE - 1]}…”" if len(text) > _LONGEST_QUOTE else f"“{text}”"
