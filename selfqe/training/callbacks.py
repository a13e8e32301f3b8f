"""What happens between optimizer steps. The order of the callbacks is the order here."""

import logging
import math
import time
from collections import deque
from statistics import median
from typing import Any

from pytorch_lightning import Callback, Trainer
from tqdm import tqdm

from selfqe.jobs.tracking import Tracker
from selfqe.progress import progress
from selfqe.training.schedule import Schedule

log = logging.getLogger(__name__)


class StepCallback(Callback):
    """Lightning calls back after each micro-batch. This waits for the optimizer's step."""

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self._last_step = trainer.global_step

    def on_train_batch_end(
        self, trainer: Trainer, module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        if trainer.global_step > self._last_step:
            self._last_step = trainer.global_step
            self.on_step_end(trainer, module, batch)

    def on_step_end(self, trainer: Trainer, module: Any, batch: Any) -> None:
        raise NotImplementedError


class Pace(StepCallback):
    """Says how long the run will take, fits it into its time budget, and ends it."""

    def __init__(
        self,
        schedule: Schedule,
        budget: float | None,
        started: float,
        validate_every: int,
        scoring_steps: tuple[float, float],
        unsettled: int,
    ) -> None:
        """`scoring_steps` is what one validation, and the final test, cost in training steps.

        The first `unsettled` steps are no guide to the rest.
        """
        self.schedule, self.budget, self.started = schedule, budget, started
        self.most_steps, self.validate_every = schedule.steps, validate_every
        self.validation_steps, self.test_steps = scoring_steps
        self.unsettled = unsettled
        self.durations: deque[float] = deque(maxlen=20)
        self.announced = False

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        super().on_train_start(trainer, module)
        self.first_step, self.step_ended = trainer.global_step, time.monotonic()
        trainer.should_stop = trainer.global_step >= self.schedule.steps  # resumed at its end

    def on_step_end(self, trainer: Trainer, module: Any, batch: Any) -> None:
        step, now = trainer.global_step, time.monotonic()
        if step - self.first_step > self.unsettled:
            self.durations.append(now - self.step_ended)
        self.step_ended = now
        if len(self.durations) >= 2:
            if self.budget:
                self.schedule.steps = trainer.strategy.broadcast(self._steps_that_fit(step))
            # The first steps are slow, while memory is still being claimed.
            settled = len(self.durations) >= min(10, self.schedule.steps // 2)
            if not self.announced and (settled or sum(self.durations) >= 20):
                self._announce(step)
        trainer.should_stop = step >= self.schedule.steps

    def _steps_that_fit(self, step: int) -> int:
        left = 0.95 * (self.budget or 0) - (time.monotonic() - self.started)
        in_steps = left / median(self.durations) - self.validation_steps - self.test_steps
        fitting = int(in_steps / (1 + self.validation_steps / self.validate_every))
        return min(step + max(fitting, 0), self.most_steps)

    def _announce(self, step: int) -> None:
        self.announced = True
        left = self.schedule.steps - step
        scoring = (
            math.ceil(max(left, 1) / self.validate_every) * self.validation_steps + self.test_steps
        )
        duration = tqdm.format_interval((left + scoring) * median(self.durations))
        log.info(
            "%s steps in all: about %s to go, scoring included.",
            f"{self.schedule.steps:,}",
            duration,
        )
        if self.schedule.steps < min(200, self.most_steps):
            log.warning("That is few steps. A smaller batch_size, such as 16, would learn more.")

    def state_dict(self) -> dict[str, float]:
        return {"steps": self.schedule.steps, "elapsed": time.monotonic() - self.started}

    def load_state_dict(self, state: dict[str, float]) -> None:
        self.schedule.steps = int(state["steps"])
        self.started -= state["elapsed"]


class TrainingLog(StepCallback):
    """The progress bar, and the loss, learning rate and speed by optimizer step."""

    def __init__(self, schedule: Schedule, tracker: Tracker, every: int) -> None:
        self.schedule, self.tracker, self.every = schedule, tracker, every

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        super().on_train_start(trainer, module)
        self.tracker.rewind(trainer.global_step)
        self.bar = progress(
            None, "Training", unit="step", total=self.schedule.steps, initial=trainer.global_step
        )
        self.logged, self.tokens = trainer.global_step, 0
        self.step_started: float | None = None

    def on_train_batch_start(
        self, trainer: Trainer, module: Any, batch: Any, batch_idx: int
    ) -> None:
        self.step_started = self.step_started or time.monotonic()

    def on_step_end(self, trainer: Trainer, module: Any, batch: Any) -> None:
        self.tokens += batch.tokens
        self.bar.total = self.schedule.steps
        self.bar.update()
        if trainer.global_step % self.every == 0 or trainer.should_stop:
            self.flush(trainer, module)

    def flush(self, trainer: Trainer, module: Any) -> None:
        """Log the steps since the last time. Raises if their loss was not finite."""
        step = trainer.global_step
        if step == self.logged:
            return
        loss = module.take_loss() / (step - self.logged)
        figures = {
            "train/loss": loss,
            "train/lr": trainer.optimizers[0].param_groups[0]["lr"],
            "train/tokens_per_second": self.tokens / (time.monotonic() - (self.step_started or 0)),
        }
        self.tracker.log(step, figures)
        self.bar.set_postfix(loss=f"{loss:.3f}", refresh=False)
        self.logged, self.tokens, self.step_started = step, 0, None

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self.bar.close()

    def on_exception(self, trainer: Trainer, module: Any, exception: BaseException) -> None:
        if hasattr(self, "bar"):
            self.bar.close()
