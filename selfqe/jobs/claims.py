"""Sharing a machine's GPUs among jobs that run side by side, by a lock file for each."""

import gc
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import gettempdir

import torch
from filelock import FileLock, Timeout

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
            gc.collect()
            torch.cuda.empty_cache()


@contextmanager
def claim(names: Sequence[str], wanted: int, folder: Path) -> Iterator[list[int]]:
    """Hold `wanted` of the named things. The system frees the locks of a job that is killed."""
    folder.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as held:
        taken: list[int] = []
        with FileLock(folder / "queue.lock"):  # two jobs must not each hold half of what they need
            for attempt in count():
                for index, name in enumerate(names):
                    if len(taken) < wanted and index not in taken:
                        with suppress(Timeout):
                            held.enter_context(FileLock(folder / f"{name}.lock", blocking=False))
                            taken.append(index)
                if len(taken) == wanted:
                    break
                if attempt == 0:
                    log.info("Waiting for a GPU that another job holds.")
                time.sleep(0.5)
        yield sorted(taken)
