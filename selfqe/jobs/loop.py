"""The training loop: Lightning's Trainer, with this project's callbacks."""

import logging
from dataclasses import dataclass
from pathlib import Path

import torch
from pytorch_lightning import Callback, Trainer
from pytorch_lightning.strategies import DDPStrategy

from selfqe.errors import ConfigError, TrainingError
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.inputs import Inputs
from selfqe.jobs.job import Job
from selfqe.jobs.origin import origin_of
from selfqe.jobs.settings import TrainSettings
from selfqe.jobs.tracking import Tracker
from selfqe.models.attention import has_flash_attention
from selfqe.scoring.loading import Loader
from selfqe.scoring.settings import Scoring
from selfqe.scoring.thresholds import Scored
from selfqe.training.batches import PairsDataModule, Splitting, fitting_micro_batch
from selfqe.training.callbacks import Pace, TrainingLog
from selfqe.training.checkpoints import Checkpoints, WholeCheckpointIO
from selfqe.training.methods import Method, build_method
from selfqe.training.module import QEModule
from selfqe.training.schedule import Schedule, scoring_cost
from selfqe.training.selection import DevSelection

log = logging.getLogger(__name__)

# Compiling takes about as long as it saves over this many pairs on an H100.
_PAIRS_TO_REPAY_COMPILING = 1_000_000
_OUR_OWN = ("logger", "enable_checkpointing", "enable_progress_bar", "enable_model_summary")


@dataclass
class Loop:
    job: Job[TrainSettings]
    inputs: Inputs
    hardware: Hardware
    loader: Loader
    started: float  # by the monotonic clock

    def fit(self, checkpoint: Path, tracker: Tracker) -> Scored | None:
        """Leaves the best model. Returns its dev predictions, if they will do for the results."""
        settings, tokens = self.job.settings, self.inputs.tokens
        torch.manual_seed(settings.seed)
        method, schedule = build_method(self.inputs), Schedule.of(settings, len(tokens))
        splitting = self._splitting(method)
        compiled = self._compile(method, schedule, splitting)
        history = TrainingLog(schedule, tracker, settings.trainer.get("log_every_n_steps", 10))
        origin = origin_of(self.job, self.inputs)
        selection = DevSelection(self.inputs, self.loader, self.job.model, origin, history)
        checkpoints = Checkpoints(checkpoint, settings.checkpoint_every, history)
        pace = self._pace(schedule, selection.scoring, unsettled=30 if compiled else 1)
        trainer = self._trainer(splitting, [pace, history, selection, checkpoints])
        if resumed := checkpoint.exists():
            log.info("Going on from %s.", checkpoint)
        with checkpoints.listening():
            trainer.fit(
                QEModule(method, settings.optimizer, schedule),
                PairsDataModule(tokens, method.examples, splitting, settings.seed, compiled),
                ckpt_path=checkpoint if resumed else None,
                weights_only=True,
            )
        if selection.best is None:
            raise TrainingError(
                "the model collapsed: at every validation it scored all segments alike"
            )
        return selection.best_scored if self._is_final(selection.scoring) else None

    def _splitting(self, method: Method) -> Splitting:
        settings, inputs = self.job.settings, self.inputs
        pair_tokens = inputs.tokens.mean_pieces + inputs.encoder.layout.overhead
        size = settings.micro_batch_size or fitting_micro_batch(
            method.model, pair_tokens, self.loader.device
        )
        # Nodes may have unlike GPUs, and every rank must take the same number of micro-batches.
        sizes = [size] * self.hardware.ranks
        if self.hardware.ranks > 1:
            torch.distributed.all_gather_object(sizes, size)
        return Splitting.of(settings.batch_size, min(sizes), self.hardware.ranks)

    def _compile(self, method: Method, schedule: Schedule, splitting: Splitting) -> bool:
        wanted = self.job.settings.compile
        if compiled := self._worth_compiling(schedule) if wanted == "auto" else wanted:
            # CUDA graphs reuse their outputs' memory, which accumulation and DDP still need.
            alone = splitting.accumulation == splitting.devices == 1
            graphs = alone and self.hardware.kind == "cuda"
            method.model.compile_for_training("reduce-overhead" if graphs else None)
        return compiled

    def _worth_compiling(self, schedule: Schedule) -> bool:
        settings, hardware = self.job.settings, self.hardware
        return (
            has_flash_attention(self.loader.device)
            and "16" in hardware.precision
            and schedule.steps * settings.batch_size >= _PAIRS_TO_REPAY_COMPILING * hardware.ranks
            and (settings.time_budget is None or settings.time_budget >= 300)
        )

    def _is_final(self, scoring: Scoring) -> bool:
        return scoring.key == self.job.settings.scoring.choice.resolve().key

    def _pace(self, schedule: Schedule, validation: Scoring, unsettled: int) -> Pace:
        settings, inputs = self.job.settings, self.inputs
        tested = [inputs.benchmark["test"]] if "test" in inputs.benchmark else []
        if not self._is_final(validation):
            tested.append(inputs.dev)
        costs = (
            scoring_cost(inputs, [inputs.dev], validation),
            scoring_cost(inputs, tested, settings.scoring.choice.resolve()),
        )
        return Pace(
            schedule, settings.time_budget, self.started, settings.validate_every, costs, unsettled
        )

    def _trainer(self, splitting: Splitting, callbacks: list[Callback]) -> Trainer:
        settings = self.job.settings
        options = settings.trainer | self.hardware.lightning_options()
        options["plugins"].append(WholeCheckpointIO())
        options |= dict.fromkeys(_OUR_OWN, False) | {
            "strategy": "auto",
            "precision": self.hardware.precision,
            "accumulate_grad_batches": splitting.accumulation,
            "max_steps": -1,  # `Pace` ends the run
            "max_epochs": 1,
            "callbacks": callbacks,
            "default_root_dir": self.job.folder,
            "use_distributed_sampler": False,
        }
        if self.hardware.ranks > 1:
            options["strategy"] = DDPStrategy(
                find_unused_parameters=settings.optimizer.freeze_steps > 0,
                gradient_as_bucket_view=True,
            )
        try:
            return Trainer(**options)
        except Exception as error:  # Lightning has several types for a bad argument
            raise ConfigError(f"trainer: {error}") from error
