"""A sweep's job is named by its overrides, so that running the sweep again finds it."""

import logging
import re
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, read_write

from selfqe.errors import ConfigError
from selfqe.files import fingerprint
from selfqe.jobs.overrides import choices, is_incidental, key_of, short_value, swept_in

log = logging.getLogger(__name__)

_PLAIN = r"[\w.-]{1,40}"  # what needs no quotes, in a shell or as the value of an override
_ALWAYS_SHOWN = ("seed", "mask_ratio", "scoring", "benchmark")


class ErrorCarrier(BaseException):
    """Carries an error past Hydra, which would add a line of its own to it, or only warn."""


def job_folder(overrides: Iterable[str], swept: Container[str]) -> str:
    """Such as `mask_ratio-0.3+seed-42`. Incidental overrides count only if they are `swept`."""
    values = {
        key: each.partition("=")[2]
        for each in sorted(overrides, key=lambda each: each.lstrip("+").replace("=", "-"))
        if (key := each.lstrip("+").partition("=")[0]) in swept
        or not (is_incidental(key) or key == "sweep")
    }
    names = [f"{key}-{value}" for key, value in values.items()]
    if all(re.fullmatch(_PLAIN, name) for name in names) and len("+".join(names)) <= 100:
        return "+".join(names) or "defaults"
    shown = [key for key in values if key in swept or key in _ALWAYS_SHOWN]
    readable = "+".join(f"{short_value(key)}-{short_value(values[key])}" for key in shown)
    return f"{readable[:100]}+{fingerprint(names)[:8]}".lstrip("+")


@dataclass
class SweepStart(Callback):
    """Tells each job which keys are swept, which it cannot see from its own overrides."""

    swept: Iterable[str]  # `job_folder` reads it from the config

    def on_multirun_start(self, config: DictConfig, **_: Any) -> None:
        hydra = config.hydra
        try:
            overrides = [*swept_in(config), *hydra.overrides.task]
            swept = [key_of(each) for each in overrides if choices(each) != [each]]
        except ConfigError as error:
            raise ErrorCarrier(error) from None
        with read_write(hydra):
            hydra.overrides.hydra.append(f"hydra.callbacks.sweep.swept=[{','.join(swept)}]")
        log.info("The sweep is in %s", hydra.sweep.dir)
