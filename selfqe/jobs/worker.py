"""One rank of a job. It reads the job from standard input, and answers with None or an error."""

import logging
import os
import pickle
import signal
import sys
import threading
import traceback

from selfqe.errors import Interrupted, SelfQEError
from selfqe.jobs.signals import stop_at_once
from selfqe.process import set_up_process


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # no traceback out of the middle of an import
    answer = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints is not the answer
    set_up_process()
    failure: BaseException | None = None
    try:
        _work()
    except (SelfQEError, OSError, Interrupted) as error:
        failure = error
    except Exception:
        failure = RuntimeError(f"a rank failed:\n{traceback.format_exc()}")
    with answer:
        pickle.dump(failure, answer)


def _work() -> None:
    job, hardware, started = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    from selfqe.jobs.hardware import quiet_lightning
    from selfqe.jobs.tasks import task_for

    stop_at_once()
    logging.disable(logging.WARNING)  # the job's own process has said it all
    task = task_for(job)
    task.prepare()
    logging.disable(logging.NOTSET)
    with quiet_lightning():
        task.run(hardware, started)


def _end_with_parent() -> None:
    """Standard input closes when the job's own process ends, even by `kill -9`."""
    os.read(0, 1)
    os._exit(1)


if __name__ == "__main__":
    main()
