"""Ending all of a job's processes when one of them fails, where SLURM or the user started them.

NCCL does not notice that a rank has gone, so the others would wait for hours. Here each process
keeps a connection to the first one, and says over it how its part of each job ended. The system
closes the connection of one that is killed.
"""

import json
import logging
import os
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache

from lightning_fabric.plugins.environments import SLURMEnvironment, TorchElasticEnvironment

from selfqe.errors import ConfigError, Interrupted, TrainingError, describe
from selfqe.jobs.hardware import launched_ranks
from selfqe.jobs.signals import StoppedTogether

log = logging.getLogger(__name__)

GRACE = 15  # seconds in which a process may end its own part, once it knows that the job is lost
_TIME_TO_START = 1800


@contextmanager
def failing_together(nodes: int) -> Iterator[None]:
    """Wraps one job in each of its processes, and ends this one if another fails."""
    if not (lifeline := _lifeline(nodes)):
        yield
        return
    number = lifeline.jobs_ended
    lifeline.jobs_begun += 1
    try:
        yield
    except StoppedTogether:
        lifeline.end_job(None)
        raise
    except BaseException as error:
        # The loss of another rank shows here as a broken connection, which is not the cause.
        if isinstance(error, RuntimeError):
            time.sleep(0.5)
        cause = lifeline.failures.get(number)
        text = f"stopped by {error.signal.name}" if isinstance(error, Interrupted) else None
        lifeline.end_job(cause or f"{lifeline.name} failed: {text or describe(error)}")
        if cause and isinstance(error, RuntimeError):
            raise TrainingError(cause) from None
        raise
    lifeline.end_job(None)


class Lifeline:
    def __init__(self, name: str, connections: list[socket.socket]) -> None:
        self.name, self.connections = name, connections
        self.jobs_begun = self.jobs_ended = 0  # a sweep runs several in the same processes
        self.failures: dict[int, str] = {}  # by the job's number
        for connection in connections:
            _keep_alive(connection)
            threading.Thread(target=self._listen, args=(connection,), daemon=True).start()
        self._send(-1, None)  # so that the others know its name

    def end_job(self, failure: str | None) -> None:
        self._send(self.jobs_ended, failure)
        self.jobs_ended += 1

    def _send(self, number: int, failure: str | None) -> None:
        for connection in self.connections:
            with suppress(OSError):
                connection.sendall(json.dumps([self.name, number, failure]).encode() + b"\n")

    def _listen(self, connection: socket.socket) -> None:
        name, next_job = "another rank", 0
        with suppress(OSError, ValueError):
            for line in connection.makefile("rb"):
                name, number, failure = json.loads(line)
                next_job = number + 1
                if failure:
                    self._lost(number, failure)
        self._lost(next_job, f"the process of {name} was killed, or its machine is out of reach")

    def _lost(self, number: int, failure: str) -> None:
        if number not in self.failures:
            self.failures[number] = failure
            self._send(number, failure)  # the first process passes it on to the rest
            threading.Thread(target=self._give_up, args=(number,), daemon=True).start()

    def _give_up(self, number: int) -> None:
        while self.jobs_begun <= number:
            time.sleep(0.2)
        time.sleep(GRACE)
        if self.jobs_ended <= number:  # it waits where no exception can reach it
            log.error("selfqe: %s", self.failures[number])
            sys.stderr.flush()
            os._exit(1)


def _lifeline(nodes: int) -> Lifeline | None:
    """torchrun ends its processes itself, as a job does those that it starts on one machine."""
    if TorchElasticEnvironment.detect():
        return None
    if count := launched_ranks():
        try:
            slurm = SLURMEnvironment(auto_requeue=False)
        except RuntimeError as error:  # Lightning says which of srun's options are wrong
            raise ConfigError(f"cannot start on these devices: {error}") from error
        what, place, address = "rank", slurm.global_rank(), (slurm.main_address, slurm.main_port)
    elif nodes > 1:
        what, place, count = "node", int(os.environ["NODE_RANK"]), nodes
        address = os.environ["MASTER_ADDR"], int(os.environ["MASTER_PORT"])
    else:
        return None
    return _connected(what, place, count, address)


@cache
def _connected(what: str, place: int, count: int, address: tuple[str, int]) -> Lifeline:
    try:
        connections = [_connect(address)] if place else _accept(address, count - 1)
    except OSError as error:
        where = ":".join(map(str, address))
        raise ConfigError(f"the job's {what}s cannot meet at {where}: {describe(error)}") from error
    return Lifeline(f"{what} {place}", connections)


def _keep_alive(connection: socket.socket) -> None:
    """A machine that loses its power closes nothing. The system notices within 40 seconds."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    for name, value in (("TCP_KEEPIDLE", 10), ("TCP_KEEPINTVL", 5), ("TCP_KEEPCNT", 6)):
        if option := getattr(socket, name, None):  # macOS lacks one
            connection.setsockopt(socket.IPPROTO_TCP, option, value)


def _accept(address: tuple[str, int], others: int) -> list[socket.socket]:
    """On the job's own port, which is free again by the time that torch wants it."""
    host, port = address
    with socket.create_server(
        (host if host == "127.0.0.1" else "", port), backlog=others
    ) as server:
        server.settimeout(_TIME_TO_START)
        connections = [server.accept()[0] for _ in range(others)]
    for connection in connections:
        connection.sendall(b"\n")
    return connections


def _connect(address: tuple[str, int]) -> socket.socket:
    deadline = time.monotonic() + _TIME_TO_START
    while True:
        try:
            connection = socket.create_connection(address)
            connection.recv(1)  # until all have come
            return connection
        except ConnectionRefusedError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
