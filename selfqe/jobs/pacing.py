"""How long a run will take, and fitting it into its time budget."""

import logging
import math
import time
from collections import deque
from statistics import median
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from tqdm import tqdm

log = logging.getLogger(__name__)

_LONGEST_LAP = 50  # steps


class Pace(Callback):
    """Times the run in laps of about a second, or of one step if that takes longer.

    A GPU works behind the program, so a lap ends by waiting for it. Only then do the ranks talk to
    each other. The steps within a lap wait for nothing.
    """

    def __init__(
        self,
        budget: float | None,
        started: float,
        validate_every: int,
        scoring_steps: tuple[float, float],
        untimed_steps: int,
    ) -> None:
        """`scoring_steps` gives the time of a validation and of the final test, in training steps.

        The first `untimed_steps` are slower than the rest, and are not timed.
        """
        self.budget, self.started, self.validate_every = budget, started, validate_every
        self.validation_steps, self.test_steps = scoring_steps
        self.untimed_steps = untimed_steps
        self.durations: deque[float] = deque(maxlen=20)  # of a step, in each lap
        self.announced = False

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        self.module, self.most_steps = module, module.optimizer.steps

    @property
    def schedule(self) -> Any:
        return self.module.optimizer

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.first_step = trainer.global_step
        self.lap_end = self.first_step + 1
        self._start_lap(trainer)
        trainer.should_stop = self.first_step >= self.schedule.steps  # resumed at its end

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self._start_lap(trainer)

    def _start_lap(self, trainer: Trainer) -> None:
        self.lap_start, self.lap_ended = (trainer.global_step, time.monotonic()), True

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        step = trainer.global_step
        self.lap_ended = step >= self.lap_end
        if not self.lap_ended:
            return
        torch.get_device_module(module.device).synchronize()
        (first, began), self.lap_start = self.lap_start, (step, time.monotonic())
        if step - self.first_step > self.untimed_steps:
            # A step in which only the heads learn takes about half of those to come.
            factor = 2 if self.schedule.is_frozen(module.model, first) else 1
            self.durations.append(factor * (self.lap_start[1] - began) / (step - first))
        lap, steps = 1, self.schedule.steps
        if len(self.durations) >= 2:
            lap = min(max(int(1 / max(median(self.durations), 1e-3)), 1), _LONGEST_LAP)
            lap = min(lap, (step - self.first_step) // 2)  # a short run is timed closely
            steps = self._steps_that_fit(step) if self.budget else steps
        lap, steps = trainer.strategy.broadcast((lap, steps))
        module.set_steps(steps)
        self.lap_end = step + lap
        # The first steps are slow, while memory is still being claimed.
        settled = len(self.durations) >= min(10, self.schedule.steps // 2)
        if (
            not self.announced
            and len(self.durations) >= 2
            and (settled or sum(self.durations) >= 20)
        ):
            self._announce(step)

    def _steps_that_fit(self, step: int) -> int:
        left = 0.95 * (self.budget or 0) - (time.monotonic() - self.started)
        in_steps = left / median(self.durations) - self.validation_steps - self.test_steps
        fitting = int(in_steps / (1 + self.validation_steps / self.validate_every))
        return min(step + max(fitting, 1), self.schedule.steps if fitting < 1 else self.most_steps)

    def _announce(self, step: int) -> None:
        self.announced = True
        steps = self.schedule.steps
        validations = math.ceil(max(steps - step, 1) / self.validate_every)
        left = steps - step + validations * self.validation_steps + self.test_steps
        duration = tqdm.format_interval(left * median(self.durations))
        log.info("%s steps in all: about %s to go, scoring included.", f"{steps:,}", duration)
        if steps < min(200, self.most_steps):
            log.warning("That is few steps. A smaller batch_size, such as 16, would learn more.")

    def state_dict(self) -> dict[str, float]:
        return {"steps": self.schedule.steps, "elapsed": time.monotonic() - self.started}

    def load_state_dict(self, state: dict[str, float]) -> None:
        if self.budget:
            self.schedule.steps = int(state["steps"])
        self.started -= state["elapsed"]
