"""Running a job: in this process or, where it needs several ranks, in workers."""

import logging
import shlex
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from selfqe.errors import ConfigError, DownloadError, Interrupted
from selfqe.files import recover_all
from selfqe.jobs.hardware import Hardware, check_launch, launched_ranks, quiet_lightning
from selfqe.jobs.job import Job
from selfqe.jobs.lifeline import failing_together
from selfqe.jobs.records import is_finished, where_it_was_run, write_record
from selfqe.jobs.signals import requeue_if_out_of_time
from selfqe.jobs.tasks import task_for
from selfqe.jobs.tracking import check_login
from selfqe.jobs.upgrading import as_it_began
from selfqe.jobs.workers import run_in_workers
from selfqe.labelling.helpers import helpers_on
from selfqe.process import is_first_process

log = logging.getLogger(__name__)


def run_job(job: Job) -> Job:
    """Run the job, go on with it, or leave it be. Returns it with the folder that it is in."""
    try:
        check_launch(job.settings.trainer)
        with quiet_lightning(), failing_together(job.settings.trainer.get("num_nodes", 1)):
            return _run(as_it_began(job))
    except DownloadError as error:
        command = _prepare_command(job)
        raise DownloadError(f"{error}. Where there is a network, run: {command}") from error
    except Interrupted as stop:
        key, folder = ("sweep", job.folder.parent) if job.group else ("run", job.folder)
        log.warning("To go on, run the same command in the same hydra.%s.dir: %s", key, folder)
        requeue_if_out_of_time(stop)
        raise


def _run(job: Job) -> Job:
    hardware, first = Hardware.of(job.settings.trainer), is_first_process()
    if first:
        check_login(job.settings.logger)
    with ExitStack() as held:
        if job.settings.has_helpers:  # they need the job's GPU; other jobs take it when ready
            hardware = held.enter_context(hardware.claimed())
        started = time.monotonic()
        with helpers_on(hardware.device):
            task = task_for(job)
            contents = task.contents()
            if (found := where_it_was_run(job, contents)).folder != job.folder:
                job, task = found, task_for(found)
            if first:
                held.enter_context(only_process_in(job.folder))
                recover_all(job.folder)
            finished = is_finished(job, contents)
            if first:
                write_record(job, contents, finished)
            if finished:
                log.info("%s is finished already.", job.folder)
                return job
            task.prepare()
        preparing = time.monotonic() - started
        hardware = held.enter_context(hardware.claimed())
        started = time.monotonic() - preparing  # a time budget leaves out the wait for a GPU
        if hardware.ranks > 1 and not launched_ranks():
            run_in_workers(job, hardware, started)
        else:
            task.run(hardware, started)
    return job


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
