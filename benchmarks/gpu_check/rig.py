"""Running each line of the check in a new process, so that no failure spoils the next line."""

import multiprocessing
import os
import shutil
import signal
import sys
import traceback
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

_LINES = "benchmarks.gpu_check.lines"
SKIPPED = "skipped: "  # starts the answer of a line that this machine cannot run


class Failed(Exception):
    pass


@dataclass(frozen=True)
class Rig:
    device: str
    folder: Path

    @property
    def on_gpu(self) -> bool:
        return self.device == "cuda"

    def call(self, name: str, seconds: float, *arguments: object) -> Any:
        """What a function of `lines.py` returns. Its output goes to a log."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload([_LINES])  # imported once, and before CUDA has started
        answers, outlet = context.Pipe(duplex=False)
        process = context.Process(target=self._answer, args=(name, arguments, outlet))
        process.start()
        outlet.close()
        try:
            if not answers.poll(seconds):
                raise Failed(f"no end after {seconds} s")
            answer = answers.recv()
        except EOFError:
            process.join()
            raise Failed(f"its process ended with status {process.exitcode}") from None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
        if isinstance(answer, Failed):
            raise answer
        return answer

    def _answer(self, name: str, arguments: tuple, outlet: Any) -> None:
        os.setsid()
        with (self.folder / f"{name}.log").open("a") as log:
            for stream in (1, 2):
                os.dup2(log.fileno(), stream)
        try:
            answer = getattr(import_module(_LINES), name)(self, *arguments)
        except BaseException as error:
            traceback.print_exc()
            answer = Failed(" ".join(f"{type(error).__name__}: {error}".split()))
        sys.stdout.flush()
        outlet.send(answer)

    def clear(self, keep_logs: bool) -> None:
        for each in self.folder.glob("*/") if keep_logs else [self.folder]:
            shutil.rmtree(each)
