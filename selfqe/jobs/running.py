"""Running a job: in this process or, where it needs several ranks, in workers."""

import logging
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from filelock import FileLock, Timeout

from selfqe.errors import ConfigError, DownloadError, Interrupted
from selfqe.jobs.evaluation import Evaluation
from selfqe.jobs.fitting import Fitting
from selfqe.jobs.hardware import Hardware, launched_ranks, quieten_lightning
from selfqe.jobs.job import Job
from selfqe.jobs.signals import hand_over
from selfqe.jobs.tracking import check_login
from selfqe.jobs.workers import run_in_workers
from selfqe.process import is_first_process

log = logging.getLogger(__name__)

TASKS: dict[str, type[Fitting] | type[Evaluation]] = {"train": Fitting, "evaluate": Evaluation}


def run_job(job: Job) -> None:
    """Run the job, go on with it, or leave it be if it is finished."""
    quieten_lightning()
    try:
        _run(job)
    except DownloadError as error:
        command = _prepare_command(job)
        raise DownloadError(f"{error}. Where there is a network, run: {command}") from error
    except Interrupted as stop:
        key, folder = ("sweep", job.folder.parent) if job.group else ("run", job.folder)
        log.warning("To go on, run the same command in the same hydra.%s.dir: %s", key, folder)
        hand_over(stop)
        raise


def _run(job: Job) -> None:
    started = time.monotonic()
    hardware = Hardware.of(job.settings.trainer)
    if is_first_process():
        check_login(job.settings.logger)
    task = TASKS[job.kind](job)
    contents = task.contents()
    with only_process_in(job.folder) if is_first_process() else nullcontext():
        if job.is_finished(contents):
            log.info("%s is finished already.", job.folder)
            return
        if is_first_process():
            job.write_record(contents)
        task.prepare()  # before a GPU is taken, and once for all ranks
        preparing = time.monotonic() - started
        with hardware.claimed() as claimed:
            started = time.monotonic() - preparing  # a time budget leaves out the wait for a GPU
            if claimed.ranks > 1 and not launched_ranks():
                run_in_workers(job, claimed, started)
            else:
                task.run(claimed, started)


@contextmanager
def only_process_in(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / ".lock").acquire(timeout=2)
    except Timeout:
        raise ConfigError(f"another process is running a job in {folder}") from None
    with held:
        yield


def _prepare_command(job: Job) -> str:
    flags = ["--evaluate"] if job.kind == "evaluate" else []
    overrides = [f"{key}={value}" for key, value in job.overrides.items()]
    return shlex.join(["selfqe", "prepare", *flags, *overrides])
