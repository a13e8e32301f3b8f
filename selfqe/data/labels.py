"""Label files: a score, or a row of tags, for each line of a text file."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from selfqe.data.lines import read_lines
from selfqe.data.numbers import as_number
from selfqe.encoding.words import word_spans
from selfqe.errors import InputError
from selfqe.scales import Scale
from selfqe.segments import MAX_CHARACTERS, Labels, Segment

MAX_TAG_LINE = 10 * MAX_CHARACTERS
END_OF_SEGMENT = "<EOS>"  # from 2022, WMT's tokenised text ends in this, with a tag of its own

_TAGS = {"OK": 0, "BAD": 1, "0": 0, "1": 1}
_ENDED: Any = object()


def parse_score(text: str, path: Path, line: int, scale: Scale | None = None) -> float:
    score = as_number(text)
    if score is None:
        problem = f"{text[:30]!r} is not a number" if text.strip() else "the score is missing"
        raise InputError.at(path, line, problem)
    if scale and scale.clip(score) != score:
        raise InputError.at(path, line, scale.out_of_range(score))
    return score


def parse_tags(text: str, path: Path, line: int) -> list[int]:
    try:
        return [_TAGS[tag] for tag in text.upper().split()]
    except KeyError as error:
        raise InputError.at(path, line, f"{error.args[0][:30]!r} is neither OK nor BAD") from None


def zip_with_files(
    segments: Iterable[Segment], columns: Mapping[str, tuple[Path, Iterable[Any]]]
) -> Iterator[tuple[Segment, dict[str, Any]]]:
    """Each segment with its item from each file, which may go on only with blank lines."""
    readers = [items for _, items in columns.values()]
    for line, (segment, *row) in enumerate(zip_longest(segments, *readers, fillvalue=_ENDED), 1):
        for (path, _), item in zip(columns.values(), row, strict=True):
            if segment is not _ENDED and item is _ENDED:
                raise InputError.at(path, line, "unequal length: it ends before the text does")
            if segment is _ENDED and item is not _ENDED and str(item).strip():
                raise InputError.at(path, line, "unequal length: it goes on after the text does")
        if segment is not _ENDED:
            yield segment, dict(zip(columns, row, strict=True))


def in_range(segments: Iterable[Segment], path: Path, scale: Scale) -> Iterator[Segment]:
    """Check the sentence labels that came from a table's column."""
    for segment in segments:
        label = segment.labels.sentence if segment.labels else None
        if label is not None and scale.clip(label) != label:
            raise InputError(f"{path}, segment {segment.id}: {scale.out_of_range(label)}")
        yield segment


def with_labels(
    segments: Iterable[Segment], files: Mapping[str, Path], scale: Scale
) -> Iterator[Segment]:
    """Attach labels from any of the files `scores`, `tags` and `source_tags`."""
    columns = {name: (path, read_lines(path, MAX_TAG_LINE)) for name, path in files.items()}
    for line, (segment, row) in enumerate(zip_with_files(segments, columns), 1):
        labels = segment.labels or Labels()
        if "scores" in row:
            labels = replace(
                labels, sentence=parse_score(row["scores"], files["scores"], line, scale)
            )
        if "tags" in row:
            tags = _fitted(row["tags"], segment.translation, segment, files["tags"], line, True)
            labels = replace(labels, words=tags[0], gaps=tags[1])
        if "source_tags" in row:
            path = files["source_tags"]
            tags = _fitted(row["source_tags"], segment.source, segment, path, line, False)
            labels = replace(labels, source=tags[0])
        yield without_end_marks(replace(segment, labels=labels))


def without_end_marks(segment: Segment) -> Segment:
    if END_OF_SEGMENT not in segment.translation and END_OF_SEGMENT not in segment.source:
        return segment
    source, translation = map(_without_end_mark, (segment.source, segment.translation))
    return replace(segment, source=source, translation=translation)


def _without_end_mark(text: str) -> str:
    before, mark, after = text.rpartition(END_OF_SEGMENT)
    return before.rstrip() if mark and not after.strip() else text


def _fitted(
    row: str, text: str, segment: Segment, path: Path, line: int, may_have_gaps: bool
) -> tuple[list[int], list[int] | None]:
    """The tags of the words and, where the row has them, of the gaps."""
    tags, plain = parse_tags(row, path, line), _without_end_mark(text)
    words = len(word_spans(plain, segment.pretokenized))
    if len(tags) == words + (plain != text):
        return tags[:words], None
    if may_have_gaps and len(tags) == 2 * words + 1:
        return tags[1::2], tags[::2]
    expected = f"{words}, or {2 * words + 1} with gaps" if may_have_gaps else str(words)
    hint = "" if segment.pretokenized else "; if spaces separate the words, say it is pretokenized"
    raise InputError.at(
        path, line, f"{len(tags)} tags for {words} words: expected {expected}{hint}"
    )
