"""Matching a system's WMT-style files with the gold ones."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TypeVar

from selfqe.data.documents import Document, read_annotations
from selfqe.data.labels import parse_score, parse_tags
from selfqe.data.lines import read_lines
from selfqe.data.wmt_reading import TagRows, read_scores, read_tags
from selfqe.data.wmt_tables import (
    HALLUCINATION,
    is_gold_table,
    only_pair,
    parse_spans,
    rows_of_pair,
    unquoted,
)
from selfqe.errors import InputError
from selfqe.metrics.annotations import annotation_f1
from selfqe.metrics.outcome import Outcome
from selfqe.metrics.sentences import pearson
from selfqe.metrics.spans import span_counts
from selfqe.scales import SCALES

log = logging.getLogger(__name__)

FilePair = tuple[Path, Path]  # the system's file, and the gold
Item = TypeVar("Item")

_HALLUCINATIONS = "hallucinations_idx.tsv"  # published beside WMT23's gold tables


@dataclass
class FileMatcher:
    """Reads one system's files beside the gold ones."""

    pair: str | None = None  # for files that hold several language pairs
    left_out: frozenset[int] = frozenset()  # the gold rows marked as hallucinations, from 0

    def outcome(
        self, scores: FilePair | None, tags: FilePair | None = None, spans: FilePair | None = None
    ) -> Outcome:
        outcome = Outcome()
        if scores:
            outcome.scores, outcome.gold_scores = self._scores(*scores)
        if tags:
            outcome.tags, outcome.gold_tags = self._tags(*tags)
        if spans:
            outcome.span_counts = self._spans(*spans)
        if self.left_out:
            log.info("Left out: %d rows marked as hallucinations.", len(self.left_out))
        return outcome

    def _scores(self, path: Path, gold_path: Path) -> tuple[list[float], list[float]]:
        if not is_gold_table(gold_path):
            gold = read_scores(gold_path, self.pair)
            return matched_scores(read_scores(path, self.pair), path, gold, gold_path)
        labels = [parse_score(x, gold_path, line) for line, x in self._labels(path, gold_path)]
        ours = self.counted(list(read_scores(path, self.pair).values()), len(labels))
        return matched_scores(dict(enumerate(ours)), path, dict(enumerate(labels)), gold_path)

    def _tags(self, path: Path, gold_path: Path) -> tuple[TagRows, TagRows]:
        if not is_gold_table(gold_path):
            readings = tag_readings(path, self.pair), tag_readings(gold_path, self.pair)
            return matched_tags(readings[0], path, readings[1], gold_path)
        gold = [parse_tags(x, gold_path, line) for line, x in self._labels(path, gold_path)]
        ours = self.counted_tags(tag_readings(path, self.pair), len(gold))
        return matched_tags(ours, path, [{"words": gold}], gold_path)

    def _spans(self, path: Path, gold_path: Path) -> list[list[float]]:
        self.pair = self.pair or only_pair(path)
        # The table of spans does not mark hallucinations itself.
        if (listed := gold_path.with_name(_HALLUCINATIONS)).is_file():
            rows = (line.split("\t") for line in read_lines(listed))
            self.left_out = frozenset(int(row[-1]) for row in rows if row[0] == self.pair)
        gold = rows_of_pair(gold_path, self.pair)
        gold = self.counted(gold, len(gold) - len(self.left_out))
        ours = self.counted(rows_of_pair(path, self.pair), len(gold))
        if len(ours) != len(gold):
            raise InputError(f"{path} has {len(ours):,} rows, and {gold_path} has {len(gold):,}")
        return [
            span_counts(
                parse_spans(fields, path, line),
                parse_spans(gold_fields, gold_path, gold_line),
                len(unquoted(gold_fields[3])),
            )
            for (line, fields), (gold_line, gold_fields) in zip(ours, gold, strict=True)
        ]

    def _labels(self, path: Path, gold_path: Path) -> list[tuple[int, str]]:
        """The line and the label of each row of a gold table that counts."""
        self.pair = self.pair or only_pair(path) or only_pair(gold_path)
        labels = [(line, fields[-1]) for line, fields in rows_of_pair(gold_path, self.pair)]
        self.left_out = frozenset(i for i, (_, x) in enumerate(labels) if x == HALLUCINATION)
        return [each for each in labels if each[1] != HALLUCINATION]

    def counted(self, rows: list[Item], wanted: int) -> list[Item]:
        """Drop the rows of hallucinations, which a submission has and a job's predictions lack."""
        if len(rows) != wanted + len(self.left_out):
            return rows
        return [row for place, row in enumerate(rows) if place not in self.left_out]

    def counted_tags(self, readings: Sequence[TagRows], wanted: int) -> list[TagRows]:
        return [{head: self.counted(x, wanted) for head, x in rows.items()} for rows in readings]


