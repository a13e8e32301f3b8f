"""Checkpoints that are always whole, taken at intervals and when a signal says to stop."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from pytorch_lightning import Trainer
from pytorch_lightning.plugins.io import TorchCheckpointIO
from pytorch_lightning.utilities.exceptions import SIGTERMException

from selfqe.errors import Interrupted, TrainingError, describe
from selfqe.files import whole_file
from selfqe.jobs.signals import StopSignals
from selfqe.training.callbacks import StepCallback, TrainingLog

log = logging.getLogger(__name__)


@contextmanager
def saving(path: Path) -> Iterator[None]:
    """torch and safetensors report a full disk in types and words of their own."""
    try:
        yield
    except Exception as error:
        cause = error.__context__ if isinstance(error.__context__, OSError) else error
        raise TrainingError(
            f"cannot write {path}: {describe(cause)}. What was saved before is whole; "
            "run the same job again to go on from there"
        ) from error


class WholeCheckpointIO(TorchCheckpointIO):
    """Lightning's own goes through the temporary folder, and can lose the old checkpoint."""

    def save_checkpoint(
        self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None
    ) -> None:
        with saving(path), whole_file(Path(path)) as draft, draft.open("wb") as file:
            torch.save(checkpoint, file)


class Checkpoints(StepCallback):
    def __init__(self, path: Path, every: float, history: TrainingLog) -> None:
        self.path, self.every, self.history = path, every, history
        self.signals = StopSignals()

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Around `Trainer.fit`, which on its own answers SIGTERM with status 0, Ctrl-C with 1."""
        self.signals.listen()
        try:
            yield
        except SIGTERMException:  # it came just before the first step
            raise Interrupted(signal.SIGTERM) from None
        finally:
            self.signals.restore()
        if self.signals.received:  # after the last checkpoint
            raise Interrupted(self.signals.received)

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        super().on_train_start(trainer, module)
        self.saved = time.monotonic()
        self.signals.listen()  # again, to take the place of the handlers that Lightning has set

    def on_step_end(self, trainer: Trainer, module: Any, batch: Any) -> None:
        due = time.monotonic() - self.saved >= self.every
        number, due = _agreed(trainer, self.signals.received, due)
        if not (number or (due and not trainer.should_stop)):
            return
        self.history.flush(trainer, module)  # which stops a run whose loss is no longer finite
        module.check_weights()
        trainer.save_checkpoint(self.path, weights_only=False)
        self.saved = time.monotonic()
        if number:
            log.warning("Saved step %d after %s.", trainer.global_step, signal.Signals(number).name)
            raise Interrupted(number)


def _agreed(trainer: Trainer, number: int, due: bool) -> tuple[int, bool]:
    """Every rank must act at the same step, whichever of them saw the reason."""
    if trainer.world_size > 1:
        own = torch.tensor([number, due], device=trainer.strategy.root_device)
        number, due = trainer.strategy.reduce(own, reduce_op="max").tolist()
    return number, bool(due)
