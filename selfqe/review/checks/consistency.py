"""The check `inconsistent`: one source is translated in two ways."""

from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import groupby
from posixpath import dirname

from more_itertools import spy

from selfqe.review.checks.differences import quoted
from selfqe.review.memory import comparable
from selfqe.segments import Assessment, Issue, Segment

_REMEMBERED = 200_000  # different sources, so that a corpus of any size can stream by
_SAMPLE, _FEWEST_SHARED = 200, 3  # sources at a file's start, by which to know another engine
_SENTENCE_ENDS = (".", "?", "!", "。", "？", "！")


class Consistency:
    """Later translations of a source are held to the first that has no issue of its own."""

    def __init__(self) -> None:
        self._first: OrderedDict[int, tuple[int, int | str, str]] = OrderedDict()
        self._stands_alone = False  # whether the current file is checked alone

    def watching(self, results: Iterable[Assessment]) -> Iterator[Assessment]:
        """Pass the results on, and decide at the start of each file whether it is checked alone.

        It is if it mostly repeats the sources of its folder, since it is then another engine's
        work.
        """
        for file, own in groupby(results, lambda each: each.segment.file):
            sample, all_own = spy(own, _SAMPLE if file else 0)
            keys = {_key(each.segment, stands_alone=False) for each in sample}
            shared = sum(key in self._first for key in keys)
            self._stands_alone = shared >= _FEWEST_SHARED and 2 * shared > len(keys)
            yield from all_own

    def issues(self, result: Assessment) -> list[Issue]:
        segment = result.segment
        source, translation = segment.source, segment.translation
        if not source.strip() or not translation.strip():
            return []
        key, wording = _key(segment, self._stands_alone), hash(comparable(translation))
        first = self._first.get(key)
        if first is None and not result.issues:
            self._first[key] = wording, segment.id, quoted(translation)
            if len(self._first) > _REMEMBERED:
                self._first.popitem(last=False)
        elif first and first[0] != wording:
            reason = f"segment {first[1]} has the same source, and translates it as {first[2]}"
            return [Issue("inconsistent", reason)]
        return []


def _key(segment: Segment, stands_alone: bool) -> int:
    """What two segments must share for their translations to be compared."""
    # Each folder may hold another engine's work, and each file or sheet another language.
    place: object = segment.file if stands_alone else dirname(segment.file) + "/"
    if not segment.language:
        place = segment.file, segment.section
    # "Open" may be a verb or a state, as its context says. A whole sentence mostly means one thing.
    details = segment.details
    has_one_sense = segment.source.endswith(_SENTENCE_ENDS) and not details.sets_apart
    context, form = "" if has_one_sense else details.context, details.plural and details.plural.form
    return hash((segment.source, segment.language, place, context, form))
