"""Writing scores and tags for WMT, in its plain form of 2019 or the tabbed one of 2020 to 2023."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from selfqe.data.labels import END_OF_SEGMENT
from selfqe.errors import ModelError
from selfqe.scales import SCALES
from selfqe.segments import Assessment, Word

YEARS = range(2019, 2024)


@dataclass(frozen=True)
class Submission:
    """The year whose format to write, and what that format says about the system."""

    year: int = 2019
    language_pair: str = ""
    size: tuple[int, int, int] = (0, 0, 1)  # bytes on disk, parameters, models

    def header(self) -> list[str]:
        return list(map(str, self.size[: {2021: 2, 2022: 2, 2023: 3}.get(self.year, 0)]))

    def row(self, *fields: object) -> str:
        return "\t".join(map(str, (self.language_pair, "selfqe", *fields)))


def value_on_scale(assessment: Assessment, scale: str) -> float:
    """The model's prediction on a scale. Without one, its score, made to run the scale's way."""
    if assessment.score is None:  # it could not be judged, and must not pass as good
        return SCALES[scale].worst
    fallback = assessment.score if SCALES[scale].higher_is_better else 1 - assessment.score
    return assessment.predictions.get(scale, fallback)


def score_lines(assessments: Iterable[Assessment], scale: str, to: Submission) -> Iterator[str]:
    yield from to.header()
    for number, assessment in enumerate(assessments):
        value = f"{value_on_scale(assessment, scale):.8g}"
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


def _tags(words: Sequence[Word]) -> list[str]:
    if words and words[0].tag is None:
        raise ModelError(
            "tags need a threshold, and this model has none for these scoring settings; "
            "`selfqe calibrate` adds one"
        )
    return [str(word.tag) for word in words]
