"""Where Hydra stops: from overrides to typed jobs."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

import selfqe
from selfqe.errors import ConfigError

if TYPE_CHECKING:
    from selfqe.jobs.job import Job

Kind = Literal["train", "evaluate"]


def shipped(name: str) -> Path:
    """`configs` and `conf_sweeps` lie in the installed package, and beside it in a checkout."""
    package = Path(selfqe.__file__).resolve().parent
    return package / name if (package / name).is_dir() else package.parent / name


def compose_job(
    kind: Kind,
    overrides: Sequence[str],
    folder: Path,
    group: str | None = None,
    config_dir: Path | None = None,
) -> "Job":
    """A job that is started by code, not by Hydra's launcher."""
    config = _compose(kind, overrides, config_dir)
    del config["hydra"]
    return job_from(kind, config, overrides, folder, group)


def swept_by_files(kind: Kind, overrides: Sequence[str], config_dir: Path | None) -> list[str]:
    return swept_in(_compose(kind, overrides, config_dir))


def swept_in(config: DictConfig) -> list[str]:
    """The overrides that a job's config files sweep over, such as those in `conf_sweeps`."""
    return [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]


def combinations(overrides: Sequence[str]) -> list[list[str]]:
    """Each job's overrides, from a sweep's."""
    with one_line_errors():
        parsed = OverridesParser.create().parse_overrides(list(overrides))
        return BasicSweeper.split_arguments(parsed, None)[0]


def quoted(value: object) -> str:
    """Any text as the value of an override."""
    return QuotedString(str(value), Quote.single).with_quotes()


def job_from(
    kind: Kind, config: DictConfig, overrides: Sequence[str], folder: Path, group: str | None
) -> "Job":
    from selfqe.jobs.job import Job
    from selfqe.jobs.settings import EvaluateSettings, TrainSettings, parse

    with one_line_errors():
        fields = OmegaConf.to_container(config, resolve=True, throw_on_missing=True)
    settings = parse(TrainSettings if kind == "train" else EvaluateSettings, fields)
    named = {key: value for key, _, value in (each.partition("=") for each in overrides)}
    return Job(kind, settings, folder.resolve(), named, group)


@contextmanager
def one_line_errors() -> Iterator[None]:
    try:
        yield
    except (HydraException, OmegaConfBaseException) as error:
        text = str(error)
        if match := re.match(r"Could not override '([^']+)'", text):
            raise ConfigError(f"unknown config key {match[1]}") from None
        if match := re.match(r"Missing mandatory value: (\S+)", text):
            raise ConfigError(f"{match[1]} must be set") from None
        if match := re.match(r"Ambiguous value for argument '(.+)'", text):
            raise ConfigError(f"{match[1]}: add -m to sweep, or [brackets] for a list") from None
        raise ConfigError(re.split(r"Config search path|\n\s+full_key", text)[0]) from None


def _compose(kind: Kind, overrides: Sequence[str], config_dir: Path | None) -> DictConfig:
    paths = [shipped("conf_sweeps"), *([config_dir.resolve()] if config_dir else [])]
    search_path = f"hydra.searchpath=[{','.join(quoted(f'file://{path}') for path in paths)}]"
    with (
        one_line_errors(),
        hydra.initialize_config_dir(str(shipped("configs")), version_base="1.3"),
    ):
        config = hydra.compose(kind, [*overrides, search_path], return_hydra_config=True)
    OmegaConf.set_struct(config, False)
    return config


OmegaConf.register_new_resolver("shipped", lambda name: str(shipped(name)), replace=True)
OmegaConf.register_new_resolver("times", lambda one, other: round(one * other), replace=True)
