"""Hydra's overrides as text: splitting them, quoting them, and expanding a sweep's."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product

from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig
from omegaconf.errors import OmegaConfBaseException

from selfqe.errors import ConfigError
from selfqe.extras import missing_extra

# These change where and how a job runs, but not what it computes.
_INCIDENTAL = (
    "logger",
    "loader",
    "micro_batch_size",
    "checkpoint_every",
    "compile",
    "trainer.accelerator",
    "trainer.devices",
    "trainer.num_nodes",
    "trainer.strategy",
    "trainer.log_every_n_steps",
    "trainer.profiler",
    "trainer.enable_",
)


def is_incidental(key: str) -> bool:
    return key.lstrip("+~").startswith(_INCIDENTAL)


def key_of(override: str) -> str:
    return override.lstrip("+~").partition("=")[0]


def quoted(value: object) -> str:
    """Any text as the value of an override."""
    return QuotedString(str(value), Quote.single).with_quotes()


def short_value(value: str) -> str:
    """A value, shortened for use in a name. The path `a/b` becomes `b`, and so does `a/b/model`."""
    items = re.sub(r"[\[\]'\"]", "", value).split(",")
    names = (re.sub(r".*[/\\](?=.)", "", item.rstrip("/").removesuffix("/model")) for item in items)
    return re.sub(r"[^\w.+-]+", "_", "_".join(names))[:40]


def swept_in(config: DictConfig) -> list[str]:
    """The overrides that a job's config files sweep over, such as those in `conf_sweeps`."""
    return [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]


def choices(override: str) -> list[str]:
    """The plain overrides that one of a sweep's stands for. A `glob()` needs Hydra running."""
    hydra = GlobalHydra.instance()
    parser = OverridesParser.create(hydra.config_loader() if hydra.is_initialized() else None)
    with one_line_errors():
        [parsed] = parser.parse_overrides([override])
        if not parsed.is_discrete_sweep():
            return [override]
        values = list(parsed.sweep_string_iterator())
    if not values:
        raise ConfigError(f"{override} matches nothing, so the sweep has no jobs")
    return [f"{parsed.get_key_element()}={value}" for value in values]


def combinations(overrides: Sequence[str]) -> list[list[str]]:
    """Each job's overrides, from a sweep's. Of two for one key, the later counts."""
    by_key = {key_of(each): choices(each) for each in overrides}
    return list(map(list, product(*by_key.values())))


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
        if match := re.search(r"hydra/launcher/(joblib|submitit)(_local|_slurm)?'", text):
            raise missing_extra(f"hydra-{match[1]}-launcher") from None
        raise ConfigError(re.split(r"Config search path|\n\s+full_key", text)[0]) from None
