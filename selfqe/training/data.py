"""The LightningDataModule. One of Lightning's batches is one optimizer step."""

import sys
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any

import torch
from pytorch_lightning import LightningDataModule
from torch.utils.data import DataLoader

from selfqe.data.examples import Examples, LabelledExamples, MaskedExamples
from selfqe.encoding.bundles import Bundle
from selfqe.encoding.masking import Masking, RandomMasking
from selfqe.evaluation.training_set import TrainingSet
from selfqe.models.devices import is_gpu
from selfqe.models.encoder import PackedModel
from selfqe.models.footprint import fitting_micro_batch
from selfqe.training.batches import Batch, Batches
from selfqe.training.methods import EstimatorMethod, MaskedLMMethod, Method, reads_running_text

MBERT = "google-bert/bert-base-multilingual-cased"
_MASKING = RandomMasking((0.15, 0.85))


class QEDataModule(LightningDataModule):
    """`data` is a named set, such as "wmt19_en_de", or a file, such as a translation memory.

    `batch_size` counts the pairs on all devices together. By default, `micro_batch_size` is what
    fits in memory, and `workers` is 2 on a GPU and 0 on a CPU.
    """

    worker_init: Callable[[int], None] | None = None
    _epoch: Generator | None = None

    def __init__(
        self,
        data: str | TrainingSet,
        method: Method | None = None,
        *,
        encoder: str = MBERT,
        masking: Masking = _MASKING,
        batch_size: int = 128,
        micro_batch_size: int | None = None,
        workers: int | None = None,
        seed: int = 42,
        steps_per_epoch: int | None = None,
    ) -> None:
        super().__init__()
        self.method = method or MaskedLMMethod()
        if not isinstance(data, TrainingSet):
            labelled = isinstance(self.method, EstimatorMethod)
            data = TrainingSet.of(data, encoder, labelled, self.method.features)
            data = replace(data, running_text=reads_running_text(self.method, encoder))
        self.set, self.masking, self.workers, self.seed = data, masking, workers, seed
        self.batch_size, self.micro_batch_size = batch_size, micro_batch_size
        self.steps_per_epoch = steps_per_epoch or -(-len(data.tokens) // batch_size)
        self.fill = False  # the module sets it if it compiles

    def new_model(
        self, dropout: float | None = None, weights: str | None = None, sentence_head: Any = None
    ) -> PackedModel:
        """The encoder, or a trained model's `weights`, with the heads that this data calls for."""
        torch.manual_seed(self.seed)
        return self.method.new_model(
            weights or self.set.encoder_name, self.set, dropout, sentence_head
        )

    def train_dataloader(self) -> "_Loader":
        trainer, device = self._trainer, self._trainer.strategy.root_device
        self.micro_batch_size = self.micro_batch_size or fitting_micro_batch(
            trainer.lightning_module.model, self.set.mean_tokens, device
        )
        shares = trainer.global_rank, trainer.world_size
        self.batches = Batches(
            self.set.tokens, self._examples(), self.batch_size, self.seed, *shares, self.fill
        )
        # A GPU takes a step faster than one process can both make a batch and launch kernels.
        workers = 2 * is_gpu(device) if self.workers is None else self.workers
        # Under joblib the default start method is joblib's own, which torch cannot use.
        start_method = "fork" if sys.platform == "linux" else "spawn"
        loader = DataLoader(
            self.batches,
            batch_size=None,
            sampler=_Loader(self._requests, self.steps_per_epoch),
            num_workers=workers,
            multiprocessing_context=start_method if workers else None,
            worker_init_fn=self.worker_init,
            pin_memory=device.type == "cuda",
        )
        return _Loader(lambda: self._start_epoch(loader), self.steps_per_epoch)

    def _start_epoch(self, loader: DataLoader) -> Iterator[Bundle]:
        self._epoch = (bundle for bundle in loader)  # which can be closed
        return self._epoch

    def teardown(self, stage: str) -> None:
        """End the loader's processes now, and not whenever the Trainer is collected."""
        if self._epoch:
            self._epoch.close()
            self._epoch = None

    def on_exception(self, exception: BaseException) -> None:
        self.teardown("fit")

    def val_dataloader(self) -> "_Loader":
        """Places in the dev set. The scorer makes its own batches of their segments."""
        trainer = self._trainer
        size = 16 if trainer.fast_dev_run else 1024 if is_gpu(trainer.strategy.root_device) else 128
        own = range(trainer.global_rank, len(self.set.dev.segments), trainer.world_size)
        chunks = [own[start : start + size] for start in range(0, len(own) or 1, size)]
        return _Loader(chunks.__iter__, len(chunks))

    def transfer_batch_to_device(self, batch: Any, device: torch.device, _: int) -> Any:
        if not isinstance(batch, Bundle):
            return batch
        opened = batch.open(device)  # it may have been made before memory ran out
        fits = opened.largest <= (self.micro_batch_size or 1)
        return opened if fits else self.split(opened, self.micro_batch_size or 1, device)

    def split(self, batch: Batch, micro_batch_size: int, device: torch.device) -> Batch:
        """The same batch in smaller micro-batches, as all later ones will be."""
        self.micro_batch_size = micro_batch_size
        return self.batches[batch.number, micro_batch_size].open(device)

    @property
    def _trainer(self) -> Any:
        return self.trainer

    def _examples(self) -> Examples:
        tokens, layout = self.set.tokens, self.set.encoder.layout
        if isinstance(self.method, EstimatorMethod):
            return LabelledExamples(tokens, layout, self.method.heads_for(tokens))
        return MaskedExamples(tokens, layout, self.masking)

    def _requests(self) -> Iterator[tuple[int, int | None]]:
        """From the trainer's step, which is known only once a checkpoint has been restored."""
        trainer = self._trainer
        first = 0 if trainer.overfit_batches else trainer.global_step
        first *= trainer.accumulate_grad_batches
        for number in range(first, first + self.steps_per_epoch):
            yield number, self.micro_batch_size


@dataclass
class _Loader:
    """Not a DataLoader, which Lightning would share out among the devices a second time."""

    start: Callable[[], Iterator]
    length: int

    def __iter__(self) -> Iterator:
        return self.start()

    def __len__(self) -> int:
        return self.length