def scale_of(path: Path) -> str | None:
    """The scale that a file's name ends in, as in test.hter."""
    return name if (name := path.suffix[1:].lower()) in SCALES else None


def runs_against(outcome: Outcome, path: Path, gold_scale: str | None) -> bool:
    """Whether a file's scores rise where the labels fall, as a quality does against HTER.

    The two scales say so if both are known. Otherwise only the sign of the correlation can.
    """
    if (scale := scale_of(path)) and gold_scale:
        return SCALES[scale].higher_is_better != SCALES[gold_scale].higher_is_better
    return (pearson(outcome.scores, outcome.gold_scores) or 0) < 0


def turn_like_labels(outcome: Outcome, path: Path, gold_scale: str | None) -> None:
    """Negate scores that run against the labels, so that a higher correlation is always better."""
    if runs_against(outcome, path, gold_scale):
        log.info("%s runs the other way from the labels, so its scores are turned round.", path)
        outcome.scores, outcome.same_scale = [-score for score in outcome.scores], False


def matched_scores(
    ours: dict, path: Path, gold: dict, gold_path: Path | str
) -> tuple[list[float], list[float]]:
    if len(ours) != len(gold) or not gold:
        raise InputError(f"{path} has {len(ours):,} scores, and {gold_path} has {len(gold):,}")
    if missing := gold.keys() - ours.keys():
        raise InputError(f"{path} has no score for {min(missing)}, which {gold_path} has")
    return [ours[name] for name in gold], list(gold.values())


def annotation_figures(path: Path, documents: Sequence[Document]) -> dict[str, float]:
    """Ours and, where it differs, WMT's own figure, which skips documents that a file omits."""
    predicted = read_annotations(path)
    gold = {document.id: document.annotations for document in documents}
    figures = {"annotation_f1": annotation_f1(predicted, gold)}
    as_wmt = annotation_f1(predicted, gold, skip_missing=True)
    if as_wmt != figures["annotation_f1"] and not math.isnan(as_wmt):
        figures["annotation_f1_wmt"] = as_wmt
    return figures


def matched_tags(
    readings: Sequence[TagRows], path: Path, gold_readings: Sequence[TagRows], gold_path: Path | str
) -> tuple[TagRows, TagRows]:
    readings = [*readings, *(_with_end_marks(each) for each in readings if "gaps" in each)]
    ours, gold = max(product(readings, gold_readings), key=_fit)
    heads = [head for head in gold if head in ours]
    if not heads:
        raise InputError(f"{path} and {gold_path} have no kind of tag in common")
    for head in heads:
        if len(ours[head]) != len(gold[head]):
            raise InputError(
                f"{path} tags {len(ours[head]):,} segments, and {gold_path} {len(gold[head]):,}"
            )
        for number, (row, gold_row) in enumerate(zip(ours[head], gold[head], strict=True), 1):
            if len(row) != len(gold_row):
                raise InputError(
                    f"{path}, segment {number} of {len(ours[head]):,}: {len(row)} tags for {head}, "
                    f"where {gold_path} has {len(gold_row)}"
                )
    return {head: ours[head] for head in heads}, {head: gold[head] for head in heads}


def tag_readings(path: Path, pair: str | None = None) -> list[TagRows]:
    """The possible readings of a file, likeliest first. Plain lines do not say what they tag."""
    rows = read_tags(path, pair)
    lines = rows.pop("line", [])
    if rows and any(lines):
        raise InputError(f"{path} mixes plain lines of tags with tab-separated ones")
    if rows or not lines:
        return [rows]
    readings = [{"words": lines}, {"source": lines}]
    if path.suffix != ".source_tags" and all(len(row) % 2 for row in lines):  # 2n + 1 on each
        words, gaps = [row[1::2] for row in lines], [row[::2] for row in lines]
        readings.insert(0, {"words": words, "gaps": gaps})
    return readings


def _with_end_marks(tags: TagRows) -> TagRows:
    """From 2022 the gold has no gaps, but a tag for <EOS>, which stands for the last one."""
    rows = zip(tags.get("words", ()), tags["gaps"], strict=False)
    return {"words": [[*words, *gaps[-1:]] for words, gaps in rows]}


def _fit(readings: tuple[TagRows, TagRows]) -> int:
    """In how many segments two readings have equally many tags."""
    ours, gold = readings
    fits = (
        sum(len(row) == len(other) for row, other in zip(ours[head], gold[head], strict=False))
        for head in ours.keys() & gold.keys()
    )
    return min(fits, default=-1)
