"""From a job's settings to Lightning's Trainer, and running it."""

import logging
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pytorch_lightning import Callback, Trainer, callbacks
from pytorch_lightning.loggers import Logger
from pytorch_lightning.strategies import DDPStrategy

from selfqe.errors import ConfigError, TrainingError
from selfqe.evaluation.splits import Split
from selfqe.files import write_lines
from selfqe.jobs.checkpoints import Checkpoints, WholeCheckpointIO, progress_at
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.history import History
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.job import Job
from selfqe.jobs.origin import origin_of
from selfqe.jobs.pacing import Pace
from selfqe.jobs.progress_report import ProgressReport
from selfqe.jobs.settings import TrainSettings, instantiate
from selfqe.jobs.signals import ignore_stop_signals
from selfqe.models.attention import has_flash_attention
from selfqe.models.devices import can_compile
from selfqe.scoring.settings import Scoring
from selfqe.scoring.thresholds import Scored
from selfqe.training import (
    DevSelection,
    EstimatorMethod,
    MaskedLMMethod,
    Optimizer,
    QEDataModule,
    QEModule,
)

log = logging.getLogger(__name__)

_FEWEST_STEPS, _MOST_STEPS = 30, 100_000
# Compiling takes about as long as it saves over this many pairs on an H100.
_PAIRS_TO_REPAY_COMPILING = 1_000_000


