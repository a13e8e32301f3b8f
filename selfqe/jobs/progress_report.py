"""A Lightning callback that shows how far training has come, and how fast it goes."""

import time
from typing import Any

from pytorch_lightning import Callback, Trainer
from tqdm import tqdm

from selfqe.progress import progress


class ProgressReport(Callback):
    """The progress bar, and `train/tokens_per_second`."""

    bar: tqdm | None = None

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        steps = {"total": module.optimizer.steps, "initial": trainer.global_step}
        self.bar = progress(None, "Training", unit="step", **steps)
        self._restart_count()

    def on_validation_end(self, *_: Any) -> None:
        self._restart_count()

    def _restart_count(self) -> None:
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
            self._restart_count()
        self.bar.update()

    def on_train_end(self, *_: Any) -> None:
        if self.bar is not None:
            self.bar.close()

    def on_exception(self, *_: Any) -> None:
        self.on_train_end()
