"""Starting and watching a worker process for each of a job's ranks on this node.

Lightning would start them by repeating the command line, and under Hydra each would then run the
whole sweep. A worker gets one resolved job instead, and never sees Hydra.
"""

import os
import pickle
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from contextlib import ExitStack
from functools import partial

from lightning_fabric.plugins.environments.lightning import find_free_network_port

from selfqe.errors import Interrupted, SelfQEError, TrainingError
from selfqe.jobs.hardware import Hardware
from selfqe.jobs.job import Job
from selfqe.jobs.signals import STOPS, StopSignals

Worker = subprocess.Popen[bytes]

_GRACE = 30  # seconds for the first rank to close its records after another has failed


def run_in_workers(job: Job, hardware: Hardware, started: float) -> None:
    signals, environment = StopSignals(), _environment(hardware)
    with ThreadPoolExecutor(hardware.local_ranks) as watchers, ExitStack() as stack:
        workers = [_start(rank, environment, stack) for rank in range(hardware.local_ranks)]
        stack.callback(signals.restore)
        signals.listen(partial(_signal_all, workers))
        outcomes = [watchers.submit(_outcome, each, (job, hardware, started)) for each in workers]
        if any(each.result() for each in as_completed(outcomes)):
            wait(outcomes[:1], _GRACE)
        failures = [failure for each in outcomes if each.done() and (failure := each.result())]
    # When one rank ends, the others fail with a broken connection, which is not the cause.
    for failure in failures:
        if isinstance(failure, SelfQEError | OSError):
            raise failure
    if signals.received:
        raise Interrupted(signals.received)
    if failures:
        raise next((each for each in failures if isinstance(each, Interrupted)), failures[0])


def _environment(hardware: Hardware) -> dict[str, str]:
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    if hardware.nodes == 1:
        environment |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(find_free_network_port())}
    return environment


def _start(rank: int, environment: dict[str, str], stack: ExitStack) -> Worker:
    worker = subprocess.Popen(
        [sys.executable, "-P", "-m", "selfqe.jobs.worker"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=environment | {"LOCAL_RANK": str(rank)},
        start_new_session=True,  # so that it gets a terminal's Ctrl-C once, from this process
    )
    stack.callback(worker.wait)
    stack.callback(worker.kill)
    return worker


def _signal_all(workers: list[Worker], number: int) -> None:
    for worker in workers:
        worker.send_signal(number)


def _outcome(worker: Worker, order: tuple[Job, Hardware, float]) -> BaseException | None:
    """Hand over the job, and wait for the error that ends it, if any."""
    assert worker.stdin and worker.stdout
    try:
        with worker.stdin, worker.stdout:
            pickle.dump(order, worker.stdin)
            worker.stdin.flush()
            failure = pickle.load(worker.stdout)
            if failure is None:
                worker.wait()
            return failure
    except (EOFError, BrokenPipeError):
        status = worker.wait()
    if -status in STOPS:  # before it had begun to listen
        return Interrupted(-status)
    if status < 0:
        return TrainingError(f"a rank was killed by {signal.Signals(-status).name}")
    return TrainingError(f"a rank's process ended early, with status {status}")
