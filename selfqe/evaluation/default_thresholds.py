"""Thresholds without labels, from good pairs and copies of them with small generated errors."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from selfqe.labelling.trial import Case, make_trial
from selfqe.scoring.assessing import language_keys
from selfqe.scoring.blend_fitting import is_judged_by_model
from selfqe.scoring.model import Model
from selfqe.scoring.scorer import Prediction
from selfqe.scoring.thresholds import FEWEST_WORDS, Scored
from selfqe.segments import Segment

Results = Sequence[tuple[Case, Prediction]]

# A threshold catches this share of the generated slips, unless that raises too many false alarms.
_CATCH = 0.9
# The share of good words that may be flagged. It is low for short texts, since most are right and
# one flag condemns them. A long sentence is seldom right throughout, and flags say where to look.
_LONG = 20  # words of a source
_ALARMS, _ALARMS_IF_LONG, _ALARMS_IN_GAPS = 0.03, 0.25, 0.01
_TRIED, _TRIED_OF_EACH = 400, 100  # good pairs for a threshold alone: in all, and for a language


def set_default_thresholds(
    model: Model, good: Sequence[Segment], predict: Callable[[list[Segment]], Scored]
) -> None:
    """Add the thresholds that a model lacks, from good pairs that it was not trained on."""
    count = max(_TRIED, _TRIED_OF_EACH * len({each.language for each in good}))
    tried = Random(0).sample(good, min(len(good), count))
    # Glass-box features belong to the translation that they were computed for.
    cases = make_trial(tried, good, faults=False)
    cases = [x for x in cases if x.kind == "good" or not model.scorer.features]
    trial = [case for case in cases if is_judged_by_model(model, case.segment)]
    predictions = (prediction for _, prediction in predict([case.segment for case in trial]))
    kept = model.thresholds
    set_thresholds_from(model, list(zip(trial, predictions, strict=True)))
    if "words" in kept:
        model.manifest.origin.pop("threshold", None)
        model.thresholds = {x: y for x, y in model.thresholds.items() if ":" not in x}
    model.thresholds = model.thresholds | kept


def set_thresholds_from(model: Model, results: Results) -> None:
    """Set a threshold for each head, and a word threshold for each language with enough words."""
    groups: dict[str, list[tuple[Case, Prediction]]] = defaultdict(list)
    for case, prediction in results:
        for head in prediction.tags:
            groups[head].append((case, prediction))
        for key in language_keys(case.segment.language) if "words" in prediction.tags else ():
            groups[key].append((case, prediction))
    thresholds = {}
    for key, group in sorted(groups.items()):
        head, _, language = key.partition(":")
        good, slips, lengths = _scores(group, head)
        own_language = len(group) < len(results) and len(good) >= FEWEST_WORDS
        if len(good) and (own_language or not language):
            thresholds[key] = _threshold(good, slips, lengths, head)
    model.thresholds = thresholds
    if "words" in thresholds:
        model.manifest.origin["threshold"] = _describe_threshold(groups["words"], thresholds)


def _scores(results: Results, head: str) -> tuple[NDArray, NDArray, NDArray]:
    """The scores of good items and of spoilt ones, and the source's length for each good item."""
    good, slips, lengths = [np.empty(0)], [np.empty(0)], [np.empty(0)]
    for (segment, kind), prediction in results:
        scores = prediction.tags[head]
        if kind == "good":
            good.append(scores)
            lengths.append(np.full(len(scores), len(getattr(segment.labels, "source", ()))))
        elif kind == "slips":
            slips.append(scores[np.equal(getattr(segment.labels, head), 1)])
    return np.concatenate(good), np.concatenate(slips), np.concatenate(lengths)


def _threshold(good: NDArray, slips: NDArray, lengths: NDArray, head: str) -> float:
    bearable = np.where(lengths > _LONG, _ALARMS_IF_LONG, _ALARMS).mean()
    limits = [_threshold_for_share(good, _ALARMS_IN_GAPS if head == "gaps" else bearable)]
    if len(slips):
        limits.append(float(np.quantile(slips, _CATCH)))
    return min(limits)


def _threshold_for_share(scores: NDArray, share: float) -> float:
    """The highest threshold that flags at most this share, however many scores are equal."""
    return float(np.quantile(scores, share, method="lower")) * (1 - 1e-6)


def _describe_threshold(results: Results, thresholds: dict[str, float]) -> str:
    flagged: dict[str, list[bool]] = {"good": [], "slips": []}
    for (segment, kind), prediction in results:
        key = next((x for x in language_keys(segment.language) if x in thresholds), "words")
        flags = prediction.tags["words"] <= thresholds[key]
        if kind in flagged:
            bad = np.equal(getattr(segment.labels, "words", ()), 1)
            flagged[kind] += flags[bad == (kind == "slips")].tolist()
    caught, alarms = (sum(flagged[x]) / max(len(flagged[x]), 1) for x in ("slips", "good"))
    return (
        f"The word threshold was set without labels. On held-out pairs it flags {caught:.0%} of "
        f"the words that were spoilt on purpose, and {alarms:.0%} of the words of good "
        "translations. Real errors are harder to find; `selfqe calibrate` measures that on your "
        "post-edits."
    )
