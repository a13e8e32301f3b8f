"""The devices of one job: which to take, and how Lightning is to use them."""

import logging
import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import torch
from lightning_fabric import Fabric
from lightning_fabric.plugins.environments import (
    ClusterEnvironment,
    LightningEnvironment,
    SLURMEnvironment,
    TorchElasticEnvironment,
)
from lightning_fabric.strategies import DDPStrategy

from selfqe.errors import ConfigError
from selfqe.jobs.claims import claim_gpus
from selfqe.jobs.job import RECORD, Job
from selfqe.models.devices import best_dtype, pick_device

# One rank may tokenise, or save a model, while the others wait.
_RANK_TIMEOUT = timedelta(hours=6)
# Weights stay in fp32: in 16 bits, steps as small as fine-tuning's are rounded away.
_PRECISIONS = ("32", "32-true", "bf16", "bf16-mixed", "16", "16-mixed")
_RENDEZVOUS = ("MASTER_ADDR", "MASTER_PORT", "NODE_RANK")
_MIXED = {torch.bfloat16: "bf16-mixed", torch.float16: "16-mixed", torch.float32: "32-true"}


@dataclass(frozen=True)
class Hardware:
    kind: str  # cpu, cuda or mps
    devices: int | list[int]  # on each node
    nodes: int
    precision: str  # Lightning's name for it

    @classmethod
    def of(cls, trainer: dict[str, Any]) -> "Hardware":
        device = _device(trainer.get("accelerator", "auto"))
        return cls(
            device.type,
            _devices(trainer.get("devices", 1), device),
            trainer.get("num_nodes", 1),
            _precision(trainer.get("precision"), device),
        )

    @property
    def local_ranks(self) -> int:
        return len(self.devices) if isinstance(self.devices, list) else self.devices

    @property
    def ranks(self) -> int:
        return self.nodes * self.local_ranks

    @property
    def device(self) -> torch.device:
        """The device of this process. Before the ranks have started, it is the first rank's."""
        if self.kind != "cuda":
            return torch.device(self.kind)
        rank = _environment().local_rank()
        return torch.device("cuda", self.devices[rank] if isinstance(self.devices, list) else rank)

    def lightning_options(self, plugins: Sequence[Any] = ()) -> dict[str, Any]:
        return {
            "accelerator": self.kind,
            "devices": self.devices,
            "num_nodes": self.nodes,
            "plugins": [_environment(), *plugins],
        }

    def ddp_options(self) -> dict[str, Any]:
        nccl = self.kind == "cuda" and torch.distributed.is_nccl_available()  # Windows has none
        return {"process_group_backend": "nccl" if nccl else "gloo", "timeout": _RANK_TIMEOUT}

    @contextmanager
    def claimed(self) -> Iterator["Hardware"]:
        """With GPUs that no other job holds, unless they were named or a scheduler gave them."""
        if self.kind != "cuda" or isinstance(self.devices, list) or launched_ranks():
            yield self
        else:
            with claim_gpus(self.devices) as taken:
                yield replace(self, devices=taken)

    def connect(self, job: Job) -> Fabric:
        """Join the job's other ranks. The group outlasts the Trainer, for the final scoring."""
        strategy = DDPStrategy(**self.ddp_options()) if self.ranks > 1 else "auto"
        try:
            fabric = Fabric(strategy=strategy, **self.lightning_options())
            fabric.launch()
        except (RuntimeError, ValueError) as error:  # such as a port in use, or SLURM's settings
            raise ConfigError(f"cannot start on these devices: {error}") from error
        run_id = fabric.broadcast(fabric.is_global_zero and job.record["run_id"])
        shared = (job.folder / RECORD).exists() and job.record["run_id"] == run_id
        if fabric.all_reduce(torch.tensor(int(not shared)), reduce_op="sum"):
            raise ConfigError(
                "the job's ranks do not share one folder: give all of them the same "
                "hydra.run.dir or hydra.sweep.dir, on a shared file system"
            )
        return fabric


def check_launch(trainer: dict[str, Any]) -> None:
    """Refuse a wrong number of processes, or they would wait for hours for the missing ones."""
    devices, nodes, launched = (
        trainer.get("devices", 1),
        trainer.get("num_nodes", 1),
        launched_ranks(),
    )
    if not launched:
        if nodes > 1 and not all(map(os.environ.get, _RENDEZVOUS)):
            raise ConfigError(
                f"trainer.num_nodes={nodes} needs SLURM, torchrun, or "
                f"{', '.join(_RENDEZVOUS)} set on each node"
            )
        return
    # A plain count needs no look at this node's GPUs, which may be what it lacks.
    counted = isinstance(devices, int) and devices > 0
    if launched != (ranks := nodes * devices if counted else Hardware.of(trainer).ranks):
        raise ConfigError(
            f"{launched} processes were started, but trainer.devices x trainer.num_nodes is {ranks}"
        )


def launched_ranks() -> int:
    """For how many ranks torchrun or SLURM has started a process; 0 if that is left to us."""
    if TorchElasticEnvironment.detect():
        return int(os.environ["WORLD_SIZE"])
    tasks = int(os.environ.get("SLURM_STEP_NUM_TASKS", "1"))
    return tasks if tasks > 1 else 0


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hide Lightning's advice on settings that a job makes on purpose. Callbacks still log."""
    names = ("pytorch_lightning", "lightning_fabric", "lightning")
    levels = {name: logging.getLogger(name).level for name in names}
    logging.getLogger("pytorch_lightning.callbacks").setLevel(logging.INFO)
    with warnings.catch_warnings():
        for name in names:
            logging.getLogger(name).setLevel(logging.ERROR)
            warnings.filterwarnings("ignore", module=name)
        try:
            yield
        finally:
            for name, level in levels.items():
                logging.getLogger(name).setLevel(level)


def _environment() -> ClusterEnvironment:
    """Left to choose, Lightning would wait in a one-task SLURM job for tasks that never come."""
    if TorchElasticEnvironment.detect():
        return TorchElasticEnvironment()
    return SLURMEnvironment(auto_requeue=False) if launched_ranks() else LightningEnvironment()


def _device(accelerator: str) -> torch.device:
    device = pick_device("auto" if accelerator == "gpu" else accelerator)
    if accelerator == "gpu" and device.type == "cpu":
        raise ConfigError("trainer.accelerator=gpu, but this machine has no GPU")
    return device


def _precision(wanted: object, device: torch.device) -> str:
    if wanted is None:
        return _MIXED[best_dtype(device)]
    if str(wanted) not in _PRECISIONS:
        raise ConfigError(f"trainer.precision={wanted}: use {', '.join(_PRECISIONS)}")
    return str(wanted)


def _devices(wanted: Any, device: torch.device) -> int | list[int]:
    """A CPU takes any number of ranks."""
    on_cpu = device.type == "cpu"
    available = 1 if on_cpu else torch.accelerator.device_count()
    if wanted in ("auto", -1):
        return available
    if isinstance(wanted, int) and wanted > 0:
        possible = on_cpu or wanted <= available
    elif isinstance(wanted, list) and wanted:
        possible = not on_cpu and all(each in range(available) for each in wanted)
    else:
        raise ConfigError(f"trainer.devices={wanted}: expected a count, a list of GPUs, or auto")
    if not possible:
        gpus = 0 if on_cpu else available
        raise ConfigError(f"trainer.devices={wanted}, but the count of GPUs here is {gpus}")
    return wanted
