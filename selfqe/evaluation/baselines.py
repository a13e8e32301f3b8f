"""What a model's figures stand beside: the floors that it must beat, and outside systems.

Each function gives figures by split, under the names that a job's `metrics.json` uses. A floor
takes its direction and its threshold from `dev`, as a model does.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from selfqe.data.cache import made_once
from selfqe.data.wmt_reading import read_scores
from selfqe.data.wmt_tables import HALLUCINATION
from selfqe.encoding.words import split_words
from selfqe.errors import InputError
from selfqe.evaluation.figures import gold_tags, outcome_of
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
from selfqe.models.folders import weights_fingerprint
from selfqe.models.pretrained import locate
from selfqe.scales import SCALES
from selfqe.scoring.assessing import assess
from selfqe.scoring.loading import load
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.thresholds import Scored, tuned_thresholds
from selfqe.segments import Labels, Segment

_VERSION = 1  # raise it with any change to how an untrained encoder scores or is measured
_LONGEST_WORD = 100  # characters


def length_floor(dev: Split | None, test: Split | None) -> dict[str, Figures]:
    """Score a translation by how many words it has, and a word by how many characters.

    For each figure, longer is worse unless dev says otherwise. Without dev, words get no figures.
    """
    splits = _named(dev, test)
    worse, better = (
        _length_figures(splits, longer_is_better) for longer_is_better in (False, True)
    )
    on_dev = better.get("dev", {}).items()
    turned = {name for name, value in on_dev if (value or 0) > (worse["dev"][name] or 0)}
    return {
        split: {name: (better if name in turned else worse)[split][name] for name in figures}
        for split, figures in worse.items()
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


def _length_figures(splits: dict[str, Split], longer_is_better: bool) -> dict[str, Figures]:
    scored = {name: _by_length(split.segments, longer_is_better) for name, split in splits.items()}
    thresholds = tuned_thresholds(scored.get("dev", []))
    figures = {}
    for name, split in splits.items():
        assessments = [assess(*each, thresholds) for each in scored[name]]
        figures[name] = outcome_of(assessments, split.corpus.scale).figures()
        if documents := split.corpus.documents:
            lengths = [each.total_words * (1 if longer_is_better else -1) for each in documents]
            gold = [each.mqm or 0.0 for each in documents]
            figures[name]["mqm_linear_pearson"] = pearson(lengths, gold)
    return figures


def _by_length(segments: Sequence[Segment], longer_is_better: bool) -> Scored:
    """Lengths become scores in 0..1 on a straight line, which leaves correlations as they are."""

    def scores(items: Sequence[Sequence[str]], longest: int) -> np.ndarray:
        shares = np.minimum(np.array(list(map(len, items))) / longest, 1)
        return shares if longer_is_better else 1 - shares

    texts = [split_words(each.translation, each.pretokenized) for each in segments]
    by_segment = scores(texts, max(1, *map(len, texts))).tolist()
    return [
        (segment, Prediction(score, {"words": scores(words, _LONGEST_WORD)}))
        for segment, words, score in zip(segments, texts, by_segment, strict=True)
    ]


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
