"""Reading what jobs leave, stopping them at chosen moments, and starting them cheaply."""

import csv
import gc
import json
import multiprocessing
import os
import signal
import socket
import struct
import sys
import threading
import time
from pathlib import Path

import torch
from torch import distributed

from selfqe.cli.main import main
from selfqe.encoding.masking import RandomMasking

BATCH = 8  # as in the `quick` fixture
TRIPPING = "masking._target_=training.harness.Tripping"
FP32 = "trainer.precision=32-true"


def read(path):
    return json.loads(Path(path).read_text("utf-8"))


def jobs_of(sweep):
    return [path.parent for path in sorted(Path(sweep).glob("*/job.json"))]


def history(job, metric):
    with Path(job, "history.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["metric"] == metric]
    return [(int(row["step"]), float(row["value"])) for row in rows]


def weights(job):
    from safetensors.torch import load_file

    return load_file(Path(job, "model", "model.safetensors"))


def outcome(job):
    """Equal for two jobs only if they are alike to the bit."""
    results = read(Path(job, "metrics.json"))
    del results["intervals"]  # a job in the tests' own process takes fewer resamples
    return Path(job, "model", "model.safetensors").read_bytes(), results


def assert_same_to_rounding(job, other):
    """Adam hides a gradient's scale, so the losses are compared too."""
    ours, theirs = weights(job), weights(other)
    # Softmax ignores the keys' bias: its gradient is pure rounding, which Adam makes a full step.
    for name in (name for name in ours if not name.endswith("key.bias")):
        torch.testing.assert_close(ours[name], theirs[name], atol=1e-5, rtol=0, msg=name)
    torch.testing.assert_close(*(history(x, "train/loss") for x in (job, other)), atol=1e-5, rtol=0)


def checkpoint_step(job):
    return torch.load(Path(job, "checkpoints", "last.ckpt"), weights_only=True)["global_step"]


def wandb_records(job):
    """The records of a job's one offline run: a header, then a log in blocks of 32 KiB."""
    from wandb.proto.wandb_internal_pb2 import Record

    [path] = Path(job).glob("wandb/offline-run-*/run-*.wandb")
    content, place, pending, records = path.read_bytes(), 7, b"", []
    while place + 7 <= len(content):
        if (room := -place % 32768) in range(1, 7):
            place += room
            continue
        _, size, kind = struct.unpack_from("<IHB", content, place)
        pending += content[place + 7 : place + 7 + size]
        place += 7 + size
        if kind in (1, 4):  # a whole record, or the last part of one
            records.append(Record.FromString(pending))
            pending = b""
    return records


def wandb_values(items):
    return {item.key or ".".join(item.nested_key): json.loads(item.value_json) for item in items}


def trip(step, number, whom="self", within=0.0):
    """Have the next job signal itself, or its parent, once, after it has taken `step` steps.

    It comes `within` that share of the step's likely length.
    """
    Path("trip.json").write_text(json.dumps([step, number, whom, within]))


class Tripping:
    """The usual masking, which also carries out `trip`."""

    def __init__(self, **options):
        self.masking, self.calls, self.starts = RandomMasking(**options), 0, []
        self.timer = None

    def __call__(self, ids, words, rng):
        if self.calls % BATCH == 0:
            self.starts.append(time.monotonic())
            if self.timer:
                self.timer.join()
            elif not distributed.is_initialized() or distributed.get_rank():
                self._look()  # of two ranks, the second: the first has to hear it from there
        self.calls += 1
        return self.masking(ids, words, rng)

    def _look(self):
        order = Path("trip.json")
        if order.exists() and read(order)[0] == len(self.starts) - 1:
            _, number, whom, within = read(order)
            order.unlink()
            process = os.getppid() if whom == "parent" else os.getpid()
            if not within:
                return os.kill(process, number)
            delay = within * (self.starts[-1] - self.starts[-2])
            self.timer = threading.Timer(delay, os.kill, [process, number])
            self.timer.start()
        return None


class Forked:
    """A command in a process of its own, forked from one that has done the imports."""

    def __init__(self, *arguments, environment=None, before=None):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(
            [
                "selfqe.jobs.launching",
                "selfqe.jobs.running",
                "transformers.models.auto.modeling_auto",
                "transformers.models.auto.tokenization_auto",
                "transformers.models.bert.modeling_bert",
                "wandb",
            ]
        )
        self.log = Path(f"{time.monotonic_ns()}.log")
        everything = os.environ | (environment or {})
        self.process = context.Process(
            target=_command, args=(list(map(str, arguments)), everything, self.log, before)
        )
        self.process.start()

    def wait(self):
        """The exit status, as `subprocess` gives it."""
        self.process.join(600)
        self.process.kill()
        return self.process.exitcode

    @property
    def output(self):
        return self.log.read_text("utf-8")


def _command(arguments, environment, log, before):
    os.environ.clear()
    os.environ.update(environment)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with log.open("w") as file:
        for stream in (1, 2):
            os.dup2(file.fileno(), stream)
    gc.freeze()  # collecting would copy all of the parent's memory
    if before:
        before()
    main(arguments)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def srun(*arguments, nodes=1, before=None):
    """Two ranks, with the variables that SLURM gives its tasks."""
    shared = {
        "MASTER_ADDR": "127.0.0.1",
        "MASTER_PORT": free_port(),
        "SLURM_NTASKS": "2",
        "SLURM_NTASKS_PER_NODE": str(2 // nodes),
        "SLURM_STEP_NUM_TASKS": "2",
    }
    places = [divmod(rank, 2 // nodes) for rank in range(2)]
    return [
        Forked(
            *arguments,
            f"trainer.devices={2 // nodes}",
            f"trainer.num_nodes={nodes}",
            environment=shared
            | {"SLURM_PROCID": str(rank), "SLURM_NODEID": str(node), "SLURM_LOCALID": str(local)},
            before=before,
        )
        for rank, (node, local) in enumerate(places)
    ]


def succeed(*processes):
    for process in processes:
        assert process.wait() == 0, process.output


def for_new_processes(monkeypatch):
    """Let them import this module, and keep their ranks' traffic on the loopback interface."""
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]))
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