@dataclass
class Loop:
    job: Job[TrainSettings]
    inputs: Inputs
    hardware: Hardware
    started: float  # by the monotonic clock

    def fit(self, checkpoint: Path, trained: Path, dashboard: Logger | None) -> Scored | None:
        """Train, and save the best model.

        Returns its dev predictions if the final results can reuse them, and otherwise None.
        """
        settings, history = self.job.settings, History(self.job.folder)
        data, module = self._modules()
        selection = DevSelection(
            self.job.model,
            settings.selection.metrics,
            scoring=settings.scoring.choice.resolve(),
            origin=origin_of(self.job, self.inputs),
            stop=instantiate(settings.selection.stop) if settings.selection.stop else None,
            go_on=True,
        )
        pace = self._pace(module)
        checkpoints = Checkpoints(checkpoint, settings.checkpoint_every, pace, history)
        users = [instantiate(each) for each in settings.callbacks.values() if each]
        loggers = [history, dashboard, settings.logger.own(self.job.folder)]
        trainer = self._trainer([pace, ProgressReport(), selection, checkpoints, *users], loggers)
        if resumed := checkpoint.exists():
            log.info("Going on from %s.", checkpoint)
        elif step := module.optimizer.first_step:
            log.info("Going on after step %d, from the best model so far.", step)
            trainer.fit_loop.load_state_dict(progress_at(trainer, step))
        with checkpoints.listening():
            trainer.fit(module, data, ckpt_path=checkpoint if resumed else None, weights_only=True)
            if selection.best is None:
                raise TrainingError(
                    "the model collapsed: at every validation it scored all segments alike"
                )
            if trainer.is_global_zero:
                write_lines(trained, [])
        if trainer.is_global_zero and (profile := trainer.profiler.summary()):
            write_lines(self.job.folder / "profile.txt", [profile])
            log.info("%s", profile)
        best = selection.best_validation
        whole = best and len(best.scored) == len(self.inputs.set.dev.segments)
        return best.scored if best and whole and self._is_final(module.scoring) else None

    def _modules(self) -> tuple[QEDataModule, QEModule]:
        settings, steps = self.job.settings, self._steps()
        if settings.trainer.get("min_steps", 0) > steps:
            raise ConfigError(f"trainer.min_steps is above the job's {steps} steps")
        extended = self.job.record.get("extended")
        data = QEDataModule(
            self.inputs.set,
            self._method,
            masking=instantiate(settings.masking),
            batch_size=settings.batch_size,
            micro_batch_size=settings.micro_batch_size,
            workers=settings.loader.workers,
            seed=settings.seed,
            steps_per_epoch=steps,  # one long epoch, so that no resume falls between two
        )
        data.worker_init = ignore_stop_signals
        start = str(self.job.model) if extended else None
        model = data.new_model(settings.dropout, start, sentence_head=settings.own_sentence_head)
        if settings.encoder_layers:
            model.keep_layers(settings.encoder_layers)
        if settings.adapter:
            model.add_adapter(**settings.adapter.model_dump())
        optimizer = Optimizer(
            **settings.optimizer.arguments(),
            decay=instantiate(settings.scheduler, _partial_=True),
            steps=steps,
            first_step=extended[-1]["step"] if extended else 0,
        )
        return data, QEModule(
            model,
            optimizer,
            scoring=(settings.selection.scoring or settings.scoring).choice.resolve(),
            # Generated faults set the threshold once, at the end. Until then a share will do.
            flag_share=0.05 if settings.flag_share is None else settings.flag_share,
            compiled=self._compiles(steps, model.packed),
        )

    @property
    def _method(self) -> MaskedLMMethod | EstimatorMethod:
        assert isinstance(self.job.settings.method, MaskedLMMethod | EstimatorMethod)
        return self.job.settings.method

    def _steps(self) -> int:
        settings, options = self.job.settings, self.job.settings.trainer
        epoch = len(self.inputs.set.tokens) / settings.batch_size
        limits = [options.get("max_steps"), math.ceil(options.get("max_epochs", 0) * epoch)]
        usual = min(max(math.ceil(self._method.epochs * epoch), _FEWEST_STEPS), _MOST_STEPS)
        return int(options.get("fast_dev_run", 0)) or min(filter(None, limits), default=usual)

    def _compiles(self, steps: int, packed: bool) -> bool:
        settings, hardware = self.job.settings, self.hardware
        if settings.compile is True and not can_compile(hardware.device):
            raise ConfigError("compile=true, but torch cannot compile here: use compile=auto")
        if settings.compile != "auto":
            return settings.compile
        return (
            packed
            and has_flash_attention(hardware.device)
            and "16" in hardware.precision
            and steps * settings.batch_size >= _PAIRS_TO_REPAY_COMPILING * hardware.ranks
            and (settings.time_budget is None or settings.time_budget >= 300)
            and can_compile(hardware.device)
        )

    def _is_final(self, scoring: Scoring) -> bool:
        return scoring.key == self.job.settings.scoring.choice.resolve().key

    def _pace(self, module: QEModule) -> Pace:
        settings, data = self.job.settings, self.inputs.set
        tested = [data.benchmark["test"]] if "test" in data.benchmark else []
        if not self._is_final(module.scoring):
            tested.append(data.dev)
        costs = (
            self._cost([data.dev], module.scoring),
            self._cost(tested, settings.scoring.choice.resolve()),
        )
        untimed = 30 if module.compiled else 1
        return Pace(settings.time_budget, self.started, settings.validate_every, costs, untimed)

    def _cost(self, splits: Sequence[Split], scoring: Scoring) -> float:
        """The time to score the splits, in training steps. A pass costs a third of training."""
        data, passes = self.inputs.set, 1
        if not data.labelled:
            passes = len(scoring.plan(100, np.random.default_rng(0)))
        pairs = (data.encoder.encode(each) for split in splits for each in split.segments)
        pieces = sum(len(side) for pair in pairs for side in pair)
        return passes * pieces / (3 * data.tokens.mean_pieces * self.job.settings.batch_size)

    def _trainer(self, own: list[Callback], loggers: list[Any]) -> Any:
        settings, hardware = self.job.settings, self.hardware
        options: dict[str, Any] = {
            switch: any(isinstance(each, kind) for each in own)
            for switch, kind in (
                ("enable_checkpointing", callbacks.Checkpoint),
                ("enable_progress_bar", callbacks.ProgressBar),
                ("enable_model_summary", callbacks.ModelSummary),
            )
        }
        options |= {"num_sanity_val_steps": 0, "default_root_dir": self.job.folder}
        options |= instantiate(settings.trainer)
        plugins = [WholeCheckpointIO(), *options.get("plugins", ())]
        options |= hardware.lightning_options(plugins) | {
            "strategy": "auto",
            "precision": hardware.precision,
            "max_steps": self._steps(),
            "max_epochs": -1,
            "val_check_interval": settings.validate_every,
            "check_val_every_n_epoch": None,
            "callbacks": own,
            "logger": list(filter(None, loggers)),
        }
        if hardware.ranks > 1:  # buffers never change, so they need not be sent at each step
            options["strategy"] = DDPStrategy(
                **hardware.ddp_options(), broadcast_buffers=False, gradient_as_bucket_view=True
            )
        try:
            return Trainer(**options)
        except Exception as error:  # Lightning has several types for a bad argument
            raise ConfigError(f"trainer: {error}") from error
