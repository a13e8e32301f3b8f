"""WMT's document-level data: a folder for each document, and the two kinds of prediction file."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from selfqe.data.labels import labels_of_spans, parse_score
from selfqe.data.lines import read_aligned, read_lines
from selfqe.data.numbers import parse_count
from selfqe.encoding.words import word_spans
from selfqe.errors import InputError
from selfqe.files import write_lines
from selfqe.segments import Segment
from selfqe.spans import SEVERITIES, Annotation, Part, Severity, Span, mqm

_ANNOTATIONS, _MQM, _TOTAL_WORDS = "annotations.tsv", "document_mqm", "total_words"


@dataclass(frozen=True, slots=True)
class Document:
    """An unlabelled document has no annotations, and None as its `mqm`."""

    id: str
    segments: list[Segment]
    annotations: list[Annotation]
    total_words: int  # what its MQM divides by; WMT's count is not that of `word_spans`
    mqm: float | None


def read_documents(folder: Path, *, labelled: bool = False) -> list[Document]:
    """A document for each subfolder. If one has labels, or `labelled` is set, all must have."""
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    paths = sorted(path for path in folder.iterdir() if path.is_dir() and path.name[0] != ".")
    if not paths:
        raise InputError(
            f"{folder}: no documents; each is a subfolder with source.segments and mt.segments"
        )
    labelled |= any((path / name).exists() for path in paths for name in (_ANNOTATIONS, _MQM))
    return [_read_document(path, labelled) for path in paths]


def read_annotations(path: Path) -> dict[str, list[Annotation]]:
    """A prediction file: document, segments, starts, lengths and severity on each line."""
    by_document: dict[str, list[Annotation]] = {}
    for number, line in _filled_lines(path):
        document, *fields = line.split("\t")
        annotation = _parse_annotation(fields, path, number)
        by_document.setdefault(document.strip(), []).append(annotation)
    return by_document


def write_annotations(path: Path, by_document: Mapping[str, Iterable[Annotation]]) -> None:
    """The format has no way to name a document without errors, so those are left out."""
    rows = (
        (document, *(" ".join(map(str, column)) for column in zip(*parts, strict=True)), severity)
        for document, annotations in by_document.items()
        for severity, parts in annotations
    )
    _write_rows(path, rows)


def write_document_scores(path: Path, by_document: Mapping[str, float]) -> None:
    _write_rows(path, ((document, str(score)) for document, score in by_document.items()))


def _read_document(folder: Path, labelled: bool) -> Document:
    pairs = read_aligned(folder / "source.segments", folder / "mt.segments")
    segments = [
        Segment(source, translation, index, document=folder.name)
        for index, (source, translation) in enumerate(pairs)
    ]
    if labelled or (folder / _TOTAL_WORDS).exists():
        total_words = parse_count(_only_line(folder / _TOTAL_WORDS), folder / _TOTAL_WORDS, 1)
    else:
        total_words = sum(len(word_spans(segment.translation)) for segment in segments)
    if not labelled:
        return Document(folder.name, segments, [], total_words, None)
    annotations = list(_read_gold_annotations(folder / _ANNOTATIONS, segments))
    score = parse_score(_only_line(folder / _MQM), folder / _MQM, 1)
    return Document(
        folder.name, _with_labels(segments, annotations), annotations, total_words, score
    )


def _read_gold_annotations(path: Path, segments: Sequence[Segment]) -> Iterator[Annotation]:
    for number, line in _filled_lines(path):
        if line.startswith("segment_id"):  # the header, which some published files lack
            continue
        annotation = _parse_annotation(line.split("\t"), path, number)
        for part in annotation.parts:
            if part.segment >= len(segments):
                problem = f"no segment {part.segment}: there are {len(segments)}, counted from 0"
                raise InputError.at(path, number, problem)
            size = len(segments[part.segment].translation)
            if part.end > size:
                problem = f"the span {part.start}..{part.end} lies outside segment {part.segment}"
                raise InputError.at(path, number, f"{problem}, which has {size} characters")
        yield annotation


def _with_labels(segments: Sequence[Segment], annotations: Iterable[Annotation]) -> list[Segment]:
    """Every part tags its words, but an error costs only once: in the segment where it starts."""
    spans: list[list[Span]] = [[] for _ in segments]
    costs: list[list[Severity]] = [[] for _ in segments]
    for severity, parts in annotations:
        costs[min(parts).segment].append(severity)
        for part in parts:
            spans[part.segment].append(Span(part.start, part.end, severity))
    labelled = []
    for segment, marks, severities in zip(segments, spans, costs, strict=True):
        score = mqm(severities, len(word_spans(segment.translation)))
        labels = labels_of_spans(segment.translation, marks, score)
        labelled.append(replace(segment, labels=labels))
    return labelled


def _parse_annotation(fields: Sequence[str], path: Path, number: int) -> Annotation:
    """From segments, starts, lengths and severity. Gold files go on with a weight and category."""
    if len(fields) < 4:
        problem = "too few tab-separated fields for segments, starts, lengths and a severity"
        raise InputError.at(path, number, problem)
    columns = [[parse_count(text, path, number) for text in field.split()] for field in fields[:3]]
    if not len(columns[0]) == len(columns[1]) == len(columns[2]) > 0:
        raise InputError.at(path, number, "each span needs a segment, a start and a length")
    severity = fields[3].strip().lower()
    if severity not in SEVERITIES:
        problem = f"unknown severity {fields[3]!r}; expected one of {', '.join(SEVERITIES)}"
        raise InputError.at(path, number, problem)
    return Annotation(severity, tuple(map(Part, *columns)))


def _filled_lines(path: Path) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(read_lines(path), 1) if line.strip())


def _only_line(path: Path) -> str:
    return " ".join(line.strip() for _, line in _filled_lines(path))


def _write_rows(path: Path, rows: Iterable[Sequence[str]]) -> None:
    """Tab-separated rows that start with a document's id. The formats have no quoting."""

    def line(row: Sequence[str]) -> str:
        if not row[0].strip() or any(character in row[0] for character in "\t\r\n"):
            raise InputError(f"{path}: WMT's format cannot hold the document id {row[0]!r}")
        return "\t".join(row)

    write_lines(path, map(line, rows))
