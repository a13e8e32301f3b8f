"""Evaluating a whole trained sweep: `model=SWEEP` stands for a sweep over its finished jobs."""

import logging
from collections.abc import Sequence
from pathlib import Path

from selfqe.errors import ConfigError
from selfqe.jobs.overrides import choices, quoted

log = logging.getLogger(__name__)


def with_models_of_sweeps(arguments: Sequence[str]) -> list[str]:
    named = [each for each in arguments if each.startswith("model=")]
    values = [each.partition("=")[2].strip("'\"") for each in choices(named[-1])] if named else []
    sweeps = [Path(value).expanduser() for value in values]
    if not sweeps or not all(map(_is_sweep, sweeps)):
        return list(arguments)
    models = ",".join(quoted(job) for sweep in sweeps for job in _finished(sweep))
    others = [each for each in arguments if each not in (*named, "-m", "--multirun")]
    first = next(
        (i for i, each in enumerate(others) if "=" in each and each[0] != "-"), len(others)
    )
    # Hydra wants its overrides side by side.
    return ["--multirun", *others[:first], f"model={models}", "inherit=true", *others[first:]]


def _is_sweep(folder: Path) -> bool:
    return not (folder / "job.json").exists() and any(folder.glob("*/job.json"))


def _finished(sweep: Path) -> list[Path]:
    jobs = [record.parent for record in sorted(sweep.glob("*/job.json"))]
    finished = [job for job in jobs if (job / "metrics.json").exists() and (job / "model").exists()]
    if not finished:
        raise ConfigError(f"{sweep} has no finished job with a model")
    if left_out := [job.name for job in jobs if job not in finished]:
        log.warning("Left out, since they have no finished model: %s", ", ".join(left_out))
    return finished
