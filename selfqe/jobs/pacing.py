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

from selfqe.progress import progress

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
        unsettled: int,
    ) -> None:
        """`scoring_steps` is what one validation, and the final test, cost in training steps.

        The first `unsettled` steps are no guide to the rest.
        """
        self.budget, self.started, self.validate_every = budget, started, validate_every
        self.validation_steps, self.test_steps = scoring_steps
        self.unsettled = unsettled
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
        self.on_validation_end(trainer, module)
        trainer.should_stop = self.first_step >= self.schedule.steps  # resumed at its end

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self.lap_start, self.lap_ended = (trainer.global_step, time.monotonic()), True

    def on_train_batch_end(self, trainer: Trainer, module: Any, *_: Any) -> None:
        step = trainer.global_step
        self.lap_ended = step >= self.lap_end
        if not self.lap_ended:
            return
        torch.get_device_module(module.device).synchronize()
        (first, began), self.lap_start = self.lap_start, (step, time.monotonic())
        if step - self.first_step > self.unsettled:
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


class Progress(Callback):
    """The progress bar, and `train/tokens_per_second`."""

    bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        steps = {"total": module.optimizer.steps, "initial": trainer.global_step}
        self.bar = progress(None, "Training", unit="step", **steps)
        self.on_validation_end(trainer, module)

    def on_validation_end(self, *_: Any) -> None:
        self.tokens, self.since = 0, time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, _: Any, batch: Any, __: int
    ) -> None:
        assert self.bar is not None
        self.tokens += batch.tokens
        self.bar.total = module.optimizer.steps
        if module.is_logged:
            self.bar.set_postfix(
                loss=f"{trainer.callback_metrics['train/loss']:.3f}", refresh=False
            )
            seconds = max(time.monotonic() - self.since, 1e-6)
            module.log("train/tokens_per_second", self.tokens / seconds)
            self.on_validation_end()
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        if self.bar is not None:
            self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
