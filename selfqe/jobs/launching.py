"""A command line's run or multirun, under any of Hydra's launchers."""

import json
import logging
import multiprocessing
import os
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import hydra
from hydra.core.hydra_config import HydraConfig
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf

from selfqe.configs import FOLDER
from selfqe.errors import SelfQEError, TrainingError, describe
from selfqe.extras import naming_missing_extras
from selfqe.jobs.overrides import one_line_errors
from selfqe.jobs.sweep_folders import ErrorCarrier, job_folder
from selfqe.jobs.trained_sweeps import with_models_of_sweeps
from selfqe.process import is_first_process, set_up_process

log = logging.getLogger(__name__)

OmegaConf.register_new_resolver("job_folder", job_folder, replace=True)


def run_hydra(kind: str, arguments: Sequence[str]) -> None:
    """Hydra reads `sys.argv`. It is told to raise its errors, so that they become one line."""
    task = {"train": _train, "evaluate": _evaluate}[kind]
    original, sys.argv = sys.argv, [f"selfqe {kind}", *with_models_of_sweeps(arguments)]
    os.environ["HYDRA_FULL_ERROR"] = "1"
    try:
        with one_line_errors():
            hydra.main(FOLDER, kind, version_base="1.3")(task)()
    except ErrorCarrier as carrier:
        raise carrier.args[0] from carrier.args[0].__cause__
    except RuntimeError as error:
        if not _is_launchers(error):
            raise
        raise TrainingError(f"the launcher failed: {str(error).splitlines()[0]}") from None
    finally:
        sys.argv = original


def _is_launchers(error: RuntimeError) -> bool:
    """Whether a launcher raised it: a job's process died, or submitit found no SLURM."""
    return type(error).__module__.startswith(("submitit", "joblib")) or '"srun"' in str(error)


def _train(config: DictConfig) -> None:
    _run("train", config)


def _evaluate(config: DictConfig) -> None:
    _run("evaluate", config)


def _run(kind: Any, config: DictConfig) -> None:
    set_up_process()  # a launcher may have started this process
    if multiprocessing.get_start_method(allow_none=True) == "loky":
        multiprocessing.set_start_method(None, force=True)  # no spawned process knows joblib's
    from selfqe.jobs.entry import job_from
    from selfqe.jobs.running import run_job

    runtime = HydraConfig.get()
    folder = Path(runtime.runtime.output_dir)
    group = folder.parent.name if runtime.mode == RunMode.MULTIRUN else None
    try:
        with naming_missing_extras():
            swept = list(runtime.callbacks["sweep"].swept)
            job = job_from(kind, config, runtime.overrides.task, folder, group, swept)
            if group:
                log.info("Job %s", folder.name)
            job = run_job(job)
    except Exception as error:
        raise (_in_sweep(error, folder) if group else ErrorCarrier(error)) from None
    finally:
        _remove_if_unused(folder)
    if is_first_process() and not group:
        print(json.dumps(job.metrics))


def _remove_if_unused(folder: Path) -> None:
    """Hydra makes the folder before anyone knows that the job can start."""
    with suppress(OSError):
        if folder != Path.cwd():
            folder.rmdir()


def _in_sweep(error: Exception, folder: Path) -> Exception:
    """Log a job's failure now. Hydra reports only the first, and only when the sweep is over."""
    expected = isinstance(error, SelfQEError | OSError)
    log.error("Job %s failed: %s", folder.name, describe(error), exc_info=not expected)
    return TrainingError(f"not every job finished. First to fail was {folder}: {describe(error)}")
