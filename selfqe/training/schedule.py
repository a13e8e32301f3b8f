"""How many steps a run takes, and at what learning rate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from selfqe.evaluation.splits import Split
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.settings import TrainSettings
from selfqe.scoring.settings import Scoring

_FEWEST_STEPS, _MOST_STEPS = 30, 100_000


@dataclass
class Schedule:
    """Linear warm-up, then linear decay to 0. A time budget shortens `steps` as the run goes."""

    steps: int
    warmup_steps: int | None = None

    @classmethod
    def of(cls, settings: TrainSettings, pairs: int) -> "Schedule":
        def steps_for(epochs: float) -> int:
            return math.ceil(epochs * pairs / settings.batch_size)

        limits = [settings.trainer["max_steps"]] if "max_steps" in settings.trainer else []
        if "max_epochs" in settings.trainer:
            limits.append(steps_for(settings.trainer["max_epochs"]))
        derived = min(max(steps_for(settings.method.epochs), _FEWEST_STEPS), _MOST_STEPS)
        return cls(min(limits, default=derived), settings.optimizer.warmup_steps)

    @property
    def warmup(self) -> int:
        return (
            min(100, max(self.steps // 30, 3)) if self.warmup_steps is None else self.warmup_steps
        )

    def factor(self, step: int) -> float:
        """For the step that follows `step` finished ones."""
        if step < self.warmup:
            return (step + 1) / self.warmup
        return max(self.steps - step, 0) / max(self.steps - self.warmup, 1)


def scoring_cost(inputs: Inputs, splits: Sequence[Split], scoring: Scoring) -> float:
    """In training steps. A pass over a token costs about a third of training on it."""
    encode, passes = inputs.encoder.encode, 1
    if inputs.settings.method.kind == "masked_lm":
        passes = len(scoring.plan(100, np.random.default_rng(0)))
    pieces = sum(len(side) for split in splits for each in split.segments for side in encode(each))
    return passes * pieces / (3 * inputs.tokens.mean_pieces * inputs.settings.batch_size)
