"""Scoring with worker processes, so that one Python process does not hold a GPU back.

A chunk of segments is tokenised by a worker, scored here, and assessed by a worker again.
"""

import os
import pickle
import signal
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
from contextlib import contextmanager
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from more_itertools import spy

from selfqe.cli import worker_tasks
from selfqe.errors import SelfQEError
from selfqe.review.checks import SegmentChecks
from selfqe.review.spool import unpacked
from selfqe.scoring.overlap import in_order
from selfqe.segments import Assessment, Segment

if TYPE_CHECKING:
    from selfqe.scoring.model import Model

_WORTH_WORKERS = 10_000  # segments; fewer are done in the time that workers take to start
_MOST_BY_DEFAULT = 6


@contextmanager
def assessing(
    model: "Model",
    segments: Iterable[Segment],
    checks: SegmentChecks,
    workers: int | None,
    only_json: bool,
) -> Iterator[Iterator[Assessment]]:
    """Yield the checked assessments, which are the same with any number of workers."""
    if workers is None:
        workers = _spare_cores(model)
        first, segments = spy(segments, _WORTH_WORKERS if workers else 0)
        if len(first) < _WORTH_WORKERS:
            workers = 0
    if not workers:
        yield map(checks, model.assess(segments))
        return
    setup = worker_tasks.Setup(model.scorer.encoders, model.thresholds, checks, only_json)
    with _pool(workers, setup) as pool:
        yield _assessed(model, segments, pool, ahead=workers)


def _spare_cores(model: "Model") -> int:
    """How many workers to start by default. On a CPU none, since the model keeps it busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return 0 if model.scorer.device.type == "cpu" else min((cores or 1) - 1, _MOST_BY_DEFAULT)


@contextmanager
def _pool(size: int, setup: worker_tasks.Setup) -> Iterator[Executor]:
    with TemporaryDirectory() as folder:
        # Through a pipe, a large tokenizer would make each worker wait for the last to start.
        (file := Path(folder, "setup")).write_bytes(pickle.dumps(setup))
        # Not forked, since a fork would inherit the locks of torch's and the tokenizer's threads.
        pool = ProcessPoolExecutor(size, get_context("spawn"), worker_tasks.start, (file,))
        try:
            _start_all(pool, size)
            yield pool
        except BrokenProcessPool:
            raise SelfQEError("a worker process died, maybe for lack of memory") from None
        finally:
            pool.shutdown(cancel_futures=True)


def _start_all(pool: Executor, size: int) -> None:
    """Start the workers with Ctrl-C blocked, or one that is importing would print a traceback."""
    hold = getattr(signal, "pthread_sigmask", None)  # not on Windows
    before = hold and hold(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        for _ in range(size):
            pool.submit(int)
    finally:
        if hold:
            hold(signal.SIG_SETMASK, before)


def _assessed(
    model: "Model", segments: Iterable[Segment], pool: Executor, ahead: int
) -> Iterator[Assessment]:
    """The three stages as a pipeline, in which workers run `ahead` chunks ahead of the model."""
    encoders = model.scorer.encoders
    texts: dict[int, bytes] = {}  # by the id of each chunk on its way

    def read() -> Iterator[tuple[Sequence[Segment], bytes]]:
        for chunk in model.chunks(model.languages.watching(segments)):
            texts[id(chunk)] = worker_tasks.texts_of(chunk)
            yield chunk, texts[id(chunk)]

    def encoded() -> Iterator[Sequence[Segment]]:
        for chunk, by_encoder in in_order(pool, worker_tasks.encode, read(), ahead):
            for encoder, pieces in zip(encoders, by_encoder, strict=True):
                pairs = worker_tasks.pairs_from(pieces)
                encoder.encoded_ahead.update(zip(map(id, chunk), pairs, strict=True))
            yield chunk

    def predicted() -> Iterator[tuple[Sequence[Segment], tuple[bytes, list[tuple]]]]:
        for chunk, predictions in model.predict_chunks(encoded()):
            for encoder in encoders:
                for segment in chunk:
                    encoder.encoded_ahead.pop(id(segment), None)
            yield chunk, (texts.pop(id(chunk)), list(map(worker_tasks.numbers_of, predictions)))

    for chunk, finished in in_order(pool, worker_tasks.finish, predicted(), ahead):
        yield from map(unpacked, chunk, finished)
