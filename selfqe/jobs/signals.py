"""Putting off the signals that ask a job to stop, until it has saved its place."""

import os
import signal
import sys
import threading
from collections.abc import Callable
from typing import Any

from selfqe.errors import Interrupted
from selfqe.hangup import ending_signals, leave_closed_terminal
from selfqe.process import is_first_process

# submitit warns of a SLURM time limit by SIGUSR2, which Windows does not have.
TIME_LIMIT = getattr(signal, "SIGUSR2", None)
STOPS = [number for number in (*ending_signals(), signal.SIGINT, TIME_LIMIT) if number]


class StoppedTogether(Interrupted):
    """All ranks have agreed to stop, and the checkpoint is saved."""


class StopSignals:
    """Notes the first signal. A second Ctrl-C does not wait."""

    def __init__(self) -> None:
        self.received = 0
        self._before = {number: signal.getsignal(number) for number in STOPS}

    def listen(self, forward: Callable[[int], None] | None = None) -> None:
        def note(number: int, frame: Any) -> None:
            leave_closed_terminal(number)
            if forward:
                forward(number)
            elif number == self.received == signal.SIGINT:
                raise Interrupted(number)
            # SLURM may send SIGTERM as well, but only the time limit leads to a requeue.
            self.received = number if number == TIME_LIMIT else self.received or number

        _handle(dict.fromkeys(STOPS, note))

    def restore(self) -> None:
        _handle(self._before)


def stop_at_once() -> None:
    """Make stop signals end a worker at once, for when it has no checkpoint to save."""

    def stop(number: int, frame: Any) -> None:
        raise Interrupted(number)

    _handle(dict.fromkeys(STOPS, stop))


def ignore_stop_signals(worker_id: int) -> None:
    """For a data loader's process. A scheduler signals it too, and its death would end the job."""

    def leave_later(number: int, frame: Any) -> None:
        timer = threading.Timer(600, os._exit, [0])  # after any time that a scheduler allows
        timer.daemon = True
        timer.start()

    _handle(dict.fromkeys(STOPS, leave_later))


def requeue_if_out_of_time(stop: Interrupted) -> None:
    """Now that the job is saved, let submitit's handler put it back in the queue."""
    if stop.signal == TIME_LIMIT and callable(handler := signal.getsignal(stop.signal)):
        if not is_first_process():
            sys.exit(0)  # at a failed task, SLURM may kill the first before it has requeued
        handler(stop.signal, None)


def _handle(handlers: dict[Any, Any]) -> None:
    if threading.current_thread() is threading.main_thread():
        for number, handler in handlers.items():
            signal.signal(number, handler)
