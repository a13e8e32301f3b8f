"""Error spans, their severities, and the MQM score that they add up to.

The conversions take words as their (start, end) offsets, in order. Gap i lies before word i.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

Severity = Literal["minor", "major", "critical"]
Offsets = Sequence[tuple[int, int]]

PENALTIES: dict[Severity, int] = {"minor": 1, "major": 5, "critical": 10}
SEVERITIES = tuple(PENALTIES)  # mildest first
IOB_TAGS = ("O", *(f"{place}-{severity}" for severity in SEVERITIES for place in "BI"))


class Span(NamedTuple):
    """Wrong characters of one translation. An empty span marks something missing."""

    start: int
    end: int
    severity: Severity | None  # None where the model did not predict one

    @property
    def counted_as(self) -> Severity:
        """The severity, or "major" if there is none, since WMT's metrics and files need one."""
        return self.severity or "major"


class Part(NamedTuple):
    """Characters of one segment of a document. Segments and characters count from 0."""

    segment: int
    start: int
    length: int

    @property
    def end(self) -> int:
        return self.start + self.length


class Annotation(NamedTuple):
    """One error of a document. It may have several parts, such as two words that disagree."""

    severity: Severity
    parts: tuple[Part, ...]


def mqm(severities: Iterable[Severity], words: int) -> float:
    """The score, in 0..100, of a text with these errors. With no words, any error makes it 0."""
    penalty = sum(PENALTIES[severity] for severity in severities)
    return max(0.0, 100 * (1 - penalty / max(words, 1)))


def tags_from_spans(spans: Iterable[Span], words: Offsets) -> tuple[list[int], list[int]]:
    """Word and gap tags, 1 for BAD. A span marks the words that it overlaps, or else its gap."""
    word_tags, gap_tags = [0] * len(words), [0] * (len(words) + 1)
    for span in spans:
        first, stop = _overlapped(span, words)
        if first < stop:
            word_tags[first:stop] = [1] * (stop - first)
        else:
            gap_tags[first] = 1
    return word_tags, gap_tags


def spans_from_tags(
    bad_words: Sequence[float], bad_gaps: Sequence[float], words: Offsets
) -> list[Span]:
    """A span for each run of BAD words, and an empty one for each BAD gap, in text order.

    Tags give no severity. A gap's span lies at the end of the word before it, and holds no space.
    """
    spans = []
    for bad, run in groupby(zip(bad_words, words, strict=True), lambda pair: bool(pair[0])):
        if bad:
            offsets = [word for _, word in run]
            spans.append(Span(offsets[0][0], offsets[-1][1], None))
    for gap, bad_gap in enumerate(bad_gaps):
        if bad_gap:
            place = words[gap - 1][1] if gap else words[0][0] if words else 0
            spans.append(Span(place, place, None))
    return sorted(spans)


def iob_from_spans(spans: Iterable[Span], words: Offsets) -> list[int]:
    """Each word's index into `IOB_TAGS`. A span that lies between words leaves no mark.

    A word under several spans belongs to the most severe, then to the longest.
    """
    owners: list[Span | None] = [None] * len(words)
    for span in sorted(spans, key=lambda span: (PENALTIES[span.counted_as], span.end - span.start)):
        first, stop = _overlapped(span, words)
        owners[first:stop] = [span] * (stop - first)
    return [
        IOB_TAGS.index(f"{'I' if owner == before else 'B'}-{owner.counted_as}") if owner else 0
        for before, owner in zip([None, *owners], owners, strict=False)
    ]


def spans_from_iob(iob: Sequence[int], words: Offsets) -> list[Span]:
    """The spans that the tags spell. An I- tag that continues nothing opens a span."""
    spans: list[Span] = []
    before = None
    for tag, (start, end) in zip(iob, words, strict=True):
        severity = SEVERITIES[(tag - 1) // 2] if tag else None
        if severity == before and IOB_TAGS[tag].startswith("I"):
            spans[-1] = spans[-1]._replace(end=end)
        elif severity:
            spans.append(Span(start, end, severity))
        before = severity
    return spans


def _overlapped(span: Span, words: Offsets) -> tuple[int, int]:
    """The slice of words under a span. Where there are none, both ends are the span's gap."""
    first = bisect_right(words, span.start, key=lambda word: word[1])
    return first, bisect_left(words, span.end, lo=first, key=lambda word: word[0])
