"""The LightningModule: one training loop for every method."""

from dataclasses import replace
from typing import Any

import torch
from pytorch_lightning import LightningModule
from torch import Tensor
from torch.optim.lr_scheduler import LambdaLR

from selfqe.errors import ConfigError, TrainingError
from selfqe.evaluation.dev_figures import DevFigures, Validation, scoring_precision
from selfqe.models.encoder import PackedModel
from selfqe.models.footprint import release_memory
from selfqe.process import return_freed_memory
from selfqe.scoring.loading import Loader
from selfqe.scoring.settings import PRESETS, Scoring
from selfqe.training.backward import AlreadyBackward, backward_in_micro_batches
from selfqe.training.batches import Batch
from selfqe.training.optimizing import Optimizer

_STEPS_BETWEEN_TRIMS = 10


class QEModule(LightningModule):
    """Trains `model`, which `QEDataModule.new_model` makes. Override `loss` to change the loss.

    A masked LM validates with `scoring`. Where dev words have no labels, the word threshold flags
    `flag_share` of the words of good translations.
    """

    def __init__(
        self,
        model: PackedModel,
        optimizer: Optimizer | None = None,
        *,
        scoring: Scoring = PRESETS["fast"],
        flag_share: float = 0.05,
        compiled: bool = False,
    ) -> None:
        super().__init__()
        self.model = model
        self.optimizer = self._as_given = optimizer or Optimizer()
        self.scoring, self.flag_share, self.compiled = scoring, flag_share, compiled
        self.validation: Validation | None = None  # the latest
        self.scheduler: Any = None
        self._has_graphs = False
        self._losses: list[Tensor] = []  # since they were last logged
        self.train()  # `from_pretrained` turns dropout off, and Lightning would leave it so

    @property
    def data(self) -> Any:
        return self.trainer.datamodule  # type: ignore[attr-defined]

    def setup(self, stage: str) -> None:
        self.data.fill = self.compiled
        if stage == "fit":  # a copy, since the next Trainer may take more steps than this one
            steps = self._as_given.steps or self._trainers_steps()
            self.optimizer = replace(self._as_given, steps=steps)

    def loss(self, examples: Any) -> Tensor:
        """A micro-batch's part of the mean loss of its whole batch."""
        frozen = self.optimizer.is_frozen(self.model, self.global_step)
        return self.data.method.loss(self.model, examples, frozen)

    def training_step(self, batch: Batch, batch_idx: int) -> Tensor:
        first_of_step = batch_idx % self.trainer.accumulate_grad_batches == 0
        loss = backward_in_micro_batches(self, batch, first_of_step)
        # Only a step that is written to the logs waits for the device, and for the other ranks.
        step, every = self.global_step + 1, self.trainer.log_every_n_steps  # type: ignore[attr-defined]
        self.is_logged = step % max(every, 1) == 0 or step >= self.optimizer.steps
        self._losses.append(loss.detach() * self.trainer.world_size)
        mean = torch.stack(self._losses).mean()
        if self.is_logged:
            mean, self._losses = self.trainer.strategy.reduce(mean), []
            self._check(mean.isfinite(), f"the loss is {mean}", step)
        lr = self.trainer.optimizers[0].param_groups[0]["lr"]
        self.log_dict({"train/loss": mean, "train/lr": mean.new_full((), lr)})
        self.log("step", mean.new_full((), step))
        trained = [each for each in self.parameters() if each.requires_grad]
        self._unused = [each for each in trained if each.grad is None]
        shared = trained if self.trainer.world_size > 1 else []
        return AlreadyBackward.apply(loss.requires_grad_(), *shared)

    def optimizer_zero_grad(self, *_: Any) -> None:
        """Lightning calls this after `training_step`, which has the step's gradients by then."""

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        for parameter in self._unused:  # DDP gave them zeros, on which weight decay would act
            parameter.grad = None
        if self.is_logged:
            gradients = [each.grad for each in self.parameters() if each.grad is not None]
            scaler = getattr(self.trainer.precision_plugin, "scaler", None)
            scale = scaler.get_scale() if scaler and optimizer.defaults.get("fused") else 1
            self.log("train/grad_norm", torch.nn.utils.get_total_norm(gradients) / scale)

    def on_train_batch_end(self, *_: Any) -> None:
        if self.device.type == "cpu" and self.global_step % _STEPS_BETWEEN_TRIMS == 0:
            return_freed_memory()  # batches differ in size, and leave ever more holes in the heap
        if self.global_step >= self.optimizer.steps:
            self.trainer.should_stop = True  # so that Lightning logs and validates the last step

    def on_validation_epoch_start(self) -> None:
        self.check_weights()
        return_freed_memory()
        precision = scoring_precision(str(self.trainer.precision))
        loader = Loader(self.scoring.choice, precision, self.device, self.data.seed)
        self.dev = DevFigures(self.model, self.data.set, loader, self.scoring, self.flag_share)

    def validation_step(self, places: range, batch_idx: int) -> None:
        with torch.autocast(self.device.type, enabled=False):  # it scores as users will
            self.dev.update(places)

    def on_validation_epoch_end(self) -> None:
        figures = {f"dev/{name}": x for name, x in self.dev.compute().items() if x is not None}
        self.log_dict(figures | {"step": float(self.global_step)})
        self.validation = self.dev.validation
        del self.dev  # and with it, the copy of the model

    def configure_optimizers(self) -> Any:
        # Lightning will not clip the gradients of a fused optimizer.
        optimizer = self.optimizer.build(self.model, not self.trainer.gradient_clip_val)
        self.scheduler = LambdaLR(optimizer, lambda step: self.optimizer.factor(step))
        return [optimizer], [{"scheduler": self.scheduler, "interval": "step"}]

    def on_train_start(self) -> None:
        self.set_steps(self.optimizer.steps)  # a checkpoint may be from a shorter schedule
        self.compile_model()

    def set_steps(self, steps: int) -> None:
        """Change the length of the run, and with it the rate of the next step."""
        self.optimizer.steps = steps
        if scheduler := self.scheduler:
            scheduler.last_epoch = self.global_step
            for group, lr in zip(scheduler.optimizer.param_groups, scheduler.base_lrs, strict=True):
                group["lr"] = lr * self.optimizer.factor(self.global_step)

    def compile_model(self) -> None:
        if self.compiled:
            # CUDA graphs reuse their outputs' memory, which accumulation and DDP still need.
            alone = self.trainer.world_size == self.trainer.accumulate_grad_batches == 1
            whole = self.data.micro_batch_size >= self.data.batch_size
            graphs = alone and whole and self.device.type == "cuda"
            if self._has_graphs and not graphs:  # they would keep their memory
                torch.compiler.reset()
                release_memory()
            self._has_graphs = graphs
            self.model.compile_for_training("reduce-overhead" if graphs else None)

    def check_weights(self) -> None:
        """A step can spoil the weights though its own loss was finite."""
        finite = [each.isfinite().all() for each in self.parameters() if each.requires_grad]
        self._check(torch.stack(finite).all(), "the weights are not finite", self.global_step)

    def _check(self, finite: Tensor, sign: str, step: int) -> None:
        if not finite:
            raise TrainingError(
                f"{sign} by step {step}; try a lower optimizer.lr. "
                "The last good model and checkpoint, if any, are kept"
            )

    def _trainers_steps(self) -> int:
        trainer, epochs = self.trainer, self.trainer.max_epochs or -1
        batches, limit = self.data.steps_per_epoch, trainer.limit_train_batches
        batches = min(batches, limit) if isinstance(limit, int) else int(batches * limit)
        per_epoch = -(-batches // trainer.accumulate_grad_batches)
        if not (limits := [n for n in (trainer.max_steps, epochs * per_epoch) if n > 0]):
            raise ConfigError("the learning rate's schedule needs max_steps or max_epochs")
        return min(limits)
