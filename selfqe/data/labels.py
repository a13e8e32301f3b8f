"""Label files: a score, or a row of tags, for each line of a text file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice, repeat
from pathlib import Path
from typing import Any

from selfqe.data.lines import read_lines
from selfqe.data.numbers import as_number
from selfqe.encoding.words import word_spans
from selfqe.errors import InputError
from selfqe.scales import Scale
from selfqe.segments import MAX_CHARACTERS, Labels, Segment
from selfqe.spans import Span, iob_from_spans, tags_from_spans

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


def zip_with_file(
    segments: Iterable[Segment], path: Path, items: Iterable[Any]
) -> Iterator[tuple[Segment, Any]]:
    """Each segment with the item of its line. The file may go on only with blank lines."""
    return ((segment, row[""][0]) for segment, row in _with_rows(segments, {"": (path, items)}))


def _with_rows(
    segments: Iterable[Segment], columns: Mapping[str, tuple[Path, Iterable[Any]]]
) -> Iterator[tuple[Segment, dict[str, tuple[Any, Path, int]]]]:
    """Each segment with its item from every file, and that item's path and line number.

    Where a table has blank rows, the files may have blank lines or leave them out.
    """
    readers = {
        name: (path, enumerate(chain(items, repeat(_ENDED)), 1))
        for name, (path, items) in columns.items()
    }
    for segment in segments:
        row = {}
        for name, (path, reader) in readers.items():
            for line, item in islice(reader, segment.blanks_above + 1):
                if item is _ENDED:
                    raise InputError.at(path, line, "unequal length: it ends before the text does")
                row[name] = item, path, line
                if not _is_blank(item):
                    break
        yield segment, row
    for path, reader in readers.values():
        line, item = next(each for each in reader if not _is_blank(each[1]))
        if item is not _ENDED:
            raise InputError.at(path, line, "unequal length: it goes on after the text does")


def _is_blank(item: Any) -> bool:
    return item == {} or not str(item).strip()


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
    for segment, row in _with_rows(segments, columns):
        labels = segment.labels or Labels()
        if "scores" in row:
            labels = replace(labels, sentence=parse_score(*row["scores"], scale))
        if "source_tags" in row:
            tags = _tags_for(segment.source, segment, False, *row["source_tags"])
            labels = replace(labels, source=tags["words"])
        segment = replace(segment, labels=labels)
        yield with_tags(segment, *row["tags"]) if "tags" in row else without_end_marks(segment)


def with_tags(segment: Segment, row: str, path: Path, line: int) -> Segment:
    tags = _tags_for(segment.translation, segment, True, row, path, line)
    return without_end_marks(replace(segment, labels=replace(segment.labels or Labels(), **tags)))


def labels_of_spans(text: str, spans: Sequence[Span], sentence: float) -> Labels:
    words = word_spans(text)
    word_tags, gap_tags = tags_from_spans(spans, words)
    return Labels(sentence, word_tags, gap_tags, iob=iob_from_spans(spans, words), spans=spans)


def without_end_marks(segment: Segment) -> Segment:
    if END_OF_SEGMENT not in segment.translation and END_OF_SEGMENT not in segment.source:
        return segment
    source, translation = map(_without_end_mark, (segment.source, segment.translation))
    return replace(segment, source=source, translation=translation)


def _without_end_mark(text: str) -> str:
    before, mark, after = text.rpartition(END_OF_SEGMENT)
    return before.rstrip() if mark and not after.strip() else text


def _tags_for(
    text: str, segment: Segment, may_have_gaps: bool, row: str, path: Path, line: int
) -> dict[str, Any]:
    """The tags of the words and, where the row has them, of the gaps or of the end mark."""
    tags, plain = parse_tags(row, path, line), _without_end_mark(text)
    words = len(word_spans(plain, segment.pretokenized))
    if len(tags) == words + (plain != text):
        return {"words": tags[:words], "end": tags[words] if plain != text else None}
    if may_have_gaps and len(tags) == 2 * words + 1:
        return {"words": tags[1::2], "gaps": tags[::2]}
    expected = f"{words}, or {2 * words + 1} with gaps" if may_have_gaps else str(words)
    hint = "" if segment.pretokenized else "; if spaces separate the words, say it is pretokenized"
    raise InputError.at(
        path, line, f"{len(tags)} tags for {words} words: expected {expected}{hint}"
    )
