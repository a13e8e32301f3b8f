"""A sweep's job is named by its overrides, so that running the sweep again finds it."""

import logging
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from selfqe.files import fingerprint
from selfqe.jobs.entry import combinations, swept_in

log = logging.getLogger(__name__)

# These change where and how a job runs, but not what it computes.
_INCIDENTAL = (
    "logger",
    "micro_batch_size",
    "checkpoint_every",
    "compile",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "trainer.log_every_n_steps",
)
_PLAIN = r"[\w.-]{1,40}"  # what needs no quotes, in a shell or as the value of an override


def is_incidental(key: str) -> bool:
    return key.lstrip("+~").startswith(_INCIDENTAL)


def job_folder(overrides: Iterable[str], swept: Container[str]) -> str:
    """Such as `mask_ratio-0.3+seed-42`. Incidental overrides count only if they are `swept`."""
    names = sorted(
        f"{key}-{value}"
        for key, value in map(_split, overrides)
        if key in swept or not (is_incidental(key) or key == "sweep")
    )
    plain = [name for name in names if re.fullmatch(_PLAIN, name)]
    if plain == names and len("+".join(names)) <= 100:
        return "+".join(names) or "defaults"
    plain.sort(key=lambda name: not name.startswith(("seed", "mask_ratio", "scoring")))
    return "+".join([*plain[:3], fingerprint(names)[:8]])


@dataclass
class SweepStart(Callback):
    """Tells each job which keys are swept, which it cannot see from its own overrides."""

    swept: Iterable[str]  # `job_folder` reads it from the config

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        hydra = config.hydra
        overrides = [*swept_in(config), *hydra.overrides.task]
        swept = [_split(each)[0] for each in overrides if len(combinations([each])) > 1]
        with read_write(hydra):
            hydra.overrides.hydra.append(f"hydra.callbacks.sweep.swept=[{','.join(swept)}]")
        log.info("The sweep is in %s", hydra.sweep.dir)


def _split(override: str) -> tuple[str, str]:
    key, _, value = override.lstrip("+").partition("=")
    return key, value
