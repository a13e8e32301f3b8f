"""Training from Python, as `selfqe.train`."""

import os
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from omegaconf import DictConfig

from selfqe.errors import ConfigError
from selfqe.extras import naming_missing_extras
from selfqe.jobs.entry import compose_job, job_from
from selfqe.jobs.job import Job
from selfqe.jobs.running import run_job

Folder = str | os.PathLike[str]


def train(
    settings: Sequence[str] | DictConfig = (),
    output: Folder | None = None,
    config_dir: Folder | None = None,
) -> Job:
    """Run one training job, as `selfqe train` would, and return it.

    `settings` is a list of overrides, or a config that `hydra.compose` made. The job works in the
    folder `output`, where it resumes if it was stopped. `config_dir` holds configs of your own.
    """
    if isinstance(settings, str):
        raise ConfigError("the overrides must be a list, not one string")
    folder = Path(output or f"outputs/{datetime.now():%Y-%m-%d_%H-%M-%S_%f}").expanduser()
    with naming_missing_extras():
        if isinstance(settings, DictConfig):
            return run_job(job_from("train", settings, (), folder, None))
        if hydras := [each for each in settings if each.startswith(("hydra.", "hydra/", "sweep="))]:
            raise ConfigError(
                f"{hydras[0]} is for the command line: here, one job runs in `output`"
            )
        own = Path(config_dir) if config_dir else None
        return run_job(compose_job("train", settings, folder, config_dir=own))
