"""Turns a job of `experiment=ready_made` into the folder that ships with selfqe.

python -m selfqe.recipes.ready_made JOB FOLDER
"""

import argparse
from dataclasses import replace
from pathlib import Path
from random import Random

import numpy as np
from numpy.typing import NDArray
from safetensors.torch import save_file
from sklearn.linear_model import QuantileRegressor

from selfqe.data.named import GROUPS, load_named
from selfqe.errors import ModelError
from selfqe.labelling.human import good_pairs
from selfqe.models.folders import HEADS_FILE
from selfqe.models.heads import TAG_HEADS
from selfqe.recipes.difficulty import fit_difficulty
from selfqe.scoring.estimator import EstimatorScorer, shortness
from selfqe.scoring.loading import load
from selfqe.scoring.manifest import Thresholds
from selfqe.scoring.thresholds import Scored
from selfqe.segments import Segment

_OF_EACH_SET = 60  # good pairs
_JUDGED = 1000  # of each language pair, to fit the difficulty to
# The share of good words, gaps, source words and segments that the thresholds flag.
_FALSE_ALARMS = {"words": 0.07, "gaps": 0.002, "source": 0.02, "segment": 0.2}
_CREDITS = (
    "This is an adapter for LaBSE (Feng et al., 2022; Apache-2.0). It learned from the human "
    "judgements and post-edits of MLQE-PE (Fomicheva et al., 2022; CC0), and from generated faults "
    "in those post-edits and in the interface strings of Chromium 156 (copyright The Chromium "
    "Authors; BSD-3-Clause). Its figures by language, and what it misses, are in selfqe's "
    "ready_made/README.md."
)


def good_pairs_of(split: str) -> list[Segment]:
    """Translations by people, in every language of the training set, that it was not trained on."""
    pairs = []
    for name in (*GROUPS["interface"], *GROUPS["wmt20"]):
        if corpus := load_named(name, split):
            pairs += Random(name).sample(list(good_pairs(corpus).read()), _OF_EACH_SET)
    return pairs


def judged_sets() -> list[list[Segment]]:
    sets = (load_named(name, "train") for name in GROUPS["wmt20_da"])
    return [Random(0).sample(list(corpus.read()), _JUDGED) for corpus in sets if corpus]


def allowance_for(lengths: NDArray, scores: NDArray) -> float:
    """With it, one cut-off sends as many good short texts to review as good long ones."""
    line = QuantileRegressor(quantile=_FALSE_ALARMS["segment"], alpha=0)
    return round(-float(line.fit(lengths[:, None], scores).coef_[0]), 3)


def thresholds_for(good: Scored) -> Thresholds:
    """One set for all languages, so that those it never saw are treated alike."""
    values = {head: np.concatenate([each.tags[head] for _, each in good]) for head in TAG_HEADS}
    values["segment"] = np.array([each.score for _, each in good])
    return {x: round(float(np.quantile(values[x], share)), 3) for x, share in _FALSE_ALARMS.items()}


def finish(
    job: Path, folder: Path, good: list[Segment], judged: list[list[Segment]], int8: bool
) -> None:
    model = load(job, precision="int8" if int8 else "auto")
    scorer = model.scorer
    if not isinstance(scorer, EstimatorScorer):
        raise ModelError(f"{job} is not a job of experiment=ready_made")
    lengths = np.array([shortness(scorer.encoder.encode(each)) for each in good])
    allowance = allowance_for(lengths, np.array([each.score for _, each in model.predict(good)]))
    fit_difficulty(scorer, judged, good)
    scorer.model.config = replace(scorer.model.config, length_allowance=allowance)
    model.manifest.estimator = scorer.model.config
    model.thresholds = thresholds_for(list(model.predict(good)))
    origin = model.manifest.origin
    del origin["languages"]  # or users would be warned of every language pair but these
    origin["threshold"] = (
        f"On held-out good translations, the thresholds flag {_FALSE_ALARMS['words']:.0%} of the "
        f"words, and send {_FALSE_ALARMS['segment']:.0%} of the segments to review."
    )
    origin["notes"] = [_CREDITS]
    model.manifest.int8 = int8
    model.save(folder)
    save_file(scorer.model.heads.state_dict(), folder / HEADS_FILE)  # now with the difficulty


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--int8", action="store_true", help="it was measured to hold in int8")
    flags = parser.parse_args()
    finish(flags.job, flags.folder, good_pairs_of("dev"), judged_sets(), flags.int8)
