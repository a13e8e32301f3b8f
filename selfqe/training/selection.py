"""Dev selection: the callback that keeps the best model, with its thresholds."""

import logging
import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytorch_lightning import Callback, Trainer

from selfqe.errors import ConfigError
from selfqe.evaluation.dev_figures import Validation
from selfqe.evaluation.measuring import headline
from selfqe.files import saving, whole_folder
from selfqe.scoring.card import write_description
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.settings import Scoring

log = logging.getLogger(__name__)


class DevSelection(Callback):
    """Writes the model with the best sum of the dev figures `metrics` into `folder`.

    The model is saved to score with `scoring`, and says of itself what `origin` does. `stop` is
    called with each step and sum, and returns true to end the run. The folder must be new, unless
    the fit resumes from a checkpoint or `go_on` says that the model in it is this run's.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        metrics: Sequence[str] | None = None,
        *,
        scoring: Scoring | None = None,
        origin: dict[str, Any] | None = None,
        stop: Callable[[int, float], bool] | None = None,
        go_on: bool = False,
    ) -> None:
        self.folder, self.metrics, self.scoring = Path(folder), metrics, scoring
        self.origin, self.stop, self.go_on = origin or {}, stop, go_on
        self.best: float | None = None
        self.best_validation: Validation | None = None
        self._weights: Any = None
        self._saving: Future | None = None

    def on_fit_start(self, trainer: Trainer, module: Any) -> None:
        if self.best is None and any(self.folder.glob("*")):
            # Read from the model, not from a checkpoint, which may be older than the model.
            self.best = Manifest.read(self.folder).origin.get("merit")
            if self.best is None or not (self.go_on or trainer.ckpt_path):
                raise ConfigError(f"{self.folder} holds other work: choose a new folder")

    def on_validation_batch_start(self, trainer: Trainer, module: Any, *_: Any) -> None:
        """Here the weights are those being scored, even if another callback averages them."""
        if self._weights is None and trainer.is_global_zero:
            self.wait()
            self._weights = module.model.snapshot()

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        step, validation = trainer.global_step, module.validation
        weights, self._weights = self._weights, None
        if trainer.sanity_checking:
            return
        if validation.collapsed:
            log.warning("Step %d: the model has collapsed, and scores all segments alike.", step)
            return
        terms = validation.terms(self.metrics, module.data.method.selected_on)
        if not terms:
            log.warning("The dev set gives no figure to select on, so the latest model is kept.")
        merit = sum(terms)
        improved = self.best is None or merit > self.best or not (terms or self.best)
        log.info("Step %d, dev: %s%s", step, headline(validation.figures), " (best)" * improved)
        if improved:
            self.best, self.best_validation = merit, validation
            origin = self.origin | {"step": step, "merit": merit, "dev": validation.figures}
            manifest = replace(validation.manifest, origin=origin)
            if manifest.kind == "masked_lm":
                manifest.scoring = (self.scoring or module.scoring).choice
            if weights is not None:  # on another thread, so that the device need not wait
                writer, tokenizer = ThreadPoolExecutor(1), module.data.set.encoder.tokenizer
                self._saving = writer.submit(self._save, weights, tokenizer, manifest)
                writer.shutdown(wait=False)
        if self.stop:
            verdict = trainer.is_global_zero and self.stop(step, merit)
            trainer.should_stop |= trainer.strategy.broadcast(verdict)

    def wait(self, *_: Any) -> None:
        """Until the best model is on disk. No checkpoint may be ahead of it."""
        saving, self._saving = self._saving, None
        if saving:
            saving.result()

    on_save_checkpoint = on_train_end = on_exception = wait  # type: ignore[assignment]

    def _save(self, weights: Any, tokenizer: Any, manifest: Manifest) -> None:
        with saving(self.folder), whole_folder(self.folder) as draft:
            weights.save(draft, tokenizer)
            write_description(draft, manifest)
