"""The check `inconsistent`: one source is translated in two ways."""

from collections import OrderedDict
from posixpath import dirname

from selfqe.review.checks.differences import quoted
from selfqe.review.matches import comparable
from selfqe.segments import Assessment, Issue, Segment

_REMEMBERED = 200_000  # different sources, so that a corpus of any size can stream by
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")


class Consistency:
    """Later translations of a source are held to the first that has no issue of its own."""

    def __init__(self) -> None:
        self._first: OrderedDict[int, tuple[int, int | str, str]] = OrderedDict()

    def issues(self, result: Assessment) -> list[Issue]:
        segment = result.segment
        source, translation = segment.source, segment.translation
        if not source.strip() or not translation.strip():
            return []
        key, wording = hash((source, *_scope(segment))), hash(comparable(translation))
        first = self._first.get(key)
        if first is None and not result.issues:
            self._first[key] = wording, segment.id, quoted(translation)
            if len(self._first) > _REMEMBERED:
                self._first.popitem(last=False)
        elif first and first[0] != wording:
            reason = f"segment {first[1]} has the same source, and translates it as {first[2]}"
            return [Issue("inconsistent", reason)]
        return []


def _scope(segment: Segment) -> tuple[object, ...]:
    """What two segments must share for their translations to be compared."""
    # Each folder may hold another engine's work, and each file or sheet another language.
    place = dirname(segment.file) if segment.language else (segment.file, segment.section)
    # "Open" may be a verb or a state, as its context says. A whole sentence means one thing.
    context = "" if segment.source.endswith(_SENTENCE_ENDS) else segment.details.context
    plural = segment.details.plural
    return segment.language, place, context, plural.form if plural else None
