"""Checkpoints that are always whole, taken at intervals and when a signal says to stop."""

import logging
import re
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException

from selfqe.errors import Interrupted, TrainingError
from selfqe.files import reading_back, saving, whole_file
from selfqe.jobs.history import History
from selfqe.jobs.pacing import Pace
from selfqe.jobs.signals import StoppedTogether, StopSignals

log = logging.getLogger(__name__)


class WholeCheckpointIO(TorchCheckpointIO):
    """Replaces a checkpoint atomically. Lightning's own writer can lose the old one."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with saving(path), whole_file(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)

    def load_checkpoint(self, path: Any, *arguments: Any, **options: Any) -> dict[str, Any]:
        with reading_back(Path(path), "delete it, and the job will start again from its beginning"):
            try:
                return super().load_checkpoint(path, *arguments, **options)
            except UnpicklingError as error:
                if not (kind := re.search(r"Unsupported global: GLOBAL (\S+)", str(error))):
                    raise
                raise TrainingError(
                    f"{path} holds a {kind[1]}, and only tensors and plain values are loaded. "
                    "Allow it with torch.serialization.add_safe_globals in your callback's module"
                ) from None


class Checkpoints(Callback):
    """Saves as a step begins, when the step before has been logged and validated."""

    def __init__(self, path: Path, every: float, pace: Pace, history: History) -> None:
        self.path, self.every, self.pace, self.history = path, every, pace, history
        self.signals = StopSignals()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Wraps `Trainer.fit`, which would exit with status 0 on SIGTERM, and 1 on Ctrl-C."""
        self.signals.listen()
        try:
            yield
        except SIGTERMException:  # it came just before the first step
            raise Interrupted(signal.SIGTERM) from None
        finally:
            self.signals.restore()
        if self.signals.received:  # in the last steps
            raise StoppedTogether(self.signals.received)

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        self.first_step, self.saved = trainer.global_step, time.monotonic()
        self.history.rewind(trainer.global_step)
        self.signals.listen()  # again, to take the place of the handlers that Lightning has set
        # For those handlers, Lightning's ranks would wait for each other at every step.
        trainer.fit_loop.epoch_loop._broadcast_sigterm_tensor = lambda: None  # type: ignore[method-assign]

    def on_train_batch_start(self, trainer: Trainer, module: Any, *_: Any) -> None:
        if trainer.global_step == self.first_step:
            return
        number, due = self.signals.received, time.monotonic() - self.saved >= self.every
        if trainer.world_size > 1:
            number, due = _agreed(trainer, number, due) if self.pace.lap_ended else (0, False)
        if number or due:
            module.check_weights()
            trainer.save_checkpoint(self.path, weights_only=False)
            self.saved = time.monotonic()
        if number:
            log.warning("Saved step %d after %s.", trainer.global_step, signal.Signals(number).name)
            raise StoppedTogether(number)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.world_size > 1:
            self.signals.received = _agreed(trainer, self.signals.received, False)[0]

    def on_load_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        checkpoint["loops"]["fit_loop"] = progress_at(trainer, checkpoint["global_step"])


def _agreed(trainer: Trainer, number: int, due: bool) -> tuple[int, bool]:
    """Every rank must act at the same step, whichever of them saw the reason."""
    own = torch.tensor([number, due], device=trainer.strategy.root_device)
    number, due = trainer.strategy.reduce(own, reduce_op="max").tolist()
    return number, bool(due)


def progress_at(trainer: Any, step: int) -> dict[str, Any]:
    """The state of Lightning's loop at the end of a step's batch, from where it resumes exactly.

    A checkpoint's own state will not do. It is from the start of a batch or, in format version 1,
    counts micro-batches.
    """
    state = trainer.fit_loop.state_dict()
    in_epoch = 1 if trainer.overfit_batches else step
    for scope, count in (("total", step), ("current", in_epoch)):
        state["epoch_loop.batch_progress"][scope] = {
            "ready": count, "started": count, "processed": count, "completed": count - 1
        }  # fmt: skip
        state["epoch_progress"][scope] |= {"ready": 1, "started": 1}
        optimizer = state["epoch_loop.automatic_optimization.optim_progress"]["optimizer"]
        optimizer["step"][scope] = {"ready": count, "completed": count}
    state["epoch_loop.state_dict"]["_batches_that_stepped"] = step - 1
    return state
