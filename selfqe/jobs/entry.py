"""Turning Hydra's overrides and configs into jobs with typed settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra
from omegaconf import DictConfig, OmegaConf

from selfqe.configs import FOLDER
from selfqe.jobs.job import Job, Kind
from selfqe.jobs.overrides import combinations, one_line_errors, quoted, swept_in
from selfqe.jobs.settings import EvaluateSettings, TrainSettings, parse


def compose_job(
    kind: Kind,
    overrides: Sequence[str],
    folder: Path,
    group: str | None = None,
    config_dir: Path | None = None,
) -> Job:
    """A job that is started by code, not by Hydra's launcher."""
    with _own_hydra():
        config = _compose(kind, overrides, config_dir)
    return job_from(kind, config, overrides, folder, group)


def sweep_of(kind: Kind, overrides: Sequence[str], config_dir: Path | None) -> list[list[str]]:
    """The overrides of each job, where the overrides or the config files sweep."""
    with _own_hydra():
        by_files = swept_in(_compose(kind, combinations(overrides)[0], config_dir))
        return combinations([*by_files, *overrides])


def job_from(
    kind: Kind,
    config: DictConfig,
    overrides: Sequence[str],
    folder: Path,
    group: str | None,
    swept: Sequence[str] = (),
) -> Job:
    with one_line_errors():
        own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
        fields: Any = OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    settings = parse(TrainSettings if kind == "train" else EvaluateSettings, fields)
    named = {key: value for key, _, value in (each.partition("=") for each in overrides)}
    job = Job(kind, settings, folder.resolve(), named, group, tuple(swept))
    if "seed" in job.inherited and "seed" not in named:
        return job.with_settings(seed=int(job.inherited["seed"]))
    return job


@contextmanager
def _own_hydra() -> Iterator[None]:
    """A notebook or a program may have started Hydra on configs of its own."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        with one_line_errors(), hydra.initialize_config_dir(FOLDER, version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


def _compose(kind: Kind, overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    if config_dir:
        overrides = [*overrides, f"hydra.searchpath=[{quoted(f'file://{config_dir.resolve()}')}]"]
    return hydra.compose(kind, list(overrides), return_hydra_config=True)
