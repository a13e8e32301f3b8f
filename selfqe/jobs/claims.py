"""Sharing a machine's GPUs among jobs that run side by side, by a lock file for each."""

import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import count, islice
from pathlib import Path
from tempfile import gettempdir

import torch
from filelock import FileLock, Timeout

from selfqe.models.footprint import release_memory

log = logging.getLogger(__name__)


@contextmanager
def claim_gpus(wanted: int) -> Iterator[list[int]]:
    """GPUs that no other job of this user holds. Their UUIDs name them alike for every job."""
    gpus = map(torch.cuda.get_device_properties, range(torch.cuda.device_count()))
    user = os.getuid() if hasattr(os, "getuid") else ""  # Windows has a folder for each user
    folder = Path(gettempdir()) / f"selfqe-{user}"
    with claim([str(gpu.uuid) for gpu in gpus], wanted, folder) as taken:
        try:
            yield taken
        finally:  # this process may live on, for a sweep's next job
            release_memory()


@contextmanager
def claim(names: Sequence[str], wanted: int, folder: Path) -> Iterator[list[int]]:
    """Hold `wanted` of the named things. The system frees the locks of a job that is killed."""
    folder.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as held:
        for attempt in count():
            # All or nothing, so that a job which waits is in no other's way.
            with FileLock(folder / "queue.lock"), ExitStack() as locks:
                free = (i for i, name in enumerate(names) if _take(folder / f"{name}.lock", locks))
                if len(taken := list(islice(free, wanted))) == wanted:
                    held.enter_context(locks.pop_all())
                    break
            if attempt == 0:
                log.info("Waiting for a GPU that another job holds.")
            time.sleep(0.5)
        yield taken


def _take(path: Path, locks: ExitStack) -> bool:
    try:
        locks.enter_context(FileLock(path, blocking=False))
    except Timeout:
        return False
    return True
