"""Dev selection: score the dev set at intervals, and keep the best model with its thresholds."""

import copy
import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

from pytorch_lightning import Trainer

from selfqe.errors import ConfigError
from selfqe.evaluation.measuring import Measurement, headline, predict_everywhere, tune
from selfqe.files import whole_folder
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.settings import instantiate
from selfqe.metrics.outcome import Figures
from selfqe.metrics.sentences import is_constant
from selfqe.models.estimator import Estimator
from selfqe.scoring.card import write_description
from selfqe.scoring.loading import Loader
from selfqe.scoring.manifest import Manifest
from selfqe.scoring.model import Model
from selfqe.scoring.thresholds import Scored
from selfqe.training.callbacks import StepCallback, TrainingLog
from selfqe.training.checkpoints import saving

log = logging.getLogger(__name__)

_DEFAULT_METRICS = {
    "masked_lm": ("pearson", "f1_mult"),
    "estimator": ("pearson", "mcc", "source_mcc"),
}


class DevSelection(StepCallback):
    def __init__(
        self,
        inputs: Inputs,
        loader: Loader,
        folder: Path,
        origin: dict[str, Any],
        history: TrainingLog,
    ) -> None:
        self.inputs, self.loader, self.folder, self.origin = inputs, loader, folder, origin
        self.history = history
        settings = inputs.settings
        self.scoring = (settings.selection.scoring or settings.scoring).choice.resolve()
        # Read from the model, not from a checkpoint, which may be older than the model.
        self.best: float | None = Manifest.read(folder).origin.get("merit")
        self.best_scored: Scored | None = None

    def on_step_end(self, trainer: Trainer, module: Any, batch: Any) -> None:
        step = trainer.global_step
        if step % self.inputs.settings.validate_every and not trainer.should_stop:
            return
        self.history.flush(trainer, module)
        module.check_weights()
        model = self._as_users_would_load(module)
        scored = predict_everywhere(model, self.inputs.dev.segments, "Validating")
        tune(model, scored, self.inputs.dev, self.inputs.settings.flag_share)
        figures = Measurement(model, scored, self.inputs.dev).figures
        self.history.tracker.log(step, {f"dev/{name}": each for name, each in figures.items()})
        if len(scored) > 1 and is_constant([prediction.score for _, prediction in scored]):
            log.warning("Step %d: the model has collapsed, and scores all segments alike.", step)
            return
        terms = self._terms(figures)
        if not terms:
            log.warning("The dev set gives no figure to select on, so the latest model is kept.")
        merit = sum(terms)
        improved = self.best is None or merit > self.best or not (terms or self.best)
        log.info("Step %d, dev: %s%s", step, headline(figures), " (best)" * improved)
        if improved:
            self.best, self.best_scored = merit, scored
            model.manifest.origin = self.origin | {"step": step, "merit": merit, "dev": figures}
            if trainer.is_global_zero:
                self._save(module, model.manifest)
        if stop := self.inputs.settings.selection.stop:
            verdict = trainer.is_global_zero and instantiate(stop)(step, merit)
            trainer.should_stop |= trainer.strategy.broadcast(verdict)

    def _as_users_would_load(self, module: Any) -> Model:
        """A copy in the scoring precision, so that thresholds fit the scores that users get."""
        weights = copy.deepcopy(module.model)
        loader = replace(self.loader, device=module.device)
        scorer = loader.scorer_for(weights, self.inputs.encoder, self.scoring)
        if isinstance(weights, Estimator):
            return Model(scorer, Manifest("estimator", estimator=weights.config))
        return Model(scorer, Manifest(scoring=self.inputs.settings.scoring.choice.resolve().choice))

    def _terms(self, figures: Figures) -> list[float]:
        """Those of the figures to select on that there are, turned so that higher is better."""
        settings = self.inputs.settings
        if unknown := [name for name in settings.selection.metrics or () if name not in figures]:
            raise ConfigError(
                f"cannot select on {unknown[0]}: the dev figures are {', '.join(figures)}"
            )
        names = settings.selection.metrics or _DEFAULT_METRICS[settings.method.kind]
        if settings.selection.metrics is None and all(figures.get(name) is None for name in names):
            names = ("loss", "gaps_mcc")
        return [
            -value if name in ("loss", "mae", "rmse") else value
            for name in names
            if (value := figures.get(name)) is not None
        ]

    def _save(self, module: Any, manifest: Manifest) -> None:
        with saving(self.folder), whole_folder(self.folder) as draft:
            module.model.save(draft)
            self.inputs.encoder.tokenizer.save_pretrained(draft)
            write_description(draft, manifest)
