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
    # The default lock is a semaphore, which a killed process leaks.
    tqdm.set_lock(threading.RLock())
    _reuse_memory()


def is_first_process() -> bool:
    """Whether this is the first of the processes of a Lightning, torchrun or SLURM job."""
    ranks = ("RANK", "LOCAL_RANK", "NODE_RANK", "SLURM_PROCID")
    return all(os.environ.get(name, "0") == "0" for name in ranks)


@contextmanager
def fewer_collections() -> Iterator[None]:
    """Run the garbage collector less often.

    A stream of small objects sets it off again and again, and each full run visits all of torch's
    objects too.
    """
    before = gc.get_threshold()
    gc.set_threshold(100_000)
    try:
        yield
    finally:
        gc.set_threshold(*before)


@contextmanager
def kept_until_exit() -> Iterator[None]:
    """Hide the objects that the block makes from the garbage collector, for good.

    Importing torch and loading a model make very many objects that live until the command ends.
    Searching them for cycles would take seconds in all.
    """
    gc.collect()  # or what is garbage now would be kept too
    with fewer_collections():
        yield
        gc.freeze()


class _BesideBars(logging.Handler):
    """Prints log messages on standard error without breaking a progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        write = tqdm.write if sys.stderr.isatty() else print  # a log file has no bars to redraw
        write(printable(self.format(record)), file=sys.stderr)


def return_freed_memory() -> None:
    """Give the memory that `_reuse_memory` keeps back to the system.

    Call it between two stages whose tensors differ in size, since the second could not reuse it.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _reuse_memory() -> None:
    """Tell glibc's allocator to keep freed memory.

    By default it returns each large tensor to the kernel, and asks for it again at the next step.
    On a CPU that can take a third of the time.
    """
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # torch then asks for huge pages
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)
