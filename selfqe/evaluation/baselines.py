"""What a model's figures stand beside: the floors that it must beat, and outside systems.

Each function gives figures by split, under the names that a job's `metrics.json` uses. A floor
takes its direction and its threshold from `dev`, as a model does.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from selfqe.data.cache import made_once
from selfqe.data.documents import Document
from selfqe.data.wmt import read_scores
from selfqe.data.wmt_tables import HALLUCINATION
from selfqe.encoding.words import split_words
from selfqe.errors import InputError
from selfqe.evaluation.measuring import tune_and_measure
from selfqe.evaluation.splits import Split
from selfqe.files import fingerprint, read_json, write_json
from selfqe.metrics.from_files import (
    FileMatcher,
    annotation_figures,
    matched_scores,
    matched_tags,
    tag_readings,
    turn_like_labels,
)
from selfqe.metrics.outcome import Figures, Outcome
from selfqe.metrics.sentences import pearson
from selfqe.models.pretrained import locate, weights_fingerprint
from selfqe.scales import SCALES
from selfqe.scoring.assessing import assess
from selfqe.scoring.judging import gold_tags, outcome_of
from selfqe.scoring.loading import load
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.thresholds import Scored, tag_curve, tuned_thresholds
from selfqe.segments import Labels, Segment

_VERSION = 1  # raise it with any change to how an untrained encoder scores or is measured


def length_floor(dev: Split | None, test: Split | None) -> dict[str, Figures]:
    """Score a translation by how many words it has, and a word by how many characters.

    Longer is worse, unless dev says otherwise. Without a dev set, words get no figures.
    """
    sentences = words = False  # whether longer is better
    thresholds: dict[str, float] = {}
    if dev:
        figures = _figures(dev, _by_length(dev.segments, False, False), {})
        sentences = (figures.get("pearson") or (figures.get("auc") or 0.5) - 0.5) < 0
        words = _best_f1(dev, longer_is_better=True) > _best_f1(dev, longer_is_better=False)
        thresholds = tuned_thresholds(_by_length(dev.segments, sentences, words))
    return {
        name: _figures(split, _by_length(split.segments, sentences, words), thresholds)
        | _document_length_figures(split.corpus.documents, dev.corpus.documents if dev else ())
        for name, split in _named(dev, test).items()
    }


def untrained_floor(
    dev: Split | None, test: Split | None, encoder: str | Path, flag_share: float = 0.05
) -> dict[str, Figures]:
    """Score with a stock masked LM, as it comes. That takes minutes, so the figures are cached."""
    splits = _named(dev, test)

    def measure(folder: Path) -> None:
        measured = tune_and_measure(load(encoder), splits, flag_share)
        write_json(folder / "figures.json", {name: x.figures for name, x in measured.items()})

    sets = {name: split.corpus.cache_key for name, split in splits.items()}
    key = fingerprint([_VERSION, weights_fingerprint([locate(encoder)]), sets, flag_share])
    return read_json(made_once("floors", key, measure) / "figures.json")


def outside_figures(paths: Sequence[Path], split: Split) -> Figures:
    """Measure another system's files in WMT's formats. A name's ending says what a file holds."""
    figures: Figures = {}
    for path in paths:
        if path.suffix == ".annotations":
            figures |= annotation_figures(path, split.corpus.documents)
        elif path.suffix.endswith("tags"):
            figures |= _outside_tags(path, split).figures()
        elif documents := split.corpus.documents:
            gold = {document.id: document.mqm or 0.0 for document in documents}
            scores = matched_scores(read_scores(path), path, gold, split.corpus.name)
            figures["mqm_linear_pearson"] = pearson(*scores)
        else:
            figures |= _outside_scores(path, split).figures()
    return figures


def _named(dev: Split | None, test: Split | None) -> dict[str, Split]:
    return {name: split for name, split in (("dev", dev), ("test", test)) if split}


def _by_length(segments: Sequence[Segment], sentences: bool, words: bool) -> Scored:
    """Lengths become scores in 0..1 on a straight line, which leaves correlations as they are."""

    def scores(lengths: Sequence[int], longest: int, longer_is_better: bool) -> np.ndarray:
        shares = np.minimum(np.array(lengths) / longest, 1)
        return shares if longer_is_better else 1 - shares

    texts = [split_words(each.translation, each.pretokenized) for each in segments]
    by_segment = scores(list(map(len, texts)), max(1, *map(len, texts)), sentences)
    return [
        (segment, Prediction(score, {"words": scores(list(map(len, text)), 100, words)}))
        for segment, text, score in zip(segments, texts, by_segment.tolist(), strict=True)
    ]


def _best_f1(dev: Split, longer_is_better: bool) -> float:
    curve = tag_curve(_by_length(dev.segments, False, longer_is_better), "words")
    return float(curve.f1_mult.max()) if curve else 0.0


def _figures(split: Split, scored: Scored, thresholds: dict[str, float]) -> Figures:
    assessments = [assess(segment, prediction, thresholds) for segment, prediction in scored]
    return outcome_of(assessments, split.corpus.scale).figures()


def _document_length_figures(documents: Sequence[Document], dev: Sequence[Document]) -> Figures:
    """A line through the documents' lengths, of which a correlation needs only the direction."""

    def correlation(some: Sequence[Document]) -> float:
        return pearson([x.total_words for x in some], [x.mqm or 0.0 for x in some]) or 0.0

    direction = 1 if correlation(dev) > 0 else -1
    return {"mqm_linear_pearson": direction * correlation(documents)} if documents else {}


def _outside_scores(path: Path, split: Split) -> Outcome:
    labelled = _without_predictions(split)
    if not labelled.scale or not labelled.gold_scores:
        raise InputError(f"{path} holds scores, and {split.corpus.name} has no sentence labels")
    ours = _matcher(split).counted(list(read_scores(path).values()), labelled.segments)
    gold = dict(enumerate(labelled.gold_scores))
    outcome = Outcome(*matched_scores(dict(enumerate(ours)), path, gold, split.corpus.name))
    turn_like_labels(outcome, path, labelled.scale)
    outcome.rank_by(SCALES[labelled.scale])
    return replace(outcome, has_error=labelled.has_error)


def _outside_tags(path: Path, split: Split) -> Outcome:
    labels = [each.labels or Labels() for each in split.segments]
    heads = ("source",) if path.suffix == ".source_tags" else ("words", "gaps", "source")
    gold = {head: rows for head in heads if (rows := gold_tags(labels, head))}
    ours = _matcher(split).counted_tags(tag_readings(path), len(labels))
    tags, gold = matched_tags(ours, path, [gold], split.corpus.name)
    return Outcome(tags=tags, gold_tags=gold)


def _without_predictions(split: Split) -> Outcome:
    assessments = [assess(segment, Prediction(0.0), {}) for segment in split.segments]
    return outcome_of(assessments, split.corpus.scale)


def _matcher(split: Split) -> FileMatcher:
    """A submission to WMT23 also has the rows that the test set leaves out."""
    ids = {segment.id for segment in split.segments}
    skipped = split.corpus.skipped[HALLUCINATION]
    rows = range(len(ids) + skipped if skipped else 0)
    return FileMatcher(left_out=frozenset(row for row in rows if row not in ids))
