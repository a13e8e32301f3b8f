"""A system's predictions beside the labels, and every figure that follows from them."""

from dataclasses import dataclass, field

import numpy as np

from selfqe.metrics.sentences import correlations, error_finding, errors
from selfqe.metrics.significance import (
    Statistic,
    pearson_statistic,
    spearman_statistic,
    tag_statistic,
)
from selfqe.metrics.spans import span_scores
from selfqe.metrics.tags import tag_scores
from selfqe.scales import Scale

Figures = dict[str, float | None]
Rows = list[list[int]]


@dataclass
class Outcome:
    scores: list[float] = field(default_factory=list)  # turned the same way as the gold
    gold_scores: list[float] = field(default_factory=list)
    tags: dict[str, Rows] = field(default_factory=dict)  # by head
    gold_tags: dict[str, Rows] = field(default_factory=dict)
    same_scale: bool = True  # otherwise only correlations mean anything
    scale: str | None = None  # of the gold scores
    quality: list[float] = field(default_factory=list)  # the scores, with higher as better
    has_error: list[bool] = field(default_factory=list)  # where the labels say
    span_counts: list[list[float]] = field(default_factory=list)  # for each segment

    @property
    def segments(self) -> int:
        return len(self.gold_scores or self.span_counts or next(iter(self.gold_tags.values()), []))

    def rank_by(self, scale: Scale) -> None:
        """Fill in `quality` and `has_error`. The scores must rise and fall as the scale does."""
        self.quality = [score if scale.higher_is_better else -score for score in self.scores]
        self.has_error = scale.errors_in(self.gold_scores)

    def sentence_figures(self) -> Figures:
        figures = correlations(self.scores, self.gold_scores) if self.gold_scores else {}
        if self.gold_scores and self.same_scale:
            figures |= errors(self.scores, self.gold_scores)
        if self.quality:
            figures |= error_finding(self.quality, self.has_error)
        return figures

    def span_figures(self) -> dict[str, float]:
        return span_scores(np.array(self.span_counts)) if self.span_counts else {}

    def tag_figures(self) -> dict[str, dict[str, float]]:
        figures = {head: tag_scores(self.tags[head], self.gold_tags[head]) for head in self.tags}
        if {"words", "gaps"} <= figures.keys():
            both = ([*tags["words"], *tags["gaps"]] for tags in (self.tags, self.gold_tags))
            figures["words_and_gaps"] = tag_scores(*both)
        return figures

    def figures(self) -> Figures:
        """All figures in one dict. Tag figures have their head as a prefix, except the words'."""
        figures = self.sentence_figures() | self.span_figures()
        for head, own in self.tag_figures().items():
            prefix = "" if head == "words" else f"{head}_"
            figures |= {prefix + name: value for name, value in own.items()}
        return figures

    def statistics(self) -> dict[str, Statistic]:
        """The headline figures, as functions of a resample."""
        statistics = {}
        if self.gold_scores:
            statistics["pearson"] = pearson_statistic(self.scores, self.gold_scores)
            statistics["spearman"] = spearman_statistic(self.scores, self.gold_scores)
        if self.span_counts:
            counts = np.array(self.span_counts)
            statistics["span_f1"] = lambda rows: span_scores(counts[rows])["span_f1"]
        for name in ("f1_mult", "mcc") if "words" in self.tags else ():
            statistics[name] = tag_statistic(self.tags["words"], self.gold_tags["words"], name)
        return statistics
