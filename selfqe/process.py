"""Setting up a command's own process. A library leaves these things to the program that uses it."""

import ctypes
import gc
import logging
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from selfqe.errors import printable

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from glibc's malloc.h


def set_up_process() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    logger = logging.getLogger("selfqe")
    logger.handlers = [_BesideBars()]
    logger.propagate = False
    logger.setLevel(logging.INFO if is_first_process() else logging.ERROR)
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed process leaks
    _reuse_memory()


def is_first_process() -> bool:
    """Of the processes that Lightning, torchrun or SLURM started for one job."""
    ranks = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return all(os.environ.get(name, "0") == "0" for name in ranks)


@contextmanager
def fewer_collections() -> Iterator[None]:
    """For streaming many small objects, which make Python search all of torch's for cycles."""
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def kept_until_exit() -> Iterator[None]:
    """For importing torch and loading a model: Python need never search all that for cycles.

    Otherwise it does so many times, and again as the command ends, which takes seconds in all.
    """
    gc.collect()  # or what is garbage now would be kept too
    with fewer_collections():
        yield
        gc.freeze()


class _BesideBars(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        write = tqdm.write if sys.stderr.isatty() else print  # a log file has no bars to redraw
        write(printable(self.format(record)), file=sys.stderr)


def return_freed_memory() -> None:
    """What `_reuse_memory` keeps is of no use to a next stage that works in other sizes."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _reuse_memory() -> None:
    """glibc returns each large tensor to the kernel, and faults it in again at the next step.

    On a CPU that can take a third of the time.
    """
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
