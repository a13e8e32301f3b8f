"""WMT's sentence and word files, in the plain form of 2019 and the tabbed one of 2020 to 2023."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from selfqe.data.labels import END_OF_SEGMENT, MAX_TAG_LINE, parse_score, parse_tags
from selfqe.data.lines import read_lines
from selfqe.data.numbers import parse_count
from selfqe.errors import InputError, ModelError
from selfqe.scales import SCALES
from selfqe.segments import Assessment, Word

YEARS = range(2019, 2024)
TagRows = dict[str, list[list[int]]]  # by head, a row for each segment

_SCORE_LINES = {1: "only a score", 2: "a document and its score", 4: "four tab-separated fields"}
_TYPES = {"MT": "words", "GAP": "gaps", "SRC": "source"}


@dataclass(frozen=True)
class Submission:
    """Who submits, and in which year's format."""

    year: int = 2019
    language_pair: str = ""
    size: tuple[int, int, int] = (0, 0, 1)  # bytes on disk, parameters, models

    def header(self) -> list[str]:
        return list(map(str, self.size[: {2021: 2, 2022: 2, 2023: 3}.get(self.year, 0)]))

    def row(self, *fields: object) -> str:
        return "\t".join(map(str, (self.language_pair, "selfqe", *fields)))


def oriented(assessment: Assessment, scale: str) -> float:
    """The model's prediction on a scale or, lacking that, its score turned the same way."""
    if assessment.score is None:  # it could not be judged, and must not pass as good
        return SCALES[scale].worst
    fallback = assessment.score if SCALES[scale].higher_is_better else 1 - assessment.score
    return assessment.predictions.get(scale, fallback)


def score_lines(assessments: Iterable[Assessment], scale: str, to: Submission) -> Iterator[str]:
    yield from to.header()
    for number, assessment in enumerate(assessments):
        value = f"{oriented(assessment, scale):.8g}"
        yield value if to.year == 2019 else to.row(number, value)


def tag_lines(assessments: Iterable[Assessment], source: bool, to: Submission) -> Iterator[str]:
    """A model without a gap head calls every gap OK."""
    yield from to.header()
    for number, assessment in enumerate(assessments):
        words = assessment.source_words if source else assessment.words
        text = assessment.segment.source if source else assessment.segment.translation
        tags = _tags(words)
        if not words and any(map(str.isalpha, text)) and 0 < (assessment.score or 0) < 1:
            raise ModelError(f"this model does not tag {'source ' if source else ''}words")
        gaps = _tags(assessment.gaps) or ["OK"] * (len(words) + 1)
        if to.year == 2019:
            between = [tag for both in zip(gaps, tags, strict=False) for tag in both]
            yield " ".join(tags if source else [*between, gaps[-1]])
            continue
        rows = [(word.text, tag) for word, tag in zip(words, tags, strict=True)]
        if to.year >= 2022 and not source:
            rows.append((END_OF_SEGMENT, gaps[-1]))
        for index, row in enumerate(rows):
            yield to.row("SRC" if source else "MT", number, index, *row)
        for index, tag in enumerate(gaps if to.year < 2022 and not source else ()):
            yield to.row("GAP", number, index, "gap", tag)


def read_scores(path: Path, pair: str | None = None) -> dict[str, float]:
    """Scores by document or, where the lines name none, by their place from 0."""
    scores: dict[str | int, float] = {}
    lines, width = list(_body(path, 4, pair)), 0
    while lines and not lines[-1][1].strip():
        lines.pop()
    for line, text in lines:
        fields = text.split("\t") if text.count("\t") == 3 else text.strip().rsplit(maxsplit=1)
        width = width or len(fields)
        if fields and len(fields) != width:
            raise InputError.at(path, line, f"expected {_SCORE_LINES[width]}, as above")
        score = parse_score(fields[-1] if fields else "", path, line)
        name = fields[0] if width == 2 else line
        if width == 4:
            name = parse_count(fields[2], path, line)
        if name in scores:
            raise InputError.at(path, line, f"a second score for {name}")
        scores[name] = score
    if width == 2:
        return {str(name): score for name, score in scores.items()}
    return {str(place): scores[name] for place, name in enumerate(sorted(scores))}


def read_tags(path: Path, pair: str | None = None) -> TagRows:
    """Plain lines come back under `line`, since only the gold can say if they include gaps."""
    rows: TagRows = defaultdict(list)
    tabbed: dict[str, dict[int, dict[int, int]]] = defaultdict(lambda: defaultdict(dict))
    for line, text in _body(path, 7, pair):
        fields = text.split("\t")
        if len(fields) == 7 and fields[2].upper() in _TYPES:
            segment, index = (parse_count(field, path, line) for field in fields[3:5])
            tag = parse_tags(fields[6], path, line)
            if len(tag) != 1:
                raise InputError.at(path, line, "expected one tag, OK or BAD")
            tags = tabbed[_TYPES[fields[2].upper()]][segment]
            if index in tags:
                raise InputError.at(path, line, f"a second tag at {index} in segment {segment}")
            tags[index] = tag[0]
        else:
            rows["line"].append(parse_tags(text, path, line))
    numbers = [number for by_segment in tabbed.values() for number in by_segment]
    if numbers and max(numbers) > 2 * len(numbers):
        raise InputError(f"{path}: segment {max(numbers)} is named, but most before it are missing")
    for head, by_segment in tabbed.items():
        for number in range(min(*numbers, 1), max(numbers) + 1):
            rows[head].append([tag for _, tag in sorted(by_segment[number].items())])
    return dict(rows)


def _tags(words: Sequence[Word]) -> list[str]:
    if words and words[0].tag is None:
        raise ModelError(
            "tags need a threshold, and this model has none for these scoring settings; "
            "`selfqe calibrate` adds one"
        )
    return [str(word.tag) for word in words]


def _body(path: Path, columns: int, pair: str | None) -> Iterable[tuple[int, str]]:
    """The numbered lines, less those on the model's size that head a tabbed file.

    With `pair`, a tabbed file's rows of other language pairs are left out too.
    """
    lines = list(enumerate(read_lines(path, MAX_TAG_LINE), 1))
    if not any(text.count("\t") == columns - 1 for _, text in lines[:4]):
        return lines
    rows = dropwhile(lambda line: line[1].strip().isdecimal(), lines)
    return [row for row in rows if not pair or row[1].lower().startswith(f"{pair}\t")]
