"""Turns a job of `experiment=ready_made` into the folder that ships with selfqe.

python -m selfqe.recipes.ready_made JOB FOLDER
"""

import argparse
from pathlib import Path
from random import Random

import numpy as np

from selfqe.data.named import GROUPS, load_named
from selfqe.labelling.sources import good_pairs
from selfqe.scoring.loading import load
from selfqe.scoring.manifest import Thresholds
from selfqe.scoring.thresholds import Scored
from selfqe.segments import Segment

_OF_EACH_SET = 60  # good pairs
# The share of good words, gaps, source words and segments that the thresholds flag.
_FALSE_ALARMS = {"words": 0.03, "gaps": 0.002, "source": 0.02, "segment": 0.2}
_CREDITS = (
    "This is an adapter for LaBSE (Feng et al., 2022; Apache-2.0). It learned from the human "
    "judgements and post-edits of MLQE-PE (Fomicheva et al., 2022; CC0), and from generated faults "
    "in those post-edits and in the interface strings of Chromium 156 (copyright The Chromium "
    "Authors; BSD-3-Clause). Its figures by language, and what it misses, are in selfqe's "
    "docs/ready-made.md."
)


def good_dev_pairs() -> list[Segment]:
    """Translations by people, in every language of the training set, that it was not trained on."""
    pairs = []
    for name in (*GROUPS["interface"], *GROUPS["wmt20"]):
        if dev := load_named(name, "dev"):
            pairs += Random(name).sample(list(good_pairs(dev).read()), _OF_EACH_SET)
    return pairs


def thresholds_for(good: Scored) -> Thresholds:
    """One set for all languages, so that those it never saw are treated alike."""
    rows = [each.tags | {"segment": np.array([each.score])} for _, each in good]
    return {
        name: round(float(np.quantile(np.concatenate([row[name] for row in rows]), share)), 3)
        for name, share in _FALSE_ALARMS.items()
    }


def finish(job: Path, folder: Path, good: list[Segment], int8: bool) -> None:
    model = load(job)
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


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--int8", action="store_true", help="it was measured to hold in int8")
    flags = parser.parse_args()
    finish(flags.job, flags.folder, good_dev_pairs(), flags.int8)
